"""A varied user's goal: wishes that one row meets, but for a fanciful one now and then."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from functools import lru_cache
from random import Random

from nextact.dialogue.domain.domain import Domain, Slot
from nextact.dialogue.domain.wishes import DONTCARE, Bound, Condition, Order, Wish
from nextact.simulator.agenda.goals import Goal, draw_goal

_MAX_CONSTRAINTS = 5
_DONTCARE_CHANCE = 0.1
# One value then comes from no row in particular, and the goal often matches nothing.
_FANCIFUL_CHANCE = 0.2
# Of a goal.
_PREFERENCE_CHANCE, _LIST_CHANCE, _REFERENCE_CHANCE = 0.3, 0.15, 0.4
# Of a wish.
_BOUND_CHANCE, _ALTERNATIVES_CHANCE, _EXCLUSION_CHANCE = 0.7, 0.15, 0.12
# Of a bound, in a slot with `means`.
_BARE_CHANCE = 0.75
# A bound lies within this share of the column's quantities from the row's own.
_REACH = 0.2
_QUARTER_HOUR = 15


def varied_goal(domain: Domain, random: Random) -> Goal:
    row = random.randrange(len(domain.catalogue.rows))
    count = min(random.randint(1, _MAX_CONSTRAINTS), len(domain.search_slots))
    slots = random.sample(domain.search_slots, count)
    slots += [s for s in domain.search_slots if domain.slots[s].required and s not in slots]
    wishes = {slot: wish_of_row(domain, slot, row, random) for slot in slots}
    first, *others = slots
    for slot in others:
        if random.random() < _DONTCARE_CHANCE and not domain.slots[slot].required:
            wishes[slot] = DONTCARE
    if random.random() < _FANCIFUL_CHANCE and domain.slots[first].values:
        wishes[first] = wish_like(domain, first, random.choice(domain.slots[first].values), random)
    goal = draw_goal(domain, wishes, random)
    ordered = [slot for slot in domain.slots if _quantities(domain, slot)]
    if ordered and random.random() < _PREFERENCE_CHANCE:
        goal.preference = Order(random.choice(ordered), random.random() < 0.5)
    goal.wants_list = random.random() < _LIST_CHANCE
    goal.refers = random.random() < _REFERENCE_CHANCE
    return goal


def wish_of_row(domain: Domain, name: str, row: int, random: Random) -> Wish:
    """One that the row meets, unless its cell is empty and the slot is `required`."""
    slot, held = domain.slots[name], domain.catalogue.facets[name][row]
    values = held or (slot.values if slot.required else ())
    if not values:
        return DONTCARE
    value = random.choice(values)
    return _widened(domain, slot, value, held, domain.catalogue.cell_value(row, name), random)


def wish_like(domain: Domain, name: str, value: str, random: Random) -> Wish:
    """The value, or a condition drawn with it in mind."""
    slot, quantities = domain.slots[name], _quantities(domain, name)
    quantity = random.choice(quantities) if slot.ranges and quantities else slot.canonical(value)
    return _widened(domain, slot, value, (value,), quantity, random)


def _widened(
    domain: Domain, slot: Slot, value: str, held: tuple[str, ...], own: str | None, random: Random
) -> Wish:
    if own and (slot.means != "=" or random.random() < _BOUND_CHANCE):
        return _bounds_around(slot, own, _quantities(domain, slot.name), random)
    draw = random.random()
    if len(slot.values) < 3 or draw >= _ALTERNATIVES_CHANCE + _EXCLUSION_CHANCE:
        return value
    others = [v for v in random.sample(slot.values, random.randint(2, 3)) if v not in held]
    # At least one value is neither wanted nor ruled out, or it would be no such wish.
    others = others[: min(2, len(slot.values) - 2)]
    if others and draw < _ALTERNATIVES_CHANCE:
        return Condition(any_of=tuple(sorted([value, *others])))
    # An exclusion is no value, so it will not do for a slot that must have one.
    return Condition(none_of=tuple(sorted(others))) if others and not slot.required else value


def _bounds_around(slot: Slot, own: str, quantities: list[str], random: Random) -> Condition:
    if slot.means != "=" and random.random() < _BARE_CHANCE:
        ops = [slot.means]
    else:
        ops = [side + random.choice(("", "=")) for side in random.choice(("<", ">", "<", "><"))]
    place = quantities.index(own) if own in quantities else random.randrange(len(quantities))
    bounds = {}
    for op in ops:
        steps = random.randint(0, max(round(_REACH * len(quantities)), 1))
        upward = op[0] == "<"
        beyond = min(place + steps, len(quantities) - 1) if upward else max(place - steps, 0)
        limit = _rounded(slot, quantities[beyond], upward)
        bounds[op[0]] = Bound(f"{op[0]}=" if limit == own else op, limit)
    return Condition(lower=bounds.get(">"), upper=bounds.get("<"))


def _rounded(slot: Slot, quantity: str, upward: bool) -> str:
    """People say "under 22" and "after quarter past", which may be no row's own quantity."""
    if slot.scale == "time":
        minutes = int(slot.measure(quantity) or 0)
        minutes += -minutes % _QUARTER_HOUR if upward else -(minutes % _QUARTER_HOUR)
        return slot.canonical(f"{minutes // 60}:{minutes % 60:02}") or quantity
    if slot.scale == "number":
        number = Decimal(quantity)
        two_digits = Decimal(1).scaleb(number.adjusted() - 1)
        number = number.quantize(two_digits, ROUND_CEILING if upward else ROUND_FLOOR)
        return slot.canonical(f"{number:f}") or quantity
    return quantity


@lru_cache(maxsize=4096)
def _quantities(domain: Domain, name: str) -> list[str]:
    """Those that the column holds, rising."""
    slot = domain.slots[name]
    cells = set(domain.catalogue.rows.columns[name]) if slot.is_ordered else ()
    held = {quantity for cell in cells for quantity in slot.quantities_in(cell)}
    return sorted(held, key=lambda quantity: (slot.measure(quantity), quantity))
