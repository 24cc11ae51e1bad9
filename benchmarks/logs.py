"""Learning from logs: fitting profiles, fine-tuning on them, and the log's cost."""

from collections.abc import Iterator
from enum import StrEnum
from functools import partial
from pathlib import Path
from statistics import mean, stdev
from typing import Annotated, Any

import typer

from nextact.benchmarks import fitting, log_costs, real_callers
from nextact.benchmarks.hidden_users import SETTINGS
from nextact.benchmarks.reporting import Report, markdown
from nextact.benchmarks.sweep import Job, Sweep
from nextact.models.comnet.serving import COMNET
from nextact.models.policies import find_policy
from nextact.options import CostRounds, Dialogues, Out, Workers

_TUNED_FOR = ("impatient", "varied")

Rows = Iterator[list[str]]


class Part(StrEnum):
    fit = "fit"
    tune = "tune"
    costs = "costs"


def run(
    only: Annotated[list[Part] | None, typer.Option(help="May be repeated.")] = None,
    shared: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="With dstc2/ and pydial/domains/, for real callers."),
    ] = None,
    calls: Annotated[int, typer.Option(min=100, help="In each hidden simulator's log.")] = 2000,
    dialogues: Dialogues = 2000,
    seeds: Annotated[int, typer.Option(min=1, help="Fine-tuning runs on each profile.")] = 5,
    training: Annotated[int | None, typer.Option(min=1, help="Dialogues in each run.")] = None,
    turns: Annotated[int, typer.Option(min=1, help="In the log that is reported on.")] = 1_000_000,
    cost_rounds: CostRounds = 15,
    workers: Workers = None,
    out: Out = Path("benchmarks/logs"),
) -> Report:
    parts, sweep = only or list(Part), Sweep(out, workers)
    results = partial(sweep.run, versions=find_policy(COMNET).version)
    result: dict[str, Any] = {}
    size = {"dialogues": dialogues}
    names = SETTINGS if "fit" in parts else _TUNED_FOR if "tune" in parts else ()
    fits = results(
        [Job(n, fitting.recover, {"setting": n, "calls": calls, "seed": 0} | size) for n in names]
    )
    if "fit" in parts:
        result["fit"] = fits
    if shared:
        result |= results([Job("callers", real_callers.calibrate, {"shared": str(shared)})])
    for name in _TUNED_FOR if "tune" in parts else ():
        given = {"setting": name, "profile": fits[name]["profile"]} | size
        runs = [{"seed": n} | ({"dialogues": training} if training else {}) for n in range(seeds)]
        jobs = [Job(f"{name}-{s['seed']}", fitting.tune, given | {"settings": s}) for s in runs]
        before, *tuned = results([Job(f"{name}-untuned", fitting.untuned, given), *jobs]).values()
        result.setdefault("tune", {})[name] = before | {"tuned": tuned}
    if "costs" in parts:
        result["costs"] = log_costs.cost_of_writing(cost_rounds)
        result["costs"]["report"] = log_costs.cost_of_reporting(turns)
    tables = {"fit": _fit_rows, "callers": _caller_rows, "tune": _tune_rows, "costs": _cost_rows}
    return Report(result, "\n\n".join(markdown(tables[name](own)) for name, own in result.items()))


def _fit_rows(fits: dict[str, Any]) -> Rows:
    success = (f"`{name}`: success, predicted" for name in fitting.PREDICTED)
    yield ["Hidden users", "Error rate, fitted", *success, "CPU of the fit"]
    for name, fit in fits.items():
        pairs = [(SETTINGS[name].error_rate, fit["profile"]["error_rate"])]
        pairs += [fit["success"][policy] for policy in fitting.PREDICTED]
        cells = (f"{true:.1%}, {found:.1%}" for true, found in pairs)
        yield [SETTINGS[name].title, *cells, f"{fit['seconds']:.0f} s"]


def _caller_rows(callers: dict[str, Any]) -> Rows:
    yield ["Calibration error on DSTC2's `dev`", "As reported", "Calibrated", "Change"]
    for title, (before, after) in callers["errors"].items():
        yield [title, f"{before:.3f}", f"{after:.3f}", f"{after / before - 1:+.0%}"]


def _tune_rows(settings: dict[str, Any]) -> Rows:
    yield ["Hidden users", "Policy", "Success", "Turns", "Failures, against `comnet`", "CPU"]
    for name, own in settings.items():
        rows = {
            "`rules-tuned`": [own["rules-tuned"]],
            "`comnet`": [own["comnet"]],
            "`comnet`, calibrated only": [own["calibrated"]],
            "Fine-tuned": own["tuned"],
        }
        failures = 1 - own["comnet"]["success"]
        for title, runs in rows.items():
            success = [run["success"] for run in runs]
            spread = f" ± {100 * stdev(success) / len(runs) ** 0.5:.1f}" if len(runs) > 1 else ""
            yield [
                SETTINGS[name].title if title == "`rules-tuned`" else "",
                title,
                f"{mean(success):.1%}{spread}",
                f"{mean(run['turns'] for run in runs):.1f}",
                f"{(1 - mean(success)) / failures - 1:+.0%}" if failures else "",
                f"{mean(run['seconds'] for run in runs):.0f} s" if "seconds" in runs[0] else "",
            ]


def _cost_rows(costs: dict[str, Any]) -> Rows:
    yield ["The decision log", "Measured"]
    for kind in ("search", "booking"):
        cell = "{without_us:.0f}; {with_us:.0f} µs; {added:+.0%}".format(**costs[kind])
        yield [f"CPU of a {kind}'s turn: without; with; the median difference", cell]
    yield [
        "`logs report` on {turns:,} turns ({log_mb:,.0f} MB)".format(**costs["report"]),
        "{seconds:.0f} s; {cpu_seconds:.0f} s of CPU; {memory_mb:.0f} MB".format(**costs["report"]),
    ]
