"""Turn an HTML or XML tree into plain sections, keeping list numbers, tables and exponents."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from lxml.etree import _Element as Element

from data_prep.readers.fields import is_quantity

_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_SKIPPED = {"script", "style", "nav", "template", "noscript", "svg", "cnx-pi"}
INLINE = {
    *("a", "abbr", "b", "bold", "cite", "code", "content", "em", "emphasis", "font", "i", "ins"),
    *("italic", "linkhtml", "mark", "q", "small", "span", "strong", "sub", "sup", "u", "xref"),
}
_SUPERSCRIPT = str.maketrans("0123456789+-−–()®™", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁽⁾®™")
_MAX_SPAN = 100
_MAX_REPEATED = 200  # Many rows repeat a header or a merged cell, so it is cut to this length.
_HEADING_MARK = "\0"  # This cannot occur in parsed markup.
_SPACES = re.compile(r"[ \t\r\n\xa0]+")


class _Cell(NamedTuple):
    element: Element
    text: str


class _Span(NamedTuple):
    cell: _Cell
    rows_left: int


def tag(element: Element) -> str:
    """The lower-case name without its namespace; empty for a comment."""
    return element.tag.rpartition("}")[2].lower() if isinstance(element.tag, str) else ""


def children(element: Element, *names: str) -> list[Element]:
    return [child for child in element if tag(child) in names]


def plain_text(element: Element) -> str:
    return _tidy(_inner(element).replace(_HEADING_MARK, ""))


def one_line(element: Element) -> str:
    return " ".join(plain_text(element).split())


def sections(root: Element) -> Iterator[tuple[str, str]]:
    """(place, text) for what precedes the first heading, and then for each heading."""
    lead, *rest = _inner(root).split(_HEADING_MARK)
    yield "", _tidy(lead)
    for section in map(_tidy, rest):
        yield "§ " + section.partition("\n")[0], section


def raised(text: str) -> str:
    """10<sup>9</sup> must not become 109."""
    exact = all(ord(character) in _SUPERSCRIPT for character in text)
    return text.translate(_SUPERSCRIPT) if exact else f"^({text})"


def _tidy(text: str) -> str:
    lines = (_SPACES.sub(" ", line).strip() for line in text.split("\n"))
    return "\n".join(line for line in lines if line)


def _inner(element: Element) -> str:
    parent = element.getparent()
    verbatim = tag(element) == "pre" or (parent is not None and tag(parent) == "pre")

    def spaced(raw: str | None) -> str:
        text = raw or ""
        return text if verbatim else _SPACES.sub(" ", text)

    return spaced(element.text) + "".join(_render(child) + spaced(child.tail) for child in element)


def _render(element: Element) -> str:
    name = tag(element)
    if not name or name in _SKIPPED or (name == "head" and _is_html(element.getparent())):
        return ""
    if name in _HEADINGS:
        heading = one_line(element)
        return f"{_HEADING_MARK}{heading}\n" if heading else ""
    if name == "sup":
        return raised(one_line(element))
    if name in ("del", "s", "strike") or "line-through" in element.get("style", ""):
        # A struck-out dose must not read as a current one.
        return f"~~{_inner(element)}~~"
    if name in INLINE:
        return _inner(element)
    if name == "table":
        return f"\n{_table(element)}\n"
    if name in ("ol", "ul", "list"):
        return f"\n{_list(element)}\n"
    return f"\n{_inner(element)}\n"


def _is_html(element: Element | None) -> bool:
    return element is not None and tag(element) == "html"


def _list(element: Element) -> str:
    ordered = tag(element) == "ol" or element.get("listType") == "ordered"
    number = _integer(element, "start")
    lines = [element.text or ""]
    for child in element:
        if tag(child) in ("li", "item"):
            marker = f"{number}." if ordered else "-"
            lines.append(f"{marker} {plain_text(child)}")
            number += 1
        else:
            lines.append(_render(child))
        lines.append(child.tail or "")
    return "\n".join(lines)


def _integer(element: Element, attribute: str) -> int:
    value = element.get(attribute, "").strip()
    return int(value) if value.isdecimal() and len(value) < 10 else 1


def _table(table: Element) -> str:
    """A line a row, with each value beside its header, so that a chunk of it still makes sense."""
    rows = _table_rows(table)
    lines = [one_line(caption) for caption in children(table, "caption")]
    headers: list[list[str]] = []
    long_headers: list[str] = []  # These are too long to repeat, so they stand once at the top.
    in_body = False
    for row, cells in zip(rows, _grid(rows), strict=True):
        # 1. See what the markup says of the row. A <th> beside filled <td>s heads only its row.
        texts = [cell.text for cell in cells]
        has_th = bool(children(row, "th"))
        heads_itself = has_th and any(map(_has_text, children(row, "td")))
        marked_header = _is_in_head(row) or (has_th and not heads_itself)

        # 2. An unmarked row may be the header too, if there is none yet and it has no quantities.
        may_be_header = not headers and not heads_itself and len(rows) > 1
        guessed_header = may_be_header and not any(map(is_quantity, texts))

        # 3. One cell across the table is a title or a note, unless it heads the only column.
        is_one_cell = len(children(row, "td", "th")) == 1 and len(set(cells)) == 1
        heads_only_column = len(cells) == 1 and marked_header and not in_body

        # 4. Write the row.
        if is_one_cell and not heads_only_column:
            lines.append(texts[0])
        elif not in_body and (marked_header or guessed_header):
            headers.append([text[:_MAX_REPEATED] for text in texts])
            long_headers += [text for text in dict.fromkeys(texts) if len(text) > _MAX_REPEATED]
        elif heads_itself and not headers:
            in_body = True
            lines.append(f"{texts[0]}: {_row([], cells[1:])}")
        else:
            in_body = True
            lines.append(_row(headers, cells))
    if not in_body:  # No row has shown the headers.
        lines += [" | ".join(dict.fromkeys(header)) for header in headers]
    return "\n".join([*long_headers, *lines])


def _table_rows(table: Element) -> list[Element]:
    """The rows in the order that a browser shows them, with the head first and the foot last."""
    rows = []
    head = children(table, "thead")
    foot = children(table, "tfoot")
    for group in [*head, table, *children(table, "tbody"), *foot]:
        rows += children(group, "tr")
    return rows


def _is_in_head(row: Element) -> bool:
    group = row.getparent()
    return group is not None and tag(group) == "thead"


def _has_text(cell: Element) -> bool:
    return any(str(text).strip() for text in cell.itertext())


def _row(headers: list[list[str]], cells: list[_Cell]) -> str:
    """A cell that spans columns is written once, under all their headers."""
    values = []
    for cell, columns in groupby(range(len(cells)), key=lambda column: cells[column]):
        if not cell.text:
            continue
        above = []
        for column in columns:
            above += [header[column] for header in headers if column < len(header)]
        label = " ".join(name for name in dict.fromkeys(above) if name)
        values.append(f"{label}: {cell.text}" if label else cell.text)
    return "; ".join(values)


def _grid(rows: list[Element]) -> Iterator[list[_Cell]]:
    """The cells of each row, with merged cells repeated in every place that they cover."""
    spans: dict[int, _Span] = {}  # by column
    for row in rows:
        # 1. Put the row's own cells into the columns that no cell from above covers.
        column = 0
        for element in children(row, "td", "th"):
            cell = _Cell(element, one_line(element))
            column_count = max(1, min(_integer(element, "colspan"), _MAX_SPAN))
            row_count = min(_integer(element, "rowspan"), _MAX_SPAN)
            for _ in range(column_count):
                while column in spans:
                    column += 1
                spans[column] = _Span(cell, row_count)

        # 2. Give the row, with blanks in its gaps.
        cells = [_Cell(row, "")] * (max(spans, default=-1) + 1)
        for column, span in spans.items():
            cells[column] = span.cell
        yield cells

        # 3. Keep the cells that reach into the next row.
        reaching = {}
        for column, span in spans.items():
            if span.rows_left > 1:
                shortened = _Cell(span.cell.element, span.cell.text[:_MAX_REPEATED])
                reaching[column] = _Span(shortened, span.rows_left - 1)
        spans = reaching
