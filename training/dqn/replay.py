"""One level's replay memory: a ring of fixed arrays."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nextact.dialogue.decide.actions import action_count
from nextact.models.comnet.graphs import Level
from nextact.models.comnet.policy import Question
from nextact.models.features import SLOT_FEATURES, SUBTASK_FEATURES, Floats, Indices, Observations
from nextact.training.dqn.experience import Return, Trajectory


class Batch(NamedTuple):
    question: Question
    choices: Indices
    rewards: Floats
    discounts: Floats
    following: Question


class Replay:
    def __init__(self, level: Level, capacity: int, subtasks: int, slots: int) -> None:
        self._level = level
        self._capacity = capacity
        self._added = 0
        choices = subtasks if level == "top" else action_count(slots)
        self._arrays: dict[str, NDArray[Any]] = {
            "slots": np.zeros((capacity, subtasks, slots, SLOT_FEATURES), np.float32),
            "subtasks": np.zeros((capacity, subtasks, SUBTASK_FEATURES), np.float32),
            "slot_counts": np.zeros((capacity, subtasks), np.int64),
            "running": np.zeros(capacity, np.int64),
            "allowed": np.zeros((capacity, choices), np.bool_),
            "choices": np.zeros(capacity, np.int64),
            "rewards": np.zeros(capacity, np.float32),
            "discounts": np.zeros(capacity, np.float32),
            # It points at a later entry, which the ring therefore overwrites later.
            "following": np.zeros(capacity, np.int64),
        }

    def __len__(self) -> int:
        return min(self._added, self._capacity)

    def add(self, trajectory: Trajectory, returns: list[Return]) -> None:
        first = self._added
        for decision, (reward, discount, following) in zip(
            trajectory.decisions, returns, strict=True
        ):
            at, row, seen = self._added % self._capacity, decision.row, decision.question.seen
            self._store_padded("slots", at, seen.slots[row])
            self._store_padded("subtasks", at, seen.subtasks[row])
            self._store_padded("slot_counts", at, seen.slot_counts[row])
            self._store_padded("allowed", at, decision.question.allowed[row])
            self._arrays["running"][at] = seen.running[row]
            self._arrays["choices"][at] = decision.index
            self._arrays["rewards"][at] = reward
            self._arrays["discounts"][at] = discount
            self._arrays["following"][at] = (first + following) % self._capacity
            self._added += 1

    def sample(self, size: int, random: np.random.Generator) -> Batch:
        rows = random.integers(len(self), size=size)
        arrays = self._arrays
        return Batch(
            self._question(rows),
            arrays["choices"][rows],
            arrays["rewards"][rows],
            arrays["discounts"][rows],
            self._question(arrays["following"][rows]),
        )

    def state(self) -> dict[str, NDArray[Any]]:
        filled = {name: array[: len(self)] for name, array in self._arrays.items()}
        return filled | {"added": np.array([self._added])}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        self._added = int(state["added"][0])
        for name, array in self._arrays.items():
            array[: len(self)] = state[name]

    def _store_padded(self, name: str, at: int, values: NDArray[Any]) -> None:
        entry = self._arrays[name][at]
        if entry.shape != values.shape:
            entry.fill(0)
        entry[tuple(map(slice, values.shape))] = values

    def _question(self, rows: Indices) -> Question:
        parts = (
            self._arrays[name][rows] for name in ("slots", "subtasks", "slot_counts", "running")
        )
        return Question(self._level, Observations(*parts), self._arrays["allowed"][rows])
