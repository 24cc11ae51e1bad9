"""Observations as ComNet's graphs: the arrays that both PyTorch and the export take.

A batch is one graph with G components. S-nodes are search slots, I-nodes are subtasks, and in
the low-level graph each dialogue has one T-node. An edge array is [2, E]: sources, then targets.
"""

from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from nextact.dialogue.decide.actions import GENERAL_ACTIONS, SLOT_KINDS
from nextact.models.features import Flags, Indices, Observations

Level = Literal["top", "low"]
LEVELS: tuple[Level, ...] = ("top", "low")
Inputs = dict[str, NDArray[Any]]

_FEW_DIALOGUES = 4


class Wiring(NamedTuple):
    """The part of a graph that does not depend on what was said."""

    has_slot: Flags
    has_subtask: Flags
    # `choices` says where each dialogue's scores lie among the network's outputs.
    indices: Inputs


def graph_inputs(level: Level, seen: Observations) -> Inputs:
    if len(seen.running) > _FEW_DIALOGUES:
        wiring = _wire(level, seen.slot_counts, seen.running, seen.slots.shape[2])
    else:
        counts = tuple(map(tuple, seen.slot_counts.tolist()))
        wiring = _wire_few(level, counts, tuple(seen.running.tolist()), seen.slots.shape[2])
    nodes = {"slots": seen.slots[wiring.has_slot], "subtasks": seen.subtasks[wiring.has_subtask]}
    return nodes | wiring.indices


@lru_cache(maxsize=512)
def _wire_few(
    level: Level, slot_counts: tuple[tuple[int, ...], ...], running: tuple[int, ...], width: int
) -> Wiring:
    """A service meets the same few shapes again and again, and wiring is a sixth of its turn."""
    return _wire(level, np.array(slot_counts, np.int64), np.array(running, np.int64), width)


def _wire(level: Level, slot_counts: Indices, running: Indices, width: int) -> Wiring:
    has_subtask = slot_counts > 0
    has_slot = np.arange(width) < slot_counts[:, :, None]
    subtask_ids = numbered(has_subtask)
    own_slots = slot_counts[has_subtask]
    indices: Inputs = {"slot_edges": _edges_to(np.repeat(np.arange(len(own_slots)), own_slots))}
    if level == "top":
        # Every subtask is its own peer too, so that a lone one still has an edge.
        dialogue, source, target = np.nonzero(has_subtask[:, :, None] & has_subtask[:, None, :])
        peers = np.stack([subtask_ids[dialogue, source], subtask_ids[dialogue, target]])
        indices |= {"peer_edges": peers, "choices": subtask_ids}
    else:
        dialogues = np.arange(len(running))
        indices |= {
            "task_edges": _edges_to(np.nonzero(has_subtask)[0]),
            "running": subtask_ids[dialogues, running],
            "choices": numbered(has_slot)[dialogues, running],
        }
    return Wiring(has_slot, has_subtask, indices)


def choice_count(level: Level, seen: Observations) -> int:
    """The width of the network's output for these observations."""
    subtasks, slots = seen.slots.shape[1:3]
    return int(subtasks if level == "top" else len(GENERAL_ACTIONS) + len(SLOT_KINDS) * slots)


def numbered(present: Flags) -> Indices:
    """Each present entry's node number. Padding points at node 0, and is masked later."""
    numbers: Indices = (np.cumsum(present).reshape(present.shape) - 1) * present
    return numbers


def _edges_to(targets: Indices) -> Indices:
    return np.stack([np.arange(len(targets)), targets])
