"""Training the neural tracker on all of a corpus's domains together."""

from collections.abc import Sequence
from random import Random
from statistics import fmean

import safetensors.torch
import torch
from torch.nn.utils import clip_grad_norm_

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.errors import NextactError
from nextact.models.checkpoint import WEIGHTS
from nextact.models.onnx_export import to_onnx
from nextact.models.tracker.exchanges import EXCHANGE_VERSION
from nextact.models.tracker.network import SIZES, TrackerNetwork
from nextact.models.tracker.reader import TRACKER, TRACKER_GRAPH, TRACKER_LAYOUT
from nextact.simulator.simdial.corpus import generate_corpus, splits
from nextact.training.settings import TrackerSettings
from nextact.training.tracker.corpus import Corpus, CorpusFile
from nextact.training.tracker.learning import (
    batches_of,
    encode,
    joint_accuracy,
    loss_on,
    tracker_layout,
)
from nextact.training.trainee import Trainee, seeded_torch

# The paper holds out 400 of 2,000 dialogues to select on.
_SELECT_ON_EVERY = 5
_MAX_GRADIENT_NORM = 1.0


def generated_corpus(domains: Sequence[Domain], settings: TrackerSettings) -> Corpus:
    corpus = Corpus()
    for domain in domains:
        for split, numbers in splits(settings.dialogues).items():
            file = CorpusFile.model_validate(generate_corpus(domain, numbers, settings.seed))
            corpus.add(file, domain.name, is_test=split == "test")
    return corpus


class TrackerTrainee(Trainee):
    kind = TRACKER
    feature_version = EXCHANGE_VERSION
    unit = "epochs"
    select_by = "joint_accuracy"
    milestone_every = 1
    settings: TrackerSettings
    network: TrackerNetwork

    def __init__(self, settings: TrackerSettings, corpus: Corpus) -> None:
        if len(corpus.train) < 2:
            raise NextactError("invalid_corpus", "Training a tracker takes at least 2 dialogues.")
        self.settings = settings.model_copy(update={"task": "+".join(corpus.heads)})
        self.total = settings.epochs
        self.layout = tracker_layout(corpus)
        self.data = [self.layout.model_dump(), len(corpus.train)]
        dialogues = encode(corpus.train, self.layout)
        self._selection = dialogues[::_SELECT_ON_EVERY]
        self._training = [each for n, each in enumerate(dialogues) if n % _SELECT_ON_EVERY]
        self._test = encode(corpus.test, self.layout)
        with seeded_torch(settings.seed):
            self.network = TrackerNetwork(self.layout, SIZES[settings.size])
        self._optimiser = torch.optim.Adam(self.network.parameters(), fused=True)
        self.parts = {"network": self.network, "moments": self._optimiser}

    def train_round(self, stop_at: int) -> dict[str, float]:
        """One epoch."""
        settings, random = self.settings, Random(f"{self.settings.seed}/{self.done}")
        batches, losses = batches_of(self._training, settings.batch_size, random), []
        for number, batch in enumerate(batches):
            left = 1 - (self.done + number / len(batches)) / self.total
            self._optimiser.param_groups[0]["lr"] = settings.learning_rate * min(1, 2 * left)
            loss = loss_on(batch, self.network, self.layout, random)
            self._optimiser.zero_grad()
            torch.autograd.backward(loss)
            clip_grad_norm_(self.network.parameters(), _MAX_GRADIENT_NORM, foreach=True)
            self._optimiser.step()
            losses.append(loss.item())
        self.done += 1
        return {"loss": fmean(losses)}

    def measure(self) -> dict[str, float]:
        by_domain = joint_accuracy(self.network, self.layout, self._selection)
        return {"joint_accuracy": fmean(by_domain.values())}

    def final_scores(self) -> dict[str, float]:
        by_domain = joint_accuracy(self.network, self.layout, self._test)
        scores = {f"test_joint_accuracy/{name}": share for name, share in by_domain.items()}
        return {"test_joint_accuracy": fmean(scores.values()), **scores} if scores else {}

    def files(self) -> dict[str, bytes]:
        example = {
            "forwards": torch.ones(3, 5, dtype=torch.int64),
            "backwards": torch.ones(3, 5, dtype=torch.int64),
            "memory": torch.zeros(3, 2, self.network.dialogue.hidden_size),
        }
        free_axes = {"forwards": [0, 1], "backwards": [0, 1], "memory": [0]}
        return {
            WEIGHTS: safetensors.torch.save(self.network.state_dict()),
            TRACKER_GRAPH: to_onnx(self.network, example, free_axes),
            TRACKER_LAYOUT: self.layout.model_dump_json().encode(),
        }
