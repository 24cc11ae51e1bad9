"""One level's replay memory: a ring of fixed arrays."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nextact.dialogue.decide.actions import action_count
from nextact.models.comnet.graphs import Level
from nextact.models.comnet.policy import Question
from nextact.models.features import SLOT_FEATURES, SUBTASK_FEATURES, Floats, Indices, Observations
from nextact.training.dqn.experience import Decision, Trajectory, returns_of

_OBSERVED = ("slots", "subtasks", "slot_counts", "running")


class Steps(NamedTuple):
    """Each choice is worth `reward + discount * (the value of the row `following`)`."""

    choices: Indices
    rewards: Floats
    discounts: Floats
    following: Indices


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

    def add(self, trajectories: Iterable[Trajectory], discount: float, return_steps: int) -> None:
        decisions: list[Decision] = []
        steps = []
        for trajectory in trajectories:
            first = self._added + len(decisions)
            decisions += trajectory.decisions
            returns = returns_of(trajectory, discount, return_steps)
            steps += [
                (decision.index, reward, weight, (first + following) % self._capacity)
                for decision, (reward, weight, following) in zip(
                    trajectory.decisions, returns, strict=True
                )
            ]
        rows = (self._added + np.arange(len(decisions))) % self._capacity
        self._added += len(decisions)
        kept = slice(-self._capacity, None)
        for name, column in zip(Steps._fields, zip(*steps[kept], strict=True), strict=False):
            self._arrays[name][rows[kept]] = column
        self._store_questions(decisions[kept], rows[kept].tolist())

    def steps(self, rows: Indices) -> Steps:
        return Steps(*(self._arrays[name][rows] for name in Steps._fields))

    def question(self, rows: Indices) -> Question:
        seen = Observations(*(self._arrays[name][rows] for name in _OBSERVED))
        return Question(self._level, seen, self._arrays["allowed"][rows])

    def state(self) -> dict[str, NDArray[Any]]:
        filled = {name: array[: len(self)] for name, array in self._arrays.items()}
        return filled | {"added": np.array([self._added])}

    def restore(self, state: Mapping[str, NDArray[Any]]) -> None:
        self._added = int(state["added"][0])
        for name, array in self._arrays.items():
            array[: len(self)] = state[name]

    def _store_questions(self, decisions: list[Decision], rows: list[int]) -> None:
        """The dialogues of a round share each question, so it is copied for all of them at once."""
        sharing: dict[int, tuple[Question, list[tuple[int, int]]]] = {}
        for decision, row in zip(decisions, rows, strict=True):
            _, moves = sharing.setdefault(id(decision.question), (decision.question, []))
            moves.append((decision.row, row))
        for question, moves in sharing.values():
            sources, targets = np.array(moves).T
            parts = {name: getattr(question.seen, name) for name in _OBSERVED}
            for name, values in (parts | {"allowed": question.allowed}).items():
                array = self._arrays[name]
                if array.shape[1:] != values.shape[1:]:
                    array[targets] = 0
                array[targets, *map(slice, values.shape[1:])] = values[sources]
