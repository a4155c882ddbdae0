"""How well a predicate, or an entity's name, answers to each cue of a question."""

import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from search.embedding import EmbeddingUnavailable, embedder
from search.keywords import keywords

# Cues by their index, strongest first, each with a strength from 0 to 1.
Matches = list[tuple[int, float]]

# The cosines between single words that mean nothing and that mean a synonym.
UNRELATED, SYNONYM = 0.68, 0.88
MEANING = 0.9  # The same word is better evidence than any synonym.
MAX_NEW_WORDS = 48  # Embedded in one call. The rest match by spelling until a later walk.
MAX_REMEMBERED = 20_000

_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])|_")
# A graph has few predicates and questions reuse few words. Keyed by hash, so as to keep no text.
_vectors: dict[int, np.ndarray] = {}


class Relevance:
    def __init__(self, cues: list[str], *, by_meaning: bool) -> None:
        self.cues = cues
        self._by_meaning = by_meaning
        self._keywords = [_roots(cue) for cue in cues]
        self._predicates: dict[str, Matches] = {}
        self._names: dict[str, Matches] = {}

    def learn(self, predicates: Iterable[str]) -> None:
        """Match many predicates at once, since embedding them together is faster."""
        new = [p for p in dict.fromkeys(predicates) if p not in self._predicates]
        phrases = [_CAMEL.sub(" ", predicate).lower() for predicate in new]
        meanings = np.zeros((len(new), len(self.cues)))
        if new and self.cues and self._by_meaning:
            with suppress(EmbeddingUnavailable):
                cosines = _embed(phrases) @ _embed(self.cues).T
                meanings = MEANING * ((cosines - UNRELATED) / (SYNONYM - UNRELATED)).clip(0, 1)
        for predicate, phrase, meaning in zip(new, phrases, meanings.tolist(), strict=True):
            self._predicates[predicate] = _ranked(map(max, self._shared(phrase), meaning))

    def of_predicate(self, predicate: str) -> Matches:
        if predicate not in self._predicates:
            self.learn([predicate])
        return self._predicates[predicate]

    def of_name(self, name: str) -> Matches:
        """The words "my project" point at project B without naming it."""
        if name not in self._names:
            self._names[name] = _ranked(self._shared(name))
        return self._names[name]

    def _shared(self, text: str) -> list[float]:
        words = _roots(text)
        return [len(cue & words) / (min(len(cue), len(words)) or 1) for cue in self._keywords]


def _roots(text: str) -> set[str]:
    # Shorter than stems, so that "licence" meets "licensing" and "employer" meets "employee".
    return {word[:5] if word.isalpha() else word for word in keywords(text)}


def _ranked(strengths: Iterable[float]) -> Matches:
    return sorted(((n, s) for n, s in enumerate(strengths) if s), key=lambda match: -match[1])


def _embed(words: list[str]) -> np.ndarray:
    model = embedder()
    keys = {word: hash((model.identity, word)) for word in words}
    known = {
        word: vector for word, key in keys.items() if (vector := _vectors.get(key)) is not None
    }
    if new := [word for word in keys if word not in known][:MAX_NEW_WORDS]:
        if len(_vectors) > MAX_REMEMBERED:
            _vectors.clear()
        for word, vector in zip(new, model.queries(new), strict=True):
            known[word] = _vectors[keys[word]] = vector
    return np.array([known.get(word, np.zeros(model.dimension)) for word in words])
