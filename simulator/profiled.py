"""Simulated users and a recogniser that behave as a profile says."""

from collections.abc import Callable, Mapping, Sequence
from math import prod
from random import Random

from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.domain.rows import Row
from nextact.dialogue.errors import NextactError
from nextact.dialogue.state.acts import NULL, Act
from nextact.simulator.agenda.agenda import BYE
from nextact.simulator.agenda.bookings.caller import BookingCaller, Said
from nextact.simulator.agenda.bookings.goals import BookingGoal
from nextact.simulator.agenda.bookings.values import Values
from nextact.simulator.agenda.caller import Caller
from nextact.simulator.agenda.corruption import Corrupter
from nextact.simulator.agenda.episode import Recogniser
from nextact.simulator.agenda.frontends import FrontendKind
from nextact.simulator.agenda.goals import Goal
from nextact.simulator.agenda.noise import MAX_ERROR_RATE, Heard
from nextact.simulator.agenda.population import G, Population, RecogniserKind
from nextact.simulator.agenda.temperament import Temperament
from nextact.simulator.contracts import Extras
from nextact.simulator.profile import Habits, Popularity, Profile
from nextact.simulator.task import Conditions, Task, task_domains

# A goal is picked from this many, by the popularity of its values.
_GOALS_TO_PICK_FROM = 16
# How far one user's habit may lie from the mean, as among the benchmark's users.
_VOLUNTEER_SPREAD, _CHANGE_SPREAD = 0.25, 0.145


def profiled_task(
    profile: Profile, domains: Domains, name: str | None = None, frontend: FrontendKind = "nbest"
) -> Task:
    """By default, the profile's commonest task."""
    try:
        chosen = task_domains(name or profile.commonest_task, domains)
    except NextactError as error:
        advice = "" if name else " It is the profile's: give --domains, or another --task."
        raise NextactError(error.code, error.detail + advice) from error
    if any(domain.is_text for domain in chosen):
        raise NextactError("invalid_task", "A text domain has its own users, and takes no profile.")
    untagged = profile.untagged and frontend == "nbest"
    conditions = Conditions(profile.users, frontend, untagged=untagged)
    task = Task(chosen, min(profile.error_rate, MAX_ERROR_RATE), conditions, _Profiled(profile))
    # Its recogniser, unlike the others, can be wrong at any rate.
    task.error_rate = profile.error_rate
    return task


class Habitual(Population):
    """Users with these habits and tastes."""

    def __init__(self, habits: Habits, popular: Popularity) -> None:
        self._habits = habits
        self._popular = popular

    def goal(self, draw: Callable[[], G], random: Random) -> G:
        goal = draw()
        if lifts := self._popular.get(goal.domain.name):
            goals = [goal, *(draw() for _ in range(_GOALS_TO_PICK_FROM - 1))]
            weights = [
                prod(lifts.get(slot, {}).get(str(v), 1.0) for slot, v in each.constraints.items())
                for each in goals
            ]
            (goal,) = random.choices(goals, weights)
        goal.patience = int(self._habits.patience + random.random())
        return goal

    def caller(self, goals: Sequence[Goal], random: Random, varied: bool) -> Caller:
        return _Caller(goals, random, varied, self._habits)

    def booking_caller(
        self,
        goals: Sequence[BookingGoal],
        bystanders: Sequence[BookingGoal],
        values: Mapping[str, Mapping[str, Values]],
        random: Random,
    ) -> BookingCaller:
        caller = _BookingCaller(goals, bystanders, values, random)
        caller.take_up(self._habits)
        return caller


class _Profiled(Habitual):
    def __init__(self, profile: Profile) -> None:
        super().__init__(profile.habits, profile.popular)
        self._profile = profile
        self._lists = [(each, profile.calibration.chances(each)) for each in profile.lists]
        self._corrupters: dict[str, Corrupter] = {}

    def recogniser(self, usual: RecogniserKind) -> RecogniserKind:
        return self._recogniser

    def _recogniser(self, usual: Mapping[str, Corrupter], _: float, random: Random) -> Recogniser:
        if not self._corrupters:
            confusions = self._profile.confusions
            self._corrupters = {n: own.confusing(confusions.get(n, {})) for n, own in usual.items()}
        return lambda act, subtask: self._heard(act, subtask, random)

    def _heard(self, act: Act, subtask: str, random: Random) -> list[Heard]:
        """A logged list's confidences, with the truth where the calibration puts it, if at all."""
        confidences, chances = random.choice(self._lists)
        (place,) = random.choices(range(len(chances) + 1), [*chances, max(1 - sum(chances), 0)])
        wrong = self._corrupters[subtask].corruptions(act, len(chances) + 1, random)
        guesses = [self._placed(each, subtask, random) for each in wrong if each != NULL]
        if place < len(chances):
            guesses.insert(place, (act, subtask))
        heard = [(guess, p, name) for (guess, name), p in zip(guesses, confidences, strict=False)]
        return [*heard, (NULL, max(1 - sum([p for _, p, _ in heard]), 0.0), subtask)]

    def _placed(self, wrong: Act, subtask: str, random: Random) -> tuple[Act, str]:
        if len(self._corrupters) == 1 or random.random() >= self._profile.wrong_domain:
            return wrong, subtask
        other = random.choice([name for name in self._corrupters if name != subtask])
        return self._corrupters[other].any_wish(random), other


class _Caller(Caller):
    def __init__(self, goals: Sequence[Goal], random: Random, varied: bool, habits: Habits) -> None:
        self._habits, self._random = habits, random
        super().__init__(goals, random, varied, habits.changes_unasked)

    def _temperament(self, random: Random) -> Temperament:
        return (
            super()
            ._temperament(random)
            ._replace(
                volunteer=_near(self._habits.volunteers, _VOLUNTEER_SPREAD, random),
                change_at_first_offer=_near(self._habits.changes_at_offer, _CHANGE_SPREAD, random),
            )
        )

    def reply(self, subtask: str | None, act: Act, rows: Sequence[Row]) -> Act:
        said = super().reply(subtask, act, rows)
        return BYE if _hangs_up(self._habits.hangs_up, act, self._random) else said


class _BookingCaller(BookingCaller):
    def take_up(self, habits: Habits) -> None:
        self._hangs_up = habits.hangs_up
        self._habits.volunteers = _near(habits.volunteers, _VOLUNTEER_SPREAD, self._habits.random)

    def reply(
        self, subtask: str | None, act: Act, rows: Sequence[Row], extras: Extras, called: str | None
    ) -> Said:
        said = super().reply(subtask, act, rows, extras, called)
        hangs_up = _hangs_up(self._hangs_up, act, self._habits.random)
        return [(BYE, self.subtask)] if hangs_up else said


def _hangs_up(chance: float, heard: Act, random: Random) -> bool:
    """Whoever leaves at the greeting was lost by no policy."""
    return heard.type != "hello" and random.random() < chance


def _near(mean: float, spread: float, random: Random) -> float:
    spread = min(spread, mean, 1 - mean)
    return random.uniform(mean - spread, mean + spread)
