"""The one place where a second factor is asked for.

Every request to the admin passes here, so it does not matter how or when its session began.
"""

from collections.abc import Callable
from typing import Any

from django.contrib.auth import logout
from django.http import HttpResponseBase, HttpResponseRedirect
from django.urls import reverse

from staff.access import StaffRequest
from staff.signin.factors import factor_of
from tenants.models import Tenant

_PROVEN = "second_factor"  # In the session: the id of the factor that it has given a code of.
_ALWAYS_OPEN = ("logout", "language")


def second_factor_gate(get_response: Callable[[Any], HttpResponseBase]) -> Any:
    def middleware(request: StaffRequest) -> HttpResponseBase:
        step = step_owed(request) if request.user.is_authenticated else None
        if not step or request.path in [reverse(f"admin:{n}") for n in (step, *_ALWAYS_OPEN)]:
            return get_response(request)
        then = {"next": request.get_full_path()} if request.method == "GET" else None
        return HttpResponseRedirect(reverse(f"admin:{step}", query=then))

    return middleware


def is_required(request: StaffRequest) -> bool:
    """One tenant's rule covers the whole account. An operator can make keys for any tenant."""
    if request.user.is_superuser:
        return Tenant.objects.filter(require_second_factor=True).exists()
    return any(member.tenant.require_second_factor for member in request.staff.memberships)


def note_proof(request: StaffRequest) -> None:
    """Call this once they have given a right code, or have removed their factor with one."""
    factor = factor_of(request.user)
    request.session[_PROVEN] = factor and factor.id
    request.session.cycle_key()


def step_owed(request: StaffRequest) -> str | None:
    """The name of the only page that they may open, if they have not yet proved enough."""
    factor, proven = factor_of(request.user), request.session.get(_PROVEN)
    if factor and factor.id == proven:
        return None
    if proven:  # That factor is gone, and this session may be on the phone that was lost.
        logout(request)
        return "login"
    if factor:
        return "factor_code"
    return "factor_add" if is_required(request) else None
