"""The floor for every comparison: a uniform choice among what the benchmark's masks allow."""

from collections.abc import Sequence
from random import Random

from nextact.dialogue.decide.actions import BenchmarkActions
from nextact.dialogue.decide.policy import Policy
from nextact.dialogue.state.record import Choice
from nextact.dialogue.state.view import Situation


class RandomPolicy(Policy):
    """It owns a generator, which a served policy may not, so it is for evaluation only."""

    version = "random-1"
    actions = BenchmarkActions()

    def __init__(self, seed: int, hands_off: bool = True) -> None:
        self.hands_off = hands_off
        self._random = Random(f"random-policy/{seed}")

    def choose_subtasks(self, situations: Sequence[Situation]) -> list[Choice]:
        return [self._any_of(situation.subtask_mask()) for situation in situations]

    def choose_actions(self, situations: Sequence[Situation]) -> list[Choice]:
        return [self._any_of(self.actions.mask(situation.running)) for situation in situations]

    def _any_of(self, mask: Sequence[bool]) -> Choice:
        return Choice(self._random.choice([index for index, allowed in enumerate(mask) if allowed]))
