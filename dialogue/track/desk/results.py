"""Taking in the result of a question to the backend: a find, a check, a search or a lookup."""

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.state.acts import Act, Item
from nextact.dialogue.state.inquiries import MAX_FRUITLESS, HeldRows, Inquiry
from nextact.dialogue.state.ledger import (
    CHECK,
    DONE,
    FAILED,
    FIND,
    LOOKUP,
    MAKE,
    MAX_BOOKINGS,
    REFUSED,
    Call,
    Result,
    Terms,
)
from nextact.dialogue.state.memory import Utterance, notice
from nextact.dialogue.state.record import Understood
from nextact.dialogue.track.booking.results import cleaned
from nextact.dialogue.track.desk.earlier_bookings import bookings_in
from nextact.dialogue.track.desk.keys import digest
from nextact.dialogue.track.desk.picking import close_inquiry, drop_inquiry, take_up_booking
from nextact.dialogue.track.desk.rows import hold_rows, rows_in, take_refusal

_ANSWERED_KEPT = 8


def take_result_of_question(turn: Understood, question: Call, result: Result) -> None:
    state, name = turn.state, question.terms.domain
    state.question, turn.question, turn.changed = None, question, True
    state.answered = (*state.answered, question.id)[-_ANSWERED_KEPT:]
    for subtask in state.subtasks.values():
        if subtask.moved_at >= question.turn:
            subtask.moved_at = state.turns
    if result.bookings and not any(booking.id for booking in result.bookings):
        # The caller has bookings, so "none was found" would be untrue.
        turn.warnings.add("invalid_result", "No booking has an `id`, so the find has failed.")
        result = Result(result.id, FAILED)
    if result.status not in (DONE, REFUSED) and not question.is_retry and name in state.subtasks:
        state.ask(question.terms, question.numbers, question.search, is_retry=True)
        turn.notices += (notice(name, "trying_again"),)
        return
    turn.held, state.held = state.held, ()
    if name not in state.subtasks:
        return
    if result.status not in (DONE, REFUSED):
        turn.handoff = "unanswered"
    elif question.search:
        rows = rows_in(turn, turn.domains[name], result.rows) if result.status == DONE else []
        hold_rows(turn, name, HeldRows(question.search, more=result.more), rows)
        turn.active = name if name == state.running else None
    elif question.terms.kind == CHECK:
        _take_check(turn, question, result)
    elif inquiry := _inquiry_of(turn, question.terms):
        take = _take_bookings if question.terms.kind == FIND else _take_facts
        take(turn, inquiry, question.terms, result)


def _inquiry_of(turn: Understood, terms: Terms) -> Inquiry | None:
    """None if the user has dropped it, or corrected a key, while the question was out."""
    for inquiry in turn.state.inquiries:
        is_its_own = (inquiry.domain, inquiry.name) == (terms.domain, terms.transaction)
        if is_its_own and all(inquiry.best(key)[0] == v for key, v in terms.details.items()):
            return inquiry
    return None


def _take_check(turn: Understood, question: Call, result: Result) -> None:
    domain = turn.domains[question.terms.domain]
    subtask = turn.state.subtasks[domain.name]
    if subtask.draft is None:
        return
    call = question.replace(result=cleaned(result, question, domain, turn))
    if result.status == DONE:
        subtask.draft = subtask.draft.replace(checked=call)
    else:
        subtask.draft, turn.answered = subtask.draft.replace(setback=call), call
        take_refusal(turn, subtask, call)


def _take_facts(turn: Understood, inquiry: Inquiry, terms: Terms, result: Result) -> None:
    close_inquiry(turn, inquiry)
    if result.status == REFUSED:
        _count_as_fruitless(turn, notice(inquiry.domain, "not_found", kind=LOOKUP))
        return
    facts = (Item(*pair) for pair in {**terms.details, **result.facts}.items())
    answer = turn.domains[inquiry.domain].lookups[inquiry.name].answer or ""
    said = [item for item in facts if item.slot in result.facts or f"{{{item.slot}}}" in answer]
    turn.notices += (Utterance(Act("say", (Item(LOOKUP, inquiry.name), *said)), inquiry.domain),)


def _take_bookings(turn: Understood, inquiry: Inquiry, terms: Terms, result: Result) -> None:
    state, domain = turn.state, turn.domains[inquiry.domain]
    if result.bookings and not all(map(inquiry.is_vouched_for, terms.details)):
        # They may be somebody else's, so none is kept until the keys have been read back.
        state.looked_for = (*state.looked_for, "")[-2 * MAX_FRUITLESS :]
        _replace(turn, inquiry, inquiry.replace(reads_back=True))
        return
    calls = bookings_in(turn, terms, result.bookings if result.status == DONE else ())
    if len(calls) > MAX_BOOKINGS:
        detail = f"Only the first {MAX_BOOKINGS} bookings were taken."
        turn.warnings.add("over_limit", detail, domain=domain.name)
    for call in list(calls.values())[:MAX_BOOKINGS]:
        if call.id not in state.ledger.calls and call.result:
            state.ledger = state.ledger.with_entry(call.replace(result=None))
            state.ledger = state.ledger.with_entry(call.result)
    state.looked_for = (*state.looked_for, digest(terms.details))[-2 * MAX_FRUITLESS :]
    if options := tuple(call.id for call in state.ledger.bookings if call.id in calls):
        # Keys that found a booking are worth proposing for the next one.
        state.known = {**(state.known or {}), **(calls[options[0]].keys or {})}
        take_up_booking(turn, inquiry.replace(options=options))
    elif inquiry.purpose == MAKE:
        drop_inquiry(turn, inquiry)
    elif later := domain.findable[domain.findable.index(inquiry.name) + 1 :]:
        _replace(turn, inquiry, inquiry.replace(name=later[0]))
    else:
        _count_as_fruitless(turn, notice(domain.name, "not_found", kind=FIND))
        _replace(turn, inquiry, _with_other_keys(domain, inquiry, terms))


def _with_other_keys(domain: Domain, inquiry: Inquiry, terms: Terms) -> Inquiry:
    """Another set of keys is asked for if there is one, and otherwise the same again."""
    keys = {key: own for key, own in inquiry.keys.items() if key not in terms.details}
    return inquiry.replace(name=domain.findable[0], keys=keys, tried=tuple(terms.details))


def _replace(turn: Understood, old: Inquiry, new: Inquiry) -> None:
    turn.state.inquiries = tuple(new if each == old else each for each in turn.state.inquiries)


def _count_as_fruitless(turn: Understood, said: Utterance) -> None:
    turn.state.fruitless += 1
    turn.notices += (said,)
    if turn.state.fruitless >= MAX_FRUITLESS:
        turn.handoff = "not_found"
