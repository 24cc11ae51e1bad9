"""Whether the backend holds what the user wants. Nothing here reads the service's own state."""

from collections.abc import Sequence

from nextact.dialogue.domain.wishes import NAME
from nextact.simulator.agenda.bookings.backend import Booking, Entry
from nextact.simulator.agenda.bookings.goals import BookingGoal, Order
from nextact.simulator.agenda.bookings.values import same_value
from nextact.simulator.agenda.judge import Verdict, has_its_row, row_fits, verdict_on


def enter(goal: BookingGoal, entry: Entry) -> None:
    """A call is wrong if it adds a booking that is not wanted, or cancels one that is."""
    before, after = entry
    kept = [booking for booking in goal.standing if booking is not before]
    if after:
        is_wanted = len(_filled(goal, [*kept, after])) > len(_filled(goal, kept))
    else:
        is_wanted = len(_filled(goal, kept)) == len(_filled(goal, goal.standing))
    goal.wrong_calls += not is_wanted
    goal.standing = [*kept, after] if after else kept


@verdict_on.register
def _verdict_on(goal: BookingGoal) -> Verdict:
    filled = _filled(goal, goal.standing)
    strays = len(goal.standing) - len(filled)
    is_met = not strays and (goal.excused or _has_everything(goal, filled))
    return Verdict(is_met, goal.wrong_calls)


def _has_everything(goal: BookingGoal, filled: Sequence[tuple[Order, Booking]]) -> bool:
    if goal.planned or goal.second_choice is not None or len(filled) < len(goal.wanted):
        return False
    for order, booking in filled:
        if order.change or order.cancels:
            return False
        if any(told != booking.facts[fact] for fact, told in order.facts.items()):
            return False
    return not goal.domain.has_catalogue or has_its_row(goal)


def _filled(goal: BookingGoal, bookings: Sequence[Booking]) -> list[tuple[Order, Booking]]:
    """Each wanted order with a booking that fills it. A second one of the same fills nothing."""
    pairs = []
    for order in goal.wanted:
        if found := next((each for each in bookings if _fills(goal, order, each)), None):
            pairs.append((order, found))
    return pairs


def _fills(goal: BookingGoal, order: Order, booking: Booking) -> bool:
    if booking.transaction != order.transaction:
        return False
    for name in order.details.keys() | booking.details.keys():
        detail = goal.domain.details.get(name)
        default = detail.default if detail else None
        wanted, held = order.details.get(name, default), booking.details.get(name, default)
        if not same_value(detail, wanted, held):
            return False
    if not goal.domain.has_catalogue:
        return True
    row = booking.row
    if row is None or goal.second_choice is not None or row[NAME] != goal.venue:
        return False
    return goal.shown.get(row[NAME], row) == row and row_fits(goal, row)
