"""Running a hierarchy's two networks in PyTorch, saving them to a checkpoint and loading them."""

import json

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from nextact.models.advised_features import ADVISED_FEATURES
from nextact.models.checkpoint import WEIGHTS, Checkpoint
from nextact.models.comnet.flat import LAYOUT, flat_inputs, read_layout
from nextact.models.comnet.graphs import LEVELS, Level, graph_inputs
from nextact.models.comnet.mlp import FlatHierarchy
from nextact.models.comnet.network import ComNet, Correction
from nextact.models.comnet.serving import COMNET, HDQN, onnx_file
from nextact.models.earlier import features_of
from nextact.models.features import Floats, Observations, Shape
from nextact.models.onnx_export import to_onnx

Hierarchy = ComNet | FlatHierarchy
Network = Hierarchy | Correction


def tensor_inputs(network: Network, level: Level, seen: Observations) -> dict[str, Tensor]:
    if isinstance(network, FlatHierarchy):
        arrays = flat_inputs(level, seen, network.layout)
    else:
        arrays = graph_inputs(level, seen)
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


def q_values(network: Network, level: Level, seen: Observations) -> Tensor:
    """[G, outputs]. The scores of padding mean nothing."""
    scores: Tensor = network.get_submodule(level)(**tensor_inputs(network, level, seen))
    return scores


class TorchQFunction:
    def __init__(self, network: Network) -> None:
        self._network = network

    @torch.inference_mode()
    def __call__(self, level: Level, seen: Observations) -> Floats:
        scores: Floats = q_values(self._network, level, seen).numpy()
        return scores


def checkpoint_files(network: Network) -> dict[str, bytes]:
    levels = [level for level in LEVELS if hasattr(network, level)]
    files = {onnx_file(level): _to_onnx(network, level) for level in levels}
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
    # The first release's ComNet had no link layer. It is shown no links, so zeros will do.
    unused = {n: torch.zeros_like(w) for n, w in network.state_dict().items() if ".link." in n}
    network.load_state_dict(unused | safetensors.torch.load(checkpoint.read(WEIGHTS)))
    return network


def load_correction(checkpoint: Checkpoint) -> Correction:
    checkpoint.require(COMNET, ADVISED_FEATURES.version, ADVISED_FEATURES.actions.name)
    settings = checkpoint.manifest.settings
    network = Correction(settings["width"], settings["layers"], ADVISED_FEATURES)
    network.load_state_dict(safetensors.torch.load(checkpoint.read(WEIGHTS)))
    return network


def _to_onnx(network: Network, level: Level) -> bytes:
    inputs = tensor_inputs(network, level, _example(network))
    free_axes = {name: [1 if name.endswith("_edges") else 0] for name in inputs}
    return to_onnx(network.get_submodule(level), inputs, free_axes | {"choices": [0, 1]})


def _example(network: Network) -> Observations:
    """Its sizes all differ, or the export would take those that are equal to be always so."""
    shapes: tuple[Shape, ...] = Shape((7, 2, 4), 0, ((0, 7),) * 11), Shape((3, 3), 0)
    if isinstance(network, FlatHierarchy):
        shapes = (Shape(tuple(len(slots) or 1 for slots in network.layout.values()), 0),) * 2
    if isinstance(network, Correction):
        shapes = Shape((7,), 0), Shape((4,), 0), Shape((2,), 0)
    counts = [count for shape in shapes for count in shape.slot_counts]
    return Observations(
        np.zeros((sum(counts), network.features.slot_size), np.float32),
        np.zeros((len(counts), network.features.subtask_size), np.float32),
        shapes,
    )
