"""A retailer's whole way through a live Jide, with nothing done by hand."""

import json

import pytest

from tests.support.live import Live, eventually, request
from tests.support.model import ScriptedModel, proposal
from tests.support.outbound import OWN_KEY, Receiver, serving

pytestmark = pytest.mark.slow

SAID = "I am allergic to peanuts."


def test_from_a_new_tenant_to_a_verified_erasure_of_a_linked_visitor():
    with (
        serving(ScriptedModel(tenant=None)) as model,
        serving(Receiver()) as crm,
        Live(JIDE_ALLOWED_PRIVATE_HOSTS="127.0.0.1") as live,
    ):

        def call(key, route, body=None, method="POST"):
            headers = {"Authorization": f"Bearer {key}", "Content_Type": "application/json"}
            data = body and json.dumps(body)
            status, _, text = request(live.url, method, f"/api/v1/{route}", data, **headers)
            assert status < 300, text
            return json.loads(text)

        def chat(user_id, session_id, content):
            messages = [{"role": "user", "content": content}]
            ids = {"user_id": user_id, "session_id": session_id}
            call(bot, "chat/completions", ids | {"model": "any", "messages": messages})
            return model.asked("chat")[-1].text

        operator = live.run("create_operator_key").stdout.strip()
        tenant = call(operator, "tenants", {"name": "north-shop"})["id"]
        admin, bot, officer = (
            call(operator, f"tenants/{tenant}/keys", {"role": role})["key"]
            for role in ("admin", "bot", "compliance")
        )
        own = {"base_url": model.url, "api_key": OWN_KEY, "model": "own"}
        call(admin, "settings/model", own, "PUT")
        hook = call(admin, "webhooks", {"url": crm.url, "events": ["erasure.completed"]})
        crm.secret = hook["secret"]

        model.will_propose(proposal("Allergic to peanuts", SAID, type="constraint"))
        chat("visitor-91c2", "first", SAID)
        call(bot, "sessions/close", {"user_id": "visitor-91c2", "session_id": "first"})
        live.settle(bot)
        call(bot, "customers/link", {"user_id": "visitor-91c2", "into": "mei"})
        assert "Allergic to peanuts" in chat("mei", "second", "Which snacks can I have?")

        filed = call(bot, "deletion-requests", {"user_id": "mei"})
        call(officer, f"deletion-requests/{filed['id']}/approve")
        [event] = eventually(crm.events)

        assert (event["type"], event["data"]["id"]) == ("erasure.completed", filed["id"])
        assert call(admin, "customers", method="GET")["results"] == []
        found = call(bot, "search", {"user_id": "visitor-91c2", "query": "peanuts"})
        assert found["results"] == []
