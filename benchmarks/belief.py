"""How well each weighing's beliefs are calibrated: in simulated calls, and in DSTC2's real ones."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from nextact.benchmarks.reporting import Columns, Report, table
from nextact.dialogue.decide.tuned import TunedRulePolicy
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.state.weighing import FITTED, FOCUS, Weighing
from nextact.options import Dialogues, Seed
from nextact.simulator.mixtures import domains_of, selection_tasks
from nextact.simulator.user.truth import true_value
from nextact.training.weighing import CAMBRIDGE, played, replayed_dstc2

_WEIGHINGS = {"focus": FOCUS, "weighed": FITTED}
_BINS, _DOMAINS = 10, 10
_COLUMNS: Columns = {
    "Calls": "{calls}",
    "Belief": "{belief}",
    "Calibration error": "{error:.3f}",
    "Brier score": "{brier:.3f}",
    "Joint goal": lambda row: f"{row['joint']:.1%}" if "joint" in row else "",
}

# The probability of a slot's best value, and whether that value is right.
Claim = tuple[float, bool]


def run(
    corpora: Annotated[
        Path | None, typer.Option(metavar="DIR", help="With dstc2/ and pydial/domains/.")
    ] = None,
    dialogues: Dialogues = 1000,
    seed: Seed = 0,
) -> Report:
    rows = []
    for name, weighing in _WEIGHINGS.items():
        claims = list(_simulated(weighing, dialogues, seed))
        rows.append({"calls": "simulated", "belief": name, **calibration_figures(claims)})
    for split in ("train-words", "dev") if corpora else ():
        for name, weighing in _WEIGHINGS.items():
            figures = on_dstc2(corpora or Path(), split, weighing)
            rows.append({"calls": f"dstc2/{split}", "belief": name, **figures})
    return Report({"rows": rows}, table(rows, _COLUMNS))


def _policy(weighing: Weighing) -> TunedRulePolicy:
    policy = TunedRulePolicy()
    policy.weighing = weighing
    return policy


def _simulated(weighing: Weighing, dialogues: int, seed: int) -> Iterator[Claim]:
    """One claim for each slot or detail whose belief a turn has changed."""
    tasks = [task for own in selection_tasks(_DOMAINS, seed).values() for task in own]
    policy, domains = _policy(weighing), domains_of(tasks)
    for number in range(dialogues):
        episode = tasks[number * len(tasks) // dialogues].episode("test", seed, number)
        for state, turn in played(policy, domains, episode):
            for name, subtask in turn.state.subtasks.items():
                for slot in subtask.hearings:
                    heard, before = subtask.heard(slot), state.subtasks.get(name)
                    if heard and not (before and heard == before.heard(slot)):
                        wish, probability = next(iter(heard.items()))
                        yield probability, wish == true_value(episode, name, slot)


def on_dstc2(corpora: Path, split: str, weighing: Weighing) -> dict[str, float]:
    """One claim for each slot that has a belief, after each turn."""
    claims, is_joint = list[Claim](), []
    for turn, goal in replayed_dstc2(_policy(weighing), corpora, split):
        belief = turn.state.subtasks[CAMBRIDGE].belief
        slots = [slot for slot in belief.slots if slot != NAME]
        claims += [(belief.best(s)[1], belief.best(s)[0] == goal.get(s)) for s in slots]
        is_joint.append({s: belief.leading(s) for s in slots if belief.leading(s)} == goal)
    return calibration_figures(claims) | {"joint": float(np.mean(is_joint))}


def calibration_figures(claims: Sequence[Claim]) -> dict[str, float]:
    claimed, is_right = np.array(claims).T
    bins = np.minimum(claimed * _BINS, _BINS - 1).astype(int)
    error = np.abs(np.bincount(bins, claimed - is_right)).sum() / len(claims)
    return {"error": float(error), "brier": float(np.mean((claimed - is_right) ** 2))}
