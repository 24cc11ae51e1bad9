"""Rival readings of a few words, and how those of a sentence make an n-best list."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import TypeVar

from nextact.dialogue.state.acts import Item

# Below a half, no search goes by it until the user has agreed. Above 0.3, the rules ask.
GUESS = 0.45

# Each with its probability. What is left of 1 is the chance that none of them was meant.
Rivals = list[tuple[tuple[Item, ...], float]]
T = TypeVar("T")


def evenly(readings: Sequence[tuple[Item, ...]], sure: bool = True) -> Rivals:
    share = 1 / max(len(readings), 1)
    return [(items, share if sure else min(share, GUESS)) for items in readings]


def jointly(
    parts: Sequence[Sequence[tuple[tuple[T, ...], float]]],
) -> Iterator[tuple[list[tuple[T, ...]], float]]:
    """One reading of each part, such that each keeps its own probability over the whole list.

    So a doubt about one word takes nothing from the others.
    """
    ends = [
        [min(round(end, 12), 1.0) for end in accumulate(p for _, p in rivals)] for rivals in parts
    ]
    for low, high in pairwise(sorted({0.0, 1.0}.union(*ends))):
        chosen = [
            next((items for (items, _), end in zip(rivals, own, strict=True) if low < end), ())
            for rivals, own in zip(parts, ends, strict=True)
        ]
        yield chosen, round(high - low, 12)
