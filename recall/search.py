"""Searching a customer's memories and messages, and the tenant's documents."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Q

from conversations.models import Message
from conversations.reading import Reader
from documents.citations import chunk_ids
from memory.models import Memory
from memory.usage import note_recalled
from recall.results import Result, latest_first, load
from search.models import Source
from search.retrieval import Query, start
from tenants.holds import readable_end_user_id
from tenants.masking import mask

PERSONAL = (Source.MEMORIES, Source.MESSAGES)
# A few hits past the limit are read too, since some within it may be hidden or replaced.
SPARE_HITS = 4


@dataclass(frozen=True)
class Search:
    query: str
    user_id: str | None = None
    sources: Collection[str] = PERSONAL
    limit: int = 5
    min_score: float = 0
    as_of: datetime | None = None
    since: datetime | None = None
    until: datetime | None = None
    type: Collection[str] = ()
    session_id: str | None = None
    metadata: dict[str, Any] | None = None
    collection: str | None = None
    rerank: bool = False


class Findings(NamedTuple):
    results: list[Result]
    degraded: bool


def search(asked: Search, *, leave_trace: bool = True) -> Findings:
    """The best matches. Without `leave_trace`, the memories found do not count as recalled."""
    end_user_id = readable_end_user_id(asked.user_id) if asked.user_id else None
    query = Query(
        text=mask(asked.query),
        end_user_id=end_user_id,
        sources=asked.sources,
        limit=asked.limit + SPARE_HITS,
        as_of=asked.as_of,
        since=asked.since,
        until=asked.until,
        only=allowed_items(asked, end_user_id),
        rerank=asked.rerank,
    )
    finish, reader = start(query), Reader(end_user_id)
    if Source.MESSAGES in asked.sources:
        reader.read_ahead()  # Another thread is embedding the query.
    found = finish()
    results = load([hit for hit in found.hits if hit.score >= asked.min_score], reader)
    if not asked.as_of:
        may_add = Source.MEMORIES in asked.sources and not query.is_filtered
        results = latest_first(results, reader, add_missing=may_add)
    results = results[: asked.limit]

    if leave_trace and not asked.as_of:
        # Weak hits only fill the page. If they counted, nothing would ever lie idle.
        recalled = [r.hit for rank, r in enumerate(results) if r.hit.relevant or rank == 0]
        note_recalled([hit.item_id for hit in recalled if hit.source == Source.MEMORIES])
    return Findings(results, found.degraded)


def allowed_items(asked: Search, end_user_id: UUID | None) -> dict[str, list[UUID]]:
    """For each source that the filters narrow, the items that pass."""
    allowed: dict[str, list[UUID]] = {}
    if asked.collection is not None:
        allowed[Source.DOCUMENTS] = chunk_ids(asked.collection)
    if not (asked.type or asked.session_id or asked.metadata):
        return allowed

    memories = Memory.objects.filter(Q(end_user_id=end_user_id) | Q(end_user=None))
    messages = Message.objects.filter(end_user_id=end_user_id)
    if asked.type:
        memories, messages = memories.filter(type__in=asked.type), messages.none()
    if asked.session_id:
        memories = memories.filter(citations__message__session__external_id=asked.session_id)
        messages = messages.filter(session__external_id=asked.session_id)
    if asked.metadata:
        # What was said to two bots is one memory, and belongs to both.
        said = Q(citations__message__metadata__contains=asked.metadata)
        memories = memories.filter(Q(metadata__contains=asked.metadata) | said)
        messages = messages.filter(metadata__contains=asked.metadata)
    for source, rows in zip(PERSONAL, (memories, messages), strict=True):
        allowed[source] = list(rows.values_list("id", flat=True))
    return allowed
