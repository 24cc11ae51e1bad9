"""A policy beside the hand-written ones, on the same goals, in domains that it never saw."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, NamedTuple

from nextact.benchmarks.sweep import Job
from nextact.dialogue.domain.folders import load_domains
from nextact.models.policies import RULE_BASELINES, RULES, TUNED, find_checkpoint, load_policy
from nextact.simulator.evaluation import Z_95, LocalSystem, Score, play_task
from nextact.simulator.task import BENCHMARK, Conditions, read_task

_VARIED = Conditions("varied")
_ONE_BEST = Conditions("varied", "one-best")
# The field that holds each baseline's margin.
_MARGINS = {RULES: "margin", TUNED: "tuned_margin"}


class Comparison(NamedTuple):
    """Tasks that are reported together, with their mean."""

    tasks: Sequence[str]
    error_rate: float
    conditions: Conditions
    dialogues: int

    def job_name(self, task: str) -> str:
        return f"{task}-{self.error_rate}-{self.conditions.users}-{self.conditions.frontend}"


def comparisons(
    benchmark: Sequence[str], tables: Sequence[str], dialogues: int
) -> list[Comparison]:
    """`benchmark` are the domains for benchmark users, and `tables` those for varied ones."""
    half, quarter = max(dialogues // 2, 2), max(dialogues // 4, 2)
    everything = list(dict.fromkeys([*benchmark, *tables]))
    wide = ["+".join(everything[:size]) for size in (3, 4) if len(everything) >= size]
    wide_tables = ["+".join(everything[-size:]) for size in (3, 4) if len(everything) >= size]
    planned = [
        *(Comparison(benchmark, rate, BENCHMARK, dialogues) for rate in (0.0, 0.15, 0.3)),
        Comparison(tables, 0.3, _VARIED, half),
        *(Comparison(tables, rate, _ONE_BEST, half) for rate in (0.0, 0.15)),
        *(Comparison([task], 0.15, BENCHMARK, quarter) for task in wide),
        *(Comparison([task], 0.15, _VARIED, quarter) for task in wide_tables),
    ]
    return [each for each in planned if each.tasks]


def wish_comparisons(tasks: Sequence[str], dialogues: int) -> list[Comparison]:
    return [Comparison(tasks, rate, _VARIED, dialogues) for rate in (0.0, 0.15, 0.3)]


def jobs(
    planned: Sequence[Comparison], folders: Sequence[Path], policy: str, seed: int
) -> Iterator[Job]:
    shared = {
        "folders": [str(folder.resolve()) for folder in folders],
        "policy": policy,
        "seed": seed,
    }
    for comparison in planned:
        for task in comparison.tasks:
            own = comparison._asdict() | {"task_name": task}
            del own["tasks"]
            yield Job(comparison.job_name(task), compare, shared | own)


def compare(
    folders: list[str],
    policy: str,
    seed: int,
    task_name: str,
    error_rate: float,
    conditions: Conditions,
    dialogues: int,
) -> Any:
    domains = load_domains(folders)
    task = read_task(task_name, domains, error_rate, conditions)
    result: dict[str, Any] = {}
    outcomes = {}
    for name, each in {"policy": load_policy(find_checkpoint(policy)), **RULE_BASELINES}.items():
        episodes = list(play_task(LocalSystem(each, domains), task, dialogues, seed))
        result[name] = Score.of(episodes).figures()
        outcomes[name] = [episode.success for episode in episodes]
    for baseline, margin in _MARGINS.items():
        pairs = zip(outcomes["policy"], outcomes[baseline], strict=True)
        result[margin] = Z_95 * stdev(a - b for a, b in pairs) / math.sqrt(dialogues)
    return result


def rows_of(planned: Sequence[Comparison], results: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """A margin is half of the 95% interval of a difference in success, from paired dialogues."""
    for comparison in planned:
        users, frontend, *_ = comparison.conditions
        setting = {"users": users, "frontend": frontend, "ser": comparison.error_rate}
        setting["dialogues"] = comparison.dialogues
        own = [results[comparison.job_name(task)] for task in comparison.tasks]
        for task, result in zip(comparison.tasks, own, strict=True):
            yield {"task": task, **setting, **result}
        if len(own) > 1:
            means = {
                side: {figure: fmean(each[side][figure] for each in own) for figure in own[0][side]}
                for side in ("policy", *RULE_BASELINES)
            }
            margins = {
                margin: math.hypot(*(each[margin] for each in own)) / len(own)
                for margin in _MARGINS.values()
            }
            yield {"task": "mean", **setting, **means, **margins}
