"""Reading memories for bots, in one prepared statement each time."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from memory.models import Memory, Status
from memory.models.status import status_now
from search.index import later_words_sql
from tenants.scope import condition_sql, select, sql_array

STANDING_IMPORTANCE = 0.8  # From here up, a preference bears on every reply.
MAX_SOURCES = 20

# For a query of `memory_memory` alone, since the columns are not qualified.
IS_ACTIVE = condition_sql(Memory, Status.ACTIVE.now())
IS_STANDING = f"""(
    pinned OR type = 'constraint' OR type = 'preference' AND importance >= {STANDING_IMPORTANCE}
)"""


@dataclass(slots=True)
class MemoryRecord:
    id: UUID
    end_user_id: UUID | None
    user_id: str | None
    content: str
    type: str
    subject: str
    importance: float
    pinned: bool
    is_standing: bool  # Whether it bears on every reply.
    status: str
    speaker: str
    metadata: dict[str, Any]
    sources: list[dict[str, Any]]  # The latest first.
    origin: dict[str, Any] | None  # The position, UTC offset and speaker's name of the first.
    created_at: datetime
    valid_from: datetime
    valid_until: datetime | None
    last_said_at: datetime
    last_accessed_at: datetime | None
    expires_at: datetime | None
    expiry_from_policy: bool
    superseded_by: UUID | None
    actor: str
    followed_by: dict[str, float]  # As for an `Entry`.
    current_version: UUID | None  # If it is superseded: the one that holds now.
    rivals: list[UUID]  # Active memories that seem to contradict it.

    def __post_init__(self) -> None:
        self.status = status_now(self.status, self.expires_at)

    @property
    def recency(self) -> tuple[datetime, datetime]:
        return self.last_said_at, self.created_at


def current_version_sql(memory: str) -> str:
    return f"""(
        SELECT id FROM memory_memory
        WHERE {memory}.status = 'superseded' AND lineage = {memory}.lineage
            AND ({IS_ACTIVE}) IS TRUE
        LIMIT 1
    )"""


_SAID_IN = """(
    CASE m.speaker WHEN 'record' THEN m.id ELSE (said.sources->0->>'id')::uuid END
)"""
# Rows are found by id and only then checked, so that no plan walks the index on tenant.
_MEMORIES = f"""
    SELECT m.id, m.end_user_id,
        (SELECT external_id FROM tenants_enduser WHERE id = m.end_user_id) AS user_id,
        m.content, m.type, m.subject, m.importance, m.pinned, m.status, m.speaker, m.metadata,
        {IS_STANDING} AS is_standing,
        coalesce(said.sources, '[]') AS sources, said.origins[1] AS origin,
        m.created_at, m.valid_from, m.valid_until, m.last_said_at, m.last_accessed_at, m.expires_at,
        m.expiry_from_policy, m.superseded_by_id AS superseded_by, m.actor,
        coalesce({later_words_sql(_SAID_IN)}, jsonb_build_object()) AS followed_by,
        {current_version_sql("m")} AS current_version,
        ARRAY(
            SELECT rival FROM (
                SELECT second_id FROM memory_conflict WHERE first_id = m.id AND NOT dismissed
                UNION ALL
                SELECT first_id FROM memory_conflict WHERE second_id = m.id AND NOT dismissed
            ) pair (rival)
            WHERE (SELECT bool_and({IS_ACTIVE}) FROM memory_memory WHERE id IN (rival, m.id))
        ) AS rivals
    FROM unnest({{ids}}) wanted (id),
        LATERAL (SELECT * FROM memory_memory WHERE id = wanted.id OFFSET 0) m,
        LATERAL (
            SELECT json_agg(source) AS sources, array_agg(origin) AS origins FROM (
                SELECT json_build_object(
                    'id', message.id, 'message_id', message.external_id, 'quote', cited.quote,
                    'session_id',
                    (SELECT external_id FROM conversations_session WHERE id = session_id)
                ) AS source, json_build_object(
                    'position', position, 'utc_offset', utc_offset, 'name', body->'name'
                ) AS origin
                FROM memory_citation cited, LATERAL (
                    SELECT * FROM conversations_message WHERE id = cited.message_id OFFSET 0
                ) message
                WHERE cited.memory_id = m.id ORDER BY message.created_at DESC LIMIT {MAX_SOURCES}
            ) latest
        ) said
    WHERE m.tenant_id = %(tenant)s
"""
# The subquery hides how many ids there are, or Postgres would plan anew for every short list.
_BY_ID = _MEMORIES.format(ids="(SELECT %(ids)s::uuid[])")


def read_memories(ids: Collection[UUID]) -> dict[UUID, MemoryRecord]:
    """These memories, in the order given."""
    found = select(MemoryRecord, _BY_ID, ids=sql_array(ids)) if ids else []
    return {memory.id: memory for memory in found}


def select_memories(ids_sql: str, **params: Any) -> list[MemoryRecord]:
    """The memories whose ids a query gives, in its order."""
    return select(MemoryRecord, _MEMORIES.format(ids=f"ARRAY({ids_sql})"), **params)
