"""Reading the sheets of an XLSX file, with each cell as its author saw it.

Readers that give only values would drop the zeros of an id, and take a formula that was never
calculated for an empty cell. This runs in a child process, where Django is not set up.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from datetime import timedelta
from functools import cached_property
from typing import Any

import openpyxl
from openpyxl.cell.read_only import EmptyCell
from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.escape import unescape

from documents.reading.cell_formats import shown
from documents.reading.child import quick_step
from documents.reading.limits import (
    MAX_SHEET_COLUMNS,
    MAX_SHEET_ROWS,
    MAX_XML_MB,
    TooLarge,
)
from documents.reading.omissions import Omission
from documents.reading.rows import UNCALCULATED, Cells
from documents.reading.sheet_layout import Layout
from documents.reading.survey import survey_office_file

# By the parts of the archive that hold them.
_NOT_READ = {
    re.compile(r"xl/media/."): Omission.PICTURES,
    re.compile(r"xl/(charts|embeddings)/."): Omission.EMBEDDED_OBJECTS,
    re.compile(r"xl/(comments|threadedComments/)"): Omission.COMMENTS,
}
# An id's format, such as 000000 or "C"0000. LibreOffice puts the language before it.
_PADDED = re.compile(r'(?:\[[^]]*]|"[^"]*"|\\.)*00+')

# Chinese Excel names these formats by number alone. openpyxl lacks them, and would give 45366.
BUILTIN_FORMATS.update(
    dict.fromkeys((27, 36, 50, 52, 57), 'yyyy"年"m"月"')
    | dict.fromkeys((28, 29, 51, 53, 54, 58), 'm"月"d"日"')
    | dict.fromkeys((30, 31), 'yyyy"年"m"月"d"日"')
    | dict.fromkeys((32, 33, 34, 35, 55, 56), "h:mm:ss")
)


class Workbook:
    """Opening or reading a damaged one raises one of `survey.DAMAGE`.

    With `as_shown`, every value is the text that the sheet shows, such as ¥1,200.00.
    """

    def __init__(self, data: bytes, *, as_shown: bool = False) -> None:
        survey_office_file(data, count_text=False)
        self._data, self._characters, self._as_shown = data, 0, as_shown
        self._book = self._load(data_only=False)
        self.sheets = [s.title for s in self._book.worksheets if s.sheet_state == "visible"]

    def layout(self, name: str) -> Layout:
        with self._book[name]._get_source() as source:
            return Layout(source.read())

    def omissions(self) -> Iterator[Omission]:
        """What the workbook holds besides the cells of its visible sheets."""
        if len(self.sheets) < len(self._book.worksheets):
            yield Omission.HIDDEN_TEXT
        parts = zipfile.ZipFile(io.BytesIO(self._data)).namelist()
        yield from (kind for part, kind in _NOT_READ.items() if any(map(part.match, parts)))

    def rows(self, name: str, width: int = MAX_SHEET_COLUMNS) -> Iterator[Cells]:
        """Those that hold something."""
        ranges = self.layout(name).ranges
        merged_until = {(top, left - 1): bottom for left, top, _right, bottom in ranges}
        results = enumerate(self._results(name, width), 1)
        carried: dict[int, tuple[int, Any]] = {}
        for line, row in enumerate(_cells_of(self._book[name], width), 1):
            if {*map(type, row)} <= {EmptyCell}:
                continue
            # Formulas' results are a second reading of the file, so it starts only on demand.
            formulas = any(cell.data_type == "f" for cell in row)
            cells = next(cells for n, cells in results if n == line) if formulas else row
            values = list(map(self._value, cells, row))
            for place, value in enumerate(values):
                if last := merged_until.get((line, place)):
                    carried[place] = last, value
                elif place in carried and line <= carried[place][0]:
                    values[place] = carried[place][1]
            self._count_text(values)
            if any(str(value).strip() for value in values if value is not None):
                yield Cells(line, values)

    def _count_text(self, values: list[Any]) -> None:
        """The file holds a text once, however many cells show it."""
        self._characters += sum(len(value) for value in values if isinstance(value, str))
        if self._characters > MAX_XML_MB * 2**20:
            raise TooLarge

    def _value(self, cell: Any, written: Any) -> Any:
        if cell.value is None and written.data_type == "f" and cell.data_type != "str":
            return UNCALCULATED
        return shown(cell.value, cell.number_format) if self._as_shown else _typed(cell)

    def _results(self, name: str, width: int) -> Iterator[Any]:
        yield from _cells_of(self._calculated[name], width)

    @cached_property
    def _calculated(self) -> Any:
        return self._load(data_only=True)

    def _load(self, data_only: bool) -> Any:
        file = io.BytesIO(self._data)
        return openpyxl.load_workbook(
            file, read_only=True, data_only=data_only, keep_links=False, rich_text=self._as_shown
        )


def _cells_of(sheet: Any, width: int) -> Iterator[Any]:
    sheet.reset_dimensions()  # Some programs declare too few rows, and the rest would be lost.
    rows = sheet.iter_rows(max_col=width)
    for _ in range(MAX_SHEET_ROWS):
        with quick_step():
            row = next(rows, None)
        if row is None:
            return
        yield row


def _typed(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, str):
        return unescape(value)
    if isinstance(value, timedelta):
        return str(value)
    if type(value) in (int, float):
        value = int(value) if value == int(value) else value
        if cell.number_format.endswith("%"):
            return f"{value * 100:.12g}%"
        if isinstance(value, int) and _PADDED.fullmatch(cell.number_format):
            return shown(value, cell.number_format)
    return value
