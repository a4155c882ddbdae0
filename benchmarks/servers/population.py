"""The tenants and what they hold. The first has a tenth of it all, and the others are alike.

A few sessions are written as `filling` writes them, and Postgres copies those for everyone else.
"""

import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from math import ceil
from typing import Any, NamedTuple
from uuid import UUID, uuid4

from django.core.management import call_command
from django.db import connection, transaction

from benchmarks import filling
from conversations.models import Message, Session
from runtime.evaluation.cases import Customer
from runtime.evaluation.errors import EvaluationError
from search import milvus
from search.models import Collection, Entry, Source
from search.terms import Corpus, entry_terms
from search.vectors import sync
from tenants.actions import create_tenant
from tenants.audit import OPERATOR
from tenants.models import EndUser, Tenant
from tenants.scope import tenant_scope

PREFIX = "bench-"
SESSION = 100  # Messages.
SESSIONS_A_USER = 3
USERS_A_TENANT = 3
SESSIONS_A_TENANT = 10  # On average. The first has what the others leave.
ORIGINALS = 27  # Sessions, which is about all of the texts.
LARGE_USER = 0  # In the first tenant, with a fifth of its entries.
WAITING = 48  # Collections made at once. Most of that time is spent waiting for Milvus.


class Original(NamedTuple):
    """An entry to be copied, with its message."""

    id: int
    message_id: UUID
    terms: set[str]


def tenants(count: int) -> list[Tenant]:
    found = {}
    if Tenant._meta.db_table in connection.introspection.table_names():
        found = Tenant.objects.in_bulk(field_name="name")
    if not all(name.startswith(PREFIX) for name in found):
        raise EvaluationError("This database has tenants of its own. Name an empty one.")
    call_command("migrate", verbosity=0)
    names = [f"{PREFIX}{number}" for number in range(count)]
    return [found.get(name) or create_tenant(name, actor=OPERATOR) for name in names]


def add_rows(tenants: Sequence[Tenant], texts: Sequence[Customer]) -> None:
    with tenant_scope(tenants[0]):
        originals = cycle(_originals(texts))
    left = len(tenants) * SESSIONS_A_TENANT - (len(tenants) - 1) * USERS_A_TENANT * SESSIONS_A_USER
    large = left // 5
    users = ceil((left - large - ORIGINALS) / SESSIONS_A_USER)
    for tenant in tenants:
        sessions = [SESSIONS_A_USER] * USERS_A_TENANT
        if tenant is tenants[0]:
            sessions = [large] + [SESSIONS_A_USER] * max(users, USERS_A_TENANT)
        with tenant_scope(tenant):
            for user, count in enumerate(sessions):
                if not EndUser.objects.filter(external_id=str(user)).exists():
                    _add_user(str(user), list(islice(originals, count)))
    filling.analyse()


def add_vectors(tenants: Sequence[Tenant]) -> None:
    def add(tenant: Tenant) -> None:
        with tenant_scope(tenant), sync.writer_lock():
            if not Collection.objects.filter(live=True).exists():
                milvus.flush(filling.write_vectors())
        connection.close()

    add(tenants[0])  # Alone, so that each text is embedded once.
    with ThreadPoolExecutor(WAITING) as pool:
        list(pool.map(add, tenants[1:]))


@transaction.atomic
def _originals(texts: Sequence[Customer]) -> list[list[Original]]:
    person, is_new = EndUser.objects.get_or_create(external_id="original")
    if is_new:
        bodies = filling.endless_bodies(texts)
        for number in range(ORIGINALS):
            filling.add_session(person, str(number), list(islice(bodies, SESSION)))
    return [
        [
            Original(entry.id, entry.item_id, entry_terms(entry.source, entry.text, entry.label)[0])
            for entry in Entry.objects.filter(thread=session.id).order_by("id")
        ]
        for session in Session.objects.filter(end_user=person)
    ]


@transaction.atomic
def _add_user(name: str, sessions: list[list[Original]]) -> None:
    person = EndUser.objects.create(external_id=name)
    corpus = Corpus(person.id, Source.MESSAGES)
    owned = {"tenant_id": person.tenant_id, "end_user_id": person.id}
    for number, originals in enumerate(sessions):
        session = Session.objects.create(
            end_user=person, external_id=str(number), last_position=SESSION
        )
        new_ids = {each.message_id: uuid4() for each in originals}
        messages = {old: {"id": new, "session_id": session.id} for old, new in new_ids.items()}
        entries = {
            each.id: {
                "id": id,
                "item_id": new_ids[each.message_id],
                "thread": session.id,
                "terms": corpus.hashes(each.terms),
            }
            for each, id in zip(originals, _entry_ids(len(originals)), strict=True)
        }
        _copy(Message._meta.db_table, "uuid", messages, owned)
        _copy(Entry._meta.db_table, "bigint", entries, owned)


def _entry_ids(count: int) -> Iterator[int]:
    with connection.cursor() as cursor:
        cursor.execute("SELECT nextval('search_entry_id_seq') FROM generate_series(1, %s)", [count])
        return (id for [id] in cursor.fetchall())


def _copy(table: str, id_type: str, changes: dict[Any, Any], common: dict[str, Any]) -> None:
    """Copy the rows with these ids, each with its own changes."""
    changed = {str(id): common | each for id, each in changes.items()}
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {table} SELECT copied.* FROM json_each(%s::json) change "
            f"JOIN {table} original ON original.id = change.key::{id_type}, "
            "json_populate_record(original, change.value) copied",
            [json.dumps(changed, default=str)],
        )
