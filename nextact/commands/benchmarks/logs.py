"""`nextact benchmark logs`."""

from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from statistics import mean, stdev
from typing import Annotated, Any

import typer

from nextact.commands.benchmarks.sweeping import Out, Workers, sweep
from nextact.commands.common import AsJson, Dialogues, markdown_table, print_json

_TUNED_FOR = ("impatient", "varied")

Rows = Iterator[list[str]]


class Part(StrEnum):
    fit = "fit"
    tune = "tune"
    costs = "costs"


def logs(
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
    cost_rounds: Annotated[int, typer.Option(min=1, max=1000, help="For the CPU figure.")] = 15,
    workers: Workers = None,
    out: Out = Path("benchmarks/logs"),
    as_json: AsJson = False,
) -> None:
    """Fit profiles to hidden users and real callers, fine-tune on them, and time the log."""
    from nextact.benchmarks import fitting, log_costs, real_callers
    from nextact.benchmarks.hidden_users import SETTINGS
    from nextact.benchmarks.sweep import Job
    from nextact.models.policies import DEFAULT_POLICY, find_policy

    def run(jobs: list[Job]) -> dict[str, Any]:
        found = sweep(jobs, out, find_policy(DEFAULT_POLICY).version, workers, None)
        return {job.name: found[job.name] for job in jobs}

    parts, result = only or list(Part), dict[str, Any]()
    size = {"dialogues": dialogues}
    names = SETTINGS if Part.fit in parts else _TUNED_FOR if Part.tune in parts else ()
    fits = run(
        [Job(n, fitting.recover, {"setting": n, "calls": calls, "seed": 0} | size) for n in names]
    )
    if Part.fit in parts:
        result["fit"] = fits
    if shared:
        result |= run([Job("callers", real_callers.calibrate, {"shared": str(shared)})])
    for name in _TUNED_FOR if Part.tune in parts else ():
        given = {"setting": name, "profile": fits[name]["profile"]} | size
        runs = [{"seed": n} | ({"dialogues": training} if training else {}) for n in range(seeds)]
        jobs = [Job(f"{name}-{s['seed']}", fitting.tune, given | {"settings": s}) for s in runs]
        before, *tuned = run([Job(f"{name}-untuned", fitting.untuned, given), *jobs]).values()
        result.setdefault("tune", {})[name] = before | {"tuned": tuned}
    if Part.costs in parts:
        result["costs"] = log_costs.cost_of_writing(cost_rounds)
        result["costs"]["report"] = log_costs.cost_of_reporting(turns)
    if as_json:
        return print_json(result)
    tables = {"fit": _fit_rows, "callers": _caller_rows, "tune": _tune_rows, "costs": _cost_rows}
    return typer.echo("\n\n".join(markdown_table([*tables[k](own)]) for k, own in result.items()))


def _fit_rows(fits: dict[str, Any]) -> Rows:
    from nextact.benchmarks.fitting import PREDICTED
    from nextact.benchmarks.hidden_users import SETTINGS

    success = (f"`{name}`: success, predicted" for name in PREDICTED)
    yield ["Hidden users", "Error rate, fitted", *success, "CPU of the fit"]
    for name, fit in fits.items():
        pairs = [(SETTINGS[name].error_rate, fit["profile"]["error_rate"])]
        pairs += [fit["success"][policy] for policy in PREDICTED]
        cells = (f"{true:.1%}, {found:.1%}" for true, found in pairs)
        yield [SETTINGS[name].title, *cells, f"{fit['seconds']:.0f} s"]


def _caller_rows(callers: dict[str, Any]) -> Rows:
    yield ["Calibration error on DSTC2's `dev`", "As reported", "Calibrated", "Change"]
    for title, (before, after) in callers["errors"].items():
        yield [title, f"{before:.3f}", f"{after:.3f}", f"{after / before - 1:+.0%}"]


def _tune_rows(settings: dict[str, Any]) -> Rows:
    from nextact.benchmarks.hidden_users import SETTINGS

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
