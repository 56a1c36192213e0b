"""What a page's styles do to its text. Word and Google Docs save exponents and µ this way."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import Any

import cssselect2
import tinycss2
from lxml.etree import _Element as Element

from data_prep.readers.layout.blocks import Shift, TextRun

Declarations = dict[str, str]

_PROPERTIES = {
    *("display", "float", "flex-direction", "visibility", "mso-hide"),
    *("font", "font-family", "font-weight", "font-size"),
    *("vertical-align", "position", "top", "bottom", "mso-text-raise"),
    *("text-decoration", "text-decoration-line", "list-style", "list-style-type"),
    *("padding-left", "margin-left", "text-indent"),
}
_LENGTH = re.compile(r"-?\d*\.?\d+")
_MAX_RULES = 5000


class Styles:
    """The declarations that hold for each element, from <style> elements and its own attribute."""

    def __init__(self, root: Element) -> None:
        self._from_sheets: dict[Element, Declarations] = {}
        rules = []
        for sheet in root.iter("style"):
            if sheet.get("media", "screen") != "print":
                rules += tinycss2.parse_stylesheet(sheet.text or "", skip_comments=True)
        matcher = cssselect2.Matcher()
        added = [_add_rule(matcher, rule) for rule in rules[:_MAX_RULES]]
        if any(added):
            for wrapper in cssselect2.ElementWrapper.from_html_root(root).iter_subtree():
                for _, _, pseudo_element, declarations in matcher.match(wrapper):
                    own = self._from_sheets.setdefault(wrapper.etree_element, {})
                    if pseudo_element is None:
                        own.update(declarations)
                    elif "content" in declarations:
                        own[f"::{pseudo_element}"] = declarations["content"]

    def of(self, element: Element) -> Declarations:
        """`::before` and `::after` hold the text that a rule adds, such as a unit."""
        declarations = self._from_sheets.get(element, {})
        own = element.get("style")
        return declarations | _own_declarations(own) if own else declarations


def styled(run: TextRun, declarations: Declarations) -> TextRun:
    """`run` with what these declarations change in it."""
    if not declarations:
        return run
    value = declarations.get
    family = value("font-family", "").partition(",")[0].strip("\"' ")
    if re.search(r"(?<!ui )\bsymbol\b", value("font", "").partition(",")[0]):
        family = "Symbol"
    is_hidden = value("display") == "none" or value("visibility") == "hidden"
    decoration = value("text-decoration", "") + value("text-decoration-line", "")
    weight = value("font-weight", "")
    return replace(
        run,
        font=family or run.font,
        shift=_shift(declarations) or run.shift,
        struck=run.struck or "line-through" in decoration,
        underlined=run.underlined or "underline" in decoration,
        hidden=run.hidden or is_hidden or value("mso-hide") == "all",
        bold=weight.startswith("bold") or length(weight) >= 600 if weight else run.bold,
    )


def is_box(declarations: Declarations, of_parent: Declarations) -> bool:
    """Whether a <span> is set apart from its neighbours, so that 2 and 5 mg are not 25 mg."""
    is_item = of_parent.get("display", "").endswith(("flex", "grid"))
    own_display = declarations.get("display", "inline")
    return is_item or own_display not in ("inline", "none", "contents") or "float" in declarations


def indent(declarations: Declarations) -> float:
    names = ("padding-left", "margin-left", "text-indent")
    return sum(length(declarations.get(name, "")) for name in names)


def length(value: str) -> float:
    """The number that a value opens with, whatever its unit."""
    number = _LENGTH.match(value)
    return float(number[0]) if number else 0


def _shift(declarations: Declarations) -> Shift:
    align = declarations.get("vertical-align", "")
    rise = length(align) or length(declarations.get("mso-text-raise", ""))
    if declarations.get("position") == "relative" and "font-size" in declarations:
        rise = rise or length(declarations.get("bottom", "")) - length(declarations.get("top", ""))
    if align == "super" or rise > 0:
        return "raised"
    return "lowered" if align == "sub" or rise < 0 else ""


def _add_rule(matcher: cssselect2.Matcher, rule: Any) -> bool:
    declarations = _declarations(rule.content) if rule.type == "qualified-rule" else {}
    if not declarations:
        return False
    try:
        selectors = cssselect2.compile_selector_list(rule.prelude)
    except cssselect2.SelectorError:  # A browser too passes over a rule that it cannot parse.
        return False
    for selector in selectors:
        matcher.add_selector(selector, declarations)
    return True


@lru_cache(maxsize=1024)
def _own_declarations(style: str) -> Declarations:
    """Many elements of a page have the same style attribute."""
    return _declarations(style)


def _declarations(source: Any) -> Declarations:
    declarations = {}
    for each in tinycss2.parse_blocks_contents(source, skip_comments=True, skip_whitespace=True):
        if each.type == "declaration" and each.lower_name == "content":
            text = "".join(token.value for token in each.value if token.type == "string")
            # Quotation marks, bullets and icons are only ornaments.
            declarations["content"] = text if re.search(r"[\w%<>≤≥]", text) else ""
        elif each.type == "declaration" and each.lower_name in _PROPERTIES:
            declarations[each.lower_name] = tinycss2.serialize(each.value).strip().lower()
    return declarations
