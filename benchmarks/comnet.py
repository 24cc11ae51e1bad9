"""The experiments of Chen et al., figures 3 and 4, as jobs for a sweep."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, product
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
from pydantic import Field

from nextact.benchmarks.sweep import Job
from nextact.dialogue.decide.policy import Policy
from nextact.dialogue.decide.rules import RulePolicy
from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.domain.folders import load_domains
from nextact.dialogue.errors import NextactError
from nextact.dialogue.state.record import Choice
from nextact.dialogue.state.view import Situation
from nextact.models.comnet.serving import COMNET, HDQN
from nextact.models.policies import HAND_WRITTEN, ORACLE, RULES, TUNED
from nextact.simulator.evaluation import LocalSystem, Score, episodes_of, score_task
from nextact.simulator.task import read_task, task_domains
from nextact.training.dqn.hierarchy import FlatDQN, HierarchicalDQN
from nextact.training.settings import FlatSettings, HierarchySettings, SweepSettings, read_settings

RULES_ON_TOP = "comnet-rules-on-top"
TRANSFERRED = "transferred"
TRANSFER_RATE = 0.15


class BenchmarkSettings(SweepSettings):
    ser: tuple[float, ...] = Field((0.0, 0.15, 0.3), min_length=1)
    """The error rates of figure 3."""
    dialogues: int = Field(6000, ge=1)
    curve_every: int = Field(200, ge=1)
    curve_dialogues: int = Field(100, ge=1)
    """New ones at each point of a curve."""
    test_dialogues: int = Field(1000, ge=1)
    """For a final score, from the last weights."""
    comnet: HierarchySettings = HierarchySettings()
    hdqn: FlatSettings = FlatSettings()
    """The learners' own settings, apart from those that say what is learnt and for how long."""


QUICK = {"seeds": 1, "dialogues": 800, "curve_every": 200, "test_dialogues": 200}


class Run(NamedTuple):
    system: str
    task: str
    ser: float
    seed: int

    @property
    def name(self) -> str:
        return "-".join(map(str, self))


def pairs_of(domains: Domains) -> list[str]:
    """Name each pair of three domains as a task. The smallest is first, as in the paper."""
    found = sorted(task_domains(None, domains), key=lambda domain: len(domain.search_slots))
    if len(found) != 3:
        detail = f"This benchmark pairs up three catalogue domains, and {len(found)} are loaded."
        raise NextactError("invalid_task", detail)
    return [f"{one.name}+{other.name}" for one, other in combinations(found, 2)]


class Experiments:
    """The jobs behind both figures. A run that both need is one job, so they share its result."""

    def __init__(self, settings: BenchmarkSettings, folders: Sequence[Path]) -> None:
        domains = load_domains(folders)
        self.settings = settings
        self.pairs = pairs_of(domains)
        for rate in settings.ser:
            read_task(self.pairs[0], domains, rate)
        # What results depend on, beside the code and their jobs' arguments.
        self.versions = [domain.contents() for domain in domains.values()]
        self._shared = {
            "folders": [str(folder.resolve()) for folder in folders],
            "given": settings.model_dump(exclude={"seed", "seeds", "ser"}),
        }

    def comparison_jobs(self) -> Iterator[Job]:
        """List figure 3's jobs. Each has one seed, so that adding seeds reruns nothing."""
        for seed, task, ser in product(self.settings.seed_range, self.pairs, self.settings.ser):
            for system in (COMNET, HDQN):
                yield self._job(learn, Run(system, task, ser, seed))
            for system in (TUNED, RULES, ORACLE):
                yield self._job(score_rules, Run(system, task, ser, seed))

    def fresh_jobs(self) -> Iterator[Job]:
        for seed, task in product(self.settings.seed_range, self.pairs):
            yield self._job(learn, Run(COMNET, task, TRANSFER_RATE, seed))

    def transfer_jobs(self, fresh: Mapping[str, Any]) -> Iterator[Job]:
        source, *targets = self.pairs
        for seed, task in product(self.settings.seed_range, targets):
            weights = fresh[Run(COMNET, source, TRANSFER_RATE, seed).name]["weights"]
            yield self._job(learn, Run(TRANSFERRED, task, TRANSFER_RATE, seed), weights=weights)

    def _job(self, function: Any, run: Run, **more: str) -> Job:
        return Job(run.name, function, self._shared | {"run": run} | more)


