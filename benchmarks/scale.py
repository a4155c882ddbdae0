"""Large tenants. They are filled directly (see `filling`), and searched over HTTP."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from benchmarks import filling
from benchmarks.bench import Bench, search, timed
from benchmarks.report import Figure, latency, ratio
from runtime.evaluation import scoring
from search import milvus
from search.embedding import embedder
from search.models import Entry, Source
from search.retrieval import POOL
from search.vectors import lookup, rebuild
from tenants.models import EndUser, Tenant
from tenants.scope import tenant_scope

ITEMS_A_USER = 200
QUERIES = 300
WARM_UP = 300  # Lite reads a partition's files on its first search.
TURN = 10
RECALL = f"Share of the exact dense top {POOL}"


def growth(bench: Bench) -> Iterator[Figure]:
    runs = []
    for items in (bench.size(20_000), bench.size(200_000)):
        users = items // ITEMS_A_USER
        tenant = bench.tenant()
        filling.add_messages(tenant, bench.conversations, users=users, each=ITEMS_A_USER)
        questions = [
            (number * 7 % users, query)
            for number, (_, query) in enumerate(bench.questions(WARM_UP + QUERIES))
        ]
        runs.append(timed(partial(search, bench.client(tenant)), questions)[WARM_UP:])
        yield from latency(f"Search, {items:,} items at {ITEMS_A_USER} a user", runs[-1])
        shares = [recall(tenant, user, [query]) for user, query in questions[::20]]
        yield Figure(f"{RECALL}, {items:,} items", float(np.mean(shares)))
    yield ratio("Search p95 with ten times the items, over that before", runs[1], runs[0])


def one_user(bench: Bench) -> Iterator[Figure]:
    items, tenant = bench.size(20_000), bench.tenant()
    filling.add_messages(tenant, bench.conversations, users=1, each=items)
    queries = [query for _, query in bench.questions(QUERIES // 2)]
    name = f"one user with {items:,} items"
    yield from _beside_a_plain_search(
        bench, name, partial(search, bench.client(tenant), 0), queries
    )
    yield Figure(f"{RECALL}, {name}", recall(tenant, 0, queries))


def documents(bench: Bench) -> Iterator[Figure]:
    chunks, tenant = bench.size(100_000), bench.tenant()
    queries = filling.add_chunks(tenant, bench.data, chunks)[::16]
    client = bench.client(tenant)

    def look_up(query: str) -> None:
        scoring.sound(client.post("search", query=query, sources=["documents"]))

    name = f"{chunks:,} document chunks"
    yield from _beside_a_plain_search(bench, name, look_up, queries)
    yield Figure(f"{RECALL}, {name}", recall(tenant, None, queries))


def recall(tenant: Tenant, user: int | None, queries: Sequence[str]) -> float:
    """How much of Milvus's answers a comparison with each of the vectors would give too.

    Those are a user's messages or, with no user, the documents.
    """
    with tenant_scope(tenant), filling.in_bulk():
        owner = None if user is None else EndUser.objects.get(external_id=str(user)).id
        source = Source.MESSAGES if owner else Source.DOCUMENTS
        entries = Entry.objects.filter(end_user=owner, source=source)
        ids, collection = list(entries.values_list("id", flat=True)), rebuild.collections()[0]
        asked = np.concatenate([embedder().queries([query]) for query in queries])
        cosines = []
        for start in range(0, len(ids), filling.BATCH):
            page = ids[start : start + filling.BATCH]
            rows = milvus.fetch(collection, page, vectors=True)
            cosines.append(np.array([rows[id].vector for id in page]) @ asked.T)
        best = np.take(ids, np.argsort(-np.concatenate(cosines), axis=0)[:POOL].T)
        found = [
            lookup.nearest(query, end_user_id=owner, sources=[source], limit=POOL)().cosines
            for query in queries
        ]
    return float(np.mean([np.isin(top, list(hits)) for top, hits in zip(best, found, strict=True)]))


def _beside_a_plain_search(
    bench: Bench, name: str, look_up: Callable[[str], None], queries: Sequence[str]
) -> Iterator[Figure]:
    """The two take turns, so that a slow moment slows both."""
    small = bench.tenant()
    filling.add_messages(small, bench.conversations, users=1, each=ITEMS_A_USER)
    plain = partial(search, bench.client(small))
    usual = [(0, query) for _, query in bench.questions(len(queries))]
    large = [(query,) for query in queries]
    timed(plain, usual[:TURN])
    timed(look_up, large[:TURN])
    times, base = [], []
    for start in range(0, len(queries), TURN):
        base += timed(plain, usual[start : start + TURN])
        times += timed(look_up, large[start : start + TURN])
    yield from latency(f"Search, {name}", times)
    for rank in (50, 95):
        yield ratio(f"Its p{rank} over that of a user with {ITEMS_A_USER} items", times, base, rank)
