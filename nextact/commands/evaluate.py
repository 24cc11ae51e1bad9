"""`nextact evaluate`."""

import time
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nextact.commands.common import note_relaxed_goals, print_json, progress_bar
from nextact.dialogue.errors import NextactError
from nextact.options import (
    TRANSCRIPTS,
    AsJson,
    Callers,
    CatalogueTask,
    Channel,
    Dialogues,
    DomainFolders,
    Echo,
    Frontend,
    KeepBuiltin,
    ProfileFile,
    Seed,
    Transcripts,
    Untagged,
    Url,
    Users,
)

if TYPE_CHECKING:
    from nextact.simulator.contracts import AnyTask, Dialogue

_USUAL_ERROR_RATE = 0.15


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
    ser: Annotated[
        float | None,
        typer.Option(
            help="Error rate, from 0 to 0.5. Text domains have their own noise.",
            show_default=str(_USUAL_ERROR_RATE),
        ),
    ] = None,
    dialogues: Dialogues = 1000,
    seed: Seed = 0,
    users: Users = None,
    callers: Callers = None,
    channel: Channel = "pydial",
    echo: Echo = None,
    profile: ProfileFile = None,
    frontend: Frontend = "nbest",
    untagged: Untagged = False,
    url: Url = None,
    transcripts: Transcripts = None,
    as_json: AsJson = False,
) -> None:
    """Score a policy against simulated users.

    In --json, `success` has its 95% Wilson interval in `success_interval`, and text domains add
    `strict_success`. `wrong_bookings`, `handoffs`, `hangups`, `turns` and `reward` are means over
    the dialogues. `turns_per_second` is the speed of simulator and policy together.
    """
    from nextact.dialogue.domain.folders import load_domains
    from nextact.dialogue.garbage import collect_rarely
    from nextact.simulator.conditions import chosen_conditions
    from nextact.simulator.evaluation import Score, play_task, transcribed
    from nextact.simulator.profile import read_profile
    from nextact.simulator.profiled import profiled_task
    from nextact.simulator.systems import system_for
    from nextact.simulator.task import SIMULATOR_VERSION, read_any_task

    loaded = load_domains(domains or (), builtin)
    chosen: AnyTask[Dialogue]
    if profile is None:
        conditions = chosen_conditions(
            users or "benchmark", frontend, untagged, channel, callers, echo
        )
        chosen = read_any_task(task, loaded, _USUAL_ERROR_RATE if ser is None else ser, conditions)
    elif ser is not None or users or untagged or callers or channel != "pydial":
        detail = (
            "A profile brings its own users and noise: leave out --ser, --users, --callers, "
            "--channel and --untagged."
        )
        raise NextactError("invalid_settings", detail)
    else:
        chosen = fitted = profiled_task(read_profile(profile), loaded, task, frontend)
        conditions = fitted.conditions = fitted.conditions._replace(echo=bool(echo))
    note_relaxed_goals([chosen])
    score = Score()
    TRANSCRIPTS.check_output(transcripts)
    with ExitStack() as stack:
        system, version = stack.enter_context(system_for(policy, loaded, chosen, seed, url))
        log = stack.enter_context(transcripts.open("w", encoding="utf-8")) if transcripts else None
        bar = stack.enter_context(progress_bar())
        row = bar.add_task("Evaluating", total=dialogues, note="")
        collect_rarely()
        started = time.perf_counter()
        for episode in transcribed(play_task(system, chosen, dialogues, seed), log):
            score.add(episode)
            bar.advance(row)
        seconds = time.perf_counter() - started
    result = {
        "policy": policy,
        "policy_version": version,
        "task": chosen.name,
        "ser": chosen.error_rate,
        "users": conditions.users,
        "callers": conditions.callers,
        "channel": conditions.channel,
        "echo": conditions.echo,
        "profile": profile and str(profile),
        "frontend": frontend,
        "untagged": conditions.untagged,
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
    noise += f", as in {result['profile']}" if result["profile"] else ""
    strict = f"  strict   {result['strict_success']:.1%} (the row meets every wish)\n"
    wrong = f"  wrong    {100 * result['wrong_bookings']:.1f} bookings in 100 dialogues\n"
    low, high = result["success_interval"]
    typer.echo(
        f"{result['policy']} on {result['task']}{noise}: "
        f"{result['dialogues']} dialogues, seed {result['seed']}\n"
        f"  success  {result['success']:.1%} (95% interval {low:.1%} to {high:.1%})\n"
        f"{strict if is_text else ''}"
        f"{wrong if result['users'] == 'booking' else ''}"
        f"  ended    {result['handoffs']:.1%} in a hand-off, {result['hangups']:.1%} in a hang-up\n"
        f"  turns    {result['turns']:.2f}\n"
        f"  reward   {result['reward']:.2f}\n"
        f"  speed    {result['turns_per_second']:,.0f} turns a second"
    )
