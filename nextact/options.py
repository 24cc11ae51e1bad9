"""The options that several commands and benchmarks share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from nextact.dialogue.files import FileKind

DomainFolders = Annotated[
    list[Path] | None,
    typer.Option(
        "--domains",
        metavar="DIR",
        help="A folder of domains, in place of the built-in ones. May be repeated.",
    ),
]
KeepBuiltin = Annotated[
    bool, typer.Option("--builtin", help="Keep the built-in domains beside those of --domains.")
]
CatalogueTask = Annotated[
    str | None,
    typer.Option(
        metavar="A+B", help="The domains of a dialogue.", show_default="all catalogue domains"
    ),
]
TextTask = Annotated[
    str | None,
    typer.Option(metavar="A+B", help="The text domains.", show_default="all text domains"),
]
Callers = Annotated[
    Literal["terse", "talkative", "impatient", "careless", "restating", "quitting"] | None,
    typer.Option(help="Give the users these manners.", show_default="their own"),
]
Users = Annotated[
    Literal["benchmark", "varied", "booking"] | None,
    typer.Option(help="The kind of simulated user.", show_default="benchmark"),
]
Frontend = Annotated[
    Literal["nbest", "one-best"],
    typer.Option(help="Send every guess, or a belief that takes the top guess as certain."),
]
Channel = Annotated[Literal["pydial", "speech"], typer.Option(help="How the users are misheard.")]
Echo = Annotated[
    bool | None,
    typer.Option("--echo/--no-echo", help="Ask for echoes.", show_default="with --channel speech"),
]
Untagged = Annotated[bool, typer.Option("--untagged", help="Drop each guess's domain.")]
Url = Annotated[str | None, typer.Option(help="Play against this running service.")]
Transcripts = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write every dialogue here, as JSON Lines.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
TRANSCRIPTS = FileKind("a file of transcripts", rb'\{(?=[^\n]*"success": )[^\n]*"goals": \[')
Config = Annotated[Path | None, typer.Option(metavar="FILE", help="A TOML file of settings.")]
Dialogues = Annotated[int, typer.Option(min=1, help="How many dialogues to play.")]
ErrorRate = Annotated[
    float, typer.Option(help="Error rate, from 0 to 0.5. Text domains have their own noise.")
]
ReaderModel = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR",
        envvar="NEXTACT_READER_MODEL",
        help="The folder of the word reader's pretrained encoder.",
        show_default="~/.cache/nextact/reader",
    ),
]
LlmUrl = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        help="An OpenAI-compatible endpoint, as in http://127.0.0.1:8080/v1. "
        "Its key is read from NEXTACT_LLM_KEY.",
    ),
]
LlmModel = Annotated[str | None, typer.Option(metavar="NAME", help="The model at --llm-url.")]
LlmTimeout = Annotated[
    float | None, typer.Option(help="Seconds to wait for the model.", show_default="20")
]
ProfileFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Simulate the users and the recogniser from `logs fit`."),
]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same goals.")]

# Of benchmarks.
Workers = Annotated[int | None, typer.Option(min=1, show_default="every core")]
Ray = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Ray cluster.")]
Out = Annotated[
    Path, typer.Option(metavar="DIR", help="For the results. A rerun skips the runs found here.")
]
PolicyName = Annotated[str, typer.Option(metavar="NAME_OR_CHECKPOINT")]
Policies = Annotated[list[str], typer.Option(metavar="NAME_OR_CHECKPOINT", help="May be repeated.")]
ErrorRates = Annotated[list[float], typer.Option(help="Error rate. May be repeated.")]
CostRounds = Annotated[int, typer.Option(min=1, max=1000, help="For the CPU figure.")]
ALL_POLICIES, BEST_POLICIES = ["comnet", "rules-tuned", "rules"], ["comnet", "rules-tuned"]
USUAL_RATES = [0.0, 0.15, 0.3]
