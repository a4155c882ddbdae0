"""Who is calling, and whether they are calling too often."""

from typing import Any, NamedTuple

from django.conf import settings
from django.db import connection
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, PermissionDenied, Throttled
from rest_framework.request import Request

from tenants.actions import digest
from tenants.audit import Actor
from tenants.models import Tenant

OPERATOR_ROLE = "operator"

_TENANT_COLUMNS = [field.attname for field in Tenant._meta.concrete_fields]


def _count(rows: str) -> str:
    """SQL that adds a request to this second's count for each `id` in `rows`."""
    return f"""
        INSERT INTO tenants_ratewindow AS seen (key_id, second, requests)
        SELECT id, floor(extract(epoch FROM now())), 1 FROM {rows}
        ON CONFLICT (key_id) DO UPDATE SET
            second = greatest(seen.second, excluded.second),
            requests = CASE WHEN excluded.second > seen.second THEN 1 ELSE seen.requests + 1 END
        RETURNING requests
    """


# Every request runs this, so one round trip finds the key, counts the request and loads the tenant.
# What a key sends past its own limit is not counted against the tenant's other keys.
_ADMIT = f"""
    WITH key AS (
        SELECT id, tenant_id, role, prefix FROM tenants_apikey
        WHERE digest = %(digest)s AND revoked_at IS NULL
    ), tenant AS (
        SELECT {", ".join(_TENANT_COLUMNS)} FROM tenants_tenant
        WHERE id = (SELECT tenant_id FROM key)
    ), by_key AS (
        {_count("key")}
    ), by_tenant AS (
        {_count("tenant, by_key WHERE requests_per_second IS NOT NULL AND requests <= %(most)s")}
    )
    SELECT key.role, key.prefix, by_key.requests, (SELECT requests FROM by_tenant), tenant.*
    FROM key, by_key, tenant
"""
_ADMIT_OPERATOR = f"""
    WITH key AS (
        SELECT id, prefix FROM tenants_operatorkey WHERE digest = %(digest)s AND revoked_at IS NULL
    ), by_key AS (
        {_count("key")}
    )
    SELECT prefix, requests FROM key, by_key
"""


class Caller(NamedTuple):
    tenant: Tenant
    role: str
    actor: Actor


class Operator(NamedTuple):
    actor: Actor
    role: str = OPERATOR_ROLE


def admit(authorization: str) -> Caller | Operator:
    """Check an Authorization header, and count the request against the rate limits."""
    scheme, _, secret = authorization.strip().partition(" ")
    if scheme.lower() != "bearer":
        raise AuthenticationFailed("Send your key in the header `Authorization: Bearer KEY`.")
    if found := _find(_ADMIT, secret):
        role, prefix, by_key, by_tenant, *columns = found
        tenant = Tenant.from_db("default", _TENANT_COLUMNS, columns)
        _limit("A key", by_key, settings.RATE_LIMIT)
        _limit("This tenant", by_tenant, tenant.requests_per_second)
        return Caller(tenant, role, Actor(f"key:{prefix}"))
    if found := _find(_ADMIT_OPERATOR, secret):
        prefix, by_key = found
        _limit("A key", by_key, settings.RATE_LIMIT)
        return Operator(Actor(f"operator:{prefix}"))
    raise AuthenticationFailed("This key is unknown or has been revoked.")


def _find(sql: str, secret: str) -> tuple[Any, ...] | None:
    with connection.cursor() as cursor:
        cursor.execute(sql, {"digest": digest(secret.strip()), "most": settings.RATE_LIMIT})
        return cursor.fetchone()


def _limit(who: str, requests: int, most: int | None) -> None:
    if most is not None and requests > most:
        raise Throttled(1, f"{who} may make {most} requests a second.")


class KeyAuthentication(BaseAuthentication):
    admits: type = Caller
    refusal = "An operator key only manages tenants. This needs one of a tenant's own keys."

    def authenticate(self, request: Request) -> tuple[None, Caller | Operator]:
        caller = admit(request.META.get("HTTP_AUTHORIZATION", ""))
        if not isinstance(caller, self.admits):
            raise PermissionDenied(self.refusal)
        return None, caller

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class OperatorAuthentication(KeyAuthentication):
    admits = Operator
    refusal = "This needs an operator key, which `jide create_operator_key` makes."
