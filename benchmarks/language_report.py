"""The benchmark of reading: on people's words, on simulated speakers, and its cost to a worker."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Annotated, Any

import typer

from nextact.benchmarks import public_sentences, scenes
from nextact.benchmarks.corpora import CORPORA, is_present
from nextact.benchmarks.language import score
from nextact.benchmarks.reporting import Columns, Report, table
from nextact.benchmarks.speaking import IN_ACTS, IN_WORDS, measure_cost, stages
from nextact.dialogue.errors import NextactError, unknown_name
from nextact.dialogue.state.inputs import Reader
from nextact.models.policies import find_policy
from nextact.options import BEST_POLICIES, ErrorRates, LlmModel, LlmTimeout, LlmUrl, Policies, Seed
from nextact.reading.readers import default_reader
from nextact.service.readers import chosen_reader
from nextact.simulator.evaluation import LocalSystem, score_task

_SHARED = Path("../shared")
_COST_DIALOGUES = 32
_RATES = [0.0, 0.15]
_ACTS = "user_acts"


def _share(figure: str) -> Callable[[Any], str]:
    """A corpus has only the figures that it has labels for."""
    return lambda row: f"{row[figure]:.1%}" if figure in row else ""


_FIGURES = ("joint goal", "slot F1", "act F1", "dates", "times", "party sizes")
_TABLES: dict[str, Columns] = {
    "sentences": {
        "Sentences": "{file}",
        "Reader": "{reader}",
        "Count": "{sentences:,}",
        **{own.capitalize(): _share(own) for own in ("right", "right but unsure", "rashly wrong")},
    },
    "held out": {
        "Reader": "{reader}",
        "Details F1": "{details F1:.3f}",
        "Dates and times": _share("dates and times"),
        "The same, alone": _share("dates and times alone"),
        "Yeses that book": "{yeses that book:.1%} of {yeses}",
        "Others that book": "{others that book} of {others:,}",
        "Unrelated that change the booking": _share("unrelated that change the booking"),
        "Topics answered": _share("answered"),
        "Out of scope answered": _share("out of scope answered"),
        "Drawn topics answered": _share("drawn answered"),
        "Out of their scope answered": _share("drawn out of scope answered"),
    },
    "corpora": {
        "Corpus": "{corpus}",
        "Reader": "{reader}",
        "Turns": "{turns:,}",
        **{figure[0].upper() + figure[1:]: _share(figure) for figure in _FIGURES},
    },
    "spoken": {
        "Task": "{task}",
        "Policy": "{policy}",
        "Error": "{ser:.0%}",
        "Reader": "{reader}",
        "Success": "{success:.1%}",
        "95% interval": "{success_interval[0]:.1%} to {success_interval[1]:.1%}",
        "Wrong bookings in 100": lambda row: f"{100 * row['wrong_bookings']:.1f}",
        "Turns": "{turns:.2f}",
    },
    "cost": {
        "Sessions at once": "{at_once}",
        "`text`, µs": "{text_turn_us:,.0f}",
        "`user_acts`, µs": "{user_acts_turn_us:,.0f}",
        "Ratio": "{ratio:.2f}",
        "Over the rounds": "{ratio_range[0]:.2f} to {ratio_range[1]:.2f}",
    },
}


def run(
    corpora: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The corpora's folder.", show_default="../shared"),
    ] = None,
    corpus: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="As in woz/dev.", show_default="all")
    ] = None,
    first: Annotated[
        int | None,
        typer.Option(min=0, help="The first so many dialogues of a corpus.", show_default="all"),
    ] = None,
    dialogues: Annotated[int, typer.Option(min=0, help="With simulated users, for a row.")] = 300,
    policy: Policies = BEST_POLICIES,
    ser: ErrorRates = _RATES,
    cost_rounds: Annotated[int, typer.Option(min=0, help="Of measuring a turn's CPU.")] = 5,
    seed: Seed = 0,
    llm_url: LlmUrl = None,
    llm_model: LlmModel = None,
    llm_timeout: LlmTimeout = None,
) -> Report:
    """A part is left out if its size is 0: `first`, `dialogues` or `cost_rounds`."""
    readers: dict[str, Reader | None] = {"words": None}
    if llm_url or llm_model:
        readers["llm"] = chosen_reader("llm", llm_url, llm_model, llm_timeout)
    folder = corpora or _SHARED
    names = _corpus_names(folder, corpus, is_asked_for=bool(corpora))
    goals = folder if "multiwoz/dev" in names else None
    spoken = _spoken(goals, readers, policy, ser, dialogues, seed)
    # These two parts are whole or left out.
    whole = {} if corpus or first is not None else readers
    parts = {
        "sentences": [
            {"file": path.stem, "reader": label, **scenes.score(reader or default_reader(), [path])}
            for path, (label, reader) in product(sorted(scenes.FOLDER.glob("*.txt")), whole.items())
        ],
        "held out": [
            {"reader": label, **public_sentences.score(reader or default_reader(), folder)}
            for label, reader in whole.items()
            if (folder / "language").is_dir()
        ],
        "corpora": list(_scored(folder, names, readers, first)) if first != 0 else [],
        "spoken": list(spoken) if dialogues else [],
        "cost": measure_cost(dialogues or _COST_DIALOGUES, cost_rounds, seed)
        if cost_rounds
        else [],
    }
    text = "\n\n".join(table(rows, _TABLES[name]) for name, rows in parts.items() if rows)
    return Report({**parts, "seed": seed}, text)


def _corpus_names(folder: Path, named: Sequence[str] | None, is_asked_for: bool) -> list[str]:
    for name in named or ():
        if name not in CORPORA:
            raise unknown_name("corpus", name, CORPORA, "the benchmark")
        if not is_present(folder, name):
            raise NextactError("invalid_corpus", f"{folder} does not hold {name}.")
    names = list(named or (name for name in CORPORA if is_present(folder, name)))
    if not names and is_asked_for:
        raise NextactError("invalid_corpus", f"{folder} holds none of {', '.join(CORPORA)}.")
    if not names:
        logging.getLogger(__name__).warning("%s holds no corpus. Name one with --corpora.", folder)
    return names


def _scored(
    folder: Path, names: Sequence[str], readers: Mapping[str, Reader | None], first: int | None
) -> Iterator[dict[str, Any]]:
    for name in names:
        corpus = CORPORA[name](folder, name)
        for label, reader in readers.items():
            yield {"corpus": name, "reader": label, **score(reader, corpus, first).summary()}


def _spoken(
    folder: Path | None,
    readers: Mapping[str, Reader | None],
    policies: Sequence[str],
    rates: Sequence[float],
    dialogues: int,
    seed: int,
) -> Iterator[dict[str, Any]]:
    loaded = {name: find_policy(name) for name in policies}
    for stage, name, rate, label in product(stages(folder), loaded, rates, [_ACTS, *readers]):
        task = stage.task(rate, IN_ACTS if label == _ACTS else IN_WORDS)
        system = LocalSystem(loaded[name], stage.domains, reader=readers.get(label))
        score = score_task(system, task, dialogues, seed)
        yield {"task": stage.name, "policy": name, "ser": rate, "reader": label, **score.report()}
