from collections.abc import Callable
from typing import Any

from django import forms
from django.http import HttpResponse
from django.utils.translation import gettext_lazy as _

from staff.access import ADMINS
from staff.columns import column, time_column
from staff.lists import ListAdmin, listing
from staff.pages import ActionPage, Button, FormPage, url_of
from staff.site import site
from staff.templatetags.cells import badge, link_to
from tenants.actions import create_key, revoke_key
from tenants.models import ApiKey


def _revoke(key: ApiKey) -> str:
    return badge(_("Revoked")) if key.revoked_at else link_to(url_of(key, "revoke"), _("Revoke"))


@listing(ApiKey, "keys/", ADMINS)
class Keys(ListAdmin):
    empty = _("No keys yet. Create one for each bot or program that talks to Jide.")
    buttons = [Button(_("Create a key"), "tenants_apikey_add", style="primary")]
    ordering = ["-revoked_at", "-created_at"]
    list_display = [
        "name",
        column(_("key begins"), str),
        "role",
        time_column(_("created"), "created_at"),
        column("", _revoke),
    ]


class KeyForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=100, help_text=_("Such as “Website chat”."))
    role = forms.ChoiceField(
        label=_("Role"),
        choices=[(role.value, role.label) for role in ApiKey.ROLES],
        help_text=_("A bot needs no more than the role “Bot”."),
    )


@site.page("keys/add/", "tenants_apikey_add", ADMINS)
class CreateKey(FormPage):
    model: Any = ApiKey
    form_class: type[forms.Form] = KeyForm
    create: Callable[..., tuple[object, str]] = staticmethod(create_key)
    title = submit = _("Create a key")

    def form_valid(self, form: forms.Form) -> HttpResponse:
        secret = self.create(**form.cleaned_data, actor=self.actor)[1]
        return self.reveal(secret, _("Copy this key now. It is shown only this once."))


@site.page("keys/<uuid:id>/revoke/", "tenants_apikey_revoke", ADMINS)
class RevokeKey(ActionPage):
    model: Any = ApiKey
    action = staticmethod(revoke_key)
    title = submit = _("Revoke")
    lead = _("Whatever uses this key stops working. This cannot be undone.")
    dangerous = True

    def quoted(self) -> list[str]:
        return [self.row.label]
