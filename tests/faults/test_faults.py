"""Bots write, read and erase while each process is killed in turn and the model stalls.

FAULT_KILLS and FAULT_SEED set the length of the run and its choices. The broker is Redis where
that is installed, and otherwise Postgres.
"""

import os
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import psycopg
import pytest
from pymilvus import MilvusClient

from tests.faults.clients import Client, markers, owner_of
from tests.faults.mishaps import Model, Redis, kill
from tests.support.live import Live, eventually

VICTIMS = ["postgres", "milvus", "worker", "web", *(["redis"] if Redis.PROGRAM else [])]
KILLS = int(os.environ.get("FAULT_KILLS", len(VICTIMS)))
SEED = int(os.environ.get("FAULT_SEED", 1))
SETTINGS = {
    "JIDE_LLM_MODEL": "scripted",
    "JIDE_LLM_TIMEOUT": "2",
    "JIDE_LLM_RETRY_SECONDS": "0.2",
    "JIDE_EXTRACT_IDLE_SECONDS": "1",
    "JIDE_EXTRACT_TOKENS": "30",
}


@pytest.fixture(scope="module")
def aftermath():
    with ExitStack() as stack:
        model = stack.enter_context(Model())
        threading.Thread(target=model.serve_forever, daemon=True).start()
        stack.callback(model.shutdown)
        settings, redis = SETTINGS | {"JIDE_LLM_BASE_URL": model.url}, Redis()
        if Redis.PROGRAM:
            redis.start()
            stack.callback(redis.kill)
            settings["JIDE_BROKER_URL"] = redis.url
        live = stack.enter_context(Live(**settings))
        stack.callback(lambda: print(live.log))
        clients = [
            Client(live, tenant, name, keys, SEED)
            for tenant in ("default", "south")
            for keys in [(live.key(tenant), live.key(tenant, "compliance"))]
            for name in "ab"
        ]

        stop = threading.Event()
        with ThreadPoolExecutor(len(clients)) as pool:
            runs = [pool.submit(client.run, stop) for client in clients]
            try:
                wreak_havoc(live, redis, model, clients)
            finally:
                stop.set()
        for run in runs:
            run.result()
        time.sleep(float(SETTINGS["JIDE_EXTRACT_IDLE_SECONDS"]))  # Until then it is not pending.
        for client in clients:
            live.settle(client.bot)

        database = psycopg.connect(live.postgres, autocommit=True)
        yield SimpleNamespace(
            live=live, model=model, clients=clients, sql=stack.enter_context(database).execute
        )


def wreak_havoc(live, redis, model, clients):
    choices = random.Random(SEED)
    rounds = [choices.sample(VICTIMS, len(VICTIMS)) for _ in range(KILLS)]
    for number, victim in enumerate([victim for each in rounds for victim in each][:KILLS]):
        if number % len(VICTIMS) == 0:
            stall(model, seconds=choices.uniform(1, 4))
        time.sleep(choices.uniform(0.5, 2))
        if victim == "redis":
            redis.kill()
            time.sleep(choices.uniform(0.5, 3))
            redis.start()
        else:
            kill(live, victim, with_children=choices.random() < 0.5)
        wait_for_a_write(clients)  # So that each kill meets a server at work.


def stall(model, seconds):
    before = model.stalls
    with model.stalled():
        eventually(lambda: model.stalls > before)
        time.sleep(seconds)


def wait_for_a_write(clients):
    before = [client.written for client in clients]
    eventually(lambda: [client.written for client in clients] != before)


def kept(clients):
    return [marker for client in clients for said in client.kept.values() for marker in said]


def test_the_clients_met_the_faults(aftermath):
    totals = {
        name: sum(getattr(client, name) for client in aftermath.clients)
        for name in ("written", "reads", "retries")
    }
    totals["erasures"] = sum(len(client.requests) for client in aftermath.clients)
    totals["stalls"] = aftermath.model.stalls
    print(f"{KILLS} kills: {totals}")

    assert all(totals.values())


def test_no_acknowledged_message_is_lost_or_doubled(aftermath):
    for client in aftermath.clients:
        for user in client.users:
            assert client.stored(user) == client.kept[user]


def test_each_message_was_remembered_once(aftermath):
    contents = aftermath.sql("SELECT content FROM memory_memory")

    remembered = Counter(marker for [content] in contents for marker in markers(content))
    assert remembered == Counter(kept(aftermath.clients))


def test_no_table_holds_an_erased_message_or_another_tenants(aftermath):
    sql = aftermath.sql
    tables = sql(
        "SELECT table_name FROM information_schema.columns WHERE column_name = 'tenant_id'"
    )
    found = {
        (tenant, marker)
        for [table] in tables.fetchall()
        for tenant, row in sql(
            f"SELECT t.name, r::text FROM {table} r JOIN tenants_tenant t ON t.id = r.tenant_id"
        )
        for marker in markers(row)
    }

    assert found == {(marker.partition("_")[0], marker) for marker in kept(aftermath.clients)}


def test_every_erasure_has_its_receipt_and_its_line_in_the_ledger(aftermath):
    ledger = (aftermath.live.data_dir / "erasures.jsonl").read_text()

    for client in aftermath.clients:
        for route in client.requests:
            request = client.call(route, key=client.officer)
            assert (request["status"], bool(request["receipt"])) == ("completed", True)
            assert request["id"] in ledger


def test_milvus_holds_each_tenants_entries_and_nothing_else(aftermath):
    milvus = MilvusClient(aftermath.live.milvus)
    stored = [
        (name.split("_")[1], row["id"])
        for name in milvus.list_collections()
        for row in milvus.query(name, "id >= 0", output_fields=["id"])
    ]
    milvus.close()

    entries = aftermath.sql("SELECT tenant_id, id FROM search_entry")
    assert sorted(stored) == sorted((tenant.hex, id) for tenant, id in entries)


def test_no_work_is_left_or_has_failed_and_search_is_whole(aftermath):
    for client in aftermath.clients:
        status = client.call("status")
        assert (status["pending"], status["failed"]) == (0, 0)
        assert not client.call("search", {"user_id": client.users[1], "query": "own"})["degraded"]


def test_no_prompt_mixed_two_customers_and_no_log_quotes_one(aftermath):
    shown = [set(map(owner_of, markers(request.text))) for request in aftermath.model.requests]

    assert max(map(len, shown)) == 1
    assert markers(aftermath.live.log) == set()
    assert aftermath.model.faults == []
