"""No query starts outside a tenant: code enters one here, and reads it back from here."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from django.db import connection
from django_scopes import ScopeError, get_scope, scope
from psycopg.pq import Format

if TYPE_CHECKING:
    from tenants.models import Tenant

Row = TypeVar("Row")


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
    """Run SQL as the current tenant, which it must name as `%(tenant)s`.

    For the reads that bots make on every turn, where building an ORM query takes longer than
    Postgres takes to answer it.
    """
    if "%(tenant)s" not in sql:
        raise ScopeError("This statement does not filter by tenant.")
    with connection.cursor() as cursor:
        cursor.cursor.format = Format.BINARY  # Read in C, where Django reads text in Python.
        cursor.execute(sql, {**params, "tenant": current_tenant().id})
        return [row(*columns) for columns in cursor.fetchall()]
