"""A policy that takes the best allowed choice of two Q-functions, wherever they run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from nextact.dialogue.decide.actions import SUMMARY_ACTIONS
from nextact.dialogue.decide.policy import Policy
from nextact.dialogue.state.record import Choice
from nextact.dialogue.state.view import Situation
from nextact.models.comnet.graphs import Level, choice_count
from nextact.models.features import Flags, Floats, Indices, Observations, observe

QFunction = Callable[[Level, Observations], Floats]

# Scores this close are a tie, which goes to the first choice, whatever the batch or the runtime.
_NEAR_TIE = 1e-5


@dataclass(frozen=True, slots=True)
class Question:
    """What one level is asked about G dialogues."""

    level: Level
    seen: Observations
    allowed: Flags  # [G, choices]


def pose(level: Level, situations: Sequence[Situation]) -> Question:
    seen = observe(situations)
    allowed = np.zeros((len(situations), choice_count(level, seen)), np.bool_)
    for row, situation in zip(allowed, situations, strict=True):
        mask = (
            situation.subtask_mask() if level == "top" else SUMMARY_ACTIONS.mask(situation.running)
        )
        row[: len(mask)] = mask
    return Question(level, seen, allowed)


def best_allowed(scores: Floats, allowed: Flags) -> Indices:
    masked = np.where(allowed, scores, -np.inf)
    best: Indices = (masked >= masked.max(axis=1, keepdims=True) - _NEAR_TIE).argmax(axis=1)
    return best


class QPolicy(Policy):
    def __init__(self, q_function: QFunction, version: str) -> None:
        self._q_function = q_function
        self.version = version

    def choose_subtasks(self, situations: Sequence[Situation]) -> list[Choice]:
        return self._choose(pose("top", situations))

    def choose_actions(self, situations: Sequence[Situation]) -> list[Choice]:
        return self._choose(pose("low", situations))

    def _choose(self, question: Question) -> list[Choice]:
        scores = self._q_function(question.level, question.seen)
        best = best_allowed(scores, question.allowed)
        return [Choice(*pair) for pair in zip(best.tolist(), scores.tolist(), strict=True)]
