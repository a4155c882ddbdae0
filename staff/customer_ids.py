"""Wherever staff type a customer's id, they are helped to the right one."""

import re
from difflib import SequenceMatcher
from typing import Any

from django import forms
from django.db.models import OuterRef, Q
from django.db.models.functions import Coalesce
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.translation import gettext as _

from tenants.models import EndUser, LinkedId
from tenants.people import named

OFFERED, CANDIDATES = 8, 100
LONGEST_GUESSED = 64  # The pattern for a slip grows with the square of an id's length.


class CustomerInput(forms.TextInput):
    unknown = ""  # An id that nobody has, about which it asks.
    confirmed = False

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> Any:
        finding = {"data-customers": reverse("admin:customer_ids"), "autocomplete": "off"}
        box = super().render(name, value, (attrs or {}) | finding, renderer)
        if not self.unknown:
            return box
        return box + render_to_string("staff/parts/unknown_id.html", {"name": name, "input": self})


def customer_with(user_id: str) -> EndUser | None:
    return named(user_id).first()


def current_user_id() -> Coalesce:
    """For a row that outlives its customer: their id, while they are there, linked or not."""
    key = OuterRef("end_user_id")
    linked = LinkedId.objects.filter(id=key).values("external_id")
    return Coalesce(linked, EndUser.objects.filter(id=key).values("external_id"))


def ids_like(typed: str) -> list[str]:
    """The ids that contain this one, or differ from it by case or one slip. The nearest first."""
    alike = Q(external_id__icontains=typed)
    if 2 < len(typed) <= LONGEST_GUESSED:
        alike |= Q(external_id__iregex=_one_slip_from(typed))
    ids = EndUser.objects.values_list("external_id", flat=True)
    found = {*ids.filter(external_id__iexact=typed), *ids.filter(alike)[:CANDIDATES]}

    def distance(other: str) -> tuple[float, str]:
        return -SequenceMatcher(None, typed.lower(), other.lower()).ratio(), other

    return sorted(found, key=distance)[:OFFERED]


def nobody_has(typed: str) -> str:
    said = _("No customer has this id.")
    if near := ids_like(typed)[:3]:
        return said + " " + _("Did you mean: %(ids)s?") % {"ids": ", ".join(near)}
    return said


def unknown_ids_are_meant(form: forms.BaseForm) -> bool:
    """Whether the sender of a valid form has said so of each. If not, the form now asks."""
    for field in form:
        widget, typed = field.field.widget, form.cleaned_data.get(field.name)
        if not (isinstance(widget, CustomerInput) and typed and isinstance(typed, str)):
            continue
        if not customer_with(typed):
            widget.unknown = typed
            widget.confirmed = form.data.get(f"{field.html_name}-is-new") == typed
            if not widget.confirmed:
                form.add_error(field.name, nobody_has(typed))
    return not form.errors


def _one_slip_from(typed: str) -> str:
    """A character that is wrong, missing or extra, or two that have swapped places."""
    slips = []
    for at in range(len(typed)):
        before = re.escape(typed[:at])
        slips.append(f"{before}.?.?{re.escape(typed[at + 1 :])}")
        slips.append(before + re.escape(typed[at : at + 2][::-1] + typed[at + 2 :]))
    return f"^({'|'.join(slips)})$"
