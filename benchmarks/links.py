"""Linking ids: beside erasing as many messages, and what it does to a search."""

from collections.abc import Iterator
from functools import partial

from benchmarks import filling
from benchmarks.bench import Bench, search, timed
from benchmarks.report import Figure, latency, ratio
from runtime.evaluation.client import Client
from tenants.models import Role

MESSAGES = 10_000
CHAT = [{"role": "user", "content": f"Where is my order {number}?"} for number in range(20)]
QUERIES, WARM_UP = 150, 10
ALONE, LINKED, LARGE = range(3)  # The customers, who all have as many messages.


def links(bench: Bench) -> Iterator[Figure]:
    count, tenant = bench.size(MESSAGES), bench.tenant()
    filling.add_messages(tenant, bench.conversations[:1], users=3, each=count)
    bot, officer = bench.client(tenant), bench.client(tenant, Role.COMPLIANCE)
    bot.post("messages", user_id="account", session_id="today", messages=CHAT)
    bot.settle()

    took = _call(bot, "customers/link", user_id=LINKED, into="account")
    yield Figure(f"Link {count:,} messages into {len(CHAT)}", took, "ms")
    bot.settle()

    # In turns, so that neither has the quieter moments.
    asked = [(user, q) for _, q in bench.questions(QUERIES + WARM_UP) for user in (ALONE, LINKED)]
    times = timed(partial(search, bot), asked)[2 * WARM_UP :]
    yield from latency("Search, a customer with one id", times[::2])
    yield from latency("Search, by a linked id", times[1::2])
    yield ratio("Search p95 by a linked id, over that with one id", times[1::2], times[::2])

    request = officer.post("deletion-requests", user_id=ALONE)
    took = _call(officer, f"deletion-requests/{request['id']}/approve")
    yield Figure(f"Erase {count:,} messages", took, "ms")
    bot.settle()

    took = _call(bot, "customers/link", user_id=LARGE, into="account")
    yield Figure(f"Link {count:,} messages into as many", took, "ms")


def _call(client: Client, route: str, **body: object) -> float:
    return timed(partial(client.post, route, **body), [()])[0]
