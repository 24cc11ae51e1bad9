"""The flat state of the paper's baseline: every subtask and slot has a fixed place in it."""

import json
from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import structs

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.errors import NextactError
from nextact.dialogue.state.memory import Subtask
from nextact.dialogue.state.record import Choice
from nextact.dialogue.state.view import Situation
from nextact.models.checkpoint import Checkpoint
from nextact.models.comnet.graphs import Inputs, Level, running_places, slot_counts
from nextact.models.comnet.policy import QFunction, QPolicy
from nextact.models.features import Features, Observations

LAYOUT = "layout.json"
# The task's domains in their order, each with the slots that the features cover.
Layout = Mapping[str, Sequence[str]]


def layout_of(domains: Sequence[Domain], features: Features) -> Layout:
    return {domain.name: list(features.slots_of(domain)) for domain in domains}


def read_layout(checkpoint: Checkpoint) -> Layout:
    layout: Layout = json.loads(checkpoint.read(LAYOUT))
    return layout


def most_slots(layout: Layout) -> int:
    return max(1, *map(len, layout.values()))


def flat_inputs(level: Level, seen: Observations, layout: Layout) -> Inputs:
    counts = slot_counts(seen.shapes)
    has_slot = np.arange(most_slots(layout)) < counts[:, :, None]
    slots = np.zeros((*has_slot.shape, seen.slots.shape[1]), np.float32)
    slots[has_slot] = seen.slots
    inputs: Inputs = {"slots": slots, "subtasks": seen.subtasks.reshape(*counts.shape, -1)}
    return inputs if level == "top" else inputs | {"running": running_places(seen.shapes)}


class FlatPolicy(QPolicy):
    """The MLP hierarchy's policy. A session may name any of its task's domains, in any order."""

    def __init__(
        self, q_function: QFunction, version: str, features: Features, layout: Layout
    ) -> None:
        super().__init__(q_function, version, features)
        self._layout = layout

    def check_domain(self, domain: Domain) -> None:
        if self._layout.get(domain.name) != list(self.features.slots_of(domain)):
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

    def score_actions(self, situation: Situation) -> Sequence[float | None] | None:
        return super().score_actions(self._laid_out(situation))

    def _laid_out(self, situation: Situation) -> Situation:
        state, domains = situation.state, situation.domains
        if list(state.subtasks) == list(self._layout):
            return situation
        for name in self._layout:
            if name not in domains:
                raise self._other_task(f"and {name!r} is not loaded")
            self.check_domain(domains[name])
        subtasks = {name: state.subtasks.get(name) or Subtask() for name in self._layout}
        return Situation(
            structs.replace(state, subtasks=subtasks), domains, situation.candidates, situation.now
        )

    def _other_task(self, cause: str) -> NextactError:
        return NextactError(
            "unsupported_domain",
            f"This policy knows only the task {'+'.join(self._layout)}, {cause}. "
            "Use `comnet`, which takes any domain, or train one with `nextact train hdqn`.",
        )
