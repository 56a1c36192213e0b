"""The files that lie beside a file, in its folder or in its archive."""

from pathlib import Path

from data_prep.readers.archives import HIDDEN, archive_around, files_in


def files_beside(path: Path) -> list[Path]:
    archive = archive_around(path)
    if archive:
        files = [file for file in files_in(archive) if file.parent == path.parent]
    else:
        files = sorted(path.parent.iterdir())
    return [file for file in files if file.name != path.name and not file.name.startswith(HIDDEN)]
