import pytest

from compliance import inventory
from compliance.actions import place_hold
from memory.models import Alias, Memory, Triple
from search.vectors import sync
from tenants.audit import OPERATOR
from tenants.models import EndUser
from tests.compliance.people import populate
from tests.support.chats import close, remembered

pytestmark = pytest.mark.usefixtures("embedders_by_name")


def hold(officer, user_id="mei"):
    reply = officer.post("holds", {"user_id": user_id, "reason": "Case 12"})
    assert reply.status_code == 201
    return f"holds/{reply.json()['id']}/release"


def test_a_hold_takes_the_person_out_of_every_bot_read_until_its_release(bot, officer):
    populate("mei")
    memory, triple = Memory.objects.get(content="Locker KX-4471").id, Triple.objects.get().id
    asked = {"user_id": "mei", "query": "Which locker does the user have?"}

    def reads():
        replies = [
            bot.post("search", asked),
            bot.post("context", asked | {"session_id": "chat-1"}),
            bot.post("graph/search", asked | {"query": "KX-4471"}),
            bot.get("messages", user_id="mei", session_id="chat-1"),
            *(bot.get(path, user_id="mei") for path in ("memories", "triples", "aliases")),
            *(bot.get(f"memories/{memory}{more}") for more in ("", "/history")),
            bot.get(f"triples/{triple}"),
        ]
        return [b"KX-4471" in reply.content for reply in replies]

    release = hold(officer)
    assert not any(reads())
    assert bot.get("sessions", user_id="mei").json()["results"] == []
    officer.post(release)
    assert all(reads())


def test_no_bot_can_change_or_delete_what_is_held(bot, officer):
    person = populate("mei")
    before = inventory.count_rows(person.id)
    memory = f"memories/{Memory.objects.get(content='Likes tea').id}"
    hold(officer)

    replies = [
        bot.delete(memory),
        bot.patch(memory, {"content": "Likes coffee"}),
        bot.post(f"{memory}/archive"),
        bot.delete("sessions", user_id="mei", session_id="chat-1"),
        bot.delete(f"triples/{Triple.objects.get().id}"),
        bot.delete(f"aliases/{Alias.objects.get().id}"),
    ]

    assert {reply.status_code for reply in replies} == {404}
    assert inventory.count_rows(person.id) == before


def test_a_hold_on_someone_unknown_keeps_what_arrives_from_the_model(officer, say, model, settle):
    release = hold(officer)
    say("mei", "chat-1", "My locker is KX-4471")
    close()
    settle()
    assert model.calls == 0
    assert officer.get("status").json()["pending"] == 0

    officer.post(release)
    settle()

    assert model.calls == 1


def test_the_gateway_sends_the_model_nothing_stored_about_a_held_person(bot, officer, model):
    populate("mei")
    hold(officer)
    asked = [{"role": "user", "content": "Which locker is mine?"}]

    bot.post("chat/completions", {"user_id": "mei", "session_id": "chat-1", "messages": asked})

    assert model.asked("chat")
    assert not any("KX-4471" in request.text for request in model.requests)


def test_an_answer_that_comes_after_a_hold_is_dropped(say, model, settle):
    model.will_propose(
        "I have asthma", meanwhile=lambda: place_hold("mei", reason="Case 12", actor=OPERATOR)
    )
    say("mei", "chat-1", "I have asthma")
    close()
    settle()

    assert (model.calls, remembered()) == (1, set())


def test_what_is_said_under_a_hold_is_embedded_only_on_release(
    officer, say, settle, monkeypatch, embedders_by_name
):
    seen, embed = [], sync._embed
    monkeypatch.setattr(sync, "_embed", lambda m, texts: seen.extend(texts) or embed(m, texts))
    release = hold(officer)
    say("mei", "chat-1", "My locker is KX-4471")
    say("omar", "chat-1", "Where is my parcel?")
    settle()
    assert seen == ["Where is my parcel?"]
    assert officer.get("status").json()["failed"] == 0

    officer.post(release)
    settle()

    assert "My locker is KX-4471" in seen


def test_an_erasure_resumes_when_the_last_hold_is_released(file, officer, settle):
    populate("mei")
    first, second, path = hold(officer), hold(officer), file()
    officer.post(f"{path}/approve")
    officer.post(first)
    officer.post(first)
    settle()
    assert officer.get(path).json()["status"] == "held"
    assert len(officer.get("holds", user_id="mei", released="false").json()["results"]) == 1

    assert officer.post(second).json()["user_id"] == ""
    settle()

    assert officer.get(path).json()["receipt"]["approved_by"] == f"key:{officer.key.prefix}"
    assert not EndUser.objects.exists()


def test_a_release_does_not_erase_without_an_approval(file, officer, mei):
    file()
    officer.post(hold(officer))

    assert not EndUser.objects.get().on_hold


def test_holds_are_for_compliance_alone(admin, officer):
    assert admin.post(hold(officer)).status_code == 403
    assert admin.post("holds", {"user_id": "omar", "reason": "Mine"}).status_code == 403
    assert admin.get("holds").status_code == 403
