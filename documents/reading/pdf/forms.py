"""What was filled in or typed onto a page. It lies over the page, and is no part of its text."""

import ctypes
from collections.abc import Callable, Iterator
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from documents.reading.omissions import LeftOut, Omission
from documents.reading.pdf.boxes import Box, Direction, around
from documents.reading.signs import TICKED, UNTICKED

_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW


def filled_in(
    page: pdfium.PdfPage, direction: Direction, number: int, left_out: LeftOut
) -> Iterator[Box]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        note, text = raw.FPDFPage_GetAnnot(page, index), ""
        kind, contents = (
            raw.FPDFAnnot_GetSubtype(note),
            _string(raw.FPDFAnnot_GetStringValue, note, b"Contents"),
        )
        if kind == raw.FPDF_ANNOT_WIDGET and page.formenv:
            text = _value(page.formenv, note)
        elif kind == raw.FPDF_ANNOT_FREETEXT:
            text = contents
        elif contents and kind != raw.FPDF_ANNOT_LINK:
            left_out.add(Omission.COMMENTS, number)
        if text.strip() and raw.FPDFAnnot_GetFlags(note) & _UNSEEN:
            left_out.add(Omission.HIDDEN_TEXT, number)
        elif text.strip():
            raw.FPDFAnnot_GetRect(note, rect := raw.FS_RECTF())
            yield direction.box(
                " ".join(text.split()), rect.left, rect.bottom, rect.right, rect.top
            )
        raw.FPDFPage_CloseAnnot(note)


def fill(lines: list[list[Box]], values: list[Box]) -> None:
    """Put each value on the line of its label, or else on one of its own."""
    for value in values:
        value.spaced = True
        if level := [line for line in lines if line[0].is_level_with(value)]:
            line = min(level, key=lambda line: min(abs(value.left - w.right) for w in line))
            beside = around(line)
            value.bottom, value.top = beside.bottom, beside.top
            place = sum(word.left < value.left for word in line)
            line.insert(place, value)
            for word in line[place + 1 : place + 2]:
                word.spaced = True
        else:
            lines.append([value])
    if values:  # A form's labels are drawn in the order in which they were added to it.
        lines.sort(key=lambda line: -line[0].top)


def _value(form: Any, field: Any) -> str:
    match raw.FPDFAnnot_GetFormFieldType(form, field):
        case raw.FPDF_FORMFIELD_CHECKBOX | raw.FPDF_FORMFIELD_RADIOBUTTON:
            return TICKED if raw.FPDFAnnot_IsChecked(form, field) else UNTICKED
        case raw.FPDF_FORMFIELD_PUSHBUTTON | raw.FPDF_FORMFIELD_SIGNATURE:
            return ""
    if raw.FPDFAnnot_GetFormFieldFlags(form, field) & raw.FPDF_FORMFLAG_TEXT_PASSWORD:
        return ""
    chosen = [
        _string(raw.FPDFAnnot_GetOptionLabel, form, field, option)
        for option in range(raw.FPDFAnnot_GetOptionCount(form, field))
        if raw.FPDFAnnot_IsOptionSelected(form, field, option)
    ]
    return ", ".join(chosen) or _string(raw.FPDFAnnot_GetFormFieldValue, form, field)


def _string(get: Callable[..., int], *arguments: Any) -> str:
    """PDFium first says how long a text is, and then writes it."""
    buffer = ctypes.create_string_buffer(get(*arguments, None, 0))
    get(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), len(buffer))
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")
