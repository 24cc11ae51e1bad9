"""A policy beside the hand-written ones, on the same goals, in domains that it never saw."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any, NamedTuple

import typer

from nextact.benchmarks.reporting import Report, markdown
from nextact.benchmarks.sweep import Job, Sweep
from nextact.dialogue.domain.folders import BUILTIN_FOLDER, load_domains
from nextact.importer.importer import import_table
from nextact.models.policies import (
    EAGER,
    RULE_BASELINES,
    RULES,
    TUNED,
    find_checkpoint,
    load_policy,
)
from nextact.options import USUAL_RATES, DomainFolders, Out, PolicyName, Ray, Seed, Workers
from nextact.simulator.evaluation import LocalSystem, Score, margin_of, play_task
from nextact.simulator.task import BENCHMARK, Conditions, read_task, task_domains

_VARIED = Conditions("varied")
_ONE_BEST = Conditions("varied", "one-best")
_BASELINES = (TUNED, EAGER, RULES)
# The field that holds each baseline's margin.
_MARGINS = {RULES: "margin", TUNED: "tuned_margin"}

Tables = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="FILE", help="Imported with no options, for varied users. May be repeated."
    ),
]


class Comparison(NamedTuple):
    """Tasks that are reported together, with their mean."""

    tasks: Sequence[str]
    error_rate: float
    conditions: Conditions
    dialogues: int

    def job_name(self, task: str) -> str:
        return f"{task}-{self.error_rate}-{self.conditions.users}-{self.conditions.frontend}"


def run(
    domains: DomainFolders = None,
    table: Tables = None,
    policy: PolicyName = "comnet",
    dialogues: Annotated[
        int, typer.Option(min=2, help="In a cell with benchmark users. Other cells get fewer.")
    ] = 2000,
    seed: Seed = 0,
    workers: Workers = None,
    ray: Ray = None,
    out: Out = Path("benchmarks/generalist"),
) -> Report:
    """Benchmark users play the folders' domains, and varied users play the tables."""
    folders, given, imported = _gather(domains or [BUILTIN_FOLDER], table or (), out)
    planned = comparisons(given, imported or given, dialogues)
    return _report(planned, folders, policy, seed, Sweep(out, workers, ray))


def run_wishes(
    domains: DomainFolders = None,
    table: Tables = None,
    policy: PolicyName = "comnet",
    dialogues: Annotated[int, typer.Option(min=2, help="In a cell.")] = 600,
    seed: Seed = 0,
    workers: Workers = None,
    ray: Ray = None,
    out: Out = Path("benchmarks/wishes"),
) -> Report:
    """Varied users play everything, the built-in domains too, at three error rates."""
    distinct = dict.fromkeys(path.resolve() for path in (*(domains or ()), BUILTIN_FOLDER))
    folders, given, imported = _gather(list(distinct), table or (), out)
    planned = [Comparison(given + imported, rate, _VARIED, dialogues) for rate in USUAL_RATES]
    return _report(planned, folders, policy, seed, Sweep(out, workers, ray))


def _gather(
    folders: Sequence[Path], tables: Sequence[Path], out: Path
) -> tuple[Sequence[Path], list[str], list[str]]:
    """Every folder to load, the names of the given domains, and those of the imported ones."""
    own = out / "domains"
    given = [domain.name for domain in task_domains(None, load_domains(folders))]
    imported = [import_table(file, own, overwrite=True).name for file in tables]
    return [*folders, own] if imported else folders, given, imported


def _report(
    planned: Sequence[Comparison], folders: Sequence[Path], policy: str, seed: int, sweep: Sweep
) -> Report:
    catalogues = [domain.contents() for domain in load_domains(folders).values()]
    versions = [find_checkpoint(policy).version, catalogues]
    rows = list(rows_of(planned, sweep.run(jobs(planned, folders, policy, seed), versions)))
    baselines = [f"`{name}`" for name in _BASELINES]
    header = ["Task", "Users", "Error", "Success", *baselines]
    header += ["Gain over `rules-tuned`, with 95% interval", "Reward", *baselines]
    text = markdown([header, *map(_comparison_cells, rows)])
    return Report({"policy": policy, "seed": seed, "rows": rows}, text)


def _comparison_cells(row: dict[str, Any]) -> list[str]:
    ours, tuned, *_ = sides = [row[name] for name in ("policy", *_BASELINES)]
    return [
        row["task"],
        row["users"] + (", one-best" if row["frontend"] == "one-best" else ""),
        f"{row['ser']:.0%}",
        *(f"{side['success']:.1%}" for side in sides),
        f"{100 * (ours['success'] - tuned['success']):+.1f} ± {100 * row['tuned_margin']:.1f}",
        *(f"{side['reward']:.1f}" for side in sides),
    ]


def comparisons(
    benchmark: Sequence[str], tables: Sequence[str], dialogues: int
) -> list[Comparison]:
    """`benchmark` are the domains for benchmark users, and `tables` those for varied ones."""
    half, quarter = max(dialogues // 2, 2), max(dialogues // 4, 2)
    everything = list(dict.fromkeys([*benchmark, *tables]))
    wide = ["+".join(everything[:size]) for size in (3, 4) if len(everything) >= size]
    wide_tables = ["+".join(everything[-size:]) for size in (3, 4) if len(everything) >= size]
    planned = [
        *(Comparison(benchmark, rate, BENCHMARK, dialogues) for rate in USUAL_RATES),
        Comparison(tables, 0.3, _VARIED, half),
        *(Comparison(tables, rate, _ONE_BEST, half) for rate in (0.0, 0.15)),
        *(Comparison([task], 0.15, BENCHMARK, quarter) for task in wide),
        *(Comparison([task], 0.15, _VARIED, quarter) for task in wide_tables),
    ]
    return [each for each in planned if each.tasks]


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
        result[margin] = margin_of([a - b for a, b in pairs])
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
