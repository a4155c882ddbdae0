"""Form fields that several pages share."""

from collections.abc import Iterable
from datetime import UTC, date, datetime
from typing import Any

from django import forms
from django.core.validators import MaxValueValidator, MinValueValidator
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from staff.customer_ids import CustomerInput, customer_with, nobody_has

# Outside these years, a change of time zone can overflow a date.
EARLIEST, LATEST = datetime(1970, 1, 1, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC)
ANY = _("Any")
ENCODINGS = [
    ("utf-8", "UTF-8"),
    ("gb18030", "GB18030 (GBK, GB2312)"),
    ("cp950", "Big5"),
    ("utf-16", "UTF-16"),
    ("cp1252", "Windows-1252"),
]


class CustomerIdField(forms.CharField):
    """Any id. If nobody has it, a `FormPage` asks before it acts."""

    widget = CustomerInput

    def __init__(self, **options: Any) -> None:
        options.setdefault("label", _("Customer id"))
        super().__init__(max_length=255, strip=False, **options)

    def clean(self, value: Any) -> str:
        """Ids are exact, but a space that was pasted with one is seldom part of it."""
        typed = super().clean(value)
        if typed == typed.strip() or customer_with(typed):
            return typed
        return super().clean(typed.strip())


class CustomerField(CustomerIdField):
    """A customer who is known already."""

    def clean(self, value: Any) -> Any:
        if not (user_id := super().clean(value)):
            return None
        if customer := customer_with(user_id):
            return customer
        raise forms.ValidationError(nobody_has(user_id))


class SearchField(forms.CharField):
    def __init__(self, label: StrOrPromise) -> None:
        super().__init__(label=label, max_length=500, required=False, widget=forms.SearchInput)


class TextField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        options["widget"] = forms.Textarea({"rows": 4})
        super().__init__(**options)

    def to_python(self, value: Any) -> Any:
        return super().to_python(value and value.replace("\r\n", "\n"))  # As browsers send it.


class MomentField(forms.DateTimeField):
    widget = forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M")
    default_validators = [MinValueValidator(EARLIEST), MaxValueValidator(LATEST)]

    def has_changed(self, initial: Any, data: Any) -> bool:
        if isinstance(initial, datetime):  # The browser's picker shows no seconds.
            initial = initial.replace(second=0, microsecond=0)
        return super().has_changed(initial, data)


class DayField(forms.DateField):
    widget = forms.DateInput({"type": "date"}, "%Y-%m-%d")
    default_validators = [MinValueValidator(date(1970, 1, 1)), MaxValueValidator(LATEST.date())]


def optional_choice(
    label: StrOrPromise, choices: Iterable[tuple[str, StrOrPromise]], blank: StrOrPromise = ANY
) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=[("", blank), *choices], required=False)


class OwnerForm(forms.Form):
    """Asks whose a new row is. Leaving the customer out by oversight must not share it."""

    customer = CustomerIdField(required=False)
    shared = forms.BooleanField(
        label=_("For all customers"),
        required=False,
        help_text=_("Bots may then use it with anyone, so it should name nobody."),
    )

    def clean(self) -> None:
        if bool(self.cleaned_data.get("customer")) == self.cleaned_data.pop("shared"):
            self.add_error("customer", _("Give a customer id, or else tick “For all customers”."))


def changed(form: forms.BaseForm) -> dict[str, Any]:
    return {name: form.cleaned_data[name] for name in form.changed_data}
