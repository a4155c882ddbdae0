"""How likely a message is to be what a query needs.

The weights are a logistic regression's, fitted and then tuned on the sets of docs/benchmarks.md.
"""

from collections.abc import Callable, Sequence
from math import exp, log

from recall.excerpts import Excerpt
from search.retrieval import Hit

BIAS = -3.5
BEHIND_BEST = 2.0  # For the logarithm of its total as a share of the best hit's.
OWN, AROUND = 2.3, 1.0  # For its own words, and for those of its neighbours and its chat.
BEST_MEANING = -1.6  # Some queries are close to everything, which makes closeness worth less.
IDLE, ASKS, REMEMBERED, BOT = -1.6, -1.2, 0.5, -0.8
WISH, ERRAND = 1.3, -3.0


def chance_among(hits: Sequence[Hit]) -> Callable[[Hit, float], float]:
    """Gives a function of one of these hits, and of what the form of its words adds."""
    best = max((hit.total for hit in hits), default=1)
    closest = max((hit.part("meaning") for hit in hits), default=0)

    def chance(hit: Hit, form: float) -> float:
        logit = (
            BIAS
            + BEHIND_BEST * log(hit.total / best)
            + OWN * hit.part("meaning", "keywords")
            + AROUND * hit.part("neighbours", "session")
            + BEST_MEANING * closest
            + form
        )
        return 1 / (1 + exp(-logit))

    return chance


def form_of(said: Excerpt, *, remembered: bool, bot: bool = False) -> float:
    """What the kind of thing that was said adds to its chance, whatever the query."""
    kind = IDLE * (1 - said.worth) + WISH * said.wish + ERRAND * said.errand
    return kind + ASKS * said.asks + REMEMBERED * remembered + BOT * bot
