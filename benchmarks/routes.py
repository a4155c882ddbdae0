"""Every route that no other part times, for a customer with little and with much."""

import statistics
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, cycle, islice
from typing import Any

import httpx2

from benchmarks import datasets
from benchmarks.bench import Bench
from benchmarks.report import Figure
from runtime.evaluation.client import Client
from runtime.evaluation.errors import EvaluationError
from tenants.audit import OPERATOR
from tenants.models import Role
from tenants.operator_keys import create_operator_key

REPEATS = 5
SESSION = 20  # Messages.
SLOWEST = 8
TIMED_ELSEWHERE = {
    "POST search",
    "POST context",
    "POST chat/completions",
    "POST responses",
    "GET models",
    "POST settings/model/test",  # It takes as long as the model does.
}


class Stopwatch:
    def __init__(self, http: httpx2.Client) -> None:
        self.http = http
        self.times: dict[str, list[float]] = defaultdict(list)

    def call(
        self, client: Client, route: str, id: str = "", key_id: str = "", /, **body: Any
    ) -> Any:
        method, path = route.split()
        started = time.perf_counter()
        reply = self.http.request(
            method,
            f"v1/{path.format(id=id, key_id=key_id)}",
            headers={"Authorization": f"Bearer {client.key}"},
            json=body or None,
        )
        self.times[route.partition("?")[0]].append((time.perf_counter() - started) * 1000)
        if reply.is_error:
            raise EvaluationError(f"{route} answered {reply.status_code}: {reply.text}")
        return reply.json().get("id") if reply.status_code == httpx2.codes.CREATED else None

    def untimed(self) -> set[str]:
        paths = self.http.get("schema", params={"format": "json"}).json()["paths"]
        routes = {
            f"{method.upper()} {path.removeprefix('/api/v1/')}"
            for path, methods in paths.items()
            for method in methods
        }
        return routes - self.times.keys() - TIMED_ELSEWHERE


def routes(bench: Bench) -> Iterator[Figure]:
    sizes = SESSION, bench.size(2000)
    runs = [_time_routes(bench, size) for size in sizes]
    ranked = sorted(runs[-1], key=runs[-1].__getitem__, reverse=True)
    for route in ranked[:SLOWEST]:
        for size, times in zip(sizes, runs, strict=True):
            yield Figure(f"{route}, {size:,} messages", times[route], "ms")
    others = ranked[SLOWEST:]
    for size, times in zip(sizes, runs, strict=True):
        slowest = max(times[route] for route in others)
        yield Figure(f"Slowest of the other {len(others)} routes, {size:,} messages", slowest, "ms")


def _time_routes(bench: Bench, size: int) -> dict[str, float]:
    said, tenant = _half_in_chinese(bench, size), bench.tenant()
    admin, officer = (bench.client(tenant, role) for role in (Role.ADMIN, Role.COMPLIANCE))
    operator = Client(bench.server.url, create_operator_key(actor=OPERATOR)[1])
    for start in range(0, size, SESSION):
        session = {"user_id": "mei", "session_id": start}
        admin.post("messages", **session, messages=said[start : start + SESSION])
        admin.post("sessions/close", **session)
    admin.settle()

    with httpx2.Client(base_url=f"{bench.server.url}/api/", timeout=60, trust_env=False) as http:
        watch = Stopwatch(http)
        for name in map(str, range(REPEATS)):
            _memories(watch, admin, name)
            _conversations(watch, admin, name, said[::2])
            _knowledge(watch, admin, name, "\n\n".join(message["content"] for message in said))
            _links(watch, admin, name, said[:SESSION])
            _settings_and_records(watch, admin, officer)
            _outbound(watch, bench.client(bench.tenant(), Role.ADMIN))
            _tenants_and_keys(watch, admin, operator, str(tenant.id), name)
        _deletions(watch, officer)
        if untimed := watch.untimed():
            raise EvaluationError(f"These routes are not timed: {', '.join(sorted(untimed))}")
    return {route: statistics.median(times) for route, times in watch.times.items()}


