"""What the tenant's retention policy makes due, and doing a bounded batch of it."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Greatest
from django.utils import timezone

from compliance.models import PolicyChange
from conversations.deletion.purging import purge_memories, purge_messages
from conversations.models import Message
from memory.drafts import lifetime
from memory.indexing import update_standing
from memory.lifecycle import archive, expire, lock_owner
from memory.models import Memory, MemoryType, Status
from tenants.audit import SYSTEM
from tenants.holds import HELD
from tenants.models import AuditEvent, EndUser
from tenants.scope import current_tenant

TASK = "compliance.tasks.apply_retention"
BATCH = 200
TIME_TO_APPLY = timedelta(hours=1)  # A change may still have been on its way when a hold began.
# An import brings old statements, and a repeat renews one, so idleness counts from the later.
WRITTEN_AT = Greatest("created_at", "last_said_at")


class Rule(NamedTuple):
    due: QuerySet[Any]
    apply: Callable[[list[Any]], None]  # To rows of one owner, who is locked.


def rules() -> dict[str, Rule]:
    """The rules that the policy switches on, by the name under which a preview counts them."""
    policy, now = current_tenant(), timezone.now()
    memories = Memory.objects.exclude(HELD)
    found = {"expire": Rule(memories.filter(status=Status.ACTIVE, expires_at__lte=now), _expire)}
    if days := policy.archive_idle_days:
        idle = memories.alias(touched_at=Greatest(WRITTEN_AT, "last_accessed_at")).filter(
            Status.ACTIVE.now(),
            ~Q(type=MemoryType.CONSTRAINT),
            pinned=False,
            touched_at__lt=_ago(days),
            importance__lt=policy.archive_below_importance,
        )
        found["archive"] = Rule(idle, _archive)
    if days := policy.purge_archived_days:
        archived = memories.filter(status=Status.ARCHIVED, valid_until__lt=_ago(days))
        found["purge_archived"] = Rule(archived, purge_memories)
    if days := policy.purge_versions_days:
        ended = Q(status__in=[Status.SUPERSEDED, Status.COMPLETED], valid_until__lt=_ago(days))
        lapsed = Status.EXPIRED.now() & Q(expires_at__lt=_ago(days))
        found["purge_versions"] = Rule(memories.filter(ended | lapsed), purge_memories)
    if policy.purge_transcripts_days:
        read = Q(position__lte=F("session__extracted_through")) | Q(
            session__unread_tokens=0, session__due_at=None
        )
        found["purge_messages"] = Rule(old_messages().filter(read), purge_messages)
    return found


def old_messages() -> QuerySet[Message]:
    """Those that the policy destroys, as soon as extraction has read them."""
    if not (days := current_tenant().purge_transcripts_days):
        return Message.objects.none()
    # By whole days, since each purge makes a session that goes on owe its summary again.
    midnight = _ago(days).replace(hour=0, minute=0, second=0, microsecond=0)
    return Message.objects.filter(~HELD, created_at__lt=midnight)


def off_lifetime(memory_type: str) -> QuerySet[Memory]:
    """Live memories that follow the policy, but whose expiry is not the one that it now gives."""
    following = _following(memory_type).filter(Status.ACTIVE.now(), ~HELD)
    if span := lifetime(memory_type):
        return following.filter(Q(expires_at=None) | ~Q(expires_at=F("last_said_at") + span))
    return following.exclude(expires_at=None)


def catch_up(end_user: EndUser, *, held_since: datetime) -> None:
    """Give a locked customer, on their release, the lifetimes that were set during their hold."""
    since = held_since - TIME_TO_APPLY
    for event in AuditEvent.objects.filter(action="tenant.changed", created_at__gte=since):
        types = (field.rpartition("_")[0] for field in event.details.get("fields", ()))
        live_then = ~Q(expires_at__lte=event.created_at) & Q(status=Status.ACTIVE)
        for memory_type in set(types).intersection(MemoryType.values):
            _follow_lifetime(_following(memory_type).filter(live_then, end_user=end_user))


def is_due() -> bool:
    return PolicyChange.objects.exists() or any(rule.due.exists() for rule in rules().values())


def apply_batch() -> bool:
    """Apply one rule to a bounded number of rows. False if nothing was due."""
    changes = list(PolicyChange.objects.all())
    current_tenant().refresh_from_db()  # After those, so that the policy is at least as new.
    types = {memory_type for change in changes for memory_type in change.types}
    if any(_apply(Rule(off_lifetime(each), _follow_lifetime)) for each in types):
        return True
    if any(_apply(rule) for rule in rules().values()):
        return True
    PolicyChange.objects.filter(id__in=[change.id for change in changes]).delete()
    return False


def _apply(rule: Rule) -> bool:
    by_owner = defaultdict(list)
    for id, end_user_id in rule.due.values_list("id", "end_user_id")[:BATCH]:
        by_owner[end_user_id].append(id)
    for end_user_id, ids in by_owner.items():
        with suppress(EndUser.DoesNotExist), transaction.atomic():
            lock_owner(end_user_id)
            # A hold may have come meanwhile, or a link been undone.
            if rows := list(rule.due.filter(id__in=ids, end_user_id=end_user_id)):
                rule.apply(rows)
    return bool(by_owner)


def _following(memory_type: str) -> QuerySet[Memory]:
    return Memory.objects.filter(type=memory_type, expiry_from_policy=True, pinned=False)


def _follow_lifetime(memories: Iterable[Memory]) -> None:
    for memory in memories:
        span = lifetime(memory.type)
        # Never in the past, so that the wait before a purge is not skipped.
        memory.expires_at = max(memory.last_said_at + span, timezone.now()) if span else None
        memory.save(update_fields=["expires_at"])
        update_standing(memory)


def _expire(memories: Iterable[Memory]) -> None:
    for memory in memories:
        expire(memory, actor=SYSTEM)


def _archive(memories: Iterable[Memory]) -> None:
    for memory in memories:
        archive(memory, actor=SYSTEM)


def _ago(days: int) -> datetime:
    return timezone.now() - timedelta(days=days)
