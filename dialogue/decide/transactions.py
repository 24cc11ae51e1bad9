"""A booking's guarantees, which no policy is asked about, and the fixed rules that fill one in."""

from nextact.dialogue.decide.actions import is_answered, proposes
from nextact.dialogue.decide.house_rules import Ruling, requested_move
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.state.acts import Act
from nextact.dialogue.state.belief import LIKELY
from nextact.dialogue.state.booking_view import BookingView
from nextact.dialogue.state.draft import change_of
from nextact.dialogue.state.ledger import CANCEL, CHANGE, CHECK, DONE, UNKNOWN, Call
from nextact.dialogue.state.links import links_of, outdated
from nextact.dialogue.state.memory import Utterance, notice
from nextact.dialogue.state.record import Decision, Move, Understood
from nextact.dialogue.state.view import Situation, View

# Under the fixed rules, a detail that is less likely than this is confirmed before the review.
_TRUSTED = 0.7


def bound_reply(
    understood: Understood, situation: Situation
) -> tuple[str, Move | Utterance] | None:
    """The reply that a call, its result or a yes to its review leaves no choice about."""
    state, ledger = understood.state, understood.state.ledger
    if ledger.pending:
        return "repeat_the_call", Move("call")
    if understood.answered and not understood.is_late_result:
        return _after_result(understood, situation, understood.answered)
    for call in ledger.unsettled:
        subtask = state.subtasks.get(call.terms.domain)
        if subtask and subtask.draft and subtask.draft.is_live:
            # It may exist. Another call could double it, or amend nothing.
            subtask.draft = None
            return _leave_to_a_person(understood, call.terms.domain)
    if understood.agreed and not understood.says("human") and state.last.subtask:
        view = situation.view(state.last.subtask)
        if is_as_reviewed(view) and requested_move(view) is None:
            state.running = state.last.subtask
            return "call_after_the_yes", Move("call")
    has_more = "more" in understood.held or state.inquiries
    if understood.dropped and not (has_more or understood.says("human") or understood.says("bye")):
        return "drop_the_draft", Utterance(Act("reqmore"), understood.dropped)
    return None


def _leave_to_a_person(understood: Understood, subtask: str | None) -> tuple[str, Utterance]:
    understood.handoff = "backend"
    return "leave_the_unknown_to_a_person", Utterance(Act("handoff"), subtask)


def is_as_reviewed(view: View) -> bool:
    booking = view.booking
    if not (booking and booking.terms and booking.may_review):
        return False
    return booking.terms.same_as(booking.draft.reviewed, view.domain)


def _after_result(
    understood: Understood, situation: Situation, call: Call
) -> tuple[str, Utterance] | None:
    """The result itself is always said. None if the user has asked for more since."""
    name = call.terms.domain if call.terms.domain in understood.state.subtasks else None
    if call.status == UNKNOWN:
        return _leave_to_a_person(understood, name)
    if "human" in understood.held:
        return "fetch_a_person", Utterance(Act("handoff"), name)
    if understood.state.inquiries:
        return None
    view = situation.view(name) if name else None
    if understood.active and understood.state.has_live_draft and call.terms.kind == CANCEL:
        # It is the next of all that are to be cancelled.
        return None
    if call.status == DONE:
        is_amended = bool(view and view.booking)
        if "bye" in understood.held and not is_amended:
            return "say_goodbye", Utterance(Act("bye"), name)
        goes_on = is_amended or "more" in understood.held
    else:
        goes_on = bool(view and view.subtask.draft and not _is_as_called(view, call))
        if goes_on and name:
            situation.candidates = [name]
    return None if goes_on else ("give_the_result", Utterance(Act("reqmore"), name))


def _is_as_called(view: View, call: Call) -> bool:
    if call.terms.kind == CHECK:
        return bool(view.booking and view.booking.is_stale)
    return bool(view.booking and call.terms.same_as(view.booking.terms, view.domain))


