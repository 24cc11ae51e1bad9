"""ComNet from PyTorch to a checkpoint's files, and back."""

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from nextact.models.checkpoint import WEIGHTS, Checkpoint
from nextact.models.comnet import ComNet
from nextact.models.comnet_runtime import COMNET, onnx_file
from nextact.models.features import (
    FEATURE_VERSION,
    SLOT_FEATURES,
    SUBTASK_FEATURES,
    Floats,
    Observations,
)
from nextact.models.graphs import LEVELS, Level, graph_inputs
from nextact.models.onnx_export import to_onnx


def tensor_inputs(level: Level, seen: Observations) -> dict[str, Tensor]:
    return {name: torch.from_numpy(array) for name, array in graph_inputs(level, seen).items()}


class TorchQFunction:
    def __init__(self, network: ComNet) -> None:
        self._network = network

    @torch.inference_mode()
    def __call__(self, level: Level, seen: Observations) -> Floats:
        scores: Floats = self._network.get_submodule(level)(**tensor_inputs(level, seen)).numpy()
        return scores


def checkpoint_files(network: ComNet) -> dict[str, bytes]:
    graphs = {onnx_file(level): _to_onnx(level, network.get_submodule(level)) for level in LEVELS}
    return {WEIGHTS: safetensors.torch.save(network.state_dict()), **graphs}


def load_network(checkpoint: Checkpoint) -> ComNet:
    checkpoint.require(COMNET, FEATURE_VERSION)
    settings = checkpoint.manifest.settings
    network = ComNet(settings["width"], settings["layers"])
    network.load_state_dict(safetensors.torch.load(checkpoint.read(WEIGHTS)))
    return network


def _to_onnx(level: Level, network: nn.Module) -> bytes:
    inputs = tensor_inputs(level, _example())
    free_axes = {name: [1 if name.endswith("_edges") else 0] for name in inputs}
    return to_onnx(network, inputs, free_axes | {"choices": [0, 1]})


def _example() -> Observations:
    slot_counts = np.array([[5, 2, 4], [3, 3, 0]])
    return Observations(
        np.zeros((2, 3, 7, SLOT_FEATURES), np.float32),
        np.zeros((2, 3, SUBTASK_FEATURES), np.float32),
        slot_counts,
        np.array([1, 0]),
    )
