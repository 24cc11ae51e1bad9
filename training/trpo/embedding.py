"""Training the embedding policy: on one domain, on several at once, or from another's embedding."""

from collections.abc import Mapping, Sequence
from statistics import fmean

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from nextact.dialogue.domain.domain import Domain, Domains
from nextact.dialogue.errors import NextactError
from nextact.models.checkpoint import WEIGHTS, Checkpoint
from nextact.models.embedding.network import EmbeddingNetwork
from nextact.models.embedding.observers import BeliefObserver, Observer, TextObserver
from nextact.models.embedding.policy import EMBEDDING, EmbeddingPolicy, observer_of
from nextact.models.policies import find_checkpoint, find_tracker
from nextact.simulator.contracts import AnyTask, Dialogue
from nextact.simulator.evaluation import LocalSystem, Score
from nextact.simulator.seeding import Purpose
from nextact.simulator.simdial.episode import TextTask
from nextact.simulator.task import Task, task_domains
from nextact.training.settings import EmbeddingSettings
from nextact.training.trainee import Trainee, seeded_torch
from nextact.training.trpo.advantages import ValueBaseline, advantages_of
from nextact.training.trpo.rollouts import Sampler, Steps, roll_out
from nextact.training.trpo.step import Rollout, trpo_step


class EmbeddingTrainee(Trainee):
    """Trains the embedding policy by TRPO. `done` counts the dialogues in each domain."""

    kind = EMBEDDING
    settings: EmbeddingSettings
    network: EmbeddingNetwork

    def __init__(
        self,
        settings: EmbeddingSettings,
        domains: Domains,
        observer: Observer,
        embedding: Mapping[str, Tensor] | None = None,
    ) -> None:
        """With `embedding`, the shared layer starts from those weights. Heads always start anew."""
        chosen = task_domains(settings.task, domains, text_domains=observer.tracker is not None)
        for domain in chosen:
            observer.check_domain(domain)
        self.tasks = {domain.name: _tasks_for(domain, observer, settings) for domain in chosen}
        width = len(embedding["bias"]) if embedding else settings.width
        filled = {"task": "+".join(self.tasks), "width": width}
        self.settings = settings.model_copy(update=filled)
        self.feature_version, self.action_space = observer.feature_version, observer.actions.name
        self.total, self.milestone_every = settings.dialogues, settings.milestone_every
        self._tracker_files = observer.tracker.files if observer.tracker else {}
        self.data = [[d.contents() for d in chosen], observer.tracker and observer.tracker.version]
        self._domains = domains
        self._observer = observer
        heads = {domain.name: observer.actions.names(domain) for domain in chosen}
        with seeded_torch(settings.seed):
            self.network = EmbeddingNetwork(observer.size, width, heads)
        if embedding:
            self.network.embedding.load_state_dict(embedding)
        self._baselines = {name: ValueBaseline(observer.size) for name in self.tasks}
        self.parts = {"network": self.network, "baselines": nn.ModuleList(self._baselines.values())}

    def train_round(self, stop_at: int) -> dict[str, float]:
        settings = self.settings
        numbers = range(self.done, min(self.done + settings.round_dialogues, stop_at))
        sampler = Sampler(
            self._observer, self.network, np.random.default_rng([settings.seed, self.done])
        )
        episodes = self._episodes("training", numbers)
        played = roll_out(sampler, self._domains, episodes)
        rollouts = [self._rollout(name, steps) for name, steps in played.items()]
        kl = trpo_step(self.network, rollouts, settings.max_kl, settings.damping) if rollouts else 0
        self.done = numbers.stop
        return {"kl": kl, "success": fmean(e.success for own in episodes.values() for e in own)}

    def scores(self, purpose: Purpose, dialogues: int) -> dict[str, Score]:
        """Score the policy in each domain. It takes its likeliest action, as when served."""
        network = self.network
        policy = EmbeddingPolicy(self._observer, network.action_heads, network.logits, "milestone")
        episodes = self._episodes(purpose, range(dialogues))
        LocalSystem(policy, self._domains).play([each for own in episodes.values() for each in own])
        return {name: Score.of(own) for name, own in episodes.items()}

    def measure(self) -> dict[str, float]:
        scores = self.scores("selection", self.settings.milestone_dialogues)
        figures = [score.figures() for score in scores.values()]
        return {name: fmean(each[name] for each in figures) for name in figures[0]}

    def files(self) -> dict[str, bytes]:
        return self.network.files() | self._tracker_files

    def _episodes(self, purpose: Purpose, numbers: range) -> dict[str, Sequence[Dialogue]]:
        seed = self.settings.seed
        return {
            name: [tasks[n % len(tasks)].episode(purpose, seed, n) for n in numbers]
            for name, tasks in self.tasks.items()
        }

    def _rollout(self, domain: str, steps: Steps) -> Rollout:
        baseline, discount = self._baselines[domain], self.settings.discount
        values = baseline.predict(steps.seen, steps.turns)
        advantages = advantages_of(
            steps.rewards, values, steps.ends, discount, self.settings.smoothing
        )
        returns = advantages_of(steps.rewards, np.zeros_like(values), steps.ends, discount, 1.0)
        baseline.fit(steps.seen, steps.turns, returns)
        standardised = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        arrays = (steps.seen, steps.allowed, steps.actions, standardised.astype(np.float32))
        return Rollout(domain, *map(torch.from_numpy, arrays))


def embedding_trainee(settings: EmbeddingSettings, domains: Domains) -> EmbeddingTrainee:
    """Make a trainee with the observer and the starting embedding that the settings name."""
    observer: Observer
    if settings.init is None:
        reads_text = settings.observe == "text"
        if settings.tracker and not reads_text:
            raise NextactError("invalid_settings", "--tracker goes with --observe text.")
        observer = (
            TextObserver(find_tracker(settings.tracker), settings.text_masks)
            if reads_text
            else BeliefObserver()
        )
        filled = settings.model_copy(update={"observe": settings.observe or "belief"})
        return EmbeddingTrainee(filled, domains, observer)
    source = find_checkpoint(settings.init)
    observer = observer_of(source)
    observe = source.manifest.settings["observe"]
    if settings.tracker or settings.observe not in (None, observe):
        detail = f"An embedding fits only its own observation. That of --init is {observe!r}"
        raise NextactError("invalid_settings", f"{detail}: leave out --observe and --tracker.")
    masks = bool(source.manifest.settings.get("text_masks"))
    filled = settings.model_copy(update={"observe": observe, "text_masks": masks})
    return EmbeddingTrainee(filled, domains, observer, _embedding_of(source))


def _embedding_of(checkpoint: Checkpoint) -> dict[str, Tensor]:
    weights = safetensors.torch.load(checkpoint.read(WEIGHTS))
    return {name: weights[f"embedding.{name}"] for name in ("weight", "bias")}


def _tasks_for(
    domain: Domain, observer: Observer, settings: EmbeddingSettings
) -> Sequence[AnyTask[Dialogue]]:
    return [TextTask(domain)] if observer.tracker else [Task([domain], ser) for ser in settings.ser]
