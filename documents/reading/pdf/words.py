"""The words of a page, line by line in the order in which they are drawn."""

import ctypes
import math
import re
from collections import Counter
from collections.abc import Iterator

import pypdfium2 as pdfium
from pypdfium2 import raw

from documents.reading.omissions import LeftOut, Omission
from documents.reading.pdf.boxes import Box, Direction
from documents.reading.signs import subscript, superscript, symbol

# PDFium gives a hyphen at the end of a line as this, and leaves out the line break.
HYPHEN = "\ufffe"
# Whatever is not a word or a number is measured alone: it may be raised, or be in the next cell.
_WORD = re.compile(
    rf"(\s*+)(?:[A-Za-z]++{HYPHEN}?|[\ud800-\udbff][\udc00-\udfff]|([0-9][0-9.,]*[0-9])|\S)"
)
TALL = 1.5  # In widths of a Chinese character.
_SHIFTABLE = re.compile(r"[+−=()-]|\d{1,3}|[A-Za-z]{1,3}")


class TextLayer:
    def __init__(self, layer: pdfium.PdfTextPage) -> None:
        self._layer, self._rect = layer.raw, raw.FS_RECTF()
        self._trimmed: dict[tuple[float, float], tuple[float, float]] = {}
        self.text = _characters(layer)
        step = len(self.text) // 20 + 1
        sample = [found.start() for found in re.finditer(r"\S", self.text[::step])]
        directions = Counter(self._direction_at(index * step) for index in sample)
        self.direction = max(
            filter(None, directions), key=directions.__getitem__, default=Direction()
        )

    def lines(self, page: int, left_out: LeftOut) -> list[list[Box]]:
        lines: list[list[Box]] = []
        base, base_index, direction = Box("", 0, 0, 0, 0), 0, None
        for gap, index, word in self._words():
            starts_line = not lines
            parted = gap or not index or self.text[index - 1] == HYPHEN
            if not direction or (parted and word.bottom != base.bottom):
                before, direction = direction, self._direction_at(index)
                if not direction:
                    left_out.add(Omission.WATERMARKS, page)
                    continue
                # PDFium's own line breaks are often wrong, but are all there is for sideways text.
                runs_on = before == direction != self.direction and "\n" not in gap
                starts_line = starts_line or not (runs_on or word.is_level_with(base))
            if starts_line:
                lines.append([])
            elif gap and "\n" not in gap:
                # PDFium adds spaces where it sees room, as beside figures in Chinese.
                plain = word.text.isascii() and base.text.isascii()
                word.spaced = plain or not raw.FPDFText_IsGenerated(self._layer, index - 1)
            line = lines[-1]
            if (
                line
                and word.top != base.top
                and (shifted := self._shifted(word, index, base, base_index, line[-1]))
            ):
                word = shifted
            else:
                base, base_index = word, index
            line.append(word)
        return lines

    def _words(self) -> Iterator[tuple[str, int, Box]]:
        """Each with the space before it, and its index."""
        for found in _WORD.finditer(self.text):
            gap, index, end = found[1], found.end(1), found.end()
            word = self._box(self.text[index:end], index, end - 1)
            if found[2] and (self.direction.across != 1 or word.top != self._rect.top):
                for each in range(index, end):  # Its last figure may be raised.
                    yield gap * (each == index), each, self._box(self.text[each], each, each)
            else:
                yield gap, index, word

    def _box(self, text: str, first: int, last: int) -> Box:
        rect = self._rect
        raw.FPDFText_GetLooseCharBox(self._layer, first, rect)
        left, bottom, right, top = rect.left, rect.bottom, rect.right, rect.top
        if last > first:
            raw.FPDFText_GetLooseCharBox(self._layer, last, rect)
            if self.direction.across == 1 and rect.right > right:
                return Box(text, left, bottom, rect.right, top)
            left, bottom = min(left, rect.left), min(bottom, rect.bottom)
            right, top = max(right, rect.right), max(top, rect.top)
        elif (
            top - bottom > TALL * (right - left) and text >= "\u3000" and self.direction.across == 1
        ):
            bottom, top = self._trim(text, first, right - left, bottom, top)
        if "\uf000" <= text <= "\uf0ff":
            font = ctypes.create_string_buffer(200)
            raw.FPDFText_GetFontInfo(self._layer, first, font, len(font), None)
            text = symbol(font.value.decode(errors="ignore"), ord(text)) or text
        return self.direction.box(text, left, bottom, right, top)

    def _trim(
        self, character: str, index: int, width: float, bottom: float, top: float
    ) -> tuple[float, float]:
        """Chinese is square, but Noto's fonts claim twice the height, and so the next line too."""
        if (bottom, top) not in self._trimmed and "\u4e00" <= character <= "\u9fff":
            baseline = self._baseline(index)
            self._trimmed[bottom, top] = baseline - 0.2 * width, baseline + 0.9 * width
        return self._trimmed.get((bottom, top), (bottom, top))

    def _shifted(self, word: Box, index: int, base: Box, base_index: int, last: Box) -> Box | None:
        """The word as a superscript or subscript of `base`, if it is one."""
        size = base.top - base.bottom
        if not 0.4 * size < word.top - word.bottom < 0.95 * size:
            return None
        near = -0.3 * size < word.left - last.right < 0.2 * size
        if not near or not _SHIFTABLE.fullmatch(word.text):
            return None
        rise = (self._baseline(index) - self._baseline(base_index)) / size
        if -0.04 < rise < 0.12:
            return None
        text = superscript(word.text) if rise > 0 else subscript(word.text)
        return Box(text, word.left, base.bottom, word.right, base.top)

    def _baseline(self, index: int) -> float:
        x, y = ctypes.c_double(), ctypes.c_double()
        raw.FPDFText_GetCharOrigin(self._layer, index, x, y)
        return self.direction.box("", x.value, y.value, x.value, y.value).bottom

    def _direction_at(self, index: int) -> Direction | None:
        """None for a slant, such as a watermark's. The text of a crooked scan has less."""
        raw.FPDFText_GetMatrix(self._layer, index, matrix := raw.FS_MATRIX())
        quarters = math.atan2(matrix.b, matrix.a) / (math.pi / 2)
        if abs(quarters - round(quarters)) > 0.15:
            return None
        return Direction(*[(1, 0), (0, 1), (-1, 0), (0, -1)][round(quarters) % 4])


def _characters(layer: pdfium.PdfTextPage) -> str:
    """The page's text, with each character at the index by which PDFium knows its place."""
    text, count = layer.get_text_range(), layer.count_chars()
    if len(text) == count:
        return text
    codes = (raw.FPDFText_GetUnicode(layer, index) for index in range(count))
    return "".join(HYPHEN if code == 2 else chr(min(code, 0x10FFFF)) for code in codes)
