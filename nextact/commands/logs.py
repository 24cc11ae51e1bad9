"""`nextact logs`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from nextact.commands.common import print_json, progress_bar
from nextact.dialogue.files import FileKind, write_atomically
from nextact.options import AsJson, DomainFolders, KeepBuiltin

if TYPE_CHECKING:
    from nextact.simulator.profile import Profile

app = typer.Typer(help="Learn from the files of `serve --decision-log`.", no_args_is_help=True)

Logs = Annotated[
    list[Path],
    typer.Argument(metavar="FILE...", help="In any order. They may be gzipped or cut off."),
]
_PAGE = FileKind("a page from `logs report`", rb"<!doctype html>.*<title>nextact: report on")
_PROFILE = FileKind("a profile", rb'\{\s*"format":\s*\d+,\s*".*"calibration":')
_LEFT_OUT = {
    "unreadable_lines": "lines could not be read",
    "without_input": "turns were logged by a release that kept no input",
    "without_past": "turns follow one that is in none of the files",
    "turns_past_replaying": "turns follow one that could not be replayed",
}
_TRANSCRIPTS_IN_A_TERMINAL, _VALUES_IN_A_TERMINAL, _HANDOFFS_IN_A_TERMINAL = 3, 8, 25


@app.command()
def report(
    logs: Logs,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write one page, with plots.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Outcomes, where callers leave, and what they ask for that you lack."""
    from nextact.training.logs.report import report_on
    from nextact.training.logs.showing import page_of, sections_of, summary_of

    _PAGE.check_output(html)
    found = report_on(logs)
    if html:
        write_atomically(html, page_of(found).encode(), private=True)
    if as_json:
        return print_json(found)
    typer.echo(summary_of(found))
    found["worst"] = found["worst"][:_TRANSCRIPTS_IN_A_TERMINAL]
    found["handed_off"] = found["handed_off"][:_HANDOFFS_IN_A_TERMINAL]
    for section in sections_of(found):
        _print_table(*section)
    return None


@app.command()
def replay(
    logs: Logs,
    policy: Annotated[
        str,
        typer.Option(
            metavar="NAME_OR_CHECKPOINT",
            help="A bundled policy, a checkpoint's folder, rules-tuned or rules.",
        ),
    ] = "comnet",
    domains: DomainFolders = None,
    builtin: KeepBuiltin = False,
    as_json: AsJson = False,
) -> None:
    """Where a policy, or an edited domain, would have acted differently.

    In --json, `same` is the share of turns with the logged act.
    """
    from nextact.dialogue.domain.folders import load_domains
    from nextact.dialogue.garbage import collect_rarely
    from nextact.models.policies import find_policy
    from nextact.training.logs.reading import LogReader
    from nextact.training.logs.replay import Replay

    chosen, reader = find_policy(policy), LogReader(logs)
    replayer = Replay(chosen, load_domains(domains or (), builtin))
    collect_rarely()
    found: dict[str, Any] = {"policy": policy, "policy_version": chosen.version}
    found |= replayer.run(reader.dialogues()) | reader.left_out()
    _note_left_out(found)
    if as_json:
        return print_json(found)
    if not found["turns"]:
        return typer.echo("No turn could be replayed.")
    typer.echo(
        f"{policy} gives the logged act in {found['same']:.2%} of {found['turns']:,} turns, and "
        f"throughout {found['same_dialogues']:,} of {found['dialogues']:,} dialogues.\n"
        + found["note"]
    )
    if edited := found["turns_with_other_domains"]:
        typer.echo(f"{edited:,} turns were logged with other domains or rows than these.")
    columns = ("session_id", "turn", "after", "user", "logged", "replayed")
    for kind in found["differences"]:
        rows = [
            [str(each[c] if each[c] is not None else "") for c in columns]
            for each in kind["examples"]
        ]
        _print_table(
            f"{kind['turns']:,} turns: {kind['logged']} → {kind['replayed']}", columns, rows
        )
    return None


