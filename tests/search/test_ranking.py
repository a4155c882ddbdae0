from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from search.ranking.evidence import ROW, Evidence
from search.ranking.rank import rank
from search.ranking.signals import DAY

NOW = 1_800_000_000
FOUND = {"similarity": 0.0, "keywords": 0.0, "identifier": 0, "speaker": False}


def memory(**fields):
    usual = {"length": 8, "created": NOW, "touched": np.nan, "importance": 0.5, "personal": True}
    return {**FOUND, **usual, **fields}


def turn(position, session=1, **fields):
    return memory(is_message=True, thread=session << 32, position=position, **fields)


def evidence(*entries, **query):
    """An entry's id is its place among the arguments."""
    rows = np.zeros(len(entries), ROW)
    for number, entry in enumerate(entries):
        fields = {"id": number, "item": number, "thread": -(number + 1 << 32), **entry}
        rows[number] = tuple(fields.get(name, 0) for name in ROW.names)
    found = {
        name: np.array([entry[name] for entry in entries], type(default))
        for name, default in FOUND.items()
    }
    return Evidence(rows, **found, now=NOW, **query)


def order(*entries, **query):
    return rank(evidence(*entries, **query)).ids.tolist()


def test_the_turns_around_a_match_follow_it_and_then_its_session():
    turns = [turn(1, keywords=1), turn(3), turn(4), turn(2, session=2)]

    assert order(*turns) == [0, 1, 2, 3]


def test_an_answer_leads_the_other_neighbours_of_its_question_and_is_relevant():
    ranking = rank(evidence(turn(2, similarity=1.5, asks=True), turn(3), turn(1)))

    assert ranking.ids.tolist() == [0, 1, 2]
    assert ranking.relevant.tolist() == [True, True, False]


def test_a_short_question_stays_ahead_of_its_long_answer():
    question = turn(1, keywords=1, asks=True, length=1, personal=False)

    assert order(question, turn(2, similarity=0.5, length=60)) == [0, 1]


def test_a_matching_memory_is_not_buried_under_a_conversation():
    turns = [turn(place, similarity=1, speaker=True) for place in range(10)]

    assert order(memory(similarity=1.2), *turns, memory())[0] == 0


def test_a_turn_with_something_to_say_leads_a_bare_one():
    turns = [turn(1, 1), turn(1, 2, personal=False), turn(1, 3, length=1, personal=False)]

    assert order(*turns) == [0, 1, 2]


def test_the_days_after_a_period_count_for_more_than_those_before():
    entries = [memory(created=NOW + days * DAY) for days in (0, 3, -3, 60)]

    assert order(*entries, periods=[(NOW, NOW + 1)]) == [0, 1, 2, 3]


def test_importance_and_decay_settle_close_calls_and_no_others():
    stale = {"importance": 0, "touched": NOW - 900 * DAY}
    entries = [
        memory(similarity=1.5, **stale),
        memory(similarity=1, importance=1, touched=NOW),
        memory(similarity=1, importance=0, touched=NOW),
        memory(similarity=1, **stale),
    ]

    assert order(*entries, half_life_days=90) == [0, 1, 2, 3]
    assert order(*entries, half_life_days=None) == [0, 1, 3, 2]


def test_an_item_comes_once_by_its_best_piece():
    assert order(memory(item=7), memory(item=7, keywords=1), memory()) == [1, 2]


def test_of_equals_the_later_leads():
    assert order(memory(created=NOW), memory(created=NOW - 1)) == [0, 1]


found = {
    "similarity": st.floats(-3, 4) | st.just(np.nan),
    "keywords": st.floats(0, 3),
    "length": st.integers(0, 300),
    "created": st.floats(0, 2 * NOW),
}
memories = st.builds(memory, **found, importance=st.floats(0, 1), touched=st.floats(0, 2 * NOW))
turns = st.builds(
    turn, st.integers(0, 6), st.integers(1, 2), **found, asks=st.booleans(), personal=st.booleans()
)
pools = st.lists(
    memories | turns, max_size=12, unique_by=lambda e: (e.get("thread") or id(e), e.get("position"))
)
QUERY = {"periods": [(NOW, NOW + DAY)], "half_life_days": 1}


@given(pools)
def test_scores_fall_from_one_to_zero_and_are_the_sum_of_their_signals(entries):
    ranking = rank(evidence(*entries, **QUERY))

    assert sorted(ranking.ids) == list(range(len(entries)))
    assert ((ranking.scores > 0) & (ranking.scores < 1)).all()
    assert (np.diff(ranking.scores) <= 0).all()
    assert sum(ranking.signals.values()) == pytest.approx(ranking.scores)


@given(pools)
def test_the_order_of_the_candidates_makes_no_difference(entries):
    forwards = evidence(*entries, **QUERY)
    backwards = replace(forwards, **{n: getattr(forwards, n)[::-1] for n in ("rows", *FOUND)})

    assert rank(backwards).ids.tolist() == rank(forwards).ids.tolist()


@given(pools, memories)
def test_an_identifier_outweighs_everything(entries, holder):
    assert order({**holder, "identifier": 1}, *entries, **QUERY)[0] == 0


@given(pools, memories)
def test_more_keywords_never_lower_an_entry(entries, entry):
    better = {**entry, "keywords": entry["keywords"] + 0.5}

    assert order(better, *entries).index(0) <= order(entry, *entries).index(0)


@given(st.lists(st.tuples(st.integers(0, 300), st.booleans()), min_size=5, max_size=5))
def test_a_direct_match_leads_its_neighbours_whatever_they_are_like(shapes):
    session = [
        turn(place, length=length, asks=asks, keywords=0.2 * (place == 2))
        for place, (length, asks) in enumerate(shapes)
    ]

    assert order(*session)[0] == 2
