from datetime import timedelta
from uuid import UUID

import pytest
from celery import current_app
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from conversations.deletion.actions import delete_memory
from memory.models import Memory
from staff.wording import ACTIONS
from tenants import lanes
from tenants.audit import OPERATOR
from tenants.models import EndUser, Role
from tenants.people import person_hash, stand_in
from tenants.scope import tenant_scope
from tests.compliance.people import (
    in_thread,
    run,
    someone_waits_for_a_lock,
    tables_holding,
    then_restored,
)
from tests.compliance.test_links import link, unlink
from tests.conftest import Api
from tests.support.calls import close, fault, memories, ok, remember
from tests.support.live import eventually
from tests.support.outbound import hang, trickle
from webhooks import deliveries
from webhooks.actions import MOST_WEBHOOKS, delete_webhook
from webhooks.models import EVENTS, Delivery, Webhook

HOOK = {"url": "https://crm.test/hook", "events": ["memory.created"]}


def skip_the_pause():
    Delivery.objects.update(due_at=timezone.now())
    Webhook.objects.update(resting_until=timezone.now())


@pytest.fixture(autouse=True)
def long_pauses(monkeypatch):
    """So that a slow machine makes no attempt that a test did not ask for."""
    monkeypatch.setattr(deliveries, "FIRST_PAUSE", timedelta(minutes=1))


def test_every_event_is_one_that_the_audit_trail_records():
    assert set(EVENTS) - set(ACTIONS) == {"erasure.completed"}


def test_chosen_events_arrive_signed_with_ids_and_no_words(subscribe, bot, tenant, say, settle):
    receiver = subscribe("memory.created", "memory.deleted", "conflict.flagged")
    first, _ = (remember(bot, f"Shoe size {size}") for size in (38, 39))
    say("omar", "chat-1", "I am allergic to peanuts.")
    close(bot, "chat-1", "omar")
    settle()
    ok(bot.post(f"memories/{first['id']}/archive"))
    ok(bot.delete(f"memories/{first['id']}"), 204)
    settle()

    events = receiver.events()
    assert sorted((event["type"], event["data"]["user_id"]) for event in events) == [
        ("conflict.flagged", "mei"),
        *(("memory.created", user_id) for user_id in ("mei", "mei", "omar")),
        ("memory.deleted", "mei"),
    ]
    assert events[0]["data"] == {"id": first["id"], "tenant_id": str(tenant.id), "user_id": "mei"}
    assert not [word for word in ("Shoe", "peanuts") if word in str(receiver.received)]


def test_an_erasure_is_told_by_its_request_and_leaves_no_id_to_send(
    subscribe, bot, officer, settle
):
    receiver = subscribe("memory.created", "deletion.filed", "erasure.completed")
    remember(bot, "Likes tea", "mei-7f3a")
    request = ok(bot.post("deletion-requests", {"user_id": "mei-7f3a"}), 201)
    ok(officer.post(f"deletion-requests/{request['id']}/approve"))
    assert Delivery.objects.count() == 2
    assert tables_holding("mei-7f3a") == set()

    settle()

    last = receiver.events()[-1]
    assert (last["type"], last["data"]["id"]) == ("erasure.completed", request["id"])
    assert [event["data"]["user_id"] for event in receiver.events()] == [None] * 3


def told(receiver):
    return [(event["type"], event["data"]["user_id"]) for event in receiver.events()]


def test_a_link_and_its_undoing_are_told_since_they_merge_and_move_memories(
    subscribe, bot, admin, settle
):
    receiver = subscribe("memory.created", "person.linked", "person.unlinked", "link.undone")
    remember(bot, "Likes tea", "visitor")
    ok(link(bot))
    settle()
    ok(unlink(admin))
    settle()

    assert told(receiver) == [
        ("memory.created", "mei"),
        ("person.linked", "mei"),
        ("person.unlinked", "visitor"),
        ("link.undone", "mei"),
    ]


