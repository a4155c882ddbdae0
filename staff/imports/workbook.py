"""Reading the sheets of an XLSX file, with each cell as its author saw it."""

import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cached_property
from itertools import islice
from typing import Any

import openpyxl
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from openpyxl.cell.read_only import EmptyCell
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape

from documents.reading.markup import check_unpacked_size
from documents.reading.parts import Unreadable
from staff.imports.parts import MAX_LINES, Cells

MAX_COLUMNS = 50

_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3}\d+:[A-Z]{1,3}\d+)"')
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(ArithmeticError, SyntaxError, LookupError, TypeError, ValueError, AttributeError),
)

# It warns of styles and extensions that it drops, and may quote the file as it does so.
warnings.filterwarnings("ignore", module="openpyxl")


class Workbook:
    def __init__(self, data: bytes) -> None:
        self._data = data
        with _explained():
            check_unpacked_size(data)
            self._book = self._load(data_only=False)
        self.sheets = [s.title for s in self._book.worksheets if s.sheet_state == "visible"]

    def rows(self, name: str) -> Iterator[Cells]:
        with _explained():
            sheet = self._book[name]
            merged_until = _merged_down(sheet)
            results = enumerate(self._results(name), 1)
            carried: dict[int, tuple[int, Any]] = {}
            for line, row in enumerate(_cells_of(sheet), 1):
                if {*map(type, row)} <= {EmptyCell}:
                    continue
                # Formulas' results are a second reading of the file, so it starts only on demand.
                formulas = any(cell.data_type == "f" for cell in row)
                shown = next(cells for n, cells in results if n == line) if formulas else row
                values = list(map(_value, shown, row))
                for place, value in enumerate(values):
                    if last := merged_until.get((line, place)):
                        carried[place] = last, value
                    elif place in carried and line <= carried[place][0]:
                        values[place] = carried[place][1]
                yield Cells(line, values)

    def _results(self, name: str) -> Iterator[Any]:
        yield from _cells_of(self._calculated[name])

    @cached_property
    def _calculated(self) -> Any:
        return self._load(data_only=True)

    def _load(self, data_only: bool) -> Any:
        file = io.BytesIO(self._data)
        return openpyxl.load_workbook(file, read_only=True, data_only=data_only, keep_links=False)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except Unreadable:
        raise ValidationError(
            _("The workbook is too large once unpacked. Split it, or save the sheet as CSV.")
        ) from None
    except _DAMAGE:
        raise ValidationError(
            _("The file is damaged, or is not an XLSX workbook. Save it as XLSX or CSV.")
        ) from None


def _cells_of(sheet: Any) -> Iterator[Any]:
    sheet.reset_dimensions()  # Some programs declare too few rows, and the rest would be lost.
    return islice(sheet.iter_rows(max_col=MAX_COLUMNS), MAX_LINES)


def _merged_down(sheet: Any) -> dict[tuple[int, int], int]:
    """The last line of each merged cell, by its first line and its place in the row."""
    # openpyxl tells of these only if it loads the whole sheet, with an object for every cell.
    with sheet._get_source() as source:
        ranges: list[Any] = [range_boundaries(r.decode()) for r in _MERGED.findall(source.read())]
    return {(top, left - 1): bottom for left, top, _right, bottom in ranges}


def _value(cell: Any, written: Any) -> Any:
    value = cell.value
    if value is None and written.data_type == "f" and cell.data_type != "str":
        return ValidationError(
            _("This formula was never calculated. Open the file in a spreadsheet and save it.")
        )
    if isinstance(value, str):
        return unescape(value)
    if isinstance(value, timedelta):
        return str(value)
    if type(value) in (int, float):
        value = int(value) if value == int(value) else value
        if cell.number_format.endswith("%"):
            return f"{value * 100:.12g}%"
        if isinstance(value, int) and re.fullmatch("00+", cell.number_format):
            return f"{value:0{len(cell.number_format)}}"
    return value
