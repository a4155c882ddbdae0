"""The SQL of a search. Each statement's cost is bounded, however much a tenant or customer holds.

Rows come back packed in one byte string that numpy reads at once: making Python objects of them
would take longer than the query, and would keep the GIL from the thread that embeds.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
from django.db import connection, transaction

from search.models import Source
from search.query import Query
from search.ranking.evidence import ROW
from search.ranking.signals import REACH
from search.terms import Corpus
from tenants.scope import current_tenant, select, select_values, sql_array

# A corpus's latest entries are always ranked, which for most customers is all of them.
# Among so many that they are not counted, the latest are seldom what is asked for.
LATEST, LATEST_OF_MANY = 1000, 200
# A term in more entries than this tells them apart too poorly to be worth reading to the end.
POSTINGS = 1000
# A corpus's size enters only a logarithm, so counting further would change little.
COUNTED = 5000

_ID = np.dtype(np.int64)
# `IS TRUE` keeps the planner from answering these by an index, as it would while the table is
# small: the one on tenant, or the whole of the one on time, reads every customer's rows.
_LIVE = """
    (e.tenant_id = %(tenant)s AND (e.end_user_id IS NULL OR e.end_user_id = %(end_user)s::uuid)
     AND (e.expires_at IS NULL OR e.expires_at > %(at)s)) IS TRUE
"""
_VISIBLE = f"""
    {_LIVE} AND (e.created_at BETWEEN %(since)s::timestamptz AND %(until)s::timestamptz) IS TRUE
    AND (e.source <> ALL(%(restricted)s::text[]) OR e.item_id IN (SELECT unnest(%(only)s::uuid[])))
"""
_CORPORA = "unnest(%(owners)s::uuid[], %(sources)s::text[]) s(owner, source)"
_IN_CORPUS = "coalesce(e.end_user_id, e.tenant_id) = s.owner AND e.source = s.source"
# The fields of ROW, in its order.
_ROW = """
    int8send(e.id) || int8send(uuid_hash_extended(e.item_id, 0))
    || int8send(uuid_hash_extended(coalesce(e.thread, e.item_id), 0)) || int4send(e.position)
    || int4send(e.length) || float8send(date_part('epoch', e.created_at))
    || float8send(coalesce(date_part('epoch', e.touched_at), 'NaN')) || float8send(e.importance)
    || boolsend(e.asks) || boolsend(e.personal) || boolsend(e.source = 'messages')
"""

_LATEST = f"""
    SELECT size, (
        SELECT coalesce(string_agg(packed, ''), '') FROM (
            SELECT {_ROW} AS packed FROM search_entry e WHERE {_IN_CORPUS} AND {_VISIBLE}
            ORDER BY e.created_at DESC
            LIMIT CASE size WHEN {COUNTED} THEN {LATEST_OF_MANY} ELSE {LATEST} END) latest
    ) AS rows
    FROM {_CORPORA}, LATERAL (
        SELECT count(*) AS size FROM (
            SELECT FROM search_entry e WHERE {_IN_CORPUS} LIMIT {COUNTED}) some_rows) counted
"""
_POSTINGS = f"""
    SELECT t.n - 1 AS number, found.ids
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
    SELECT coalesce(string_agg(int8send(id), ''), '') FROM {_CORPORA}, LATERAL (
        SELECT e.id FROM search_entry e WHERE {_IN_CORPUS} AND {_VISIBLE} OFFSET 0) allowed
"""
_PIECES = f"""
    SELECT e.id, e.source, e.item_id, e.label, e.text FROM search_entry e
    WHERE e.id = ANY(%(ids)s::bigint[]) AND {_LIVE}
"""
_INDEXED_PLANS = """
    SELECT set_config('enable_seqscan', 'off', true), set_config('enable_sort', 'off', true),
           set_config('plan_cache_mode', 'force_generic_plan', true), set_config('jit', 'off', true)
"""


class Piece(NamedTuple):
    id: int
    source: str
    item_id: UUID
    label: str
    text: str


class Postings(NamedTuple):
    """The entries of one corpus that hold one term."""

    term: str
    ids: np.ndarray


class Candidates:
    """The entries that a query may see."""

    def __init__(self, query: Query, at: datetime) -> None:
        self.corpora = _corpora(query)
        only = {Source(source): item_ids for source, item_ids in (query.only or {}).items()}
        self._params = {
            "end_user": query.end_user_id,
            "at": at,
            "since": query.since or "-infinity",
            "until": min(filter(None, (query.until, query.as_of)), default="infinity"),
            "restricted": sql_array(only),
            "only": sql_array(item_id for item_ids in only.values() for item_id in item_ids),
            "owners": sql_array(corpus.owner for corpus in self.corpora),
            "sources": sql_array(corpus.source for corpus in self.corpora),
        }

    def all_ids(self) -> list[int]:
        with indexed_plans():
            return self._packed(_ALLOWED, _ID).tolist()

    def latest(self) -> tuple[int, np.ndarray]:
        """How many entries the corpora hold, and the latest rows of each."""
        found = select(dict[str, Any], _LATEST, **self._params)
        rows = b"".join(corpus["rows"] for corpus in found)
        return sum(corpus["size"] for corpus in found), _unpack(rows, ROW)

    def postings(self, terms: Sequence[str]) -> list[Postings]:
        def read(number: int, ids: bytes) -> Postings:
            return Postings(terms[number % len(terms)], _unpack(ids, _ID))

        hashes = [term for corpus in self.corpora for term in corpus.hashes(terms)]
        return select(read, _POSTINGS, terms=sql_array(hashes), **self._params)

    def with_neighbours(self, ids: Iterable[int]) -> np.ndarray:
        return self._packed(_WITH_NEIGHBOURS, ROW, ids=sql_array(ids))

    def pieces(self, ids: Iterable[int]) -> dict[int, Piece]:
        return {
            piece.id: piece for piece in select(Piece, _PIECES, ids=sql_array(ids), **self._params)
        }

    def _packed(self, sql: str, dtype: np.dtype, **params: Any) -> np.ndarray:
        return _unpack(select_values(sql, **params, **self._params)[0], dtype)


@contextmanager
def indexed_plans() -> Iterator[None]:
    """Have Postgres plan these statements once, and for a large table.

    It keeps a plan until the table is next analysed. One made while the table was nearly empty
    would scan all of it for each term, through the whole of a first import.
    """
    with transaction.atomic(savepoint=False):
        with connection.cursor() as cursor:
            cursor.execute(_INDEXED_PLANS)
        yield


def _unpack(packed: bytes, dtype: np.dtype) -> np.ndarray:
    return np.frombuffer(packed, dtype.newbyteorder(">")).astype(dtype)


def _corpora(query: Query) -> list[Corpus]:
    tenant, person = current_tenant().id, query.end_user_id
    shared = [Corpus(tenant, source) for source in (Source.MEMORIES, Source.DOCUMENTS)]
    own = [Corpus(person, source) for source in (Source.MEMORIES, Source.MESSAGES) if person]
    return [corpus for corpus in own + shared if corpus.source in query.sources]
