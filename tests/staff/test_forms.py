"""No form undoes a colleague's change, acts twice, or reports what did not happen."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from copy import deepcopy
from datetime import timedelta

import pytest
from django import forms
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from compliance.actions import approve_request, file_request, place_hold
from compliance.models import DeletionRequest, Import, LegalHold
from conversations.models import Message
from documents.actions import put_document
from documents.models import Document
from memory import lifecycle
from memory.actions import remember as remember_draft
from memory.conflicts.actions import dismiss_conflict, settle_conflict
from memory.drafts import Draft
from memory.graph.actions import add_triple
from memory.models import Conflict, Memory, Status
from staff.customer_ids import ids_like
from staff.pages import FormPage, url_of
from tenants.actions import change_settings, create_key, revoke_key
from tenants.audit import OPERATOR
from tenants.models import ApiKey, AuditEvent, EndUser, Role
from tenants.models.tenant import time_zones
from tests.imports.test_importing import apply
from tests.staff.forms import form_in, opened, said, words_of
from tests.staff.test_isolation import PAGES, address, rows  # noqa: F401
from tests.staff.test_pages import remember
from tests.support.world import contents

NOTHING = "Nothing was changed, since it was so already."
TWICE = "That form was sent twice. It was acted on only once."


@contextmanager
def undone_afterwards():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def filled_in(page):
    sent = form_in(page)
    for name, field in page.context["form"].fields.items():
        if name == "customer":
            sent[name] = "mei"
        elif isinstance(field, forms.FileField):
            sent[name] = SimpleUploadedFile("new.txt", b"Thirty days.")
        elif field.required and not sent.get(name):
            choices = getattr(field, "choices", None)
            sent[name] = choices[0][0] if choices else f"New {name}"
    return sent


def writes():
    return contents() | {AuditEvent: AuditEvent.objects.exclude(action__endswith="viewed").count()}


@pytest.mark.slow
def test_every_form_is_refused_when_stale_and_acts_once_when_sent_twice(rows, sign_in):  # noqa: F811
    browser, refused, acted = sign_in(operator=True), set(), set()
    for name in PAGES:
        url = address(name, rows.get(name))
        page = browser.get(url)
        if not isinstance(getattr(page, "context_data", {}).get("view"), FormPage):
            continue
        sent = filled_in(page)
        with undone_afterwards():
            before = writes()
            for key in (key for key in sent if key.startswith("initial-") or key == "seen"):
                earlier = {key: "False" if sent[key] == "True" else "1"}
                assert 'id="stale"' in browser.post(url, deepcopy(sent) | earlier).text, (name, key)
                refused.add(name)
            assert writes() == before, name
            assert name in refused

            first = browser.post(url, deepcopy(sent))
            assert 'id="stale"' not in ("" if first.streaming else first.text), name
            if first.streaming or (after := writes()) == before:
                continue
            second = browser.post(url, deepcopy(sent), follow=True)
            assert (writes(), said(second)[-1]) == (after, TWICE), name
            acted.add(name)
    assert len(acted) >= 23
    assert {"tenants_apikey_add", "documents_document_add", "memory_conflict_settle"} <= acted


def test_an_old_tab_cannot_turn_masking_off_and_keeps_what_was_typed(sign_in, tenant):
    admin = sign_in()
    old = opened(admin, "/admin/settings/") | {"always_remember": "sizes"}
    change_settings(mask_contacts=True, time_zone="Asia/Shanghai", actor=OPERATOR)

    refusal = admin.post("/admin/settings/", old)
    tenant.refresh_from_db()
    assert (tenant.mask_contacts, tenant.always_remember) == (True, "")
    assert "Mask phones and e-mail addresses no → yes" in words_of(refusal, "stale")
    assert "Time zone UTC → Asia/Shanghai" in words_of(refusal, "stale")

    admin.post("/admin/settings/", form_in(refusal))
    tenant.refresh_from_db()
    assert (tenant.mask_contacts, tenant.time_zone) == (True, "Asia/Shanghai")
    assert tenant.always_remember == "sizes"


def test_a_policy_that_changed_after_its_preview_is_not_overwritten(sign_in, tenant):
    admin = sign_in()
    preview = admin.post("/admin/retention/", opened(admin, "/admin/retention/") | {"fact_days": 9})
    change_settings(task_days=7, actor=OPERATOR)

    refusal = admin.post(
        "/admin/retention/", form_in(preview) | {"save": preview.context["values"]}
    )
    tenant.refresh_from_db()
    assert (tenant.fact_days, tenant.task_days) == (None, 7)
    assert "90 → 7" in words_of(refusal, "stale")


def test_a_memory_that_a_colleague_corrected_is_neither_overwritten_nor_deleted_unseen(sign_in):
    memory, admin = remember("Allergic to peanuts"), sign_in()
    correcting, deleting = (opened(admin, url_of(memory, page)) for page in ("correct", "delete"))
    lifecycle.revise(memory, content="Allergic to walnuts", actor=OPERATOR)

    refusal = admin.post(url_of(memory, "correct"), correcting | {"importance": 1})
    assert "Allergic to peanuts → Allergic to walnuts" in words_of(refusal, "stale")
    assert "Allergic to walnuts" in words_of(admin.post(url_of(memory, "delete"), deleting))
    assert Memory.objects.get(status=Status.ACTIVE).content == "Allergic to walnuts"


def test_nor_is_it_deleted_unseen_in_bulk(sign_in):
    memory, admin = remember("Allergic to peanuts"), sign_in()
    asked = admin.post("/admin/memories/", {"action": "delete", "_selected_action": memory.id})
    lifecycle.revise(memory, content="Allergic to walnuts", actor=OPERATOR)

    refusal = admin.post("/admin/memories/", form_in(asked) | {"confirmed": ""})
    assert 'id="stale"' in refusal.text and "Allergic to walnuts" in words_of(refusal)
    assert Memory.objects.filter(id=memory.id).exists()

    admin.post("/admin/memories/", form_in(refusal) | {"confirmed": ""})
    assert not Memory.objects.exists()


@pytest.mark.parametrize("content", ["One\ntwo\r\nthree\rfour", '"Quoted" & <b>', "行\u2028列\n"])
def test_no_stored_text_or_time_makes_a_fresh_form_look_stale(sign_in, content):
    change_settings(time_zone="Asia/Kathmandu", actor=OPERATOR)
    memory, admin = remember(content, type="task"), sign_in()
    sent = opened(admin, url_of(memory, "correct")) | {"importance": 0.1}
    sent = {name: str(value).replace("\n", "\r\n") for name, value in sent.items()}
    assert said(admin.post(url_of(memory, "correct"), sent, follow=True)) == ["Saved."]


class Sizes(FormPage):
    """A later page, which does nothing to protect itself."""

    stored: list[str] = []

    class form_class(forms.Form):
        sizes = forms.MultipleChoiceField(choices=[("s", "Small"), ("m", "Medium")])
        secret = forms.CharField(widget=forms.PasswordInput, min_length=3)

    def get_initial(self):
        return {"sizes": self.stored, "secret": "KX-4471"}


def test_a_new_page_is_guarded_too_and_gives_no_secret_away(sign_in, rf):
    signed_in = sign_in().get("/admin/").wsgi_request

    def answer(request, stored):
        vars(request).update(user=signed_in.user, staff=signed_in.staff)
        return Sizes.as_view(stored=stored)(request).render()

    assert "KX-4471" not in answer(rf.get("/"), []).text
    invalid = answer(rf.post("/", {"sizes": "s"}), [])
    assert "initial-sizes" not in form_in(invalid)
    changed = answer(rf.post("/", {"initial-sizes": "s", "sizes": "s"}), ["s", "m"])
    assert "Small → Small, Medium" in words_of(changed, "stale")


def test_two_clicks_that_arrive_together_make_one_key(sign_in):
    admin = sign_in()
    sent = opened(admin, "/admin/keys/add/") | {"name": "Chat"}

    def click(_):
        try:
            return admin.post("/admin/keys/add/", sent).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(click, range(4))) == [200, 302, 302, 302]
    assert ApiKey.objects.count() == 1
    admin.post("/admin/keys/add/", opened(admin, "/admin/keys/add/") | {"name": "Chat"})
    assert ApiKey.objects.count() == 2


def test_a_form_that_was_refused_may_be_sent_again(sign_in, officer):
    memory, admin = remember("Likes tea"), sign_in()
    sent = opened(admin, url_of(memory, "archive"))
    hold = place_hold("mei", reason="A dispute", actor=OPERATOR)
    assert "legal hold" in admin.post(url_of(memory, "archive"), sent).text
    officer.post(f"holds/{hold.id}/release")
    assert said(admin.post(url_of(memory, "archive"), sent, follow=True)) == ["Done."]


@pytest.mark.parametrize(
    ("url", "values"),
    [
        ("/admin/holds/add/", {"reason": "A dispute"}),
        ("/admin/requests/add/", {}),
        ("/admin/memories/add/", {"content": "Likes tea"}),
        ("/admin/triples/add/", {"subject": "X2", "predicate": "uses", "object": "F9"}),
        ("/admin/aliases/add/", {"alias": "X2", "entity": "Kettle"}),
    ],
)
def test_an_id_that_nobody_has_is_questioned_before_it_is_acted_on(sign_in, url, values):
    EndUser.objects.create(external_id="dora")
    browser = sign_in(operator=True)
    sent, before = opened(browser, url) | values | {"customer": "Dora"}, writes()

    assert "No customer has this id. Did you mean: dora?" in browser.post(url, sent).text
    assert browser.post(url, sent | {"customer-is-new": "Nora"}).status_code == 200
    assert writes() == before
    assert browser.post(url, sent | {"customer-is-new": "Dora"}).status_code == 302


def test_near_ids_are_found_by_part_case_and_slip_within_the_tenant(sign_in, other_tenant):
    for user_id in ("dora", "dorothy", "omar", "王小梅"):
        EndUser.objects.create(external_id=user_id)
    assert ids_like("DOR")[:2] == ["dora", "dorothy"]
    assert [ids_like(each) for each in ("droa", "doraa", "omr", "王晓梅", "zebra")] == [
        *(["dora"], ["dora"], ["omar"], ["王小梅"], [])
    ]
    asked = "/admin/customers/ids/?q=oma"
    assert sign_in(Role.VIEWER).get(asked).json() == ["omar"]
    assert sign_in(Role.VIEWER, other_tenant).get(asked).json() == []


@given(st.text("a\\.^$*(['\"%_ \n梅-{", min_size=3, max_size=64))
def test_any_id_is_found_after_one_slip(tenant, user_id):
    with undone_afterwards():
        EndUser.objects.create(external_id=user_id)
        assert ids_like(f"x{user_id[1:]}") == [user_id]


def test_erasing_an_id_that_nobody_had_is_not_called_an_erasure(sign_in, settle):
    EndUser.objects.create(external_id="dora")
    request, officer = file_request("Dora", actor=OPERATOR)[0], sign_in(Role.COMPLIANCE)
    assert "Did you mean: dora? Approving it would" in officer.get(url_of(request, "approve")).text
    approve_request(request, actor=OPERATOR)
    settle()
    page = officer.get(url_of(request)).text
    assert ("Nobody had this id" in page, "The customer is erased" in page) == (True, False)
    assert "Nobody had this id" in officer.get(url_of(request, "receipt")).text


def test_what_will_go_is_listed_before_it_is_destroyed(sign_in, say, mei):
    [message] = say("mei", "chat-1", "I have asthma.")
    draft = Draft("Has asthma", citations={message.id: "asthma"}, speaker="customer")
    memory = remember_draft(mei, draft, actor=OPERATOR)[0]
    corrected = lifecycle.revise(remember("Size 38"), content="Size 39", actor=OPERATOR)
    add_triple(mei, "mei", "has", "asthma", actor=OPERATOR)
    document = put_document("faq", "# A\n\nOne.\n\n# B\n\nTwo.", actor=OPERATOR)[0]
    apply("memories", "user_id,content\nli,Drives a van")
    request, browser = file_request("mei", actor=OPERATOR)[0], sign_in(operator=True)

    def losses(url):
        return words_of(browser.get(url), "losses").removeprefix("What will go ")

    assert losses(url_of(message.session, "delete")) == "Messages1 Memories1 Has asthma"
    assert losses(url_of(memory, "delete")) == "Triples1 Quotes1"
    assert losses(url_of(corrected, "delete")) == "Earlier versions1 Size 38"
    assert losses(url_of(document, "delete")) == "Passages2"
    assert losses(f"/admin/imports/{Import.objects.get().id}/undo/") == "Memories1 Drives a van"
    assert "Memories3" in losses(url_of(request, "approve"))
    hold = place_hold("mei", reason="A dispute", actor=OPERATOR)
    approve_request(request, actor=OPERATOR)
    assert "Memories3" in losses(url_of(hold, "release"))


def test_a_request_that_would_erase_at_once_first_lists_what_will_go(sign_in, say):
    say("mei", "chat-1", "Hello")
    change_settings(auto_approve_deletions=True, actor=OPERATOR)
    officer, sent = sign_in(Role.COMPLIANCE), {"customer": "mei", "regime": "gdpr"}

    assert "Messages1" in words_of(officer.post("/admin/requests/add/", sent), "losses")
    assert not DeletionRequest.objects.exists()
    officer.post("/admin/requests/add/", sent | {"confirmed": "mei"})
    assert not Message.objects.exists()


@pytest.fixture
def conflict(mei):
    first, second = sorted((remember(f"Size {n}") for n in (38, 39)), key=lambda each: each.id)
    return Conflict.objects.create(end_user=mei, first=first, second=second)


def test_both_are_true_is_refused_once_one_was_kept(sign_in, conflict):
    settle_conflict(conflict, keep=conflict.first, actor=OPERATOR)
    assert "no longer active" in sign_in().post(url_of(conflict, "settle"), {"keep": "both"}).text
    assert not Conflict.objects.get().dismissed


def test_keeping_one_is_refused_once_both_were_found_true(sign_in, conflict):
    dismiss_conflict(conflict, actor=OPERATOR)
    refusal = sign_in().post(url_of(conflict, "settle"), {"keep": conflict.first_id})
    assert "decided already that both are true" in refusal.text
    assert Memory.objects.filter(status=Status.ACTIVE).count() == 2


def test_archiving_in_bulk_counts_only_what_it_archived(sign_in):
    ids = [lifecycle.archive(remember("Likes tea"), actor=OPERATOR).id, remember("Has a van").id]
    admin, sent = sign_in(), {"action": "archive", "_selected_action": ids}
    assert said(admin.post("/admin/memories/", sent, follow=True)) == [
        "Memories changed: 1.",
        "Left as they were: 1. They were so already.",
    ]


def test_an_action_that_finds_nothing_to_do_says_so(sign_in, officer):
    browser, key = sign_in(operator=True), create_key(Role.BOT, actor=OPERATOR)[0]
    revoke_key(key, actor=OPERATOR)
    officer.post(f"holds/{place_hold('mei', reason='A dispute', actor=OPERATOR).id}/release")
    memory = remember("Likes tea")
    for url in (
        *(url_of(key, "revoke"), url_of(LegalHold.objects.get(), "release"), "/admin/retry/"),
        *(url_of(memory, "restore"), url_of(memory, "correct"), url_of(memory, "unpin")),
        "/admin/settings/",
    ):
        assert said(browser.post(url, opened(browser, url), follow=True)) == [NOTHING], url


def test_saving_a_policy_after_changing_a_number_says_that_it_is_not_saved(sign_in):
    admin, sent = sign_in(), {"fact_days": 30, "archive_below_importance": 0.5}
    preview = admin.post("/admin/retention/", sent)
    again = admin.post(
        "/admin/retention/", sent | {"fact_days": 1, "save": preview.context["values"]}
    )
    assert ("Not saved yet" in preview.text, "Not saved yet" in again.text) == (False, True)


def test_the_one_extension_is_not_spent_on_a_past_date(sign_in):
    now = timezone.now()
    request = file_request("mei", received_at=now - timedelta(50), actor=OPERATOR)[0]
    sent = {"reason": "Complex", "due_at": f"{now - timedelta(1):%FT%R}"}
    refusal = sign_in(Role.COMPLIANCE).post(url_of(request, "extend"), sent)
    assert "Give a time in the future." in refusal.text
    assert DeletionRequest.objects.get().extended_at is None


def test_an_emptied_title_and_collection_do_not_keep_their_values(sign_in):
    document = put_document("faq", "One.", title="Old", collection="shoes", actor=OPERATOR)[0]
    sent = {"file": SimpleUploadedFile("returns.txt", b"Two."), "encoding": "utf-8"}
    sign_in().post(url_of(document, "replace"), sent)
    assert Document.objects.values_list("title", "collection").get() == ("returns", "default")


def test_only_zones_that_can_be_saved_are_offered(sign_in, monkeypatch):
    monkeypatch.setattr("tenants.models.tenant.available_timezones", lambda: {"UTC", "localtime"})
    monkeypatch.setattr("staff.views.settings.time_zones", time_zones.__wrapped__)
    assert "localtime" not in sign_in().get("/admin/settings/").text
