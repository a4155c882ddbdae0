"""The gateway's routes. They follow OpenAI where that differs from the rest of the API."""

import json
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain
from typing import Any
from urllib.parse import quote

from django.http import StreamingHttpResponse
from django.http.response import HttpResponseBase
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.response import Response

from bots.api.headers import HEADERS, documented_headers, with_headers
from bots.api.openai_errors import OpenAIError, error_body, model_error
from bots.gateway import completion
from conversations import llm
from conversations.api.shapes import ChatMessage, Open
from conversations.llm.errors import ModelError
from recall.api.shapes import ContextOptions
from tenants.api.base import BOTS, TenantView, route
from tenants.api.errors import Unavailable
from tenants.api.fields import ExternalId
from tenants.api.schema import example
from tenants.text import storable

MAX_HISTORY = 5000
OBSTACLES = {
    llm.Obstacle.TOKENS_SPENT: (429, "insufficient_quota"),  # As OpenAI says it.
    llm.Obstacle.KEY_LOST: (503, "model_key_lost"),
}


class MemoryOptions(ContextOptions):
    store = serializers.BooleanField(default=True, help_text="False reads, and stores nothing.")


class GatewayIn(Open):
    """What both protocols take. Any field that Jide does not know goes to the model as it is."""

    user_id = ExternalId(required=False, allow_null=True, help_text="Or the header X-User-Id.")
    user = ExternalId(
        required=False,
        allow_null=True,
        allow_blank=True,
        help_text="The customer, if nothing else names one. With none, there is no memory.",
    )
    session_id = ExternalId(
        required=False, allow_null=True, help_text="Or the header X-Session-Id, or Jide finds it."
    )
    memory = MemoryOptions(required=False, help_text="`max_tokens` defaults to the window.")
    model = serializers.CharField(required=False, allow_null=True, allow_blank=True, max_length=255)
    stream = serializers.BooleanField(required=False, allow_null=True)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        user_id = attrs.pop("user_id", None) or attrs.pop("user", None) or None
        options = attrs.pop("memory", {})
        store = options.pop("store", True)
        memory = completion.MemoryUse(user_id, attrs.pop("session_id", None), store, options)
        return {"memory": memory, "request": storable(attrs)}


@example(user_id="mei", session_id="chat-1", messages=[{"role": "user", "content": "Hello"}])
class CompletionIn(GatewayIn):
    messages = ChatMessage(many=True, min_length=1, max_length=MAX_HISTORY)  # type: ignore[call-arg]


class Completion(serializers.Serializer):
    """The model's own reply, in OpenAI's format."""


class Model(serializers.Serializer):
    id = serializers.CharField()
    object = serializers.CharField()
    created = serializers.IntegerField()
    owned_by = serializers.CharField()


class Models(serializers.Serializer):
    object = serializers.CharField()
    data = Model(many=True)  # type: ignore[assignment]


class GatewayView(TenantView):
    error_shape = OpenAIError

    def body(self) -> Any:
        body = self.request.data
        return with_headers(body, self.request, *HEADERS) if isinstance(body, dict) else body

    def handle_exception(self, error: Exception) -> Response:
        if isinstance(error, ModelError):
            status, body = model_error(error)
            pause = {"Retry-After": f"{error.retry_after:g}"} if error.retry_after else {}
            return Response(body, status, headers=pause)
        if isinstance(error, completion.Obstructed):
            status, code = OBSTACLES[error.obstacle]
            body = error_body(status, error.obstacle.value, None, code)
            return Response(body, status, headers={"X-Should-Retry": "false"})  # For OpenAI's SDK.
        if isinstance(error, completion.UnknownModel):
            error = NotFound({"model": str(error)}, "model_not_found")
        response = super().handle_exception(error)
        ours = response.data["error"]
        response.data = error_body(
            response.status_code, ours["message"], ours["field"], ours["code"]
        )
        return response


class ModelsView(GatewayView):
    @route(BOTS, replies={200: Models})
    def get(self) -> Response:
        """List the models that a chat completion may name, as OpenAI does."""
        require_model()
        details = {"object": "model", "created": 0, "owned_by": "jide"}
        models = [{"id": name} | details for name in completion.offered_models()]
        return Response({"object": "list", "data": models})


class CompletionsView(GatewayView):
    @documented_headers(*HEADERS)
    @route(BOTS, body=CompletionIn, replies={200: Completion, 502: OpenAIError})
    def post(self, memory: completion.MemoryUse, request: dict[str, Any]) -> HttpResponseBase:
        """Answer a chat with the customer's memory in context, and record the turn."""
        require_model()
        call = completion.prepare(memory, request)
        if not request.get("stream"):
            return Response(storable(completion.complete(call)), headers=memory_headers(call))
        return event_stream(call, _events(call))


def memory_headers(call: completion.Call) -> dict[str, str]:
    """Headers that say what became of the call, since a missing id is no error."""
    if not call.memory.user_id:
        return {"X-Jide-Memory": "off; no customer was named"}
    if not call.turn:
        return {"X-Jide-Memory": "read-only"}
    return {"X-Jide-Memory": "on", "X-Session-Id": quote(call.turn.session.external_id)}


def event_stream(call: completion.Call, events: Generator[str, None, None]) -> HttpResponseBase:
    def all_of_them(first: str) -> Iterator[str]:
        with closing(events):
            yield first
            yield from events

    headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"} | memory_headers(call)
    # The first event is awaited here, so that a refusal still gets its own status.
    return StreamingHttpResponse(all_of_them(next(events)), "text/event-stream", headers=headers)


def require_model() -> None:
    if not llm.configured():
        raise Unavailable(
            "No language model is configured. Give this tenant one with PUT settings/model, or "
            "set JIDE_LLM_BASE_URL, JIDE_LLM_MODEL and, if it needs one, JIDE_LLM_API_KEY."
        )


def _events(call: completion.Call) -> Generator[str, None, None]:
    with closing(completion.stream(call)) as chunks:
        first = next(chunks)
        try:
            for chunk in chain([first], chunks):
                yield f"data: {json.dumps(chunk)}\n\n"
        except ModelError as error:
            yield f"data: {json.dumps(model_error(error)[1])}\n\n"
        else:
            yield "data: [DONE]\n\n"
