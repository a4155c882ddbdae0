"""What all work that waits for the model shares: it may be overtaken, and it may need retrying."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from conversations.llm.errors import ModelError, Remedy
from tenants.models import EndUser
from tenants.people import lock_end_user

LONGEST_PAUSE = 60
LONGEST_RETRY_AFTER = 3600
UNUSABLE_REPLIES = 3


class Overtaken(Exception):
    """The customer was erased, held or corrected after their data was read."""


def check_unchanged(end_user: EndUser) -> None:
    """For just before a call, so that nothing erased or held is sent to the model."""
    as_read = EndUser.objects.filter(id=end_user.id, revision=end_user.revision, on_hold=False)
    if not as_read.exists():
        raise Overtaken


@contextmanager
def unchanged(end_user: EndUser) -> Iterator[None]:
    """A transaction for the model's answer, if what it was shown still stands.

    The model took seconds and we held no lock. Every change to a customer's data takes this row
    lock, so what is checked here holds until the commit.
    """
    with transaction.atomic():
        locked = lock_end_user(end_user.id)
        if not locked or locked.on_hold or locked.revision != end_user.revision:
            raise Overtaken
        yield


def next_attempt(attempts: int, retry_after: float = 0) -> datetime:
    backoff = min(settings.LLM_RETRY_SECONDS * 2 ** min(attempts - 1, 16), LONGEST_PAUSE)
    return timezone.now() + timedelta(seconds=max(backoff, min(retry_after, LONGEST_RETRY_AFTER)))


def worth_retrying(error: ModelError, attempts: int) -> bool:
    allowed = {Remedy.WAIT: settings.LLM_ATTEMPTS, Remedy.REPEAT: UNUSABLE_REPLIES}
    return attempts < min(allowed.get(error.remedy, 0), settings.LLM_ATTEMPTS)
