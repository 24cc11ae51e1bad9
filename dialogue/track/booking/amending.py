"""Which of a domain's bookings the user means, and whether they mean to change it."""

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.state.belief import LIKELY
from nextact.dialogue.state.draft import change_of
from nextact.dialogue.state.ledger import CANCEL, CHANGE, MAKE, Call, Details, Ledger
from nextact.dialogue.state.memory import Subtask, notice
from nextact.dialogue.state.record import Understood
from nextact.dialogue.track.evidence import Evidence


def meant_booking(ledger: Ledger, subtask: Subtask, evidence: Evidence) -> Call | None:
    """The one just named or described, or else the one at hand, or else the latest."""
    own = [call for call in ledger.bookings[::-1] if call.terms.domain == evidence.domain.name]
    if len(own) < 2:
        return own[0] if own else None
    draft, stated = (
        subtask.draft if subtask.draft and subtask.draft.is_live else None,
        evidence.stated_details,
    )
    cancels = evidence.wants_to_cancel or bool(draft and draft.kind == CANCEL)

    def fit(call: Call) -> tuple[bool, ...]:
        is_named = call.terms.name != "" and call.terms.name == subtask.name_at_hand
        same = len(stated) - len(differences(stated, call))
        return (
            is_named and subtask.shifts.get(NAME, 0.0) > LIKELY,
            cancels and 0 < same == len(stated),
            bool(draft and draft.previous == call.id),
            is_named,
            # "Make Friday's for six": one detail says which, and another what to change.
            0 < same < len(stated),
        )

    return max(own, key=fit)


def differences(stated: Details, call: Call) -> list[str]:
    return [slot for slot, value in stated.items() if call.terms.details.get(slot) != value]


def may(domain: Domain, booking: Call, kind: str) -> bool:
    transaction = domain.transactions.get(booking.terms.transaction)
    return transaction is not None and kind in transaction.allows


def is_at_row_of(booking: Call, subtask: Subtask) -> bool:
    """Whether the talk has not moved on since it was made."""
    name = booking.terms.name
    return not name or (subtask.dealt_with and subtask.name_at_hand in ("", name))


def implied_kind(evidence: Evidence, booking: Call, corrects: bool) -> str | None:
    """Whether details that come with no more said change this booking, or make another.

    None if it could be either, as with "at eleven" once a taxi is booked for seven.
    """
    domain, stated, terms = evidence.domain, evidence.stated_details, booking.terms
    transaction = domain.transactions.get(terms.transaction)
    if transaction is None or not stated.keys() <= {*domain.details_of(terms.transaction)}:
        return MAKE
    differing = differences(stated, booking)
    is_whole = len(differing) > 1 and all(stated.keys() & need for need in transaction.needs)
    if not differing or (corrects and (CHANGE in transaction.allows or not is_whole)):
        return CHANGE
    if CHANGE not in transaction.allows:
        return CHANGE if terms.row else MAKE
    if terms.row:
        return None if is_whole else CHANGE
    if is_whole and len(differing) > len(stated) / 2:
        # The taxi back has little in common with the taxi there.
        return MAKE
    # A frontend's own tracker has revised the one value.
    return CHANGE if evidence.restated and len(differing) == 1 else None


def could_be_either(evidence: Evidence, booking: Call, is_at_its_row: bool) -> bool:
    """Whether the words suggest another booking, though they may well mean a change of this one.

    That is so of "book it for four" at the booked row, of "for four" once the talk has turned to
    another row, and of a plain yes to a free time from someone who has an appointment.
    """
    domain, stated, terms = evidence.domain, evidence.stated_details, booking.terms
    if evidence.wants_a_change or not (terms.row and may(domain, booking, CHANGE)):
        return False
    if evidence.takes_the_offer:
        return True
    needs = domain.transactions[terms.transaction].needs
    is_partial = not all(stated.keys() & need for need in needs)
    is_its_own = stated.keys() <= {*domain.details_of(terms.transaction)}
    if not (is_partial and is_its_own and differences(stated, booking)):
        return False
    if is_at_its_row:
        return evidence.wants_to_begin and evidence.begins.keys() <= {"", terms.transaction}
    has_wishes = not (evidence.told.keys() | evidence.posted_news.keys()).isdisjoint(domain.slots)
    says_yes = evidence.discourse.get("affirm", 0.0) > LIKELY
    return not (evidence.wants_to_begin or has_wishes or says_yes)


def cancel_the_next(turn: Understood) -> None:
    """After "cancel everything", each booking is reviewed in turn, and needs its own yes."""
    state = turn.state
    while state.to_cancel and not (state.ledger.pending or state.has_live_draft):
        booking, state.to_cancel = state.ledger.booking(state.to_cancel[0]), state.to_cancel[1:]
        if booking is None or (name := booking.terms.domain) not in turn.domains:
            continue
        if not may(turn.domains[name], booking, CANCEL):
            turn.notices += (notice(name, "not_allowed", kind=CANCEL),)
            continue
        subtask = state.subtasks.setdefault(name, Subtask())
        subtask.draft = change_of(booking, 1.0, CANCEL)
        subtask.closed, subtask.moved_at = False, state.turns
        turn.active, turn.changed = name, True


def asks_to_move(evidence: Evidence, booking: Call, subtask: Subtask) -> bool:
    """Whether the change is to another row. The booked row's own name only says which booking."""
    is_named = NAME in evidence.changed_wishes and subtask.belief.name == booking.terms.name
    return (
        evidence.wants_a_change
        and bool(evidence.changed_wishes and booking.terms.row)
        and not is_named
    )


def asks_for_a_change(evidence: Evidence, booking: Call | None) -> bool:
    """Whether the user wants the booking otherwise, and does not merely say what it is."""
    if booking is None:
        return False
    gives_details = evidence.states_a_detail > LIKELY
    return evidence.wants_a_change or (
        gives_details and bool(differences(evidence.stated_details, booking))
    )
