"""A policy that takes the best allowed choice of two Q-functions, wherever they run."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from nextact.dialogue.decide.actions import GENERAL_ACTIONS, SLOT_KINDS
from nextact.dialogue.decide.policy import Policy
from nextact.dialogue.state.record import Choice
from nextact.dialogue.state.view import Situation
from nextact.models.comnet.graphs import Level
from nextact.models.features import (
    Features,
    Flags,
    Floats,
    Indices,
    Observations,
    Sight,
    observe,
    stacked,
)

QFunction = Callable[[Level, Observations], Floats]

# Scores this close are a tie, which goes to the first choice, whatever the batch or the runtime.
_NEAR_TIE = 1e-5


class Query(NamedTuple):
    """What one level is asked about one dialogue."""

    sight: Sight
    # A flag for each of the network's outputs that the dialogue has.
    allowed: bytes


class Question(NamedTuple):
    """The same for G dialogues."""

    seen: Observations
    allowed: Flags  # [G, outputs]


def ask_top(situation: Situation, features: Features) -> Query:
    return Query(observe(situation, features), bytes(situation.subtask_mask()))


def ask_low(situation: Situation, mask: Sequence[bool], features: Features) -> Query:
    allowed = bytes([mask[action] for action in output_actions(features, len(mask))])
    return Query(observe(situation, features), allowed)


@lru_cache(maxsize=256)
def output_actions(features: Features, count: int) -> tuple[int, ...]:
    """The action that each output scores. The subtask's newer actions are numbered after those of
    its slots, but their outputs come before, where padding does not move them."""
    first, newer = len(GENERAL_ACTIONS), count - features.general_actions + len(GENERAL_ACTIONS)
    return (*range(first), *range(newer, count), *range(first, newer))


def pose(level: Level, queries: Sequence[Query], features: Features) -> Question:
    sights, masks = zip(*queries, strict=True)
    seen = stacked(sights)
    width = seen.slot_counts.shape[1]
    if level == "low":
        most_slots = max([sight.slot_counts[sight.running] for sight in sights])
        width = features.general_actions + len(SLOT_KINDS) * most_slots
    padded = bytearray().join([mask.ljust(width, b"\0") for mask in masks])
    return Question(seen, np.frombuffer(padded, np.bool_).reshape(-1, width))


def best_allowed(scores: Floats, allowed: Flags) -> Indices:
    masked = np.where(allowed, scores, -np.inf)
    best: Indices = (masked >= masked.max(axis=1, keepdims=True) - _NEAR_TIE).argmax(axis=1)
    return best


class QPolicy(Policy):
    def __init__(self, q_function: QFunction, version: str, features: Features) -> None:
        self._q_function = q_function
        self.version = version
        self.features = features
        self.actions = features.actions

    def choose_subtasks(self, situations: Sequence[Situation]) -> list[Choice]:
        return self._choose("top", [ask_top(each, self.features) for each in situations])

    def choose_actions(self, situations: Sequence[Situation]) -> list[Choice]:
        """About one turn in four allows a single action, and that needs no network."""
        masks = [self.actions.mask(each.running) for each in situations]
        free = [pair for pair in zip(situations, masks, strict=True) if sum(pair[1]) != 1]
        chosen = iter(self._choose_actions(free) if free else ())
        return [Choice(mask.index(True)) if sum(mask) == 1 else next(chosen) for mask in masks]

    def score_actions(self, situation: Situation) -> Sequence[float] | None:
        return self._choose_actions([(situation, self.actions.mask(situation.running))])[0].scores

    def _choose_actions(self, asked: Sequence[tuple[Situation, list[bool]]]) -> list[Choice]:
        choices = self._choose("low", [ask_low(*pair, self.features) for pair in asked])
        first, general = len(GENERAL_ACTIONS), self.features.general_actions
        for (_, mask), choice in zip(asked, choices, strict=True):
            choice.index = output_actions(self.features, len(mask))[choice.index]
            if scores := choice.scores:
                choice.scores = [
                    *scores[:first],
                    *scores[general : len(mask)],
                    *scores[first:general],
                ]
        return choices

    def _choose(self, level: Level, queries: Sequence[Query]) -> list[Choice]:
        """Among the network's outputs."""
        seen, allowed = pose(level, queries, self.features)
        scores = self._q_function(level, seen)[:, : allowed.shape[1]]
        best = best_allowed(scores, allowed)
        return [Choice(*pair) for pair in zip(best.tolist(), scores.tolist(), strict=True)]
