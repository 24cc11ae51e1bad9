"""`nextact train`. The flags that are settings of a run come from `training/settings.py`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

from nextact.commands.common import (
    needing_train_extra,
    note_relaxed_goals,
    print_json,
    progress_bar,
)
from nextact.commands.flags import flags_from
from nextact.dialogue.errors import NextactError
from nextact.options import AsJson, Config, DomainFolders, KeepBuiltin, ProfileFile
from nextact.training.settings import (
    EmbeddingSettings,
    FlatSettings,
    HierarchySettings,
    ImprovingSettings,
    TrackerSettings,
    TuningSettings,
    comnet_settings,
    read_settings,
)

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
_HIERARCHY_FLAGS = (
    "task",
    "ser",
    "users",
    "frontend",
    "channel",
    "echo",
    "dialogues",
    "seed",
    "init",
)

Out = Annotated[Path, typer.Option(metavar="DIR")]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace a checkpoint or another run in --out.")
]


@app.command()
@flags_from(ImprovingSettings, _HIERARCHY_FLAGS)
def comnet(
    method: Annotated[
        str | None,
        typer.Option(
            metavar="improve|dqn",
            help="Learn a correction to rules-tuned, or both levels by the paper's DQN.",
            show_default="improve",
        ),
    ] = None,
    domains: DomainFolders = None,
    builtin: KeepBuiltin = False,
    profile: ProfileFile = None,
    config: Config = None,
    out: Out = Path("checkpoints/comnet"),
    overwrite: Overwrite = False,
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """ComNet, for dialogues that span domains."""
    with needing_train_extra():
        from nextact.dialogue.domain.folders import load_domains
        from nextact.training.dqn.hierarchy import HierarchicalDQN
        from nextact.training.improving.improver import Improver
        from nextact.training.logs.tuning import FineTuning

    settings = comnet_settings(config, method, flags | {"profile": profile and str(profile)})
    trainees: dict[type, Any] = {
        HierarchySettings: HierarchicalDQN,
        ImprovingSettings: Improver,
        TuningSettings: FineTuning,
    }
    trainee = trainees[type(settings)](settings, load_domains(domains or (), builtin))
    note_relaxed_goals([] if settings.generated else trainee.tasks)
    _train(trainee, out, overwrite, as_json)


@app.command()
@flags_from(FlatSettings, _HIERARCHY_FLAGS)
def hdqn(
    domains: DomainFolders = None,
    builtin: KeepBuiltin = False,
    config: Config = None,
    out: Out = Path("checkpoints/hdqn"),
    overwrite: Overwrite = False,
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """ComNet's baseline: the same hierarchy with MLPs, for one task only."""
    settings = read_settings(FlatSettings, config, flags)
    with needing_train_extra():
        from nextact.dialogue.domain.folders import load_domains
        from nextact.training.dqn.hierarchy import FlatDQN

    trainee = FlatDQN(settings, load_domains(domains or (), builtin))
    note_relaxed_goals(trainee.tasks)
    _train(trainee, out, overwrite, as_json)


@app.command()
@flags_from(TrackerSettings, ("task", "dialogues", "size", "seed"))
def tracker(
    domains: DomainFolders = None,
    builtin: KeepBuiltin = False,
    corpus: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Train on these SimDial files instead.")
    ] = None,
    config: Config = None,
    out: Out = Path("checkpoints/tracker"),
    overwrite: Overwrite = False,
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """The neural tracker, which reads the user's words, on all domains together."""
    if corpus and (flags["task"] or domains or flags["dialogues"]):
        detail = "--corpus brings its own dialogues: leave out --task, --domains and --dialogues."
        raise NextactError("invalid_settings", detail)
    settings = read_settings(TrackerSettings, config, flags)
    with needing_train_extra():
        from nextact.dialogue.domain.folders import load_domains
        from nextact.simulator.task import task_domains
        from nextact.training.tracker.corpus import read_corpus
        from nextact.training.tracker.trainee import TrackerTrainee, generated_corpus

    if corpus:
        examples = read_corpus(corpus)
    else:
        loaded = load_domains(domains or (), builtin)
        chosen = task_domains(settings.task, loaded, text_domains=True)
        examples = generated_corpus(chosen, settings)
    _train(TrackerTrainee(settings, examples), out, overwrite, as_json)


@app.command()
@flags_from(EmbeddingSettings, ("task", "observe", "tracker", "ser", "dialogues", "seed", "init"))
def embedding(
    domains: DomainFolders = None,
    builtin: KeepBuiltin = False,
    config: Config = None,
    out: Out = Path("checkpoints/embedding"),
    overwrite: Overwrite = False,
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """A policy with a shared action embedding and a head for each domain."""
    settings = read_settings(EmbeddingSettings, config, flags)
    with needing_train_extra():
        from nextact.dialogue.domain.folders import load_domains
        from nextact.training.trpo.embedding import embedding_trainee

    trainee = embedding_trainee(settings, load_domains(domains or (), builtin))
    note_relaxed_goals(task for own in trainee.tasks.values() for task in own)
    _train(trainee, out, overwrite, as_json)


@app.command()
def rules(
    out: Annotated[Path, typer.Option(metavar="FILE", help="Saved after each round.")],
    rounds: Annotated[int, typer.Option(min=1)] = 10,
    goals: Annotated[int, typer.Option(min=4, help="In each round. Each is played twice.")] = 3000,
    seed: int = 0,
) -> None:
    """Search for the thresholds of rules-tuned, starting from those that it has."""
    from nextact.training.thresholds import search_thresholds

    for search in search_thresholds(out, rounds, goals, seed):
        typer.echo(f"Round {search.rounds_done} of {rounds} is saved in {out}.", err=True)


@app.command()
def weighing(
    corpora: Annotated[
        Path | None, typer.Option(metavar="DIR", help="With dstc2/ and pydial/domains/.")
    ] = None,
    dialogues: Annotated[int, typer.Option(min=30)] = 4500,
    seed: int = 0,
) -> None:
    """Fit the weights by which the belief weighs a guess, and print them."""
    with needing_train_extra():
        from nextact.training.weighing import fit_weighing

    print_json(fit_weighing(dialogues, seed, corpora).weights._asdict())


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
