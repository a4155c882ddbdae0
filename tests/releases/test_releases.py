import json

import pytest
from packaging.version import Version

from tests.releases.record import (
    APP_SECRET,
    CHAT,
    EVENTS,
    FOLDER,
    SECRET_KEY,
    SHOP,
    VERSION,
    caller,
)
from tests.support.live import Live, found_by_meaning
from tests.support.outbound import OWN_KEY

READ_SECRETS = f"""
from allauth.mfa.utils import decrypt
from staff.signin.factors import codes_left, factor_of
from tenants.own_model import own_key
from tenants.scope import tenant_scope
user = User.objects.get(username="admin")
with tenant_scope(Tenant.objects.get(name="{SHOP["name"]}")):
    print(decrypt(factor_of(user).data["secret"]), codes_left(user), own_key())
    print(bool(Webhook.objects.get().secret), OperatorKey.objects.count())
"""


def test_this_release_has_left_a_backup():
    assert (FOLDER / f"{VERSION}.dump").exists()


@pytest.mark.slow
@pytest.mark.parametrize("backup", sorted(FOLDER.glob("*.dump")), ids=lambda path: path.stem)
def test_what_a_release_stored_opens_whole(backup):
    live = Live(JIDE_SECRET_KEY=SECRET_KEY)
    live.run("restore", backup)
    with live:
        check_what_0_1_could_store(live)
        if Version(backup.stem) >= Version("0.2"):
            check_what_0_2_added(live)


def check_what_0_1_could_store(live):
    bot, officer = live.key(), live.key(role="compliance")
    live.settle(bot)

    def results(route, body=None, key=bot):
        return live.call(key, route, body)[1]["results"]

    said = results("messages?user_id=mei&session_id=1")
    assert [each["content"] for each in said] == [each["content"] for each in CHAT]
    assert found_by_meaning(lambda body: live.call(bot, "search", body)[1], "mei")
    # Keywords are stored as hashes, so a change to how they are made needs a migration.
    for query, message_id in ("peanut", "m1"), ("发票", "m3"), ("kx4471", "m3"):
        asked = {"user_id": "mei", "query": query, "sources": ["messages"], "explain": True}
        best = results("search", asked)[0]
        assert (best["message_id"], best["signals"]["keywords"] > 0) == (message_id, True)

    [home] = [each for each in results("memories?user_id=mei") if each["subject"] == "home"]
    versions = results(f"memories/{home['id']}/history")
    assert [each["content"] for each in versions] == ["Deliver to Faro", "Deliver to Porto"]
    assert "K2 kettle" in [each["object"] for each in results("triples?user_id=mei")]
    [chunk] = results("search", {"query": "refund", "sources": ["documents"]})
    assert chunk["content"] == "Refunds take 14 days."
    [erasure] = results("deletion-requests", key=officer)
    assert erasure["receipt"]["counts"]["messages"] == 1


def check_what_0_2_added(live):
    secrets = live.run("shell", "--verbosity=0", "--command", READ_SECRETS).stdout
    assert secrets.split() == [APP_SECRET, "10", OWN_KEY, "True", "1"]
    key = live.run("create_key", SHOP["name"], "--role=admin").stdout.strip()
    live.settle(key)
    admin = caller(live, key)

    def memories(query):
        return {each["content"] for each in admin(f"memories?{query}")["results"]}

    assert admin("usage")["limits"] | {"name": SHOP["name"]} == SHOP
    assert admin("settings")["require_second_factor"]
    assert admin("settings/model")["model"] == "own"
    assert [sorted(each["events"]) for each in admin("webhooks")["results"]] == [EVENTS]

    listed = admin("memories?user_id=visitor")["results"]
    assert [each["content"] for each in listed if each["pinned"]] == ["Holds a trade account"]
    assert memories("user_id=lin&status=completed") == {"Send a new kettle"}

    assert "divorce" in json.dumps(admin("export?user_id=lin")["messages"])
    found = json.dumps(admin("search", {"user_id": "lin", "query": "divorce locker"})["results"])
    assert "ZQ-9" in found and "divorce" not in found

    # A link and an import can still be undone, so what each row came from was kept too.
    admin("customers/unlink", {"user_id": "visitor"})
    assert memories("user_id=visitor") == {"Allergic to peanuts"}
    assert memories("user_id=ana") == {"Speaks Portuguese"}
    live.run("undo_import", SHOP["name"], live.run("undo_import", SHOP["name"]).stdout.split()[0])
    assert memories("user_id=ana") == set()
