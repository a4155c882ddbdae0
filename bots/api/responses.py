"""The gateway by OpenAI's Responses protocol. Between the translations it is a chat completion."""

import json
from collections.abc import Generator
from contextlib import closing
from typing import Any

from django.http.response import HttpResponseBase
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.response import Response

from bots.api import gateway
from bots.api.headers import HEADERS, documented_headers
from bots.api.openai_errors import OpenAIError, model_error
from bots.gateway import completion
from bots.gateway.responses.answering import Answer
from bots.gateway.responses.asking import translate
from conversations.api.shapes import MAX_PARTS, MAX_TEXT
from conversations.llm.errors import ModelError
from conversations.turns import Body
from tenants.api.base import BOTS, parse, route
from tenants.api.fields import List, Text
from tenants.api.schema import example
from tenants.text import storable

OPTIONAL: dict[str, Any] = {"required": False, "allow_null": True}


@extend_schema_field(
    {"oneOf": [{"type": "string"}, {"type": "array", "items": {"type": "object"}}]}
)
class Input(List):
    child = serializers.DictField()

    def to_internal_value(self, data: Any) -> Any:
        return data if isinstance(data, str) else super().to_internal_value(data)


@example(user_id="mei", session_id="chat-1", input="Hello")
class ResponseIn(gateway.GatewayIn):
    input = Input(help_text="The customer's words, or a list of items.")
    instructions = Text(**OPTIONAL, allow_blank=True, trim_whitespace=False, max_length=MAX_TEXT)
    previous_response_id = Text(**OPTIONAL, max_length=255, help_text="Continues its session.")
    tools = List(**OPTIONAL, child=serializers.DictField(), max_length=MAX_PARTS)
    text = serializers.DictField(**OPTIONAL)
    reasoning = serializers.DictField(**OPTIONAL)

    def validate_input(self, items: Any) -> Any:
        if not items or (isinstance(items, list) and len(items) > gateway.MAX_HISTORY):
            raise serializers.ValidationError(f"Give text, or 1 to {gateway.MAX_HISTORY} items.")
        return items


class ModelResponse(serializers.Serializer):
    """The model's reply, as a response in OpenAI's format."""


class ResponsesView(gateway.GatewayView):
    @documented_headers(*HEADERS)
    @route(BOTS, body=ResponseIn, replies={200: ModelResponse, 502: OpenAIError})
    def post(self, memory: completion.MemoryUse, request: dict[str, Any]) -> HttpResponseBase:
        """Answer by the Responses protocol, with the customer's memory, and record the turn."""
        gateway.require_model()
        memory, chat = translate(memory, request)
        checked = parse(gateway.CompletionIn, {"messages": chat["messages"]})["request"]
        call = completion.prepare(memory, chat | checked)
        answer = Answer(call, request)
        if request.get("stream"):
            return gateway.event_stream(call, _written(_events(call, answer)))
        completion.complete(call)
        return Response(storable(answer.whole()), headers=gateway.memory_headers(call))


def _events(call: completion.Call, answer: Answer) -> Generator[Body, None, None]:
    with closing(completion.stream(call)) as chunks:
        next(chunks)  # Until the model has begun, a failure can still be a status.
        yield from answer.opening()
        try:
            yield from answer.new_words()
            for _ in chunks:
                yield from answer.new_words()
        except ModelError as error:
            yield answer.failure(model_error(error)[1]["error"]["message"])
        else:
            yield from answer.ending()


def _written(events: Generator[Body, None, None]) -> Generator[str, None, None]:
    with closing(events):
        for number, event in enumerate(events):
            data = json.dumps(event | {"sequence_number": number})
            yield f"event: {event['type']}\ndata: {data}\n\n"