def _half_in_chinese(bench: Bench, size: int) -> list[dict[str, str]]:
    def said(language: str) -> Iterator[dict[str, str]]:
        messages = (
            {"role": message.role, "content": str(message.content)}
            for customer in datasets.retention(bench.data, language)
            for message in customer.sessions[0].messages
        )
        return islice(cycle(messages), size // 2)

    return list(chain(said("zh"), said("en")))


def _memories(watch: Stopwatch, bot: Client, name: str) -> None:
    memory = watch.call(
        bot, "POST memories", user_id="mei", content=f"Has locker KX-{name}", type="task"
    )
    watch.call(bot, "PATCH memories/{id}", memory, content=f"Has locker ZQ-{name}")
    watch.call(bot, "POST feedback", user_id="mei", used=[memory])
    function = {"name": "search_user_memory", "arguments": '{"query": "hotel"}'}
    watch.call(bot, "POST tools/call", user_id="mei", tool_call={"id": "1", "function": function})
    watch.call(bot, "POST mcp?user_id=mei", jsonrpc="2.0", id=1, method="tools/list")
    for route in (
        "GET tools",
        "GET feedback",
        "GET memories?user_id=mei",
        "GET memories/{id}",
        "GET memories/{id}/history",
        "GET profile?user_id=mei",
        "POST memories/{id}/complete",
        "POST memories/{id}/archive",
        "POST memories/{id}/restore",
        "DELETE memories/{id}",
    ):
        watch.call(bot, route, memory)
    bot.settle()


def _conversations(watch: Stopwatch, bot: Client, name: str, batch: list[dict[str, str]]) -> None:
    session = {"user_id": "mei", "session_id": f"new-{name}"}
    watch.call(bot, "POST messages", **session, messages=batch)
    watch.call(bot, "POST sessions/close", **session)
    for route in (
        "GET status",
        "GET sessions?user_id=mei",
        "GET messages?user_id=mei&session_id={id}",
        "DELETE sessions?user_id=mei&session_id={id}",
    ):
        watch.call(bot, route, session["session_id"])
    bot.settle()


def _knowledge(watch: Stopwatch, admin: Client, name: str, manual: str) -> None:
    owns = {"user_id": "mei", "subject": "Mei", "predicate": "owns", "object": f"kettle {name}"}
    triple = watch.call(admin, "POST triples", **owns)
    alias = watch.call(admin, "POST aliases", user_id="mei", alias="梅", entity="Mei")
    watch.call(admin, "POST graph/search", user_id="mei", query="What does Mei own?")
    watch.call(admin, "PATCH triples/{id}", triple, predicate="rents")
    for route in ("GET triples?user_id=mei", "GET triples/{id}", "DELETE triples/{id}"):
        watch.call(admin, route, triple)
    for route in ("GET aliases?user_id=mei", "DELETE aliases/{id}"):
        watch.call(admin, route, alias)

    document = watch.call(admin, "POST documents", external_id=name, title=name, text=manual)
    watch.call(admin, "POST retrieval", knowledge_id="default", query="hotel")
    for route in ("documents", "documents/{id}", "documents/{id}/chunks"):
        watch.call(admin, f"GET {route}", document)
    watch.call(admin, "DELETE documents/{id}", document)
    admin.settle()


def _settings_and_records(watch: Stopwatch, admin: Client, officer: Client) -> None:
    watch.call(admin, "PATCH settings", time_zone="Asia/Shanghai")
    watch.call(admin, "POST retention/preview", fact_days=3000)
    watch.call(admin, "PATCH retention", fact_days=3000)
    watch.call(admin, "POST status/retry")
    watch.call(officer, "PATCH deletion-settings", regime="pipl")
    for route in ("settings", "retention", "audit", "audit/export", "export?user_id=mei"):
        watch.call(admin, f"GET {route}")
    for route in ("deletion-settings", "deletion-requests", "holds", "receipt-key"):
        watch.call(officer, f"GET {route}")
    admin.settle()


def _outbound(watch: Stopwatch, admin: Client) -> None:
    """In a tenant where nothing happens, so the address is never called."""
    address = "https://nowhere.invalid"
    watch.call(admin, "PUT settings/model", base_url=address, model="any", api_key="key")
    webhook = watch.call(admin, "POST webhooks", url=address, events=["erasure.completed"])
    for route in ("settings/model", "webhooks", "webhooks/{id}", "webhooks/{id}/deliveries"):
        watch.call(admin, f"GET {route}", webhook)
    for route in ("settings/model", "webhooks/{id}"):
        watch.call(admin, f"DELETE {route}", webhook)


def _tenants_and_keys(
    watch: Stopwatch, admin: Client, operator: Client, tenant: str, name: str
) -> None:
    watch.call(admin, "DELETE keys/{id}", watch.call(admin, "POST keys", role="bot"))
    for route in ("keys", "customers", "usage"):
        watch.call(admin, f"GET {route}")

    new = watch.call(operator, "POST tenants", name=f"{tenant}-{name}")
    watch.call(operator, "PATCH tenants/{id}", new, requests_per_second=100)
    key = watch.call(operator, "POST tenants/{id}/keys", new, role="bot")
    watch.call(operator, "DELETE tenants/{id}/keys/{key_id}", new, key)
    for route in ("tenants", "tenants/{id}", "tenants/{id}/keys", "tenants/{id}/usage"):
        watch.call(operator, f"GET {route}", tenant)


def _links(watch: Stopwatch, admin: Client, name: str, batch: list[dict[str, str]]) -> None:
    admin.post("messages", user_id=f"visitor-{name}", session_id=name, messages=batch)
    watch.call(admin, "POST customers/link", user_id=f"visitor-{name}", into="mei")
    watch.call(admin, "GET customers/ids?user_id=mei")
    watch.call(admin, "POST customers/unlink", user_id=f"visitor-{name}")
    admin.settle()


def _deletions(watch: Stopwatch, officer: Client) -> None:
    hold = watch.call(officer, "POST holds", user_id="mei", reason="A dispute")
    watch.call(officer, "POST holds/{id}/release", hold)
    request = watch.call(officer, "POST deletion-requests", user_id="mei", regime="gdpr")
    watch.call(officer, "POST deletion-requests/{id}/extend", request, reason="Much to read")
    watch.call(officer, "POST deletion-requests/{id}/reject", request, reason="Not proven")
    request = watch.call(officer, "POST deletion-requests", user_id="mei")
    watch.call(officer, "GET deletion-requests/{id}/preview", request)
    watch.call(officer, "POST deletion-requests/{id}/approve", request)
    officer.settle()
    watch.call(officer, "GET deletion-requests/{id}", request)
