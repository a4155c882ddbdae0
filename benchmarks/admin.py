"""The admin's lists and dashboard, for a tenant with a hundred times the memories of another.

Rows are written directly and are not indexed for search, which no timed page uses. With each
memory come a message, a triple and an audit event, and with each twenty a customer and a session.
"""

import secrets
import uuid
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial
from urllib.request import ProxyHandler, Request, build_opener

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.test import Client
from django.utils import timezone

from benchmarks.bench import Bench, timed
from benchmarks.report import Figure, percentile, ratio
from conversations.models import Message, Session
from memory.models import Memory, MemoryType, Status, Triple
from tenants import audit
from tenants.audit import OPERATOR
from tenants.members import add_member
from tenants.models import AuditEvent, EndUser, Role, Tenant
from tenants.scope import tenant_scope

PAGES = {
    "dashboard": "",
    "memories": "memories/",
    "memories of a type that none has": "memories/?type=intent",
    "archived memories": "memories/?status=archived",
    "expired memories": "memories/?status=expired",
    "a customer's memories": "memories/?customer=0",
    "customers": "customers/",
    "conversations": "conversations/",
    "triples": "triples/",
    "conflicts": "conflicts/",
    "audit trail": "audit/",
}
TYPES = (MemoryType.FACT, MemoryType.PREFERENCE, MemoryType.EVENT)
A_CUSTOMER, A_BATCH = 20, 100  # Memories, and customers.
SPAN = timedelta(days=30)
WARM_UP, LOADS = 12, 15  # Postgres settles on a plan only after several runs of a statement.


def pages(bench: Bench) -> Iterator[Figure]:
    sizes = bench.size(2_000), bench.size(200_000)
    runs = []
    for size in sizes:
        tenant = bench.tenant()
        _fill(tenant, size // A_CUSTOMER)
        load = partial(_load, f"{bench.server.url}/admin/", _sign_in(tenant))
        runs.append(
            {
                name: timed(load, [(page,)] * (WARM_UP + LOADS))[WARM_UP:]
                for name, page in PAGES.items()
            }
        )
    small, large = runs
    for name in PAGES:
        yield Figure(f"Admin, {name}, {sizes[1]:,} memories p50", percentile(large[name], 50), "ms")
        yield ratio(f"Admin, {name}, over {sizes[0]:,} memories", large[name], small[name], 50)


def _sign_in(tenant: Tenant) -> str:
    user, browser = User.objects.create_superuser(f"bench-{secrets.token_hex(4)}"), Client()
    with tenant_scope(tenant):
        add_member(user, Role.ADMIN, actor=OPERATOR)
    browser.force_login(user)
    return f"sessionid={browser.session.session_key}"


def _load(admin: str, cookie: str, page: str) -> None:
    with build_opener(ProxyHandler({})).open(
        Request(admin + page, headers={"Cookie": cookie})
    ) as reply:
        reply.read()
        assert reply.url == admin + page, "The page led elsewhere, so its time says nothing."


def _fill(tenant: Tenant, customers: int) -> None:
    start = timezone.now() - SPAN
    with tenant_scope(tenant):
        for first in range(0, customers, A_BATCH):
            rows = [
                row
                for number in range(first, min(first + A_BATCH, customers))
                for row in _rows_of(number, start + SPAN * number / customers)
            ]
            with transaction.atomic():
                for model in (EndUser, Session, Message, Memory, Triple, AuditEvent):
                    model.objects.bulk_create([row for row in rows if type(row) is model], 1000)
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")


def _rows_of(number: int, start: datetime) -> Iterator[object]:
    yield (person := EndUser(external_id=str(number)))
    yield (session := Session(end_user=person, external_id="chat", last_message_at=start))
    for position in range(A_CUSTOMER):
        text = f"Ordered item {number}-{position}, and wants it left with the neighbour."
        common = {"end_user": person, "created_at": start + timedelta(seconds=position)}
        body = {"role": "user", "content": text}
        yield Message(
            session=session, position=position + 1, role="user", body=body, tokens=20, **common
        )
        memory = Memory(
            content=text,
            fingerprint=uuid.uuid4(),
            type=TYPES[position % len(TYPES)],
            status=Status.ACTIVE if position > 1 else (Status.ARCHIVED, Status.EXPIRED)[position],
            valid_from=start,
            last_said_at=start,
            compared=True,
            **common,
        )
        yield memory
        names = {"subject": "I", "predicate": "ordered", "object": f"item {number}-{position}"}
        yield Triple(memory=memory, fingerprint=uuid.uuid4(), **names, **common)
        yield audit.event("memory.created", memory, actor=OPERATOR)
