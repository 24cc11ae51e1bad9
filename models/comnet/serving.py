"""A hierarchy as it is served: its two exported graphs."""

from nextact.models.checkpoint import Checkpoint
from nextact.models.comnet.flat import FlatPolicy, flat_inputs, read_layout
from nextact.models.comnet.graphs import LEVELS, Level, graph_inputs
from nextact.models.comnet.policy import QPolicy
from nextact.models.features import FEATURE_VERSION, Floats, Observations
from nextact.models.runtime import open_graph

COMNET = "comnet"
HDQN = "hdqn"


def onnx_file(level: Level) -> str:
    return f"{level}.onnx"


class OnnxQFunction:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._graphs = {level: open_graph(checkpoint, onnx_file(level)) for level in LEVELS}
        self._inputs = flat_inputs if checkpoint.manifest.kind == HDQN else graph_inputs

    def __call__(self, level: Level, seen: Observations) -> Floats:
        scores: Floats = self._graphs[level].run(None, self._inputs(level, seen))[0]
        return scores


def load_comnet(checkpoint: Checkpoint) -> QPolicy:
    checkpoint.require(COMNET, FEATURE_VERSION, QPolicy.actions.name)
    return QPolicy(OnnxQFunction(checkpoint), checkpoint.version)


def load_hdqn(checkpoint: Checkpoint) -> QPolicy:
    checkpoint.require(HDQN, FEATURE_VERSION, QPolicy.actions.name)
    return FlatPolicy(OnnxQFunction(checkpoint), checkpoint.version, read_layout(checkpoint))
