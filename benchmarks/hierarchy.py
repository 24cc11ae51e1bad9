"""Whether ComNet's top level and its links earn their place, on made-up tasks that book."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from matplotlib.figure import Figure
from pydantic import Field

from nextact.benchmarks.comnet import FixedTop
from nextact.benchmarks.paper_reports import Table, cell, mean_and_error, publish
from nextact.benchmarks.reporting import Report
from nextact.benchmarks.sweep import Job, Sweep
from nextact.dialogue.decide.policy import Policy
from nextact.dialogue.decide.tuned import TunedRulePolicy
from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.state.view import Situation
from nextact.models.comnet.network import ComNet
from nextact.models.features import FEATURES, Doubles, Features, Sight
from nextact.models.policies import TUNED
from nextact.options import Config, Out, Ray, Workers
from nextact.simulator.evaluation import LocalSystem, Score, episodes_of
from nextact.simulator.mixtures import domains_of, linked_tasks
from nextact.simulator.seeding import Purpose
from nextact.simulator.task import Task
from nextact.training.dqn.hierarchy import HierarchicalDQN
from nextact.training.settings import HierarchySettings, SweepSettings, read_settings

FULL, FIXED_TOP, LINKS_CUT = "full", "fixed top level", "links cut"
TRAINED = "trained here"
# Each with its scale and heading.
_FIGURES = {
    "success": (100, "Success, %"),
    "wrong_bookings": (100, "Wrong bookings in 100"),
    "turns": (1, "Turns"),
    "reward": (1, "Reward"),
}


class BenchmarkSettings(SweepSettings):
    seeds: int = Field(5, ge=1)
    groups: int = Field(20, ge=1)
    """Of linked domains, to train on. As many others are for the test."""
    dialogues: int = Field(1500, ge=1)
    test_dialogues: int = Field(300, ge=1)
    comnet: HierarchySettings = HierarchySettings(
        warmup_dialogues=300, low_updates=(0.6, 0.3), top_updates=(0.3, 0.15), batch_size=64
    )
    """The learner's own settings, apart from those that say what is learnt and for how long."""


def run(
    seeds: Annotated[int | None, typer.Option(show_default="5")] = None,
    dialogues: Annotated[int | None, typer.Option(help="In a run.", show_default="1500")] = None,
    config: Config = None,
    workers: Workers = None,
    ray: Ray = None,
    out: Out = Path("benchmarks/hierarchy"),
) -> Report:
    settings = read_settings(BenchmarkSettings, config, {"seeds": seeds, "dialogues": dialogues})
    results = Sweep(out, workers, ray).run(jobs(settings), None)
    return publish(HierarchyReport(results, settings), out / "hierarchy")


def jobs(settings: BenchmarkSettings) -> Iterator[Job]:
    """Seed by seed, so that adding seeds reruns nothing."""
    given = settings.model_dump(exclude={"seed", "seeds"})
    for seed in settings.seed_range:
        shared = {"given": given, "seed": seed}
        yield Job(f"linked-{seed}", learn, shared | {"linked": True})
        yield Job(f"cut-{seed}", learn, shared | {"linked": False})
        yield Job(f"given-{seed}", score_given, shared)


def learn(given: dict[str, Any], seed: int, linked: bool) -> Any:
    """From the last weights: nothing is selected."""
    settings = BenchmarkSettings(**given)
    own = {"seed": seed, "dialogues": settings.dialogues, "generated": settings.groups}
    trainee = (_Linked if linked else _Cut)(
        settings.comnet.model_copy(update=own | {"init": None}), Domains(())
    )
    trainee.train_until(settings.dialogues)
    policy = trainee.policy
    fixed = FixedTop(TunedRulePolicy(), policy)
    variants = {FULL: policy, FIXED_TOP: fixed} if linked else {LINKS_CUT: policy}
    return _scored({f"{TRAINED}, {name}": each for name, each in variants.items()}, settings, seed)


def score_given(given: dict[str, Any], seed: int) -> Any:
    return _scored({TUNED: TunedRulePolicy()}, BenchmarkSettings(**given), seed)


def _scored(policies: Mapping[str, Policy], settings: BenchmarkSettings, seed: int) -> Any:
    """All meet the same goals."""
    tasks = linked_tasks(settings.groups, seed, "test")
    result = {}
    for name, policy in policies.items():
        episodes = episodes_of(tasks, range(settings.test_dialogues), seed)
        score = Score.of(LocalSystem(policy, domains_of(tasks)).played(episodes))
        result[name] = {figure: getattr(score, figure) for figure in _FIGURES}
    return result


def _without_links(features: Features) -> Features:
    def observe(situation: Situation) -> Sight:
        sight = features.observe(situation)
        return sight._replace(shape=sight.shape._replace(links=()))

    return features._replace(observe=observe)


class _Linked(HierarchicalDQN):
    def _tasks_for(self, settings: HierarchySettings, _: Domains, purpose: Purpose) -> list[Task]:
        return linked_tasks(settings.generated, settings.seed, purpose)


class _Cut(_Linked):
    def _new_network(self, settings: HierarchySettings) -> ComNet:
        return ComNet(settings.width, settings.layers, _without_links(FEATURES))


class HierarchyReport:
    def __init__(self, results: Mapping[str, Any], settings: BenchmarkSettings) -> None:
        self._by_seed = [
            results[f"linked-{seed}"] | results[f"cut-{seed}"] | results[f"given-{seed}"]
            for seed in settings.seed_range
        ]

    def summary(self) -> dict[str, Any]:
        scores = {
            name: {figure: mean_and_error(self._of(name, figure)) for figure in _FIGURES}
            for name in self._by_seed[0]
        }
        gains = {
            f"{TRAINED}, over {other}": {
                figure: mean_and_error(
                    self._of(f"{TRAINED}, {FULL}", figure) - self._of(f"{TRAINED}, {other}", figure)
                )
                for figure in _FIGURES
            }
            for other in (FIXED_TOP, LINKS_CUT)
        }
        return {"scores": scores, "gains": gains, "by_seed": self._by_seed}

    def tables(self) -> Iterator[Table]:
        summary, header = self.summary(), ["", *(heading for _, heading in _FIGURES.values())]
        titles = {"scores": "Linked tasks", "gains": "The full ComNet's gain, seed by seed"}
        for part, title in titles.items():
            rows = [[name, *map(cell, own.values())] for name, own in summary[part].items()]
            yield title, [header, *rows]

    def draw(self, path: Path) -> None:
        names, figure = list(self._by_seed[0]), Figure(figsize=(7, 3.6), layout="constrained")
        axes = figure.subplots()
        for name in reversed(names):
            rewards = self._of(name, "reward")
            axes.scatter(rewards, [name] * len(rewards))
        axes.set_xlabel("reward, for each seed")
        figure.savefig(path, dpi=90)

    def _of(self, name: str, figure: str) -> Doubles:
        return np.array([_FIGURES[figure][0] * seed[name][figure] for seed in self._by_seed], float)
