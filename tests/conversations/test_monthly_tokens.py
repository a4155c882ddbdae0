from datetime import timedelta

import pytest
from django.utils import timezone

from conversations.models import Message, ModelUsage
from memory.models import Conflict
from tenants.models import Role, Tenant
from tests.bots.chatting import chat, respond, user
from tests.conftest import Api
from tests.support.calls import found, ok, remember, told
from tests.support.chats import close, from_bot, remembered, session

ALLERGY = "I am allergic to peanuts."


@pytest.fixture
def limit(tenant):
    return lambda tokens: Tenant.objects.filter(id=tenant.id).update(monthly_tokens=tokens)


@pytest.fixture
def spent(model, bot, limit):
    """One call has taken the tenant to its limit."""
    limit(18)
    ok(bot.post("chat/completions", {"messages": [user("Hello")]}))
    model.requests.clear()


def next_month(limit):
    ModelUsage.objects.update(day=timezone.localdate().replace(day=1) - timedelta(days=1))


@pytest.mark.parametrize(
    "relief", [lambda limit: limit(999), lambda limit: limit(None), next_month]
)
def test_past_the_limit_work_stays_owed_and_resumes_by_itself(
    relief, spent, limit, model, bot, say, settle
):
    model.will_propose(ALLERGY)
    say("mei", "chat-1", ALLERGY)
    close()
    for size in (38, 39):
        remember(bot, f"Shoe size {size}")
    settle()

    assert ok(bot.get("status")) == {"pending": 2, "failed": 0}
    assert "monthly limit" in session().error
    assert "monthly limit" in Conflict.objects.get().error
    assert "peanuts" in told(bot, "Is it safe with my allergy?", session_id="chat-1", rewrite=True)
    assert model.calls == 0

    relief(limit)
    for _ in range(2):  # After a new month, one call spends these 18 tokens again.
        settle()
        next_month(limit)
    assert ok(bot.get("status")) == {"pending": 0, "failed": 0}
    assert ALLERGY in remembered()


def test_the_gateway_says_so_and_stores_nothing_and_other_tenants_go_on(spent, bot, other_tenant):
    for reply in (chat(bot, user("Hi")), chat(bot, user("Hi"), stream=True), respond(bot, "Hi")):
        refusal = ok(reply, 429)["error"]
        assert (refusal["code"], reply["X-Should-Retry"]) == ("insufficient_quota", "false")
        assert "monthly limit" in refusal["message"]

    assert not Message.objects.exists()
    ok(chat(Api(other_tenant, Role.BOT), user("Hi")))


def test_a_request_to_forget_does_not_wait_for_tokens(spent, model, bot, say, settle):
    say("mei", "chat-1", "I am pregnant and due in March.")
    close()
    settle()
    assert found(bot, "pregnant")

    say("mei", "chat-1", "Actually forget that, I don't want that on file.")
    settle()
    say("mei", "chat-1", from_bot("I have forgotten that you are pregnant and due in March."))
    settle()

    assert "pregnant" not in str(found(bot, "pregnant"))
    assert model.calls == 0


def test_a_server_that_reports_no_usage_is_counted_all_the_same(model, limit, bot, say, settle):
    limit(100)
    model.will_propose(usage=None)
    say("mei", "chat-1", ALLERGY)
    close()
    settle()

    assert chat(bot, user("Hi")).status_code == 429


def test_work_without_a_model_is_not_limited(limit, say, settle):
    limit(0)
    say("mei", "chat-1", ALLERGY)
    close()
    settle()

    assert remembered() == {ALLERGY}
