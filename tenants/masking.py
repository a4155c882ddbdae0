"""Masking sensitive numbers before they are stored or sent to a model.

Masking cannot be undone, and one long order number in ten passes a checksum. So a number is masked
only if its format and checksum are valid and the conversation calls it a card or an ID.
"""

import re
import unicodedata
from collections.abc import Callable
from typing import Any

from phonenumbers import PhoneNumberMatcher
from stdnum import luhn
from stdnum.cn import ric

from tenants.scope import current_tenant
from tenants.text import map_strings

_CARD_WORDS = re.compile(
    r"(?<![a-z])(cards?|visa|master ?card|amex|american express|union ?pay|cc)(?![a-z])"
    r"|(?<![金银黑员])卡|银联",
    re.IGNORECASE,
)
_ID_WORDS = re.compile(
    r"(?<![a-z])(id|identity|identification)(?![a-z])|身份|证件|证号", re.IGNORECASE
)
_CALLED_AN_ORDER = re.compile(
    r"(order|tracking|invoice|ticket|serial|reference|订单|运单|快递|发票|单号|流水)"
    r"""([\s_:：#."'号是为编]|number|no|id|is|was)*$""",
    re.IGNORECASE,
)
_GAP = r"[ \-\u00a0\u3000]"
_CARD_SHAPES = [
    re.compile(rf"(?<![\dA-Za-z]){shape}(?![\dA-Za-z])")
    for shape in (
        r"\d{13,19}",
        rf"(?:\d{{4}}{_GAP}){{4}}\d{{3}}",
        rf"(?:\d{{4}}{_GAP}){{3}}\d{{3,4}}",
        rf"\d{{4}}{_GAP}\d{{6}}{_GAP}\d{{4,5}}",
    )
]
_ID_SHAPE = re.compile(rf"(?<!\d)\d{{6}}{_GAP}?\d{{8}}{_GAP}?\d{{3}}[\dXxＸｘ](?!\d)")
_EMAIL = re.compile(r"(?a)(?<![\w.+-])[\w.+-]+@[\w-]+(\.[\w-]+)+")
_PHONE_REGIONS = ("CN", "US", "GB")  # Whose numbers are known without a country code.


def mask(value: Any, *, after: str = "") -> Any:
    """A string, or any JSON value, as the tenant wants it kept. `after` is the turn before it."""
    tenant = current_tenant()

    def mask_text(text: str) -> str:
        if tenant.mask_cards_and_ids:
            text = _mask_numbers(text, [_ID_SHAPE], ric.is_valid, _ID_WORDS, after)
            text = _mask_numbers(text, _CARD_SHAPES, _is_card, _CARD_WORDS, after)
        return _mask_contacts(text) if tenant.mask_contacts else text

    return map_strings(mask_text, value)


def _mask_numbers(
    text: str,
    shapes: list[re.Pattern[str]],
    is_valid: Callable[[str], bool],
    words: re.Pattern[str],
    after: str,
) -> str:
    def replace(match: re.Match[str]) -> str:
        number = re.sub(_GAP, "", unicodedata.normalize("NFKC", match[0])).upper()
        secret = is_valid(number) and not _is_order(match.string, match.start())
        return _last_four(number) if secret else match[0]

    if words.search(text) or words.search(after):
        for shape in shapes:
            text = shape.sub(replace, text)
    return text


def _mask_contacts(text: str) -> str:
    text = _EMAIL.sub("[e-mail]", text)
    for region in _PHONE_REGIONS:
        for phone in reversed(list(PhoneNumberMatcher(text, region))):
            if not _is_order(text, phone.start):
                digits = re.sub(r"\D", "", phone.raw_string)
                text = text[: phone.start] + _last_four(digits) + text[phone.end :]
    return text


def _is_card(number: str) -> bool:
    return number[0] in "23456" and luhn.is_valid(number)  # The payment networks' ranges.


def _is_order(text: str, start: int) -> bool:
    return bool(_CALLED_AN_ORDER.search(text[max(0, start - 30) : start]))


def _last_four(number: str) -> str:
    return "*" * (len(number) - 4) + number[-4:]
