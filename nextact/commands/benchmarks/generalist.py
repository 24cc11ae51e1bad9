"""`nextact benchmark generalist`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from nextact.commands.benchmarks.sweeping import Out, Ray, Workers, sweep
from nextact.commands.common import AsJson, DomainFolders, Seed, markdown_table, print_json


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
    ray: Ray = None,
    out: Out = Path("benchmarks/generalist"),
    as_json: AsJson = False,
) -> None:
    """A policy beside the hand-written ones on the same goals, in domains that it never saw."""
    from nextact.benchmarks.generalist import comparisons, jobs, rows_of
    from nextact.dialogue.domain.folders import BUILTIN_FOLDER, load_domains
    from nextact.dialogue.domain.importing.importer import import_table
    from nextact.models.policies import find_checkpoint
    from nextact.simulator.task import task_domains

    folders = domains or [BUILTIN_FOLDER]
    given = [domain.name for domain in task_domains(None, load_domains(folders))]
    imported = [import_table(file, out / "domains", overwrite=True).name for file in table or ()]
    folders = [*folders, out / "domains"] if imported else folders
    planned = comparisons(given, imported or given, dialogues)
    catalogues = [domain.contents() for domain in load_domains(folders).values()]
    versions = [find_checkpoint(policy).version, catalogues]
    results = sweep(jobs(planned, folders, policy, seed), out, versions, workers, ray)
    rows = list(rows_of(planned, results))
    if as_json:
        print_json({"policy": policy, "seed": seed, "rows": rows})
        return
    header = ["Task", "Users", "Error", "Success", "`rules-tuned`", "`rules`"]
    header += ["Gain over `rules-tuned`, with 95% interval", "Reward", "`rules-tuned`", "`rules`"]
    typer.echo(markdown_table([header, *map(_comparison_cells, rows)]))


def _comparison_cells(row: dict[str, Any]) -> list[str]:
    ours, tuned, _ = sides = row["policy"], row["rules-tuned"], row["rules"]
    return [
        row["task"],
        row["users"] + (", one-best" if row["frontend"] == "one-best" else ""),
        f"{row['ser']:.0%}",
        *(f"{side['success']:.1%}" for side in sides),
        f"{100 * (ours['success'] - tuned['success']):+.1f} ± {100 * row['tuned_margin']:.1f}",
        *(f"{side['reward']:.1f}" for side in sides),
    ]
