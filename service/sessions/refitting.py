"""Carrying a stored dialogue over a change to its domains' slots or rows."""

from nextact.dialogue.domain.domain import Domain, Domains
from nextact.dialogue.domain.wishes import DONTCARE, NAME, Wish
from nextact.dialogue.state.acts import BOOKING_TYPES, NULL, Act
from nextact.dialogue.state.belief import LIKELY, Belief
from nextact.dialogue.state.conditions import items_for
from nextact.dialogue.state.draft import Draft
from nextact.dialogue.state.inquiries import Inquiry
from nextact.dialogue.state.ledger import CANCEL, LOOKUP, MAKE
from nextact.dialogue.state.memory import (
    NOTHING_SAID,
    DialogueState,
    RowKey,
    Subtask,
    Utterance,
    row_of,
)
from nextact.dialogue.state.session_rows import domains_for


def refit(state: DialogueState, domains: Domains) -> DialogueState:
    """What speaks of a slot or row that is gone is forgotten. It changes `state` in place."""
    for name, subtask in state.subtasks.items():
        if subtask.rows and name in domains:
            is_usable = subtask.rows.search.where.keys() <= domains[name].slots.keys()
            subtask.rows = subtask.rows if is_usable and domains[name].is_live else None
    domains = domains_for(state, domains)
    state.inquiries = tuple(i for i in state.inquiries if _can_go_on(i, domains.get(i.domain)))
    for name, subtask in state.subtasks.items():
        if name in domains:
            _refit_subtask(subtask, domains[name])
    said = state.last
    if said.subtask is not None:
        domain = domains.get(said.subtask)
        state.first, state.last = (), _refit_utterance(said, domain) if domain else NOTHING_SAID
        if said.row is not None and (speaker := state.subtasks.get(said.subtask)):
            # This row had taken the place of the one before it, which is of no more interest.
            gone = said.act.items[0].value or "" if domain and state.last.row is None else ""
            speaker.pending = speaker.pending.replace(gone_row=gone)
            if gone:
                speaker.history.last_name, speaker.history.last_row = "", None
    for call in (*state.ledger.bookings, *state.ledger.unsettled):
        own = state.subtasks.get(call.terms.domain)
        if own and own.pending.gone_row == call.terms.name:
            # That a row has left the catalogue is no news to whoever booked it.
            own.pending = own.pending.replace(gone_row="")
    return state


def _can_go_on(inquiry: Inquiry, domain: Domain | None) -> bool:
    if domain is None or not {*inquiry.changes, *inquiry.wishes} <= domain.all_slots.keys():
        return False
    return inquiry.name in (domain.lookups if inquiry.purpose == LOOKUP else ("", *domain.findable))


def _refit_subtask(subtask: Subtask, domain: Domain) -> None:
    subtask.belief = _refit_belief(subtask.belief, domain)
    history = subtask.history = subtask.history.copy()
    if not _fits(history.last_act, domain):
        history.last_act = NULL
    if history.last_row is not None:
        history.last_row = _found_again(
            domain, (history.last_name, history.last_checksum), history.last_row
        )
        if history.last_row is None:
            subtask.pending, history.last_name = (
                subtask.pending.replace(gone_row=history.last_name),
                "",
            )
    searched = domain.search_slots
    denied = {slot: own for slot, own in subtask.verdicts.denied.items() if slot in searched}
    subtask.verdicts = subtask.verdicts.replace(denied=denied)
    if subtask.pending.question not in domain.askable:
        subtask.pending = subtask.pending.replace(question="")
    if before := subtask.draft:
        draft = subtask.draft = _refit_draft(before, domain)
        for slot in domain.details if draft and draft.is_live and draft.kind != CANCEL else ():
            if draft and before.best(slot)[1] > LIKELY >= draft.best(slot)[1]:
                # Or else its default would quietly take the place of what the user said.
                subtask.pending = subtask.pending.replace(question=slot)


def _refit_draft(draft: Draft, domain: Domain) -> Draft | None:
    transaction = domain.transactions.get(draft.transaction)
    if not domain.transactions or (draft.transaction and transaction is None):
        return None
    if transaction and draft.kind not in (MAKE, *transaction.allows):
        return None
    details = {
        name: {v: p for v, p in values.items() if v == DONTCARE or detail.accepted(v) == v}
        for name, values in draft.details.items()
        if (detail := domain.details.get(name))
    }
    return draft.replace(details={name: values for name, values in details.items() if values})


def _refit_belief(belief: Belief, domain: Domain) -> Belief:
    def holds(slot: str, wish: Wish) -> bool:
        if slot not in domain.slots:
            return False
        is_searched = isinstance(wish, str) or domain.takes_conditions(domain.slots[slot])
        return is_searched and _fits(Act("inform", tuple(items_for(slot, wish))), domain)

    slots = {s: {w: p for w, p in own.items() if holds(s, w)} for s, own in belief.slots.items()}
    ordered = [name for name, slot in domain.slots.items() if slot.is_ordered]
    return belief.replace(
        slots={slot: wishes for slot, wishes in slots.items() if wishes},
        requested={slot: p for slot, p in belief.requested.items() if slot in domain.slots},
        prefer={order: p for order, p in belief.prefer.items() if order.slot in ordered},
    )


def _refit_utterance(said: Utterance, domain: Domain) -> Utterance:
    act, subtask, row, listed, _ = said
    if not _fits(act, domain):
        # The row that it named is still the one on offer.
        kept = tuple(item for item in act.items if item.slot in domain.slots and item.op == "=")
        act = Act(act.type, kept) if kept and kept[0].slot == NAME else NULL
    if row is not None:
        key = listed[0] if listed else (said.act.items[0].value or "", 0)
        row = _found_again(domain, key, row) if act.items else None
        if row is None:
            return Utterance(NULL, subtask)
    return Utterance(act, subtask, row, listed)


def _found_again(domain: Domain, key: RowKey, row: int) -> int | None:
    name, checksum = key
    return row if not checksum and row in domain.catalogue.named(name) else row_of(domain, key)


def _fits(act: Act, domain: Domain) -> bool:
    """Whether its slots are still there, and can still take its bounds."""
    if act.type in BOOKING_TYPES:
        # A yes counts only if the terms are still those that were reviewed.
        return domain.has_calls
    slots = domain.all_slots
    return all(
        slot in slots and (op[0] not in "<>" or slots[slot].canonical(value or "") is not None)
        for slot, value, op in act.items
    )
