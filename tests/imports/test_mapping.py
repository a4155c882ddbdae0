"""Other products' exports import as they come, once someone has said what their columns are."""

import json
from datetime import UTC, date, datetime, time

import pytest
from django.core.exceptions import ValidationError
from django.core.management import CommandError

from conversations.models import Message, Session
from imports.columns import ANY
from imports.guesses import guess_columns, guess_kind
from imports.reading.files import read_file
from imports.records import Options
from memory.models import Memory
from tests.imports.test_importing import CHAT, load, plan, transcript
from tests.imports.test_reading import workbook

EXPORT = """聊天记录导出
访客ID,发送者,聊天内容,消息时间,渠道
v1,访客,我对花生过敏,2025/3/1 中午12:30,网页
v1,客服小王,好的，已记下,2025/3/1 2:30:00 下午,网页
v1,访客,,2025/3/1 14:31,网页
v1,访客,[图片],2025/3/1 14:32,网页
v1,访客,到货了吗,2025/3/4 9:00,网页
"""
COLUMNS = ["user_id=访客ID", "role=发送者", "content=聊天内容", "created_at=消息时间"]
FLAGS = [word for pair in COLUMNS for word in ("--column", pair)]
SHAREGPT = [
    {
        "id": "a1",
        "conversations": [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Yes?"}],
    },
    {"id": "b2", "conversations": [{"from": "human", "value": "Hi"}], "model": "x"},
    {"id": "c3", "conversations": []},
]


def log():
    messages = Message.objects.order_by("session__external_id", "position")
    return list(messages.values_list("end_user__external_id", "session__external_id", "role"))


def test_an_export_with_its_own_headings_and_roles_is_mapped_and_read(command):
    said = command(EXPORT.encode(), *FLAGS, "--role", "*=assistant", kind="conversations")

    assert "3 imported, 0 already known, 2 skipped" in said and "Row 5, 6" in said
    assert "left out: “渠道”" in said
    assert log() == [
        ("v1", "day-2025-03-01", "user"),
        ("v1", "day-2025-03-01", "assistant"),
        ("v1", "day-2025-03-04", "user"),
    ]
    times = Message.objects.order_by("created_at").values_list("created_at", flat=True)
    assert [f"{each:%H:%M}" for each in times] == ["12:30", "14:30", "09:00"]


def test_the_command_suggests_columns_but_never_guesses(command):
    with pytest.raises(CommandError) as refusal:
        command(EXPORT.encode(), kind="conversations")
    assert all(f"--column '{pair}'" in str(refusal.value) for pair in COLUMNS)

    with pytest.raises(CommandError, match="Errors: 1"):
        command(EXPORT.encode(), *FLAGS, kind="conversations")
    assert "Row 4, 发送者, “客服小王”: Say which role" in command.output.getvalue()
    assert not Message.objects.exists()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--column", "content=Notes"], "no column “Notes”. It has “user_id”, “Remark”"),
        (["--column", "words=Remark"], "no field named “words”"),
        (["--value", "colour=red"], "no field named “colour”"),
        (["--column", "Remark"], "needs an equals sign"),
        (["--column", "content=remark", "--column", "content=more"], "both give content"),
        (["--column", "content=remark", "--role", "x=boss"], "no role named “boss”"),
    ],
)
def test_a_wrong_mapping_is_refused_with_the_cause(command, flags, cause):
    with pytest.raises(CommandError, match=cause):
        command(b"user_id,Remark,More\nmei,Tea,Cake", *flags)


def test_once_a_column_is_chosen_the_others_are_left_out_and_named(tenant):
    text, columns = "user_id,note,until\nmei,Away,2030-01-01", {"content": ["note"]}

    notes = plan("memories", text, columns=columns).findings.notes
    assert "These columns are left out: “until”." in notes
    assert load("memories", text, columns=columns | {"expires_at": ["until"]}) == 1
    assert Memory.objects.get().expires_at.year == 2030


def test_a_chosen_column_takes_the_place_of_the_one_that_is_named_so(tenant):
    text = "user_id,phone,content,type\n7,139,Tea,note"

    load("memories", text, columns={"user_id": ["phone"], "type": []}, values={"subject": "drink"})

    memory = Memory.objects.get()
    assert (memory.end_user.external_id, memory.subject) == ("139", "drink")


@pytest.mark.parametrize(
    ("data", "columns"),
    [
        ("user,role,text,日期,时间\nmei,user,Hi,2025年3月1日,下午2:30", {}),
        ("user,role,text,At,On\nmei,user,Hi,2:30 PM,1 Mar 2025", {"created_at": ["At", "On"]}),
        (
            workbook(
                ["user", "role", "text", "date", "time"],
                ["mei", "user", "Hi", date(2025, 3, 1), time(14, 30)],
            ),
            {},
        ),
    ],
    ids=["named", "chosen", "xlsx"],
)
def test_a_date_and_its_time_may_be_two_columns(tenant, data, columns):
    [row] = plan("conversations", data, columns=columns).rows

    assert row.said_at == datetime(2025, 3, 1, 14, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("heading", "values", "roles"),
    [
        ("inbound", ["True", "False"], {}),
        ("inbound", [True, False], {}),
        ("is_sender", [0, 1], {}),
        ("is_sender", [1, 0], {"1": "user", "0": "assistant"}),
        ("way", ["←", "→"], {"←": "user", "→": "assistant"}),
    ],
)
def test_roles_may_be_flags(tenant, heading, values, roles):
    text = json.dumps([{"user": "mei", "text": "Hi", heading: value} for value in values])
    options = {"columns": {"role": [heading]}, "values": {"session_id": "s"}, "roles": roles}

    load("conversations", text, **options)

    assert log() == [("mei", "s", "user"), ("mei", "s", "assistant")]


