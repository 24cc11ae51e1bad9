"""A booking's acts, and what saying them does to the draft and the ledger."""

from collections.abc import Sequence
from itertools import islice

from nextact.dialogue.domain.quantities import canonical
from nextact.dialogue.domain.spelling import is_blank
from nextact.dialogue.domain.wishes import DONTCARE, NAME, Condition
from nextact.dialogue.respond.grounding import ground
from nextact.dialogue.state.acts import Act, Item
from nextact.dialogue.state.belief import BY_CONSTRAINTS
from nextact.dialogue.state.booking_view import BookingView, Obstacle, too_small
from nextact.dialogue.state.conditions import items_for, order_item
from nextact.dialogue.state.draft import CHANGE_OR_ANOTHER
from nextact.dialogue.state.ledger import (
    CANCEL,
    DONE,
    MAKE,
    REFUSED,
    SEARCH,
    UNKNOWN,
    Call,
    Result,
    Search,
    Terms,
)
from nextact.dialogue.state.memory import DialogueState, Utterance, key_of, notice
from nextact.dialogue.state.record import Move, Understood
from nextact.dialogue.state.searches import search_needed
from nextact.dialogue.state.view import Situation, View

# How many rows a search asks for.
SEARCH_LIMIT = 100
_OWN_MOVES = ("review", "what_to_change", "which", "change_or_another", "alternatives")


def is_booking_move(view: View, move: Move) -> bool:
    is_question = move.kind in ("confirm", "select") and move.about in view.domain.details
    return is_question or move.kind in _OWN_MOVES


def ground_in_booking(view: View, booking: BookingView, move: Move) -> Utterance:
    domain, subtask, (kind, slot) = view.domain, view.subtask, move
    if kind == "review" and booking.terms:
        draft, row = booking.draft, booking.row
        subtask.draft = draft.replace(reviewed=booking.terms, reviews=draft.reviews + 1)
        if row is None and view.history.last_name != view.named == booking.terms.name != "":
            # The user named an earlier booking's row, so that is the one at hand from now on.
            row = view.row_named(view.named)
        keys = () if row is None else (key_of(domain, row),)
        return Utterance(Act("review", booking.terms.items), domain.name, row, keys)
    if kind == "which":
        act = Act("select", tuple(Item("transaction", name) for name in domain.transactions))
    elif kind == "change_or_another":
        act = CHANGE_OR_ANOTHER
    elif kind == "alternatives":
        setback = booking.draft.setback
        act = _setback(REFUSED, setback.result if setback else None)
    elif kind == "what_to_change":
        subtask.draft = booking.draft.replace(doubted=False)
        act = _what_to_change(booking)
    else:
        heard = (value for value in booking.draft.details.get(slot, ()) if value != DONTCARE)
        values = list(islice(heard, 2))
        if kind == "confirm" or len(values) < 2:
            kind, values = "confirm", [booking.values.get(slot) or values[0]]
        act = Act(kind, tuple(Item(slot, value) for value in values))
    return Utterance(act, domain.name)


def _setback(status: str, result: Result | None) -> Act:
    items: list[Item] = []
    for place, details in enumerate(result.alternatives if result else ()):
        if result and result.rows and (row := result.rows[place]):
            items.append(Item(NAME, row[NAME]))
        items += [Item(*pair) for pair in details.items()]
    return Act(status, tuple(items))


def _what_to_change(booking: BookingView) -> Act:
    """The least sure first, for a frontend that asks about one alone."""
    setback = booking.draft.setback
    checked = setback.terms.details if setback and booking.missing else None
    slots = sorted(
        checked or booking.values or booking.details, key=lambda s: booking.draft.best(s)[1]
    )
    return Act("request", tuple(map(Item, slots))) if slots else Act("reqmore")


def put_question(state: DialogueState, view: View) -> None:
    """The check that the booking is due, or else the search that the wishes need."""
    if view.booking and (terms := view.booking.unchecked):
        state.ask(terms, view.domain.numbers_among(terms.details))
    else:
        numbers = tuple(name for name, slot in view.domain.slots.items() if slot.scale == "number")
        state.ask(Terms(view.domain.name, "", SEARCH, None, None, {}), numbers, search_needed(view))


