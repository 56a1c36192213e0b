"""Small changes to a tree, which keep the text around the element that they change."""

from lxml import etree
from lxml.etree import _Element as Element


def new_element(name: str, text: str = "") -> Element:
    element = etree.Element(name)
    element.text = text
    return element


def all_text(element: Element) -> str:
    return " ".join("".join(map(str, element.itertext())).split())


def text_before(element: Element) -> str:
    """The text between the element and the tag before it."""
    previous = element.getprevious()
    if previous is not None:
        return previous.tail or ""
    parent = element.getparent()
    return "" if parent is None else parent.text or ""


def set_text_before(element: Element, text: str) -> None:
    previous = element.getprevious()
    parent = element.getparent()
    if previous is not None:
        previous.tail = text
    elif parent is not None:
        parent.text = text


def remove(element: Element) -> Element:
    """Take an element out of its tree, and leave the text that follows it there."""
    if element.tail:
        set_text_before(element, text_before(element) + element.tail)
        element.tail = None
    parent = element.getparent()
    if parent is not None:
        parent.remove(element)
    return element


def prepend(parent: Element, child: Element, gap: str = "") -> None:
    """Put a child before all that the parent holds, its opening text included."""
    child.tail = gap + (parent.text or "")
    parent.text = None
    parent.insert(0, child)


def rewrite(element: Element, name: str, text: str) -> None:
    tail = element.tail
    element.clear()
    element.tail = tail
    element.tag = name
    element.text = text


def undo_indentation(root: Element) -> None:
    """A program that indents XML puts a line break between the 10 and the 9 of 10⁹."""
    for shifted in root.iter("{*}sup", "{*}sub"):
        before = text_before(shifted)
        if "\n" in before[len(before.rstrip()) :]:
            set_text_before(shifted, before.rstrip())
