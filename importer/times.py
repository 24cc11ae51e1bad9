"""Columns of clock times and of dates, rewritten as `HH:MM` and `YYYY-MM-DD`."""

import datetime
import re
from collections.abc import Mapping

from nextact.dialogue.domain.quantities import DateOrder, canonical, date_in
from nextact.importer.words import is_a, mentions, spoken_words

_ENOUGH = 0.8
_CLOCK = re.compile(r"(\d\d?)(?:([:.hu])(\d\d)(?::00)?)? ?(?:([ap])\.? ?m\.?|([^\W\d].{0,7}))?")
_FOUR_DIGITS = re.compile(r"(?:[01]\d|2[0-4])[0-5]\d")
_EARLY_TIME = re.compile(r"0[1-9]\.[0-5]\d")
_NAMED_TIMES = {"noon": "12:00", "midday": "12:00", "midnight": "24:00"}
_LAST_HOUR = 29
# A spreadsheet counts days from here. These counts fall between 1954 and 2064.
_DAY_ZERO = datetime.date(1899, 12, 30)
_SERIAL = re.compile(r"([2-5]\d{4})(?:[.,]0+)?")
_DAY_FRACTION = re.compile(r"0[.,]\d+")


def clock_time(text: str, expected: bool) -> str | None:
    """`18.30` and `18h` are times only where one is expected."""
    text = text.lower()
    found = _CLOCK.fullmatch(text)
    if not found:
        return _NAMED_TIMES.get(text)
    hour, mark, minute, half, word = found.groups()
    if (word and not is_a("oclock", word)) or int(hour) > _LAST_HOUR:
        return None
    if not (half or mark == ":" or (expected and (mark or word))):
        return None
    return canonical("time", f"{hour}:{minute or '00'}" + (f"{half}m" if half else ""))


def read_times(header: str, texts: Mapping[str, int], notes: list[str]) -> dict[str, str] | None:
    if mentions("duration", header) or mentions("price", header):
        return None
    # No amount is written as 06.45.
    expected = mentions("time", header) or any(map(_EARLY_TIME.fullmatch, texts))
    if is_a("time", header) and all(map(_DAY_FRACTION.fullmatch, texts)):
        notes.append(f"{header!r} was read as a spreadsheet's times, which are shares of a day.")
        minutes = {text: round(float(text.replace(",", ".")) * 1440) for text in texts}
        return {text: f"{count // 60:02}:{count % 60:02}" for text, count in minutes.items()}
    # The zero before an early hour tells a timetable's 0715 from a year or an amount.
    four_digits = {text: f"{text[:2]}:{text[2:]}" for text in texts if _FOUR_DIGITS.fullmatch(text)}
    is_clock = expected and all(is_a("time", word) for word in spoken_words(header))
    if is_clock and any(text[0] == "0" for text in four_digits):
        return _if_most({text: four_digits.get(text) for text in texts}, texts)
    return _if_most({text: clock_time(text, expected) for text in texts}, texts)


def read_dates(
    header: str, texts: Mapping[str, int], order: DateOrder | None, notes: list[str]
) -> dict[str, str] | None:
    expected = mentions("date", header)
    if expected and any(map(_SERIAL.fullmatch, texts)):
        dates = _if_most({text: _serial(text) or date_in(text, "dmy") for text in texts}, texts)
        if dates:
            first = next(filter(_SERIAL.fullmatch, texts))
            notes.append(f"{header!r} counts days as spreadsheets do: {first} is {dates[first]}.")
        return dates
    if not expected and not any(re.search(r"\d{4}", text) for text in texts):
        return None
    day_first, month_first = (
        {text: date_in(text, each) for text in texts}
        for each in ((order,) * 2 if order else _ORDERS)
    )
    readable = [sum(map(bool, each.values())) for each in (day_first, month_first)]
    dates = _if_most(day_first if readable[0] >= readable[1] else month_first, texts)
    if dates and readable[0] == readable[1] and day_first != month_first:
        text = next(text for text in texts if day_first[text] != month_first[text])
        notes.append(
            f"In {header!r}, {text} may have the day or the month first, so it stays text. "
            "Settle it with --dates dmy or --dates mdy."
        )
        return None
    return dates


_ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy")


def _serial(text: str) -> str | None:
    found = _SERIAL.fullmatch(text)
    return (_DAY_ZERO + datetime.timedelta(int(found[1]))).isoformat() if found else None


def _if_most(found: Mapping[str, str | None], texts: Mapping[str, int]) -> dict[str, str] | None:
    """The few cells that are something else, such as "tbc", stay as they are."""
    read = sum(count for text, count in texts.items() if found[text])
    if not read or read < _ENOUGH * sum(texts.values()):
        return None
    return {text: found[text] or text for text in texts}
