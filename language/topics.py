"""A tenant's list of topics, as far as it can be followed by its words alone.

Only a language model could tell that asthma is "health".
"""

import re
from functools import lru_cache

from language.folding import fold
from language.keywords import keywords
from language.patterns import either, pattern
from language.redactor import REMOVED
from language.statements import is_bare, last_question, statements

_QUALIFIER = re.compile(rf"{either('instructions', 'QUALIFIER')}[^.;。\n]*", re.ASCII)
_SEPARATOR = re.compile(rf"[,.;:/()。、\n]|{either('instructions', 'SEPARATOR')}", re.ASCII)
_FRAME = pattern("instructions", "FRAME")


class Topics:
    """A text is on a topic if it has all of the topic's words, and not merely one."""

    def __init__(self, listed: str) -> None:
        phrases = (
            _FRAME.sub(" ", each) for each in _SEPARATOR.split(_QUALIFIER.sub("", fold(listed)))
        )
        self._words = {" ".join(each.split()): words for each in phrases if (words := _words(each))}

    def __bool__(self) -> bool:
        return bool(self._words)

    @property
    def names(self) -> list[str]:
        return list(self._words)

    def cover(self, text: str) -> bool:
        if not self._words:
            return False
        said = set(keywords(text))
        return any(words <= said for words in self._words.values())

    def cut_from(self, text: str, asked: str = "") -> str:
        """The text without its statements on any topic, or that answer a question on one."""
        if self and is_bare(text) and self.cover(last_question(asked)):
            return REMOVED
        for statement in filter(self.cover, statements(text)) if self.cover(text) else ():
            text = text.replace(statement, REMOVED)
        return text


topics_in = lru_cache(maxsize=256)(Topics)


def _words(phrase: str) -> set[str]:
    """Its keywords, of which a Chinese character counts only where it stands alone."""
    found = (keywords(run) for run in phrase.split())
    return {word for run in found for word in run if len(word) > 1 or len(run) == 1}
