"""Rewrite the ways in which pages build tables and footnotes into the one that `markup` reads."""

import re

from lxml.etree import _Element as Element

_TAG_OF_ROLE = {
    "table": "table",
    "grid": "table",
    "rowgroup": "tbody",
    "row": "tr",
    "cell": "td",
    "gridcell": "td",
    "columnheader": "th",
    "rowheader": "th",
}
# Markdown, Pandoc and Word name a footnote, and its link back to the text, in these ways.
_NOTE_ID = re.compile(r"(?:user-content-)?(?:fn|ftn|edn)[:-]?\d+")
_BACK_LINK = re.compile(r"#.*(?:fn|ftn|edn)ref")


def use_standard_tags(root: Element) -> None:
    for element in root.iterfind(".//*[@role]"):
        element.tag = _TAG_OF_ROLE.get(element.get("role", ""), element.tag)
        for span in ("rowspan", "colspan"):
            if element.get(f"aria-{span}"):
                element.set(span, element.get(f"aria-{span}", ""))
    note_ids = set()
    for element in root.iterfind(".//*[@id]"):
        if _NOTE_ID.fullmatch(element.get("id", "")) or element.get("role") == "doc-endnote":
            element.set("role", "doc-footnote")
            note_ids.add(element.get("id"))
    for link in root.iter("a"):
        target = link.get("href", "")
        if target.removeprefix("#_") in note_ids:
            link.set("href", target.replace("#_", "#"))
        elif _BACK_LINK.match(target):
            link.tag = "template"  # Its arrow is not part of the note.
