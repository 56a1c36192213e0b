"""Rewrite the ways in which pages build tables and footnotes into the one that `markup` reads."""

import re

from lxml.etree import _Element as Element

from data_prep.readers.formats import css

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
    _tables_by_role(root)
    _tables_by_style(root)
    _label_tabs(root)
    _link_notes(root)


def _tables_by_role(root: Element) -> None:
    for element in root.iterfind(".//*[@role]"):
        element.tag = _TAG_OF_ROLE.get(element.get("role", ""), element.tag)
        for span in ("rowspan", "colspan"):
            if element.get(f"aria-{span}"):
                element.set(span, element.get(f"aria-{span}", ""))


def _tables_by_style(root: Element) -> None:
    """Boxes in rows that are alike, each of which sets its boxes side by side, are a table."""
    grids = [element for element in root.iter("div") if _has_even_rows(element)]
    if not grids:
        return
    styles = css.Styles(root)
    for grid in grids:
        if all(_is_row(row, styles.of(row)) for row in grid):
            grid.tag = "table"
            for row in grid:
                row.tag = "tr"
                for cell in row:
                    cell.tag = "td"


def _has_even_rows(element: Element) -> bool:
    if len(element) < 2 or any(row.tag != "div" or len(row) != len(element[0]) for row in element):
        return False
    loose = [element.text, *(row.text for row in element), *(row.tail for row in element)]
    cells = [cell for row in element for cell in row]
    loose += [cell.tail for cell in cells]
    are_plain = all(cell.tag in ("div", "span") and cell.find("div") is None for cell in cells)
    return len(element[0]) > 1 and are_plain and not any(text and text.strip() for text in loose)


def _is_row(row: Element, declarations: css.Declarations) -> bool:
    is_styled = declarations.get("display") in ("flex", "grid", "table-row")
    is_downward = declarations.get("flex-direction", "").startswith("column")
    return (is_styled and not is_downward) or "row" in row.get("class", "").split()


def _label_tabs(root: Element) -> None:
    """Each tab is one click away, so it is read, under its label such as `Children`."""
    tabs = {tab.get("id"): tab for tab in root.iterfind(".//*[@role='tab']")}
    for panel in root.iterfind(".//*[@role='tabpanel']"):
        panel.attrib.pop("hidden", "")
        panel.set("style", f"{panel.get('style', '')}; display: block")
        tab = tabs.get(panel.get("aria-labelledby", ""))
        if tab is not None:
            label = "".join(map(str, tab.itertext())).strip()
            panel.text = f"{label}: {panel.text or ''}"


def _link_notes(root: Element) -> None:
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
