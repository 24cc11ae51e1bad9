"""Policies against simulated users who have MultiWOZ's goals, with bookings, refusals and taxis."""

from contextlib import ExitStack
from itertools import product
from pathlib import Path
from typing import Annotated, Literal

import typer

from nextact.benchmarks.launching import SERVICE, worker
from nextact.benchmarks.reporting import WRONG_BOOKINGS, Columns, Report, progress, table
from nextact.dialogue.domain.folders import load_domains
from nextact.dialogue.errors import NextactError
from nextact.models.checkpoint import is_checkpoint
from nextact.options import (
    ALL_POLICIES,
    TRANSCRIPTS,
    USUAL_RATES,
    Callers,
    Channel,
    Echo,
    ErrorRates,
    Policies,
    Seed,
    Transcripts,
    Untagged,
    Url,
)
from nextact.simulator.conditions import chosen_conditions
from nextact.simulator.evaluation import Score, play_task, transcribed
from nextact.simulator.multiwoz import MultiwozTask, read_goals
from nextact.simulator.systems import system_for
from nextact.simulator.task import SIMULATOR_VERSION

_COLUMNS: Columns = {
    "Policy": "{policy}",
    "Error": "{ser:.0%}",
    "Success": "{success:.1%}",
    **WRONG_BOOKINGS,
    "Turns": "{turns:.2f}",
    "Reward": "{reward:.2f}",
}


def run(
    goals: Annotated[
        Path, typer.Option("--goals", "--corpus", metavar="FILE", help="JSON Lines, or gzipped.")
    ] = Path("../shared/multiwoz/dev.jsonl.gz"),
    domains: Annotated[
        Path | None, typer.Option(metavar="DIR", show_default="domains, beside the goals")
    ] = None,
    policy: Policies = ALL_POLICIES,
    ser: ErrorRates = USUAL_RATES,
    dialogues: Annotated[
        int | None, typer.Option(min=1, help="The first so many goals.", show_default="all")
    ] = None,
    seed: Seed = 0,
    frontend: Literal["nbest", "one-best"] = "nbest",
    untagged: Untagged = False,
    callers: Callers = None,
    channel: Channel = "pydial",
    echo: Echo = None,
    url: Url = None,
    http: Annotated[bool, typer.Option("--http", help="Start a service to play against.")] = False,
    transcripts: Transcripts = None,
) -> Report:
    """Play in this process, or against `url`, or with `http` against a newly started service."""
    TRANSCRIPTS.check_output(transcripts)
    conditions = chosen_conditions("booking", frontend, untagged, channel, callers, echo)
    folder = domains or goals.parent / "domains"
    if http and url:
        raise NextactError("invalid_settings", "Give --url or --http, not both.")
    if not goals.is_file():
        raise NextactError("invalid_goals", f"There is no file {goals}. Name one with --goals.")
    loaded = load_domains([folder])
    read = read_goals(goals, loaded)
    tasks = [MultiwozTask(read, loaded, rate, conditions) for rate in ser]
    count, rows = dialogues or len(read.played), []
    with ExitStack() as stack:
        if http:
            own = {Path(name).resolve().parent for name in policy if is_checkpoint(Path(name))}
            options = [f"--domains={folder}", *(f"--checkpoints={parent}" for parent in own)]
            url = stack.enter_context(worker([*SERVICE, *options])).url
        systems = {
            name: stack.enter_context(system_for(name, loaded, tasks[0], seed, url))
            for name in policy
        }
        log = stack.enter_context(transcripts.open("w", encoding="utf-8")) if transcripts else None
        for (name, (system, version)), task in product(systems.items(), tasks):
            row = {"policy": name, "ser": task.error_rate}
            episodes = transcribed(play_task(system, task, count, seed), log, **row)
            score = Score.of(progress(episodes, count))
            rows.append(row | {"policy_version": version, **score.report()})
    result = {
        "goals": len(read.played),
        "left_out": read.left_out,
        "unsatisfiable": read.unsatisfiable,
        "seed": seed,
        "frontend": conditions.frontend,
        "untagged": conditions.untagged,
        "callers": conditions.callers,
        "channel": conditions.channel,
        "echo": conditions.echo,
        "over_http": bool(url),
        "simulator_version": SIMULATOR_VERSION,
        "rows": rows,
    }
    text = (
        f"{table(rows, _COLUMNS)}\n\n{count} dialogues a row, from {len(read.played)} goals. "
        f"Goals that no row meets, and that count as failures: {read.unsatisfiable}. "
        f"Left out, as they name what the domains lack: {read.left_out}."
    )
    return Report(result, text)
