"""Turn an HTML or XML tree into plain sections, keeping list numbers, tables and exponents."""

import re
from collections.abc import Iterator
from itertools import groupby

from lxml.etree import _Element as Element

from data_prep.readers.fields import is_quantity

Cell = tuple[Element, str]

_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_SKIPPED = {"script", "style", "nav", "template", "noscript", "svg", "cnx-pi"}
INLINE = {
    *("a", "abbr", "b", "bold", "cite", "code", "content", "em", "emphasis", "font", "i", "ins"),
    *("italic", "linkhtml", "mark", "q", "small", "span", "strong", "sub", "sup", "u", "xref"),
}
_SUPERSCRIPT = str.maketrans("0123456789+-−–()®™", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁽⁾®™")
_MAX_SPAN = 100
_MAX_REPEATED = 200  # characters of a header or merged cell, which many rows repeat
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


def raised(text: str) -> str:
    """10<sup>9</sup> must not become 109."""
    exact = all(ord(character) in _SUPERSCRIPT for character in text)
    return text.translate(_SUPERSCRIPT) if exact else f"^({text})"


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
    unshown: list[str] = []  # headers too long to repeat
    in_body = False
    for (group, row), cells in zip(rows, _grid([row for _, row in rows]), strict=True):
        texts, own = [text for _, text in cells], children(row, "td", "th")
        # A <th> beside filled <td>s heads its row, and not the columns.
        row_head = bool(children(row, "th")) and any(map(_has_text, children(row, "td")))
        marked = tag(group) == "thead" or (bool(children(row, "th")) and not row_head)
        guessed = not (headers or row_head) and len(rows) > 1 and not any(map(is_quantity, texts))
        if len(own) == 1 == len(set(cells)) and (len(cells) > 1 or in_body or not marked):
            lines.append(texts[0])  # a title or note across the table
        elif not in_body and (marked or guessed):
            headers.append([text[:_MAX_REPEATED] for text in texts])
            unshown += (text for text in dict.fromkeys(texts) if len(text) > _MAX_REPEATED)
        elif row_head and not headers:
            in_body = True
            lines.append(f"{texts[0]}: {_row([], cells[1:])}")
        else:
            in_body = True
            lines.append(_row(headers, cells))
    alone = [] if in_body else [" | ".join(dict.fromkeys(row)) for row in headers]
    return "\n".join([*unshown, *lines, *alone])


def _has_text(cell: Element) -> bool:
    return any(str(text).strip() for text in cell.itertext())


def _row(headers: list[list[str]], cells: list[Cell]) -> str:
    """A cell that spans columns is written once, under all their headers."""
    values = []
    for (_, text), spanned in groupby(enumerate(cells), key=lambda item: item[1]):
        columns = [column for column, _ in spanned]
        above = dict.fromkeys(r[c] for c in columns for r in headers if c < len(r) and r[c])
        if text:
            values.append(f"{' '.join(above)}: {text}" if above else text)
    return "; ".join(values)


def _grid(rows: list[Element]) -> Iterator[list[Cell]]:
    """The cells of each row, with merged cells repeated in every place that they cover."""
    hanging: dict[int, tuple[Cell, int]] = {}  # column -> (cell, rows that it still covers)
    for row in rows:
        column = 0
        for element in children(row, "td", "th"):
            cell = (element, one_line(element))
            for _ in range(max(1, min(_integer(element, "colspan"), _MAX_SPAN))):
                while column in hanging:
                    column += 1
                hanging[column] = (cell, min(_integer(element, "rowspan"), _MAX_SPAN))
        width = max(hanging, default=-1) + 1
        yield [hanging[i][0] if i in hanging else (row, "") for i in range(width)]
        hanging = {
            i: ((element, text[:_MAX_REPEATED]), left - 1)
            for i, ((element, text), left) in hanging.items()
            if left > 1
        }
