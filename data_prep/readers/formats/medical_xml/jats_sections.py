"""Give the sections of a JATS article their headings."""

from copy import deepcopy
from typing import NamedTuple

from lxml.etree import _Element as Element

from data_prep.readers.formats.medical_xml.editing import all_text, new_element, prepend
from data_prep.readers.formats.tags import children

# What each part is called if it has no title.
_UNTITLED = {
    "abstract": "Abstract",
    "trans-abstract": "Abstract",
    "ack": "Acknowledgements",
    "app": "Appendix",
    "book-app": "Appendix",
    "glossary": "Glossary",
    "notes": "Notes",
    "fn-group": "Notes",
    "bio": "Biography",
    "floats-group": "Figures and tables",
    "sub-article": "Appended article",
    "response": "Response",
}
# A box is not among these. Its title would pass for that of the text which follows the box.
_DIVISIONS = {
    *_UNTITLED,
    *("sec", "body", "back", "app-group", "book-part", "book-body", "book-back", "book-app-group"),
    *("front-matter", "front-matter-part", "named-book-part-body", "preface", "foreword"),
}
_DEEPEST_LEVEL = 6


class _Section(NamedTuple):
    depth: int  # It is 0 for text that stands in no section.
    heading: Element


def add_headings(root: Element) -> None:
    outside = _Section(0, new_element("h1", "Main text"))
    _add_within(root, own=outside, current=outside)


def _add_within(parent: Element, own: _Section, current: _Section) -> _Section:
    """Return the section whose heading was written last, which at the start is `current`."""
    for child in list(parent):
        if child is own.heading or child.get("role") == "doc-footnote":
            continue
        if child.tag in _DIVISIONS:
            section = _opened(child, own.depth + 1)
            current = _add_within(child, own=section or own, current=section or current)
        elif current is not own:
            # Text that follows a subsection would otherwise be cited as a part of it.
            child.addprevious(_copy_of(own.heading))
            current = own
    return current


def _opened(division: Element, depth: int) -> _Section | None:
    """Turn the division's title into a heading. With no title or name, it is no section."""
    titles = [title for title in children(division, "title", "label") if all_text(title)]
    if titles:
        heading = titles[0]
    elif division.tag in _UNTITLED and all_text(division):
        heading = new_element("title", _UNTITLED[str(division.tag)])
        prepend(division, heading)
    else:
        return None
    heading.tag = f"h{min(depth, _DEEPEST_LEVEL)}"
    return _Section(depth, heading)


def _copy_of(heading: Element) -> Element:
    copy = deepcopy(heading)
    copy.tail = None
    return copy
