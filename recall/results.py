"""From the index's hits to whole items, with what has replaced an item before it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any
from uuid import UUID

from conversations.reading import Reader
from conversations.turns import Turn
from documents.citations import load_chunks
from language.pieces import PIECE_TOKENS
from language.tokens import clip
from memory.records import MemoryRecord
from search.models import Source
from search.retrieval import Hit


@dataclass(slots=True)
class Result:
    hit: Hit
    item: Any  # A MemoryRecord, a Turn, or a document's chunk.

    @property
    def content(self) -> str:
        if isinstance(self.item, Turn):
            return self.item.text
        return self.item.content if isinstance(self.item, MemoryRecord) else self.item["content"]

    @property
    def excerpt(self) -> str:
        """The part that matched. The index has words that the reader hides, so they are checked."""
        return self.hit.text if self.hit.text in self.content else clip(self.content, PIECE_TOKENS)

    @property
    def is_outdated(self) -> bool:
        return isinstance(self.item, Turn) and bool(self.item.outdated)

    @property
    def said_at(self) -> datetime:
        return self.item.created_at if isinstance(self.item, Turn) else self.item.last_said_at

    @property
    def memory_ids(self) -> Collection[UUID]:
        """What it states: itself, or the memories that came from it."""
        return self.item.quotes if isinstance(self.item, Turn) else [self.hit.item_id]


def load(hits: Sequence[Hit], reader: Reader) -> list[Result]:
    """Read the items behind hits. One that is hidden, or was deleted meanwhile, is left out."""
    ids: dict[str, list[UUID]] = {source: [] for source in Source.values}
    for hit in hits:
        ids[hit.source].append(hit.item_id)
    chunks = load_chunks(ids[Source.DOCUMENTS]) if ids[Source.DOCUMENTS] else {}
    items: dict[UUID, Any] = {
        **reader.messages(ids[Source.MESSAGES]),
        **reader.memories(ids[Source.MEMORIES]),
        **chunks,
    }
    return [Result(hit, items[hit.item_id]) for hit in hits if hit.item_id in items]


def latest_first(results: list[Result], reader: Reader, *, add_missing: bool) -> list[Result]:
    """Lift whatever replaces a result, or is flagged as contradicting it, to just above it.

    Lifting the new, and not sinking the old, means that a mistaken pair hides nothing.
    `add_missing` brings in a newer memory that the search itself did not find.
    """
    newer = _newer_memories(results, reader)
    waiting, placed = list(results), list[Result]()

    def place(result: Result) -> None:
        waiting[:] = [other for other in waiting if other is not result]
        leading = {memory.id: memory for memory in newer.get(result.hit.item_id, ())}
        if add_missing:
            found = {each.hit.item_id for each in (result, *placed, *waiting)}
            waiting[:0] = [_unfound(m) for m in leading.values() if m.id not in found]
        for leader in [
            other for other in waiting if not leading.keys().isdisjoint(other.memory_ids)
        ]:
            if any(leader is other for other in waiting):
                leader.hit = _lifted(leader.hit, to=result.hit)
                place(leader)
        placed.append(result)

    while waiting and newer:
        place(waiting[0])
    return placed or results


def _newer_memories(results: list[Result], reader: Reader) -> dict[UUID, list[MemoryRecord]]:
    """For each result that has any, the latest first."""
    turns = [result.item for result in results if isinstance(result.item, Turn)]
    known = {
        result.item.id: result.item for result in results if isinstance(result.item, MemoryRecord)
    }
    known |= reader.memories({id for turn in turns for id in turn.contested} - known.keys())
    related = {id for turn in turns for id in turn.corrections}
    related |= {id for memory in known.values() for id in memory.rivals}
    known |= reader.memories(related - known.keys())

    newer = {}
    for result in results:
        found = [known[id] for id in getattr(result.item, "corrections", ()) if id in known]
        for memory in filter(None, map(known.get, result.memory_ids)):
            rivals = filter(None, map(known.get, memory.rivals))
            found += [rival for rival in rivals if rival.recency > memory.recency]
        if found:
            newer[result.hit.item_id] = sorted(found, key=lambda each: each.recency, reverse=True)
    return newer


def _unfound(memory: MemoryRecord) -> Result:
    return Result(Hit(Source.MEMORIES, memory.id, memory.content, 0, False, {}), memory)


def _lifted(hit: Hit, *, to: Hit) -> Hit:
    gain = max(0.0, to.score - hit.score)
    signals = hit.signals | {"latest": hit.signals.get("latest", 0) + gain}
    return replace(
        hit, score=hit.score + gain, relevant=hit.relevant or to.relevant, signals=signals
    )
