"""Counts and probabilities as features, all near the range from 0 to 1."""

import math
from functools import lru_cache


@lru_cache(maxsize=256)
def count_scale(count: int) -> float:
    return min(count, 4) / 4


@lru_cache(maxsize=1024)
def log_scale(count: int) -> float:
    """Capped, so that a huge catalogue looks like the largest ones met in training."""
    return min(math.log1p(count) / 5, 1.2)


def sureness(probability: float) -> float:
    """It tells what was heard once, at 0.85, from what was heard twice, at 0.98."""
    return -math.log(1.002 - probability) / 5
