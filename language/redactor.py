"""Finding the clauses that say what a statement said, by their words alone."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from language.caching import BriefCache
from language.folding import fold
from language.grammar import LIKING, NEGATION, SELF, is_negative, is_question, subject_of
from language.patterns import either
from language.statements import split
from language.words import stems_of

REMOVED = "[…]"  # It has no word, so that no summary or memory is made of it.
SAME_STATEMENT = 0.7  # The share of a statement's words that a clause must have to say it again.

_BREAK = re.compile(
    rf"((?:[;!?，。；！？\n]|[,.](?![0-9A-Za-z])|{either('sentences', 'CONJUNCTION')}"
    rf"|{re.escape(REMOVED)})\s*)"
)


@dataclass(frozen=True)
class Statement:
    """One clause, as far as it can be compared."""

    words: frozenset[str]
    subject: frozenset[str]
    of_self: bool
    negative: bool
    liking: bool

    def is_in(self, clause: str, *, cited: bool) -> bool:
        other = _statement(clause)
        if self.words.isdisjoint(other.words) or self._has_other_figures(other.words):
            return False
        if not cited and self._is_of_someone_else(other):
            return False
        if self.liking and not (cited or other.liking or other.words <= self.words):
            return False  # An allergy to peanuts does not restate a liking for them.
        if not cited and self.negative != other.negative:
            # "My asthma is no better" still says it, and "I have no asthma" does not.
            return not self.negative and self.words <= stems_of(NEGATION.split(fold(clause))[0])
        share = len(other.words & self.words) / len(self.words)
        says_nothing_else = other.words <= self.words and not is_question(clause)
        return share >= (0.5 if says_nothing_else else SAME_STATEMENT)

    def is_echoed_in(self, clause: str) -> bool:
        # One Chinese character in common is chance; one word is not.
        shared = sum(2 if word.isascii() else 1 for word in _statement(clause).words & self.words)
        return shared >= min(2, len(self.words))

    def _is_of_someone_else(self, other: "Statement") -> bool:
        """My daughter's allergy is not mine, nor mine hers. With no subject it may be either."""
        if other.subject:
            return other.subject.isdisjoint(self.words | self.subject)
        return bool(self.subject) and other.of_self and self.subject.isdisjoint(other.words)

    def _has_other_figures(self, words: frozenset[str]) -> bool:
        """Another size or another order is another matter, however alike the rest."""
        ours, theirs = _figures(self.words), _figures(words)
        return bool(ours and theirs) and ours.isdisjoint(theirs)


class Redactor:
    """Finds what some memories say in a text, and leaves its other clauses."""

    def __init__(self, contents: Iterable[str], quotes: Iterable[str] = ()) -> None:
        stated, quoted = statements_in(contents), statements_in(quotes)
        words = {word for statement in stated for word in statement.words}
        # A quote may be a whole sentence, most of which is about something else.
        self.statements = stated | ({each for each in quoted if each.words & words} or quoted)
        self.words = frozenset(word for statement in self.statements for word in statement.words)

    def says_it(self, clause: str, *, cited: bool = False, answer: bool = False) -> bool:
        """`cited` if a memory came from this text, and `answer` if it replies to such a text."""
        return any(
            each.is_in(clause, cited=cited) or (answer and each.is_echoed_in(clause))
            for each in self.statements
        )

    def found_in(self, text: str, **how: bool) -> list[str]:
        if self.words.isdisjoint(_statement(text).words):
            return []
        return [clause for clause in clauses_of(text) if self.says_it(clause, **how)]

    def redact(self, text: str, **how: bool) -> str:
        found = self.found_in(text, **how)
        return without(text, found.__contains__) if found else text


def has_old_value(clause: str, text: str, *, old: str, new: str) -> bool:
    """Whether a clause has what sets `old` apart from `new`, in a text that does not give `new`."""
    before, after = _statement(old), _statement(new)
    gone, added = before.words - after.words, after.words - before.words
    if added and _has_most(_statement(text).words, added):
        return False
    if not gone:  # A denial of it, or an addition to it.
        return before.negative == _statement(clause).negative != after.negative
    return _has_most(_statement(clause).words, gone)


def old_value(old: str, new: str) -> frozenset[str]:
    """The words by which `has_old_value` knows it. A denial or an addition leaves none."""
    gone = _statement(old).words - _statement(new).words
    return _figures(gone) or gone


def lacks(text: str, words: frozenset[str]) -> bool:
    return words.isdisjoint(_statement(text).words)


def clauses_of(text: str) -> list[str]:
    return [clause.strip() for clause in split(text, _BREAK)[::2] if clause.strip()]


def without(text: str, is_unwanted: Callable[[str], bool]) -> str:
    """The text with a mark in place of each unwanted clause."""
    parts = split(text, _BREAK)
    parts[::2] = (
        part.replace(part.strip(), REMOVED) if part.strip() and is_unwanted(part.strip()) else part
        for part in parts[::2]
    )
    return "".join(parts)


def statements_in(texts: Iterable[str]) -> set[Statement]:
    found = (_statement(clause) for text in texts for clause in clauses_of(text))
    return {statement for statement in found if statement.words}


@BriefCache  # Each is compared with many, at every turn of a chat.
def _statement(text: str) -> Statement:
    return Statement(
        words=stems_of(text),
        subject=subject_of(text),
        of_self=bool(SELF.search(fold(text))),
        negative=is_negative(text),
        liking=bool(LIKING.search(fold(text))),
    )


def _has_most(words: frozenset[str], value: frozenset[str]) -> bool:
    """A value's figures say more of it than all its other words."""
    telling = _figures(value) or value
    return 2 * len(words & telling) >= len(telling)


def _figures(words: frozenset[str]) -> frozenset[str]:
    return frozenset(word for word in words if not word.isalpha())
