"""Numbers, times and dates: the one spelling of each, and its place on a scale."""

import re
from collections.abc import Callable
from datetime import date
from decimal import Context
from fractions import Fraction
from typing import Literal

from nextact.dialogue.domain.digits import DIGITS, in_usual_digits, value_of

SlotType = Literal["choice", "number", "time", "date"]

_ONE_NUMBER = re.compile(rf"([^\d.-]{{0,4}}+)({DIGITS})([kK]\b)?(\D*+)")
# Most cells are like this, and need none of the other patterns.
_PLAIN_NUMBER = re.compile(r"([£$€]?)((?:0|[1-9][0-9]{0,12})(?:\.[0-9]{1,15})?)")
_MINUS_SIGNS = str.maketrans("\u2212\u2013\u00a0\u202f", "--  ")
_SIGN_BEFORE_CURRENCY = re.compile(r"^-([£$€¥₹])")
# Beside one of these, the digits are not what is meant.
_QUALIFIER = re.compile(
    r"[<>≤≥≠!~±½¼¾²³](?<![^\W\d][²³])|(?<=.)\+|\b(?:under|over|below|above|less|more|fewer|most"
    r"|least|max|min(?= ?\d)|up|^ab|^da|not|no(?= )|half|hundred|thousand|million|billion)\b"
)
_LONGEST = 60
# As many digits as a float keeps.
_ROUNDING = Context(prec=15)
# Each kind of measure, with the spellings of its units and their sizes. "Pounds" is both money
# and weight, and "m" both metres and minutes.
_MEASURES_IN_UNITS: list[dict[str, int]] = [
    {"mg": 1, "g gr gram grams": 1000, "kg kilo kilos kilogram kilograms": 1_000_000},
    {"oz ounce ounces": 1, "lb lbs pound pounds": 16},
    {"ml": 1, "cl": 10, "dl": 100, "l litre litres liter liters": 1000},
    {"mm": 1, "cm": 10, "m metre metres meter meters": 1000, "km": 1_000_000},
    {"inch inches": 1, "ft foot feet": 12},
    {"mb": 1, "gb": 1000, "tb": 1_000_000},
    {"sec second seconds": 1, "min mins minute minutes": 60, "h hr hrs hour hours": 3600},
    *({spellings: 1} for spellings in (
        "£ gbp pound pounds quid", "$ usd dollar dollars", "€ eur euro euros", "¥ jpy yen",
        "₹ inr rupee rupees", "p pence", "¢ cent cents", "mi mile miles",
        "m min mins minute minutes", "day days", "week weeks", "month months", "year years",
    )),
]  # fmt: skip
_SIZES = [
    {unit: size for spellings, size in units.items() for unit in spellings.split()}
    for units in _MEASURES_IN_UNITS
]
_KNOWN_UNITS = frozenset[str]().union(*_SIZES)
_UNIT = re.compile(r"[^\W\d]+|[£$€¥₹¢]")

_TIME = re.compile(r"(\d\d?)(?:[:.h]([0-5]\d)(?::[0-5]\d)?)? ?(?:([ap])\.? ?m\.?)?")
# A timetable's day runs on past midnight.
_HOURS_IN_A_TIMETABLE = 48
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    spelling: number
    for number, month in enumerate(_MONTHS.split(), start=1)
    for spelling in (month, month[:3], month[:4])
}
_MONTH_NUMBERS |= {str(number).zfill(width): number for number in range(1, 13) for width in (1, 2)}
_DAY, _MONTH, _YEAR = r"(?P<d>\d\d?)(?:st|nd|rd|th)?", r"(?P<m>[a-z]+)\.?", r"(?P<y>\d{4})"
# Not 03/04/2026, which is March in one country and April in the next.
_DATES = [
    re.compile(rf"{_YEAR}[-/.](?P<m>\d\d?)[-/.]{_DAY}(?:[t ]00:00(?::00)?)?"),
    re.compile(rf"{_DAY}\.(?P<m>\d\d?)\.{_YEAR}"),
    re.compile(rf"{_DAY}[ -]{_MONTH},?[ -]{_YEAR}"),
    re.compile(rf"{_MONTH}[ -]{_DAY},? {_YEAR}"),
]
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)")
DateOrder = Literal["dmy", "mdy"]


