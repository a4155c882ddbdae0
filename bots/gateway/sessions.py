"""Finding the session of a client that names none."""

from collections.abc import Sequence
from datetime import timedelta
from uuid import uuid4

from django.db.models import F
from django.utils import timezone

from bots.gateway.alignment import Key
from conversations.log import masked
from conversations.models import Message, Session
from conversations.turns import Body
from tenants.people import id_of

PREFIX = "auto-"
SILENCE = timedelta(minutes=30)  # After this, a message with no history begins another session.
SESSIONS, MESSAGES = 10, 8  # How many of the latest are compared with a history.


def find_session(user_id: str, chat: Sequence[Body]) -> str | None:
    """The one that the client's history belongs to, or else the one that is still going on."""
    ours = Session.objects.filter(end_user=id_of(user_id), external_id__startswith=PREFIX)
    latest = list(ours.order_by("-last_message_at")[:SESSIONS])
    going_on = [
        session
        for session in latest[:1]
        if not session.closed_at and timezone.now() - session.last_message_at < SILENCE
    ]
    found = going_on if going_on == latest else _sharing(latest, chat) or going_on
    return found[0].external_id if found else None


def new_session_id() -> str:
    return f"{PREFIX}{uuid4().hex}"


def _sharing(sessions: list[Session], chat: Sequence[Body]) -> list[Session]:
    """Those that end with two or more messages of the history, the likeliest first."""
    history = set(map(Key.of, masked(chat[-MESSAGES - 1 : -1])))
    if len(history) < 2:
        return []
    ends = Message.objects.filter(
        session__in=sessions, position__gt=F("session__last_position") - MESSAGES
    )
    shared: dict[object, set[Key]] = {session.id: set() for session in sessions}
    for session_id, body in ends.values_list("session_id", "body"):
        shared[session_id] |= history & {Key.of(body)}
    sharing = [session for session in sessions if len(shared[session.id]) > 1]
    return sorted(sharing, key=lambda session: -len(shared[session.id]))
