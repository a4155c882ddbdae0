"""Whatever needs a person is counted in the menu, and is one click from its cause."""

from datetime import UTC, datetime, timedelta

from django.utils import timezone

from compliance.actions import file_request, reject_request
from conversations.deletion.actions import forget_words
from conversations.extraction.requests import Forgetting
from conversations.jobs import conflicts
from conversations.models import FailedBatch
from memory import lifecycle
from memory.models import Conflict, Memory
from search.models import OutboxRow
from staff.pages import url_of
from tenants.audit import OPERATOR
from tenants.models import Role
from tests.staff.forms import words_of
from tests.staff.test_forms import conflict  # noqa: F401
from tests.staff.test_pages import listed, remember
from tests.support.model import error
from webhooks.models import Delivery, Webhook

CHINESE = {"Accept-Language": "zh-CN"}


def counts_in_menu(browser):
    groups = browser.get("/admin/").context["sidebar_navigation"]
    return {str(i["title"]): i["badge"] for group in groups for i in group["items"] if i["badge"]}


def test_an_open_conflict_is_in_the_menu_the_dashboard_and_its_pages(sign_in, conflict, mei):  # noqa: F811
    admin = sign_in()
    assert counts_in_menu(admin) == {"Conflicts": "1"}
    assert "Conflicts to settle: 1." in admin.get("/admin/").text
    for row in (mei, conflict.first):
        assert url_of(conflict, "settle") in admin.get(url_of(row)).text


def test_an_overdue_request_is_shown_to_those_who_can_decide_it(sign_in, mei):
    late = file_request("mei", received_at=timezone.now() - timedelta(40), actor=OPERATOR)[0]
    file_request("omar", actor=OPERATOR)
    officer, viewer = sign_in(Role.COMPLIANCE), sign_in(Role.VIEWER)

    assert (counts_in_menu(officer), counts_in_menu(viewer)) == ({"Deletion requests": "1"}, {})
    assert url_of(late) in officer.get(url_of(mei)).text
    assert url_of(late) not in viewer.get(url_of(mei)).text


def test_the_models_failure_on_a_pair_clears_once_that_is_settled(sign_in, conflict, model):  # noqa: F811
    model.always("settling", error(401))
    Conflict.objects.update(due_at=timezone.now())
    conflicts.settle(conflict.id)
    admin = sign_in()
    assert counts_in_menu(admin) == {"Conflicts": "1", "Failed work": "1"}
    for url in ("/admin/", "/admin/conflicts/", "/admin/work/"):
        assert "请检查 JIDE_LLM_API_KEY" in admin.get(url, headers=CHINESE).text

    lifecycle.archive(conflict.first, actor=OPERATOR)
    assert counts_in_menu(admin) == {}
    assert "JIDE_LLM_API_KEY" not in admin.get("/admin/").text


def test_failed_work_and_its_customer_and_chat_link_to_each_other(sign_in, say):
    session, other = (say(name, "chat-1", "Hello")[0].session for name in ("mei", "omar"))
    FailedBatch.objects.create(
        session=session, work="summary", after=0, through=1, error="Cut off."
    )
    viewer = sign_in(Role.VIEWER)

    listing = viewer.get("/admin/work/").text
    assert all(url_of(row) in listing for row in (session, session.end_user))
    for row in (session, session.end_user):
        page = viewer.get(url_of(row))
        assert "Cut off. All failed work" in words_of(page, "failures")
        assert "shortly" not in page.text
    assert all("Cut off." not in viewer.get(url_of(row)).text for row in (other, other.end_user))


def test_text_that_could_not_be_indexed_leads_to_its_source(sign_in, say):
    rows = [say("mei", "chat-1", "Hello")[0].session, remember("Likes tea")]
    OutboxRow.objects.update(due_at=None)
    listing = sign_in().get("/admin/work/").text
    assert all(url_of(row) in listing for row in rows)


