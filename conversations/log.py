"""Appending to the raw log."""

from collections.abc import Collection, Iterable, Sequence
from copy import copy
from datetime import datetime
from typing import Any, NamedTuple

from django.db import transaction
from django.utils.timezone import now

from conversations import scheduling
from conversations.models import Message, Session
from conversations.turns import PROMPT_ROLES, Body, text_of, tokens_of
from language.secrets import MEMORY, Masker, could_be_same
from search import index
from search.models import Source
from tenants import prepared
from tenants.errors import Refused, invalid
from tenants.masking import masker
from tenants.models import EndUser, ErasureMark
from tenants.people import (
    claim_end_user,
    erasure_times,
    ids_of,
    is_replay,
    links_of,
    lock_owner_of,
    person_hash,
    refuse_replay,
)
from tenants.scope import select_values
from tenants.text import storable

OUR_FIELDS = ("id", "created_at", "metadata")  # What a posted message has beside OpenAI's fields.
SPOKEN_FIELDS = ("content", "text", "refusal", "reasoning_content")

_BODIES = """
    SELECT body FROM conversations_message
    WHERE (tenant_id = %(tenant)s) IS TRUE AND session_id = %(session)s AND position > %(after)s
    ORDER BY position
"""


class Appended(NamedTuple):
    session: Session
    messages: list[Message]  # One for each that was posted, whether stored now or before.
    stored: int


@transaction.atomic
def append_messages(
    user_id: str,
    session_id: str,
    messages: Sequence[dict[str, Any]],
    window_tokens: int | None = None,
) -> Appended:
    """Add OpenAI-format messages to a session, skipping those whose `id` it already has."""
    session = open_session(claim_end_user(user_id), session_id)
    if window_tokens:
        session.window_tokens = window_tokens
        session.save(update_fields=["window_tokens"])
    return append_to(session, messages)


def append_to(session: Session, messages: Sequence[dict[str, Any]]) -> Appended:
    """Like `append_messages`, for a caller that holds the customer's lock."""
    ids = [message["id"] for message in messages if message.get("id") is not None]
    is_known = "session_id = %(session)s AND external_id = ANY(%(ids)s::text[])"
    stored = prepared.load(Message, is_known, session=session.id, ids=ids) if ids else []
    # If two linked ids each used a message's id, it means the caller's own.
    own_last = sorted(stored, key=lambda m: (m.came_under or m.end_user_id) == session.opened_as)
    known = {message.external_id: message for message in own_last}
    chat = _masker_after(_latest_bodies(session))
    # A linked id may have deleted a session of its own by this name.
    may_be_marked = session.trimmed or session.end_user.is_linked
    deleted_at = _deleted_at(session.end_user, session.external_id) if may_be_marked else None

    posted, new = [], []
    for number, message in enumerate(messages):
        draft = _draft(session, message, chat)
        field = f"messages.{number}.created_at"
        refuse_replay(session.end_user, draft.created_at, field)
        if is_replay(draft.created_at, deleted_at):
            reason = "This session was deleted after that time, so the message is refused."
            raise invalid(field, reason, "deleted")
        if (last := known.get(draft.external_id)) is None:
            last = draft
            session.last_position = draft.position = session.last_position + 1
            new.append(draft)
            if draft.external_id is not None:
                known[draft.external_id] = draft
        elif last.role != draft.role or not any(
            could_be_same(text_of(last.body), text_of(body)) for body in (draft.body, message)
        ):
            raise Refused(
                f"messages.{number}.id: A different message of this session has this id.",
                "id_in_use",
            )
        posted.append(last)

    if new:
        for each in new:  # So that an import can tell which came from one source.
            each.received_at = new[0].received_at
        prepared.insert(new)
        index_messages((message, message.body) for message in new)
        scheduling.note_messages(session, new)
    return Appended(session, posted, len(new))


def open_session(end_user: EndUser, session_id: str) -> Session:
    """A locked customer's session, made if it is new."""
    named = "end_user_id = %(owner)s AND external_id = %(name)s"
    if not (found := prepared.load(Session, named, owner=end_user.id, name=session_id)):
        trimmed = _deleted_at(end_user, session_id) is not None
        found = [Session(end_user=end_user, external_id=session_id, trimmed=trimmed)]
        prepared.insert(found)
    [session] = found
    session.end_user = end_user
    session.opened_as = end_user.claimed_as or end_user.id
    return session


def reopen_session(opened: Session) -> Session | None:
    """Lock it again in a later transaction. None if it is gone, or no longer that id's."""
    session = copy(opened)
    try:
        session.end_user = end_user = lock_owner_of(session)
    except Session.DoesNotExist:
        return None
    return session if session.opened_as in ids_of(end_user) else None


def mark_deleted(end_user: EndUser, sessions: Iterable[Session], at: datetime) -> list[str]:
    """The marks tell a new session of the same id not to take a resent history."""
    user_ids = ids_of(end_user).values()
    return _mark({(each, session.external_id) for session in sessions for each in user_ids}, at)


