"""The one reader of what a customer said. Bots and models see nothing that has not come through it.

Nothing that it does is stored, so it follows a correction, a restore, the clock and the tenant's
list at once.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from itertools import pairwise
from typing import Any
from uuid import UUID

from django.utils.functional import cached_property

from conversations.retired import Retired, fate, read_retired
from conversations.rewording import marked, reworded
from conversations.summary.structure import Summary
from conversations.turns import PROMPT_ROLES, Body, Turn, text_of, tokens_of
from language.redactor import REMOVED, without
from language.topics import topics_in
from language.words import content_words
from memory.models import Memory, Status
from memory.records import MemoryRecord, current_version_sql, read_memories
from search.index import later_words_sql
from tenants.scope import current_tenant, select, sql_array

ASKED_CHARACTERS = 500
SHORT_ANSWER_TOKENS = 50
LOOK_BACK = 10  # How far before an answer its question is looked for, past retracted turns.

# The log with its redactions applied, and without prompts. `said` is the body as it was posted.
VISIBLE = f"""(
    SELECT message.id, message.tenant_id, end_user_id, session_id, external_id, position, role,
        metadata, created_at, utc_offset, message.body AS said, redaction.purged,
        coalesce(redaction.body, message.body) AS body,
        coalesce(redaction.tokens, message.tokens) AS tokens
    FROM conversations_message message LEFT JOIN LATERAL (
        SELECT * FROM conversations_redaction WHERE message_id = message.id OFFSET 0
    ) redaction ON true
    WHERE role NOT IN {PROMPT_ROLES} AND (redaction.id IS NULL OR redaction.body IS NOT NULL)
)"""
_COLUMNS = f"""
    m.id, m.external_id AS message_id, m.position, m.role, m.body, m.tokens, m.metadata,
    m.created_at, m.utc_offset, m.purged, {later_words_sql("m.id")} AS followed_by,
    (SELECT external_id FROM conversations_session WHERE id = m.session_id) AS session_id,
    (SELECT json_agg(json_build_object(
        'id', memory.id, 'quote', quote, 'status', status, 'type', type, 'expires_at', expires_at,
        'expiry_from_policy', expiry_from_policy,
        'contested', EXISTS(SELECT FROM memory_conflict WHERE first_id = memory.id)
            OR EXISTS(SELECT FROM memory_conflict WHERE second_id = memory.id),
        'successor_id', {current_version_sql("memory")}))
     FROM memory_citation cited, LATERAL (
        SELECT * FROM memory_memory WHERE id = cited.memory_id OFFSET 0) memory
     WHERE cited.message_id = m.id AND NOT corrected) AS citations
"""
_OF_SESSION = f"""
    SELECT {_COLUMNS} FROM {VISIBLE} m
    WHERE (m.tenant_id = %(tenant)s) IS TRUE AND m.session_id = %(session)s
        AND m.position BETWEEN %(after)s AND %(through)s
    ORDER BY m.position
"""
# Rows are found by id and only then checked, so that no plan walks the index on tenant.
_BY_ID = f"""
    SELECT {_COLUMNS}, (
        SELECT body || jsonb_build_object('purged', purged) FROM (
            SELECT role, body, purged FROM {VISIBLE} earlier
            WHERE m.role = 'user' AND m.tokens < {SHORT_ANSWER_TOKENS} AND session_id = m.session_id
                AND position BETWEEN m.position - {LOOK_BACK} AND m.position - 1
            ORDER BY position DESC LIMIT 1
        ) previous WHERE role = 'assistant'
    ) AS question
    FROM unnest({{ids}}) wanted (id),
        LATERAL (SELECT * FROM {VISIBLE} v WHERE id = wanted.id OFFSET 0) m
    WHERE m.tenant_id = %(tenant)s AND m.end_user_id = %(end_user)s
