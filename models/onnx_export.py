"""A PyTorch network as the bytes of an ONNX graph."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn


def to_onnx(
    network: nn.Module, example: Mapping[str, Tensor], free_axes: Mapping[str, Sequence[int]]
) -> bytes:
    """In `example`, no free axis may have size 1, and unrelated ones should differ in size."""
    shapes = {name: dict.fromkeys(free_axes[name], torch.export.Dim.DYNAMIC) for name in example}
    # The exporter reports on its own internals and on packages that these networks do not use.
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        program = torch.onnx.export(
            network.eval(), kwargs=dict(example), dynamic_shapes=shapes, dynamo=True, verbose=False
        )
    assert program is not None
    model = program.model_proto
    # The notes hold stack traces: they would put this machine's paths into the checkpoint.
    graph = model.graph
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.value_info]
    for part in (*parts, *graph.initializer):
        del part.metadata_props[:]
    return bytes(model.SerializeToString())
