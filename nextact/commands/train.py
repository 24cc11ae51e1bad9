"""`nextact train`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

from nextact.commands.common import (
    AsJson,
    CatalogueTask,
    Config,
    DomainFolders,
    KeepBuiltin,
    ProfileFile,
    TextTask,
    needing_train_extra,
    note_relaxed_goals,
    print_json,
    progress_bar,
)
from nextact.dialogue.errors import NextactError

if TYPE_CHECKING:
    from nextact.training.trainee import Trainee


class _ComNetByDefault(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        names_no_model = bool(args) and args[0].startswith("-") and args[0] != "--help"
        return super().parse_args(ctx, ["comnet", *args] if names_no_model else args)


app = typer.Typer(
    cls=_ComNetByDefault,
    help="Train a model, by default comnet. After an interruption, the same command resumes.",
    no_args_is_help=True,
)

_INTERRUPTED = 130

ErrorRates = Annotated[
    list[float] | None,
    typer.Option(help="Error rate, from 0 to 0.5. May be repeated.", show_default="0.15"),
]
Users = Annotated[
    list[str] | None,
    typer.Option(metavar="benchmark|varied", help="May be repeated.", show_default="benchmark"),
]
Frontends = Annotated[
    list[str] | None,
    typer.Option(metavar="nbest|one-best", help="May be repeated.", show_default="nbest"),
]
Init = Annotated[str | None, typer.Option(metavar="CHECKPOINT", help="Start from these weights.")]
TrainingSeed = Annotated[int | None, typer.Option(show_default="0")]
Out = Annotated[Path, typer.Option(metavar="DIR")]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace a checkpoint or another run in --out.")
]


@app.command()
def comnet(
    task: Annotated[
        list[str] | None,
        typer.Option(metavar="A+B", help="May be repeated.", show_default="all catalogue domains"),
    ] = None,
    domains: DomainFolders = None,
    builtin: KeepBuiltin = False,
    ser: ErrorRates = None,
    users: Users = None,
    frontend: Frontends = None,
    dialogues: Annotated[
        int | None, typer.Option(help="With --profile, the default is 3000.", show_default="6000")
    ] = None,
    seed: TrainingSeed = None,
    init: Init = None,
    profile: ProfileFile = None,
    config: Config = None,
    out: Out = Path("checkpoints/comnet"),
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """ComNet, for dialogues that span domains."""
    from nextact.dialogue.domain.folders import load_domains
    from nextact.training.settings import HierarchySettings, TuningSettings, read_settings

    flags = {"task": task, "ser": ser, "dialogues": dialogues, "seed": seed, "init": init}
    settings = read_settings(
        TuningSettings if profile else HierarchySettings,
        config,
        flags | {"users": users, "frontend": frontend, "profile": profile and str(profile)},
    )
    loaded = load_domains(domains or (), builtin)
    with needing_train_extra():
        from nextact.training.dqn.hierarchy import HierarchicalDQN
        from nextact.training.logs.tuning import FineTuning

    trainee = (
        FineTuning(settings, loaded)
        if isinstance(settings, TuningSettings)
        else HierarchicalDQN(settings, loaded)
    )
    note_relaxed_goals([] if settings.generated else trainee.tasks)
    _train(trainee, out, overwrite, as_json)


@app.command()
def hdqn(
    task: CatalogueTask = None,
    domains: DomainFolders = None,
    builtin: KeepBuiltin = False,
    ser: ErrorRates = None,
    users: Users = None,
    frontend: Frontends = None,
    dialogues: Annotated[int | None, typer.Option(show_default="6000")] = None,
    seed: TrainingSeed = None,
    init: Init = None,
    config: Config = None,
    out: Out = Path("checkpoints/hdqn"),
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """ComNet's baseline: the same hierarchy with MLPs, for one task only."""
    from nextact.dialogue.domain.folders import load_domains
    from nextact.training.settings import FlatSettings, read_settings

    flags = {"task": task, "ser": ser, "dialogues": dialogues, "seed": seed, "init": init}
    settings = read_settings(FlatSettings, config, flags | {"users": users, "frontend": frontend})
    loaded = load_domains(domains or (), builtin)
    with needing_train_extra():
        from nextact.training.dqn.hierarchy import FlatDQN

    trainee = FlatDQN(settings, loaded)
    note_relaxed_goals(trainee.tasks)
    _train(trainee, out, overwrite, as_json)


