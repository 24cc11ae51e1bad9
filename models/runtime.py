"""Running a checkpoint's ONNX graphs. This is all that serving needs: no torch."""

import onnxruntime

from nextact.models.checkpoint import Checkpoint
from nextact.models.features import FEATURE_VERSION, Floats, Observations
from nextact.models.graphs import LEVELS, Level, graph_inputs
from nextact.models.q_policy import QPolicy

COMNET = "comnet"


def onnx_file(level: Level) -> str:
    return f"{level}.onnx"


class OnnxQFunction:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._sessions = {level: _open(checkpoint, onnx_file(level)) for level in LEVELS}

    def __call__(self, level: Level, seen: Observations) -> Floats:
        scores: Floats = self._sessions[level].run(None, graph_inputs(level, seen))[0]
        return scores


def load_policy(checkpoint: Checkpoint) -> QPolicy:
    checkpoint.require(COMNET, FEATURE_VERSION)
    return QPolicy(OnnxQFunction(checkpoint), checkpoint.version)


def _open(checkpoint: Checkpoint, name: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # The graphs are tiny: threads would cost more than they save, and workers scale instead.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    graph = checkpoint.read(name)
    try:
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no base class of their own
        raise checkpoint.refusal(f"{name} does not load ({error})") from error
