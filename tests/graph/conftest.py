import pytest

from memory.graph.actions import add_triples
from tenants.audit import OPERATOR
from tenants.models import EndUser

CHAIN = [
    ("Lin", "leads", "Project B"),
    ("Project B", "uses", "Product C"),
    ("Product C", "needs", "commercial licence"),
    ("Lin", "ruled out", "commercial licence"),
]


@pytest.fixture
def lin(tenant):
    return EndUser.objects.create(external_id="lin")


@pytest.fixture
def state(tenant):
    """Add triples for a customer, or with None for the tenant."""
    return lambda owner, *statements: add_triples(owner, statements, actor=OPERATOR)


def said(path):
    return [(triple.subject, triple.predicate, triple.object) for triple in path.triples]
