"""`nextact benchmark`. Each benchmark is a function in `benchmarks/`, whose parameters are its
options. Only the one that is run is imported, so that the command line starts quickly.
"""

from inspect import Signature, signature
from pkgutil import resolve_name
from typing import Any

import typer
from typer.core import TyperGroup
from typer.main import get_command

from nextact.benchmarks.reporting import Report
from nextact.commands.common import needing_train_extra, print_json
from nextact.dialogue.errors import NextactError
from nextact.options import AsJson

# Each command's function, and what it measures.
_BENCHMARKS = {
    "comnet": (
        "comnet_report:run",
        "Figure 3 of Chen et al.: ComNet, the MLP hierarchy and the rules, in nine settings.",
    ),
    "transfer": (
        "comnet_report:run",
        "Figure 4 of Chen et al.: ComNet carried from one pair of domains to the rest.",
    ),
    "hierarchy": (
        "hierarchy:run",
        "ComNet beside itself with a fixed top level, and with its links cut, on tasks that book.",
    ),
    "embedding": (
        "embedding_report:run",
        "Tables 2 to 4 of Mendez et al. (2019), and learning curves.",
    ),
    "text-baselines": (
        "text_baselines:run",
        "A text policy with and without its masks, beside a constant one, under both judges.",
    ),
    "generalist": (
        "generalist:run",
        "A policy beside the hand-written ones on the same goals, in domains that it never saw.",
    ),
    "held-out": (
        "unmet_callers:run",
        "Policies beside rules-tuned, with callers, channels and domains kept out of training.",
    ),
    "belief": (
        "belief:run",
        "How well the belief is calibrated, with its guesses weighed and without.",
    ),
    "wishes": (
        "generalist:run_wishes",
        "The same for varied users at three error rates, in these domains and the built-in ones.",
    ),
    "multiwoz": ("multiwoz:run", "Play MultiWOZ's goals, with their bookings, refusals and taxis."),
    "desk": (
        "front_desk:run",
        "Callers who book, ring back and digress while a diary changes. It starts its own Redis.",
    ),
    "sgd": (
        "recorded_services:run",
        "Play the Schema-Guided Dialogue corpus's user acts against its own service results.",
    ),
    "language": (
        "language_report:run",
        "Score the default reader, and a language model if one is given, on people's words.",
    ),
    "speech": (
        "speech:run",
        "Callers who book aloud, through Piper, a telephone line and Whisper tiny.",
    ),
    "simulator": (
        "calibration:run",
        "Measure this simulator beside PyDial's, on PyDial's three domains.",
    ),
    "errors": (
        "real_errors:run",
        "Compare the errors of the simulator's channels with those of a real recogniser.",
    ),
    "speed": (
        "speed:run",
        "Simulated turns a second on one core at 15% error, and the cost of a single turn.",
    ),
    "scale": (
        "scale:run",
        "The cost of loading a catalogue, and of a turn of `comnet`, as its rows grow.",
    ),
    "serving": (
        "serving:run",
        "One worker's /act beside a route that decides nothing. It starts its own redis-server.",
    ),
    "bookings": (
        "exactly_once:run",
        "Book while replicas are frozen and killed, and time a booking. It starts its own Redis.",
    ),
    "limits": (
        "limits:run",
        "A worker's CPU for requests just inside and beyond each limit, in ordinary turns.",
    ),
    "logs": (
        "logs:run",
        "Fit profiles to hidden users and real callers, fine-tune on them, and time the log.",
    ),
}


class _Benchmarks(TyperGroup):
    """It lists its commands by name and summary, and builds the one that is chosen."""

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        name, _, rest = super().resolve_command(ctx, args)
        return name, name and _command(name), rest


def _command(name: str) -> Any:
    where, summary = _BENCHMARKS[name]
    with needing_train_extra():
        run = resolve_name(f"nextact.benchmarks.{where}")

    def show(*, as_json: AsJson = False, **options: Any) -> None:
        report: Report = run(**options)
        if as_json:
            print_json(report.figures)
        else:
            typer.echo(report.text)
        if report.failure:
            raise NextactError("benchmark_failed", report.failure)

    options = [*signature(run).parameters.values(), signature(show).parameters["as_json"]]
    vars(show)["__signature__"] = Signature(options)
    alone = typer.Typer(add_completion=False)
    alone.command(name, help=summary)(show)
    return get_command(alone)


app = typer.Typer(cls=_Benchmarks, help="Reproduce a table of results.", no_args_is_help=True)
for _name, (_, _summary) in _BENCHMARKS.items():
    app.command(_name, help=_summary)(lambda: None)
