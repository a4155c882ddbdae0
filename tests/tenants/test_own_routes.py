"""What an admin key may do about its own tenant: keys, customers and usage."""

from datetime import date

import pytest
from django.utils import timezone

from conversations.models import ModelUsage
from tenants.models import ApiKey, AuditEvent, EndUser
from tests.support.calls import fault, ok
from tests.support.operator import Holder


def test_an_admin_key_replaces_itself(admin):
    reply = admin.post("keys", {"role": "admin", "name": "二号"})
    successor = Holder(ok(reply, 201)["key"])
    ok(successor.delete(f"keys/{admin.key.id}"), 204)
    ok(successor.delete(f"keys/{admin.key.id}"), 204)

    fault(admin.get("keys"), 401)
    listed = successor.get("keys")
    keys = [(key["name"], bool(key["revoked_at"])) for key in ok(listed)["results"]]
    assert keys == [("二号", False), ("", True)]
    assert successor.secret not in listed.text and reply["Cache-Control"] == "no-store"
    assert AuditEvent.objects.get(object_id=reply.json()["id"]).actor == f"key:{admin.key.prefix}"


@pytest.mark.parametrize(
    ("role", "status"), [("compliance", 403), ("operator", 400), ("viewer", 400)]
)
def test_an_admin_key_makes_no_key_that_could_do_more(admin, role, status):
    fault(admin.post("keys", {"role": role}), status)

    assert ApiKey.objects.count() == 1


def test_customers_are_paged_whatever_their_ids(admin):
    ids = ["mei", "Mei", "a&b=c", " 7", *("😀" * 254 + last for last in "甲乙")]
    EndUser.objects.bulk_create(EndUser(external_id=id, on_hold=id == "mei") for id in ids)

    pages = [ok(admin.get("customers", limit=1))]
    while pages[-1]["next"]:
        pages.append(ok(admin.client.get(pages[-1]["next"])))

    listed = [(row["user_id"], row["on_hold"]) for page in pages for row in page["results"]]
    assert sorted(listed) == sorted((id, id == "mei") for id in ids)
    assert fault(admin.get("customers", cursor="cD0lMDA="))["field"] == "cursor"  # It holds a NUL.


def test_usage_is_counted_by_the_tenants_own_months(admin):
    ok(admin.patch("settings", {"time_zone": "Asia/Shanghai"}))
    times = ["2026-01-31T15:59:00Z", "2026-01-31T16:00:00Z", "2026-02-28T15:59:00Z"]
    said = [{"role": "user", "content": "Hello", "created_at": time} for time in times]
    admin.post("messages", {"user_id": "mei", "session_id": "1", "messages": said})
    for day in date(2026, 1, 31), date(2026, 2, 1), date(2026, 2, 28), date(2026, 3, 1):
        ModelUsage.objects.create(day=day, purpose="gateway", prompt_tokens=10, completion_tokens=1)

    usage = ok(admin.get("usage", month="2026-02"))

    assert (usage["customers"], usage["messages"], usage["tokens"]) == (1, 2, 22)
    assert [row["day"] for row in usage["model_calls"]] == ["2026-02-01", "2026-02-28"]
    assert usage["limits"]["requests_per_second"] is None


def test_usage_is_this_months_unless_a_real_month_is_named(admin):
    assert ok(admin.get("usage"))["month"] == f"{timezone.now():%Y-%m}"
    for month in "2026-13", "2026-1", "0000-01", "9999-12", "2026-02-01":
        assert fault(admin.get("usage", month=month))["field"] == "month"
