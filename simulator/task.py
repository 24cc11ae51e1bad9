"""A task: the subtasks that every dialogue must complete, and the seeded dialogues on it."""

from collections.abc import Sequence
from functools import lru_cache, partial
from random import Random

from nextact.dialogue.domain.domain import Domain, Domains
from nextact.dialogue.errors import NextactError
from nextact.simulator.agenda.bookings.backend import Reliability
from nextact.simulator.agenda.bookings.world import STREAMS, World
from nextact.simulator.agenda.conditions import Conditions as Conditions
from nextact.simulator.agenda.conditions import UserKind as UserKind
from nextact.simulator.agenda.corruption import Corrupter
from nextact.simulator.agenda.episode import Episode, SearchEpisode
from nextact.simulator.agenda.frontends import (
    NBestFrontend,
    OneBestFrontend,
    UntaggedFrontend,
)
from nextact.simulator.agenda.goals import BenchmarkConstraints, Goal, draw_goal
from nextact.simulator.agenda.noise import MAX_ERROR_RATE, BenchmarkRecogniser
from nextact.simulator.agenda.population import STANDARD, Population
from nextact.simulator.agenda.varied import VariedRecogniser
from nextact.simulator.agenda.wishes.drawing import varied_goal
from nextact.simulator.agenda.wishes.mishearing import WishCorrupter
from nextact.simulator.seeding import Purpose, generators
from nextact.simulator.simdial.episode import TextTask

# Raise it when users, noise or the judge change: a score names the rules it was earned under.
SIMULATOR_VERSION = 2


BENCHMARK = Conditions()

# Many tasks share a domain, and these take a while to build.
_constraints_for = lru_cache(maxsize=1024)(BenchmarkConstraints)
_corrupter_for = lru_cache(maxsize=1024)(Corrupter)
_wish_corrupter_for = lru_cache(maxsize=1024)(WishCorrupter)


class Task:
    def __init__(
        self,
        domains: Sequence[Domain],
        error_rate: float,
        conditions: Conditions = BENCHMARK,
        population: Population = STANDARD,
    ) -> None:
        check_conditions(error_rate, conditions)
        books = conditions.users == "booking"
        for domain in domains:
            if not (domain.has_catalogue or books):
                detail = f"{domain.name!r} has no rows to search for. It needs --users booking."
                raise NextactError("invalid_task", detail)
            if domain.has_catalogue and not domain.catalogue.rows:
                detail = f"{domain.name!r} has no rows for a simulated user to search for."
                raise NextactError("invalid_task", detail)
        self.domains = tuple(domains)
        self.name = "+".join(domain.name for domain in domains)
        self.error_rate = error_rate
        self.conditions = conditions
        self._varied = conditions.users == "varied"
        self._population = population
        self._world = (
            World(domains, error_rate, conditions, Reliability(), population) if books else None
        )
        corrupter_for = _wish_corrupter_for if self._varied else _corrupter_for
        self._corrupters = {domain.name: corrupter_for(domain) for domain in domains if not books}

    @property
    def relaxed_domains(self) -> list[str]:
        is_benchmark = self.conditions.users == "benchmark"
        return [d.name for d in self.domains if is_benchmark and _constraints_for(d).relaxed]

    def episode(self, purpose: Purpose, seed: int, number: int) -> Episode:
        if self._world:
            randoms = generators(purpose, seed, number, STREAMS)
            return self._world.episode(self._world.draw_goals(randoms[0]), randoms)
        goal_random, user_random, noise_random = generators(purpose, seed, number, STREAMS[:3])
        people = self._population
        goals = [
            people.goal(partial(self._goal, d, goal_random), goal_random) for d in self.domains
        ]
        goal_random.shuffle(goals)
        recogniser = people.recogniser(VariedRecogniser if self._varied else BenchmarkRecogniser)
        return SearchEpisode(
            list(self._corrupters),
            people.caller(goals, user_random, self._varied),
            recogniser(self._corrupters, self.error_rate, noise_random),
            self._frontend(),
            self.conditions.sends_active,
        )

    def _frontend(self) -> NBestFrontend:
        if self.conditions.frontend == "one-best":
            return OneBestFrontend(self.domains)
        return UntaggedFrontend() if self.conditions.untagged else NBestFrontend()

    def _goal(self, domain: Domain, random: Random) -> Goal:
        if self._varied:
            return varied_goal(domain, random)
        return draw_goal(domain, _constraints_for(domain).draw(random), random)


def check_conditions(error_rate: float, conditions: Conditions) -> None:
    if not 0 <= error_rate <= MAX_ERROR_RATE:
        raise NextactError(
            "invalid_error_rate",
            f"The error rate (--ser) must be from 0 to {MAX_ERROR_RATE}, not {error_rate}.",
        )
    if conditions.untagged and conditions.frontend == "one-best":
        detail = "--untagged needs --frontend nbest: a one-best belief always names its domain."
        raise NextactError("invalid_task", detail)


def needs_varied_users(domain: Domain) -> bool:
    """Benchmark users have no value for a `required` slot, and mean a bare value exactly."""
    return any(slot.required or slot.means != "=" for slot in domain.slots.values())


def task_domains(text: str | None, domains: Domains, text_domains: bool = False) -> list[Domain]:
    """Those named in `A+B`. By default, every loaded domain of the one kind or the other."""
    if text is None:
        chosen = [
            domain
            for domain in domains.values()
            if domain.is_text == text_domains and domain.has_catalogue
        ]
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


def _domains_for(text: str | None, domains: Domains, conditions: Conditions) -> list[Domain]:
    """Users who book need no rows, so their default task has the domains that lack them too."""
    if text is None and conditions.users == "booking":
        return [domain for domain in domains.values() if not domain.is_text] or task_domains(
            text, domains
        )
    return task_domains(text, domains)


def read_task(
    text: str | None, domains: Domains, error_rate: float, conditions: Conditions = BENCHMARK
) -> Task:
    """`A+B` is a task of two subtasks, with the agenda user."""
    return Task(_domains_for(text, domains, conditions), error_rate, conditions)


def read_any_task(
    text: str | None, domains: Domains, error_rate: float, conditions: Conditions = BENCHMARK
) -> Task | TextTask:
    """A text domain brings its own user and noise, and stands alone."""
    chosen = _domains_for(text, domains, conditions)
    if not any(domain.is_text for domain in chosen):
        return Task(chosen, error_rate, conditions)
    if len(chosen) > 1:
        raise NextactError("invalid_task", f"Text domains are played one at a time, not as {text}.")
    if conditions != BENCHMARK:
        raise NextactError("invalid_task", "A text domain has its own users and frontend.")
    return TextTask(chosen[0])
