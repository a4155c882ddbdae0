"""One shape for every error: `{"error": {"code": …, "field": …, "message": …}}`."""

import logging
import sys
from typing import Any

from django import db
from django.conf import settings
from django.core import exceptions as django
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views import defaults
from psycopg import errors as postgres
from rest_framework import exceptions
from rest_framework.fields import get_error_detail
from rest_framework.response import Response
from rest_framework.views import exception_handler

from tenants.disk import DiskFull
from tenants.errors import Refused
from tenants.text import storable

logger = logging.getLogger(__name__)

MAX_MESSAGE = 500


class Conflict(exceptions.APIException):
    status_code = 409
    default_code = "conflict"


class TooLarge(exceptions.APIException):
    status_code = 413
    default_code = "too_large"


class Unavailable(exceptions.APIException):
    status_code = 503
    default_code = "unavailable"
    wait = 1


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    error = _as_api_error(error)
    response = exception_handler(error, context)
    if response is not None and isinstance(error, exceptions.APIException):
        field, detail = _first_fault(error.detail)
        response.data = error_body(detail.code, f"{field}: {detail}" if field else detail, field)
    return response


def _as_api_error(error: Exception) -> Exception:
    match error:
        case django.ValidationError():
            return exceptions.ValidationError(get_error_detail(error))
        case Refused():
            return Conflict(str(error))
        case Http404() | django.ObjectDoesNotExist():
            return exceptions.NotFound()
        case django.RequestDataTooBig():
            megabytes = (settings.DATA_UPLOAD_MAX_MEMORY_SIZE or 0) // 2**20
            return TooLarge(f"A request may be {megabytes} MB at most.")
        case django.TooManyFieldsSent() | django.TooManyFilesSent():
            return exceptions.ParseError("The request has too many fields or files.")
        case db.OperationalError() if _is_disk_full(error):
            return Unavailable("The server's disk is full, so this was not saved.", "disk_full")
        case db.OperationalError() | db.InterfaceError():
            logger.warning("Postgres did not answer: %s", type(error.__cause__).__name__)
            return Unavailable("The database is unavailable. Try again shortly.")
    return error


def _is_disk_full(error: BaseException | None) -> bool:
    return isinstance(error, DiskFull) or isinstance(error and error.__cause__, postgres.DiskFull)


def _first_fault(detail: Any, path: tuple[str, ...] = ()) -> tuple[str | None, Any]:
    """The dotted name of the first field at fault, and what is wrong with it."""
    if isinstance(detail, str):
        return ".".join(path) or None, detail
    children = detail.items() if isinstance(detail, dict) else enumerate(detail)
    key, child = next((key, child) for key, child in children if child)
    names_a_field = key != "non_field_errors" and not (
        isinstance(detail, list) and isinstance(child, str)
    )
    return _first_fault(child, (*path, str(key)) if names_a_field else path)


def error_body(code: str | None, message: str, field: str | None = None) -> dict[str, Any]:
    message = str(message)[:MAX_MESSAGE]  # It may quote the caller's input.
    return storable({"error": {"code": code or "invalid", "field": field, "message": message}})


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, django.DisallowedHost):
        return JsonResponse(
            error_body("bad_host", "Add this host to JIDE_ALLOWED_HOSTS."), status=400
        )
    if not request.path.startswith("/api/"):
        return defaults.bad_request(request, exception)
    return JsonResponse(error_body("invalid", "The request could not be read."), status=400)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if not request.path.startswith("/api/"):
        return defaults.page_not_found(request, exception)
    message = "Not found. Routes have no trailing slash, and are listed at /api/docs."
    return JsonResponse(error_body("not_found", message), status=404)


def server_error(request: HttpRequest) -> HttpResponse:
    if not request.path.startswith("/api/"):
        if _is_disk_full(sys.exception()):
            return render(None, "503.html", status=503)
        return defaults.server_error(request)
    return JsonResponse(
        error_body("server_error", "Jide failed. See the server's log."), status=500
    )
