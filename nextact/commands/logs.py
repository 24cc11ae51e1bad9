"""`nextact logs`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from nextact.commands.common import AsJson, DomainFolders, KeepBuiltin, print_json
from nextact.dialogue.errors import NextactError
from nextact.dialogue.files import write_atomically

app = typer.Typer(help="Learn from the files of `serve --decision-log`.", no_args_is_help=True)

Logs = Annotated[
    list[Path],
    typer.Argument(metavar="FILE...", help="In any order. They may be gzipped or cut off."),
]
_LEFT_OUT = {
    "unreadable_lines": "lines could not be read",
    "without_input": "turns were logged by a release that kept no input",
    "without_past": "turns follow one that is in none of the files",
    "turns_past_replaying": "turns follow one that could not be replayed",
}
_TRANSCRIPTS_IN_A_TERMINAL = 3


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

    _spare_the_logs(html, logs)
    found = report_on(logs)
    if html:
        write_atomically(html, page_of(found).encode())
    if as_json:
        return print_json(found)
    typer.echo(summary_of(found))
    for section in sections_of(found | {"worst": found["worst"][:_TRANSCRIPTS_IN_A_TERMINAL]}):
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
    """Where a policy, or an edited domain, would have acted differently."""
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


def _spare_the_logs(out: Path | None, logs: Sequence[Path]) -> None:
    if out and out.exists() and any(log.exists() and out.samefile(log) for log in logs):
        raise NextactError("invalid_settings", f"{out} is one of the logs. Write to another file.")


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
