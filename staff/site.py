"""The admin site. Every address on it is declared with the roles that may use it."""

from collections import Counter
from collections.abc import Callable
from typing import Any, TypeVar

from django.contrib.auth.forms import AuthenticationForm
from django.core.exceptions import ObjectDoesNotExist, PermissionDenied
from django.http import Http404, HttpRequest, HttpResponseBase
from django.urls import URLPattern, path, reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_protect
from unfold.sites import UnfoldAdminSite

from staff.access import Roles, StaffRequest
from staff.attention import as_badge, count_waiting
from staff.navigation import MENU
from staff.once import once

View = Callable[..., HttpResponseBase]
Routed = TypeVar("Routed", bound=type)


class Site(UnfoldAdminSite):
    login_form = AuthenticationForm  # The admin's own asks for `is_staff`; here memberships decide.
    login_template = "staff/login.html"

    def __init__(self) -> None:
        super().__init__()
        self.roles: dict[str, Roles | None] = {}  # For each address's name. None is the public.
        self._routes: list[URLPattern] = []

    def page(self, route: str, name: str, roles: Roles | None) -> Callable[[Routed], Routed]:
        """Decorates a class-based view, which is then found as `admin:<name>`."""

        def decorate(page: Any) -> Any:
            self.add_route(route, name, roles, page.as_view())
            return page

        return decorate

    def add_route(self, route: str, name: str, roles: Roles | None, view: View) -> None:
        def guarded(request: StaffRequest, **arguments: Any) -> HttpResponseBase:
            if not self.allows(request, name):
                raise PermissionDenied
            request.current_app = self.name
            try:
                return once(request, lambda: view(request, **arguments))
            except ObjectDoesNotExist:  # Unknown, another tenant's, or erased a moment ago.
                raise Http404 from None

        self.roles[name] = roles
        public = never_cache(csrf_protect(guarded))
        self._routes.append(path(route, self.admin_view(guarded) if roles else public, name=name))

    def allows(self, request: Any, name: str) -> bool:
        roles = self.roles.get(name, ())
        return roles is None or request.staff.has_role(roles)

    def get_urls(self) -> list[URLPattern]:
        # None of the stock addresses: history, autocomplete and the rest would go round the roles.
        return [path("login/", self.login, name="login"), *self._routes]

    def has_permission(self, request: HttpRequest) -> bool:
        return request.user.is_active

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        return []

    def get_sidebar_list(self, request: Any) -> list[dict[str, Any]]:
        groups = []
        is_member = request.user.is_active and request.staff.membership
        waiting = count_waiting() if is_member else Counter()
        for title, entries in MENU:
            items = [
                {
                    "title": label,
                    "icon": icon,
                    "link": (link := reverse(f"admin:{name}")),
                    "active": self._get_is_active(request, link),
                    "has_permission": True,
                    "badge": as_badge(waiting[name]),
                }
                for name, label, icon in entries
                if self.allows(request, name)
            ]
            groups.append({"title": title, "items": items})
        return groups

    def each_context(self, request: Any) -> dict[str, Any]:
        context = super().each_context(request)
        if request.user.is_active and (membership := request.staff.membership):
            context |= {
                "site_header": membership.tenant.name,
                "site_subheader": membership.get_role_display(),
                "site_dropdown": [m for m in request.staff.memberships if m != membership],
            }
        return context | {"languages_action": reverse("admin:language")}


site = Site()
