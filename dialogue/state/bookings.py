"""Transactions as plain data: a draft becomes terms, terms a call, and a call a booking."""

from collections.abc import Mapping
from typing import NamedTuple

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.state.acts import BOOKING_TYPES, Act, Item
from nextact.dialogue.state.belief import Distribution

MAKE = "make"
DONE, REFUSED, FAILED, UNKNOWN = STATUSES = ("done", "refused", "failed", "unknown")
# The rule behind a hand-off after a call whose result is unknown.
BACKEND_RULE = "leave_the_unknown_to_a_person"

# Together these bound the size of a session.
MAX_BOOKINGS = 12
MAX_ANSWERED = 24

Details = Mapping[str, str]


class Terms(NamedTuple):
    """What is reviewed, and then called."""

    domain: str
    transaction: str
    # make, change or cancel
    kind: str
    # The id of the call that it amends.
    previous: str | None
    # Its cells, since the row may leave the catalogue once it is booked.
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
        """A row stays itself while its stock changes."""
        if self.row is None or row is None:
            return self.row is row
        stock = [rule.column for rule in domain.rules.only]
        return all(row.get(key) == cell for key, cell in self.row.items() if key not in stock)

    def same_as(self, other: "Terms | None", domain: Domain) -> bool:
        if other is None or self._replace(row=None) != other._replace(row=None):
            return False
        return self.is_for(other.row, domain)


class Result(NamedTuple):
    """The backend's answer to a call."""

    id: str
    status: str
    facts: Mapping[str, str] = {}
    reason: str = ""
    alternatives: tuple[Details, ...] = ()


class Call(NamedTuple):
    id: str
    terms: Terms
    # The details that the backend gets as numbers.
    numbers: tuple[str, ...]
    turn: int
    result: Result | None = None
    # The values of its details' links, as the user last knew them.
    linked: Mapping[str, str] = {}

    @property
    def status(self) -> str:
        return self.result.status if self.result else ""

    @property
    def facts(self) -> Mapping[str, str]:
        return self.result.facts if self.result else {}


class Draft(NamedTuple):
    """A transaction that the user is putting together."""

    # Empty until it is known which of a domain's several is meant.
    transaction: str
    kind: str = MAKE
    previous: str | None = None
    # How sure it is that the user wants it at all.
    wanted: float = 0.0
    details: Mapping[str, Distribution] = {}
    reviewed: Terms | None = None
    reviews: int = 0
    # The user said no to the review, and not why.
    doubted: bool = False
    # Its last call, if that was refused or failed.
    setback: Call | None = None
    # The user cancelled it while its call was out.
    withdrawn: bool = False
    # It is a change to another row.
    moves: bool = False

    @property
    def needs_row(self) -> bool:
        return self.kind == MAKE or self.moves

    @property
    def alternatives(self) -> tuple[Details, ...]:
        """What the backend proposed, unless the user has turned that down."""
        return self.setback.result.alternatives if self.setback and self.setback.result else ()

    @property
    def is_live(self) -> bool:
        return self.wanted > 0.5

    def best(self, detail: str) -> tuple[str, float]:
        """Its likeliest value. An empty string if there is none, or the user wants none."""
        for value, probability in self.details.get(detail, {}).items():
            return ("", 0.0) if value == DONTCARE else (value, probability)
        return "", 0.0


class Ledger(NamedTuple):
    """A dialogue's calls. It outlasts a restart, and any change of subtasks."""

    # Stamped when it is first needed. It makes this session's ids unlike any other's.
    nonce: str = ""
    pending: Call | None = None
    # What the user said while it was out, besides wishes: bye, human, or more.
    held: tuple[str, ...] = ()
    # The latest call of each booking that stands, or that may. The newest is last.
    bookings: tuple[Call, ...] = ()
    answered: tuple[str, ...] = ()

    def booking(self, call_id: str | None) -> Call | None:
        return next((call for call in self.bookings if call.id == call_id), None)

    def latest_in(self, domain: str, name: str = "") -> Call | None:
        """The one at the row of this name, if there is one."""
        own = [call for call in self.bookings if call.terms.domain == domain]
        named = [call for call in own if name and call.terms.name == name]
        return (named or own)[-1] if own else None

    def with_booking(self, call: Call) -> "Ledger":
        return self._replace(bookings=tuple(call if c.id == call.id else c for c in self.bookings))


NO_LEDGER = Ledger()


def change_of(booking: Call, wanted: float, kind: str = "change") -> Draft:
    details = {name: {value: 1.0} for name, value in booking.terms.details.items()}
    return Draft(booking.terms.transaction, kind, booking.id, wanted, details)


def is_about_booking(act: Act, domain: Domain) -> bool:
    if not domain.transactions:
        return False
    return act.type in BOOKING_TYPES or bool(act.items and act.items[-1].slot not in domain.slots)
