"""Whether a subtask succeeded, and what that is worth."""

from collections.abc import Sequence
from functools import singledispatch
from typing import NamedTuple

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.rows import Row
from nextact.dialogue.domain.slots import split_cell
from nextact.dialogue.domain.spelling import NOT_AVAILABLE
from nextact.dialogue.domain.wishes import Order
from nextact.simulator.agenda.cells import cell_reader, obeys, rank, wish_test
from nextact.simulator.agenda.goals import Goal

# ComNet's rewards. Reports multiply them by `REPORT_SCALE`, which is the benchmark's scale.
TURN_REWARD = -0.05
SUBTASK_REWARD = 1.0
REPORT_SCALE = 20
# For each wrong booking, which also forfeits every reward. So it is always worse than a failure.
WRONG_BOOKING_REWARD, MENDED_BOOKING_REWARD = -1.0, -0.5


class Verdict(NamedTuple):
    is_met: bool
    wrong_bookings: int = 0


@singledispatch
def verdict_on(goal: Goal) -> Verdict:
    """Goals with bookings have a judge of their own."""
    return Verdict(has_its_row(goal))


def goal_is_met(goal: Goal) -> bool:
    return verdict_on(goal).is_met


def has_its_row(goal: Goal) -> bool:
    """The accepted row fits the final goal, and all that the user was told about it is true.

    A user who knows the row by its name alone has the benefit of any row of that name.
    """
    venue, catalogue = goal.venue, goal.domain.catalogue
    if venue is None or venue in goal.rejected or goal.settled_on not in (None, venue):
        return False
    if venue in goal.shown:
        return _will_do(goal, goal.shown[venue])
    return any(_will_do(goal, catalogue.rows[number]) for number in catalogue.named(venue))


def row_fault(goal: Goal) -> str:
    """In words, for a goal that does not have its row."""
    if goal.venue is None or goal.venue in goal.rejected:
        return "the user never accepted a row"
    if untold := [slot for slot, told in goal.requests.items() if told is None]:
        return f"the user was never told the {' or '.join(untold)}"
    if goal.venue in goal.shown and not row_fits(goal, goal.shown[goal.venue]):
        return f"{goal.venue} does not meet the user's wishes"
    return f"{goal.venue} is not the row that was wanted, or something untrue was said of it"


def row_fits(goal: Goal, row: Row) -> bool:
    domain = goal.domain
    return all(
        wish_test(domain.slots[slot], wish)(cell_reader(domain, slot)(row[slot]))
        for slot, wish in goal.constraints.items()
    ) and all(obeys(domain, row, rule) for rule in domain.rules.only)


def _will_do(goal: Goal, row: Row) -> bool:
    domain = goal.domain
    return (
        row_fits(goal, row)
        and all(_is_true(domain, row, slot, told) for slot, told in goal.requests.items())
        and not (goal.preference and _is_beaten(goal, row, goal.preference))
    )


def _is_true(domain: Domain, row: Row, slot: str, told: str | None) -> bool:
    """A user may keep a number in mind as the range that it is in."""
    if told in split_cell(row[slot], domain.slots[slot].separator):
        return True
    return told in (cell_reader(domain, slot)(row[slot]).values or (NOT_AVAILABLE,))


def _is_beaten(goal: Goal, row: Row, order: Order) -> bool:
    """By a row that meets every wish, and that the user has not turned down."""
    domain, rows = goal.domain, goal.domain.catalogue.rows
    rivals: Sequence[int] = range(len(rows))
    for slot in goal.specific:
        meets, cells = wish_test(domain.slots[slot], goal.constraints[slot]), rows.columns[slot]
        read = cell_reader(domain, slot)
        good = {text for text in {cells[number] for number in rivals} if meets(read(text))}
        rivals = [number for number in rivals if cells[number] in good]
    read, cells = cell_reader(domain, order.slot), rows.columns[order.slot]
    own = rank(read(row[order.slot]), order)
    return any(rank(read(cells[n]), order) < own and rows[n] not in goal.refused for n in rivals)


def intrinsic_bonus(goal: Goal) -> float:
    """Paid to the low level at the end of a subtask."""
    return extrinsic_bonus([goal])


def extrinsic_bonus(goals: Sequence[Goal], bystanders: Sequence[Goal] = ()) -> float:
    """Paid to the top level at the end of the dialogue: all subtasks, or nothing."""
    verdicts = list(map(verdict_on, (*goals, *bystanders)))
    penalty = sum(
        wrong * (MENDED_BOOKING_REWARD if is_met else WRONG_BOOKING_REWARD)
        for is_met, wrong in verdicts
    )
    return penalty or SUBTASK_REWARD * len(goals) * all(each.is_met for each in verdicts)
