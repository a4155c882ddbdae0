"""Every route is found here by itself, and tried with each role and as another tenant."""

import re
import uuid
from typing import NamedTuple

import pytest
from django.test import Client
from django.urls import get_resolver
from rest_framework import serializers

from tenants.api.base import Route
from tenants.models import ApiKey, EndUser
from tests.conftest import Api
from tests.support.model import tool_call
from tests.support.world import MARKER, contents

# Who may call what. A route that is not here needs a bot's or an admin's key.
_ROUTES_OF = {
    "admin bot compliance": [
        "GET status",
        "POST deletion-requests",
        "GET deletion-requests/ID",
        "GET receipt-key",
    ],
    "admin compliance": [
        "GET settings",
        "GET deletion-requests",
        "GET deletion-requests/ID/preview",
        "GET deletion-settings",
        "GET customers/ids",
        "GET export",
        "GET audit",
        "GET audit/export",
        "GET retention",
        "PATCH retention",
        "POST retention/preview",
    ],
    "operator": [
        "GET tenants",
        "POST tenants",
        "GET tenants/ID",
        "PATCH tenants/ID",
        "GET tenants/ID/keys",
        "POST tenants/ID/keys",
        "DELETE tenants/ID/keys/ID",
        "GET tenants/ID/usage",
    ],
    "admin": [
        "POST status/retry",
        "PATCH settings",
        "POST documents",
        "DELETE documents/ID",
        "GET customers",
        "GET keys",
        "POST keys",
        "DELETE keys/ID",
        "GET usage",
        *(f"{method} settings/model" for method in ("GET", "PUT", "DELETE")),
        *("POST settings/model/test", "GET webhooks", "POST webhooks", "GET webhooks/ID"),
        "POST customers/unlink",
        *("DELETE webhooks/ID", "GET webhooks/ID/deliveries"),
    ],
    "compliance": [
        "POST deletion-requests/ID/approve",
        "POST deletion-requests/ID/reject",
        "POST deletion-requests/ID/extend",
        "PATCH deletion-settings",
        "GET holds",
        "POST holds",
        "POST holds/ID/release",
    ],
}
ROLES = {route: roles for roles, routes in _ROUTES_OF.items() for route in routes}
# Input that aims at what `world` holds, for each field that a route may have.
AIMED = {
    "user_id": "mei",
    "into": "mei-on-the-phone",
    "session_id": "chat-1",
    "query": "parrot shoe size",
    "sources": ["memories", "messages", "documents"],
    "messages": [{"role": "user", "content": "What is my parrot called?"}],
    "input": "What is my parrot called?",
    "external_id": "parrot",
    "text": "Another text.",
    "alias": "Polly",
    "base_url": "https://models.test/v1",
    "url": "https://crm.test/hook",
    "events": ["memory.created"],
    "tool_call": tool_call("search_user_memory", query="parrot"),
}


class Call(NamedTuple):
    method: str
    path: str
    route: Route

    def __str__(self):
        return f"{self.method} {self.path}"

    def make(self, api, id=None):
        body = self.route.body and example(self.route.body)
        if self.path == "mcp":
            search = {"name": "search_user_memory", "arguments": {"query": "parrot"}}
            body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": search}
        if self.path == "responses":
            del body["text"]  # There it names the format of the answer.
        query = example(self.route.query) if self.route.query else {}
        response = api.call(
            self.method, self.path.replace("ID", str(id or uuid.uuid4())), body, **query
        )
        return response.status_code, response.getvalue().decode()


def example(shape):
    fields = shape().fields.items()
    return {
        name: AIMED[name] if name in AIMED else _plain(field)
        for name, field in fields
        if not field.read_only and (field.required or name in AIMED)
    }


def _plain(field):
    if isinstance(field, serializers.ChoiceField):
        return next(iter(field.choices))
    return {serializers.IntegerField: 1, serializers.DictField: {}}.get(type(field), "plain")


def discover():
    for included in get_resolver().url_patterns:
        if str(included.pattern) == "api/v1/":
            for pattern in included.url_patterns:
                view, path = pattern.callback.cls, re.sub("<.*?>", "ID", str(pattern.pattern))
                for method in set(view.http_method_names) - {"options", "head"}:
                    if handler := getattr(view, method, None):
                        yield Call(method.upper(), path, handler.route)


CALLS = sorted(discover(), key=str)
TENANTS_CALLS = [call for call in CALLS if ROLES.get(str(call)) != "operator"]


@pytest.mark.parametrize("call", CALLS, ids=str)
def test_a_route_needs_a_key_of_the_right_role(tenant, operator, call):
    allowed = ROLES.get(str(call), "admin bot").split()
    stranger = Api(tenant, "bot")
    stranger.client = Client(headers={"Host": "localhost"})

    assert call.make(stranger)[0] == 401
    for role in (*ApiKey.ROLES, "operator"):
        status, reply = call.make(operator if role == "operator" else Api(tenant, role))
        assert (status != 403) == (role in allowed), role
        assert status != 400, reply  # Else the isolation test below would try nothing.


def test_another_tenant_can_neither_see_nor_change_anything(world, tenant, other_tenant, settings):
    settings.RATE_LIMIT = 10**6  # Each route is tried with every id, as fast as it answers.
    owners = {role: Api(tenant, role) for role in ApiKey.ROLES}
    intruders = {role: Api(other_tenant, role) for role in ApiKey.ROLES}
    before = contents()
    ids = [
        row["id"]
        for rows in before.values()
        for row in rows[:3]
        if isinstance(row["id"], uuid.UUID)
    ]

    for call in TENANTS_CALLS:
        intruder = intruders[min(call.route.roles)]
        unknown = call.make(intruder)
        assert MARKER not in unknown[1], str(call)
        for id in ids if "ID" in call.path else ():
            assert call.make(intruder, id) == unknown, str(call)
            assert unknown[0] == 404, str(call)
    assert contents() == before

    # The same calls do find those rows for their owner, whose own key may be the last to go.
    for call in sorted(
        TENANTS_CALLS, key=lambda c: (c.path == "keys/ID", c.method == "DELETE", "ID" in c.path)
    ):
        owner = owners[min(call.route.roles)]
        if "ID" in call.path:
            assert any(call.make(owner, id)[0] != 404 for id in ids), str(call)
        elif call.path in ("search", "context", "graph/search", "tools/call", "mcp"):
            assert MARKER in call.make(owner)[1], str(call)


def test_an_operator_key_is_told_nothing_of_a_customer(world, tenant, operator):
    customer = EndUser.objects.get(external_id="mei")
    secrets = [MARKER, '"mei"', str(customer.id), tenant.hash_key]

    for call in CALLS:
        status, reply = call.make(operator, tenant.id)
        assert (status == 403) == (call in TENANTS_CALLS), str(call)
        assert not [secret for secret in secrets if secret in reply], str(call)
