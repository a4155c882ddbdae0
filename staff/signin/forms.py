"""Forms in which someone who is signed in proves it again."""

from typing import Any

from allauth.mfa.base.forms import AuthenticateForm
from cryptography.fernet import InvalidToken
from django import forms
from django.contrib.auth import authenticate
from django.utils.translation import gettext_lazy as _

from staff.access import StaffRequest


def code_field(help_text: Any = "") -> forms.CharField:
    hints = {"autocomplete": "one-time-code", "inputmode": "numeric"}
    return forms.CharField(
        label=_("Code"), max_length=20, help_text=help_text, widget=forms.TextInput(hints)
    )


class PasswordForm(forms.Form):
    """So that whoever finds a browser left open cannot add a way in of their own."""

    password = forms.CharField(
        label=_("Your password"),
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )

    def __init__(self, request: StaffRequest, **options: Any) -> None:
        super().__init__(**options)
        self.request = request
        if not request.user.has_usable_password():
            del self.fields["password"]

    def clean_password(self) -> None:
        typed = self.cleaned_data["password"]  # A wrong one counts towards the lock-out.
        if not authenticate(self.request, username=self.request.user.username, password=typed):
            raise forms.ValidationError(_("This password is wrong."))


class NewFactorForm(PasswordForm):
    code = code_field(_("The six digits that the app shows."))


class CodeForm(AuthenticateForm):
    code = code_field(_("The six digits that your authenticator app shows, or a recovery code."))

    def __init__(self, request: StaffRequest, **options: Any) -> None:
        super().__init__(user=request.user, **options)
        self.fields["code"].widget.attrs["autofocus"] = True

    def clean_code(self) -> str:
        try:
            return super().clean_code()
        except InvalidToken:
            raise forms.ValidationError(
                _("The server's secret has changed. Ask the operator to reset your second factor.")
            ) from None
