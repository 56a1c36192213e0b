"""What has been added over a page: filled fields, typed notes and strike-outs."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass, field

import pypdfium2
from pypdfium2 import raw

from data_prep.readers.formats.pdf.content.drawings import Handle
from data_prep.readers.formats.pdf.sheet import Box, Word

_UNREAD_KINDS = (raw.FPDF_ANNOT_INK, raw.FPDF_ANNOT_STAMP, raw.FPDF_ANNOT_REDACT)
_TICKED_FIELDS = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_TYPED_FIELDS = (
    raw.FPDF_FORMFIELD_TEXTFIELD,
    raw.FPDF_FORMFIELD_COMBOBOX,
    raw.FPDF_FORMFIELD_LISTBOX,
)


@dataclass(frozen=True)
class Entry:
    box: Box
    text: str

    def as_word(self, turns: int, size: float) -> Word:
        box = self.box.turned(turns)
        right = min(box.right, box.left + 0.55 * size * len(self.text))
        baseline = min(box.y, box.top + size) + 0.3 * size
        return Word(self.text, box.left, right, baseline, size, after_space=True)


@dataclass
class Annotations:
    fields: list[Entry] = field(default_factory=list)
    typed_notes: list[Entry] = field(default_factory=list)
    strikes: list[Box] = field(default_factory=list)
    has_unread: bool = False


def read_annotations(page: pypdfium2.PdfPage) -> Annotations:
    found = Annotations()
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        if not raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN:
            _add(found, annotation, page)
        raw.FPDFPage_CloseAnnot(annotation)
    return found


def _add(found: Annotations, annotation: Handle, page: pypdfium2.PdfPage) -> None:
    kind = raw.FPDFAnnot_GetSubtype(annotation)
    if kind in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
        return
    comment = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
    if kind == raw.FPDF_ANNOT_WIDGET:
        value = _field_value(annotation, page.formenv)
        if value:
            found.fields.append(Entry(_box(annotation), value))
    elif kind == raw.FPDF_ANNOT_FREETEXT and comment:
        found.typed_notes.append(Entry(_box(annotation), comment))
    elif comment or kind in _UNREAD_KINDS:
        found.has_unread = True
    if kind == raw.FPDF_ANNOT_STRIKEOUT:
        turns = page.get_rotation() // 90
        for box in _marked_boxes(annotation):
            level = box.turned(turns)
            found.strikes.append(Box(level.left, level.y, level.right, level.y).turned(-turns))


def _field_value(widget: Handle, form: Handle) -> str:
    if not form:
        return _string(raw.FPDFAnnot_GetStringValue, widget, b"V")
    kind = raw.FPDFAnnot_GetFormFieldType(form, widget)
    if kind in _TICKED_FIELDS:
        return "☑" if raw.FPDFAnnot_IsChecked(form, widget) else "☐"
    if kind not in _TYPED_FIELDS:
        return ""
    # A list stores a code for its choice, and shows a label.
    chosen = [
        _string(raw.FPDFAnnot_GetOptionLabel, form, widget, option)
        for option in range(raw.FPDFAnnot_GetOptionCount(form, widget))
        if raw.FPDFAnnot_IsOptionSelected(form, widget, option)
    ]
    return ", ".join(chosen) or _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)


def _string(read: Callable[..., int], *arguments: object) -> str:
    length = read(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (length // 2 + 1))()
    read(*arguments, buffer, length)
    return " ".join(bytes(buffer).decode("utf-16-le", "replace").strip("\0").split())


def _box(annotation: Handle) -> Box:
    rect = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(annotation, rect)
    return _box_around([rect.left, rect.right], [rect.top, rect.bottom])


def _marked_boxes(annotation: Handle) -> list[Box]:
    boxes = []
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        quad = raw.FS_QUADPOINTSF()
        raw.FPDFAnnot_GetAttachmentPoints(annotation, index, quad)
        xs = [quad.x1, quad.x2, quad.x3, quad.x4]
        boxes.append(_box_around(xs, [quad.y1, quad.y2, quad.y3, quad.y4]))
    return boxes or [_box(annotation)]


def _box_around(xs: list[float], ys: list[float]) -> Box:
    return Box(min(xs), -max(ys), max(xs), -min(ys))