def mark_erased(end_user: EndUser, at: datetime) -> list[str]:
    """Mark all their sessions, under their main id and under those that each was used with."""
    names = end_user.sessions.values_list("external_id", flat=True)
    sessions = {(end_user.external_id, name) for name in names}
    if end_user.is_linked:
        user_ids, log = ids_of(end_user), Message.objects.filter(end_user=end_user)
        used = log.values_list("came_under", "session__external_id").distinct()
        sessions |= {(user_ids[key or end_user.id], name) for key, name in used}
    return _mark(sessions, at)


def _mark(sessions: Iterable[tuple[str, str]], at: datetime) -> list[str]:
    hashes = [session_hash(user_id, session_id) for user_id, session_id in sessions]
    marks = [ErasureMark(person_hash=each, erased_at=at) for each in hashes]
    ErasureMark.objects.bulk_create(marks, batch_size=2000)
    return hashes


def session_hash(user_id: str, session_id: str) -> str:
    """What stands for a deleted session. No id holds a NUL, so it is no person's hash."""
    return person_hash(f"{user_id}\0{session_id}")


def deletion_times(sessions: Collection[tuple[str, str]]) -> dict[tuple[str, str], datetime]:
    """When each (user id, session id) was last deleted, under that id or one linked with it."""
    links = links_of({user_id for user_id, _ in sessions})
    linked = {user_id: list(ids_of(link.end_user).values()) for user_id, link in links.items()}
    marks = {
        session_hash(each, session_id): (user_id, session_id)
        for user_id, session_id in sessions
        for each in linked.get(user_id, [user_id])
    }
    return erasure_times(marks)


def _deleted_at(end_user: EndUser, session_id: str) -> datetime | None:
    marks = (session_hash(user_id, session_id) for user_id in ids_of(end_user).values())
    return erasure_times(dict.fromkeys(marks, session_id)).get(session_id)


def masked(
    messages: Iterable[dict[str, Any]],
    *,
    after: Body | Sequence[Body] | None = None,
    keep_passwords: bool = False,
) -> list[Body]:
    """Messages as they may be stored or sent to a model. `after` is what was said before them.

    Only the bot's own model, which may have asked for one, is sent them with `keep_passwords`.
    """
    chat = _masker_after([after] if isinstance(after, dict) else after or (), keep_passwords)
    return [mask_turn(chat, message) for message in messages]


def mask_turn(chat: Masker, message: dict[str, Any]) -> Body:
    """The body of a chat's next message."""
    role = message.get("role", "")

    def mask_fields(fields: Body) -> Body:
        return {
            name: chat.mask(value, role, keys=() if name in SPOKEN_FIELDS else (name,))
            for name, value in fields.items()
        }

    body = storable({name: value for name, value in message.items() if name not in OUR_FIELDS})
    if isinstance(parts := body.get("content"), list):
        body = mask_fields(body | {"content": None}) | {"content": list(map(mask_fields, parts))}
    else:
        body = mask_fields(body)
    _hear(chat, body)
    return body


def _latest_bodies(session: Session) -> list[Body]:
    after = session.last_position - MEMORY
    return select_values(_BODIES, session=session.id, after=after) if session.last_position else []


def _masker_after(earlier: Sequence[Body], keep_passwords: bool = False) -> Masker:
    chat = masker(keep_passwords=keep_passwords)
    for body in earlier[-MEMORY:]:
        _hear(chat, body)
    return chat


def _hear(chat: Masker, body: Body) -> None:
    if (role := body.get("role", "")) not in PROMPT_ROLES:
        chat.hear(text_of(body), role)


def index_messages(messages: Iterable[tuple[Message, Body]]) -> None:
    """Make messages searchable by the body given for each: its own, or its redaction's."""
    index.add(
        [
            index.Item(
                source=Source.MESSAGES,
                id=message.id,
                end_user_id=message.end_user_id,
                text=text,
                label="" if message.role == "tool" else body.get("name") or "",
                created_at=message.created_at,
                thread=message.session_id,
                position=message.position,
            )
            for message, body in messages
            if message.role not in PROMPT_ROLES and (text := text_of(body).strip())
        ]
    )


def _draft(session: Session, message: dict[str, Any], chat: Masker) -> Message:
    body = mask_turn(chat, message)
    said_at = message.get("created_at") or now()
    offset = said_at.utcoffset() if message.get("created_at") else None
    return Message(
        end_user_id=session.end_user_id,
        came_under=None if session.opened_as == session.end_user_id else session.opened_as,
        session=session,
        external_id=message.get("id"),
        role=body["role"],
        body=body,
        tokens=tokens_of(body),
        metadata=chat.mask(message.get("metadata") or {}),
        # A wrong clock must not outrank all that follows, or escape retention.
        created_at=min(said_at, now()),
        utc_offset=None if offset is None else int(offset.total_seconds()),
    )
