"""What the networks see of a dialogue: one vector for each search slot and each subtask.

Nothing here depends on a domain's names or size, which is what lets weights transfer. Nothing
here comes from the simulator: the service can compute all of it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from struct import Struct

import numpy as np
from numpy.typing import NDArray

from nextact.dialogue.decide.actions import SLOT_KINDS
from nextact.dialogue.domain.wishes import DONTCARE, NAME, Wish
from nextact.dialogue.state.acts import NAMING_TYPES
from nextact.dialogue.state.belief import MODES
from nextact.dialogue.state.conditions import wish_text
from nextact.dialogue.state.memory import Subtask
from nextact.dialogue.state.view import Situation, View

# Raise it whenever a feature changes: a checkpoint means nothing on other features.
FEATURE_VERSION = 2
SLOT_FEATURES = 21
SUBTASK_FEATURES = 44

_LAST_ACTS = ("request", "confirm", "select", "offer", "answer", "nomatch", "nomore", "reqmore")
_NOT_IN_LAST_ACT = (False,) * 4
# Packing is several times faster than NumPy at turning tuples into float32.
_SLOT, _OWN, _STANDING = (Struct(f"{n}f") for n in (SLOT_FEATURES, SUBTASK_FEATURES - 6, 6))

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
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
    most_subtasks = max([len(each.state.subtasks) for each in situations])
    packed = [[_packed(each, name) for name in each.state.subtasks] for each in situations]
    most_slots = max([len(slots) for own in packed for _, slots in own]) // _SLOT.size
    slots: list[bytes] = []
    subtasks: list[bytes] = []
    slot_counts, running = [], [-1] * len(situations)
    for g, (situation, own) in enumerate(zip(situations, packed, strict=True)):
        state = situation.state
        latest_move = max([subtask.moved_at for subtask in state.subtasks.values()])
        for k, (name, subtask) in enumerate(state.subtasks.items()):
            if name == state.running:
                running[g] = k
            standing = _standing(subtask, latest_move, name == state.running)
            own_features, own_slots = own[k]
            subtasks += own_features, _STANDING.pack(*standing)
            slot_counts.append(len(own_slots) // _SLOT.size)
            slots += own_slots, bytes(_SLOT.size * most_slots - len(own_slots))
        if missing := most_subtasks - len(own):
            subtasks.append(bytes((_OWN.size + _STANDING.size) * missing))
            slot_counts += [0] * missing
            slots.append(bytes(_SLOT.size * most_slots * missing))
    shape = (len(situations), most_subtasks)
    return Observations(
        np.frombuffer(bytearray().join(slots), np.float32).reshape(*shape, most_slots, -1),
        np.frombuffer(bytearray().join(subtasks), np.float32).reshape(*shape, -1),
        np.array(slot_counts, np.int64).reshape(shape),
        np.array(running, np.int64),
    )


def _packed(situation: Situation, name: str) -> tuple[bytes, bytes]:
    """A subtask's own features and its slots'. An idle one's are those of the turn before."""
    subtask = situation.state.subtasks[name]
    if subtask.observed is None:
        view = situation.view(name)
        subtask.observed = _OWN.pack(*_own_features(view)), _slot_features(view)
    return subtask.observed


def flat_features(view: View, latest_move: int, running: bool) -> Floats:
    """A subtask's features, and then each of its slots'."""
    standing = _standing(view.subtask, latest_move, running)
    own = _OWN.pack(*_own_features(view)) + _STANDING.pack(*standing)
    return np.frombuffer(own + _slot_features(view), np.float32)


def _slot_features(view: View) -> bytes:
    domain, belief, history = view.domain, view.belief, view.history
    catalogue, shifts, last_row = domain.catalogue, view.subtask.shifts, view.last_row
    last_type, last_items = history.last_act
    last_slots = [item.slot for item in last_items]
    in_last_act = (*[last_type == kind for kind in SLOT_KINDS], last_type in NAMING_TYPES)
    features: list[bytes] = []
    for slot, entropy in zip(domain.search_slots, view.spread[1], strict=True):
        values = belief.slots.get(slot)
        if not (values or slot in history.asked or slot in belief.requested or slot in last_slots):
            features.append(_untouched(len(domain.slots[slot].values), entropy))
            continue
        first = second = third = dontcare = 0.0
        unsaid = 1.0
        best: Wish = ""
        if values:
            first, second, third, *_ = *values.values(), 0.0, 0.0
            unsaid -= sum(values.values())
            best, dontcare = next(iter(values)), values.get(DONTCARE, 0.0)
        accepted = slot in view.accepted
        features.append(_SLOT.pack(
            first,
            second,
            third,
            unsaid,
            shifts.get(slot, 0.0),
            best == DONTCARE,
            dontcare,
            accepted,
            belief.requested.get(slot, 0.0),
            # What the catalogue makes of the slot and of its best value.
            *_variety(len(domain.slots[slot].values), entropy),
            best != "" and not catalogue.having(slot, best),
            accepted and not view.matches and _blocks_all_matches(view, slot),
            best != "" and last_row is not None and not catalogue.row_has(last_row, slot, best),
            # What the system has already tried.
            _count_scale(history.asked.get(slot, 0)),
            _count_scale(history.confirmed.get(slot, ()).count(wish_text(best))),
            *(in_last_act if slot in last_slots else _NOT_IN_LAST_ACT),
        ))  # fmt: skip
    return b"".join(features)


@lru_cache(maxsize=8192)
def _untouched(value_count: int, entropy: float) -> bytes:
    """The features of a slot that nobody has spoken of, as most are."""
    return _SLOT.pack(0, 0, 0, 1, *[0] * 5, *_variety(value_count, entropy), *[0] * 9)


def _variety(value_count: int, entropy: float) -> tuple[float, ...]:
    return _log_scale(value_count), entropy / 2 if entropy < 3 else 1.5, entropy > 1e-9


def _blocks_all_matches(view: View, slot: str) -> bool:
    """Whether something would match without this one constraint."""
    others = {other: value for other, value in view.constraints.items() if other != slot}
    return bool(view.domain.catalogue.matching(others))


def _own_features(view: View) -> tuple[float, ...]:
    subtask, belief, history = view.subtask, view.belief, view.history
    method_total = sum(belief.method.values()) or 1.0
    discourse = belief.discourse
    matches, _ = view.spread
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
        len(view.accepted) / max(len(view.domain.search_slots), 1),
        matches == 0,
        matches == 1,
        2 <= matches <= 4,
        _log_scale(matches),
        view.discriminable,
        # What the system has said.
        bool(history.last_name),
        view.offer_stands,
        view.fresh_match() is not None,
        _count_scale(len(history.offered)),
        *[history.last_act.type == kind for kind in _LAST_ACTS],
        _count_scale(history.repeats),
        _count_scale(history.total_repeats),
        min(history.turns, 25) / 25,
    )


def _standing(subtask: Subtask, latest_move: int, running: bool) -> tuple[float, ...]:
    """Where a subtask stands among the others."""
    moved_last = subtask.started and subtask.moved_at == latest_move
    return (
        subtask.started,
        subtask.closed,
        moved_last,
        subtask.evidence * moved_last,
        _count_scale(latest_move - subtask.moved_at) * subtask.started,
        running,
    )


@lru_cache(maxsize=256)
def _count_scale(count: int) -> float:
    return min(count, 4) / 4


@lru_cache(maxsize=1024)
def _log_scale(count: int) -> float:
    """Capped, so that a huge catalogue looks like the largest ones met in training."""
    return min(math.log1p(count) / 5, 1.2)
