"""What counts in a ranking beside an entry's own match with the query."""

from collections.abc import Sequence

import numpy as np

DAY = 86_400

# Shares of a match.
REACH = 2
NEIGHBOUR = 0.45  # What a turn offers to those within REACH,
ANSWER = 1.0  # and to the next one if it asks a question.
FURTHER = 0.4  # A turn takes its best offer whole, and this much of the others.
SESSION = 0.6
# A memory or chunk stands for its own context, or messages would bury it under theirs.
ALONE = 0.7

# Factors, and the exponent on how short a turn is.
BREVITY = 0.2
IMPERSONAL, IMPERSONAL_QUESTION = 0.95, 0.85
OTHER_SPEAKER = 0.75
IN_PERIOD = 2.0
# How far each of these can move a total.
IMPORTANCE = 0.1
DECAY = 0.05
# People tell of a day's events in the days after it, and seldom before.
DAYS_AFTER, DAYS_BEFORE = 5, 1.5

_DISTANCES = np.array([*range(-1, -REACH - 1, -1), *range(1, REACH + 1)])[:, None]


def neighbours(rows: np.ndarray) -> np.ndarray:
    """For each distance, the turn before first: the row that is there, or else the row itself."""
    place = rows["thread"] + rows["position"]
    order = np.argsort(place)
    wanted = place[order] + _DISTANCES
    found = order[np.searchsorted(place[order], wanted) % max(len(rows), 1)]
    there = (place[found] == wanted) & rows["is_message"][order]
    return np.where(there, found, order)[:, np.argsort(order)]


def from_neighbours(
    rows: np.ndarray, match: np.ndarray, near: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """What each row is lent by those `near` it, and which of them lends most."""
    own = np.arange(len(rows))
    shares = np.full(near.shape, NEIGHBOUR)
    shares[0, rows["asks"][near[0]]] = ANSWER
    offers = shares * match[near] * (near != own)
    lent = FURTHER * offers.sum(axis=0) + (1 - FURTHER) * offers.max(axis=0)
    return np.where(rows["is_message"], lent, ALONE * match), near[offers.argmax(axis=0), own]


def from_session(rows: np.ndarray, match: np.ndarray) -> np.ndarray:
    sessions, session = np.unique(rows["thread"], return_inverse=True)
    best = np.zeros(len(sessions))
    np.maximum.at(best, session, match)
    return SESSION * np.where(rows["is_message"], best[session], match)


def substance(rows: np.ndarray) -> np.ndarray:
    """Less for a turn that is shorter than usual, or in which nobody speaks of themselves."""
    messages = rows["is_message"]
    usual = rows["length"][messages].mean() if messages.any() else 0
    fullness = np.minimum((rows["length"] + 3) / (usual + 3), 1) ** BREVITY
    impersonal = np.where(rows["asks"], IMPERSONAL_QUESTION, IMPERSONAL)
    return np.where(messages, fullness * np.where(rows["personal"], 1, impersonal), 1)


def speaker(rows: np.ndarray, named: np.ndarray) -> np.ndarray:
    return np.where(rows["is_message"] & ~named & named.any(), OTHER_SPEAKER, 1)


def date(rows: np.ndarray, periods: Sequence[tuple[float, float]]) -> np.ndarray:
    """Greatest within any of the periods, and halving with the distance from the nearest."""
    times, halvings = rows["created"], np.full(len(rows), np.inf)
    for start, end in periods:
        outside = np.maximum((start - times) / DAYS_BEFORE, (times - end) / DAYS_AFTER) / DAY
        halvings = np.minimum(halvings, np.maximum(outside, 0))
    return 1 + (IN_PERIOD - 1) * np.exp2(-halvings)


def importance(rows: np.ndarray) -> np.ndarray:
    return 1 + IMPORTANCE * (rows["importance"] - 0.5)


def decay(rows: np.ndarray, now: float, half_life_days: float | None) -> np.ndarray:
    idle_days = np.fmax(now - rows["touched"], 0) / DAY
    return 1 - DECAY * (1 - np.exp2(-idle_days / (half_life_days or np.inf)))
