"""A run's output folder, and the saved progress that lets an interrupted run resume."""

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from nextact.dialogue.errors import NextactError
from nextact.dialogue.files import FileKind
from nextact.models.checkpoint import MANIFEST, is_checkpoint
from nextact.simulator.task import SIMULATOR_VERSION
from nextact.training.curves import Milestone
from nextact.training.trainee import Trainee

_FORMAT = 2
_ADVICE = "Choose another --out, or add --overwrite."
_MANIFEST = FileKind("a checkpoint's manifest", rb'\{.*"feature_version":')
# What a run writes besides. Only the manifest or the saved progress shows that these are a run's.
_OUTPUTS = ("*.onnx", "*.safetensors", "curve.json", "curve.png")


class Progress(NamedTuple):
    milestones: list[Milestone]
    tensors: dict[str, Tensor]


class RunFolder:
    def __init__(self, path: Path, trainee: Trainee) -> None:
        self.path = path
        self.tensorboard = path / "tensorboard"
        self._progress = path / "progress.safetensors"
        # Only a run that agrees on all of this may take up the saved progress.
        self._identity: dict[str, Any] = trainee.settings.model_dump(mode="json") | {
            "format": _FORMAT,
            "kind": trainee.kind,
            "features": trainee.feature_version,
            "simulator": SIMULATOR_VERSION,
            "data": hashlib.sha256(json.dumps(trainee.data).encode()).hexdigest(),
        }

    def open(self, overwrite: bool) -> Progress | None:
        """Check that the folder may be written, and return an interrupted run's progress, if any.

        With `overwrite`, a checkpoint that is there stays until the new one replaces it.
        """
        self.path.mkdir(parents=True, exist_ok=True)
        _MANIFEST.check_output(self.path / MANIFEST)
        if self._progress.exists():
            try:
                return self._load()
            except NextactError:
                if not overwrite:
                    raise
                self.discard_progress()
        elif is_checkpoint(self.path) and not overwrite:
            raise NextactError("out_taken", f"{self.path} already holds a checkpoint. {_ADVICE}")
        elif not is_checkpoint(self.path):
            for other in (path for name in _OUTPUTS for path in self.path.glob(name)):
                detail = f"{other} is there already, and is no checkpoint's. Choose another --out."
                raise NextactError("out_taken", detail)
        for events in self.tensorboard.glob("events.out.tfevents.*"):
            events.unlink()
        return None

    def save(self, progress: Progress) -> None:
        notes = {
            "identity": json.dumps(self._identity),
            "milestones": json.dumps(progress.milestones),
        }
        # Straight from the tensors: a replay is too large to be copied into bytes first.
        partial = self.path / ".progress.partial"
        safetensors.torch.save_file(progress.tensors, partial, notes)
        partial.replace(self._progress)

    def discard_progress(self) -> None:
        self._progress.unlink()

    def _load(self) -> Progress:
        try:
            with safe_open(self._progress, "pt") as saved:
                notes = saved.metadata()
        except SafetensorError as error:
            raise NextactError("out_taken", f"{self._progress} is damaged. {_ADVICE}") from error
        identity = json.loads(notes["identity"])
        differing = [name for name, ours in self._identity.items() if identity.get(name) != ours]
        if differing:
            detail = f"{self.path} holds an interrupted run with other {', '.join(differing)}."
            raise NextactError("out_taken", f"{detail} {_ADVICE}")
        milestones = [Milestone(*each) for each in json.loads(notes["milestones"])]
        return Progress(milestones, safetensors.torch.load(self._progress.read_bytes()))
