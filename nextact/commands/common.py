"""Output and checks that several commands share."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TextColumn

from nextact.dialogue.errors import NextactError

if TYPE_CHECKING:
    from nextact.simulator.contracts import AnyTask, Dialogue


def progress_bar() -> Progress:
    """On standard error, with a `note` field after the bar."""
    columns = (
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        TextColumn("{task.fields[note]}"),
    )
    return Progress(*columns, console=Console(stderr=True), redirect_stdout=False)


@contextmanager
def needing_train_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise NextactError(
            "missing_extra",
            f"Training needs {error.name}. In the project's folder, run: pip install '.[train]'",
        ) from error


def print_json(content: object) -> None:
    typer.echo(json.dumps(content))


def note_relaxed_goals(tasks: Iterable["AnyTask[Dialogue]"]) -> None:
    for name in dict.fromkeys(name for task in tasks for name in task.relaxed_domains):
        typer.echo(
            f"Note: {name} has too few goals of 3 constraints with 2 or 3 matches. "
            "Its goals are taken from its rows instead.",
            err=True,
        )
