import pytest
from playwright.sync_api import expect

from conversations.models import Message
from memory.models import Memory
from tests.imports.test_mapping import EXPORT

pytestmark = pytest.mark.slow
PATIENCE = 30_000


def choose(page, text, encoding="utf-8"):
    page.wait_for_load_state()
    page.goto("/admin/imports/")
    file = {"name": "export.csv", "mimeType": "text/csv", "buffer": text.encode(encoding)}
    page.get_by_label("File", exact=True).set_input_files(file)
    return page.locator("#outcome")


def test_a_tenant_admin_settles_an_unclear_date_and_imports(browse, sign_in):
    page = browse(sign_in().user)
    outcome = choose(page, "客户编号;内容;日期\nmei;<i>喜欢绿茶</i>;01/02/2024")
    expect(outcome).to_contain_text("The day or the month may come first", timeout=PATIENCE)

    page.get_by_label("Order of dates").select_option("dmy")
    expect(outcome.locator(".records")).to_contain_text("<i>喜欢绿茶</i>", timeout=PATIENCE)
    page.get_by_role("button", name="Import this file").click()

    expect(outcome).to_contain_text("Rows imported: 1.", timeout=PATIENCE)
    assert str(Memory.objects.get().valid_from.date()) == "2024-02-01"


def test_a_chat_export_is_mapped_imported_and_undone_on_a_phone(browse, sign_in):
    page = browse(sign_in().user)
    page.set_viewport_size({"width": 390, "height": 800})
    outcome = choose(page, EXPORT + "v1,小李,到了,2025/3/4 9:01,网页", "gb18030")
    expect(outcome).to_contain_text("choose its encoding", timeout=PATIENCE)
    page.get_by_label("Encoding").select_option("gb18030")
    expect(outcome).to_contain_text("Say which role", timeout=PATIENCE)
    expect(page.get_by_label("What the file holds")).to_have_value("conversations")

    expect(page.get_by_label("客服小王")).to_have_value("客服小王=assistant")
    page.get_by_label("小李").select_option(label="The bot or an agent")
    expect(outcome).to_contain_text("day-2025-03-04", timeout=PATIENCE)
    page.get_by_label("Session id", exact=True).fill("old-chats")
    page.keyboard.press("Tab")
    expect(outcome).not_to_contain_text("day-2025-03-04", timeout=PATIENCE)
    assert outcome.evaluate("each => each.scrollWidth <= each.clientWidth")
    page.get_by_role("button", name="Import this file").click()

    expect(outcome).to_contain_text("Rows imported: 4.", timeout=PATIENCE)
    stored = Message.objects.order_by("position").values_list("session__external_id", "role")
    assert list(stored) == [("old-chats", role) for role in ("user", "assistant") * 2]

    page.get_by_role("link", name="Undo").click()
    page.get_by_role("button", name="Undo the import").click()
    expect(page.locator("#history")).to_contain_text("Undone", timeout=PATIENCE)
    assert not Message.objects.exists()


def test_the_one_id_for_every_row_is_suggested_and_questioned(browse, sign_in, mei):
    page = browse(sign_in().user)
    outcome = choose(page, "content\nLikes tea")
    box = outcome.locator("[name=value-user_id]")

    box.fill("Mei", timeout=PATIENCE)
    expect(outcome.locator("datalist option")).to_have_attribute("value", "mei")
    box.blur()
    expect(outcome).to_contain_text("Did you mean: mei?", timeout=PATIENCE)

    box.fill("mei")
    box.blur()
    expect(outcome).not_to_contain_text("No customer has this id.", timeout=PATIENCE)
