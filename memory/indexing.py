"""How a memory stands in the search index."""

from collections.abc import Iterable
from typing import Any

from memory.models import Memory, MemoryType
from search import index
from search.models import Source


def index_memories(memories: Iterable[Memory]) -> None:
    index.add(
        [
            index.Item(
                source=Source.MEMORIES,
                id=memory.id,
                end_user_id=memory.end_user_id,
                text=memory.content,
                label=memory.subject,
                **_standing(memory),
            )
            for memory in memories
        ]
    )


def reindex_memory(memory: Memory) -> None:
    """Follow a change of a memory's words."""
    index.remove([memory.id])
    index_memories([memory])


def update_standing(memory: Memory) -> None:
    """Follow a change of anything else. A past version stays indexed, for searches `as_of`."""
    index.update([memory.id], **_standing(memory))


def _standing(memory: Memory) -> dict[str, Any]:
    touched_at = max(filter(None, (memory.last_said_at, memory.last_accessed_at)))
    return {
        "created_at": memory.valid_from,
        "expires_at": min(filter(None, (memory.expires_at, memory.valid_until)), default=None),
        "importance": _proven_importance(memory),
        "touched_at": None if memory.type == MemoryType.CONSTRAINT else touched_at,
    }


def _proven_importance(memory: Memory) -> float:
    """Stated importance, drawn towards 1 by repeats and uses and towards 0 by being wrong."""
    prior, good, bad = 4, memory.times_said - 1 + memory.times_used, 3 * memory.times_wrong
    return (prior * memory.importance + good) / (prior + good + bad)
