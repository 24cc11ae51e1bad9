"""Double DQN for one level of the hierarchy."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from nextact.models.comnet.graphs import Level
from nextact.models.comnet.policy import Question
from nextact.models.comnet.weights import Hierarchy, q_values
from nextact.models.features import Indices
from nextact.training.dqn.replay import Replay
from nextact.training.settings import HierarchySettings
from nextact.training.trainee import optimiser_state, prefixed, restore_optimiser, under

_MAX_GRADIENT_NORM = 1.0
# So many updates share the passes that give their targets. The networks hardly move meanwhile.
_UPDATES_AT_ONCE = 4


class Learner:
    def __init__(
        self,
        level: Level,
        online: Hierarchy,
        target: Hierarchy,
        replay: Replay,
        settings: HierarchySettings,
    ) -> None:
        self.replay = replay
        self._online = partial(q_values, online, level)
        self._target = partial(q_values, target, level)
        self._settings = settings
        self._gap_increase = settings.top_gap_increase if level == "top" else 0.0
        self._parameters = list(online.get_submodule(level).parameters())
        self._weights = _as_one_vector(online.get_submodule(level))
        self._target_weights = _as_one_vector(target.get_submodule(level))
        self._optimiser = torch.optim.Adam([self._weights], fused=True)

    def learn(
        self, updates: int, learning_rate: float, random: np.random.Generator, imitate: bool = False
    ) -> float:
        """The mean loss. With `imitate`, the remembered choices are also taken as the best."""
        self._optimiser.param_groups[0]["lr"] = learning_rate
        shape = (updates if len(self.replay) else 0, self._settings.batch_size)
        batches = random.integers(len(self.replay), size=shape)
        total = 0.0
        for start in range(0, len(batches), _UPDATES_AT_ONCE):
            some = batches[start : start + _UPDATES_AT_ONCE]
            for rows, wanted in zip(some, self._wanted(some.ravel()).view(some.shape), strict=True):
                loss = self._loss(rows, wanted, imitate)
                self._descend(loss)
                total += loss.item()
        return total / max(updates, 1)

    @torch.no_grad()
    def _wanted(self, rows: Indices) -> Tensor:
        """What the Q-value of each of these remembered choices should be."""
        steps = self.replay.steps(rows)
        wanted = torch.from_numpy(steps.rewards)
        (going_on,) = np.nonzero(steps.discounts)
        if len(going_on):
            following = self.replay.question(steps.following[going_on])
            best = _masked(self._online(following.seen), following).argmax(1)
            value = _of(best, self._target(following.seen))
            wanted[going_on] += torch.from_numpy(steps.discounts[going_on]) * value
        if self._gap_increase:
            # Advantage learning (Bellemare et al., "Increasing the Action Gap"): the best choice
            # keeps its value, and the others fall further behind it.
            question = self.replay.question(rows)
            now = _masked(self._target(question.seen), question)
            wanted -= self._gap_increase * (now.amax(1) - _of(torch.from_numpy(steps.choices), now))
        return wanted

    def _loss(self, rows: Indices, wanted: Tensor, imitate: bool) -> Tensor:
        question = self.replay.question(rows)
        choices = torch.from_numpy(self.replay.steps(rows).choices)
        scores = self._online(question.seen)
        chosen = _of(choices, scores)
        loss = nn.functional.mse_loss(chosen, wanted)
        if imitate:
            # The large-margin loss of Hester et al., "Deep Q-learning from Demonstrations".
            margins = torch.full_like(scores, self._settings.imitation_margin)
            margins.scatter_(1, choices[:, None], 0)
            loss = loss + (_masked(scores + margins, question).amax(1) - chosen).mean()
        return loss

    def _descend(self, loss: Tensor) -> None:
        parts = torch.autograd.grad(loss, self._parameters)
        gradient = torch.cat([part.reshape(-1) for part in parts])
        gradient /= max(torch.linalg.vector_norm(gradient).item() / _MAX_GRADIENT_NORM, 1.0)
        self._weights.grad = gradient
        self._optimiser.step()
        self._target_weights.lerp_(self._weights, self._settings.target_rate)

    def state(self) -> dict[str, Tensor]:
        """What resuming needs, apart from the networks."""
        replay = {name: torch.from_numpy(array) for name, array in self.replay.state().items()}
        return prefixed(replay=replay, adam=optimiser_state(self._optimiser))

    def restore(self, state: Mapping[str, Tensor]) -> None:
        self.replay.restore({name: t.numpy() for name, t in under("replay", state).items()})
        adam = under("adam", state)
        if "1/step" in adam:
            # The first release saved Adam's moments parameter by parameter.
            indices = range(len(self._parameters))
            adam = {"0/step": adam["0/step"]} | {
                f"0/{moment}": torch.cat([adam[f"{index}/{moment}"].ravel() for index in indices])
                for moment in ("exp_avg", "exp_avg_sq")
            }
        restore_optimiser(self._optimiser, adam)


def _as_one_vector(network: nn.Module) -> Tensor:
    """The parameters become views of it, so that one operation updates them all."""
    vector = nn.utils.parameters_to_vector(network.parameters()).detach()
    nn.utils.vector_to_parameters(vector, network.parameters())
    return vector


def _of(choices: Tensor, scores: Tensor) -> Tensor:
    return scores.gather(1, choices[:, None])[:, 0]


def _masked(scores: Tensor, question: Question) -> Tensor:
    return scores.masked_fill(torch.from_numpy(~question.allowed), -torch.inf)
