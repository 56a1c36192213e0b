"""Turn a tree of HTML, or of the like tags in a drug label, into blocks."""

import re
from dataclasses import replace
from pathlib import Path
from typing import cast

from lxml import etree
from lxml.etree import _Element as Element

from data_prep.readers.document import Unreadable
from data_prep.readers.formats import css
from data_prep.readers.formats.equations import mathml_line
from data_prep.readers.formats.html_habits import use_standard_tags
from data_prep.readers.formats.markup_tables import is_layout_table, placed_cells
from data_prep.readers.formats.tags import children, integer, tag
from data_prep.readers.layout.blocks import (
    Block,
    CheckBox,
    Heading,
    ListItem,
    Note,
    Paragraph,
    Table,
    Text,
    TextRun,
)
from data_prep.readers.layout.fonts import UNKNOWN_SIGN
from data_prep.readers.layout.inline import render, render_line
from data_prep.readers.layout.numbering import NumberStyle, written_number
from data_prep.readers.layout.rendering import as_one_text

INLINE = {
    *("a", "abbr", "b", "bdi", "bdo", "big", "bold", "cite", "code", "content", "data", "del"),
    *("dfn", "em", "emphasis", "font", "i", "ins", "italic", "kbd", "label", "linkhtml", "mark"),
    *("nobr", "q", "s", "samp", "small", "span", "strike", "strong", "sub", "sup", "time", "tt"),
    *("u", "var", "wbr", "xref"),
}
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_SKIPPED = {"", "script", "style", "nav", "template", "noscript", "svg", "cnx-pi"}
_SPACES = re.compile(r"[ \t\r\n]+")
_NUMBER_STYLES: dict[str, NumberStyle] = {
    **dict.fromkeys(("a", "lower-alpha", "lower-latin", "LittleAlpha"), "a"),
    **dict.fromkeys(("A", "upper-alpha", "upper-latin", "BigAlpha"), "A"),
    **dict.fromkeys(("i", "lower-roman", "LittleRoman"), "i"),
    **dict.fromkeys(("I", "upper-roman", "BigRoman"), "I"),
}
_PLAIN = TextRun("")
_UNRAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_TABLE_PARTS = ("caption", "thead", "tbody", "tfoot", "tr", "col", "colgroup")


def parse_html(path: Path, html: str) -> Element:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True)
    html = re.sub(r"(?i)</(?:html|body)\s*>", "", html)  # Browsers show what follows these tags.
    root = etree.fromstring(html.encode(), parser) if html.strip() else None
    # The HTML parser mends anything, and past one of its limits it just stops reading.
    fatal = [entry for entry in parser.error_log if entry.level_name == "FATAL"]
    if fatal:
        raise Unreadable(path, f"its markup is too deep or too large ({fatal[0].message.strip()})")
    if root is None:
        return etree.Element("html")
    use_standard_tags(root)
    return root


def html_blocks(path: Path, html: str) -> list[Block]:
    return blocks(parse_html(path, html))


def blocks(element: Element) -> list[Block]:
    """The blocks within an element."""
    return _Walk(element).inside(element, _PLAIN)


def plain_text(element: Element) -> str:
    return render(as_one_text(blocks(element)))


def one_line(element: Element) -> str:
    return " ".join(plain_text(element).split())


