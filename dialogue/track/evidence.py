"""Evidence: what one turn says about one domain, in the one form that the tracker takes.

Every input becomes this. For example, the two guesses `inform(food=thai)` at 0.7 and
`inform(food=greek)` at 0.2 become `told={"food": {"thai": 0.7, "greek": 0.2}}`.
"""

from typing import TypeVar

from msgspec import Struct

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.wishes import Order, Wish
from nextact.dialogue.state.acts import NULL, Act, Item
from nextact.dialogue.state.belief import LIKELY, Belief, Distribution, Wishes
from nextact.dialogue.state.draft import is_about_booking

# A smaller change of probability is jitter, and is not taken as the user having said something.
MIN_EVIDENCE = 0.1

K = TypeVar("K")


class Evidence(Struct):
    """Each number is the probability that the user said the thing. A detail is a slot like any."""

    domain: Domain
    # The system act that the user is answering.
    prompt: Act
    # `prompt`, or NULL if it was about a booking. A yes or a no to that is no verdict on a row.
    search_prompt: Act
    # The probability that the user spoke about this domain at all.
    strength: float = 0.0

    # The values that were stated. `DONTCARE` takes a detail back.
    told: dict[str, Wishes] = {}
    # Those of `told` that replace what was held and do not narrow it, as in "anything but Thai".
    afresh: dict[str, set[Wish]] = {}
    # The values that the user said no to.
    denied: dict[str, Wishes] = {}
    # The values of an echo that the user let pass, each with the factor by which its odds rise.
    upheld: dict[str, tuple[Wish, float]] = {}
    # The slots, details and facts that the user asks for.
    asked: Distribution = {}
    # The values that the user asks about, as in "is it Thai?".
    checked: dict[tuple[str, Wish], float] = {}
    # How the user is searching, such as by name or for an alternative.
    method: Distribution = {}
    # Yes, no, thanks, goodbye and the like.
    discourse: Distribution = {}
    # None withdraws the preference.
    prefer: dict[Order | None, float] = {}
    # The option picked, from 1.
    choice: dict[int, float] = {}
    # The rows that the user rules out by name.
    refused_names: Distribution = {}
    # A "no" or a "something else" with no wish beside it, which is about `search_prompt`.
    bare_no: float = 0.0
    bare_other: float = 0.0
    # The slots whose confirmation got a yes.
    affirmed: tuple[str, ...] = ()
    # The user asked in so many words for another row, or for a list.
    asks_for_rows: bool = False
    # A slot whose value referred to something unknown, such as the area of no hotel yet.
    unresolved: str = ""

    # A whole belief from a tracker of the frontend's or a reader's. It replaces the one held.
    posted: Belief | None = None
    # The details that changed in it, which replace those held too.
    restated: dict[str, Wishes] = {}
    # Its slots and details that stand for something that the user said in this turn.
    posted_news: dict[str, Wishes] = {}
    # Its `method` or its `discourse` has changed, and so is not left over from an earlier turn.
    has_new_manner: bool = False

    # If this is false, the booking's fields below are all empty, and the draft is left alone.
    bears_on_booking: bool = False
    states_a_detail: float = 0.0
    # For each detail whose value it cannot take, the reasons.
    invalid: dict[str, Distribution] = {}
    # The start of a phone number, which is among `invalid` too.
    phone_begun: str = ""
    # A detail that the user wants to change, without saying to what.
    to_change: str = ""
    # By transaction. An empty name stands for the domain's only one.
    begins: Distribution = {}
    # `begins` was not said, but follows from a yes to the offer of a free time.
    takes_the_offer: bool = False
    change: float = 0.0
    # The search slots, and the name, that came with the change.
    changed_wishes: tuple[str, ...] = ()
    cancel: float = 0.0
    cancel_all: float = 0.0
    # The answer to a question about a booking, with no reservation and no correction.
    yes: float = 0.0
    no: float = 0.0
    # The option picked in answer to a question about a booking, from 1.
    option: int = 0
    # Wishes that say which booking is meant, and not what to search for.
    described: dict[str, Wish] | None = None

    # The user digressed, as with "where do I park?". If not, the fields below are all empty.
    has_aside: bool = False
    topics: Distribution = {}
    lookups: Distribution = {}
    # The slots to compare rows by. An empty name stands for those that differ.
    compared: Distribution = {}
    status: float = 0.0
    # The further items of an order, such as the cola in "a pizza and a cola".
    later: tuple[tuple[Item, ...], ...] = ()

    @classmethod
    def answering(cls, prompt: Act, domain: Domain) -> "Evidence":
        """Evidence that says nothing yet."""
        return cls(domain, prompt, NULL if is_about_booking(prompt, domain) else prompt)

    @property
    def answers_booking(self) -> bool:
        return self.search_prompt is not self.prompt

    @property
    def stated(self) -> dict[str, Wishes]:
        """The values that the user gave in this turn, whatever the kind of input."""
        return self.posted_news if self.posted else self.told

    def objection(self, slot: str, wish: Wish) -> float:
        """That the user said no to this value, or gave another in its place."""
        stated = self.stated.get(slot, {}).items()
        others = sum([p for other, p in stated if other != wish and isinstance(other, str)])
        return min(others + self.denied.get(slot, {}).get(wish, 0.0), 1.0)

    @property
    def begin(self) -> float:
        """That the user wants a new transaction, whichever it is."""
        return sum(self.begins.values())

    @property
    def wants_to_begin(self) -> bool:
        return sum(self.begins.values()) > LIKELY

    @property
    def wants_a_change(self) -> bool:
        return self.change > LIKELY

    @property
    def wants_to_cancel(self) -> bool:
        return self.cancel > LIKELY

    @property
    def asked_of_booking(self) -> Distribution:
        return {slot: p for slot, p in self.asked.items() if slot not in self.domain.slots}

    @property
    def booking_strength(self) -> float:
        """That the user wants something of a booking, a yes and a no aside."""
        asked = self.asked_of_booking.values() if self.asked else ()
        return min(max(self.states_a_detail, self.begin, self.change, self.cancel, *asked), 1.0)

    @property
    def stated_details(self) -> dict[str, str]:
        """The likeliest value of each detail that the user gives."""
        given, details = (self.told | self.restated).items(), self.domain.details
        return {s: str(max(own, key=own.__getitem__)) for s, own in given if own and s in details}


def add_to(scores: dict[K, float], key: K, amount: float) -> None:
    scores[key] = scores.get(key, 0.0) + amount


def add_value(by_slot: dict[str, dict[K, float]], slot: str, key: K, amount: float) -> None:
    if slot in by_slot:
        add_to(by_slot[slot], key, amount)
    else:
        by_slot[slot] = {key: amount}
