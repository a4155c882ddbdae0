"""Two web and two worker processes, and bots that ask for any tenant at random."""

import random
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import cycle

import numpy as np
import psutil
from django.db import connection
from django_scopes import scopes_disabled

from benchmarks.bench import context, search, timed
from benchmarks.load import BOTS
from benchmarks.report import Figure, latency
from benchmarks.scale import RECALL, recall
from benchmarks.servers.population import LARGE_USER, USERS_A_TENANT
from runtime.embedded.process import PYTHON
from runtime.evaluation import scoring
from runtime.evaluation.cases import Customer
from runtime.evaluation.client import Client
from search.models import Entry, OutboxRow
from tenants.actions import create_key
from tenants.audit import OPERATOR
from tenants.models import Role, Tenant
from tenants.scope import tenant_scope
from tests.support.live import eventually, free_port, request

QUERIES = 300
WARM_UP = 20
WRITES = 10
COMPARED = 20  # Tenants whose recall is measured.

Ask = Callable[[Client, int, str], None]


def figures(
    tenants: Sequence[Tenant], texts: Sequence[Customer], milvus_pid: int | None
) -> Iterator[Figure]:
    keys = {tenant: _key(tenant) for tenant in tenants}
    large, *small = tenants
    chance = random.Random(0)
    queries = [question.query for _, _, question in scoring.questions(texts)]
    with scopes_disabled():
        entries = Entry.objects.filter(tenant__in=tenants).count()
    yield Figure(f"Entries, over {len(tenants):,} tenants", entries, "entries")

    with _deployed() as (urls, processes):
        in_turn = cycle(urls)

        def call(ask: Ask, tenant: Tenant, user: int, query: str) -> None:
            with closing(Client(next(in_turn), keys[tenant])) as client:
                ask(client, user, query)

        def anyone(ask: Ask, count: int) -> list[tuple[object, ...]]:
            return [
                (ask, chance.choice(small), chance.randrange(USERS_A_TENANT), query)
                for query in chance.choices(queries, k=count)
            ]

        timed(call, anyone(context, WARM_UP))
        yield from latency("Search, any tenant", timed(call, anyone(search, QUERIES)))
        yield from latency("Context, any tenant", timed(call, anyone(context, QUERIES)))
        some = chance.choices(queries, k=QUERIES // 3)
        for name, user in (("an ordinary user", LARGE_USER + 1), ("its largest user", LARGE_USER)):
            times = timed(call, [(search, large, user, query) for query in some])
            yield from latency(f"Search, the largest tenant, {name}", times)
            yield Figure(f"{RECALL}, the same", recall(large, user, some))

        with ThreadPoolExecutor(BOTS) as pool:
            started = time.perf_counter()
            runs = [pool.submit(timed, call, anyone(context, QUERIES // 10)) for _ in range(BOTS)]
            times = [each for run in runs for each in run.result()]
            seconds = time.perf_counter() - started
        yield from latency(f"Context, {BOTS} bots at once", times)
        yield Figure(f"Contexts, {BOTS} bots at once", len(times) / seconds, "requests/s")
        yield from latency("From a message to its vector", timed(call, anyone(_say, WRITES)))

        for name, pids in processes.items():
            yield Figure(f"Memory of both {name} processes, PSS", sum(map(_megabytes, pids)), "MB")
    shares = [recall(tenant, 0, some[:10]) for tenant in small[:COMPARED]]
    yield Figure(f"{RECALL}, {len(shares)} other tenants", float(np.mean(shares)))
    if milvus_pid:
        yield Figure("Memory of Milvus, PSS", _megabytes(milvus_pid), "MB")
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_database_size(current_database())")
        yield Figure("Postgres on disk", cursor.fetchone()[0] / 1e6, "MB")


@contextmanager
def _deployed() -> Iterator[tuple[list[str], dict[str, list[int]]]]:
    """The web processes' addresses, and the process ids of each kind."""
    with ExitStack() as stack:

        def start(*arguments: str) -> int:
            process = stack.enter_context(subprocess.Popen([*PYTHON, "runtime", *arguments]))
            stack.callback(process.terminate)
            return process.pid

        ports = [free_port(), free_port()]
        processes = {
            "web": [start("web", f"--port={port}") for port in ports],
            "worker": [start("worker"), start("worker", "--beat")],
        }
        urls = [f"http://127.0.0.1:{port}" for port in ports]
        eventually(lambda: all(map(_is_ready, urls)))
        yield urls, processes


def _is_ready(url: str) -> bool:
    with suppress(OSError):
        return request(url, "GET", "/readyz")[0] == 200
    return False


def _key(tenant: Tenant) -> str:
    with tenant_scope(tenant):
        return create_key(Role.BOT, actor=OPERATOR)[1]


def _say(client: Client, user: int, text: str) -> None:
    """Post a message, and wait until a worker has written its vector."""
    messages = [{"role": "user", "content": text}]
    client.post("messages", user_id="writer", session_id=user, messages=messages)
    with scopes_disabled():
        while OutboxRow.objects.exists():
            time.sleep(0.005)


def _megabytes(pid: int) -> float:
    process = psutil.Process(pid)
    family = [process, *process.children(recursive=True)]
    return sum(each.memory_full_info().pss for each in family) / 1e6
