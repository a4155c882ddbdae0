"""Whatever is done to a customer's memories, and in whatever order, their history stays sound."""

import uuid
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from hypothesis import example, given, settings
from hypothesis import strategies as st

from memory.actions import remember
from memory.drafts import Draft
from memory.lifecycle import archive, expire, restore, revise
from memory.models import Status
from tenants.audit import OPERATOR
from tenants.errors import Refused
from tenants.models import EndUser

NEW_YEAR = datetime(2026, 1, 1, tzinfo=UTC)
CHANGES = {"archive": archive, "expire": expire, "restore": restore}

sizes = st.integers(0, 3)
days = st.integers(0, 50)
steps = st.lists(st.tuples(st.sampled_from(["say", "revise", *CHANGES]), sizes, days), max_size=10)


def customer():
    return EndUser.objects.create(external_id=uuid.uuid4().hex)


def say_size(person, size, day):
    draft = Draft(f"Shoe size {size}", subject="shoes", said_at=NEW_YEAR + timedelta(days=day))
    remember(person, draft, actor=OPERATOR, replace=True)


def active(person):
    return person.memories.filter(Status.ACTIVE.now())


@settings(max_examples=25)
@given(st.lists(st.tuples(sizes, days), min_size=1, max_size=7, unique_by=lambda said: said[1]))
def test_in_any_order_of_arrival_the_last_thing_said_holds_and_the_rest_is_history(tenant, said):
    person = customer()

    for size, day in said:
        say_size(person, size, day)

    last_size, _ = max(said, key=lambda each: each[1])
    assert [memory.content for memory in active(person)] == [f"Shoe size {last_size}"]
    assert {m.content for m in person.memories.all()} == {f"Shoe size {size}" for size, _ in said}
    assert len({memory.lineage for memory in person.memories.all()}) == 1


@settings(max_examples=25)
@given(steps)
@example([("archive", 0, 1), ("restore", 0, 0), ("restore", 0, 1)])
def test_one_version_holds_at_a_time_and_every_past_one_leads_to_an_end(tenant, steps):
    person = customer()
    say_size(person, 0, 0)
    say_size(person, 1, 1)

    for action, size, number in steps:
        memories = list(person.memories.order_by("created_at", "valid_from"))
        memory = memories[number % len(memories)]
        with suppress(Refused):
            if action == "say":
                say_size(person, size, number)
            elif action == "revise":
                revise(memory, content=f"Shoe size {size}", actor=OPERATOR)
            else:
                CHANGES[action](memory, actor=OPERATOR)

        assert set(memories) <= set(person.memories.all())
        assert set(Counter(each.lineage for each in active(person)).values()) <= {1}
        for version in person.memories.all():
            assert_leads_to_an_end(version)


def assert_leads_to_an_end(version):
    passed = set()
    while version.status == Status.SUPERSEDED:
        assert version not in passed
        assert version.valid_from <= version.valid_until
        assert version.superseded_by.lineage == version.lineage
        passed.add(version)
        version = version.superseded_by
