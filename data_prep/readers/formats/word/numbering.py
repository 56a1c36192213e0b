"""The numbers that Word puts before paragraphs, such as `Week 3:` and `2.1`. It stores none."""

import re

from lxml.etree import _Element as Element

from data_prep.readers.formats.word.styles import Properties, Styles, W, value_of, whole_number
from data_prep.readers.layout.fonts import as_shown
from data_prep.readers.layout.numbering import NumberStyle, written_number

_CHINESE = ("chineseCounting", "chineseCountingThousand", "japaneseCounting", "taiwaneseCounting")
_STYLES: dict[str, NumberStyle] = {
    "decimalZero": "01",
    "lowerLetter": "a",
    "upperLetter": "A",
    "lowerRoman": "i",
    "upperRoman": "I",
    "ordinal": "1st",
    "ideographTraditional": "甲",
    **dict.fromkeys(("decimalEnclosedCircle", "decimalEnclosedCircleChinese"), "①"),
    **dict.fromkeys(_CHINESE, "一"),
}
_MEANINGFUL_BULLETS = ("☐", "☑", "☒", "✓", "✗")


class Numbering:
    def __init__(self, root: Element | None, styles: Styles) -> None:
        self._styles = styles
        self._lists = _by_attribute(root, "num", "numId")
        self._definitions = _by_attribute(root, "abstractNum", "abstractNumId")
        # Lists that share a definition count on from each other.
        self._counts: dict[str, dict[int, int]] = {}
        self._restarted: set[tuple[str, int]] = set()

    def next_marker(self, paragraph: Properties) -> str:
        """Count this paragraph, and give what stands before it. That is empty if nothing does."""
        list_id = paragraph.get("numId.val", "0")
        definition_id = self._definition_id(list_id)
        levels = self._levels(list_id, definition_id)
        style_id = paragraph.get("pStyle.val")
        of_style = [
            depth for depth, level in levels.items() if value_of(level, "pStyle") == style_id
        ]
        depth = whole_number(paragraph.get("ilvl.val"), default=of_style[0] if of_style else 0)
        if depth not in levels:
            return ""
        counts = self._counts.setdefault(definition_id, {})
        self._count(counts, list_id, levels, depth)
        if value_of(levels[depth], "numFmt") == "bullet":
            return _bullet(levels[depth])

        def number_at(placeholder: re.Match[str]) -> str:
            named = int(placeholder[1]) - 1
            level = levels.get(named)
            is_in_digits = value_of(levels[depth], "isLgl", "0") != "0"
            style = "1" if is_in_digits else _STYLES.get(value_of(level, "numFmt"), "1")
            if value_of(level, "numFmt") == "none":
                return ""
            return written_number(counts.get(named, _start(level)), style)

        return re.sub(r"%(\d)", number_at, value_of(levels[depth], "lvlText"))

    def _count(
        self, counts: dict[int, int], list_id: str, levels: dict[int, Element], depth: int
    ) -> None:
        override = self._lists[list_id].find(f"{W}lvlOverride[@{W}ilvl='{depth}']")
        restart = value_of(override, "startOverride")
        if restart and (list_id, depth) not in self._restarted:
            self._restarted.add((list_id, depth))
            counts[depth] = whole_number(restart)
        elif depth in counts:
            counts[depth] += 1
        else:
            counts[depth] = whole_number(restart, default=_start(levels[depth]))
        for other, level in levels.items():
            if other < depth:
                counts.setdefault(other, _start(level))
            elif other > depth and depth < whole_number(value_of(level, "lvlRestart"), other):
                counts.pop(other, None)

    def _definition_id(self, list_id: str) -> str:
        definition_id = value_of(self._lists.get(list_id), "abstractNumId")
        linked_style = value_of(self._definitions.get(definition_id), "numStyleLink")
        if not linked_style:
            return definition_id
        linked_list = self._styles.of_style(linked_style, "pPr").get("numId.val", "")
        return value_of(self._lists.get(linked_list), "abstractNumId")

    def _levels(self, list_id: str, definition_id: str) -> dict[int, Element]:
        if definition_id not in self._definitions:
            return {}
        levels = self._definitions[definition_id].findall(f"{W}lvl")
        levels += self._lists[list_id].findall(f"{W}lvlOverride/{W}lvl")
        return {whole_number(level.get(f"{W}ilvl")): level for level in levels}


def _by_attribute(root: Element | None, name: str, attribute: str) -> dict[str, Element]:
    elements = [] if root is None else root.findall(f"{W}{name}")
    return {element.get(f"{W}{attribute}", ""): element for element in elements}


def _start(level: Element | None) -> int:
    return whole_number(value_of(level, "start"))


def _bullet(level: Element) -> str:
    fonts = level.find(f"{W}rPr/{W}rFonts")
    font = "" if fonts is None else fonts.get(f"{W}ascii", "")
    sign = as_shown(value_of(level, "lvlText"), font)
    return sign if sign in _MEANINGFUL_BULLETS else "-"
