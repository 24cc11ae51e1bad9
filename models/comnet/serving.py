"""Loading a hierarchy for serving, from its ONNX graphs. It needs no torch."""

from collections.abc import Callable, Sequence
from functools import partial

from nextact.dialogue.files import validating
from nextact.models.advised_features import ADVISED_FEATURES
from nextact.models.checkpoint import Checkpoint
from nextact.models.comnet.advised import TEACHER, AdvisedPolicy, Teacher
from nextact.models.comnet.flat import FlatPolicy, flat_inputs, read_layout
from nextact.models.comnet.graphs import LEVELS, Inputs, Level, graph_inputs
from nextact.models.comnet.policy import QPolicy
from nextact.models.earlier import features_of
from nextact.models.features import Floats, Observations
from nextact.models.runtime import open_graph

COMNET = "comnet"
HDQN = "hdqn"


def onnx_file(level: Level) -> str:
    return f"{level}.onnx"


class OnnxQFunction:
    """Each graph is given the inputs that it names, which need not be all that there are."""

    def __init__(self, checkpoint: Checkpoint, levels: Sequence[Level] = LEVELS) -> None:
        self._graphs = {level: open_graph(checkpoint, onnx_file(level)) for level in levels}
        self._names = {
            level: [each.name for each in graph.get_inputs()]
            for level, graph in self._graphs.items()
        }
        self._inputs: Callable[[Level, Observations], Inputs] = graph_inputs
        if checkpoint.manifest.kind == HDQN:
            self._inputs = partial(flat_inputs, layout=read_layout(checkpoint))

    def __call__(self, level: Level, seen: Observations) -> Floats:
        inputs = self._inputs(level, seen)
        named = {name: inputs[name] for name in self._names[level]}
        scores: Floats = self._graphs[level].run(None, named)[0]
        return scores


def load_comnet(checkpoint: Checkpoint) -> QPolicy | AdvisedPolicy:
    if checkpoint.manifest.feature_version == ADVISED_FEATURES.version:
        checkpoint.require(COMNET, ADVISED_FEATURES.version, ADVISED_FEATURES.actions.name)
        with validating(checkpoint.folder / TEACHER):
            teacher = Teacher.model_validate_json(checkpoint.read(TEACHER))
        return AdvisedPolicy(OnnxQFunction(checkpoint, ["low"]), checkpoint.version, teacher)
    features = features_of(checkpoint, COMNET)
    return QPolicy(OnnxQFunction(checkpoint), checkpoint.version, features)


def load_hdqn(checkpoint: Checkpoint) -> QPolicy:
    features = features_of(checkpoint, HDQN)
    return FlatPolicy(
        OnnxQFunction(checkpoint), checkpoint.version, features, read_layout(checkpoint)
    )
