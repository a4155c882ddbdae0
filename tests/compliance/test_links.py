"""Two ids are one customer through every way in, until the link is undone."""

import json
from datetime import timedelta
from random import Random

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from compliance import inventory
from compliance.linking import link_ids, unlink_id
from conversations.models import Message, Session
from memory.models import Citation, Conflict, Memory, Triple
from search.models import Entry
from tenants.audit import OPERATOR
from tenants.errors import Refused
from tenants.models import EndUser, LinkedId
from tenants.scope import tenant_scope
from tests.bots.chatting import assistant, chat, forwarded, respond, user
from tests.compliance.people import in_thread, populate, run, someone_waits_for_a_lock
from tests.support.calls import close, fault, found, memories, ok, remember, told, use_tool
from tests.support.live import eventually
from tests.support.model import proposal

pytestmark = pytest.mark.usefixtures("ledger_file")


def link(api, user_id="visitor", into="mei"):
    return api.post("customers/link", {"user_id": user_id, "into": into})


def unlink(api, user_id="visitor"):
    return api.post("customers/unlink", {"user_id": user_id})


def ago(days):
    return timezone.now() - timedelta(days=days)


def said(text, days_ago, **fields):
    return user(text) | {"created_at": ago(days_ago), **fields}


def transcript(api, user_id, session_id="chat-1"):
    page = ok(api.get("messages", user_id=user_id, session_id=session_id))
    return [message["content"] for message in page["results"]]


def sessions(api, user_id):
    return {each["session_id"] for each in ok(api.get("sessions", user_id=user_id))["results"]}


@pytest.fixture(params=["visitor", "mei"])
def larger(request, say):
    """Whichever id has less is moved, so each takes its turn at having more."""
    say(request.param, "filler", *(f"Okay {number}" for number in range(12)))
    return request.param


def test_either_id_reads_and_writes_one_customer(bot, say, larger, settle):
    say("visitor", "browsing", "My parrot is called Kiwi.")
    remember(bot, "Allergic to peanuts")

    assert ok(link(bot)) == {"user_id": "mei", "linked_ids": ["visitor"]}

    assert remember(bot, "Lives in Faro", "visitor")["user_id"] == "mei"
    triple = {"subject": "parrot", "predicate": "eats", "object": "seed"}
    ok(bot.post("triples", {"user_id": "visitor", **triple}), 201)
    for user_id in ("visitor", "mei"):
        assert "My parrot is called Kiwi." in found(bot, "parrot", user_id)
        assert {*memories(bot, user_id)} == {"Allergic to peanuts", "Lives in Faro"}
        assert sessions(bot, user_id) == {"browsing", "filler"}
        assert len(ok(bot.get("triples", user_id=user_id))["results"]) == 1
        assert "peanuts" in ok(bot.get("profile", user_id=user_id))["text"]
    settle()
    assert "Kiwi" in found(bot, "what is the bird's name", "mei")[0]
    assert EndUser.objects.get().external_id == "mei"


def test_tools_and_mcp_know_either_id(bot):
    memory = remember(bot, "Allergic to peanuts")
    ok(link(bot))
    search = {"name": "search_user_memory", "arguments": {"query": "peanuts"}}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": search}

    assert "peanuts" in str(ok(bot.call("POST", "mcp", call, user_id="visitor")))
    assert use_tool(bot, "forget", "visitor", memory_id=memory["id"])["status"] == "archived"


def test_a_chat_goes_on_under_the_other_id_though_the_link_came_in_mid_answer(bot, model, larger):
    model.will_say("Noted.", meanwhile=lambda: link_ids("visitor", into="mei", actor=OPERATOR))
    ok(chat(bot, user("I take size 39."), user_id="visitor", session_id=None))
    model.will_say("39.")

    ok(chat(bot, user("Which size?"), session_id=None))

    assert forwarded(model)[-3:] == [
        user("I take size 39."),
        assistant("Noted."),
        user("Which size?"),
    ]
    [session_id] = sessions(bot, "mei") - {"filler"}
    assert transcript(bot, "visitor", session_id) == [
        "I take size 39.",
        "Noted.",
        "Which size?",
        "39.",
    ]


