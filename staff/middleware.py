"""Everything that the admin needs around a request, at no cost to the API."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from allauth.account.middleware import AccountMiddleware
from axes.middleware import AxesMiddleware
from django.conf import settings
from django.contrib.auth.middleware import AuthenticationMiddleware
from django.contrib.messages.middleware import MessageMiddleware
from django.contrib.sessions.middleware import SessionMiddleware
from django.core.handlers.exception import convert_exception_to_response
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.middleware.csrf import CsrfViewMiddleware
from django.utils import timezone, translation
from django.views.csrf import csrf_failure

from staff.access import Staff, choose_tenant, has_lost_tenant
from staff.signin.gate import second_factor_gate
from tenants.scope import tenant_scope

Handler = Callable[[HttpRequest], HttpResponseBase]

PREFIX = "/admin/"
# Alpine, which the theme is built on, evaluates its attributes, and the theme styles inline.
CONTENT_SECURITY_POLICY = (
    "default-src 'self'; script-src 'self' 'unsafe-eval'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'"
)


def admin_only(get_response: Handler) -> Handler:
    layers: list[Any] = [SessionMiddleware, AuthenticationMiddleware, MessageMiddleware]
    layers += [_as_staff, second_factor_gate, AxesMiddleware, AccountMiddleware]
    admin: Any = get_response
    for layer in reversed(layers):
        admin = convert_exception_to_response(layer(admin))

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if request.path_info.startswith(PREFIX):
            return admin(request)
        if request.path_info == PREFIX.rstrip("/"):
            return HttpResponseRedirect(f"{request.path}/")
        return get_response(request)

    return middleware


def _as_staff(get_response: Handler) -> Handler:
    """Enter the tenant here and not in the view, since a page renders after its view returns."""

    def middleware(request: Any) -> HttpResponseBase:
        with ExitStack() as stack:
            # Not LocaleMiddleware, which leaves its language on a thread that the API uses next.
            stack.enter_context(
                translation.override(translation.get_language_from_request(request))
            )
            if request.user.is_authenticated:
                request.staff = Staff.of(request)
                if membership := request.staff.membership:
                    stack.enter_context(tenant_scope(membership.tenant))
                    stack.enter_context(timezone.override(membership.tenant.zone))
            lost = request.user.is_authenticated and has_lost_tenant(request)
            response = _move_on(request, get_response) if lost else get_response(request)
        response["Content-Security-Policy"] = CONTENT_SECURITY_POLICY
        return response

    return middleware


def _move_on(request: Any, get_response: Any) -> HttpResponseBase:
    """A form of the tenant that they have left is refused, now and once they are in another."""
    if request.method not in ("GET", "HEAD"):
        return csrf_failure(request)
    request.COOKIES.pop(settings.CSRF_COOKIE_NAME, None)  # Or the view would keep the old token.
    choose_tenant(request, request.staff.membership)
    return CsrfViewMiddleware(get_response).process_response(request, get_response(request))
