"""What was said later of the matters that lines are about."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from conversations.reading import Reader
from conversations.turns import Turn
from memory.records import MemoryRecord
from recall import excerpts
from recall.lines import Line, line_of_memory, lines_of_turn

ROUNDS = 3  # Of reading what was said later, and later again.
CHAINED = 0.5  # The least chance on which later words bring still later ones.


@dataclass
class Known:
    """The memories and messages that lines state or lead to."""

    memories: dict[UUID, MemoryRecord] = field(default_factory=dict)
    turns: dict[UUID, Turn] = field(default_factory=dict)

    def add(self, items: Iterable[object]) -> None:
        for item in items:
            if isinstance(item, MemoryRecord):
                self.memories[item.id] = item
            elif isinstance(item, Turn):
                self.turns[item.id] = item

    def after(self, line: Line, least_chance: float) -> list[Line]:
        """What corrects or contradicts a line, and the later words that are at least so likely."""
        if not (line.rivals or line.later):
            return []
        memories = list(filter(None, map(self.memories.get, line.rivals)))
        # A message's line says its own memories already, so it is their rivals that it needs.
        theirs = (id for memory in memories if memory.id in line.states for id in memory.rivals)
        memories += list(filter(None, map(self.memories.get, theirs)))
        found = list(map(line_of_memory, memories))
        for turn in filter(None, map(self.turns.get, likely(line.later, least_chance))):
            if said := excerpts.of_sequel(turn):
                found += lines_of_turn(turn, said)
        return found

    def read_on(
        self,
        lines: Iterable[tuple[Line, float]],
        reader: Reader,
        passes: Callable[[Any], bool] = bool,
    ) -> None:
        """Read all that `after` would give for these lines, and for those in turn."""
        memory_ids, turn_ids = set[UUID](), set[UUID]()
        for line, least_chance in lines:
            memory_ids.update(line.rivals, line.states if line.rivals else ())
            turn_ids.update(likely(line.later, least_chance))
        for _ in range(ROUNDS):
            memories = reader.memories(memory_ids - self.memories.keys())
            turns = reader.messages(turn_ids - self.turns.keys())
            self.add(filter(passes, [*memories.values(), *turns.values()]))
            reached: list[MemoryRecord | Turn] = [
                *filter(None, map(self.memories.get, memory_ids)),
                *filter(None, map(self.turns.get, turn_ids)),
            ]
            memory_ids = {id for each in reached for id in _rivals(each)}
            turn_ids = {id for each in reached for id in likely(each.followed_by, CHAINED)}


def likely(later: Mapping[str, float], least: float) -> list[UUID]:
    return [UUID(id) for id, chance in later.items() if chance >= least]


def _rivals(item: MemoryRecord | Turn) -> Iterable[UUID]:
    return item.corrections if isinstance(item, Turn) else item.rivals
