"""What one subtask knows of another: references, suggestions, clashes and outdated bookings."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from typing import NamedTuple

from nextact.dialogue.domain.domain import Domain, Domains
from nextact.dialogue.domain.spelling import NOT_AVAILABLE, is_blank
from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.state.belief import LIKELY, Belief
from nextact.dialogue.state.draft import Draft
from nextact.dialogue.state.ledger import DONE, Call, Terms
from nextact.dialogue.state.memory import DialogueState, Utterance, key_of, notice

# A doubtful wish is no reason to touch a booking.
_FIRM = 0.8


class Clash(NamedTuple):
    """A detail, and the linked value that it is at odds with."""

    # not_before, not_after, or suggest if it used to follow that value.
    kind: str
    detail: str
    value: str
    link: str
    linked: str

    def said(self, subtask: str, about: str) -> Utterance:
        return notice(subtask, about, **self._asdict())


def referred_values(state: DialogueState, domain: Domain, slot: str, belief: Belief) -> list[str]:
    """A subtask's own value for a slot, or else its chosen row's."""
    subtask = state.subtasks.get(domain.name)
    if slot in domain.booking_slots:
        if booking := state.ledger.latest_in(domain.name):
            value = booking.terms.details.get(slot) or booking.facts.get(slot)
            return [value] if value else []
        value, probability = subtask.draft.best(slot) if subtask and subtask.draft else ("", 0.0)
        return [value] if probability > LIKELY else []
    wish = "" if slot == NAME else belief.leading(slot)
    if isinstance(wish, str) and wish not in ("", DONTCARE):
        return [wish]
    row = subtask.history.last_row if subtask else None
    if subtask is None or row is None or key_of(domain, row) in subtask.verdicts.refused:
        if slot == NAME and belief.name not in ("", DONTCARE):
            return [belief.name]
        # It may have left the catalogue by being booked.
        booking = state.ledger.latest_in(domain.name)
        cell = booking.terms.row.get(slot, "") if booking and booking.terms.row else ""
        return [] if is_blank(cell) else [cell]
    return [v for v in domain.catalogue.spoken_values(row, slot) if v != NOT_AVAILABLE]


def linked_value(state: DialogueState, domains: Domains, link: str, firm: bool = False) -> str:
    """Of "domain.slot". Empty while the link is idle, or has no one value."""
    name, _, slot = link.rpartition(".")
    subtask = state.subtasks.get(name)
    if subtask is None or slot not in domains[name].all_slots:
        return ""
    if firm and subtask.belief.leading(slot) and subtask.belief.best(slot)[1] < _FIRM:
        return ""
    values = referred_values(state, domains[name], slot, subtask.belief)
    return values[0] if len(values) == 1 else ""


def suggestions(
    state: DialogueState, domains: Domains, domain: Domain, slots: Iterable[str], today: date | None
) -> dict[str, str]:
    """For each linked slot, the first value that it can take and that was not proposed before."""
    subtask, found = state.subtasks[domain.name], dict[str, str]()
    draft = subtask.draft
    for name in slots:
        slot, detail = domain.all_slots[name], domain.details.get(name)
        for link in slot.suggest:
            if not (text := linked_value(state, domains, link)):
                continue
            if detail:
                value = detail.accepted(text, today)
            else:
                value = (slot.vocabulary and slot.vocabulary.find(text)) or slot.canonical(text)
            if not value or value in subtask.history.confirmed.get(name, ()):
                continue
            if not (detail and draft and _is_taken(domain, draft, name, value)):
                found[name] = value
                break
    return found


def _is_taken(domain: Domain, draft: Draft, name: str, value: str) -> bool:
    """Whether a detail with the same link has it. Nobody takes a taxi from a place to itself."""
    links = {*domain.details[name].suggest}
    others = (other for other in draft.details if other != name and other in domain.details)
    return any(draft.best(o)[0] == value and links & {*domain.details[o].suggest} for o in others)


def clashes(
    state: DialogueState, domains: Domains, domain: Domain, details: Mapping[str, str]
) -> Iterator[Clash]:
    for name, value in details.items():
        detail = domain.details.get(name)
        if not (detail and (detail.not_before or detail.not_after)):
            continue
        for kind, link in (("not_before", detail.not_before), ("not_after", detail.not_after)):
            if link is None:
                continue
            owner, _, slot = link.rpartition(".")
            # A check-out is not before its own booking's check-in.
            is_own = owner == domain.name and slot in domain.details
            linked = details.get(slot, "") if is_own else linked_value(state, domains, link)
            pair = (value, linked) if kind == "not_before" else (linked, value)
            if detail.precedes(*pair):
                yield Clash(kind, name, value, link, linked)


def links_of(state: DialogueState, domains: Domains, terms: Terms) -> dict[str, str]:
    """The firm values in other subtasks that this booking's details are linked with."""
    return {
        link: value
        for name, link in (domains[terms.domain].links if terms.domain in domains else ())
        if name in terms.details and link.rpartition(".")[0] != terms.domain
        if (value := linked_value(state, domains, link, firm=True))
    }


def outdated(state: DialogueState, domains: Domains) -> Iterator[tuple[Call, Clash]]:
    """Bookings that rested on a linked value which has changed since."""
    for booking in state.ledger.bookings:
        terms = booking.terms
        if booking.status != DONE or terms.domain not in state.subtasks:
            continue
        if not domains[terms.domain].links:
            continue
        domain, before = domains[terms.domain], state.linked.get(booking.id, {})
        changed = {k: v for k, v in links_of(state, domains, terms).items() if before.get(k) != v}
        if not changed or terms.transaction not in domain.transactions:
            continue
        found = [
            Clash("suggest", name, value, link, new)
            for name, value in terms.details.items()
            if (detail := domain.details.get(name))
            for link in detail.suggest
            if link in changed and link in before and detail.accepted(before[link]) == value
            if (new := detail.accepted(changed[link]))
        ]
        found += [c for c in clashes(state, domains, domain, terms.details) if c.link in changed]
        if found:
            yield booking, found[0]
