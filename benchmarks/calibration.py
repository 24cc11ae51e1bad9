"""Is this simulator as hard as PyDial's? The same measurements, beside PyDial's own figures."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from nextact.benchmarks.reporting import Report, markdown, progress
from nextact.dialogue.decide.rules import RulePolicy
from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.domain.folders import load_domains
from nextact.dialogue.errors import NextactError
from nextact.options import Dialogues, DomainFolders, Seed
from nextact.simulator.channel.recognisers import likeliest
from nextact.simulator.evaluation import LocalSystem, Score, play_task, score_task
from nextact.simulator.random_policy import RandomPolicy
from nextact.simulator.task import Task


class Figures(NamedTuple):
    rules_success: float
    rules_turns: float
    random_success: float
    top_wrong: float
    confidence_when_right: float
    confidence_when_wrong: float | None


TOLERANCE = Figures(0.05, 1.0, 0.12, 0.03, 0.03, 0.03)
_COLUMNS = {
    "Rules: success": ".1%",
    "Rules: turns": ".2f",
    "Random: success": ".1%",
    "Top guess wrong": ".3f",
    "Confidence if right": ".3f",
    "Confidence if wrong": ".3f",
}

# Measured on PyDial's December 2017 release. At 15 and 30% error, the rules' figures are those
# with its tracker's defects mended, as they are here.
PYDIAL = {
    ("CamRestaurants", 0.0): Figures(0.9995, 5.96, 0.640, 0.0, 1.0, None),
    ("CamRestaurants", 0.15): Figures(0.981, 8.28, 0.394, 0.147, 0.755, 0.722),
    ("CamRestaurants", 0.3): Figures(0.911, 8.44, 0.316, 0.303, 0.820, 0.759),
    ("SFRestaurants", 0.0): Figures(0.9835, 7.10, 0.474, 0.0, 1.0, None),
    ("SFRestaurants", 0.15): Figures(0.934, 9.05, 0.264, 0.153, 0.755, 0.726),
    ("SFRestaurants", 0.3): Figures(0.818, 9.44, 0.184, 0.298, 0.821, 0.766),
    ("Laptops11", 0.0): Figures(0.9745, 7.54, 0.320, 0.0, 1.0, None),
    ("Laptops11", 0.15): Figures(0.912, 9.18, 0.198, 0.154, 0.755, 0.723),
    ("Laptops11", 0.3): Figures(0.806, 9.70, 0.100, 0.302, 0.820, 0.761),
}


@dataclass(frozen=True)
class Cell:
    domain: str
    error_rate: float
    ours: Figures
    pydial: Figures

    @property
    def off(self) -> list[str]:
        """The figures that are further from PyDial's than `TOLERANCE`."""
        columns = zip(Figures._fields, self.ours, self.pydial, TOLERANCE, strict=True)
        return [
            name
            for name, ours, theirs, limit in columns
            if abs((ours or 0.0) - (theirs or 0.0)) > (limit or 0.0)
        ]


def run(
    domains: DomainFolders = None,
    dialogues: Dialogues = 2000,
    seed: Seed = 0,
) -> Report:
    cells = list(progress(calibrate(load_domains(domains or ()), dialogues, seed), len(PYDIAL)))
    lines, listed = [["Domain", "Error", *_COLUMNS]], []
    for cell in cells:
        pairs = zip(cell.ours, cell.pydial, _COLUMNS.values(), strict=True)
        figures = [f"{a:{form}} ({b:{form}})" if a and b else "-" for a, b, form in pairs]
        lines.append([cell.domain, f"{cell.error_rate:.0%}", *figures])
        sides = {"nextact": cell.ours._asdict(), "pydial": cell.pydial._asdict()}
        listed.append({"domain": cell.domain, "ser": cell.error_rate, **sides, "off": cell.off})
    off = [f"{c.domain} at {c.error_rate:.0%}: {', '.join(c.off)}" for c in cells if c.off]
    note = f"PyDial's figures are in brackets. Out of tolerance: {'; '.join(off) or 'none'}."
    result = {"dialogues": dialogues, "seed": seed, "cells": listed}
    return Report(result, f"{markdown(lines)}\n\n{note}")


def calibrate(
    domains: Domains, dialogues: int, seed: int, cells: Iterable[tuple[str, float]] = PYDIAL
) -> Iterator[Cell]:
    missing = sorted({name for name, _ in PYDIAL} - set(domains))
    if missing:
        detail = f"Point --domains at PyDial's domain files. Not found: {', '.join(missing)}."
        raise NextactError("no_domains", detail)
    for name, error_rate in cells:
        figures = _measure(domains, Task([domains[name]], error_rate), dialogues, seed)
        yield Cell(name, error_rate, figures, PYDIAL[name, error_rate])


def _measure(domains: Domains, task: Task, dialogues: int, seed: int) -> Figures:
    rules = Score()
    right: list[float] = []
    wrong: list[float] = []
    for episode in play_task(
        LocalSystem(RulePolicy(hands_off=False), domains), task, dialogues, seed
    ):
        rules.add(episode)
        for exchange in episode.exchanges:
            (top,), confidence, _ = likeliest(exchange.guesses)
            (right if top == exchange.user_act else wrong).append(confidence)
    random = score_task(
        LocalSystem(RandomPolicy(seed, hands_off=False), domains), task, dialogues, seed
    )
    top_wrong = len(wrong) / rules.total_turns
    when_wrong = fmean(wrong) if wrong else None
    return Figures(rules.success, rules.turns, random.success, top_wrong, fmean(right), when_wrong)
