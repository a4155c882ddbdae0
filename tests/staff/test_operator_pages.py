from datetime import UTC, datetime

from django.utils import timezone

from conversations.models import ModelUsage
from staff.pages import url_of
from tenants.models import ApiKey, AuditEvent, Membership, OperatorKey, Role, Tenant
from tenants.scope import tenant_scope
from tests.staff.forms import said
from tests.staff.test_forms import NOTHING
from tests.support.calls import fault, ok
from tests.support.operator import Holder


def test_the_operator_acts_on_the_tenant_in_the_address_and_not_on_their_own(
    sign_in, bot, tenant, other_tenant
):
    operator = sign_in(operator=True)
    operator.post(url_of(other_tenant, "limits"), {"requests_per_second": 50})
    made = operator.post(url_of(other_tenant, "add_key"), {"name": "二号", "role": Role.ADMIN})
    theirs = Holder(made.context["secret"])

    assert ok(theirs.get("usage"))["limits"]["requests_per_second"] == 50
    assert Tenant.objects.get(id=tenant.id).requests_per_second is None
    listed = operator.get(url_of(other_tenant, "keys")).text
    assert "二号" in listed and bot.key.prefix not in listed

    revoke = url_of(other_tenant, "revoke_key")
    assert operator.post(revoke, {"key": bot.key.id}).context["form"].errors
    with tenant_scope(other_tenant):
        operator.post(revoke, {"key": ApiKey.objects.get().id})
        again = operator.post(revoke, {"key": ApiKey.objects.get().id}, follow=True)
        assert said(again)[-1] == NOTHING
        assert AuditEvent.objects.filter(actor=f"staff:{operator.user}").count() == 3
    fault(theirs.get("usage"), 401)


def test_an_operator_key_is_made_and_revoked_and_the_list_says_by_whom(sign_in):
    operator = sign_in(None, operator=True)
    api = Holder(operator.post(url_of(OperatorKey, "add"), {"name": "CRM"}).context["secret"])
    ok(api.get("tenants"))

    key = OperatorKey.objects.get(created_by=f"staff:{operator.user}")
    listed = operator.post(url_of(key, "revoke"), follow=True).text

    fault(api.get("tenants"), 401)
    assert f"Revoked by {operator.user}" in listed and api.secret not in listed
    assert said(operator.post(url_of(key, "revoke"), follow=True)) == [NOTHING]


def test_usage_is_shown_by_month_to_the_tenant_and_to_the_operator(sign_in, tenant, other_tenant):
    ModelUsage.objects.create(day=timezone.now().date(), purpose="gateway", prompt_tokens=12_345)
    admin, operator = sign_in(), sign_in(Role.ADMIN, other_tenant, operator=True)

    for browser, page in (admin, "/admin/usage/"), (operator, url_of(tenant, "usage")):
        assert "12,345" in browser.get(page).text
        assert "12,345" not in browser.get(page, {"ago": 1}).text
    assert "12,345" not in operator.get("/admin/usage/", {"ago": 0}).text


def test_the_operator_reads_a_tenants_times_in_that_tenants_zone(sign_in, bot, tenant):
    sign_in()
    moment = datetime(2025, 3, 4, 17, 2, tzinfo=UTC)
    Tenant.objects.filter(id=tenant.id).update(time_zone="Asia/Shanghai", created_at=moment)
    for model in (ApiKey, Membership):
        model.objects.update(created_at=moment)
    operator = sign_in(None, operator=True)

    for page in (url_of(Tenant), url_of(tenant), url_of(tenant, "keys")):
        assert "2025-03-05 01:02" in operator.get(page).text, page
