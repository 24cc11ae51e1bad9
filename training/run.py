"""A training run: rounds of learning, milestones, and the best network saved as a checkpoint."""

from collections.abc import Callable, Sequence
from pathlib import Path

import torch

from nextact.dialogue.domain import Domains
from nextact.models.checkpoint import FORMAT, Checkpoint, Manifest, write_checkpoint
from nextact.models.comnet import ComNet
from nextact.models.export import TorchQFunction, checkpoint_files, load_network
from nextact.models.features import FEATURE_VERSION
from nextact.models.policies import find_checkpoint
from nextact.models.q_policy import QPolicy
from nextact.models.runtime import COMNET
from nextact.simulator.evaluation import Score
from nextact.simulator.playing import LocalSystem
from nextact.simulator.task import SIMULATOR_VERSION, Task, read_task
from nextact.training.curves import Milestone, draw_curve, tensorboard_log
from nextact.training.dqn import under
from nextact.training.hierarchy import HierarchicalDQN
from nextact.training.run_folder import Progress, RunFolder
from nextact.training.settings import Settings

# Called after each round, with the dialogues played and the milestones so far.
OnProgress = Callable[[int, Sequence[Milestone]], None]


class TrainingRun:
    """Carries on from the last milestone if `out` holds an interrupted run with these settings."""

    def __init__(
        self, settings: Settings, domains: Domains, out: Path, overwrite: bool = False
    ) -> None:
        # On graphs this small, more threads are slower, and one gives the same result every time.
        torch.set_num_threads(1)
        names = settings.task or (None,)
        self.tasks = [read_task(name, domains, ser) for name in names for ser in settings.ser]
        self._network, self._settings = _starting_point(settings, self.tasks)
        self._domains = domains
        self._agent = HierarchicalDQN(self._network, domains, self.tasks, self._settings)
        self._folder = RunFolder(out, self._settings, self.tasks)
        self._best = _copied(self._network)
        self.milestones: list[Milestone] = []
        if saved := self._folder.open(overwrite):
            self.milestones = saved.milestones
            self._agent.restore(saved.tensors, saved.milestones[-1].dialogues)
            self._best = under("best", saved.tensors)

    @property
    def best(self) -> Milestone:
        """The highest mean reward. Of equals, the later has seen more."""
        return max(reversed(self.milestones), key=lambda milestone: milestone.reward)

    def finish(self, on_progress: OnProgress = lambda dialogues, milestones: None) -> Checkpoint:
        agent, settings = self._agent, self._settings
        with tensorboard_log(self._folder.tensorboard, agent.dialogues) as log:
            while agent.dialogues < settings.dialogues:
                stop_at = min(agent.dialogues + settings.milestone_every, settings.dialogues)
                while agent.dialogues < stop_at:
                    losses = agent.train_round(stop_at)
                    log(agent.dialogues, {f"loss/{level}": loss for level, loss in losses.items()})
                    on_progress(agent.dialogues, self.milestones)
                scores = self._reach_milestone().scores()
                log(agent.dialogues, {f"selection/{name}": value for name, value in scores.items()})
        return self._save_best()

    def _reach_milestone(self) -> Milestone:
        tasks, settings = self.tasks, self._settings
        numbers = range(settings.milestone_dialogues)
        episodes = [tasks[n % len(tasks)].episode("selection", settings.seed, n) for n in numbers]
        policy = QPolicy(TorchQFunction(self._agent.target), "milestone")
        LocalSystem(policy, self._domains).play(episodes)
        score = Score()
        for episode in episodes:
            score.add(episode)
        milestone = Milestone(self._agent.dialogues, score.success, score.turns, score.reward)
        self.milestones.append(milestone)
        if self.best is milestone:
            self._best = _copied(self._agent.target)
        best = {f"best/{name}": weights for name, weights in self._best.items()}
        self._folder.save(Progress(self.milestones, self._agent.state() | best))
        return milestone

    def _save_best(self) -> Checkpoint:
        self._network.load_state_dict(self._best)
        draw_curve(self._folder.path, self.milestones, self.best)
        scores = {f"selection_{name}": value for name, value in self.best.scores().items()}
        manifest = Manifest(
            format=FORMAT,
            kind=COMNET,
            feature_version=FEATURE_VERSION,
            simulator_version=SIMULATOR_VERSION,
            seed=self._settings.seed,
            settings=self._settings.model_dump(),
            scores={"selected_at_dialogue": self.best.dialogues, **scores},
        )
        checkpoint = write_checkpoint(self._folder.path, manifest, checkpoint_files(self._network))
        self._folder.discard_progress()
        return checkpoint


def _starting_point(settings: Settings, tasks: Sequence[Task]) -> tuple[ComNet, Settings]:
    """The first weights, and the settings with everything that they left open filled in."""
    filled: dict[str, object] = {"task": tuple(dict.fromkeys(task.name for task in tasks))}
    if settings.init:
        checkpoint = find_checkpoint(settings.init)
        network = load_network(checkpoint)
        filled |= {name: checkpoint.manifest.settings[name] for name in ("width", "layers")}
    else:
        with torch.random.fork_rng():
            torch.manual_seed(settings.seed)
            network = ComNet(settings.width, settings.layers)
    return network, settings.model_copy(update=filled)


def _copied(network: ComNet) -> dict[str, torch.Tensor]:
    return {name: weights.clone() for name, weights in network.state_dict().items()}