"""


@dataclass(slots=True)
class _Row:
    id: UUID
    message_id: str | None
    session_id: str
    position: int
    role: str
    body: Body
    tokens: int
    metadata: dict[str, Any]
    created_at: datetime
    utc_offset: int | None
    purged: list[str] | None
    followed_by: dict[str, float] | None
    citations: list[dict[str, Any]] | None
    question: Body | None = None  # The bot's message before it, if it is the customer's.


class Reader:
    """For one customer and one request. With no customer, as under a hold, it reads nothing."""

    def __init__(self, end_user_id: UUID | None) -> None:
        self.end_user_id = end_user_id
        self.unwanted = topics_in(current_tenant().never_remember)

    def read_ahead(self) -> None:
        """Do now what reading messages needs first, for a caller that has time to spare."""
        self._retired  # noqa: B018

    def turns(
        self, session_id: UUID, after: int = 0, through: int | None = None, *, is_open: bool = False
    ) -> list[Turn]:
        """A stretch of a session. While it `is_open`, the bot is told what it may not remember."""
        last = 2**31 - 1 if through is None else through
        rows = select(_Row, _OF_SESSION, session=session_id, after=after, through=last)
        for before, row in pairwise(rows):
            if (before.role, row.role) == ("assistant", "user"):
                row.question = before.body | {"purged": before.purged}
        return [self._turn(row, is_open) for row in rows if row.position > after]

    def messages(self, ids: Collection[UUID]) -> dict[UUID, Turn]:
        return self.select("(SELECT %(ids)s::uuid[])", ids=sql_array(ids)) if ids else {}

    def select(self, ids_sql: str, **params: Any) -> dict[UUID, Turn]:
        """The messages whose ids are in an SQL array, less those of which nothing is left."""
        rows = select(_Row, _BY_ID.format(ids=ids_sql), end_user=self.end_user_id, **params)
        turns = (self._turn(row) for row in rows)
        return {t.id: t for t in turns if REMOVED not in t.text or content_words(t.text)}

    def summary(self, stored: dict[str, Any] | None, session_id: str) -> Summary:
        """With what holds now in place of what no longer does."""
        sections = Summary.from_json(stored or {}).to_json()
        told = {name: [*self._current(lines, session_id)] for name, lines in sections.items()}
        return Summary.from_json({name: dict.fromkeys(lines) for name, lines in told.items()})

    def memories(self, ids: Collection[UUID]) -> dict[UUID, MemoryRecord]:
        return {id: each for id, each in read_memories(ids).items() if self.may_tell(each)}

    def may_tell(self, memory: MemoryRecord | Memory) -> bool:
        """The tenant's list is of what customers say, and yields to what staff pin or share."""
        if memory.status == Status.ARCHIVED:
            return False
        is_exempt = memory.pinned or memory.end_user_id is None
        return is_exempt or not self.unwanted.cover(f"{memory.subject} {memory.content}")

    @cached_property
    def _retired(self) -> list[Retired]:
        return read_retired(self.end_user_id) if self.end_user_id else []

    def _turn(self, row: _Row, is_open: bool = False) -> Turn:
        asked = text_of(row.question or {})[-ASKED_CHARACTERS:]
        citations = row.citations or []
        fates = {each["quote"]: _fate_of(each) for each in citations if each["quote"]}
        fates |= dict.fromkeys(row.purged or (), REMOVED)
        corrections = [UUID(each["successor_id"]) for each in citations if each["successor_id"]]

        def visible(text: str) -> str:
            if row.role != "user":
                for clause, retired in self._echoes(text, row.session_id, row.position):
                    fates[clause] = fates.get(clause) or retired.fate
                    corrections.extend(filter(None, [retired.successor_id]))
            for words in (words for words in fates if fates[words] == REMOVED):
                text = text.replace(words, REMOVED)
            return text if is_open else self.unwanted.cut_from(text, asked)

        body = reworded(row.body, visible)
        text = text_of(body)
        outdated = {words: mark for words, mark in fates.items() if mark and words in text}
        if outdated:
            body = reworded(body, lambda text: marked(text, outdated))
        return Turn(
            id=row.id,
            position=row.position,
            role=row.role,
            body=body,
            text=text,
            tokens=row.tokens if body == row.body else tokens_of(body),
            created_at=on_speakers_clock(row.created_at, row.utc_offset),
            outdated=outdated,
            asked=asked and self._as_question(asked, row),
            quotes={UUID(each["id"]): each["quote"] for each in citations},
            contested=[UUID(each["id"]) for each in citations if each["contested"]],
            corrections=corrections,
            followed_by=row.followed_by or {},
            session_id=row.session_id,
            message_id=row.message_id,
            metadata=row.metadata,
        )

    def _echoes(self, text: str, session_id: str, position: int) -> Iterator[tuple[str, Retired]]:
        """The clauses in which a bot or a tool says again what a retired memory said."""
        for retired in self._retired:
            answer = retired.is_answered_at(session_id, position)
            yield from ((clause, retired) for clause in retired.clauses_in(text, answer=answer))

    def _as_question(self, asked: str, answer: _Row) -> str:
        """It is told only to explain its answer, so what no longer holds of it is simply cut."""
        echoes = dict(self._echoes(asked, answer.session_id, answer.position - 1))
        gone = {*echoes, *((answer.question or {}).get("purged") or ())}
        return self.unwanted.cut_from(without(asked, gone.__contains__) if gone else asked)

    def _current(self, lines: list[str], session_id: str) -> Iterator[str]:
        for line in map(self.unwanted.cut_from, lines):
            successors = []
            for retired in self._retired:
                if found := retired.clauses_in(line, cited=retired.was_said_in(session_id)):
                    line = without(line, found.__contains__)
                    successors.append(self.unwanted.cut_from(retired.successor))
            yield from filter(content_words, [line, *successors])


def on_speakers_clock(moment: datetime, utc_offset: int | None) -> datetime:
    zone = current_tenant().zone if utc_offset is None else timezone(timedelta(seconds=utc_offset))
    return moment.astimezone(zone)


def _fate_of(citation: dict[str, Any]) -> str:
    expires_at = citation["expires_at"] and datetime.fromisoformat(citation["expires_at"])
    return fate(citation["status"], citation["type"], expires_at, citation["expiry_from_policy"])
