"""A client that gives up at once when Milvus is away, and finds it again by itself."""

import json
import logging
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

from django.conf import settings

CONNECT_SECONDS = 10
CALL_SECONDS = 120


class VectorsUnavailable(Exception):
    """Milvus or the embedding model cannot answer now."""


class CollectionBroken(VectorsUnavailable):
    """Milvus answered, and refused: the collection may be missing, damaged or not loaded."""


def call(method: str, *args: Any, **kwargs: Any) -> Any:
    """Call a method of `MilvusClient`, once."""
    import grpc
    from pymilvus import MilvusException, Status

    try:
        return getattr(_client(settings.MILVUS_URI), method)(*args, retry_times=0, **kwargs)
    except grpc.RpcError as error:
        raise VectorsUnavailable(f"Milvus did not answer {method}: {error.code()}") from error
    except MilvusException as error:
        if isinstance(error.code, grpc.StatusCode) or error.code == Status.CONNECT_FAILED:
            raise VectorsUnavailable("Milvus cannot be reached, or refused the token.") from error
        reason = error.message.rpartition("message=")[2]
        raise CollectionBroken(f"Milvus refused {method}: {reason}") from error


def is_lite() -> bool:
    return call("get_server_version").startswith("milvus_lite")


def started_at() -> datetime | None:
    """When the embedded Milvus last started, which is when it made its socket."""
    scheme, _, path = settings.MILVUS_URI.partition(":")
    if scheme != "unix":
        return None
    try:
        return datetime.fromtimestamp(Path(path).stat().st_mtime, UTC)
    except FileNotFoundError:
        return None


@cache
def _client(uri: str) -> Any:
    from pymilvus import MilvusClient

    # It logs a traceback for each failed call. Our callers say what failed, once.
    logging.getLogger("pymilvus").setLevel(logging.CRITICAL)
    # Given a timeout, pymilvus spends all of it retrying a dead server. So deadlines are set on the
    # channel instead, where they bound a server that hangs.
    service = "milvus.proto.milvus.MilvusService"
    deadlines = [
        {"name": [{"service": service, "method": method}], "timeout": f"{seconds:.3f}s"}
        for method, seconds in [
            ("", CALL_SECONDS),
            ("Connect", CONNECT_SECONDS),
            ("GetVersion", CONNECT_SECONDS),
            ("Search", settings.MILVUS_SEARCH_TIMEOUT),
        ]
    ]
    options = {
        "grpc.service_config": json.dumps({"methodConfig": deadlines}),
        # Lite hangs up on a client that pings as often as pymilvus does by default.
        "grpc.keepalive_time_ms": 600_000,
        "grpc.keepalive_permit_without_calls": False,
        "grpc.initial_reconnect_backoff_ms": 100,
        "grpc.max_reconnect_backoff_ms": 250,
    }
    return MilvusClient(
        uri, token=settings.MILVUS_TOKEN, timeout=CONNECT_SECONDS, grpc_options=options
    )
