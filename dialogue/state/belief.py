"""What is believed about the user's wishes in one domain."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from nextact.dialogue.domain.wishes import NAME, Order, Wish

Distribution = dict[str, float]
Wishes = dict[Wish, float]

BY_CONSTRAINTS = "byconstraints"
BY_NAME = "byname"
BY_ALTERNATIVES = "byalternatives"
FINISHED = "finished"
RESTART = "restart"
LIST = "list"
MODES = (BY_CONSTRAINTS, BY_NAME, BY_ALTERNATIVES)
CHANGE = "change"
CANCEL = "cancel"
METHODS = (*MODES, FINISHED, RESTART, LIST, CHANGE, CANCEL)
DISCOURSE = (
    "hello", "ack", "thankyou", "repeat", "silence", "affirm", "negate", "bye", "wait", "human",
)  # fmt: skip

# Together these bound the size of a session, however long it runs.
MAX_VALUES = 16
NEGLIGIBLE = 1e-9

CERTAIN = 1 - 1e-6


@dataclass(slots=True)
class Belief:
    """Sparse probabilities, never changed once built. A slot's missing mass is "nothing said".

    Each slot's wishes are in the order that `ranked` gives.
    """

    slots: dict[str, Wishes] = field(default_factory=dict)
    requested: Distribution = field(default_factory=dict)
    method: Distribution = field(default_factory=dict)
    discourse: Distribution = field(default_factory=dict)
    prefer: dict[Order, float] = field(default_factory=dict)
    # The option that the user picks, from 1.
    choice: int | None = None
    # As a frontend last sent them, so that only their changes count. A draft holds what is used.
    details: Mapping[str, Distribution] | None = None
    transaction: Distribution | None = None

    def says(self, discourse: str) -> bool:
        return self.discourse.get(discourse, 0.0) > 0.5

    def wants(self, method: str) -> bool:
        return self.method.get(method, 0.0) > 0.5

    def with_method(self, method: Distribution) -> "Belief":
        return Belief(
            self.slots, self.requested, method, self.discourse, self.prefer, self.choice,
            self.details, self.transaction,
        )  # fmt: skip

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
        return next((order for order, p in self.prefer.items() if p > 0.5), None)

    @property
    def mode(self) -> str:
        """How the user is searching now."""
        mode, highest = BY_CONSTRAINTS, 0.0
        for candidate in MODES:
            probability = self.method.get(candidate, 0.0)
            if probability > highest:
                mode, highest = candidate, probability
        return mode

    @property
    def is_thanks(self) -> bool:
        return self.says("thankyou") or self.says("ack")

    @property
    def is_content(self) -> bool:
        return self.is_thanks or self.says("affirm")


_EMPTY: Wishes = {}
NO_BELIEF = Belief()


def ranked(scores: Mapping[Any, float]) -> dict[Any, float]:
    """The likeliest wishes first; equal ones alphabetically, so input order never matters."""
    if len(scores) == 1:
        return {wish: score for wish, score in scores.items() if score > NEGLIGIBLE}
    ordered = sorted([(-p, str(wish), wish) for wish, p in scores.items() if p > NEGLIGIBLE])
    return {wish: -score for score, _, wish in ordered[:MAX_VALUES]}
