"""Signs, in the rest of a call, that a guess was right or wrong, and how much each one tells.

A right value is accepted when it is read back, and comes up again. A wrong one is corrected. No
sign depends on the guess's own confidence, which is what they are to check.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nextact.dialogue.domain.wishes import DONTCARE
from nextact.dialogue.state.acts import Act, Item
from nextact.models.features import Doubles, Flags, Indices
from nextact.training.logs.calls import Call, Exchange, Guess

_NOUN_SLOTS = ("", "type", "_type")
_STEPS, _MOMENTUM, _RIDGE = 60, 0.9, 2.0

Sign = tuple[object, ...]


class Signs(NamedTuple):
    """Of G guesses, as a sparse table: guess `rows[n]` shows sign `columns[n]`."""

    rows: Indices
    columns: Indices
    is_right: Flags  # [G]
    is_first: Flags  # [G]

    @property
    def is_checked(self) -> Flags:
        return np.bincount(self.rows, minlength=len(self.is_right)) > 0

    def rates(self, among: Flags, size: int) -> Doubles:
        """Of each sign, among these guesses."""
        rates: Doubles = np.bincount(self.columns, among[self.rows], size) / max(among.sum(), 1)
        return rates


class Weigher:
    """A logistic regression from signs to whether the guess was right."""

    def __init__(self, signs_of: Callable[[Sequence[Exchange], int, int], Iterator[Sign]]) -> None:
        self.signs_of = signs_of
        self._columns: dict[Sign, int] = {}
        self._weights: Doubles = np.zeros(0)

    def signs_in(self, calls: Sequence[Call]) -> Signs:
        known, columns = self._columns, []
        counts, is_right, is_first = [], [], []
        for call in calls:
            for turn, exchange in enumerate(call.exchanges):
                for rank, guess in enumerate(exchange.guesses):
                    signs = [(not rank, *s) for s in self.signs_of(call.exchanges, turn, rank)]
                    columns += [known.setdefault(sign, len(known)) for sign in signs]
                    counts.append(len(signs))
                    is_right.append(guess.is_right)
                    is_first.append(rank == 0)
        rows = np.repeat(np.arange(len(counts)), counts)
        return Signs(
            rows, np.array(columns, int), np.array(is_right, bool), np.array(is_first, bool)
        )

    def log_odds(self, signs: Signs) -> Doubles:
        """Against those of any guess of its rank. A sign that it never met tells nothing."""
        weights = np.pad(self._weights, (0, len(self._columns) - len(self._weights)))
        return np.bincount(signs.rows, weights[signs.columns], len(signs.is_right)).astype(float)

    def learn(self, tables: Sequence[Signs]) -> None:
        starts = np.cumsum([0, *(len(each.is_right) for each in tables)])
        rows = np.concatenate([t.rows + start for t, start in zip(tables, starts, strict=False)])
        columns = np.concatenate([each.columns for each in tables])
        is_right = np.concatenate([each.is_right for each in tables])
        is_first = np.concatenate([each.is_first for each in tables])
        is_checked = np.concatenate([each.is_checked for each in tables])
        ranks = is_checked & is_first, is_checked & ~is_first
        shares = [(is_right[own].sum() + 1) / (own.sum() + 2) for own in ranks]
        base, size = log_odds_of(np.where(is_first, *shares)), len(self._columns)
        # A bound on each weight's curvature, so that no step overshoots.
        curvature = np.bincount(columns, np.bincount(rows)[rows], size) / 4 + _RIDGE
        weights, speed = np.pad(self._weights, (0, size - len(self._weights))), np.zeros(size)
        for _ in range(_STEPS):
            ahead = weights + _MOMENTUM * speed
            errors = is_right - chance_of(base + np.bincount(rows, ahead[columns], len(base)))
            slope = np.bincount(columns, errors[rows], size) - _RIDGE * ahead
            speed = _MOMENTUM * speed + slope / curvature
            weights += speed
        self._weights = weights


def chance_of(log_odds: Doubles) -> Doubles:
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)


def log_odds_of(chances: Doubles) -> Doubles:
    chances = np.clip(chances, 1e-3, 1 - 1e-3)
    return np.log(chances / (1 - chances))


def verdicts(call: Sequence[Exchange], turn: int, rank: int) -> Iterator[Sign]:
    """Only what became of a first guess's values. That means much the same with any callers."""
    guess = call[turn].guesses[rank]
    for item in () if rank else guess.items:
        if item.value not in (None, DONTCARE) and item.slot not in _NOUN_SLOTS:
            earlier, later, cause = _history(item, guess, call, turn)
            yield "later", later, cause
            yield "both", earlier, later


def all_signs(call: Sequence[Exchange], turn: int, rank: int) -> Iterator[Sign]:
    """Also whether a guess makes sense where it stands. That tells far more, but only of a
    recogniser whose mistakes make as little sense as a simulated one's."""
    prompt, subtask, guesses, _ = call[turn]
    guess, following = guesses[rank], call[turn + 1] if turn + 1 < len(call) else None
    kind, answer = guess.kind, following.guesses[0] if following and following.guesses else None
    yield "after", kind, prompt.type, bool(guess.items)
    yield "before", kind, following and following.prompt.type, answer and answer.kind
    yield "domain", guess.domain == subtask, answer and answer.domain == guess.domain
    for item in guess.items:
        fit, has_value = _fit(item, prompt), bool(item.value)
        yield "fit", kind, prompt.type, fit, item.value == DONTCARE, bool(item.slot), has_value
        if item.slot:
            earlier, later, cause = _history(item, guess, call, turn)
            yield "earlier", kind, has_value, fit, earlier
            yield "later", has_value, later, cause
            yield "both", has_value, earlier, later


def _fit(item: Item, prompt: Act) -> str:
    if item in prompt.items:
        return "same"
    values = [value for slot, value, _ in prompt.items if slot == item.slot]
    return "unrelated" if not values else "asked" if values[0] is None else "other"


def _history(item: Item, guess: Guess, call: Sequence[Exchange], turn: int) -> tuple[str, str, str]:
    earlier, _ = _mention(item, guess, call[:turn][::-1])
    return earlier, *_mention(item, guess, call[turn + 1 :])


def _mention(item: Item, guess: Guess, others: Sequence[Exchange]) -> tuple[str, str]:
    """What the nearest turn that speaks of this slot says of it, and after what."""
    found, cause = "none", ""
    for prompt, subtask, guesses, _ in others:
        is_read_back = subtask == guess.domain and item in prompt.items
        for rank, other in enumerate(guesses):
            if other.domain != guess.domain:
                continue
            if not rank and (own := [each for each in other.items if each.slot == item.slot]):
                verdict = "same" if own[-1] == item else "other" if own[-1].value else "asked"
                return verdict, prompt.type if is_read_back else ""
            if found == "none" and item in other.items:
                found = "rival"
        if is_read_back and guesses:
            if prompt.type == "confirm" and guesses[0].kind in ("affirm", "negate"):
                return guesses[0].kind, prompt.type
            cause = "offer" if prompt.type == "answer" else prompt.type
    return found, cause
