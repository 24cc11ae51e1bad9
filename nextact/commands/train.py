"""`nextact train`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from nextact.commands.common import (
    AsJson,
    DomainFolders,
    KeepBuiltin,
    note_relaxed_goals,
    print_json,
    progress_bar,
)
from nextact.dialogue.errors import NextactError

app = typer.Typer(help="Train a policy against simulated users.", no_args_is_help=True)

_INTERRUPTED = 130


@app.command()
def comnet(
    task: Annotated[
        list[str] | None,
        typer.Option(metavar="A+B", help="May be repeated.", show_default="all loaded domains"),
    ] = None,
    domains: DomainFolders = None,
    builtin: KeepBuiltin = False,
    ser: Annotated[
        list[float] | None,
        typer.Option(help="Error rate, from 0 to 0.5. May be repeated.", show_default="0.15"),
    ] = None,
    dialogues: Annotated[int | None, typer.Option(show_default="6000")] = None,
    seed: Annotated[int | None, typer.Option(show_default="0")] = None,
    init: Annotated[
        str | None, typer.Option(metavar="CHECKPOINT", help="Start from these weights.")
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A TOML file of settings.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR")] = Path("checkpoints/comnet"),
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace a checkpoint or another run in --out.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Train ComNet. Run the same command again to resume after an interruption."""
    from nextact.dialogue.loading import load_domains
    from nextact.training.settings import read_settings

    flags = {"task": task, "ser": ser, "dialogues": dialogues, "seed": seed, "init": init}
    settings = read_settings(config, flags)
    loaded = load_domains(domains or (), builtin)
    with _needing_train_extra():
        from nextact.training.curves import Milestone
        from nextact.training.run import TrainingRun

    run = TrainingRun(settings, loaded, out, overwrite)
    note_relaxed_goals(run.tasks)
    if run.milestones:
        typer.echo(f"Resuming from dialogue {run.milestones[-1].dialogues}.", err=True)
    with progress_bar() as bar:
        row = bar.add_task("Training", total=settings.dialogues, note="")

        def show(played: int, milestones: Sequence[Milestone]) -> None:
            note = f"success {milestones[-1].success:.1%}" if milestones else ""
            bar.update(row, completed=played, note=note)

        try:
            checkpoint = run.finish(show)
        except KeyboardInterrupt:
            typer.echo("Interrupted. The same command resumes from the last milestone.", err=True)
            raise typer.Exit(_INTERRUPTED) from None
    if as_json:
        print_json({"out": str(out), "version": checkpoint.version, **checkpoint.manifest.scores})
    else:
        typer.echo(
            f"Saved {out} (version {checkpoint.version}): the weights at dialogue "
            f"{run.best.dialogues}, with {run.best.success:.1%} success on the selection dialogues."
            "\nFor an unbiased score, use `nextact evaluate`."
        )


@contextmanager
def _needing_train_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise NextactError(
            "missing_extra",
            f"Training needs {error.name}. In the project's folder, run: pip install '.[train]'",
        ) from error
