from datetime import timedelta

import pytest
from django.apps import apps
from django.db import connection, transaction
from django.utils import timezone

from compliance import erasure, inventory
from compliance.actions import approve_request, file_request
from conversations.models import Message
from memory.models import Memory
from search import milvus
from search.milvus.rows import owner_key
from search.models import Entry
from search.vectors import rebuild
from search.vectors.removal import VectorErasure
from tenants.audit import OPERATOR
from tenants.models import EndUser
from tenants.scope import tenant_scope
from tests.compliance.people import (
    in_thread,
    populate,
    populate_with_two_ids,
    someone_waits_for_a_lock,
    tables_holding,
)
from tests.support.chats import close, session
from tests.support.live import eventually
from tests.support.vectors import killed


def vectors_of(person):
    return sum(milvus.count(each, owner_key(person.id)) for each in rebuild.collections())


def found(bot, user_id, query="locker"):
    return bot.post("search", {"user_id": user_id, "query": query, "limit": 100}).json()["results"]


def erase_rows(user_id="mei"):
    return approve_request(file_request(user_id, actor=OPERATOR)[0], actor=OPERATOR)


def test_every_table_is_erased_or_kept_for_a_stated_reason(services):
    erased = [table.model for table in (*inventory.ERASED.values(), inventory.PERSON)]
    handled = [model._meta.db_table for model in (*erased, *inventory.ANONYMISED.values())]

    assert sorted([*handled, *inventory.KEPT]) == sorted(connection.introspection.table_names())


def test_no_kept_table_points_at_an_erased_one():
    erased = {table.model for table in (*inventory.ERASED.values(), inventory.PERSON)}
    pointing = {
        model
        for model in apps.get_models()
        if any(field.related_model in erased for field in model._meta.fields)
    }

    assert pointing == erased - {EndUser}


@pytest.mark.parametrize("user_id", ["mei", 'o"neil', "CORP\\", "a/b", "王芳", "*"])
def test_a_person_leaves_both_stores_and_a_bystander_stays_whole(user_id, erase, bot, settle):
    person, bystander = populate_with_two_ids(user_id, "QZ-9083"), populate(f"{user_id}2")
    settle()
    held, whole = inventory.count_rows(person.id), inventory.count_rows(bystander.id)
    assert all(held.values()), "Give `populate` a row of each kind."
    results = {result["id"] for result in found(bot, f"{user_id}2")}

    request = erase(user_id)

    assert request["receipt"]["counts"] == held | {"vectors": held["search_entries"]}
    assert tables_holding("QZ-9083") == set()
    assert vectors_of(person) == 0
    assert inventory.count_rows(bystander.id) == whole
    assert vectors_of(bystander) == whole["search_entries"]
    assert {result["id"] for result in found(bot, f"{user_id}2")} == results


def test_the_same_id_in_another_tenant_is_untouched(erase, other_tenant):
    with tenant_scope(other_tenant):
        namesake = populate_with_two_ids("mei")
    populate_with_two_ids("mei")

    erase()

    with tenant_scope(other_tenant):
        assert all(inventory.count_rows(namesake.id).values())


def test_no_read_finds_them_from_the_approval_on(file, officer, bot, settle):
    populate("mei")
    settle()
    assert found(bot, "mei")

    assert officer.post(f"{file()}/approve").json()["status"] == "erasing"

    assert found(bot, "mei") == []
    assert bot.get("status").json()["pending"] == 1


def test_17000_items_go_in_a_few_statements(file, officer, say, django_assert_max_num_queries):
    (first,) = say("mei", "chat-1", "Hello")
    shared = {"end_user_id": first.end_user_id, "created_at": first.created_at}
    Message.objects.bulk_create(
        (
            Message(session=first.session, position=n, role="user", body={}, tokens=1, **shared)
            for n in range(2, 17_001)
        ),
        batch_size=2000,
    )
    path = file()

    with django_assert_max_num_queries(50):
        officer.post(f"{path}/approve")

    assert erasure.unfinished().get().counts["messages"] == 17_000
    assert not Message.objects.exists()


def test_an_erasure_waits_for_milvus_and_survives_a_lost_task(file, bot, lite, queued, settle):
    person = populate("mei")
    settle()
    with killed(lite):
        request = erase_rows()
        erasure.finish(request.id)
        waiting = bot.get(f"deletion-requests/{request.id}").json()
    assert (waiting["status"], waiting["receipt"]) == ("erasing", None)
    assert waiting["error"] == "Milvus is unavailable."

    queued.clear()
    settle()

    assert bot.get(f"deletion-requests/{request.id}").json()["status"] == "completed"
    assert vectors_of(person) == 0


