import pytest
from celery import current_app
from kombu import Connection
from kombu.exceptions import OperationalError

from config import broker
from config.pool import Turns


def test_one_tenants_backlog_does_not_hold_up_anothers():
    turns = Turns()
    for tenant, name in [("big", "a"), ("big", "b"), ("big", "c"), ("small", "z")]:
        turns.add(tenant, name, lambda name=name: name)

    assert [turns.take()() for _ in range(4)] == ["a", "z", "b", "c"]


def test_a_task_waits_only_once_but_may_be_asked_for_again_once_it_has_begun():
    turns = Turns()

    assert turns.add("shop", "index", lambda: None)
    assert not turns.add("shop", "index", lambda: None)
    turns.take()
    assert turns.add("shop", "index", lambda: None)


def test_a_failed_publish_is_the_error_that_nudges_expect(monkeypatch, tmp_path):
    monkeypatch.setattr(broker, "database_address", lambda: f"host={tmp_path}")
    options = current_app.conf.broker_transport_options
    connection = Connection("database", transport=broker.Transport, transport_options=options)

    with connection, pytest.raises(OperationalError):
        current_app.send_task("tenants.tasks.sweep", connection=connection, retry=False)
