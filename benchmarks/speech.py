"""Simulated callers who book aloud, heard by a real recogniser. Nothing is trained on it."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import count, islice
from pathlib import Path
from random import Random
from typing import Annotated, Any, NamedTuple

import typer
from rapidfuzz.distance import Levenshtein
from text_to_num import alpha2digit

from nextact.benchmarks.reporting import WRONG_BOOKINGS, Columns, Report, progress, table
from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.domain.folders import load_domains
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.errors import NextactError
from nextact.dialogue.state.acts import Act
from nextact.dialogue.state.inputs import Hypothesis, TurnInput
from nextact.options import ALL_POLICIES, Policies, Seed
from nextact.simulator.channel.frontends import Frontend
from nextact.simulator.channel.words import SpeakingFrontend
from nextact.simulator.episode import Episode
from nextact.simulator.evaluation import Score
from nextact.simulator.exchanges import text_of
from nextact.simulator.seeding import Dice
from nextact.simulator.systems import local_system
from nextact.simulator.task import SIMULATOR_VERSION, Conditions, Task, task_domains
from nextact.simulator.user.caller import Said

# From a call's seed, the words, and how often the caller has said them before, to what was heard
# and the recogniser's confidence.
Hear = Callable[[float, str, int], tuple[str, float]]

_COLUMNS: Columns = {
    "Policy": "`{policy}`",
    "Calls": "{dialogues}",
    "Success": "{success:.1%}",
    "95% interval": "{success_interval[0]:.1%} to {success_interval[1]:.1%}",
    "Of those who give a name": "{by_name[successes]} of {by_name[calls]}",
    "Of the rest": "{by_wishes[successes]} of {by_wishes[calls]}",
    **WRONG_BOOKINGS,
    "Hand-offs": "{handoffs:.1%}",
    "Turns": "{turns:.2f}",
    "Word error rate": "{word_error_rate:.1%}",
}


class Utterance(NamedTuple):
    said: str
    heard: str
    confidence: float


class HeardFrontend(Frontend):
    """Puts the caller's acts into words, and sends only what the recogniser made of them."""

    def __init__(
        self, speaking: Callable[[Random], Frontend], hear: Hear, call_seed: float
    ) -> None:
        self.utterances: list[Utterance] = []
        self._speaking, self._hear, self._call_seed = speaking, hear, call_seed
        self._times_meant = Counter[str]()

    def request(
        self, guesses: list[Hypothesis], said: Said, subtask: str | None, prompt: Act
    ) -> TurnInput:
        # The wording does not depend on earlier turns, so that policies meet the same sentences.
        meant = text_of(said)
        self._times_meant[meant] += 1
        wording = Random(f"{self._call_seed}/{meant}/{self._times_meant[meant]}")
        truth = Hypothesis([act for act, _ in said], 1.0)
        words = self._speaking(wording).request([truth], said, subtask, prompt).text
        if not words:
            return TurnInput(text="")
        take = sum(each.said == words for each in self.utterances)
        heard, confidence = self._hear(self._call_seed, words, take)
        self.utterances.append(Utterance(words, heard, confidence))
        return TurnInput(text=heard, text_confidence=confidence)


class SpokenTask(Task):
    """Callers who book, with echoes. The simulator adds no errors of its own."""

    def __init__(self, name: str, domains: Domains, hear: Hear) -> None:
        conditions = Conditions("booking", speaks=True, echo=True)
        super().__init__(task_domains(name, domains), 0.0, conditions)
        self._hear = hear

    def calls(self, seed: int) -> Iterator[tuple[Episode, list[Utterance]]]:
        """The calls whose goal has a booking, each with the list that its utterances will fill."""
        for number in count():
            episode = self.episode("test", seed, number)
            if any(goal.first_bookings for goal in episode.goals):
                yield episode, self._latest.utterances

    def _frontend(self, dice: Dice) -> Frontend:
        def speaking(wording: Random) -> Frontend:
            return SpeakingFrontend(self._by_name, self._now.date(), wording)

        self._latest = HeardFrontend(speaking, self._hear, dice.random())
        return self._latest


def word_error_rate(utterances: Sequence[Utterance]) -> float:
    """Letter case, punctuation and whether a number is in words or digits are no errors."""
    pairs = [(_words(each.said), _words(each.heard)) for each in utterances]
    errors = sum(Levenshtein.distance(said, heard) for said, heard in pairs)
    return errors / sum(len(said) for said, _ in pairs)


def _words(text: str) -> list[str]:
    in_digits = alpha2digit(text.lower(), "en", threshold=0)
    joined = re.sub(r"(?<=\d)[:.-](?=\d)|(?<=[ap])\.(?=m\b)|'", "", in_digits)
    return re.findall(r"\d+(?:st|nd|rd|th)?|[^\W\d]+", joined)


def measure(hear: Hear, policy: str, calls: int, seed: int, transcripts: Path) -> dict[str, Any]:
    domains = load_domains()
    task = SpokenTask("restaurants", domains, hear)
    system, version = local_system(policy, domains, task, seed)
    score, spoken = Score(), []
    groups = {name: {"calls": 0, "successes": 0} for name in ("by_name", "by_wishes")}
    with transcripts.open("w", buffering=1, encoding="utf-8") as log:
        for episode, utterances in progress(islice(task.calls(seed), calls), calls):
            system.play([episode])
            score.add(episode)
            spoken += utterances
            group = groups["by_name" if NAME in episode.goals[0].first_constraints else "by_wishes"]
            group["calls"] += 1
            group["successes"] += episode.success
            details = {"grounds": episode.grounds(), "utterances": utterances}
            log.write(json.dumps(episode.transcript() | details) + "\n")
    names = {"policy": policy, "policy_version": version}
    return names | score.report() | groups | {"word_error_rate": word_error_rate(spoken)}


def run(
    policy: Policies = ALL_POLICIES,
    calls: Annotated[int, typer.Option(min=1, help="For each policy.")] = 200,
    seed: Seed = 0,
    full_window: Annotated[
        bool, typer.Option("--full-window", help="Pad each clip to Whisper's 30 seconds.")
    ] = False,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="For the cache, and each policy's transcripts.")
    ] = Path("benchmarks/spoken"),
) -> Report:
    # Imported late, so that the rest of this module works without the `speech` extra.
    try:
        from nextact.benchmarks.telephone import SPEAKERS, Telephone
    except ModuleNotFoundError as error:
        detail = f"This needs {error.name}. In the project's folder, run: pip install '.[speech]'"
        raise NextactError("missing_extra", detail) from error

    with closing(Telephone(out, full_window)) as telephone:

        def hear(call_seed: float, words: str, take: int) -> tuple[str, float]:
            return telephone.hear(words, SPEAKERS[int(call_seed * len(SPEAKERS))], take)

        rows = [
            measure(hear, name, calls, seed, out / f"{Path(name).name}.jsonl") for name in policy
        ]
    settings = {"seed": seed, "full_window": full_window, "simulator_version": SIMULATOR_VERSION}
    return Report(settings | {"rows": rows}, table(rows, _COLUMNS))
