"""A slot whose values are days of the week, and the days on which it lets a row be booked."""

import re
from collections.abc import Mapping, Sequence
from datetime import date
from functools import cache, lru_cache
from typing import NamedTuple

from nextact.dialogue.domain.parsers.words import listed
from nextact.dialogue.domain.slots import Slot, split_cell
from nextact.dialogue.domain.spelling import fold
from nextact.dialogue.locales import LOCALES, load_locale

_WHOLE_WEEK = frozenset(range(7))
_GROUPS = {"daily": range(7), "weekdays": range(5), "weekends": range(5, 7), "never": range(0)}
_LIST_MARK = re.compile(r"[,;|/&]")
_DASH = re.compile(r"\s*[-\u2013]\s*")


@cache
def _numbers() -> Mapping[str, int]:
    """Of each day's names in every language. Monday is 0. Babel's would be slow to import."""
    weeks = (listed(load_locale(each)["values"]["weekdays"]) for each in LOCALES)
    return {name: n for week in weeks for n, names in enumerate(week) for name in names.split()}


@cache
def _groups() -> Mapping[str, range]:
    tables = (load_locale(each)["values"]["day_groups"] for each in LOCALES)
    return {w: _GROUPS[key] for own in tables for key, words in own.items() for w in listed(words)}


@lru_cache(maxsize=1024)
def days_in(text: str) -> frozenset[int] | None:
    """Of "Friday", "Mon-Fri", "Daily" or "Never". None if it is nothing like those."""
    if (group := _groups().get(fold(text))) is not None:
        return frozenset(group)
    names = _DASH.split(text.strip(), 1)
    first, last = (_numbers().get(fold(name)) for name in (names[0], names[-1]))
    if first is None or last is None:
        return None
    return frozenset((first + step) % 7 for step in range((last - first) % 7 + 1))


def weekdays_of(slot: Slot) -> dict[int, str]:
    """Its values by the number of their day. Without `weekdays`, they must all be such days."""
    if not (slot.weekdays or all(fold(value) in _numbers() for value in slot.values)):
        return {}
    return {_numbers()[fold(value)]: value for value in slot.values if fold(value) in _numbers()}


class Week(NamedTuple):
    """A slot that has the key `weekdays`, and the date details that must agree with it."""

    slot: Slot
    # For each transaction that has any.
    dates: Mapping[str, Sequence[str]]
    # Whether a wish for a day finds all the rows that are open on it. It would miss a "Daily".
    finds_rows: bool

    @property
    def detail(self) -> str:
        """The date that a weekday is taken for, unless another was asked for."""
        return next(iter(self.dates.values()))[0]

    @property
    def lists_days_off(self) -> bool:
        return self.slot.weekdays == "closed"

    def parts(self, cell: str) -> list[str]:
        entries = split_cell(cell, self.slot.separator)
        return [part for each in entries for part in map(str.strip, _LIST_MARK.split(each)) if part]

    def open_days(self, cell: str) -> frozenset[int]:
        """A blank rules no day out, and nor do words such as "by arrangement"."""
        read = [days_in(part) for part in self.parts(cell)]
        days = frozenset[int]().union(*filter(None, read))
        if self.lists_days_off:
            return _WHOLE_WEEK - days
        return days if read and None not in read else _WHOLE_WEEK

    def allows(self, cell: str, day: str) -> bool:
        """Whether a row with this cell can be booked for this date."""
        return date.fromisoformat(day).weekday() in self.open_days(cell)


def week_of(slot: Slot, dates: Mapping[str, Sequence[str]]) -> Week:
    """A stay that must begin on a Friday may end on any day, but not on one that is closed."""
    most = None if slot.weekdays == "closed" else 1
    lists_singly = max((len(days_in(value) or ()) for value in slot.values), default=0) == 1
    finds_rows = slot.weekdays == "open" and lists_singly and bool(weekdays_of(slot))
    return Week(slot, {name: own[:most] for name, own in dates.items()}, finds_rows)
