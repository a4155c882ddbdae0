"""What only a browser can get wrong."""

import re

import pytest
from playwright.sync_api import expect

from compliance.actions import approve_request, file_request
from compliance.models import LegalHold
from documents.models import Document
from memory.graph.actions import add_triple
from staff import drawing
from staff.pages import url_of
from tenants import members
from tenants.audit import OPERATOR
from tenants.models import ApiKey, EndUser, Role
from tests.imports.test_mapping import EXPORT
from tests.staff.test_browser import press, shows
from tests.staff.test_isolation import PAGES, address, rows  # noqa: F401
from tests.staff.test_pages import remember
from webhooks.models import EVENTS, Webhook

pytestmark = pytest.mark.slow
PHONE = {"width": 390, "height": 800}
# What sticks out of the screen, or is cut off by its own box. A drawing may scroll.
MISFITS = """() => [...document.querySelectorAll("#main *")].filter((each) => {
    if (!each.checkVisibility() || each.closest(".scrolls")) return false;
    const isCut = each.scrollHeight > each.clientHeight + 1 || each.scrollWidth > each.clientWidth;
    return (isCut && each.matches("td, th")) || each.getBoundingClientRect().right > innerWidth + 1;
}).map((each) => each.outerHTML.slice(0, 200))"""


def test_a_double_click_and_a_reload_make_one_key_which_is_shown(browse, sign_in):
    page = browse(sign_in().user)
    page.goto("/admin/keys/add/")
    page.get_by_label("Name").fill("Website chat")
    page.evaluate("""() => {
        const button = document.querySelector("#form .primary");
        button.click();
        setTimeout(() => button.click(), 5);
    }""")
    expect(page.locator("#secret")).to_have_value(re.compile("jide_"))
    page.reload()
    expect(page.get_by_label("Name")).to_have_value("")
    assert ApiKey.objects.count() == 1


def test_back_returns_to_the_playgrounds_answer_and_past_a_preview(browse, sign_in, settle):
    remember("Allergic to peanuts")
    settle()
    page = browse(sign_in().user)
    page.goto("/admin/playground/?customer=mei")
    page.get_by_label("What the customer asks").fill("Am I allergic?")
    press(page, "Show the context")
    press(page, "Allergic to peanuts")
    shows(page, "Where it came from")
    page.go_back()
    expect(page.locator("#chosen")).to_contain_text("Allergic to peanuts")

    page.goto("/admin/retention/")
    press(page, "Preview the effect")
    shows(page, "If you save this now")
    page.goto("/admin/")
    page.go_back()
    shows(page, "Preview the effect")


def test_customers_are_offered_as_an_id_is_typed_and_an_unknown_one_is_asked_about(browse, sign_in):
    EndUser.objects.create(external_id="dora")
    page = browse(sign_in(Role.COMPLIANCE).user)
    page.goto("/admin/holds/add/")
    page.get_by_label("Customer id").press_sequentially("Dora")
    expect(page.locator("datalist option")).to_have_attribute("value", "dora")
    page.get_by_label("Reason").fill("A dispute")
    press(page, "Place a hold")
    shows(page, "Did you mean: dora?")
    page.get_by_label("“Dora” is right").check()
    press(page, "Place a hold")
    shows(page, "Saved.")
    assert LegalHold.objects.get().user_id == "Dora"


def test_every_page_fits_a_phone_in_chinese(browse, sign_in, rows):  # noqa: F811
    remember("周末在家，请把包裹放在门口的快递柜里。" * 6, "a-long-id-" * 9)
    page = browse(sign_in(operator=True).user, "zh-CN")
    page.set_viewport_size(PHONE)
    for name in (name for name in PAGES if name not in ("audit_export", "customer_ids")):
        page.goto(address(name, rows.get(name)))
        assert page.evaluate(MISFITS) == [], name


def test_on_a_phone_a_chat_files_preview_comes_into_view_whole(browse, sign_in):
    page = browse(sign_in().user, "zh-CN")
    page.set_viewport_size(PHONE)
    page.goto("/admin/imports/")
    file = {"name": "chats.csv", "mimeType": "text/csv", "buffer": EXPORT.encode()}
    page.locator("#file").set_input_files(file)
    expect(page.locator("#outcome .counts")).to_be_in_viewport(ratio=1)
    expect(page.get_by_label("文件内容")).to_have_value("conversations")
    assert page.evaluate(MISFITS) == []


def test_a_file_over_the_limit_is_refused_in_chinese_before_it_is_sent(browse, sign_in, settings):
    settings.DATA_UPLOAD_MAX_MEMORY_SIZE = 2**20
    page = browse(sign_in().user, "zh-CN")
    page.goto("/admin/documents/add/")
    file = page.locator("[type=file]")
    file.set_input_files({"name": "a.txt", "mimeType": "text/plain", "buffer": b"a" * (2**20 + 1)})
    assert file.evaluate("each => each.validationMessage") == "文件太大：上限为 1 MB。"
    file.set_input_files({"name": "a.txt", "mimeType": "text/plain", "buffer": b"Thirty days."})
    press(page, "上传")
    shows(page, "Thirty days.")
    assert Document.objects.count() == 1


def test_an_error_on_the_invitation_page_has_no_word_for_an_icon(browse, sign_in):
    token = members.invite(Role.VIEWER, by=sign_in().user, actor=OPERATOR)
    page = browse()
    page.goto(f"/admin/join/{token}/")
    for field in page.locator("input:visible").all():
        field.fill("a")
    press(page, "Make my account and join")
    before = "each => getComputedStyle(each, '::before').content"
    assert page.locator(".errorlist li").first.evaluate(before) == "none"


@pytest.mark.parametrize("locale", ["en-GB", "zh-CN"])
def test_a_receipt_prints_on_one_page(browse, sign_in, mei, settle, locale):
    request = approve_request(file_request("mei", actor=OPERATOR)[0], actor=OPERATOR)
    settle()
    page = browse(sign_in(Role.COMPLIANCE).user, locale)
    page.goto(url_of(request, "receipt"))
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 1


def test_a_long_webhook_squeezes_no_link_and_a_phone_shows_a_whole_key(browse, sign_in):
    Webhook.objects.create(url="https://crm.test/" + "long" * 30, events=list(EVENTS))
    page = browse(sign_in().user)
    page.goto("/admin/webhooks/")
    lines = "links => links.map((each) => each.getClientRects().length)"
    assert page.locator("#result_list a").evaluate_all(lines) == [1, 1]
    assert page.locator("#result_list .words").bounding_box()["width"] > 250

    page.set_viewport_size(PHONE)
    page.goto("/admin/keys/add/")
    page.fill("[name=name]", "Website")
    press(page, "Create a key")
    fits = "box => box.scrollWidth <= box.clientWidth && box.scrollHeight <= box.clientHeight"
    assert page.locator("#secret").evaluate(fits)


def test_a_long_chinese_name_at_the_edge_of_the_drawing_is_not_cut_off(browse, sign_in, mei):
    add_triple(mei, "苏州" * 10, "属于", "医院" * 15, actor=OPERATOR)
    page = browse(sign_in().user)
    page.goto(url_of(mei))
    ends = "all => all.map((each) => each.getBBox()).flatMap((box) => [box.x, box.x + box.width])"
    found = page.locator(".graph text").evaluate_all(ends)
    assert min(found) >= 0 and max(found) <= drawing.WIDTH
