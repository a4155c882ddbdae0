"""Bots write, read, link and erase while processes are killed, the model and other clients stall,
the disk fills, and backups are restored. Each tenant has a webhook, and one has its own model.

FAULTS and FAULT_SEED set the length of the run and its choices. By default each fault comes once.
The broker is Redis where that is installed, and otherwise Postgres.
"""

import json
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
from tests.faults.mishaps import Havoc, Model, Redis
from tests.support.live import Live, eventually, request
from tests.support.model import KEY
from tests.support.outbound import OWN_KEY, Receiver, serving
from tests.support.strain import small_disk

pytestmark = pytest.mark.slow

# How often each comes in 54 faults. A restore takes as long as ten of the others.
MIX = Counter(
    kill_postgres=7,
    kill_milvus=7,
    kill_worker=5,
    kill_web=5,
    kill_redis=6 if Redis.PROGRAM else 0,
    stall_model=5,
    race_a_link=4,
    stall_clients=6,
    fill_disk=8,
    back_up_and_restore=1,
)
TENANTS = ("default", "south")
FAULTS = int(os.environ.get("FAULTS", 0))
SEED = int(os.environ.get("FAULT_SEED", 1))
SETTINGS = {
    "JIDE_LLM_MODEL": "scripted",
    "JIDE_LLM_API_KEY": KEY,
    "JIDE_LLM_TIMEOUT": "2",
    "JIDE_LLM_RETRY_SECONDS": "0.2",
    "JIDE_EXTRACT_IDLE_SECONDS": "1",
    "JIDE_EXTRACT_TOKENS": "30",
    "JIDE_WEB_TIMEOUT": "2",
}


@pytest.fixture(scope="module")
def aftermath(tmp_path_factory):
    with ExitStack() as stack:
        model = stack.enter_context(serving(Model()))
        receivers = {tenant: stack.enter_context(serving(Receiver())) for tenant in TENANTS}
        hosts = ",".join(f"127.0.0.1:{each.server_port}" for each in (model, *receivers.values()))
        settings = SETTINGS | {"JIDE_LLM_BASE_URL": model.url, "JIDE_ALLOWED_PRIVATE_HOSTS": hosts}
        redis = Redis()
        if Redis.PROGRAM:
            redis.start()
            stack.callback(redis.kill)
            settings["JIDE_BROKER_URL"] = redis.url
        disk = stack.enter_context(small_disk(640))
        live = stack.enter_context(Live(disk and disk / "data", **settings))
        stack.callback(lambda: print(live.log))
        clients = [
            Client(live, tenant, name, keys, SEED)
            for tenant in TENANTS
            for keys in [[live.key(tenant, role) for role in ("bot", "compliance", "admin")]]
            for name in "ab"
        ]
        for client in clients[::2]:
            subscribe(client, receivers[client.tenant])
        give_own_model(clients[-1], model)

        scratch = tmp_path_factory.mktemp("backups")
        havoc = Havoc(live, redis, model, clients, disk, scratch, random.Random(SEED))
        stop = threading.Event()
        with ThreadPoolExecutor(len(clients)) as pool:
            runs = [pool.submit(client.run, stop) for client in clients]
            try:
                faults = wreak_havoc(havoc)
            finally:
                stop.set()
        for run in runs:
            run.result()
        time.sleep(float(SETTINGS["JIDE_EXTRACT_IDLE_SECONDS"]))  # Until then it is not pending.
        for client in clients:
            live.settle(client.bot)

        database = psycopg.connect(live.postgres, autocommit=True)
        yield SimpleNamespace(
            live=live,
            faults=faults,
            model=model,
            receivers=receivers,
            clients=clients,
            sql=stack.enter_context(database).execute,
        )


def subscribe(client, receiver):
    webhook = {"url": receiver.url, "events": ["memory.created", "erasure.completed"]}
    client.call("webhooks", webhook, key=client.admin)


def give_own_model(client, model):
    """The operator's server, so that both stall together, but under another name and key."""
    body = json.dumps({"base_url": model.url, "model": "own", "api_key": OWN_KEY})
    headers = {"Authorization": f"Bearer {client.admin}", "Content_Type": "application/json"}
    status, _, text = request(client.live.url, "PUT", "/api/v1/settings/model", body, **headers)
    assert status == 200, text


