"""A form carries the values that it was opened with, so that it cannot undo a later change."""

import hashlib
from collections.abc import Iterable
from typing import Any, NamedTuple

from django import forms
from django.http import QueryDict
from django.template.defaultfilters import yesno
from django.utils.choices import flatten_choices
from django_stubs_ext import StrOrPromise


class Difference(NamedTuple):
    label: StrOrPromise
    before: str
    after: str


def seen(quoted: Iterable[object]) -> str:
    """Sent back with a form, to tell whether what it quoted is still what is acted on."""
    return hashlib.sha256("\0".join(map(str, quoted)).encode()).hexdigest()


def carry_initial(form: forms.BaseForm) -> None:
    """Each field then brings a hidden twin into whichever template shows it."""
    for field in _watched(form):
        field.field.show_hidden_initial = True
        if isinstance(form.data, QueryDict) and field.html_initial_name not in form.data:
            form.data = form.data.copy()  # Left to itself, the twin would take what was typed.
            form.data.setlist(field.html_initial_name, _stored(field))


def catch_up(form: Any) -> list[Difference]:
    """What has changed since a sent form was opened. If anything has, the form takes it in.

    What its sender typed stays, so that they can look at both and save again.
    """
    stale = [field for field in _watched(form) if _opened(field) not in (None, _stored(field))]
    differences = [
        Difference(field.label, _shown(field, _opened(field) or []), _shown(field, _stored(field)))
        for field in stale
    ]
    if stale:
        carry_initial(form)
        typed, form.data = form.changed_data, form.data.copy()
        for field in stale:
            form.data.setlist(field.html_initial_name, _stored(field))
            if field.name not in typed:
                form.data.setlist(field.html_name, _stored(field))
    return differences


def _watched(form: forms.BaseForm) -> list[forms.BoundField]:
    """Not a secret, which must stay out of the page, nor a value that is made anew each time."""
    return [
        field
        for field in form.visible_fields()
        if not isinstance(field.field.widget, forms.PasswordInput | forms.FileInput)
        and not callable(form.initial.get(field.name, field.field.initial))
    ]


def _opened(field: forms.BoundField) -> list[str] | None:
    """None if the page did not show this field."""
    data: Any = field.form.data
    if field.html_initial_name in data:
        return _texts(data.getlist(field.html_initial_name))
    had_none_chosen = isinstance(field.field, forms.MultipleChoiceField) and any(
        other.html_initial_name in data for other in field.form
    )
    return [] if had_none_chosen else None


def _stored(field: forms.BoundField) -> list[str]:
    value = field.field.hidden_widget().format_value(field.field.prepare_value(field.initial))
    return _texts(value if isinstance(value, list) else [value])


def _texts(values: list[Any]) -> list[str]:
    """Browsers send every line break as two characters."""
    return ["\n".join(("" if value is None else str(value)).splitlines()) for value in values]


def _shown(field: forms.BoundField, values: list[str]) -> str:
    if isinstance(field.field, forms.BooleanField):
        return str(yesno(values == ["True"]))
    choices: Any = flatten_choices(getattr(field.field, "choices", ()))
    labels = {str(value): str(label) for value, label in choices}
    return ", ".join(labels.get(value, value) for value in values)
