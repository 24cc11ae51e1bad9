"""The smallest change to wishes that nothing matches, after which something does."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from nextact.dialogue.domain.catalogue import RowSet
from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.wishes import Bound, Condition, Order, Wish
from nextact.dialogue.state.acts import Item
from nextact.dialogue.state.conditions import wishes_in


class Relaxation(NamedTuple):
    # As few as can be.
    slots: list[str]
    # For those of them that hold quantities: the nearest that a row has.
    nearest: dict[str, str]


def relaxation_of(domain: Domain, nomatch: Iterable[Item]) -> Relaxation:
    catalogue = domain.catalogue
    searched = (*domain.search_slots, *domain.bounded_facts)
    wishes = wishes_in(item for item in nomatch if item.slot in searched)
    if not catalogue.all_rows or catalogue.matching(wishes):
        return Relaxation([], {})
    spans = {slot: span for slot in wishes if (span := _span(domain, slot, wishes[slot]))}
    # Moving a bound is a smaller change than giving a value up.
    moved = ([slot] for slot in spans if _matching_but(domain, wishes, [slot]))
    slots = next(moved, None) or catalogue.to_relax(wishes)
    rows, nearest = _matching_but(domain, wishes, slots), {}
    for slot in slots:
        if slot in spans and (value := _nearest(domain, slot, rows, *spans[slot])):
            nearest[slot] = value
            rows &= catalogue.having(slot, exactly(value))
    return Relaxation(slots, nearest)


def exactly(quantity: str) -> Condition:
    """Unlike a plain value, it means the same in a slot that is searched by ranges."""
    return Condition(lower=Bound(">=", quantity), upper=Bound("<=", quantity))


def _matching_but(domain: Domain, wishes: Mapping[str, Wish], slots: list[str]) -> RowSet:
    return domain.catalogue.matching({s: wish for s, wish in wishes.items() if s not in slots})


def _span(domain: Domain, slot: str, wish: Wish) -> tuple[str | None, str | None] | None:
    """The least and the most that a wish allows, if it is about quantities."""
    if isinstance(wish, Condition):
        lower, upper = (bound.value if bound else None for bound in (wish.lower, wish.upper))
        return (lower, upper) if lower or upper else None
    is_quantity = domain.slots[slot].is_ordered and domain.slots[slot].canonical(wish) == wish
    return (wish, wish) if is_quantity else None


def _nearest(
    domain: Domain, slot: str, rows: RowSet, least: str | None, most: str | None
) -> str | None:
    catalogue, measure = domain.catalogue, domain.slots[slot].measure
    found = []
    for edge, below in ((most, False), (least, True)):
        if edge is not None:
            side = (
                Condition(upper=Bound("<=", edge)) if below else Condition(lower=Bound(">=", edge))
            )
            beyond = catalogue.ordered(rows & catalogue.having(slot, side), Order(slot, below))
            row = next(beyond, None)
            if row is not None and (value := catalogue.cell_value(row, slot)):
                found.append((abs((measure(value) or 0) - (measure(edge) or 0)), value))
    return min(found)[1] if found else None
