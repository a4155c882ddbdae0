"""Reading the audit trail."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain
from operator import attrgetter
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from compliance import inventory
from compliance.people import ever_about
from tenants import audit
from tenants.audit import Actor
from tenants.models import AuditEvent
from tenants.people import ids_of, named
from tenants.scope import current_tenant

COLUMNS = ("id", "created_at", "actor", "action", "object_id", "end_user_id", "details")
ROWS_A_BLOCK = 1000
_FORMULA_STARTS = tuple("=+-@＝＋－＠")

Rows = Iterable[Iterable[object]]


def find_events(
    *,
    user_id: str | None = None,
    actor: str | None = None,
    action: str | None = None,
    object_id: UUID | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
) -> QuerySet[AuditEvent]:
    """`user_id` finds a person's events even after their erasure. `until` is exclusive."""
    wanted = {
        "actor": actor,
        "action": action,
        "object_id": object_id,
        "created_at__gte": since,
        "created_at__lt": until,
    }
    events = AuditEvent.objects.filter(**{k: v for k, v in wanted.items() if v is not None})
    return events if user_id is None else events.filter(_about(user_id))


def export_events(
    events: QuerySet[AuditEvent],
    *,
    actor: Actor,
    headings: Sequence[object] = COLUMNS,
    rows_of: Callable[[list[AuditEvent]], Rows] | None = None,
) -> Iterator[str]:
    """The pieces of a CSV file. They may be read after the tenant's scope has closed."""
    audit.record("audit.exported", current_tenant(), actor=actor)
    rows = map(rows_of or _as_stored, _blocks(events.order_by("created_at", "id")))
    # Without the mark, Excel garbles Chinese names.
    return chain(["\ufeff" + _csv([headings])], map(_csv, rows))


def _about(user_id: str) -> Q:
    people = [key for end_user in named(user_id) for key in ids_of(end_user)]
    records = [
        record
        for model in inventory.ANONYMISED.values()
        for record in model.objects.filter(ever_about(user_id))
    ]
    people += [record.end_user_id for record in records if record.end_user_id]
    people += [UUID(key) for record in records for key in record.linked.values()]
    return Q(end_user_id__in=people) | Q(object_id__in=[record.id for record in records])


def _blocks(events: QuerySet[AuditEvent]) -> Iterator[list[AuditEvent]]:
    # Block by block, since a transaction that waits for a slow client would hold up `jide scrub`.
    rest = events = events.filter(created_at__lte=timezone.now())
    while block := list(rest[:ROWS_A_BLOCK]):
        yield block
        time, last = block[-1].created_at, block[-1].id
        rest = events.filter(created_at__gte=time).exclude(created_at=time, id__lte=last)


def _as_stored(events: list[AuditEvent]) -> Rows:
    for id, created_at, *middle, details in map(attrgetter(*COLUMNS), events):
        yield [id, created_at.isoformat(), *middle, json.dumps(details, ensure_ascii=False)]


def _csv(rows: Rows) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: object) -> str:
    text = "" if value is None else str(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