def make_the_call(understood: Understood, situation: Situation) -> Utterance:
    """The first time, and each time again until its result comes."""
    state = understood.state
    held = [kind for kind in ("bye", "human") if understood.says(kind)]
    if (understood.changed and not understood.is_late_result) or understood.asked_for_rows:
        held.append("more")
    if understood.handoff == "topic":
        held.append("topic")
    state.held = tuple(sorted({*state.held, *held}))
    if (call := state.call) is None:
        call = _new_call(state, situation.running)
        state.ledger = state.ledger.with_entry(call)
    name = call.terms.domain
    return Utterance(Act("call", (Item("id", call.id),)), name if name in state.subtasks else None)


def _new_call(state: DialogueState, view: View) -> Call:
    draft = view.subtask.draft
    if draft is None or draft.reviewed is None:
        raise LookupError("nothing was reviewed")
    terms = draft.reviewed
    booking = state.ledger.booking(terms.previous)
    if terms.kind == CANCEL and booking:
        # As it was made, whatever the domain's details are now.
        numbers = booking.numbers
    else:
        numbers = view.domain.numbers_among(terms.details)
    view.subtask.draft = draft.replace(setback=None)
    keys = booking.keys if booking else None
    return Call(state.new_call_id(terms), terms, numbers, state.turns, keys=keys)


def outcomes(understood: Understood) -> list[Utterance]:
    """`completed` has no other source than this one."""
    said = []
    if (call := understood.answered) and call.result and call.status != UNKNOWN:
        if call.status != DONE:
            act = _setback(call.status, call.result)
        elif call.terms.kind == CANCEL:
            act = Act("cancelled", call.terms.items)
        else:
            act = Act("completed", tuple(Item(*fact) for fact in call.facts.items()))
        name = call.terms.domain
        said.append(Utterance(act, name if name in understood.state.subtasks else None))
    if understood.dropped:
        said.append(Utterance(Act("cancelled"), understood.dropped))
    return said


def answers(understood: Understood, situation: Situation, said: Utterance) -> list[Utterance]:
    """A question in mid-booking is answered, and the booking goes on, in one reply."""
    found = []
    for name, subtask in understood.state.subtasks.items():
        if subtask.pending.facts:
            found += _booking_facts(understood, situation.view(name))
            subtask.pending = subtask.pending.replace(facts=())
    if said.subtask not in understood.state.subtasks or said.subtask is None:
        return found
    view = situation.view(said.subtask)
    if view.booking and view.requested and said.act.type not in ("answer", "offer"):
        row = view.last_row if view.booking.row is None else view.booking.row
        if row is not None:
            found.append(ground(view, Move("answer", view.domain.catalogue.rows[row][NAME])))
        view.subtask.belief = view.subtask.belief.replace(requested={})
    return found


def _booking_facts(understood: Understood, view: View) -> list[Utterance]:
    name, draft = view.domain.name, view.subtask.draft
    booked = understood.state.ledger.latest_in(name, view.subtask.name_at_hand)
    is_certain = booked and understood.state.ledger.is_certain(booked)
    known = {**booked.terms.details, **booked.facts} if booked and is_certain else {}
    if draft and draft.is_live and draft.kind == MAKE:
        known |= {slot: draft.best(slot)[0] for slot in view.domain.details}
    just_told = understood.answered.facts if understood.answered else {}
    asked = [slot for slot in view.subtask.pending.facts if slot not in just_told]
    if booked and booked.terms.row:
        cells = booked.terms.row
        known = {s: cells[s] for s in asked if not is_blank(cells.get(s, ""))} | known
    items = tuple(Item(slot, known[slot]) for slot in asked if known.get(slot))
    if booked and any(item.slot in view.domain.slots for item in items):
        items = (Item(NAME, booked.terms.name), *[item for item in items if item.slot != NAME])
    lacking = [slot for slot in asked if not known.get(slot)]
    said = [
        notice(name, "not_known" if booked else "nothing_booked", detail=s) for s in lacking[:1]
    ]
    return [*said, Utterance(Act("answer", items), name)] if items else said


