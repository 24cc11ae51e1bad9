"""The embedding benchmark's results as the paper's tables, and as learning curves."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

import numpy as np
import typer
from matplotlib.figure import Figure

from nextact.benchmarks import embedding_paper as paper
from nextact.benchmarks.embedding import BASELINES, METRICS, BenchmarkSettings, jobs, versions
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
from nextact.models.features import Doubles
from nextact.options import Config, Out, Ray, Workers
from nextact.training.settings import read_settings

REGIMES = ("alone", "multi-task", "transfer")
_ROWS = [*paper.DOMAINS, "mean"]


def run(
    seeds: Annotated[int | None, typer.Option(show_default="5")] = None,
    dialogues: Annotated[
        int | None, typer.Option(help="In each domain.", show_default="10000")
    ] = None,
    corpus: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", exists=True, file_okay=False, help="SimDial files for table 2."
        ),
    ] = None,
    config: Config = None,
    workers: Workers = None,
    ray: Ray = None,
    out: Out = Path("benchmarks/embedding"),
) -> Report:
    sweep = Sweep(out, workers, ray)
    settings = read_settings(BenchmarkSettings, config, {"seeds": seeds, "dialogues": dialogues})
    results = sweep.run(jobs(settings, corpus, out), versions(settings, corpus))
    note = "The paper's figures are in brackets."
    return publish(EmbeddingReport(results, settings), out / "embedding", note)


class EmbeddingReport:
    def __init__(self, results: Mapping[str, Any], settings: BenchmarkSettings) -> None:
        self._settings = settings
        self._tracker = results["tracker"]
        seeds = settings.seed_range

        def curve(regime: str, domain: str, seed: int) -> Any:
            job = f"{regime}-{seed}" if regime == "multi-task" else f"{regime}-{domain}-{seed}"
            return results[job]["curves"][domain]

        self._points = [int(point[0]) for point in curve("alone", paper.DOMAINS[0], seeds[0])]
        as_reported = np.array([100, 1, 100])
        # [seed, domain, point, metric] and [seed, domain, metric]
        self._curves = {
            regime: np.array([[curve(regime, d, s) for d in paper.DOMAINS] for s in seeds])[..., 1:]
            * as_reported
            for regime in REGIMES
        }
        self._baselines = {
            name: np.array(
                [[results[f"baselines-{s}"][name][d] for d in paper.DOMAINS] for s in seeds]
            )
            * as_reported
            for name in BASELINES
        }
        self._cpu_seconds = fmean(results[f"multi-task-{seed}"]["cpu_seconds"] for seed in seeds)

    def summary(self) -> dict[str, Any]:
        """Every figure is [mean, standard error] over seeds. Success is in percent."""
        tables = {metric: self._table(index) for index, metric in enumerate(METRICS)}
        return {
            "settings": self._settings.model_dump(),
            "tracker": self._tracker,
            "multi_task_cpu_seconds": self._cpu_seconds,
            **tables,
        }

    def _table(self, metric: int) -> dict[str, dict[str, dict[str, list[float | None]]]]:
        early, final = (self._points.index(point) for point in self._settings.table_points)
        columns = {name: {"final": own[..., metric]} for name, own in self._baselines.items()}
        for regime, curves in self._curves.items():
            own = curves[..., metric]
            passing = self._dialogues_to_pass(own, metric)
            columns[regime] = {
                "early": own[..., early],
                "passing": passing,
                "final": own[..., final],
            }
        return {
            row: {
                system: {name: mean_and_error(_with_mean(v)[:, index]) for name, v in own.items()}
                for system, own in columns.items()
            }
            for index, row in enumerate(_ROWS)
        }

    def _dialogues_to_pass(self, curves: Doubles, metric: int) -> Doubles:
        """The first point from which a run stays ahead of the rules' mean; NaN if there is none."""
        rules = self._baselines["rules"][..., metric].mean(axis=0)[:, None]
        ahead = curves < rules if METRICS[metric] == "turns" else curves > rules
        stays_ahead = np.logical_and.accumulate(ahead[..., ::-1], axis=-1)[..., ::-1]
        return np.where(ahead[..., -1], np.array(self._points)[stays_ahead.argmax(-1)], np.nan)

    def tables(self) -> Iterator[Table]:
        ours = {name: 100 * share for name, share in self._tracker["accuracy"].items()}
        theirs = paper.JOINT_ACCURACY | {"mean": fmean(paper.JOINT_ACCURACY.values())}
        ours |= {"mean": fmean(ours.values())} if ours else {}
        cells = [
            f"{v:.1f}" + (f" ({theirs[k]:.1f})" if k in theirs else "") for k, v in ours.items()
        ]
        yield (
            f"Table 2: the tracker's joint accuracy in %, on {self._tracker['data']}",
            [list(ours), cells],
        )
        summary = self.summary()
        yield "Table 3: success in %", self._rows(summary["success"], "success", digits=1)
        yield "Table 4: turns", self._rows(summary["turns"], "turns", digits=2)
        yield "Strict success in %: the row meets every final wish", self._strict_rows(summary)

    def _strict_rows(self, summary: Mapping[str, Any]) -> list[list[str]]:
        systems = [*BASELINES, *REGIMES]
        table = summary["strict_success"]
        body = [[row, *(cell(table[row][each]["final"]) for each in systems)] for row in _ROWS]
        return [["Domain", *systems], *body]

    def _rows(self, table: Mapping[str, Any], metric: str, digits: int) -> list[list[str]]:
        early, final = self._settings.table_points
        rows = [
            ["Domain", "System", f"At {early:,}", "Dialogues to pass the rules", f"At {final:,}"]
        ]
        for index, row in enumerate(_ROWS):
            for name in BASELINES:
                theirs = paper.RULES[metric][index] if name == "rules" else None
                rows.append([row, name, "", "", _cell(table[row][name]["final"], digits, theirs)])
            for regime in REGIMES:
                figures = table[row][regime].values()
                columns = zip(
                    figures, (digits, 0, digits), paper.LEARNERS[metric][regime][index], strict=True
                )
                rows.append([row, regime, *(_cell(*column) for column in columns)])
        return rows

    def draw(self, path: Path) -> None:
        figure = Figure(figsize=(12, 6.4), layout="constrained")
        panels = figure.subplots(2, 3, sharex=True, sharey=True).flatten()
        for index, (axes, domain) in enumerate(zip(panels, paper.DOMAINS, strict=True)):
            for regime, curves in self._curves.items():
                draw_band(axes, self._points, curves[:, index, :, 0], regime)
            for (name, own), style in zip(self._baselines.items(), ("--", ":"), strict=True):
                axes.axhline(own[:, index, 0].mean(), color="grey", linestyle=style, label=name)
            axes.set(title=domain, xscale="log")
        save_curves(figure, path, across="training dialogues in the domain")


def _with_mean(by_domain: Doubles) -> Doubles:
    return np.column_stack([by_domain, by_domain.mean(axis=1)])


def _cell(figure: Sequence[float | None], digits: int, theirs: float | None) -> str:
    return cell(figure, digits) + ("" if theirs is None else f" ({theirs:,})")
