"""No query starts outside a tenant: code enters one here, and reads it back from here."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar
from uuid import UUID

from django.db import connection
from django.db.models import Model, Q
from django.db.models.sql import Query
from django_scopes import ScopeError, get_scope, scope
from psycopg.pq import Format
from psycopg.rows import BaseRowFactory, kwargs_row, scalar_row
from psycopg.sql import quote
from psycopg.types.json import set_json_loads
from pydantic_core import from_json

if TYPE_CHECKING:
    from tenants.models import Tenant

Row = TypeVar("Row")

set_json_loads(from_json)  # A context reads hundreds of small values, and `json` is slow to start.


@contextmanager
def tenant_scope(tenant: "Tenant") -> Iterator[None]:
    if tenant is None:  # django-scopes would take None to mean every tenant.
        raise ScopeError("A scope needs a tenant.")
    with scope(tenant=tenant):
        yield


def current_tenant() -> "Tenant":
    if (tenant := get_scope().get("tenant")) is None:
        raise ScopeError("No tenant is in scope.")
    return tenant


def select(row: Callable[..., Row], sql: str, /, **params: Any) -> list[Row]:
    """Run SQL as the current tenant, and pass each row's columns to `row` by their names.

    For the reads that bots make on every turn, where building an ORM query takes longer than
    Postgres takes to answer it. The SQL must name the tenant as `%(tenant)s`.
    """
    return _fetch(kwargs_row(row), sql, params)


def select_values(sql: str, /, **params: Any) -> list[Any]:
    """Like `select`, for a single column."""
    return _fetch(scalar_row, sql, params)


def _fetch(rows: BaseRowFactory[Any], sql: str, params: dict[str, Any]) -> list[Any]:
    if "%(tenant)s" not in sql:
        raise ScopeError("This statement does not filter by tenant.")
    with connection.cursor() as cursor:
        cursor.cursor.format = Format.BINARY  # Read in C, where Django reads text in Python.
        cursor.cursor.row_factory = rows
        cursor.execute(sql, {**params, "tenant": current_tenant().id})
        return cursor.fetchall()


def sql_array(values: Iterable[int | UUID | str]) -> str:
    """Ids, or names of our own, as a parameter: psycopg adapts a list slowly, in Python."""
    return "{" + ",".join(v.hex if isinstance(v, UUID) else str(v) for v in values) + "}"


def condition_sql(model: type[Model], condition: Q) -> str:
    """A condition on a model's own columns as SQL, so that `select` and the ORM share one rule."""
    query = Query(model, alias_cols=False)
    sql, values = query.build_where(condition).as_sql(
        query.get_compiler(connection=connection), connection
    )
    return sql % tuple(quote(str(value)) for value in values)
