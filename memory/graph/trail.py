"""Scoring a path as it grows. A step earns the cue that it answers to; each cue pays once."""

from typing import NamedTuple

from memory.graph.cues import Cue
from memory.graph.names import SELF
from memory.graph.neighbourhood import Step
from memory.graph.paths import Path
from memory.graph.relevance import Matches, Relevance

NAMED = 1.5  # For each entity on the path that the question names.
NAMED_SELF = 1.2  # Less, since people say "I" in questions that are not about themselves.
NAME_CUE = 0.5  # The share that a cue pays for being in an entity's name, not in a predicate.
# Questions nest outwards from the name, as in "the owner of the maker of X" and X的厂家的老板.
OUT_OF_TURN = 0.5  # What is left of a cue once one farther out on its side has been used.
SKIPPING = 0.8  # What is left of a cue for each that is passed over on the way to it.
HOP = 0.12
BACKWARDS = 0.2


class Trail(NamedTuple):
    nodes: tuple[str, ...]
    steps: tuple[Step, ...]
    origin: int  # Where in the question its first entity is named.
    paid: frozenset[Cue]
    score: float

    @classmethod
    def start(cls, node: str, origin: int) -> "Trail":
        return cls((node,), (), origin, frozenset(), _worth(node))

    def offers(self, cues: list[Cue]) -> dict[Cue, float]:
        """What each cue would pay the next step for a full match."""
        offers = {}
        before = [cue for cue in reversed(cues) if cue.position < self.origin]
        for side in (before, cues[len(before) :]):
            used = max((n for n, cue in enumerate(side) if cue in self.paid), default=-1)
            share = 1.0
            for n, cue in enumerate(side):
                if cue not in self.paid:
                    offers[cue] = cue.weight * (OUT_OF_TURN if n < used else share)
                    share *= SKIPPING**cue.weight if n > used else 1
        return offers

    def promise(self, offers: dict[Cue, float], matches: Matches, outgoing: bool) -> float:
        """The score after a step with this predicate, before it is known where that leads."""
        return self.score + _best(offers, matches)[0] - _toll(outgoing)

    def take(
        self,
        step: Step,
        offers: dict[Cue, float],
        relevance: Relevance,
        *,
        toll: float,
        named: bool,
    ) -> "Trail":
        matches = relevance.of_predicate(step.edge.predicate)
        gain, cue = _best(offers, matches)
        paid = _phrase(cue, matches) if cue else set()
        if named:
            gain += _worth(step.to)
        else:
            name = step.edge.object if step.outgoing else step.edge.subject
            extra, other = _best(offers, [m for m in relevance.of_name(name) if m[0] not in paid])
            gain += NAME_CUE * extra
            paid |= {other} if other else set()
        score = self.score + gain - _toll(step.outgoing) - toll
        return Trail(
            (*self.nodes, step.to), (*self.steps, step), self.origin, self.paid | paid, score
        )

    def path(self) -> Path:
        return Path(tuple(step.edge for step in self.steps), round(self.score, 4))


def _best(offers: dict[Cue, float], matches: Matches) -> tuple[float, Cue | None]:
    bids = [(offers[cue] * strength, cue) for cue, strength in matches if cue in offers]
    return max(bids) if bids else (0, None)


def _phrase(cue: Cue, matches: Matches) -> set[Cue]:
    """With the cues beside it that the predicate spells too: 竞争对手 is two cues and one step."""
    spelt = (other for other, strength in matches if strength == 1 and other.text != cue.text)
    return {cue, *(other for other in spelt if abs(other.position - cue.position) <= 2)}


def _worth(node: str) -> float:
    return NAMED_SELF if node == SELF else NAMED


def _toll(outgoing: bool) -> float:
    return HOP if outgoing else HOP + BACKWARDS
