"""The ledger: the calls that a dialogue has handed to the backend, and their results.

Entries are only ever appended. Which call is out, which bookings stand and what a hand-off's
summary says are all derived from them. For example, these entries leave one booking, `c_2`:

    Call c_1 (make), Result c_1 done, Call c_2 (change of c_1), Result c_2 done
"""

from collections.abc import Mapping
from functools import cached_property

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.wishes import NAME, Order, Wish
from nextact.dialogue.state.acts import Item
from nextact.dialogue.state.plain import Value

MAKE, CHANGE, CANCEL = "make", "change", "cancel"
# These kinds of call are questions. They change nothing, and are not entered in the ledger.
FIND, CHECK, SEARCH, LOOKUP = QUESTIONS = "find", "check", "search", "lookup"
DONE, REFUSED, FAILED, UNKNOWN = STATUSES = ("done", "refused", "failed", "unknown")
# The status of a call that has no result yet.
OUT = "out"
UNSETTLED = (OUT, UNKNOWN)

# Together these bound the size of a session. No call that is unsettled is ever forgotten.
MAX_BOOKINGS = 12
MAX_RECENT_CALLS = 24

Details = Mapping[str, str]


class Terms(Value, frozen=True):
    """What a review reads back to the user, and what the call then asks of the backend."""

    domain: str
    transaction: str
    # make, change or cancel, or a kind of question
    kind: str
    # The id of the call that it changes or cancels.
    previous: str | None
    # The row's cells, since the row may leave the catalogue once it is booked.
    row: Mapping[str, str] | None
    details: Details

    @property
    def name(self) -> str:
        return self.row[NAME] if self.row else ""

    @property
    def items(self) -> tuple[Item, ...]:
        named = [Item(NAME, self.name)] if self.row else []
        return (*named, *[Item(*detail) for detail in self.details.items()])

    def is_for(self, row: Mapping[str, str] | None, domain: Domain) -> bool:
        """Whether this is its row. A row stays itself while its stock changes."""
        if self.row is None or row is None:
            return self.row is row
        stock = [rule.column for rule in domain.rules.only]
        return self.row == row or all(
            row.get(k) == c for k, c in self.row.items() if k not in stock
        )

    def same_as(self, other: "Terms | None", domain: Domain) -> bool:
        if other is None or self.replace(row=None) != other.replace(row=None):
            return False
        return self.is_for(other.row, domain)


class Search(Value, frozen=True):
    """What a `search` call asks for."""

    where: Mapping[str, Wish]
    prefer: tuple[Order, ...]
    # If it is a second look, the wishes for which there was no row.
    lacking: Mapping[str, Wish] | None = None


class FoundBooking(Value, frozen=True):
    """As the backend gives it."""

    id: str
    row: Mapping[str, str] | None = None
    details: Details = {}
    facts: Mapping[str, str] = {}


class Result(Value, frozen=True, tag="result"):
    """The backend's answer to the call with this id."""

    id: str
    status: str
    facts: Mapping[str, str] = {}
    reason: str = ""
    alternatives: tuple[Details, ...] = ()
    # Those that a search found. In a refusal, each alternative's row, empty if it has none.
    rows: tuple[Mapping[str, str], ...] = ()
    more: bool = False
    bookings: tuple[FoundBooking, ...] = ()


class Call(Value, frozen=True, tag="call"):
    """What the frontend is to ask of its backend."""

    id: str
    terms: Terms
    # The details that the backend gets as numbers.
    numbers: tuple[str, ...]
    turn: int
    # An entry has none. `Ledger.calls` gives each call with its latest.
    result: Result | None = None
    # Only a booking that was found has them: the keys that the user gave. The session knows none
    # of its other private details.
    keys: Details | None = None
    search: Search | None = None
    # It is a question that has failed once.
    is_retry: bool = False

    @property
    def status(self) -> str:
        return self.result.status if self.result else OUT

    @property
    def is_settled(self) -> bool:
        return self.status not in UNSETTLED

    @property
    def facts(self) -> Mapping[str, str]:
        return self.result.facts if self.result else {}


class Ledger(Value, frozen=True, dict=True):
    """It outlasts a `restart`, and any change of subtasks."""

    entries: tuple[Call | Result, ...] = ()

    @cached_property
    def _results(self) -> dict[str, Result]:
        return {entry.id: entry for entry in self.entries if isinstance(entry, Result)}

    @cached_property
    def calls(self) -> dict[str, Call]:
        """Each call by its id, with its latest result. The oldest is first."""
        calls = (entry for entry in self.entries if isinstance(entry, Call))
        return {call.id: call.replace(result=self._results.get(call.id)) for call in calls}

    @cached_property
    def pending(self) -> Call | None:
        """The call that is out. There is never more than one."""
        return next((call for call in self.calls.values() if call.status == OUT), None)

    @cached_property
    def unsettled(self) -> tuple[Call, ...]:
        """The calls that are out, or whose result is `unknown`."""
        return tuple(call for call in self.calls.values() if not call.is_settled)

    @cached_property
    def bookings(self) -> tuple[Call, ...]:
        """For each booking that stands, or may, the call that gave it its terms. Oldest first."""
        standing: dict[str | None, Call] = {}
        for call in self.calls.values():
            if call.status == DONE:
                standing.pop(call.terms.previous, None)
            may_be_made = call.status == UNKNOWN and call.terms.kind == MAKE
            if may_be_made or (call.status == DONE and call.terms.kind != CANCEL):
                standing[call.id] = call
        return tuple(standing.values())

    def booking(self, call_id: str | None) -> Call | None:
        return next((c for c in self.bookings if c.id == call_id), None) if call_id else None

    def latest_in(self, domain: str, name: str = "") -> Call | None:
        """A domain's latest booking at the row of this name, or else its latest of all."""
        latest = None
        for call in reversed(self.bookings):
            if call.terms.domain == domain:
                if not name or call.terms.name == name:
                    return call
                latest = latest or call
        return latest

    def is_certain(self, booking: Call) -> bool:
        """Whether it stands as it is: neither its own call nor an amendment is `unknown`."""
        doubts = (call for call in self.unsettled if call.status == UNKNOWN)
        return all(booking.id not in (call.id, call.terms.previous) for call in doubts)

    def has_had(self, result: Result) -> bool:
        """Whether the result is no news: its call is settled, or was `unknown` already."""
        earlier = self._results.get(result.id)
        return earlier is not None and (earlier.status != UNKNOWN or result.status == UNKNOWN)

    def takes(self, result: Result) -> bool:
        return result.id in self.calls and not self.has_had(result)

    def with_entry(self, entry: Call | Result) -> "Ledger":
        """A ledger that is one entry longer, less what is too old to matter."""
        longer = Ledger((*self.entries, entry))
        ids = list({each.id: None for each in longer.entries})
        if len(ids) <= MAX_RECENT_CALLS:
            return longer
        needed = (*longer.bookings[-MAX_BOOKINGS:], *longer.unsettled)
        kept = {*ids[-MAX_RECENT_CALLS:], *(call.id for call in needed)}
        kept.update(call.terms.previous for call in longer.unsettled if call.terms.previous)
        return Ledger(tuple(each for each in longer.entries if each.id in kept))


NO_LEDGER = Ledger()
