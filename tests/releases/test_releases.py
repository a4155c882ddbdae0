from importlib.metadata import version

import pytest

from tests.releases.record import CHAT, FOLDER
from tests.support.live import Live, found_by_meaning


def test_this_release_has_left_a_backup():
    assert (FOLDER / f"{version('jide')}.dump").exists()


@pytest.mark.parametrize("backup", sorted(FOLDER.glob("*.dump")), ids=lambda path: path.stem)
def test_what_a_release_stored_opens_whole(backup):
    live = Live()
    live.run("restore", backup)
    with live:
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
