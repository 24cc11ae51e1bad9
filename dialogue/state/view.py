"""A dialogue as policies see it: its state, and what follows from it in the catalogue."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from nextact.dialogue.domain.catalogue import RowSet, Spread, first_row
from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.domain.wishes import DONTCARE, NAME, Condition, Wish
from nextact.dialogue.state.belief import BY_ALTERNATIVES, BY_CONSTRAINTS, BY_NAME, LIKELY
from nextact.dialogue.state.booking_view import BookingView
from nextact.dialogue.state.conditions import followed_by
from nextact.dialogue.state.links import suggestions
from nextact.dialogue.state.memory import DialogueState, RowKey, key_of

# The benchmark allows an offer at this many accepted slots, however many rows still match.
ENOUGH_ACCEPTED = 4
# What is at least this probable is acted on without a check.
SURE = 0.8
_NO_SUGGESTIONS: Mapping[str, str] = {}


class View:
    """One subtask, with what follows from its belief in the catalogue. It lasts for one turn."""

    __slots__ = (
        "_discriminable", "_domains", "_now", "_row_to_offer", "_spread", "_suggested", "accepted",
        "belief", "booking", "constraints", "domain", "history", "last_row", "matches", "mode",
        "named", "offer_stands", "order", "requested", "state", "subtask", "wishes",
    )  # fmt: skip

    def __init__(
        self, name: str, state: DialogueState, domains: Domains, now: datetime | None
    ) -> None:
        self.state, self._domains, self._now = state, domains, now
        self.domain = domain = domains[name]
        self.subtask = subtask = state.subtasks[name]
        self.belief = belief = subtask.belief
        self.history = history = subtask.history
        slots, asked = belief.slots, belief.requested
        # The best wish of each search slot that is probable enough, `dontcare` included.
        self.accepted: dict[str, Wish] = {}
        for slot in domain.search_slots:
            if slot in slots:
                for wish, probability in slots[slot].items():
                    if probability > domain.accept_above[slot] and (
                        probability > LIKELY or probability > 1 - sum(slots[slot].values())
                    ):
                        self.accepted[slot] = wish
                    break
        # What the catalogue is searched by: those, less denied values, and any bounds on facts.
        self.constraints = self._without_denied() if subtask.verdicts.denied else self.accepted
        for slot in domain.bounded_facts:
            if slot in slots and isinstance(bound := belief.leading(slot), Condition):
                self.constraints = {**self.constraints, slot: bound}
        # The constraints that rule a row out, which `dontcare` does not.
        self.wishes = self.constraints
        if DONTCARE in self.wishes.values():
            self.wishes = {slot: wish for slot, wish in self.wishes.items() if wish != DONTCARE}
        self.matches: RowSet = domain.catalogue.matching(self.wishes)
        # The slots that the user is asking to be told.
        self.requested: list[str] = []
        if asked and max(asked.values()) > LIKELY:
            self.requested = [s for s in domain.slots if s in asked and asked[s] > LIKELY]
        self.order = belief.order if belief.prefer else None
        # The name that the user is asking about, if any.
        named = belief.name if NAME in slots else ""
        self.named = "" if named in (DONTCARE, subtask.former_name) else named
        self.mode = belief.mode
        if self.mode == BY_NAME and not (self.named or history.last_name):
            self.mode = BY_CONSTRAINTS
        self.last_row = history.last_row
        if history.last_name and history.last_row is None:
            self.last_row = self.row_named(history.last_name)
        # Whether the row on offer is still what the user asks for.
        self.offer_stands = self.fits(self.last_row) and not (
            subtask.pending.best_row and self.best_match() not in (None, self.last_row)
        )
        # These are worked out when they are first needed.
        self._discriminable: bool | None = None
        self._spread: Spread | None = None
        self._suggested: Mapping[str, str] | None = None
        self._row_to_offer: int | None = None
        self.booking: BookingView | None = None
        if (draft := subtask.draft) and draft.is_live:
            needs_row = draft.needs_row and domain.has_catalogue
            row = self.chosen_row() if needs_row else None
            if row is not None or not needs_row:
                self.booking = BookingView(state, domains, domain, draft, row, now)

    @property
    def suggested(self) -> Mapping[str, str]:
        """The values that may be proposed for its slots, from other subtasks or the frontend."""
        if self._suggested is None:
            state, domain, self._suggested = self.state, self.domain, _NO_SUGGESTIONS
            slots = domain.suggestible if self.booking else domain.suggestible_wishes
            if slots and len(state.subtasks) > 1:
                today = self._now.date() if self._now else None
                self._suggested = suggestions(state, self._domains, domain, slots, today)
            if state.known and self.booking:
                known = _known_proposals(self, self.booking, state.known)
                self._suggested = {**self._suggested, **known}
        return self._suggested

    def _without_denied(self) -> dict[str, Wish]:
        constraints, catalogue = dict(self.accepted), self.domain.catalogue
        for slot, denied in self.subtask.verdicts.denied.items():
            values = tuple(v for v in denied if v != DONTCARE and catalogue.having(slot, v))
            wish = constraints.get(slot, DONTCARE)
            if values and (wish == DONTCARE or isinstance(wish, Condition)):
                constraints[slot] = followed_by(wish, Condition(none_of=values))
        return constraints

    @property
    def discriminable(self) -> bool:
        """Whether another question could change which row is offered."""
        if self._discriminable is None:
            unknown = [slot for slot in self.domain.search_slots if slot not in self.accepted]
            differ = self.domain.catalogue.differ_on_any
            self._discriminable = not self.order and differ(self.matches, unknown)
        return self._discriminable

    @property
    def spread(self) -> Spread:
        if self._spread is None:
            self._spread = self.domain.catalogue.spread(tuple(self.wishes.items()))
        return self._spread

    @property
    def surely_named(self) -> str:
        """`named`, unless it may have been misheard."""
        return self.named if self.belief.best(NAME)[1] >= SURE else ""

    def row_named(self, name: str) -> int | None:
        """The row with this name. Of several, it prefers a match, and then the one on offer."""
        rows, last = self.domain.catalogue.named(name), self.history.last_row
        if len(rows) < 2:
            return rows[0] if rows else None
        if last in rows and self.fits(last):
            return last
        return next(filter(self.fits, rows), last if last in rows else rows[0])

    def fits(self, row: int | None) -> bool:
        return row is not None and bool(self.matches >> row & 1)

    def matches_without(self, slot: str) -> RowSet:
        """The rows that would match if the user dropped their wish for this slot."""
        others = self.wishes.copy()
        others.pop(slot, None)
        return self.domain.catalogue.matching(others)

    def risk(self, row: int, slot: str) -> float:
        """The chance of a wish for this slot that the row does not meet."""
        heard = self.belief.slots.get(slot)
        return self.domain.catalogue.chance_unmet(row, slot, heard) if heard else 0

    def risks(self) -> dict[str, float]:
        """The `risk` of the row to offer, in each search slot that was heard of."""
        row, heard = self.row_to_offer(), self.belief.slots
        if row is None:
            return {}
        unmet = self.domain.catalogue.chance_unmet
        return {s: unmet(row, s, heard[s]) for s in self.domain.search_slots if s in heard}

    def is_refused(self, row: int) -> bool:
        refused = self.subtask.verdicts.refused
        return bool(refused) and key_of(self.domain, row) in refused

    def in_order(self, fresh: bool = False) -> Iterator[int]:
        """The matches that were not refused, best first. If `fresh`, nor were they offered."""
        passed = self.subtask.verdicts.refused + (self.history.offered if fresh else ())
        rows = self.domain.catalogue.ordered(self.matches, self.order)
        return (row for row in rows if key_of(self.domain, row) not in passed) if passed else rows

    def best_match(self) -> int | None:
        return self._first_not_among(self.subtask.verdicts.refused)

    def row_to_offer(self) -> int | None:
        """The row on offer stays, for as long as it stands and was not refused."""
        if self._row_to_offer is None:
            row = self.last_row
            if row is None or not self.offer_stands or self.is_refused(row):
                row = self._fitting_twin() if self.domain.repeated_names else None
            self._row_to_offer = self.best_match() if row is None else row
        return self._row_to_offer

    def twins(self, name: str) -> list[int]:
        """The matches that share this name and were not refused, such as a pizza's sizes."""
        rows = self.domain.catalogue.named(name) if name in self.domain.repeated_names else ()
        return [row for row in rows if self.fits(row) and not self.is_refused(row)]

    def _fitting_twin(self) -> int | None:
        """After "a large one", the row that was at hand in another size."""
        last = self.last_row
        if last is None or self.order or self.is_refused(last) or self.domain.moment_slots:
            return None
        return next(iter(self.twins(self.history.last_name)), None)

    def fresh_match(self) -> int | None:
        """The best match that was neither offered nor refused."""
        return self._first_not_among(self.subtask.verdicts.refused + self.history.offered)

    @property
    def has_fresh_match(self) -> bool:
        passed = len(self.subtask.verdicts.refused) + len(self.history.offered)
        # Only rows that share a name can share a key.
        is_plenty = self.matches.bit_count() > passed and not self.domain.repeated_names
        return is_plenty or self.fresh_match() is not None

    def _first_not_among(self, passed: Sequence[RowKey]) -> int | None:
        if not self.matches:
            return None
        if not (passed or self.order):
            return first_row(self.matches)
        for row in self.domain.catalogue.ordered(self.matches, self.order):
            if key_of(self.domain, row) not in passed:
                return row
        return None

    def chosen_row(self) -> int | None:
        """The row that the user has named or has been offered, unless they want another."""
        if self.subtask.wants_alternative and self.belief.wants(BY_ALTERNATIVES):
            return None
        if self.named and self.named != self.history.last_name:
            row = self.row_named(self.named)
            if self.mode == BY_NAME or self.fits(row):
                return row if self.surely_named else None
        if self.named and not self.offer_stands and (twin := self._fitting_twin()) is not None:
            return twin
        row = self.last_row
        stands = self.offer_stands or (bool(self.named) and self.mode == BY_NAME)
        return row if stands and row is not None and not self.is_refused(row) else None

    @property
    def is_at_rest(self) -> bool:
        """Its booking is made or dropped, and the user has asked for nothing since."""
        subtask, pending = self.subtask, self.subtask.pending
        if subtask.draft and subtask.draft.is_live:
            return False
        if not self.domain.has_catalogue:
            return True
        if not subtask.dealt_with or self.requested or pending.listing or pending.picked:
            return False
        # A row may leave the catalogue by being booked.
        return self.chosen_row() == self.last_row and not self.belief.wants(BY_ALTERNATIVES)

    @property
    def is_waiting(self) -> bool:
        """The user has asked for something here, and has not had it."""
        if self.subtask.draft and self.subtask.draft.is_live:
            return True
        return not (self.subtask.dealt_with or self.history.last_name) and bool(self.accepted)


