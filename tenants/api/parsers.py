"""Reading request bodies, within limits of size and nesting."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from rest_framework.exceptions import ParseError
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import JSONParser
from rest_framework.request import Request

MAX_DEPTH = 32
_TOO_DEEP = f"JSON may nest {MAX_DEPTH} levels deep."
MAX_VALUES = 500_000  # An empty object is two bytes to send, and about a hundred to hold.
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


class BoundedJSONParser(JSONParser):
    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping | None = None
    ) -> Any:
        body = stream.read(settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1)
        if len(body) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            raise RequestDataTooBig
        _check_count(body)
        try:
            data = json.loads(body, parse_float=_finite, parse_constant=_finite)
        except RecursionError:
            raise ParseError(_TOO_DEEP) from None
        except ValueError as error:
            raise ParseError(f"The body is not valid JSON: {error}") from None
        _check_depth(data)
        return data


class AlwaysAnswerJSON(DefaultContentNegotiation):
    """A view that has one format answers in it, whatever the client says that it accepts."""

    def select_renderer(
        self, request: Request, renderers: Iterable[Any], format_suffix: str | None = None
    ) -> tuple[Any, str]:
        first, *others = renderers
        if others:  # The OpenAPI schema comes as YAML or JSON.
            return super().select_renderer(request, [first, *others], format_suffix)
        return first, first.media_type


def _finite(literal: str) -> float:
    if not math.isfinite(number := float(literal)):
        raise ValueError("numbers must be finite")
    return number


def _check_count(body: bytes) -> None:
    def is_too_many(text: bytes) -> bool:
        return sum(map(text.count, (b",", b"[", b"{"))) > MAX_VALUES

    # Commas in strings do not count. A value has two strings at most: its key and itself.
    if is_too_many(body) and is_too_many(_STRING.sub(b"", body, 2 * MAX_VALUES)):
        raise ParseError(f"JSON may hold {MAX_VALUES:,} values.")


def _check_depth(data: Any) -> None:
    level = [data]
    for _ in range(MAX_DEPTH + 1):
        containers = [
            c.values() if isinstance(c, dict) else c for c in level if isinstance(c, dict | list)
        ]
        if not containers:
            return
        level = [child for container in containers for child in container]
    raise ParseError(_TOO_DEEP)