def plan(
    folders: Sequence[Path], config: Path | None, quick: bool, **flags: int | None
) -> Experiments:
    """Read the settings. Flags win over `quick`, which wins over the `config` file."""
    given = {name: value for name, value in flags.items() if value is not None}
    settings = read_settings(BenchmarkSettings, config, QUICK | given if quick else given)
    return Experiments(settings, folders)


def learn(folders: list[str], given: dict[str, Any], run: Run, weights: str | None = None) -> Any:
    """Train one policy, and return its curve of [dialogues, success, reward] and final scores.

    The final scores are of the last weights: no checkpoint is picked by its score.
    """
    settings, domains = BenchmarkSettings(**given), load_domains(folders)
    trainee = _trainee(settings, domains, run, weights)
    (task,) = trainee.tasks

    def test(policy: Policy) -> dict[str, float]:
        system = LocalSystem(policy, domains)
        return score_task(system, task, settings.test_dialogues, run.seed).figures()

    result: dict[str, Any] = {"curve": [], "cpu_seconds": 0.0}
    if weights:
        result["before"] = test(trainee.policy)
    for point in [*range(0, settings.dialogues, settings.curve_every), settings.dialogues]:
        result["cpu_seconds"] += trainee.train_until(point)
        first = len(result["curve"]) * settings.curve_dialogues
        numbers = range(first, first + settings.curve_dialogues)
        episodes = episodes_of([task], numbers, run.seed, "selection")
        score = Score.of(LocalSystem(trainee.policy, domains).played(episodes))
        result["curve"].append([point, score.success, score.reward])
    result["final"] = test(trainee.policy)
    if run.system == COMNET:
        result[RULES_ON_TOP] = test(FixedTop(RulePolicy(), trainee.policy))
        saved = safetensors.torch.save(trainee.network.state_dict())
        result["weights"] = base64.b64encode(saved).decode()
    return result


def _trainee(
    settings: BenchmarkSettings, domains: Domains, run: Run, weights: str | None
) -> HierarchicalDQN:
    own = {"task": (run.task,), "ser": (run.ser,), "seed": run.seed}
    own |= {"dialogues": settings.dialogues, "init": None, "generated": 0}
    if run.system == HDQN:
        return FlatDQN(settings.hdqn.model_copy(update=own), domains)
    start = safetensors.torch.load(base64.b64decode(weights)) if weights else None
    return HierarchicalDQN(settings.comnet.model_copy(update=own), domains, start)


class FixedTop(Policy):
    """A policy in which hand-written rules choose the subtask, and a learned policy the action."""

    version = "fixed-top"

    def __init__(self, rules: Policy, learned: Policy) -> None:
        self._rules, self._learned, self.actions = rules, learned, learned.actions

    def choose_subtasks(self, situations: Sequence[Situation]) -> Sequence[Choice]:
        return self._rules.choose_subtasks(situations)

    def choose_actions(self, situations: Sequence[Situation]) -> Sequence[Choice]:
        return self._learned.choose_actions(situations)


def score_rules(folders: list[str], given: dict[str, Any], run: Run) -> Any:
    domains = load_domains(folders)
    # Like PyDial's, the reference rules never give up. Handing off would cost them up to a point.
    policy = HAND_WRITTEN[TUNED] if run.system == TUNED else RulePolicy(hands_off=False)
    system = LocalSystem(policy, domains, tell_subtask=run.system == ORACLE)
    task = read_task(run.task, domains, run.ser)
    dialogues = BenchmarkSettings(**given).test_dialogues
    return {"final": score_task(system, task, dialogues, run.seed).figures()}
