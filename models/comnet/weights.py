"""A hierarchy's two networks in PyTorch: running them, and to a checkpoint's files and back."""

import json

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from nextact.models.checkpoint import WEIGHTS, Checkpoint
from nextact.models.comnet.fast import low_scores, top_scores
from nextact.models.comnet.flat import LAYOUT, flat_inputs, read_layout
from nextact.models.comnet.graphs import LEVELS, Level, graph_inputs
from nextact.models.comnet.mlp import FlatHierarchy
from nextact.models.comnet.network import ComNet
from nextact.models.comnet.serving import COMNET, HDQN, onnx_file
from nextact.models.features import (
    FEATURE_VERSION,
    SLOT_FEATURES,
    SUBTASK_FEATURES,
    Floats,
    Observations,
)
from nextact.models.onnx_export import to_onnx

Hierarchy = ComNet | FlatHierarchy


def tensor_inputs(network: Hierarchy, level: Level, seen: Observations) -> dict[str, Tensor]:
    arrays = (graph_inputs if isinstance(network, ComNet) else flat_inputs)(level, seen)
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


def q_values(network: Hierarchy, level: Level, seen: Observations) -> Tensor:
    """[G, choices]. Those of padding mean nothing."""
    if isinstance(network, ComNet):
        return top_scores(network.top, seen) if level == "top" else low_scores(network.low, seen)
    scores: Tensor = network.get_submodule(level)(**tensor_inputs(network, level, seen))
    return scores


class TorchQFunction:
    def __init__(self, network: Hierarchy) -> None:
        self._network = network

    @torch.inference_mode()
    def __call__(self, level: Level, seen: Observations) -> Floats:
        scores: Floats = q_values(self._network, level, seen).numpy()
        return scores


def checkpoint_files(network: Hierarchy) -> dict[str, bytes]:
    files = {onnx_file(level): _to_onnx(network, level) for level in LEVELS}
    if isinstance(network, FlatHierarchy):
        files[LAYOUT] = json.dumps(network.layout).encode()
    return {WEIGHTS: safetensors.torch.save(network.state_dict()), **files}


def load_network(checkpoint: Checkpoint, kind: str = COMNET) -> Hierarchy:
    checkpoint.require(kind, FEATURE_VERSION)
    size = checkpoint.manifest.settings["width"], checkpoint.manifest.settings["layers"]
    network = FlatHierarchy(*size, read_layout(checkpoint)) if kind == HDQN else ComNet(*size)
    network.load_state_dict(safetensors.torch.load(checkpoint.read(WEIGHTS)))
    return network


def _to_onnx(network: Hierarchy, level: Level) -> bytes:
    inputs = tensor_inputs(network, level, _example(network))
    free_axes = {name: [1 if name.endswith("_edges") else 0] for name in inputs}
    return to_onnx(network.get_submodule(level), inputs, free_axes | {"choices": [0, 1]})


def _example(network: Hierarchy) -> Observations:
    if isinstance(network, ComNet):
        slot_counts, slots = np.array([[5, 2, 4], [3, 3, 0]]), 7
    else:
        slot_counts = np.array([list(map(len, network.layout.values()))] * 2)
        slots = slot_counts.max()
    return Observations(
        np.zeros((*slot_counts.shape, slots, SLOT_FEATURES), np.float32),
        np.zeros((*slot_counts.shape, SUBTASK_FEATURES), np.float32),
        slot_counts,
        np.zeros(2, np.int64),
    )
