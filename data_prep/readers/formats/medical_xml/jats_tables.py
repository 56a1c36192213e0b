"""JATS tables, in the XHTML model or in OASIS's, as HTML tables with their captions."""

from copy import deepcopy

from lxml.etree import _Element as Element

from data_prep.readers.formats.medical_xml.editing import new_element, prepend, remove
from data_prep.readers.formats.tags import children, integer

_MAX_COLUMNS = 1000


def rewrite_tables(root: Element) -> None:
    for group in list(root.iter("tgroup")):
        _rewrite_oasis(group)
    for array in root.iter("array"):  # This is a table with no caption.
        if children(array, "tbody"):
            array.tag = "table"
    for wrap in list(root.iter("table-wrap")):
        _move_caption(wrap)


def _move_caption(wrap: Element) -> None:
    """The label and the title go into the table. The rest of a long caption stays above it."""
    tables = [table for table in wrap.iter("table") if not list(table.iterancestors("table"))]
    if not tables:
        return
    parts = children(wrap, "label")
    for caption in children(wrap, "caption"):
        parts += children(caption, "title", "p")[:1]
    if not parts:
        return
    heading = new_element("caption")
    for part in parts:
        heading.append(remove(part))
        part.tag = "span"
        part.tail = " "
    for table in tables:
        prepend(table, deepcopy(heading))


def _rewrite_oasis(group: Element) -> None:
    """An OASIS entry names its columns, and those that no entry names are empty."""
    outer = group.getparent()
    if outer is not None and outer.tag == "table":
        outer.tag = "div"
    group.tag = "table"
    columns = _column_numbers(group)
    spans = {span.get("spanname"): span for span in children(group, "spanspec")}
    for entry in group.iterfind("*/row/entry[@spanname]"):
        span = spans.get(entry.get("spanname"), entry)
        entry.set("namest", span.get("namest", ""))
        entry.set("nameend", span.get("nameend", ""))
    for part in children(group, "thead", "tbody", "tfoot"):
        last_covered: dict[int, int] = {}  # the last row that a cell covers, by column
        for number, row in enumerate(children(part, "row")):
            row.tag = "tr"
            _place_entries(row, number, columns, last_covered)


def _column_numbers(group: Element) -> dict[str, int]:
    numbers = {}
    number = 0
    for column in children(group, "colspec"):
        number = integer(column, "colnum", number + 1)
        numbers[column.get("colname", "")] = min(number, _MAX_COLUMNS)
        remove(column)
    numbers.pop("", None)
    return numbers


def _place_entries(
    row: Element, number: int, columns: dict[str, int], last_covered: dict[int, int]
) -> None:
    column = 1
    for entry in children(row, "entry"):
        # 1. Pass the columns that a cell above covers, and fill those that the entry skips.
        named = columns.get(entry.get("namest") or entry.get("colname", ""), 0)
        while column < named or last_covered.get(column, -1) >= number:
            if last_covered.get(column, -1) < number:
                entry.addprevious(new_element("td"))
            column += 1

        # 2. Give the entry its spans.
        last = max(column, columns.get(entry.get("nameend", ""), 0))
        more_rows = integer(entry, "morerows", 0)
        entry.tag = "td"
        entry.set("colspan", str(last - column + 1))
        entry.set("rowspan", str(more_rows + 1))
        for covered in range(column, last + 1):
            last_covered[covered] = number + more_rows
        column = last + 1
