"""The things on a page, in points. Text runs to the right, and y grows downwards."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

# A line of text reaches this share of its size above and below its baseline.
ASCENT = 0.75
DESCENT = 0.15


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom

    def encloses(self, other: "Box") -> bool:
        return self.holds(other.left, other.top) and self.holds(other.right, other.bottom)

    def meets(self, other: "Box") -> bool:
        across = self.left <= other.right and other.left <= self.right
        return across and self.top <= other.bottom and other.top <= self.bottom

    def grown(self, by: float) -> "Box":
        return Box(self.left - by, self.top - by, self.right + by, self.bottom + by)

    def within(self, other: "Box") -> "Box":
        return Box(
            max(self.left, other.left),
            max(self.top, other.top),
            min(self.right, other.right),
            min(self.bottom, other.bottom),
        )

    def turned(self, quarters: int) -> "Box":
        """Where the box lies after the page is given so many quarter turns clockwise."""
        box = self
        for _ in range(quarters % 4):
            box = Box(-box.bottom, box.left, -box.top, box.right)
        return box


def around(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


@dataclass(slots=True)
class Word:
    """Characters of one style that stand together."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    font: str = ""
    bold: bool = False
    struck: bool = False
    after_space: bool = False  # The file holds a space before it, and not merely a gap.
    from_ocr: bool = False
    order: int = 0  # The page draws its words in this order.
    mark: int = -1  # The tags of a tagged PDF refer to the word by this id.

    @property
    def box(self) -> Box:
        top = self.baseline - ASCENT * self.size
        return Box(self.left, top, self.right, self.baseline + DESCENT * self.size)


@dataclass
class Sheet:
    """The words of a page that run in one direction, with the page turned so they are level."""

    box: Box
    words: list[Word] = field(default_factory=list)
    rules: list[Box] = field(default_factory=list)  # A rule has no thickness.
    shades: list[Box] = field(default_factory=list)  # filled rectangles
    panels: list[Box] = field(default_factory=list)  # shapes such as a box with round corners
