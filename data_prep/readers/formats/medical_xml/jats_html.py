"""Rewrite the content of a JATS article with HTML's tags."""

from lxml.etree import _Element as Element

from data_prep.readers.formats.medical_xml.editing import (
    all_text,
    prepend,
    remove,
    undo_indentation,
)
from data_prep.readers.formats.medical_xml.jats_marks import rewrite_marks
from data_prep.readers.formats.medical_xml.jats_sections import add_headings
from data_prep.readers.formats.medical_xml.jats_tables import rewrite_tables
from data_prep.readers.formats.tags import children
from data_prep.readers.layout.numbering import NumberStyle, written_number

_LIST_TYPES: dict[str, NumberStyle] = {
    "order": "1",
    "alpha-lower": "a",
    "alpha-upper": "A",
    "roman-lower": "i",
    "roman-upper": "I",
}
_INLINE = (
    *("italic", "underline", "overline", "sc", "monospace", "roman", "sans-serif", "fixed-case"),
    *("named-content", "styled-content", "abbrev", "ext-link", "uri", "email", "xref", "target"),
    *("inline-formula", "alternatives", "tex-math", "textual-form", "chem-struct", "ruby", "rb"),
    *("inline-supplementary-material", "related-article", "related-object", "funding-source"),
    *("award-id", "institution", "institution-wrap", "milestone-start", "milestone-end"),
)
_RENAMED = {
    **dict.fromkeys(_INLINE, "span"),
    **{"bold": "b", "strike": "s", "break": "br", "preformat": "pre", "code": "pre"},
    **{"title": "p", "label": "p"},
}


def rewrite_as_html(root: Element) -> None:
    undo_indentation(root)
    rewrite_marks(root)
    rewrite_tables(root)
    _rewrite_lists(root)
    for item in list(root.iter("def-item")):
        _join_term(item)
    for label in list(root.iter("label")):
        _join_label(label)
    add_headings(root)
    for element in list(root.iter(*_RENAMED)):
        element.tag = _RENAMED[str(element.tag)]


def _rewrite_lists(root: Element) -> None:
    next_numbers: dict[str, int] = {}  # by the id of the list that would be continued
    for listing in list(root.iter("list")):
        for heading in children(listing, "label", "title"):
            listing.addprevious(remove(heading))
        numbering = _LIST_TYPES.get(listing.get("list-type", ""))
        start = next_numbers.get(listing.get("continued-from", ""), 1)
        listing.tag = "ol" if numbering else "ul"
        if numbering:
            listing.set("type", numbering)
            listing.set("start", str(start))
        items = children(listing, "list-item")
        if listing.get("id"):
            next_numbers[listing.get("id", "")] = start + len(items)

        prefix = listing.get("prefix-word", "").strip()  # such as Week or Step
        for number, item in enumerate(items, start):
            item.tag = "li"
            marker = "".join(all_text(remove(label)) for label in children(item, "label"))
            if prefix and not marker:
                marker = f"{prefix} {written_number(number, numbering)}:" if numbering else prefix
            if marker:
                item.set("data-marker", marker)


def _join_label(label: Element) -> None:
    """Put a label such as `2.1` or `Figure 3` at the start of the title or text that it labels."""
    following = label.getnext()
    if following is not None and following.tag == "caption":
        following = next(iter(following), None)
    if following is not None and following.tag in ("title", "p"):
        label.tag = "span"
        prepend(following, remove(label), gap=" ")


def _join_term(item: Element) -> None:
    """A term and its definition share a line, so that no chunk has one without the other."""
    definition = item.find("def/p")
    if definition is not None:
        for term in reversed(children(item, "term")):
            term.tag = "span"
            prepend(definition, remove(term), gap=": ")
