"""The `speech` channel, which errs as real recognisers do. docs/evaluation.md describes it."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from nextact.dialogue.state.acts import NULL, Act, Item
from nextact.dialogue.state.inputs import Hypothesis
from nextact.simulator.channel.mishearing import Mishearer
from nextact.simulator.channel.recognisers import Recogniser
from nextact.simulator.seeding import Dice
from nextact.simulator.user.caller import Said


class Line(NamedTuple):
    """One call's recogniser and voice."""

    # How closely callers' error rates keep to their mean: a beta distribution's concentration.
    evenness: float
    # The error rate of a turn with no values, such as a yes, as a share of that of one with some.
    valueless: float
    # The chances that a value just misheard fails again, and that a value fails in its usual way.
    again: float
    same_way: float
    # The chances that a misheard value is lost, and that one which is not lost is clipped.
    lost: float
    clipped: float
    # The chances of each further guess, and that the truth is among them if the first is wrong.
    more_guesses: float
    truth_listed: float
    # How many standard deviations lie between the scores of right and wrong guesses.
    separation: float
    # The log-odds that it reports are `boast + sharpness *` the true ones.
    boast: float
    sharpness: float
    # The error rate of what is spelt, as a share of the usual one.
    spelling: float


# Each dialogue draws every setting evenly from its range. They lie around DSTC2's figures.
_RANGES = {
    "evenness": (4, 20),
    "valueless": (0.3, 0.9),
    "again": (0.1, 0.6),
    "same_way": (0.6, 1.0),
    "lost": (0.2, 0.95),
    "clipped": (0.1, 0.5),
    "more_guesses": (0.0, 0.9),
    "truth_listed": (0.6, 1.0),
    "separation": (0.6, 2.4),
    "boast": (-0.5, 2.2),
    "sharpness": (0.5, 1.6),
    "spelling": (0.2, 0.7),
}
_WORST_RATE = 0.75
_MOST_GUESSES = 4
# That a value which is neither lost nor clipped lands in another slot.
_STRAY_CHANCE = 0.15
# How well a repeated error's score follows the one before.
_SCORE_CORRELATION = 0.7
# Errors breed errors: a misheard value is said again, and a bad line makes a long call. Fresh
# errors are made rarer for both, so that the share of all turns that are misheard stays near the
# error rate. These weights were fitted to that, and `nextact benchmark errors` checks it.
_FOR_REPEATS, _FOR_LONG_CALLS, _LESS_AS_ERRORS_RISE = 0.33, 0.5, 0.7

# The acts whose values are misheard one by one, and those that mean nothing once all are lost.
_NEEDING_VALUES = ("inform", "confirm", "deny")
_WITH_VALUES = (*_NEEDING_VALUES, "affirm", "negate", "reqalts", "hello", "change")

Acts = tuple[Act, ...]
# What can be misheard: an act's place in the turn, and one of its values or else the whole act.
_Word = tuple[int, Item | None]


