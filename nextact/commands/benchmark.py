"""`nextact benchmark`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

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
    from nextact.training.sweep import Job

app = typer.Typer(help="Reproduce a table of results.", no_args_is_help=True)

Workers = Annotated[int | None, typer.Option(min=1, show_default="every core")]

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
    workers: Workers = None,
    out: Annotated[Path, typer.Option(metavar="DIR")] = Path("benchmarks/embedding"),
    as_json: AsJson = False,
) -> None:
    """Tables 2 to 4 of Mendez et al. (2019), and learning curves. A rerun skips finished runs."""
    with needing_train_extra():
        from nextact.training.embedding_benchmark import BenchmarkSettings, jobs, versions
        from nextact.training.embedding_report import Report
        from nextact.training.settings import read_settings

    settings = read_settings(BenchmarkSettings, config, {"seeds": seeds, "dialogues": dialogues})
    results = _sweep(list(jobs(settings, corpus, out)), out, versions(settings, corpus), workers)
    report = Report(results, settings)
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


@app.command()
def generalist(
    domains: DomainFolders = None,
    table: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="Imported with no options, for varied users. May be repeated."
        ),
    ] = None,
    policy: Annotated[str, typer.Option(metavar="NAME_OR_CHECKPOINT")] = "comnet",
    dialogues: Annotated[
        int, typer.Option(min=2, help="In a cell with benchmark users. Other cells get fewer.")
    ] = 2000,
    seed: Seed = 0,
    workers: Workers = None,
    out: Annotated[Path, typer.Option(metavar="DIR")] = Path("benchmarks/generalist"),
    as_json: AsJson = False,
) -> None:
    """A policy beside the rules on the same goals, in domains that it has never seen."""
    from nextact.dialogue.importing.importer import import_table
    from nextact.dialogue.loading import BUILTIN_FOLDER, load_domains
    from nextact.models.policies import find_checkpoint
    from nextact.simulator.task import task_domains
    from nextact.training.generalist_benchmark import comparisons, jobs, rows_of

    folders = domains or [BUILTIN_FOLDER]
    given = [domain.name for domain in task_domains(None, load_domains(folders))]
    imported = [import_table(file, out / "domains", overwrite=True).name for file in table or ()]
    folders = [*folders, out / "domains"] if imported else folders
    planned = comparisons(given, imported or given, dialogues)
    catalogues = [domain.catalogue.facets for domain in load_domains(folders).values()]
    versions = [find_checkpoint(policy).version, catalogues]
    results = _sweep(list(jobs(planned, folders, policy, seed)), out, versions, workers)
    rows = list(rows_of(planned, results))
    if as_json:
        print_json({"policy": policy, "seed": seed, "rows": rows})
        return
    header = [
        "Task",
        "Users",
        "Error",
        "Success",
        "Rules",
        "Gain, with 95% interval",
        "Reward",
        "Rules",
    ]
    typer.echo(markdown_table([header, *map(_comparison_cells, rows)]))


def _comparison_cells(row: dict[str, Any]) -> list[str]:
    ours, rules = row["policy"], row["rules"]
    return [
        row["task"],
        row["users"] + (", one-best" if row["frontend"] == "one-best" else ""),
        f"{row['ser']:.0%}",
        f"{ours['success']:.1%}",
        f"{rules['success']:.1%}",
        f"{100 * (ours['success'] - rules['success']):+.1f} ± {100 * row['margin']:.1f}",
        f"{ours['reward']:.1f}",
        f"{rules['reward']:.1f}",
    ]


@app.command()
def scale(dialogues: Dialogues = 300, as_json: AsJson = False) -> None:
    """The cost of loading a catalogue, and of a turn of `comnet`, as its rows grow."""
    from nextact.models.policies import DEFAULT_POLICY, find_checkpoint, load_policy
    from nextact.simulator.scale import SIZES, measure_scale

    policy = load_policy(find_checkpoint(DEFAULT_POLICY))
    sizes = [measure_scale(policy, rows, dialogues) for rows in SIZES]
    if as_json:
        print_json({"sizes": sizes})
        return
    forms = (",", ".2f", ".1f", ".0f")
    rows = [list(map(format, size.values(), forms)) for size in sizes]
    typer.echo(markdown_table([["Rows", "Load, s", "Memory, MB", "A turn, µs"], *rows]))


def _sweep(
    jobs: Sequence["Job"], out: Path, versions: object, workers: int | None
) -> dict[str, Any]:
    from nextact.training.sweep import run_jobs

    with progress_bar() as bar:
        row = bar.add_task("Running", note="")
        finished = run_jobs(jobs, out / "runs", versions, workers)
        return dict(bar.track(finished, total=len(jobs), task_id=row))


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
