"""Every other route, for a customer with little and with much; and the commands."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.bench import Bench
from benchmarks.report import Figure
from bots.evaluation.client import Client
from tenants.models import Role

REPEATS = 5


class Stopwatch:
    def __init__(self) -> None:
        self.times: dict[str, list[float]] = defaultdict(list)

    def call(self, client: Client, route: str, id: str = "", /, **body: Any) -> Any:
        method, path = route.split()
        content = json.dumps(body).encode() if method in ("POST", "PATCH") else None
        started = time.perf_counter()
        reply = client.call(method, path.replace("ID", id), content)
        self.times[route.partition("?")[0]].append((time.perf_counter() - started) * 1000)
        return reply


def routes(bench: Bench) -> Iterator[Figure]:
    said = [
        {"role": message.role, "content": message.content}
        for customer in bench.conversations
        for session in customer.sessions
        for message in session.messages
    ]
    for size in (20, bench.size(2000)):
        tenant, watch = bench.tenant(), Stopwatch()
        admin, officer = (bench.client(tenant, role) for role in (Role.ADMIN, Role.COMPLIANCE))
        for start in range(0, size, 20):
            session = {"user_id": "mei", "session_id": start}
            admin.post("messages", **session, messages=said[start : start + 20])
            admin.post("sessions/close", **session)
        admin.settle()
        manual = "\n\n".join(str(message["content"]) for message in said[:size])
        for number in range(REPEATS):
            _a_bots_day(watch, admin, str(number), said[: size // 2])
            _an_admins_day(watch, admin, str(number), manual)
        _an_erasure(watch, officer)
        for route, times in watch.times.items():
            yield Figure(f"{route}, {size:,} messages", statistics.median(times), "ms")


def _a_bots_day(watch: Stopwatch, bot: Client, name: str, batch: list[Any]) -> None:
    session = {"user_id": "mei", "session_id": f"new-{name}"}
    memory = watch.call(bot, "POST memories", user_id="mei", content=f"Has locker KX-{name}")["id"]
    watch.call(bot, "PATCH memories/ID", memory, content=f"Has locker ZQ-{name}")
    watch.call(bot, "POST feedback", user_id="mei", used=[memory])
    for route in (
        "GET memories?user_id=mei",
        "GET memories/ID",
        "GET memories/ID/history",
        "POST memories/ID/archive",
        "POST memories/ID/restore",
        "DELETE memories/ID",
        "GET sessions?user_id=mei",
        "GET messages?user_id=mei&session_id=0",
        "GET status",
    ):
        watch.call(bot, route, memory)
    function = {"name": "search_user_memory", "arguments": '{"query": "painting"}'}
    watch.call(bot, "POST tools/call", user_id="mei", tool_call={"id": "1", "function": function})
    watch.call(bot, "POST mcp?user_id=mei", jsonrpc="2.0", id=1, method="tools/list")
    watch.call(bot, "POST messages", **session, messages=batch)
    watch.call(bot, "POST sessions/close", **session)
    watch.call(bot, "DELETE sessions?user_id=mei&session_id=ID", session["session_id"])
    bot.settle()


def _an_admins_day(watch: Stopwatch, admin: Client, name: str, manual: str) -> None:
    triple = {"user_id": "mei", "subject": "Mei", "predicate": "owns", "object": name}
    watch.call(admin, "DELETE triples/ID", watch.call(admin, "POST triples", **triple)["id"])
    document = watch.call(admin, "POST documents", external_id=name, title=name, text=manual)
    watch.call(admin, "DELETE documents/ID", document["id"])
    watch.call(admin, "POST retention/preview", fact_days=30)
    watch.call(admin, "GET audit")
    watch.call(admin, "GET export?user_id=mei")
    admin.settle()


def _an_erasure(watch: Stopwatch, officer: Client) -> None:
    hold = watch.call(officer, "POST holds", user_id="mei", reason="A dispute")["id"]
    watch.call(officer, "POST holds/ID/release", hold)
    request = watch.call(officer, "POST deletion-requests", user_id="mei")["id"]
    watch.call(officer, "GET deletion-requests/ID/preview", request)
    watch.call(officer, "POST deletion-requests/ID/approve", request)
    officer.settle()


def commands(bench: Bench) -> Iterator[Figure]:
    """On whatever the parts before have stored."""
    tenant = bench.tenant().name
    with tempfile.TemporaryDirectory() as folder:
        backup = str(Path(folder, "backup"))
        for command in (
            ["create_key", tenant],
            ["doctor"],
            ["demo"],
            ["backup", backup],
            ["scrub"],
        ):
            started = time.perf_counter()
            subprocess.run(
                [sys.executable, "-P", "-m", "config", *command], check=True, capture_output=True
            )
            yield Figure(f"jide {command[0]}", time.perf_counter() - started, "s")
