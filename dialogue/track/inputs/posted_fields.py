"""The plain JSON values in a posted belief. Each error names the `path` of what is wrong."""

import math
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from nextact.dialogue.domain.spelling import NOTHING
from nextact.dialogue.errors import NextactError, quoted

_ROUNDING = 0.01

K = TypeVar("K")


def read_probability(number: object, path: str) -> float:
    """A probability, with rounding just outside [0, 1] clipped."""
    if isinstance(number, int | float) and -_ROUNDING <= number <= 1 + _ROUNDING:
        return min(max(float(number), 0.0), 1.0)
    raise NextactError(
        "invalid_probability", f"{path} must be a probability from 0 to 1, not {quoted(number)}."
    )


def scores_in(content: object, path: str, read_key: Callable[[str], K]) -> dict[K, float]:
    """`{key: probability}` or one certain key. Keys that read the same add up; zeros drop out."""
    if not isinstance(content, dict):
        return {read_key(as_text(content, path)): 1.0}
    parts: dict[K, list[float]] = {}
    for text, number in content.items():
        if number != 0 and not (type(number) is float and 0 < number <= 1):
            number = read_probability(number, f"{path}[{quoted(text)}]")
        if number:
            parts.setdefault(read_key(as_text(text, path)), []).append(number)
    return {key: math.fsum(probabilities) for key, probabilities in parts.items()}


def scaled_down(scores: dict[K, float]) -> dict[K, float]:
    """So that they add up to at most 1."""
    total = math.fsum(scores.values())
    return {key: score / total for key, score in scores.items()} if total > 1 else scores


def as_text(value: object, path: str) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return NOTHING
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return str(value)
    if isinstance(value, list):
        raise invalid_belief(path, "is a list: send one value, or {value: probability}")
    raise invalid_belief(path, f"must be text, a number or a boolean, not {quoted(value)}")


def as_mapping(content: object, path: str) -> Mapping[str, Any]:
    if content is None:
        return {}
    if not isinstance(content, dict):
        raise invalid_belief(path, f"must be an object, not {quoted(content)}")
    return content


def invalid_belief(path: str, cause: str) -> NextactError:
    return NextactError("invalid_belief", f"{path} {cause}.")
