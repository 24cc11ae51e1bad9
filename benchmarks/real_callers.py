"""A calibration fitted on DSTC2's calls without their labels, and judged by others' labels."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nextact.benchmarks.belief import calibration_figures
from nextact.benchmarks.corpora import lines_in
from nextact.benchmarks.hidden_users import fitted_to, write_log
from nextact.dialogue.decide.policy import Policy
from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.domain.folders import load_domains
from nextact.dialogue.state.acts import parse_act
from nextact.dialogue.state.calibration import Calibration
from nextact.dialogue.state.inputs import Hypothesis, SystemAct, TurnInput
from nextact.dialogue.state.memory import DialogueState
from nextact.dialogue.state.record import Turn
from nextact.dialogue.track.inputs.guesses import is_telling
from nextact.dialogue.turn import take_turn
from nextact.models.policies import DEFAULT_POLICY, find_policy

_PLEASANTRIES = ("hello", "thankyou", "ack")
# Which guesses are judged, and whether a pleasantry beside another act must be heard too.
MEASURES = {
    "First guess": (1, True),
    "Every guess": (None, True),
    "First guess, pleasantries aside": (1, False),
    "Every guess, pleasantries aside": (None, False),
}


def calibrate(shared: str) -> dict[str, Any]:
    folder = Path(shared)
    domains = load_domains([folder / "pydial/domains"])
    train, dev = (lines_in(folder / f"dstc2/{name}-words.jsonl.gz") for name in ("train", "dev"))
    with TemporaryDirectory() as name:
        log, policy = Path(name, "decisions.jsonl"), find_policy(DEFAULT_POLICY)
        write_log(log, DEFAULT_POLICY, policy, _turns(train, policy, domains))
        profile = fitted_to(log, domains)
    errors = {
        title: [_error(dev, own, *measure) for own in (Calibration(), profile.calibration)]
        for title, measure in MEASURES.items()
    }
    return {"calls": [len(train), len(dev)], "errors": errors, "profile": profile.model_dump()}


def _turns(
    calls: Sequence[Mapping[str, Any]], policy: Policy, domains: Domains
) -> Iterator[tuple[str, Turn]]:
    for number, call in enumerate(calls):
        state = DialogueState()
        for each in call["turns"]:
            heard, prompt = _hypotheses(each), SystemAct(each["system_act"])
            given = TurnInput(user_acts=heard, domains=["CamRestaurants"], system_act=prompt)
            yield str(number), (turn := take_turn(policy, domains, state, given))
            state = turn.state


def _hypotheses(turn: Mapping[str, Any]) -> list[Hypothesis]:
    return [Hypothesis(each["act"], each["confidence"]) for each in turn["user_acts"]]


def _error(
    calls: Sequence[Mapping[str, Any]], calibration: Calibration, ranks: int | None, is_exact: bool
) -> float:
    """The expected calibration error, in equal bins, of guesses other than `null()`."""
    pairs = []
    for turn in (turn for call in calls for turn in call["turns"]):
        guesses, said = list(filter(is_telling, _hypotheses(turn))), _gist(turn["said"], is_exact)
        chances = calibration.chances([guess.confidence for guess in guesses])
        pairs += [
            (p, _gist(g.acts, is_exact) == said)
            for g, p in zip(guesses, chances[:ranks], strict=False)
        ]
    return calibration_figures(pairs)["error"]


def _gist(acts: Iterable[object], is_exact: bool) -> set[tuple[str, object]]:
    parsed = (parse_act(str(act)) for act in acts)
    whole: set[tuple[str, object]] = {(k, item) for k, items in parsed for item in items or [None]}
    return whole if is_exact else {each for each in whole if each[0] not in _PLEASANTRIES} or whole
