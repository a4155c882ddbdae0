"""A tenant's own model. The fixture `own` is that, and `model` is the operator's."""

import pytest

from conversations.llm.query_rewriting import rewrite_query
from conversations.models import FailedBatch
from memory.models import Conflict
from runtime.management.commands import doctor
from tenants import lanes
from tenants.models import AuditEvent, Role
from tenants.own_model import own_key
from tenants.scope import tenant_scope
from tenants.sealing import unseal
from tests.bots.chatting import chat, events, user
from tests.compliance.people import run, tables_holding, then_restored
from tests.conftest import Api
from tests.support.calls import fault, ok, remember
from tests.support.chats import chatter, close, read_turns, remembered, session
from tests.support.live import eventually
from tests.support.model import KEY, Answer, ScriptedModel, error
from tests.support.outbound import OWN_KEY, put_model

ALLERGY = "I am allergic to peanuts."


def trial(admin):
    return ok(admin.post("settings/model/test"))


def test_all_work_goes_to_it_with_nothing_of_the_operators(own, model, bot, say, settle, settings):
    settings.LLM_EXTRA_BODY, settings.LLM_TEMPERATURE = {"secret": "operators"}, 0.3
    settings.GATEWAY_MODELS = ["large"]
    say("mei", "chat-1", ALLERGY, *chatter(12), window_tokens=200)
    for size in (38, 39):
        remember(bot, f"Shoe size {size}")
    settle()
    rewrite_query("Is it safe?", read_turns(session().id))
    ok(chat(bot, user("Hello"), session_id="2", model="large"))
    assert events(chat(bot, user("Hello"), session_id="3", stream=True))[-1] == "data: [DONE]"

    purposes = {request.purpose for request in own.requests}
    assert purposes == {"extraction", "summary", "settling", "rewriting", "chat"}
    assert model.calls == 0
    for request in own.requests:
        assert request.headers["authorization"] == f"Bearer {OWN_KEY}"
        assert KEY not in str(request.headers)
        assert request.body["model"] == "own"
        assert request.body.keys().isdisjoint({"secret", "temperature"})
    assert [each["id"] for each in ok(bot.get("models"))["data"]] == ["own"]


def test_it_works_where_the_operator_has_none(own, bot, say, settle, settings):
    settings.LLM_MODEL = "none"
    own.will_propose(ALLERGY)
    say("mei", "chat-1", ALLERGY)
    close()
    for size in (38, 39):
        remember(bot, f"Shoe size {size}")
    settle()

    assert {request.purpose for request in own.requests} == {"extraction", "settling"}
    assert Conflict.objects.exists()


def test_another_tenant_keeps_the_operators_and_cannot_open_the_key(
    own, model, tenant, other_tenant
):
    stranger = Api(other_tenant, Role.ADMIN)

    ok(chat(stranger, user("Hello")))

    assert (own.calls, model.calls, stranger.get("settings/model").status_code) == (0, 1, 404)
    with tenant_scope(other_tenant):
        assert unseal(tenant.model_key, for_address=own.url) is None


def test_the_key_is_in_no_reply_table_or_ledger(own, admin, bot, settings):
    own.will("chat", error(400, f"Bad request with {OWN_KEY}"))

    replies = [admin.get("settings/model"), admin.get("audit"), chat(bot, user("Hello"))]

    assert ok(replies[0]) == {
        **{"base_url": own.url, "model": "own", "context_tokens": 16000},
        **{"has_key": True, "key_is_lost": False},
    }
    assert "Bad request with ***" in replies[2].text
    assert not [reply for reply in replies if OWN_KEY in reply.text]
    assert tables_holding(OWN_KEY) == set()
    assert OWN_KEY not in settings.ERASURE_LEDGER.read_text()


def test_the_key_is_kept_for_the_same_address_and_never_sent_to_another(own, admin, serve, tenant):
    assert ok(put_model(admin, own.url, model="newer"))["has_key"]
    trial(admin)
    assert own.requests[0].headers["authorization"] == f"Bearer {OWN_KEY}"

    elsewhere = serve(ScriptedModel(tenant))
    assert not ok(put_model(admin, elsewhere.url))["has_key"]
    trial(admin)
    assert elsewhere.requests[0].headers["authorization"] == "Bearer none"


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("base_url", "https://10.0.0.7/v1"),
        ("base_url", "http://models.test/v1"),
        ("api_key", "sk-a\r\nHost: b"),
        ("api_key", "密钥"),
        ("model", ""),
        ("context_tokens", 100),
    ],
)
def test_bad_input_names_its_field_and_changes_nothing(admin, field, value):
    reply = put_model(admin, **{"base_url": "https://models.test/v1", field: value})

    assert fault(reply)["field"] == field
    assert admin.get("settings/model").status_code == 404


