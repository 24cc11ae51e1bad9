"""Double DQN for one level of the hierarchy."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from nextact.models.comnet.graphs import Level
from nextact.models.comnet.policy import Question
from nextact.models.comnet.weights import Hierarchy, tensor_inputs
from nextact.training.dqn.experience import Trajectory, returns_of
from nextact.training.dqn.replay import Batch, Replay
from nextact.training.settings import HierarchySettings
from nextact.training.trainee import optimiser_state, prefixed, restore_optimiser, under

_MAX_GRADIENT_NORM = 1.0


class Learner:
    def __init__(
        self,
        level: Level,
        online: Hierarchy,
        target: Hierarchy,
        replay: Replay,
        settings: HierarchySettings,
    ) -> None:
        self._online = online.get_submodule(level)
        self._target = target.get_submodule(level)
        self._inputs = partial(tensor_inputs, online, level)
        self._replay = replay
        self._settings = settings
        # An option's return already spans its turns.
        self._return_steps = settings.return_steps if level == "low" else 1
        self._gap_increase = settings.top_gap_increase if level == "top" else 0.0
        self._weights: list[Tensor] = list(self._online.parameters())
        self._target_weights: list[Tensor] = list(self._target.parameters())
        self._optimiser = torch.optim.Adam(self._weights, fused=True)

    def remember(self, trajectory: Trajectory) -> None:
        returns = returns_of(trajectory, self._settings.discount, self._return_steps)
        self._replay.add(trajectory, returns)

    def learn(
        self, updates: int, learning_rate: float, random: np.random.Generator, imitate: bool = False
    ) -> float:
        """The mean loss. With `imitate`, the remembered choices are also taken as the best."""
        self._optimiser.param_groups[0]["lr"] = learning_rate
        total = 0.0
        for _ in range(updates if len(self._replay) else 0):
            loss = self._loss(self._replay.sample(self._settings.batch_size, random), imitate)
            self._optimiser.zero_grad()
            torch.autograd.backward(loss)
            nn.utils.clip_grad_norm_(self._weights, _MAX_GRADIENT_NORM, foreach=True)
            self._optimiser.step()
            with torch.no_grad():
                torch._foreach_lerp_(
                    self._target_weights, self._weights, self._settings.target_rate
                )
            total += loss.item()
        return total / max(updates, 1)

    @torch.no_grad()
    def _wanted(self, batch: Batch, inputs: dict[str, Tensor], choices: Tensor) -> Tensor:
        following = self._inputs(batch.following.seen)
        best = _masked(self._online(**following), batch.following).argmax(1, keepdim=True)
        value: Tensor = self._target(**following).gather(1, best)[:, 0]
        wanted = torch.from_numpy(batch.rewards) + torch.from_numpy(batch.discounts) * value
        if self._gap_increase:
            # Advantage learning (Bellemare et al., "Increasing the Action Gap"): the best choice
            # keeps its value, and the others fall further behind it.
            now = _masked(self._target(**inputs), batch.question)
            wanted -= self._gap_increase * (now.amax(1) - now.gather(1, choices)[:, 0])
        return wanted

    def _loss(self, batch: Batch, imitate: bool) -> Tensor:
        inputs = self._inputs(batch.question.seen)
        choices = torch.from_numpy(batch.choices)[:, None]
        wanted = self._wanted(batch, inputs, choices)
        scores = self._online(**inputs)
        chosen = scores.gather(1, choices)[:, 0]
        loss = nn.functional.mse_loss(chosen, wanted)
        if imitate:
            # The large-margin loss of Hester et al., "Deep Q-learning from Demonstrations".
            margins = torch.full_like(scores, self._settings.imitation_margin).scatter(
                1, choices, 0
            )
            loss = loss + (_masked(scores + margins, batch.question).amax(1) - chosen).mean()
        return loss

    def state(self) -> dict[str, Tensor]:
        """What resuming needs, apart from the networks."""
        replay = {name: torch.from_numpy(array) for name, array in self._replay.state().items()}
        return prefixed(replay=replay, adam=optimiser_state(self._optimiser))

    def restore(self, state: Mapping[str, Tensor]) -> None:
        self._replay.restore({name: t.numpy() for name, t in under("replay", state).items()})
        restore_optimiser(self._optimiser, under("adam", state))


def _masked(scores: Tensor, question: Question) -> Tensor:
    return scores.masked_fill(~torch.from_numpy(question.allowed), -torch.inf)
