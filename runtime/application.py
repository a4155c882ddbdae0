"""Django's WSGI handler, with request ids, timings and a guard against a full disk."""

import gc
import logging
import re
import select
import threading
import time
import uuid
from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.db import connection
from django.http import HttpRequest, HttpResponseBase
from django.urls import reverse

from runtime import footprint, metrics, probes
from runtime.logs import request_id
from search.retrieval import warm_up
from tenants.background import load_tasks
from tenants.disk import refuse_writes_if_full

logger = logging.getLogger("config.requests")

METHODS = {"DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT"}
FRESH_SECONDS = 10  # Too short for a firewall to forget a connection without a word.

_thread = threading.local()


class Application(WSGIHandler):
    def __call__(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:  # type: ignore[override]
        if refuse_writes_if_full not in connection.execute_wrappers:  # Each thread has its own.
            connection.execute_wrappers.append(refuse_writes_if_full)
        return super().__call__(environ, start_response)

    def get_response(self, request: HttpRequest) -> HttpResponseBase:
        began = time.perf_counter()
        given = request.META.get("HTTP_X_REQUEST_ID", "")
        # A proxy's id is kept, as long as it is plainly an id and nothing more.
        request_id.set(given if re.fullmatch(r"[0-9a-fA-F-]{16,64}", given) else uuid.uuid4().hex)
        if request.path_info in settings.PROBE_PATHS:  # Their replies make no use of the host.
            request.META["HTTP_HOST"] = "localhost"
        _trust_a_fresh_connection()
        response = super().get_response(request)
        response["X-Request-Id"] = request_id.get()
        _report(request, response.status_code, time.perf_counter() - began)
        return response


def warmed_up() -> Application:
    """The application, with all that a first request would wait for already loaded."""
    load_tasks()
    footprint.drop_unused_imports()
    reverse("schema")  # Imports every view.
    warm_up()
    probes.milvus()
    footprint.release_freed_memory()
    gc.freeze()  # What is loaded by now stays, and a full collection of it would stall a request.
    gc.set_threshold(20_000)  # At the default of 700, each context would be looked over 3 times.
    return Application()


def _trust_a_fresh_connection() -> None:
    """Spare a busy thread the query by which Django checks its connection for each request."""
    now, before = time.monotonic(), getattr(_thread, "last_request", 0)
    _thread.last_request = now
    if now - before < FRESH_SECONDS and (open_one := connection.connection) and not open_one.closed:
        hang_up = select.poll()  # Postgres sends nothing unasked, unless it is closing.
        hang_up.register(open_one.fileno(), select.POLLIN)
        connection.health_check_done = not hang_up.poll(0)


def _report(request: HttpRequest, status: int, seconds: float) -> None:
    # The route's pattern stands in for the address, which can hold a customer's id.
    route = f"/{request.resolver_match.route}" if request.resolver_match else "other"
    method = request.method if request.method in METHODS else "other"
    if settings.METRICS_TOKEN:
        metrics.REQUESTS.labels(method, route, status).observe(seconds)
    fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 1)}
    logger.info("%(method)s %(route)s %(status)s %(ms)s ms", fields, extra={"fields": fields})
