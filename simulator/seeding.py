"""Where a dialogue's randomness comes from."""

from collections.abc import Iterable
from random import Random
from typing import Literal

# The same seed gives unrelated dialogues for each purpose.
Purpose = Literal["training", "selection", "test", "corpus", "fitting"]


def generators(purpose: Purpose, seed: int, number: int, streams: Iterable[str]) -> list[Random]:
    """Goals, user and noise each get their own, so that two policies meet the same goals."""
    return [Random(f"{purpose}/{seed}/{number}/{stream}") for stream in streams]
