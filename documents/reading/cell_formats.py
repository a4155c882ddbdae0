"""A cell's value in words and figures, with the unit and the decimals that its format shows."""

import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal, localcontext
from typing import Any

from openpyxl.cell.rich_text import CellRichText
from openpyxl.utils.escape import unescape

from documents.reading.signs import SHIFTS

# Quoted or escaped text, a currency, what only pads or colours, figures, or any other sign.
_PART = re.compile(
    r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|\[\$(?P<currency>[^\]-]*)[^\]]*\]|[_*].|\[[^\]]*\]'
    r"|(?P<figures>General|[#0?][#0?,]*(?:\.[#0?]+)?)|(?P<sign>.)"
)
_CONDITION = re.compile(r"\[[<>=]")


def shown(value: Any, format: str) -> str | None:
    """Dates are written year first, since their order on screen depends on the computer."""
    match value:
        case None:
            return None
        case CellRichText():
            return unescape("".join(map(_run, value)))
        case bool():
            return str(value).upper()
        case int() | float():
            return _word(value, format) or _number(value, format)
        case timedelta():
            minutes, seconds = divmod(round(abs(value).total_seconds()), 60)
            return "-" * (value.days < 0) + f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        case date() if _signs(format.lower()) & {*"ymdh"} == {*"ym"}:
            return f"{value:%Y-%m}"
        case datetime() if value.time() == time():
            return str(value.date())
        case datetime() | time():
            return str(value.replace(microsecond=0)).removesuffix(":00")
        case date():
            return str(value)
    return unescape(str(value))


def _run(run: Any) -> str:
    shift = None if isinstance(run, str) else SHIFTS.get(run.font.vertAlign)
    return shift(str(run)) if shift else str(run)


def _signs(format: str) -> set[str]:
    return {part["sign"] for part in _PART.finditer(format)}


def _word(value: float, format: str) -> str:
    """What a format such as 0;-0;"Free" shows in place of the number, if anything."""
    sections = format.split(";")
    place = 0 if value > 0 else 1 if value < 0 else 2
    if place >= len(sections) or _CONDITION.search(format):
        return ""
    parts = list(_PART.finditer(sections[place]))
    word = "".join(part["quoted"] or part["escaped"] or "" for part in parts).strip()
    is_number = any(part["figures"] or part["sign"] == "@" for part in parts)
    return word if not is_number and any(map(str.isalpha, word)) else ""


def _number(value: float, format: str) -> str:
    parts = list(_PART.finditer(format.split(";")[0]))
    signs = {part["sign"] for part in parts}
    figures = [part["figures"] for part in parts if part["figures"]]
    number = Decimal(f"{value:.15g}")  # A spreadsheet keeps fifteen digits.
    # Fractions, exponents, conditions and scaled thousands are left as plain numbers.
    if len(figures) != 1 or figures[0].endswith(",") or _CONDITION.search(format):
        return f"{number:f}"
    number = abs(number * 100 if "%" in signs else number).normalize()
    texts = (
        _figures(number, part[0]) if part["figures"] else part[part.lastgroup]
        for part in parts
        if part.lastgroup
    )
    return "-" * (value < 0) + "".join(texts).strip()


def _figures(number: Decimal, format: str) -> str:
    if format == "General":
        return f"{number:f}"
    whole, _, decimals = format.partition(".")
    with localcontext(rounding=ROUND_HALF_UP):
        text = f"{number:{',' * (',' in whole)}.{len(decimals)}f}"
    before, _, after = text.partition(".")
    after = after.rstrip("0").ljust(decimals.count("0"), "0")
    return f"{before.zfill(whole.count('0'))}.{after}".removesuffix(".")
