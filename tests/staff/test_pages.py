import json
from datetime import UTC, datetime, timedelta

from django.contrib.admin.models import LogEntry
from django.contrib.sessions.models import Session as SignIn
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from compliance.actions import place_hold
from compliance.models import DeletionRequest, Stage
from conversations.models import FailedBatch
from documents.models import Document
from memory.graph.actions import add_triple
from memory.models import Alias, Conflict, Memory, Status, Triple
from memory.writing import write_memory
from staff import drawing
from staff.differences import difference
from staff.pages import url_of
from tenants.actions import change_settings
from tenants.audit import OPERATOR
from tenants.models import AuditEvent, EndUser, Role


def remember(content, user_id="mei", **fields):
    return write_memory(user_id, content=content, actor=OPERATOR, **fields)[0]


def listed(browser, url, **filters):
    return list(browser.get(url, filters).context["cl"].result_list)


def test_memories_are_found_by_meaning_for_a_customer_and_by_words_for_all(sign_in, settle):
    allergy, others = remember("对花生过敏"), remember("Allergic to shellfish", "omar")
    remember("Drives a red van")
    settle()
    viewer = sign_in(Role.VIEWER)

    assert listed(viewer, "/admin/memories/", q="peanut allergy", customer="mei ") == [allergy]
    assert listed(viewer, "/admin/memories/", q="SHELLFISH") == [others]
    assert listed(viewer, "/admin/memories/", q="花生", status=Status.ARCHIVED) == []
    settle()
    assert not Memory.objects.filter(times_recalled__gt=0).exists()


def test_a_memory_is_shared_only_on_purpose(sign_in):
    admin = sign_in()
    assert admin.post("/admin/memories/add/", {"content": "Has asthma"}).context["form"].errors
    admin.post("/admin/memories/add/", {"content": "Closed on Sundays", "shared": "on"})
    assert Memory.objects.values_list("end_user", "actor").get() == (None, f"staff:{admin.user}")


def test_correcting_one_field_leaves_the_others_as_they_were(sign_in):
    memory = remember("Send the invoice\nby post", type="task", metadata={"order": "A1"})
    shown = {"content": "Send the invoice\r\nby post", "type": "task", "importance": 0.9}
    sign_in().post(url_of(memory, "correct"), shown | {"expires_at": f"{memory.expires_at:%FT%R}"})

    assert AuditEvent.objects.get(action="memory.revised").details["fields"] == ["importance"]
    after = Memory.objects.get()
    assert (after.importance, after.expires_at, after.metadata) == (
        0.9,
        memory.expires_at,
        {"order": "A1"},
    )


def test_times_are_read_and_shown_on_the_tenants_clock(sign_in, mei):
    change_settings(time_zone="Asia/Shanghai", actor=OPERATOR)
    sent = {"customer": "mei", "content": "Away", "expires_at": "2099-05-02T00:30"}
    assert "2099-05-02 00:30" in sign_in().post("/admin/memories/add/", sent, follow=True).text
    assert Memory.objects.get().expires_at == datetime(2099, 5, 1, 16, 30, tzinfo=UTC)


def test_a_bulk_action_changes_what_it_may_and_says_why_not_the_rest(sign_in):
    free, held = remember("Likes tea"), remember("Likes coffee", "omar")
    place_hold("omar", reason="A dispute", actor=OPERATOR)
    sent = {"action": "delete", "_selected_action": [free.id, held.id]}
    admin = sign_in()

    assert "cannot be undone" in admin.post("/admin/memories/", sent).text
    assert Memory.objects.count() == 2
    page = admin.post("/admin/memories/", sent | {"confirmed": ""}, follow=True).text
    assert "Memories changed: 1." in page
    assert "under a legal hold" in page
    assert Memory.objects.get() == held


def test_deleting_in_bulk_first_says_how_many_memories_and_whose(sign_in):
    ids = [remember("Likes tea", user_id).id for user_id in ("omar", None)]
    asked = sign_in().post("/admin/memories/", {"action": "delete", "_selected_action": ids}).text
    assert all(words in asked for words in ("Memories to delete: 2", ">omar<", "All customers"))


def test_error_pages_speak_the_readers_language(sign_in, monkeypatch):
    officer, chinese = sign_in(Role.COMPLIANCE), {"Accept-Language": "zh-CN"}
    officer.raise_request_exception = False
    bad = officer.get("/admin/audit/export/?since=soon", headers=chinese)
    monkeypatch.setattr("staff.views.trail.export_events", None)
    broken = officer.get("/admin/audit/export/", headers=chinese)
    assert (bad.status_code, broken.status_code) == (400, 500)
    assert "返回首页" in bad.text
    assert "返回首页" in broken.text


