"""What an action would destroy, to be shown before it is taken."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from django.db.models import CASCADE, Model, Q, QuerySet

from compliance.inventory import count_rows
from compliance.models import Import
from conversations.deletion.finding import redactor_of, triples_saying, with_earlier_versions
from conversations.models import Message
from memory.lifecycle import resting_on
from memory.models import Citation, Memory, Triple
from staff.customer_ids import customer_with

LISTED = 20


class Losses(NamedTuple):
    counts: Mapping[str, int] = {}  # By the names in `wording.WORDS`.
    memories: Sequence[Memory] = ()  # The first of those that are counted.


def of_row(row: Model) -> Losses:
    """The rows that are deleted with this one."""
    parts: Any = row._meta.related_objects
    return _listed(
        {
            part.name: part.related_model.objects.filter(**{part.field.name: row}).count()
            for part in parts
            if part.on_delete is CASCADE
        }
    )


def of_customer(user_id: str) -> Losses:
    if not (customer := customer_with(user_id)):
        return Losses()
    return _listed(count_rows(customer.id))


def of_messages(messages: QuerySet[Message]) -> Losses:
    memories = resting_on(messages)
    triples = Triple.objects.filter(memory__in=memories)
    counts = {"messages": messages, "memories": memories, "triples": triples}
    return _listed({name: rows.count() for name, rows in counts.items()}, memories)


def of_memories(memories: Sequence[Memory]) -> Losses:
    """Besides these themselves."""
    versions, triples = set[Memory](), []
    for memory in memories:
        versions.update(its_own := with_earlier_versions(memory))
        if memory.end_user:
            triples += triples_saying(memory.end_user, redactor_of(its_own)[0])
    earlier = versions - set(memories)
    counts = {
        "earlier_versions": len(earlier),
        "triples": Triple.objects.filter(Q(memory__in=versions) | Q(id__in=triples)).count(),
        "citations": Citation.objects.filter(memory__in=versions).count(),
    }
    return _listed(counts, Memory.objects.filter(id__in=[memory.id for memory in earlier]))


def of_import(record: Import) -> Losses:
    """A memory that was there before the import stays."""
    if record.kind == "conversations":
        return of_messages(Message.objects.filter(id__in=record.ids))
    if record.kind == "triples":
        return _listed({"triples": Triple.objects.filter(id__in=record.ids).count()})
    memories = Memory.objects.filter(id__in=record.ids).exclude(id__in=list(record.earlier_values))
    return _listed({"memories": memories.count()}, memories)


def _listed(counts: dict[str, int], memories: QuerySet[Memory] | None = None) -> Losses:
    first = () if memories is None else list(memories.order_by("-last_said_at")[:LISTED])
    return Losses({name: count for name, count in counts.items() if count}, first)
