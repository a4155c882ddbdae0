"""Working off what a webhook is owed, and trying again what did not arrive."""

from datetime import datetime, timedelta

import httpx2
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from tenants.background import Backlog, enqueue
from tenants.dialling import guarded_client
from tenants.locks import try_lock
from tenants.removal import delete_rows
from webhooks.models import Delivery, Webhook
from webhooks.sending import send

TASK = "webhooks.tasks.deliver"
TURN = timedelta(seconds=10)  # Then the thread is offered to others.
FIRST_PAUSE = timedelta(seconds=2)
LONGEST_PAUSE = timedelta(hours=1)  # Of one delivery.
LONGEST_REST = timedelta(minutes=1)  # Of a whole webhook.
PATIENCE = timedelta(days=3)
KEPT_FOR = timedelta(days=30)
MOST_CLEARED = 5000  # In one sweep.


def take_turn(webhook_id: str) -> bool:
    """Send what is due, oldest first, until one fails. True if there may be more to send now."""
    with try_lock("webhook", webhook_id) as free:
        if not free or (webhook := due().filter(id=webhook_id).first()) is None:
            return False
        end = timezone.now() + TURN
        with guarded_client() as client:
            while timezone.now() < end:
                delivery = _due().filter(webhook=webhook).order_by("due_at", "created_at").first()
                if delivery is None or not _attempt(client, webhook, delivery):
                    return False
        return True


def due() -> QuerySet[Webhook]:
    owed = Exists(_due().filter(webhook=OuterRef("pk")))
    return Webhook.objects.filter(owed, resting_until__lte=timezone.now())


def sweep() -> None:
    for webhook_id in due().values_list("id", flat=True):
        enqueue(TASK, webhook_id)


def clear_old() -> None:
    old = Delivery.objects.filter(created_at__lt=timezone.now() - KEPT_FOR)
    ended = old.exclude(status=Delivery.Status.PENDING)
    delete_rows(Delivery.objects.filter(id__in=ended.values("id")[:MOST_CLEARED]))


def backlog() -> Backlog:
    """Nothing counts as pending, or whoever waits for that to be 0 would wait for a receiver."""
    return Backlog(failed=_failed().count())


def retry() -> None:
    now = timezone.now()
    _failed().update(status=Delivery.Status.PENDING, owed_since=now, due_at=now, attempts=0)


def _attempt(client: httpx2.Client, webhook: Webhook, delivery: Delivery) -> bool:
    row, attempts = Delivery.objects.filter(id=delivery.id), delivery.attempts + 1
    if error := send(client, webhook, delivery):
        row.update(attempts=attempts, error=error, due_at=_after(attempts, LONGEST_PAUSE))
        overdue = _pending().filter(webhook=webhook, owed_since__lt=timezone.now() - PATIENCE)
        overdue.update(status=Delivery.Status.FAILED, error=error)
    else:
        row.update(attempts=attempts, error="", status=Delivery.Status.DELIVERED)
    if error or webhook.failures:
        webhook.failures = webhook.failures + 1 if error else 0
        rest = _after(webhook.failures, LONGEST_REST) if error else timezone.now()
        Webhook.objects.filter(id=webhook.id).update(failures=webhook.failures, resting_until=rest)
    return not error


def _after(failures: int, longest: timedelta) -> datetime:
    return timezone.now() + min(FIRST_PAUSE * 2 ** min(failures - 1, 16), longest)


def _pending() -> QuerySet[Delivery]:
    return Delivery.objects.filter(status=Delivery.Status.PENDING)


def _due() -> QuerySet[Delivery]:
    return _pending().filter(due_at__lte=timezone.now())


def _failed() -> QuerySet[Delivery]:
    return Delivery.objects.filter(status=Delivery.Status.FAILED)
