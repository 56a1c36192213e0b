"""Turn an HTML or XML tree into plain sections, keeping list numbers, tables and exponents."""

import re
from collections.abc import Iterator

from lxml.etree import _Element as Element

_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_SKIPPED = {"script", "style", "head", "nav", "template", "noscript", "svg", "cnx-pi"}
_INLINE = {
    *("a", "abbr", "b", "bold", "cite", "code", "content", "em", "emphasis", "font", "i", "ins"),
    *("italic", "linkhtml", "mark", "q", "small", "span", "strong", "sub", "sup", "u", "xref"),
}
_SUPERSCRIPT = str.maketrans("0123456789+-−–()®™", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁽⁾®™")
_MAX_SPAN = 100
_HEADING_MARK = "\0"  # cannot occur in parsed markup
_SPACES = re.compile(r"[ \t\r\n\xa0]+")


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


def _tidy(text: str) -> str:
    lines = (_SPACES.sub(" ", line).strip() for line in text.split("\n"))
    return "\n".join(line for line in lines if line)


def _inner(element: Element) -> str:
    def text(raw: str | None) -> str:
        return raw or "" if verbatim else _SPACES.sub(" ", raw or "")

    verbatim = any(tag(e) == "pre" for e in (element, element.getparent()) if e is not None)
    return text(element.text) + "".join(_render(child) + text(child.tail) for child in element)


def _render(element: Element) -> str:
    name = tag(element)
    if not name or name in _SKIPPED:
        return ""
    if name in _HEADINGS:
        heading = one_line(element)
        return f"{_HEADING_MARK}{heading}\n" if heading else ""
    if name == "sup":  # 10<sup>9</sup> must not become 109
        raised = one_line(element)
        exact = all(ord(character) in _SUPERSCRIPT for character in raised)
        return raised.translate(_SUPERSCRIPT) if exact else f"^({raised})"
    if name in ("del", "s", "strike"):  # a struck-out dose must not read as a current one
        return f"~~{_inner(element)}~~"
    if name in _INLINE:
        return _inner(element)
    if name == "table":
        return f"\n{_table(element)}\n"
    if name in ("ol", "ul", "list"):
        return f"\n{_list(element)}\n"
    return f"\n{_inner(element)}\n"


def _list(element: Element) -> str:
    ordered = tag(element) == "ol" or element.get("listType") == "ordered"
    number = _integer(element, "start")
    lines = [element.text or ""]
    for child in element:
        if tag(child) in ("li", "item"):
            lines.append(f"{f'{number}.' if ordered else '-'} {plain_text(child)}")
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
    groups = [table, *children(table, "thead", "tbody", "tfoot")]
    groups.sort(key=lambda group: {"thead": 0, "tfoot": 2}.get(tag(group), 1))
    rows = [(group, row) for group in groups for row in children(group, "tr")]
    lines = [one_line(caption) for caption in children(table, "caption")]
    headers: list[list[str]] = []
    in_body = False
    for (group, row), cells in zip(rows, _grid([row for _, row in rows]), strict=True):
        marked = tag(group) == "thead" or not children(row, "td")
        if len(set(cells)) == 1 and (len(cells) > 1 or in_body or not marked):
            lines.append(cells[0])  # a title or note across the table
        elif not in_body and (marked or (not headers and len(rows) > 1 and _are_labels(cells))):
            headers.append(cells)
        else:
            in_body = True
            lines.append(_row(headers, cells))
    return "\n".join(lines if in_body else lines + [" | ".join(row) for row in headers])


def _are_labels(cells: list[str]) -> bool:
    """Whether an unmarked first row is a header: `Weight | 70 kg` is a value, not a header."""
    return not any(re.match(r"[<>≤≥]? ?\d", cell) for cell in cells) or len(cells) > 2


def _row(headers: list[list[str]], cells: list[str]) -> str:
    values = []
    for column, cell in enumerate(cells):
        above = dict.fromkeys(row[column] for row in headers if column < len(row) and row[column])
        if cell:
            values.append(f"{' '.join(above)}: {cell}" if above else cell)
    return "; ".join(values)


def _grid(rows: list[Element]) -> Iterator[list[str]]:
    """The cells of each row, with merged cells repeated in every place that they cover."""
    hanging: dict[int, tuple[str, int]] = {}  # column -> (text, rows that it still covers)
    for row in rows:
        column = 0
        for cell in children(row, "td", "th"):
            text = one_line(cell)
            for _ in range(max(1, min(_integer(cell, "colspan"), _MAX_SPAN))):
                while column in hanging:
                    column += 1
                hanging[column] = (text, min(_integer(cell, "rowspan"), _MAX_SPAN))
        yield [hanging.get(i, ("", 0))[0] for i in range(max(hanging, default=-1) + 1)]
        hanging = {i: (text, left - 1) for i, (text, left) in hanging.items() if left > 1}
