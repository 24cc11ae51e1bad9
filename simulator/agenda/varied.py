"""Varied users' recogniser: less tidy than the benchmark's, and closer to a real one."""

from collections.abc import Mapping
from random import Random

from nextact.dialogue.state.acts import NULL, Act
from nextact.simulator.agenda.corruption import Corrupter
from nextact.simulator.agenda.noise import Heard

# The chance that the first guess is right varies from turn to turn, with this concentration.
_STEADINESS = 4
# A reported confidence is the true one to some power: 1 is calibrated. At the lowest and 30%
# error, a score above 0.8 is right about three times in four, near DSTC2's 70%.
_POWERS = (0.15, 1.0)
_MAX_RIVALS = 3
_TRUTH_AMONG_RIVALS = 0.55
_WRONG_DOMAIN_CHANCE = 0.15


class VariedRecogniser:
    """One dialogue's. Its first guess is wrong at `error_rate`, but its list may be unsorted."""

    def __init__(
        self, corrupters: Mapping[str, Corrupter], error_rate: float, random: Random
    ) -> None:
        self._corrupters = corrupters
        self._error_rate = error_rate
        self._random = random
        self._power = random.uniform(*_POWERS)

    def __call__(self, act: Act, subtask: str) -> list[Heard]:
        rate, random = self._error_rate, self._random
        if rate == 0:
            return [(act, 1.0, subtask)]
        chance = random.betavariate(_STEADINESS * (1 - rate), _STEADINESS * rate)
        wrong = self._corrupters[subtask].corruptions(
            act, 1 + random.randint(0, _MAX_RIVALS), random
        )
        guesses = [self._placed(each, subtask) for each in wrong]
        if random.random() < chance:
            guesses[0] = (act, subtask)
        elif len(guesses) > 1 and random.random() < _TRUTH_AMONG_RIVALS:
            guesses[1] = (act, subtask)
        # Each rival takes half of what is left, and `null()` the rest.
        heard, left = [], 1.0
        for rank, (guess, domain) in enumerate(guesses):
            confidence = left / 2 if rank else min(max(chance**self._power, 0.01), 0.99)
            heard.append((guess, confidence, domain))
            left -= confidence
        return [*heard, (NULL, left, subtask)]

    def _placed(self, wrong: Act, subtask: str) -> tuple[Act, str]:
        others = [name for name in self._corrupters if name != subtask]
        if others and self._random.random() < _WRONG_DOMAIN_CHANCE:
            other = self._random.choice(others)
            return self._corrupters[other].any_wish(self._random), other
        return wrong, subtask
