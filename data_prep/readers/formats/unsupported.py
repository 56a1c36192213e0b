"""What to tell the user of a file that no parser reads."""

import shlex
from collections.abc import Iterable
from pathlib import Path

from data_prep.readers.archives import archive_around
from data_prep.readers.compression import is_compressed
from data_prep.readers.paths import file_type

_TO_DOCX = "Convert it with LibreOffice: `soffice --headless --convert-to docx {file}`"
_TO_XLSX = "Convert it with LibreOffice: `soffice --headless --convert-to xlsx {file}`"
_TO_PPTX = "Convert it with LibreOffice: `soffice --headless --convert-to pptx {file}`"
_UNTAR = "Unpack it first: `tar -xf {file}`"
_REMEDIES = {
    **dict.fromkeys((".doc", ".rtf", ".odt", ".wps"), _TO_DOCX),
    **dict.fromkeys((".ods", ".xlsb"), _TO_XLSX),
    **dict.fromkeys((".ppt", ".odp"), _TO_PPTX),
    **dict.fromkeys((".tar", ".tgz"), _UNTAR),
    ".epub": "Convert it with Pandoc: `pandoc {file} -o {stem}.docx`",
    ".obo": (
        "Convert it with ROBOT, and then rename the table's column LABEL to name: "
        "`robot export --input {file} --header 'ID|LABEL|SYNONYMS|SubClass Of' "
        "--export {stem}.csv`"
    ),
    ".7z": "Unpack it first: `7z x {file}`",
    ".rar": "Unpack it first: `unrar x {file}`",
}


def why_unsupported(path: Path, supported: Iterable[str]) -> str:
    remedy = _REMEDIES.get(file_type(path))
    if remedy is None:
        return f"not a supported type ({' '.join(supported)})"
    is_packed = is_compressed(path) and remedy != _UNTAR
    needs_unpacking = is_packed or archive_around(path) is not None
    file = path
    if needs_unpacking:
        file = Path(path.stem if is_packed else path.name)
        remedy = f"Unpack it. {remedy}"
    command = remedy.format(file=shlex.quote(str(file)), stem=shlex.quote(file.stem))
    return f"not a supported type. {command}"
