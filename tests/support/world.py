"""A tenant with rows of every kind, for the tests that discover their own cases."""

import pytest
from django.apps import apps

from tenants.models import TenantModel
from tests.support.calls import close, ok, remember
from webhooks.models import EVENTS

MARKER = "Zebrafinch"


def tenant_models():
    models = apps.get_models()
    return [model for model in models if issubclass(model, TenantModel) and not model._meta.proxy]


def contents():
    """Every row of the tenant in scope."""
    return {model: list(model.objects.order_by("pk").values()) for model in tenant_models()}


@pytest.fixture
def world(tenant, admin, officer, say, settle):
    """Fills `tenant` with a customer `mei`, and with text that has the marker in it."""
    say("mei", "chat-1", f"My parrot is called {MARKER}.")
    close(admin, "chat-1")
    for size in (38, 39):
        remember(admin, f"{MARKER} shoe size {size}")
    for owner in ({"user_id": "mei"}, {"scope": "tenant"}):
        ok(admin.post("memories", owner | {"content": f"Never feed {MARKER}"}), 201)
        triple = {"subject": "parrot", "predicate": "is called", "object": MARKER}
        ok(admin.post("triples", owner | triple), 201)
        ok(admin.post("aliases", owner | {"alias": "Birdie", "entity": MARKER}), 201)
    document = {"external_id": "parrot", "title": MARKER, "text": f"A {MARKER} is no parrot."}
    ok(admin.post("documents", document), 201)
    ok(admin.post("webhooks", {"url": f"https://crm.test/{MARKER}", "events": EVENTS}), 201)
    say("visitor", "chat-2", f"Is a {MARKER} loud?")
    ok(admin.post("customers/link", {"user_id": "visitor", "into": "mei"}))
    say("omar", "chat-1", f"I once saw a {MARKER}.")
    settle()
    ok(officer.post("deletion-requests", {"user_id": "omar"}), 201)
    ok(officer.post("holds", {"user_id": "omar", "reason": f"The {MARKER} case"}), 201)
