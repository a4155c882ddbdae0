"""The one door to the openai SDK, for chat models and embedding endpoints alike."""

import os
import re
import socket
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any
from urllib.parse import parse_qsl

import httpx2
from openai import (
    APIConnectionError,
    APIError,
    APIStatusError,
    APITimeoutError,
    DefaultHttpxClient,
    OpenAI,
    OpenAIError,
    Stream,
)

from search.hanging_up import hang_up_with_the_client
from tenants.dialling import guarded_client

__all__ = [
    "APIConnectionError",
    "APIError",
    "APIStatusError",
    "APITimeoutError",
    "Deadline",
    "OpenAI",
    "OpenAIError",
    "connect",
    "post",
    "read_events",
    "read_json",
]


def connect(base_url: str, api_key: str, timeout: float, *, guarded: bool = False) -> OpenAI:
    """A client that knows only what it is given here, and leaves retrying to its caller.

    An address that a tenant gave must be `guarded`.
    """
    # The SDK adds keys, organisations and headers from these variables to its requests, and has
    # no switch to stop it. They were meant for another program, and perhaps another server.
    for name in list(os.environ):
        if name.startswith("OPENAI_"):
            os.environ.pop(name, None)
    # Azure shows a deployment's address with its route and a query, and has a header for its key.
    address, _, query = base_url.partition("?")
    parameters = dict(parse_qsl(query))
    http_client = guarded_client if guarded else DefaultHttpxClient
    return OpenAI(
        base_url=re.sub("/(chat/completions|embeddings)/?$", "", address),
        default_query=parameters,
        default_headers={"api-key": api_key} if "api-version" in parameters else None,
        api_key=api_key or "none",  # The SDK insists on a key, and local servers ignore it.
        timeout=timeout,
        max_retries=0,
        http_client=http_client(event_hooks={"request": [hang_up_with_the_client]}),
    )


class Deadline:
    """When a call must be over.

    The SDK's own timeout is for each read, and a busy server may send blank lines for minutes.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self.renew()

    def renew(self) -> None:
        self._end = time.monotonic() + self._seconds

    @property
    def left(self) -> float:
        return max(0, self._end - time.monotonic())


def post(client: OpenAI, route: str, body: dict[str, Any], deadline: Deadline) -> httpx2.Response:
    """Send a body as it is. An error's status raises here, and any other reply is left unread."""
    timeout = max(deadline.left, 0.001)  # Zero would mean "do not block".
    return client.post(
        route, body=body, cast_to=httpx2.Response, stream=True, options={"timeout": timeout}
    )


def read_json(response: httpx2.Response, deadline: Deadline) -> Any:
    with _reading(response, deadline):
        response.read()
    return response.json()


def read_events(
    client: OpenAI, response: httpx2.Response, deadline: Deadline
) -> Generator[Any, None, None]:
    with _reading(response, deadline):
        yield from Stream(cast_to=object, response=response, client=client)


@contextmanager
def _reading(response: httpx2.Response, deadline: Deadline) -> Iterator[None]:
    """Cuts the connection at the deadline, since nothing else wakes a thread that waits on it."""
    done, cut = threading.Event(), threading.Event()
    connection = response.extensions["network_stream"].get_extra_info("socket")

    def watch() -> None:
        while not done.wait(deadline.left):
            if not deadline.left:
                cut.set()
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)
                return

    threading.Thread(target=watch, daemon=True).start()
    try:
        with closing(response):
            yield
    except (httpx2.RequestError, APIConnectionError, ValueError) as error:
        if cut.is_set() or isinstance(error, httpx2.TimeoutException):
            raise APITimeoutError(response.request) from None
        if isinstance(error, httpx2.RequestError):
            raise APIConnectionError(request=response.request) from None
        raise
    finally:
        done.set()
    if cut.is_set():  # A reply of no stated length just seems to end.
        raise APITimeoutError(response.request)
