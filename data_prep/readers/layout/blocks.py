"""The blocks that every laid-out format yields.

A block's `place` says where to cite it, such as `page 3`. A block with no place is cited by the
heading above it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Shift = Literal["raised", "lowered", ""]


@dataclass(frozen=True, slots=True)
class TextRun:
    """Characters of one style, as the file stores them. A line break is a newline."""

    text: str
    font: str = ""  # In some fonts, such as Symbol, a stored letter shows as another sign.
    shift: Shift = ""
    struck: bool = False
    hidden: bool = False
    bold: bool = False
    underlined: bool = False


@dataclass(frozen=True, slots=True)
class CheckBox:
    ticked: bool


@dataclass(frozen=True, slots=True)
class Note:
    """A footnote. Within a text it leaves its mark, and is written out after that block or row."""

    mark: str
    text: "Text"
    place: str = ""


Text = Sequence[TextRun | CheckBox | Note]


@dataclass(frozen=True, slots=True)
class Heading:
    text: Text
    level: int = 1
    place: str = ""


@dataclass(frozen=True, slots=True)
class Paragraph:
    text: Text
    place: str = ""
    is_aligned: bool = False  # Its spaces set out columns, and must all be kept.


@dataclass(frozen=True, slots=True)
class ListItem:
    marker: str  # as it is shown, such as `-`, `3.` or `Week 3:`
    text: Text
    place: str = ""
    depth: int = 0  # how many lists stand round its own


@dataclass(frozen=True, slots=True)
class Cell:
    """A merged cell is given once, at its top left corner. Rows and columns count from 0."""

    row: int
    column: int
    text: Text
    rows: int = 1
    columns: int = 1
    is_header: bool = False  # The file itself says so, as HTML does with <th>.
    indent: float = 0  # in any unit. An indented label belongs to the label above it.


@dataclass(frozen=True, slots=True)
class Table:
    """A grid as it is drawn. Empty cells may be left out, unless they are merged."""

    cells: Sequence[Cell]
    caption: Text = ()
    place: str = ""


Block = Heading | Paragraph | ListItem | Table | Note
