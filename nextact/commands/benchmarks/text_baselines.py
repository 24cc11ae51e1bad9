"""`nextact benchmark text-baselines`."""

from itertools import groupby
from operator import itemgetter
from typing import Annotated, Any

import typer

from nextact.commands.common import (
    AsJson,
    Dialogues,
    DomainFolders,
    Seed,
    markdown_table,
    print_json,
    progress_bar,
)


def text_baselines(
    policy: Annotated[str, typer.Option(metavar="NAME_OR_CHECKPOINT")] = "embedding-text",
    domains: DomainFolders = None,
    dialogues: Dialogues = 1000,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """A text policy with and without its masks, beside a constant one, under both judges."""
    from nextact.benchmarks.text_baselines import compare
    from nextact.dialogue.domain.folders import load_domains

    measured = compare(policy, load_domains(domains or ()), dialogues, seed)
    with progress_bar() as bar:
        rows = list(bar.track(measured, task_id=bar.add_task("Measuring", total=None, note="")))
    if as_json:
        print_json({"policy": policy, "dialogues": dialogues, "seed": seed, "rows": rows})
        return
    header = ["System", *dict.fromkeys(row["task"] for row in rows), "Mean turns"]
    body = [_cells(name, list(own)) for name, own in groupby(rows, itemgetter("system"))]
    typer.echo(markdown_table([header, *body]))
    typer.echo("\nSuccess in %. Strict success, where the row meets every wish, is in brackets.")


def _cells(system: str, rows: list[dict[str, Any]]) -> list[str]:
    shares = [f"{100 * row['success']:.1f} ({100 * row['strict_success']:.1f})" for row in rows]
    return [system, *shares, f"{rows[-1]['turns']:.2f}"]
