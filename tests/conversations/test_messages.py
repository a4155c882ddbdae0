import pytest
from django.db import DatabaseError, transaction
from django.utils import timezone

from conversations.models import Message, Session
from tenants.models import AuditEvent
from tests.support.calls import context, fault, found, ok, search

PARTS = [
    {"type": "text", "text": "The lid is cracked"},
    {"type": "image_url", "image_url": {"url": "http://localhost:9/lid.png"}},
]
CALL = {"id": "c1", "type": "function", "function": {"name": "track", "arguments": "{}"}}


def post(api, *messages, user_id="mei", session_id="chat-1"):
    return api.post(
        "messages", {"user_id": user_id, "session_id": session_id, "messages": messages}
    )


def user(content, **fields):
    return {"role": "user", "content": content, **fields}


def log(api, user_id="mei", session_id="chat-1"):
    return ok(api.get("messages", user_id=user_id, session_id=session_id))["results"]


def test_a_message_is_found_by_keyword_as_soon_as_it_is_posted(bot):
    ok(post(bot, user("客户要求开增值税专用发票订单A7731", id="m1"), user("Lovely weather")), 201)

    for query in ("发票", "a7731", "Ａ７７３１"):
        best = search(bot, query)[0]
        assert (best["source"], best["session_id"], best["message_id"]) == (
            "messages",
            "chat-1",
            "m1",
        )


def test_a_resent_id_is_stored_once_and_a_repeat_without_an_id_twice(bot):
    first = ok(post(bot, user("yes", id="m1"), user("yes", id="m1")), 201)
    again = ok(post(bot, user("yes", id="m1"), user("yes"), user("yes")), 201)

    assert (first["stored"], again["stored"]) == (1, 2)
    assert again["ids"][0] == first["ids"][0]
    assert [(m["position"], m["message_id"]) for m in log(bot)] == [(1, "m1"), (2, None), (3, None)]


def test_other_words_under_a_used_id_are_refused_rather_than_lost(bot):
    post(bot, user("yes", id="m1"))
    assert "messages.1.id" in fault(post(bot, user("new"), user("no", id="m1")), 409)["message"]
    assert len(log(bot)) == 1


@pytest.mark.parametrize(
    ("message", "field"),
    [
        ({"role": "wizard", "content": "x"}, "messages.1.role"),
        ({"role": "user"}, "messages.1.content"),
        (user(5), "messages.1.content"),
        (user([{"type": "text", "text": 5}]), "messages.1.content"),
        (user("x" * 1_000_001), "messages.1.content"),
        (user("x", id="a\x00"), "messages.1.id"),
        ({"role": "assistant", "tool_calls": [5]}, "messages.1.tool_calls.0"),
        ("hello", "messages.1"),
    ],
    ids=range(8),
)
def test_a_refused_batch_names_the_field_and_stores_nothing(bot, message, field):
    assert fault(post(bot, user("fine"), message))["field"] == field
    assert not Session.objects.exists()


def test_a_batch_holds_one_to_a_thousand_messages(bot):
    assert "1000" in fault(post(bot, *[user("hi")] * 1001))["message"]
    assert fault(post(bot))["field"] == "messages"
    assert ok(post(bot, *[user("hi")] * 1000), 201)["stored"] == 1000


def test_parts_tool_calls_and_the_sdks_extras_come_back_intact(bot):
    chat = [
        user(PARTS),
        {
            "role": "assistant",
            "content": None,
            "tool_calls": [CALL],
            "refusal": None,
            "annotations": [],
        },
        {"role": "tool", "tool_call_id": "c1", "content": "In transit"},
    ]
    ok(post(bot, *chat), 201)

    assert [
        {name: m[name] for name in sent} for m, sent in zip(log(bot), chat, strict=True)
    ] == chat
    del chat[1]["refusal"], chat[1]["annotations"]
    assert context(bot, session_id="chat-1")["messages"] == chat
    assert found(bot, "cracked lid")[0] == "The lid is cracked"


def test_broken_characters_are_cleaned_and_special_tokens_are_text(bot, settle):
    ok(post(bot, user("a\x00b \ud83d <|endoftext|>", name="\x00", extra={"\ud83d": "\x00"})), 201)
    settle()

    assert log(bot)[0]["content"] == "a\ufffdb \ufffd <|endoftext|>"
    assert (
        "<|endoftext|>"
        in context(bot, "<|endoftext|>\x00", session_id="chat-1")["messages"][0]["content"]
    )
    assert ok(bot.get("status")) == {"pending": 0, "failed": 0}


def test_the_fact_at_the_end_of_a_long_message_is_found(bot, settle):
    long = "今天天气不错，我们随便聊一聊别的事情。" * 800 + "我的储物柜钥匙放在蓝色花盆下面。"
    post(bot, user(long), user("我想查一下物流"))
    settle()

    best = search(bot, "钥匙藏在哪里", sources=["messages"])[0]
    assert best["content"] == long
    assert "蓝色花盆" in best["excerpt"]
    assert "蓝色花盆" in context(bot, "储物柜钥匙放在哪里")["messages"][0]["content"]
    assert search(bot, long)


def test_system_prompts_are_logged_but_never_recalled(bot):
    post(bot, {"role": "system", "content": "You are Zorblax"}, user("hello"))

    assert len(log(bot)) == 2
    assert found(bot, "Zorblax") == ["hello"]
    assert context(bot, session_id="chat-1")["messages"] == [user("hello")]


def test_sessions_are_listed_with_their_own_window(bot):
    body = {"user_id": 42, "session_id": 7, "messages": [user("hi")], "window_tokens": 500}
    ok(bot.post("messages", body), 201)

    (session,) = ok(bot.get("sessions", user_id="42"))["results"]
    assert (session["session_id"], session["message_count"], session["window_tokens"]) == (
        "7",
        1,
        500,
    )
    fault(bot.get("messages", user_id="42", session_id="8"), 404)


@pytest.mark.parametrize("log_model", [Message, AuditEvent])
def test_the_database_refuses_to_rewrite_or_casually_delete_a_log(bot, log_model):
    post(bot, user("hi"))
    rows = log_model.objects.all()
    for change in (lambda: rows.update(created_at="2020-01-01T00:00Z"), rows.delete):
        with pytest.raises(DatabaseError, match="pgtrigger"), transaction.atomic():
            change()


def test_the_older_form_of_a_tool_call_is_stored_in_the_present_one(bot):
    place = {"user_id": "mei", "session_id": "chat-1"}
    function = {"name": "track", "arguments": "{}"}
    messages = [
        {"role": "assistant", "function_call": function},
        {"role": "function", "name": "track", "content": "In Porto"},
    ]
    bot.post("messages", place | {"messages": messages})

    call, result = bot.get("messages", **place).json()["results"]
    assert call["tool_calls"][0]["function"] == function
    assert (result["role"], result["tool_call_id"]) == ("tool", call["tool_calls"][0]["id"])


def test_a_message_dated_in_the_future_counts_as_said_now(bot):
    message = {"role": "user", "content": "Shoe size 38", "created_at": "2099-01-01T00:00:00Z"}

    bot.post("messages", {"user_id": "mei", "session_id": "chat-1", "messages": [message]})

    assert Message.objects.get().created_at <= timezone.now()
