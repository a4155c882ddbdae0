"""Guessing which words a request to forget means. A wrong guess loses them, so few are made."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from conversations.matters import apart_from_manner
from conversations.turns import Turn
from language.folding import fold
from language.grammar import FORGETTING, OF_RECORDS, REPORTED, is_question
from language.redactor import clauses_of
from language.statements import both_ends, sentences
from language.words import stems_of
from search.embedding import EmbeddingUnavailable, embedder
from search.embedding.kinds import by_words, judge

# What ties an earlier message to a request. How private it is counts up to 1 beside these.
SHARED_WORDS, CLOSENESS, JUST_SAID, SAME_CHAT = 0.2, 1.5, 0.3, 0.1
TIED, WELL_TIED, LEAST = 0.02, 0.25, 0.5
PLAINLY_PRIVATE, PRIVATE, ORDINARY = 0.85, 0.6, 0.25
RULE = 0.5
FEW = 6  # Messages. Among so few, the average says little of a customer's manner.
FULL_STATEMENT = 3  # Words. "Sorry, that was silly" is not what a request is about.


@dataclass(frozen=True)
class Passage:
    """Clauses of one message, each with how likely it is to be private."""

    turn: Turn
    clauses: dict[str, float]

    @property
    def privacy(self) -> float:
        return max(self.clauses.values(), default=0)

    @property
    def gist(self) -> list[str]:
        """The private clauses or, if there are none, the sentence that comes closest."""
        private = [clause for clause, score in self.clauses.items() if score > PRIVATE]
        if private or not self.clauses:
            return private
        closest = max(self.clauses, key=self.clauses.__getitem__)
        sentence = next((each for each in sentences(self.turn.text) if closest in each), closest)
        return [each for each in self.clauses if each in sentence and not is_question(each)]

    @property
    def rest(self) -> list[str]:
        return [clause for clause, score in self.clauses.items() if ORDINARY < score <= PRIVATE]

    def narrowed(self, request: str, *, is_just_said: bool) -> "Passage":
        """To the private clauses that the request names or, if it names none, to all but rules.

        An allergy is private too, but losing one does harm. So it goes only if it is named, or if
        it is all that was just said and the request is plainly about records.
        """
        words = {stem for stem in _named_in(request) if len(stem) > 1}
        named = {c: score for c, score in self.clauses.items() if words & stems_of(c)}
        if any(score > PRIVATE for score in named.values()):
            return Passage(self.turn, named)
        others = {c: score for c, score in self.clauses.items() if not _is_rule(c)}
        is_pointed_at = is_just_said and OF_RECORDS.search(fold(request))
        has_another = any(score > PRIVATE for score in others.values())
        return self if is_pointed_at and not has_another else Passage(self.turn, others)


def meant_by(
    request: Turn, words: Sequence[str], earlier: Sequence[Turn], *, is_sure: bool
) -> list[Passage]:
    """What the request's own message says before it, an earlier message, both or neither."""
    asking = request.text[: request.text.rfind(words[-1])] + words[-1]  # The rest is new business.
    before = [each for each in clauses_of(both_ends(asking)) if not _is_asking(each)]
    looks_back = any(REPORTED.search(fold(each)) for each in before)  # "What I told you of…"
    best, privacy, tie = _likeliest(request, asking, earlier)
    # Its own words are "just said" only if it points at no others.
    points_away = looks_back or (privacy > PRIVATE and tie > WELL_TIED)
    own = _passage(request, before).narrowed(" ".join(words), is_just_said=not points_away)

    if not is_sure and looks_back:
        return [best] if best and privacy > PLAINLY_PRIVATE and tie > WELL_TIED else []
    if not is_sure:
        return [own] if own.privacy > PLAINLY_PRIVATE else []

    says_much = any(len(stems_of(clause)) >= FULL_STATEMENT for clause in own.clauses)
    confides = own.privacy > PRIVATE or (own.privacy > ORDINARY and says_much)
    if confides and not points_away:  # "I am pregnant. Do not note that."
        return [own]
    if best and (
        (_is_just_before(best.turn, request) and not looks_back) or (privacy > LEAST and tie > TIED)
    ):
        return [best, own] if confides else [best]
    return [own] if says_much and not looks_back else []


def _likeliest(
    request: Turn, asking: str, earlier: Sequence[Turn]
) -> tuple[Passage | None, float, float]:
    """The earlier message that is likeliest to be meant, how private it is, and how tied."""
    if not earlier:
        return None, 0, 0
    named, texts = _named_in(asking), [both_ends(turn.text) for turn in earlier]
    holders = Counter(stem for text in texts for stem in stems_of(text))
    wholes = judge("privacy", texts)
    found = []
    for turn, whole, closeness in zip(earlier, wholes, _closeness(asking, texts), strict=True):
        in_chat = turn.session_id == request.session_id
        is_just_said = _is_just_before(turn, request)
        whole_passage = _passage(turn, clauses_of(both_ends(turn.text)))
        passage = whole_passage.narrowed(asking, is_just_said=is_just_said)
        # A Chinese word is several stems.
        shared = sum(
            (1 if s.isascii() else len(s) / 4) / holders[s] for s in named & stems_of(turn.text)
        )
        tie = (
            SHARED_WORDS * min(shared, 1.5)
            + CLOSENESS * closeness
            + SAME_CHAT * in_chat
            + JUST_SAID * is_just_said
        )
        if passage.clauses:
            found.append((passage, (passage.privacy + whole["private"]) / 2, tie))
    return max(found, key=lambda each: each[1] + each[2], default=(None, 0, 0))


def _is_just_before(turn: Turn, request: Turn) -> bool:
    return turn.session_id == request.session_id and request.position - turn.position <= 2


def _is_rule(clause: str) -> bool:
    return by_words("statements", clause)["rule"] > RULE


def _is_asking(text: str) -> bool:
    return bool(FORGETTING.search(fold(text)))


def _named_in(request: str) -> frozenset[str]:
    return stems_of(FORGETTING.sub(" ", fold(request)))


def _passage(turn: Turn, clauses: Sequence[str]) -> Passage:
    clauses = list(filter(stems_of, clauses))
    scores = (each["private"] for each in judge("privacy", clauses))
    return Passage(turn, dict(zip(clauses, scores, strict=True)))


def _closeness(request: str, texts: Sequence[str]) -> list[float]:
    try:
        vectors = apart_from_manner(list(embedder().passages([request, *texts])), few=FEW)
    except EmbeddingUnavailable:
        return [0] * len(texts)
    return np.maximum(vectors[1:] @ vectors[0], 0).tolist()
