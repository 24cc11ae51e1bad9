"""Hierarchical DQN: the top level learns from the extrinsic reward of whole options, and the low
level from the intrinsic reward of single turns (Chen et al., section 3)."""

import copy
from collections.abc import Mapping

import numpy as np
from torch import Tensor

from nextact.dialogue.decide.policy import Policy
from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.errors import NextactError
from nextact.models.comnet.flat import layout_of
from nextact.models.comnet.graphs import LEVELS
from nextact.models.comnet.mlp import FlatHierarchy
from nextact.models.comnet.network import ComNet
from nextact.models.comnet.policy import QPolicy
from nextact.models.comnet.serving import COMNET, HDQN
from nextact.models.comnet.weights import Hierarchy, TorchQFunction, checkpoint_files, load_network
from nextact.models.features import FEATURES
from nextact.models.policies import find_checkpoint
from nextact.simulator.episode import Episode
from nextact.simulator.evaluation import LocalSystem, Score
from nextact.simulator.judge.verdicts import REPORT_SCALE, SUBTASK_REWARD
from nextact.simulator.mixtures import selection_tasks, training_tasks
from nextact.simulator.seeding import Purpose
from nextact.simulator.task import Task
from nextact.training.dqn.experience import Actor, Exploration, collect
from nextact.training.dqn.learner import Learner
from nextact.training.settings import HierarchySettings
from nextact.training.tasks import given_tasks
from nextact.training.trainee import Trainee, seeded_torch

# A run from a checkpoint takes these over, unless it is given others. Under other rewards its
# Q-values would all be wrong, and it would get worse before it got better.
_REWARDS = {"success_weight", "discount", "return_steps"}


class HierarchicalDQN(Trainee):
    kind = COMNET
    # By the plain reward, it would keep a network that gives up success for turns.
    select_by = "weighted_reward"
    settings: HierarchySettings
    network: Hierarchy

    def __init__(
        self,
        settings: HierarchySettings,
        domains: Domains,
        weights: Mapping[str, Tensor] | None = None,
    ) -> None:
        """`weights` are a start as `settings.init` is, without a checkpoint around them."""
        purposes: tuple[Purpose, ...] = ("training", "selection")
        self._tasks = {each: self._tasks_for(settings, domains, each) for each in purposes}
        self.tasks = self._tasks["training"]
        self._domains = Domains(d for own in self._tasks.values() for t in own for d in t.domains)
        self.data = [domain.contents() for domain in self._domains.values()]
        self._online, filled = self._first_network(settings)
        features = self._online.features
        self.feature_version, self.action_space = features.version, features.actions.name
        if weights:
            self._online.load_state_dict(weights)
        if not settings.generated:
            filled["task"] = tuple(dict.fromkeys(task.name for task in self.tasks))
        self.settings = settings.model_copy(update=filled)
        self.total, self.milestone_every = settings.dialogues, settings.milestone_every
        self._warmup = 0 if settings.init or weights else min(settings.warmup_dialogues, self.total)
        # The target network, a running average of the online one, acts more steadily than it.
        self.network = copy.deepcopy(self._online)
        self._learners = {
            level: Learner(level, self._online, self.network, self.settings) for level in LEVELS
        }
        self.parts = {"online": self._online, "target": self.network}
        for level, learner in self._learners.items():
            self.parts |= {f"{level} replay": learner.replay, f"{level} moments": learner.optimiser}

    @property
    def policy(self) -> Policy:
        """The network as it stands, without exploration."""
        return QPolicy(TorchQFunction(self.network), "in training", self.network.features)

    def train_round(self, stop_at: int) -> dict[str, float]:
        settings, start = self.settings, self.done
        random = np.random.default_rng([settings.seed, start])
        warming_up = start < self._warmup
        end = min(self._warmup if warming_up else start + settings.round_dialogues, stop_at)
        epsilon, temperature = map(self._annealed, (settings.exploration, settings.temperature))
        exploration = None if warming_up else Exploration(epsilon, temperature, random)
        self._play(Actor(self.network, exploration), range(start, end))
        rate = self._annealed(settings.learning_rate)
        losses: dict[str, float] = {}
        for level, learner in self._learners.items():
            each = self._decayed(settings.top_updates if level == "top" else settings.low_updates)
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
        LocalSystem(self.policy, self._domains).play(episodes)
        score = Score.of(episodes)
        extra = (self.settings.success_weight - 1) * REPORT_SCALE * SUBTASK_REWARD * score.success
        return score.figures() | {self.select_by: score.reward + extra}

    def files(self) -> dict[str, bytes]:
        return checkpoint_files(self.network)

    def _tasks_for(
        self, settings: HierarchySettings, domains: Domains, purpose: Purpose, /
    ) -> list[Task]:
        if not (count := settings.generated):
            return given_tasks(settings, domains)
        if purpose == "training":
            return training_tasks(count, settings.seed)
        return [
            task
            for own in zip(*selection_tasks(count, settings.seed).values(), strict=True)
            for task in own
        ]

    def _new_network(self, settings: HierarchySettings) -> Hierarchy:
        return ComNet(settings.width, settings.layers)

    def _check_fit(self, network: Hierarchy) -> None:
        """ComNet's weights fit any task."""

    def _first_network(self, settings: HierarchySettings) -> tuple[Hierarchy, dict[str, object]]:
        """With the settings that a checkpoint decides."""
        with seeded_torch(settings.seed):
            network = self._new_network(settings)
            if settings.init is None:
                return network, {}
            checkpoint = find_checkpoint(settings.init)
            network = load_network(checkpoint, self.kind)
        self._check_fit(network)
        theirs = checkpoint.manifest.settings
        names = {"width", "layers", *(_REWARDS & theirs.keys()) - settings.model_fields_set}
        kept = HierarchySettings.model_validate({name: theirs[name] for name in names})
        return network, kept.model_dump(include=names)

    def _episodes(self, purpose: Purpose, numbers: range) -> list[Episode]:
        tasks = self._tasks[purpose]
        return [tasks[n % len(tasks)].episode(purpose, self.settings.seed, n) for n in numbers]

    def _play(self, policy: Policy, numbers: range) -> None:
        episodes = self._episodes("training", numbers)
        played = collect(policy, self._domains, episodes, self.settings.success_weight)
        for level, trajectories in played.items():
            # An option's return already spans its turns.
            steps = self.settings.return_steps if level == "low" else 1
            self._learners[level].replay.add(trajectories, self.settings.discount, steps)

    def _decayed(self, span: tuple[float, float]) -> float:
        """Geometrically: most of what updates can teach is learnt early."""
        first, last = span
        return float(first ** (1 - self.done / self.total) * last ** (self.done / self.total))


class FlatDQN(HierarchicalDQN):
    """The same learner on the MLP hierarchy, whose weights fit one task only."""

    kind = HDQN

    def _new_network(self, settings: HierarchySettings) -> Hierarchy:
        if settings.generated or len({task.name for task in self.tasks}) > 1:
            raise NextactError("invalid_task", "`hdqn` learns one task. For several, use `comnet`.")
        layout = layout_of(self.tasks[0].domains, FEATURES)
        return FlatHierarchy(settings.width, settings.layers, layout, FEATURES)

    def _check_fit(self, network: Hierarchy) -> None:
        assert isinstance(network, FlatHierarchy)
        layout = layout_of(self.tasks[0].domains, network.features)
        if list(network.layout.items()) != list(layout.items()):
            detail = "An `hdqn` checkpoint continues only on the task that it was trained for."
            raise NextactError("invalid_task", detail)
