"""Which draft the evidence is about: the one in hand, a new transaction or an amendment."""

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.state.acts import Item
from nextact.dialogue.state.belief import LIKELY
from nextact.dialogue.state.draft import Draft, change_of
from nextact.dialogue.state.ledger import CANCEL, CHANGE, MAKE
from nextact.dialogue.state.memory import Subtask, notice
from nextact.dialogue.state.record import Understood
from nextact.dialogue.track.booking.amending import (
    asks_for_a_change,
    asks_to_move,
    could_be_either,
    differences,
    implied_kind,
    is_at_row_of,
    may,
)
from nextact.dialogue.track.booking.drafting import Drafting
from nextact.dialogue.track.evidence import Evidence


def draft_meant(context: Drafting) -> Draft | None:
    """With how much it is wanted now. Its details are not yet updated."""
    evidence, subtask, booked, draft = (
        context.evidence,
        context.subtask,
        context.booked,
        context.subtask.draft,
    )
    if not (draft and draft.is_live):
        draft = _opened(context, draft, bool(booked and is_at_row_of(booked, subtask)))
    elif draft.may_change:
        draft = _changed_or_another(context, draft)
    elif draft.kind == CANCEL and (evidence.wants_to_begin or asks_for_a_change(evidence, booked)):
        # "No, make it two instead."
        subtask.draft = None
        draft = _opened(context, None, is_at_booking=True)
    elif draft.kind == CHANGE and _is_a_new_booking_after_all(context):
        subtask.draft = None
        draft = _opened(context, None, is_at_booking=False)
    elif is_for_another_booking(context, draft):
        draft = _turned_to_the_other(context, draft)
    elif evidence.wants_to_begin and draft.kind == MAKE:
        # Asked for again, even what was refused is tried again.
        setback = draft.setback if evidence.states_a_detail else None
        draft = draft.replace(transaction=_named(evidence) or draft.transaction, setback=setback)
    if draft and draft.kind == CHANGE and booked and asks_to_move(evidence, booked, subtask):
        draft = draft.replace(moves=True)
    elif (
        draft
        and draft.moves
        and context.domain.asks_questions
        and _wants_a_detail_changed(evidence)
    ):
        draft = draft.replace(moves=False)
    if draft and not draft.transaction:
        draft = draft.replace(transaction=transaction_meant(evidence))
    return draft


def transaction_meant(evidence: Evidence) -> str:
    """The one that was named, or else the only one that takes the details stated."""
    stated, domain = evidence.stated_details.keys(), evidence.domain
    fitting = [name for name in domain.transactions if stated <= {*domain.details_of(name)}]
    return _named(evidence) or (fitting[0] if len(fitting) == 1 else "")


def amendment(context: Drafting, kind: str, wanted: float) -> Draft | None:
    """A change or a cancellation of the booking meant. If there can be none, the user is told."""
    if context.booked and may(context.domain, context.booked, kind):
        return change_of(context.booked, wanted, kind)
    if wanted > LIKELY and not context.booked:
        context.say("nothing_booked")
    elif wanted > LIKELY and (
        kind == CANCEL or asks_for_a_change(context.evidence, context.booked)
    ):
        context.say("not_allowed", kind=kind)
    return None


def is_for_another_booking(context: Drafting, draft: Draft) -> bool:
    """Whether the draft amends one booking, and the user has turned to another."""
    return bool(draft.previous and context.booked and context.booked.id != draft.previous)


def begin_at_once(turn: Understood, domain: Domain) -> None:
    """A domain with no rows has nothing to talk about but its transaction."""
    subtask = turn.state.subtasks[domain.name]
    if subtask.dealt_with or subtask.has_live_draft or subtask.closed:
        return
    if turn.state.inquiries or not domain.transactions:
        return
    is_meant = subtask.moved_at == turn.state.turns and subtask.strength > LIKELY
    if is_meant or turn.active == domain.name or len(turn.state.subtasks) == 1:
        only = next(iter(domain.transactions)) if len(domain.transactions) == 1 else ""
        subtask.draft = (subtask.draft or Draft(only)).replace(wanted=1.0)
        turn.changed = True


def next_of_order(turn: Understood, domain: Domain) -> tuple[Item, ...]:
    """Once one thing in an order is dealt with, the subtask starts afresh with the next.

    Returns the items of a `begin` for it. Who and when it is for stay as they were.
    """
    state, subtask = turn.state, turn.state.subtasks[domain.name]
    if state.call or state.inquiries or state.has_live_draft or not subtask.dealt_with:
        return ()
    if state.ledger.unsettled or turn.handoff or turn.says("bye"):
        return ()
    (wanted, *rest), last = subtask.later, state.ledger.latest_in(domain.name)
    state.subtasks[domain.name] = Subtask(rows=subtask.rows, later=tuple(rest))
    turn.held += ("more",)
    turn.notices += (notice(domain.name, "next_line"),)
    if last is None or last.terms.transaction not in domain.transactions:
        return wanted
    details, stated = domain.details, {item.slot for item in wanted}
    kept = [
        Item(name, value)
        for name, value in last.terms.details.items()
        if name in details and name not in stated
        if details[name].private or details[name].type in ("date", "time")
    ]
    return (Item(last.terms.transaction), *wanted, *kept)


