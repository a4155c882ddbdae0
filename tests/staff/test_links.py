import pytest

from compliance.linking import link_ids, unlink_id
from staff.pages import url_of
from tenants.audit import OPERATOR
from tenants.models import EndUser, LinkedId, Role
from tests.staff.forms import opened, words_of
from tests.support.calls import memories, remember

VISITOR = "<b>visitor</b>"


@pytest.fixture
def browser(sign_in, mei, bot, settings, tmp_path):
    settings.ERASURE_LEDGER = tmp_path / "erasures.jsonl"
    remember(bot, "Likes tea", VISITOR)
    browser = sign_in()
    browser.post("/admin/links/add/", {"user_id": VISITOR, "into": "mei"})
    return browser


def test_an_admin_links_two_ids_and_undoes_it(browser, bot):
    assert memories(bot) == ["Likes tea"]
    listed = browser.get("/admin/links/?customer=mei").text
    undo = f"/admin/links/{LinkedId.objects.get(external_id=VISITOR).id}/undo/"
    assert undo in listed and "&lt;b&gt;visitor" in listed and VISITOR not in listed

    reply = browser.post(undo)

    assert reply.url == f"/admin/customers/{EndUser.objects.get(external_id=VISITOR).id}/"
    assert (memories(bot), memories(bot, VISITOR)) == ([], ["Likes tea"])


def test_a_refusal_comes_back_on_the_form(browser):
    EndUser.objects.create(external_id="omar")

    reply = browser.post("/admin/links/add/", {"user_id": VISITOR, "into": "omar"})

    assert "Undo that link first." in reply.text


def test_staff_find_a_customer_by_a_linked_id(browser, sign_in):
    viewer = sign_in(Role.VIEWER)

    assert str(EndUser.objects.get().id) in viewer.get("/admin/customers/", {"q": VISITOR}).text
    assert "Likes tea" in viewer.get("/admin/memories/", {"customer": VISITOR}).text
    assert "/undo/" not in viewer.get("/admin/links/").text


def test_an_old_tab_does_not_undo_a_later_link_to_someone_else(browser, bot):
    undo = url_of(LinkedId.objects.get(external_id=VISITOR), "undo")
    old = opened(browser, undo)
    unlink_id(VISITOR, actor=OPERATOR)
    link_ids(VISITOR, into="omar", actor=OPERATOR)

    refusal = browser.post(undo, old)

    assert 'id="stale"' in refusal.text and f"{VISITOR} → omar" in words_of(refusal)
    assert memories(bot, "omar") == ["Likes tea"]
