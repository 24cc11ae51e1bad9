"""Columns of prices and measures, rewritten as plain numbers with one unit."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from nextact.dialogue.domain.digits import (
    AMBIGUOUS,
    DIGITS,
    marks_shown,
    readings_of,
    unambiguous,
    value_of,
)
from nextact.dialogue.domain.quantities import unit_ratio
from nextact.dialogue.domain.spelling import fold
from nextact.dialogue.errors import NextactError
from nextact.importer.raw import some
from nextact.importer.words import is_a, mentions

# A column is numeric if this share of its cells is one number. Prices and stock have more excuses.
_NUMERIC_SHARE, _PRICED_SHARE = 0.9, 0.6
_QUANTITY = re.compile(
    r"(?P<before>[^\d\s.,+-]{1,4}+\.?)?+ ?"
    rf"(?P<digits>{DIGITS})"
    r"(?:[.,/][-\u2013]{1,2})?+(?P<thousand>[kK]\b)?+ ?(?P<after>/ ?(?:5|10|20|100)|[^\d]{0,16})"
)
_CENTS_LAST = re.compile(r"(\d+)€(\d\d)")
# These are names made of digits. Nobody wants a low postcode.
_DIGIT_LABEL = re.compile(r"0\d|[\d ]{9,}$")
_LENGTH_OF_TIME = re.compile(
    r"(?:(\d+(?:[.,]\d+)?) ?([^\W\d]+\.?|:) ?)?(?:(\d+)(?::00)? ?([^\W\d]*)\.?)?"
)
# Those who write these part thousands with a comma.
_POINT_CURRENCIES = re.compile(
    r"[£¥₹₩円元]|^(?:US|[ACS])?\$|^(?:GBP|USD|INR|JPY|Rs)$", re.IGNORECASE
)


class Numbers(NamedTuple):
    # Each text as a plain number. One that is no number stays as it is.
    plain: dict[str, str]
    unit: str
    is_price: bool


class Decimals(NamedTuple):
    """What is known of the decimal mark before a column is looked at."""

    stated: str | None
    elsewhere: str | None


class _Quantity(NamedTuple):
    digits: str
    unit: str
    factor: int = 1
    # Whether letters stand before the digits.
    leads: bool = False


def usual_decimal_mark(cells: Iterable[str]) -> str | None:
    marks = marks_shown(filter(_quantity, cells))
    return next(iter(marks)) if len(marks) == 1 else None


@lru_cache(maxsize=4096)
def amount_in(cell: str) -> float | None:
    """What a cell would be as a price. It is rough, and only for comparing the cells of a row."""
    found = _quantity(cell)
    if not found or (found.unit and not _currency(found.unit)) or _is_label(found.digits, True):
        return 0 if is_a("free", cell) else None
    return float(_plain(found, "," if "." in found.digits else "."))


def read_numbers(
    header: str, texts: Mapping[str, int], decimals: Decimals, notes: list[str]
) -> Numbers | None:
    if minutes := _minutes(header, texts):
        return Numbers(minutes, "min", False)
    found = {text: each for text in texts if (each := _quantity(text))}
    units, unit_above = {each.unit for each in found.values()}, unit_of(header)
    is_price = mentions("price", header) or any(map(is_money, (*units, unit_above)))
    currencies = set(map(_currency, units)) - {""} if is_price else set()
    if is_price:
        found |= {text: _Quantity("0", "") for text in texts if is_a("free", text)}
    elif any(each.leads for each in found.values()):
        return None
    counted = sum(texts.values()) - texts.get("NA", 0)
    share = _PRICED_SHARE if is_price or is_a("stock", header) else _NUMERIC_SHARE
    if not found or sum(texts[text] for text in found) < share * counted:
        return None
    if any(_is_label(each.digits, is_price) for each in found.values()):
        return None
    if len(set(map(fold, currencies))) > 1:
        notes.append(f"{header!r} mixes {some(sorted(currencies))}, so it stays text.")
        return None
    unit = min(currencies, default=None) or _one_unit(header, found, notes)
    if unit is None:
        return None
    unit = "min" if unit == "'" and mentions("duration", header) else unit
    if currencies and len({each.partition("/")[2] for each in units}) > 1:
        notes.append(f"{header!r} has prices in {some(sorted(units))}. Only the amounts were kept.")
    digits = [each.digits for each in found.values()]
    mark = _decimal_mark(header, digits, unit or unit_above, decimals, notes)
    plain = {text: _plain(found[text], mark) if text in found else text for text in texts}
    if others := [text for text in texts if text not in found and text != "NA"]:
        notes.append(f"In {header!r}, these are no numbers: {some(others)}.")
    # Among numbers, this can only mean a blank.
    return Numbers(plain | {"NA": ""}, unit or unit_above, is_price)


def _quantity(text: str) -> _Quantity | None:
    found = _QUANTITY.fullmatch(_CENTS_LAST.sub(r"\1,\2€", text.replace("\u2019", "'")))
    if not found or (found["before"] and not _currency(found["before"])):
        return None
    unit = " ".join(filter(None, found.group("before", "after")))
    if found["thousand"] and _currency(unit):
        return _Quantity(found["digits"], unit, 1000)
    # With no currency, 5k may be a distance and 4K a screen.
    return _Quantity(found["digits"], (found["thousand"] or "") + unit, leads=bool(found["before"]))


@lru_cache(maxsize=1024)
def _currency(unit: str) -> str:
    """Of "€/kg", it is "€"."""
    first = re.split(r"[ /]", unit)[0].rstrip("*.")
    if any(unicodedata.category(each) == "Sc" for each in first):
        return first.upper()
    return first if is_a("currency", first) else ""


def is_money(unit: str) -> bool:
    """ "Rm 12" may be a room, and "12 ft" a length."""
    currency = _currency(unit)
    return len(currency) > 2 or (bool(currency) and not (currency.isascii() and currency.isalpha()))


def unit_of(header: str) -> str:
    """As in "Length (km)" and "Preis €"."""
    if bracketed := re.search(r"[(\[](?:in )?([^\d()\[\]]{1,8})[)\]]$", header):
        return bracketed[1]
    return next((_currency(word) for word in re.split(r"[\s_]", header) if is_money(word)), "")


def _is_label(digits: str, is_price: bool) -> bool:
    """A code, a phone number, a date or a version."""
    return value_of(digits) is None or (not is_price and bool(_DIGIT_LABEL.match(digits)))


def _one_unit(header: str, found: dict[str, _Quantity], notes: list[str]) -> str | None:
    """Brings 1 kg and 500 g to the same unit. None if that cannot be done: 2 kg and 3 lbs."""
    spellings = Counter(each.unit for each in found.values() if each.unit)
    units = {fold(unit).replace(" ", "") for unit in spellings}
    if len({unit.removesuffix("s") for unit in units}) <= 1:
        return spellings.most_common(1)[0][0] if spellings else ""
    sizes = {unit: unit_ratio(fold(unit), min(units)) or 0 for unit in spellings}
    if not all(sizes.values()) or spellings.total() < len(found):
        return None
    smallest = min(sizes, key=sizes.__getitem__)
    for text, each in found.items():
        found[text] = each._replace(factor=sizes[each.unit] // sizes[smallest])
    notes.append(f"{header!r} has several units. All are now in {smallest}.")
    return smallest


def _minutes(header: str, texts: Mapping[str, int]) -> dict[str, str] | None:
    """For lengths of time in which hours and minutes mix: `45 min`, `1 h 15`, `1:30`."""
    minutes, kinds = {}, set()
    for text in texts:
        found = _LENGTH_OF_TIME.fullmatch(text.lower())
        if not found:
            return None
        hours, word, rest, last_word = found.groups("")
        if is_a("minutes", word) and not rest:
            hours, rest, last_word = "", hours, word
        if hours and not (is_a("hours", word) or (word == ":" and mentions("duration", header))):
            return None
        if not (is_a("minutes", last_word) or (hours and not last_word)):
            return None
        kinds |= {kind for kind, part in (("h", hours), ("min", rest)) if part}
        count = 60 * float(hours.replace(",", ".") or 0) + float(rest.replace(",", ".") or 0)
        minutes[text] = f"{count:g}"
    return minutes if len(kinds) == 2 else None


def _decimal_mark(
    header: str, numbers: list[str], unit: str, known: Decimals, notes: list[str]
) -> str:
    """The mark for numbers such as 1.050, which do not show it themselves. It is never guessed."""
    shown, unsure = marks_shown(numbers), AMBIGUOUS.search("\n".join(numbers))
    if len(shown) == 2:
        notes.append(f"{header!r} has both {shown[',']} and {shown['.']}. Each is a decimal.")
    if known.stated or not unsure:
        return known.stated or "."
    if len(shown) == 1:
        return next(iter(shown))
    is_usual = unsure[1] == "," and _POINT_CURRENCIES.search(unit)
    if not shown and (mark := "." if is_usual else known.elsewhere):
        return mark
    small, large = readings_of(unsure)
    own, other = ("point", "comma") if unsure[1] == "." else ("comma", "point")
    raise NextactError(
        "invalid_catalogue",
        f"In the column {header!r}, {unsure[0]} is ambiguous: it can be read in two ways. Give "
        f"--decimal {own} if it is {small}, or --decimal {other} if it is {large}.",
    )


def _plain(quantity: _Quantity, usual_mark: str) -> str:
    number = value_of(quantity.digits, usual_mark)
    assert number is not None
    is_as_typed = quantity.factor == 1 and number.as_tuple().exponent in (0, -1, -2, -3)
    return unambiguous(f"{number if is_as_typed else (number * quantity.factor).normalize():f}")