def forced_booking_move(view: View) -> Ruling | None:
    """It takes the place of any policy's choice."""
    if (booking := view.booking) is None:
        return ("nothing_is_left", Move("reqmore")) if view.is_at_rest else None
    draft = booking.draft
    if not draft.transaction:
        return "ask_which_transaction", Move("which")
    if draft.may_change:
        return "ask_whether_it_is_a_change", Move("change_or_another")
    if slot := _slot_left_open(view, booking):
        return "ask_which_of_that_name", Move("request", slot)
    if booking.passed:
        return "ask_for_a_later_moment", Move("request", booking.passed)
    if obstacle := booking.obstacle:
        if obstacle.about == "closed":
            return "ask_for_an_open_day", Move("request", obstacle.detail)
        if booking.row is not None and obstacle.detail in view.wishes:
            return "offer_a_larger_row", Move("offer")
        return "ask_for_a_smaller_party", Move("request", obstacle.detail)
    if booking.clash:
        return "settle_the_clash", Move("request", booking.clash.detail)
    if draft.kind == CANCEL:
        return "review_the_cancellation", Move("review")
    if booking.is_stale and draft.alternatives and not draft.doubted:
        # A question or a mishearing must not take them off the table.
        return "propose_the_alternatives", Move("alternatives")
    if draft.doubted or booking.is_stale:
        return "ask_what_to_change", Move("what_to_change")
    if booking.unchecked:
        return "check", Move("check")
    for need in booking.needed_for_check(view.domain) if view.domain.asks_questions else ():
        # Whether it can be booked at all comes before the personal details.
        slot = min(need, key=lambda slot: view.history.asked.get(slot, 0))
        return "ask_before_the_check", Move("suggest" if proposes(view, slot) else "request", slot)
    return None


def _slot_left_open(view: View, booking: BookingView) -> str | None:
    """Whoever orders "a margherita" is asked for its size, once, and is not given the first."""
    was_offered = booking.row == view.history.last_row and NAME not in view.history.answered
    if booking.row is None or was_offered or booking.draft.reviews or not view.named:
        return None
    twins, columns = view.twins(view.named), view.domain.catalogue.rows.columns
    unsaid = (s for s in view.domain.search_slots if s not in (*view.accepted, *view.history.asked))
    return next((s for s in unsaid if len({columns[s][row] for row in twins}) > 1), None)


def form_filling(view: View, booking: BookingView) -> Ruling:
    """For policies that have no actions for bookings."""
    history = view.history
    for slot, value in booking.values.items():
        best, probability = booking.draft.best(slot)
        if best == value and probability < _TRUSTED and not proposes(view, slot):
            is_checked = value in history.confirmed.get(slot, ())
            if not (is_checked or is_answered(view, "confirm", slot)):
                return "confirm_a_doubtful_detail", Move("confirm", slot)
    faint = [(s,) for s in booking.values if booking.draft.best(s)[0] and proposes(view, s)]
    for need in (*booking.missing, *faint):
        slot = min(need, key=lambda slot: history.asked.get(slot, 0))
        if proposes(view, slot) and slot not in history.asked:
            return "propose_a_linked_value", Move("suggest", slot)
        return "ask_for_a_detail", Move("request", slot)
    return "review", Move("review")


def offer_to_follow_links(decision: Decision) -> None:
    """Once the matter at hand is over, a booking that it has outdated comes up."""
    move, situation = decision.move, decision.situation
    state, domains = situation.state, situation.domains
    kind = move.act.type if isinstance(move, Utterance) else move and move.kind
    is_due = kind in ("reqmore", "bye") and not state.has_live_draft
    moves = [own.shifts for own in state.subtasks.values() if own.moved_at == state.turns]
    if not (is_due or any(moves)):
        return
    for booking, clash in outdated(state, domains):
        name = booking.terms.domain
        source, _, slot = clash.link.rpartition(".")
        if not is_due:
            moved = state.subtasks[source]
            if moved.moved_at == state.turns and moved.shifts.get(slot, 0.0) > LIKELY:
                decision.first += (clash.said(name, "outdated"),)
            continue
        decision.first += (clash.said(name, "outdated"),)
        linked = {clash.link: links_of(state, domains, booking.terms)[clash.link]}
        state.linked = {**state.linked, booking.id: {**state.linked.get(booking.id, {}), **linked}}
        if CHANGE not in domains[name].transactions[booking.terms.transaction].allows:
            decision.first += (notice(name, "not_allowed", kind=CHANGE),)
            continue
        draft, subtask = change_of(booking, 1.0), state.subtasks[name]
        if clash.kind == "suggest":
            draft = draft.replace(details={**draft.details, clash.detail: {clash.linked: 1.0}})
        subtask.draft, subtask.closed = draft, False
        subtask.moved_at, state.running = state.turns, name
        view = situation.look_again(name)
        _, decision.move = forced_booking_move(view) or ("", Move("review"))
        decision.rule, decision.action_choice = "follow_the_link", None
        return
