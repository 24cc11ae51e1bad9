"""The domains on offer to users who book, and the goals and dialogues that they give."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time
from functools import lru_cache, partial
from random import Random

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.state.inputs import TurnInput
from nextact.simulator.agenda.bookings.backend import Backend, Reliability
from nextact.simulator.agenda.bookings.episode import BookingEpisode
from nextact.simulator.agenda.bookings.frontends import BeliefFrontend, Frontend
from nextact.simulator.agenda.bookings.goals import BookingGoal, draw_booking_goal
from nextact.simulator.agenda.bookings.mishearing import BookingCorrupter
from nextact.simulator.agenda.bookings.speech import SpeakingFrontend
from nextact.simulator.agenda.bookings.values import Values, today_for
from nextact.simulator.agenda.conditions import Conditions
from nextact.simulator.agenda.noise import BenchmarkRecogniser
from nextact.simulator.agenda.population import STANDARD, Population
from nextact.simulator.agenda.varied import VariedRecogniser

STREAMS = ("goal", "user", "noise", "backend", "speech")
_BYSTANDERS_PATIENCE = 4


class World:
    def __init__(
        self,
        domains: Sequence[Domain],
        error_rate: float,
        conditions: Conditions,
        reliability: Reliability,
        population: Population = STANDARD,
    ) -> None:
        self._domains = {domain.name: domain for domain in domains}
        self._error_rate = error_rate
        self._conditions = conditions
        self._reliability = reliability
        self._population = population
        today = min(map(_today_for, domains))
        self._now = datetime.combine(today, time(7), UTC)
        self._corrupters = {d.name: _corrupter(d, _linked(d, domains), today) for d in domains}
        self.values = {name: own.details for name, own in self._corrupters.items()}
        # What each domain must come after: a taxi after all that it may go to.
        self._after = {d.name: _linked(d, domains, d.has_catalogue) for d in domains}

    def draw_goals(self, random: Random) -> list[BookingGoal]:
        """One for each domain, in any order that links allow."""
        waiting = random.sample(list(self._domains.values()), len(self._domains))
        goals: list[BookingGoal] = []
        while waiting:
            free = (d for d in waiting if not any(o in waiting for o in self._after[d.name]))
            waiting.remove(domain := next(free, waiting[0]))
            earlier = [goal.domain.name for goal in goals]
            draw = partial(draw_booking_goal, domain, self.values[domain.name], earlier, random)
            goals.append(self._population.goal(draw, random))
        return goals

    def episode(self, goals: Sequence[BookingGoal], randoms: Sequence[Random]) -> BookingEpisode:
        """`randoms` are those of `STREAMS`."""
        _, user_random, noise_random, backend_random, speech_random = randoms
        named, conditions = {goal.domain.name for goal in goals}, self._conditions
        bystanders = [
            BookingGoal(domain, {}, {NAME: None}, _BYSTANDERS_PATIENCE, excused=True)
            for name, domain in self._domains.items()
            if name not in named
        ]
        usual = BenchmarkRecogniser if noise_random.random() < 0.5 else VariedRecogniser
        refusals = {goal.domain.name: goal.refusal for goal in goals if goal.refusal}
        return BookingEpisode(
            TurnInput(domains=list(self._domains), now=self._now),
            self._population.booking_caller(goals, bystanders, self.values, user_random),
            self._population.recogniser(usual)(self._corrupters, self._error_rate, noise_random),
            self._frontend(speech_random),
            Backend(self._domains, refusals, self._reliability, backend_random),
            noise_random,
            conditions.sends_active,
        )

    def _frontend(self, random: Random) -> Frontend:
        if self._conditions.speaks:
            return SpeakingFrontend(self._domains, self._now.date(), random)
        if self._conditions.frontend == "one-best":
            return BeliefFrontend(self._domains)
        return Frontend(self._conditions.untagged)


def _linked(
    domain: Domain, domains: Sequence[Domain], bounds_only: bool = False
) -> tuple[Domain, ...]:
    """The others that its details refer to."""
    links = [
        link.rpartition(".")[0]
        for detail in domain.details.values()
        for link in detail.links
        if not bounds_only or link in (detail.not_before, detail.not_after)
    ]
    return tuple(other for other in domains if other.name in links and other is not domain)


# Many tasks share a domain, and these take a while to build.
_today_for = lru_cache(maxsize=1024)(today_for)


@lru_cache(maxsize=1024)
def _corrupter(domain: Domain, linked: tuple[Domain, ...], today: date) -> BookingCorrupter:
    values = {name: Values(detail, linked, today) for name, detail in domain.details.items()}
    return BookingCorrupter(domain, values)
