"""Replaying the deletion of less than a person."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from pydantic import AwareDatetime

from compliance import undoing
from compliance.models import Import
from compliance.replay.people import Hash, keep_mark
from conversations.deletion import actions as deletion
from conversations.deletion import purging
from conversations.deletion.cuts import Cuts, cut_again
from conversations.deletion.finding import redactor_of
from conversations.models import Message, Session
from documents import actions as documents
from documents.models import Document
from memory.graph import actions as graph
from memory.lifecycle import lock_unless_held
from memory.models import Alias, Memory, Status, Triple
from tenants.audit import OPERATOR
from tenants.ledger import Line
from tenants.people import bump_revision


def delete_memories(
    line: Line,
    ids: list[UUID],
    cuts: dict[UUID, Cuts] | None = None,
    triples: Sequence[UUID] = (),
    corrected: Sequence[UUID] = (),
    until: AwareDatetime | None = None,
    **others: Any,
) -> bool:
    """A corrected memory keeps its id, so the backup may have a past version under it."""
    found = Q(id__in=ids) | Q(id__in=corrected, valid_from__lt=until or line.at)
    deleted = _delete_each(Memory.objects.filter(found), deletion.delete_memory)
    return _hide_words(cuts or {}, triples) or deleted


def forget_words(
    line: Line, ids: list[UUID], cuts: dict[UUID, Cuts], triples: Sequence[UUID]
) -> bool:
    memories = list(Memory.objects.filter(id__in=ids))
    if memories and (end_user := memories[0].end_user):
        lock_unless_held(end_user.id)
        deletion.rewind_summaries(end_user, redactor_of(memories)[0])
        deletion.destroy_memories(memories)
    return _hide_words(cuts, triples) or bool(memories)


def purge_memory(line: Line, untrue: bool) -> bool:
    if memory := Memory.objects.filter(id=line.object_id).first():
        lock_unless_held(memory.end_user_id)
        if untrue and memory.status == Status.ACTIVE:  # It was retired after the backup.
            memory.status = Status.ARCHIVED
        purging.purge_memories([memory])
    return memory is not None


def delete_session(line: Line, mark: Hash | None = None, **others: Any) -> bool:
    found = _delete_each(Session.objects.filter(id=line.object_id), deletion.delete_session)
    keep_mark(mark, line.at)
    return found


def purge_session(line: Line, through: int, said_by: AwareDatetime, mark: Hash | None) -> bool:
    old = Message.objects.filter(position__lte=through, created_at__lte=said_by)
    if messages := list(old.filter(session=line.object_id)):
        lock_unless_held(messages[0].end_user_id)
        purging.purge_messages(messages)
    keep_mark(mark, line.at)
    return bool(messages)


def delete_document(line: Line) -> bool:
    return _delete_each(Document.objects.filter(id=line.object_id), documents.delete_document)


def delete_triple(line: Line) -> bool:
    return _delete_each(Triple.objects.filter(id=line.object_id), graph.delete_triple)


def delete_alias(line: Line) -> bool:
    return _delete_each(Alias.objects.filter(id=line.object_id), graph.delete_alias)


def undo_import(line: Line) -> bool:
    return _delete_each(
        Import.objects.filter(id=line.object_id, undone_at=None), undoing.undo_import
    )


def _hide_words(cuts: Mapping[UUID, Cuts], triples: Sequence[UUID]) -> bool:
    """The backup may have the words but not yet the memory, which would be learnt again."""
    if message := Message.objects.filter(id__in=cuts).first():
        lock_unless_held(message.end_user_id)
        bump_revision(message.end_user_id)
    return cut_again(cuts) | _delete_each(
        Triple.objects.filter(id__in=triples), graph.delete_triple
    )


def _delete_each(rows: QuerySet[Any], delete: Callable[..., None]) -> bool:
    found = False
    while row := rows.first():  # Read anew, since one may take others with it.
        delete(row, actor=OPERATOR)
        found = True
    return found
