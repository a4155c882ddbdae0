import json
import os
import signal
from contextlib import suppress

import pytest

from tenants import disk
from tests.support.live import MESSAGE, Live, eventually, found_by_meaning, request
from tests.support.strain import filled, small_disk

ALL = ("web", "worker", "postgres", "milvus")


@pytest.fixture(scope="module")
def volume():
    with small_disk(256) as folder:
        yield folder or pytest.skip("This needs the right to mount a small file system.")


@pytest.fixture(scope="module")
def server(volume):
    with Live(volume / "data", JIDE_METRICS_TOKEN="token", JIDE_WEB_PROCESSES="2") as live:
        assert say(live, "mei")[0] == 201
        live.settle(live.first_key)
        yield live


def say(server, user_id, *texts):
    messages = [{"role": "user", "content": text} for text in texts or [MESSAGE]]
    body = {"user_id": user_id, "session_id": "chat", "messages": messages}
    return server.call(server.first_key, "messages", body)


def recalls(server, user_id):
    return found_by_meaning(lambda body: server.call(server.first_key, "search", body)[1], user_id)


def readiness(server):
    status, _, text = request(server.url, "GET", "/readyz")
    return status, json.loads(text)["disk"]


def is_back(server, killed):
    with suppress(FileNotFoundError, IndexError):  # It is just being started.
        return (
            server.pid("postgres") != killed and server.call(server.first_key, "status")[0] == 200
        )


def assert_only_reads(server):
    assert readiness(server) == (503, "full")
    status, reply = say(server, "omar")
    assert (status, reply["error"]["code"]) == (503, "disk_full")
    question = {"user_id": "mei", "session_id": "later", "query": "Any allergies?"}
    assert "peanuts" in str(server.call(server.first_key, "context", question))
    eventually(lambda: recalls(server, "mei"))
    for path in ("/healthz", "/metrics", "/admin/login/"):
        assert request(server.url, "GET", path, Authorization="Bearer token")[0] == 200


def assert_recovers(server, user_id):
    assert readiness(server) == (200, "ok")
    assert say(server, user_id)[0] == 201
    eventually(lambda: recalls(server, user_id))
    eventually((server.data_dir / "run/reserve").exists)


@pytest.mark.slow
def test_while_the_disk_is_full_reads_go_on_and_afterwards_writes_do(server, volume):
    before = [server.pid(name) for name in ALL]

    with filled(volume):
        eventually(lambda: not (server.data_dir / "run/reserve").exists())
        assert_only_reads(server)

    assert_recovers(server, "rosa")
    assert [server.pid(name) for name in ALL] == before


@pytest.mark.slow
def test_jide_starts_on_a_full_disk(server, volume):
    server.stop()

    with filled(volume):
        server.start()
        assert_only_reads(server)

    assert_recovers(server, "li")


@pytest.mark.slow
def test_it_outlasts_a_program_that_takes_the_reserve_too_while_postgres_is_down(server, volume):
    with filled(volume):
        eventually(lambda: not (server.data_dir / "run/reserve").exists())
        with filled(volume):
            os.kill(killed := server.pid("postgres"), signal.SIGKILL)
            # It can start again only if its log happens to need no new file.
            eventually(lambda: "No space left" in server.log or is_back(server, killed))
            assert request(server.url, "GET", "/readyz")[0] == 503

    eventually(lambda: readiness(server) == (200, "ok"))
    assert_recovers(server, "sam")
    assert recalls(server, "mei")


def test_background_work_waits_for_room(say, bot, settle, monkeypatch):
    say("mei", "chat", MESSAGE)

    with monkeypatch.context() as patch:
        patch.setattr(disk, "is_full", lambda: True)
        settle()
        assert bot.get("status").json()["pending"]

    settle()
    assert not bot.get("status").json()["pending"]