@app.command()
def tracker(
    task: TextTask = None,
    domains: DomainFolders = None,
    builtin: KeepBuiltin = False,
    dialogues: Annotated[
        int | None, typer.Option(help="To generate in each domain.", show_default="2000")
    ] = None,
    corpus: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Train on these SimDial files instead.")
    ] = None,
    size: Annotated[str | None, typer.Option(metavar="narrow|paper", show_default="narrow")] = None,
    seed: TrainingSeed = None,
    config: Config = None,
    out: Out = Path("checkpoints/tracker"),
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """The neural tracker, which reads the user's words, on all domains together."""
    from nextact.dialogue.domain.folders import load_domains
    from nextact.simulator.task import task_domains
    from nextact.training.settings import TrackerSettings, read_settings
    from nextact.training.tracker.corpus import read_corpus

    if corpus and (task or domains or dialogues):
        detail = "--corpus brings its own dialogues: leave out --task, --domains and --dialogues."
        raise NextactError("invalid_settings", detail)
    flags = {"task": task, "dialogues": dialogues, "size": size, "seed": seed}
    settings = read_settings(TrackerSettings, config, flags)
    with needing_train_extra():
        from nextact.training.tracker.trainee import TrackerTrainee, generated_corpus

    if corpus:
        examples = read_corpus(corpus)
    else:
        chosen = task_domains(
            settings.task, load_domains(domains or (), builtin), text_domains=True
        )
        examples = generated_corpus(chosen, settings)
    _train(TrackerTrainee(settings, examples), out, overwrite, as_json)


@app.command()
def embedding(
    task: Annotated[
        str | None,
        typer.Option(
            metavar="A+B", help="The domains to learn together.", show_default="all that fit"
        ),
    ] = None,
    observe: Annotated[
        str | None, typer.Option(metavar="belief|text", show_default="belief")
    ] = None,
    tracker: Annotated[
        str | None,
        typer.Option(
            metavar="CHECKPOINT", help="For --observe text.", show_default="the bundled one"
        ),
    ] = None,
    domains: DomainFolders = None,
    builtin: KeepBuiltin = False,
    ser: ErrorRates = None,
    dialogues: Annotated[
        int | None, typer.Option(help="In each domain.", show_default="10000")
    ] = None,
    seed: TrainingSeed = None,
    init: Annotated[
        str | None, typer.Option(metavar="CHECKPOINT", help="Keep its embedding, with new heads.")
    ] = None,
    config: Config = None,
    out: Out = Path("checkpoints/embedding"),
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """A policy with a shared action embedding and a head for each domain."""
    from nextact.dialogue.domain.folders import load_domains
    from nextact.training.settings import EmbeddingSettings, read_settings

    flags = {"task": task, "observe": observe, "tracker": tracker, "ser": ser, "init": init}
    settings = read_settings(
        EmbeddingSettings, config, flags | {"dialogues": dialogues, "seed": seed}
    )
    loaded = load_domains(domains or (), builtin)
    with needing_train_extra():
        from nextact.training.trpo.embedding import embedding_trainee

    trainee = embedding_trainee(settings, loaded)
    note_relaxed_goals(task for own in trainee.tasks.values() for task in own)
    _train(trainee, out, overwrite, as_json)


def _train(trainee: "Trainee", out: Path, overwrite: bool, as_json: bool) -> None:
    with needing_train_extra():
        from nextact.training.curves import Milestone
        from nextact.training.run import TrainingRun

    run = TrainingRun(trainee, out, overwrite)
    if trainee.done:
        typer.echo(f"Resuming after {trainee.done} {trainee.unit}.", err=True)
    with progress_bar() as bar:
        row = bar.add_task("Training", total=trainee.total, note="")

        def show(done: int, milestones: Sequence[Milestone]) -> None:
            scores = milestones[-1].scores.items() if milestones else ()
            bar.update(row, completed=done, note=next((f"{k} {v:.1%}" for k, v in scores), ""))

        try:
            checkpoint = run.finish(show)
        except KeyboardInterrupt:
            typer.echo("Interrupted. The same command resumes from the last milestone.", err=True)
            raise typer.Exit(_INTERRUPTED) from None
    scores = checkpoint.manifest.scores
    if as_json:
        print_json({"out": str(out), "version": checkpoint.version, **scores})
        return
    typer.echo(f"Saved {out}, version {checkpoint.version}. Selection scores run a little high.")
    for name, value in scores.items():
        typer.echo(f"  {name:<34}{value:g}")
