"""A learned correction on top of `rules-tuned`. The bundled `comnet` is one.

The rules choose the subtask, and advise an action in it. ComNet's low-level network then sees that
subtask, the record of the line and the advice, and estimates what each action gains, in turns. The
advice is overruled only for a gain of more than `margin`. So a network whose outputs are all zero
is exactly the rules. It is not consulted where the rules only do what the user has asked for.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
from msgspec import Struct
from pydantic import BaseModel

from nextact.dialogue.decide.actions import LATER_ACTIONS
from nextact.dialogue.decide.thresholds import Thresholds
from nextact.dialogue.decide.tuned import AS_ASKED, TunedRulePolicy
from nextact.dialogue.state.record import Choice
from nextact.dialogue.state.view import Situation, View
from nextact.dialogue.state.weighing import FITTED, Weighing
from nextact.models.advised_features import observe, shown_slots
from nextact.models.comnet.policy import (
    OutputOrder,
    QFunction,
    Query,
    batched,
    best_allowed,
    output_order,
)
from nextact.models.features import Flags, Floats, Indices

TEACHER = "teacher.json"
# The network's outputs are in units of this many turns, which keeps them near 1.
TURNS_PER_UNIT = 10


class Teacher(BaseModel):
    """The rules as they were in training. A checkpoint keeps them, since it corrects just those."""

    thresholds: Thresholds = Thresholds()
    weighing: Weighing = FITTED
    margin: float = 0.0

    def as_json(self) -> bytes:
        """By name, so that it still loads once there are more thresholds or clues."""
        weighing = asdict(self.weighing) | {"weights": self.weighing.weights._asdict()}
        named = {"thresholds": self.thresholds._asdict(), "weighing": weighing}
        return json.dumps(named | {"margin": self.margin}, indent=2).encode()


class Advice(Struct):
    """What the network is asked about one dialogue, and the output that the rules would choose."""

    query: Query
    output: int
    order: OutputOrder


def _advice(view: View, mask: Sequence[bool], advised: int) -> Advice:
    slots = shown_slots(view)
    order = output_order(view.domain.askable, slots, len(LATER_ACTIONS))
    query = Query(observe(view, slots, advised), bytes(order.by_output(mask)))
    return Advice(query, order.actions.index(advised), order)


def gains_over(advised: Indices, scores: Floats, allowed: Flags) -> Floats:
    """In turns, from a network's outputs."""
    rows = np.arange(len(advised))
    gains: Floats = TURNS_PER_UNIT * (scores[:, : allowed.shape[1]] - scores[rows, advised, None])
    return gains


def with_margin(gains: Floats, advised: Indices, margin: float) -> Floats:
    """The margin is never quite nothing, so that a tie goes to the rules."""
    scores = gains.copy()
    scores[np.arange(len(advised)), advised] = max(margin, 1e-3)
    return scores


class AdvisedPolicy(TunedRulePolicy):
    def __init__(self, q_function: QFunction, version: str, teacher: Teacher) -> None:
        super().__init__(teacher.thresholds)
        self._q_function = q_function
        self._margin = teacher.margin
        self.version = version
        self.weighing = teacher.weighing

    def choose_actions(self, situations: Sequence[Situation]) -> list[Choice]:
        choices, asked = list[Choice](), dict[int, Advice]()
        for place, situation in enumerate(situations):
            view = situation.running
            mask = self.actions.mask(view)
            choices.append(advised := self.choose_among(view, mask))
            if advised.rule not in AS_ASKED:
                asked[place] = _advice(view, mask, advised.index)
        corrected = self._correct(list(asked.values())) if asked else ()
        for place, choice in zip(asked, corrected, strict=True):
            choices[place] = choice
        return choices

    def score_actions(self, situation: Situation) -> Sequence[float | None] | None:
        view = situation.running
        mask = self.actions.mask(view)
        advice = _advice(view, mask, self.choose_among(view, mask).index)
        return self._correct([advice])[0].scores

    def _scores(self, asked: Sequence[Advice]) -> tuple[Floats, Flags]:
        seen, allowed = batched([each.query for each in asked])
        advised = np.array([each.output for each in asked])
        gains = gains_over(advised, self._q_function("low", seen), allowed)
        return with_margin(gains, advised, self._margin), allowed

    def _correct(self, asked: Sequence[Advice]) -> list[Choice]:
        scores, allowed = self._scores(asked)
        best = best_allowed(scores, allowed).tolist()
        return [
            Choice(each.order.actions[output], each.order.by_action([*own, None]))
            for each, output, own in zip(asked, best, scores.tolist(), strict=True)
        ]
