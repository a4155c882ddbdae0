"""The tokens of a text that might be secrets, and how much each looks like one."""

import re
from collections.abc import Iterator
from enum import IntEnum

from language.secrets.contacts import EMAIL
from language.secrets.spans import Kind, Span
from language.secrets.topic import words

_DIGIT_WORDS = words("DIGIT_WORDS")
# Digits in groups are one token, so that a code goes whole and no part of a phone number does.
_TOKEN = re.compile(
    r"(?:\+\d+(?:[ -]\d+)+|\d{2,4}(?:[ -]\d{3,4}){2,}|\d{3}[ -]\d{3}|\d{4} \d{4}|\d{5} \d{5,6}"
    r"|\d(?:[ -]\d){2,7}|\d\d(?: \d\d){1,3})(?![!-~]?[\da-z])"
    rf"|{_DIGIT_WORDS.pattern}|[!#-+\--~]+",
    re.ASCII,
)
_EDGES = "'`()[]{}<>:=*.?-~ ,;"
_NO_SECRET = re.compile(
    r"\d+(?:[.-]\d+)*-?(?:digit|char|character|pin|min|sec|day|hour)s?|.*\.(?:pdf|zip)"
    r"|[$#v]?\d+(?:[.:/]\d+)*|\w+://.*|www\..*|[\d.]+%|[a-z]+\d+(?:\.\d+)+|0x[\da-f]+"
)
_MEASURE = re.compile(r"\d{1,4}(?:\.\d+)?(?:[a-z]{1,2}|mah)")
_GLUED = re.compile(r"(?:[a-z]{3,}|G-)(\d{6})")  # A code typed against the word before it.
_MODEL = re.compile(r"(?=.*[A-Z])(?i:[a-z]{0,4}\d{1,3}[a-z]{0,6}|[a-z]{5,7}\d)")  # As Mate60.
_SYMBOL = re.compile(r"[!@#$%^&*+=]")


class Looks(IntEnum):
    """How much a token looks like a secret of some kind."""

    UNLIKE = 0
    BARELY = 1  # It takes a name right beside it.
    POSSIBLE = 2  # As much like an order number: 4471, A7731.
    LIKELY = 3  # 482913, hunter22.
    UNMISTAKABLE = 4  # Hunter!22.


def looks(token: str, kind: Kind) -> Looks:
    if _DIGIT_WORDS.fullmatch(token.lower()):
        return Looks.POSSIBLE if len(token) > 3 or kind is Kind.CVV else Looks.UNLIKE
    if re.fullmatch(r"\d{3}-\d{4}", token):  # A local phone number.
        return Looks.BARELY
    if re.fullmatch(r"\d\d?-\d\d?", token):  # A range, as in a rule for a password's length.
        return Looks.UNLIKE
    if (digits := re.sub("[ -]", "", token)).isdigit():
        return _digits_look(len(digits), kind)
    if kind is Kind.CVV and len(token) > 4:  # A "security code" that is not a card's.
        kind = Kind.CODE
    has_digit, has_symbol = any(map(str.isdigit, token)), bool(_SYMBOL.search(token.rstrip("!")))
    if not (4 <= len(token) <= 256 and (has_digit or has_symbol)) or kind is Kind.CVV:
        return Looks.UNLIKE
    if EMAIL.fullmatch(token) or _NO_SECRET.fullmatch(token.lower().rstrip("!")):
        return Looks.UNLIKE
    if _MEASURE.fullmatch(token.lower()):
        return Looks.BARELY if kind is Kind.PASSWORD else Looks.UNLIKE
    if kind is Kind.CODE and _GLUED.fullmatch(token):
        return Looks.LIKELY
    if kind is Kind.CODE:
        return Looks.POSSIBLE if len(token) <= 9 and has_digit else Looks.BARELY
    if len(token) < 6 or _MODEL.fullmatch(token) or not (has_symbol or token != token.upper()):
        return Looks.POSSIBLE
    return Looks.UNMISTAKABLE if has_digit and _SYMBOL.search(token) else Looks.LIKELY


def _digits_look(length: int, kind: Kind) -> Looks:
    if kind is Kind.CVV and length in (3, 4):
        return Looks.POSSIBLE
    if 4 <= length <= 8:
        return Looks.LIKELY if length == 6 else Looks.POSSIBLE
    longest = 20 if kind is Kind.PASSWORD else 10
    return Looks.BARELY if 3 + (kind is Kind.CODE) <= length <= longest else Looks.UNLIKE


def tokens_in(text: str) -> Iterator[tuple[int, int]]:
    for found in _TOKEN.finditer(text):
        if len(token := found[0]) < 3 or (token.isascii() and token.isalpha()) or "****" in token:
            continue
        token = token.lstrip(_EDGES)
        token = token[1:] if re.fullmatch(r"#\d+\W*", token) else token  # "#" says "number".
        start, token = found.end() - len(token), token.rstrip(_EDGES)
        number = token.rstrip("!")  # After digits alone, it is the speaker's.
        yield start, start + len(number if number.isdigit() else token)


def span_of(token: str, start: int, end: int, kind: Kind) -> Span:
    if kind is Kind.CODE and (glued := _GLUED.fullmatch(token)):
        start += glued.start(1)
    # A "security code" of more than four digits is not a card's.
    return Span(start, end, Kind.CODE if kind is Kind.CVV and len(token) > 4 else kind)
