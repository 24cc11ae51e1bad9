"""The benchmark's error model: from the true act to a recogniser's n-best list."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, starmap
from random import Random
from typing import NamedTuple

from nextact.dialogue.state.acts import NULL, Act
from nextact.simulator.agenda.corruption import Corrupter, draw_index

MAX_ERROR_RATE = 0.5
# An act with no items has few distinct corruptions; a list may then come out shorter.
_MAX_DRAWS = 40


class Heard(NamedTuple):
    """One entry of an n-best list."""

    act: Act
    confidence: float
    domain: str


class _Statistics(NamedTuple):
    """Cumulative weights of lengths and lower ranks, and each rank's score as (mean, deviation)."""

    length_when_right: list[float]
    length_when_wrong: list[float]
    true_rank_when_wrong: list[float]
    right_scores: list[tuple[float, float]]
    wrong_scores: list[tuple[float, float]]


def _scores(means: Sequence[float], variances: Sequence[float]) -> list[tuple[float, float]]:
    return [(mean, variance**0.5) for mean, variance in zip(means, variances, strict=True)]


# Measured on a real recogniser for the PyDial benchmark (Casanueva et al., 2017): envs 3 and 6.
_MILD_RATE, _HARSH_RATE = 0.15, 0.30
_MILD = _Statistics(
    list(accumulate((0.332, 0.270, 0.173, 0.124, 0.101))),
    list(accumulate((0.497, 0.113, 0.141, 0.119, 0.131))),
    list(accumulate((0.626, 0.220, 0.094, 0.059))),
    _scores((0.871, 0.103, 0.045, 0.032, 0.027, 0.049), (0.029, 0.010, 0.002, 0.001, 0, 0.001)),
    _scores((0.757, 0.179, 0.077, 0.048, 0.037, 0.065), (0.052, 0.014, 0.003, 0.001, 0, 0.002)),
)
_HARSH = _Statistics(
    list(accumulate((0.149, 0.437, 0.215, 0.149, 0.049))),
    list(accumulate((0.355, 0.393, 0.160, 0.072, 0.020))),
    list(accumulate((0.763, 0.178, 0.046, 0.013))),
    _scores((0.905, 0.101, 0.017, 0.008, 0.005, 0.010), (0.016, 0.013, 0.002, 0.001, 0, 0.001)),
    _scores((0.871, 0.164, 0.065, 0.043, 0.030, 0.054), (0.029, 0.020, 0.005, 0.002, 0.001, 0.003)),
)


class BenchmarkRecogniser:
    def __init__(
        self, corrupters: Mapping[str, Corrupter], error_rate: float, random: Random
    ) -> None:
        self._corrupters = corrupters
        self._error_rate = error_rate
        self._random = random

    def __call__(self, act: Act, subtask: str) -> list[Heard]:
        nbest = mishear(act, self._corrupters[subtask], self._error_rate, self._random)
        return [Heard(guess, confidence, subtask) for guess, confidence in nbest]


def mishear(
    act: Act, corrupter: Corrupter, error_rate: float, random: Random
) -> list[tuple[Act, float]]:
    """An n-best list whose first entry is wrong with probability `error_rate`. It is unsorted."""
    if error_rate == 0:
        return [(act, 1.0)]
    # Between the benchmark's two rates, each turn takes its statistics from one or the other.
    harshness = (error_rate - _MILD_RATE) / (_HARSH_RATE - _MILD_RATE)
    statistics = _HARSH if random.random() < harshness else _MILD
    wrong = random.random() < error_rate
    weights = statistics.length_when_wrong if wrong else statistics.length_when_right
    length = 1 + draw_index(weights, random)
    rank = 1 + draw_index(statistics.true_rank_when_wrong, random) if wrong else 0
    listed = rank < length
    acts = corruptions(act, length - listed, corrupter, random)
    if listed:
        acts.insert(rank, act)
    # A list that lacks the true act looks as sure as a right one. The benchmark is that hard.
    rows = statistics.wrong_scores if wrong and listed else statistics.right_scores
    scores = starmap(random.gauss, rows)
    return _with_confidences(acts, [0.01 if s < 0.01 else 0.99 if s > 0.99 else s for s in scores])


def corruptions(act: Act, count: int, corrupter: Corrupter, random: Random) -> list[Act]:
    found: list[Act] = []
    for _ in range(_MAX_DRAWS):
        if len(found) == count:
            break
        wrong = corrupter.corrupt(act, random)
        if wrong not in found:
            found.append(wrong)
    return found


def _with_confidences(acts: list[Act], scores: list[float]) -> list[tuple[Act, float]]:
    """The scores of unused ranks go to `null()`."""
    total = sum(scores)
    confidences = {act: score / total for act, score in zip(acts, scores, strict=False)}
    confidences[NULL] = confidences.get(NULL, 0.0) + sum(scores[len(acts) :]) / total
    return list(confidences.items())
