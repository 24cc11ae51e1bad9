"""What is believed about the user's wishes in one domain."""

from collections.abc import Mapping
from operator import itemgetter
from typing import Any, TypeVar

from nextact.dialogue.domain.wishes import NAME, Order, Wish
from nextact.dialogue.state.ledger import CANCEL, CHANGE
from nextact.dialogue.state.plain import Value

Distribution = dict[str, float]
Wishes = dict[Wish, float]

BY_CONSTRAINTS = "byconstraints"
BY_NAME = "byname"
BY_ALTERNATIVES = "byalternatives"
FINISHED = "finished"
RESTART = "restart"
LIST = "list"
MODES = (BY_CONSTRAINTS, BY_NAME, BY_ALTERNATIVES)
METHODS = (*MODES, FINISHED, RESTART, LIST, CHANGE, CANCEL)
DISCOURSE = (
    "hello", "ack", "thankyou", "repeat", "silence", "affirm", "negate", "bye", "wait", "human",
)  # fmt: skip

# Together these bound the size of a session, however long it runs.
MAX_VALUES = 16
NEGLIGIBLE = 1e-9

# Above this a thing is more likely than not, and the dialogue goes by it.
LIKELY = 0.5
CERTAIN = 1 - 1e-6

K = TypeVar("K")


def likely(scores: Mapping[K, float]) -> list[K]:
    """The keys that are more likely than not."""
    return [key for key, probability in scores.items() if probability > LIKELY]


class Belief(Value, frozen=True):
    """Sparse probabilities of what the user wants in one domain.

    In `{"food": {"thai": 0.6, "indian": 0.3}}`, the missing 0.1 is "nothing was said". Each slot's
    wishes are in the order that `ranked` gives.
    """

    slots: dict[str, Wishes] = {}
    # The slots that the user has asked about.
    requested: Distribution = {}
    # Over `METHODS`: how the user is searching, or what they want done.
    method: Distribution = {}
    # Over `DISCOURSE`: what this turn said besides, such as yes or thanks.
    discourse: Distribution = {}
    prefer: dict[Order, float] = {}
    # The option that the user picks, from 1.
    choice: int | None = None
    # As a frontend last sent them, so that only their changes count. A draft holds what is used.
    details: Mapping[str, Distribution] | None = None
    transaction: Distribution | None = None

    def says(self, discourse: str) -> bool:
        return self.discourse.get(discourse, 0.0) > LIKELY

    def wants(self, method: str) -> bool:
        return self.method.get(method, 0.0) > LIKELY

    def best(self, slot: str) -> tuple[Wish, float]:
        """The most probable value and its probability; an empty string if there is none."""
        for best in self.slots.get(slot, _EMPTY).items():
            return best
        return "", 0.0

    def leading(self, slot: str) -> Wish:
        """The best value if it outweighs "nothing said", else an empty string."""
        values = self.slots.get(slot, _EMPTY)
        for value, probability in values.items():
            return value if probability > 1 - sum(values.values()) else ""
        return ""

    @property
    def name(self) -> str:
        """The row that the user names, if any. A name is never a condition."""
        name = self.leading(NAME) if NAME in self.slots else ""
        return name if isinstance(name, str) else ""

    @property
    def order(self) -> Order | None:
        return next(iter(likely(self.prefer)), None)

    @property
    def mode(self) -> str:
        """How the user is searching now."""
        mode, highest = BY_CONSTRAINTS, 0.0
        for candidate in MODES:
            if candidate in self.method and self.method[candidate] > highest:
                mode, highest = candidate, self.method[candidate]
        return mode

    @property
    def is_thanks(self) -> bool:
        return self.says("thankyou") or self.says("ack")

    @property
    def is_content(self) -> bool:
        return self.is_thanks or self.says("affirm")


_EMPTY: Wishes = {}
_PROBABILITY = itemgetter(1)
NO_BELIEF = Belief()


def ranked(scores: Mapping[Any, float]) -> dict[Any, float]:
    """The likeliest wishes first; equal ones alphabetically, so input order never matters."""
    ordered = list(scores.items())
    if len({*scores.values()}) < len(ordered):
        ordered.sort(key=lambda pair: str(pair[0]))
    ordered.sort(key=_PROBABILITY, reverse=True)
    while ordered and ordered[-1][1] <= NEGLIGIBLE:
        ordered.pop()
    return dict(ordered[:MAX_VALUES])
