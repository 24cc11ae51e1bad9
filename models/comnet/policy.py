"""A policy that takes the best allowed choice of two Q-functions, in PyTorch or in ONNX.

The top level chooses the subtask to run, and the low level chooses an action in it.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from nextact.dialogue.decide.actions import GENERAL_ACTIONS, SLOT_KINDS, action_count, slot_action
from nextact.dialogue.decide.policy import Policy
from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.state.record import Choice
from nextact.dialogue.state.view import Situation
from nextact.models.comnet.graphs import Level
from nextact.models.features import Features, Flags, Floats, Indices, Observations, Sight, stacked

# It gives [G, outputs]. The scores of padding mean nothing.
QFunction = Callable[[Level, Observations], Floats]

# Scores this close are a tie, which goes to the first choice, whatever the batch or the runtime.
_NEAR_TIE = 1e-5


class Query(Struct):
    """What one level is asked about one dialogue."""

    sight: Sight
    # One byte for each output that the dialogue has: 1 if that choice is allowed.
    allowed: bytes


def batched(queries: Sequence[Query]) -> tuple[Observations, Flags]:
    """The network's input, and which of its outputs are allowed, as [G, outputs]."""
    sights, masks = [each.sight for each in queries], [each.allowed for each in queries]
    width = max(map(len, masks))
    padded = bytearray().join([mask.ljust(width, b"\0") for mask in masks])
    return stacked(sights), np.frombuffer(padded, np.bool_).reshape(-1, width)


def best_allowed(scores: Floats, allowed: Flags) -> Indices:
    masked = np.where(allowed, scores, -np.inf)
    best: Indices = (masked >= masked.max(axis=1, keepdims=True) - _NEAR_TIE).argmax(axis=1)
    return best


class OutputOrder(NamedTuple):
    """How the low level's outputs line up with a domain's actions.

    `review` and `list` are the last actions, but their outputs come before those of the slots,
    where a batch's padding does not move them.
    """

    # The action that each output scores.
    actions: tuple[int, ...]
    by_output: Callable[[Sequence[Any]], Sequence[Any]]
    # An action that has no output is given the last item.
    by_action: Callable[[Sequence[Any]], Sequence[Any]]


@lru_cache(maxsize=4096)
def output_order(slots: tuple[str, ...], shown: tuple[str, ...], later_count: int) -> OutputOrder:
    """Only the `shown` among a domain's `slots` are nodes of the graph, and have outputs."""
    later = action_count(len(slots))
    of_slots = (slot_action(slots.index(s), kind) for s in shown for kind in range(len(SLOT_KINDS)))
    actions = (*range(len(GENERAL_ACTIONS)), *range(later, later + later_count), *of_slots)
    outputs = (actions.index(a) if a in actions else -1 for a in range(later + later_count))
    return OutputOrder(actions, itemgetter(*actions), itemgetter(*outputs))


class QPolicy(Policy):
    def __init__(self, q_function: QFunction, version: str, features: Features) -> None:
        self._q_function = q_function
        self.version = version
        self.features = features
        self.actions = features.actions

    def choose_subtasks(self, situations: Sequence[Situation]) -> list[Choice]:
        observe = self.features.observe
        queries = [Query(observe(each), bytes(each.subtask_mask())) for each in situations]
        return self._choose("top", situations, queries)

    def choose_actions(self, situations: Sequence[Situation]) -> list[Choice]:
        """About one turn in four allows a single action, and that needs no network."""
        masks = [self.actions.mask(each.running) for each in situations]
        free = [pair for pair in zip(situations, masks, strict=True) if pair[1].count(True) != 1]
        chosen = iter(self._choose_actions(free) if free else ())
        return [Choice(own.index(True)) if own.count(True) == 1 else next(chosen) for own in masks]

    def score_actions(self, situation: Situation) -> Sequence[float | None] | None:
        return self._choose_actions([(situation, self.actions.mask(situation.running))])[0].scores

    def _choose_actions(self, asked: Sequence[tuple[Situation, list[bool]]]) -> list[Choice]:
        orders = [self._output_order(situation.running.domain) for situation, _ in asked]
        queries = [
            Query(self.features.observe(situation), bytes(order.by_output(mask)))
            for (situation, mask), order in zip(asked, orders, strict=True)
        ]
        choices = self._choose("low", [situation for situation, _ in asked], queries)
        for choice, order in zip(choices, orders, strict=True):
            choice.index = order.actions[choice.index]
            choice.scores = choice.scores and order.by_action(choice.scores)
        return choices

    def _output_order(self, domain: Domain) -> OutputOrder:
        slots = tuple(self.features.slots_of(domain))
        return output_order(slots, slots, len(self.features.actions.later))

    def _choose(
        self, level: Level, situations: Sequence[Situation], queries: Sequence[Query]
    ) -> list[Choice]:
        """Each choice's index and scores are those of the network's outputs."""
        seen, allowed = batched(queries)
        scores = self._q_function(level, seen)[:, : allowed.shape[1]]
        return list(map(Choice, best_allowed(scores, allowed).tolist(), scores.tolist()))
