"""What holds whatever a policy chooses: the domain's house rules, and what the user has asked for.

`only` and `order` need nothing here. The catalogue holds no other rows, in no other order.
"""

from nextact.dialogue.domain.wishes import DONTCARE, NAME, Condition
from nextact.dialogue.state.belief import LIKELY
from nextact.dialogue.state.booking_view import BookingView
from nextact.dialogue.state.conditions import order_item, wish_text
from nextact.dialogue.state.memory import Utterance
from nextact.dialogue.state.record import Move
from nextact.dialogue.state.view import SURE, View

_SHOWING_ROWS = ("offer", "alternative", "list", "pick")
_WORTH_CHECKING = 0.3
# A name is seldom heard by chance, and one that only sounds right is read as unsure.
_NAME_WORTH_CHECKING = 0.2

# A move, after the name of the rule that makes it.
Ruling = tuple[str, Move]


def requested_move(view: View) -> Ruling | None:
    """It takes the place of the policy's choice."""
    pending = view.subtask.pending
    if pending.question:
        return "ask_for_the_reference", Move("request", pending.question)
    if pending.picked:
        return "give_the_option_picked", Move("pick")
    return ("list_as_asked", Move("list", pending.listing)) if pending.listing else None


def question_first(view: View, move: Move | Utterance) -> Ruling | None:
    """What must be asked before this move may be made."""
    if isinstance(move, Move):
        if move.kind == "review" and view.booking:
            return _before_the_review(view, view.booking)
        if move.kind == "confirm" and view.belief.best(move.about)[0] == DONTCARE:
            # That slot is open only because the user wants its lowest or its highest.
            prefers = any(order.slot == move.about for order in view.belief.prefer)
            return ("confirm_the_preference", Move("confirm_order")) if prefers else None
        shows_a_row = move.kind in _SHOWING_ROWS
    else:
        shows_a_row = move.row is not None
    if (shows_a_row or move == Move("reqmore")) and (question := _doubtful_bound(view)):
        return question
    if not (shows_a_row and view.matches):
        return None
    return missing_value(view) or _missing_yes(view) or _doubtful_preference(view)


def half_heard_name(view: View, move: Move | Utterance) -> Ruling | None:
    """Whoever may just have named a row is asked about that, and not for wishes to search by."""
    if view.booking or not (isinstance(move, Move) and move.kind == "request"):
        return None
    name, probability = view.belief.best(NAME)
    is_new = NAME in view.subtask.shifts and name not in view.history.confirmed.get(NAME, ())
    if (
        is_new
        and _NAME_WORTH_CHECKING < probability < SURE
        and view.row_named(str(name)) is not None
    ):
        return "confirm_the_name", Move("confirm", NAME)
    return None


def _before_the_review(view: View, booking: BookingView) -> Ruling | None:
    if booking.row is not None and (question := missing_value(view) or _missing_yes(view)):
        return question
    if key := _doubtful_key(view, booking):
        return "confirm_a_key", Move("confirm", key)
    booked = booking.amended.terms.details if booking.amended else {}
    for slot in view.domain.rules.confirm:
        value = booking.values.get(slot)
        if value and value not in (view.subtask.verdicts.affirmed.get(slot), booked.get(slot)):
            return "confirm", Move("confirm", slot)
    return None


def missing_value(view: View) -> Ruling | None:
    moment = [slot.name for slot in view.domain.moment_slots]
    # Whoever wants the earliest has said when.
    is_earliest = view.order and view.order.slot in moment and not view.order.descending
    for slot in view.domain.required_slots:
        if is_earliest and slot in moment:
            continue
        wish = view.accepted.get(slot, DONTCARE)
        only_excludes = isinstance(wish, Condition) and wish == Condition(none_of=wish.none_of)
        if wish == DONTCARE or only_excludes:
            return "required", Move("request", slot)
    return None


def _doubtful_key(view: View, booking: BookingView) -> str | None:
    """Only likely keys are searched by, and without that search a booking might be doubled."""
    draft = booking.draft
    if draft.previous or draft.transaction not in view.domain.findable:
        return None
    sets = view.domain.transactions[draft.transaction].find_by
    keys = (key for keys in sets if booking.values.keys() >= {*keys} for key in keys)
    return next((key for key in keys if 0 < draft.best(key)[1] <= LIKELY), None)


def _missing_yes(view: View) -> Ruling | None:
    affirmed = view.subtask.verdicts.affirmed
    for slot in view.domain.rules.confirm:
        wish = view.accepted.get(slot, DONTCARE)
        if wish != DONTCARE and affirmed.get(slot) != wish_text(wish):
            return "confirm", Move("confirm", slot)
    return None


def _doubtful_bound(view: View) -> Ruling | None:
    """No policy has an action for a bound on a fact, so it is asked about here, once."""
    for slot in filter(view.belief.slots.__contains__, view.domain.bounded_facts):
        bound, probability = view.belief.best(slot)
        asked = wish_text(bound) in view.history.confirmed.get(slot, ())
        if _WORTH_CHECKING < probability < SURE and not asked:
            return "confirm_the_bound", Move("confirm", slot)
    return None


def _doubtful_preference(view: View) -> Ruling | None:
    """No policy has an action for this, so it is asked here, once."""
    confirmed = view.history.confirmed
    for order, probability in view.belief.prefer.items():
        asked = order_item(order).value in confirmed.get(order.slot, ())
        if _WORTH_CHECKING < probability < SURE and not asked:
            return "confirm_the_preference", Move("confirm_order")
    # The cheapest of what? No further question would bring a half-heard wish to light.
    for slot in view.domain.search_slots if view.order else ():
        is_half_heard = slot not in view.accepted and view.belief.best(slot)[1] > _WORTH_CHECKING
        if is_half_heard and slot not in confirmed:
            return "confirm_before_ranking", Move("confirm", slot)
    return None
