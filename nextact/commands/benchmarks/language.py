"""`nextact benchmark language`."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nextact.commands.common import (
    AsJson,
    LlmModel,
    LlmTimeout,
    LlmUrl,
    Seed,
    markdown_table,
    print_json,
)
from nextact.dialogue.errors import NextactError, unknown_name

if TYPE_CHECKING:
    from nextact.dialogue.state.inputs import Reader

_SHARED = Path("../shared")
_POLICIES = ["comnet", "rules-tuned"]
_DIALOGUES = 300
_ERROR_RATES = [0.0, 0.15]
_FIGURES = ("joint goal", "slot F1", "act F1", "dates", "times", "party sizes")
_ACTS = "user_acts"

_Rows = list[dict[str, Any]]


def language(
    corpora: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The corpora's folder.", show_default=str(_SHARED)),
    ] = None,
    corpus: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="As in woz/dev.", show_default="all")
    ] = None,
    first: Annotated[
        int | None,
        typer.Option(min=0, help="The first so many dialogues of a corpus.", show_default="all"),
    ] = None,
    dialogues: Annotated[
        int, typer.Option(min=0, help="With simulated users, for a row.")
    ] = _DIALOGUES,
    policy: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME_OR_CHECKPOINT", show_default=", ".join(_POLICIES)),
    ] = None,
    ser: Annotated[list[float] | None, typer.Option(show_default="0, 0.15")] = None,
    cost_rounds: Annotated[int, typer.Option(min=0, help="Of measuring a turn's CPU.")] = 5,
    seed: Seed = 0,
    llm_url: LlmUrl = None,
    llm_model: LlmModel = None,
    llm_timeout: LlmTimeout = None,
    as_json: AsJson = False,
) -> None:
    """Score the default reader, and a language model if one is given, on people's words."""
    from nextact.benchmarks.speaking import measure_cost
    from nextact.service.readers import chosen_reader

    readers: dict[str, Reader | None] = {"words": None}
    if llm_url or llm_model:
        readers["llm"] = chosen_reader("llm", llm_url, llm_model, llm_timeout)
    folder = corpora or _SHARED
    names = _corpus_names(folder, corpus, is_asked_for=bool(corpora))
    goals = folder if "multiwoz/dev" in names else None
    spoken = _spoken(goals, readers, policy or _POLICIES, ser or _ERROR_RATES, dialogues, seed)
    result = {
        "corpora": list(_scored(folder, names, readers, first)) if first != 0 else [],
        "spoken": list(spoken) if dialogues else [],
        "cost": measure_cost(dialogues or _DIALOGUES, cost_rounds, seed) if cost_rounds else [],
        "seed": seed,
    }
    (print_json if as_json else _print_tables)(result)


def _corpus_names(folder: Path, named: Sequence[str] | None, is_asked_for: bool) -> list[str]:
    from nextact.benchmarks.corpora import CORPORA, is_present

    for name in named or ():
        if name not in CORPORA:
            raise unknown_name("corpus", name, CORPORA, "the benchmark")
        if not is_present(folder, name):
            raise NextactError("invalid_corpus", f"{folder} does not hold {name}.")
    names = list(named or (name for name in CORPORA if is_present(folder, name)))
    if not names and is_asked_for:
        raise NextactError("invalid_corpus", f"{folder} holds none of {', '.join(CORPORA)}.")
    if not names:
        typer.echo(f"Note: {folder} holds no corpus. Name their folder with --corpora.", err=True)
    return names


def _scored(
    folder: Path, names: Sequence[str], readers: Mapping[str, "Reader | None"], first: int | None
) -> Iterator[dict[str, Any]]:
    from nextact.benchmarks.corpora import CORPORA
    from nextact.benchmarks.language import score

    for name in names:
        corpus = CORPORA[name](folder, name)
        for label, reader in readers.items():
            yield {"corpus": name, "reader": label, **score(reader, corpus, first).summary()}


def _spoken(
    folder: Path | None,
    readers: Mapping[str, "Reader | None"],
    policies: Sequence[str],
    rates: Sequence[float],
    dialogues: int,
    seed: int,
) -> Iterator[dict[str, Any]]:
    from itertools import product

    from nextact.benchmarks.speaking import IN_ACTS, IN_WORDS, play, stages
    from nextact.models.policies import HAND_WRITTEN, find_checkpoint, load_policy

    loaded = {
        name: HAND_WRITTEN.get(name) or load_policy(find_checkpoint(name, tuple(HAND_WRITTEN)))
        for name in policies
    }
    for stage, name, rate, label in product(stages(folder), loaded, rates, [_ACTS, *readers]):
        task = stage.task(rate, IN_ACTS if label == _ACTS else IN_WORDS)
        episodes = [task.episode("test", seed, number) for number in range(dialogues)]
        score = play(loaded[name], stage.domains, episodes, readers.get(label))
        yield {"task": stage.name, "policy": name, "ser": rate, "reader": label, **score.report()}


def _print_tables(result: dict[str, Any]) -> None:
    tables = _of_corpora(result["corpora"]), _of_users(result["spoken"]), _of_cost(result["cost"])
    typer.echo("\n\n".join(markdown_table(table) for table in tables if len(table) > 1))


def _of_corpora(rows: _Rows) -> list[list[str]]:
    return [["Corpus", "Reader", "Turns", *(each[0].upper() + each[1:] for each in _FIGURES)]] + [
        [row["corpus"], row["reader"], f"{row['turns']:,}"]
        + [f"{row[each]:.1%}" if each in row else "" for each in _FIGURES]
        for row in rows
    ]


def _of_users(rows: _Rows) -> list[list[str]]:
    header = ["Task", "Policy", "Error", "Reader", "Success", "95% interval"]
    return [[*header, "Wrong bookings in 100", "Turns"]] + [
        [
            row["task"],
            row["policy"],
            f"{row['ser']:.0%}",
            row["reader"],
            f"{row['success']:.1%}",
            "{:.1%} to {:.1%}".format(*row["success_interval"]),
            f"{100 * row['wrong_bookings']:.1f}",
            f"{row['turns']:.2f}",
        ]
        for row in rows
    ]


def _of_cost(rows: _Rows) -> list[list[str]]:
    return [["Sessions at once", "`text`, µs", "`user_acts`, µs", "Ratio", "Over the rounds"]] + [
        [
            str(row["at_once"]),
            f"{row['text_turn_us']:,.0f}",
            f"{row['user_acts_turn_us']:,.0f}",
            f"{row['ratio']:.2f}",
            "{:.2f} to {:.2f}".format(*row["ratio_range"]),
        ]
        for row in rows
    ]
