"""The results of ComNet's experiments, as tables and as the paper's figures 3 and 4."""

from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from matplotlib.figure import Figure

from nextact.benchmarks.comnet import (
    RULES_ON_TOP,
    TRANSFER_RATE,
    TRANSFERRED,
    Experiments,
    Run,
    plan,
)
from nextact.benchmarks.paper_reports import (
    Table,
    cell,
    draw_band,
    mean_and_error,
    publish,
    save_curves,
)
from nextact.benchmarks.reporting import Report
from nextact.benchmarks.sweep import Sweep
from nextact.models.comnet.serving import COMNET, HDQN
from nextact.models.features import Doubles
from nextact.models.policies import ORACLE, RULES, TUNED
from nextact.options import Config, DomainFolders, Out, Ray, Workers

_LABELS = {
    COMNET: "ComNet",
    HDQN: "MLP hierarchy",
    RULES_ON_TOP: "ComNet under the rules' subtask",
    TUNED: "`rules-tuned`",
    RULES: "`rules`",
    ORACLE: "`rules-oracle`",
}
_LEVELS = ((TUNED, "black", "-."), (RULES, "grey", ":"), (ORACLE, "grey", "--"))
_MEAN = "mean"
_NEARLY_FINAL = 0.9


def run(
    context: typer.Context,
    domains: DomainFolders = None,
    seeds: Annotated[int | None, typer.Option(show_default="3")] = None,
    dialogues: Annotated[int | None, typer.Option(help="In a run.", show_default="6000")] = None,
    quick: Annotated[bool, typer.Option("--quick", help="One seed, 800 dialogues a run.")] = False,
    config: Config = None,
    workers: Workers = None,
    ray: Ray = None,
    out: Out = Path("benchmarks/comnet"),
) -> Report:
    """Both figures have the same options, and share the runs that both need."""
    experiments = plan(domains or (), config, quick, seeds=seeds, dialogues=dialogues)
    sweep, versions = Sweep(out, workers, ray), experiments.versions
    if context.info_name != "transfer":
        results = sweep.run(experiments.comparison_jobs(), versions)
        return publish(ComparisonReport(results, experiments), out / "comnet")
    results = sweep.run(experiments.fresh_jobs(), versions)
    results |= sweep.run(experiments.transfer_jobs(results), versions)
    return publish(TransferReport(results, experiments), out / "transfer")


class _Results:
    """The jobs' results as arrays over seeds. Success is in percent, and `mean` is a task too."""

    def __init__(self, results: Mapping[str, Any], experiments: Experiments) -> None:
        self._results = results
        self.settings = experiments.settings
        self.pairs = experiments.pairs
        any_curve = next(result["curve"] for result in results.values() if "curve" in result)
        self.points: list[int] = [point[0] for point in any_curve]

    def scores(self, system: str, task: str, ser: float, figure: str = "success") -> Doubles:
        job, part = (COMNET, system) if system == RULES_ON_TOP else (system, "final")
        return self.part(job, task, ser, part, figure) * (100 if figure == "success" else 1)

    def curves(self, system: str, task: str, ser: float) -> Doubles:
        return 100 * self.part(system, task, ser, "curve")[..., 1]

    def area(self, system: str, task: str, ser: float) -> Doubles:
        """The area under the learning curve, scaled to be the mean success over the run."""
        area = np.trapezoid(self.curves(system, task, ser), self.points)
        return np.asarray(area, np.float64) / self.points[-1]

    def nearly_final_at(self, system: str, task: str, ser: float) -> int | None:
        goal = _NEARLY_FINAL * self.scores(system, task, ser).mean()
        mean = self.curves(system, task, ser).mean(axis=0)
        return next(
            (p for p, success in zip(self.points, mean, strict=True) if success >= goal), None
        )

    def part(self, system: str, task: str, ser: float, *keys: str) -> Doubles:
        if task == _MEAN:
            return np.asarray(np.mean([self.part(system, p, ser, *keys) for p in self.pairs], 0))
        found = [self._results[Run(system, task, ser, s).name] for s in self.settings.seed_range]
        for key in keys:
            found = [each[key] for each in found]
        return np.array(found, np.float64)


