"""How `rules-tuned` fills in a booking. Each rule proposes actions, the best first.

Users overlook some mistakes in a review, so a detail is checked when the chance that it is wrong
outweighs a turn.
"""

from collections.abc import Iterator

from nextact.dialogue.decide.actions import (
    CONFIRM,
    REQUEST,
    REVIEW,
    SELECT,
    later_action,
    proposes,
    slot_action,
)
from nextact.dialogue.decide.thresholds import Thresholds
from nextact.dialogue.state.booking_view import BookingView
from nextact.dialogue.state.mishearings import NOTHING_HEARD
from nextact.dialogue.state.view import View

_MAX_ASKS = 3

Proposals = Iterator[int]


def asking(view: View, slot: str, kind: int) -> int:
    return slot_action(view.domain.askable.index(slot), kind)


def checking(view: View, slot: str, limits: Thresholds) -> Proposals:
    """The ways to make sure of a value. It changes tack when the value keeps failing."""
    failures = view.subtask.hearings.get(slot, NOTHING_HEARD).failures
    _, rival, *_ = *view.subtask.heard(slot).values(), 0.0, 0.0
    # Conditions cannot be set side by side, so selecting among them would only confirm again.
    are_values = all(isinstance(wish, str) for wish in [*view.subtask.heard(slot)][:2])
    worth = limits.worth_offering_after_failure if failures else limits.worth_offering
    if are_values and rival > worth:
        yield asking(view, slot, SELECT)
    if view.state.echo and failures >= limits.spell_from:
        yield asking(view, slot, REQUEST)
    yield asking(view, slot, CONFIRM)


def _go_on_after_an_answer(view: View, booking: BookingView, limits: Thresholds) -> Proposals:
    """The user asked something in place of answering, so the question stands."""
    kind, items = view.history.last_act
    if kind == "request" and len(items) == 1 and (view.requested or view.subtask.pending.facts):
        yield from (
            asking(view, items[0].slot, REQUEST) for n in booking.missing if items[0].slot in n
        )


def _check_risky_detail(view: View, booking: BookingView, limits: Thresholds) -> Proposals:
    """Before asking for the rest, since users often add a detail to their yes."""
    risks = _risks(view, booking, limits)
    may_echo = view.state.echo and bool(booking.missing)
    least_worth = min(
        limits.worth_checking, limits.worth_checking_again, limits.worth_more_than_an_echo
    )
    for slot in sorted(risks, key=risks.__getitem__, reverse=True):
        if risks[slot] <= least_worth:
            return
        value, probability = booking.draft.best(slot)
        checks = view.history.confirmed.get(slot, ()).count(value)
        worth = limits.worth_checking_again if checks else limits.worth_checking
        if may_echo and not view.subtask.hearings.get(slot, NOTHING_HEARD).is_said_back:
            worth = limits.worth_more_than_an_echo
        if probability >= limits.faint and risks[slot] > worth and checks < _MAX_ASKS:
            yield from checking(view, slot, limits)
            yield asking(view, slot, REQUEST)


def _fill_a_need(view: View, booking: BookingView, limits: Thresholds) -> Proposals:
    """A linked value is proposed first, as a yes is harder to mishear than a value."""
    asked = view.history.asked
    faint = [
        slot
        for slot, value in booking.values.items()
        for best, probability in [booking.draft.best(slot)]
        if best == value and probability < limits.faint and asked.get(slot, 0) < _MAX_ASKS
    ]
    lacking = [*(slot for need in booking.missing for slot in need), *faint]
    for slot in sorted(lacking, key=lambda slot: (asked.get(slot, 0), not proposes(view, slot))):
        if proposes(view, slot) and slot not in view.history.confirmed:
            yield asking(view, slot, CONFIRM)
        yield asking(view, slot, REQUEST)
    # One that was only just asked for cannot be asked for again, and is too faint for a review.
    for slot in faint:
        if len(view.history.confirmed.get(slot, ())) < _MAX_ASKS:
            yield from checking(view, slot, limits)


def _review(view: View, booking: BookingView, limits: Thresholds) -> Proposals:
    yield later_action(view.domain, REVIEW)


def _ask_for_a_need_again(view: View, booking: BookingView, limits: Thresholds) -> Proposals:
    for need in booking.missing:
        yield asking(view, need[0], REQUEST)


def _risks(view: View, booking: BookingView, limits: Thresholds) -> dict[str, float]:
    """For each detail that was heard, about the chance that a review would have it wrong."""
    risks, wariness = {}, 1 + limits.risk_per_failure * view.state.line.failures
    for slot in booking.details:
        if heard := booking.draft.details.get(slot):
            reviewed = heard.get(booking.values.get(slot, ""), 0.0)
            total = sum(heard.values())
            silence = limits.risk_of_silence * (1 - total) * bool(reviewed)
            risks[slot] = wariness * (total - reviewed + silence)
    return risks


# Each with whether it may say the last act again.
BOOKING_RULES = (
    (_go_on_after_an_answer, True),
    (_check_risky_detail, False),
    (_fill_a_need, False),
    (_review, True),
    (_ask_for_a_need_again, True),
)