@pytest.mark.parametrize("asker", ["visitor", "mei"])
def test_what_is_sent_after_a_link_was_undone_does_not_name_the_wrong_person(
    asker, subscribe, bot, admin, settle
):
    receiver = subscribe("deletion.filed")
    ok(link(bot))
    ok(bot.post("deletion-requests", {"user_id": asker}), 201)
    ok(unlink(admin))
    settle()

    assert told(receiver) == [("deletion.filed", None)]


def test_someone_whom_only_the_ledger_knows_is_not_named_by_their_hash(subscribe, bot, settle):
    receiver = subscribe("memory.created")
    remember(bot, "Likes tea")
    EndUser.objects.update(external_id=stand_in(person_hash("mei")))
    settle()

    assert told(receiver) == [("memory.created", None)]


def test_a_delivery_is_owed_in_the_changes_transaction_for_no_further_query(subscribe, bot):
    def queries(content):
        with CaptureQueriesContext(connection) as run, transaction.atomic():
            remember(bot, content)
            owed = Delivery.objects.count()
            transaction.set_rollback(True)
        return len(run), owed

    before, _ = queries("Likes tea")
    subscribe("memory.created")

    assert queries("Likes tea") == (before, 1)
    assert not Delivery.objects.exists()


def test_a_tenant_is_told_nothing_of_another(subscribe, bot, other_tenant, settle):
    receiver = subscribe(*EVENTS, api=Api(other_tenant, Role.ADMIN))
    remember(bot, "Likes tea")
    settle()

    assert receiver.received == []
    with tenant_scope(other_tenant):
        assert not Delivery.objects.exists()


def test_the_secret_is_given_once_and_is_in_no_table(subscribe, admin):
    receiver = subscribe("memory.created")

    listed = ok(admin.get("webhooks"))["results"]
    assert listed == [ok(admin.get(f"webhooks/{receiver.id}"))]
    assert set(listed[0]) == {"id", "url", "events", "created_at"}
    assert tables_holding(receiver.secret.removeprefix("whsec_")) == set()


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"url": "https://192.168.0.1/"}, "url"),
        ({"url": "http://crm.test/"}, "url"),
        ({"events": []}, "events"),
        ({"events": ["memory.viewed"]}, "events.0"),
    ],
)
def test_bad_input_names_its_field(admin, change, field):
    assert fault(admin.post("webhooks", HOOK | change))["field"] == field


def test_a_tenant_has_only_so_many(admin):
    statuses = [admin.post("webhooks", HOOK).status_code for _ in range(MOST_WEBHOOKS + 1)]

    assert statuses == [201] * MOST_WEBHOOKS + [409]


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (lambda handler: handler.answer(500, b"Shoe"), "The receiver answered 500."),
        (302, "The receiver answered 302, and Jide follows no redirect."),
        (lambda handler: None, "The connection failed."),
        (trickle(b"HTTP/1.1 200 OK\r\nSlow: "), "The receiver did not answer within 0.5 s."),
    ],
)
def test_a_failure_is_listed_and_tried_again_later_under_the_same_id(
    answer, reason, subscribe, admin, settle, settings
):
    settings.WEBHOOK_TIMEOUT = 0.5
    receiver = subscribe("memory.created")
    receiver.answers.append(answer)
    remember(admin, "Likes tea")
    settle()

    [listed] = ok(admin.get(f"webhooks/{receiver.id}/deliveries", status="pending"))["results"]
    assert (listed["attempts"], listed["error"]) == (1, reason)
    assert ok(admin.get("status")) == {"pending": 0, "failed": 0}

    settings.WEBHOOK_TIMEOUT = 30
    skip_the_pause()
    settle()
    assert [each.headers["webhook-id"] for each in receiver.received] == [listed["id"]] * 2
    assert Delivery.objects.values_list("status", "error").get() == ("delivered", "")


def test_pauses_double_and_a_failing_receiver_is_not_sent_all_that_it_is_owed(
    subscribe, bot, settle
):
    receiver = subscribe("memory.created")
    receiver.answers.extend([503] * 3)
    for drink in ("tea", "milk"):
        remember(bot, f"Likes {drink}")

    for attempt in range(3):
        skip_the_pause()
        began = timezone.now()
        settle()
        assert len(receiver.received) == attempt + 1
        tried = Delivery.objects.get(attempts=attempt + 1)
        assert tried.due_at >= began + deliveries.FIRST_PAUSE * 2**attempt


