"""The part of the graph that one walk has read so far, with aliases merged into one node."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from memory.graph import store
from memory.graph.names import SELF, name_key
from memory.graph.paths import Edge
from memory.graph.store import Relation


class Step(NamedTuple):
    edge: Edge
    outgoing: bool
    to: str


class Neighbourhood:
    def __init__(self, survey: store.Survey) -> None:
        self._user, self._has_aliases = survey.end_user_id, survey.has_aliases
        self._nodes: dict[str, str] = {}
        self._keys: dict[str, set[str]] = {}
        # Triples about "lin" are about customer lin. A number is as likely a size or a price.
        self._own_keys = {SELF} if survey.user_id.isdigit() else {SELF, name_key(survey.user_id)}
        self._statements: set[tuple[str, str, str]] = set()
        self._fan: Counter[tuple[str, bool, str]] = Counter()
        self.steps: dict[str, list[Step]] = defaultdict(list)

    def nodes(self, keys: Collection[str]) -> list[str]:
        """The node that each key names."""
        if new := {key for key in (*keys, *self._own_keys) if key not in self._nodes}:
            same = {key: {key} for key in new}
            for key, other in store.aliases(self._user, new) if self._has_aliases else ():
                same[key].add(other)
            for names in same.values():
                node = SELF if names & self._own_keys else min(names)
                self._keys.setdefault(node, set()).update(names)
                self._nodes.update(dict.fromkeys(names, node))
        return [self._nodes[key] for key in keys]

    def relations(self, nodes: Iterable[str]) -> dict[str, list[Relation]]:
        found = defaultdict(list)
        for relation in store.relations(self._user, self._spellings(nodes)):
            found[self._nodes[relation.key]].append(relation)
        return found

    def follow(self, wanted: Sequence[tuple[Relation, int]]) -> None:
        if wanted:
            self._add(store.edges(self._user, wanted))

    def link(self, these: Iterable[str], those: Iterable[str]) -> None:
        self._add(store.links(self._user, self._spellings(these), self._spellings(those)))

    def fan(self, node: str, step: Step) -> int:
        """Among how many like it this step is one, as far as has been read."""
        return self._fan[node, step.outgoing, step.edge.predicate_key]

    def distances(self, goal: str, most: int) -> dict[str, int]:
        """In hops, for the nodes that are at most so far from the goal."""
        distances, rim = {goal: 0}, {goal}
        for hops in range(1, most + 1):
            rim = {step.to for node in rim for step in self.steps[node]} - distances.keys()
            distances |= dict.fromkeys(rim, hops)
        return distances

    def _spellings(self, nodes: Iterable[str]) -> set[str]:
        return {key for node in nodes for key in self._keys[node]}

    def _add(self, edges: list[Edge]) -> None:
        self.nodes([key for edge in edges for key in (edge.subject_key, edge.object_key)])
        for edge in edges:
            subject, object = self._nodes[edge.subject_key], self._nodes[edge.object_key]
            if (statement := (subject, edge.predicate_key, object)) not in self._statements:
                self._statements.add(statement)  # Two memories may well state the same thing.
                for node, outgoing, to in ((subject, True, object), (object, False, subject)):
                    self.steps[node].append(Step(edge, outgoing, to))
                    self._fan[node, outgoing, edge.predicate_key] += 1
