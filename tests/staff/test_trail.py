"""The audit trail and its file can be read by someone who has never seen Jide."""

import csv
import re
from concurrent.futures import ThreadPoolExecutor

from django.urls import reverse
from django.utils import translation

from compliance.actions import approve_request, file_request
from compliance.linking import link_ids
from memory import lifecycle
from staff.events import details_of
from staff.navigation import LABELS
from tenants.actions import change_settings, create_key
from tenants.audit import OPERATOR, Actor
from tenants.models import AuditEvent, Role
from tests.staff.forms import words_of
from tests.staff.test_pages import remember


def exported(browser, language="en", **filters):
    reply = browser.get("/admin/audit/export/", filters, headers={"Accept-Language": language})
    return list(csv.DictReader(b"".join(reply).decode("utf-8-sig").splitlines()))


def test_a_change_has_its_old_and_new_values_but_no_text(sign_in):
    key = create_key(Role.ADMIN, name="Back office", actor=OPERATOR)[0]
    by_key = Actor(f"key:{key.prefix}")
    change_settings(mask_contacts=True, task_days=None, never_remember="KX-4471", actor=by_key)
    memory = remember("Likes tea", type="fact")
    lifecycle.revise(memory, content="Locker KX-4471", type="event", actor=OPERATOR)
    officer = sign_in(Role.COMPLIANCE)

    page = words_of(officer.get("/admin/audit/"))
    file = " ".join(cell for row in exported(officer) for cell in row.values())
    for words in (
        f"Back office (API key {key.prefix}…)",
        f"Back office {key.prefix}…",
        "Mask phones and e-mail addresses: no → yes",
        "Tasks last (days): 90 → not set",
        "What never to remember: changed",
        "Content: changed; Type: Fact → Event",
    ):
        assert words in page and words in file, words
    assert "KX-4471" not in str(list(AuditEvent.objects.values()))


def test_the_file_is_filtered_and_in_the_readers_language_and_the_tenants_time(sign_in):
    change_settings(time_zone="Asia/Shanghai", actor=OPERATOR)
    memory = remember("Likes tea", "=王梅")
    remember("Likes coffee", "omar")

    [row] = exported(sign_in(Role.COMPLIANCE), "zh-CN", customer="=王梅")
    assert row.pop("时间").endswith("+08:00")
    assert list(row.values()) == ["运维人员", "新增记忆", "'=王梅", f"#{memory.id.hex[:8]}", ""]


def test_an_erased_customer_is_a_number(sign_in, mei):
    approve_request(file_request("mei", actor=OPERATOR)[0], actor=OPERATOR)
    rows = exported(sign_in(Role.COMPLIANCE), customer="mei")
    assert {row["Customer"] for row in rows} == {f"Erased customer #{mei.id.hex[:8]}"}
    assert rows[-1]["Details"] == "Nothing was held under this id."


def test_the_apis_file_keeps_its_columns_and_writes_chinese_as_it_is(officer, mei):
    AuditEvent.objects.create(action="member.added", object_id=mei.id, details={"account": "小王"})
    file = b"".join(officer.get("audit/export")).decode("utf-8-sig")
    assert file.startswith("id,created_at,actor,action,object_id,end_user_id,details")
    assert "小王" in file


def test_a_long_file_is_whole_although_it_is_read_outside_the_tenant(sign_in, mei, monkeypatch):
    monkeypatch.setattr("compliance.trail.ROWS_A_BLOCK", 2)
    for number in range(5):
        remember(f"Order A{number}")
    reply = sign_in(Role.COMPLIANCE).get("/admin/audit/export/", {"action": "memory.created"})
    with ThreadPoolExecutor(1) as apart:
        assert apart.submit(b"".join, reply).result().decode().count("Memory added,mei") == 5


def test_every_list_that_is_audited_has_a_name_in_chinese(sign_in):
    browser = sign_in(operator=True)
    for name in LABELS:
        browser.get(reverse(f"admin:{name}"))

    events = AuditEvent.objects.filter(action="list.viewed")
    with translation.override("zh-hans"):
        details = {details_of(event) for event in events}

    assert len(details) > 4 and not [each for each in details if re.search("[a-z]", each)]


def test_a_customer_who_was_linked_into_another_is_not_called_erased(sign_in):
    for user_id in ("visitor", "mei"):
        remember(f"Likes tea, says {user_id}", user_id)
    customer = link_ids("visitor", into="mei", actor=OPERATOR)
    officer = sign_in(Role.COMPLIANCE)

    added = exported(officer, action="memory.created")
    assert [row["Customer"] for row in added] == ["visitor", "mei"]
    links = re.findall(r'href="/admin/customers/([\w-]{36})/"', officer.get("/admin/audit/").text)
    assert set(links) == {str(customer.id)}
