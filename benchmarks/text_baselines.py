"""What a text policy's score rests on: its masks, and a judge that never checks the row."""

from collections.abc import Iterator
from copy import copy
from statistics import fmean
from typing import Any

from nextact.dialogue.decide.text_actions import TextActions
from nextact.dialogue.domain.domain import Domains
from nextact.models.policies import find_checkpoint, find_tracker, load_policy
from nextact.simulator.contracts import System
from nextact.simulator.evaluation import LocalSystem, score_task
from nextact.simulator.simdial.baselines import BaselineSystem
from nextact.simulator.simdial.constant import CONSTANT, ConstantPolicy
from nextact.simulator.simdial.episode import TextTask
from nextact.simulator.task import task_domains

FIGURES = ("success", "strict_success", "turns")


def compare(policy: str, domains: Domains, dialogues: int, seed: int) -> Iterator[dict[str, Any]]:
    """A row for each system in each text domain, on the same goals, and then its mean."""
    tasks = [TextTask(domain) for domain in task_domains(None, domains, text_domains=True)]
    for name, system in _systems(policy, domains, seed).items():
        rows = []
        for task in tasks:
            score = score_task(system, task, dialogues, seed)
            rows.append({figure: getattr(score, figure) for figure in FIGURES})
            yield {"system": name, "task": task.name, **rows[-1]}
        means = {figure: fmean(row[figure] for row in rows) for figure in FIGURES}
        yield {"system": name, "task": "mean", **means}


def _systems(policy: str, domains: Domains, seed: int) -> dict[str, System]:
    constant = ConstantPolicy(find_tracker(policy))
    served = load_policy(find_checkpoint(policy))
    unmasked = copy(served)
    unmasked.actions = TextActions()
    return {
        policy: LocalSystem(served, domains),
        f"{policy}, same weights unmasked": LocalSystem(unmasked, domains),
        CONSTANT: LocalSystem(constant, domains),
        **{name: BaselineSystem(name, seed) for name in ("script", "rules")},
    }
