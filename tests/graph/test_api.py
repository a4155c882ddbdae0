import pytest

from memory.actions import remember
from memory.drafts import Draft
from memory.lifecycle import archive
from memory.models import Alias, Triple
from tenants.audit import OPERATOR
from tenants.models import AuditEvent, EndUser
from tenants.scope import tenant_scope

LEADS = {"subject": "I", "predicate": "leads", "object": "Project B"}
USES = {"subject": "project b", "predicate": "uses", "object": "Product C"}


def ends(client, user_id="mei", query="What does the project I lead use?"):
    paths = client.post("graph/search", {"user_id": user_id, "query": query}).json()["paths"]
    return [path["triples"][-1]["object"] for path in paths]


def test_a_path_comes_with_the_source_of_each_triple(mei, bot, admin):
    draft = Draft("I lead project B", triples=[tuple(LEADS.values())])
    memory, _ = remember(mei, draft, actor=OPERATOR)
    shared = admin.post("triples", {"scope": "tenant", **USES}).json()

    reply = bot.post("graph/search", {"user_id": "mei", "query": "What does my project use?"})
    own, tenants = reply.json()["paths"][0]["triples"]
    assert (own["scope"], own["memory_id"]) == ("user", str(memory.id))
    assert tenants | {"user_id": None} == shared

    archive(memory, actor=OPERATOR)
    assert bot.get("triples", user_id="mei").json()["results"] == []


def test_a_triple_is_added_once_and_can_be_listed_corrected_and_deleted(bot):
    bot.post("triples", {"user_id": "mei", **LEADS})
    first = bot.post("triples", {"user_id": "mei", **USES})
    again = bot.post("triples", {"user_id": "mei", **USES, "object": "PRODUCT  C"})
    assert (first.status_code, again.status_code, again.json()) == (201, 200, first.json())
    assert bot.get("triples", user_id="mei", entity="productc").json()["results"] == [first.json()]

    path = f"triples/{first.json()['id']}"
    assert bot.patch(path, LEADS).status_code == 409
    assert bot.patch(path, {"object": "Product D"}).json()["subject"] == "project b"
    assert ends(bot) == ["Product D", "Project B"]
    assert bot.delete(path).status_code == 204
    assert ends(bot) == ["Project B"]
    events = AuditEvent.objects.filter(object_id=first.json()["id"]).order_by("created_at")
    assert [(event.action, event.details) for event in events] == [
        ("triple.created", {}),
        ("triple.corrected", {"fields": ["object"]}),
        ("triple.deleted", {}),
    ]


def test_a_bot_reads_the_tenants_triples_but_cannot_write_them(bot, admin):
    path = f"triples/{admin.post('triples', {'scope': 'tenant', **USES}).json()['id']}"
    assert bot.get(path).status_code == 200
    assert ends(bot, "newcomer", "What does project B use?") == ["Product C"]
    refused = [
        bot.post("triples", {"scope": "tenant", **LEADS}),
        bot.post("aliases", {"scope": "tenant", "alias": "B", "entity": "Project B"}),
        bot.patch(path, {"object": "x"}),
        bot.delete(path),
    ]
    assert [response.status_code for response in refused] == [403] * 4


def test_another_tenants_triple_is_not_found(admin, other_tenant, state):
    with tenant_scope(other_tenant):
        [(theirs, _)] = state(None, tuple(USES.values()))
    assert admin.get(f"triples/{theirs.id}").status_code == 404


def test_nothing_of_a_customer_on_hold_is_read_and_all_goes_with_them(bot):
    triple = bot.post("triples", {"user_id": "mei", **LEADS}).json()
    alias = bot.post("aliases", {"user_id": "mei", "alias": "B", "entity": "Project B"}).json()
    EndUser.objects.update(on_hold=True)
    assert bot.get(f"triples/{triple['id']}").status_code == 404
    assert bot.delete(f"aliases/{alias['id']}").status_code == 404
    assert [bot.get(r, user_id="mei").json()["results"] for r in ("triples", "aliases")] == [[], []]
    assert ends(bot) == []
    repeat = bot.post("triples", {"user_id": "mei", **LEADS})
    assert (repeat.status_code, triple["id"] in repeat.text) == (409, False)

    EndUser.objects.all().delete()
    assert (Triple.objects.count(), Alias.objects.count()) == (0, 0)


def test_an_alias_can_name_the_customer_and_be_taken_back(bot, admin):
    admin.post("triples", {"scope": "tenant", **LEADS, "subject": "林梅"})
    name = {"user_id": "mei", "alias": "林梅", "entity": "我"}
    alias = bot.post("aliases", name).json()
    assert (ends(bot), ends(bot, "omar")) == (["Project B"], [])
    assert bot.post("aliases", name).status_code == 200
    assert bot.post("aliases", name | {"entity": "Omar"}).status_code == 409
    assert (
        admin.post("aliases", {"scope": "tenant", "alias": "X", "entity": "me"}).status_code == 400
    )
    bot.delete(f"aliases/{alias['id']}")
    assert ends(bot) == []


def test_a_card_number_is_masked_in_a_triple(bot, admin):
    admin.patch("settings", {"mask_cards_and_ids": True})
    card = {"subject": "I", "predicate": "pays by card", "object": "4111 1111 1111 1111"}
    assert bot.post("triples", {"user_id": "mei", **card}).json()["object"] == "************1111"
    assert "41111111" not in Triple.objects.get().object_key


@pytest.mark.parametrize(
    ("route", "body", "field"),
    [
        ("triples", LEADS, "user_id"),
        ("triples", {"user_id": "mei", **LEADS, "predicate": "_"}, "predicate"),
        ("triples", {"user_id": "mei", **LEADS, "object": "x" * 256}, "object"),
        ("graph/search", {"query": "Project B"}, "user_id"),
        ("graph/search", {"user_id": "mei", "query": "B", "max_hops": 5}, "max_hops"),
    ],
)
def test_bad_input_is_refused_by_name_and_makes_no_customer(bot, route, body, field):
    response = bot.post(route, body)
    assert (response.status_code, response.json()["error"]["field"]) == (400, field)
    assert not EndUser.objects.exists()


def test_the_longest_names_and_oddest_queries_are_only_text(bot):
    name = "".join(chr(0x20000 + 37 * n) for n in range(255))
    body = {"user_id": "mei", "subject": name, "predicate": name[::-1], "object": "50%'\\\0"}
    assert bot.post("triples", body).status_code == 201
    assert ends(bot, query="Is 50%'\\\0 {a,b}?") == ["50%'\\\ufffd"]
    assert ends(bot, query="_") == ends(bot, query="好" * 15_000) == []
