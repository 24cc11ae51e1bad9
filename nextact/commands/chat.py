"""`nextact chat`."""

import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

import typer

from nextact.commands.flags import flags_from
from nextact.dialogue.errors import NextactError, check_choice
from nextact.options import CatalogueTask, DomainFolders, KeepBuiltin
from nextact.service.settings import ReaderSettings

if TYPE_CHECKING:
    from nextact.client.backends import Result
    from nextact.client.blocking import Client
    from nextact.client.demonstration import Booking
    from nextact.client.turns import BlockingSession
    from nextact.dialogue.respond.reply_types import Call, Reply
    from nextact.manager import Manager

# A catalogue's cell must not steer the terminal.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_TOP_ACTIONS = 3
# The demonstration backend's modes are repeated here, so that `--help` need not import the clients.
_Mode = Literal["accept", "refuse", "fail", "timeout"]


@flags_from(ReaderSettings, ["reader", "llm_url", "llm_model", "llm_timeout"])
def chat(
    policy: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The policy to talk to.", show_default="comnet"),
    ] = None,
    task: CatalogueTask = None,
    domains: DomainFolders = None,
    builtin: KeepBuiltin = False,
    checkpoints: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Each folder in it is a policy.")
    ] = None,
    url: Annotated[
        str | None, typer.Option(help="Talk to this service. A key is read from NEXTACT_API_KEY.")
    ] = None,
    confidence: Annotated[
        float, typer.Option(min=0, max=1, help="How sure the recogniser is of what you type.")
    ] = 1.0,
    explain: Annotated[bool, typer.Option("--explain", help="Show beliefs and scores.")] = False,
    locale: Annotated[
        str | None, typer.Option(metavar="en|de", help="The language.", show_default="the domain's")
    ] = None,
    backend: Annotated[
        _Mode,
        typer.Option(help="What the demonstration backend does. Type /backend MODE to change it."),
    ] = "accept",
    known: Annotated[
        list[str] | None,
        typer.Option(metavar="DETAIL=VALUE", help="What the line knows, such as a number."),
    ] = None,
    **reading: Any,
) -> None:
    """Talk to a policy, in words or in act strings. Nothing is really booked.

    Type /new to ring again, with the bookings so far kept. Ctrl-D ends it.
    """
    from nextact.client.blocking import Client
    from nextact.manager import Manager

    reading = {name: given for name, given in reading.items() if given is not None}
    if url and (domains or builtin or checkpoints or reading):
        detail = (
            "With --url, the service has the domains, checkpoints and reader. Choose with --task."
        )
        raise NextactError("invalid_settings", detail)
    if any("=" not in each for each in known or ()):
        raise NextactError("invalid_settings", "Give --known as in mobile=+447700900123.")
    details = dict(each.split("=", 1) for each in known or ()) or None
    with ExitStack() as stack:
        source: Client | Manager
        if url:
            source = stack.enter_context(Client(url, retry_seconds=2))
        else:
            source = Manager(domains or (), builtin=builtin, checkpoints=checkpoints, **reading)
        demonstration = _Demonstration(backend, source.domains())
        on_offer = _on_offer(source, task, policy)

        def ring() -> "BlockingSession":
            session = source.session(
                policy=policy, domains=on_offer, locale=locale, backend=demonstration
            )
            _show(session.act(known=details), explain=False)
            return session

        session = ring()
        for line in _lines():
            try:
                if line == "/new":
                    session = ring()
                    continue
                if line.startswith("/backend"):
                    demonstration.switch(line.removeprefix("/backend").strip())
                    continue
                reply = session.act(text=line, confidence=confidence, explain=explain)
            except NextactError as error:
                _say(f"Error: {error.detail}", err=True)
                continue
            _show(reply, explain)
            if reply.done:
                break


class _Demonstration:
    """The demonstration backend, which prints each result and can be switched in mid-chat."""

    def __init__(self, mode: _Mode, domains: list[dict[str, Any]]) -> None:
        self._mode = mode
        self._domains = {domain["name"]: domain for domain in domains}
        self._bookings: list[Booking] = []

    def switch(self, mode: str) -> None:
        check_choice("mode", mode, _Mode)
        self._mode = cast(_Mode, mode)
        _say(f"  [The demonstration backend is set to {mode}.]", dim=True)

    def __call__(self, call: "Call") -> "Result":
        from nextact.client.demonstration import demonstrate
        from nextact.dialogue.state.ledger import QUESTIONS

        result = demonstrate(call, self._mode, self._domains[call.domain], self._bookings)
        note = (
            f"The {call.kind} is made up" if call.kind in QUESTIONS else "Nothing is really booked"
        )
        _say(f"  [Demonstration backend: {result['status']}. {note}.]", dim=True)
        return result


def _on_offer(source: "Client | Manager", task: str | None, policy: str | None) -> list[str]:
    """Return the task's domains or, by default, the catalogues that the policy can take."""
    from nextact.service.sessions.limits import MAX_DOMAINS

    if task:
        return re.split("[+,]", task)
    taken = next((each["domains"] for each in source.policies() if each["name"] == policy), None)
    usable = [each for each in source.domains() if not taken or each["name"] in taken]
    catalogues = [each["name"] for each in usable if not each["text"]]
    return catalogues[:MAX_DOMAINS] or [usable[0]["name"]]


def _lines() -> Iterator[str]:
    with suppress(ImportError):
        import readline  # noqa: F401  (it gives `input` line editing)
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            yield input("> " if sys.stdin.isatty() else "").strip()


def _show(reply: "Reply", explain: bool) -> None:
    for warning in reply.warnings:
        _say(f"  ({warning.detail})", dim=True)
    if explain and (seen := reply.explain):
        for guess in seen.heard or ():
            _say(f"  heard   {' '.join(guess.act)} {guess.confidence:.2f}", dim=True)
        belief = seen.belief.get(reply.subtask or "", {})
        for title, part in (("belief", "slots"), ("prefer", "prefer")):
            for slot, values in belief.get(part, {}).items():
                if values:
                    _say(f"  {title}  {slot}: {_listed(values)}", dim=True)
        scores = {a.name: a.score for a in seen.actions if a.allowed and a.score is not None}
        best = dict(sorted(scores.items(), key=lambda each: -each[1])[:_TOP_ACTIONS])
        _say(f"  scores  {_listed(best) or 'none: a fixed reply'}", dim=True)
        if seen.rule:
            _say(f"  rule    {seen.rule}", dim=True)
        _say(f"  act     {reply.subtask or ''} {reply.act_string}", dim=True)
    _say(reply.text)


def _listed(scores: dict[str, float]) -> str:
    return ", ".join(f"{name} {score:.2f}" for name, score in scores.items())


def _say(line: str, dim: bool = False, err: bool = False) -> None:
    typer.secho(_CONTROL.sub(" ", line), dim=dim, err=err)