def test_a_response_is_continued_under_the_other_id(bot, model):
    model.will_say("Noted.")
    first = ok(respond(bot, "I take size 39.", user_id="visitor"))
    ok(link(bot))

    for user_id in ("visitor", "mei"):
        model.will_say("39.")
        first = ok(
            respond(bot, f"Size, {user_id}?", user_id=user_id, previous_response_id=first["id"])
        )

    assert len(transcript(bot, "mei")) == 6


def test_a_history_that_was_sent_under_both_ids_before_the_link_is_not_stored_again(bot, model):
    history = [user("I take size 39.")]
    for user_id, answer, question in [("visitor", "Noted.", "In blue?"), ("mei", "Yes.", "Price?")]:
        model.will_say(answer)
        ok(chat(bot, *history, user_id=user_id))
        history += [assistant(answer), user(question)]
    ok(link(bot))
    before = transcript(bot, "mei")
    model.will_say("Ten.")

    ok(chat(bot, *history))

    assert transcript(bot, "mei") == [*before, "Price?", "Ten."]


def test_an_import_knows_what_is_stored_under_the_other_id(tenant, bot, admin, tmp_path):
    def load(user_id, text):
        row = {"user_id": user_id, "session_id": "old", "role": "user", "content": text}
        (tmp_path / "a.jsonl").write_text(json.dumps(row | {"created_at": "2024-03-01T10:00Z"}))
        run("import", tenant.name, "conversations", tmp_path / "a.jsonl")

    load("mei", "I take size 39.")
    ok(link(bot))
    load("visitor", "I take size 39.")
    load("visitor", "I live in Faro.")

    assert transcript(bot, "mei", "old") == ["I take size 39.", "I live in Faro."]
    ok(unlink(admin))
    assert transcript(bot, "visitor", "old") == ["I live in Faro."]


def test_sessions_of_one_id_merge_in_time_order_and_part_again(bot, admin, say, larger, settle):
    say("visitor", "chat-1", said("first", 4, id="1"), said("third", 2, id="2"))
    say("mei", "chat-1", said("second", 3, id="1"), said("fourth", 1, id="2"))

    ok(link(bot))
    say("visitor", "chat-1", said("third", 2, id="2"), "fifth")  # A retry, and news.
    say("mei", "chat-1", said("fourth", 1, id="2"), "sixth")

    assert transcript(bot, "mei") == ["first", "second", "third", "fourth", "fifth", "sixth"]
    assert_whole()
    ok(unlink(admin))
    settle()
    assert transcript(bot, "visitor") == ["first", "third", "fifth"]
    assert transcript(bot, "mei") == ["second", "fourth", "sixth"]
    assert_whole()


@pytest.mark.parametrize("earlier, later", [("visitor", "mei"), ("mei", "visitor")])
def test_the_later_word_replaces_the_earlier_until_the_link_is_undone(bot, admin, earlier, later):
    size = {"subject": "shoe size", "replace": True}
    remember(bot, "Size 39", later, said_at=ago(1).isoformat(), **size)
    old = remember(bot, "Size 38", earlier, said_at=ago(2).isoformat(), **size)

    ok(link(bot))
    assert memories(bot) == ["Size 39"]
    assert len(ok(bot.get(f"memories/{old['id']}/history"))["results"]) == 2

    ok(unlink(admin))
    assert (memories(bot, earlier), memories(bot, later)) == (["Size 38"], ["Size 39"])
    assert found(bot, "size", earlier) == ["Size 38"]
    assert_whole()


def test_the_model_settles_what_two_ids_contradict(bot, admin, larger, model, settle):
    remember(bot, "I live in Porto", "visitor", said_at=ago(2).isoformat(), subject="home")
    remember(bot, "I live in Faro", said_at=ago(1).isoformat(), subject="home")
    settle()
    model.will_judge("changed")

    ok(link(bot))
    settle()
    assert memories(bot) == ["I live in Faro"]

    ok(unlink(admin))
    assert memories(bot, "visitor") == ["I live in Porto"]
    assert "Faro" not in told(bot, "Where do I live?", user_id="visitor")
    assert_whole()


def test_a_message_is_tied_to_later_words_under_the_other_id(bot, admin, say, larger, settle):
    old = "Please send my parcels to the office."
    say("visitor", "one", said(old, 5))
    [later] = say("mei", "two", said("Stop sending parcels to the office, send them home.", 1))
    close(bot, "one", "visitor"), close(bot, "two")
    settle()

    for change, api, is_tied in [(link, bot, True), (unlink, admin, False)]:
        ok(change(api))
        settle()
        followed_by = Entry.objects.get(source="messages", text=old).followed_by
        assert (str(later.id) in followed_by) == is_tied