def test_one_that_is_given_up_on_can_be_retried_and_old_ones_are_cleared(subscribe, admin, settle):
    receiver = subscribe("memory.created")
    receiver.answers.append(500)
    remember(admin, "Likes tea")
    long_ago = timezone.now() - deliveries.KEPT_FOR
    Delivery.objects.update(owed_since=long_ago)
    settle()
    assert ok(admin.get("status"))["failed"] == 1

    ok(admin.post("status/retry"))
    skip_the_pause()
    settle()
    assert len(receiver.events()) == 2

    owed = remember(admin, "Likes milk")
    Delivery.objects.update(created_at=long_ago)
    deliveries.clear_old()
    assert str(Delivery.objects.get().object_id) == owed["id"]


def test_under_another_secret_nothing_is_sent_and_the_reason_is_given(
    subscribe, bot, settle, settings
):
    receiver = subscribe("memory.created")
    settings.SECRET_KEY = "another" * 8
    remember(bot, "Likes tea")
    settle()

    assert "JIDE_SECRET_KEY" in Delivery.objects.get().error
    assert receiver.received == []


def test_a_receiver_that_hangs_delays_neither_extraction_nor_another(
    subscribe, real_lanes, bot, say, queued, settings
):
    settings.WEBHOOK_TIMEOUT = 600
    slow, quick = subscribe("memory.created"), subscribe("memory.created")
    slow.answers.append(hang)

    def work():
        """As a worker with one thread."""
        current_app.tasks["tenants.tasks.sweep"].run()
        while queued:
            task, arguments = queued.pop(0)
            current_app.tasks[task].run(*arguments)
        return True

    remember(bot, "Likes tea")
    eventually(lambda: work() and slow.received)
    say("mei", "chat-1", "I am allergic to peanuts.")
    close(bot, "chat-1")
    eventually(lambda: work() and len(quick.received) == 2)

    assert (len(memories(bot)), len(slow.received)) == (2, 1)
    slow.ended.set()
    eventually(lambda: not lanes._busy)


def test_one_tenants_slow_servers_leave_threads_for_the_next(
    tenant, other_tenant, settings, monkeypatch
):
    settings.OUTBOUND_THREADS, started = 6, []
    monkeypatch.setattr(lanes, "start_thread", started.append)
    monkeypatch.setattr(lanes, "_busy", [])

    for name in "aabcdefg":
        lanes.run_in_lane(name, bool, then=bool)
    with tenant_scope(other_tenant):
        lanes.run_in_lane("a", bool, then=bool)

    assert lanes._busy == [*((tenant.id, name) for name in "abcd"), (other_tenant.id, "a")]


def test_deleting_one_ends_its_deliveries_and_fails_no_change_that_is_under_way(
    subscribe, bot, settle
):
    receiver, webhook = subscribe("memory.created"), Webhook.objects.get()

    with transaction.atomic():
        remember(bot, "Likes tea")
        deleting = in_thread(lambda: delete_webhook(webhook, actor=OPERATOR))
        eventually(someone_waits_for_a_lock)
    deleting.result()
    settle()

    assert (memories(bot), receiver.received) == (["Likes tea"], [])
    assert not Webhook.objects.exists()


def test_a_replayed_deletion_is_owed_once_and_under_its_first_id(
    subscribe, bot, settings, tmp_path
):
    settings.ERASURE_LEDGER = tmp_path / "erasures.jsonl"
    subscribe("memory.deleted")
    memory = remember(bot, "Likes tea")
    with then_restored():
        delete_memory(Memory.objects.get(), actor=OPERATOR)
        first = Delivery.objects.get()

    run("replay_erasures")

    assert not Memory.objects.exists()
    assert list(Delivery.objects.values_list("id", "object_id")) == [(first.id, UUID(memory["id"]))]
    ok(bot.delete(f"memories/{remember(bot, 'Likes coffee')['id']}"), 204)
    assert Delivery.objects.count() == 2
