"""Guessing which words a request to forget means. A wrong guess loses them, so few are made.

The weights were fitted on model-written chats, and then adjusted.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import log1p
from typing import NamedTuple

import numpy as np

from conversations.asking import Request
from conversations.extraction.passages import (
    ORDINARY,
    PLAINLY_PRIVATE,
    PRIVATE,
    Passage,
    is_bare,
    named_in,
    passage_of,
    words_of,
)
from conversations.matters import apart_from_manner
from conversations.turns import Turn
from language.folding import fold
from language.grammar import FORGETTING, REPORTED
from language.redactor import clauses_of
from language.statements import both_ends, own_words
from language.words import stems_of
from search.embedding import EmbeddingUnavailable, embedder
from search.embedding.kinds import judge

# What ties an earlier message, or its chat, to a request. How private it is counts up to 1.
CLOSENESS, SHARED_WORDS, SAME_CHAT, LENGTH = 0.45, 0.3, 0.3, 0.3
WELL_TIED = 0.35
FEW = 6  # Messages. Among so few, the average says little of a customer's manner.
NEAR = 6  # Positions that a bare "Forget that" may reach back over.
FULL_STATEMENT = 3  # Words. "Sorry, that was silly" is not what a request is about.


class Candidate(NamedTuple):
    passage: Passage
    privacy: float
    tie: float

    @property
    def rank(self) -> float:
        return self.privacy + self.tie + LENGTH * log1p(len(stems_of(self.passage.turn.text)))


def meant_by(turn: Turn, request: Request, earlier: Sequence[Turn]) -> list[Passage]:
    """What the request's own message says before it, earlier messages, both or neither."""
    last, words = request.words[-1], " ".join(request.words)
    text = own_words(turn.text)
    asking = text[: text.rfind(last)] + last  # The rest is new business.
    before = [each for each in clauses_of(both_ends(asking)) if not _is_asking(each)]
    looks_back = any(REPORTED.search(fold(each)) for each in before)  # "What I told you of…"
    candidates = _candidates(turn, asking, earlier)
    bare, wanted = is_bare(words), named_in(words)
    just_said = [
        each.passage
        for each in candidates
        if _is_next(each.passage.turn, turn) and (bare or wanted & words_of(each.passage.turn.text))
    ]

    least = PRIVATE if request.is_outright else PLAINLY_PRIVATE
    confided = [each for each in candidates if each.privacy > max(ORDINARY, least - each.tie / 2)]
    if just_said and bare and not looks_back:  # However private something older is.
        confided = [each for each in confided if _is_next(each.passage.turn, turn, within=NEAR)]
    best = max(confided, key=lambda each: each.rank, default=None)
    is_tied = bool(best and best.tie > WELL_TIED)

    # Its own words are "just said" only if it points at no others.
    points_away = looks_back or is_tied
    pointers = " ".join(each for each in request.words if not _is_asking(each))
    own = passage_of(turn, [each for each in before if each not in pointers])
    own = own.sparing_rules(words, is_just_said=not points_away)
    confides = [own] if own.privacy > least else []
    if confides and not points_away:  # "I am pregnant. Do not note that."
        return confides

    repeated = (each.passage.repeated_in(words) for each in candidates)
    if request.is_outright and not is_tied and (named := [p for p in repeated if p.clauses]):
        return named
    if best and (is_tied or looks_back or not just_said or bare):
        after = (each for each in confided if _is_next(best.passage.turn, each.passage.turn))
        return [best.passage, *(e.passage for e in after if e.privacy > PLAINLY_PRIVATE), *confides]
    if looks_back or not request.is_outright:
        return []
    says_much = any(len(stems_of(clause)) >= FULL_STATEMENT for clause in own.clauses)
    return [own] if says_much and (own.privacy > ORDINARY or not just_said) else just_said


def _candidates(request: Turn, asking: str, earlier: Sequence[Turn]) -> list[Candidate]:
    """A request often names only the chat: "why I cancelled the cot". So its chat ties each too."""
    if not earlier:
        return []
    named, texts = named_in(asking), [both_ends(turn.text) for turn in earlier]
    holders = Counter(word for text in texts for word in words_of(text))
    closeness = _closeness(asking, texts)
    chats = defaultdict(float, {request.session_id: SAME_CHAT})
    for turn, text, close in zip(earlier, texts, closeness, strict=True):
        shared = sum((1 if w.isascii() else 0.5) / holders[w] for w in named & words_of(text))
        tie = CLOSENESS * close + SHARED_WORDS * min(shared, 1.5)
        tie += SAME_CHAT * (turn.session_id == request.session_id)
        chats[turn.session_id] = max(chats[turn.session_id], tie)

    found = []
    for turn, text, close, whole in zip(
        earlier, texts, closeness, judge("privacy", texts), strict=True
    ):
        passage = passage_of(turn, clauses_of(text))
        passage = passage.sparing_rules(asking, is_just_said=_is_next(turn, request))
        if passage.clauses:
            privacy = (passage.privacy + whole["private"]) / 2
            found.append(Candidate(passage, privacy, chats[turn.session_id] + CLOSENESS * close))
    return found


def _is_next(turn: Turn, later: Turn, within: int = 2) -> bool:
    return turn.session_id == later.session_id and 0 < later.position - turn.position <= within


def _is_asking(text: str) -> bool:
    return bool(FORGETTING.search(fold(text)))


def _closeness(request: str, texts: Sequence[str]) -> list[float]:
    try:
        vectors = apart_from_manner(list(embedder().passages([request, *texts])), few=FEW)
    except EmbeddingUnavailable:
        return [0] * len(texts)
    return np.maximum(vectors[1:] @ vectors[0], 0).tolist()
