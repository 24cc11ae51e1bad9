"""What a dialogue remembers of its questions to the backend, which change nothing there."""

from collections.abc import Mapping

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.wishes import Wish
from nextact.dialogue.state.belief import LIKELY, Distribution
from nextact.dialogue.state.ledger import LOOKUP, Search
from nextact.dialogue.state.plain import Value

# The purpose of a find that only tells the user what is booked.
STATUS = "status"
# Finds and lookups that may come to nothing before a person takes over. It also limits guessing.
MAX_FRUITLESS = 3
# A key that is less sure than this is read back, since a misheard one may be somebody else's.
SURE_KEY = 0.9995


class HeldRows(Value, frozen=True):
    """The rows that the last search brought."""

    search: Search
    # As `domain/live.py` packs them.
    packed: bytes = b""
    # Whether the backend has further rows that fit the search.
    more: bool = False
    # A booking was made, changed or refused since.
    is_stale: bool = False


class Inquiry(Value, frozen=True):
    """A find or a lookup, from the user's wish until it is answered. The draft waits meanwhile.

    A find asks the backend for the user's earlier bookings, and a lookup for facts, such as
    whether a prescription is ready. Either asks by keys, which are details such as a phone number.
    """

    domain: str
    # lookup, or what a find is for: change, cancel, status, or make if it comes before a booking.
    purpose: str
    # The lookup, or the transaction whose bookings are sought.
    name: str
    # The keys that the user has given, and the new details that they want for a change.
    keys: Mapping[str, Distribution] = {}
    changes: Mapping[str, Distribution] = {}
    # The values that had a yes when they were read back, and those that may be asked by: they
    # were certain, or have had a yes and are now sure.
    agreed: Mapping[str, str] = {}
    vouched: Mapping[str, str] = {}
    # The search slots that the user has stated, which say which booking or where to move it.
    wishes: Mapping[str, Wish] = {}
    # The keys that the user does not have, and those that last found nothing.
    lacking: tuple[str, ...] = ()
    tried: tuple[str, ...] = ()
    # The ids of the bookings that it may be about, once they are known.
    options: tuple[str, ...] = ()
    # All of them are to be cancelled.
    is_for_all: bool = False
    # Before a new booking, keys are read back only once they have found something.
    reads_back: bool = True

    def best(self, key: str) -> tuple[str, float]:
        return next(iter(self.keys.get(key, {}).items()), ("", 0.0))

    def is_vouched_for(self, key: str) -> bool:
        return self.vouched.get(key) == self.best(key)[0]

    def key_names(self, domain: Domain) -> set[str]:
        if self.purpose == LOOKUP:
            return {name for need in domain.lookups[self.name].needs for name in need}
        return set(domain.transactions[self.name].keys)

    def keys_to_use(self, domain: Domain) -> list[str] | None:
        """The keys that are nearest to being known. None if the user lacks one of every set."""

        def is_given(key: str) -> bool:
            return self.best(key)[1] > LIKELY

        if self.purpose == LOOKUP:
            needs = domain.lookups[self.name].needs
            left = [[key for key in need if key not in self.lacking] for need in needs]
            return [max(need, key=is_given) for need in left] if all(left) else None
        sets = domain.transactions[self.name].find_by
        usable = [list(keys) for keys in sets if not {*keys} & {*self.lacking}]

        def nearness(keys: list[str]) -> tuple[bool, int, bool]:
            return all(map(is_given, keys)), sum(map(is_given, keys)), {*keys} != {*self.tried}

        return max(usable, key=nearness, default=None)
