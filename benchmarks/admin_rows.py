"""A tenant for the admin's benchmark: many ordinary customers, and one of everything that is big.

An ordinary customer has 20 messages, memories, triples and audit events, a session, an alias and an
open conflict. For every ten there is a document, a hold and a deletion request, and at least 100 of
each, so that even a small tenant's lists fill a page. These rows are written directly and not
indexed for search. The big customer's messages go through the API.
"""

import uuid
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import Any

from django.db import connection, transaction
from django.db.models import DateTimeField, Model, UUIDField
from django.utils import timezone

from compliance.models import DeletionRequest, LegalHold, Stage
from conversations.models import Message, Session
from documents.models import Chunk, Document, Format
from memory.models import Alias, Citation, Conflict, Memory, MemoryType, Status, Triple
from runtime.evaluation.client import Client
from tenants import audit
from tenants.audit import OPERATOR
from tenants.models import AuditEvent, EndUser, Regime
from tenants.people import person_hash
from tenants.scope import current_tenant

BIG = "big"  # The id of the big customer, of their session and of the big document.
A_CUSTOMER = 20  # Memories.
WRITTEN = 100  # Customers. Postgres copies them to make the rest, which is far quicker.
SPAN = timedelta(days=30)
TYPES = (MemoryType.FACT, MemoryType.PREFERENCE, MemoryType.EVENT)
COPIED = (EndUser, Session, Message, Memory, Triple, Alias, AuditEvent)


def fill(bot: Client, memories: int) -> None:
    """Fill the tenant in scope. What is big has a hundredth as many parts as it has memories."""
    customers, start = memories // A_CUSTOMER, timezone.now() - SPAN
    written = min(customers, WRITTEN)
    _save(row for n in range(written) for row in _customer(n, start + timedelta(minutes=n)))
    _copy(customers // written)
    _save(_conflicts())
    _save(row for n in range(max(WRITTEN, customers // 10)) for row in _paperwork(n, start))
    size = max(A_CUSTOMER, memories // 100)
    for first in range(0, size, 500):
        said = [{"role": "user", "content": _text(n)} for n in range(first, min(size, first + 500))]
        bot.post("messages", user_id=BIG, session_id=BIG, messages=said)
    bot.post("sessions/close", user_id=BIG, session_id=BIG)
    bot.settle()
    _save(_big_things(size))


def _text(number: int) -> str:
    return f"Ordered item {number}, and wants it left with the neighbour."


def _memory(person: EndUser, number: int, said: datetime, **fields: Any) -> Memory:
    return Memory(
        end_user=person,
        content=_text(number),
        fingerprint=uuid.uuid4(),
        type=TYPES[number % len(TYPES)],
        compared=True,
        **dict.fromkeys(("created_at", "valid_from", "last_said_at"), said),
        **fields,
    )


def _learnt(memory: Memory, number: int) -> Iterator[Model]:
    yield memory
    yield Triple(
        end_user=memory.end_user,
        memory=memory,
        fingerprint=uuid.uuid4(),
        created_at=memory.created_at,
        **{"subject": "I", "predicate": "ordered", "object": f"item {number}"},
        object_key=str(number),
    )
    event = audit.event("memory.created", memory, actor=OPERATOR)
    event.created_at = memory.created_at  # Or its copies would lie ahead, where no export looks.
    yield event


def _customer(number: int, start: datetime) -> Iterator[Model]:
    yield (person := EndUser(external_id=str(number)))
    yield (session := Session(end_user=person, external_id="chat", last_message_at=start))
    yield Alias(end_user=person, alias="next door", entity="the neighbour", created_at=start)
    for position in range(A_CUSTOMER):
        item, said = number * A_CUSTOMER + position, start + timedelta(seconds=position)
        yield Message(
            end_user=person,
            session=session,
            position=position + 1,
            role="user",
            body={"role": "user", "content": _text(item)},
            tokens=20,
            created_at=said,
        )
        status = Status.ACTIVE if position > 1 else (Status.ARCHIVED, Status.EXPIRED)[position]
        yield from _learnt(_memory(person, item, said, status=status), item)


@transaction.atomic
def _copy(times: int) -> None:
    """Repeat the customers, later each time. A copy's ids are hashes of the first's, so agree."""
    for model in COPIED:
        values = {field.column: field.column for field in model._meta.fields}
        for field in model._meta.fields:
            if isinstance(field, DateTimeField):
                values[field.column] += " + copy * %(step)s"
            elif field.name != "tenant" and (field.is_relation or isinstance(field, UUIDField)):
                values[field.column] = f"md5({field.column}::text || copy)::uuid"
        if model is EndUser:
            values["external_id"] += " || '-' || copy"
        with connection.cursor() as cursor:
            cursor.execute(
                f"INSERT INTO {model._meta.db_table} ({', '.join(values)}) "
                f"SELECT {', '.join(values.values())} "
                f"FROM generate_series(1, %(copies)s::int) copy, {model._meta.db_table} "
                "WHERE tenant_id = %(tenant)s ORDER BY copy",
                {"copies": times - 1, "step": SPAN / times, "tenant": current_tenant().id},
            )


def _conflicts() -> Iterator[Conflict]:
    owned: dict[uuid.UUID | None, list[uuid.UUID]] = {}
    for owner, id in Memory.objects.filter(Status.ACTIVE.now()).values_list("end_user", "id"):
        owned.setdefault(owner, []).append(id)
    for owner, ids in owned.items():
        yield Conflict(end_user_id=owner, first_id=min(ids), second_id=max(ids))


def _paperwork(number: int, start: datetime) -> Iterator[Model]:
    name, when = f"gone-{number}", start + timedelta(minutes=number)
    yield Document(external_id=name, title=f"Manual {number}", format=Format.TEXT)
    yield LegalHold(person_hash=person_hash(name), reason="A dispute", released_at=when)
    state: dict[str, Any] = {"user_id": name}
    if number % 2:
        state = {"status": Stage.COMPLETED, "completed_at": when}
    yield DeletionRequest(
        person_hash=person_hash(name),
        regime=Regime.GDPR,
        received_at=when,
        due_at=when + SPAN,
        **state,
    )


def _big_things(size: int) -> Iterator[Model]:
    person, now = EndUser.objects.get(external_id=BIG), timezone.now()
    for number in range(size):
        yield from _learnt(_memory(person, number, now), number)
    yield (repeated := _memory(person, size, now, subject=BIG))
    for number in range(size // 10):
        yield _memory(person, number, now, lineage=repeated.lineage, status=Status.SUPERSEDED)
    for message in Message.objects.filter(end_user=person):
        yield Citation(memory=repeated, message=message, quote="left with the neighbour")
    yield (manual := Document(external_id=BIG, title=BIG, format=Format.TEXT, chunk_count=size))
    for position in range(size):
        yield Chunk(document=manual, position=position, content=_text(position) * 15)


@transaction.atomic
def _save(rows: Iterable[Model]) -> None:
    by_model: dict[Any, list[Model]] = {}
    for row in rows:
        by_model.setdefault(type(row), []).append(row)
    for model, batch in by_model.items():
        model.objects.bulk_create(batch, 1000)
