"""How much a guess at a value counts, given all else that the call has shown.

A recogniser's confidence knows nothing of the dialogue. So before the belief is updated, the odds
of each guess are multiplied by exp(the sum of weight * clue). With no weights nothing changes,
and the update is the focus tracker of the PyDial benchmark. A guess that is certain stays so.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from math import exp
from operator import mul
from typing import NamedTuple

from msgspec import Struct

from nextact.dialogue.domain.wishes import Wish
from nextact.dialogue.state.belief import CERTAIN, Wishes


class Clues(NamedTuple):
    """What bears on one guess, besides its confidence. Weights have the same form."""

    # Exactly one of these is 1: it is a yes to this very value; its slot was just asked about or
    # said back; another slot was; or none was.
    is_yes: float = 0.0
    is_answer: float = 0.0
    is_aside: float = 0.0
    is_volunteered: float = 0.0
    # What the belief gives this value already.
    held: float = 0.0
    # The same, on a line that has been seen to repeat an error.
    held_if_repeating: float = 0.0
    # What the belief gives other values, unless the slot was asked about.
    contradicted: float = 0.0
    # How sure it is that the user objected to this value.
    denied: float = 0.0
    # `Line.surprise`.
    surprise: float = 0.0
    # `Line.modesty`.
    modesty: float = 0.0
    # It is not in the recogniser's best guess.
    is_runner_up: float = 0.0


class Weighed(Struct):
    """The guesses at one slot in one turn, as they were before the weighing."""

    subtask: str
    slot: str
    told: Wishes
    # For each guess, in the order of `Clues`.
    clues: Mapping[Wish, Sequence[float]]


@dataclass(frozen=True)
class Weighing:
    weights: Clues = Clues()  # noqa: RUF009
    # The chance that a user lets an echo pass although it is wrong.
    overlooked: float = 0.4

    def chances(self, told: Wishes, clues: Mapping[Wish, Sequence[float]]) -> Wishes:
        """For the guesses at one slot, the chance that the user means each."""
        odds, nothing = told.copy(), 1 - sum(told.values())
        for wish, own in clues.items():
            odds[wish] *= exp(sum(map(mul, self.weights, own)))
        total = sum(odds.values()) + (nothing if nothing > 1 - CERTAIN else 0.0)
        for wish in odds if total else ():
            odds[wish] /= total
        return odds


@cache
def at_face_value(weighing: Weighing) -> Weighing:
    """For confidences that mean what they say: a profile has corrected them, or a reader has
    lowered them on purpose. A first hearing that nobody asked for then counts for just that."""
    own = weighing.weights
    if own == Clues():
        return weighing
    weights = own._replace(
        is_answer=own.is_answer - own.is_volunteered,
        is_aside=own.is_aside - own.is_volunteered,
        is_volunteered=0.0,
        modesty=0.0,
        is_runner_up=0.0,
    )
    return replace(weighing, weights=weights)


# Guesses count for just what their confidences say. The papers' experiments use it, as do `rules`
# and the checkpoints that were trained with it.
FOCUS = Weighing()
# As `nextact train weighing` fits it.
FITTED = Weighing(
    Clues(
        is_yes=0.26,
        is_answer=1.4,
        is_aside=0.58,
        is_volunteered=1.06,
        held=-1.79,
        held_if_repeating=-0.54,
        contradicted=-1.02,
        denied=-2.45,
        surprise=-0.9,
        modesty=-0.64,
        is_runner_up=0.71,
    )
)
