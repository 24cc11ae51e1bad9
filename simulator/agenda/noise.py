"""The benchmark's error model: from the true act to a recogniser's n-best list."""

from bisect import bisect
from collections.abc import Mapping, Sequence
from itertools import accumulate
from math import cos, log, sin, sqrt, tau
from random import Random
from typing import NamedTuple

from nextact.dialogue.state.acts import NULL, Act
from nextact.simulator.agenda.corruption import Corrupter

MAX_ERROR_RATE = 0.5


# One entry of an n-best list: an act, its confidence and its domain.
Heard = tuple[Act, float, str]
# The mean and deviation of one rank's score, and of the next one's.
_TwoRanks = tuple[float, float, float, float]


def likeliest(nbest: Sequence[Heard]) -> Heard:
    return max(nbest, key=lambda heard: heard[1])


class _Statistics(NamedTuple):
    """Cumulative weights of lengths and lower ranks, and the ranks' scores."""

    length_when_right: list[float]
    length_when_wrong: list[float]
    true_rank_when_wrong: list[float]
    right_scores: list[_TwoRanks]
    wrong_scores: list[_TwoRanks]


def _scores(means: Sequence[float], variances: Sequence[float]) -> list[_TwoRanks]:
    ranks = [(mean, variance**0.5) for mean, variance in zip(means, variances, strict=True)]
    return [(*one, *other) for one, other in zip(ranks[::2], ranks[1::2], strict=True)]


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
        # Between the benchmark's two rates, each turn takes its statistics from one or the other.
        self._harshness = (error_rate - _MILD_RATE) / (_HARSH_RATE - _MILD_RATE)
        self._random = random

    def __call__(self, act: Act, subtask: str) -> list[Heard]:
        """Its first entry is wrong with probability `error_rate`. It is unsorted."""
        if self._error_rate == 0:
            return [(act, 1.0, subtask)]
        random = self._random
        statistics = _HARSH if random.random() < self._harshness else _MILD
        wrong = random.random() < self._error_rate
        weights = statistics.length_when_wrong if wrong else statistics.length_when_right
        length = 1 + bisect(weights, random.random() * weights[-1])
        ranks = statistics.true_rank_when_wrong
        rank = 1 + bisect(ranks, random.random() * ranks[-1]) if wrong else 0
        listed = rank < length
        acts = self._corrupters[subtask].corruptions(act, length - listed, random)
        if listed:
            acts.insert(rank, act)
        # A list that lacks the true act looks as sure as a right one. The benchmark is that hard.
        rows = statistics.wrong_scores if wrong and listed else statistics.right_scores
        return _with_confidences(acts, _draw_scores(rows, random), subtask)


def _draw_scores(rows: Sequence[_TwoRanks], random: Random) -> list[float]:
    """Box and Muller's normal draws: those of `random.gauss`, but faster."""
    scores, share = [], random.random
    for mean, deviation, next_mean, next_deviation in rows:
        angle, radius = share() * tau, sqrt(-2.0 * log(1.0 - share()))
        score = mean + cos(angle) * radius * deviation
        scores.append(0.01 if score < 0.01 else 0.99 if score > 0.99 else score)
        score = next_mean + sin(angle) * radius * next_deviation
        scores.append(0.01 if score < 0.01 else 0.99 if score > 0.99 else score)
    return scores


def _with_confidences(acts: list[Act], scores: list[float], subtask: str) -> list[Heard]:
    """The scores of unused ranks go to `null()`."""
    total = sum(scores)
    unused = sum(scores[len(acts) :]) / total
    nbest = [(act, scores[rank] / total, subtask) for rank, act in enumerate(acts)]
    if NULL in acts:
        rank = acts.index(NULL)
        nbest[rank] = (NULL, scores[rank] / total + unused, subtask)
    else:
        nbest.append((NULL, unused, subtask))
    return nbest
