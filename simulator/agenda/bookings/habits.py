"""How one user who books goes about it."""

from collections.abc import Callable, Iterable, Sequence
from random import Random
from typing import TypeVar

from nextact.dialogue.state.acts import Act, Item

T = TypeVar("T")

# All that is said in one breath about one subtask. Empty means: nothing in particular.
Speech = tuple[Act, ...]
# From "domain.slot" to the value that the user has settled on there, if it has.
Lookup = Callable[[str], str | None]

YES, NO = Act("affirm"), Act("negate")
# Of the mistakes in a review, and of the wishes that an offer is silent about.
OVERLOOK_MISTAKE, OVERLOOK_SILENCE = 0.15, 0.05


class Habits:
    """Each chance is drawn once for a dialogue, uniformly between two bounds."""

    def __init__(self, random: Random, lookup: Lookup) -> None:
        self.random = random
        self.lookup = lookup
        between = random.uniform
        # Of saying one more wish or detail in the same breath.
        self.volunteers = between(0.4, 1.0)
        # Of asking to book before there is a row.
        self.is_eager = between(0.0, 0.4)
        self.refers = between(0.0, 0.8)
        self.asks_midway = between(0.0, 0.4)
        # Of asking for a fact that it was just given.
        self.asks_again = between(0.0, 0.3)
        # Of opening a correction with a no, and of leaving it at that.
        self.says_no = between(0.5, 1.0)
        self.says_only_no = between(0.0, 0.2)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def some_of(self, waiting: Sequence[T], at_least: int = 1) -> list[T]:
        count = min(at_least, len(waiting))
        while count < len(waiting) and self.chance(self.volunteers):
            count += 1
        return list(waiting[:count])

    def as_said(self, item: Item, links: Iterable[str]) -> Item:
        """The value, or "the same as for the hotel"."""
        for link in links:
            if item.op == "=" and self.lookup(link) == item.value and self.chance(self.refers):
                return Item(item.slot, f"@{link}")
        return item

    def correction(self, right: Sequence[Item], may_be_bare: bool = False) -> Speech:
        if may_be_bare and self.chance(self.says_only_no):
            return (NO,)
        return (NO, inform(right)) if self.chance(self.says_no) else (inform(right),)


def inform(items: Iterable[Item]) -> Act:
    return Act("inform", tuple(items))
