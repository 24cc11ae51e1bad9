"""What a simulated user wants from one subtask, and how it is drawn."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import repeat
from random import Random
from typing import TypeVar

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.rows import Row
from nextact.dialogue.domain.wishes import DONTCARE, NAME, Order, Wish
from nextact.dialogue.state.acts import Item
from nextact.dialogue.state.conditions import items_for

_CONSTRAINTS = 3
_MATCHES = (2, 3)
_PATIENCE = (4, 5)
_MAX_EXTRA_REQUESTS = 2
# A domain gives benchmark goals if a fixed sample of draws holds enough different ones.
_PROBE_DRAWS = 5000
_PROBE_GOALS = 10
# Above this, `random.sample` draws in another way.
_SMALL_POPULATION = 21

T = TypeVar("T")


@dataclass(slots=True)
class Goal:
    """It changes as the dialogue goes. The judge reads its final state."""

    domain: Domain
    constraints: dict[str, Wish]
    # Each wanted slot, with the value that the user has been told so far.
    requests: dict[str, str | None]
    patience: int
    rejected: set[str] = field(default_factory=set)
    settled_on: str | None = None
    # The rest is for varied users alone.
    preference: Order | None = None
    wants_list: bool = False
    # Whether it takes a value over from an earlier subtask, if it can.
    refers: bool = False
    # The row last given under each name, and every row that the user has ever turned down.
    shown: dict[str, Row] = field(default_factory=dict)
    refused: list[Row] = field(default_factory=list)

    @property
    def specific(self) -> list[str]:
        return [slot for slot, wish in self.constraints.items() if wish != DONTCARE]

    @property
    def open_requests(self) -> list[str]:
        return [slot for slot, value in self.requests.items() if value is None]

    @property
    def venue(self) -> str | None:
        """The row that the user has accepted, by name."""
        return self.requests[NAME]

    def items(self, slot: str) -> tuple[Item, ...]:
        """A wish as the user says it. A bound that the slot `means` anyway goes without saying."""
        wish = self.constraints[slot]
        if isinstance(wish, str):
            return (Item(slot, wish),)
        first, *others = items_for(slot, wish)
        is_bare = not others and first.op == self.domain.slots[slot].means
        return (Item(slot, first.value),) if is_bare else (first, *others)

    def forget_answers(self) -> None:
        self.requests = dict.fromkeys(self.requests)


def draw_goal(domain: Domain, constraints: Mapping[str, Wish], random: Random) -> Goal:
    others = domain.info_slots
    extra = random.sample(others, min(random.randint(0, _MAX_EXTRA_REQUESTS), len(others)))
    requests: dict[str, str | None] = dict.fromkeys([NAME, *extra])
    return Goal(domain, dict(constraints), requests, random.choice(_PATIENCE))


def wishes_of_row(domain: Domain, random: Random, count: int) -> dict[str, str]:
    """Constraints that a random row meets."""
    row = random.randrange(len(domain.catalogue.rows))
    slots = random.sample(domain.search_slots, min(count, len(domain.search_slots)))
    return {s: random.choice(domain.catalogue.facets[s][row] or (DONTCARE,)) for s in slots}


class BenchmarkConstraints:
    """Three constraints that two or three rows match.

    Where a domain has too few of those, `relaxed` is set and goals are taken from its rows.
    """

    def __init__(self, domain: Domain) -> None:
        self._domain = domain
        self._wishes = [
            [
                (slot, value, domain.catalogue.having(slot, value))
                for value in (*domain.slots[slot].values, DONTCARE)
            ]
            for slot in domain.search_slots
        ]
        self.relaxed = not self._gives_benchmark_goals()

    def draw(self, random: Random) -> dict[str, str]:
        if self.relaxed:
            return wishes_of_row(self._domain, random, _CONSTRAINTS)
        return next(self._goals_among(repeat(None), random))

    def _goals_among(self, tries: Iterable[object], random: Random) -> Iterator[dict[str, str]]:
        """A goal takes dozens of tries, so the draws of `random.choice` are written out here."""
        bits = random.getrandbits
        for _, sampled in zip(tries, _samples(self._wishes, _CONSTRAINTS, random), strict=False):
            rows, chosen = -1, []
            for wishes in sampled:
                size = len(wishes)
                while (index := bits(size.bit_length())) >= size:
                    pass
                chosen.append(wish := wishes[index])
                rows &= wish[2]
            if rows.bit_count() in _MATCHES:
                yield {slot: value for slot, value, _ in chosen}

    def _gives_benchmark_goals(self) -> bool:
        if len(self._wishes) < _CONSTRAINTS:
            return False
        found = set()
        for constraints in self._goals_among(range(_PROBE_DRAWS), Random(0)):
            found.add(frozenset(constraints.items()))
            if len(found) == _PROBE_GOALS:
                return True
        return False


def _samples(population: list[T], count: int, random: Random) -> Iterator[list[T]]:
    """What one call of `random.sample` after another would give, but faster."""
    while len(population) > _SMALL_POPULATION:
        yield random.sample(population, count)
    bits, whole = random.getrandbits, len(population)
    sizes = [(size, size.bit_length()) for size in range(whole, whole - count, -1)]
    while True:
        left, sampled = population.copy(), []
        for size, width in sizes:
            while (index := bits(width)) >= size:
                pass
            sampled.append(left[index])
            left[index] = left[size - 1]
        yield sampled
