"""The operator's routes: tenants, their limits and their keys, and nothing of a customer's."""

from typing import Any
from uuid import UUID

from rest_framework import serializers
from rest_framework.response import Response

from tenants.actions import LIMITS, change_settings, create_tenant, revoke_key
from tenants.api.base import OPERATORS, OperatorView, dump, route
from tenants.api.fields import PageQuery, Strict
from tenants.api.keys import KeyIn, KeyOut, NewKey, new_key
from tenants.api.schema import example
from tenants.models import ApiKey, Tenant


class Limits(Strict, serializers.ModelSerializer):
    """Null means no limit."""

    class Meta:
        model = Tenant
        fields = LIMITS


@example(name="north-shop", time_zone="Asia/Shanghai")
class TenantIn(Limits):
    class Meta(Limits.Meta):
        fields = ["name", "time_zone", "regime", *LIMITS]


class TenantOut(Limits):
    class Meta(Limits.Meta):
        fields = read_only_fields = ["id", "created_at", *TenantIn.Meta.fields]


class TenantQuery(PageQuery):
    name = serializers.CharField(max_length=100, required=False, help_text="The exact name.")


class TenantsView(OperatorView):
    @route(OPERATORS, query=TenantQuery, page_of=TenantOut)
    def get(self, name: str | None = None, **page: Any) -> Response:
        """List tenants."""
        tenants = Tenant.objects.filter(name=name) if name else Tenant.objects.all()
        return self.page(tenants, TenantOut, **page)

    @route(OPERATORS, body=TenantIn, replies={201: TenantOut})
    def post(self, **values: Any) -> Response:
        """Make a tenant."""
        return Response(dump(TenantOut, create_tenant(**values, actor=self.actor)), 201)


class TenantDetailView(OperatorView):
    @route(OPERATORS, replies={200: TenantOut})
    def get(self, id: UUID) -> Response:
        """Read a tenant."""
        return Response(dump(TenantOut, self.enter(id)))

    @route(OPERATORS, body=Limits, replies={200: TenantOut})
    def patch(self, id: UUID, **limits: Any) -> Response:
        """Change the limits that are given."""
        self.enter(id)
        return Response(dump(TenantOut, change_settings(actor=self.actor, **limits)))


class TenantKeysView(OperatorView):
    @route(OPERATORS, query=PageQuery, page_of=KeyOut)
    def get(self, id: UUID, **page: Any) -> Response:
        """List a tenant's keys, revoked ones too."""
        self.enter(id)
        return self.page(ApiKey.objects.all(), KeyOut, **page)

    @route(OPERATORS, body=KeyIn, replies={201: NewKey})
    def post(self, id: UUID, role: str, name: str) -> Response:
        """Make a key for a tenant. Its list of keys and its audit trail show this."""
        self.enter(id)
        return new_key(role, name, self.actor)


class TenantKeyView(OperatorView):
    @route(OPERATORS, replies={204: None})
    def delete(self, id: UUID, key_id: UUID) -> Response:
        """Revoke a tenant's key."""
        self.enter(id)
        revoke_key(ApiKey.objects.get(id=key_id), actor=self.actor)
        return Response(status=204)
