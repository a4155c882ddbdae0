"""An import can be undone as a whole and then done again, which erasure still forbids."""

from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import transaction
from django.utils.timezone import now

from compliance.actions import approve_request, file_request
from compliance.inventory import ERASED
from compliance.models import Import
from compliance.undoing import undo_import
from conversations.deletion.actions import delete_memory
from conversations.models import Message, Session
from memory.graph.actions import delete_triple
from memory.lifecycle import archive, revise
from memory.models import Memory, Status, Triple
from tenants.audit import OPERATOR
from tenants.errors import Refused
from tenants.models import EndUser
from tests.imports.test_importing import CHAT, MEMORIES, apply, load, plan, transcript
from tests.support.calls import found, remember

ASTHMA = CHAT + "mei,s,user,I have asthma.,2025-03-01 10:00\nli,s,user,Hello,2025-03-01 10:00"
FILES = {
    "conversations": ASTHMA,
    "memories": MEMORIES,
    "triples": "user_id,scope,subject,predicate,object\nmei,,A,has,B\n,tenant,A,has,B",
}
HOME = "user_id,content,subject,replace\n"


def undo(record):
    undo_import(record, actor=OPERATOR)


def left():
    counts = {name: table.model.objects.count() for name, table in ERASED.items()}
    return {name: count for name, count in counts.items() if count}


def active():
    return [memory.content for memory in Memory.objects.filter(status=Status.ACTIVE)]


@pytest.mark.parametrize("kind", FILES)
def test_an_undone_import_leaves_nothing_and_can_be_done_again(bot, settle, kind):
    record = apply(kind, FILES[kind])
    settle()
    imported = left()

    undo(record)
    settle()

    assert imported and not left() and not EndUser.objects.exists()
    assert (
        bot.post("search", {"user_id": "mei", "query": "asthma, peanuts"}).json()["results"] == []
    )
    assert load(kind, FILES[kind]) == record.count
    settle()
    assert left() == imported


def test_what_was_there_before_or_came_after_stays(say, settle):
    say("mei", "s", "I live in Porto.")
    before = EndUser.objects.get().created_at
    record = apply("conversations", ASTHMA)
    say("mei", "s", "Goodbye")
    settle()
    assert len(active()) == 2

    undo(record)
    settle()

    assert transcript() == ["I live in Porto.", "Goodbye"]
    assert active() == ["I live in Porto."]
    assert EndUser.objects.get().created_at == before
    session = Session.objects.get()
    assert session.last_position == 2 and session.created_at >= before


def test_the_memory_that_it_replaced_holds_again(bot, settle):
    remember(bot, "Lives in Porto", subject="home")
    record = apply("memories", HOME + "mei,Lives in Faro,home,yes\nmei,Lives in Braga,home,yes")
    assert active() == ["Lives in Braga"]

    undo(record)
    settle()

    [found] = bot.post("search", {"user_id": "mei", "query": "lives"}).json()["results"]
    assert [found["content"]] == active() == ["Lives in Porto"]


def test_a_later_replacement_still_stands(bot):
    remember(bot, "Porto", subject="home")
    record = apply("memories", HOME + "mei,Faro,home,yes")
    remember(bot, "Braga", subject="home", replace=True)

    undo(record)

    assert active() == ["Braga"]
    assert Memory.objects.get(content="Porto").superseded_by.content == "Braga"


def test_a_memory_that_it_only_repeated_is_as_it_was(bot):
    remember(bot, "Owns a kettle")
    before = Memory.objects.values().get()

    undo(apply("memories", "user,content,date,topic,pinned\nmei,Owns a kettle,2020-01-01,home,yes"))

    assert Memory.objects.values().get() == before


def test_a_memory_that_was_since_confirmed_or_corrected_stays(bot):
    record = apply("memories", "user,content\nmei,Tea\nmei,Size 38\nmei,Cake")
    bot.post("memories", {"user_id": "mei", "content": "Tea"})
    revise(Memory.objects.get(content="Size 38"), content="Size 39", actor=OPERATOR)

    undo(record)

    assert sorted(active()) == ["Size 39", "Tea"]


def test_undoing_lifts_no_erasure(settle, tenant):
    record = apply("conversations", ASTHMA)
    approve_request(file_request("mei", actor=OPERATOR)[0], actor=OPERATOR)

    undo(record)
    settle()

    assert not left()
    assert [fault.line for fault in plan("conversations", ASTHMA).faults] == [2]


