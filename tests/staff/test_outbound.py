"""The pages of a tenant's own model and its webhooks."""

from tenants.audit import OPERATOR
from tenants.models import AuditEvent, Tenant
from tenants.own_model import set_model
from tests.staff.forms import form_in, opened, said
from tests.staff.test_forms import NOTHING
from tests.support.calls import remember
from tests.support.model import ScriptedModel, error
from tests.support.outbound import OWN_KEY, Receiver
from webhooks.models import Webhook


def test_an_admin_sets_tests_and_removes_a_model_and_never_sees_its_key(sign_in, serve, tenant):
    browser, own = sign_in(), serve(ScriptedModel(tenant))
    form = {"base_url": own.url, "model": "own", "api_key": OWN_KEY, "context_tokens": 8000}

    def post(page, sent=None):
        shown = browser.post(f"/admin/model/{page}", sent, follow=True).text
        assert OWN_KEY not in shown
        return shown

    assert "not public" in post("", form | {"base_url": "https://10.0.0.7/v1"})
    assert "with a saved key" in post("", form)
    assert "with a saved key" in post("", form | {"api_key": "", "model": "newer"})
    own.will_propose("<b>Peanuts</b>")
    assert "it would keep: &lt;b&gt;Peanuts" in post("test/")
    own.will("extraction", error(401, OWN_KEY))
    assert "The test failed" in post("test/")
    assert "No model is in use" in post("remove/")


def test_the_models_pages_report_only_what_happened(sign_in, serve, tenant):
    browser, own = sign_in(), serve(ScriptedModel(tenant))
    set_model(base_url=own.url, model="first", actor=OPERATOR)
    same = {"base_url": own.url, "model": "first", "context_tokens": tenant.model_context_tokens}
    assert said(browser.post("/admin/model/", same, follow=True)) == [NOTHING]
    assert AuditEvent.objects.filter(action="model.set").count() == 1

    old = opened(browser, "/admin/model/remove/")
    set_model(base_url=own.url, model="second", actor=OPERATOR)
    refusal = browser.post("/admin/model/remove/", old)
    assert 'id="stale"' in refusal.text and "second" in refusal.text

    assert said(browser.post("/admin/model/remove/", form_in(refusal), follow=True)) == ["Done."]
    assert said(browser.post("/admin/model/remove/", follow=True)) == [NOTHING]


def test_a_form_that_comes_back_without_the_typed_key_asks_for_it_again(sign_in):
    browser, sent = sign_in(), {"base_url": "typo", "model": "own", "context_tokens": 8000}

    keyless = browser.post("/admin/model/", sent)
    refusal = browser.post("/admin/model/", sent | {"api_key": OWN_KEY})

    assert "Enter it again." in refusal.text and "Enter it again." not in keyless.text
    assert " required" in str(refusal.context["form"]["api_key"])


def test_the_page_says_when_the_months_tokens_are_used_up(sign_in, model, tenant):
    Tenant.objects.filter(id=tenant.id).update(monthly_tokens=0)

    shown = sign_in().get("/admin/model/").text

    assert "this month: 0 of 0." in shown
    assert "tokens are used up" in shown


def test_an_admin_adds_a_webhook_follows_its_deliveries_and_deletes_it(sign_in, serve, bot, settle):
    browser, receiver = sign_in(), serve(Receiver())
    receiver.answers.append(500)
    added = browser.post("/admin/webhooks/add/", {"url": receiver.url, "events": "memory.created"})
    receiver.secret, webhook = added.context["secret"], Webhook.objects.get()
    remember(bot, "Likes tea")
    settle()

    assert receiver.events()
    listed = browser.get("/admin/webhooks/").text
    assert "Failing" in listed and receiver.secret not in listed
    assert "answered 500" in browser.get(f"/admin/deliveries/?webhook={webhook.id}").text
    assert "answered 500" not in browser.get("/admin/deliveries/?status=delivered").text

    browser.post(f"/admin/webhooks/{webhook.id}/delete/")
    assert "Nothing has been sent" in browser.get("/admin/deliveries/").text
