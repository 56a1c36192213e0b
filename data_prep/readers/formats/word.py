"""DOCX as HTML. mammoth would misread three things that change a dose, so they are mended first."""

import io
import zipfile
from pathlib import Path

from lxml import etree
from lxml.etree import _Element as Element

from data_prep.readers.document import Unreadable
from data_prep.readers.files import read_office_file
from tcrag_core.errors import first_line

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_M = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
# In the Symbol font, the letter m shows as µ: read as typed, 125 µg would become 125 mg.
_TYPED, _SHOWN = "abgdeklmpstwD£³´»¹®", "αβγδεκλµπστωΔ≤≥×≈≠→"
_SYMBOL = {0xF000 + n: chr(n) for n in range(32, 256)} | {
    base + ord(typed): shown
    for base in (0, 0xF000)
    for typed, shown in zip(_TYPED, _SHOWN, strict=True)
}
_BRACKETS = {"num": "({})/", "den": "({})", "sup": "^({})", "d": "({})", "rad": "√({})"}


def docx_html(path: Path) -> str:
    import mammoth

    mended = io.BytesIO()
    try:
        with zipfile.ZipFile(read_office_file(path)) as old, zipfile.ZipFile(mended, "w") as new:
            for name in old.namelist():
                has_text = name.startswith("word/") and name.endswith(("document.xml", "notes.xml"))
                new.writestr(name, _mend(old.read(name)) if has_text else old.read(name))
        return str(mammoth.convert_to_html(mended, convert_image=lambda image: []).value)
    except Unreadable:
        raise
    except Exception as error:  # mammoth has no error type of its own
        raise Unreadable(path, f"not a readable Word document ({first_line(error)})") from error


def _mend(xml: bytes) -> bytes:
    root = etree.fromstring(xml, etree.XMLParser(resolve_entities=False, no_network=True))
    for run in root.iter(f"{_W}r"):
        if run.find(f"{_W}rPr/{_W}rFonts[@{_W}ascii='Symbol']") is not None:
            for text in run.iter(f"{_W}t"):
                text.text = (text.text or "").translate(_SYMBOL)
    for double_strike in root.iter(f"{_W}dstrike"):
        double_strike.tag = f"{_W}strike"
    for equation in [*root.iter(f"{_M}oMathPara", f"{_M}oMath")]:
        line = _linear(equation)
        equation.clear()
        equation.tag = f"{_W}r"
        etree.SubElement(equation, f"{_W}t").text = line
    return etree.tostring(root)


def _linear(element: Element) -> str:
    inner = (element.text or "") if element.tag == f"{_M}t" else "".join(map(_linear, element))
    return _BRACKETS.get(str(element.tag).removeprefix(_M), "{}").format(inner)
