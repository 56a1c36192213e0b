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
_TYPED = "abgdeklmpstwD£³´»¹®"
_SHOWN = "αβγδεκλµπστωΔ≤≥×≈≠→"
_PRIVATE_USE = 0xF000  # Word may store a character of that font at this offset.
_SYMBOL = {
    **{_PRIVATE_USE + code: chr(code) for code in range(32, 256)},
    **{_PRIVATE_USE + ord(typed): shown for typed, shown in zip(_TYPED, _SHOWN, strict=True)},
    **{ord(typed): shown for typed, shown in zip(_TYPED, _SHOWN, strict=True)},
}
_BRACKETS = {"num": "({})/", "den": "({})", "sup": "^({})", "d": "({})", "rad": "√({})"}


def docx_html(path: Path) -> str:
    import mammoth

    mended = io.BytesIO()
    try:
        with zipfile.ZipFile(read_office_file(path)) as old, zipfile.ZipFile(mended, "w") as new:
            for name in old.namelist():
                has_text = name.startswith("word/") and name.endswith(("document.xml", "notes.xml"))
                content = old.read(name)
                new.writestr(name, _mend(content) if has_text else content)
        return str(mammoth.convert_to_html(mended, convert_image=lambda image: []).value)
    except Unreadable:
        raise
    except Exception as error:  # mammoth has no error type of its own.
        raise Unreadable(path, f"not a readable Word document ({first_line(error)})") from error


def _mend(xml: bytes) -> bytes:
    root = etree.fromstring(xml, etree.XMLParser(resolve_entities=False, no_network=True))

    # 1. Write text in the Symbol font as it is shown.
    for run in root.iter(f"{_W}r"):
        if run.find(f"{_W}rPr/{_W}rFonts[@{_W}ascii='Symbol']") is not None:
            for text in run.iter(f"{_W}t"):
                text.text = (text.text or "").translate(_SYMBOL)

    # 2. Make a double strike a single one, which mammoth keeps.
    for double_strike in root.iter(f"{_W}dstrike"):
        double_strike.tag = f"{_W}strike"

    # 3. Write each equation as a line of text.
    for equation in list(root.iter(f"{_M}oMathPara", f"{_M}oMath")):
        line = _linear(equation)
        equation.clear()
        equation.tag = f"{_W}r"
        etree.SubElement(equation, f"{_W}t").text = line
    return etree.tostring(root)


def _linear(element: Element) -> str:
    if element.tag == f"{_M}t":
        return element.text or ""
    inner = "".join(_linear(child) for child in element)
    brackets = _BRACKETS.get(str(element.tag).removeprefix(_M), "{}")
    return brackets.format(inner)
