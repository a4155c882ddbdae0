"""Cutting sections into chunks whose boundaries survive an edit.

Filling each chunk from the top would let one added sentence shift every later boundary, and the
whole document would be embedded again. Here the text is cut at every paragraph, and at every
sentence of a long one, and the cuts are then undone in an order that depends only on the words
beside each. So an edit moves the boundaries next to it and no others.
"""

import re
import zlib
from collections.abc import Iterator
from itertools import pairwise

from semantic_text_splitter import TextSplitter

from documents.reading.sections import Passage, Section

# UTF-8 bytes follow tokens in both languages, as characters do not: this is about 350 of them.
CHUNK_BYTES = 1500

# The lower bound makes it stop at each paragraph or sentence instead of filling up to the upper.
_SPLITTER = TextSplitter((16, CHUNK_BYTES // 4))
# Its time grows with the square of a sentence's length, so it is given none longer than this.
_LONGEST = 1000
_SENTENCE = re.compile(rf"(?:(?![.!?] +[^a-z\d])[^\n。！？]){{1,{_LONGEST}}}[A-Za-z\d]{{0,40}}")
_FULL_STOP = re.compile(r"[.!?。！？][\"'”’」』)）]*$")
_TABLE_HEAD = re.compile(r"^\|.*\n\|[-:| ]+\n", re.MULTILINE)


def cut(section: Section) -> Iterator[Passage]:
    text, name = section.text, " > ".join(section.headings)
    table_head = ""
    for start, end in _spans(text):
        content = text[start:end]
        if not content.startswith("|") or _TABLE_HEAD.match(content):
            table_head = ""
        # Rows mean little without the names of their columns.
        yield Passage(table_head + content, name, section.page_at(start))
        if heads := _TABLE_HEAD.findall(content + "\n"):
            table_head = heads[-1] if _size(heads[-1]) < CHUNK_BYTES // 3 else ""


def _spans(text: str) -> list[tuple[int, int]]:
    units = list(_units(text))
    # For each run of joined units: its last by its first, and its first by its last.
    last = {unit: unit for unit in range(len(units))}
    first = dict(last)
    for after in sorted(range(1, len(units)), key=lambda n: _firmness(text, *units[n - 1 : n + 1])):
        head, tail = first[after - 1], last[after]
        if _size(text[units[head][0] : units[tail][1]]) <= CHUNK_BYTES:
            del first[after - 1], last[after]
            last[head], first[tail] = tail, head
    return [(units[head][0], units[tail][1]) for head, tail in last.items()]


def _units(text: str) -> Iterator[tuple[int, int]]:
    breaks = [run.end() for run in _SENTENCE.finditer(text) if len(run[0]) >= _LONGEST]
    for begin, end in pairwise([0, *breaks, len(text)]):
        for start, unit in _SPLITTER.chunk_indices(text[begin:end]):
            yield begin + start, begin + start + len(unit)


def _firmness(text: str, before: tuple[int, int], after: tuple[int, int]) -> tuple[bool, int, int]:
    """How much a cut deserves to stay. A caption or heading clings to what follows it."""
    left, gap, right = text[slice(*before)], text[before[1] : after[0]], text[slice(*after)]
    lot = zlib.crc32("".join((left + right).split()).encode())
    return bool(_FULL_STOP.search(left[-8:])), min(gap.count("\n"), 2), lot


def _size(text: str) -> int:
    return len(text.encode())
