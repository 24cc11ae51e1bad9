"""A slot whose values are days of the week, and the days on which it lets a row be booked."""

from collections.abc import Iterable, Mapping
from datetime import date
from functools import cache
from typing import NamedTuple

from nextact.dialogue.domain.parsers.words import listed
from nextact.dialogue.domain.slots import Slot
from nextact.dialogue.domain.spelling import fold
from nextact.dialogue.locales import LOCALES, load_locale


@cache
def _numbers() -> Mapping[str, int]:
    """Of each day's names in every language. Monday is 0. Babel's would be slow to import."""
    weeks = (listed(load_locale(each)["values"]["weekdays"]) for each in LOCALES)
    return {name: n for week in weeks for n, names in enumerate(week) for name in names.split()}


def weekdays_of(slot: Slot) -> dict[int, str]:
    """Its values by the number of their day. It is empty unless they are all days of the week."""
    if not slot.values or not all(fold(value) in _numbers() for value in slot.values):
        return {}
    return {_numbers()[fold(value)]: value for value in slot.values}


class Week(NamedTuple):
    """A search slot of weekdays, and the date detail that must agree with it."""

    slot: Slot
    detail: str
    # Whether a cell lists the days off, as under "Closed on".
    lists_days_off: bool

    def allows(self, cell: str, day: str) -> bool:
        """Whether a row with this cell can be booked for this date. A blank allows any."""
        days = {_numbers().get(fold(value)) for value in self.slot.facet(cell)} - {None}
        return not days or (date.fromisoformat(day).weekday() in days) != self.lists_days_off


def week_of(search_slots: Iterable[Slot], detail: str) -> Week | None:
    if (slot := next(filter(weekdays_of, search_slots), None)) is None:
        return None
    closed = {word for each in LOCALES for word in listed(load_locale(each)["values"]["closed"])}
    words = fold(f"{slot.name} {slot.label}").replace("_", " ").split()
    return Week(slot, detail, not closed.isdisjoint(words))
