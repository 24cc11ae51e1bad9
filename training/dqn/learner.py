"""Double DQN for one level of the hierarchy."""

from functools import partial

import numpy as np
import torch
from torch import Tensor

from nextact.models.comnet.graphs import Level
from nextact.models.comnet.weights import Hierarchy, q_values
from nextact.models.features import Flags, Indices
from nextact.training.descent import Descent, as_one_vector, without_denormals
from nextact.training.dqn.replay import Replay
from nextact.training.settings import HierarchySettings

# So many updates share the passes that give their targets. The networks hardly move meanwhile.
_UPDATES_AT_ONCE = 4


class Learner:
    """It trains one level of `online`. That level of `target` is a running average of it."""

    def __init__(
        self, level: Level, online: Hierarchy, target: Hierarchy, settings: HierarchySettings
    ) -> None:
        self.replay = Replay(settings.replay_size)
        self._online = partial(q_values, online, level)
        self._target = partial(q_values, target, level)
        self._descent = Descent(online.get_submodule(level))
        self.optimiser = self._descent.optimiser
        self._target_weights = as_one_vector(target.get_submodule(level))
        self._settings = settings
        self._gap_increase = settings.top_gap_increase if level == "top" else 0.0

    @without_denormals()
    def learn(
        self, updates: int, learning_rate: float, random: np.random.Generator, imitate: bool = False
    ) -> float:
        """The mean loss. With `imitate`, the remembered choices are also taken as the best."""
        if not len(self.replay):
            return 0.0
        batches = random.integers(len(self.replay), size=(updates, self._settings.batch_size))
        total = 0.0
        for start in range(0, len(batches), _UPDATES_AT_ONCE):
            some = batches[start : start + _UPDATES_AT_ONCE]
            for rows, wanted in zip(some, self._wanted(some.ravel()).view(some.shape), strict=True):
                total += self._update(rows, wanted, learning_rate, imitate)
        return total / max(updates, 1)

    @torch.no_grad()
    def _wanted(self, rows: Indices) -> Tensor:
        """What the Q-value of each of these remembered choices should be."""
        steps = self.replay.steps(rows)
        wanted = torch.from_numpy(steps.rewards)
        (going_on,) = np.nonzero(steps.discounts)
        if len(going_on):
            seen, allowed = self.replay.seen(steps.following[going_on])
            best = _masked(self._online(seen), allowed).argmax(1)
            values = _of(best, self._target(seen))
            wanted[going_on] += torch.from_numpy(steps.discounts[going_on]) * values
        if self._gap_increase:
            # Advantage learning (Bellemare et al., "Increasing the Action Gap"): the best choice
            # keeps its value, and the others fall further behind it.
            seen, allowed = self.replay.seen(rows)
            now = _masked(self._target(seen), allowed)
            wanted -= self._gap_increase * (now.amax(1) - _of(torch.from_numpy(steps.choices), now))
        return wanted

    def _update(self, rows: Indices, wanted: Tensor, rate: float, imitate: bool) -> float:
        seen, allowed = self.replay.seen(rows)
        choices, scores = torch.from_numpy(self.replay.steps(rows).choices), self._online(seen)
        chosen = _of(choices, scores)
        loss = (chosen - wanted).square().mean()
        if imitate:
            # The large-margin loss of Hester et al., "Deep Q-learning from Demonstrations".
            margins = torch.full_like(scores, self._settings.imitation_margin)
            margins.scatter_(1, choices[:, None], 0)
            loss = loss + (_masked(scores + margins, allowed).amax(1) - chosen).mean()
        self._descent.step(loss, rate)
        self._target_weights.lerp_(self._descent.weights, self._settings.target_rate)
        return loss.item()


def _of(choices: Tensor, scores: Tensor) -> Tensor:
    return scores.gather(1, choices[:, None])[:, 0]


def _masked(scores: Tensor, allowed: Flags) -> Tensor:
    """An MLP also scores the slots that only its other subtasks have."""
    return scores[:, : allowed.shape[1]].masked_fill(torch.from_numpy(~allowed), -torch.inf)
