"""`nextact loadtest`."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from nextact.commands.common import print_json, progress_bar
from nextact.dialogue.errors import NextactError
from nextact.dialogue.files import FileKind
from nextact.options import (
    AsJson,
    CatalogueTask,
    DomainFolders,
    ErrorRate,
    Frontend,
    KeepBuiltin,
    Seed,
)

if TYPE_CHECKING:
    from nextact.simulator.contracts import AnyTask, Dialogue
    from nextact.simulator.load.run import Outcome
    from nextact.simulator.load.users import Dialogues, Plan
    from nextact.simulator.task import Conditions


def loadtest(
    url: Annotated[
        list[str] | None,
        typer.Option(help="May be repeated: turns take them in turn.", show_default="this machine"),
    ] = None,
    task: CatalogueTask = None,
    domains: DomainFolders = None,
    builtin: KeepBuiltin = False,
    policy: Annotated[
        str | None, typer.Option(help="A served policy.", show_default="the service's choice")
    ] = None,
    concurrency: Annotated[
        int | None,
        typer.Option(min=1, max=10_000, help="Users.", show_default="32, or 256 with --rate"),
    ] = None,
    seconds: Annotated[float, typer.Option(min=0.1, max=86_400, help="How long to send for.")] = 10,
    rate: Annotated[
        float | None,
        typer.Option(min=0.1, max=10**6, help="Send this many turns a second, come what may."),
    ] = None,
    processes: Annotated[int, typer.Option(min=1, max=256, help="To share the users.")] = 1,
    ser: ErrorRate = 0.15,
    users: Literal["benchmark", "varied", "booking"] = "benchmark",
    frontend: Frontend = "nbest",
    seed: Seed = 0,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a report with plots here.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Hold many simulated dialogues with a service at once. A key is read from NEXTACT_API_KEY.

    In --json, `requests` counts all turns, and `requests_per_second` the answered ones.
    `latency_ms` has `p50`, `p95`, `p99` and `max`, with retries, to within 1%. `errors` and
    `errors_by_kind` count turns that got no reply, and `failed_tries_by_kind` every failed try. A
    kind is the API's code, `unreachable`, `unanswered` or `unsent`. `dialogues`, `success` and
    `wrong_bookings` are of the dialogues that ended in time, and one with an error is a failure.
    """
    from nextact.client.retrying import DEFAULT_URL
    from nextact.dialogue.domain.folders import load_domains
    from nextact.simulator.load.report import html_report, summary_lines
    from nextact.simulator.load.users import Plan
    from nextact.simulator.task import Conditions, read_any_task

    if math.isnan(seconds + (rate or 0)):
        raise NextactError("invalid_settings", "--seconds and --rate must be numbers.")
    FileKind("a page from `loadtest`", rb"<!doctype html>.*<title>Load test").check_output(html)
    urls, conditions = url or [DEFAULT_URL], Conditions(users, frontend)
    chosen = read_any_task(task, load_domains(domains or (), builtin), ser, conditions)
    for each in urls:
        _try_one_turn(each, policy, chosen)
    if html:
        # So that a bad path is found before the test, not after it.
        html.open("a").close()
    make = partial(_dialogues, domains or (), builtin, task, ser, conditions, seed)
    concurrency = concurrency or (256 if rate else 32)
    plan = Plan(urls, make, seconds, concurrency, rate, policy, min(processes, concurrency))
    outcome = _run_with_progress(plan)
    if html:
        html.write_text(html_report(outcome, f"Load test of {chosen.name}"), encoding="utf-8")
    if as_json:
        print_json({"task": chosen.name, **outcome.summary()})
        return
    for name, text in summary_lines(outcome.summary()).items():
        typer.echo(f"{name:<14}{text}")


def _try_one_turn(url: str, policy: str | None, task: "AnyTask[Dialogue]") -> None:
    """Take one turn first, so that a wrong address, key, policy or domain gets one message."""
    from nextact.client.blocking import Client
    from nextact.simulator.remote import act_input, check_domains

    with Client(url, retry_seconds=1) as client:
        check_domains(client, task.domains)
        session = client.session(policy=policy)
        session.act(**act_input(task.episode("test", 0, 0).next_input()))
        session.delete()


def _dialogues(
    folders: Sequence[Path],
    builtin: bool,
    task: str | None,
    ser: float,
    conditions: "Conditions",
    seed: int,
) -> "Dialogues":
    from nextact.dialogue.domain.folders import load_domains
    from nextact.simulator.task import read_any_task

    chosen = read_any_task(task, load_domains(folders, builtin), ser, conditions)
    return partial(chosen.episode, "test", seed)


def _run_with_progress(plan: "Plan") -> "Outcome":
    from nextact.simulator.load.run import run_load

    with progress_bar() as bar:
        row = bar.add_task("Loading", total=math.ceil(plan.seconds), note="")

        def show(outcome: "Outcome") -> None:
            total = outcome.total
            note = f"{total.replies / outcome.seconds:,.0f}/s, {total.errors.total()} errors, "
            note += f"p99 {total.percentile_ms(99) or 0:.1f} ms"
            bar.update(
                row, completed=min(round(outcome.seconds), math.ceil(plan.seconds)), note=note
            )

        return run_load(plan, show)
