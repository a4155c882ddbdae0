"""The names of secrets in a turn, and what they lead the next turns to expect."""

import re
from typing import NamedTuple

from language.patterns import entries, pattern
from language.secrets.spans import WITHHELD, Kind

WINDOW = 80  # How many characters around a name or a value are read to judge it.
TURNS = 6  # For how long an answer or an echo is expected.

_KINDS = {
    "cvv": Kind.CVV,
    "password": Kind.PASSWORD,
    "code": Kind.CODE,
    "any_code": Kind.CODE,
    "login": Kind.PASSWORD,
}


def words(name: str) -> re.Pattern[str]:
    return pattern("secrets", name)


# Without groups, so that only the letters that start a choice are tried.
HINT = re.compile("|".join(entries("secrets", "HINT")))
# A name is no part of a longer token, such as "Password123!", though "cvv123" is name and value.
_NAME = re.compile(
    r"(?![ -/:-@，。])(?<![a-z\d@#$%!](?=[a-z\d]))(?:"
    + "|".join(f"(?P<{name}>{words(name.upper()).pattern})" for name in ("no_secret", *_KINDS))
    + r")(?:(?<![a-z\d])|(?![a-z\d]|[@#$%!*-][a-z\d])|(?<=pin|cvv|cvc|otp)(?=#?\d{3,8}\b))",
    re.ASCII,
)
_ASKS, _ASKS_BEHIND, _ASKS_OTHER = map(words, ("ASKS", "ASKS_BEHIND", "ASKS_OTHER"))
_LACKS, _LACKS_BEHIND = words("LACKS"), words("LACKS_BEHIND")
_MASKED_CVV = re.compile(r"(?<!\*)\*{3,4}(?![*\d])")


class Name(NamedTuple):
    start: int
    end: int
    kind: Kind
    vague: bool  # As "the code" and "log in" are.
    is_lacking: bool  # Forgotten, not received or not wanted, so a value near it is another's.

    @property
    def is_login(self) -> bool:
        return self.vague and self.kind is Kind.PASSWORD


class Topic(NamedTuple):
    kind: Kind
    asked: bool = False
    given: bool = False
    among_others: bool = False  # Asked for together with something else, such as a user name.
    age: int = 0  # Turns since.


def names_in(text: str) -> list[Name]:
    if not HINT.search(text):
        return []
    return [
        Name(*found.span(), _KINDS[group], group in ("any_code", "login"), _is_lacking(found))
        for found in _NAME.finditer(text.replace("_", " "))
        if (group := str(found.lastgroup)) in _KINDS
    ]


def _is_lacking(name: re.Match[str]) -> bool:
    text, (start, end) = name.string, name.span()
    return bool(_LACKS.search(text, max(0, start - 48), start) or _LACKS_BEHIND.match(text, end))


def without(names: list[Name], text: str) -> str:
    """The text with its names blanked, so that none is read as a value or as another label."""
    letters = list(text.replace(WITHHELD, "\0" * len(WITHHELD)))
    for name in names:
        letters[name.start : name.end] = "\0" * (name.end - name.start)
    return "".join(letters)


def follow(topic: Topic | None, turn: str, role: str) -> Topic | None:
    """The topic once this folded and masked turn has been said."""
    names = [name for name in names_in(turn) if not name.is_login]
    kind = _kind(names) if names else topic.kind if topic else Kind.PASSWORD
    is_given = WITHHELD in turn or (kind is Kind.CVV and bool(_MASKED_CVV.search(turn)))
    if not (topic or names or is_given):
        return None
    if role != "user":
        asked = [name for name in names if not name.is_lacking and _is_asked(turn, name, role)]
        other = max((ask.end() for ask in _ASKS_OTHER.finditer(without(names, turn))), default=0)
        if asked and other <= asked[-1].start:  # What is asked for last is what gets answered.
            return Topic(_kind(asked), asked=True, given=is_given, among_others=bool(other))
        if other:
            return None
    if is_given:
        return Topic(kind, given=True)
    is_named = any(not name.vague for name in names)
    if topic and topic.age < TURNS - 1 and (topic.asked or topic.given or not is_named):
        return topic._replace(age=topic.age + 1)
    return Topic(kind) if names else None


def _kind(names: list[Name]) -> Kind:
    return ([name for name in names if not name.vague] or names)[-1].kind


def _is_asked(turn: str, name: Name, role: str) -> bool:
    is_heading = not role and name.end == len(turn) and name.start < 16  # A memory's subject.
    is_brief = name.start < 16 or not turn.startswith("?", name.end)  # "Forgot your password?"
    return WITHHELD not in turn[name.end : name.end + WINDOW] and bool(
        (is_heading and not name.vague)
        or _ASKS.search(turn, max(0, name.start - WINDOW), name.start)
        or (is_brief and _ASKS_BEHIND.match(turn, name.end))
        or _ASKS.fullmatch(turn, name.start, name.end)  # "…sent you a code" holds its own verb.
    )
