"""The only HTTP client for tenants' addresses. It trusts no server to be quick or brief."""

import math
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from typing import Any

import httpcore2
import httpx2

from tenants import addresses

LONGEST_REPLY = 16 * 2**20
LONGEST_ERROR = 2**16
KEEP_ALIVE_SECONDS = 5

_deadline: ContextVar[float] = ContextVar("deadline", default=math.inf)
_tls = cache(httpx2.create_ssl_context)


def guarded_client(**options: Any) -> httpx2.Client:
    """Its calls may raise `AddressRefused`. A proxy or a redirect would go round that check."""
    return httpx2.Client(transport=_Transport(), trust_env=False, follow_redirects=False, **options)


@contextmanager
def within(seconds: float) -> Iterator[None]:
    """Bound all the waiting in this block. httpx bounds each read, which a trickle defeats."""
    token = _deadline.set(min(_deadline.get(), time.monotonic() + seconds))
    try:
        yield
    finally:
        _deadline.reset(token)


class _Transport(httpx2.HTTPTransport):
    def __init__(self) -> None:
        # httpx has no argument for the backend, so this makes the pool in its place.
        self._pool = httpcore2.ConnectionPool(
            ssl_context=_tls(),
            max_connections=None,
            keepalive_expiry=KEEP_ALIVE_SECONDS,
            network_backend=_Backend(),
        )

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        addresses.check_url(request.url)
        request.headers["Accept-Encoding"] = "identity"  # A small reply could unpack to any size.
        with within(request.extensions["timeout"]["read"]):
            response = super().handle_request(request)
            for name in ("Content-Encoding", "Location", "Set-Cookie"):  # httpx would act on them.
                response.headers.pop(name, None)
            most = LONGEST_REPLY if response.is_success else LONGEST_ERROR
            response.stream = _CutShort(response.stream, most)
            if not response.is_success:  # The openai SDK would read it with no deadline.
                with closing(response):
                    response.read()
        return response


class _Backend(httpcore2.SyncBackend):
    def connect_tcp(
        self, host: str, port: int, timeout: float | None = None, *args: Any, **options: Any
    ) -> httpcore2.NetworkStream:
        try:
            *others, last = addresses.dialable(host, port)
        except OSError as error:
            raise httpcore2.ConnectError(error) from error
        share = _left(timeout) / (len(others) + 1)
        for address in others:
            with suppress(httpcore2.ConnectError, httpcore2.ConnectTimeout):
                return _Timed(super().connect_tcp(address, port, share, *args, **options))
        return _Timed(super().connect_tcp(last, port, _left(timeout), *args, **options))


class _Timed(httpcore2.NetworkStream):
    def __init__(self, stream: httpcore2.NetworkStream) -> None:
        self._stream = stream

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._stream.read(max_bytes, _left(timeout))

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._stream.write(buffer, _left(timeout))

    def start_tls(
        self, ssl_context: Any, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore2.NetworkStream:
        return _Timed(self._stream.start_tls(ssl_context, server_hostname, _left(timeout)))

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)

    def close(self) -> None:
        self._stream.close()


class _CutShort(httpx2.SyncByteStream):
    def __init__(self, stream: Any, most: int) -> None:
        self._stream, self._room = stream, most

    def __iter__(self) -> Iterator[bytes]:
        for piece in self._stream:
            yield piece[: self._room]
            self._room -= len(piece)
            if self._room <= 0:
                return

    def close(self) -> None:
        self._stream.close()


def _left(timeout: float | None) -> float:
    if (left := _deadline.get() - time.monotonic()) <= 0:
        raise httpcore2.TimeoutException
    return min(left, timeout or left)
