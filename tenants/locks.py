"""Named locks within a tenant, held in Postgres so that a killed process lets go of them."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

from tenants.scope import current_tenant


def lock_for_transaction(*name: object) -> None:
    _call("pg_advisory_xact_lock", name)


@contextmanager
def try_lock(*name: object) -> Iterator[bool]:
    """Take a lock without waiting and without a transaction. Yields whether it was free."""
    taken = _call("pg_try_advisory_lock", name)
    try:
        yield taken
    finally:
        if taken:
            _call("pg_advisory_unlock", name)


@contextmanager
def snapshot() -> Iterator[None]:
    """Read several tables as they stood at one instant."""
    outermost = not connection.in_atomic_block
    with transaction.atomic():
        if outermost:
            with connection.cursor() as cursor:
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        yield


def _call(function: str, name: tuple[object, ...]) -> bool:
    key = "/".join(map(str, (current_tenant().id, *name))).encode()
    number = int.from_bytes(hashlib.blake2b(key, digest_size=8).digest(), signed=True)
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}(%s::bigint)", [number])
        return bool(cursor.fetchone()[0])