def wreak_havoc(havoc):
    """Returns how often each fault came."""
    havoc.wait_for_a_write()
    mix = +MIX if havoc.disk else MIX - Counter(fill_disk=MIX["fill_disk"])
    rounds = [list(mix), *(list(mix.elements()) for _ in range(FAULTS))]
    faults = [fault for each in rounds for fault in havoc.random.sample(each, len(each))]
    for fault in (faults := faults[: FAULTS or len(mix)]):
        began = time.monotonic()
        time.sleep(havoc.random.uniform(0, 0.5))
        getattr(havoc, fault)()
        havoc.wait_for_a_write()  # So that the next fault meets a server at work.
        print(f"{fault} was over after {time.monotonic() - began:.1f} s")
    return Counter(faults)


def kept(clients):
    return [marker for client in clients for said in client.kept.values() for marker in said]


def test_the_clients_met_the_faults(aftermath):
    totals = {
        name: sum(getattr(client, name) for client in aftermath.clients)
        for name in ("written", "reads", "retries", "links", "unlinks")
    }
    totals["erasures"] = sum(len(client.requests) for client in aftermath.clients)
    totals["stalls"] = aftermath.model.stalls
    print(f"{aftermath.faults.total()} faults: {dict(aftermath.faults)} {totals}")

    assert all(totals.values())


def test_the_disk_was_filled(aftermath):
    if not aftermath.live.data_dir.parent.is_mount():
        pytest.skip("This needs the right to mount a small file system.")
    assert aftermath.faults["fill_disk"]


def test_no_acknowledged_message_is_lost_or_doubled(aftermath):
    for client in aftermath.clients:
        for user in client.users:
            assert client.stored(user) == client.said_by(user)


def test_each_message_was_remembered_once(aftermath):
    contents = aftermath.sql("SELECT content FROM memory_memory")

    remembered = Counter(marker for [content] in contents for marker in markers(content))
    assert remembered == Counter(kept(aftermath.clients))


def test_each_memory_is_with_the_customer_who_said_it(aftermath):
    for client in aftermath.clients:
        for user in client.users:
            listed = client.call(f"memories?user_id={user}&status=all&limit=1000")
            assert markers(listed) == set(client.said_by(user))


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
    stored = Counter(
        (name.split("_")[1], row["id"])
        for name in milvus.list_collections()
        for row in milvus.query(name, "id >= 0", output_fields=["id"])
    )
    milvus.close()

    rows = aftermath.sql("SELECT tenant_id, id FROM search_entry")
    entries = Counter((tenant.hex, id) for tenant, id in rows)
    missing, extra = entries - stored, stored - entries
    assert (missing, extra) == ({}, {})


def test_no_work_is_left_or_has_failed_and_search_is_whole(aftermath):
    for client in aftermath.clients:
        status = client.call("status")
        assert (status["pending"], status["failed"]) == (0, 0)
        assert not client.call("search", {"user_id": client.users[1], "query": "own"})["degraded"]


def test_no_prompt_mixed_two_customers_and_no_log_quotes_one(aftermath):
    customer = {
        f"{client.tenant}_{visitor}": f"{client.tenant}_{account}"
        for client in aftermath.clients
        for visitor, account in client.accounts.items()
    }
    shown = [
        {customer.get(owner, owner) for owner in map(owner_of, markers(call.text))}
        for call in aftermath.model.requests
    ]

    assert max(map(len, shown)) == 1
    assert markers(aftermath.live.log) == set()
    assert aftermath.model.faults == []


def test_each_tenants_words_went_only_to_its_model_under_its_key(aftermath):
    sent = {
        (marker.partition("_")[0], call.body["model"], call.headers["authorization"])
        for call in aftermath.model.requests
        for marker in markers(call.text)
    }

    assert sent == {("default", "scripted", f"Bearer {KEY}"), ("south", "own", f"Bearer {OWN_KEY}")}


def test_each_webhook_heard_of_its_tenants_erasures_and_of_no_words(aftermath):
    tenant_ids = dict(aftermath.sql("SELECT name, id::text FROM tenants_tenant").fetchall())

    for tenant, receiver in aftermath.receivers.items():
        clients = [each for each in aftermath.clients if each.tenant == tenant]
        filed = {route.partition("/")[2] for client in clients for route in client.requests}

        eventually(lambda filed=filed, receiver=receiver: filed <= ids_heard(receiver, "id"))
        assert ids_heard(receiver, "tenant_id") == {tenant_ids[tenant]}
        assert markers(receiver.received) == set()


def ids_heard(receiver, field):
    """Unverified, since the library refuses a signature after five minutes."""
    return {json.loads(each.body)["data"][field] for each in receiver.received[:] if each.body}
