"""Cutting sections into chunks whose boundaries survive an edit.

Filling each chunk from the top would let one added sentence shift every later boundary, and the
whole document would be embedded again. Here the text is cut at every paragraph, and at every
sentence of a long one, and the cuts are then undone in an order that depends only on the words
beside each. So an edit moves the boundaries next to it and no others.
"""

import re
import zlib
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

from semantic_text_splitter import TextSplitter

from documents.reading.limits import check_length
from documents.reading.sections import FULL_STOP, Passage, Section
from documents.reading.tables import labelled

# UTF-8 bytes follow tokens in both languages, as characters do not: this is about 350 of them.
CHUNK_BYTES = 1500

# The lower bound makes it stop at each paragraph or sentence instead of filling up to the upper.
_SPLITTER = TextSplitter((16, CHUNK_BYTES // 4))
# Its time grows with the square of a sentence's length, so it is given none longer than this.
_LONGEST = 1000
_SENTENCE = re.compile(rf"(?:(?![.!?] +[^a-z\d])[^\n。！？]){{1,{_LONGEST}}}[A-Za-z\d]{{0,40}}")
# A Markdown table: its header, the line of dashes, and its rows.
_ROW = r"(?=[^\n|]*+\|).*+(?:\n|\Z)"
_DASHES = r"[> ]*+(?=[ :|]*+-)(?=[ :-]*+\|)[-:| ]++\n"
_TABLE = re.compile(rf"^(?P<head>{_ROW}{_DASHES})(?:{_ROW})++", re.M)
# In a quotation or a list, a mark or a number stands before a row's first border.
_ROW_START = re.compile(r"^(?:\||(?:[ >:*+-]|\w{1,9}[.)] )++\|(?=.*\|$))")
_CELL_BORDER = re.compile(r"(?<!\\)\|")

Span = tuple[int, int]


def cut(section: Section) -> Iterator[Passage]:
    text, name = section.text, " > ".join(section.headings)
    if section.whole:
        yield Passage(text, name, None)
        return
    tables = list(_TABLE.finditer(text))
    starts = [table.start() for table in tables]
    for start, end in _spans(text, tables):
        content, page = text[start:end], section.page_at(start)
        place = bisect_right(starts, start)
        if not place or start >= (table := tables[place - 1]).end():
            yield Passage(content, name, page)
        elif _size(table["head"]) > CHUNK_BYTES // 2 or _size(content) > CHUNK_BYTES:
            headings = _cells(table["head"].split("\n")[0])
            for row in text[max(start, table.end("head")) : end].split("\n"):
                yield from (Passage(each, name, page) for each in row_texts(headings, _cells(row)))
        else:  # Rows mean little without the names of their columns.
            yield Passage(table["head"] * (start > table.start()) + content, name, page)


def row_texts(headings: Sequence[str], values: Sequence[str]) -> Iterator[str]:
    """A row with each value after its heading. In several chunks, each says whose it is."""
    headings = [*headings, *[""] * (len(values) - len(headings))]
    fields = labelled(headings, values)
    check_length(sum(map(len, fields)))
    if _size(whole := "\n".join(fields)) <= CHUNK_BYTES:
        yield from filter(None, [whole])
        return
    lead = 0  # How many of the first fields, such as a category and a question, are repeated.
    while _size("\n".join(labelled(headings, values[: lead + 1]))) <= CHUNK_BYTES // 4 and lead < 3:
        lead += 1
    opening, lines = labelled(headings, values[:lead]), list[str]()
    for heading, value in zip(headings[lead:], values[lead:], strict=False):
        for start, end in _spans(value, []):
            [line] = labelled([heading], [value[start:end]])
            if lines and _size("\n".join([*lines, line])) > CHUNK_BYTES:
                yield "\n".join(opening + lines)
                lines = []
            lines.append(line)
    yield "\n".join(opening + lines)


def _cells(row: str) -> list[str]:
    cells = _CELL_BORDER.split(_ROW_START.sub("", row.strip()))
    return [cell.strip().replace(r"\|", "|") for cell in cells]


def _spans(text: str, tables: list[re.Match[str]]) -> list[Span]:
    units = list(_units(text, tables))
    # The rows of a table with a very long header are each written out with their headings.
    wide = [table for table in tables if _size(table["head"]) > CHUNK_BYTES // 2]
    edges = sorted(edge for table in wide for edge in table.span())
    # For each run of joined units: its last by its first, and its first by its last.
    last = {unit: unit for unit in range(len(units))}
    first = dict(last)
    for after in sorted(range(1, len(units)), key=lambda n: _firmness(text, *units[n - 1 : n + 1])):
        head, tail = first[after - 1], last[after]
        start, end = units[head][0], units[tail][1]
        apart = bisect_right(edges, start) != bisect_right(edges, end - 1)
        if not apart and _size(text[start:end]) <= CHUNK_BYTES:
            del first[after - 1], last[after]
            last[head], first[tail] = tail, head
    return [(units[head][0], units[tail][1]) for head, tail in last.items()]


def _units(text: str, tables: list[re.Match[str]]) -> Iterator[Span]:
    """What is never cut: sentences, rows, and a header with its first row."""
    done = 0
    for table in tables:
        yield from _sentences(text[done : table.start()], done)
        start, done = table.start(), table.end("head")
        for row in text[done : table.end()].removesuffix("\n").split("\n"):
            yield start, done + len(row)
            start = done = done + len(row) + 1
    yield from _sentences(text[done:], done)


def _sentences(text: str, offset: int) -> Iterator[Span]:
    breaks = [run.end() for run in _SENTENCE.finditer(text) if len(run[0]) >= _LONGEST]
    for begin, end in pairwise([0, *breaks, len(text)]):
        for start, unit in _SPLITTER.chunk_indices(text[begin:end]):
            yield offset + begin + start, offset + begin + start + len(unit)


def _firmness(text: str, before: Span, after: Span) -> tuple[bool, int, int]:
    """How much a cut deserves to stay. A caption or heading clings to what follows it."""
    left, gap, right = text[slice(*before)], text[before[1] : after[0]], text[slice(*after)]
    tiebreak = zlib.crc32("".join((left + right).split()).encode())
    is_closed = left.endswith("|") or bool(FULL_STOP.search(left[-8:]))
    return is_closed, min(gap.count("\n"), 2), tiebreak


def _size(text: str) -> int:
    return len(text.encode())