def test_what_both_said_is_one_memory_and_each_gets_it_back(bot, admin, say, larger, model, settle):
    for user_id, days in [("visitor", 5), ("mei", 2)]:
        say(user_id, user_id, said("I have a parrot.", days))
        model.will_propose(proposal("I have a parrot.", triples=[["user", "has", "parrot"]]))
        close(bot, user_id, user_id)
        settle()
        triple = {"subject": "Kiwi", "predicate": "eats", "object": "seed"}
        ok(bot.post("triples", {"user_id": user_id, **triple}), 201)
        ok(bot.post("aliases", {"user_id": user_id, "alias": "bird", "entity": "Kiwi"}), 201)
    apart = {
        person.external_id: inventory.count_rows(person.id) for person in EndUser.objects.all()
    }

    ok(link(bot))
    memory = Memory.objects.get()
    assert (memory.times_said, memory.citations.count(), Triple.objects.count()) == (2, 2, 2)

    ok(unlink(admin))
    for person in EndUser.objects.all():
        assert inventory.count_rows(person.id) == apart[person.external_id]
        memory = person.memories.get()
        assert (memory.times_said, memory.last_said_at) == (1, memory.valid_from)
    assert_whole()


def test_what_is_learnt_while_linked_goes_back_even_without_its_transcript(bot, admin, say, settle):
    ok(link(bot))
    say("visitor", "browsing", "My parrot is called Kiwi.")
    close(bot, "browsing")
    settle()
    remember(bot, "Likes tea")
    Citation.objects.all().delete()

    assert ok(unlink(admin)) == {"user_id": "visitor", "linked_ids": []}

    assert ["Kiwi" in each for each in memories(bot, "visitor")] == [True]
    assert memories(bot) == ["Likes tea"]
    assert not LinkedId.objects.exists()


def test_a_triple_that_names_the_customer_by_the_linked_id_is_still_about_them(bot):
    triple = {"subject": "visitor", "predicate": "owns", "object": "kettle"}
    ok(bot.post("triples", {"user_id": "visitor", **triple}), 201)
    ok(link(bot))

    assert "kettle" in str(
        ok(bot.post("graph/search", {"user_id": "mei", "query": "What do I own?"}))
    )


def test_a_repeat_or_a_cycle_changes_nothing_and_a_chain_is_one_customer(bot, admin):
    for user_id, into in [("a", "b"), ("a", "b"), ("b", "a"), ("b", "c"), ("c", "a"), ("d", "a")]:
        remember(bot, f"Note {len(memories(bot, 'a'))} of {user_id}", user_id)
        ok(link(bot, user_id, into))

    assert len(ok(admin.get("audit", action="person.linked"))["results"]) == 3
    assert ok(admin.get("customers/ids", user_id="d"))["user_id"] == "c"
    assert {*ok(unlink(admin, "b"))["linked_ids"]} == {"a", "d"}
    assert {each[-1] for each in memories(bot, "d")} == {"a", "b", "d"}
    assert {each[-1] for each in memories(bot, "c")} == {"c"}


def test_a_visitors_id_cannot_make_two_accounts_one(bot):
    ok(link(bot))

    assert "Undo that link first" in fault(link(bot, into="omar"), 409)["message"]
    assert EndUser.objects.count() == 1


def test_bad_links_are_refused_with_their_cause(bot, admin):
    ok(link(bot))

    assert fault(link(bot, "mei"))["field"] == "into"
    assert fault(link(bot, f"unknown-{'0' * 64}"))["field"] == "user_id"
    for user_id in ("mei", "nobody"):
        assert "not linked" in fault(unlink(admin, user_id), 409)["message"]


def test_a_link_holds_in_its_own_tenant_only(bot, other_tenant):
    with tenant_scope(other_tenant):
        namesakes = {populate("visitor"), populate("mei")}
    ok(link(bot))

    with tenant_scope(other_tenant):
        assert {populate("omar"), *namesakes} == {*EndUser.objects.all()}
        assert Session.objects.count() == 3
    assert found(bot, "locker", "visitor") == []


