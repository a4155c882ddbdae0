"""Reading and writing a model's rows with statements that Postgres prepares once.

For the writes of every message, where the ORM takes longer to build a statement than Postgres takes
to run it. Rows travel as one JSON value, so a statement is the same for any number of them.
"""

import json
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any, TypeVar
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS

from tenants.models import TenantModel
from tenants.scope import select, select_values

Row = TypeVar("Row", bound=TenantModel)

BATCH = 500
_IN_TENANT = "(tenant_id = %(tenant)s) IS TRUE"  # Written so, no plan walks the index on tenant.


def load(model: type[Row], where: str, /, *, defer: str = "", **params: Any) -> list[Row]:
    """The tenant's rows that meet an SQL condition, which may end in an order or a lock."""
    columns = [name for name in _columns(model) if name != defer]
    return select(
        lambda **row: model.from_db(DEFAULT_DB_ALIAS, columns, list(row.values())),
        f"SELECT {_listed(columns)} FROM {model._meta.db_table} WHERE {_IN_TENANT} AND {where}",
        **params,
    )


def insert(rows: Sequence[TenantModel]) -> None:
    """Like `bulk_create`, for rows of one model whose values are plain."""
    for start in range(0, len(rows), BATCH):
        batch, model = rows[start : start + BATCH], type(rows[0])
        columns = [name for name in _columns(model) if name != "id" or batch[0].id is not None]
        ids = select_values(
            f"INSERT INTO {model._meta.db_table} ({_listed(columns)}) "
            f"SELECT {_listed(columns)} FROM {_given(model)} "
            "WHERE tenant_id = %(tenant)s RETURNING id",
            rows=_as_json(batch, columns),
        )
        for row, id in zip(batch, ids, strict=True):  # Which fails if one was another tenant's.
            row.id, row._state.adding, row._state.db = id, False, DEFAULT_DB_ALIAS


def update(rows: Sequence[TenantModel], columns: Collection[str] = ()) -> None:
    """Like `bulk_update`. With no columns named, it saves all but the keys."""
    for start in range(0, len(rows), BATCH):
        batch, model = rows[start : start + BATCH], type(rows[0])
        columns = columns or [name for name in _columns(model) if name not in ("id", "tenant_id")]
        changes = ", ".join(f'"{name}" = given."{name}"' for name in columns)
        select_values(
            f"UPDATE {model._meta.db_table} stored SET {changes} "
            f"FROM (SELECT id, {_listed(columns)} FROM {_given(model)}) given "
            f"WHERE {_IN_TENANT} AND stored.id = ANY(%(ids)s) AND stored.id = given.id RETURNING 1",
            rows=_as_json(batch, ["id", *columns]),
            ids=[row.id for row in batch],
        )


@cache
def _columns(model: type[TenantModel]) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields]


def _listed(columns: Collection[str]) -> str:
    return ", ".join(f'"{name}"' for name in columns)


def _given(model: type[TenantModel]) -> str:
    return f"json_populate_recordset(NULL::{model._meta.db_table}, %(rows)s::json)"


def _as_json(rows: Sequence[TenantModel], columns: Collection[str]) -> str:
    values = [{name: getattr(row, name) for name in columns} for row in rows]
    return json.dumps(values, default=_as_text, ensure_ascii=False)


def _as_text(value: UUID | datetime) -> str:
    # Postgres refuses some offsets that Python takes.
    return value.hex if isinstance(value, UUID) else value.astimezone(UTC).isoformat()
