"""A run's learning curve: as TensorBoard logs while it runs, then as JSON and a picture."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure
from torch.utils.tensorboard.writer import SummaryWriter


class Milestone(NamedTuple):
    dialogues: int
    success: float
    turns: float
    reward: float

    def scores(self) -> dict[str, float]:
        return {"success": self.success, "turns": self.turns, "reward": self.reward}


@contextmanager
def tensorboard_log(
    folder: Path, resumed_at: int
) -> Iterator[Callable[[int, Mapping[str, float]], None]]:
    """What an interrupted run logged after its last milestone is hidden, as it is done again."""
    with SummaryWriter(str(folder), purge_step=resumed_at + 1, flush_secs=10) as writer:

        def log(dialogues: int, values: Mapping[str, float]) -> None:
            for name, value in values.items():
                writer.add_scalar(name, value, dialogues)

        yield log


def draw_curve(folder: Path, milestones: Sequence[Milestone], kept: Milestone) -> None:
    (folder / "curve.json").write_text(json.dumps([each._asdict() for each in milestones]))
    figure = Figure(figsize=(12, 3.6), layout="constrained")
    figure.suptitle("Scores at each milestone, on the checkpoint-selection dialogues")
    dialogues = [milestone.dialogues for milestone in milestones]
    for axes, name in zip(figure.subplots(1, 3), kept.scores(), strict=True):
        axes.plot(dialogues, [milestone.scores()[name] for milestone in milestones], marker=".")
        axes.plot(kept.dialogues, kept.scores()[name], "*", markersize=13, label="kept")
        axes.set(xlabel="training dialogues", ylabel=name)
        axes.grid(alpha=0.3)
    figure.axes[0].legend(loc="lower right")
    figure.savefig(folder / "curve.png", dpi=110)