def number_in(text: str) -> float | None:
    """The one number in a text such as `13.5`, `$1,500`, `6k` or `£40 a night`, but not `<20`."""
    number = _number(text, None)
    return None if number is None else float(number)


def canonical(kind: SlotType, text: str, unit: str | None = None) -> str | None:
    """`£20.00` is `20`, and `6:30 PM` is `18:30`. None if the text is no such quantity."""
    if kind == "choice" or len(text) > _LONGEST:
        return None
    plain = _PLAIN_NUMBER.fullmatch(text) if kind == "number" else None
    if plain and (unit is None or plain[1] in ("", unit)):
        return plain[2].rstrip("0").rstrip(".") if "." in text else plain[2]
    text = " ".join(text.lower().split())
    if kind != "number":
        return _time(text) if kind == "time" else date_in(text)
    return _number(in_usual_digits(text), unit)


def is_unit(word: str) -> bool:
    return word in _KNOWN_UNITS


def unit_ratio(unit: str, other: str) -> Fraction | None:
    """How many of the other make one of this unit. None if they measure different things."""
    both = (Fraction(own[unit], own[other]) for own in _SIZES if unit in own and other in own)
    return next(both, None)


def measure(kind: SlotType, value: str) -> float:
    """Of a canonical value: the number itself, minutes since midnight, or a count of days."""
    return _MEASURES[kind](value)


def _number(text: str, unit: str | None) -> str | None:
    text = _SIGN_BEFORE_CURRENCY.sub(r"\1-", text.translate(_MINUS_SIGNS))
    found = _ONE_NUMBER.fullmatch(text)
    if not found or _QUALIFIER.search(text.lower()):
        return None
    number = value_of(found[2])
    # Said aloud, "2 100" may well be two numbers.
    if number is None or (" " in found[2] and found[2].replace(" ", "").isdecimal()):
        return None
    # 500 g is 0.5 in a column of kilograms. Words that are no known unit do not count.
    said = next(iter(_UNIT.findall(f"{found[1]} {found[4]}")), "")
    if unit and is_unit(said) and is_unit(unit.lower()):
        if (ratio := unit_ratio(said, unit.lower())) is None:
            return None
        number = _ROUNDING.divide(number * ratio.numerator, ratio.denominator)
    return f"{(number * (1000 if found[3] else 1)).normalize():f}" if number else "0"


def _time(text: str) -> str | None:
    found = _TIME.fullmatch("12:00" if text in ("noon", "midday") else text)
    if not found or not (found[2] or found[3]):
        return None
    hour = int(found[1])
    if found[3]:
        if not 1 <= hour <= 12:
            return None
        hour = hour % 12 + 12 * (found[3] == "p")
    return f"{hour:02}:{int(found[2] or 0):02}" if hour < _HOURS_IN_A_TIMETABLE else None


def date_in(text: str, order: DateOrder | None = None) -> str | None:
    """A date that is written with its year. Only with an `order` is 03/04/26 one."""
    if order and (short := _YEAR_LAST.fullmatch(text)):
        # Nobody who writes dates with dots puts the month first.
        day, month = short.group(3, 1) if order == "mdy" and short[2] != "." else short.group(1, 3)
        century = "" if len(short[4]) > 2 else "20" if short[4] < "69" else "19"
        text = f"{century}{short[4]}-{month}-{day}"
    found = next(filter(None, (form.fullmatch(text.lower()) for form in _DATES)), None)
    if not found:
        return None
    try:
        return date(int(found["y"]), _MONTH_NUMBERS[found["m"]], int(found["d"])).isoformat()
    except (KeyError, ValueError):
        return None


_MEASURES: dict[str, Callable[[str], float]] = {
    "number": float,
    "time": lambda value: 60.0 * int(value[:2]) + int(value[3:]),
    "date": lambda value: float(date.fromisoformat(value).toordinal()),
}
