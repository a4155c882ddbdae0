"""No page does more for more rows. benchmarks/admin.py times them."""

import random
from uuid import UUID

import pytest
from django.db import connection
from django.db.models import Count
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from memory.actions import remember
from memory.drafts import Draft
from memory.models import Conflict, Memory
from staff import estimates
from staff.pages import url_of
from tenants.audit import OPERATOR

QUERIES = {
    "": 35,
    "work/": 28,
    "memories/": 9,
    "customers/": 8,
    "conversations/": 10,
    "conflicts/": 9,
    "triples/": 9,
    "documents/": 8,
    "requests/": 8,
    "holds/": 8,
    "receipts/": 7,
    "audit/": 8,
    "keys/": 8,
    "members/": 9,
    "a customer": 28,
    "a transcript": 16,
}


def fill(count):
    seeded, now = random.Random(1), timezone.now()
    ids = [UUID(int=seeded.getrandbits(128), version=4) for _ in range(count)]
    memories = (
        Memory(
            id=id,
            fingerprint=id,
            type="fact" if n % 4 else "task",
            valid_from=now,
            last_said_at=now,
        )
        for n, id in enumerate(ids)
    )
    Memory.objects.bulk_create(memories, batch_size=1000)


def test_each_page_makes_a_fixed_number_of_queries(sign_in, say, mei, admin, officer):
    browser = sign_in(operator=True)
    browser.get("/admin/")  # The first visit notes the tenant in the session.

    def grow(number):
        [message] = say("mei", "chat-1", f"Size {number}")
        say(f"customer-{number}", "chat-1", "Hello")
        for owner in (mei, None):
            drafts = (
                Draft(
                    f"{word} {number}",
                    citations={message.id: "Size"},
                    triples=[("I", word, str(number))],
                )
                for word in ("Size", "Width")
            )
            first, second = sorted(
                (remember(owner, d, actor=OPERATOR)[0] for d in drafts), key=lambda m: m.id
            )
            Conflict.objects.create(end_user=owner, first=first, second=second)
        admin.post("documents", {"external_id": number, "title": "Sizes", "text": "Measure twice."})
        officer.post("deletion-requests", {"user_id": number})
        officer.post("holds", {"user_id": number, "reason": "A dispute"})
        return {"a customer": url_of(mei), "a transcript": url_of(message.session)}

    def count(url):
        with CaptureQueriesContext(connection) as queries:
            assert browser.get(url).status_code == 200
        return len(queries)

    for numbers in ([1], [2, 3, 4]):
        urls = [grow(number) for number in numbers][-1]
        assert {page: count(urls.get(page, f"/admin/{page}")) for page in QUERIES} == QUERIES


def test_totals_are_exact_for_a_few_rows_and_close_for_many(tenant, monkeypatch):
    def by_type():
        groups, exact = estimates.total(Memory.objects.all(), "type", n=Count("*"))
        return {group["type"]: group["n"] for group in groups}, exact

    fill(2400)
    assert by_type() == ({"fact": 1800, "task": 600}, True)
    monkeypatch.setattr(estimates, "SAMPLE", 800)
    assert by_type() == (pytest.approx({"fact": 1800, "task": 600}, rel=0.15), False)


def test_a_long_list_is_counted_only_so_far_yet_can_be_paged_to_its_end(sign_in):
    fill(1120)
    browser = sign_in()
    assert "1–50 of more than 1,000" in browser.get("/admin/memories/").text
    assert "1101–1120 of 1,120" in browser.get("/admin/memories/?p=23").text


def test_a_page_past_the_end_shows_the_last_one_and_keeps_its_filters(sign_in):
    fill(240)
    browser = sign_in()
    assert "51–60 of 60" in browser.get("/admin/memories/?type=task&p=3").text
    assert "1–50 of 60" in browser.get("/admin/memories/?type=task&p=-1").text


def test_pages_of_a_search_neither_repeat_nor_skip_rows_of_the_same_time(sign_in):
    fill(120)
    Memory.objects.update(content="Tea", created_at=timezone.now())
    browser = sign_in()
    pages = (browser.get("/admin/memories/", {"q": "tea", "p": p}) for p in (1, 2, 3))
    shown = [memory for page in pages for memory in page.context["cl"].result_list]
    assert shown == list(Memory.objects.order_by("-id"))
