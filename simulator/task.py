"""A task: the subtasks that every dialogue must complete, and the seeded dialogues on it."""

from collections.abc import Sequence

from nextact.dialogue.domain import Domain, Domains
from nextact.dialogue.errors import NextactError
from nextact.simulator.corruption import Corrupter
from nextact.simulator.episode import Episode
from nextact.simulator.goals import GoalSampler
from nextact.simulator.noise import MAX_ERROR_RATE
from nextact.simulator.seeding import Purpose, generators
from nextact.simulator.text.episode import TextTask

# Raise it when users, noise or the judge change: a score names the rules it was earned under.
SIMULATOR_VERSION = 1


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
        return [name for name, sampler in self._samplers.items() if sampler.relaxed]

    def episode(self, purpose: Purpose, seed: int, number: int) -> Episode:
        streams = ("goal", "user", "noise")
        goal_random, user_random, noise_random = generators(purpose, seed, number, streams)
        goals = [sampler.draw(goal_random) for sampler in self._samplers.values()]
        goal_random.shuffle(goals)
        return Episode(goals, self._corrupters, self.error_rate, user_random, noise_random)


def task_domains(text: str | None, domains: Domains, text_domains: bool = False) -> list[Domain]:
    """Those named in `A+B`. By default, every loaded domain of the one kind or the other."""
    if text is None:
        chosen = [domain for domain in domains.values() if domain.is_text == text_domains]
        if not chosen:
            kind = "has a [users] table" if text_domains else "is without a [users] table"
            raise NextactError("invalid_task", f"No loaded domain {kind}. Name one with --task.")
        return chosen
    if "," in text and domains.find(text) is None:
        raise NextactError("invalid_task", "Join a task's domains with +, as in A+B.")
    chosen = [domains.require(name) for name in text.split("+")]
    if len(set(chosen)) < len(chosen):
        raise NextactError("invalid_task", f"The task {text!r} names a domain twice.")
    return chosen


def read_task(text: str | None, domains: Domains, error_rate: float) -> Task:
    """`A+B` is a task of two subtasks, with the agenda user."""
    return Task(task_domains(text, domains), error_rate)


def read_any_task(text: str | None, domains: Domains, error_rate: float) -> Task | TextTask:
    """A text domain brings its own user and noise, and stands alone."""
    chosen = task_domains(text, domains)
    if not any(domain.is_text for domain in chosen):
        return Task(chosen, error_rate)
    if len(chosen) > 1:
        raise NextactError("invalid_task", f"Text domains are played one at a time, not as {text}.")
    return TextTask(chosen[0])