def test_its_failure_is_told_in_the_tenants_terms_and_the_operators_is_not_tried(
    own, model, bot, say, settle
):
    for purpose in ("extraction", "chat"):
        own.always(purpose, error(401, f"Incorrect key {OWN_KEY}"))
    say("mei", "chat-1", ALLERGY)
    close()
    settle()

    reason = "The model's server answered 401. Check the model's key."
    assert FailedBatch.objects.get().error == reason
    assert ok(chat(bot, user("Hello")), 502)["error"]["message"] == reason
    assert (model.calls, remembered()) == (0, set())


def test_the_trial_says_what_came_back_or_why_nothing_did(own, model, admin, settings):
    own.will_propose(ALLERGY)
    assert trial(admin) == {"ok": True, "reason": None, "memories": [ALLERGY]}

    own.will("extraction", Answer("Peanuts!"), error(307, headers={"Location": model.url}))
    assert trial(admin)["reason"] == "The model's reply was not the JSON asked for."
    assert "redirects" in trial(admin)["reason"]
    settings.ALLOWED_PRIVATE_HOSTS = []
    assert "JIDE_ALLOWED_PRIVATE_HOSTS" in trial(admin)["reason"]

    assert (own.calls, model.calls) == (3, 0)
    assert AuditEvent.objects.filter(action="model.tested").count() == 4


def test_removing_it_goes_back_to_the_operators_which_a_tenant_cannot_test(own, model, admin, bot):
    ok(admin.delete("settings/model"), 204)

    ok(chat(bot, user("Hello")))
    fault(admin.post("settings/model/test"), 409)
    assert (own.calls, model.calls) == (0, 1)


def test_under_another_secret_work_waits_until_the_key_is_entered_again(
    own, model, admin, tenant, say, settle, settings
):
    settings.SECRET_KEY = "another" * 8
    say("mei", "chat-1", ALLERGY)
    close()
    settle()

    assert ok(admin.get("settings/model"))["key_is_lost"]
    assert ok(admin.get("status")) == {"pending": 1, "failed": 0}
    assert ok(chat(admin, user("Hello")), 503)["error"]["code"] == "model_key_lost"
    assert "enter it again" in trial(admin)["reason"]
    assert tenant.name in doctor._secrets()
    assert own.calls == 0

    own.will_propose(ALLERGY)
    ok(put_model(admin, own.url, api_key=OWN_KEY))
    settle()
    assert (remembered(), model.calls) == ({ALLERGY}, 0)


@pytest.mark.parametrize("had_one", [False, True])
def test_a_restore_brings_back_neither_the_operators_model_nor_a_replaced_key(
    had_one, admin, tenant, settings, tmp_path
):
    settings.ERASURE_LEDGER = tmp_path / "ledger"
    if had_one:
        ok(put_model(admin, "https://models.test/v1", api_key="leaked"))
    with then_restored():
        ok(put_model(admin, "https://models.test/v1", api_key=OWN_KEY))

    run("replay_erasures")

    tenant.refresh_from_db()
    assert (tenant.has_own_model, own_key()) == (True, None)


def test_one_that_hangs_holds_up_no_other_tenant(
    own, model, real_lanes, other_tenant, say, settle, settings, queued
):
    own.always("extraction", Answer(hang=True))
    settings.LLM_RETRY_SECONDS = 60

    def talk(*chats):
        for name in chats:
            say("mei", name, ALLERGY)
            close(name)
            settle()
            eventually(lambda name=name: session(name).attempts or not session(name).due_at)

    talk(*map(str, range(settings.LLM_CONCURRENCY)))
    eventually(lambda: own.calls == settings.LLM_CONCURRENCY)
    with tenant_scope(other_tenant):
        model.will_propose(ALLERGY)
        talk("other")
        assert remembered() == {ALLERGY}

    own.ended.set()
    eventually(lambda: not lanes._busy)
