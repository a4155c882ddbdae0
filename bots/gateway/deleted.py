"""Keeping a client's own copy of a chat from bringing back what was deleted.

Often nothing is left to compare it with, and it may come under any session id. So once anything
of a customer's has been erased or deleted, only what they have plainly said since is stored.
"""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import NamedTuple

from django.db.models import Max
from rest_framework.serializers import ValidationError

from bots.gateway.alignment import Key, is_alike, last_questions_start
from conversations.models import Message, Session
from conversations.rewording import reworded
from conversations.turns import Body, text_of
from language.redactor import Redactor
from tenants.api.fields import Time
from tenants.models import AuditEvent
from tenants.people import PARTINGS, ids_of

ERASURE, DELETION, PURGE = "person.erased", "session.deleted", "session.purged"
REDACTIONS = {"memory.deleted", "words.forgotten"}


class Doubt(NamedTuple):
    """Which of a client's messages may be from before a deletion."""

    until: int = 0  # None before this place is stored.
    old: Sequence[Body] = ()  # Those before anything that the log has, for the model alone.
    is_of_whole_turn: bool = False  # Even the question that is being answered may be.

    def cleared(self, body: Body) -> Body:
        """The bot's model is shown the old messages, and may repeat them."""
        if not self.old or body["role"] != "assistant":
            return body
        told = Redactor(text_of(each) for each in self.old if each["role"] != "assistant")
        return reworded(body, partial(told.redact, answer=True))


NO_DOUBT = Doubt()


def doubt_about(
    session: Session, logged: list[Key], sent: list[Body], new: list[int], times: list[object]
) -> Doubt:
    """`times` has what the client gave for each message's `created_at`."""
    keys = list(map(Key.of, sent))
    # Messages ahead of `until` may be old, and those ahead of `before` precede all of the log.
    if since := _said_since(logged, keys):
        until, before = min(since[-1] + 1, len(keys) - 1), since[0]
    elif _is_only_news(logged, keys):
        return NO_DOUBT
    else:
        until = before = len(keys) - keys[-1].is_question
    if set(keys[:before]) <= set(logged) and not (new and new[0] < until):
        return NO_DOUBT
    losses = _losses(session)
    if not (session.trimmed or losses.keys() - {PURGE}):
        return NO_DOUBT

    # The first message that is dated after the latest loss is new, and so is all that follows it.
    fresh = _first_after(max(losses.values(), default=session.created_at), times)
    if losses and losses.keys() <= REDACTIONS and keys[-1].is_question:
        fresh = min(fresh, _first_unredacted(session, keys))
    until, before = min(until, fresh), min(before, fresh)
    # The history of a session that itself lost words is not shown to the model either.
    is_shown = not (session.trimmed or set(keys[:before]) <= set(logged))
    return Doubt(until, sent[:before] if is_shown else [], is_of_whole_turn=before == len(keys))


def _is_only_news(logged: list[Key], keys: list[Key]) -> bool:
    """Whether this client resends nothing. If it did, it would resend what was said here too."""
    if keys[0].role == "tool":
        return any(set(keys[0].calls) <= set(key.calls) for key in logged if key.calls)
    if not (any(key.is_answer for key in logged) and all(key.is_question for key in keys)):
        return False
    asked = [key for key in logged if key.is_question]
    return not (len(asked) == 1 and is_alike(asked[0], keys[-1]))  # Unless it has reworded that.


def _said_since(logged: list[Key], keys: list[Key]) -> list[int]:
    """The places of messages that this session has, so that whatever follows them is later."""
    # An answer may be a stock phrase that was said before the deletion too.
    known = set(logged)
    places = [n for n, key in enumerate(keys) if key in known and (n == 0 or not key.is_answer)]
    # Beyond the log's own end, a message that it has is one that the customer has said again.
    end = next((key for key in reversed(logged) if not key.is_answer), None)
    last = max((n for n in places if keys[n] == end), default=len(keys))
    return [n for n in places if n <= last]


def _losses(session: Session) -> dict[str, datetime]:
    """When the customer last lost words, in each way that they have."""
    actions = {*REDACTIONS, DELETION, PURGE, *PARTINGS}
    keys = list(ids_of(session.end_user))
    events = AuditEvent.objects.filter(end_user_id__in=keys, action__in=actions)
    latest = events.values_list("action").annotate(at=Max("created_at")).order_by("at")
    # An undone link takes sessions away, as a deletion does.
    losses = {DELETION if action in PARTINGS else action: at for action, at in latest}
    erased_at = session.end_user.erased_at
    return losses | {ERASURE: erased_at} if erased_at else losses


def _first_after(loss: datetime, times: list[object]) -> int:
    for place, time in enumerate(times):
        with suppress(ValidationError):  # Clients have fields of their own by this name.
            if time and Time().run_validation(time) > loss:
                return place
    return len(times)


def _first_unredacted(session: Session, keys: list[Key]) -> int:
    """Of the customer's last run of messages. A redaction leaves the log to compare them with."""
    redacted = Message.objects.filter(end_user=session.end_user_id, redaction__isnull=False)
    old = set(map(Key.of, redacted.filter(role="user").values_list("body", flat=True)))
    return max([last_questions_start(keys), *(n + 1 for n, key in enumerate(keys) if key in old)])
