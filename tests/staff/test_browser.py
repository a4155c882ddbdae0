"""A day's work of each role, in Chromium."""

import json
import uuid

from django.contrib.auth.models import User
from django.db import transaction
from playwright.sync_api import expect

from compliance import receipts
from memory.actions import remember
from memory.drafts import Draft
from memory.graph.actions import add_triple
from memory.models import Memory, Status
from tenants.audit import OPERATOR
from tenants.models import EndUser, Role, Tenant, allow_log_deletion
from tests.staff.conftest import PASSWORD

HOSTILE = "<img src=x onerror=alert(1)>{{7*7}}"
expect.set_options(timeout=30_000)


def press(page, name):
    named = {"name": name, "exact": True}
    main = page.locator("#main, .standalone")
    main.get_by_role("button", **named).or_(main.get_by_role("link", **named)).first.click()
    page.wait_for_load_state()


def menu(page, name):
    page.locator("#nav-sidebar-apps").get_by_text(name, exact=True).click()
    expect(page.locator("h1")).to_have_text(name)
    page.wait_for_load_state()


def shows(page, text):
    expect(page.locator("body")).to_contain_text(text)


def test_a_tenant_admin_corrects_settles_and_tries_memories(browse, sign_in, mei, settle):
    for size in (38, 39):
        remember(mei, Draft(f"Shoe size {size}", subject="shoe size"), actor=OPERATOR)
    settle()
    page = browse(sign_in().user)

    menu(page, "Conflicts")
    page.get_by_role("button", name="Keep this one").last.click()
    shows(page, "There are no conflicts")
    menu(page, "Memories")
    press(page, "Add a memory")
    page.get_by_label("Customer id").fill("mei")
    page.get_by_label("What to remember").fill("Allergic to peanuts")
    press(page, "Save")
    press(page, "Correct")
    page.get_by_label("What to remember").fill("Allergic to walnuts")
    press(page, "Save")
    expect(page.locator("del")).to_have_text("peanuts")

    press(page, "mei")
    press(page, "Try in the playground")
    page.get_by_label("What the customer asks").fill("What am I allergic to?")
    press(page, "Show the context")
    expect(page.locator("#context")).to_contain_text("walnuts")

    menu(page, "Memories")
    page.get_by_role("row", name="Shoe size 39").get_by_role("checkbox").check()
    page.locator("select[name=action]").select_option(label="Archive")
    press(page, "Run")
    shows(page, "Memories changed: 1.")
    assert Memory.objects.get(status=Status.ACTIVE).content == "Allergic to walnuts"

    menu(page, "Retention policy")
    page.get_by_label("Facts last (days)").fill("365")
    press(page, "Preview the effect")
    press(page, "Save")
    shows(page, "Saved.")
    expect(page.get_by_label("Facts last (days)")).to_have_value("365")


def test_choosing_a_file_leaves_a_documents_title_alone(browse, sign_in):
    page = browse(sign_in().user)
    menu(page, "Documents")
    for button, name in [("Upload a document", "returns.md"), ("Upload a new version", "v2.md")]:
        press(page, button)
        title = page.get_by_label("Title")
        before = title.input_value()
        file = {"name": name, "mimeType": "text/markdown", "buffer": f"See {name}".encode()}
        page.get_by_label("File", exact=True).set_input_files(file)
        assert title.input_value() == before
        title.fill("Returns policy")
        press(page, "Upload")
        shows(page, f"See {name}")


