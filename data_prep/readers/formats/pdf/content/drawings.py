"""The rules, shades and pictures that a page draws."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

from data_prep.readers.formats.pdf.sheet import Box

Handle = Any  # a pointer to something of PDFium's
Point = tuple[float, float]

_THICKEST_RULE = 3.2
_SEGMENTS_OF_A_LETTER = 10  # The outline of a letter has at least so many.


class Colour(NamedTuple):
    red: int
    green: int
    blue: int
    alpha: int

    @property
    def is_white(self) -> bool:
        return min(self.red, self.green, self.blue) >= 250

    @property
    def is_black(self) -> bool:
        return max(self.red, self.green, self.blue) <= 5


class Cover(NamedTuple):
    """A white or black rectangle, which hides what was drawn before it."""

    box: Box
    order: int


class Outline(NamedTuple):
    box: Box
    segments: int


@dataclass
class Drawings:
    rules: list[Box] = field(default_factory=list)
    strokes: list[Box] = field(default_factory=list)  # the rules that could strike out or underline
    shades: list[Box] = field(default_factory=list)
    panels: list[Box] = field(default_factory=list)  # shapes such as a box with round corners
    pictures: list[Box] = field(default_factory=list)
    grounds: list[Box] = field(default_factory=list)  # White text would show on any of these.
    covers: list[Cover] = field(default_factory=list)
    outlines: list[Outline] = field(default_factory=list)  # filled shapes that may be letters
    text_order: dict[int, int] = field(default_factory=dict)  # by a text object's address


def read_drawings(page: pypdfium2.PdfPage) -> Drawings:
    """Call this before the page's text is loaded, which would otherwise lack some signs."""
    drawings = Drawings()
    handles = (raw.FPDFPage_GetObject(page, n) for n in range(raw.FPDFPage_CountObjects(page)))
    upside_down = pypdfium2.PdfMatrix(1, 0, 0, -1, 0, 0)
    for order, (handle, kind, to_page) in enumerate(_objects(handles, upside_down)):
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            drawings.text_order[address(handle)] = order
            _give_width(handle, to_page)
        elif kind == raw.FPDF_PAGEOBJ_PATH:
            _add_path(drawings, handle, to_page, order)
        else:
            box = _bounds(handle, to_page)
            drawings.grounds.append(box)
            if kind == raw.FPDF_PAGEOBJ_IMAGE:
                is_rule = min(box.width, box.height) <= _THICKEST_RULE
                if is_rule:
                    drawings.rules.append(_centre_line(box))
                else:
                    drawings.pictures.append(box)
    return drawings


def address(handle: Handle) -> int:
    return ctypes.addressof(handle.contents) if handle else 0


def fill_colour(handle: Handle) -> Colour:
    parts = [ctypes.c_uint() for _ in range(4)]
    if not raw.FPDFPageObj_GetFillColor(handle, *parts):
        return Colour(128, 128, 128, 255)  # A pattern has no one colour.
    return Colour(*(part.value for part in parts))


def _objects(
    handles: Iterator[Handle], to_page: pypdfium2.PdfMatrix
) -> Iterator[tuple[Handle, int, pypdfium2.PdfMatrix]]:
    """Every object, including those in form XObjects. PDFium limits how deep these nest."""
    for handle in handles:
        kind = raw.FPDFPageObj_GetType(handle)
        if kind == raw.FPDF_PAGEOBJ_FORM:
            count = raw.FPDFFormObj_CountObjects(handle)
            inner = [raw.FPDFFormObj_GetObject(handle, n) for n in range(count)]
            yield from _objects(iter(inner), _matrix(handle).multiply(to_page))
        else:
            yield handle, kind, to_page


def _matrix(handle: Handle) -> pypdfium2.PdfMatrix:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(handle, matrix)
    return pypdfium2.PdfMatrix.from_raw(matrix)


def _bounds(handle: Handle, to_page: pypdfium2.PdfMatrix) -> Box:
    sides = [ctypes.c_float() for _ in range(4)]
    raw.FPDFPageObj_GetBounds(handle, *sides)
    return Box(*to_page.on_rect(*(side.value for side in sides)))


