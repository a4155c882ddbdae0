"""Builds the OpenAPI schema from each handler's `@route`."""

import json
import re
from functools import cache
from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiExample, extend_schema_serializer, inline_serializer
from rest_framework import serializers


class Fault(serializers.Serializer):
    code = serializers.CharField()
    field = serializers.CharField(allow_null=True, help_text="Such as `messages.0.role`.")
    message = serializers.CharField()


class Error(serializers.Serializer):
    error = Fault()


class KeyScheme(OpenApiAuthenticationExtension):
    target_class = "tenants.api.auth.KeyAuthentication"
    name = "key"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class OperatorKeyScheme(KeyScheme):
    target_class = "tenants.api.auth.OperatorAuthentication"
    name = "operatorKey"


class RouteSchema(AutoSchema):
    @property
    def route(self) -> Any:
        return getattr(self.view, self.method.lower()).route

    def get_summary(self) -> str:
        return re.split(r"\.(?:\s|$)", self.get_description())[0]

    def get_serializer_name(self, serializer: serializers.Serializer, direction: str) -> str:
        return _public_name(type(serializer))

    def get_description(self) -> str:  # type: ignore[override]
        return f"{super().get_description()}\n\nRoles: {', '.join(sorted(self.route.roles))}."

    def get_override_parameters(self) -> list[Any]:
        return [self.route.query] if self.route.query else []

    def get_request_serializer(self) -> Any:
        return self.route.body

    def get_response_serializers(self) -> Any:
        replies = self.route.replies or {200: _page_of(self.route.page_of)}
        error = getattr(self.view, "error_shape", Error)
        return dict.fromkeys([400, 401, 403, 404, 409, 413, 415, 429, 503], error) | replies

    def _get_serializer_field_meta(self, field: Any, direction: Any) -> dict[str, Any]:
        """A default is told in words: generators such as openapi-typescript demand such a field."""
        meta = super()._get_serializer_field_meta(field, direction)
        if "default" in meta:
            default = f"Default: {json.dumps(meta.pop('default'), default=str)}."
            meta["description"] = f"{meta.get('description', '')} {default}".strip()
        return meta

    def get_operation_id(self) -> str:
        name = super().get_operation_id()
        return name.replace("_retrieve", "_list") if self.route.page_of else name


def _public_name(shape: type[serializers.Serializer]) -> str:
    """What generated clients call it. The schema adds "Request" to the names of inputs itself."""
    return re.sub("(In|Out)(put)?$", "", shape.__name__)


def example(**body: Any) -> Any:
    """Give an input a body that works, for the "Try it out" of /api/docs."""
    return extend_schema_serializer(examples=[OpenApiExample("Example", body, request_only=True)])


@cache
def _page_of(row: type[serializers.Serializer]) -> serializers.Serializer:
    fields = {"results": row(many=True), "next": serializers.URLField(allow_null=True)}
    return inline_serializer(f"{_public_name(row)}Page", fields)
