"""From a query's words and their posting lists to keyword evidence for each entry."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from search.candidates import POSTINGS, Postings
from search.keywords import identifiers, keywords
from search.terms import speaker, text_terms, whole

MAX_TERMS = 96


@dataclass(frozen=True)
class Words:
    """The terms of a query, by what they are evidence of."""

    plain: list[str]
    names: list[str]
    identifiers: set[str]

    @classmethod
    def of(cls, text: str) -> "Words":
        spoken = list(dict.fromkeys(keywords(text)))[:MAX_TERMS]
        codes = set(sorted(identifiers(text))[:MAX_TERMS])
        variants = sorted(text_terms(" ".join(codes)) - set(spoken))[:MAX_TERMS]
        return cls(spoken + variants, [speaker(word) for word in spoken], codes)

    @property
    def terms(self) -> list[str]:
        return list(dict.fromkeys([*self.plain, *self.names, *self.identifiers]))


@dataclass(frozen=True)
class Matches:
    """For each entry that holds any term, in order of id."""

    ids: np.ndarray
    keywords: np.ndarray
    identifier: np.ndarray
    speaker: np.ndarray


def match(words: Words, postings: Sequence[Postings], sizes: Sequence[int]) -> Matches:
    ids = np.unique(np.concatenate([np.empty(0, np.int64), *(p.ids for p in postings)]))
    found = Matches(ids, np.zeros(len(ids)), np.zeros(len(ids)), np.zeros(len(ids)))
    size = sum(sizes) + 20
    counts: dict[str, int] = {}
    for p in postings:
        counts[p.term] = counts.get(p.term, 0) + (len(p.ids) if len(p.ids) < POSTINGS else size)
    exact = set(map(whole, words.identifiers))
    for p in postings:
        holders = np.searchsorted(ids, p.ids)
        if p.term in words.names:
            found.speaker[holders] = 1
            continue
        found.keywords[holders] += np.log((size + 1) / min(counts[p.term], size)) / np.log(size + 1)
        if p.term in words.identifiers or p.term in exact:
            found.identifier[holders] += 0.5
    return found
