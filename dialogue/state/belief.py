"""What is believed about the user's wishes in one domain."""

from collections.abc import Mapping
from dataclasses import dataclass, field

Distribution = dict[str, float]

BY_CONSTRAINTS = "byconstraints"
BY_NAME = "byname"
BY_ALTERNATIVES = "byalternatives"
FINISHED = "finished"
RESTART = "restart"
MODES = (BY_CONSTRAINTS, BY_NAME, BY_ALTERNATIVES)
METHODS = (*MODES, FINISHED, RESTART)
DISCOURSE = ("hello", "ack", "thankyou", "repeat", "silence", "affirm", "negate", "bye")

# Together these bound the size of a session, however long it runs.
MAX_VALUES = 16
NEGLIGIBLE = 1e-9

CERTAIN = 1 - 1e-6


@dataclass(slots=True)
class Belief:
    """Sparse probabilities, never changed once built. A slot's missing mass is "nothing said".

    Each slot's values are in the order that `ranked` gives.
    """

    slots: dict[str, Distribution] = field(default_factory=dict)
    requested: Distribution = field(default_factory=dict)
    method: Distribution = field(default_factory=dict)
    discourse: Distribution = field(default_factory=dict)

    def says(self, discourse: str) -> bool:
        return self.discourse.get(discourse, 0.0) > 0.5

    def wants(self, method: str) -> bool:
        return self.method.get(method, 0.0) > 0.5

    def best(self, slot: str) -> tuple[str, float]:
        """The most probable value and its probability; an empty string if there is none."""
        for best in self.slots.get(slot, _EMPTY).items():
            return best
        return "", 0.0

    def leading(self, slot: str) -> str:
        """The best value if it outweighs "nothing said", else an empty string."""
        values = self.slots.get(slot, _EMPTY)
        for value, probability in values.items():
            return value if probability > 1 - sum(values.values()) else ""
        return ""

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


_EMPTY: Distribution = {}
NO_BELIEF = Belief()


def ranked(scores: Mapping[str, float]) -> Distribution:
    """The likeliest values first; equal ones alphabetically, so input order never matters."""
    if len(scores) == 1:
        return {value: score for value, score in scores.items() if score > NEGLIGIBLE}
    ordered = sorted([(-score, value) for value, score in scores.items() if score > NEGLIGIBLE])
    return {value: -score for score, value in ordered[:MAX_VALUES]}
