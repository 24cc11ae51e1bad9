"""Hierarchical DQN: the top level learns from the extrinsic reward of whole options, and the low
level from the intrinsic reward of single turns (Chen et al., section 3)."""

import copy
from collections.abc import Mapping

import numpy as np
from torch import Tensor

from nextact.dialogue.domain import Domains
from nextact.dialogue.policy import Policy
from nextact.models.comnet import ComNet
from nextact.models.comnet_export import TorchQFunction, checkpoint_files, load_network
from nextact.models.comnet_runtime import COMNET
from nextact.models.features import FEATURE_VERSION
from nextact.models.graphs import LEVELS
from nextact.models.policies import find_checkpoint
from nextact.models.q_policy import QPolicy
from nextact.simulator.episode import Episode
from nextact.simulator.evaluation import Score
from nextact.simulator.playing import LocalSystem
from nextact.simulator.seeding import Purpose
from nextact.simulator.task import Task
from nextact.training.dqn import Learner
from nextact.training.experience import Demonstrator, Explorer, collect
from nextact.training.mixture import generated_tasks, named_tasks
from nextact.training.replay import Replay
from nextact.training.settings import ComNetSettings
from nextact.training.trainee import Trainee, catalogues_of, prefixed, seeded_torch, under


class HierarchicalDQN(Trainee):
    kind = COMNET
    feature_version = FEATURE_VERSION
    settings: ComNetSettings
    network: ComNet

    def __init__(self, settings: ComNetSettings, domains: Domains) -> None:
        self._online, filled = _first_network(settings)
        self._tasks: dict[Purpose, list[Task]] = {}
        for purpose in ("training", "selection"):
            self._tasks[purpose] = (
                generated_tasks(settings.generated, settings.seed, purpose)
                if settings.generated
                else named_tasks(settings, domains)
            )
        self.tasks = tasks = self._tasks["training"]
        if not settings.generated:
            filled["task"] = tuple(dict.fromkeys(task.name for task in tasks))
        self.settings = settings.model_copy(update=filled)
        self.total, self.milestone_every = settings.dialogues, settings.milestone_every
        self.data = catalogues_of(domain for task in tasks for domain in task.domains)
        # The target network, a running average of the online one, acts more steadily than it.
        self.network = copy.deepcopy(self._online)
        self._domains = Domains(d for own in self._tasks.values() for t in own for d in t.domains)
        self._warmup = 0 if settings.init else min(settings.warmup_dialogues, settings.dialogues)
        subtasks = max(len(task.domains) for task in tasks)
        slots = max(len(domain.search_slots) for task in tasks for domain in task.domains)
        self._learners = {
            level: Learner(
                level,
                self._online.get_submodule(level),
                self.network.get_submodule(level),
                Replay(level, settings.replay_size, subtasks, slots),
                settings,
            )
            for level in LEVELS
        }

    def train_round(self, stop_at: int) -> dict[str, float]:
        settings, start = self.settings, self.done
        random = np.random.default_rng([settings.seed, start])
        warming_up = start < self._warmup
        end = min(self._warmup if warming_up else start + settings.round_dialogues, stop_at)
        explorer = Explorer(
            TorchQFunction(self.network), self._annealed(settings.exploration), random
        )
        self._play(Demonstrator() if warming_up else explorer, range(start, end))
        rate = self._annealed(settings.learning_rate)
        losses: dict[str, float] = {}
        for level, learner in self._learners.items():
            each = settings.top_updates if level == "top" else settings.low_updates
            if warming_up:
                each = settings.warmup_updates / self._warmup
            updates = int(end * each) - int(start * each)
            losses[f"{level}_loss"] = learner.learn(updates, rate, random, imitate=warming_up)
        if warming_up:
            self.network.load_state_dict(self._online.state_dict())
        self.done = end
        return losses

    def measure(self) -> dict[str, float]:
        episodes = self._episodes("selection", range(self.settings.milestone_dialogues))
        policy = QPolicy(TorchQFunction(self.network), "milestone")
        LocalSystem(policy, self._domains).play(episodes)
        return Score.of(episodes).figures()

    def state(self) -> dict[str, Tensor]:
        learners = {str(level): learner.state() for level, learner in self._learners.items()}
        return prefixed(
            online=self._online.state_dict(), target=self.network.state_dict(), **learners
        )

    def restore(self, state: Mapping[str, Tensor]) -> None:
        self._online.load_state_dict(under("online", state))
        self.network.load_state_dict(under("target", state))
        for level, learner in self._learners.items():
            learner.restore(under(level, state))

    def files(self) -> dict[str, bytes]:
        return checkpoint_files(self.network)

    def _episodes(self, purpose: Purpose, numbers: range) -> list[Episode]:
        tasks = self._tasks[purpose]
        return [tasks[n % len(tasks)].episode(purpose, self.settings.seed, n) for n in numbers]

    def _play(self, policy: Policy, numbers: range) -> None:
        episodes = self._episodes("training", numbers)
        for level, trajectories in collect(policy, self._domains, episodes).items():
            for trajectory in trajectories:
                self._learners[level].remember(trajectory)

    def _annealed(self, span: tuple[float, float]) -> float:
        first, last = span
        return first + (last - first) * self.done / self.settings.dialogues


def _first_network(settings: ComNetSettings) -> tuple[ComNet, dict[str, object]]:
    """With its width and layers, where a checkpoint decides them."""
    with seeded_torch(settings.seed):
        if settings.init is None:
            return ComNet(settings.width, settings.layers), {}
        checkpoint = find_checkpoint(settings.init)
        network = load_network(checkpoint)
    return network, {name: checkpoint.manifest.settings[name] for name in ("width", "layers")}
