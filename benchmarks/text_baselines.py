"""How much of a text policy's score comes from its masks, and from a lenient judge.

The policy is played with and without its masks, beside a constant policy and the hand-written ones.
"""

from collections.abc import Iterator
from copy import copy
from statistics import fmean
from typing import Any

from nextact.benchmarks.reporting import Report, markdown, progress
from nextact.dialogue.decide.text_actions import TextActions
from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.domain.folders import load_domains
from nextact.models.policies import find_checkpoint, find_tracker, load_policy
from nextact.options import Dialogues, DomainFolders, PolicyName, Seed
from nextact.simulator.contracts import System
from nextact.simulator.evaluation import LocalSystem, score_task
from nextact.simulator.simdial.baselines import BaselineSystem
from nextact.simulator.simdial.constant import CONSTANT, ConstantPolicy
from nextact.simulator.simdial.episode import TextTask
from nextact.simulator.task import task_domains

FIGURES = ("success", "strict_success", "turns")


def run(
    policy: PolicyName = "embedding-text",
    domains: DomainFolders = None,
    dialogues: Dialogues = 1000,
    seed: Seed = 0,
) -> Report:
    rows = list(progress(compare(policy, load_domains(domains or ()), dialogues, seed)))
    lines: dict[str, dict[str, str]] = {}
    for row in rows:
        line = lines.setdefault(row["system"], {"System": row["system"]})
        line[row["task"]] = f"{100 * row['success']:.1f} ({100 * row['strict_success']:.1f})"
        if row["task"] == "mean":
            line["Mean turns"] = f"{row['turns']:.2f}"
    text = markdown([list(lines[policy]), *(list(line.values()) for line in lines.values())])
    text += "\n\nSuccess in %. Strict success, where the row meets every wish, is in brackets."
    return Report({"policy": policy, "dialogues": dialogues, "seed": seed, "rows": rows}, text)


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
