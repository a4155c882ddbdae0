"""Turning what a cell holds into what the API takes. Judging it is left to the API's fields."""

import io
import re
import unicodedata
from datetime import datetime, time
from json import JSONDecodeError
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from rest_framework.exceptions import ParseError

from documents.reading.rows import UNCALCULATED
from language.folding import fold
from tenants.api.parsers import BoundedJSONParser

LONGEST_FIGURE = 100  # Characters of a number or a date.
EXACT_BELOW = 10**15  # A spreadsheet keeps fifteen digits of a number.

_ROUNDED = re.compile(r"\d([.,]\d+)?[Ee]\+\d\d")
_REFORMATTED = re.compile(r"\d+[.,]0+|\d{1,3}([,\xa0\u202f]\d{3})+")
_FAILED = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!|#{3,})")
_NO_VALUE = {"NULL", "null", "N/A", "n/a", "NaN", "\\N"}  # Not "nan", which is also a name.
_PERCENTAGE = re.compile(r"(\d+(?:\.\d+)?) ?%")


def key_of(name: Any) -> str:
    """The same for `User ID`, `user_id` and `userId *`."""
    return re.sub(r"[\W_]", "", fold(str(name)[:100]))


def read_text(value: Any) -> Any:
    match value:
        case datetime():
            return str(value.date() if value.time() == time() else value)
        case time():
            return str(value)
        case bool():
            return str(value).upper()
        case int() | float():
            return str(value)
    return value


def check_cell(value: Any) -> None:
    """Refuse what a spreadsheet has spoilt, such as an order's long number by rounding it."""
    if value == UNCALCULATED:
        raise ValidationError(
            _("This formula was never calculated. Open the file in a spreadsheet and save it.")
        )
    if isinstance(value, str) and _FAILED.fullmatch(value):
        raise ValidationError(_("This is a spreadsheet's error. Correct the cell, or clear it."))
    too_long = isinstance(value, int | float) and abs(value) >= EXACT_BELOW
    if too_long or (isinstance(value, str) and _ROUNDED.fullmatch(value)):
        raise ValidationError(
            _(
                "A spreadsheet has rounded this number, and digits are lost. "
                "Format the column as text, and fill it in again from its source."
            )
        )


def read_id(value: Any) -> Any:
    """A changed id would give one customer's data to another, so none is repaired."""
    if isinstance(value, str) and value in _NO_VALUE:
        raise ValidationError(_("This stands for a missing value. Give the id, or clear the cell."))
    if isinstance(value, float | datetime | time) or _REFORMATTED.fullmatch(str(value)):
        raise ValidationError(
            _(
                "This id seems to have been turned into a number or a date. "
                "Format the column as text, and fill it in again from its source."
            )
        )
    return str(value) if type(value) is int else value


def read_share(value: Any) -> Any:
    """No number from 0 to 1 has thousands, so a comma is a decimal one."""
    if not isinstance(value, str) or len(value) > LONGEST_FIGURE:
        return value
    text = unicodedata.normalize("NFKC", value).replace(",", ".")
    return float(found[1]) / 100 if (found := _PERCENTAGE.fullmatch(text)) else text


def read_json(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        return BoundedJSONParser().parse(io.BytesIO(value.encode(errors="surrogatepass")))
    except ParseError as error:
        cause = error.__context__
        if isinstance(cause, JSONDecodeError):
            message = _("This is not valid JSON: see its line %(line)s, character %(column)s.")
            raise ValidationError(message % {"line": cause.lineno, "column": cause.colno}) from None
        raise ValidationError(
            _("This JSON has too many values, too many levels, or a number such as NaN.")
        ) from None
