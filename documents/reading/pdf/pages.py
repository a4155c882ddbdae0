"""Reading one page of a PDF."""

import re
from collections.abc import Iterator
from contextlib import closing

import pypdfium2 as pdfium

from documents.reading.omissions import LeftOut, Omission
from documents.reading.pdf.boxes import Box
from documents.reading.pdf.drawings import Drawings
from documents.reading.pdf.forms import fill, filled_in
from documents.reading.pdf.lines import Line, line_of
from documents.reading.pdf.ruled import PageTable, with_ruled_tables
from documents.reading.pdf.words import TextLayer
from language.legibility import is_nonsense

STAMP = 40  # Characters. A scan often carries a page number or the scanner's name as text.
ICON = 20  # Points. A smaller picture says nothing.
_UNMAPPED = re.compile("[\0-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd\U000f0000-\U0010ffff]")


def read_page(page: pdfium.PdfPage, number: int, left_out: LeftOut) -> list[Line | PageTable]:
    with closing(page.get_textpage()) as text:
        layer = TextLayer(text)
        lines = layer.lines(number, left_out)
    paper, drawings = layer.direction.box("", *page.get_bbox()), Drawings(page, layer.direction)
    if is_nonsense(layer.text):
        left_out.add(Omission.SCANNED_PAGES, number)
        return []
    covered = sum((box.right - box.left) * box.height for box in drawings.pictures)
    if len(layer.text) < STAMP and covered > (paper.right - paper.left) * paper.height / 2:
        left_out.add(Omission.SCANNED_PAGES, number)
    elif any(min(box.height, box.right - box.left) > ICON for box in drawings.pictures):
        left_out.add(Omission.PICTURES, number)
    elif not lines and drawings.shapes > STAMP:  # Its letters may have been turned into outlines.
        left_out.add(Omission.SCANNED_PAGES, number)
    if _UNMAPPED.search(layer.text):
        lines = list(_legible(lines, number, left_out))
    fill(lines, list(filled_in(page, layer.direction, number, left_out)))
    return [
        line_of(item, number, paper) if isinstance(item, list) else item
        for item in with_ruled_tables(lines, drawings.rules, number, paper)
    ]


def _legible(lines: list[list[Box]], page: int, left_out: LeftOut) -> Iterator[list[Box]]:
    """With a mark for each character that its font does not name, or without a line of them."""
    for line in lines:
        unmapped = [word for word in line if _UNMAPPED.match(word.text)]
        if unmapped == line[:1] and len(line) > 1:
            line[0].text = "•"
        elif unmapped:
            left_out.add(Omission.UNREADABLE_TEXT, page)
            if len(unmapped) > len(line) / 4:
                continue
            for word in unmapped:
                word.text = "\ufffd"
        yield line
