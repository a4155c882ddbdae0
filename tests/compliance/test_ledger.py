import json
from uuid import uuid4

import pytest
from django.core.management import CommandError
from django.db import transaction
from django.utils import timezone

from compliance import erasure, inventory
from compliance.actions import approve_request, file_request, place_hold, release_hold
from compliance.models import DeletionRequest, LegalHold
from compliance.removal import delete_tenant
from conversations.deletion.actions import delete_memory, delete_session
from conversations.models import Session
from memory.models import Memory
from search import milvus
from search.vectors import rebuild
from tenants import ledger
from tenants.audit import OPERATOR
from tenants.models import EndUser, Tenant
from tenants.people import lock_end_user, person_hash
from tenants.removal import delete_tenant_rows
from tenants.scope import tenant_scope
from tests.compliance.people import (
    in_thread,
    populate,
    populate_with_two_ids,
    run,
    someone_waits_for_a_lock,
    tables_holding,
    then_restored,
)
from tests.support.live import eventually

pytestmark = pytest.mark.usefixtures("embedders_by_name", "ledger_file")


def erase_now(user_id):
    request, _ = file_request(user_id, actor=OPERATOR)
    erasure.finish(approve_request(request, actor=OPERATOR).id)
    return request.id


def test_a_replay_erases_again_whoever_a_restore_brought_back(ledger_file, settle):
    populate("mei-7f3a")
    bystander = populate("omar")
    with then_restored():
        request_id = erase_now("mei-7f3a")
    written = ledger_file.read_text()
    assert "mei-7f3a" not in written

    assert "People erased again: 1." in run("replay_erasures")
    assert "People erased again: 0." in run("replay_erasures")
    settle()

    assert list(EndUser.objects.all()) == [bystander]
    assert DeletionRequest.objects.get(id=request_id).receipt["counts"]["messages"] == 2
    assert ledger_file.read_text() == written


def test_a_replay_finishes_a_request_that_was_held_in_the_backup(tenant):
    hold = place_hold("mei-7f3a", reason="Case 12", actor=OPERATOR)
    request = approve_request(file_request("mei-7f3a", actor=OPERATOR)[0], actor=OPERATOR)
    with then_restored():
        release_hold(hold, actor=OPERATOR)
        erasure.finish(request.id)

    run("replay_erasures")

    assert DeletionRequest.objects.get().status == "erasing"
    assert LegalHold.objects.get().released_at
    assert tables_holding("mei-7f3a") == set()


def test_a_replay_deletes_memories_and_sessions_again_unless_they_are_held():
    mei, omar = populate("mei"), populate("omar")
    with then_restored():
        delete_memory(Memory.objects.get(end_user=mei, content="Likes tea"), actor=OPERATOR)
        delete_session(omar.sessions.get(), actor=OPERATOR)
    hold = place_hold("omar", reason="Case 12", actor=OPERATOR)

    assert "deleted again: 1." in run("replay_erasures")
    assert Session.objects.count() == 2
    release_hold(hold, actor=OPERATOR)
    assert "deleted again: 1." in run("replay_erasures")
    assert "deleted again: 0." in run("replay_erasures")

    assert Session.objects.get().end_user == mei
    assert Memory.objects.get(content="Likes tea").end_user == omar


def test_a_replay_spares_someone_who_came_back_after_their_erasure(say):
    with then_restored():
        erase_now("mei")
    say("mei", "chat-1", "I'm back")

    run("replay_erasures")

    assert EndUser.objects.get().erased_at
    assert Session.objects.exists()


def test_a_line_cut_short_by_a_crash_is_reported_and_spoils_no_other(ledger_file, mei):
    ledger_file.write_text('{"kind":"person","ten')
    with then_restored():
        erase_now("mei")

    with pytest.raises(CommandError, match=r"were skipped: 1\."):
        run("replay_erasures")

    assert not EndUser.objects.exists()


def test_a_ledger_that_was_saved_on_windows_reads_the_same(ledger_file):
    erase_now("mei")
    original = ledger.read(ledger_file)

    ledger_file.write_text(ledger_file.read_text() + "\n", "utf-8-sig", newline="\r\n")

    assert ledger.read(ledger_file) == original


def test_a_line_of_a_later_version_is_reported_and_not_acted_on(ledger_file, mei):
    with then_restored():
        erase_now("mei")
    ledger_file.write_text(ledger_file.read_text().replace('"version":2', '"version":3'))

    with pytest.raises(CommandError, match=r"were skipped: 1, 2, 3\."):
        run("replay_erasures")

    assert EndUser.objects.exists()


