"""The playground says why a bot was told what it was."""

import pytest
from django.utils import timezone

from conversations.models import Session
from documents.actions import put_document
from memory import lifecycle
from memory.actions import remember as remember_draft
from memory.drafts import Draft
from memory.graph.actions import add_triple
from memory.models import Memory
from staff.pages import url_of
from staff.wording import WORDS
from tenants.actions import change_settings
from tenants.audit import OPERATOR
from tenants.models import Role
from tests.staff.forms import words_of
from tests.staff.test_pages import remember
from tests.support.calls import context


@pytest.fixture
def ask(sign_in, settle):
    viewer = sign_in(Role.VIEWER)

    def ask(question, **more):
        settle()
        asked = {"customer": "mei", "question": question, "max_tokens": 2000}
        return viewer.post("/admin/playground/", asked | more, follow=True)

    return ask


def test_it_shows_the_bots_context_and_leaves_no_trace(ask, bot, settle):
    remember("Allergic to peanuts")
    shown = ask("Am I allergic?").context["context"]
    settle()

    assert Memory.objects.values_list("times_recalled", "last_accessed_at").get() == (0, None)
    assert "peanuts" in shown.messages[0]["content"]
    assert shown.messages == context(bot, "Am I allergic?")["messages"]


@pytest.mark.parametrize("conversation", ["", "chat-1"])
def test_an_outdated_message_has_its_speaker_date_mark_and_source(ask, say, mei, conversation):
    [message] = say("mei", "chat-1", "My budget is 200 euros")
    draft = Draft("My budget is 200 euros", citations={message.id: "My budget is 200 euros"})
    old = remember_draft(mei, draft, actor=OPERATOR)[0]
    lifecycle.supersede(old, by=remember("The budget is 300 euros"), actor=OPERATOR)

    page = ask("What is my budget in euros?", conversation=conversation)
    line = f"{message.created_at:%F} · Customer My budget is 200 euros No longer holds"
    assert line in words_of(page, "chosen")
    assert f'{url_of(message.session)}?from=1#message-1"' in page.text


def test_a_summary_reads_as_lines_under_headings(ask, say):
    say("mei", "chat-1", "I want to return the oven.", "It is dented.")
    Session.objects.update(summary={"goal": ["Return the oven"]}, summarized_through=1)
    chosen = words_of(ask("What now?", conversation="chat-1"), "chosen")
    assert "Summary · chat-1 GoalReturn the oven" in chosen
    assert "\\n" not in chosen


def test_a_score_is_the_sum_of_parts_that_have_plain_words(ask):
    remember("The oven of order A7731 came dented", type="event")
    page = ask("What happened to the oven of order A7731?")
    found = [item for items in page.context["chosen"].values() for item in items if item.result]

    assert found
    for item in found:
        hit = item.result.hit
        assert sum(part for _, part in item.signals) == pytest.approx(hit.score, abs=0.03)
        assert {f"signal.{name}" for name in hit.signals} <= WORDS.keys()


def test_a_chain_of_triples_reads_as_text(ask, mei):
    add_triple(mei, "Model X2", "uses", "Filter F9", actor=OPERATOR)
    chosen = words_of(ask("Which filter does the Model X2 use?"), "chosen")
    assert "Connected facts Model X2" in chosen and '"' not in chosen


def test_a_tenant_with_no_customers_can_try_a_document(ask):
    document = put_document("faq", "Ovens may be returned within 30 days.", actor=OPERATOR)[0]
    question = "Can an oven be returned?"

    page = ask(question, customer="", documents="on")
    assert "within 30 days" in words_of(page, "chosen")
    assert url_of(document) in page.text
    assert "30 days. Documents were not searched." in words_of(
        ask(question, customer=""), "left-out"
    )


def test_it_says_what_was_left_out_and_why(ask):
    remember("The oven " + "was delivered late and dented, " * 8 + "alas", type="event")
    remember("Went sailing in June", type="event")
    remember("Salary went on the oven", type="event")
    lifecycle.archive(remember("Owns an old oven"), actor=OPERATOR)
    change_settings(never_remember="salary", actor=OPERATOR)

    left_out = words_of(ask("Was the oven delivered late?", max_tokens=50), "left-out")
    assert "alas There was no room for it in the budget." in left_out
    assert "Salary went on the oven It is on the list of what never to remember." in left_out
    assert "Owns an old oven It is archived." in left_out
    unrelated = words_of(ask("Which planet has rings?"), "left-out")
    assert "Went sailing in June It has too little to do with the question." in unrelated
    assert "dented" not in words_of(ask("Was the oven delivered late?"), "left-out")


def test_the_question_is_in_no_address_and_opens_in_no_other_tenant(ask, sign_in, other_tenant):
    page = ask("Where is parcel KX-4471?", customer="")
    [(address, _)] = page.redirect_chain

    assert "KX-4471" in page.text and "KX-4471" not in address
    assert "KX-4471" not in sign_in(Role.VIEWER, other_tenant).get(address).text
    assert sign_in().get("/admin/playground/", {"sealed": "坏"}).status_code == 200


def test_it_says_when_a_memory_is_left_out_but_its_words_are_told(ask, say, mei):
    [message] = say("mei", "chat-1", "I want to buy a fridge")
    draft = Draft("I want to buy a fridge", citations={message.id: "I want to buy a fridge"})
    remember_draft(mei, draft, actor=OPERATOR)
    remember("Owns an old fridge")
    Memory.objects.update(expires_at=timezone.now())
    still_told = "It has expired. The bot still gets these words"

    page = ask("Which fridge should I buy?", conversation="chat-1")
    assert "I want to buy a fridge" in words_of(page, "chosen")
    assert f"I want to buy a fridge {still_told}" in words_of(page, "left-out")
    assert f"Owns an old fridge {still_told}" not in words_of(page, "left-out")
