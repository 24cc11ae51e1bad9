"""What the networks see of a dialogue: one vector for each search slot and each subtask.

Nothing here depends on a domain's names or size, which is what lets weights transfer. Nothing
here comes from the simulator: the service can compute all of it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nextact.dialogue.acts import DONTCARE, NAME
from nextact.dialogue.belief import MODES
from nextact.dialogue.policy import Situation
from nextact.dialogue.view import View

# Raise it whenever a feature changes: a checkpoint means nothing on other features.
FEATURE_VERSION = 2
SLOT_FEATURES = 21
SUBTASK_FEATURES = 44

_LAST_ACTS = ("request", "confirm", "select", "offer", "answer", "nomatch", "nomore", "reqmore")

Floats = NDArray[np.float32]
Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]


@dataclass(frozen=True, slots=True)
class Observations:
    """G dialogues, zero-padded to K subtasks of S slots."""

    slots: Floats  # [G, K, S, SLOT_FEATURES]
    subtasks: Floats  # [G, K, SUBTASK_FEATURES]
    slot_counts: Indices  # [G, K], 0 where a dialogue has fewer subtasks
    running: Indices  # [G], the running subtask's position, or -1


def observe(situations: Sequence[Situation]) -> Observations:
    views = [[s.view(name) for name in s.state.subtasks] for s in situations]
    most_subtasks = max(map(len, views))
    most_slots = max(len(view.domain.search_slots) for own in views for view in own)
    shape = (len(situations), most_subtasks)
    observations = Observations(
        np.zeros((*shape, most_slots, SLOT_FEATURES), np.float32),
        np.zeros((*shape, SUBTASK_FEATURES), np.float32),
        np.zeros(shape, np.int64),
        np.full(len(situations), -1, np.int64),
    )
    for g, (situation, own) in enumerate(zip(situations, views, strict=True)):
        latest_move = max(view.subtask.moved_at for view in own)
        for k, view in enumerate(own):
            running = view.domain.name == situation.state.running
            slots = slot_features(view)
            observations.slots[g, k, : len(slots)] = slots
            observations.subtasks[g, k] = subtask_features(view, latest_move, running)
            observations.slot_counts[g, k] = len(slots)
            if running:
                observations.running[g] = k
    return observations


def slot_features(view: View) -> list[tuple[float, ...]]:
    domain, belief, history = view.domain, view.belief, view.history
    catalogue = domain.catalogue
    last_type, last_items = history.last_act
    last_slots = [item.slot for item in last_items]
    last_row = view.last_row
    _, entropies = view.spread
    features: list[tuple[float, ...]] = []
    for slot, entropy in zip(domain.search_slots, entropies, strict=True):
        values = belief.slots.get(slot, {})
        first, second, third, *_ = *values.values(), 0.0, 0.0, 0.0
        best = next(iter(values), "")
        in_last_act = slot in last_slots
        features.append((
            first,
            second,
            third,
            1 - sum(values.values()),
            view.subtask.shifts.get(slot, 0.0),
            best == DONTCARE,
            values.get(DONTCARE, 0.0),
            slot in view.accepted,
            belief.requested.get(slot, 0.0),
            # What the catalogue makes of the slot and of its best value.
            _log_scale(len(domain.slots[slot].values)),
            min(entropy / 2, 1.5),
            entropy > 1e-9,
            bool(best) and not catalogue.having(slot, best),
            not view.matches and _blocks_all_matches(view, slot),
            last_row is not None and not catalogue.row_has(last_row, slot, best or DONTCARE),
            # What the system has already tried.
            _count_scale(history.asked.get(slot, 0)),
            _count_scale(history.confirmed.get(slot, ()).count(best)),
            in_last_act and last_type == "request",
            in_last_act and last_type == "confirm",
            in_last_act and last_type == "select",
            in_last_act and last_type in ("offer", "answer"),
        ))  # fmt: skip
    return features


def _blocks_all_matches(view: View, slot: str) -> bool:
    """Whether something would match without this one constraint."""
    others = {other: value for other, value in view.accepted.items() if other != slot}
    return bool(view.domain.catalogue.matching(others))


def subtask_features(view: View, latest_move: int, running: bool) -> tuple[float, ...]:
    subtask, belief, history = view.subtask, view.belief, view.history
    method_total = sum(belief.method.values()) or 1.0
    discourse = belief.discourse
    matches, _ = view.spread
    moved_last = subtask.started and subtask.moved_at == latest_move
    return (
        # What the user is doing.
        *[view.mode == mode for mode in MODES],
        *[belief.method.get(mode, 0.0) / method_total for mode in MODES],
        discourse.get("thankyou", 0.0) + discourse.get("ack", 0.0),
        discourse.get("affirm", 0.0),
        discourse.get("negate", 0.0),
        max(belief.requested.values(), default=0.0),
        bool(view.requested),
        belief.best(NAME)[1] if view.named else 0.0,
        view.named not in ("", history.last_name),
        subtask.wants_alternative,
        # Its frontend is a plain one, whose certain values may well be wrong.
        subtask.method_inferred,
        # How far the search has come.
        min(len(view.accepted), 6) / 4,
        min(sum(value != DONTCARE for value in view.accepted.values()), 6) / 4,
        len(view.accepted) / len(view.domain.search_slots),
        matches == 0,
        matches == 1,
        2 <= matches <= 4,
        _log_scale(matches),
        view.discriminable,
        # What the system has said.
        bool(history.last_name),
        view.fits(view.last_row),
        view.fresh_match() is not None,
        _count_scale(len(history.offered)),
        *[history.last_act.type == kind for kind in _LAST_ACTS],
        _count_scale(history.repeats),
        _count_scale(history.total_repeats),
        min(history.turns, 25) / 25,
        # Where this subtask stands among the others.
        subtask.started,
        subtask.closed,
        moved_last,
        subtask.evidence * moved_last,
        _count_scale(latest_move - subtask.moved_at) * subtask.started,
        running,
    )


def _count_scale(count: int) -> float:
    return min(count, 4) / 4


def _log_scale(count: int) -> float:
    """Capped, so that a huge catalogue looks like the largest ones met in training."""
    return min(math.log1p(count) / 5, 1.2)
