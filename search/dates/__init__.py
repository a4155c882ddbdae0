"""The periods of time that a Chinese or English text names.

dateparser is not used: it returns instants, reads 上周二 as 上周, and finds two dates in "may I see
order 7731". A weekday on its own is left out here, since "周六收快递" names no one Saturday.
"""

from contextlib import suppress
from datetime import datetime, time
from typing import NamedTuple

from search.dates import chinese, english

__all__ = ["Period", "periods"]

_NARROW = str.maketrans("０１２３４５６７８９－／．", "0123456789-/.")


class Period(NamedTuple):
    start: datetime
    end: datetime  # The first moment after the period.
    span: tuple[int, int]  # Where the text names it.


def periods(text: str, now: datetime) -> list[Period]:
    """The whole days that `text` names, in the zone of `now` and in the order of the text."""
    text = text.translate(_NARROW)
    matches = [
        (match, resolve)
        for language in (chinese, english)
        if language.may_name_a_date(text)
        for pattern, resolve in language.RULES
        for match in pattern.finditer(text)
    ]
    matches.sort(key=lambda found: (found[0].start(), -found[0].end()))
    found, read = [], 0
    for match, resolve in matches:
        if match.start() < read:
            continue
        read = match.end()
        with suppress(ValueError, OverflowError):  # 30 February, or 9999 years ago.
            start, end = (
                datetime.combine(day, time.min, now.tzinfo) for day in resolve(match, now.date())
            )
            found.append(Period(start, end, match.span()))
    return found
