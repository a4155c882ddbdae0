"""Scoring a path as it grows. A step earns the cues that it accounts for, and each cue pays once."""

import math
from typing import NamedTuple

from memory.graph.names import SELF
from memory.graph.neighbourhood import Step
from memory.graph.paths import Path
from memory.graph.relevance import Matches, Relevance

NAMED = 1.5  # For each entity on the path that the question names.
NAMED_SELF = 1.2  # Less, since people say "I" in questions that are not about themselves.
SECOND_CUE = 0.5  # One relation may take two words to ask for: "in which city is it based?"
NAME_CUE = 0.5
HOP = 0.3
BACKWARDS = 0.05
CROWD = 0.1  # Times the logarithm of the number of like edges: a step out of a hub says little.


class Trail(NamedTuple):
    nodes: tuple[str, ...]
    steps: tuple[Step, ...]
    paid: dict[int, float]  # How much of each cue has been earned.
    score: float

    @classmethod
    def start(cls, node: str) -> "Trail":
        return cls((node,), (), {}, _worth(node))

    def promise(self, matches: Matches, outgoing: bool) -> float:
        """The score after a step with this predicate, before it is known where that leads."""
        return self.score + _earn(matches, dict(self.paid), 1, SECOND_CUE) - _toll(outgoing)

    def take(self, step: Step, relevance: Relevance, *, fan: int, named: bool) -> "Trail":
        edge, paid = step.edge, dict(self.paid)
        gain = _earn(relevance.of_predicate(edge.predicate), paid, 1, SECOND_CUE)
        if named:
            gain += _worth(step.to)
        else:
            name = edge.object if step.outgoing else edge.subject
            gain += _earn(relevance.of_name(name), paid, NAME_CUE) - CROWD * math.log(fan)
        score = self.score + gain - _toll(step.outgoing)
        return Trail((*self.nodes, step.to), (*self.steps, step), paid, score)

    def path(self) -> Path:
        return Path(tuple(step.edge for step in self.steps), round(self.score, 4))


def _earn(matches: Matches, paid: dict[int, float], *shares: float) -> float:
    """Collect from the cues that have most left to pay, one for each share, and note it in `paid`."""
    if not matches:
        return 0
    owed = sorted(((strength - paid.get(cue, 0), cue) for cue, strength in matches), reverse=True)
    total = 0.0
    for share, (amount, cue) in zip(shares, owed, strict=False):
        if amount > 0:
            paid[cue] = paid.get(cue, 0) + share * amount
            total += share * amount
    return total


def _worth(node: str) -> float:
    return NAMED_SELF if node == SELF else NAMED


def _toll(outgoing: bool) -> float:
    return HOP if outgoing else HOP + BACKWARDS
