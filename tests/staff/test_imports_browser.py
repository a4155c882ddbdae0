from playwright.sync_api import expect

from memory.models import Memory


def test_a_tenant_admin_settles_an_unclear_date_and_imports(browse, sign_in):
    text = "客户编号;内容;日期\nmei;<i>喜欢绿茶</i>;01/02/2024"
    page = browse(sign_in().user)
    page.locator("#nav-sidebar-apps").get_by_text("Import", exact=True).click()
    page.wait_for_url("**/imports/")
    outcome = page.locator("#outcome")

    file = {"name": "crm.csv", "mimeType": "text/csv", "buffer": text.encode()}
    page.get_by_label("File", exact=True).set_input_files(file)
    page.get_by_role("button", name="Preview").click()
    expect(outcome).to_contain_text("The day or the month may come first", timeout=30_000)
    expect(page.get_by_label("Sheet")).to_be_empty()

    page.get_by_label("Order of dates").select_option("dmy")
    page.get_by_role("button", name="Preview").click()
    expect(outcome).to_contain_text("<i>喜欢绿茶</i>", timeout=30_000)
    page.get_by_role("button", name="Import this file").click()
    expect(outcome).to_contain_text("Rows imported: 1.", timeout=30_000)
    assert str(Memory.objects.get().valid_from.date()) == "2024-02-01"
