"""Find the text and the ruled lines in an image. This needs the `ocr` extra.

The models come with RapidOCR's wheel, so nothing is downloaded.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import Any

import numpy
from numpy.typing import NDArray

from data_prep.readers.layout.fonts import UNKNOWN_SIGN

HOW_TO_INSTALL = "For OCR, run in the tcrag checkout: pip install -c constraints.txt '.[ocr]'"
LONGEST_SIDE = 2000  # in pixels. The detector shrinks a larger image.

Pixels = NDArray[numpy.uint8]  # height, width, then blue, green and red
Rectangle = tuple[float, float, float, float]  # left, top, right and bottom, in pixels

_LEGIBLE = 0.5  # Below this confidence, a reading is a guess.
_UPRIGHT = 0.85  # Text that is upside down is read with less confidence than this.


@dataclass(frozen=True)
class Phrase:
    text: str
    box: Rectangle


@dataclass(frozen=True)
class Recognised:
    """Positions are those in the image after it was turned upright."""

    turns: int  # quarter turns clockwise
    phrases: list[Phrase]
    rules: list[Rectangle]

    @property
    def has_text(self) -> bool:
        return any(phrase.text not in ("", UNKNOWN_SIGN) for phrase in self.phrases)

    @property
    def line_height(self) -> float:
        return median(phrase.box[3] - phrase.box[1] for phrase in self.phrases)


@dataclass(frozen=True)
class _Line:
    text: str
    confidence: float
    corners: NDArray[numpy.float64]  # clockwise from the top left
    pieces: list[tuple[str, NDArray[numpy.float64]]]  # each word or Han character, and its corners

    @property
    def width(self) -> float:
        return math.dist(self.corners[0], self.corners[1])

    @property
    def height(self) -> float:
        return math.dist(self.corners[0], self.corners[3])


def is_installed() -> bool:
    return all(find_spec(name) for name in ("rapidocr", "onnxruntime"))


def recognise(pixels: Pixels) -> Recognised:
    import cv2

    turns, lines = _upright_lines(pixels)
    if not lines:
        return Recognised(0, [], [])
    pixels = _turned(pixels, turns)

    # A scan is seldom quite straight, and one degree shifts the end of a row by a whole line.
    height, width = pixels.shape[:2]
    straighten = cv2.getRotationMatrix2D((width / 2, height / 2), _skew(pixels), 1)
    straight = cv2.warpAffine(pixels, straighten, (width, height), borderMode=cv2.BORDER_REPLICATE)
    rules = _rules(numpy.asarray(straight), median(line.height for line in lines))
    upright_rules = [rule for rule in rules if rule[0] == rule[2]]
    matrix = numpy.asarray(straighten, dtype=float)
    phrases = [phrase for line in lines for phrase in _phrases(line, matrix, upright_rules)]
    return Recognised(turns, phrases, rules)


@cache
def _engine() -> Any:
    import cv2
    import rapidocr

    # Several worker processes may read files at once, so each keeps to one thread.
    cv2.setNumThreads(1)
    models = Path(rapidocr.__file__).with_name("models")
    return rapidocr.RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.use_cls": False,
            "Global.text_score": 0.0,
            "Global.return_word_box": True,
            "Det.model_path": str(models / "PP-OCRv6_det_small.onnx"),
            "Det.limit_side_len": 320,
            "Rec.model_path": str(models / "PP-OCRv6_rec_small.onnx"),
            "Rec.rec_batch_num": 1,
            "Cls.model_path": str(models / "ch_ppocr_mobile_v2.0_cls_mobile.onnx"),
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.inter_op_num_threads": 1,
        }
    )


def _turned(pixels: Pixels, turns: int) -> Pixels:
    return numpy.ascontiguousarray(numpy.rot90(pixels, -turns))


def _lines(pixels: Pixels) -> list[_Line]:
    result = _engine()(pixels)
    if not getattr(result, "txts", None):
        return []
    lines = []
    found = zip(result.txts, result.scores, result.boxes, result.word_results, strict=False)
    for text, confidence, corners, words in found:
        pieces = [(word, numpy.array(box, dtype=float)) for word, _, box in words if box]
        lines.append(_Line(text, confidence, numpy.array(corners, dtype=float), pieces))
    return lines


def _upright_lines(pixels: Pixels) -> tuple[int, list[_Line]]:
    readings = {0: _lines(pixels)}
    tall = sum(line.height > 1.5 * line.width for line in readings[0])
    others = [1, 3] if 2 * tall > len(readings[0]) else [2]
    for turns in others:
        best = max(map(_confidence, readings.values()))
        if not readings[0] or best >= _UPRIGHT:
            break
        readings[turns] = _lines(_turned(pixels, turns))
    return max(readings.items(), key=lambda reading: _confidence(reading[1]))


def _confidence(lines: list[_Line]) -> float:
    """The mean confidence over the length of the lines. A line that stands on end has none."""
    level = sum(line.confidence * line.width for line in lines if line.height < 1.5 * line.width)
    return level / sum(max(line.width, line.height) for line in lines) if lines else 0


def _skew(pixels: Pixels) -> float:
    """The angle, in degrees, at which the ink falls most sharply into lines."""
    ys, xs = numpy.nonzero(_ink(pixels))

    def sharpness(degrees: float) -> float:
        heights = ys - xs * math.tan(math.radians(degrees))
        counts = numpy.bincount((heights - heights.min()).round().astype(int))
        return float(numpy.square(counts).sum())

    angles = sorted((tenths / 10 for tenths in range(-50, 51)), key=abs)
    return max(angles, key=sharpness) if len(ys) else 0


def _ink(pixels: Pixels) -> Pixels:
    """What is darker than its surroundings on both sides, as the edge of a shaded row is not."""
    import cv2

    grey = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
    darker = cv2.morphologyEx(grey, cv2.MORPH_BLACKHAT, numpy.ones((7, 7), numpy.uint8))
    return numpy.asarray(darker > 25, dtype=numpy.uint8)


def _phrases(
    line: _Line, straighten: NDArray[numpy.float64], upright_rules: list[Rectangle]
) -> Iterator[Phrase]:
    """The detector may run one line through several cells, so cut it at rules and wide gaps."""

    def placed(corners: NDArray[numpy.float64]) -> Rectangle:
        xs, ys = straighten[:, :2] @ corners.T + straighten[:, 2:]
        return float(xs.min()), float(ys[:2].mean()), float(xs.max()), float(ys[2:].mean())

    left, top, right, bottom = placed(line.corners)
    if line.confidence < _LEGIBLE:
        yield Phrase(UNKNOWN_SIGN, (left, top, right, bottom))
        return
    walls = [x for x, start, _, end in upright_rules if start < (top + bottom) / 2 < end]
    start = 0
    position = 0
    previous: Rectangle | None = None
    for piece, corners in line.pieces:
        position = line.text.find(piece, position)
        if position < 0:
            break
        box = placed(corners)
        if previous:
            middles = ((previous[0] + previous[2]) / 2, (box[0] + box[2]) / 2)
            is_walled = any(middles[0] < wall < middles[1] for wall in walls)
            if is_walled or box[0] - previous[2] > 1.2 * line.height:
                yield Phrase(line.text[start:position].strip(), (left, top, previous[2], bottom))
                start = position
                left = box[0]
        previous = box
        position += len(piece)
    yield Phrase(line.text[start:].strip(), (left, top, right, bottom))


def _rules(pixels: Pixels, line_height: float) -> list[Rectangle]:
    """The thin dark lines that are too long to be the stroke of a letter."""
    import cv2

    ink = _ink(pixels)
    rules: list[Rectangle] = []
    for shape in ((1, round(4 * line_height) + 1), (round(1.5 * line_height) + 1, 1)):
        strokes = cv2.morphologyEx(ink, cv2.MORPH_OPEN, numpy.ones(shape, numpy.uint8))
        _, _, found, _ = cv2.connectedComponentsWithStats(strokes)
        for left, top, width, height, _ in found[1:].tolist():
            if width > height:
                rules.append((left, top + height / 2, left + width, top + height / 2))
            else:
                rules.append((left + width / 2, top, left + width / 2, top + height))
    return rules