def test_a_rejected_request_says_whose_it_was_and_is_found_by_that_id(sign_in):
    request = file_request("mei", actor=OPERATOR)[0]
    remember("Likes tea")
    reject_request(request, reason="Identity not shown", actor=OPERATOR)
    officer = sign_in(Role.COMPLIANCE)

    assert officer.get(url_of(request)).context["title"] == "mei"
    assert ">mei<" in officer.get("/admin/requests/?status=rejected").text
    assert listed(officer, "/admin/requests/", customer="mei") == [request]
    assert listed(officer, "/admin/requests/") == []


def test_a_backdated_chat_is_shown_at_its_own_time(sign_in, say):
    times = [datetime(2024, 3, day, 9, tzinfo=UTC) for day in (4, 5)]
    say("mei", "today", "Hello")
    chat = [{"role": "user", "content": "Hello", "created_at": each} for each in times]
    say("mei", "long-ago", *chat)
    session, viewer = say("omar", "long-ago", *chat)[0].session, sign_in(Role.VIEWER)

    for url in ("/admin/customers/?q=omar", "/admin/conversations/?customer=omar"):
        assert "2024-03-04 09:00" in (page := viewer.get(url).text) and "2024-03-05 09:00" in page
    assert "Started2024-03-04 09:00" in words_of(viewer.get(url_of(session)))
    mei = listed(viewer, "/admin/customers/", q="mei")[0]
    assert "long-ago 2024-03-05 09:00" in words_of(page := viewer.get(url_of(mei)))
    assert [each.external_id for each in page.context["sessions"]] == ["today", "long-ago"]


def test_conversations_are_listed_by_when_they_were_said(sign_in, say, monkeypatch):
    monkeypatch.setattr("staff.lists.COUNT_AHEAD", 2)
    monkeypatch.setattr("staff.lists.ListAdmin.list_per_page", 2)
    for day in (5, 6, 4, 1, 3, 2):
        said_at = datetime(2024, 3, day, tzinfo=UTC)
        say("mei", str(day), {"role": "user", "content": "Hello", "created_at": said_at})
    viewer = sign_in(Role.VIEWER)

    pages = [listed(viewer, "/admin/conversations/", p=number) for number in (1, 2, 3)]

    assert "".join(session.external_id for page in pages for session in page) == "654321"


def test_a_customers_page_pins_finishes_and_says_that_something_was_forgotten(sign_in, say, mei):
    task, fact = remember("Send a refund", type="task"), remember("Drives a van")
    [message] = say("mei", "chat-1", "My locker is KX-4471.")
    forget_words(mei, Forgetting(words={message.id: ["locker is KX-4471"]}), actor=OPERATOR)
    admin = sign_in()
    assert url_of(fact, "pin") in admin.get(url_of(fact)).text
    admin.post(url_of(fact, "pin"))

    page = admin.get(url_of(mei))
    assert "Drives a van Pinned" in words_of(page, "profile")
    assert "Messages with words hidden: 1. Memories deleted: 0." in words_of(page, "forgotten")
    assert "KX-4471" not in page.text
    assert url_of(task, "complete") in page.text
    admin.post(url_of(task, "complete"))
    assert Memory.objects.get(id=task.id).status == "completed"
    assert "Send a refund" not in words_of(admin.get(url_of(mei)), "profile")


def test_a_failed_delivery_is_failed_work_and_says_why_in_chinese(sign_in, mei):
    Delivery.objects.create(
        webhook=Webhook.objects.create(url="https://crm.test/", events=[]),
        object_id=mei.id,
        created_at=timezone.now(),
        status=Delivery.Status.FAILED,
        error="The receiver answered 500.",
    )
    admin = sign_in()
    assert counts_in_menu(admin) == {"Failed work": "1"}
    for url in ("/admin/work/", "/admin/deliveries/"):
        assert "接收方返回了 500。" in admin.get(url, headers=CHINESE).text


def test_a_webhook_is_counted_from_its_first_failure_and_its_events_are_in_words(sign_in):
    Webhook.objects.create(url="https://fine.test/", events=["memory.created"])
    Webhook.objects.create(url="https://down.test/", events=["erasure.completed"], failures=1)
    admin = sign_in()

    assert counts_in_menu(admin) == {"Webhooks": "1"}
    assert "完成删除" in words_of(admin.get("/admin/webhooks/", headers=CHINESE))
