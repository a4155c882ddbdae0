"""Graph search: a beam of the most promising paths, grown a hop at a time from the named entities.

At each hop it first asks which relations lead on, and reads the edges of the best of them only. So
a hub costs as much as it has kinds of edge, not edges.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from uuid import UUID

from memory.graph import store
from memory.graph.neighbourhood import Neighbourhood, Step
from memory.graph.paths import Path
from memory.graph.question import Mention, Question
from memory.graph.relevance import Relevance
from memory.graph.store import Relation
from memory.graph.trail import Trail

MAX_HOPS = 4
BEAM = 12
RELATIONS = 24  # Followed in one hop.
BEST_RELATIONS, MANY_EDGES, FEW_EDGES = 4, 20, 4
MEETING_POINTS = 60
MAX_JOINS = 100
REPEAT = 0.05  # Lost for each better path of the same shape, so that one shape is not all there is.


def find_paths(
    query: str, end_user_id: UUID | None, max_hops: int = 3, limit: int = 5
) -> list[Path]:
    """The paths that best answer a query, over one customer's triples and the tenant's."""
    question = Question.read(query)
    survey = store.survey(end_user_id, question.tokens)
    if not (named := question.named(survey.mentions)):
        return []
    walk = Walk(Neighbourhood(survey), named, question.cues(named), by_meaning=True)
    for _ in range(min(max_hops, MAX_HOPS)):
        walk.hop()
    return [trail.path() for trail in walk.best(max_hops)[:limit]]


class Walk:
    def __init__(
        self, graph: Neighbourhood, named: list[Mention], cues: list[str], *, by_meaning: bool
    ) -> None:
        self.graph = graph
        self.named = list(dict.fromkeys(graph.nodes([mention.key for mention in named])))
        self.relevance = Relevance(cues, by_meaning=by_meaning)
        self.beam = [Trail.start(node) for node in self.named]
        self._found: list[Trail] = []

    def hop(self) -> None:
        if not self.beam:
            return
        first = not self._found
        self.graph.follow(self._best_relations(RELATIONS * (3 if first else 1)))
        grown = _ranked(
            self._take(trail, step) for trail in self.beam for step in self._onward(trail)
        )
        if len(self.named) > 1 and grown and len(grown[0].steps) < MAX_HOPS:
            # The way between two names may pass hubs, and by no relation that the question hints at.
            reached = {*self.named, *(trail.nodes[-1] for trail in grown[:MEETING_POINTS])}
            self.graph.link(reached, reached if first else self.named)
        self._found += grown
        self.beam = grown[:BEAM]

    def best(self, max_hops: int) -> list[Trail]:
        """Every path found, best first, each in one of its two directions."""
        distinct: dict[frozenset[UUID], Trail] = {}
        for trail in _ranked([*self._found, *self._joins(max_hops)]):
            distinct.setdefault(frozenset(step.edge.id for step in trail.steps), trail)
        return list(distinct.values())

    def _best_relations(self, count: int) -> list[tuple[Relation, int]]:
        onward = self.graph.relations({trail.nodes[-1] for trail in self.beam})
        self.relevance.learn(r.predicate for relations in onward.values() for r in relations)
        promising = sorted(
            (-trail.promise(self.relevance.of_predicate(r.predicate), r.outgoing), r)
            for trail in self.beam
            for r in onward[trail.nodes[-1]]
        )
        chosen = list(dict.fromkeys(relation for _, relation in promising))[:count]
        return [(r, MANY_EDGES if n < BEST_RELATIONS else FEW_EDGES) for n, r in enumerate(chosen)]

    def _joins(self, max_hops: int) -> Iterator[Trail]:
        """Paths from one named entity to another, over all the edges that have been read."""
        for goal in self.named[1:]:
            distances = self.graph.distances(goal, max_hops - 1)
            trails = [Trail.start(node) for node in self.named[: self.named.index(goal)]]
            for left in reversed(range(max_hops)):
                trails = _ranked(
                    self._take(trail, step)
                    for trail in trails
                    for step in self._onward(trail)
                    if distances.get(step.to, max_hops) <= left
                )
                yield from (trail for trail in trails if trail.nodes[-1] == goal)
                trails = [trail for trail in trails if trail.nodes[-1] != goal][:MAX_JOINS]

    def _onward(self, trail: Trail) -> Iterator[Step]:
        return (step for step in self.graph.steps[trail.nodes[-1]] if step.to not in trail.nodes)

    def _take(self, trail: Trail, step: Step) -> Trail:
        fan = self.graph.fan(trail.nodes[-1], step)
        return trail.take(step, self.relevance, fan=fan, named=step.to in self.named)


def _ranked(trails: Iterable[Trail]) -> list[Trail]:
    seen: Counter[tuple[object, ...]] = Counter()

    def standing(trail: Trail) -> float:
        shape = trail.nodes[0], *((step.edge.predicate_key, step.outgoing) for step in trail.steps)
        seen[shape] += 1
        return REPEAT * seen[shape] - trail.score

    return sorted(sorted(trails, key=lambda trail: -trail.score), key=standing)
