"""Errors in OpenAI's format, which its SDKs expect of the gateway."""

from typing import Any

from rest_framework import serializers

from conversations.llm.errors import ModelError
from tenants.text import storable

ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


class OpenAIFault(serializers.Serializer):
    message = serializers.CharField()
    type = serializers.CharField()
    param = serializers.CharField(allow_null=True)
    code = serializers.CharField(allow_null=True)


class OpenAIError(serializers.Serializer):
    error = OpenAIFault()


def model_error(error: ModelError) -> tuple[int, dict[str, Any]]:
    """The model's own status and reason, unless they are about its key or the network."""
    if error.status is None or error.status < 400 or error.status in (401, 402, 403, 407):
        return 502, error_body(502, str(error), None, "upstream_error")
    said = {name: value for name, value in error.said.items() if isinstance(value, str)}
    body = error_body(
        error.status, said.get("message", str(error)), said.get("param"), said.get("code")
    )
    return error.status, body


def error_body(status: int, message: str, param: str | None, code: str | None) -> dict[str, Any]:
    kind = ERROR_TYPES.get(status, "server_error" if status >= 500 else "invalid_request_error")
    return storable({"error": {"message": message, "type": kind, "param": param, "code": code}})
