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
from nextact.models.comnet.serving import COMNET, HDQN, features_of, onnx_file
from nextact.models.features import Floats, Observations
from nextact.models.onnx_export import to_onnx

Hierarchy = ComNet | FlatHierarchy


def tensor_inputs(network: Hierarchy, level: Level, seen: Observations) -> dict[str, Tensor]:
    if isinstance(network, FlatHierarchy):
        arrays = flat_inputs(level, seen, network.layout)
    else:
        arrays = graph_inputs(level, seen, network.features)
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
    features = features_of(checkpoint, kind)
    size = checkpoint.manifest.settings["width"], checkpoint.manifest.settings["layers"]
    network = (
        FlatHierarchy(*size, read_layout(checkpoint), features)
        if kind == HDQN
        else ComNet(*size, features)
    )
    network.load_state_dict(safetensors.torch.load(checkpoint.read(WEIGHTS)))
    return network


def _to_onnx(network: Hierarchy, level: Level) -> bytes:
    inputs = tensor_inputs(network, level, _example(network))
    free_axes = {name: [1 if name.endswith("_edges") else 0] for name in inputs}
    return to_onnx(network.get_submodule(level), inputs, free_axes | {"choices": [0, 1]})


def _example(network: Hierarchy) -> Observations:
    slot_counts = np.array([[7, 2, 4], [3, 3, 0]])
    if isinstance(network, FlatHierarchy):
        slot_counts = np.array([[len(slots) or 1 for slots in network.layout.values()]] * 2)
    return Observations(
        np.zeros((slot_counts.sum(), network.features.slot_size), np.float32),
        np.zeros((np.count_nonzero(slot_counts), network.features.subtask_size), np.float32),
        slot_counts,
        np.zeros(2, np.int64),
        np.zeros((2, 11), np.int64),
    )
