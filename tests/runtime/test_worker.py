import threading
from collections import Counter
from contextlib import ExitStack
from uuid import uuid4

import pytest
from celery import current_app
from django.db import connection
from django.test.utils import CaptureQueriesContext
from kombu import Connection
from kombu.exceptions import OperationalError

from runtime import broker, threads
from runtime.pool import TenantQueues
from search.vectors import rebuild, writer
from tenants import background, tasks
from tenants.actions import create_tenant
from tenants.audit import OPERATOR
from tenants.background import KINDS
from tenants.models import Role, Tenant
from tenants.removal import delete_tenant_rows
from tenants.scope import current_tenant, tenant_scope
from tests.conftest import Api, temporary_tenant
from tests.support.live import eventually


def test_one_tenants_backlog_does_not_hold_up_anothers():
    queues = TenantQueues()
    for tenant, name in [("big", "a"), ("big", "b"), ("big", "c"), ("small", "z")]:
        queues.add(tenant, name, lambda name=name: name)

    assert [queues.take()() for _ in range(4)] == ["a", "z", "b", "c"]


def test_a_tenants_extractions_do_not_hold_up_its_vectors():
    queues = TenantQueues()
    for kind, name in [("extract", "a"), ("extract", "b"), ("extract", "c"), ("embed", "z")]:
        queues.add("shop", name, lambda name=name: name, kind)

    assert [queues.take()() for _ in range(4)] == ["a", "z", "b", "c"]


def test_a_task_waits_only_once_but_may_be_asked_for_again_once_it_has_begun():
    queues = TenantQueues()

    assert queues.add("shop", "index", lambda: None)
    assert not queues.add("shop", "index", lambda: None)
    queues.take()
    assert queues.add("shop", "index", lambda: None)


def test_a_failed_publish_is_the_error_that_nudges_expect(monkeypatch, tmp_path):
    monkeypatch.setattr(broker, "database_address", lambda: f"host={tmp_path}")
    options = current_app.conf.broker_transport_options
    away = Connection("database", transport=broker.Transport, transport_options=options)

    with away, pytest.raises(OperationalError):
        current_app.send_task("tenants.tasks.sweep", connection=away, retry=False)


def test_threads_grow_to_their_limit_and_all_but_one_end_afterwards(monkeypatch):
    monkeypatch.setattr(threads, "IDLE_SECONDS", 0.01)
    three_at_once = threading.Barrier(3, timeout=60)

    def job():
        three_at_once.wait()
        return threading.current_thread()

    with threads.ElasticThreads(3) as pool:
        used = {future.result() for future in [pool.submit(job) for _ in range(30)]}
        eventually(lambda: sum(thread.is_alive() for thread in used) == 1)
        assert pool.submit(threading.current_thread).result() in used
        assert isinstance(pool.submit(int, "x").exception(), ValueError)

    assert not any(thread.is_alive() for thread in used)


@pytest.fixture
def swept(monkeypatch, queued):
    """Run a sweep in which it is nobody's turn. Returns the tasks that it queued for a tenant."""
    monkeypatch.setattr(tasks, "_next_in_turn", set)

    def swept(tenant):
        queued.clear()
        tasks.sweep()
        return {task.rpartition(".")[2] for task, ids in queued if ids[0] == str(tenant.id)}

    return swept


@pytest.mark.slow
def test_a_sweep_costs_no_more_for_tenants_that_have_called_and_are_owed_nothing(tenant, swept):
    def queries():
        with CaptureQueriesContext(connection) as run:
            swept(tenant)
        return len(run)

    before = queries()
    with ExitStack() as stack:
        for _ in range(300):
            caller = create_tenant(f"caller-{uuid4().hex}", actor=OPERATOR)
            stack.callback(remove, caller)
            assert Api(caller, Role.BOT).get("status").status_code == 200

        assert queries() == before


def remove(tenant):
    with tenant_scope(tenant):
        delete_tenant_rows()


def test_a_sweep_finds_lost_tasks_and_timers_without_waiting_for_the_tenants_turn(
    tenant, say, swept, settings
):
    say("mei", "chat", "I am allergic to peanuts.")
    assert swept(tenant) == {"write_vectors"}

    writer.take_turn()
    assert swept(tenant) <= {"flush_vectors"}

    writer.tidy()
    settings.EXTRACT_IDLE_SECONDS = 0
    assert swept(tenant) == {"catch_up"}

    rebuild.ask_for_check()
    assert swept(tenant) == {"catch_up", "write_vectors"}


def test_every_kind_of_work_that_status_counts_is_swept_as_soon_as_it_is_due(services):
    counted = {name for name, kind in KINDS.items() if kind.backlog is not background.Backlog}

    assert counted and {name for name in counted if not KINDS[name].due} == set()


def test_every_tenant_has_its_turn(tenant, monkeypatch):
    visits = Counter()
    spy = background.Kind(background.Backlog, lambda: visits.update([current_tenant()]), None)
    monkeypatch.setattr(tasks, "KINDS", {"spy": spy})
    monkeypatch.setattr(tasks, "TENANTS_IN_TURN", 1)

    with ExitStack() as stack:
        idle = [stack.enter_context(temporary_tenant("idle")) for _ in range(3)]
        for _ in range(Tenant.objects.count()):
            tasks.sweep()

        assert [visits[each] for each in [tenant, *idle]] == [1, 1, 1, 1]
