"""Mishearing a condition: its number, its operator, its negation or one of its alternatives."""

import re
from random import Random

from nextact.dialogue.domain.domain import Domain, Slot
from nextact.dialogue.state.acts import Act, Item
from nextact.dialogue.state.conditions import DIRECTIONS
from nextact.simulator.agenda.corruption import Corrupter

# Otherwise it is the value that is misheard.
_FORM_CHANCE = 0.5
_OPTIONS = "123"
_OPERATORS = ("<", "<=", ">", ">=", "=")
_TEENS_AND_TENS = {f"1{n}": f"{n}0" for n in range(3, 10)}
_SOUNDS_LIKE = _TEENS_AND_TENS | {tens: teen for teen, tens in _TEENS_AND_TENS.items()}
_WHOLE = re.compile(r"\d+")


class WishCorrupter(Corrupter):
    def __init__(self, domain: Domain) -> None:
        super().__init__(domain)
        self._slots = domain.slots

    def _change_value(self, act: Act, random: Random) -> Act:
        index = random.randrange(len(act.items))
        before, item, after = act.items[:index], act.items[index], act.items[index + 1 :]
        if act.type in ("choose", "prefer"):
            value = random.choice(_OPTIONS if act.type == "choose" else DIRECTIONS)
            return Act(act.type, (item._replace(value=value),))
        if item.value is None or item.slot not in self._near_values:
            return act
        is_alternative = act.type != "deny" and any(
            other.slot == item.slot and other.op == item.op == "=" for other in before + after
        )
        if is_alternative and random.random() < _FORM_CHANCE:
            return Act(act.type, before + after)
        return Act(act.type, (*before, self._misheard(item, item.value, random), *after))

    def _misheard(self, item: Item, value: str, random: Random) -> Item:
        slot = self._slots[item.slot]
        is_quantity = slot.canonical(value) == value
        if item.op != "=" and random.random() < _FORM_CHANCE:
            return item._replace(op="=" if item.op == "!=" else random.choice(_OPERATORS))
        if is_quantity:
            return item._replace(value=another_quantity(slot, value, random))
        return item._replace(value=self._near_values[item.slot].draw(value, random))


def another_quantity(slot: Slot, value: str, random: Random, start: int = 0) -> str:
    """Fifteen for fifty, or else one digit for another. Now and then it comes out the same."""
    alike = [found for found in _WHOLE.finditer(value, start) if found[0] in _SOUNDS_LIKE]
    if alike and random.random() < 0.5:
        found = random.choice(alike)
        heard = value[: found.start()] + _SOUNDS_LIKE[found[0]] + value[found.end() :]
    else:
        place = random.choice(
            [n for n, letter in enumerate(value[start:], start) if letter.isdigit()]
        )
        heard = f"{value[:place]}{random.randrange(10)}{value[place + 1 :]}"
    return slot.canonical(heard) or value
