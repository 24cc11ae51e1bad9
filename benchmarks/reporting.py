"""What the benchmarks' reports share: figures over seeds, as table cells and as bands."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nextact.models.features import Doubles

# A title, and rows of which the first is the header.
Table = tuple[str, list[list[str]]]


class Report(Protocol):
    def summary(self) -> dict[str, Any]: ...

    def tables(self) -> Iterable[Table]: ...

    def draw(self, path: Path) -> None: ...


def mean_and_error(by_seed: Doubles) -> list[float | None]:
    """The standard error needs two seeds. A NaN, for "never", makes both None."""
    if np.isnan(by_seed).any():
        return [None, None]
    error = float(by_seed.std(ddof=1) / np.sqrt(len(by_seed))) if len(by_seed) > 1 else None
    return [float(by_seed.mean()), error]


def cell(figure: Sequence[float | None], digits: int = 1) -> str:
    mean, error = figure
    text = "not reached" if mean is None else f"{mean:,.{digits}f}"
    return text if error is None else f"{text} ± {error:,.{digits}f}"


def draw_band(axes: Axes, points: Sequence[float], by_seed: Doubles, label: str) -> None:
    """`by_seed` is [seed, point]."""
    mean, error = np.array([mean_and_error(point) for point in by_seed.T], float).T
    axes.plot(points, mean, label=label)
    axes.fill_between(points, mean - error, mean + error, alpha=0.2)


def save_curves(figure: Figure, path: Path, across: str = "training dialogues") -> None:
    for axes in figure.axes:
        axes.grid(alpha=0.3)
    figure.axes[0].legend(loc="lower right")
    figure.supxlabel(across)
    figure.supylabel("success in %, with its standard error")
    figure.savefig(path, dpi=90)