def warnings_before(
    understood: Understood, situation: Situation, said: Utterance
) -> list[Utterance]:
    """What the user must know before this act."""
    subtasks, name = understood.state.subtasks, said.subtask
    if said.act.type == "bye":
        drafts = [(name, own.draft) for name, own in subtasks.items() if own.draft]
        begun = [(n, d) for n, d in drafts if d.is_live and (d.details or d.reviews)]
        return [notice(n, "nothing_booked" if d.kind == MAKE else "kept") for n, d in begun]
    if said.act.type in ("offer", "nomatch") and name and understood.domains[name].capacities:
        return _pass_over_a_small_row(situation.view(name))
    if not (name in subtasks and name and (booking := situation.view(name).booking)):
        return []
    if booking.checked_facts and said.act.type == "review":
        return [
            Utterance(Act("answer", tuple(Item(*f) for f in booking.checked_facts.items())), name)
        ]
    if booking.passed and said.act == Act("request", (Item(booking.passed),)):
        return [notice(name, "invalid", detail=booking.passed, reason="past")]
    if booking.obstacle and said.act == Act("request", (Item(booking.obstacle.detail),)):
        return [_obstacle_notice(name, booking.obstacle)]
    if booking.clash and said.act == Act("request", (Item(booking.clash.detail),)):
        return [booking.clash.said(name, "clash")]
    return []


def _pass_over_a_small_row(view: View) -> list[Utterance]:
    """Says what the row at hand holds, if that is why it is not the one on offer."""
    row, belief = view.booking.row if view.booking else view.last_row, view.subtask.belief
    is_news = view.booking or any(s.name in view.subtask.shifts for s in view.domain.capacities)
    if row is None or not is_news:
        return []
    if (obstacle := too_small(view.domain, belief, view.domain.catalogue.rows[row])) is None:
        return []
    if view.booking:
        # Otherwise a yes to the larger row would go on with the one that was named.
        slots = {slot: own for slot, own in belief.slots.items() if slot != NAME}
        view.subtask.belief = belief.replace(slots=slots, method={BY_CONSTRAINTS: 1.0})
    return [_obstacle_notice(view.domain.name, obstacle)]


def _obstacle_notice(subtask: str, obstacle: Obstacle) -> Utterance:
    about, detail, name, slot, cell = obstacle
    told = {"days" if about == "closed" else "holds": cell}
    return notice(subtask, about, detail=detail, name=name, slot=slot, **told)


def is_another(terms: Terms, state: DialogueState) -> bool:
    return terms.kind == MAKE and state.ledger.latest_in(terms.domain) is not None


def call_body(call: Call) -> dict[str, object]:
    """As the backend gets it."""
    terms = call.terms
    given = {**call.keys, **terms.details} if call.keys else terms.details
    details = {k: _number(v) if k in call.numbers else v for k, v in given.items()}
    row = None if terms.row is None else dict(terms.row)
    body = {"id": call.id, **terms.as_dict(), "row": row, "details": details}
    return body | _search_body(call.search, call.numbers) if call.search else body


def _search_body(search: Search, numbers: Sequence[str]) -> dict[str, object]:
    def sent(slot: str, value: str) -> object:
        return _number(value) if slot in numbers and canonical("number", value) == value else value

    where: list[dict[str, object]] = []
    for slot, wish in search.where.items():
        rest = wish
        if isinstance(wish, Condition) and len(wish.any_of) > 1:
            where.append({"slot": slot, "op": "=", "value": [sent(slot, v) for v in wish.any_of]})
            rest = wish._replace(any_of=())
        where += [
            {"slot": s, "op": op, "value": sent(s, v or "")} for s, v, op in items_for(slot, rest)
        ]
    prefer = {slot: direction for slot, direction, _ in map(order_item, search.prefer)}
    return {"where": where, "prefer": prefer, "limit": SEARCH_LIMIT}


def _number(text: str) -> float:
    return float(text) if "." in text else int(text)
