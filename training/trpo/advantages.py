"""The value baseline, and advantages against it."""

import numpy as np
import torch
from torch import Tensor, nn

from nextact.models.features import Doubles, Flags, Floats, Indices

_TIME_SCALE = 15
_RIDGE = 1.0
# How much of its past data the baseline keeps at each fit, as the policy moves on.
_MEMORY = 0.7


def advantages_of(
    rewards: Doubles, values: Doubles, ends: Flags, discount: float, smoothing: float
) -> Doubles:
    """Generalised advantage estimation (Schulman et al., 2016); `smoothing` is its λ.

    The steps are whole dialogues laid end to end. With zero values and λ = 1, these are returns.
    """
    following = np.where(ends, 0.0, np.roll(values, -1))
    errors = (rewards + discount * following - values).tolist()
    running = 0.0
    for step, is_last in reversed(list(enumerate(ends.tolist()))):
        running = errors[step] + (0.0 if is_last else discount * smoothing * running)
        errors[step] = running
    return np.array(errors)


class ValueBaseline(nn.Module):
    """Ridge regression of the return on the observation and the turn (Duan et al., 2016).

    It predicts before it fits, so a dialogue's own luck never enters its baseline.
    """

    def __init__(self, inputs: int) -> None:
        super().__init__()
        # The normal equations: XᵀX, with Xᵀy as the last column. In torch, since NumPy's linear
        # algebra would spin up a thread on every core.
        self.sums: Tensor = nn.Buffer(torch.zeros(inputs + 3, inputs + 4, dtype=torch.float64))

    def predict(self, seen: Floats, turns: Indices) -> Doubles:
        gram, moments = self.sums[:, :-1], self.sums[:, -1]
        weights = torch.linalg.solve(gram + _RIDGE * torch.eye(len(gram)), moments)
        values: Doubles = (_inputs(seen, turns) @ weights).numpy()
        return values

    def fit(self, seen: Floats, turns: Indices, returns: Doubles) -> None:
        inputs = _inputs(seen, turns)
        with_returns = torch.column_stack([inputs, torch.from_numpy(returns)])
        self.sums = _MEMORY * self.sums + inputs.T @ with_returns


def _inputs(seen: Floats, turns: Indices) -> Tensor:
    time = turns / _TIME_SCALE
    # A large constant, so that the ridge hardly shrinks the intercept.
    return torch.from_numpy(np.column_stack([seen, time, time**2, np.full(len(seen), 10.0)]))