def _known_proposals(view: View, booking: BookingView, known: Mapping[str, str]) -> dict[str, str]:
    """Each is proposed until the user has been asked about it, and is never assumed."""
    details, confirmed = view.domain.details, view.history.confirmed
    values = ((s, details[s].accepted(known[s])) for s in booking.details if s in known)
    return {slot: value for slot, value in values if value and value not in confirmed.get(slot, ())}


class Situation:
    """A dialogue at the moment of decision, with a view of each subtask that is asked for.

    `candidates` are the subtasks that may be chosen to run.
    """

    __slots__ = ("_views", "candidates", "domains", "now", "state")

    def __init__(
        self,
        state: DialogueState,
        domains: Domains,
        candidates: list[str],
        now: datetime | None = None,
    ) -> None:
        self.now = now
        self.state = state
        self.domains = domains
        self.candidates = candidates
        self._views: dict[str, View] = {}

    def view(self, subtask: str) -> View:
        return self._views.get(subtask) or self.look_again(subtask)

    def look_again(self, subtask: str) -> View:
        """Makes a subtask's view anew, as is needed after any change to the subtask."""
        view = self._views[subtask] = View(subtask, self.state, self.domains, self.now)
        return view

    @property
    def running(self) -> View:
        if self.state.running is None:
            raise LookupError("no subtask is running")
        return self._views.get(self.state.running) or self.look_again(self.state.running)

    def is_at_rest(self, name: str) -> bool:
        may_be = self.state.subtasks[name].dealt_with or not self.domains[name].has_catalogue
        return may_be and self.view(name).is_at_rest

    def subtask_mask(self) -> list[bool]:
        return [name in self.candidates for name in self.state.subtasks]
