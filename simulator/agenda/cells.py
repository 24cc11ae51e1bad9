"""Whether a cell meets a wish or a house rule, as users and the judge see it.

Nothing here asks the catalogue's search, so that a fault in that is not passed by the judge too.
"""

import operator
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.house_rules import Requirement
from nextact.dialogue.domain.rows import Row
from nextact.dialogue.domain.slots import Slot, split_cell
from nextact.dialogue.domain.spelling import YES_NO_PAIRS, spelling_key
from nextact.dialogue.domain.wishes import DONTCARE, Order, Wish

_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_YES_OR_NO = {word: ("yes", "no")[n] for pair in YES_NO_PAIRS for n, word in enumerate(pair)}


class Cell(NamedTuple):
    # In the slot's own spelling. A number in a slot with ranges is there with its range's name.
    values: tuple[str, ...]
    measures: tuple[float, ...]


def cell_of(slot: Slot, parts: Iterable[str]) -> Cell:
    values, measures = [], []
    for part in parts:
        values += [slot.vocabulary.find(part) if slot.vocabulary else part, slot.canonical(part)]
        measures.append(slot.measure(part))
    return Cell(tuple(filter(None, values)), tuple(m for m in measures if m is not None))


@lru_cache(maxsize=4096)
def cell_reader(domain: Domain, name: str) -> Callable[[str], Cell]:
    slot = domain.slots[name]
    return cache(lambda text: cell_of(slot, split_cell(text, slot.separator)))


def wish_test(slot: Slot, wish: Wish) -> Callable[[Cell], bool]:
    if isinstance(wish, str):
        return lambda cell: wish == DONTCARE or wish in cell.values
    bounds = [(_COMPARE[b.op], slot.measure(b.value)) for b in (wish.lower, wish.upper) if b]

    def is_within(measure: float) -> bool:
        return all(limit is not None and holds(measure, limit) for holds, limit in bounds)

    return lambda cell: (
        (not wish.any_of or any(value in cell.values for value in wish.any_of))
        and not any(value in cell.values for value in wish.none_of)
        and (not bounds or any(map(is_within, cell.measures)))
    )


def rank(cell: Cell, order: Order) -> float:
    """The lower, the better. A cell with no quantity comes last."""
    return min((-m if order.descending else m for m in cell.measures), default=float("inf"))


def obeys(domain: Domain, row: Row, rule: Requirement) -> bool:
    slot = domain.slots.get(rule.column) or Slot(rule.column, rule.column)
    parts = split_cell(row[rule.column], slot.separator)
    if rule.op in _COMPARE:
        untyped = [Slot(slot.name, slot.name, type=kind) for kind in ("date", "number", "time")]
        for scale in (slot, *untyped):
            if (limit := scale.measure(rule.value)) is not None:
                return any(_COMPARE[rule.op](m, limit) for m in cell_of(scale, parts).measures)
        return False
    wanted = {*cell_of(slot, [rule.value]).values[-1:]} or {rule.value}
    held = {*cell_of(slot, parts).values, *parts} or {""}
    return ({*map(_meaning, wanted)} <= {*map(_meaning, held)}) == (rule.op == "=")


def _meaning(text: str) -> str:
    key = spelling_key(text) or text
    return _YES_OR_NO.get(key, key)