ILL = CHAT + 'mei,s,user,"I have asthma. I live in Porto.",2025-03-01 10:00'


@pytest.mark.parametrize("hide", [delete_memory, archive])
@pytest.mark.parametrize(
    ("user_id", "change"),
    [("mei", ("", "")), ("007", ("mei", "007")), ("mei", ("10:00", "02:00"))],
)
def test_hidden_words_stay_hidden_when_a_chat_is_imported_again(bot, settle, hide, user_id, change):
    record = apply("conversations", ILL)
    settle()
    hide(Memory.objects.get(content__contains="asthma"), actor=OPERATOR)

    for _ in range(2):
        undo(record)
        record = apply("conversations", ILL.replace(*change))
        settle()

        assert active() == ["I live in Porto."]
        assert "asthma" not in str(found(bot, "asthma, Porto", user_id))


def test_words_that_a_later_chat_asked_to_forget_stay_forgotten(bot, say, settle):
    record = apply("conversations", ILL)
    say("mei", "later", "Please forget that I have asthma.")
    settle()
    assert active() == ["I live in Porto."]

    undo(record)
    load("conversations", ILL)
    settle()

    assert active() == ["I live in Porto."]


def test_the_same_words_of_another_customer_or_of_a_later_day_are_not_hidden(settle, tenant):
    record = apply("conversations", ILL)
    settle()
    delete_memory(Memory.objects.get(content__contains="asthma"), actor=OPERATOR)
    undo(record)

    rows = f"li,s,user,I have asthma.,2025-04-01\nmei,t,user,I have asthma.,{now().isoformat()}"
    load("conversations", CHAT + rows)
    settle()

    assert active() == ["I have asthma."] * 2


@pytest.mark.parametrize("undone", [False, True])
@pytest.mark.parametrize(
    ("kind", "model", "delete"),
    [("memories", Memory, delete_memory), ("triples", Triple, delete_triple)],
)
def test_a_deleted_row_is_not_imported_again(tenant, kind, model, delete, undone):
    record = apply(kind, FILES[kind])
    delete(model.objects.get(end_user__external_id="mei"), actor=OPERATOR)
    if undone:
        undo(record)

    assert plan(kind, FILES[kind]).findings.notes[-1].endswith("stay out: 1. See Row 2.")
    load(kind, FILES[kind])

    assert model.objects.count() == len(FILES[kind].splitlines()) - 2


def test_a_deleted_memory_is_taken_if_it_was_said_again(tenant):
    load("memories", "user,content\nmei,Tea")
    delete_memory(Memory.objects.get(), actor=OPERATOR)
    assert load("memories", f"user,content,date\nmei,Tea,{now().isoformat()}") == 1


def test_a_hold_on_one_customer_keeps_all_of_it(tenant):
    record = apply("conversations", ASTHMA)
    EndUser.objects.filter(external_id="li").update(on_hold=True)

    with pytest.raises(Refused, match="legal hold"):
        undo(record)

    assert Message.objects.count() == 2


def test_an_undone_import_stays_undone_after_a_restore(
    tenant, settings, tmp_path, django_capture_on_commit_callbacks
):
    settings.ERASURE_LEDGER = tmp_path / "erasures.jsonl"
    record = apply("conversations", ASTHMA)
    with transaction.atomic():  # Postgres goes back to where it was, and the ledger does not.
        with django_capture_on_commit_callbacks(execute=True):
            undo(record)
        transaction.set_rollback(True)
    assert left()

    call_command("replay_erasures", stdout=StringIO())

    assert not left() and Import.objects.get().undone_at
    assert load("conversations", ASTHMA) == 2
    call_command("replay_erasures", stdout=StringIO())
    assert Message.objects.count() == 2


def test_the_command_lists_imports_and_undoes_one_once(command, tenant):
    advice = command(MEMORIES.encode()).partition("To undo: jide ")[2].splitlines()[0].split()
    listing = StringIO()

    call_command(*advice, stdout=StringIO())
    call_command("undo_import", tenant.name, stdout=listing)

    assert not left()
    assert listing.getvalue().startswith(str(Import.objects.get().id))
    assert "memories, rows: 3, undone" in listing.getvalue()
    with pytest.raises(CommandError, match="undone already"):
        call_command(*advice)
