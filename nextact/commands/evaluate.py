"""`nextact evaluate`."""

import json
import time
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from nextact.commands.common import (
    AsJson,
    CatalogueTask,
    Dialogues,
    DomainFolders,
    ErrorRate,
    KeepBuiltin,
    Seed,
    note_relaxed_goals,
    print_json,
    progress_bar,
)

if TYPE_CHECKING:
    from nextact.simulator.contracts import AnyTask, Dialogue


def evaluate(
    policy: Annotated[
        str,
        typer.Option(
            metavar="NAME_OR_CHECKPOINT",
            help="A bundled policy, a checkpoint's folder, rules-tuned, rules, rules-oracle, "
            "random, script or constant.",
        ),
    ] = "comnet",
    task: CatalogueTask = None,
    domains: DomainFolders = None,
    builtin: KeepBuiltin = False,
    ser: ErrorRate = 0.15,
    dialogues: Dialogues = 1000,
    seed: Seed = 0,
    users: Literal["benchmark", "varied", "booking"] = "benchmark",
    frontend: Literal["nbest", "one-best"] = "nbest",
    untagged: Annotated[bool, typer.Option("--untagged", help="Drop each guess's domain.")] = False,
    url: Annotated[str | None, typer.Option(help="Play against this running service.")] = None,
    transcripts: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write every dialogue here, as JSON Lines.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Score a policy against simulated users."""
    from nextact.commands.systems import local_system, remote_system
    from nextact.dialogue.domain.folders import load_domains
    from nextact.dialogue.garbage import collect_rarely
    from nextact.simulator.evaluation import Score, play_task
    from nextact.simulator.task import SIMULATOR_VERSION, Conditions, read_any_task

    loaded = load_domains(domains or (), builtin)
    conditions = Conditions(users, frontend, untagged=untagged)
    chosen: AnyTask[Dialogue] = read_any_task(task, loaded, ser, conditions)
    note_relaxed_goals([chosen])
    score = Score()
    with ExitStack() as stack:
        system, version = (
            stack.enter_context(remote_system(url, policy, chosen))
            if url is not None
            else local_system(policy, loaded, chosen, seed)
        )
        log = stack.enter_context(transcripts.open("w", encoding="utf-8")) if transcripts else None
        bar = stack.enter_context(progress_bar())
        row = bar.add_task("Evaluating", total=dialogues, note="")
        collect_rarely()
        started = time.perf_counter()
        for episode in play_task(system, chosen, dialogues, seed):
            score.add(episode)
            bar.advance(row)
            if log:
                log.write(json.dumps(episode.transcript(), ensure_ascii=False) + "\n")
        seconds = time.perf_counter() - started
    result = {
        "policy": policy,
        "policy_version": version,
        "task": chosen.name,
        "ser": chosen.error_rate,
        "users": users,
        "frontend": frontend,
        "untagged": untagged,
        "seed": seed,
        "simulator_version": SIMULATOR_VERSION,
        "relaxed_goals": chosen.relaxed_domains,
        **score.report(),
        "turns_per_second": round(score.total_turns / seconds, 1),
    }
    (print_json if as_json else _print_summary)(result)


def _print_summary(result: dict[str, Any]) -> None:
    is_text = result["ser"] is None
    noise = "" if is_text else f" at {result['ser'] * 100:g}% error"
    strict = f"  strict   {result['strict_success']:.1%} (the row meets every wish)\n"
    wrong = f"  wrong    {100 * result['wrong_bookings']:.1f} bookings in 100 dialogues\n"
    low, high = result["success_interval"]
    typer.echo(
        f"{result['policy']} on {result['task']}{noise}: "
        f"{result['dialogues']} dialogues, seed {result['seed']}\n"
        f"  success  {result['success']:.1%} (95% interval {low:.1%} to {high:.1%})\n"
        f"{strict if is_text else ''}"
        f"{wrong if result['users'] == 'booking' else ''}"
        f"  turns    {result['turns']:.2f}\n"
        f"  reward   {result['reward']:.2f}\n"
        f"  speed    {result['turns_per_second']:,.0f} turns a second"
    )
