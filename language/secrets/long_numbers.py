"""Finding the numbers of cards and ids, and telling them from those of orders.

One long order number in ten passes a card's checksum, and a mistyped card fails it. So what the
chat calls a number comes first, and its form decides only where the chat does not say.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property

from stdnum import luhn
from stdnum.cn import ric

from language.patterns import pattern
from language.secrets.spans import Kind, Span

REACH = 300  # How many characters from a number a word may be, and still say what it is.


def _words(name: str) -> str:
    return pattern("long_numbers", name).pattern


_LABEL = re.compile(
    "|".join(f"(?P<{name.lower()}>{_words(name)})" for name in ("OTHER", "ID", "CARD", "PARCEL")),
    re.ASCII,
)
_CLAUSE_END = re.compile(r"[,;!?，。；！？\n]|\.\s")
_ANY_NUMBER = re.compile(r"\d{4}")
_MORE_NUMBERS = re.compile(rf"(?:[\W\d]|{_words('LIST')}|is|are|[是为])*", re.ASCII)
_OWN_NUMBER = re.compile(r"[^,.，。\n]{0,8}\d{3}")
_PAID_BEFORE, _PAID_BEHIND = (pattern("long_numbers", f"PAID_{s}") for s in ("BEFORE", "BEHIND"))
_MASKED = re.compile(r"\*{4}(\d{3}[\dxa])")

_GAP = r"[ ./\n-]{1,3}"
_SHAPES = [
    re.compile(rf"(?<!\d)(?<!\d\.(?=\d{{13}})){shape}(?!\d)")
    for shape in (
        rf"\d{{6}}(?:{_GAP})?\d{{4}}(?:{_GAP})?\d{{4}}(?:{_GAP})?\d{{3}}[\dx]",
        rf"6\d{{3}}{_GAP}(?:\d{{4}}{_GAP}){{3}}\d{{3}}",
        rf"(?:\d{{4}}{_GAP}){{3}}\d{{2,4}}",
        rf"(?:\d{{13,19}}|\d{{4}}{_GAP}\d{{6}}{_GAP}\d{{4,5}}|62\d{{4}} \d{{13}})",
        r"\d(?:[ ,_-]?\d){15}",
        r"(?<![a-z])(?:[a-z][1289]\d{8}|[a-z]{1,2}\d{6}(?: ?[(（][\da][)）]|[\da]))",
    )
]
# A number may be typed against a word. Letters of any other kind make it a part of some id.
_ID_BEFORE = re.compile(r"(?:[A-Z]|(?<![A-Za-z]{2})[a-z]|\d[a-z]+)$")
_ID_BEHIND = re.compile(r"[A-Z]{1,2}(?![A-Za-z])|[a-z](?![a-z])|[A-Za-z]{1,32}\d")
_NETWORK = re.compile(
    r"(?:4\d|5[0-8]|2[2-7]|35)\d{14}|3[47]\d{13}|3[068]\d{12}|6\d{15}|62\d{15,17}"
)
_TAIWANESE_LETTERS = "abcdefghjklmnpqrstuvxywzio"  # In the order of their values, from 10.

_EXPIRY, _DATE = pattern("long_numbers", "EXPIRY"), _words("DATE")
_UNIT, _ANY_LABEL = pattern("secrets", "OTHER_BEHIND"), pattern("secrets", "LABEL")
_MASKED_CARD = r"\*{9}\d{4}"
_CARD_FIELD = re.compile(rf"[a-z ]{{0,32}}(?:{_words('CARD')})[a-z ]{{0,32}}: ", re.ASCII)
_THEN = rf"[ ,，|/;\n]{{1,3}}(?:{_words('BEFORE_CVV')})?"
# After an expiry date, a CVV needs no name and any word may follow it.
_AFTER_CVV = r"(?(date)(?![.,/-]?\w)|(?= *(?:$|[\n,，。]|\.(?!\d))))"
_CVV = rf"(?:{_THEN}(?P<cvv>\d{{3}}|(?(date)\d{{4}}|(?!))){_AFTER_CVV})?"
_DETAILS = re.compile(rf"{_MASKED_CARD}(?:{_THEN}(?P<date>{_DATE})(?![\d/.-]?\d))?{_CVV}", re.ASCII)
_ANY_DATE = re.compile(rf"(?<![\w*/.-])(?P<date>{_DATE})(?![/.-]?\d){_CVV}", re.ASCII)


def find_numbers(said: str, text: str, earlier: Sequence[str]) -> Iterator[Span]:
    """`text` is what was `said`, folded. The `earlier` turns are folded and masked."""
    numbers = _Numbers(text, earlier)
    for shape in _SHAPES:
        for found in shape.finditer(text):
            if not _is_part_of_id(said, *found.span()) and numbers.is_private(found):
                yield Span(*found.span(), Kind.NUMBER)


def find_card_details(text: str, earlier: Sequence[str]) -> Iterator[Span]:
    """The expiry dates and unnamed CVVs that go with a card that has been masked."""
    is_field = ": " in text and _CARD_FIELD.match(text)
    if not (is_field or any(re.search(_MASKED_CARD, turn) for turn in (text, *earlier))):
        return
    is_answer = bool(earlier and _EXPIRY.search(earlier[-1])) and len(text) < 40
    dates = (
        date
        for date in _ANY_DATE.finditer(text)
        if is_answer or _EXPIRY.search(text, max(0, date.start() - 24), date.start())
    )
    for found in (*_DETAILS.finditer(text), *dates):
        for name, kind in ("date", Kind.EXPIRY), ("cvv", Kind.CVV):
            if found[name] and not (kind is Kind.CVV and _UNIT.match(text, found.end())):
                yield Span(*found.span(name), kind)


def is_called_other(text: str) -> bool:
    """Whether a folded text speaks of an order's number, or the like, and of no other."""
    return _kinds(list(_LABEL.finditer(text))) == {"other"}


