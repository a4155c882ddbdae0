"""A tenant's keys, as its own admin key manages them."""

from typing import Any
from uuid import UUID

from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.response import Response

from tenants.actions import create_key, revoke_key
from tenants.api.base import ADMINS, TenantView, dump, route
from tenants.api.fields import PageQuery, Strict
from tenants.api.schema import example
from tenants.audit import Actor
from tenants.models import ApiKey, Role


@example(role="bot", name="Website chat")
class KeyIn(Strict):
    role = serializers.ChoiceField([role.value for role in ApiKey.ROLES])
    name = serializers.CharField(max_length=100, allow_blank=True, default="")


class KeyOut(serializers.ModelSerializer):
    class Meta:
        model = ApiKey
        fields = ["id", "name", "role", "prefix", "created_at", "revoked_at"]


class NewKey(KeyOut):
    key = serializers.CharField(help_text="The secret. It is given only this once.")

    class Meta(KeyOut.Meta):
        fields = [*KeyOut.Meta.fields, "key"]


def new_key(role: str, name: str, actor: Actor) -> Response:
    key, secret = create_key(role, name=name, actor=actor)
    return Response(dump(KeyOut, key) | {"key": secret}, 201, headers={"Cache-Control": "no-store"})


class KeysView(TenantView):
    @route(ADMINS, query=PageQuery, page_of=KeyOut)
    def get(self, **page: Any) -> Response:
        """List the tenant's keys, revoked ones too."""
        return self.page(ApiKey.objects.all(), KeyOut, **page)

    @route(ADMINS, body=KeyIn, replies={201: NewKey})
    def post(self, role: str, name: str) -> Response:
        """Make a bot key or an admin key."""
        if role not in (Role.BOT, Role.ADMIN):
            raise PermissionDenied(
                "A compliance key may do what an admin key may not. "
                "Make it in the admin, or ask the operator."
            )
        return new_key(role, name, self.actor)


class KeyDetailView(TenantView):
    @route(ADMINS, replies={204: None})
    def delete(self, id: UUID) -> Response:
        """Revoke a key."""
        revoke_key(ApiKey.objects.get(id=id), actor=self.actor)
        return Response(status=204)
