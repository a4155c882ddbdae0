"""What Milvus is owed. Rows are written with the change, and removed once Milvus has it."""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from search.models import Entry, OutboxRow
from tenants import prepared
from tenants.background import enqueue
from tenants.scope import select_values

TASK = "search.tasks.write_vectors"
# A write of more entries than this is an import, not a turn of a conversation.
BULK_ENTRIES = 16
LOOK_AHEAD = 8
MAX_ATTEMPTS = 5
MAX_DELAY_SECONDS = 60

_DUE = "SELECT id FROM search_outboxrow WHERE tenant_id = %(tenant)s AND due_at <= %(now)s"
_NEXT = f"""id = ANY(ARRAY(
    SELECT id FROM (
        SELECT id, bulk, (SELECT end_user_id FROM search_entry WHERE id = entry_id) AS owner
        FROM search_outboxrow WHERE tenant_id = %(tenant)s AND due_at <= %(now)s
        ORDER BY bulk, id LIMIT %(size)s * {LOOK_AHEAD}
    ) oldest ORDER BY bulk, min(id) OVER (PARTITION BY bulk, owner), id LIMIT %(size)s
))"""
_DONE = """
    DELETE FROM search_outboxrow
    WHERE (tenant_id = %(tenant)s) IS TRUE AND id = ANY(%(ids)s::bigint[]) RETURNING id
"""


def owe(entries: Iterable[Entry]) -> None:
    """Call in the transaction that adds, changes or deletes these entries, while they have ids."""
    _add([entry.id for entry in entries])


def owe_once(entry_ids: set[int]) -> None:
    """Owe a repair to those of these entries that are owed nothing yet."""
    _add(sorted(entry_ids - unembedded(entry_ids)))


def _add(entry_ids: Sequence[int]) -> None:
    bulk = len(entry_ids) > BULK_ENTRIES
    rows = [OutboxRow(entry_id=entry_id, bulk=bulk) for entry_id in entry_ids]
    prepared.insert(rows)
    if rows:
        transaction.on_commit(lambda: _wake_writer(rows[0].id), robust=True)


def _wake_writer(first_id: int) -> None:
    # A writer that has older rows to do will come to these. One task for each write would put an
    # import's thousands in the queue ahead of every other tenant.
    if not select_values(f"{_DUE} AND id < %(id)s LIMIT 1", id=first_id, now=timezone.now()):
        enqueue(TASK)


def unembedded(entry_ids: Iterable[int]) -> set[int]:
    """Those of these entries whose vectors may not be in Milvus yet."""
    return set(OutboxRow.objects.filter(entry_id__in=entry_ids).values_list("entry_id", flat=True))


def due() -> QuerySet[OutboxRow]:
    return OutboxRow.objects.filter(due_at__lte=timezone.now()).order_by("bulk", "id")


def next_batch(size: int) -> list[OutboxRow]:
    """The oldest due rows, each with later ones of the same owner.

    Lite writes a file for every partition that a batch touches, however few rows go into it.
    """
    return prepared.load(OutboxRow, _NEXT, size=size, now=timezone.now())


def count_due(most: int) -> int:
    return len(select_values(f"{_DUE} LIMIT %(most)s", most=most, now=timezone.now()))


def strike_off(rows: Iterable[OutboxRow]) -> None:
    select_values(_DONE, ids=[row.id for row in rows])


def waiting() -> QuerySet[OutboxRow]:
    """Rows that are due, or will be again."""
    return OutboxRow.objects.exclude(due_at=None)


def hasten_deletions() -> None:
    """Make them due now: they may have been put off with a batch that the model failed on."""
    entry = Entry.objects.filter(id=OuterRef("entry_id"))
    OutboxRow.objects.filter(~Exists(entry)).update(due_at=timezone.now())


def failures() -> int:
    """How many entries the model has refused for good, and are still there."""
    failed = OutboxRow.objects.filter(due_at=None)
    return Entry.objects.filter(id__in=failed.values("entry_id")).count()


def postpone(rows: Sequence[OutboxRow], *, may_fail: bool) -> None:
    """Try these rows later. `may_fail` if the fault is theirs, and not an outage's."""
    for row in rows:
        row.attempts += 1
        delay = timedelta(seconds=min(2 ** (row.attempts - 1), MAX_DELAY_SECONDS))
        row.due_at = None if may_fail and row.attempts >= MAX_ATTEMPTS else timezone.now() + delay
    prepared.update(rows, ["attempts", "due_at"])


def retry_failed() -> None:
    OutboxRow.objects.filter(due_at=None).update(due_at=timezone.now(), attempts=0)
