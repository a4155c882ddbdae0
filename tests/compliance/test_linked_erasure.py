"""Export, holds, erasure and the ledger cover each of a customer's ids."""

import json
from uuid import UUID

import pytest
from django.core.management import CommandError
from django.db import transaction

from compliance import erasure, inventory
from compliance.actions import approve_request, file_request, place_hold
from compliance.linking import link_ids, unlink_id
from compliance.models import DeletionRequest
from conversations.deletion.actions import delete_memory, delete_session
from conversations.log import append_messages
from conversations.models import Message, Session
from memory.models import Memory
from search import milvus
from search.vectors import rebuild
from tenants.audit import OPERATOR
from tenants.models import EndUser
from tenants.people import named
from tests.bots.chatting import assistant, chat, user
from tests.compliance.people import (
    in_thread,
    populate,
    run,
    someone_waits_for_a_lock,
    tables_holding,
    then_restored,
)
from tests.compliance.test_links import ago, link, said, transcript, unlink
from tests.support.calls import close, fault, found, memories, ok, remember
from tests.support.live import eventually

pytestmark = pytest.mark.usefixtures("embedders_by_name", "ledger_file")
IDS = VISITOR, MEI = "visitor-91c2", "mei-7f3a"


def join():
    return link_ids(VISITOR, into=MEI, actor=OPERATOR)


def erase_now(user_id):
    return approve_request(file_request(user_id, actor=OPERATOR)[0], actor=OPERATOR)


def post_old(api, user_id, session_id="any"):
    old = user("I said this before.") | {"created_at": ago(1).isoformat()}
    return api.post("messages", {"user_id": user_id, "session_id": session_id, "messages": [old]})


def vectors():
    return sum(map(milvus.count, rebuild.collections()))


@pytest.mark.parametrize("by", IDS)
def test_an_erasure_by_either_id_leaves_nothing_of_both(by, erase, bot, officer, settle):
    populate(VISITOR, "QZ-9083"), populate(MEI, "QZ-9084")
    hold = ok(officer.post("holds", {"user_id": VISITOR, "reason": "QZ-9085"}), 201)
    ok(officer.post(f"holds/{hold['id']}/release"))
    settle()
    held = inventory.count_rows(join().id)

    request = erase(by)

    assert request["receipt"]["counts"].items() >= held.items()
    assert [tables_holding(each) for each in ("QZ-908", *IDS)] == [set()] * 3
    assert vectors() == 0
    for user_id in IDS:
        assert fault(post_old(bot, user_id))["code"] == "erased"
        [listed] = ok(officer.get("deletion-requests", user_id=user_id))["results"]
        assert listed["id"] == request["id"]
        events = ok(officer.get("audit", user_id=user_id, action="memory.created"))["results"]
        assert len(events) == 4
    remember(bot, "Back again", VISITOR)
    assert memories(bot, MEI) == []


def test_a_receipt_counts_the_vectors_of_one_whose_ids_share_a_partition(erase, bot, settle):
    remember(bot, "Likes tea", MEI)
    key = named(MEI).get().id.int
    for number in range(1, 9):
        visitor = EndUser.objects.create(id=UUID(int=key ^ number << 64), external_id=f"v{number}")
        link_ids(visitor.external_id, into=MEI, actor=OPERATOR)
    settle()

    assert erase(MEI)["receipt"]["counts"]["vectors"] == 1


@pytest.mark.parametrize("by", IDS)
def test_an_erasure_just_after_an_undoing_takes_the_vectors_left_behind(by, settle):
    populate(VISITOR, "QZ-9083"), populate(MEI, "QZ-9084")
    join()
    settle()
    unlink_id(VISITOR, actor=OPERATOR)

    erasure.finish(erase_now(by).id)

    assert vectors() == inventory.count_rows(EndUser.objects.get().id)["search_entries"]
    assert [each.unpurged for each in rebuild.collections()] == [[]]


def test_one_erasure_answers_the_requests_of_both_ids(file, bot, officer, settle):
    paths = [file(user_id) for user_id in IDS]
    join()
    assert bot.post("deletion-requests", {"user_id": VISITOR}).status_code == 200

    ok(officer.post(f"{paths[0]}/approve"))
    settle()

    assert [ok(officer.get(path))["status"] for path in paths] == ["completed"] * 2
    assert tables_holding(MEI) == set()


