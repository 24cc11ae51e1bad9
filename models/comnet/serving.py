"""A hierarchy as it is served: its two exported graphs."""

from functools import partial

from nextact.models.checkpoint import Checkpoint
from nextact.models.comnet.flat import FlatPolicy, flat_inputs, read_layout
from nextact.models.comnet.graphs import LEVELS, Level, graph_inputs
from nextact.models.comnet.policy import QPolicy
from nextact.models.features import FEATURES, NEWEST_FEATURES, Features, Floats, Observations
from nextact.models.runtime import open_graph

COMNET = "comnet"
HDQN = "hdqn"


def onnx_file(level: Level) -> str:
    return f"{level}.onnx"


def features_of(checkpoint: Checkpoint, kind: str) -> Features:
    """It refuses a checkpoint of another kind, or with features or actions that are unknown."""
    features = FEATURES.get(checkpoint.manifest.feature_version, NEWEST_FEATURES)
    checkpoint.require(kind, features.version, features.actions.name)
    return features


class OnnxQFunction:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._graphs = {level: open_graph(checkpoint, onnx_file(level)) for level in LEVELS}
        self._inputs = (
            partial(flat_inputs, layout=read_layout(checkpoint))
            if checkpoint.manifest.kind == HDQN
            else partial(graph_inputs, features=features_of(checkpoint, COMNET))
        )

    def __call__(self, level: Level, seen: Observations) -> Floats:
        scores: Floats = self._graphs[level].run(None, self._inputs(level, seen))[0]
        return scores


def load_comnet(checkpoint: Checkpoint) -> QPolicy:
    features = features_of(checkpoint, COMNET)
    return QPolicy(OnnxQFunction(checkpoint), checkpoint.version, features)


def load_hdqn(checkpoint: Checkpoint) -> QPolicy:
    features = features_of(checkpoint, HDQN)
    return FlatPolicy(
        OnnxQFunction(checkpoint), checkpoint.version, features, read_layout(checkpoint)
    )
