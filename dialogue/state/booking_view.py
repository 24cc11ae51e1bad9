"""A subtask's booking as policies see it: how far its draft is from a review."""

from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from nextact.dialogue.domain.domain import Domain, Domains
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.state.belief import LIKELY, Belief
from nextact.dialogue.state.draft import Draft
from nextact.dialogue.state.ledger import CANCEL, CHANGE, CHECK, REFUSED, Terms
from nextact.dialogue.state.links import Clash, clashes
from nextact.dialogue.state.memory import DialogueState
from nextact.dialogue.state.moments import passed_slot


class Obstacle(NamedTuple):
    """A cell of the row that rules the booking out."""

    # The notice that says so: closed or too_small.
    about: str
    # The detail, or the search slot, that has what the user asked for.
    detail: str
    name: str
    slot: str
    cell: str


def too_small(domain: Domain, belief: Belief, cells: Mapping[str, str]) -> Obstacle | None:
    """If the row holds fewer people than the user wants room for."""
    for slot in domain.capacities:
        wish = belief.leading(slot.name)
        op, value = ("=", wish) if isinstance(wish, str) else wish.lower or ("=", "")
        party, most = slot.measure(value), slot.measure(cells.get(slot.name, ""))
        if party and most is not None and (party >= most if op == ">" else party > most):
            return Obstacle("too_small", slot.name, cells[NAME], slot.name, cells[slot.name])
    return None


class BookingView:
    """Of a live draft that has its row, or needs none."""

    __slots__ = (
        "amended",
        "checked_facts",
        "clash",
        "details",
        "draft",
        "is_stale",
        "missing",
        "obstacle",
        "passed",
        "row",
        "terms",
        "unchecked",
        "values",
    )

    def __init__(
        self,
        state: DialogueState,
        domains: Domains,
        domain: Domain,
        draft: Draft,
        row: int | None,
        now: datetime | None,
    ) -> None:
        self.draft = draft
        self.row = row
        self.amended = state.ledger.booking(draft.previous)
        self.details = domain.details_of(draft.transaction) if draft.transaction else []
        # What a review would read back, and the needs that have no value yet.
        self.values: dict[str, str] = {}
        self.missing: list[tuple[str, ...]] = []
        self.clash: Clash | None = None
        # The detail, or the row's slot, whose date or time is in the past.
        self.passed = ""
        self.obstacle: Obstacle | None = None
        self.terms: Terms | None = None
        # Whether there is no point in reviewing it: it was refused as it is, or changes nothing.
        self.is_stale = False
        # The check that is due before anything else is asked, and the facts of one that holds.
        self.unchecked: Terms | None = None
        self.checked_facts: Mapping[str, str] | None = None
        if not draft.transaction or draft.may_change:
            return
        cells = self.amended.terms.row if self.amended else None
        if row is not None:
            cells = domain.catalogue.rows[row]
        if self.amended and draft.kind == CANCEL:
            self.values = dict(self.amended.terms.details)
        else:
            self._fill(domain)
            self.clash = next(clashes(state, domains, domain, self.values), None)
            self.passed = passed_slot(domain, self.values, cells or {}, now) if now else ""
            if (domain.weeks or domain.capacities) and cells:
                self.obstacle = self._obstacle(state, domain, cells)
            if domain.transactions[draft.transaction].check is not None:
                self._note_check(domain, cells)
        if self.missing or self.clash or self.passed or self.obstacle:
            return
        cells = cells and dict(cells)
        self.terms = Terms(
            domain.name, draft.transaction, draft.kind, draft.previous, cells, self.values
        )
        if draft.setback and draft.setback.status == REFUSED:
            self.is_stale |= self.terms.same_as(draft.setback.terms, domain)
        if self.amended and draft.kind == CHANGE:
            booked = self.amended.terms
            self.is_stale |= self.values == booked.details and booked.is_for(cells, domain)

    def _fill(self, domain: Domain) -> None:
        best = {name: self.draft.best(name) for name in self.details}
        values = {
            name: value if probability > LIKELY else domain.details[name].default
            for name, (value, probability) in best.items()
        }
        is_found = self.amended is not None and self.amended.keys is not None
        if is_found:
            values |= {n: "" for n in values if best[n][1] <= LIKELY and domain.is_private(n)}
        for need in domain.transactions[self.draft.transaction].needs:
            # The backend has the private details of a booking that was found.
            is_withheld = is_found and any(map(domain.is_private, need))
            if not (is_withheld or any(map(values.get, need))):
                # Even a faint value may be read back, if the policy would rather not ask.
                likeliest = max(need, key=lambda name: best[name][1])
                values[likeliest] = best[likeliest][0]
                if not values[likeliest]:
                    self.missing.append(need)
        self.values = {name: value for name, value in values.items() if value}

    def _obstacle(
        self, state: DialogueState, domain: Domain, cells: Mapping[str, str]
    ) -> Obstacle | None:
        values, booked = self.values, self.amended.terms if self.amended else None
        if booked and booked.is_for(cells, domain):
            # Staff may have made an exception, and the other details can still be changed.
            values = {name: v for name, v in values.items() if v != booked.details.get(name)}
            if len(rows := domain.catalogue.named(booked.name)) == 1:
                # The backend's copy of the row may be old, or no more than its name.
                cells = domain.catalogue.rows[rows[0]]
        if obstacle := too_small(domain, state.subtasks[domain.name].belief, cells):
            return obstacle
        name, party = cells[NAME], [each for each in domain.party_details if each in self.values]
        for slot in domain.capacities if values.keys() & party else ():
            most = slot.measure(cells.get(slot.name, ""))
            if most is not None and sum(float(self.values[each]) for each in party) > most:
                return Obstacle("too_small", party[0], name, slot.name, cells[slot.name])
        for week in domain.weeks:
            cell = cells.get(week.slot.name, "")
            for detail in week.dates.get(self.draft.transaction, ()):
                if detail in values and not week.allows(cell, values[detail]):
                    return Obstacle("closed", detail, name, week.slot.name, cell)
        return None

    def needed_for_check(self, domain: Domain) -> list[tuple[str, ...]]:
        checked = domain.transactions[self.draft.transaction].check or ()
        return [need for need in self.missing if any(name in checked for name in need)]

    def _note_check(self, domain: Domain, cells: Mapping[str, str] | None) -> None:
        draft, booked = self.draft, self.amended
        if self.clash or self.passed or self.obstacle or self.needed_for_check(domain):
            return
        names = domain.transactions[draft.transaction].check or ()
        details = {name: value for name, value in self.values.items() if name in names}
        row = cells and dict(cells)
        terms = Terms(domain.name, draft.transaction, CHECK, draft.previous, row, details)
        is_as_booked = booked and details.items() <= booked.terms.details.items()
        if draft.setback and terms.same_as(draft.setback.terms, domain):
            self.is_stale = True
        elif draft.checked and terms.same_as(draft.checked.terms, domain):
            self.checked_facts = draft.checked.facts
        elif not (booked and is_as_booked and booked.terms.is_for(cells, domain)):
            self.unchecked = terms

    @property
    def may_review(self) -> bool:
        return self.terms is not None and not (self.is_stale or self.unchecked)
