"""The routes of a tenant's own language model."""

from typing import Any

from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.response import Response

from conversations.extraction.trial import SAMPLE, try_own_model
from conversations.llm.errors import ModelError
from tenants import own_model
from tenants.addresses import MAX_URL
from tenants.api.base import ADMINS, TenantView, dump, route
from tenants.api.fields import Strict
from tenants.api.schema import example
from tenants.models import Tenant
from tenants.models.tenant import DEFAULT_CONTEXT, MAX_CONTEXT, MIN_CONTEXT
from tenants.text import storable


@example(base_url="https://models.example.com/v1", api_key="sk-example", model="example-chat")
class OwnModelIn(Strict):
    base_url = serializers.CharField(max_length=MAX_URL, help_text="HTTPS, and public.")
    model = serializers.CharField(max_length=255)
    api_key = serializers.CharField(
        required=False,
        allow_blank=True,
        allow_null=True,
        max_length=own_model.MAX_KEY,
        help_text="If left out, the stored key is kept only if `base_url` is the same.",
    )
    context_tokens = serializers.IntegerField(
        min_value=MIN_CONTEXT, max_value=MAX_CONTEXT, default=DEFAULT_CONTEXT
    )


class OwnModelOut(serializers.Serializer):
    base_url = serializers.CharField(source="model_base_url")
    model = serializers.CharField(source="model_name")
    context_tokens = serializers.IntegerField(source="model_context_tokens")
    has_key = serializers.SerializerMethodField()
    key_is_lost = serializers.SerializerMethodField(help_text="If so, send `api_key` again.")

    def get_has_key(self, tenant: Tenant) -> bool:
        return bool(own_model.own_key())

    def get_key_is_lost(self, tenant: Tenant) -> bool:
        return own_model.own_key() is None


class ModelTrial(serializers.Serializer):
    ok = serializers.BooleanField()
    reason = serializers.CharField(allow_null=True, help_text="Why it failed.")
    memories = serializers.ListField(
        child=serializers.CharField(allow_blank=True), help_text=f"What it would keep of: {SAMPLE}"
    )


class OwnModelView(TenantView):
    @route(ADMINS, replies={200: OwnModelOut})
    def get(self) -> Response:
        """Read the tenant's own model. Its key is never given back."""
        if not self.caller.tenant.has_own_model:
            raise NotFound("This tenant has no model of its own.")
        return Response(dump(OwnModelOut, self.caller.tenant))

    @route(ADMINS, body=OwnModelIn, replies={200: OwnModelOut})
    def put(self, **fields: Any) -> Response:
        """Give the tenant a model of its own. The operator's is then never used for it."""
        own_model.set_model(actor=self.actor, **fields)
        return Response(dump(OwnModelOut, self.caller.tenant))

    @route(ADMINS, replies={204: None})
    def delete(self) -> Response:
        """Remove the tenant's own model, and go back to the operator's."""
        own_model.remove_model(actor=self.actor)
        return Response(status=204)


class TrialView(TenantView):
    @route(ADMINS, replies={200: ModelTrial})
    def post(self) -> Response:
        """Test the tenant's own model with one real extraction."""
        try:
            memories = storable(try_own_model(actor=self.actor))
        except ModelError as error:
            return Response({"ok": False, "reason": str(error), "memories": []})
        return Response({"ok": True, "reason": None, "memories": memories})
