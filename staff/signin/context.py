"""What the admin's templates and theme need to know about signing in."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _


def provider(request: HttpRequest) -> dict[str, str]:
    return {"provider": settings.OIDC_NAME if settings.OIDC_ISSUER else ""}


def account_links(request: Any) -> list[dict[str, str]]:
    links = {"account": _("Your account")}
    if request.user.is_active and request.user.has_usable_password():
        links["password_change"] = _("Change password")
    return [{"title": title, "link": reverse(f"admin:{name}")} for name, title in links.items()]