class _Walk:
    """Goes through a tree. The style that holds at each point is an empty `TextRun`."""

    def __init__(self, root: Element) -> None:
        self._styles = css.Styles(root)
        self._blocks: list[Block] = []
        self._line: list[TextRun | CheckBox | Note] = []
        links = {link.get("href", "") for link in root.iter("a")}
        notes = root.iterfind(".//*[@role='doc-footnote']") if links else []
        self._notes = {
            f"#{note.get('id')}": note for note in notes if f"#{note.get('id')}" in links
        }
        self._open_notes: set[Element] = set()
        self._note_texts: dict[Element, Text] = {}

    def inside(self, element: Element, style: TextRun) -> list[Block]:
        outer_blocks, outer_line = self._blocks, self._line
        self._blocks, self._line = [], []
        self._content(element, style)
        self._end_line()
        found = self._blocks
        self._blocks, self._line = outer_blocks, outer_line
        return found

    def _text_inside(self, element: Element, style: TextRun) -> Text:
        return as_one_text(self.inside(element, style))

    def _content(self, element: Element, style: TextRun) -> None:
        parent = element.getparent()
        is_verbatim = tag(element) == "pre" or (parent is not None and tag(parent) == "pre")
        declarations = self._styles.of(element)
        self._write(declarations.get("::before"), style)
        self._write(element.text, style, is_verbatim)
        for child in element:
            self._element(child, style)
            self._write(child.tail, style, is_verbatim)
        self._write(declarations.get("::after"), style)

    def _write(self, text: str | None, style: TextRun, is_verbatim: bool = False) -> None:
        if text and (self._line or text.strip(" \t\r\n")):
            self._line.append(replace(style, text=text if is_verbatim else _SPACES.sub(" ", text)))

    def _end_line(self) -> None:
        if self._line:
            self._blocks.append(Paragraph(self._line))
            self._line = []

    def _element(self, element: Element, outer: TextRun) -> None:
        name = tag(element)
        is_page_head = name == "head" and element.getroottree().getroot().tag == "html"
        if name in _SKIPPED or is_page_head or self._is_cited_note(element):
            return
        style = self._style(element, outer)
        if self._add_inline(element, style):
            return
        self._end_line()
        if name in _HEADINGS:
            self._blocks.append(Heading(self._text_inside(element, style), level=int(name[1])))
        elif name == "table" and not is_layout_table(element):
            self._add_table(element, style)
        elif name == "pre":
            self._blocks.append(Paragraph(self._text_inside(element, style), is_aligned=True))
        elif name in ("ol", "ul", "list"):
            self._add_list(element, style)
        else:
            self._content(element, style)
            self._end_line()

    def _style(self, element: Element, style: TextRun) -> TextRun:
        name = tag(element)
        if name in ("sup", "sub"):
            style = replace(style, shift="raised" if name == "sup" else "lowered")
        elif name in ("del", "s", "strike"):
            style = replace(style, struck=True)
        elif name in ("b", "strong", "bold") or "bold" in element.get("styleCode", "").lower():
            style = replace(style, bold=True)
        elif name == "u" or "underline" in element.get("styleCode", "").lower():
            style = replace(style, underlined=True)
        elif name == "font" and element.get("face"):
            style = replace(style, font=element.get("face", "").partition(",")[0].strip("\"' "))
        if element.get("hidden") not in (None, "until-found"):
            style = replace(style, hidden=True)
        with_css = css.styled(style, self._styles.of(element))
        # A block that is moved up or down has only been placed, and is no exponent.
        return with_css if name in INLINE else replace(with_css, shift=style.shift)

    def _add_inline(self, element: Element, style: TextRun) -> bool:
        """Add an element that stays within its line, or say that this is none."""
        name = tag(element)
        note = self._notes.get(element.get("href", ""))
        if note is not None and note not in self._open_notes:
            self._add_note(render_line(self._text_inside(element, _PLAIN)), note)
        elif name == "footnote":
            self._add_note(str(len(self._note_texts) + 1), element)
        elif name in INLINE:
            gap = " " if self._is_box(element) and not style.shift else ""
            self._write(gap, style)
            self._content(element, style)
            self._write(gap, style)
        elif name == "br":
            self._line.append(replace(style, text="\n"))
        elif name.rpartition(":")[2] == "math":
            self._write(mathml_line(element), style)
        elif name == "img":
            self._write(self._picture_sign(element), style)
        elif name in ("input", "select"):
            self._add_control(element, style)
        else:
            return False
        return True

    def _is_cited_note(self, element: Element) -> bool:
        return f"#{element.get('id')}" in self._notes

    def _is_box(self, element: Element) -> bool:
        parent = element.getparent()
        of_parent = {} if parent is None else self._styles.of(parent)
        return css.is_box(self._styles.of(element), of_parent)

    def _add_note(self, mark: str, note: Element) -> None:
        if note not in self._note_texts:
            self._open_notes.add(note)
            self._note_texts[note] = self._text_inside(note, _PLAIN)
            self._open_notes.remove(note)
        plain_mark = mark.removeprefix("^").strip("()[]").translate(_UNRAISED)
        self._line.append(Note(plain_mark or "*", self._note_texts[note]))

    def _picture_sign(self, picture: Element) -> str:
        """Older pages draw µ and ≥ as pictures, and 5 µg must not become 5 g."""
        described = picture.get("alt", "").strip()
        if 0 < len(described) <= 2:
            return described
        before = render_line(self._line[-1:])
        after = (picture.tail or "").lstrip()
        is_within_a_value = bool(before and after) and (before[-1].isdigit() or after[0].isdigit())
        return UNKNOWN_SIGN if is_within_a_value else ""

    def _add_control(self, control: Element, style: TextRun) -> None:
        kind = control.get("type", "text").lower()
        if tag(control) == "select":
            options = list(control.iter("option"))
            chosen = [option for option in options if option.get("selected") is not None]
            self._write(", ".join(option.text or "" for option in chosen), style)
        elif kind in ("checkbox", "radio") and not style.hidden:
            self._line.append(CheckBox(ticked=control.get("checked") is not None))
        elif kind in ("text", "number", "date"):
            self._write(control.get("value"), style)

    def _add_list(self, element: Element, style: TextRun) -> None:
        is_ordered = tag(element) == "ol" or element.get("listType") == "ordered"
        named_style = self._styles.of(element).get("list-style-type") or element.get("type")
        number_style = _NUMBER_STYLES.get(named_style or element.get("styleCode", ""), "1")
        step = 1 if element.get("reversed") is None else -1
        number = integer(element, "start", 1 if step == 1 else len(children(element, "li")))
        self._write(element.text, style)
        for child in element:
            if tag(child) in ("li", "item") and not self._is_cited_note(child):
                self._end_line()
                number = integer(child, "value", number)
                marker = f"{written_number(number, number_style)}." if is_ordered else "-"
                self._add_item(child.get("data-marker", marker), child, style)
                number += step
            else:
                self._element(child, style)
            self._write(child.tail, style)
        self._end_line()

    def _add_item(self, marker: str, item: Element, outer: TextRun) -> None:
        inner = self.inside(item, self._style(item, outer))
        if inner and isinstance(inner[0], Paragraph):
            inner[0] = ListItem(marker, inner[0].text)
            inner[1:] = [_one_level_deeper(block) for block in inner[1:]]
        self._blocks += inner

    def _add_table(self, table: Element, style: TextRun) -> None:
        cells = []
        for cell, element in placed_cells(table):
            row = cast(Element, element.getparent())
            cell_style = self._style(element, self._style(row, style))
            boxes = [element, *children(element, "p")[:1]]
            indent = sum(css.indent(self._styles.of(box)) for box in boxes)
            cells.append(replace(cell, text=self._text_inside(element, cell_style), indent=indent))
        captions = [self._text_inside(caption, style) for caption in children(table, "caption")]
        # A browser shows above the table whatever stands in it outside its cells.
        for child in table:
            if tag(child) not in _TABLE_PARTS and not children(child, "tr"):
                self._element(child, style)
        self._end_line()
        self._blocks.append(Table(cells, caption=captions[0] if captions else ()))


def _one_level_deeper(block: Block) -> Block:
    return replace(block, depth=block.depth + 1) if isinstance(block, ListItem) else block
