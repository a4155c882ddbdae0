"""What becomes of the words behind a memory that no longer holds."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any
from uuid import UUID

from language.redactor import REMOVED, Redactor, has_old_value, lacks, old_value
from memory.models import MemoryType, Status
from memory.models.status import status_now
from memory.records import IS_ACTIVE, current_version_sql
from tenants.scope import select

OUTDATED = " (outdated: no longer holds)"
SETTLED = " (outdated: settled since)"
LATEST = 200  # Of older ones, the quoted words are still found, but not a bot's echo of them.
ANSWER_MESSAGES = 3  # A tool call, its result and the reply.

_RETIRED = f"""
    SELECT m.status, m.type, m.expires_at, m.expiry_from_policy, m.content,
        successor.id AS successor_id, coalesce(successor.content, '') AS successor,
        (SELECT coalesce(json_agg(json_build_object(
            'quote', quote, 'position', position,
            'session_id', (SELECT external_id FROM conversations_session WHERE id = session_id)
         )), '[]')
         FROM memory_citation cited, LATERAL (
            SELECT * FROM conversations_message WHERE id = cited.message_id OFFSET 0) message
         WHERE cited.memory_id = m.id AND NOT corrected) AS sources
    FROM (
        SELECT * FROM memory_memory
        WHERE end_user_id = %(end_user)s AND (tenant_id = %(tenant)s AND NOT ({IS_ACTIVE})) IS TRUE
            AND (status NOT IN ('active', 'expired') OR type NOT IN ('intent', 'event'))
        ORDER BY last_said_at DESC LIMIT {LATEST}
    ) m LEFT JOIN LATERAL (
        SELECT id, content FROM memory_memory WHERE id = {current_version_sql("m")}
    ) successor ON true
"""


def fate(status: str, type: str, expires_at: datetime | None, expiry_from_policy: bool) -> str:
    """What a memory's state does to its words: they are `REMOVED`, or get a mark, or stay."""
    match status_now(status, expires_at):
        case Status.ARCHIVED:
            return REMOVED
        case Status.SUPERSEDED:
            return OUTDATED
        case Status.COMPLETED:
            return SETTLED
        # What happened stays true, and a wish or a promise is not untrue for being old.
        case Status.EXPIRED if type in (MemoryType.EVENT, MemoryType.INTENT):
            return ""
        case Status.EXPIRED if not (type == MemoryType.TASK and expiry_from_policy):
            return OUTDATED
    return ""


@dataclass
class Retired:
    """Such a memory, for finding its words where no citation points: in an echo, or a summary."""

    fate: str
    content: str
    successor_id: UUID | None
    successor: str
    sources: list[dict[str, Any]]

    def clauses_in(self, text: str, *, cited: bool = False, answer: bool = False) -> list[str]:
        if self._old_value and lacks(text, self._old_value):
            return []  # As for nearly every text, and far quicker than comparing its clauses.
        found = self._redactor.found_in(text, cited=cited, answer=answer)
        return [c for c in found if has_old_value(c, text, old=self.content, new=self.successor)]

    def was_said_in(self, session_id: str) -> bool:
        return any(source["session_id"] == session_id for source in self.sources)

    def is_answered_at(self, session_id: str, position: int) -> bool:
        return any(
            source["session_id"] == session_id
            and 0 < position - source["position"] <= ANSWER_MESSAGES
            for source in self.sources
        )

    @cached_property
    def _old_value(self) -> frozenset[str]:
        return old_value(self.content, self.successor)

    @cached_property
    def _redactor(self) -> Redactor:
        return Redactor([self.content], [source["quote"] for source in self.sources])


def read_retired(end_user_id: UUID | None) -> list[Retired]:
    def retired(
        status: str, type: str, expires_at: datetime | None, expiry_from_policy: bool, **rest: Any
    ) -> Retired:
        return Retired(fate(status, type, expires_at, expiry_from_policy), **rest)

    return [each for each in select(retired, _RETIRED, end_user=end_user_id) if each.fate]
