"""Importing past conversations."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from itertools import accumulate
from typing import Any
from uuid import UUID

from django.db.models import F, Q
from django.utils.translation import gettext as _

from compliance.models import Import
from compliance.traces import hide_again
from conversations.api.shapes import PostedMessage
from conversations.log import append_to, deletion_times, open_session
from conversations.models import Message
from conversations.ordering import date_by_messages, move_back
from conversations.scheduling import close_session
from conversations.turns import text_of
from imports.known import Log, Said, judge_times
from imports.records import Findings, Row, batches, grouped
from tenants.api.fields import ExternalId
from tenants.models import EndUser
from tenants.people import is_replay
from tenants.scope import current_tenant

DAILY = "day-"  # Begins the id of a session that follows from the day.


class MessageRow(PostedMessage):
    user_id = ExternalId()
    session_id = ExternalId()


def session_of(said_at: datetime | None, chat: str) -> str:
    """An id for a message's session, where the file has none."""
    if said_at:
        return f"{DAILY}{said_at.astimezone(current_tenant().zone).date()}"
    return chat and f"chat-{chat}"


def find_new(rows: Sequence[Row], findings: Findings) -> list[Row]:
    """The messages that are not stored yet, with each conversation's in the order of saying."""
    sessions = grouped(rows, lambda row: (row.user_id or "", row.fields["session_id"]))
    deleted = deletion_times(sessions)
    refused = {fault.line for fault in findings.faults}  # An erasure marks its sessions too.
    for key, deleted_at in deleted.items():
        for row in sessions[key]:
            if row.line not in refused and is_replay(row.said_at, deleted_at):
                message = _("This conversation was deleted, and an import cannot bring it back.")
                findings.fault(row.line, message, "session_id", key[1])

    stored = _stored(sessions)
    new_rows: list[Row] = []
    for (user_id, pool), keys in grouped(sessions, lambda key: (key[0], _pool(key[1]))).items():
        log = Log(stored[user_id, pool])
        own = grouped(stored[user_id, pool], lambda said: said.session_id)
        for key in keys:
            session = _in_order(sessions[key], findings)
            new_rows += _placed(_paired(session, own[key[1]], log, findings), own[key[1]])
    return new_rows


def store(end_user: EndUser | None, rows: Sequence[Row], record: Import) -> Iterator[list[UUID]]:
    assert end_user
    sessions, messages = [], []
    for session_id, chat in grouped(rows, lambda row: row.fields["session_id"]).items():
        sessions.append(session := open_session(end_user, session_id))
        for batch in batches(chat):
            appended = append_to(session, [_message(row) for row in batch])
            messages += appended.messages
            yield [message.id for message in appended.messages]
        move_back(session, [row.follows for row in chat])
        close_session(session)
    hide_again(end_user, messages)
    date_by_messages(sessions)
    first = min((row.said_at for row in rows if row.said_at), default=end_user.created_at)
    if first < end_user.created_at:
        record.keep_values(end_user, ["created_at"])
        EndUser.objects.filter(id=end_user.id).update(created_at=first)


def _pool(session_id: str) -> str:
    """Where a session's messages may be stored. Days begin at another hour in another zone."""
    return DAILY if session_id.startswith(DAILY) else session_id


def _stored(sessions: Collection[tuple[str, str]]) -> dict[tuple[str, str], list[Said]]:
    pools = {_pool(session_id) for _user_id, session_id in sessions}
    within = Q(session__external_id__in=pools)
    if DAILY in pools:
        within |= Q(session__external_id__startswith=DAILY)
    messages = Message.objects.filter(
        within, end_user__external_id__in={user_id for user_id, _id in sessions}
    ).values(
        *("external_id", "position", "role", "body", "created_at", "received_at", "utc_offset"),
        user=F("end_user__external_id"),
        chat=F("session__external_id"),
    )
    stored = defaultdict(list)
    for message in messages.order_by("position").iterator():
        stored[message["user"], _pool(message["chat"])].append(
            Said(
                role=message["role"],
                text=text_of(message["body"]),
                time=message["created_at"],
                offset=message["utc_offset"] or 0,
                id=message["external_id"],
                session_id=message["chat"],
                position=message["position"],
                received_at=message["received_at"],
            )
        )
    return stored


def _in_order(session: list[Row], findings: Findings) -> list[Row]:
    times = [row.said_at for row in session if row.said_at]
    if len(times) < len(session):
        for row in session:
            if times and not row.said_at:
                message = _("Give a time for every message of a conversation, or for none.")
                findings.fault(row.line, message, "created_at")
        return session
    # In a file that lists the newest first, so do the messages of any one minute.
    if times[0] > times[-1] and times == sorted(times, reverse=True):
        session = session[::-1]
    return sorted(session, key=lambda row: row.fields["created_at"])


def _paired(
    session: list[Row], stored: list[Said], log: Log, findings: Findings
) -> list[tuple[Row, Said | None]]:
    """Each row, with its message if that is stored: known by its id, or else by what it says."""
    by_id = {said.id: said for said in stored if said.id}
    judge_times(sayings := list(map(_said, session)))
    pairs = []
    for row, said in zip(session, sayings, strict=True):
        if said.id and (known := by_id.get(said.id)):
            log.set_aside(known)
            if not said.has_words_of(known):
                message = _("A different message of this session has this id.")
                findings.fault(row.line, message, "id", said.id)
        else:
            known = log.take(said)
        if said.id:
            by_id.setdefault(said.id, said)
        pairs.append((row, known))
    return pairs


def _placed(pairs: list[tuple[Row, Said | None]], stored: list[Said]) -> list[Row]:
    """The new rows, each with the position of the stored message that it follows.

    A row stays between the stored messages that it stands between in the file. There, time decides.
    """
    if not stored:
        return [row for row, known in pairs if not known]
    places = {said: place for place, said in enumerate(stored)}
    ends = list(
        accumulate((places.get(known, len(stored)) for _row, known in reversed(pairs)), min)
    )
    # Of two exports that meet within one minute, the one that begins earlier goes first.
    times = [said.time for said in stored if said.time]
    span = pairs[0][0].said_at, pairs[-1][0].said_at
    bisect = bisect_left if all(span) and span < (times[0], times[-1]) else bisect_right

    rows, place = [], 0
    for (row, known), end in zip(pairs, reversed(ends), strict=True):
        if known in places:
            place = max(place, places[known] + 1)
        elif not known:
            end = max(place, end)
            place = bisect(times, row.said_at, place, end) if row.said_at else end
            rows.append(row._replace(follows=stored[place - 1].position if place else 0))
    return rows


def _said(row: Row) -> Said:
    offset = row.said_at and row.said_at.utcoffset()
    return Said(
        role=row.fields["role"],
        text=text_of(row.fields),
        time=row.said_at,
        offset=int(offset.total_seconds()) if offset else 0,
        id=row.fields.get("id"),
    )


def _message(row: Row) -> dict[str, Any]:
    return {name: value for name, value in row.fields.items() if name != "session_id"}
