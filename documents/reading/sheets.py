"""Reading CSV and XLSX, such as a list of questions and answers, a row to a passage."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

from documents.reading.chunking import row_texts
from documents.reading.limits import (
    MAX_SECTIONS,
    Unreadable,
    check_count,
    check_length,
)
from documents.reading.omissions import LeftOut, Omission
from documents.reading.rows import (
    SEPARATORS,
    UNCALCULATED,
    Cells,
    csv_rows,
    filled,
    named_separator,
)
from documents.reading.sections import HEADING_LENGTH, Section
from documents.reading.survey import DAMAGE, OLE_FILE
from documents.reading.tables import Cell, Grid, table_of

SAMPLE_ROWS = 40
_FAILED = re.compile(rf"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!)|{UNCALCULATED}")
_SENTENCE = re.compile(r".{100}|.{8}[。！]$|(?: \S+){3}[.!]$")


def read_csv(text: str, left_out: LeftOut) -> list[Section]:
    check_length(len(text))
    separator, text = named_separator(text)
    separator = separator or max(SEPARATORS, key=lambda each: _even_rows(text[: 2**16], each))
    rows = _at_most(filled(csv_rows(text, separator)))
    grid = [[_cell(value, left_out) for value in row.values] for row in rows]
    top = _header_place(grid)
    for line, values in rows[top:]:
        if any(values[len(grid[top]) :]):
            raise Unreadable(
                f"Row {line} has more cells than the header. "
                "Put quotes around text that holds the separator.",
                "bad_row",
                line,
            )
    return list(_sections("", grid))


def read_xlsx(data: bytes, left_out: LeftOut) -> list[Section]:
    from documents.reading.workbook import Workbook  # openpyxl is slow to load, and CSV needs none.

    if data.startswith(OLE_FILE):
        raise Unreadable(
            "The file is encrypted, or is an old .xls. Save it as XLSX without a password.",
            "encrypted",
        )
    sections: list[Section] = []
    try:
        book = Workbook(data, as_shown=True)
        for kind in book.omissions():
            left_out.add(kind)
        for name in book.sheets:
            layout = book.layout(name)
            grid: Grid = []
            merged: dict[tuple[int, int], Cell] = {}  # By where each starts.
            for line, values in _at_most(filled(book.rows(name, layout.width))):
                row = []
                for place, value in enumerate(values):
                    if line in layout.hidden_rows or place in layout.hidden_columns:
                        if value is not None:
                            left_out.add(Omission.HIDDEN_TEXT)
                    elif start := layout.merged.get((line, place)):
                        row.append(merged.setdefault(start, _cell(value, left_out)))
                    else:
                        row.append(_cell(value, left_out))
                grid += [row] if any(cell.text for cell in row) else []
            sections += _sections(name if len(book.sheets) > 1 else "", grid)
            check_count(len(sections), MAX_SECTIONS, "rows")
    except DAMAGE:
        raise Unreadable("The file is damaged, or is not an XLSX workbook.", "damaged") from None
    return sections


def _even_rows(sample: str, separator: str) -> int:
    """How many of the first rows the separator parts into the same number of cells."""
    rows = islice(csv_rows(sample, separator, strict=False), SAMPLE_ROWS)
    widths = Counter(len(row.values) for row in rows)
    # A table has few title rows. Sentences in one column have a comma here and there.
    if separator != "," and widths[1] > widths.total() / 2 + 1:
        return 0
    return max((count for width, count in widths.items() if width > 1), default=0)


def _at_most(rows: Iterable[Cells]) -> list[Cells]:
    taken = list(islice(rows, MAX_SECTIONS + 1))
    check_count(len(taken), MAX_SECTIONS, "rows")
    return taken


def _cell(value: str | None, left_out: LeftOut) -> Cell:
    if value and _FAILED.fullmatch(value):
        left_out.add(Omission.FAILED_FORMULAS)
        return Cell()
    return Cell(value or "")


def _header_place(grid: Grid) -> int:
    """The first row that is about as full as is usual. Titles and notes above it are emptier."""
    sample = [
        [place for place, cell in enumerate(row) if cell.text]
        if len({c for c in row if c.text}) > 1
        else []
        for row in grid[:SAMPLE_ROWS]
    ]
    first = min((places[0] for places in sample if places), default=0)
    counts = [len({first, *places}) if places else 0 for places in sample]  # A corner may be blank.
    usual = max(set(counts) - {0}, key=lambda count: (counts.count(count), count), default=0)
    enough = min(usual, max(usual - 1, 3))
    top = next((place for place, count in enumerate(counts) if count >= enough), 0)
    # A header that leaves a column unnamed is emptier too.
    return top - bool(top and counts[top - 1] and not _has_header(grid[top : top + 2]))


def _sections(sheet: str, grid: Grid) -> Iterator[Section]:
    top = _header_place(grid)
    above = "\n".join(" ".join(dict.fromkeys(c.text for c in row if c.text)) for row in grid[:top])
    is_title = len(above) <= HEADING_LENGTH
    names = tuple(filter(None, [sheet, " ".join(above.split()) if is_title else ""]))
    if not is_title:
        yield Section(names, above)
    if _has_header(grid[top : top + 2]):
        _, headings, rows = table_of([_spread(*grid[top : top + 2]), *grid[top + 1 :]])
    else:
        rows = [[cell.text for cell in row] for row in grid[top:]]
        headings = [""] * max(map(len, rows), default=0)
    headings = [" ".join(heading.split()) for heading in headings]
    for row in rows:
        if row != headings:  # Exports repeat the header on each page.
            yield from (Section(names, text, whole=True) for text in row_texts(headings, row))


def _spread(header: list[Cell], below: list[Cell]) -> list[Cell]:
    """CSV saves a merged heading in its first cell. The row below names its parts, and no more."""
    spread = list(header)
    for place in range(1, min(len(header), len(below))):
        if below[place].text and not header[place].text:
            spread[place] = spread[place - 1]
    wide = {cell for cell, following in pairwise(spread) if cell is following and cell.text}
    fits = all(bool(part.text) == (cell in wide) for cell, part in zip(spread, below, strict=False))
    return spread if fits and any(cell.text and cell not in wide for cell in header) else header


def _has_header(rows: Grid) -> bool:
    """Not if the first row has a sentence, or a question where the second has one too."""
    return len(rows) > 1 and not any(
        _SENTENCE.search(first.text)
        or all(cell.text.endswith(("?", "？")) for cell in (first, second))
        for first, second in zip(*rows, strict=False)
    )
