"""A task: the subtasks that every dialogue must complete, and the seeded dialogues on it."""

from collections.abc import Sequence
from random import Random
from typing import Literal

from nextact.dialogue.domain import Domain, Domains
from nextact.dialogue.errors import NextactError
from nextact.simulator.corruption import Corrupter
from nextact.simulator.episode import Episode
from nextact.simulator.goals import GoalSampler
from nextact.simulator.noise import MAX_ERROR_RATE

# Raise it when users, noise or the judge change: a score names the rules it was earned under.
SIMULATOR_VERSION = 1

# The same seed gives unrelated dialogues for each purpose.
Purpose = Literal["training", "selection", "test"]


class Task:
    def __init__(self, domains: Sequence[Domain], error_rate: float) -> None:
        if not 0 <= error_rate <= MAX_ERROR_RATE:
            raise NextactError(
                "invalid_error_rate",
                f"The error rate (--ser) must be from 0 to {MAX_ERROR_RATE}, not {error_rate}.",
            )
        self.domains = tuple(domains)
        self.name = "+".join(domain.name for domain in domains)
        self.error_rate = error_rate
        self._samplers = {domain.name: GoalSampler(domain) for domain in domains}
        self._corrupters = {domain.name: Corrupter(domain) for domain in domains}

    @property
    def relaxed_domains(self) -> list[str]:
        """Those that cannot give benchmark goals, so that their scores are not comparable."""
        return [name for name, sampler in self._samplers.items() if sampler.relaxed]

    def episode(self, purpose: Purpose, seed: int, number: int) -> Episode:
        """Goals, user and noise have a generator each, so that two policies meet the same goals."""
        goal_random, user_random, noise_random = (
            Random(f"{purpose}/{seed}/{number}/{stream}") for stream in ("goal", "user", "noise")
        )
        goals = [sampler.draw(goal_random) for sampler in self._samplers.values()]
        goal_random.shuffle(goals)
        return Episode(goals, self._corrupters, self.error_rate, user_random, noise_random)


def read_task(text: str | None, domains: Domains, error_rate: float) -> Task:
    """`A+B` is a task of two subtasks. With no text, the task has every loaded domain."""
    names = list(domains) if text is None else text.split("+")
    chosen = [domains.require(name) for name in names]
    if len(set(chosen)) < len(chosen):
        raise NextactError("invalid_task", f"The task {text!r} names a domain twice.")
    return Task(chosen, error_rate)
