"""What a training run needs of whatever it trains."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import ClassVar, Protocol

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from nextact.dialogue.garbage import collect_rarely
from nextact.dialogue.state.calibration import Calibration
from nextact.training.settings import Settings


class Stateful(Protocol):
    """Something that saves and loads itself as a torch module does."""

    def state_dict(self) -> Mapping[str, Tensor]: ...

    def load_state_dict(self, state: Mapping[str, Tensor], /) -> object: ...


class Trainee(ABC):
    """A network with its method of learning.

    All of its randomness derives from the seed and `done`, so a resumed run ends the same.
    """

    kind: ClassVar[str]
    feature_version: int
    action_space = ""
    calibration: Calibration | None = None
    # What `done` counts, and the score at a milestone that picks the checkpoint.
    unit: ClassVar[str] = "dialogues"
    select_by: ClassVar[str] = "reward"
    # Whether the network that it starts from is measured too, and kept unless training beats it.
    may_keep_its_start = False

    # With everything that the user left open filled in.
    settings: Settings
    # The network that is measured, and whose best weights are kept.
    network: nn.Module
    # All that learning changes, by name. It is saved at each milestone, so that a run can resume.
    parts: dict[str, Stateful | Optimizer]
    # Anything that the run depends on beside its settings, such as the catalogues. JSON data.
    data: object
    total: int
    milestone_every: int
    done: int = 0

    @abstractmethod
    def train_round(self, stop_at: int) -> dict[str, float]:
        """Advance `done`, but not past `stop_at`. Returns figures to log."""

    @abstractmethod
    def measure(self) -> dict[str, float]:
        """Scores on the selection data."""

    @abstractmethod
    def files(self) -> dict[str, bytes]:
        """The checkpoint's files for `network` as it is now."""

    def state(self) -> dict[str, Tensor]:
        states = {
            name: optimiser_state(part) if isinstance(part, Optimizer) else part.state_dict()
            for name, part in self.parts.items()
        }
        return prefixed(**states)

    def restore(self, state: Mapping[str, Tensor]) -> None:
        for name, part in self.parts.items():
            if isinstance(part, Optimizer):
                restore_optimiser(part, under(name, state))
            else:
                part.load_state_dict(under(name, state))

    def final_scores(self) -> dict[str, float]:
        """Scores of the kept weights on data that took no part in choosing them."""
        return {}

    def train_until(self, stop_at: int) -> float:
        """Train until `done` reaches `stop_at`, and return the seconds of CPU that it took."""
        started = time.process_time()
        while self.done < stop_at:
            self.train_round(stop_at)
        return time.process_time() - started

    def _annealed(self, span: tuple[float, float]) -> float:
        """A setting that moves evenly from its first value to its last over the run."""
        first, last = span
        return first + (last - first) * self.done / self.total


@contextmanager
def seeded_torch(seed: int) -> Iterator[None]:
    """Seed torch while a network is built. This also sets the process up for training."""
    # At these sizes one thread is the fastest, and it is repeatable.
    torch.set_num_threads(1)
    collect_rarely()
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        yield


def under(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The entries named `prefix/...`, without that prefix."""
    start = f"{prefix}/"
    return {name.removeprefix(start): t for name, t in tensors.items() if name.startswith(start)}


def prefixed(**parts: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {f"{part}/{name}": t for part, own in parts.items() for name, t in own.items()}


def optimiser_state(optimiser: Optimizer) -> dict[str, Tensor]:
    return prefixed(**{str(index): own for index, own in optimiser.state_dict()["state"].items()})


def restore_optimiser(optimiser: Optimizer, state: Mapping[str, Tensor]) -> None:
    indices = {int(name.partition("/")[0]) for name in state}
    saved = {"state": {index: under(str(index), state) for index in indices}}
    optimiser.load_state_dict(optimiser.state_dict() | saved)
