"""The flat state of the paper's baseline: every subtask and slot has a fixed place in it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.errors import NextactError
from nextact.dialogue.state.memory import Subtask
from nextact.dialogue.state.record import Choice
from nextact.dialogue.state.view import Situation
from nextact.models.checkpoint import Checkpoint
from nextact.models.comnet.graphs import Inputs, Level
from nextact.models.comnet.policy import QFunction, QPolicy
from nextact.models.features import Observations

LAYOUT = "layout.json"
# The task's domains in their order, each with its search slots.
Layout = Mapping[str, Sequence[str]]


def layout_of(domains: Sequence[Domain]) -> Layout:
    return {domain.name: list(domain.search_slots) for domain in domains}


def read_layout(checkpoint: Checkpoint) -> Layout:
    layout: Layout = json.loads(checkpoint.read(LAYOUT))
    return layout


def flat_inputs(level: Level, seen: Observations) -> Inputs:
    inputs: Inputs = {"slots": seen.slots, "subtasks": seen.subtasks}
    return inputs if level == "top" else inputs | {"running": seen.running}


class FlatPolicy(QPolicy):
    """A session may name the task's domains in any order, or only some of them."""

    def __init__(self, q_function: QFunction, version: str, layout: Layout) -> None:
        super().__init__(q_function, version)
        self._layout = layout

    def check_domain(self, domain: Domain) -> None:
        if self._layout.get(domain.name) != list(domain.search_slots):
            raise self._other_task(f"not {domain.name!r} with these slots")

    def choose_subtasks(self, situations: Sequence[Situation]) -> list[Choice]:
        places = list(self._layout)
        choices = super().choose_subtasks([self._laid_out(each) for each in situations])
        for situation, choice in zip(situations, choices, strict=True):
            own = [places.index(name) for name in situation.state.subtasks]
            choice.index = own.index(choice.index)
            choice.scores = choice.scores and [choice.scores[place] for place in own]
        return choices

    def choose_actions(self, situations: Sequence[Situation]) -> list[Choice]:
        return super().choose_actions([self._laid_out(each) for each in situations])

    def _laid_out(self, situation: Situation) -> Situation:
        state, domains = situation.state, situation.domains
        if list(state.subtasks) == list(self._layout):
            return situation
        for name in self._layout:
            if name not in domains:
                raise self._other_task(f"and {name!r} is not loaded")
            self.check_domain(domains[name])
        subtasks = {name: state.subtasks.get(name) or Subtask() for name in self._layout}
        return Situation(replace(state, subtasks=subtasks), domains, situation.candidates)

    def _other_task(self, cause: str) -> NextactError:
        return NextactError(
            "unsupported_domain",
            f"This policy knows only the task {'+'.join(self._layout)}, {cause}. "
            "Use `comnet`, which takes any domain, or train one with `nextact train hdqn`.",
        )
