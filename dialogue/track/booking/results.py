"""Taking in a backend's result, and with it what the user said while the call was out."""

from itertools import zip_longest

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.errors import NextactError, Warnings, quoted
from nextact.dialogue.state.draft import change_of
from nextact.dialogue.state.ledger import (
    CANCEL,
    CHANGE,
    DONE,
    FAILED,
    MAKE,
    REFUSED,
    UNKNOWN,
    Call,
    Details,
    Result,
)
from nextact.dialogue.state.links import links_of
from nextact.dialogue.state.memory import Subtask, notice
from nextact.dialogue.state.record import Understood
from nextact.dialogue.track.booking.amending import may
from nextact.dialogue.track.booking.drafting import end_draft, is_as_called
from nextact.dialogue.track.desk.rows import proposed_row, take_refusal
from nextact.dialogue.track.inputs.items import booking_slot

_MAX_ALTERNATIVES = 5
_NO_CELLS: Details = {}


def take_result(turn: Understood, result: Result) -> None:
    state, ledger = turn.state, turn.state.ledger
    if not ledger.takes(result):
        raise NextactError("unknown_call", f"No call with the id {quoted(result.id)} is out.")
    call = ledger.calls[result.id]
    domain, is_late = turn.domains.get(call.terms.domain), call.status == UNKNOWN
    result = cleaned(result, call, domain, turn)
    if result.status == DONE and (earlier := ledger.booking(call.terms.previous)):
        # A change keeps its reference, unless the backend gives a new one.
        result = result.replace(facts={**earlier.facts, **result.facts})
    state.ledger = ledger = ledger.with_entry(result)
    linked = {**state.linked, call.id: links_of(state, turn.domains, call.terms)}
    state.linked = {each.id: linked[each.id] for each in ledger.bookings if linked.get(each.id)}
    turn.answered, turn.changed = call.replace(result=result), True
    if is_late and (state.call or state.inquiries or state.has_live_draft):
        # It is told in passing, and the matter at hand goes on.
        turn.is_late_result = True
        return
    turn.held, state.held = state.held, ()
    for subtask in state.subtasks.values() if not is_late else ():
        if subtask.moved_at >= call.turn:
            subtask.moved_at = state.turns
    if domain:
        subtask = state.subtasks.setdefault(domain.name, Subtask())
        subtask.closed, subtask.moved_at, state.running = False, state.turns, domain.name
        _carry_on(turn, subtask, domain, turn.answered)
        if subtask.rows and result.status == DONE:
            subtask.rows = subtask.rows.replace(is_stale=True)
        elif result.status == REFUSED and subtask.draft:
            take_refusal(turn, subtask, turn.answered)


def _carry_on(turn: Understood, subtask: Subtask, domain: Domain, call: Call) -> None:
    draft, kind = subtask.draft, call.terms.kind
    if not (draft and draft.is_live):
        draft = change_of(call, 1.0, kind).replace(reviewed=call.terms)
    is_next = draft.reviewed is None
    if is_next or call.terms.transaction not in domain.transactions:
        end_draft(subtask, domain)
        if is_next and not draft.withdrawn:
            subtask.draft = draft
        return
    draft = draft.replace(previous=call.terms.previous)
    if call.status == FAILED or (call.status == REFUSED and kind != CANCEL):
        subtask.draft = draft.replace(setback=call)
        if draft.withdrawn and kind != CANCEL:
            end_draft(subtask, domain)
            turn.dropped = domain.name if kind == MAKE else None
        return
    end_draft(subtask, domain)
    if call.status != DONE or kind == CANCEL:
        return
    if draft.withdrawn or not is_as_called(draft, call):
        wanted = CANCEL if draft.withdrawn else CHANGE
        if may(domain, call, wanted):
            amending = change_of(call, 1.0, wanted)
            subtask.draft = amending.replace(details=draft.details)
        else:
            turn.notices += (notice(domain.name, "not_allowed", kind=wanted),)


def cleaned(result: Result, call: Call, domain: Domain | None, turn: Understood) -> Result:
    """Only a refusal has alternatives, and only a success has facts."""
    if result.status == DONE:
        return Result(result.id, DONE, result.facts)
    if domain is None or result.status != REFUSED or call.terms.domain not in turn.state.subtasks:
        return Result(result.id, result.status, {}, result.reason)
    options: list[tuple[Details, Details]] = []
    row = call.terms.row or {}
    for given, cells in zip_longest(result.alternatives, result.rows, fillvalue=_NO_CELLS):
        if len(options) == _MAX_ALTERNATIVES:
            break
        # A backend may well say the row again.
        news = {name: text for name, text in given.items() if row.get(name) != text}
        own, other = _alternative(news, domain, turn), cells and proposed_row(turn, domain, cells)
        if other is None or (news and not own):
            continue
        other = {} if call.terms.is_for(other, domain) else other
        is_new = any(call.terms.details.get(slot) != value for slot, value in own.items())
        if (is_new or other) and (own, other) not in options:
            options.append((own, other))
    rows = tuple(other for _, other in options) * any(other for _, other in options)
    return Result(result.id, REFUSED, {}, result.reason, tuple(own for own, _ in options), rows)


def _alternative(given: Details, domain: Domain, turn: Understood) -> Details:
    read = {}
    for name, text in given.items():
        slot = booking_slot(domain, name)
        detail = domain.details.get(slot.name) if slot else None
        if not (slot and detail and (value := detail.accepted(text, turn.today))):
            _skip(turn.warnings, domain, name)
            return {}
        read[slot.name] = value
    return read


def _skip(warnings: Warnings, domain: Domain, name: str) -> None:
    detail = f"An alternative was skipped: {quoted(name)} is no detail, or cannot take its value."
    warnings.add("invalid_value", detail, domain=domain.name, slot=name)
