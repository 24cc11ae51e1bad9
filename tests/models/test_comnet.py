"""The networks' symmetries, and their export."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from nextact.dialogue.errors import NextactError
from nextact.models.checkpoint import open_checkpoint
from nextact.models.comnet.network import ComNet
from nextact.models.comnet.policy import best_allowed
from nextact.models.comnet.serving import OnnxQFunction
from nextact.models.comnet.weights import TorchQFunction, load_network, q_values, tensor_inputs
from nextact.models.features import SLOT_FEATURES, SUBTASK_FEATURES, Observations
from nextact.models.policies import find_checkpoint, load_policy
from nextact.simulator.evaluation import LocalSystem, score_task
from nextact.simulator.task import read_task

SHAPES = [[[1]], [[3, 6]], [[11, 2, 5], [4, 0, 0], [1, 1, 0]], [[15, 3, 3, 7]] * 5]


def observations(slot_counts):
    random, counts = np.random.default_rng(0), np.array(slot_counts)
    return Observations(
        random.random((*counts.shape, counts.max(), SLOT_FEATURES), np.float32),
        random.random((*counts.shape, SUBTASK_FEATURES), np.float32),
        counts,
        np.zeros(len(counts), np.int64),
    )


def assert_export_agrees(checkpoint):
    original, exported = TorchQFunction(load_network(checkpoint)), OnnxQFunction(checkpoint)
    for seen in map(observations, SHAPES):
        for level in ("top", "low"):
            np.testing.assert_allclose(exported(level, seen), original(level, seen), atol=1e-4)


@pytest.fixture(scope="module")
def q():
    torch.manual_seed(0)
    return TorchQFunction(ComNet(width=32, layers=2))


@pytest.fixture(scope="module")
def bundled():
    return find_checkpoint("comnet")


def test_reordering_slots_only_reorders_the_scores(q):
    seen, order = observations([[4, 4]]), [2, 0, 3, 1]
    moved = replace(seen, slots=seen.slots[:, :, order])
    before, after = q("low", seen)[0], q("low", moved)[0]
    assert np.abs(before - after).max() > 1e-4
    np.testing.assert_allclose(after[:4], before[:4], atol=1e-6)
    np.testing.assert_allclose(after[4:].reshape(4, 3), before[4:].reshape(4, 3)[order], atol=1e-6)
    np.testing.assert_allclose(q("top", moved), q("top", seen), atol=1e-6)


def test_reordering_subtasks_only_reorders_the_scores(q):
    seen, order = observations([[5, 2, 3]]), [2, 0, 1]
    moved = Observations(
        seen.slots[:, order], seen.subtasks[:, order], seen.slot_counts[:, order], np.array([1])
    )
    assert np.abs(q("top", moved) - q("top", seen)).max() > 1e-4
    np.testing.assert_allclose(q("top", moved), q("top", seen)[:, order], atol=1e-6)
    np.testing.assert_allclose(q("low", moved), q("low", seen), atol=1e-6)


@pytest.mark.parametrize("level", ["top", "low"])
def test_one_subtask_hears_of_another(q, level):
    seen = observations([[3, 3]])
    subtasks = seen.subtasks.copy()
    subtasks[0, 1] += 3
    assert abs(q(level, seen)[0, 0] - q(level, replace(seen, subtasks=subtasks))[0, 0]) > 1e-5


@pytest.mark.parametrize("level", ["top", "low"])
def test_batching_and_padding_change_nothing(bundled, level):
    exported, seen = OnnxQFunction(bundled), observations([[2, 3, 0], [11, 6, 3]])
    alone = Observations(
        seen.slots[:1, :2, :3], seen.subtasks[:1, :2], seen.slot_counts[:1, :2], seen.running[:1]
    )
    own = 2 if level == "top" else 4 + 3 * 2
    np.testing.assert_allclose(
        exported(level, alone)[0, :own], exported(level, seen)[0, :own], atol=1e-6
    )


@pytest.mark.parametrize("layers", [1, 2, 3])
@pytest.mark.parametrize("level", ["top", "low"])
def test_the_trainers_form_has_the_graph_networks_scores_and_gradients(level, layers):
    torch.manual_seed(layers)
    network = ComNet(width=16, layers=layers)
    weights = list(network.get_submodule(level).parameters())
    for weight in weights:
        weight.data += 0.1 * torch.randn_like(weight)
    for seen in map(observations, SHAPES):
        seen.running[:] = np.random.default_rng(0).integers((seen.slot_counts > 0).sum(1))
        # Two slots that look alike tie in every maximum.
        seen.slots[:, :, -1] = seen.slots[:, :, -2 % seen.slots.shape[2]]
        graph = network.get_submodule(level)(**tensor_inputs(network, level, seen))
        fast = q_values(network, level, seen)
        slots = seen.slot_counts[np.arange(len(graph)), seen.running, None]
        real = seen.slot_counts > 0 if level == "top" else np.arange(graph.shape[1]) < 4 + 3 * slots
        torch.testing.assert_close(fast[real], graph[real])
        pull = torch.randn(real.sum())
        gradients = [torch.autograd.grad(q[real] @ pull, weights) for q in (fast, graph)]
        torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_a_near_tie_goes_to_the_first_allowed_choice():
    scores = np.array([[9, 1, 1 + 1e-6], [0, 1, 1.01]], np.float32)
    assert best_allowed(scores, np.array([[False, True, True]] * 2)).tolist() == [1, 2]


def test_the_bundled_export_agrees_with_pytorch(bundled):
    assert_export_agrees(bundled)


@pytest.mark.parametrize("task", ["hotels", "laptops+restaurants", "restaurants+hotels+laptops"])
def test_one_checkpoint_runs_on_any_number_of_subtasks(bundled, domains, task):
    system = LocalSystem(load_policy(bundled), domains)
    assert score_task(system, read_task(task, domains, 0.15), 100, seed=0).success > 0.85


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("low.onnx", lambda content: content[:1000], "low.onnx is damaged"),
        ("manifest.json", lambda content: content[:50], "Invalid JSON"),
        ("manifest.json", lambda c: c.replace(b'"format": 1', b'"format": 2'), "has format 2"),
        (
            "manifest.json",
            lambda c: c.replace(b'"feature_version": ', b'"feature_version": 9'),
            "features",
        ),
    ],
)
def test_a_damaged_checkpoint_is_refused(bundled, tmp_path, file, damage, message):
    folder = shutil.copytree(bundled.folder, tmp_path / "copy")
    (folder / file).write_bytes(damage((folder / file).read_bytes()))
    with pytest.raises(NextactError, match=message):
        load_policy(open_checkpoint(folder))
