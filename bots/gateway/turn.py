"""Recording the two halves of a turn: what the client sent, and what the model answered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple
from uuid import UUID

from django.db import transaction

from bots.gateway.alignment import Key, align, last_questions_start
from bots.gateway.deleted import Doubt, doubt_about
from bots.gateway.passwords import as_logged, with_passwords
from bots.gateway.sessions import find_session, new_session_id
from conversations.deletion.redaction import show_only
from conversations.log import append_to, masked, open_session, reopen_session
from conversations.models import Message, Session
from conversations.turns import PROMPT_ROLES, Body, text_of
from language.secrets import MEMORY
from memory.lifecycle import archive, resting_on
from memory.models import Status
from tenants.audit import SYSTEM
from tenants.people import bump_revision, claim_end_user
from tenants.scope import select

# Enough of the log to hold the open turn, for a client that sends no history to compare.
OPEN_TURN = 100

_NOT_RETRACTED = f"""
    SELECT message.id, position, role, message.body, redaction.body AS redacted
    FROM conversations_message message
    LEFT JOIN conversations_redaction redaction ON redaction.message_id = message.id
    WHERE message.tenant_id = %(tenant)s AND session_id = %(session)s AND position > %(after)s
        AND role NOT IN {PROMPT_ROLES} AND (redaction.id IS NULL OR redaction.body IS NOT NULL)
    ORDER BY position
"""


class Logged(NamedTuple):
    """A message with its original words, which are what a client resends."""

    id: UUID
    position: int
    role: str
    body: Body
    redacted: Body | None = None


@dataclass(frozen=True)
class OpenTurn:
    """What the model is sent: `opening`, the log through `earlier`, and then `messages`."""

    session: Session
    doubt: Doubt
    queued: bool  # Whether an earlier question may still be getting its answer.
    opening: Sequence[Body] = ()  # Of the client's own history, where the log cannot stand for it.
    earlier: int = 0
    messages: Sequence[Body] = ()  # From the customer's latest words on, with any tool calls.
    query: str = ""
    before: Sequence[Body] = ()  # What was said before those, which may have asked for a password.


@transaction.atomic
def open_turn(
    user_id: str, session_id: str | None, chat: Sequence[Body], *, compacted: bool = False
) -> OpenTurn:
    """Store what is new in a client's messages, and return the turn that awaits an answer."""
    end_user = claim_end_user(user_id)
    session = open_session(end_user, session_id or find_session(user_id, chat) or new_session_id())
    has_history = any(body["role"] == "assistant" for body in chat)
    after = 0 if has_history else session.last_position - OPEN_TURN
    log = select(Logged, _NOT_RETRACTED, session=session.id, after=after)
    logged = [Key.of(message.body) for message in log]
    # A bare number is masked or not by the question before it, which the client may not resend.
    said = [] if has_history else [message.body for message in log]
    sent = as_logged(masked(chat, after=said), logged)

    new, replaced = align(logged, list(map(Key.of, sent)), compacted=compacted)
    if new and sent[new[0]]["role"] == "user":
        new = [*_wrongly_retracted(session, logged, sent[: new[0]]), *new]
    doubt = doubt_about(session, logged, sent, new, [body.get("created_at") for body in chat])
    if replaced and not end_user.on_hold:
        gone = {log[n].id for n in replaced}
        _retract(session, list(session.messages.filter(id__in=gone)))
        log = [message for message in log if message.id not in gone]
    added = append_to(session, [doubt.cleared(sent[n]) for n in new if n >= doubt.until]).messages
    turn = OpenTurn(session, doubt, bool(added and log) and log[-1].role == added[0].role == "user")
    log += [Logged(message.id, message.position, message.role, message.body) for message in added]

    start = _turn_start(sent)
    is_held = end_user.on_hold and sent[start]["role"] == "user"
    if not (is_held or doubt.is_of_whole_turn or 0 < len(doubt.old) < start):
        return _from_log(turn, log, chat)
    # The log may not be read, or lacks a part of this chat. The client's own history stands in.
    before = [*said, *sent[:start]]
    return replace(
        turn,
        opening=[] if session.trimmed else sent[:start],
        messages=masked(chat[start:], after=before, keep_passwords=True),
        query=query_of(sent),
        before=before,
    )


@transaction.atomic
def close_turn(turn: OpenTurn, reply: Body | None) -> None:
    """Store the model's whole reply, unless the person or the session went while it thought."""
    session = reopen_session(turn.session)
    if not (session and reply) or turn.doubt.is_of_whole_turn:
        return
    end_user = session.end_user
    if session.last_position > turn.session.last_position and not (turn.queued or end_user.on_hold):
        since = list(session.messages.filter(position__gt=turn.session.last_position))
        if all(message.role == "assistant" for message in since):
            _retract(session, since)  # Two attempts at one turn overlapped, and this one is later.
    # Beside the customer's own words, the echo of a password is known exactly.
    *_, reply = masked([*turn.messages, reply], after=turn.before)
    append_to(session, [turn.doubt.cleared(reply)])


def query_of(bodies: Sequence[Body]) -> str:
    """The customer's last run of messages."""
    return "\n".join(text_of(b) for b in bodies[_turn_start(bodies) :] if b["role"] == "user")


def _wrongly_retracted(session: Session, logged: list[Key], history: list[Body]) -> list[int]:
    """Questions that were hidden as edited, which the client turns out to have kept."""
    lacking = {Key.of(body): n for n, body in enumerate(history) if body["role"] == "user"}
    if not (unknown := lacking.keys() - set(logged)):
        return []
    hidden = session.messages.filter(redaction__isnull=False, redaction__body__isnull=True)
    kept = unknown & set(map(Key.of, hidden.values_list("body", flat=True)))
    return sorted(lacking[key] for key in kept)


def _from_log(turn: OpenTurn, log: list[Logged], chat: Sequence[Body]) -> OpenTurn:
    present = log[_turn_start([message.body for message in log]) :]
    if chat[-1]["role"] == "user":
        # A message that failed, perhaps for its size, is history now and no part of this turn.
        present = [message for message in present if message.role == "user"][-len(chat) :]
    past = log[: log.index(present[0])] if present else log
    before = [message.body for message in past[-MEMORY:]]
    bodies = [message.redacted or message.body for message in present]
    return replace(
        turn,
        opening=turn.doubt.old,
        earlier=_last_usable(past),
        messages=with_passwords(bodies, chat, after=before),
        query=query_of(bodies),
        before=before,
    )


def _turn_start(bodies: Sequence[Body]) -> int:
    return last_questions_start([Key(body["role"], "") for body in bodies])


def _last_usable(history: Sequence[Logged]) -> int:
    """Its last position, short of tool calls that were given up on, which models refuse."""
    answered: set[str] = set()
    for message in reversed(history):
        calls = Key.of(message.body).calls
        if message.role != "tool":
            return message.position if answered.issuperset(calls) else message.position - 1
        answered.update(calls)
    return 0


def _retract(session: Session, messages: list[Message]) -> None:
    """Hide messages that the client has replaced, and archive what was learnt from them alone."""
    show_only(dict.fromkeys(messages))
    session.refresh_from_db()  # Its summary may have been rewound.
    for memory in resting_on(messages).filter(status=Status.ACTIVE):
        archive(memory, actor=SYSTEM)
    bump_revision(session.end_user_id)
