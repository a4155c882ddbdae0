"""Who is calling, and whether they are calling too often."""

from typing import NamedTuple

from django.conf import settings
from django.db import connection
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, Throttled
from rest_framework.request import Request

from tenants.actions import digest
from tenants.audit import Actor
from tenants.models import Tenant

_TENANT_COLUMNS = [field.attname for field in Tenant._meta.concrete_fields]

# Every request runs this, so one round trip finds the key, counts the request and loads the tenant.
_ADMIT = f"""
    WITH key AS (
        SELECT id, tenant_id, role, prefix FROM tenants_apikey
        WHERE digest = %s AND revoked_at IS NULL
    ), rate AS (
        INSERT INTO tenants_ratewindow AS seen (key_id, second, requests)
        SELECT id, floor(extract(epoch FROM now())), 1 FROM key
        ON CONFLICT (key_id) DO UPDATE SET
            second = greatest(seen.second, excluded.second),
            requests = CASE WHEN excluded.second > seen.second THEN 1 ELSE seen.requests + 1 END
        RETURNING requests
    )
    SELECT key.role, key.prefix, rate.requests, {", ".join(f"t.{c}" for c in _TENANT_COLUMNS)}
    FROM key JOIN tenants_tenant t ON t.id = key.tenant_id, rate
"""


class Caller(NamedTuple):
    tenant: Tenant
    role: str
    actor: Actor


def admit(authorization: str) -> Caller:
    """Check an Authorization header, and count the request against its key's rate limit."""
    scheme, _, secret = authorization.strip().partition(" ")
    if scheme.lower() != "bearer":
        raise AuthenticationFailed("Send your key in the header `Authorization: Bearer KEY`.")
    with connection.cursor() as cursor:
        cursor.execute(_ADMIT, [digest(secret.strip())])
        found = cursor.fetchone()
    if found is None:
        raise AuthenticationFailed("This key is unknown or has been revoked.")
    role, prefix, requests, *tenant = found
    if requests > settings.RATE_LIMIT:
        raise Throttled(1, f"A key may make {settings.RATE_LIMIT} requests a second.")
    return Caller(Tenant.from_db("default", _TENANT_COLUMNS, tenant), role, Actor(f"key:{prefix}"))


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Caller]:
        return None, admit(request.META.get("HTTP_AUTHORIZATION", ""))

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"
