"""`python -m tests.releases.record` saves a backup by this release, for all later ones to open."""

import json
import tempfile
import tomllib
from pathlib import Path

from tests.support.live import MESSAGE, Live, eventually, request
from tests.support.model import ScriptedModel, proposal
from tests.support.outbound import OWN_KEY, Receiver, serving

FOLDER = Path(__file__).parent
# An installed copy's version may be stale, and would name an earlier release's backup.
VERSION = tomllib.loads((FOLDER.parents[1] / "pyproject.toml").read_text())["project"]["version"]
SECRET_KEY = "what-the-recorded-backups-are-encrypted-with-and-nothing-else"

CHAT = [
    {"role": "user", "content": MESSAGE, "id": "m1"},
    {"role": "assistant", "content": "Noted. Anything else?", "id": "m2"},
    {"role": "user", "content": "订单 KX-4471 要开增值税发票。", "id": "m3"},
]
HOME = {"user_id": "mei", "subject": "home", "type": "constraint", "replace": True}
WRITES = [
    ("messages", {"user_id": "mei", "session_id": "1", "messages": CHAT}),
    ("sessions/close", {"user_id": "mei", "session_id": "1"}),
    ("memories", HOME | {"content": "Deliver to Porto"}),
    ("memories", HOME | {"content": "Deliver to Faro"}),
    ("triples", {"user_id": "mei", "subject": "Mei", "predicate": "owns", "object": "K2 kettle"}),
    ("documents", {"external_id": "returns", "title": "Returns", "text": "Refunds take 14 days."}),
    ("messages", {"user_id": "omar", "session_id": "1", "messages": CHAT[:1]}),
]

SHOP = {"name": "north-shop", "requests_per_second": 400, "monthly_tokens": 1_000_000}
EVENTS = ["memory.completed", "person.linked"]
APP_SECRET = "JIDEJIDEJIDEJIDEJIDEJIDEJIDEJIDE"
ADD_FACTOR = f"""
import time
from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from staff.signin.factors import add_factor
from tenants.audit import OPERATOR
code = format_hotp_value(hotp_value("{APP_SECRET}", int(time.time()) // 30))
add_factor(User.objects.get(username="admin"), "{APP_SECRET}", code, actor=OPERATOR)
"""


def caller(live, key):
    """A function that calls the API and returns the reply, which must be a success."""

    def call(route, body=None, method="POST"):
        headers = {"Authorization": f"Bearer {key}", "Content_Type": "application/json"}
        method, data = ("GET", None) if body is None else (method, json.dumps(body))
        status, _, text = request(live.url, method, f"/api/v1/{route}", data, **headers)
        assert status < 300, text
        return json.loads(text)

    return call


def store_what_0_1_could(live):
    key = live.key(role="admin")
    admin, officer = caller(live, key), caller(live, live.key(role="compliance"))
    for route, body in WRITES:
        admin(route, body)
    filed = officer("deletion-requests", {"user_id": "omar"})
    officer(f"deletion-requests/{filed['id']}/approve", {})
    live.settle(key)


def store_what_0_2_added(live, model, crm):
    operator = caller(live, live.run("create_operator_key").stdout.strip())
    key = operator(f"tenants/{operator('tenants', SHOP)['id']}/keys", {"role": "admin"})["key"]
    admin = caller(live, key)
    admin("settings", {"require_second_factor": True}, "PATCH")
    admin("settings/model", {"base_url": model.url, "api_key": OWN_KEY, "model": "own"}, "PUT")
    admin("webhooks", {"url": crm.url, "events": EVENTS})
    live.run("shell", "--command", ADD_FACTOR)

    def chat(user_id, session_id, *said):
        ids = {"user_id": user_id, "session_id": session_id}
        admin("messages", ids | {"messages": [{"role": "user", "content": each} for each in said]})
        admin("sessions/close", ids)
        live.settle(key)

    model.will_propose(proposal("Allergic to peanuts", MESSAGE, type="constraint"))
    chat("visitor", "1", MESSAGE)
    chat("lin", "2", "My locker is ZQ-9.", "I am going through a divorce.")
    chat("lin", "3", "Please forget what I said about my divorce.")
    admin("customers/link", {"user_id": "visitor", "into": "lin"})
    admin("memories", {"user_id": "lin", "content": "Holds a trade account", "pinned": True})
    task = admin("memories", {"user_id": "lin", "content": "Send a new kettle", "type": "task"})
    admin(f"memories/{task['id']}/complete", {})
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "crm.csv")).write_text("user_id,content\nana,Speaks Portuguese\n")
        live.run("import", SHOP["name"], "memories", file)
    live.settle(key)
    eventually(lambda: len(crm.received) >= len(EVENTS))


def record():
    with (
        serving(ScriptedModel(tenant=None)) as model,
        serving(Receiver()) as crm,
        Live(JIDE_SECRET_KEY=SECRET_KEY, JIDE_ALLOWED_PRIVATE_HOSTS="127.0.0.1") as live,
    ):
        store_what_0_1_could(live)
        store_what_0_2_added(live, model, crm)
        live.run("backup", FOLDER / f"{VERSION}.dump")


if __name__ == "__main__":
    record()
