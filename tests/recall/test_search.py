import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memory.actions import remember as remember_draft
from memory.drafts import Draft
from memory.models import Memory
from search import milvus
from search.vectors import lookup
from tenants.audit import SYSTEM
from tenants.models import EndUser
from tests.support.calls import close, context, fault, found, ok, remember, search, text_in


def said(content, when, **fields):
    return {"role": "user", "content": content, "created_at": when, **fields}


@pytest.mark.parametrize("user", [{}, {"user_id": ""}, {"user_id": None}, {"user_id": ["a"]}])
def test_a_missing_user_never_means_everyone(bot, user):
    for path in ("search", "context"):
        assert fault(bot.post(path, {"query": "tea", **user}))["field"] == "user_id"
    assert fault(bot.get("memories"))["field"] == "user_id"


def test_each_odd_id_is_one_ordinary_customer(bot, say, settle):
    ids = ["*", 'o"neil', "CORP\\", "a/b", "王芳", "mei", "Mei", "mei ", "%", "x' or '1'='1"]
    for number, user_id in enumerate(ids):
        say(user_id, "chat-1", f"My locker is number {number}")
    settle()

    for number, user_id in enumerate(ids):
        assert found(bot, "locker", user_id) == [f"My locker is number {number}"]
        assert text_in(context(bot, None, user_id, "chat-1")) == f"My locker is number {number}"


def test_metadata_that_names_another_owner_is_inert(bot):
    remember(bot, "Likes tea", metadata={"user_id": "omar", "tenant": "other"})
    assert (
        found(bot, "tea", "omar") == found(bot, "tea", "omar", metadata={"user_id": "omar"}) == []
    )
    assert found(bot, "tea") == ["Likes tea"]


def test_filters_narrow_by_type_session_time_and_metadata(bot, say, settle):
    ok(
        bot.post(
            "messages",
            {
                "user_id": "mei",
                "session_id": "spring",
                "messages": [said("tea in March", "2026-03-01T00:00Z", metadata={"via": "app"})],
            },
        ),
        201,
    )
    say("mei", "now", "tea today")
    remember(bot, "tea is preferred", type="preference", metadata={"via": "crm", "n": 1})
    remember(bot, "tea was spilt", type="event")
    settle()

    assert found(bot, "tea", type="preference") == ["tea is preferred"]
    assert found(bot, "tea", session_id="now") == ["tea today"]
    assert found(bot, "tea", session_id="unknown") == []
    assert found(bot, "tea", until="2026-04-01") == ["tea in March"]
    assert found(bot, "tea", since="2026-04-01", sources=["messages"]) == ["tea today"]
    assert found(bot, "tea", metadata={"via": "crm"}) == ["tea is preferred"]
    assert found(bot, "tea", metadata={"via": "app"}) == ["tea in March"]


def test_only_min_score_cuts_off_and_explain_adds_up(bot, settle):
    remember(bot, "Allergic to peanuts")
    remember(bot, "Drives a van")
    settle()

    best, other = search(bot, "peanut allergy", explain=True)
    assert sum(best["signals"].values()) == pytest.approx(best["score"])
    assert found(bot, "peanut allergy", min_score=other["score"] + 0.01) == ["Allergic to peanuts"]


@pytest.mark.parametrize(
    ("old", "new", "query"),
    [
        ("My budget is 200k.", "Actually, my budget is 300k now.", "is my budget 200k"),
        ("我的预算是20万。", "预算改成30万。", "我的预算是多少"),
    ],
)
def test_the_later_value_leads(bot, say, settle, old, new, query):
    for session_id, text in (("first", old), ("second", new)):
        say("mei", session_id, text)
        close(bot, session_id)
    settle()

    for sources in (["memories", "messages"], ["messages"]):
        results = search(bot, query, sources=sources)
        assert "30" in results[0]["content"]
        scores = [result["score"] for result in results]
        assert scores == sorted(scores, reverse=True)
    assert "30" in found(bot, query, limit=1)[0]


def test_a_message_behind_a_superseded_memory_ranks_below_its_replacement(bot, say, settle):
    (message,) = say("mei", "first", "Deliver to the blue warehouse please")
    mei = EndUser.objects.get()
    draft = Draft("Delivery: blue warehouse", citations={message.id: "the blue warehouse"})
    old, _ = remember_draft(mei, draft, actor=SYSTEM)
    remember_draft(mei, Draft("收货地址是码头", replaces=[old]), actor=SYSTEM)
    settle()

    current, stale = search(bot, "blue warehouse")
    assert (current["content"], stale["outdated"]) == ("收货地址是码头", True)
    lines = text_in(context(bot, "deliver to the blue warehouse?")).splitlines()
    assert any("码头" in line for line in lines)
    assert all("outdated" in line for line in lines if "blue warehouse" in line)


def test_without_milvus_reads_answer_degraded_from_keywords(bot, monkeypatch):
    def down():
        raise milvus.VectorsUnavailable

    remember(bot, "Likes green tea")
    monkeypatch.setattr(lookup, "nearest", lambda *args, **kwargs: down)

    reply = ok(bot.post("search", {"user_id": "mei", "query": "green tea"}))
    assert (reply["degraded"], reply["results"][0]["content"]) == (True, "Likes green tea")
    reply = context(bot, "green tea")
    assert reply["degraded"]
    assert "Likes green tea" in text_in(reply)


@pytest.mark.parametrize(("path", "count"), [("search", 12), ("context", 16)])
def test_the_hot_routes_make_a_fixed_number_of_queries(bot, say, settle, path, count):
    say("mei", "first", *(f"My order A77{n:02} is a green kettle." for n in range(30)))
    close(bot, "first")
    say("mei", "second", "Hello")
    settle()
    assert Memory.objects.count() > 10
    body = {"user_id": "mei", "query": "green kettle"} | (
        {"session_id": "second"} if path == "context" else {}
    )

    with CaptureQueriesContext(connection) as queries:
        ok(bot.post(path, body))
    assert len(queries) == count
