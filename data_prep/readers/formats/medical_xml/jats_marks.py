"""The marks of citations and footnotes in JATS, which must not run into the number before them."""

import re

from lxml.etree import _Element as Element

from data_prep.readers.formats.medical_xml.editing import (
    all_text,
    new_element,
    prepend,
    remove,
    rewrite,
    set_text_before,
    text_before,
)
from data_prep.readers.formats.tags import children

_NUMBERS = re.compile(r"\d{1,3}[a-z]?(?:[\s,;–—−-]+\d{1,3}[a-z]?)*")
_BETWEEN_MARKS = re.compile(r"[\s,;–—−-]*")
_NAMED_IN_WORDS = ("fig", "table", "sec", "disp-formula", "app", "boxed-text")  # as in `Table 2`


def rewrite_marks(root: Element) -> None:
    _lower_marks(root)
    _link_footnotes(root)
    _bracket_citations(root)


def _lower_marks(root: Element) -> None:
    """Raised, the citation 12 after a dose of 10 would read as 10¹²."""
    for mark in root.iterfind(".//xref[sup]"):
        if mark.get("ref-type") in _NAMED_IN_WORDS and not mark.text:
            del mark.attrib["ref-type"]
    for raised in list(root.iter("sup")):
        marks = list(raised.iter("xref"))
        if not marks:
            continue
        for mark in marks:
            if mark.get("ref-type") in _NAMED_IN_WORDS:
                del mark.attrib["ref-type"]
        raised.tag = "span"
        exponent = (raised.text or "").strip(" ,")
        if any(map(str.isalnum, exponent)):  # The 2 of m² may share its tag with a citation.
            raised.text = None
            prepend(raised, new_element("sup", exponent))


def _link_footnotes(root: Element) -> None:
    # 1. A footnote that stands in the text is cited just there.
    notes = list(root.iter("fn"))
    for number, note in enumerate(notes, 1):
        parent = note.getparent()
        if parent is not None and parent.tag not in ("fn-group", "table-wrap-foot"):
            note.set("id", note.get("id") or f"inline-footnote-{number}")
            mark = new_element("xref")
            mark.set("rid", note.get("id", ""))
            note.addprevious(mark)

    # 2. Turn each mark into a link to each of its notes.
    by_id = {note.get("id"): note for note in notes}
    for mark in list(root.iter("xref")):
        cited = [name for name in mark.get("rid", "").split() if name in by_id]
        if not cited:
            continue
        written = all_text(mark) if len(cited) == 1 else ""
        rewrite(mark, "span", "")
        for name in cited:
            by_id[name].set("role", "doc-footnote")
            link = new_element("a", written or _label(by_id[name]) or "*")
            link.set("href", f"#{name}")
            mark.append(link)

    # 3. A note is written out after its mark, and so needs no label. Any other note stays in
    #    its place, and its label is raised as the marks in a table are.
    for note in notes:
        labels = children(note, "label")
        if note.get("role"):
            root.append(remove(note))
            for label in labels:
                remove(label)
        elif labels:
            written = all_text(labels[0])
            rewrite(labels[0], "label", "")
            labels[0].append(new_element("sup", written))


def _label(note: Element) -> str:
    return "".join(map(all_text, children(note, "label"))) or note.get("symbol", "")


def _bracket_citations(root: Element) -> None:
    """Write a run of citations as `[1,3–5]`, unless the file itself brackets them."""
    marks = [mark for mark in root.iter("xref") if mark.get("ref-type") not in _NAMED_IN_WORDS]
    for mark in marks:
        rewrite(mark, "xref", all_text(mark))

    runs: list[list[Element]] = []
    for mark in marks:
        if not _NUMBERS.fullmatch(mark.text or "") and len(mark.text or "") != 1:
            continue  # It is such as `Smith 2030`, `[4]`, or empty.
        follows_a_mark = bool(runs) and mark.getprevious() is runs[-1][-1]
        if follows_a_mark and _BETWEEN_MARKS.fullmatch(text_before(mark)):
            set_text_before(mark, text_before(mark).strip() or ",")
            runs[-1].append(mark)
        else:
            runs.append([mark])

    for run in runs:
        if not text_before(run[0]).rstrip().endswith(("[", "(")):
            run[0].text = f"[{run[0].text}"
            run[-1].text = f"{run[-1].text}]"