def test_an_erasure_is_not_complete_while_a_vector_can_be_read_back(file, monkeypatch):
    monkeypatch.setattr(erasure, "erase_vectors", lambda id: VectorErasure(3, 1, True))

    erasure.finish(erase_rows().id)

    assert erasure.unfinished().get().error == "0 rows and 1 vectors are still there."


def test_an_erasure_is_not_complete_until_the_ledger_has_it(file, ledger_file):
    ledger_file.mkdir()

    erasure.finish(erase_rows().id)

    assert "JIDE_ERASURE_LEDGER" in erasure.unfinished().get().error


def test_an_extraction_under_way_writes_nothing_to_either_store(file, say, model, settle):
    model.will_propose("I'm allergic to peanuts", meanwhile=erase_rows)
    (message,) = say("mei", "chat-1", "I'm allergic to peanuts")
    person = message.end_user
    close()
    settle()

    assert model.calls == 1
    assert not Memory.objects.exists()
    assert not Entry.objects.exists()
    assert vectors_of(person) == 0


def test_an_extraction_under_way_does_not_reach_a_customer_who_came_back(file, say, model, settle):
    def leave_and_return():
        erase_rows()
        say("mei", "chat-1", "Hello again")

    model.will_propose("I'm allergic to peanuts", meanwhile=leave_and_return)
    say("mei", "chat-1", "I'm allergic to peanuts")
    close()
    settle()

    assert model.calls == 1
    assert not Memory.objects.exists()


def test_a_customer_who_returns_before_the_receipt_keeps_what_is_new(file, bot, say, settle):
    populate("mei")
    settle()
    request = erase_rows()
    (message,) = say("mei", "chat-1", "My new locker is B-12")
    settle()

    assert bot.get(f"deletion-requests/{request.id}").json()["status"] == "completed"
    assert [result["content"] for result in found(bot, "mei")] == ["My new locker is B-12"]
    assert vectors_of(message.end_user) == 1


def test_a_message_that_waits_for_an_erasure_begins_a_new_customer(file, say):
    person = populate("mei")
    with transaction.atomic():
        erase_rows()
        posting = in_thread(lambda: say("mei", "chat-1", "Still there?"))
        eventually(someone_waits_for_a_lock)

    assert posting.result() == list(Message.objects.all())
    assert EndUser.objects.exclude(id=person.id).get().erased_at
    assert session().trimmed


def test_an_erasure_that_waits_for_a_message_takes_it_too(file, say):
    say("mei", "chat-1", "Hello")
    with transaction.atomic():
        say("mei", "chat-1", "My locker is KX-4471")
        erasing = in_thread(erase_rows)
        eventually(someone_waits_for_a_lock)

    assert erasing.result().counts["messages"] == 2
    assert not Message.objects.exists()


def test_a_message_dated_before_the_erasure_is_refused(erase, bot):
    erase()
    yesterday = (timezone.now() - timedelta(days=1)).isoformat()
    message = {"role": "user", "content": "My locker is KX-4471", "created_at": yesterday}

    reply = bot.post("messages", {"user_id": "mei", "session_id": "old", "messages": [message]})

    assert (reply.status_code, reply.json()["error"]["code"]) == (400, "erased")
    assert not EndUser.objects.exists()


def test_a_memory_dated_before_an_erasure_is_refused(bot, erase):
    said_at = (timezone.now() - timedelta(days=3)).isoformat()
    memory = {"user_id": "mei", "content": "Locker is KX-4471", "said_at": said_at}
    assert bot.post("memories", memory).status_code == 201
    erase()

    reply = bot.post("memories", memory)

    assert (reply.status_code, reply.json()["error"]["field"]) == (400, "said_at")


def test_a_receipt_counts_vectors_that_another_erasure_has_cleared(
    file, officer, settle, monkeypatch
):
    monkeypatch.setattr(rebuild, "FIRST_PARTITIONS", 1)
    people = [populate(user_id) for user_id in ("mei", "omar")]
    settle()
    held = [vectors_of(person) for person in people]
    paths = [file(person.external_id) for person in people]

    for path in paths:
        officer.post(f"{path}/approve")
    settle()

    assert all(held)
    assert [officer.get(path).json()["receipt"]["counts"]["vectors"] for path in paths] == held
