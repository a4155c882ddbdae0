"""`python -m tests.releases.record` saves a backup by this release, for all later ones to open."""

from importlib.metadata import version
from pathlib import Path

from tests.support.live import MESSAGE, Live

FOLDER = Path(__file__).parent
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


def record():
    with Live() as live:
        admin, officer = live.key(role="admin"), live.key(role="compliance")
        for route, body in WRITES:
            assert live.call(admin, route, body)[0] < 300
        _, request = live.call(officer, "deletion-requests", {"user_id": "omar"})
        live.call(officer, f"deletion-requests/{request['id']}/approve", {})
        live.settle(admin)
        live.run("backup", FOLDER / f"{version('jide')}.dump")


if __name__ == "__main__":
    record()
