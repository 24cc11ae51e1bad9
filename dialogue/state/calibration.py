"""What one recogniser's confidences are worth: the chance that each of its guesses is right."""

from bisect import bisect
from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

Share = Annotated[float, Field(ge=0, le=1)]
_Points = tuple[tuple[float, float], ...]


def _rising(points: _Points) -> _Points:
    if any(one[0] >= other[0] for one, other in pairwise([(0.0, 0.0), *points])):
        raise ValueError("the confidences of a curve must be above 0, and rise")
    return points


# Pairs of a confidence and a chance. The line runs from (0, 0) through them, and then stays level.
Curve = Annotated[tuple[tuple[Share, Share], ...], Field(min_length=1), AfterValidator(_rising)]


class Calibration(BaseModel):
    """The chance that a guess is right, as pairs of a confidence and a chance."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)

    first: Curve = ((1.0, 1.0),)
    """For the first guess of a list. The default changes nothing."""
    rivals: Curve = ((1.0, 1.0),)
    """For any other if the first is wrong, by its share of the confidence that is left."""

    def chances(self, confidences: Sequence[float]) -> list[float]:
        """Of a list without its `null()`. They come to 1 at most."""
        if not confidences:
            return []
        confidence, *others = readings(confidences)
        first = _on(self.first, confidence)
        rivals = [_on(self.rivals, share) for share in others]
        left = (1 - first) / max(sum(rivals), 1.0)
        return [first, *[left * rival for rival in rivals]]


def readings(confidences: Sequence[float]) -> list[float]:
    """Where each guess of a list lies along its curve."""
    first, *others = confidences
    total = max(sum(confidences), 1.0)
    return [first / total, *[each and each / max(total - first, each) for each in others]]


def _on(curve: _Points, confidence: float) -> float:
    place = bisect(curve, (confidence, 2.0))
    if place == len(curve):
        return curve[-1][1]
    (start, low), (end, high) = curve[place - 1] if place else (0.0, 0.0), curve[place]
    return low + (high - low) * (confidence - start) / (end - start)
