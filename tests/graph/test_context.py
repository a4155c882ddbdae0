import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memory.graph.context import paths_for_context
from tests.graph.conftest import CHAIN, said

CHINESE = [
    ("我", "负责", "项目B"),
    ("项目B", "使用", "产品C"),
    ("产品C", "需要", "商业许可证"),
    ("我", "排除了", "商业许可证"),
]
ASIDE = [
    ("Lin", "lives in", "Porto"),
    ("Product C", "costs", "90 euros"),
    ("Porto", "is in", "Portugal"),
]


def shown(query, person):
    return {triple for path in paths_for_context(query, person.id) for triple in said(path)}


@pytest.mark.parametrize(
    "query",
    [
        "Can Lin use product C?",
        "Can I use product C?",
        "Is product C okay for me?",
        "Can I go ahead with project B?",
        "Is there a licensing problem with the project I lead?",
        "Which licence does Lin's project need?",
        "Is there any licensing risk for Lin?",
    ],
)
def test_a_question_that_needs_the_chain_gets_all_of_it(lin, state, query):
    state(lin, *CHAIN, *ASIDE)
    assert shown(query, lin) == set(CHAIN)


@pytest.mark.parametrize("query", ["我能用产品C吗？", "我的项目需要什么许可证？", "产品C适合我吗"])
def test_and_likewise_in_chinese(mei, state, query):
    state(mei, CHINESE[0], CHINESE[3], ("我", "住在", "杭州"))
    state(None, *CHINESE[1:3])
    assert shown(query, mei) == set(CHINESE)


@pytest.mark.parametrize(
    ("query", "start"),
    [("Does my project have a licensing problem?", 0), ("Which licence applies to Orion?", 1)],
)
def test_a_chain_is_followed_though_the_question_has_no_word_for_its_first_step(
    mei, state, query, start
):
    chain = [
        ("I", "manage", "Orion"),
        ("Orion", "is built on", "VectorDB Pro"),
        ("VectorDB Pro", "is sold under", "paid licence"),
    ]
    state(mei, *chain, ("I", "cannot accept", "paid licence"), ("I", "live in", "Porto"))
    assert shown(query, mei) >= set(chain[start:])


@pytest.mark.parametrize(
    "query",
    [
        "What is my project called?",
        "Which licence did Lin rule out last week?",
        "Which project do I lead?",
        "Does Lin lead project B?",
        "Can you tell me how much product C costs?",
        "Which city do I live in?",
        "Which product does project B use?",
        "What is the status of my refund?",
    ],
)
def test_a_question_of_one_hop_gets_no_path(lin, state, query):
    state(lin, *CHAIN, *ASIDE)
    assert shown(query, lin) == set()


@pytest.mark.parametrize(
    ("query", "statements"),
    [
        ("Thanks!", 0),
        ("When does the shop open?", 1),
        ("What is my shoe size?", 1),
        ("我的订单什么时候发货", 1),
    ],
)
def test_with_no_chain_in_sight_it_costs_one_statement_at_most(mei, state, query, statements):
    state(mei, ("user", "shoe size", "38"), ("user", "lives in", "Porto"))
    with CaptureQueriesContext(connection) as queries:
        assert paths_for_context(query, mei.id) == []
    assert len(queries) == statements


def test_a_path_is_rendered_as_one_line_of_statements(mei, state):
    state(mei, ("I", "bought", "K2"), ("K2", "needs", "filter\nF7"))
    [path] = paths_for_context("What does the kettle I bought need?", mei.id)
    assert path.render() == "I bought K2; K2 needs filter F7"
