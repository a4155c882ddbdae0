"""A PDF has no paragraphs or tables, only characters in places. This reads them as lines."""

import re
import unicodedata
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise

import pypdfium2 as pdfium

# PDFium gives a hyphen at the end of a line as this, and leaves out the line break.
_HYPHEN = "\ufffe"
_LINE = re.compile(rf"[^\r\n{_HYPHEN}]+{_HYPHEN}?")
_WORD = re.compile(r"\S+")
# Ligatures and Kangxi radicals, which fonts put for the letters and characters that look the same.
_LOOKALIKE = re.compile("[\ufb00-\ufb06\u2f00-\u2fd5]")
_CLOSED = re.compile(r"[.!?:。！？：][\"'”’」』)）]*$")
_BULLET = re.compile(r"[•●○◦■▪·\uf0b7]|[-–*] |\d{1,2}[.)、]\D")
_CHINESE = re.compile("[\u3000-\u9fff\uff00-\uff5e]")
_CELL_BORDER = " | "


@dataclass(frozen=True, eq=False)
class Line:
    text: str
    page: int
    altitude: float  # From 0 at the foot of the page to 1 at its top.
    length: float  # In heights of its own type.

    def reads(self, title: str) -> bool:
        """Whether this is the heading, with or without a number before it."""
        own, wanted = "".join(self.text.split()), "".join(title.split())
        return own.endswith(wanted) and not own.removesuffix(wanted).strip("0123456789.")


def lines_of(page: pdfium.PdfPage, number: int) -> list[Line]:
    _, foot, _, top = page.get_bbox()
    with closing(page.get_textpage()) as layer:
        text = _characters(layer)
        lines = []
        for match in _LINE.finditer(text):
            if not (words := list(_WORD.finditer(text, *match.span()))):
                continue
            left, bottom, _, ceiling = layer.get_charbox(words[0].start(), loose=True)
            right = layer.get_charbox(words[-1].end() - 1, loose=True)[2]
            height = max(ceiling - bottom, 1)
            altitude = ((bottom + ceiling) / 2 - foot) / max(top - foot, 1)
            if _CHINESE.search(match[0]) and right - left > height:
                content, left, right = _from_left_to_right(layer, match, height)
            else:
                content = _with_cell_borders(layer, words, height)
            lines.append(Line(_plain(content), number, altitude, (right - left) / height))
    return lines


def joint(line: Line, following: Line) -> str:
    """What goes between two lines: a break, unless the first only ran out of room."""
    ran_out = line.length > max(10, 0.8 * following.length) and not _CLOSED.search(line.text)
    in_table = _CELL_BORDER in line.text or _CELL_BORDER in following.text
    if not ran_out or in_table or _BULLET.match(following.text):
        return "\n"
    edges = line.text[-1], following.text[0]
    unspaced = any(unicodedata.east_asian_width(edge) in "WF" for edge in edges)
    return "" if unspaced or line.text.endswith("-") else " "


def _characters(layer: pdfium.PdfTextPage) -> str:
    """The page's text, with each character at the index by which PDFium knows its place."""
    text, count = layer.get_text_range(), layer.count_chars()
    if len(text) == count:
        return text
    codes = (pdfium.raw.FPDFText_GetUnicode(layer, index) for index in range(count))
    return "".join(_HYPHEN if code == 2 else chr(min(code, 0x10FFFF)) for code in codes)


def _with_cell_borders(layer: pdfium.PdfTextPage, words: list[re.Match[str]], height: float) -> str:
    parts = [words[0][0]]
    for before, word in pairwise(words):
        ends = layer.get_charbox(before.end() - 1, loose=True)[2]
        starts = layer.get_charbox(word.start(), loose=True)[0]
        after_bullet = len(parts) == 1 and _BULLET.fullmatch(parts[0])
        in_cells = starts - ends > height and not after_bullet
        parts += [_CELL_BORDER if in_cells else " ", word[0]]
    return "".join(parts)


def _from_left_to_right(
    layer: pdfium.PdfTextPage, line: re.Match[str], height: float
) -> tuple[str, float, float]:
    """The text and its edges. A Chinese line that mixes fonts is often drawn a font at a time."""
    glyphs = []
    for index, character in enumerate(line[0], line.start()):
        if character != " " or not pdfium.raw.FPDFText_IsGenerated(layer, index):
            left, _, right, _ = layer.get_charbox(index, loose=True)
            glyphs.append((left, right, character))
    glyphs.sort(key=lambda glyph: glyph[0])
    text = glyphs[0][2]
    for (_, ends, before), (starts, _, character) in pairwise(glyphs):
        gap = (starts - ends) / height
        if gap > 1 and not _BULLET.fullmatch(text):
            text += _CELL_BORDER
        elif gap > 0.5 or (gap > 0.12 and not _CHINESE.search(before + character)):
            text += " "
        text += character
    return " ".join(text.split()), glyphs[0][0], glyphs[-1][1]


def _plain(text: str) -> str:
    # A character beyond the basic plane may come as its two UTF-16 halves.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    text = _LOOKALIKE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    return text.replace(_HYPHEN, "-")
