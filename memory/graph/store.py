"""The statements that read the graph.

Each reads an index that leads with the owner, for two owners only: the customer and the tenant.
Each takes a bounded number of rows from it, however many edges an entity has.
"""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple
from uuid import UUID

from memory.graph.names import SELF
from memory.graph.paths import Edge
from memory.records import IS_ACTIVE
from tenants.scope import select

MAX_RELATIONS = 200  # Of one entity, in one direction.
MAX_EDGES = 12  # Of one relation.
MAX_LINKS = 16  # From one entity.
MAX_ALIASES = 2_000


def _array(name: str, kind: str = "text") -> str:
    """A parameter made by `_spaced`. If Postgres saw its length, it would plan every call anew."""
    return f"(SELECT string_to_array(%({name})s, ' ')::{kind}[])"


def _spaced(values: Iterable[object]) -> str:
    """No key holds a space, and one string is sent much faster than a list."""
    return " ".join(map(str, values))


_OWNERS = "unnest((SELECT array_remove(ARRAY[%(tenant)s, %(user)s]::uuid[], NULL))) owner"
_OWNED = "coalesce(end_user_id, tenant_id) = owner"
_ENDS = ("subject_key", "object_key")
_NAME_COLUMNS = [
    *(("memory_triple", end) for end in _ENDS),
    ("memory_alias", "alias_key"),
    ("memory_alias", "entity_key"),
]
# Of the triple `t`, as in `Triple.alive`.
_MEMORY_IS_ACTIVE = (
    f"(SELECT {IS_ACTIVE} FROM memory_memory WHERE id = t.memory_id AND tenant_id = %(tenant)s)"
)
_LIVE_EDGES = f"""
    SELECT {", ".join(Edge._fields)} FROM memory_triple t
    WHERE {_OWNED} AND (memory_id IS NULL OR {_MEMORY_IS_ACTIVE})
"""

# From each token, a run grows for as long as some name begins with it.
_FIRST_NAMES = " UNION ALL ".join(
    f"(SELECT {column} AS key FROM {table} WHERE {_OWNED} AND {column} >= longer "
    f"ORDER BY {column} LIMIT 1)"
    for table, column in _NAME_COLUMNS
)
_SURVEY = f"""
    WITH RECURSIVE run(start, stop, text, whole) AS (
        SELECT n::int - 1, n::int - 1, '' COLLATE "C", false
        FROM unnest({_array("tokens")}) WITH ORDINALITY token(text, n)
        WHERE EXISTS (SELECT FROM {_OWNERS}, LATERAL (
            SELECT FROM memory_triple WHERE {_OWNED} ORDER BY subject_key LIMIT 1) found)
        UNION ALL
        SELECT start, stop + 1, longer, key = longer
        FROM run,
            LATERAL (SELECT text || {_array("tokens")}[stop + 1] AS longer) next,
            LATERAL (SELECT min(key) AS key FROM {_OWNERS}, LATERAL ({_FIRST_NAMES}) names) found
        WHERE starts_with(key, longer)
    )
    SELECT
        (SELECT json_agg(json_build_array(start, stop, text)) FROM run WHERE whole) AS runs,
        (SELECT external_id FROM tenants_enduser WHERE id = %(user)s AND tenant_id = %(tenant)s)
            AS user_id,
        EXISTS (SELECT FROM {_OWNERS}, LATERAL (
            SELECT FROM memory_alias WHERE {_OWNED} ORDER BY alias_key LIMIT 1) found)
            AS has_aliases,
        EXISTS (SELECT FROM {_OWNERS}, LATERAL (
            SELECT FROM memory_triple
            WHERE {_OWNED} AND (subject_key <> '{SELF}' OR memory_id IS NULL)
            ORDER BY subject_key LIMIT 1) found) AS adds_to_memories
"""

