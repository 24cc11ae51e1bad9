"""Trust region policy optimisation (Schulman et al., 2015), over several domains' heads.

The objective and the KL divergence are each the mean over domains of that domain's mean.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from nextact.models.embedding.network import EmbeddingNetwork

_CONJUGATE_GRADIENT_STEPS = 10
_BACKTRACKS = 10
_BACKTRACK_RATIO = 0.7
# Finite, so that a masked action's 0 * log 0 is 0.
_MASKED_LOGIT = -1e9


class Rollout(NamedTuple):
    """N steps in one domain."""

    domain: str
    seen: Tensor  # [N, inputs]
    allowed: Tensor  # [N, actions]
    actions: Tensor  # [N]
    advantages: Tensor  # [N]


class TrustRegion:
    """The objective and constraint around the network's present weights."""

    def __init__(self, network: EmbeddingNetwork, rollouts: Sequence[Rollout]) -> None:
        self._network = network
        self._rollouts = rollouts
        # A head that has no rollout is no part of the problem, so it cannot move.
        parts = [network.embedding, *(network.head(each.domain) for each in rollouts)]
        self.weights = [weights for part in parts for weights in part.parameters()]
        self._old = [each.detach() for each in self.log_probabilities()]

    def log_probabilities(self) -> list[Tensor]:
        network = self._network
        return [
            network.head(domain)(network.embed(seen))
            .masked_fill(~allowed, _MASKED_LOGIT)
            .log_softmax(1)
            for domain, seen, allowed, _, _ in self._rollouts
        ]

    def gain(self, new: Sequence[Tensor]) -> Tensor:
        """The surrogate objective: advantages, weighted by how much likelier their actions are."""
        gains = [
            ((now - old).gather(1, each.actions[:, None])[:, 0].exp() * each.advantages).mean()
            for now, old, each in zip(new, self._old, self._rollouts, strict=True)
        ]
        return torch.stack(gains).mean()

    def divergence(self, new: Sequence[Tensor]) -> Tensor:
        pairs = zip(new, self._old, strict=True)
        return torch.stack([(old.exp() * (old - now)).sum(1).mean() for now, old in pairs]).mean()

    def fisher(self) -> Callable[[Tensor], Tensor]:
        """v -> F v. The Fisher matrix is the divergence's Hessian here, and is never built."""
        slope = self.gradient(self.divergence(self.log_probabilities()), create_graph=True)
        return lambda vector: self.gradient(slope @ vector)

    def gradient(self, value: Tensor, create_graph: bool = False) -> Tensor:
        parts = torch.autograd.grad(
            value, self.weights, retain_graph=True, create_graph=create_graph
        )
        return torch.cat([part.flatten() for part in parts])


def trpo_step(
    network: EmbeddingNetwork, rollouts: Sequence[Rollout], max_kl: float, damping: float
) -> float:
    """One natural-gradient step. Returns its KL divergence: 0 if no step was an improvement."""
    region = TrustRegion(network, rollouts)
    gain = region.gain(region.log_probabilities())
    slope = region.gradient(gain)
    fisher = region.fisher()

    def damped(vector: Tensor) -> Tensor:
        """Without damping, a nearly deterministic policy would take huge steps on noise."""
        return fisher(vector) + damping * vector

    direction = conjugate_gradient(damped, slope)
    curvature = direction @ damped(direction)
    if not curvature > 0:
        return 0.0
    start = parameters_to_vector(region.weights).detach()
    step = direction * torch.sqrt(2 * max_kl / curvature)
    with torch.no_grad():
        for attempt in range(_BACKTRACKS):
            vector_to_parameters(start + step * _BACKTRACK_RATIO**attempt, region.weights)
            new = region.log_probabilities()
            divergence = region.divergence(new).item()
            if divergence <= max_kl and region.gain(new) > gain:
                return divergence
    vector_to_parameters(start, region.weights)
    return 0.0


def conjugate_gradient(product: Callable[[Tensor], Tensor], target: Tensor) -> Tensor:
    """Approximately the x for which `product(x)` is `target`."""
    solution, residual, direction = torch.zeros_like(target), target, target
    size = residual @ residual
    for _ in range(_CONJUGATE_GRADIENT_STEPS):
        if size < 1e-20:
            break
        moved = product(direction)
        length = size / (direction @ moved)
        solution = solution + length * direction
        residual = residual - length * moved
        size, previous = residual @ residual, size
        direction = residual + size / previous * direction
    return solution