def test_each_look_at_a_person_is_audited_and_leaves_nothing_of_them_behind(sign_in, say, mei):
    session, memory = say("mei", "chat-1", "Hello")[0].session, remember("Likes tea")
    browser = sign_in(operator=True)
    for url in (url_of(mei), url_of(session), url_of(memory), "/admin/memories/?customer=mei"):
        browser.get(url)
    browser.get("/admin/playground/", {"customer": "mei", "question": "Tea?", "max_tokens": 500})
    assert "Likes tea" in json.dumps(json.loads(b"".join(browser.post(url_of(mei, "export")))))

    events = AuditEvent.objects.filter(actor=f"staff:{browser.user}", end_user_id=mei.id)
    looks = {f"{what}.viewed" for what in ("person", "session", "memory", "list", "playground")}
    assert set(events.values_list("action", flat=True)) == looks | {"person.exported"}
    assert [
        str(m) for m in browser.post(url_of(memory, "delete"), follow=True).context["messages"]
    ] == ["Done."]
    assert not LogEntry.objects.exists()
    assert all(
        key.startswith("_auth") or key == "tenant"
        for key in SignIn.objects.get(pk=browser.session.session_key).get_decoded()
    )


def test_a_long_transcript_is_read_in_excerpts_without_deleted_words(sign_in, say):
    session = say("mei", "chat-1", "I have asthma.", *(f"Line {n}." for n in range(2, 131)))[
        0
    ].session
    admin = sign_in()
    assert "asthma" in admin.get(url_of(session)).text
    admin.post(url_of(remember("I have asthma."), "delete"))

    first, second = admin.get(url_of(session)), admin.get(url_of(session), {"from": 101})
    assert "asthma" not in first.text
    assert first.context["excerpt"][1:] == (None, 101)
    assert [text for _, text in second.context["turns"]] == [f"Line {n}." for n in range(101, 131)]


def test_a_policy_is_saved_only_as_it_was_previewed(sign_in, tenant):
    remember("Likes tea", type="fact")
    admin, sent = sign_in(), {"fact_days": 30, "archive_below_importance": 0.5}
    preview = admin.post("/admin/retention/", sent).context
    assert preview["effects"]["change_lifetime"] == 1

    admin.post("/admin/retention/", sent | {"fact_days": 1, "save": preview["values"]})
    tenant.refresh_from_db()
    assert tenant.fact_days is None
    admin.post("/admin/retention/", sent | {"save": preview["values"]})
    tenant.refresh_from_db()
    assert tenant.fact_days == 30


def test_failed_work_is_shown_with_its_reason_and_can_be_retried(sign_in, say):
    session = say("mei", "chat-1", "Hello")[0].session
    FailedBatch.objects.create(
        session=session, work="extraction", after=0, through=1, error="Cut off."
    )
    admin = sign_in()
    assert "Cut off." in admin.get("/admin/").text
    assert "Cut off." not in admin.post("/admin/retry/", follow=True).text
    assert FailedBatch.objects.get().requeued


def test_an_upload_replaces_a_document_only_on_purpose_and_a_bad_one_says_why(sign_in):
    def upload(url, content, encoding="utf-8"):
        return admin.post(
            url, {"file": SimpleUploadedFile("退货.txt", content), "encoding": encoding}
        )

    admin, old = sign_in(), "七天内可退货。".encode("gb18030")
    assert "not text in the chosen encoding" in upload("/admin/documents/add/", old).text
    upload("/admin/documents/add/", old, "gb18030")
    assert "there already" in upload("/admin/documents/add/", b"Thirty days.").text
    upload(url_of(Document.objects.get(), "replace"), b"Thirty days.")
    assert Document.objects.values_list("title", "version").get() == ("退货", 2)


def test_triples_are_added_corrected_and_deleted(sign_in, mei):
    admin, parts = sign_in(), {"subject": "X2", "predicate": "uses", "object": "F8"}
    admin.post("/admin/triples/add/", parts | {"customer": "mei"})
    admin.post(url_of(Triple.objects.get()), parts | {"object": "F9"})
    assert listed(admin, "/admin/triples/", q="f9") == [Triple.objects.get(object="F9")]
    admin.post(url_of(Triple.objects.get(), "delete"))
    assert not Triple.objects.exists()


def test_a_list_names_its_first_column_and_links_it_only_for_those_who_may_follow(sign_in, mei):
    triple, _ = add_triple(mei, "X2", "uses", "F9", actor=OPERATOR)
    admins, viewers = (sign_in(r).get("/admin/triples/").text for r in (Role.ADMIN, Role.VIEWER))
    assert (url_of(triple) in admins, url_of(triple) in viewers) == (True, False)
    assert 'data-label="from">X2<' in viewers  # What a narrow screen shows in place of headings.


