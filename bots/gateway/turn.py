"""Recording the two halves of a turn: what the client sent, and what the model answered."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction

from bots.gateway.alignment import Key, align
from conversations.log import append_to, masked, open_session
from conversations.models import Message, Session
from conversations.redaction import show_only
from conversations.turns import PROMPT_ROLES, Body
from memory.lifecycle import archive, resting_on
from memory.models import Status
from tenants.audit import SYSTEM
from tenants.people import bump_revision, claim_end_user, lock_end_user

# Enough of the log to hold the open turn, for a client that sends no history to compare.
OPEN_TURN = 100


@dataclass(frozen=True)
class OpenTurn:
    session: Session
    messages: list[Body]  # From the customer's latest words on, with any tool calls and results.
    earlier: int  # The position of the last message before those.


@transaction.atomic
def open_turn(user_id: str, session_id: str, chat: Sequence[Body]) -> OpenTurn:
    """Store what is new in a client's messages, and return the turn that awaits an answer."""
    end_user = claim_end_user(user_id)
    session = open_session(end_user, session_id)
    sent = masked(chat)
    keys = [Key.of(body) for body in sent]
    log = _standing_messages(session, whole=any(key.is_answer for key in keys))

    # Many clients keep an answer and leave out the tool calls that led to it.
    resent = set(keys)
    logged = ((message, Key.of(message.body)) for message in log)
    compared = [(message, key) for message, key in logged if not key.calls or key in resent]
    known, kept = align([key for _, key in compared], keys)
    if (kept < len(compared) or known == len(keys)) and not end_user.on_hold:
        standing = log.index(compared[kept - 1][0]) + 1
        _retract(session, log[standing:])
        del log[standing:]
    if session.trimmed:  # The client's history may hold what was erased or purged.
        known = max(known, max((n for n, key in enumerate(keys) if key.role == "user"), default=0))
    log += append_to(session, sent[known:]).messages

    start = _turn_start([message.body for message in log])
    if end_user.on_hold:
        return OpenTurn(session, sent[_turn_start(sent) :], 0)
    bodies = [body for message in log[start:] if (body := message.visible_body)]
    return OpenTurn(session, bodies, log[start].position - 1)


@transaction.atomic
def close_turn(turn: OpenTurn, reply: Body | None) -> None:
    """Store the model's whole reply, unless the person or the session went while it thought."""
    end_user = lock_end_user(turn.session.end_user_id)
    session = end_user and end_user.sessions.filter(id=turn.session.id).first()
    if not (end_user and session and reply):
        return
    if session.last_position > turn.session.last_position and not end_user.on_hold:
        since = list(session.messages.filter(position__gt=turn.session.last_position))
        if all(message.role == "assistant" for message in since):
            _retract(session, since)  # Two attempts at one turn overlapped, and this one is later.
    append_to(session, [reply])


def _standing_messages(session: Session, *, whole: bool) -> list[Message]:
    messages = session.messages.exclude(role__in=PROMPT_ROLES).select_related("redaction")
    if not whole:
        messages = messages.filter(position__gt=session.last_position - OPEN_TURN)
    return [message for message in messages.order_by("position") if message.visible_body]


def _turn_start(bodies: Sequence[Body]) -> int:
    """Where the customer's last run of messages begins."""
    start = max((n for n, body in enumerate(bodies) if body["role"] == "user"), default=0)
    while start > 0 and bodies[start - 1]["role"] == "user":
        start -= 1
    return start


def _retract(session: Session, messages: list[Message]) -> None:
    """Hide messages that the client has replaced, and archive what was learnt from them alone."""
    if not messages:
        return
    show_only(dict.fromkeys(messages))
    session.refresh_from_db()  # Its summary may have been rewound.
    for memory in resting_on(messages).filter(status=Status.ACTIVE):
        archive(memory, actor=SYSTEM)
    bump_revision(session.end_user_id)
