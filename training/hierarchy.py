"""Hierarchical DQN: the top level learns from the extrinsic reward of whole options, and the low
level from the intrinsic reward of single turns (Chen et al., section 3)."""

import copy
from collections.abc import Mapping, Sequence

import numpy as np
from torch import Tensor

from nextact.dialogue.domain import Domains
from nextact.dialogue.policy import Policy
from nextact.models.comnet import ComNet
from nextact.models.export import TorchQFunction
from nextact.models.graphs import LEVELS
from nextact.simulator.task import Task
from nextact.training.dqn import Learner, under
from nextact.training.experience import Demonstrator, Explorer, collect
from nextact.training.replay import Replay
from nextact.training.settings import Settings


class HierarchicalDQN:
    """All of its randomness derives from the seed and `dialogues`, so a resumed run is the same."""

    def __init__(
        self, network: ComNet, domains: Domains, tasks: Sequence[Task], settings: Settings
    ) -> None:
        self.dialogues = 0
        # A running average of the online weights. It acts more steadily than they do.
        self.target = copy.deepcopy(network)
        self._online = network
        self._domains = domains
        self._tasks = tasks
        self._settings = settings
        self._warmup = 0 if settings.init else min(settings.warmup_dialogues, settings.dialogues)
        subtasks = max(len(task.domains) for task in tasks)
        slots = max(len(domain.search_slots) for task in tasks for domain in task.domains)
        self._learners = {
            level: Learner(
                level,
                network.get_submodule(level),
                self.target.get_submodule(level),
                Replay(level, settings.replay_size, subtasks, slots),
                settings,
            )
            for level in LEVELS
        }

    def train_round(self, stop_at: int) -> dict[str, float]:
        """Play some dialogues, but not past `stop_at`, then learn. Returns each level's loss."""
        settings, start = self._settings, self.dialogues
        random = np.random.default_rng([settings.seed, start])
        warming_up = start < self._warmup
        end = min(self._warmup if warming_up else start + settings.round_dialogues, stop_at)
        explorer = Explorer(
            TorchQFunction(self.target), self._annealed(settings.exploration), random
        )
        self._play(Demonstrator() if warming_up else explorer, range(start, end))
        rate = self._annealed(settings.learning_rate)
        losses: dict[str, float] = {}
        for level, learner in self._learners.items():
            each = settings.top_updates if level == "top" else settings.low_updates
            if warming_up:
                each = settings.warmup_updates / self._warmup
            updates = int(end * each) - int(start * each)
            losses[level] = learner.learn(updates, rate, random, imitate=warming_up)
        if warming_up:
            self.target.load_state_dict(self._online.state_dict())
        self.dialogues = end
        return losses

    def state(self) -> dict[str, Tensor]:
        parts = {"online": self._online.state_dict(), "target": self.target.state_dict()}
        parts |= {level: learner.state() for level, learner in self._learners.items()}
        return {f"{part}/{name}": t for part, own in parts.items() for name, t in own.items()}

    def restore(self, state: Mapping[str, Tensor], dialogues: int) -> None:
        self.dialogues = dialogues
        self._online.load_state_dict(under("online", state))
        self.target.load_state_dict(under("target", state))
        for level, learner in self._learners.items():
            learner.restore(under(level, state))

    def _play(self, policy: Policy, numbers: range) -> None:
        tasks, seed = self._tasks, self._settings.seed
        episodes = [tasks[n % len(tasks)].episode("training", seed, n) for n in numbers]
        for level, trajectories in collect(policy, self._domains, episodes).items():
            for trajectory in trajectories:
                self._learners[level].remember(trajectory)

    def _annealed(self, span: tuple[float, float]) -> float:
        first, last = span
        return first + (last - first) * self.dialogues / self._settings.dialogues