def _give_width(text: Handle, to_page: pypdfium2.PdfMatrix) -> None:
    """PDFium skips a text object that has no width, such as a ≥ that the stand-in font lacks.

    An outline adds to the width, which PDFium works out again when the object is moved.
    """
    bounds = _bounds(text, to_page)
    if min(bounds.width, bounds.height) > 0.02:
        return
    mode = raw.FPDFTextObj_GetTextRenderMode(text)
    raw.FPDFTextObj_SetTextRenderMode(text, raw.FPDF_TEXTRENDERMODE_STROKE)
    raw.FPDFPageObj_SetStrokeWidth(text, 1)
    raw.FPDFPageObj_Transform(text, 1, 0, 0, 1, 0, 0)
    raw.FPDFTextObj_SetTextRenderMode(text, mode)


def _add_path(drawings: Drawings, path: Handle, to_page: pypdfium2.PdfMatrix, order: int) -> None:
    box = _bounds(path, to_page)
    segments = raw.FPDFPath_CountSegments(path)
    if segments <= 5 and min(box.width, box.height) <= _THICKEST_RULE:
        _add_rule(drawings, box)
        return

    filled = ctypes.c_int()
    stroked = ctypes.c_int()
    raw.FPDFPath_GetDrawMode(path, filled, stroked)
    colour = fill_colour(path)
    shows_fill = bool(filled.value) and not colour.is_white and colour.alpha > 0
    if shows_fill:
        drawings.grounds.append(box)

    shapes = _straight_shapes(path, segments, _matrix(path).multiply(to_page))
    if not shapes and (shows_fill or stroked.value):
        drawings.panels.append(box)
    if stroked.value:
        for shape in shapes:
            drawings.rules += _level_sides(shape)
            if len(shape) == 2:
                drawings.strokes += _level_sides(shape)
    if not filled.value:
        return
    rectangles = [rectangle for rectangle in map(_rectangle, shapes) if rectangle]
    if not rectangles and segments >= _SEGMENTS_OF_A_LETTER:
        drawings.outlines.append(Outline(box, segments))
    for rectangle in rectangles:
        if min(rectangle.width, rectangle.height) <= _THICKEST_RULE:
            _add_rule(drawings, rectangle)
        elif shows_fill:
            _add_shade(drawings.shades, rectangle)
    is_one_rectangle = len(shapes) == 1 and len(rectangles) == 1
    if is_one_rectangle and (colour.is_white or colour.is_black) and _is_opaque(path):
        drawings.covers.append(Cover(rectangles[0], order))


def _add_rule(drawings: Drawings, box: Box) -> None:
    drawings.rules.append(_centre_line(box))
    drawings.strokes.append(_centre_line(box))


def _add_shade(shades: list[Box], shade: Box) -> None:
    """Word shades a cell, and then each line in it again."""
    if not shades or not shades[-1].grown(0.5).encloses(shade) or shades[-1].area > 30 * shade.area:
        shades.append(shade)


def _is_opaque(path: Handle) -> bool:
    is_clipped = raw.FPDFClipPath_CountPaths(raw.FPDFPageObj_GetClipPath(path)) > 0
    return not is_clipped and not raw.FPDFPageObj_HasTransparency(path)


def _straight_shapes(path: Handle, count: int, to_page: pypdfium2.PdfMatrix) -> list[list[Point]]:
    """The corners of each shape in the path, or nothing if the path has a curve."""
    shapes: list[list[Point]] = []
    x = ctypes.c_float()
    y = ctypes.c_float()
    for index in range(count):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind == raw.FPDF_SEGMENT_BEZIERTO:
            return []
        if kind == raw.FPDF_SEGMENT_MOVETO or not shapes:
            shapes.append([])
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        shapes[-1].append(to_page.on_point(x.value, y.value))
    return shapes


def _level_sides(shape: list[Point]) -> Iterator[Box]:
    for side in map(_box_of, pairwise(shape)):
        if min(side.width, side.height) < 1:
            yield _centre_line(side)


def _rectangle(shape: list[Point]) -> Box | None:
    if len(shape) not in (4, 5):
        return None
    box = _box_of(shape)
    is_thin = min(box.width, box.height) <= _THICKEST_RULE  # A border may have mitred ends.
    return box if is_thin or len(list(_level_sides(shape))) == len(shape) - 1 else None


def _box_of(points: list[Point] | tuple[Point, Point]) -> Box:
    xs, ys = zip(*points, strict=True)
    return Box(min(xs), min(ys), max(xs), max(ys))


def _centre_line(box: Box) -> Box:
    if box.width >= box.height:
        return Box(box.left, box.y, box.right, box.y)
    return Box(box.x, box.top, box.x, box.bottom)