def test_a_ledger_of_version_1_is_replayed(tenant, other_tenant, ledger_file):
    _, omar = populate("mei-7f3a"), populate("omar")
    now, tea = timezone.now().isoformat(), omar.memories.get(content="Likes tea")
    person = {"person_hash": person_hash("mei-7f3a"), "request_id": uuid4(), "regime": "gdpr"}
    lines = [
        {"kind": "person", "received_at": now, "due_at": now, "approved_by": "staff:al", **person},
        {"kind": "memories", "ids": [tea.id]},
        {"kind": "sessions", "ids": [omar.sessions.get().id]},
        {"kind": "tenant", "tenant_id": other_tenant.id},
    ]
    shared = {"version": 1, "tenant_id": tenant.id, "erased_at": now}
    ledger_file.write_text("".join(json.dumps(shared | each, default=str) + "\n" for each in lines))

    said = run("replay_erasures")

    assert (
        "erased again: 1. Tenants removed again: 1. Memories and sessions deleted again: 2" in said
    )
    assert tables_holding("mei-7f3a") == set()
    assert DeletionRequest.objects.get(id=person["request_id"]).decided_by == "staff:al"
    assert not Session.objects.exists()
    assert "Likes tea" not in Memory.objects.values_list("content", flat=True)
    assert "again: 1" not in run("replay_erasures")


@pytest.mark.parametrize("change", [('"hold.placed"', '"hold.lifted"'), ('_hash":"', '_hash":"x')])
def test_a_line_that_makes_no_sense_is_reported_and_changes_nothing(ledger_file, mei, change):
    with then_restored():
        place_hold("mei", reason="Case 12", actor=OPERATOR)
    ledger_file.write_text(ledger_file.read_text().replace(*change))

    with pytest.raises(CommandError, match=r"were skipped: 1\."):
        run("replay_erasures")

    assert not LegalHold.objects.exists()


def test_an_approval_is_in_the_ledger_by_its_reply_although_no_worker_runs(
    file, officer, ledger_file
):
    populate("mei")

    officer.post(f"{file()}/approve")

    assert list(ledger.read(ledger_file)[0].values())[-1].action == "person.erased"


def test_a_deletion_that_the_ledger_cannot_take_is_owed_and_visible(bot, ledger_file, settle):
    session = populate("mei").sessions.get()
    settle()
    ledger_file.mkdir()

    assert bot.delete("sessions", user_id="mei", session_id="chat-1").status_code == 204
    settle()
    assert bot.get("status").json()["pending"] == 1

    ledger_file.rmdir()
    settle()
    assert bot.get("status").json()["pending"] == 0
    assert [line.object_id for line in ledger.read(ledger_file)[0].values()] == [session.id]


def test_an_action_that_is_rolled_back_leaves_no_line(ledger_file, mei, settle):
    with transaction.atomic():
        place_hold("mei", reason="Case 12", actor=OPERATOR)
        transaction.set_rollback(True)
    settle()

    assert not ledger_file.exists()


def test_a_missing_ledger_is_an_error():
    with pytest.raises(CommandError, match="Cannot read"):
        run("replay_erasures")


def test_a_tenant_is_removed_with_its_collections_and_no_other_is(other_tenant, settle):
    stays = populate_with_two_ids("mei")
    with tenant_scope(other_tenant):
        populate("mei")
        settle()
        (collection,) = rebuild.collections()
    with pytest.raises(CommandError, match="--yes"):
        run("delete_tenant", other_tenant.name)

    run("delete_tenant", other_tenant.name, "--yes")

    assert tables_holding(str(other_tenant.id)) == set()
    assert not milvus.is_sound(collection)
    assert milvus.is_sound(rebuild.collections()[0])
    assert all(inventory.count_rows(stays.id).values())


def test_removing_a_tenant_waits_for_a_writer_and_does_not_deadlock_with_it(other_tenant):
    with tenant_scope(other_tenant):
        mei = populate("mei")
        with transaction.atomic():
            lock_end_user(mei.id)
            removal = in_thread(delete_tenant_rows)
            eventually(someone_waits_for_a_lock)
            Memory.objects.update(times_recalled=1)
        removal.result()

    assert tables_holding(str(other_tenant.id)) == set()


def test_a_tenant_with_a_legal_hold_is_not_removed(tenant):
    place_hold("mei", reason="Case 12", actor=OPERATOR)

    with pytest.raises(CommandError, match="legal hold"):
        run("delete_tenant", tenant.name, "--yes")


def test_a_replay_removes_a_tenant_again(other_tenant):
    with tenant_scope(other_tenant), then_restored():
        delete_tenant()

    assert "Tenants removed again: 1." in run("replay_erasures")
    assert not Tenant.objects.filter(id=other_tenant.id).exists()