@app.command()
def fit(
    logs: Logs,
    out: Annotated[Path, typer.Option(metavar="PROFILE", help="The JSON file to write.")],
    domains: DomainFolders = None,
    builtin: KeepBuiltin = False,
    checkpoints: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where the logged policies are.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """How these users and this recogniser behave, for `evaluate` and `train`.

    It needs 50 calls and 300 turns with `user_acts`, `text` or `heard`. It warns under 500 calls,
    and samples 4,000 from more. Without --checkpoints, it may simulate other policies, and warns.
    """
    from nextact.dialogue.domain.folders import load_domains
    from nextact.dialogue.garbage import collect_rarely
    from nextact.simulator.profile import write_profile
    from nextact.training.logs.fit import ROUNDS, Fit, policies_in, sampled_calls
    from nextact.training.logs.reading import LogReader

    _PROFILE.check_output(out)
    loaded, find_policy = load_domains(domains or (), builtin), policies_in(checkpoints)
    collect_rarely()
    reader = LogReader(logs)
    calls = sampled_calls(reader.dialogues())
    _note_left_out(reader.left_out())
    fitting = Fit(calls, loaded, find_policy)
    with progress_bar() as bar:
        row = bar.add_task("Fitting", note="")
        *_, profile = bar.track(fitting.rounds(), total=len(ROUNDS), task_id=row)
    write_profile(out, profile)
    for warning in profile.warnings:
        Console(stderr=True, soft_wrap=True).print(_as_text(f"Warning: {warning}"))
    if as_json:
        return print_json(profile.model_dump(exclude={"lists"}))
    return _print_profile(profile, out)


def _print_profile(profile: "Profile", out: Path) -> None:
    typer.echo(
        f"Wrote {out}, from {profile.dialogues:,} calls and {profile.turns:,} turns. The first "
        f"guess is wrong in {profile.error_rate:.1%} of turns. Users are of the kind "
        f"`{profile.users}`."
    )
    bands = [[f"{said:.2f}", f"{right:.0%}"] for said, right in profile.calibration.first]
    _print_table("Calibration of the first guess", ("confidence", "right"), bands)
    _print_table("Habits", ("habit", "estimate"), [[k, f"{v:g}"] for k, v in profile.habits])
    _print_table("Tasks", ("task", "calls"), [[k, f"{v:.0%}"] for k, v in profile.tasks.items()])
    confused = [
        (times, [f"{domain}.{slot}", said, heard])
        for domain, slots in profile.confusions.items()
        for slot, values in slots.items()
        for said, own in values.items()
        for heard, times in own.items()
    ]
    popular = [
        (lift, [f"{domain}.{slot}", value])
        for domain, slots in profile.popular.items()
        for slot, lifts in slots.items()
        for value, lift in lifts.items()
        if lift > 1
    ]
    for title, header, found in (
        ("Confusions", ("slot", "said", "heard", "times"), confused),
        ("Popular values", ("slot", "value", "weight"), popular),
    ):
        most = sorted(found, reverse=True)[:_VALUES_IN_A_TERMINAL]
        _print_table(title, header, [[*cells, f"{count:g}"] for count, cells in most])


def _note_left_out(counts: dict[str, Any]) -> None:
    for name, cause in _LEFT_OUT.items():
        if counts.get(name):
            typer.echo(f"Left out: {counts[name]:,} {cause}.", err=True)


def _print_table(
    title: str, header: Sequence[str], rows: Sequence[Sequence[str]], note: str = ""
) -> None:
    console, table = Console(), Table(box=None, pad_edge=False)
    for name in header:
        table.add_column(_as_text(name), overflow="fold")
    for row in rows:
        table.add_row(*map(_as_text, row))
    console.print(Text("\n") + _as_text(title), style="bold")
    console.print(table if rows else "None.")
    if note:
        console.print(_as_text(note), style="dim")


def _as_text(text: str) -> Text:
    """A user's words are neither markup nor commands to the terminal."""
    return Text("".join(each if each.isprintable() else repr(each)[1:-1] for each in text))
