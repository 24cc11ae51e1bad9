"""`nextact benchmark`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nextact.commands.common import (
    AsJson,
    Dialogues,
    DomainFolders,
    Seed,
    markdown_table,
    needing_train_extra,
    print_json,
    progress_bar,
)

if TYPE_CHECKING:
    from nextact.simulator.calibration import Cell

app = typer.Typer(help="Reproduce a published table.", no_args_is_help=True)

_COLUMNS = {
    "Rules: success": ".1%",
    "Rules: turns": ".2f",
    "Random: success": ".1%",
    "Top guess wrong": ".3f",
    "Confidence if right": ".3f",
    "Confidence if wrong": ".3f",
}


@app.command()
def simulator(
    domains: DomainFolders = None,
    dialogues: Dialogues = 2000,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Measure this simulator beside PyDial's, on PyDial's three domains."""
    from nextact.dialogue.loading import load_domains
    from nextact.simulator.calibration import PYDIAL, calibrate

    measured = calibrate(load_domains(domains or ()), dialogues, seed)
    with progress_bar() as bar:
        row = bar.add_task("Measuring", note="")
        cells = list(bar.track(measured, total=len(PYDIAL), task_id=row))
    if as_json:
        print_json({"dialogues": dialogues, "seed": seed, "cells": list(map(_as_dict, cells))})
    else:
        _print_table(cells)


@app.command()
def embedding(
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
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A TOML file of settings.")
    ] = None,
    workers: Annotated[int | None, typer.Option(min=1, show_default="every core")] = None,
    out: Annotated[Path, typer.Option(metavar="DIR")] = Path("benchmarks/embedding"),
    as_json: AsJson = False,
) -> None:
    """Tables 2 to 4 of Mendez et al. (2019), and learning curves. A rerun skips finished runs."""
    with needing_train_extra():
        from nextact.training.embedding_benchmark import BenchmarkSettings, jobs, versions
        from nextact.training.embedding_report import Report
        from nextact.training.settings import read_settings
        from nextact.training.sweep import run_jobs

    settings = read_settings(BenchmarkSettings, config, {"seeds": seeds, "dialogues": dialogues})
    planned = list(jobs(settings, corpus, out))
    finished = run_jobs(planned, out / "runs", versions(settings), workers)
    with progress_bar() as bar:
        row = bar.add_task("Running", note="")
        report = Report(dict(bar.track(finished, total=len(planned), task_id=row)), settings)
    tables = [f"{title}\n\n{markdown_table(rows)}" for title, rows in report.tables()]
    text = "\n\n".join(
        [*tables, "± is the standard error over seeds. The paper's figures are in brackets."]
    )
    (out / "tables.md").write_text(f"{text}\n", encoding="utf-8")
    (out / "results.json").write_text(json.dumps(report.summary()))
    report.draw(out / "curves.png")
    if as_json:
        print_json(report.summary())
    else:
        typer.echo(f"{text}\nThese tables, results.json and curves.png are in {out}.")


def _as_dict(cell: "Cell") -> dict[str, object]:
    figures = {"nextact": cell.ours._asdict(), "pydial": cell.pydial._asdict()}
    return {"domain": cell.domain, "ser": cell.error_rate, **figures, "off": cell.off}


def _print_table(cells: Sequence["Cell"]) -> None:
    rows = [["Domain", "Error", *_COLUMNS]]
    for cell in cells:
        pairs = zip(cell.ours, cell.pydial, _COLUMNS.values(), strict=True)
        figures = [f"{a:{form}} ({b:{form}})" if a and b else "-" for a, b, form in pairs]
        rows.append([cell.domain, f"{cell.error_rate:.0%}", *figures])
    typer.echo(markdown_table(rows))
    off = [f"{c.domain} at {c.error_rate:.0%}: {', '.join(c.off)}" for c in cells if c.off]
    typer.echo(f"\nPyDial's figures are in brackets. Out of tolerance: {'; '.join(off) or 'none'}.")
