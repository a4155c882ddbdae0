"""Undoing an import. Its file can then be imported again, except for rows that were deleted."""

from collections import Counter, defaultdict
from contextlib import suppress
from uuid import UUID

from django.db import IntegrityError, transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from compliance.inventory import ERASED
from compliance.models import Import
from compliance.traces import Kind, trace_hidden, untrace_rows
from conversations.deletion.actions import delete_messages
from conversations.deletion.finding import redactor_of
from conversations.deletion.redaction import redact_log
from conversations.models import Message, Session
from conversations.ordering import close_gaps, date_by_messages
from memory.indexing import reindex_memory
from memory.lifecycle import lock_owner, resting_on
from memory.models import Memory, Status, Triple
from search import index
from tenants import ledger
from tenants.audit import Actor
from tenants.errors import Refused
from tenants.holds import refuse_if_held
from tenants.locks import lock_for_transaction
from tenants.models import EndUser


@transaction.atomic
def undo_import(record: Import, *, actor: Actor) -> None:
    """Remove what it stored and what was learnt from that alone, and revive what it replaced."""
    lock_for_transaction("import")
    record.refresh_from_db()
    if record.undone_at:
        raise Refused(_("This import has been undone already."), "undone_already")
    model = {"conversations": Message, "memories": Memory, "triples": Triple}[record.kind]
    rows: QuerySet = model.objects.filter(id__in=record.ids)
    people = _lock_owners({*rows.values_list("end_user_id", flat=True)})

    if model is Message:
        _remove_messages(rows)
    elif model is Memory:
        _take_back_memories(rows, record)
    else:
        untrace_rows(Kind.TRIPLE, list(rows))
        rows.delete()
    people.update(revision=F("revision") + 1)  # A model may be reading what has just gone.
    for end_user in people.filter(id__in=list(record.earlier_values)):
        people.filter(id=end_user.id).update(**record.earlier_values[str(end_user.id)])
    _remove_if_empty(people)

    record.undone_at, record.ids, record.earlier_values = ledger.now(), [], {}
    record.save()
    ledger.record("import.undone", record, actor=actor, kind=record.kind, rows=record.count)


def _lock_owners(ids: set[UUID | None]) -> QuerySet[EndUser]:
    people = EndUser.objects.filter(id__in=[id for id in ids if id])
    for end_user in people.select_for_update().order_by("id"):
        refuse_if_held(end_user)
    if None in ids:
        lock_owner(None)
    return people


def _remove_messages(messages: QuerySet[Message]) -> None:
    learnt = list(resting_on(messages))
    # Only an archived memory keeps its words from bots, and it is about to go.
    for memory in (each for each in learnt if each.status == Status.ARCHIVED):
        redactor, cited = redactor_of([memory])
        redact_log(messages.filter(end_user=memory.end_user_id), redactor, {m.id for m in cited})
    trace_hidden(messages)
    _remove_memories(learnt)
    going = list(messages.order_by("position").only("end_user", "session", "position"))
    gaps = defaultdict(list)
    for message in going:
        gaps[message.session_id].append(message.position)
    delete_messages(going)

    sessions = Session.objects.filter(id__in=gaps)
    sessions.filter(messages=None).delete()
    for session in sessions:
        close_gaps(session, gaps[session.id])
    date_by_messages(sessions)


def _take_back_memories(memories: QuerySet[Memory], record: Import) -> None:
    """A memory stays if it was also said apart from the import, or has been corrected since."""
    times, only_imported = Counter(record.ids), []
    for memory in memories:
        memory.times_said -= times[memory.id]
        if memory.valid_from > record.created_at:
            continue
        if memory.times_said <= 0:
            only_imported.append(memory)
            continue
        earlier = record.earlier_values.get(str(memory.id), {})
        untouched = earlier.get("times_said") == memory.times_said
        changes = earlier if untouched else {"times_said": memory.times_said}
        Memory.objects.filter(id=memory.id).update(**changes)
        memory.refresh_from_db()
        if memory.status != Status.ARCHIVED:
            reindex_memory(memory)
    untrace_rows(
        Kind.MEMORY, [memory for memory in only_imported if memory.status != Status.ARCHIVED]
    )
    _remove_memories(only_imported)


def _remove_memories(memories: list[Memory]) -> None:
    successors = {memory.id: memory.superseded_by_id for memory in memories}
    replaced = list(Memory.objects.filter(Q(superseded_by__in=successors) & ~Q(id__in=successors)))
    index.remove(successors)
    Memory.objects.filter(id__in=successors).delete()
    for memory in replaced:
        while memory.superseded_by_id in successors:
            memory.superseded_by_id = successors[memory.superseded_by_id]
        if memory.superseded_by_id is None:
            memory.status, memory.valid_until, memory.compared = Status.ACTIVE, None, False
        # If its words have been said anew meanwhile, that memory stands in its place.
        with suppress(IntegrityError), transaction.atomic():
            memory.save()
            reindex_memory(memory)


def _remove_if_empty(people: QuerySet[EndUser]) -> None:
    """A wrong column may have made a customer of every row."""
    for table in ERASED.values():
        people = people.filter(~Exists(table.model.objects.filter(**{table.owner: OuterRef("id")})))
    people.delete()