@pytest.mark.parametrize(
    "message",
    [
        {"role": "assistant", "content": " "},
        {"role": "user", "content": None},
        {"role": "user", "content": "<Media omitted>"},
        {"role": "user", "content": "【圖片】"},
        {"role": "user", "content": "https://cdn.example/a.JPG?size=2"},
        {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "x"}}]},
        {"role": "note", "content": "Transferred to an agent"},
    ],
)
def test_a_row_with_nothing_to_import_is_counted_and_skipped(tenant, message):
    kept = [
        {"role": "user", "content": "[图片] 这个坏了"},
        {"role": "assistant", "tool_calls": [{"id": "1"}]},
        {"role": "tool", "tool_call_id": "1", "content": ""},
    ]
    chat = json.dumps({"user_id": "mei", "session_id": "s", "messages": [*kept, message]})

    planned = plan("conversations", chat, roles={"note": "skip"})

    assert (len(planned.rows), planned.findings.skipped, planned.faults) == (3, [4], [])


@pytest.mark.parametrize("save", [json.dumps, lambda chats: "\n".join(map(json.dumps, chats))])
def test_sharegpt_chats_are_read(tenant, save):
    with pytest.raises(ValidationError, match="one value, for “user_id”"):
        plan("conversations", save(SHAREGPT))

    load("conversations", save(SHAREGPT), columns={"user_id": ["id"]})

    assert log() == [("a1", "a1", "user"), ("a1", "a1", "assistant"), ("b2", "b2", "user")]


def test_chats_with_no_ids_or_times_stay_apart_and_are_known_again(tenant):
    chats = [{"conversations": chat["conversations"]} for chat in SHAREGPT]

    assert load("conversations", json.dumps(chats), values={"user_id": "mei"}) == 3
    assert load("conversations", json.dumps(chats[::-1], indent=2), values={"user_id": "mei"}) == 0
    assert Session.objects.count() == 2


@pytest.mark.parametrize("wrap", [list, lambda rows: {"count": 2, "next": None, "results": rows}])
def test_mem0s_export_is_read_with_its_expiry(tenant, wrap):
    common = {"user_id": "mei", "hash": "ab", "categories": ["food"], "updated_at": "2025-04-01"}
    common["created_at"] = "2025-03-01T10:00:00.123456-07:00"
    rows = [
        common | {"id": "1", "memory": "Likes tea", "metadata": None, "expiration_date": None},
        common | {"id": "2", "memory": "On a trial", "expiration_date": "2030-01-31"},
    ]

    assert load("memories", json.dumps(wrap(rows), indent=2)) == 2

    trial = Memory.objects.get(content="On a trial")
    assert trial.expires_at == datetime(2030, 1, 31, 23, 59, 59, tzinfo=UTC)
    assert trial.valid_from == datetime.fromisoformat(common["created_at"])


def test_errors_give_excels_rows_and_the_files_own_headings(tenant):
    text = '客户,会话,角色,内容,发送时间\nmei,s,客户,"一\n二\n三",2025-03-01\n\nmei,s,客户,四,'

    assert [fault[:2] for fault in plan("conversations", text).faults] == [(4, "发送时间")]


def test_a_file_that_0_1_0_read_needs_no_mapping(tenant):
    assert load("conversations", CHAT + "mei,s,买家,在吗,2024-01-01\nmei,s,坐席,在,2024-01-01") == 2
    assert transcript() == ["在吗", "在"]


@pytest.mark.parametrize(
    ("text", "kind", "expected"),
    [
        (EXPORT, "conversations", " ".join(COLUMNS)),
        (
            "Ticket No;Client name;Client ID;Day;Hour;Sender;inbound;Body\n"
            "7;Mei Li;1234567890123;1/3/2025;14:30;Mei Li;true;Hi",
            "conversations",
            "session_id=Ticket_No user_id=Client_ID created_at=Day created_at=Hour "
            "role=inbound content=Body",
        ),
        (
            json.dumps(SHAREGPT),
            "conversations",
            "user_id=id session_id=id role=from content=value",
        ),
        (
            "会员卡号,备注,登记日期,失效日期\n007,喜欢绿茶,2025/3/1,2030/1/1",
            "memories",
            "user_id=会员卡号 content=备注 said_at=登记日期 expires_at=失效日期",
        ),
        ("主语,关系,宾语\nX2,用,F2", "triples", "subject=主语 predicate=关系 object=宾语"),
    ],
    ids=["chinese", "english", "sharegpt", "crm", "triples"],
)
def test_the_first_choices_are_sensible(text, kind, expected):
    table = read_file(text.encode(), ANY, Options())

    guessed = guess_kind(table)
    columns = guess_columns(table, guessed.columns, Options())

    pairs = {
        f"{name}={h.replace(' ', '_')}" for name, headings in columns.items() for h in headings
    }
    assert (guessed.name, pairs) == (kind, set(expected.split()))