def test_each_id_that_asked_to_be_erased_still_has_its_request_when_their_link_is_undone(
    bot, officer
):
    join()
    filed = [ok(bot.post("deletion-requests", {"user_id": each}), 201)["id"] for each in IDS]
    unlink_id(VISITOR, actor=OPERATOR)

    listed = [ok(officer.get("deletion-requests", user_id=each))["results"] for each in IDS]
    assert [request["id"] for [request] in listed] == filed


def test_two_requests_that_waited_for_a_hold_are_answered_by_one_erasure(file, officer, settle):
    populate(MEI), join()
    hold = ok(officer.post("holds", {"user_id": MEI, "reason": "Case 12"}), 201)
    paths = [file(user_id) for user_id in IDS]
    assert [ok(officer.post(f"{path}/approve"))["status"] for path in paths] == ["held"] * 2

    ok(officer.post(f"holds/{hold['id']}/release"))
    settle()

    assert [ok(officer.get(path))["receipt"]["counts"]["sessions"] for path in paths] == [1, 1]
    assert not EndUser.objects.exists()


def test_an_export_by_either_id_has_all_of_it(admin):
    populate(VISITOR, "QZ-9083"), populate(MEI, "QZ-9084")
    join()

    export = json.loads(admin.get("export", user_id=VISITOR).getvalue())

    assert {each["external_id"] for each in export["linked_ids"]} == {*IDS}
    assert len(export["messages"]) == 4
    assert sum(each["action"] == "memory.created" for each in export["audit_events"]) == 4


def test_a_hold_on_one_id_covers_the_other_until_all_are_released(file, bot, admin, officer):
    populate(VISITOR)
    join()
    holds = [ok(officer.post("holds", {"user_id": u, "reason": "Case"}), 201) for u in IDS]

    assert len(ok(officer.get("holds", user_id=MEI))["results"]) == 2
    assert "legal hold" in fault(unlink(admin, VISITOR), 409)["message"]
    assert ok(officer.post(f"{file(VISITOR)}/approve"))["status"] == "held"
    ok(officer.post(f"holds/{holds[0]['id']}/release"))
    assert found(bot, "locker", VISITOR) == found(bot, "locker", MEI) == []
    assert Message.objects.exists()
    ok(officer.post(f"holds/{holds[1]['id']}/release"))
    assert not Message.objects.exists()


@pytest.mark.parametrize("held", IDS)
def test_someone_on_hold_is_not_linked(held, bot):
    place_hold(held, reason="Case", actor=OPERATOR)

    assert "legal hold" in fault(link(bot, *IDS), 409)["message"]


def test_what_was_erased_under_one_id_is_refused_under_the_other(
    tenant, bot, admin, tmp_path, capsys
):
    populate(MEI)
    erase_now(VISITOR)
    join()
    row = {"user_id": MEI, "content": "Likes jam", "said_at": ago(1).isoformat()}
    (tmp_path / "old.jsonl").write_text(json.dumps(row))

    assert fault(post_old(bot, MEI))["code"] == "erased"
    with pytest.raises(CommandError):
        run("import", tenant.name, "memories", tmp_path / "old.jsonl")
    assert "data was erased" in capsys.readouterr().err
    ok(unlink(admin, VISITOR))
    assert [post_old(bot, user_id).status_code for user_id in IDS] == [400, 201]


def test_a_session_that_was_deleted_under_one_id_is_refused_under_the_other(bot, say):
    say(VISITOR, "chat-1", "Hello"), say(MEI, "chat-1", said("Hello", 3))
    ok(bot.delete("sessions", user_id=VISITOR, session_id="chat-1"), 204)
    say(VISITOR, "chat-2", "Hello")
    ok(bot.delete("sessions", user_id=VISITOR, session_id="chat-2"), 204)
    join()

    assert fault(post_old(bot, MEI, "chat-2"))["code"] == "deleted"
    assert fault(post_old(bot, VISITOR, "chat-1"))["code"] == "deleted"


def test_a_resent_history_does_not_bring_back_what_an_undoing_took_away(bot, admin, model):
    history = [user("My locker is QZ-9083."), assistant("Noted."), user("Thanks.")]
    model.will_say("Noted.")
    ok(chat(bot, history[0], user_id=VISITOR))
    join()
    ok(unlink(admin, VISITOR))
    model.will_say("Welcome.")

    ok(chat(bot, *history, user_id=MEI))

    assert transcript(bot, MEI) == ["Thanks.", "Welcome."]