class _Numbers:
    """Judges the long numbers of one text. Its words are read once, however many there are."""

    def __init__(self, text: str, earlier: Sequence[str]) -> None:
        self.text, self.earlier = text, earlier

    def is_private(self, found: re.Match[str]) -> bool:
        number = re.sub(r"[\W_]", "", found[0])
        called = self._called_in_clause(*found.span())
        if not called:
            if number[-4:] in self._masked_before:
                return True
            if any(found[0] in turn for turn in self.earlier):  # It was kept when first said.
                return False
            is_labelled = _ANY_LABEL.search(self.text, max(0, found.start() - 32), found.start())
            if is_labelled and len(number) == 16 and not luhn.is_valid(number):
                return False
            called = self._called_further_off(*found.span())
        if called in ({"other"}, {"parcel"}):
            return self._is_card_anyway(number, found, called)
        if not number[0].isdigit():
            return "id" in called or (not called and _is_regional_id(found[0]))
        if len(number) == 18 and (ric.is_valid(number.upper()) or _is_mistyped_id(number, called)):
            return True
        return number.isdigit() and called != {"id"} and _is_card(number, found[0], called)

    def _is_card_anyway(self, number: str, found: re.Match[str], called: set[str]) -> bool:
        """Talk of an order does not make one of a flawless card that money goes to or from."""
        start, end = found.span()
        return bool(_NETWORK.fullmatch(number) and luhn.is_valid(number)) and bool(
            _PAID_BEFORE.search(self.text, max(0, start - 12), start)
            or _PAID_BEHIND.match(self.text, end)
            or (called == {"parcel"} and found[0] != number)
        )

    def _called_in_clause(self, start: int, end: int) -> set[str]:
        before, behind = self._nearest(start, end)
        before = [m for m in before if not _CLAUSE_END.search(self.text, m.end(), start)]
        behind = [m for m in behind if not _CLAUSE_END.search(self.text, end, m.start())]
        return _kinds(before) or _kinds(behind)

    def _called_further_off(self, start: int, end: int) -> set[str]:
        before, behind = (_kinds(labels) - {"parcel"} for labels in self._nearest(start, end))
        return before or self._asked_for or behind

    def _nearest(self, start: int, end: int) -> tuple[list[re.Match[str]], list[re.Match[str]]]:
        """The label on either side of a number, unless it belongs to another number."""
        place = bisect_left(self._labels, start, key=re.Match.start)
        before = [
            label
            for label in self._labels[max(0, place - 1) : place]
            if label.start() >= start - REACH
            and (
                not _ANY_NUMBER.search(self.text, label.end(), start)
                or _MORE_NUMBERS.fullmatch(self.text, label.end(), start)
            )
        ]
        behind = [
            label
            for label in self._labels[place : place + 1]
            if label.end() <= end + REACH
            and (label.lastgroup == "card" or not _OWN_NUMBER.match(self.text, label.end()))
        ]
        return before, behind

    @cached_property
    def _labels(self) -> list[re.Match[str]]:
        return list(_LABEL.finditer(self.text.replace("_", " ")))

    @cached_property
    def _asked_for(self) -> set[str]:
        """What was last spoken of, and has had no number since."""
        for turn in reversed(self.earlier):
            *answered, rest = _ANY_NUMBER.split(turn)
            labels = _kinds(list(_LABEL.finditer(rest.replace("_", " ")))) - {"parcel"}
            if labels or answered:
                return labels
        return set()

    @cached_property
    def _masked_before(self) -> set[str]:
        return set(_MASKED.findall("\n".join(self.earlier)))


def _is_part_of_id(said: str, start: int, end: int) -> bool:
    return bool(_ID_BEFORE.search(said, max(0, start - 8), start) or _ID_BEHIND.match(said, end))


def _kinds(labels: list[re.Match[str]]) -> set[str]:
    return {str(label.lastgroup) for label in labels}


def _is_card(number: str, written: str, called: set[str]) -> bool:
    if luhn.is_valid(number):
        return number[0] in "23456" if "card" in called else bool(_NETWORK.fullmatch(number))
    if len(number) == 19 and written != number and luhn.is_valid(number[:16]):
        return False  # A shorter card, and its CVV.
    looks_the_part = not called and written[4] in " -"
    return bool(_NETWORK.fullmatch(number)) and (called == {"card"} or looks_the_part)


def _is_mistyped_id(number: str, called: set[str]) -> bool:
    return called == {"id"} and number[6:8] in ("19", "20")  # The century of birth.


def _is_regional_id(written: str) -> bool:
    """Hong Kong's has its check digit in brackets. Taiwan's is known by its checksum."""
    if len(written) != 10 or not written[1:].isdigit():
        return written[-1] in ")）"
    digits = f"{_TAIWANESE_LETTERS.index(written[0]) + 10}{written[1:]}"
    weights = (1, 9, 8, 7, 6, 5, 4, 3, 2, 1, 1)
    return sum(int(digit) * weight for digit, weight in zip(digits, weights, strict=True)) % 10 == 0