def test_an_alias_is_added_found_and_deleted_and_stands_for_one_thing(sign_in):
    admin, x2 = sign_in(), {"shared": "on", "alias": "X2"}
    admin.post("/admin/aliases/add/", x2 | {"entity": "Model X2"})
    second = admin.post("/admin/aliases/add/", x2 | {"entity": "Filter X2"})
    assert "This alias stands for something else." in second.text
    assert listed(admin, "/admin/aliases/", q="filter") == []
    [alias] = listed(admin, "/admin/aliases/", q="model")
    admin.post(url_of(alias, "delete"))
    assert not Alias.objects.exists()


def test_the_queue_is_by_due_date_and_a_request_is_extended_once_or_rejected(sign_in):
    officer = sign_in(Role.COMPLIANCE)
    for user_id, age in (("new", 1), ("late", 40)):
        EndUser.objects.create(external_id=user_id)
        received = f"{timezone.now() - timedelta(age):%FT%R}"
        officer.post(
            "/admin/requests/add/", {"customer": user_id, "regime": "gdpr", "received_at": received}
        )
    late, new = listed(officer, "/admin/requests/")
    assert (late.user_id, officer.get("/admin/requests/").text.count("Overdue")) == ("late", 1)

    latest = officer.get(url_of(late, "extend")).context["form"]["due_at"].value()
    extension = {"reason": "Complex", "due_at": f"{latest:%FT%R}"}
    officer.post(url_of(late, "extend"), extension)
    assert listed(officer, "/admin/requests/") == [new, late]
    assert "extended already" in officer.post(url_of(late, "extend"), extension).text
    officer.post(url_of(new, "reject"), {"reason": "Identity not shown"})
    assert listed(officer, "/admin/requests/", status="all", customer="new") == [new]
    assert DeletionRequest.objects.get(id=new.id).status == Stage.REJECTED


@given(st.text("ab 鞋码3\n", max_size=30), st.text("ab 鞋码3\n", max_size=30))
def test_a_difference_holds_both_texts_whole(old, new):
    runs = difference(old, new)
    assert "".join(text for kind, text in runs if kind != "added") == old
    assert "".join(text for kind, text in runs if kind != "removed") == new


def test_a_new_phrase_is_shown_whole():
    runs = difference("Deliver to 4 Mill Lane", "Deliver to the village hall")
    assert runs[1:] == [("removed", "4 Mill Lane"), ("added", "the village hall")]


def test_long_texts_are_compared_only_between_their_common_ends():
    long = "鞋码是三十八。" * 1400
    changed = [("same", long), ("removed", "旧"), ("added", "新"), ("same", long)]
    assert difference(f"{long}旧{long}", f"{long}新{long}") == changed
    runs = difference(f"旧{long}旧", f"新{long}新")
    assert [kind for kind, _ in runs] == ["removed", "added"]


@given(st.lists(st.tuples(st.sampled_from("abcdefg"), st.sampled_from("abcdefg")), max_size=12))
def test_any_graph_is_drawn_within_its_frame(pairs):
    graph = drawing.graph(
        [Triple(subject=a, subject_key=a, object=b, object_key=b) for a, b in pairs]
    )
    assert len(graph.edges) == len(set(pairs))
    assert all(0 < node.x < graph.width and 0 < node.y < graph.height for node in graph.nodes)


def test_no_triple_or_alias_is_added_under_a_legal_hold(mei, sign_in):
    browser = sign_in()

    def add(name):
        triple = {"subject": name, "predicate": "uses", "object": "Kettle"}
        browser.post("/admin/triples/add/", {"customer": "mei", **triple})
        browser.post("/admin/aliases/add/", {"customer": "mei", "alias": name, "entity": "Kettle"})

    add("Before")
    place_hold("mei", reason="Case 12", actor=OPERATOR)
    add("During")

    assert (Triple.objects.count(), Alias.objects.count()) == (1, 1)


def test_the_dashboard_shows_no_more_memories_used_than_recalled(sign_in):
    remember("Likes tea")
    Memory.objects.update(times_recalled=1, times_used=3)
    assert "Recalled 3, used 3" in sign_in().get("/admin/").text


def test_the_form_that_settles_a_conflict_says_which_memory_came_later(sign_in, mei):
    first, second = sorted((remember("Likes tea"), remember("Owns a van")), key=lambda m: m.id)
    conflict = Conflict.objects.create(end_user=mei, first=first, second=second)
    for earlier, later in (first, second), (second, first):
        for day, memory in enumerate((earlier, later), 1):
            said_at = datetime(2025, 3, day, tzinfo=UTC)
            Memory.objects.filter(id=memory.id).update(valid_from=said_at, last_said_at=said_at)

        form = sign_in().get(url_of(conflict, "settle")).context["form"]
        assert form.fields["keep"].choices[:2] == [
            (str(earlier.id), f"{earlier.content} (Said earlier · 2025-03-01 00:00)"),
            (str(later.id), f"{later.content} (Said later · 2025-03-02 00:00)"),
        ]
