"""How a real recogniser errs in DSTC2's calls, beside the simulator's channels."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import NormalDist, fmean
from typing import Annotated, NamedTuple, cast, get_args

import numpy as np
import typer

from nextact.benchmarks.corpora import lines_in
from nextact.benchmarks.reporting import Report, markdown
from nextact.dialogue.domain.folders import load_domains
from nextact.dialogue.errors import NextactError
from nextact.dialogue.state.acts import Act, parse_act
from nextact.options import Seed
from nextact.simulator.conditions import ChannelKind, Conditions
from nextact.simulator.episode import Episode
from nextact.simulator.evaluation import play_task
from nextact.simulator.systems import local_system
from nextact.simulator.task import read_task

_PLEASANTRIES = ("hello", "thankyou", "ack", "null")
_BARE_ANSWERS = ({("affirm", "")}, {("negate", "")})

# A slot and its value, or an act's type and the slot that it asks about, if any.
Word = tuple[str, str]


class HeardTurn(NamedTuple):
    """One turn: the words that were said, and those of each guess, the likeliest first."""

    said: frozenset[Word]
    guesses: list[frozenset[Word]]
    confidence: float

    @property
    def is_wrong(self) -> bool:
        return self.guesses[0] != self.said


def run(
    corpus: Annotated[
        Path, typer.Option(metavar="FILE", help="DSTC2's calls, with labels.")
    ] = Path("../shared/dstc2/train-words.jsonl.gz"),
    dialogues: Annotated[int, typer.Option(min=100, help="For each channel.")] = 3000,
    seed: Seed = 0,
) -> Report:
    """The channels are played at the corpus's error rate, by users who seek a restaurant."""
    if not corpus.is_file():
        raise NextactError(
            "invalid_settings", f"There is no file {corpus}. Name one with --corpus."
        )
    columns = {"DSTC2": measure(_real_calls(corpus))}
    rate, domains = columns["DSTC2"]["First guess wrong"], load_domains(())
    for channel in get_args(ChannelKind):
        task = read_task("restaurants", domains, rate, Conditions(channel=channel))
        system, _ = local_system("rules-tuned", domains, task, seed)
        columns[channel] = measure(map(hearings_in, play_task(system, task, dialogues, seed)))
    rows = [
        [name, *(f"{own[name]:.2f}" if name in own else "" for own in columns.values())]
        for name in columns["DSTC2"]
    ]
    return Report(columns, markdown([["Figure", *columns], *rows]))


def hearings_in(episode: Episode) -> list[HeardTurn]:
    return [
        _hearing(
            [act for act, _ in turn.said],
            [(cast(Sequence[Act], each.acts), each.confidence) for each in turn.guesses],
        )
        for turn in episode.exchanges
    ]


def _hearing(said: Iterable[Act], guesses: Sequence[tuple[Iterable[Act], float]]) -> HeardTurn:
    ranked = sorted(guesses, key=lambda guess: -guess[1]) or [((), 1.0)]
    return HeardTurn(_words(said), [_words(acts) for acts, _ in ranked], ranked[0][1])


def _words(acts: Iterable[Act]) -> frozenset[Word]:
    words = set()
    for kind, items in acts:
        words |= {(f"{slot}=", value) if value else (kind, slot) for slot, value, _ in items}
        if not items and kind not in _PLEASANTRIES:
            words.add((kind, ""))
    return frozenset(words)


def _real_calls(corpus: Path) -> Iterator[list[HeardTurn]]:
    for call in lines_in(corpus):
        yield [
            _hearing(
                map(parse_act, turn["said"]),
                [(map(parse_act, each["act"]), each["confidence"]) for each in turn["user_acts"]],
            )
            for turn in call["turns"]
        ]


def measure(calls: Iterable[Sequence[HeardTurn]]) -> dict[str, float]:
    """Only turns in which something was said count, and only values count as misheard again."""
    spoken = [own for call in calls if (own := [turn for turn in call if turn.said])]
    shares = defaultdict[str, list[float]](list)
    for call in spoken:
        for name, happened in _events(call):
            shares[name].append(happened)
    figures = {name: fmean(own) for name, own in sorted(shares.items())}
    wrong, right = (shares[f"Confidence when {each}"] for each in ("wrong", "right"))
    ordered = np.sort(wrong)
    below = np.searchsorted(ordered, right, "left") + np.searchsorted(ordered, right, "right")
    area = float(below.mean()) / 2 / len(wrong)
    separation = NormalDist().inv_cdf(area) * 2**0.5
    return figures | {
        "Confidence's separation, in standard deviations": separation,
        "Spread of the error rate among calls": _spread(spoken, figures["First guess wrong"]),
    }


def _events(call: Sequence[HeardTurn]) -> Iterator[tuple[str, float]]:
    # What stood in each value's place when it was last said.
    last: dict[Word, frozenset[Word]] = {}
    for turn in call:
        yield "First guess wrong", turn.is_wrong
        yield f"Confidence when {'wrong' if turn.is_wrong else 'right'}", turn.confidence
        if turn.said in _BARE_ANSWERS:
            yield "First guess wrong, for a bare yes or no", turn.is_wrong
        if any(slot.endswith("=") for slot, _ in turn.said):
            yield "First guess wrong, for a turn with values", turn.is_wrong
        if turn.is_wrong:
            yield "A later guess is right, when the first is wrong", turn.said in turn.guesses
        for word in (each for each in turn.said if each[0].endswith("=")):
            heard = frozenset(each for each in turn.guesses[0] if each[0] == word[0])
            is_wrong, before = word not in heard, last.get(word)
            if is_wrong:
                yield "A misheard value is lost, not replaced", not heard
            if is_wrong and heard:
                ends_alike = any(value[-3:] == word[1][-3:] for _, value in heard)
                yield "A replaced value keeps its ending", ends_alike
            if before is None:
                yield "Value misheard when first said", is_wrong
            elif word in before:
                yield "Value misheard after being heard", is_wrong
            else:
                yield "Value misheard after being misheard", is_wrong
                if is_wrong:
                    yield "Value misheard again in the same way", heard == before
            last[word] = heard


def _spread(calls: Sequence[Sequence[HeardTurn]], rate: float) -> float:
    """The standard deviation of calls' error rates, less what chance alone would give."""
    excess = pairs = 0.0
    for call in calls:
        errors = [turn.is_wrong - rate for turn in call]
        excess += sum(errors) ** 2 - sum(each**2 for each in errors)
        pairs += len(call) * (len(call) - 1)
    return float(max(excess / pairs, 0) ** 0.5)
