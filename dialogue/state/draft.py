"""A draft: a transaction that the user is putting together, until it is reviewed and called."""

from collections.abc import Mapping

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.wishes import DONTCARE
from nextact.dialogue.state.acts import BOOKING_TYPES, Act, Item
from nextact.dialogue.state.belief import LIKELY, Distribution
from nextact.dialogue.state.ledger import CHANGE, MAKE, Call, Details, Terms
from nextact.dialogue.state.plain import Value

# The question for details that could be meant either way.
CHANGE_OR_ANOTHER = Act("select", (Item("booking", CHANGE), Item("booking", "another")))
_OF_THE_CALLER = ("person", "phone", "email")


class Draft(Value, frozen=True):
    # Empty until it is known which of a domain's several transactions is meant.
    transaction: str
    kind: str = MAKE
    # The id of the booking that it changes or cancels.
    previous: str | None = None
    # How sure it is that the user wants it at all.
    wanted: float = 0.0
    details: Mapping[str, Distribution] = {}
    # What the last review read back, and how many reviews there were.
    reviewed: Terms | None = None
    reviews: int = 0
    # The user said no to the review, and did not say why.
    doubted: bool = False
    # Its last call, if that was refused or failed.
    setback: Call | None = None
    # The user cancelled it while its call was out.
    withdrawn: bool = False
    # It is a change to another row.
    moves: bool = False
    # The id of a booking that its details may be a change to. The user is asked which they mean.
    may_change: str | None = None
    # Its last check, if the backend said that it could be booked.
    checked: Call | None = None
    # The start of a phone number that the user is dictating in pieces.
    phone_begun: str = ""

    @property
    def needs_row(self) -> bool:
        return (self.kind == MAKE and not self.may_change) or self.moves

    @property
    def alternatives(self) -> tuple[Details, ...]:
        """What the backend proposed, unless the user has turned that down."""
        return self.setback.result.alternatives if self.setback and self.setback.result else ()

    @property
    def is_live(self) -> bool:
        return self.wanted > LIKELY

    def best(self, detail: str) -> tuple[str, float]:
        """Its likeliest value. An empty string if there is none, or the user wants none."""
        for value, probability in self.details.get(detail, {}).items():
            return ("", 0.0) if value == DONTCARE else (value, probability)
        return "", 0.0


def change_of(booking: Call, wanted: float, kind: str = CHANGE) -> Draft:
    """A draft that amends the booking, and starts from its details."""
    details = {name: {value: 1.0} for name, value in booking.terms.details.items()}
    return Draft(booking.terms.transaction, kind, booking.id, wanted, details)


def is_an_introduction(draft: Draft, domain: Domain, prompt: Act) -> bool:
    """Whether it holds only who the caller is, and so may be about a booking that they have.

    Once `prompt` asks for a row's other details, it is a new booking.
    """
    if draft.kind != MAKE or draft.reviews or draft.may_change or not draft.details:
        return False
    keys = {key for name in domain.findable for key in domain.transactions[name].keys}
    is_only_who = all(
        domain.details[name].type in _OF_THE_CALLER or (name in keys and domain.is_private(name))
        for name in draft.details
    )
    is_at_a_row = domain.has_catalogue and is_about_booking(prompt, domain)
    return bool(keys) and is_only_who and not is_at_a_row


def is_about_booking(act: Act, domain: Domain) -> bool:
    """Whether a system act is about a transaction, and not about the search."""
    if not domain.has_calls:
        return False
    return act.type in BOOKING_TYPES or bool(act.items and act.items[-1].slot not in domain.slots)
