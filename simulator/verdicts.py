"""The grounds of a verdict, in words. The judges decide, and this only says why."""

from collections.abc import Iterator

from nextact.simulator.agenda.bookings.goals import BookingGoal
from nextact.simulator.agenda.episode import Episode
from nextact.simulator.agenda.goals import Goal
from nextact.simulator.agenda.judge import goal_is_met, has_its_row, row_fault
from nextact.simulator.contracts import Dialogue


def grounds_of(dialogue: Dialogue) -> list[str]:
    if not isinstance(dialogue, Episode):
        ending = "said that it was satisfied" if dialogue.success else "was never satisfied"
        return [f"The user {ending}."]
    return [*_of_the_ending(dialogue), *(f"{g.domain.name}: {_of(g)}." for g in dialogue.goals)]


def _of_the_ending(episode: Episode) -> Iterator[str]:
    if wrong := episode.wrong_bookings:
        yield f"The backend accepted {wrong} call{'s' * (wrong > 1)} that the user did not want."
    if episode.out_of_turns:
        yield "It ran out of turns."
    elif episode.exchanges and episode.exchanges[-1].reply.type == "handoff":
        yield "The service handed off."


def _of(goal: Goal) -> str:
    books = isinstance(goal, BookingGoal) and bool(goal.wanted or goal.standing or goal.planned)
    if goal_is_met(goal):
        if isinstance(goal, BookingGoal) and goal.excused:
            return "a timeout left it to a person"
        return "the backend holds what was wanted" if books else "the user has all that it wanted"
    if goal.domain.has_catalogue and not has_its_row(goal):
        return row_fault(goal)
    if isinstance(goal, BookingGoal) and books and not goal.standing:
        return "nothing was booked"
    return "what was booked, or told of it, is not what the user wanted in the end"
