"""Whether a subtask succeeded, and what that is worth."""

from nextact.simulator.agenda.goals import Goal

# ComNet's rewards. Reports multiply them by `REPORT_SCALE`, which is the benchmark's scale.
TURN_REWARD = -0.05
SUBTASK_REWARD = 1.0
REPORT_SCALE = 20


def goal_is_met(goal: Goal) -> bool:
    """The accepted row fits the final goal, and all that the user was told about it is true."""
    venue = goal.venue
    if venue is None or venue in goal.rejected or goal.settled_on not in (None, venue):
        return False
    catalogue = goal.domain.catalogue
    fitting = catalogue.matching(goal.constraints)
    return any(
        fitting >> row & 1
        and all(_is_true(goal, row, slot, told) for slot, told in goal.requests.items())
        for row in catalogue.named(venue)
    )


def _is_true(goal: Goal, row: int, slot: str, told: str | None) -> bool:
    """A user keeps a number in mind as the range that it is in."""
    catalogue = goal.domain.catalogue
    ranges = catalogue.facets[slot][row] if goal.domain.slots[slot].ranges else ()
    return told in (*catalogue.spoken_values(row, slot), *ranges)


def intrinsic_bonus(goal: Goal) -> float:
    """Paid to the low level at the end of a subtask."""
    return SUBTASK_REWARD * goal_is_met(goal)


def extrinsic_bonus(goals: list[Goal]) -> float:
    """Paid to the top level at the end of the dialogue: all subtasks, or nothing."""
    return SUBTASK_REWARD * len(goals) * all(map(goal_is_met, goals))
