"""Erasing a person: their rows in one transaction, then their vectors, then the receipt."""

import logging
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from compliance import inventory, receipts
from compliance.models import WAITING, DeletionRequest, Stage
from conversations.log import mark_erased
from search.milvus import VectorsUnavailable
from search.models import Entry, OutboxRow
from search.moving import purge_moved
from search.vectors.removal import erase_vectors
from tenants import audit, ledger
from tenants.audit import SYSTEM
from tenants.background import enqueue
from tenants.locks import try_lock
from tenants.models import AuditEvent, EndUser, ErasureMark, LinkedId, allow_log_deletion
from tenants.people import PARTINGS
from tenants.removal import delete_rows

logger = logging.getLogger(__name__)

TASK = "compliance.tasks.finish_erasure"


class Unfinished(Exception):
    """An erasure cannot be called complete yet. The message says why, in our own words."""


def erase_rows(request: DeletionRequest, end_user: EndUser, *, at: datetime) -> None:
    """Delete a locked customer. From the commit no read finds them, and late work is dropped."""
    links = LinkedId.objects.filter(end_user_id=end_user.id)
    linked = {hashed: str(key) for hashed, key in links.values_list("person_hash", "id")}
    hashes, marks = {request.person_hash, *linked}, mark_erased(end_user, at)
    embedded = _count_embedded(end_user)
    allow_log_deletion()
    counts = {
        kind: delete_rows(table.rows(end_user.id))
        for kind, table in reversed(inventory.ERASED.items())
    }
    delete_rows(inventory.PERSON.rows(end_user.id))
    request.counts = counts | {"vectors": embedded}
    ErasureMark.objects.bulk_create(ErasureMark(person_hash=each, erased_at=at) for each in hashes)

    # Two ids may each have had a request when they were linked. This erasure answers both.
    waiting = DeletionRequest.objects.filter(person_hash__in=linked, status__in=WAITING)
    for each in (request, *waiting.exclude(id=request.id)):
        each.status, each.end_user_id, each.counts = Stage.ERASING, end_user.id, request.counts
        each.decided_by, each.decided_at = request.decided_by, request.decided_at
        each.user_id, each.erased_at = "", at
        each.save()
        enqueue(TASK, each.id)
    for model in inventory.ANONYMISED.values():
        records = model.objects.filter(person_hash__in=hashes)
        records.update(**dict.fromkeys(model.IDENTIFYING, ""))
        if linked:
            records.filter(linked={}).update(linked=linked)
    request.refresh_from_db()
    facts = request.facts | {"erased_at": at, "marks": marks, "linked": list(linked)}
    ledger.record("person.erased", request, actor=SYSTEM, facts=facts, **counts)


def _count_embedded(end_user: EndUser) -> int:
    """Their vectors, by Postgres. Another erasure may clear them before Milvus is asked."""
    owed = OutboxRow.objects.filter(entry_id=OuterRef("id"))
    return Entry.objects.filter(~Exists(owed), end_user_id=end_user.id).count()


def unfinished() -> QuerySet[DeletionRequest]:
    return DeletionRequest.objects.filter(status=Stage.ERASING)


def finish(request_id: UUID | str) -> None:
    """Do what is left of an erasure. If that fails or is cut short, a sweep asks again."""
    with try_lock("erasure", request_id) as free:
        if not free or (request := unfinished().filter(id=request_id).first()) is None:
            return
        try:
            _enter_in_ledger()
            checks = _clear_stores(request)
        except Unfinished as error:
            logger.warning("The erasure %s waits for a later sweep. %s", request.id, str(error))
            unfinished().filter(id=request.id).update(error=str(error))
        else:
            _complete(request, checks)


def _enter_in_ledger() -> None:
    try:
        ledger.write_owed()
    except OSError as error:
        raise Unfinished(f"JIDE_ERASURE_LEDGER cannot be written: {error.strerror}.") from error


def _clear_stores(request: DeletionRequest) -> dict[str, object]:
    """Remove the vectors, and read both stores back. Returns the checks that the receipt states."""
    assert request.end_user_id
    # A link moves vectors, and what they leave behind is filed under the owner that they had.
    # The last owner comes first: clearing one who shares their partition takes theirs uncounted.
    owners = list(dict.fromkeys([request.end_user_id, *map(UUID, request.linked.values())]))
    try:
        erased = [erase_vectors(owner) for owner in owners]
        if AuditEvent.objects.filter(end_user_id__in=owners, action__in=PARTINGS).exists():
            purge_moved()
    except VectorsUnavailable as error:
        raise Unfinished("Milvus is unavailable.") from error
    removed, remaining = sum(e.removed for e in erased), sum(e.remaining for e in erased)
    last = erased[-1]
    tables = [*inventory.ERASED.values(), inventory.PERSON]
    rows = sum(table.rows(request.end_user_id).count() for table in tables)
    if rows or remaining:
        raise Unfinished(f"{rows} rows and {remaining} vectors are still there.")
    request.counts["vectors"] = max(removed, request.counts.get("vectors", 0))
    return {
        "postgres_tables_read": sorted(table.model._meta.db_table for table in tables),
        "postgres_rows_left": rows,
        "milvus_vectors_left": remaining,
        "milvus_files_rewritten": last.files_rewritten,
        **({"milvus_compaction": last.compaction} if last.compaction else {}),
    }


@transaction.atomic
def _complete(request: DeletionRequest, checks: dict[str, object]) -> None:
    request.status, request.completed_at, request.error = Stage.COMPLETED, timezone.now(), ""
    request.receipt = receipts.issue(request, checks)
    request.save(update_fields=["status", "completed_at", "error", "counts", "receipt"])
    audit.record("deletion.completed", request, actor=SYSTEM)
