"""Mishearing a user who books: a detail, a yes or a no, or what is to be done."""

from collections.abc import Mapping
from random import Random

from nextact.dialogue.domain.domain import Domain, Slot
from nextact.dialogue.domain.wishes import DONTCARE
from nextact.dialogue.state.acts import Act, Item
from nextact.simulator.agenda.bookings.values import Values
from nextact.simulator.agenda.corruption import Neighbours
from nextact.simulator.agenda.wishes.mishearing import WishCorrupter, another_quantity

_OPPOSITE = {"affirm": "negate", "negate": "affirm"}
_DEEDS = ("begin", "change", "cancel")
# Of a wrong type: a yes for a no or the reverse, one deed for another, and a deed for no deed.
_OPPOSITE_CHANCE, _OTHER_DEED_CHANCE, _STRAY_DEED_CHANCE = 0.4, 0.4, 0.1
_SCALES = {kind: Slot(kind, kind, type=kind) for kind in ("number", "time", "date")}


class BookingCorrupter(WishCorrupter):
    def __init__(self, domain: Domain, values: Mapping[str, Values]) -> None:
        super().__init__(domain)
        self.details = values
        self._transactions = tuple(domain.transactions)
        self._near_words = {name: Neighbours(own.words) for name, own in values.items()}
        facts = [fact for own in domain.transactions.values() for fact in own.gives]
        self._know_slots([*(domain.slots if domain.has_catalogue else ()), *values, *facts])

    def corruptions(self, act: Act, count: int, random: Random) -> list[Act]:
        # What `begin` names is no slot, so only its type is misheard.
        return super().corruptions(Act("begin") if act.type == "begin" else act, count, random)

    def any_wish(self, random: Random) -> Act:
        if not (names := (*self._search_slots, *self.details)):
            return self._deed("begin", random)
        return Act("inform", (self._with_any_value(random.choice(names), random),))

    def _change_type(self, act: Act, random: Random) -> Act:
        draw = random.random()
        if act.type in _OPPOSITE and draw < _OPPOSITE_CHANCE:
            return Act(_OPPOSITE[act.type], act.items)
        chance = _OTHER_DEED_CHANCE if act.type in _DEEDS else _STRAY_DEED_CHANCE
        if self._transactions and draw >= 1 - chance:
            return self._deed(random.choice([kind for kind in _DEEDS if kind != act.type]), random)
        return super()._change_type(act, random)

    def _deed(self, kind: str, random: Random) -> Act:
        return Act(kind, (Item(random.choice(self._transactions)),) if kind == "begin" else ())

    def _change_value(self, act: Act, random: Random) -> Act:
        index = random.randrange(len(act.items))
        name, value, _ = item = act.items[index]
        if value is None:
            return act
        if value.startswith("@") or (name in self.details and value == DONTCARE):
            item = self._with_any_value(name, random)
        elif name in self.details:
            item = Item(name, self._misheard_detail(name, value, random))
        else:
            own = Act(act.type, tuple(each for each in act.items if each.slot == name))
            rest = tuple(each for each in act.items if each.slot != name)
            return Act(act.type, rest + super()._change_value(own, random).items)
        return Act(act.type, (*act.items[:index], item, *act.items[index + 1 :]))

    def _misheard_detail(self, name: str, value: str, random: Random) -> str:
        kind = self.details[name].detail.type
        if kind == "phone":
            place = random.randrange(1, len(value))
            return f"{value[:place]}{random.randrange(10)}{value[place + 1 :]}"
        if kind == "date":
            # People seldom say the year.
            return another_quantity(_SCALES[kind], value, random, start=len("2026-"))
        if kind == "time":
            heard = another_quantity(_SCALES[kind], value, random)
            return heard if heard < "24" else value
        if kind in ("integer", "number"):
            return another_quantity(_SCALES["number"], value, random)
        return self._near_words[name].draw(value, random)

    def _with_any_value(self, slot: str, random: Random) -> Item:
        if slot in self.details:
            return Item(slot, self.details[slot].draw(random))
        return super()._with_any_value(slot, random)
