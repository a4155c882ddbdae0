from datetime import datetime, timedelta, timezone
from uuid import uuid4

import pytest
from django.forms import model_to_dict

from search.models import Entry
from tenants import prepared
from tenants.scope import tenant_scope


def entry(**fields):
    said_at = datetime(2026, 3, 1, 8, 30, 0, 1, timezone(timedelta(hours=23)))
    return Entry(source="messages", item_id=uuid4(), terms=[], created_at=said_at, **fields)


def test_rows_are_stored_and_read_as_the_orm_would(tenant, monkeypatch):
    monkeypatch.setattr(prepared, "BATCH", 2)
    texts = ["null", '{"a": 1}', "100%s \\u0000 'x'\n", "𠮷野家 🙂", ""]
    rows = [entry(text=text, followed_by={text: 0.1}, importance=1 / 3) for text in texts]
    rows[0].terms = [-(2**63), 2**63 - 1]

    prepared.insert(rows)

    for stored in Entry.objects.order_by("id"), prepared.load(Entry, "true ORDER BY id"):
        assert list(map(model_to_dict, stored)) == list(map(model_to_dict, rows))


def test_an_update_changes_only_the_rows_and_columns_that_it_names(tenant):
    prepared.insert(rows := [entry(text="old"), entry(text="old")])
    for row in rows:
        row.text, row.position = "new", 7

    prepared.update(rows[:1], ["position"])

    assert list(Entry.objects.order_by("id").values_list("text", "position")) == [
        ("old", 7),
        ("old", 0),
    ]


def test_another_tenants_rows_are_out_of_reach(tenant, other_tenant):
    prepared.insert([ours := entry(text="ours")])
    ours.text, another = "theirs", entry()

    with tenant_scope(other_tenant):
        assert prepared.load(Entry, "id = %(id)s", id=ours.id) == []
        prepared.update([ours])
        with pytest.raises(ValueError, match="shorter"):
            prepared.insert([another])

    assert [each.text for each in Entry.objects.all()] == ["ours"]
