"""Reads what is laid over a PDF's page: the values of a form's fields, and comments."""

from collections.abc import Callable, Iterator
from ctypes import POINTER, c_ushort, cast, create_string_buffer
from typing import Any

from pypdfium2 import raw

from rooms.documents.converters.conversion import comment
from rooms.documents.converters.pdf_glyphs import Box, upright
from rooms.documents.converters.pdf_phrases import Phrase

LONGEST_QUOTE = 300
_SILENT = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP, raw.FPDF_ANNOT_WIDGET)
_MARKS = {
    raw.FPDF_ANNOT_HIGHLIGHT: "Highlighted",
    raw.FPDF_ANNOT_UNDERLINE: "Underlined",
    raw.FPDF_ANNOT_SQUIGGLY: "Underlined",
    raw.FPDF_ANNOT_STRIKEOUT: "Struck out",
}
_UNREAD = {raw.FPDF_ANNOT_INK: "Handwriting", raw.FPDF_ANNOT_STAMP: "A stamp", raw.FPDF_ANNOT_FILEATTACHMENT: "A file"}


def fields_of(page: Any) -> Iterator[Phrase]:
    """Yields each value where it stands, with its field's name: the label beside it may be anywhere."""
    form, turn = page.formenv, page.get_rotation()
    for annotation in (each for each in _shown(page) if raw.FPDFAnnot_GetSubtype(each) == raw.FPDF_ANNOT_WIDGET):
        name = form and _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, annotation)
        name = name or (form and _string(raw.FPDFAnnot_GetFormFieldName, form, annotation))
        if value := _value(form, annotation):
            left, bottom, right, top = upright(_box(annotation), turn)
            size, text = min(top - bottom, 12), f"[{name}: {value}]" if name else f"[{value}]"
            baseline = max((top + bottom - size) / 2 + size / 5, top - 2 * size)
            yield Phrase(left, right, baseline, max(size, 1), turn, text=text, is_laid_over=True)


def comments_on(page: Any, text_page: Any) -> Iterator[str]:
    for annotation in _shown(page):
        if (kind := raw.FPDFAnnot_GetSubtype(annotation)) in _SILENT:
            continue
        author, said = (_string(raw.FPDFAnnot_GetStringValue, annotation, key) for key in (b"T", b"Contents"))
        marked = _marked(annotation, text_page)[:LONGEST_QUOTE] if kind in _MARKS else ""
        pieces = [marked and f"[{_MARKS[kind]}: {marked}]", kind in _UNREAD and f"[{_UNREAD[kind]}, not read]"]
        if line := " ".join(each for each in [*pieces, said and comment(author, said)] if each):
            yield line


def _marked(annotation: Any, text_page: Any) -> str:
    boxes = []
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, index, at := raw.FS_QUADPOINTSF())
        xs, ys = (at.x1, at.x2, at.x3, at.x4), (at.y1, at.y2, at.y3, at.y4)
        middle = (min(ys) + max(ys)) / 2  # its edges may touch the lines above and below
        boxes.append((min(xs) + 1, middle - 2, max(xs) - 1, middle + 2))
    return " ".join(word for box in boxes or [_box(annotation)] for word in text_page.get_text_bounded(*box).split())


def _value(form: Any, annotation: Any) -> str:
    if not form:  # its writer left the list of fields out
        return _string(raw.FPDFAnnot_GetStringValue, annotation, b"V")
    kind = raw.FPDFAnnot_GetFormFieldType(form, annotation)
    if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON):
        return "☒" if raw.FPDFAnnot_IsChecked(form, annotation) else "☐"
    options = range(raw.FPDFAnnot_GetOptionCount(form, annotation))
    chosen = (each for each in options if raw.FPDFAnnot_IsOptionSelected(form, annotation, each))
    labels = ", ".join(_string(raw.FPDFAnnot_GetOptionLabel, form, annotation, each) for each in chosen)
    return labels or _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)


def _shown(page: Any) -> Iterator[Any]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        if annotation and not raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN:
            yield annotation
        raw.FPDFPage_CloseAnnot(annotation)


def _box(annotation: Any) -> Box:
    raw.FPDFAnnot_GetRect(annotation, box := raw.FS_RECTF())
    return min(box.left, box.right), min(box.bottom, box.top), max(box.left, box.right), max(box.bottom, box.top)


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    buffer = create_string_buffer(size := getter(*arguments, None, 0))
    getter(*arguments, cast(buffer, POINTER(c_ushort)), size)
    return " ".join(buffer.raw.decode("utf-16-le", "replace").rstrip("\0").split())
