"""What a JATS file shows only as a picture, which lies in a file of its own."""

import re
from collections.abc import Iterator

from lxml.etree import _Element as Element

from data_prep.readers.formats.medical_xml.editing import all_text, remove, rewrite
from data_prep.readers.formats.tags import children

_BEST_FORM_FIRST = ("table", "array", "math", "textual-form", "tex-math", "preformat", "code")
_PICTURES = ("graphic", "inline-graphic", "private-char", "glyph-ref")
_FORMULAS = ("disp-formula", "inline-formula", "chem-struct")
_HOLDERS = ("table-wrap", "fig", "supplementary-material", *_FORMULAS)
_TEX_BODY = re.compile(r"\\begin\{document\}(.*)\\end\{document\}", re.DOTALL)


def replace_pictures(article: Element) -> Iterator[tuple[str, str]]:
    """Keep one form of each table and formula. Yield (place, message) where none is text."""
    for holder in list(article.iter("alternatives", "table-wrap", *_FORMULAS)):
        _keep_best_form(holder)

    # PubMed Central wraps each formula in a whole LaTeX document.
    for formula in article.iter("tex-math"):
        body = _TEX_BODY.search(formula.text or "")
        if body:
            formula.text = body[1]

    for picture in list(article.iter(*_PICTURES)):
        holder = next(picture.iterancestors("td", "th", "entry", *_HOLDERS), picture)
        is_inline = picture.tag != "graphic" or holder.tag in ("td", "th", "entry")
        if holder.tag in _FORMULAS:
            yield _place(picture), "a formula is only a picture, and is not read"
        elif is_inline:
            yield _place(picture), "a sign or a cell is only a picture, and is not read"
        elif holder.tag == "table-wrap":
            yield _place(picture), "a table is only a picture, and is not read"
        else:
            continue  # A figure is known by its caption.
        # The picture may be the µ of µg, so the text must show that something stood here.
        description = picture.get("description") or all_text(picture)
        rewrite(picture, "span", f"[picture: {description}]" if description else "[picture]")


def _keep_best_form(holder: Element) -> None:
    forms = children(holder, *_BEST_FORM_FIRST)
    if holder.tag == "alternatives":
        best = min(holder, key=_rank, default=None)
        spare = [form for form in holder if form is not best]
    elif forms:
        # Older files have no <alternatives>. A wrap may hold several tables, and each counts.
        spare = children(holder, *_PICTURES)
        if children(holder, "math"):
            spare += children(holder, "tex-math")
    else:
        return
    for form in spare:
        remove(form)


def _rank(form: Element) -> int:
    if form.tag in _BEST_FORM_FIRST:
        return _BEST_FORM_FIRST.index(form.tag)
    return len(_BEST_FORM_FIRST)


def _place(picture: Element) -> str:
    """The label of its table, or else the title of its section."""
    for enclosing in picture.iterancestors("table-wrap", "fig", "sec"):
        if enclosing.tag == "sec":
            titles = children(enclosing, "title")
            if titles:
                return f"§ {all_text(titles[0])}"
        else:
            labels = children(enclosing, "label")
            if labels:
                return all_text(labels[0])
    return ""
