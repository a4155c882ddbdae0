"""Moving conversations between two customers, as linking ids and undoing that do.

Both must be locked. The caller hands over the messages' search entries.
"""

import heapq
from collections.abc import Collection, Sequence
from datetime import datetime
from itertools import takewhile
from typing import NamedTuple
from uuid import UUID, uuid5

from django.db.models import F, Value
from django.db.models.functions import Coalesce

from conversations import scheduling
from conversations.models import FailedBatch, Message, Session
from conversations.ordering import date_by_messages
from search.moving import place_in
from tenants.models import EndUser
from tenants.scope import select_values

_PLACE = """
    UPDATE conversations_message m SET session_id = %(session)s, position = place.position
    FROM unnest(%(ids)s::uuid[], %(positions)s::int[]) place (id, position)
    WHERE m.tenant_id = %(tenant)s AND m.id = place.id RETURNING 1
"""


class _Said(NamedTuple):
    id: UUID
    session_id: UUID
    position: int
    created_at: datetime
    end_user_id: UUID
    is_read: bool


def join_conversations(gone: EndUser, kept: EndUser) -> None:
    """Give all of one's to the other. Two sessions of the same id become one, in time order."""
    came_under = Coalesce("came_under", Value(gone.id))
    Message.objects.filter(end_user=gone).update(end_user=kept, came_under=came_under)
    for ours in kept.sessions.filter(external_id__in=gone.sessions.values("external_id")):
        theirs = gone.sessions.get(external_id=ours.external_id)
        # The older row stays: a backup that has either has that, so the ledger can name it.
        _merge(*sorted((ours, theirs), key=lambda session: session.created_at))
    gone.sessions.update(end_user=kept)
    _compare_again(kept)


def part_conversations(kept: EndUser, new: EndUser, keys: Collection[UUID], salt: UUID) -> None:
    """Give `new` the messages that came under these ids. A session that has others too is split."""
    Message.objects.filter(end_user=kept, came_under__in=keys).update(end_user=new)
    touched = kept.sessions.filter(id__in=Message.objects.filter(end_user=new).values("session"))
    for session in touched.filter(id__in=Message.objects.filter(end_user=kept).values("session")):
        _split(session, uuid5(salt, session.id.hex))
    touched.update(end_user=new)
    _compare_again(kept)
    _compare_again(new)


def _compare_again(end_user: EndUser) -> None:
    """One session that is owed it has all the customer's latest words tied to their later ones."""
    one = end_user.sessions.filter(extraction_owed_through__gt=0).values("id")[:1]
    Session.objects.filter(id__in=one).update(compared_through=0)


def _merge(session: Session, other: Session) -> None:
    log = list(heapq.merge(_log(session), _log(other), key=lambda said: said.created_at))
    latest = max(session, other, key=lambda each: each.last_message_at)
    session.last_message_at, session.closed_at = latest.last_message_at, latest.closed_at
    session.window_tokens = latest.window_tokens or session.window_tokens or other.window_tokens
    session.trimmed |= other.trimmed
    _fill(session, log)
    other.delete()


def _split(session: Session, other_id: UUID) -> None:
    """The row stays with whoever's words arrived first, as it would in any backup that has it."""
    log = _log(session)
    session.end_user_id = session.messages.earliest("received_at", "position").end_user_id
    session.save(update_fields=["end_user"])
    leaving = [said for said in log if said.end_user_id != session.end_user_id]
    other = Session.objects.create(
        id=other_id,
        end_user_id=leaving[0].end_user_id,
        external_id=session.external_id,
        window_tokens=session.window_tokens,
        closed_at=session.closed_at,
        trimmed=session.trimmed,
    )
    _fill(other, leaving)
    _fill(session, [said for said in log if said.end_user_id == session.end_user_id])
    date_by_messages([session, other])


def _log(session: Session) -> list[_Said]:
    failed = session.failed_batches.filter(work=FailedBatch.Work.EXTRACTION)
    read_through = min([session.extracted_through, *(batch.after for batch in failed)])
    rows = session.messages.order_by("position").values_list(*_Said._fields[:-1])
    return [_Said._make((*row, row[2] <= read_through)) for row in rows]


def _fill(session: Session, log: Sequence[_Said]) -> None:
    """Make these messages the session's, in this order."""
    moves = {
        said.id: position
        for position, said in enumerate(log, 1)
        if (said.session_id, said.position) != (session.id, position)
    }
    aside = F("position") + session.last_position + len(log)  # No two may share a position.
    session.messages.filter(id__in=list(moves)).update(position=aside)
    select_values(_PLACE, session=session.id, ids=list(moves), positions=list(moves.values()))
    place_in(session.id, moves)
    session.last_position = len(log)
    read = takewhile(lambda said: said.is_read, log)
    scheduling.start_over(session, read_through=len(list(read)))
