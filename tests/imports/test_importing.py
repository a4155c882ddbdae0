"""Importing: all or nothing, once only, and by the time of saying."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from django.core.management import CommandError
from django.db import connection

from conversations.deletion.actions import delete_session
from conversations.models import Message, Session
from imports.actions import Faulty, apply_import, plan_import
from imports.kinds import KINDS
from imports.records import Options
from memory.models import Memory, Status, Triple
from tenants.audit import OPERATOR
from tenants.models import AuditEvent, EndUser, ErasureMark
from tenants.people import person_hash
from tenants.scope import tenant_scope

MEMORIES = (
    "user_id,content,scope\nmei,I am allergic to peanuts,\nli,Size 38,\n,We ship daily,tenant"
)
CHAT = "user_id,session_id,role,content,created_at\n"


def plan(kind, text, **options):
    data = text.encode() if isinstance(text, str) else text
    return plan_import(data, KINDS[kind], Options(**options))


def apply(kind, text, **options):
    *_, record = apply_import(plan(kind, text, **options), actor=OPERATOR)
    return record


def load(kind, text, **options):
    return apply(kind, text, **options).count


def transcript():
    return [message.body["content"] for message in Message.objects.order_by("position")]


def test_imported_memories_are_found_by_a_bot(bot, settle):
    assert load("memories", MEMORIES) == 3
    settle()

    found = bot.post("search", {"user_id": "mei", "query": "peanuts"}).json()["results"][0]
    assert (found["content"], found["type"]) == ("I am allergic to peanuts", "constraint")
    assert Memory.objects.get(end_user=None).content == "We ship daily"
    details = AuditEvent.objects.get(action="import.applied").details
    assert details == {"kind": "memories", "rows": 3, "new": 3}


@pytest.mark.parametrize(
    ("kind", "model", "text", "count"),
    [
        ("memories", Memory, MEMORIES + "\nli,size 38.,", 3),
        ("memories", Memory, "user_id,content,expires_at\nmei,On holiday,2020-01-01", 1),
        ("memories", Memory, "user_id,content,date\nmei,Card 4111 1111 1111 1111,2020-01-01", 1),
        ("triples", Triple, "user_id,subject,predicate,object\nmei,A,has,B\nli,A,has,B", 2),
        ("conversations", Message, CHAT + "mei,s,user,Yes,\nmei,s,bot,Sure?,\nmei,s,user,Yes,", 3),
        ("conversations", Message, CHAT + "mei,s,user,4111 1111 1111 1111,2024-01-01\n" * 2, 2),
        ("conversations", Message, "user,session,role,text,id\n" + "mei,s,user,Hi,1\n" * 2, 1),
    ],
)
def test_importing_a_file_again_changes_nothing(tenant, kind, model, text, count):
    assert load(kind, text) == count
    before = list(model.objects.order_by("id").values())

    assert load(kind, text) == 0
    assert list(model.objects.order_by("id").values()) == before
    assert len(before) == count


def test_the_time_of_saying_decides_which_memory_stands(tenant):
    header = "user_id,content,subject,said_at,replace\n"
    load("memories", header + "mei,In Suzhou,city,2024-05-01,是\nmei,In Wuhan,city,2023-05-01,no")
    load("memories", header + "mei,In Xi'an,city,2022-05-01,yes")

    assert Memory.objects.get(status=Status.ACTIVE).content == "In Suzhou"
    assert Memory.objects.count() == 3


def test_the_same_words_under_two_subjects_are_two_memories(tenant):
    header = "user_id,content,subject,pinned\n"
    load("memories", header + "mei,Yes,newsletter,no")

    assert load("memories", header + "mei,Yes,Newsletter,\nmei,Yes,ramp,yes\nmei,Yes,lift,") == 2
    assert dict(Memory.objects.values_list("subject", "pinned")) == {
        "newsletter": False,
        "ramp": True,
        "lift": False,
    }


def test_rows_replace_as_they_would_one_by_one(tenant):
    header = "user_id,content,subject,said_at,replace\n"
    load("memories", header + "mei,Porto,home,2023-01-01,yes")
    rows = [
        "Faro,home,2024-01-01",
        "Porto,office,2024-01-02",
        "38,size,2024-01-03",
        "39,Size,2024-01-04",
    ]

    load("memories", header + "".join(f"mei,{row},yes\n" for row in rows))

    active = Memory.objects.filter(status=Status.ACTIVE).values_list("subject", "content")
    assert dict(active) == {"home": "Faro", "office": "Porto", "Size": "39"}


def test_rows_that_replace_are_written_in_bulk(tenant, django_assert_max_num_queries):
    rows = "".join(f"mei,Item {n} costs 5,item {n},yes\n" for n in range(400))

    with django_assert_max_num_queries(50):
        assert load("memories", "user_id,content,subject,replace\n" + rows) == 400


def test_a_conversation_is_stored_in_the_order_of_saying_and_closed(tenant):
    rows = ["c,2024-01-01 10:01", "b,2024-01-01 10:00", "a,2024-01-01 10:00"]

    load("conversations", CHAT + "\n".join(f"mei,s,user,{row}" for row in rows))

    assert transcript() == ["a", "b", "c"]
    assert Message.objects.get(position=1).created_at == datetime(2024, 1, 1, 10, tzinfo=UTC)
    session = Session.objects.get()
    assert session.closed_at and session.extraction_owed_through == 3


def test_a_longer_export_adds_only_what_a_bot_had_not_posted(say):
    say("mei", "s", "Yes")

    assert load("conversations", CHAT + "mei,s,user,Yes,\nmei,s,user,Yes,") == 1
    assert transcript() == ["Yes", "Yes"]


@pytest.mark.parametrize(
    ("kind", "text", "column"),
    [
        ("memories", "user_id,content,replace\nli,Tea,\nmei,Tea,yes", "subject"),
        ("conversations", CHAT + "mei,s,user,a,2024-01-01\nmei,s,user,b,", "created_at"),
        ("conversations", "user,session,role,text,id\nmei,s,user,a,1\nmei,s,user,b,1", "id"),
        ("triples", "user_id,subject,predicate,object\nmei,A,has,B\nmei,A,has,", "object"),
    ],
)
def test_one_bad_row_keeps_the_whole_file_out(tenant, kind, text, column):
    with pytest.raises(Faulty) as refusal:
        load(kind, text)

    assert [fault[:2] for fault in refusal.value.plan.faults] == [(3, column)]
    assert not EndUser.objects.exists()


def test_imports_at_the_same_time_store_each_row_once(tenant):
    rows = [f"u{n},s,user,Hi,\n" for n in range(10)]

    def run(order):
        with tenant_scope(tenant), closing(connection):
            return load("conversations", CHAT + "".join(rows[::order]))

    with ThreadPoolExecutor() as pool:
        assert sorted(pool.map(run, [1, -1, 1, -1])) == [0, 0, 0, 10]
    assert Message.objects.count() == 10


def test_an_import_that_is_stopped_leaves_nothing(tenant):
    steps = apply_import(plan("memories", MEMORIES), actor=OPERATOR)
    next(record for record in steps if record.count)
    assert Memory.objects.exists()

    steps.close()

    assert not Memory.objects.exists() and not EndUser.objects.exists()


def test_an_import_cannot_bring_back_an_erased_person(tenant):
    erased_at = datetime(2024, 6, 1, tzinfo=UTC)
    ErasureMark.objects.create(person_hash=person_hash("mei"), erased_at=erased_at)
    later = "user_id,content,said_at\nmei,New,2024-06-02\n"

    faults = plan("memories", later + "mei,Old,2024-05-31\nmei,Undated,").faults

    assert [fault.line for fault in faults] == [3, 4]
    assert load("memories", later) == 1
    assert EndUser.objects.get().erased_at == erased_at


def test_an_import_cannot_bring_back_a_deleted_conversation(tenant):
    text = CHAT + "mei,s,user,Hi,2024-01-01"
    load("conversations", text)
    delete_session(Session.objects.get(), actor=OPERATOR)

    assert "was deleted" in plan("conversations", text).faults[0].message


def test_a_hold_placed_after_the_preview_stops_the_import(mei):
    previewed = plan("memories", MEMORIES)
    EndUser.objects.update(on_hold=True)

    with pytest.raises(Faulty) as refusal:
        list(apply_import(previewed, actor=OPERATOR))

    assert "legal hold" in refusal.value.plan.faults[0].message
    assert not Memory.objects.exists()


def test_a_customers_rows_are_written_in_bulk(tenant, django_assert_max_num_queries):
    text = "user_id,content\n" + "".join(f"mei,Owns item {n}\n" for n in range(400))

    with django_assert_max_num_queries(50):
        assert load("memories", text) == 400


def test_the_command_previews_and_then_imports(command):
    data = "客户,内容,日期\nmei,喜欢绿茶,01/02/2024".encode("gb18030")
    options = ["--encoding", "gb18030", "--date-order", "dmy"]

    assert "content=喜欢绿茶 | said_at=2024-02-01" in command(data, *options, "--dry-run")
    assert not EndUser.objects.exists()
    assert "1 imported, 0 already known" in command(data, *options)
    assert Memory.objects.get().valid_from == datetime(2024, 2, 1, tzinfo=UTC)


def test_the_command_names_each_error_and_fails(command):
    with pytest.raises(CommandError, match="Nothing was imported"):
        command(b"user_id,content,date\nmei,Tea,01/02/2024")

    assert "Row 2, date, “01/02/2024”: The day or the month" in command.output.getvalue()
    assert "See --date-order." in command.output.getvalue()


def test_the_command_speaks_of_its_flags(command):
    text = "user_id,content,expirs\nmei,Tea,2030-01-01"

    with pytest.raises(CommandError, match=r"Unknown columns.* See --skip-unknown"):
        command(text.encode())


def test_a_row_a_few_hours_ahead_is_refused_since_it_would_never_be_known_again(tenant):
    soon = datetime.now(UTC) + timedelta(hours=3)

    [fault] = plan("memories", f"user_id,content,said_at\nmei,Tea,{soon}").faults

    assert "time zone" in fault.message
