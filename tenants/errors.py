"""How actions refuse. For bad input they raise Django's `ValidationError`, keyed by field."""


class Refused(Exception):
    """The input is well formed, but the present state does not allow it. The API answers 409.

    The message is shown to the caller, and must hold no customer text. The admin translates it by
    its words, so change those in `staff/refusals.py` too.
    """
