"""What each slot or detail of a domain is about, and which quantities it takes."""

import operator
import re
from collections.abc import Sequence
from functools import cached_property

from nextact.dialogue.domain.domain import Domain, Slot
from nextact.dialogue.domain.quantities import is_unit, number_in, unit_ratio
from nextact.dialogue.domain.weekdays import weekdays_of
from nextact.dialogue.domain.wishes import Order
from nextact.dialogue.state.acts import Item
from nextact.dialogue.state.conditions import MAX_LISTED
from nextact.reading.words.language import Language, words_of

_TESTS = {
    "=": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
}  # fmt: skip
_DIGITS = re.compile(r"[\d.,\s-]+")


def _unit_in(text: str) -> str:
    """The k of 6k is part of the number."""
    unit = _DIGITS.sub("", text).lower()
    return unit.removesuffix("k") if len(unit) == 1 or not unit[:1].isalpha() else unit


class Field:
    def __init__(self, domain: Domain, slot: Slot, language: Language, label: str) -> None:
        self.name = slot.name
        self.slot = slot
        self.label = label
        self.detail = domain.details.get(slot.name)
        self.is_searched = slot.searchable
        self.takes_conditions = domain.takes_conditions(slot)
        self.takes_wishes = slot.searchable or self.detail is not None
        self.yes_no = slot.vocabulary.yes_no if slot.vocabulary and self.takes_wishes else None
        # choice, number, time, date, weekday, text, person, phone or email
        self.type: str = self.detail.type if self.detail else slot.scale
        self.weekdays = _weekdays(slot, language) if self.takes_wishes else {}
        # Choices that are numbers, such as 8 GB and 16 GB, by their size.
        self.numbers = _numbers(slot) if self.takes_wishes and not slot.is_ordered else {}
        if self.weekdays:
            self.type = "weekday"
        elif self.numbers or self.type == "integer":
            self.type = "number"
        self.unit = _unit_in(slot.values[0]) if self.numbers else (slot.unit or "").lower()
        words = words_of(slot.name, slot.label, label, self.unit)
        words.add("date" if self.type == "weekday" else self.type)
        self.kinds = language.kinds_named(words)
        self._domain = domain
        self._is_money = self.unit in language.money_units or not self.unit
        self._money_units = language.money_units if "price" in self.kinds else frozenset()

    @property
    def answer_kind(self) -> str:
        """The kind of span that answers a question about it."""
        if self.yes_no:
            return "yesno"
        if self.type == "text" and "name" in self.kinds:
            return "person"
        if self.type in ("text", "choice") and self.kinds & {"from", "to", "address"}:
            return "place"
        if self.slot.ranges:
            return "value"
        if self.type == "number" and "people" in self.kinds:
            return "people"
        return {"choice": "value", "weekday": "date"}.get(self.type, self.type)

    def is_in(self, unit: str) -> bool:
        """Whether it takes amounts in this unit, as a price does in "quid" and grams do in "kg"."""
        if unit.removesuffix("s") == self.unit.removesuffix("s"):
            return bool(unit)
        if is_unit(self.unit) and is_unit(unit):
            ratio = unit_ratio(unit, self.unit)
            return ratio == 1 or bool(ratio and not self.numbers)
        return self._is_money and unit in self._money_units

    def items(self, bounds: Sequence[tuple[str, str]]) -> tuple[Item, ...]:
        """Of choices, those within the bounds. If none is, the turn warns of the bounds."""
        choices = (
            Item(self.name, value)
            for value, number in self.numbers.items()
            if all(_TESTS[op](number, float(limit)) for op, limit in bounds)
        )
        return tuple(choices) or tuple(Item(self.name, value, op) for op, value in bounds)

    def spans(self, values: Sequence[str]) -> bool:
        """Whether its quantities are of about this size."""
        if self.numbers or not self._ends:
            ends = list(self.numbers.values())
            return not ends or any(ends[0] <= float(value) <= ends[-1] for value in values)
        low, high = min(self._ends), max(self._ends)
        return any(low - abs(low) / 2 <= float(value) <= high + abs(high) for value in values)

    @cached_property
    def _ends(self) -> list[float]:
        if self.detail:
            return [float(self.detail.min or 0), float(self.detail.max)] if self.detail.max else []
        catalogue, slot, ends = self._domain.catalogue, self.slot, list[float | None]()
        for descending in (False, True):
            rows = catalogue.ordered(catalogue.matching({}), Order(slot.name, descending))
            if (row := next(rows, None)) is not None:
                ends += map(slot.measure, slot.quantities_in(catalogue.rows[row][slot.name]))
        return [end for end in ends if end is not None]


def _numbers(slot: Slot) -> dict[str, float]:
    if not 1 < len(slot.values) <= MAX_LISTED or (slot.vocabulary and slot.vocabulary.yes_no):
        return {}
    numbers = {value: number_in(value) for value in slot.values}
    if len(set(map(_unit_in, slot.values))) > 1 or None in numbers.values():
        return {}
    return dict(sorted(((v, n or 0.0) for v, n in numbers.items()), key=lambda each: each[1]))


def _weekdays(slot: Slot, language: Language) -> dict[int, str]:
    """A name for each day of the week, if the slot's values are all such days."""
    if not (own := weekdays_of(slot)):
        return {}
    names = language.values.weekdays
    return {names[name]: name for name in sorted(names, key=len)} | own
