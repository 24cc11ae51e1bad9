"""One level's replay memory: a ring of decisions, each as the networks saw it."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import msgspec
import numpy as np
import torch
from torch import Tensor

from nextact.models.comnet.policy import Query, batched
from nextact.models.features import Flags, Floats, Indices, Observations
from nextact.training.dqn.experience import Trajectory, returns_of

_decode = msgspec.msgpack.Decoder(tuple[int, dict[int, Query]]).decode


class Steps(NamedTuple):
    """Each choice is worth `reward + discount * (the value of the row `following`)`."""

    choices: Indices
    rewards: Floats
    discounts: Floats
    # It points at a later entry, which the ring therefore overwrites later.
    following: Indices


class Replay:
    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._added = 0
        indices, floats = np.zeros((2, capacity), np.int64), np.zeros((2, capacity), np.float32)
        self._steps = Steps(indices[0], floats[0], floats[1], indices[1])
        self._queries: dict[int, Query] = {}

    def __len__(self) -> int:
        return len(self._queries)

    def add(self, trajectories: Iterable[Trajectory], discount: float, return_steps: int) -> None:
        choices, rewards, discounts, following = self._steps
        for trajectory in trajectories:
            first, returns = self._added, returns_of(trajectory, discount, return_steps)
            for decision, own in zip(trajectory.decisions, returns, strict=True):
                row = self._added % self._capacity
                self._added += 1
                self._queries[row] = decision.query
                choices[row], rewards[row], discounts[row] = decision.output, *own[:2]
                following[row] = (first + own.following) % self._capacity

    def steps(self, rows: Indices) -> Steps:
        return Steps._make(column[rows] for column in self._steps)

    def seen(self, rows: Indices) -> tuple[Observations, Flags]:
        """What the policy saw in these rows, and which outputs it was allowed."""
        return batched([self._queries[row] for row in rows.tolist()])

    def state_dict(self) -> dict[str, Tensor]:
        steps = self.steps(np.arange(len(self)))._asdict()
        packed = bytearray(msgspec.msgpack.encode((self._added, self._queries)))
        arrays = steps | {"queries": np.frombuffer(packed, np.uint8)}
        return {name: torch.from_numpy(array) for name, array in arrays.items()}

    def load_state_dict(self, state: Mapping[str, Tensor]) -> None:
        self._added, self._queries = _decode(state["queries"].numpy().data)
        for name, column in self._steps._asdict().items():
            column[: len(self)] = state[name].numpy()
