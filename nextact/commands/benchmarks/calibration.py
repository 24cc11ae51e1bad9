"""`nextact benchmark simulator`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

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

if TYPE_CHECKING:
    from nextact.benchmarks.calibration import Cell

_COLUMNS = {
    "Rules: success": ".1%",
    "Rules: turns": ".2f",
    "Random: success": ".1%",
    "Top guess wrong": ".3f",
    "Confidence if right": ".3f",
    "Confidence if wrong": ".3f",
}


def simulator(
    domains: DomainFolders = None,
    dialogues: Dialogues = 2000,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Measure this simulator beside PyDial's, on PyDial's three domains."""
    from nextact.benchmarks.calibration import PYDIAL, calibrate
    from nextact.dialogue.domain.folders import load_domains

    measured = calibrate(load_domains(domains or ()), dialogues, seed)
    with progress_bar() as bar:
        row = bar.add_task("Measuring", note="")
        cells = list(bar.track(measured, total=len(PYDIAL), task_id=row))
    if as_json:
        print_json({"dialogues": dialogues, "seed": seed, "cells": list(map(_as_dict, cells))})
    else:
        _print_table(cells)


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
