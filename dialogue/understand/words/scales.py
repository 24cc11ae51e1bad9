"""What a quantity or a superlative asks of a slot whose values have an order."""

import operator
import re
from collections.abc import Sequence
from functools import cached_property
from itertools import product
from weakref import WeakKeyDictionary

from nextact.dialogue.domain.domain import Domain, Slot
from nextact.dialogue.domain.quantities import canonical, is_unit, number_in
from nextact.dialogue.domain.wishes import Order
from nextact.dialogue.state.acts import Item
from nextact.dialogue.state.conditions import DIRECTIONS, MAX_LISTED
from nextact.dialogue.understand.words import english
from nextact.dialogue.understand.words.comparisons import Amount
from nextact.dialogue.understand.words.lexicon import lexicon_of

_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_DIGITS = re.compile(r"[\d.,\s-]+")
_HOUR = re.compile(r"\d\d?")


def unit_in(text: str) -> str:
    """The k of 6k is part of the number."""
    unit = _DIGITS.sub("", text).lower()
    return unit.removesuffix("k") if len(unit) == 1 or not unit[:1].isalpha() else unit


class Scale:
    """A slot whose values have an order: a typed one, or a few choices such as 8 GB and 16 GB."""

    def __init__(self, domain: Domain, slot: Slot) -> None:
        self.slot = slot
        self.topic = lexicon_of(domain).topics[slot.name]
        if slot.scale in ("time", "date"):
            self.topic |= {slot.scale}
        self.unit = (slot.unit or "").lower() if slot.is_ordered else unit_in(slot.values[0])
        self._ends = _ends_of(domain, slot) if slot.is_ordered else []

    @cached_property
    def _numbers(self) -> dict[str, float]:
        numbers = sorted((number_in(value) or 0.0, value) for value in self.slot.values)
        return {value: number for number, value in numbers}

    def is_in(self, unit: str) -> bool:
        if unit.removesuffix("s") == self.unit.removesuffix("s"):
            return bool(unit)
        if is_unit(self.unit):
            return is_unit(unit) and canonical("number", f"1 {unit}", self.unit) is not None
        return unit in english.MONEY and bool(self.topic & english.MONEY)

    def spans(self, readings: Sequence[tuple[Item, ...]]) -> bool:
        """Whether the catalogue's quantities are of about this size."""
        ends = self._ends if self.slot.is_ordered else list(self._numbers.values())
        said = [self.slot.measure(item.value or "") for items in readings for item in items]
        if self.slot.scale in ("time", "date") or not ends:
            return True
        low, high = min(ends), max(ends)
        return any(n is None or low - abs(low) / 2 <= n <= high + abs(high) for n in said)

    def readings(self, amount: Amount, unit: str) -> list[tuple[Item, ...]]:
        """Nothing if the slot cannot take it, and two for "after 6", which is 06:00 or 18:00."""
        name, ops = self.slot.name, [op for op, _ in amount.parts]
        options = [self._quantities(text, unit, amount) for _, text in amount.parts]
        found = list(product(*options))
        if len(ops) == 2 and self.slot.scale == "time":
            # "Between 6 and 8 pm" is the shortest such stretch.
            found = list({high: (low, high) for low, high in found if low < high}.values())
        elif len(ops) == 2 and self.slot.scale != "date":
            found = [tuple(sorted(pair, key=float)) for pair in found]
        bounds = [tuple(map(Item, [name] * len(ops), values, ops)) for values in found]
        return bounds if self.slot.is_ordered else list(map(self._as_choices, bounds))

    def _quantities(self, text: str, unit: str, amount: Amount) -> list[str]:
        if self.slot.scale in ("time", "date"):
            # "Under 10" is no time of day, but "before 10" and "10 or later" may be.
            is_of_size = amount.words[0] < amount.numbers[0] and amount.is_bound
            is_when = amount.is_moment or amount.topic == english.WHEN or len(amount.parts) == 2
            if is_unit(unit) or (is_of_size and not is_when):
                return []
            if self.slot.scale == "time" and _HOUR.fullmatch(text) and int(text) < 24:
                hours = [int(text) % 12, int(text) % 12 + 12] if 0 < int(text) < 12 else [int(text)]
                return [f"{hour:02}:00" for hour in hours]
            value = self.slot.canonical(text.replace(" ,", ","))
        elif amount.is_moment:
            return []
        else:
            value = canonical("number", text if unit_in(text) else f"{text} {unit}", self.unit)
        return [] if value is None else [value]

    def _as_choices(self, bounds: tuple[Item, ...]) -> tuple[Item, ...]:
        """If none is left, the bounds stay, and the turn warns that the slot takes none."""
        choices = (
            Item(self.slot.name, value)
            for value, number in self._numbers.items()
            if all(_TESTS[op](number, float(limit or 0)) for _, limit, op in bounds)
        )
        return tuple(choices) or bounds

    def extreme(self, phrase: str) -> Item:
        direction, _ = english.EXTREMES[phrase]
        if phrase in english.JUDGEMENTS and self.topic & english.MONEY:
            direction = DIRECTIONS[direction == DIRECTIONS[0]]
        return Item(self.slot.name, direction)


def _ends_of(domain: Domain, slot: Slot) -> list[float]:
    catalogue, ends = domain.catalogue, list[float | None]()
    for descending in (False, True):
        row = next(catalogue.ordered(catalogue.matching({}), Order(slot.name, descending)), None)
        if row is not None:
            ends += map(slot.measure, slot.quantities_in(catalogue.rows[row][slot.name]))
    return [end for end in ends if end is not None]


def _has_numbers_as_choices(slot: Slot) -> bool:
    if not slot.searchable or not 1 < len(slot.values) <= MAX_LISTED:
        return False
    units = set(map(unit_in, slot.values))
    return len(units) == 1 and all(number_in(value) is not None for value in slot.values)


_scales: WeakKeyDictionary[Domain, dict[str, Scale]] = WeakKeyDictionary()


def scales_of(domain: Domain) -> dict[str, Scale]:
    if domain not in _scales:
        slots = [s for s in domain.slots.values() if s.is_ordered or _has_numbers_as_choices(s)]
        _scales[domain] = {slot.name: Scale(domain, slot) for slot in slots}
    return _scales[domain]