def test_compliance_holds_exports_erases_and_finds_the_receipt(browse, sign_in, say, settle):
    say("mei", "chat-1", "My locker is KX-4471.")
    page = browse(sign_in(Role.COMPLIANCE).user)

    menu(page, "Deletion requests")
    press(page, "Record a request")
    page.get_by_label("Customer id").fill("mei")
    press(page, "Save")
    expect(page.get_by_role("row", name="Messages 1", exact=True)).to_be_visible()
    press(page, "Export")
    with page.expect_download() as export:
        press(page, "Download")
    assert "KX-4471" in export.value.path().read_text()
    page.go_back()
    press(page, "Place a hold")
    page.get_by_label("Reason").fill("A dispute")
    press(page, "Place a hold")
    press(page, "Approve")
    press(page, "Erase this customer")
    shows(page, "Approved, under a legal hold")
    press(page, "Release")
    shows(page, "Their erasure is approved")
    press(page, "Release")
    shows(page, "this page follows along")
    settle()
    shows(page, "The customer is erased.")
    assert not EndUser.objects.exists()

    menu(page, "Receipts")
    page.get_by_label("Customer id").fill("mei")
    press(page, "Find")
    press(page, "Receipt")
    with page.expect_download() as signed:
        press(page, "Download the signed file")
    receipt = json.loads(signed.value.path().read_text())
    receipts.verify(receipt, receipts.public_key())
    for name in ("request_id", "person_hash", "public_key", "signature"):
        shows(page, receipt[name])
    page.emulate_media(media="print")
    expect(page.locator("#nav-sidebar")).to_be_hidden()


def test_a_viewer_follows_a_memory_to_its_words_in_chinese_and_they_stay_text(browse, sign_in, say):
    [message] = say(HOSTILE, HOSTILE, f"我只在周末收快递 {HOSTILE}")
    draft = Draft(
        f"周末收快递 {HOSTILE}", citations={message.id: HOSTILE}, metadata={HOSTILE: HOSTILE}
    )
    remember(message.end_user, draft, actor=OPERATOR)
    add_triple(message.end_user, HOSTILE, HOSTILE, "快递", actor=OPERATOR)
    page = browse(sign_in(Role.VIEWER).user, "zh-CN")

    for name in ("记忆", "三元组", "对话", "客户"):
        menu(page, name)
        shows(page, HOSTILE)
    press(page, HOSTILE)
    expect(page.locator("svg.graph circle")).to_have_count(2)
    page.locator("a.quote").click()
    expect(page.locator(".turn:target")).to_contain_text(f"我只在周末收快递 {HOSTILE}")
    press(page, draft.content)
    expect(page.locator(".large")).to_have_text(draft.content)
    expect(page.locator(".page-head .button, img")).to_have_count(0)


def test_the_operator_makes_a_tenant_whose_admin_joins_and_makes_a_key(browse, sign_in, tenant):
    name = f"south-{uuid.uuid4().hex[:6]}"
    page = browse(sign_in(operator=True).user)
    menu(page, "Tenants")
    press(page, "Make a tenant")
    page.get_by_label("Name").fill(name)
    press(page, "Save")
    press(page, "Invite someone")
    press(page, "Make the link")

    invited = browse()
    invited.goto(page.locator("#secret").input_value())
    invited.get_by_label("Username").fill(name)
    for field in invited.locator("[type=password]").all():
        field.fill(PASSWORD)
    press(invited, "Make my account and join")
    menu(invited, "API keys")
    press(invited, "Create a key")
    invited.get_by_label("Name").fill("Website chat")
    press(invited, "Create a key")
    key = invited.locator("#secret").input_value()
    press(invited, "I have copied it")
    shows(invited, "Website chat")
    assert key not in invited.content()
    assert invited.request.get("/api/v1/status", headers={"Authorization": f"Bearer {key}"}).ok

    press(page, "I have copied it")
    press(page, "Join as its admin")
    press(page, "Join as its admin")
    expect(page.locator("#site-name")).to_have_text(name)
    page.locator("#site-name").click()
    page.locator("#tenants button").click()
    expect(page.locator("#site-name")).to_have_text(tenant.name)
    with transaction.atomic():
        allow_log_deletion()
        Tenant.objects.filter(name=name).delete()
        User.objects.filter(username=name).delete()
