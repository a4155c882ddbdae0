"""What needs a person: open conflicts, overdue requests, and work that has failed."""

from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from django.db.models import QuerySet, Value
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from compliance.models import UNFINISHED, DeletionRequest
from conversations.models import FailedBatch, Session
from memory.models import Conflict
from search.models import Entry, OutboxRow
from webhooks.models import Delivery, Webhook

MOST_COUNTED = 99


class FailureKind(NamedTuple):
    """One kind of work that has failed, or that failed and is being tried again."""

    label: StrOrPromise
    rows: Callable[[], QuerySet[Any]]
    customer: str = "end_user"  # The look-ups that lead from a row to these, if any do.
    session: str = ""


def open_conflicts() -> QuerySet[Conflict]:
    return Conflict.objects.filter(Conflict.open_now())


def overdue_requests() -> QuerySet[DeletionRequest]:
    return DeletionRequest.objects.filter(DeletionRequest.overdue_now())


def _unindexed() -> QuerySet[Entry]:
    return Entry.objects.filter(id__in=OutboxRow.objects.filter(due_at=None).values("entry_id"))


FAILURE_KINDS = [
    FailureKind(
        _("Reading a conversation failed"),
        lambda: FailedBatch.objects.filter(requeued=False),
        "session__end_user",
        "session",
    ),
    FailureKind(
        _("Reading a conversation is delayed"),
        lambda: Session.objects.filter(due_at__isnull=False).exclude(error=""),
        session="id",
    ),
    FailureKind(_("Settling a conflict"), lambda: open_conflicts().exclude(error="")),
    FailureKind(
        _("Finishing an erasure"),
        lambda: DeletionRequest.objects.filter(status__in=UNFINISHED).exclude(error=""),
        "end_user_id",
    ),
    FailureKind(_("Indexing for search"), _unindexed, session="thread"),
    FailureKind(
        _("Delivering to a webhook"),
        lambda: Delivery.objects.filter(status=Delivery.Status.FAILED),
        customer="",
    ),
]


def count_waiting() -> Counter[str]:
    """By the name of the page that lists them. Every page shows these, so it is one short query."""
    waiting: list[tuple[str, QuerySet[Any]]] = [
        ("memory_conflict_changelist", open_conflicts()),
        ("compliance_deletionrequest_changelist", overdue_requests()),
        ("webhooks_webhook_changelist", Webhook.objects.filter(failures__gt=0)),
        *(("failed_work", kind.rows()) for kind in FAILURE_KINDS),
    ]
    first, *rest = (
        rows.annotate(page=Value(page)).values_list("page", flat=True)[: MOST_COUNTED + 1]
        for page, rows in waiting
    )
    return Counter(first.union(*rest, all=True))


def as_badge(count: int) -> str:
    return f"{MOST_COUNTED}+" if count > MOST_COUNTED else str(count or "")
