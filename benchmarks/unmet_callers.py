"""Policies beside `rules-tuned` on the same goals, with callers and channels that neither met."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from nextact.benchmarks.reporting import Report, markdown
from nextact.benchmarks.sweep import Job, Sweep
from nextact.models.features import Doubles
from nextact.models.policies import TUNED, find_policy
from nextact.options import Out, Ray, Seed, Workers
from nextact.simulator.evaluation import LocalSystem, episodes_of, margin_of
from nextact.simulator.held_out.tasks import held_out_tasks
from nextact.simulator.mixtures import domains_of

_DOMAINS = 20
_FIGURES = ("failures", "wrong_bookings", "turns")


def run(
    policy: Annotated[
        list[str] | None, typer.Option(help="May be repeated, as for seeds.", show_default="comnet")
    ] = None,
    dialogues: Annotated[int, typer.Option(min=2, help="In a cell.")] = 5000,
    seed: Seed = 0,
    workers: Workers = None,
    ray: Ray = None,
    out: Out = Path("benchmarks/held-out"),
) -> Report:
    policies, sweep = policy or ["comnet"], Sweep(out, workers, ray)
    names = [TUNED, *policies]
    jobs = (
        Job(f"policy-{place}", play, {"policy": name, "dialogues": dialogues, "seed": seed})
        for place, name in enumerate(names)
    )
    rules, *learned = sweep.run(jobs, [find_policy(name).version for name in names]).values()
    cells = {cell: np.array([own[cell] for own in (rules, *learned)], float) for cell in rules}
    cells["all"] = np.concatenate(list(cells.values()), axis=1)
    rows = [{"cell": cell, **_compared(outcomes)} for cell, outcomes in cells.items()]
    header = ["Callers, channel, error", "Failures: `rules-tuned`", "Learned", "Difference"]
    header += ["Wrong bookings in 100: rules", "Learned", "Turns: rules", "Learned"]
    text = markdown([header, *map(_cells_of, rows)])
    return Report({"policies": policies, "dialogues": dialogues, "rows": rows}, text)


def play(policy: str, dialogues: int, seed: int) -> dict[str, list[tuple[int, int, int]]]:
    """For each cell, `_FIGURES` of each dialogue. No two cells have the same goals."""
    chosen, outcomes = find_policy(policy), dict[str, list[tuple[int, int, int]]]()
    for place, (cell, tasks) in enumerate(held_out_tasks(_DOMAINS, seed).items()):
        episodes = episodes_of(tasks, range(place * dialogues, (place + 1) * dialogues), seed)
        outcomes["{}, {}, {:.0%}".format(*cell)] = [
            (not each.success, each.wrong_bookings, each.turns)
            for each in LocalSystem(chosen, domains_of(tasks)).played(episodes)
        ]
    return outcomes


def _compared(outcomes: Doubles) -> dict[str, Any]:
    """From [policies, dialogues, figures], with the rules first. A margin is half of the 95%
    interval of the paired difference between the learned policies' mean and the rules."""
    rules, learned = outcomes[0], outcomes[1:]
    return {
        figure: {
            "rules": rules[:, place].mean(),
            "learned": learned[..., place].mean(),
            "by_policy": learned[..., place].mean(1).tolist(),
            "margin": margin_of((learned.mean(0) - rules)[:, place].tolist()),
        }
        for place, figure in enumerate(_FIGURES)
    }


def _cells_of(row: Mapping[str, Any]) -> list[str]:
    failures, wrong, turns = (row[figure] for figure in _FIGURES)
    difference = 100 * (failures["learned"] - failures["rules"])
    return [
        row["cell"],
        f"{failures['rules']:.1%}",
        ", ".join(f"{each:.1%}" for each in failures["by_policy"]),
        f"{difference:+.1f} ± {100 * failures['margin']:.1f}",
        *(f"{100 * wrong[side]:.1f}" for side in ("rules", "learned")),
        *(f"{turns[side]:.2f}" for side in ("rules", "learned")),
    ]
