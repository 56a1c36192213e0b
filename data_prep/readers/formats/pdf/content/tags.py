"""The tables that a tagged PDF declares, as Word, LibreOffice and browsers write them."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass

import pypdfium2
from pypdfium2 import raw

from data_prep.readers.formats.pdf.content.drawings import Handle

_DEEPEST = 40


@dataclass(frozen=True)
class TaggedCell:
    marks: tuple[int, ...] = ()  # The cell's words carry these marked-content ids.
    rows: int = 1
    columns: int = 1
    is_split: bool = False  # Some of its words are on another page.


TaggedTable = list[list[TaggedCell]]


def read_tagged_tables(page: pypdfium2.PdfPage) -> list[TaggedTable]:
    tree = raw.FPDF_StructTree_GetForPage(page)
    if not tree:
        return []
    count = raw.FPDF_StructTree_CountChildren(tree)
    roots = filter(None, (raw.FPDF_StructTree_GetChildAtIndex(tree, n) for n in range(count)))
    tables = [
        [_cells(row) for row in _outermost(table, "TR")]
        for root in roots
        for table in _innermost_tables(root)
    ]
    raw.FPDF_StructTree_Close(tree)
    return tables


def has_split_row(table: TaggedTable) -> bool:
    """Only the last row is asked, since a header that repeats is on other pages too."""
    rows = [row for row in table if any(cell.marks for cell in row)]
    return any(cell.is_split for row in rows[-1:] for cell in row)


def _children(element: Handle) -> list[Handle]:
    """A child that has nothing on this page is a null pointer."""
    count = raw.FPDF_StructElement_CountChildren(element)
    return [raw.FPDF_StructElement_GetChildAtIndex(element, n) for n in range(count)]


def _kind(element: Handle) -> str:
    buffer = ctypes.create_string_buffer(32)
    raw.FPDF_StructElement_GetType(element, buffer, len(buffer))
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")


def _innermost_tables(element: Handle, depth: int = 0) -> list[Handle]:
    """A table that holds another only lays out the page."""
    if depth > _DEEPEST:
        return []
    children = filter(None, _children(element))
    inner = [table for child in children for table in _innermost_tables(child, depth + 1)]
    return [element] if not inner and _kind(element) == "Table" else inner


def _outermost(element: Handle, kind: str, depth: int = 0) -> Iterator[Handle]:
    for child in filter(None, _children(element)):
        if _kind(child) == kind:
            yield child
        elif depth < _DEEPEST:
            yield from _outermost(child, kind, depth + 1)


def _cells(row: Handle) -> list[TaggedCell]:
    """A row's own content, such as its shade, is listed among its cells."""
    return [
        _cell(child)
        for position, child in enumerate(_children(row))
        if raw.FPDF_StructElement_GetChildMarkedContentID(row, position) < 0
    ]


def _cell(element: Handle) -> TaggedCell:
    if not element:
        return TaggedCell()
    listed = list(_marks(element))
    marks = tuple(mark for mark in listed if mark >= 0)
    return TaggedCell(
        marks,
        rows=_span(element, b"RowSpan"),
        columns=_span(element, b"ColSpan"),
        is_split=0 < len(marks) < len(listed),
    )


def _marks(element: Handle, depth: int = 0) -> Iterator[int]:
    """What is not on this page has the mark -1."""
    for position, child in enumerate(_children(element)):
        if child and depth < _DEEPEST:
            yield from _marks(child, depth + 1)
        else:
            yield raw.FPDF_StructElement_GetChildMarkedContentID(element, position)


def _span(element: Handle, name: bytes) -> int:
    for index in range(raw.FPDF_StructElement_GetAttributeCount(element)):
        attributes = raw.FPDF_StructElement_GetAttributeAtIndex(element, index)
        value = raw.FPDF_StructElement_Attr_GetValue(attributes, name)
        number = ctypes.c_float()
        if value and raw.FPDF_StructElement_Attr_GetNumberValue(value, number):
            return int(min(max(number.value, 1), 1000))
    return 1
