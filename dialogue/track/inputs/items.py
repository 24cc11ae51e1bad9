"""Putting what was said of a slot into the catalogue's terms, for every form of input."""

import re
from collections.abc import Callable, Sequence
from datetime import date

from nextact.dialogue.domain.domain import MAX_VALUE_LENGTH, Domain, Domains, Slot
from nextact.dialogue.domain.parsers.values import sure_value
from nextact.dialogue.domain.spelling import NOTHING, Vocabulary, fold
from nextact.dialogue.domain.wishes import DONTCARE, NAME, Order
from nextact.dialogue.errors import NextactError, Warnings, quoted, unknown_name
from nextact.dialogue.state.acts import OPERATORS, Item
from nextact.dialogue.state.conditions import DIRECTIONS, MAX_LISTED

_NO_VALUES = Vocabulary(())
_OPERATOR = re.compile(rf"\s*({'|'.join(OPERATORS)})")
_REFERENCE = re.compile(r"@([^\s.]+)\.(\S+)")

# From a domain and one of its slots to the values that a reference to them stands for.
Resolver = Callable[[Domain, str], Sequence[str]]


class UnresolvedError(NextactError):
    """A reference to a subtask that has no such value yet."""


class ItemReader:
    def __init__(
        self,
        warnings: Warnings,
        domains: Domains | None = None,
        resolve: Resolver = lambda domain, slot: (),
        today: date | None = None,
    ) -> None:
        self._today = today
        self._warnings = warnings
        self._domains = domains
        self._resolve = resolve

    def slot_of(self, item: Item, domain: Domain | None) -> Slot | None:
        """None if the item only names the domain, as `type="hotel"` does."""
        if domain and (slot := domain.find_slot(item.slot)):
            return slot
        if domain and (own := booking_slot(domain, item.slot)):
            raise _cannot_take(own, "a preference, as it is not searched by")
        noun_slot = domain.noun_slot if domain else "type"
        if item.slot == noun_slot or self._warnings.full or fold(item.slot) == noun_slot:
            return None
        raise domain.unknown_slot(item.slot) if domain else unknown_name("slot", item.slot, ())

    def read(self, item: Item, domain: Domain | None, bare: bool = True) -> Sequence[Item]:
        """Nothing if it says nothing, and an error if it is nonsense. With `bare`, a value that
        has no operator of its own takes its slot's."""
        name, text, op = item
        if not name:
            if text != DONTCARE and (text is None or _NO_VALUES.find(text) != DONTCARE):
                raise NextactError("invalid_item", f"The value {quoted(text)} has no slot.")
            return (Item("", DONTCARE),)
        if domain and name not in domain.slots:
            if name == domain.noun_slot:
                return ()
            if own := booking_slot(domain, name):
                return self._read_detail(own, text, op)
        slot = self.slot_of(item, domain)
        if domain is None or slot is None:
            return ()
        if slot.name == "type" and text and domain.is_introduced_by(name, text):
            return ()
        if text is not None and (bare or op != "="):
            slot = domain.searched_as(slot)
        if text is None or (
            slot.vocabulary is None and op == "=" and not text.startswith(("<", ">"))
        ):
            return (Item(slot.name, text, op),)
        if text[:1] in "<>!=@" or " | " in text:
            return self._read_compound(domain, slot, text, op, bare)
        return self._read_value(domain, slot, text, op, bare)

    def _read_detail(self, slot: Slot, text: str | None, op: str) -> Sequence[Item]:
        """A value that a detail cannot take is asked for again, so the booking checks it."""
        if text is None:
            return (Item(slot.name),)
        if len(text) > MAX_VALUE_LENGTH:
            detail = f"A value of {slot.name!r} is longer than {MAX_VALUE_LENGTH} characters."
            raise NextactError("value_too_long", detail)
        if not (slot.vocabulary and text in slot.values):
            if (meaning := _NO_VALUES.find(text)) == NOTHING:
                return ()
            text = meaning or self._values_behind(text)[0]
        return (Item(slot.name, text, op),)

    def _read_compound(
        self, domain: Domain, slot: Slot, text: str, op: str, bare: bool
    ) -> Sequence[Item]:
        """Such as `<20`, `>=10 & <20`, `greek | thai` or `@hotels.area`, unless a row has it."""
        if not text or (slot.vocabulary and slot.vocabulary.find(text) is not None):
            return self._read_value(domain, slot, text, op, bare)
        parts = [each for part in text.split(" & ") for each in part.split(" | ")]
        check_count(len(parts), slot)
        items: list[Item] = []
        for part in parts:
            own = _OPERATOR.match(part)
            if own and op != "=":
                raise _cannot_take(slot, f"two operators, as in {quoted(op + part)}")
            own_op, value = (own[1], part[own.end() :].strip()) if own else (op, part)
            for each in self._values_behind(value)[:MAX_LISTED]:
                items += self._read_value(domain, slot, each, own_op, bare and not own)
        return items

    def _values_behind(self, text: str) -> Sequence[str]:
        found = _REFERENCE.fullmatch(text)
        if not found or self._domains is None:
            return [text]
        other = self._domains.require(found[1])
        slot = other.find_any_slot(found[2])
        if slot is None:
            raise other.unknown_slot(found[2])
        if values := self._resolve(other, slot.name):
            return values
        detail = f"{quoted(text)} has no value yet, so the user is asked."
        raise UnresolvedError("unresolved_reference", detail)

    def _read_value(
        self, domain: Domain, slot: Slot, text: str, op: str, bare: bool
    ) -> Sequence[Item]:
        if op != "=" and not (domain.takes_conditions(slot) or (slot.name == NAME and op == "!=")):
            raise _cannot_take(slot, "a condition, as it is not searched by")
        if slot.is_ordered and not (slot.ranges or slot.canonical(text) or text == DONTCARE):
            # "Tomorrow" or "half past six pm", as a frontend's own model may give it.
            region = domain.wording.region
            text = (
                sure_value(slot.type, text, domain.locale, self._today, region, slot.unit) or text
            )
        if op == "=" and slot.is_ordered and (quantity := slot.canonical(text)):
            if bare and slot.means != "=":
                return (Item(slot.name, quantity, slot.means),)
            if not bare and slot.ranges:
                return Item(slot.name, quantity, ">="), Item(slot.name, quantity, "<=")
        if op == "!=" and slot.ranges and (quantity := slot.canonical(text)):
            return (Item(slot.name, quantity, op),)
        if op in ("=", "!="):
            value = domain.read_value(slot, text, self._warnings)
            if op == "!=" and value == DONTCARE:
                raise _cannot_take(slot, "!=dontcare")
            return () if value == NOTHING else (Item(slot.name, value, op),)
        if not slot.is_ordered:
            raise _cannot_take(slot, f"{quoted(op + text)}: it holds no numbers, times or dates")
        if (quantity := slot.canonical(text)) is None:
            raise _cannot_take(slot, f"{quoted(op + text)}: that is no {slot.scale}")
        return (Item(slot.name, quantity, op),)


