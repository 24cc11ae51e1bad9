"""Where a task's goals, callers and recognisers come from. A profile brings its own."""

from collections.abc import Callable, Mapping, Sequence
from random import Random
from typing import TypeVar

from nextact.simulator.agenda.bookings.caller import BookingCaller
from nextact.simulator.agenda.bookings.goals import BookingGoal
from nextact.simulator.agenda.bookings.values import Values
from nextact.simulator.agenda.caller import Caller
from nextact.simulator.agenda.corruption import Corrupter
from nextact.simulator.agenda.episode import Recogniser
from nextact.simulator.agenda.goals import Goal

G = TypeVar("G", bound=Goal)
RecogniserKind = Callable[[Mapping[str, Corrupter], float, Random], Recogniser]


class Population:
    def goal(self, draw: Callable[[], G], random: Random) -> G:
        return draw()

    def caller(self, goals: Sequence[Goal], random: Random, varied: bool) -> Caller:
        return Caller(goals, random, varied)

    def booking_caller(
        self,
        goals: Sequence[BookingGoal],
        bystanders: Sequence[BookingGoal],
        values: Mapping[str, Mapping[str, Values]],
        random: Random,
    ) -> BookingCaller:
        return BookingCaller(goals, bystanders, values, random)

    def recogniser(self, usual: RecogniserKind) -> RecogniserKind:
        return usual


STANDARD = Population()