def test_an_extraction_under_way_cannot_outlive_a_link_and_an_erasure(bot, say, model, settle):
    say(VISITOR, "chat-1", "My locker is QZ-9083.")
    model.will_propose("My locker is QZ-9083.", meanwhile=lambda: (join(), erase_now(MEI)))
    close(bot, "chat-1", VISITOR)

    settle()

    assert model.calls == 1
    assert tables_holding("QZ-9083") == set()


def test_erasures_that_wait_for_a_link_take_both_ids():
    populate(VISITOR, "QZ-9083"), populate(MEI, "QZ-9084")
    requests = [file_request(user_id, actor=OPERATOR)[0] for user_id in IDS]
    with transaction.atomic():
        join()
        erasing = [in_thread(lambda r=r: approve_request(r, actor=OPERATOR)) for r in requests]
        eventually(someone_waits_for_a_lock)

    assert [each.result().status for each in erasing] == ["erasing"] * 2
    assert not EndUser.objects.exists()


def test_a_link_that_waits_for_an_erasure_brings_nothing_back(bot):
    populate(VISITOR, "QZ-9083"), populate(MEI, "QZ-9084")
    with transaction.atomic():
        erase_now(VISITOR)
        linking = in_thread(join)
        eventually(someone_waits_for_a_lock)

    assert linking.result().erased_at
    assert tables_holding("QZ-9083") == set()
    assert found(bot, "locker", VISITOR)


@pytest.mark.parametrize("by", IDS)
@pytest.mark.parametrize("in_backup", [[], [VISITOR], [MEI], IDS])
def test_a_restore_brings_back_nobody_erased_by_either_id(by, in_backup, ledger_file, bot):
    for user_id in in_backup:
        populate(user_id)
    with then_restored():
        join()
        erase_now(by)
    assert VISITOR not in ledger_file.read_text()

    run("replay_erasures")

    assert not EndUser.objects.exists()
    assert [post_old(bot, user_id).status_code for user_id in IDS] == [400, 400]


def test_an_erasure_is_replayed_for_both_ids_even_if_the_line_of_the_link_is_lost(ledger_file):
    populate(VISITOR), populate(MEI)
    with then_restored():
        join()
        erase_now(MEI)
    lines = ledger_file.read_text().splitlines(keepends=True)
    ledger_file.write_text("".join(line for line in lines if "person.linked" not in line))

    run("replay_erasures")

    assert not EndUser.objects.exists()


def test_a_restore_keeps_a_link_into_an_id_that_the_backup_lacks(bot):
    populate(VISITOR)
    with then_restored():
        join()

    run("replay_erasures")
    run("replay_erasures")

    assert found(bot, "locker", MEI)
    assert remember(bot, "Likes jam", MEI)["user_id"] == MEI
    assert tables_holding("unknown-") == set()


def test_a_restore_keeps_an_undoing_and_spares_the_id_that_was_not_erased():
    populate(VISITOR, "QZ-9083"), populate(MEI, "QZ-9084")
    join()
    with then_restored():
        unlink_id(VISITOR, actor=OPERATOR)
        erase_now(MEI)

    run("replay_erasures")

    assert EndUser.objects.get().external_id == VISITOR
    assert tables_holding("QZ-9083") and not tables_holding("QZ-9084")
    assert DeletionRequest.objects.get().status == "erasing"


def test_a_restore_deletes_again_the_rows_that_an_undoing_made():
    populate(VISITOR), populate(MEI)
    with then_restored():
        join()
        unlink_id(VISITOR, actor=OPERATOR)
        mei = named(MEI).get()
        delete_memory(mei.memories.get(content="Likes tea"), actor=OPERATOR)
        delete_session(mei.sessions.get(), actor=OPERATOR)

    run("replay_erasures")

    assert Session.objects.get().end_user.external_id == VISITOR
    assert Memory.objects.get(content="Likes tea").end_user.external_id == VISITOR


def test_a_restore_deletes_the_right_half_of_a_session_whose_first_words_arrived_last(tenant):
    append_messages(MEI, "chat-1", [said("My locker is KX-4471.", 1)])
    with then_restored():
        append_messages(VISITOR, "chat-1", [said("Hello.", 2)])
        join()
        unlink_id(VISITOR, actor=OPERATOR)
        delete_session(named(MEI).get().sessions.get(), actor=OPERATOR)

    run("replay_erasures")

    assert tables_holding("KX-4471") == set()
