"""Observations as ComNet's graphs: the arrays that both PyTorch and the export take.

A batch is one graph with G components. S-nodes are search slots, I-nodes are subtasks, and in
the low-level graph each dialogue has one T-node. An edge array is [2, E]: sources, then targets.
"""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from nextact.dialogue.actions import GENERAL_ACTIONS, SLOT_KINDS
from nextact.models.features import Flags, Indices, Observations

Level = Literal["top", "low"]
LEVELS: tuple[Level, ...] = ("top", "low")
Inputs = dict[str, NDArray[Any]]


def graph_inputs(level: Level, seen: Observations) -> Inputs:
    """`choices` says where each dialogue's scores lie among the network's outputs."""
    has_subtask = seen.slot_counts > 0
    has_slot = np.arange(seen.slots.shape[2]) < seen.slot_counts[:, :, None]
    subtask_ids = _numbered(has_subtask)
    slot_counts = seen.slot_counts[has_subtask]
    inputs: Inputs = {
        "slots": seen.slots[has_slot],
        "subtasks": seen.subtasks[has_subtask],
        "slot_edges": _edges_to(np.repeat(np.arange(len(slot_counts)), slot_counts)),
    }
    if level == "top":
        # Every subtask is its own peer too, so that a lone one still has an edge.
        dialogue, source, target = np.nonzero(has_subtask[:, :, None] & has_subtask[:, None, :])
        peers = np.stack([subtask_ids[dialogue, source], subtask_ids[dialogue, target]])
        return inputs | {"peer_edges": peers, "choices": subtask_ids}
    dialogues = np.arange(len(seen.running))
    return inputs | {
        "task_edges": _edges_to(np.nonzero(has_subtask)[0]),
        "running": subtask_ids[dialogues, seen.running],
        "choices": _numbered(has_slot)[dialogues, seen.running],
    }


def choice_count(level: Level, seen: Observations) -> int:
    """The width of the network's output for these observations."""
    subtasks, slots = seen.slots.shape[1:3]
    return int(subtasks if level == "top" else len(GENERAL_ACTIONS) + len(SLOT_KINDS) * slots)


def _numbered(present: Flags) -> Indices:
    """Each present entry's node number. Padding points at node 0, and is masked later."""
    numbers: Indices = (np.cumsum(present).reshape(present.shape) - 1) * present
    return numbers


def _edges_to(targets: Indices) -> Indices:
    return np.stack([np.arange(len(targets)), targets])
