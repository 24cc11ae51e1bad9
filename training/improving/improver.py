"""Policy iteration that starts as `rules-tuned`, and keeps a network only if it beats them."""

import copy
from collections.abc import Mapping
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from nextact.dialogue.decide.policy import Policy
from nextact.dialogue.decide.tuned import TunedRulePolicy
from nextact.dialogue.domain.domain import Domains
from nextact.models.advised_features import ADVISED_FEATURES
from nextact.models.comnet.advised import TEACHER, AdvisedPolicy, Teacher
from nextact.models.comnet.network import Correction
from nextact.models.comnet.serving import COMNET
from nextact.models.comnet.weights import TorchQFunction, checkpoint_files, load_correction
from nextact.models.policies import find_checkpoint
from nextact.simulator.mixtures import domains_of, selection_tasks, training_tasks
from nextact.simulator.task import Task
from nextact.training.improving.learning import Learner
from nextact.training.improving.playing import Decisions, Explorer, play
from nextact.training.improving.selection import Families, Trial, try_out, worst_gain
from nextact.training.settings import ImprovingSettings
from nextact.training.tasks import given_tasks
from nextact.training.trainee import Trainee, prefixed, seeded_torch, under

# Of the made-up domains to train on, this share as many others are for selection.
_SELECTION_SHARE = 0.25


class Improver(Trainee):
    kind = COMNET
    feature_version = ADVISED_FEATURES.version
    action_space = ADVISED_FEATURES.actions.name
    select_by = "worst_gain"
    settings: ImprovingSettings
    network: Correction

    def __init__(self, settings: ImprovingSettings, domains: Domains) -> None:
        self.tasks, self._families = self._tasks_for(settings, domains)
        self._domains = domains_of(self.tasks)
        self.data = [domain.contents() for domain in self._domains.values()]
        filled: dict[str, object] = {}
        if not settings.generated:
            filled["task"] = tuple(dict.fromkeys(task.name for task in self.tasks))
        self.may_keep_its_start = settings.init is not None
        with seeded_torch(settings.seed):
            policy = Correction(settings.width, settings.layers, ADVISED_FEATURES)
            if settings.init:
                checkpoint = find_checkpoint(settings.init)
                policy = load_correction(checkpoint)
                filled |= {name: checkpoint.manifest.settings[name] for name in ("width", "layers")}
            self.settings = settings.model_copy(update=filled)
            self.network = copy.deepcopy(policy)
            self._learner = Learner(policy, self.settings)
        self.total, self.milestone_every = settings.dialogues, settings.milestone_every
        self._teacher = Teacher(margin=settings.margin)
        self._rounds: list[Decisions] = []

    @property
    def policy(self) -> Policy:
        """The network as it stands, without exploration."""
        return self._trusting(1.0)

    def train_round(self, stop_at: int) -> dict[str, float]:
        settings, start = self.settings, self.done
        random, end = (
            np.random.default_rng([settings.seed, start]),
            start + settings.round_dialogues,
        )
        tasks, numbers = self.tasks, range(start, min(end, stop_at))
        episodes = [tasks[n % len(tasks)].episode("training", settings.seed, n) for n in numbers]
        explorer = Explorer(
            TorchQFunction(self._learner.policy),
            self._teacher,
            self._annealed(settings.exploration),
            settings.temperature,
            random,
        )
        self._calibrated(explorer)
        self._rounds.append(play(explorer, self._domains, episodes, settings.retries, random))
        del self._rounds[: -settings.rounds_kept]
        replayed = random.integers(len(self._rounds), size=settings.rounds_replayed).tolist()
        rate, is_ready = self._annealed(settings.learning_rate), start >= settings.warmup_dialogues
        errors = [
            self._learner.learn(self._rounds[n], rate, random, is_ready) for n in (-1, *replayed)
        ]
        self.done = numbers.stop
        return {"critic_error": errors[0]}

    def measure(self) -> dict[str, float]:
        """A network that does not beat the rules is silenced, which leaves the rules."""
        rules, learned = self._teachers_trial, self._try_out(self.policy)
        gain = worst_gain(learned, rules)
        trust = float(gain > 0)
        self._trusting(trust)
        own = {self.select_by: max(gain, 0.0), "trust": trust, "gain_if_trusted": gain}
        return (learned if trust else rules).score.figures() | own

    def state(self) -> dict[str, Tensor]:
        rounds = {
            f"round{number}": {name: torch.tensor(array) for name, array in each._asdict().items()}
            for number, each in enumerate(self._rounds)
        }
        return prefixed(learner=self._learner.state(), **rounds)

    def restore(self, state: Mapping[str, Tensor]) -> None:
        self._learner.restore(under("learner", state))
        while saved := under(f"round{len(self._rounds)}", state):
            self._rounds.append(Decisions(**{name: own.numpy() for name, own in saved.items()}))

    def files(self) -> dict[str, bytes]:
        return checkpoint_files(self.network) | {TEACHER: self._teacher.as_json()}

    def _tasks_for(
        self, settings: ImprovingSettings, domains: Domains
    ) -> tuple[list[Task], Families]:
        """Those to train on, and those to select on."""
        if count := settings.generated:
            others = max(round(_SELECTION_SHARE * count), 1)
            return training_tasks(count, settings.seed), selection_tasks(others, settings.seed)
        tasks = given_tasks(settings, domains)
        return tasks, {str(number): [task] for number, task in enumerate(tasks)}

    @cached_property
    def _teachers_trial(self) -> Trial:
        return self._try_out(self._calibrated(TunedRulePolicy()))

    def _trusting(self, trust: float) -> Policy:
        """Makes `network` the one that is learning, with its gains scaled by `trust`."""
        self.network.load_state_dict(self._learner.policy.state_dict())
        self.network.scale_gains(trust)
        return self._calibrated(AdvisedPolicy(TorchQFunction(self.network), "", self._teacher))

    def _try_out(self, policy: Policy) -> Trial:
        settings = self.settings
        return try_out(policy, self._families, settings.milestone_dialogues, settings.seed)

    def _calibrated(self, policy: Policy) -> Policy:
        policy.calibration = self.calibration
        return policy
