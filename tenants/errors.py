"""How actions refuse. The admin shows the message, or words of its own for the code."""

from django.core.exceptions import ValidationError


class Refused(Exception):
    """The input is well formed, but the present state does not allow it. The API answers 409.

    The message is shown to the caller, and must hold no customer text.
    """

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code


def invalid(field: str, message: str, code: str) -> ValidationError:
    """The error for bad input in one field. The API answers 400."""
    return ValidationError({field: ValidationError(message, code)})
