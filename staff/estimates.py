"""Totals that take the same time however many rows there are."""

from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Aggregate, QuerySet

SAMPLE = 2500  # A total is then off by about 2%, and a tenth of it by about 6%.


class Totals(NamedTuple):
    groups: list[dict[str, Any]]
    exact: bool


def total(rows: QuerySet[Any], *by: str, **sums: Aggregate) -> Totals:
    """Counts and sums for each group: exact for a few rows, and scaled from a sample for many.

    Ids are random, so the lowest are a fair sample, and how far they reach tells its share.
    """
    edge = rows.order_by("id").values_list("id", flat=True)[SAMPLE:].first()
    # Given only an upper bound, a prepared plan expects a third of the table and reads all of it.
    sample = rows.filter(id__gte=UUID(int=0), id__lt=edge) if edge else rows
    scale = 2**128 / edge.int if edge else 1
    groups = [
        group | {name: round(group[name] * scale) for name in sums}
        for group in sample.values(*by).annotate(**sums)
    ]
    return Totals(groups, exact=edge is None)
