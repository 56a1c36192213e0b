"""Elements of HTML and XML, whatever their namespace or letter case."""

from lxml.etree import _Element as Element


def tag(element: Element) -> str:
    """The lower-case name without its namespace; empty for a comment."""
    return element.tag.rpartition("}")[2].lower() if isinstance(element.tag, str) else ""


def children(element: Element, *names: str) -> list[Element]:
    return [child for child in element if tag(child) in names]


def integer(element: Element, attribute: str, default: int) -> int:
    value = element.get(attribute, "").strip()
    return int(value) if value.isdecimal() and len(value) < 10 else default
