"""Lists, plurals, numbers, dates and times as a locale says them.

Babel is imported by the first reply that needs it. It is slow beside a turn, so its answers are
cached.
"""

from collections.abc import Sequence
from datetime import date, time
from decimal import Decimal
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal

from nextact.dialogue.locales.sentences import wording_of

if TYPE_CHECKING:
    from babel import Locale

Conjunction = Literal["standard", "or"]

_KEPT = 2048
# Babel's arithmetic has 28 digits.
_MOST_DIGITS = 24
_UNAMBIGUOUS_DAYS = 300


@cache
def _babel(locale: str) -> "Locale":
    from babel import Locale

    return Locale.parse(wording_of(locale)["babel"])


def listed(locale: str, parts: Sequence[str], style: Conjunction = "standard") -> str:
    if len(parts) < 2:
        return "".join(parts)
    return _list_pattern(locale, style, len(parts)).format(*parts)


@lru_cache(_KEPT)
def _list_pattern(locale: str, style: Conjunction, length: int) -> str:
    from babel.lists import format_list

    return format_list(["{}"] * length, style, _babel(locale))


@lru_cache(_KEPT)
def plural_category(locale: str, number: str) -> str:
    is_number = number.replace(".", "", 1).isdecimal() and len(number) <= _MOST_DIGITS
    return _babel(locale).plural_form(Decimal(number)) if is_number else "other"


@lru_cache(_KEPT)
def spoken_number(locale: str, value: str, kind: Literal["bare", "amount", "money"]) -> str:
    """Of a canonical number. A bare one may be a year, so its thousands are not marked."""
    is_whole = "." not in value
    if len(value) > _MOST_DIGITS or (is_whole and (kind == "bare" or len(value) < 4)):
        return value
    from babel.numbers import format_decimal

    pattern = "0" if kind == "bare" else "#,##0" if is_whole or kind == "amount" else "#,##0.00"
    return format_decimal(Decimal(value), pattern, _babel(locale), decimal_quantization=False)


@lru_cache(_KEPT)
def spoken_date(locale: str, value: str, today: date | None) -> str:
    """With its weekday, so that a misheard date is noticed, and with its year unless it is near."""
    from babel.dates import format_date

    day = date.fromisoformat(value)
    is_near = today is not None and 0 <= (day - today).days < _UNAMBIGUOUS_DAYS
    pattern = wording_of(locale)["date" if is_near else "date_with_year"]
    return format_date(day, pattern, _babel(locale))


@lru_cache(_KEPT)
def spoken_time(locale: str, hour: int, minute: int) -> str:
    from babel.dates import format_time

    wording = wording_of(locale)
    pattern = wording["time" if minute else "time_on_the_hour"]
    named: str | None = wording["times"].get(f"{hour:02}:{minute:02}")
    return named or format_time(time(hour, minute), pattern, locale=_babel(locale))
