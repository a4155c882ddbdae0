"""The cast that all tests share.

Tests commit for real, so that locks, deferred constraints and commit hooks behave as they do in
production. Each has its own tenant, which is all the isolation that it needs.
"""

import json
import uuid
from contextlib import contextmanager

import pytest
from celery import current_app
from django.test import Client
from hypothesis import HealthCheck, settings

from conversations.log import append_messages
from memory.usage import flush_recalls
from search.vectors.rebuild import drop_collections
from tenants import background
from tenants.actions import create_key, create_tenant
from tenants.audit import OPERATOR
from tenants.models import EndUser, Role
from tenants.removal import delete_tenant_rows
from tenants.scope import tenant_scope

pytest_plugins = [
    "tests.support.services",
    "tests.support.identity_provider",
    "tests.support.live",
    "tests.support.model",
    "tests.support.outbound",
    "tests.support.operator",
    "tests.support.world",
]

settings.register_profile(
    "jide",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("jide")


class Api:
    """Calls /api/v1/ with a new key of the given role."""

    def __init__(self, tenant, role):
        with tenant_scope(tenant):
            self.key, self.secret = create_key(role, actor=OPERATOR)
        self.client = Client(
            headers={"Authorization": f"Bearer {self.secret}", "Host": "localhost"}
        )

    def call(self, method, path, body=None, **params):
        data = "" if body is None else body if isinstance(body, bytes) else json.dumps(body)
        path = f"/api/v1/{path}"
        return self.client.generic(method, path, data, "application/json", query_params=params)

    def get(self, path, **params):
        return self.call("GET", path, **params)

    def post(self, path, body=None):
        return self.call("POST", path, body)

    def patch(self, path, body):
        return self.call("PATCH", path, body)

    def delete(self, path, **params):
        return self.call("DELETE", path, **params)


@pytest.fixture
def queued(services, monkeypatch):
    """Stands where the broker would: (task, arguments) pairs, which `settle` runs."""
    queue = []
    monkeypatch.setattr(background, "publish", lambda *enqueue: queue.append(enqueue))
    yield queue
    flush_recalls()


@contextmanager
def temporary_tenant(name):
    tenant = create_tenant(f"{name}-{uuid.uuid4().hex[:6]}", actor=OPERATOR)
    try:
        yield tenant
    finally:
        with tenant_scope(tenant):
            drop_collections()
            delete_tenant_rows(despite_holds=True)


@pytest.fixture
def tenant(queued):
    with temporary_tenant("north-shop") as tenant, tenant_scope(tenant):
        yield tenant


@pytest.fixture
def other_tenant(queued):
    with temporary_tenant("北店") as tenant:
        yield tenant


@pytest.fixture
def mei(tenant):
    return EndUser.objects.create(external_id="mei")


@pytest.fixture
def bot(tenant):
    return Api(tenant, Role.BOT)


@pytest.fixture
def admin(tenant):
    return Api(tenant, Role.ADMIN)


@pytest.fixture
def officer(tenant):
    return Api(tenant, Role.COMPLIANCE)


@pytest.fixture
def say(tenant):
    """Post messages, where a plain string is the customer's. Returns the stored `Message` rows."""

    def say(user_id, session_id, *messages, **options):
        chat = [{"role": "user", "content": m} if isinstance(m, str) else m for m in messages]
        return append_messages(user_id, session_id, chat, **options).messages

    return say


@pytest.fixture
def settle(queued):
    """Do the worker's job in this thread, until no sweep finds anything due."""

    def settle():
        flush_recalls()
        for _ in range(100):
            if not queued:
                current_app.tasks["tenants.tasks.sweep"].run()
            if not queued:
                return
            due = dict.fromkeys((task, tuple(arguments)) for task, arguments in queued)
            queued.clear()
            for task, arguments in due:
                current_app.tasks[task].run(*arguments)
        pytest.fail(f"Background work never ends: {queued}")

    return settle