class ComparisonReport(_Results):
    """Figure 3."""

    def summary(self) -> dict[str, Any]:
        """A pair of numbers is a mean and its standard error over seeds. Success is in percent."""
        settings = product(self.settings.ser, [*self.pairs, _MEAN])
        rows = [self._row(task, ser) for ser, task in settings]
        return {"settings": self.settings.model_dump(), "points": self.points, "rows": rows}

    def _row(self, task: str, ser: float) -> dict[str, Any]:
        row: dict[str, Any] = {"task": task, "ser": ser}
        for system in _LABELS:
            row[system] = {
                figure: mean_and_error(self.scores(system, task, ser, figure))
                for figure in ("success", "reward", "turns")
            } | {"success_by_seed": self.scores(system, task, ser).tolist()}
        for system in (COMNET, HDQN):
            row[system] |= {
                "area": mean_and_error(self.area(system, task, ser)),
                "nearly_final_at": self.nearly_final_at(system, task, ser),
                "cpu_seconds": self.part(system, task, ser, "cpu_seconds").mean(),
                "curves": self.curves(system, task, ser).tolist(),
            }
        return row

    def tables(self) -> Iterator[Table]:
        rows = [([row["task"], f"{row['ser']:.0%}"], row) for row in self.summary()["rows"]]
        header = ["Task", "Error", *_LABELS.values()]
        for figure, title in (("success", "Final success in %"), ("reward", "Final reward")):
            body = [[*key, *(cell(row[s][figure]) for s in _LABELS)] for key, row in rows]
            yield title, [header, *body]
        header = ["Task", "Error", "ComNet: area", "MLP: area"]
        header += ["ComNet: dialogues to 90% of final", "ComNet: worst seed's final"]
        body = [
            [
                *key,
                cell(row[COMNET]["area"]),
                cell(row[HDQN]["area"]),
                cell([row[COMNET]["nearly_final_at"], None], digits=0),
                f"{min(row[COMNET]['success_by_seed']):.1f}",
            ]
            for key, row in rows
        ]
        yield "Learning: the area under the curve is the mean success over a run", [header, *body]

    def draw(self, path: Path) -> None:
        rates = self.settings.ser
        figure = Figure(figsize=(12, 0.6 + 2.6 * len(rates)), layout="constrained")
        panels = figure.subplots(len(rates), 3, sharex=True, sharey=True, squeeze=False)
        for axes, (ser, task) in zip(panels.flat, product(rates, self.pairs), strict=True):
            for system in (COMNET, HDQN):
                draw_band(axes, self.points, self.curves(system, task, ser), _LABELS[system])
            for system, colour, style in _LEVELS:
                level = self.scores(system, task, ser).mean()
                axes.axhline(level, color=colour, linestyle=style, label=system)
            axes.set_title(f"{task}, {ser:.0%} error", fontsize=11, parse_math=False)
        save_curves(figure, path)


class TransferReport(_Results):
    """Figure 4."""

    def summary(self) -> dict[str, Any]:
        """A pair of numbers is a mean and its standard error over seeds. Success is in percent."""
        source, *targets = self.pairs
        return {
            "settings": self.settings.model_dump(exclude={"ser", "hdqn"}),
            "source": source,
            "ser": TRANSFER_RATE,
            "points": self.points,
            "rows": [self._row(task) for task in targets],
        }

    def _row(self, task: str) -> dict[str, Any]:
        before = 100 * self.part(TRANSFERRED, task, TRANSFER_RATE, "before", "success")
        row: dict[str, Any] = {"task": task, "before": mean_and_error(before)}
        for name, system in (("transferred", TRANSFERRED), ("fresh", COMNET)):
            row[name] = {
                "success": mean_and_error(self.scores(system, task, TRANSFER_RATE)),
                "area": mean_and_error(self.area(system, task, TRANSFER_RATE)),
                "curves": self.curves(system, task, TRANSFER_RATE).tolist(),
            }
        return row

    def tables(self) -> Iterator[Table]:
        columns = list(product(("success", "area"), ("transferred", "fresh")))
        header = ["Task", "Transferred, before training", "Transferred: final", "Fresh: final"]
        header += ["Transferred: area", "Fresh: area"]
        body = [
            [row["task"], cell(row["before"]), *(cell(row[who][what]) for what, who in columns)]
            for row in self.summary()["rows"]
        ]
        title = f"Success in % at {TRANSFER_RATE:.0%} error, after training on {self.pairs[0]}"
        yield title, [header, *body]

    def draw(self, path: Path) -> None:
        figure = Figure(figsize=(9, 3.4), layout="constrained")
        for axes, task in zip(figure.subplots(1, 2, sharey=True), self.pairs[1:], strict=True):
            for label, system in (("transferred", TRANSFERRED), ("fresh", COMNET)):
                draw_band(axes, self.points, self.curves(system, task, TRANSFER_RATE), label)
            axes.set_title(task, fontsize=11, parse_math=False)
        save_curves(figure, path)
