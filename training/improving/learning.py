"""From recorded decisions to gradients, by way of a critic (Baisero, Daley and Amato, 2022).

The critic also sees the user's goal, so it can tell a good question from a bad one in a single
dialogue. It learns what the policy's choices are worth. The policy then learns the critic's gain
over the rules' advice for every allowed action, tried or not. That averages the secrets out.
"""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from nextact.models.advised_features import ADVISED_FEATURES
from nextact.models.comnet.advised import (
    TURNS_PER_UNIT,
    gains_over,
    with_margin,
)
from nextact.models.comnet.network import Correction
from nextact.models.comnet.policy import best_allowed
from nextact.models.comnet.weights import q_values
from nextact.models.features import Floats, Indices, Observations
from nextact.training.descent import Descent, without_denormals
from nextact.training.improving.playing import Decisions
from nextact.training.improving.secrets import SLOT_SECRETS, SUBTASK_SECRETS
from nextact.training.settings import ImprovingSettings
from nextact.training.trainee import optimiser_state, prefixed, restore_optimiser, under

_CRITIC_FEATURES = ADVISED_FEATURES._replace(
    slot_size=ADVISED_FEATURES.slot_size + SLOT_SECRETS,
    subtask_size=ADVISED_FEATURES.subtask_size + SUBTASK_SECRETS,
)
# Only the gaps between the better actions decide anything. One that is this many turns behind
# counts for 1/e as much in what the policy learns.
_NEARLY_AS_GOOD = 2.0
_SCORED_AT_ONCE = 1024


class Learner:
    def __init__(self, policy: Correction, settings: ImprovingSettings) -> None:
        self.policy = policy
        self._critic = Correction(settings.critic_width, settings.layers, _CRITIC_FEATURES)
        self._descents = {
            "policy": Descent(policy, settings.weight_decay),
            "critic": Descent(self._critic, settings.weight_decay),
        }
        self._settings = settings

    @without_denormals()
    def learn(
        self, played: Decisions, rate: float, random: np.random.Generator, is_critic_ready: bool
    ) -> float:
        """One pass over the decisions. Returns the critic's typical error, in turns."""
        smoothing = self._settings.smoothing if is_critic_ready else 1.0
        wanted = torch.from_numpy(self._returns(played, smoothing))
        count, total = max(len(wanted) // self._settings.batch_size, 1), 0.0
        for rows in np.array_split(random.permutation(len(wanted)), count):
            seen = played.seen(rows)
            judged = q_values(self._critic, "low", seen)
            loss = (_of(played.chosen[rows], judged) - wanted[rows, None]).square().mean()
            self._descents["critic"].step(loss, rate)
            total += loss.item()
            if is_critic_ready:
                self._descents["policy"].step(
                    self._error(played, rows, seen, judged.detach()), rate
                )
        return float(TURNS_PER_UNIT * (total / count) ** 0.5)

    def _error(
        self, played: Decisions, rows: Indices, seen: Observations, judged: Tensor
    ) -> Tensor:
        """The weights come from the policy's own scores. If they knew the secrets, it would learn
        to be an optimist."""
        scores, advised = q_values(self.policy, "low", _without_secrets(seen)), played.advised[rows]
        is_other = torch.from_numpy(played.allowed[rows, : scores.shape[1]])
        is_other[np.arange(len(rows)), advised] = False
        nearness = scores.detach() * TURNS_PER_UNIT / _NEARLY_AS_GOOD
        weights = nearness.masked_fill(~is_other, -torch.inf).softmax(1)
        errors = scores - judged
        return (weights * (errors - _of(advised, errors)).square()).sum(1).mean()

    @torch.no_grad()
    def _returns(self, played: Decisions, smoothing: float) -> Floats:
        """Watkins's Q(λ): a return goes by what really followed for as long as the policy, as it
        is now, would have chosen the same. From there on it goes by the critic."""
        count, values, is_own = len(played.costs), list[float](), list[bool]()
        for rows in np.array_split(np.arange(count), count // _SCORED_AT_ONCE + 1):
            seen, advised = played.seen(rows), played.advised[rows]
            scores = q_values(self.policy, "low", _without_secrets(seen)).numpy()
            allowed = played.allowed[rows, : scores.shape[1]]
            gains = with_margin(
                gains_over(advised, scores, allowed), advised, self._settings.margin
            )
            best = best_allowed(gains, allowed)
            values += _of(best, q_values(self._critic, "low", seen))[:, 0].tolist()
            is_own += (best == played.chosen[rows]).tolist()
        returns, is_last = (-played.costs / TURNS_PER_UNIT).tolist(), played.is_last.tolist()
        for row in reversed(range(count)):
            if not is_last[row]:
                trust = smoothing * is_own[row + 1]
                returns[row] += trust * returns[row + 1] + (1 - trust) * values[row + 1]
        return np.array(returns, np.float32)

    def state(self) -> dict[str, Tensor]:
        moments = {f"{n}_moments": optimiser_state(d.optimiser) for n, d in self._descents.items()}
        return prefixed(
            policy=self.policy.state_dict(), critic=self._critic.state_dict(), **moments
        )

    def restore(self, state: Mapping[str, Tensor]) -> None:
        self.policy.load_state_dict(under("policy", state))
        self._critic.load_state_dict(under("critic", state))
        for name, descent in self._descents.items():
            restore_optimiser(descent.optimiser, under(f"{name}_moments", state))


def _without_secrets(seen: Observations) -> Observations:
    return seen._replace(
        slots=seen.slots[:, : ADVISED_FEATURES.slot_size],
        subtasks=seen.subtasks[:, : ADVISED_FEATURES.subtask_size],
    )


def _of(outputs: Indices, scores: Tensor) -> Tensor:
    return scores.gather(1, torch.from_numpy(outputs)[:, None])
