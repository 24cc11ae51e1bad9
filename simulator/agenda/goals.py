"""What a simulated user wants from one subtask, and how it is drawn."""

from dataclasses import dataclass, field
from random import Random

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.wishes import DONTCARE, NAME

_CONSTRAINTS = 3
_MATCHES = (2, 3)
_PATIENCE = (4, 5)
_MAX_EXTRA_REQUESTS = 2
# A domain gives benchmark goals if a fixed sample of draws holds enough different ones.
_PROBE_DRAWS = 5000
_PROBE_GOALS = 10


@dataclass(slots=True)
class Goal:
    """It changes as the dialogue goes. The judge reads its final state."""

    domain: Domain
    constraints: dict[str, str]
    # Each wanted slot, with the value that the user has been told so far.
    requests: dict[str, str | None]
    patience: int
    rejected: set[str] = field(default_factory=set)
    settled_on: str | None = None

    @property
    def specific(self) -> dict[str, str]:
        return {slot: value for slot, value in self.constraints.items() if value != DONTCARE}

    @property
    def open_requests(self) -> list[str]:
        return [slot for slot, value in self.requests.items() if value is None]

    @property
    def venue(self) -> str | None:
        """The row that the user has accepted, by name."""
        return self.requests[NAME]

    def forget_answers(self) -> None:
        self.requests = dict.fromkeys(self.requests)


def draw_goal(domain: Domain, constraints: dict[str, str], random: Random) -> Goal:
    others = domain.info_slots
    extra = random.sample(others, min(random.randint(0, _MAX_EXTRA_REQUESTS), len(others)))
    requests: dict[str, str | None] = dict.fromkeys([NAME, *extra])
    return Goal(domain, constraints, requests, random.choice(_PATIENCE))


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
        self._choices = {s: (*domain.slots[s].values, DONTCARE) for s in domain.search_slots}
        self.relaxed = not self._gives_benchmark_goals()

    def draw(self, random: Random) -> dict[str, str]:
        constraints = wishes_of_row(self._domain, random, _CONSTRAINTS) if self.relaxed else None
        while constraints is None:
            constraints = self._try_benchmark_goal(random)
        return constraints

    def _try_benchmark_goal(self, random: Random) -> dict[str, str] | None:
        slots = random.sample(self._domain.search_slots, _CONSTRAINTS)
        constraints = {slot: random.choice(self._choices[slot]) for slot in slots}
        matches = self._domain.catalogue.matching(constraints).bit_count()
        return constraints if matches in _MATCHES else None

    def _gives_benchmark_goals(self) -> bool:
        if len(self._domain.search_slots) < _CONSTRAINTS:
            return False
        random = Random(0)
        found = set()
        for _ in range(_PROBE_DRAWS):
            if constraints := self._try_benchmark_goal(random):
                found.add(frozenset(constraints.items()))
                if len(found) == _PROBE_GOALS:
                    return True
        return False