def test_a_search_by_a_linked_id_makes_no_more_queries(bot, settle):
    populate("visitor"), populate("omar")
    ok(link(bot))
    settle()

    def queries(user_id):
        with CaptureQueriesContext(connection) as made:
            assert found(bot, "locker", user_id)
        return len(made)

    assert queries("visitor") == queries("mei") == queries("omar")


def test_a_long_history_stays_where_it_is(bot, say):
    say("visitor", "long", *(f"Order {number}" for number in range(50)))
    say("mei", "short", "Hello")
    entries = {*Entry.objects.filter(text__startswith="Order")}

    ok(link(bot))

    assert entries <= {*Entry.objects.all()}


@pytest.mark.parametrize("undo", [False, True])
def test_an_extraction_under_way_lands_once_and_with_the_right_customer(
    undo, bot, say, larger, model, settle
):
    def change():
        link_ids("visitor", into="mei", actor=OPERATOR)
        return undo and unlink_id("visitor", actor=OPERATOR)

    say("visitor", "chat-1", "I have a parrot.")
    model.will_propose("I have a parrot.", meanwhile=change)
    model.will_propose("I have a parrot.")
    close(bot, "chat-1", "visitor")

    settle()

    memory = Memory.objects.get()
    assert (memory.end_user.external_id, memory.times_said) == ("visitor" if undo else "mei", 1)


@pytest.mark.parametrize("known", [False, True])
def test_a_message_that_waits_for_a_link_or_its_undoing_follows_it(known, bot, say):
    say("mei", "filler", "Okay", "Okay then")
    if known:
        say("visitor", "filler", "Hello")
    for change, owner in [
        (lambda: link_ids("visitor", into="mei", actor=OPERATOR), "mei"),
        (lambda: unlink_id("visitor", actor=OPERATOR), "visitor"),
    ]:
        with transaction.atomic():
            change()
            writing = in_thread(lambda: say("visitor", "chat-1", "Still there?"))
            eventually(someone_waits_for_a_lock)
        assert writing.result()[0].end_user.external_id == owner

    assert transcript(bot, "visitor") == ["Still there?"] * 2


@pytest.mark.parametrize("seed", range(4))
def test_once_every_link_is_undone_each_id_has_just_what_came_under_it(seed, bot, say):
    random, ids = Random(seed), "abcd"
    logs, facts = {}, {user_id: set() for user_id in ids}
    for number in range(40):
        user_id, other = random.sample(ids, 2)
        match random.choice(["say", "say", "remember", "link", "link", "unlink"]):
            case "say":
                say(user_id, session_id := random.choice("xy"), text := f"Line {number}")
                logs.setdefault((user_id, session_id), []).append(text)
            case "remember":
                size = {"content": f"Size {random.randrange(3)}", "subject": "size"}
                bot.post("memories", {"user_id": user_id, "replace": True, **size})
                facts[user_id].add(size["content"])
            case "link":
                assert link(bot, user_id, other).status_code in (200, 409)
            case "unlink":
                try:
                    unlink_id(user_id, actor=OPERATOR)
                except Refused as error:
                    assert error.code == "not_linked"
        assert_whole()

    for each in LinkedId.objects.exclude(into=None):
        unlink_id(each.external_id, actor=OPERATOR)

    assert_whole()
    assert {key: transcript(bot, *key) for key in logs} == logs
    assert {each: {*memories(bot, each, status="all")} for each in ids} == facts
    assert all(memories(bot, each) for each in ids if facts[each])


def assert_whole():
    """No row points at another customer's, and the index agrees with what it indexes."""
    owners = {}
    for message in Message.objects.select_related("session"):
        assert message.end_user_id == message.session.end_user_id
        assert message.position <= message.session.last_position
        owners[message.id] = (message.end_user_id, message.session_id, message.position)
    stored = Memory.objects.in_bulk()
    for memory in stored.values():
        versions = {m.end_user_id for m in stored.values() if m.lineage == memory.lineage}
        related = [*memory.supersedes.all(), *memory.triples.all()]
        related += [cited.message for cited in memory.citations.all()]
        assert versions | {each.end_user_id for each in related} == {memory.end_user_id}
        owners[memory.id] = (memory.end_user_id, None, 0)
    for conflict in Conflict.objects.all():
        assert conflict.end_user == conflict.first.end_user == conflict.second.end_user
    entries = Entry.objects.values_list("item_id", "end_user", "thread", "position")
    assert sorted(entries) == sorted((id, *place) for id, place in owners.items())