def _is_a_new_booking_after_all(context: Drafting) -> bool:
    """As in "No, I want a new one", when a booking from an earlier call is being changed."""
    evidence, booked = context.evidence, context.booked
    says_no = evidence.discourse.get("negate", 0.0) > LIKELY
    return bool(booked and booked.keys is not None and says_no and evidence.wants_to_begin)


def _wants_a_detail_changed(evidence: Evidence) -> bool:
    """Asked for the new day of a booking, the user gives another detail instead."""
    is_asked = evidence.search_prompt.type in ("request", "nomatch")
    return (
        is_asked and bool(evidence.told) and evidence.told.keys() <= evidence.domain.details.keys()
    )


def _opened(context: Drafting, faint: Draft | None, is_at_booking: bool) -> Draft | None:
    """A change or a new transaction. Evidence that was too `faint` before adds to it."""
    evidence, domain, booked = context.evidence, context.domain, context.booked
    kind, wanted = _kind_and_weight(context, is_at_booking)
    if evidence.wants_a_change and not (
        booked or evidence.states_a_detail or evidence.changed_wishes
    ):
        context.say("nothing_booked")
    if evidence.begin and not domain.transactions:
        detail = f"{domain.name!r} has no transaction to begin."
        context.turn.warnings.add("unknown_transaction", detail, domain=domain.name)
    if not (domain.transactions and (wanted or evidence.states_a_detail)):
        return None
    draft: Draft | None
    if faint and faint.kind == (kind or MAKE) and not is_for_another_booking(context, faint):
        draft = faint.replace(wanted=1 - (1 - faint.wanted) * (1 - wanted), may_change=None)
    else:
        draft = amendment(context, kind, wanted) if kind == CHANGE else Draft("", wanted=wanted)
    if draft and booked and kind is None:
        return draft.replace(transaction=booked.terms.transaction, may_change=booked.id)
    if draft and draft.is_live and kind == MAKE and booked and is_at_booking:
        is_alike = booked.terms.row or not differences(evidence.stated_details, booked)
        if is_alike and transaction_meant(evidence) == booked.terms.transaction:
            context.say("already_booked")
    return draft


def _kind_and_weight(context: Drafting, is_at_booking: bool) -> tuple[str | None, float]:
    """Whether a change or a new transaction is wanted, and how surely. None could be either."""
    evidence, domain, booked = context.evidence, context.domain, context.booked
    implied: str | None = MAKE
    if booked and is_at_booking and evidence.states_a_detail:
        implied = implied_kind(evidence, booked, corrects=context.turn.says("negate"))
    is_unsaid = implied is None and not (evidence.wants_a_change or evidence.wants_to_begin)
    if is_unsaid or (booked and could_be_either(evidence, booked, is_at_booking)):
        return None, max(evidence.begin, evidence.states_a_detail)
    would_rather_begin = evidence.begin > max(evidence.change, LIKELY)
    if booked and (evidence.change or implied == CHANGE) and not would_rather_begin:
        return CHANGE, max(evidence.change, evidence.states_a_detail)
    details_begin_it = len(domain.transactions) == 1 or not domain.has_catalogue
    return MAKE, max(evidence.begin, evidence.states_a_detail * details_begin_it)


def _changed_or_another(context: Drafting, draft: Draft) -> Draft:
    """The answer to that question decides what the draft's details are for."""
    booking = context.turn.state.ledger.booking(draft.may_change)
    if booking is None or context.evidence.wants_to_begin:
        context.turn.changed = True
        return draft.replace(may_change=None)
    if not context.evidence.wants_a_change:
        return draft
    change = change_of(booking, 1.0)
    # Where any one of several details will do, the new one takes the place of the old.
    needs = context.domain.transactions[draft.transaction].needs
    replaced = {slot for need in needs if draft.details.keys() & need for slot in need}
    kept = {slot: own for slot, own in change.details.items() if slot not in replaced}
    return change.replace(details={**kept, **draft.details})


def _turned_to_the_other(context: Drafting, draft: Draft) -> Draft | None:
    """After "no, the other one", what was to be changed still is."""
    earlier = context.turn.state.ledger.booking(draft.previous)
    held = earlier.terms.details if earlier else {}
    changes = {s: own for s, own in draft.details.items() if draft.best(s)[0] != held.get(s)}
    context.subtask.draft = None
    other = amendment(context, draft.kind, draft.wanted)
    return other and other.replace(details={**other.details, **changes})


def _named(evidence: Evidence) -> str:
    return max(evidence.begins, key=evidence.begins.__getitem__, default="")
