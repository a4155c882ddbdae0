"""What a page draws besides text: the rules that may bound a table's cells, and pictures."""

import ctypes
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import pypdfium2 as pdfium
from pypdfium2 import raw

from documents.reading.pdf.boxes import Box, Direction

THIN = 3  # Points. Rules are no thicker, and those that are no further apart count as one.
MAX_RULES = 5_000  # A page with more is a drawing.
_PAGE = pdfium.PdfMatrix()


class Drawings:
    def __init__(self, page: pdfium.PdfPage, direction: Direction) -> None:
        self.rules: list[Box] = []
        self.pictures: list[Box] = []
        self.shapes, self._direction = 0, direction
        self._edges = [ctypes.c_float() for _ in range(4)]
        count = raw.FPDFPage_CountObjects(page)
        self._add((raw.FPDFPage_GetObject(page, n) for n in range(count)), _PAGE)
        if len(self.rules) > MAX_RULES:
            self.rules = []

    def _add(self, objects: Iterator[Any], outer: pdfium.PdfMatrix) -> None:
        for each in objects:
            kind = raw.FPDFPageObj_GetType(each)
            if kind == raw.FPDF_PAGEOBJ_PATH and len(self.rules) <= MAX_RULES:
                self.shapes += 1
                self.rules += self._rules_of(each, outer)
            elif kind == raw.FPDF_PAGEOBJ_IMAGE:
                self.pictures.append(self._bounds(each, outer))
            elif kind == raw.FPDF_PAGEOBJ_FORM:
                count = raw.FPDFFormObj_CountObjects(each)
                inner = (raw.FPDFFormObj_GetObject(each, n) for n in range(count))
                self._add(inner, _matrix(each, outer))

    def _bounds(self, drawn: Any, outer: pdfium.PdfMatrix) -> Box:
        raw.FPDFPageObj_GetBounds(drawn, *self._edges)
        edges = [edge.value for edge in self._edges]
        return self._direction.box("", *(edges if outer is _PAGE else outer.on_rect(*edges)))

    def _rules_of(self, path: Any, outer: pdfium.PdfMatrix) -> list[Box]:
        if _is_rule(box := self._bounds(path, outer)):
            return [box]
        raw.FPDFPath_GetDrawMode(path, ctypes.c_int(), stroked := ctypes.c_int())
        if raw.FPDFPath_CountSegments(path) != 5:
            return list(filter(_is_rule, self._strokes(path, _matrix(path, outer), stroked.value)))
        # A rectangle, of which a table may have one for each cell. Unless outlined, it is shading.
        sides = [Box("", x, box.bottom, x, box.top) for x in (box.left, box.right)]
        sides += [Box("", box.left, y, box.right, y) for y in (box.bottom, box.top)]
        return sides if stroked.value else []

    def _strokes(self, path: Any, matrix: pdfium.PdfMatrix, stroked: int) -> Iterator[Box]:
        """Each straight stroke of an outline, or each whole shape that is only filled."""
        shapes: list[list[tuple[float, float]]] = [[]]
        x, y = ctypes.c_float(), ctypes.c_float()
        for index in range(min(raw.FPDFPath_CountSegments(path), MAX_RULES)):
            segment = raw.FPDFPath_GetPathSegment(path, index)
            raw.FPDFPathSegment_GetPoint(segment, x, y)
            if raw.FPDFPathSegment_GetType(segment) != raw.FPDF_SEGMENT_LINETO:
                shapes.append([])
            shapes[-1].append(matrix.on_point(x.value, y.value))
        for shape in filter(None, shapes):
            for points in pairwise(shape) if stroked else [shape]:
                xs, ys = zip(*points, strict=True)
                yield self._direction.box("", min(xs), min(ys), max(xs), max(ys))


def _matrix(drawn: Any, outer: pdfium.PdfMatrix) -> pdfium.PdfMatrix:
    raw.FPDFPageObj_GetMatrix(drawn, matrix := raw.FS_MATRIX())
    return pdfium.PdfMatrix.from_raw(matrix).multiply(outer)


def _is_rule(box: Box) -> bool:
    return (box.right - box.left <= THIN) != (box.top - box.bottom <= THIN)