def booking_slot(domain: Domain, name: str) -> Slot | None:
    slot = domain.find_any_slot(name) if domain.booking_slots else None
    return slot if slot and slot.name in domain.booking_slots else None


def read_transaction(domain: Domain, name: str) -> str:
    if found := domain.find_transaction(name):
        return found
    raise unknown_name(
        "transaction", name, [*domain.transactions, *domain.lookups], f"domain {domain.name!r}"
    )


def read_order(slot: Slot, direction: object) -> Order | None:
    """None for `dontcare`, which withdraws a preference."""
    if not slot.is_ordered:
        raise _cannot_take(slot, "a preference: it holds no numbers, times or dates")
    if isinstance(direction, str) and fold(direction) in DIRECTIONS:
        return Order(slot.numbers or slot.name, fold(direction) == DIRECTIONS[1])
    if isinstance(direction, str) and _NO_VALUES.find(direction) == DONTCARE:
        return None
    raise _cannot_take(slot, f"the preference {quoted(direction)}: say lowest or highest")


def check_count(count: int, slot: Slot) -> None:
    if count > MAX_LISTED:
        detail = f"A wish for {slot.name!r} has at most {MAX_LISTED} values."
        raise NextactError("over_limit", detail)


def _cannot_take(slot: Slot, what: str) -> NextactError:
    return NextactError("invalid_condition", f"The slot {slot.name!r} cannot take {what}.")