class SpeechRecogniser(Recogniser):
    """Its guesses come best first. What their confidences leave over is the chance of none."""

    def __init__(
        self,
        mishearers: Mapping[str, Mishearer],
        error_rate: float,
        dice: Dice,
        line: Line | None = None,
    ) -> None:
        super().__init__(mishearers, error_rate, dice)
        self._line = line = line or Line(
            **{name: dice.uniform(*own) for name, own in _RANGES.items()}
        )
        # What each value usually becomes, and the luck of the score of each that was just misheard.
        self._usual: dict[tuple[str, Item], tuple[Item, ...]] = {}
        self._failing: dict[Item | None, float] = {}
        if error_rate:
            bred = _FOR_REPEATS * line.again + _FOR_LONG_CALLS / line.evenness
            mean = error_rate * (1 - bred * (1 - _LESS_AS_ERRORS_RISE * error_rate))
            own = dice.betavariate(line.evenness * mean, line.evenness * (1 - mean))
            # About half of all turns have values.
            self._own_rate = min(own * 2 / (1 + line.valueless), _WORST_RATE)

    def hear(self, said: Said, is_spelt: bool = False) -> list[Hypothesis]:
        truth, line, dice = tuple([act for act, _ in said]), self._line, self._dice
        tag = said[0][1] if said[0][1] == said[-1][1] else None
        if not self._error_rate:
            return [Hypothesis(truth, 1.0, tag)]
        words, luck = self._words(said), dice.gauss()
        before = {w: self._failing.pop(w[1]) for w in words if w[1] in self._failing}
        word = next((w for w in before if not is_spelt and dice.chance(line.again)), None)
        if word:
            luck = _SCORE_CORRELATION * before[word] + (1 - _SCORE_CORRELATION**2) ** 0.5 * luck
        elif dice.chance(self._fresh_rate(words, is_spelt)):
            word = dice.pick(words)
        heard = [self._misheard(said, word, is_spelt) if word else truth]
        if word and word[1]:
            self._failing[word[1]] = luck
        lists_truth = word and dice.chance(line.truth_listed)
        while len(heard) < _MOST_GUESSES and dice.chance(line.more_guesses):
            is_truth = lists_truth and len(heard) == 1
            heard.append(truth if is_truth else self._misheard(said, dice.pick(words), is_spelt))
        confidence, left, guesses = self._confidence(word is None, luck), 1.0, []
        for acts in dict.fromkeys(heard):
            guesses.append(Hypothesis(acts, confidence, tag))
            left -= confidence
            confidence = min(left, confidence) * (0.3 + 0.6 * dice.random())
        return guesses

    def _fresh_rate(self, words: list[_Word], is_spelt: bool) -> float:
        if is_spelt:
            return self._own_rate * self._line.spelling
        return self._own_rate * (1 if any(item for _, item in words) else self._line.valueless)

    def _confidence(self, is_right: bool, luck: float) -> float:
        line, rate = self._line, self._error_rate
        evidence = line.separation * (luck + line.separation * (is_right - 0.5))
        log_odds = line.boast + line.sharpness * (math.log((1 - rate) / rate) + evidence)
        return min(max(1 / (1 + math.exp(-log_odds)), 0.05), 0.999)

    def _words(self, said: Said) -> list[_Word]:
        """Naming the subtask is left out, since an error there would mostly do no harm."""
        words: list[_Word] = []
        for place, (act, subtask) in enumerate(said):
            noun = self._mishearers[subtask].domain.noun_slot
            if act.type in _WITH_VALUES and act.items:
                words += [(place, item) for item in act.items if item.slot != noun]
            else:
                words.append((place, None))
        return words or [(0, None)]

    def _misheard(self, said: Said, word: _Word, is_spelt: bool) -> Acts:
        (place, item), dice = word, self._dice
        (act, subtask), acts = said[place], [act for act, _ in said]
        if item is None:
            is_lost = dice.chance(self._line.lost)
            wrong = [] if is_lost else self._mishearers[subtask].wrong_guesses(act, 1, dice)
        else:
            at = act.items.index(item)
            items = act.items[:at] + self._in_place_of(item, subtask, is_spelt)
            items += act.items[at + 1 :]
            wrong = [Act(act.type, items)] if items or act.type not in _NEEDING_VALUES else []
        acts[place : place + 1] = wrong
        return tuple(acts) or (NULL,)

    def _in_place_of(self, item: Item, subtask: str, is_spelt: bool) -> tuple[Item, ...]:
        line, dice, mishearer = self._line, self._dice, self._mishearers[subtask]
        usual = self._usual.get((subtask, item))
        if usual is not None and not is_spelt and dice.chance(line.same_way):
            return usual
        if dice.chance(line.lost):
            heard: tuple[Item, ...] = ()
        elif dice.chance(line.clipped):
            heard = mishearer.clipped(item)
        elif dice.chance(_STRAY_CHANCE):
            heard = mishearer.wrong_slots((item,), dice)
        else:
            heard = mishearer.wrong_value("inform", (item,), dice)
        heard = () if heard == (item,) else heard
        self._usual.setdefault((subtask, item), heard)
        return heard
