"""Reading a DOCX. anydoc counts its numbering, lays out its tables and writes its equations."""

import textwrap
from collections.abc import Iterable, Iterator
from itertools import groupby

import anydoc

from documents.reading.limits import TooLarge, Unreadable
from documents.reading.omissions import LeftOut
from documents.reading.sections import Section, marked_heading, under_marked_headings
from documents.reading.signs import TICKED, UNTICKED, with_address
from documents.reading.survey import DAMAGE, OLE_FILE, survey_office_file
from documents.reading.tables import Cell, Grid, is_layout, table_of
from documents.reading.word.showing import as_shown, with_numerals
from language.numerals import numeral

LONGEST_HEADING = 80
_LIST_STYLES = {
    "lower_alpha": "lowerLetter",
    "upper_alpha": "upperLetter",
    "lower_roman": "lowerRoman",
    "upper_roman": "upperRoman",
}


def read_docx(data: bytes, left_out: LeftOut) -> list[Section]:
    if data.startswith(OLE_FILE):
        raise Unreadable(
            "The file is encrypted, or is an old .doc. Save it as DOCX without a password.",
            "encrypted",
        )
    try:
        survey_office_file(data, count_text=True)
        document = anydoc.to_document(as_shown(data, left_out), "docx")
    except anydoc.ResourceLimitError:
        raise TooLarge("The document is too large or too deeply nested. Split it.") from None
    except (*DAMAGE, anydoc.ConvertError):
        raise Unreadable("The file is damaged, or is not a DOCX.", "damaged") from None
    return under_marked_headings(with_numerals(_Writer(document).text(document.blocks)))


class _Writer:
    """Writes blocks as Markdown does lists and tables, and as bare words otherwise."""

    def __init__(self, document: anydoc.Document) -> None:
        self._notes = {note.id: note.blocks for note in document.notes}
        # Without heading styles, other than a title's, people make headings of bold numbered lines.
        self._unstyled = sum(block.kind == "heading" for block in document.blocks) < 2

    def text(self, blocks: Iterable[anydoc.Block], in_cell: bool = False, gap: str = "\n\n") -> str:
        return gap.join(filter(str.strip, (self._block(block, in_cell) for block in blocks)))

    def _block(self, block: anydoc.Block, in_cell: bool) -> str:
        if block.list:
            return "\n".join(self._items(block.list, in_cell))
        if block.table:
            return self._table(block.table, in_cell)
        if block.kind == "math":
            return f"${block.text}$"
        words = (
            block.text or self._words(block.content or []) or self.text(block.blocks or [], in_cell)
        )
        return marked_heading(block.level, words) if block.level and not in_cell else words

    def _items(self, items: anydoc.List, in_cell: bool) -> Iterator[str]:
        for number, item in enumerate(items.items, items.start):
            blocks = item.blocks
            label = item.marker_label or f"{numeral(number, _LIST_STYLES.get(items.marker, ''))}."
            if items.marker == "bullet":
                label = "-" if blocks else ""
            elif self._unstyled and blocks and not in_cell and _looks_like_heading(blocks[0]):
                yield marked_heading(7, f"{label} {self.text(blocks[:1])}")
                yield self.text(blocks[1:], gap="\n")
                continue
            text = textwrap.indent(self.text(blocks, True, gap="\n"), "  ")
            yield f"{label} {text.strip()}".strip()

    def _table(self, table: anydoc.Table, in_cell: bool) -> str:
        slots = table.grid
        if is_layout([sum(slot.cell is not None for slot in row) for row in slots]) and not any(
            slot.cell and slot.cell.row_span > 1 for row in slots for slot in row
        ):
            blocks = (b for row in slots for slot in row if slot.cell for b in slot.cell.blocks)
            return self.text(blocks, in_cell)
        grid: Grid = []
        for row in slots:
            grid.append([])
            for slot in row:
                grid[-1].append(
                    Cell(self.text(slot.cell.blocks, in_cell=True))
                    if slot.cell
                    else grid[slot.origin_row or 0][slot.origin_col or 0]
                )
        read = table_of(grid, table.header_rows)
        return read.inline() if in_cell else read.markdown()

    def _words(self, inlines: list[anydoc.Inline]) -> str:
        parts = []
        for struck, run in groupby(inlines, lambda each: bool(each.style and each.style.strike)):
            words = "".join(map(self._inline, run))
            parts.append(f"~~{words}~~" if struck and words.strip() else words)
        return "".join(parts)

    def _inline(self, inline: anydoc.Inline) -> str:
        match inline.kind:
            case "link":
                words = self._words(inline.content or [])
                return with_address(words, inline.target.value if inline.target else "")
            case "note_ref":  # In place, so that a condition is in the chunk of what it qualifies.
                note = self.text(self._notes.pop(inline.note_id or "", []), True, " ").strip()
                return f" [{note}]" if note else ""
            case "math":
                return f"${inline.text}$"
            case "checkbox":
                return TICKED if inline.checked else UNTICKED
            case "line_break":
                return "\n"
        return inline.text or inline.alt or ""


def _looks_like_heading(block: anydoc.Block) -> bool:
    runs = [run for run in block.content or [] if run.text and run.text.strip()]
    length = sum(len(run.text or "") for run in runs)
    return 0 < length <= LONGEST_HEADING and all(run.style and run.style.bold for run in runs)
