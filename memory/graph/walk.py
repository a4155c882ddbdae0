"""Graph search: a beam of the most promising paths, grown a hop at a time from the named entities.

At each hop it first asks which relations lead on, and reads the edges of the best of them only. So
a hub costs as much as it has kinds of edge, not edges.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from uuid import UUID

from memory.graph import store
from memory.graph.cues import find_cues
from memory.graph.neighbourhood import Neighbourhood, Step
from memory.graph.paths import Path
from memory.graph.question import Mention, Question
from memory.graph.relevance import Relevance
from memory.graph.store import Relation
from memory.graph.trail import Trail

MAX_HOPS = 4
BEAM = 10
RELATIONS = 20  # Followed in one hop.
WIDER = 3  # Times as many at first, and while no way between the named entities is known.
BEST_RELATIONS, MANY_EDGES, FEW_EDGES = 3, 12, 3
MEETING_POINTS = 40
MAX_JOINS = 60
# A step out of a hub says little. These multiply the logarithms of its like edges and of all.
CROWD, BUSY = 0.12, 0.03
OVERSHOOT = 0.4  # For walking on from a second named entity.
# Lost for each better path that is much the same, so that one reading does not fill the results.
SAME_RELATIONS, SAME_ENTITIES, SAME_BEGINNING = 0.1, 0.1, 0.08


def find_paths(
    query: str, end_user_id: UUID | None, max_hops: int = 3, limit: int = 5
) -> list[Path]:
    """The paths that best answer a query, over one customer's triples and the tenant's."""
    question = Question.read(query)
    survey = store.survey(end_user_id, question.tokens)
    if not (named := question.named(survey.mentions)):
        return []
    relevance = Relevance(find_cues(question.tokens, named), by_meaning=True)
    max_hops = min(max_hops, MAX_HOPS)
    walk = Walk(Neighbourhood(survey), named, relevance, max_hops)
    for _ in range(max_hops):
        walk.hop()
    return [trail.path() for trail in walk.best(max_hops)[:limit]]


class Walk:
    def __init__(
        self, graph: Neighbourhood, named: list[Mention], relevance: Relevance, max_hops: int
    ) -> None:
        self.graph, self.relevance, self._max_hops = graph, relevance, max_hops
        nodes = graph.nodes([mention.key for mention in named])
        places = dict(zip(nodes, (mention.start for mention in named), strict=True))
        self._starts = [Trail.start(node, place) for node, place in places.items()]
        self.named, self.beam = list(places), self._starts
        self._found: list[Trail] = []

    def hop(self) -> None:
        if not self.beam:
            return
        wide = self.beam is self._starts or len(self.beam) > BEAM
        self.graph.follow(self._best_relations(RELATIONS * (WIDER if wide else 1)))
        grown = self._grow((trail, self.graph.steps[trail.nodes[-1]]) for trail in self.beam)
        if len(self.named) > 1 and grown and len(grown[0].steps) < self._max_hops:
            self._bridge(grown)
        self._found += grown
        apart = not self.graph.distances(self.named[0], self._max_hops).keys() >= {*self.named}
        self.beam = grown[: BEAM * (WIDER if apart else 1)]

    def best(self, max_joined: int) -> list[Trail]:
        """Every path found, best first, each in one of its two directions."""
        distinct: dict[frozenset[UUID], Trail] = {}
        for trail in sorted([*self._found, *self._joins(max_joined)], key=lambda t: -t.score):
            distinct.setdefault(frozenset(step.edge.id for step in trail.steps), trail)
        return _ranked(distinct.values())

    def _best_relations(self, count: int) -> list[tuple[Relation, int]]:
        onward = self.graph.relations({trail.nodes[-1] for trail in self.beam})
        self.relevance.learn(r.predicate for relations in onward.values() for r in relations)
        promising = []
        for trail in self.beam:
            offers = trail.offers(self.relevance.cues)
            for relation in onward[trail.nodes[-1]]:
                matches = self.relevance.of_predicate(relation.predicate)
                promising.append((-trail.promise(offers, matches, relation.outgoing), relation))
        chosen = list(dict.fromkeys(relation for _, relation in sorted(promising)))[:count]
        return [(r, MANY_EDGES if n < BEST_RELATIONS else FEW_EDGES) for n, r in enumerate(chosen)]

    def _bridge(self, trails: list[Trail]) -> None:
        """Read the edges between what was reached from each name and from the others.

        The way between two names may pass hubs, and by no relation that the question hints at.
        """
        sides = {
            name: [name, *[t.nodes[-1] for t in trails if t.nodes[0] == name][:MEETING_POINTS]]
            for name in self.named
        }
        for later, name in enumerate(self.named[:-1], 1):
            self.graph.link(sides[name], [n for other in self.named[later:] for n in sides[other]])

    def _joins(self, max_hops: int) -> Iterator[Trail]:
        """Paths from one named entity to another, over all the edges that have been read."""
        for earlier, goal in enumerate(self.named[1:], 1):
            distances, trails = self.graph.distances(goal, max_hops - 1), self._starts[:earlier]
            for left in reversed(range(max_hops)):
                near = {node for node, hops in distances.items() if hops <= left}
                trails = self._grow(
                    (trail, [step for step in self.graph.steps[trail.nodes[-1]] if step.to in near])
                    for trail in trails
                )
                yield from (trail for trail in trails if trail.nodes[-1] == goal)
                trails = [trail for trail in trails if trail.nodes[-1] != goal][:MAX_JOINS]

    def _grow(self, choices: Iterable[tuple[Trail, list[Step]]]) -> list[Trail]:
        grown = []
        for trail, steps in choices:
            node, offers = trail.nodes[-1], trail.offers(self.relevance.cues)
            leaving = BUSY * math.log(len(self.graph.steps[node]) or 1)
            leaving += OVERSHOOT if trail.steps and node in self.named else 0
            for step in steps:
                if step.to not in trail.nodes:
                    named = step.to in self.named
                    toll = leaving + (0 if named else CROWD * math.log(self.graph.fan(node, step)))
                    grown.append(trail.take(step, offers, self.relevance, toll=toll, named=named))
        return _ranked(grown)


def _ranked(trails: Iterable[Trail]) -> list[Trail]:
    seen: Counter[object] = Counter()

    def standing(trail: Trail) -> float:
        shape = trail.nodes[0], *((step.edge.predicate_key, step.outgoing) for step in trail.steps)
        beginning = len(trail.steps) > 1 and trail.steps[-2].edge.id.int
        likes = (shape, SAME_RELATIONS), (trail.nodes, SAME_ENTITIES), (beginning, SAME_BEGINNING)
        loss = 0.0
        for likeness, cost in likes:
            loss += cost * seen[likeness]
            seen[likeness] += bool(likeness)
        return loss - trail.score

    return sorted(sorted(trails, key=lambda trail: -trail.score), key=standing)