# A customer's own meaning for an alias hides the tenant's.
_ALIASES = f"""
    WITH RECURSIVE same(key, other) AS (
        SELECT key COLLATE "C", key COLLATE "C" FROM unnest({_array("keys")}) key
        UNION
        SELECT key, name FROM same, {_OWNERS}, LATERAL (
            SELECT entity_key, alias_key FROM memory_alias WHERE {_OWNED} AND alias_key = other
            UNION ALL
            SELECT alias_key, alias_key FROM memory_alias WHERE {_OWNED} AND entity_key = other
            LIMIT {MAX_ALIASES}
        ) found(name, alias)
        WHERE owner = %(user)s OR NOT EXISTS (
            SELECT FROM memory_alias WHERE end_user_id = %(user)s AND alias_key = found.alias)
    )
    SELECT key, other FROM same WHERE key <> other LIMIT {MAX_ALIASES}
"""

# Postgres reads every row for a DISTINCT. This jumps from each predicate to the next.
_RELATIONS = " UNION ".join(
    f"""
    SELECT key, {end == "subject_key"} AS forwards, predicate_key, predicate
    FROM unnest({_array("keys")}) key, {_OWNERS}, LATERAL (
        WITH RECURSIVE seen(predicate_key, predicate) AS (
            SELECT '' COLLATE "C", ''
            UNION ALL
            SELECT next.* FROM seen, LATERAL (
                SELECT predicate_key::text, predicate::text FROM memory_triple
                WHERE {_OWNED} AND {end} = key AND predicate_key > seen.predicate_key
                ORDER BY memory_triple.predicate_key LIMIT 1) next
        )
        SELECT * FROM seen OFFSET 1 LIMIT {MAX_RELATIONS}) found
    """
    for end in _ENDS
)

_EDGES = f"""
    SELECT edge.* FROM unnest(
        {_array("keys")}, {_array("forwards", "bool")}, {_array("predicates")}
    ) wanted(key, forwards, relation), {_OWNERS}, LATERAL (
        {_LIVE_EDGES} AND forwards AND subject_key = key AND predicate_key = relation
        UNION ALL
        {_LIVE_EDGES} AND NOT forwards AND object_key = key AND predicate_key = relation
        LIMIT {MAX_EDGES}) edge
"""

# The collation picks the index `triple_between`.
_LINKS = " UNION ALL ".join(
    f"""
    SELECT edge.* FROM {_OWNERS}, unnest({_array(near)}) key, LATERAL (
        {_LIVE_EDGES} AND subject_key COLLATE "POSIX" = key
        AND object_key COLLATE "POSIX" = ANY({_array(far)}::text[])
        LIMIT {MAX_LINKS}) edge
    """
    for near, far in (("these", "those"), ("those", "these"))
)


class Mention(NamedTuple):
    """A run of a query's tokens that spells a name or an alias."""

    start: int
    end: int
    key: str


class Relation(NamedTuple):
    """All of an entity's edges that have one predicate and one direction."""

    key: str
    forwards: bool
    predicate_key: str
    predicate: str


class Survey(NamedTuple):
    """All that decides whether a walk is worth starting."""

    end_user_id: UUID | None
    mentions: list[Mention]
    user_id: str
    has_aliases: bool
    adds_to_memories: bool  # Whether any triple is more than a memory about the customer.


def survey(user: UUID | None, tokens: list[str]) -> Survey:
    [found] = select(dict[str, Any], _SURVEY, user=user, tokens=_spaced(tokens))
    mentions = [Mention(*run) for run in found.pop("runs") or ()]
    return Survey(user, mentions, found.pop("user_id") or "", **found)


def aliases(user: UUID | None, keys: Collection[str]) -> list[tuple[str, str]]:
    """Each key with every other name of its entity."""
    return select(lambda key, other: (key, other), _ALIASES, user=user, keys=_spaced(keys))


def relations(user: UUID | None, keys: Collection[str]) -> list[Relation]:
    return sorted(select(Relation, _RELATIONS, user=user, keys=_spaced(keys)))


def edges(user: UUID | None, wanted: Collection[Relation]) -> list[Edge]:
    """Some edges of each relation."""
    return select(
        Edge,
        _EDGES,
        user=user,
        keys=_spaced(relation.key for relation in wanted),
        forwards=_spaced(relation.forwards for relation in wanted),
        predicates=_spaced(relation.predicate_key for relation in wanted),
    )


def links(user: UUID | None, these: Collection[str], those: Collection[str]) -> list[Edge]:
    """The edges between two sets of entities, even where both ends are hubs."""
    return select(Edge, _LINKS, user=user, these=_spaced(these), those=_spaced(those))
