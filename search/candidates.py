"""The SQL of a search. Each statement's cost is bounded, however much a tenant or customer holds.

Rows come back packed in one byte string that numpy reads in place: making Python objects of them
would take longer than the query, and would keep the GIL from the thread that embeds.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
from django.db import connection, transaction

from search.models import Source
from search.query import Query
from search.ranking import REACH, ROW
from search.terms import Shelf
from tenants.scope import current_tenant, select

# A shelf's latest entries are always ranked, which for most customers is all of them.
LATEST = 1000
# A term in more entries than this tells them apart too poorly to be worth reading to the end.
POSTINGS = 1000
# A shelf's size enters only a logarithm, so counting further would change nothing.
COUNTED = 10_000

# `IS TRUE` keeps the planner off the index on tenant, which would read every customer's rows.
_VISIBLE = """
    (e.tenant_id = %(tenant)s AND (e.end_user_id IS NULL OR e.end_user_id = %(end_user)s::uuid)
    AND (e.expires_at IS NULL OR e.expires_at > %(at)s)
    AND e.created_at BETWEEN coalesce(%(since)s::timestamptz, '-infinity')
                         AND coalesce(%(until)s::timestamptz, 'infinity')
    AND (e.source <> ALL(%(restricted)s::text[])
         OR e.item_id IN (SELECT unnest(%(only)s::uuid[])))) IS TRUE
"""
_SHELVES = "unnest(%(owners)s::uuid[], %(sources)s::text[]) WITH ORDINALITY s(owner, source, n)"
_ON_SHELF = "coalesce(e.end_user_id, e.tenant_id) = s.owner AND e.source = s.source"
# The fields of ranking.ROW, in its order.
_ROW = """
    int8send(e.id) || int8send(uuid_hash_extended(e.item_id, 0))
    || int8send(uuid_hash_extended(coalesce(e.thread, e.item_id), 0)) || int4send(e.position)
    || int4send(e.length) || float8send(date_part('epoch', e.created_at))
    || float8send(coalesce(date_part('epoch', e.touched_at), 'NaN')) || float8send(e.importance)
    || boolsend(e.asks) || boolsend(e.personal) || boolsend(e.source = 'messages')
"""

_LATEST = f"""
    SELECT (SELECT count(*) FROM (SELECT FROM search_entry e WHERE {_ON_SHELF} LIMIT {COUNTED}) c),
           (SELECT coalesce(string_agg(packed, ''), '') FROM (
                SELECT {_ROW} AS packed FROM search_entry e WHERE {_ON_SHELF} AND {_VISIBLE}
                ORDER BY e.created_at DESC LIMIT {LATEST}) latest)
    FROM {_SHELVES} ORDER BY s.n
"""
_POSTINGS = f"""
    SELECT t.n - 1, found.ids
    FROM unnest(%(terms)s::bigint[]) WITH ORDINALITY t(term, n), LATERAL (
        SELECT string_agg(int8send(id), '') AS ids FROM (
            SELECT e.id FROM search_entry e WHERE e.terms @> ARRAY[t.term] AND {_VISIBLE}
            LIMIT {POSTINGS}) capped) found
    WHERE found.ids IS NOT NULL
"""
_WITH_NEIGHBOURS = f"""
    WITH hit AS MATERIALIZED (
        SELECT * FROM search_entry e WHERE e.id = ANY(%(ids)s::bigint[]) AND {_VISIBLE})
    SELECT coalesce(string_agg(packed, ''), '') FROM (
        SELECT {_ROW} AS packed FROM hit e
        UNION ALL
        SELECT packed FROM hit, LATERAL (
            SELECT {_ROW} AS packed FROM search_entry e
            WHERE hit.source = 'messages' AND e.thread = hit.thread AND e.position <> hit.position
              AND e.position BETWEEN hit.position - {REACH} AND hit.position + {REACH}
              AND {_VISIBLE} LIMIT {8 * REACH}) near) found
"""
_ALLOWED = f"""
    SELECT coalesce(string_agg(int8send(id), ''), '') FROM {_SHELVES}, LATERAL (
        SELECT e.id FROM search_entry e WHERE {_ON_SHELF} AND {_VISIBLE} OFFSET 0) allowed
"""
_PIECES = f"""
    SELECT e.id, e.source, e.item_id, e.label, e.text FROM search_entry e
    WHERE e.id = ANY(%(ids)s::bigint[]) AND {_VISIBLE}
"""


class Piece(NamedTuple):
    id: int
    source: str
    item_id: UUID
    label: str
    text: str


class Postings(NamedTuple):
    """The entries of one shelf that hold one term."""

    term: str
    ids: np.ndarray


class Candidates:
    """The entries that a query may see."""

    def __init__(self, query: Query, at: datetime) -> None:
        self.shelves = _shelves(query)
        only = query.only or {}
        self._params = {
            "end_user": query.end_user_id,
            "at": at,
            "since": query.since,
            "until": min(filter(None, (query.until, query.as_of)), default=None),
            "restricted": list(only),
            "only": [item_id for item_ids in only.values() for item_id in item_ids],
            "owners": [shelf.owner for shelf in self.shelves],
            "sources": [str(shelf.source) for shelf in self.shelves],
        }

    def all_ids(self) -> list[int]:
        with indexed_plans():
            return self._packed(_ALLOWED, ">i8").tolist()

    def latest(self) -> tuple[int, np.ndarray]:
        """How many entries the shelves hold, and the latest rows of each."""
        found = select(lambda *columns: columns, _LATEST, **self._params)
        return sum(size for size, _ in found), np.frombuffer(b"".join(r for _, r in found), ROW)

    def postings(self, terms: Sequence[str]) -> list[Postings]:
        def read(number: int, ids: bytes) -> Postings:
            return Postings(terms[number % len(terms)], np.frombuffer(ids, ">i8"))

        hashes = [term for shelf in self.shelves for term in shelf.hashes(terms)]
        return select(read, _POSTINGS, terms=hashes, **self._params)

    def with_neighbours(self, ids: np.ndarray) -> np.ndarray:
        return self._packed(_WITH_NEIGHBOURS, ROW, ids=ids.tolist())

    def pieces(self, ids: np.ndarray) -> dict[int, Piece]:
        return {
            piece.id: piece for piece in select(Piece, _PIECES, ids=ids.tolist(), **self._params)
        }

    def _packed(self, sql: str, dtype: Any, **params: Any) -> np.ndarray:
        return np.frombuffer(select(bytes, sql, **params, **self._params)[0], dtype)


@contextmanager
def indexed_plans() -> Iterator[None]:
    """Have Postgres plan these statements once, and for a large table.

    It keeps a plan until the table is next analysed. One made while the table was nearly empty
    would scan all of it for each term, through the whole of a first import.
    """
    with transaction.atomic(savepoint=False):
        with connection.cursor() as cursor:
            cursor.execute(
                "SELECT set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true),"
                " set_config('plan_cache_mode', 'force_generic_plan', true)"
            )
        yield


def _shelves(query: Query) -> list[Shelf]:
    tenant, person = current_tenant().id, query.end_user_id
    shared = [Shelf(tenant, source) for source in (Source.MEMORIES, Source.DOCUMENTS)]
    own = [Shelf(person, source) for source in (Source.MEMORIES, Source.MESSAGES) if person]
    return [shelf for shelf in own + shared if shelf.source in query.sources]
