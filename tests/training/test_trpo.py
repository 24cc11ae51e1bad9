"""TRPO's parts, each against a slow and plain computation of the same thing."""

import copy

import numpy as np
import pytest
import torch

from nextact.models.embedding.network import EmbeddingNetwork
from nextact.training.trpo.advantages import ValueBaseline, advantages_of
from nextact.training.trpo.step import Rollout, TrustRegion, conjugate_gradient, trpo_step

HEADS = {"a": ["x", "y", "z"], "b": ["x", "y"], "c": ["x", "y"]}


@pytest.fixture
def network():
    torch.manual_seed(0)
    network = EmbeddingNetwork(4, 5, HEADS).double()
    for weights in network.heads.parameters():
        torch.nn.init.normal_(weights)
    return network


def rollout(domain, steps=12):
    allowed = torch.ones(steps, len(HEADS[domain]), dtype=torch.bool)
    allowed[::3, 2:] = False
    seen, advantages = torch.randn(steps, 4).double(), torch.randn(steps).double()
    return Rollout(domain, seen, allowed, torch.randint(2, (steps,)), advantages)


def distributions(network, each):
    logits = network.head(each.domain)(network.embed(each.seen))
    return torch.distributions.Categorical(logits=logits.masked_fill(~each.allowed, -torch.inf))


def test_the_fisher_vector_product_is_the_expected_outer_product_of_scores(network):
    rollouts = [rollout("a"), rollout("b", steps=5)]
    region = TrustRegion(network, rollouts)
    fisher = 0
    for each in rollouts:
        policy = distributions(network, each)
        for step, action in each.allowed.nonzero().tolist():
            parts = torch.autograd.grad(
                policy.logits[step, action],
                region.weights,
                retain_graph=True,
                materialize_grads=True,
            )
            score = torch.cat([part.flatten() for part in parts])
            weight = policy.probs[step, action].item() / len(each.seen) / len(rollouts)
            fisher = fisher + weight * torch.outer(score, score)
    vector = torch.randn(len(fisher)).double()
    torch.testing.assert_close(region.fisher()(vector), fisher @ vector)


def test_conjugate_gradient_solves_a_linear_system():
    torch.manual_seed(0)
    root, target = torch.randn(6, 6).double(), torch.randn(6).double()
    matrix = root @ root.T + torch.eye(6)
    solved = conjugate_gradient(lambda vector: matrix @ vector, target)
    torch.testing.assert_close(solved, torch.linalg.solve(matrix, target))


@pytest.mark.parametrize("max_kl", [0.001, 0.05, 0.5])
def test_a_step_improves_the_objective_within_the_kl_bound(network, max_kl):
    rollouts, before = [rollout("a", 50), rollout("b", 50)], copy.deepcopy(network)
    reported = trpo_step(network, rollouts, max_kl, damping=0.01)
    divergences, gains = [], []
    for each in rollouts:
        old, new = distributions(before, each), distributions(network, each)
        divergences.append(torch.distributions.kl_divergence(old, new).mean().item())
        ratios = (new.log_prob(each.actions) - old.log_prob(each.actions)).exp()
        gains.append(((ratios - 1) * each.advantages).mean().item())
    assert max_kl / 10 < np.mean(divergences) <= max_kl
    assert reported == pytest.approx(np.mean(divergences))
    assert np.mean(gains) > 0


def test_with_nothing_to_gain_nothing_moves(network):
    before, each = copy.deepcopy(network.state_dict()), rollout("a")
    assert trpo_step(network, [each._replace(advantages=0 * each.advantages)], 0.05, 0.01) == 0
    torch.testing.assert_close(network.state_dict(), before, rtol=0, atol=0)


def test_one_domains_batch_leaves_other_heads_untouched(network):
    before = copy.deepcopy(network.state_dict())
    trpo_step(network, [rollout("b")], max_kl=0.05, damping=0.01)
    moved = {
        name for name, now in network.state_dict().items() if not torch.equal(now, before[name])
    }
    assert moved == {"embedding.weight", "embedding.bias", "heads.1.weight", "heads.1.bias"}


@pytest.mark.parametrize("smoothing", [0, 0.6, 1])
def test_advantages_are_the_discounted_sums_of_td_errors(smoothing):
    random, discount = np.random.default_rng(0), 0.9
    rewards, values = random.normal(size=(2, 8))
    expected = []
    for start, stop in ((0, 3), (3, 4), (4, 8)):
        following = [*values[start + 1 : stop], 0]
        errors = rewards[start:stop] + discount * np.array(following) - values[start:stop]
        for step in range(len(errors)):
            expected.append(
                sum((discount * smoothing) ** n * e for n, e in enumerate(errors[step:]))
            )
    ends = np.isin(np.arange(8), [2, 3, 7])
    np.testing.assert_allclose(advantages_of(rewards, values, ends, discount, smoothing), expected)


def test_the_value_baseline_learns_returns():
    random = np.random.default_rng(0)
    seen, turns = random.normal(size=(2000, 3)) * [1, 1, 0], random.integers(15, size=2000)
    returns = 20 + 4 * seen[:, 0] - 0.5 * turns
    baseline = ValueBaseline(3)
    assert not baseline.predict(seen, turns).any()
    baseline.fit(seen, turns, returns)
    np.testing.assert_allclose(baseline.predict(seen, turns), returns, atol=0.3)
