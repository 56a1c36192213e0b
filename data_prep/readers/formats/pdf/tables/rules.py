"""The lines that may belong to tables."""

from collections.abc import Iterator
from dataclasses import dataclass

from data_prep.readers.formats.pdf.sheet import Box
from data_prep.readers.formats.pdf.text.spans import SpanIndex

SLACK = 2.5  # Rules that come this near to each other, in points, are taken to touch.
MOST_RULES = 600  # in one direction. More than that are a chart or graph paper.
_SHORTEST = 7


@dataclass(frozen=True)
class Ruling:
    level: list[Box]  # from the top down
    upright: list[Box]
    shades: list[Box]

    @property
    def is_crowded(self) -> bool:
        return max(len(self.level), len(self.upright)) > MOST_RULES

    def inside(self, box: Box) -> "Ruling":
        return Ruling(
            [rule for rule in self.level if rule.meets(box)],
            [rule for rule in self.upright if rule.meets(box)],
            [shade for shade in self.shades if box.holds(shade.x, shade.y)],
        )

    def walls(self, box: Box) -> list[Box]:
        """The upright rules between the sides of the box, which are no part of its frame."""
        return [rule for rule in self.upright if box.left + 8 < rule.left < box.right - 8]

    def parts_rows(self, x: float, top: float, bottom: float) -> bool:
        return any(top < rule.top < bottom and rule.left < x < rule.right for rule in self.level)


def upright_rules(rules: list[Box]) -> list[Box]:
    lying = _merged([rule.turned(1) for rule in rules if rule.height > rule.width])
    return [rule.turned(-1) for rule in lying]


def ruling_of(rules: list[Box], upright: list[Box], shades: list[Box], spans: SpanIndex) -> Ruling:
    drawn = _merged([rule for rule in rules if rule.width > rule.height])
    level = [rule for rule in drawn if not _marks_text(rule, spans)]

    # The edge of a shaded row parts it from the next, as a rule would.
    shades = [shade for shade in shades if shade.width > _SHORTEST and shade.height > _SHORTEST]
    edges = _merged([edge for shade in shades for edge in _edges(shade)])
    level += [edge for edge in edges if not _marks_text(edge, spans, reach=1.2)]
    return Ruling(sorted(_merged(level), key=lambda rule: rule.top), upright, shades)


def _edges(shade: Box) -> Iterator[Box]:
    yield shade._replace(bottom=shade.top)
    yield shade._replace(top=shade.bottom)


def _merged(level: list[Box]) -> list[Box]:
    """Join the pieces of each rule. Word draws a piece for every cell."""
    heights: list[list[Box]] = []
    for rule in sorted(level, key=lambda rule: rule.top):
        if not heights or rule.top - heights[-1][0].top > SLACK + 1:
            heights.append([])
        heights[-1].append(rule)
    merged: list[Box] = []
    for pieces in heights:
        start = len(merged)
        for piece in sorted(pieces):
            if len(merged) > start and piece.left <= merged[-1].right + SLACK:
                merged[-1] = merged[-1]._replace(right=max(merged[-1].right, piece.right))
            else:
                merged.append(Box(piece.left, pieces[0].top, piece.right, pieces[0].top))
    return [rule for rule in merged if rule.width >= _SHORTEST]


def _marks_text(rule: Box, spans: SpanIndex, reach: float = 0.1) -> bool:
    """Whether the rule underlines, strikes out or highlights words of one span."""
    for span in spans.meeting(Box(rule.left, rule.top - 12, rule.right, rule.top + 12)):
        is_within = (
            span.box.left - 1.5 <= rule.left and rule.right <= span.box.right + 0.35 * span.size
        )
        rise = (span.baseline - rule.top) / span.size
        if is_within and -0.4 < rise < 0.5 + reach:
            return True
    return False
