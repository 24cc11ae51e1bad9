"""The tasks that a general policy is trained and selected on. All their domains are made up."""

from collections.abc import Iterable
from itertools import cycle
from random import Random
from typing import get_args

from nextact.dialogue.domain.domain import Domain, Domains
from nextact.simulator.conditions import CallerKind, Conditions, FrontendKind, UserKind
from nextact.simulator.generated import generate_domain, generate_linked_domains
from nextact.simulator.task import Population, Task, needs_varied_users
from nextact.simulator.user.temperament import FAMILIES

CALLERS: tuple[CallerKind, ...] = get_args(CallerKind)

_TASKS_PER_DRAW = 6
# How many subtasks a task has, for users who search and for those who book.
_SEARCHING_SIZES, _BOOKING_SIZES = {1: 85, 2: 11, 3: 3, 4: 1}, {1: 55, 2: 30, 3: 15}
_VARIED_SHARE = 0.4
_NOISELESS_SHARE, _ERROR_RATES = 0.06, (0.08, 0.42)
# The rest have the `pydial` channel and the users' own manners, which must be served well too.
_SPEECH_SHARE = 0.7
_ECHO_SHARES = {"speech": 0.8, "pydial": 0.25}
_ONE_BEST_SHARE, _ACTIVE_SHARE, _UNTAGGED_SHARE = 0.1, 0.15, 0.3
_SELECTION_RATES = (0.15, 0.3)
_SWITCH_CHANCE = 0.8

# The domains of one task, and the kind of user that plays them.
Setting = tuple[list[Domain], UserKind]


def training_tasks(count: int, seed: int) -> list[Task]:
    """Twelve for each of `count`, in varied conditions. Half of them search, and half book."""
    random = Random(f"mixture/training/{seed}")
    tasks = [_training_task(*each, random) for each in made_up_settings("training", count, random)]
    random.shuffle(tasks)
    return tasks


def selection_tasks(count: int, seed: int) -> dict[str, list[Task]]:
    """By family, so that a checkpoint can be chosen by its worst. All play the same domains."""
    settings = made_up_settings("selection", count, Random(f"mixture/selection/{seed}"))
    families = {"pydial": Conditions(), "without echoes": Conditions(channel="speech")}
    families |= {name: Conditions(channel="speech", callers=name, echo=True) for name in CALLERS}
    return {
        name: [
            Task(domains, rate, conditions._replace(users=users))
            for (domains, users), rate in zip(settings, cycle(_SELECTION_RATES))
        ]
        for name, conditions in families.items()
    }


def made_up_settings(prefix: str, count: int, random: Random) -> list[Setting]:
    """Over `count` domains to search, and `count` groups of three linked domains that book."""
    domains = [generate_domain(f"{prefix}{number}", random) for number in range(count)]
    settings: list[Setting] = []
    for number in range(count):
        group = generate_linked_domains(f"{prefix}{number}", 3, random)
        for _ in range(_TASKS_PER_DRAW):
            settings.append((_some_of(group, _BOOKING_SIZES, random), "booking"))
        for _ in range(_TASKS_PER_DRAW):
            chosen = _some_of(domains, _SEARCHING_SIZES, random)
            is_varied = random.random() < _VARIED_SHARE or any(map(needs_varied_users, chosen))
            settings.append((chosen, "varied" if is_varied else "benchmark"))
    return settings


def _some_of(domains: list[Domain], weights: dict[int, int], random: Random) -> list[Domain]:
    (size,) = random.choices(list(weights), list(weights.values()))
    return random.sample(domains, min(size, len(domains)))


def _training_task(domains: list[Domain], users: UserKind, random: Random) -> Task:
    rate = 0 if random.random() < _NOISELESS_SHARE else random.uniform(*_ERROR_RATES)
    frontend: FrontendKind = "one-best" if random.random() < _ONE_BEST_SHARE else "nbest"
    conditions = Conditions(users, frontend)
    if random.random() < _SPEECH_SHARE:
        conditions = conditions._replace(channel="speech", callers=random.choice(CALLERS))
    elif frontend == "nbest" and random.random() < _UNTAGGED_SHARE:
        conditions = conditions._replace(untagged=True)
    else:
        conditions = conditions._replace(sends_active=random.random() < _ACTIVE_SHARE)
    # A one-best belief has no way to object to an echo.
    echo = frontend == "nbest" and random.random() < _ECHO_SHARES[conditions.channel]
    return Task(domains, rate, conditions._replace(echo=echo))


def domains_of(tasks: Iterable[Task]) -> Domains:
    return Domains({domain: None for task in tasks for domain in task.domains})


def linked_tasks(count: int, seed: int, purpose: str) -> list[Task]:
    """Two or three linked subtasks that book, in `count` groups, at two rates.

    Guesses name no domain, and callers often leave a subtask half done to start on another.
    """
    random = Random(f"linked/{purpose}/{seed}")
    groups = [generate_linked_domains(f"{purpose}{n}", 2 + n % 2, random) for n in range(count)]
    conditions = Conditions("booking", untagged=True)
    interleaving = Population(FAMILIES["booking"].but(switch=_SWITCH_CHANCE))
    return [Task(group, ser, conditions, interleaving) for ser in (0.15, 0.3) for group in groups]
