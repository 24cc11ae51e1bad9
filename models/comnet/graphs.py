"""Observations as ComNet's graphs: the arrays that both PyTorch and the export take.

A batch is one graph with G components. S-nodes are slots, I-nodes are subtasks, and in the
low-level graph each dialogue has one T-node. An edge array is [2, E]: sources, then targets.
"""

from functools import lru_cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from nextact.models.features import Features, Flags, Indices, Observations

Level = Literal["top", "low"]
LEVELS: tuple[Level, ...] = ("top", "low")
Inputs = dict[str, NDArray[Any]]

_FEW_DIALOGUES = 4


def graph_inputs(level: Level, seen: Observations, features: Features) -> Inputs:
    if len(seen.running) > _FEW_DIALOGUES:
        wiring = _wire(level, seen.slot_counts, seen.running)
    else:
        counts = tuple(map(tuple, seen.slot_counts.tolist()))
        wiring = _wire_few(level, counts, tuple(seen.running.tolist()))
    inputs: Inputs = {"slots": seen.slots, "subtasks": seen.subtasks, **wiring}
    if features.books:
        inputs["link_edges"] = seen.links
    return inputs


@lru_cache(maxsize=512)
def _wire_few(
    level: Level, slot_counts: tuple[tuple[int, ...], ...], running: tuple[int, ...]
) -> Inputs:
    """A service meets the same few shapes again and again, and wiring is a sixth of its turn."""
    return _wire(level, np.array(slot_counts, np.int64), np.array(running, np.int64))


def _wire(level: Level, slot_counts: Indices, running: Indices) -> Inputs:
    """`choices` says where each dialogue's scores lie among the network's outputs."""
    has_subtask = slot_counts > 0
    subtask_ids = numbered(has_subtask)
    own_slots = slot_counts[has_subtask]
    indices: Inputs = {"slot_edges": _edges_to(np.repeat(np.arange(len(own_slots)), own_slots))}
    if level == "top":
        # Every subtask is its own peer too, so that a lone one still has an edge.
        dialogue, source, target = np.nonzero(has_subtask[:, :, None] & has_subtask[:, None, :])
        peers = np.stack([subtask_ids[dialogue, source], subtask_ids[dialogue, target]])
        return indices | {"peer_edges": peers, "choices": subtask_ids}
    chosen = subtask_ids[np.arange(len(running)), running]
    places = np.arange(own_slots[chosen].max())
    firsts = (own_slots.cumsum() - own_slots)[chosen, None]
    return indices | {
        "task_edges": _edges_to(np.nonzero(has_subtask)[0]),
        "running": chosen,
        "choices": (firsts + places) * (places < own_slots[chosen, None]),
    }


def numbered(present: Flags) -> Indices:
    """Each present entry's node number. Padding points at node 0, and is masked later."""
    numbers: Indices = (np.cumsum(present).reshape(present.shape) - 1) * present
    return numbers


def _edges_to(targets: Indices) -> Indices:
    return np.stack([np.arange(len(targets)), targets])
