"""Conditions: how they combine, and how they are written as an act's items and as text."""

from collections.abc import Iterable, Mapping

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.wishes import DONTCARE, Bound, Condition, Order, Wish
from nextact.dialogue.state.acts import Item

# Of alternatives, and of exclusions. With the belief's own limit, it bounds a session's size.
MAX_LISTED = 32
# Stated of a slot, it keeps the wish that is there, and settles for any value if there is none.
ANYTHING = Condition()
DIRECTIONS = ("lowest", "highest")


def wish_of(value: str, op: str) -> Wish:
    if op == "=":
        return value
    if op == "!=":
        return Condition(none_of=(value,))
    return Condition(lower=Bound(op, value)) if op[0] == ">" else Condition(upper=Bound(op, value))


def together(first: Wish, second: Wish) -> Wish:
    """Two things said of one slot in one breath. Two values are then alternatives."""
    if DONTCARE in (first, second):
        return second if first == DONTCARE else first
    one, other = _as_condition(first), _as_condition(second)
    return _plainest(
        (*one.any_of, *other.any_of),
        (*one.none_of, *other.none_of),
        other.lower or one.lower,
        other.upper or one.upper,
    )


def followed_by(old: Wish | None, new: Wish) -> Wish:
    """A value replaces all, a bound the one on its side, and an exclusion joins what is there."""
    if isinstance(new, str) or new.any_of:
        return new
    before = ANYTHING if old is None or old == DONTCARE else _as_condition(old)
    kept = () if new.lower or new.upper else before.any_of
    none_of = (*before.none_of, *new.none_of)
    lower, upper = new.lower or before.lower, new.upper or before.upper
    if lower and upper and _leave_no_room(lower, upper):
        # "Under 20" after "over 20" is a correction.
        lower, upper = new.lower, new.upper
    return _plainest(kept, none_of, lower, upper)


def _leave_no_room(lower: Bound, upper: Bound) -> bool:
    if lower.value == upper.value:
        return lower.op == ">" or upper.op == "<"
    try:
        return float(lower.value) > float(upper.value)
    except ValueError:
        # Times and dates are spelt so that they sort as text.
        return lower.value > upper.value


def _as_condition(wish: Wish) -> Condition:
    return Condition((wish,)) if isinstance(wish, str) else wish


def _plainest(
    any_of: tuple[str, ...], none_of: tuple[str, ...], lower: Bound | None, upper: Bound | None
) -> Wish:
    """One form for each meaning, so that a wish that is said twice gains weight."""
    wanted = sorted({*any_of} - {*none_of})
    if len(wanted) == 1 and not (lower or upper):
        return wanted[0]
    unwanted = () if wanted else tuple(sorted({*none_of[-MAX_LISTED:]}))
    condition = Condition(tuple(wanted), unwanted, lower, upper)
    return DONTCARE if condition == ANYTHING else condition


def wishes_in(items: Iterable[Item]) -> dict[str, Wish]:
    wishes: dict[str, Wish] = {}
    for slot, value, op in items:
        if slot and value is not None:
            wish = wish_of(value, op)
            wishes[slot] = together(wishes[slot], wish) if slot in wishes else wish
    return wishes


def items_for(slot: str, wish: Wish) -> list[Item]:
    if isinstance(wish, str):
        return [Item(slot, wish)]
    items = [Item(slot, value) for value in wish.any_of]
    items += [Item(slot, value, "!=") for value in wish.none_of]
    return items + [Item(slot, b.value, b.op) for b in (wish.lower, wish.upper) if b]


def wish_text(wish: Wish) -> str:
    """As a `belief` takes it: `thai`, `greek | thai`, `!=thai` or `>=10 & <20`."""
    if isinstance(wish, str):
        return wish
    others = [f"{op}{value}" for _, value, op in items_for("", wish) if op != "="]
    return " & ".join(filter(None, [" | ".join(wish.any_of), *others]))


def wish_texts(wishes: Mapping[str, Wish]) -> dict[str, str]:
    return {slot: wish_text(wish) for slot, wish in wishes.items()}


def order_item(order: Order) -> Item:
    return Item(order.slot, DIRECTIONS[order.descending])


def order_in(item: Item, domain: Domain) -> Order | None:
    """The preference that an item such as `price="lowest"` stands for."""
    if item.value in DIRECTIONS and item.slot and domain.slots[item.slot].is_ordered:
        return Order(item.slot, item.value == DIRECTIONS[1])
    return None
