"""Choosing the excerpts that say the most in the fewest tokens."""

import heapq
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from operator import mul

from conversations.summary.excerpts import Excerpt
from memory.language.contradiction import overrides

RECENCY = 0.1  # The last excerpt's advantage over the first.
FRAGMENT = 8  # Tokens added to each cost, or scraps of talk would win by being short.
SUSPECTS = 5  # Later excerpts that are checked for a change of mind about each one chosen.


def choose(excerpts: Sequence[Excerpt], budget: int) -> list[int]:
    """The places of requirements, then of whatever adds the most news a token, by falling need."""
    # What many clauses mention is the talk's routine, and not its news. Exact terms always count.
    mentions = Counter(chain.from_iterable(excerpt.news for excerpt in excerpts))
    untold = {thing: 1 if thing[0] == "=" else 1 / count for thing, count in mentions.items()}
    chosen: dict[int, Excerpt] = {}

    def priority(place: int) -> tuple[int, float, int]:
        excerpt = excerpts[place]
        news = sum(map(mul, excerpt.news.values(), map(untold.__getitem__, excerpt.news)))
        value = news * excerpt.weight * (1 + RECENCY * place / len(excerpts))
        return -excerpt.urgency, -value / (excerpt.tokens + FRAGMENT), -place

    queue = sorted(map(priority, range(len(excerpts))))
    while queue:
        place = -heapq.heappop(queue)[2]
        if place in chosen or excerpts[place].tokens > budget:
            continue
        # Priorities only fall as more is told, so one that still leads when recomputed is the best.
        current = priority(place)
        if queue and current > queue[0]:
            heapq.heappush(queue, current)
        elif not _is_said_already(excerpts[place], chosen, untold):
            for taken in _with_changes(place, excerpts):
                if taken in chosen:
                    continue
                if excerpts[taken].tokens > budget:
                    break
                chosen[taken] = excerpts[taken]
                budget -= excerpts[taken].tokens
                untold.update(dict.fromkeys(excerpts[taken].news, 0))
    return list(chosen)


def may_disagree(later: Excerpt, earlier: Excerpt) -> bool:
    """A quick test that spares most pairs the slower `overrides`."""
    if later.corrects and len(later.words) <= 2:
        return True
    if later.words.isdisjoint(earlier.words):
        return False
    is_marked = later.corrects or later.urgency > 0 or earlier.urgency > 0
    return is_marked or later.words <= earlier.words or earlier.words <= later.words


def _is_said_already(
    excerpt: Excerpt, chosen: dict[int, Excerpt], untold: dict[str, float]
) -> bool:
    if excerpt.section == "progress":
        return not any(untold[thing] for thing in excerpt.news)
    # A rule's words may all have been used before, to say the opposite.
    return any(other.text == excerpt.text for other in chosen.values())


def _with_changes(place: int, excerpts: Sequence[Excerpt]) -> list[int]:
    """An excerpt after its latest change, if any: an old value is never kept without the new."""
    earlier = excerpts[place]
    later = range(len(excerpts) - 1, place, -1)
    suspects = [each for each in later if may_disagree(excerpts[each], earlier)][:SUSPECTS]
    changes = (each for each in suspects if overrides(excerpts[each].text, earlier.text))
    return [place] if (change := next(changes, None)) is None else [change, place]
