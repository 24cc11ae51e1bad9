"""What the networks see of a dialogue: one vector for each slot and each subtask, and the links.

Nothing here depends on a domain's names or size, which is what lets weights transfer. Nothing
here comes from the simulator: the service can compute all of it.

Each version's features begin with those of the one before, so one builder serves them all.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nextact.dialogue.decide.actions import (
    BOOKING_ACTIONS,
    GENERAL_ACTIONS,
    LATER_ACTIONS,
    SUMMARY_ACTIONS,
    ActionSpace,
)
from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.state.memory import DialogueState
from nextact.dialogue.state.view import Situation, View
from nextact.models import booking_features, slot_features, subtask_features

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]

_FLOAT_BYTES = 4
_NO_LINKS: Indices = np.zeros((2, 0), np.int64)


class Features(NamedTuple):
    """What a version of the features fixes about a network."""

    version: int
    slot_size: int
    subtask_size: int
    actions: ActionSpace
    # How many actions belong to the subtask and to none of its slots.
    general_actions: int
    # Off only to measure what the edges between linked slots are worth.
    sees_links: bool = True

    @property
    def books(self) -> bool:
        """Whether it has details, links and all else that came with version 3."""
        return self.version > 2


SEARCH_FEATURES = Features(2, 21, 44, SUMMARY_ACTIONS, len(GENERAL_ACTIONS))
# Add a version whenever a feature changes: a checkpoint means nothing on other features.
NEWEST_FEATURES = Features(
    3,
    slot_features.SIZE,
    subtask_features.SIZE,
    BOOKING_ACTIONS,
    len(GENERAL_ACTIONS) + len(LATER_ACTIONS),
)
FEATURES = {each.version: each for each in (SEARCH_FEATURES, NEWEST_FEATURES)}


class Sight(NamedTuple):
    """One dialogue. Packed bytes are several times faster to build and join than arrays."""

    slots: bytes
    subtasks: bytes
    slot_counts: tuple[int, ...]
    # The running subtask's position, or -1.
    running: int
    # Source and target, numbered among this dialogue's slots.
    links: tuple[tuple[int, int], ...] = ()


@dataclass(frozen=True, slots=True)
class Observations:
    """G dialogues of at most K subtasks, which have M subtasks and N slots in all."""

    slots: Floats  # [N, features]
    subtasks: Floats  # [M, features]
    slot_counts: Indices  # [G, K], 0 where a dialogue has fewer subtasks
    running: Indices  # [G]
    links: Indices  # [2, E]


def slots_of(domain: Domain, features: Features) -> tuple[str, ...]:
    """Those that are S-nodes."""
    return domain.askable if features.books else domain.search_slots


def observe(situation: Situation, features: Features) -> Sight:
    state = situation.state
    latest_move = max([subtask.moved_at for subtask in state.subtasks.values()])
    slots: list[bytes] = []
    subtasks: list[bytes] = []
    shown: list[Domain | None] = []
    running = -1
    for place, (name, subtask) in enumerate(state.subtasks.items()):
        if name == state.running:
            running = place
        if features.books and not (
            subtask.started or running == place or name in situation.candidates
        ):
            # Of a subtask that nobody has spoken of, there is nothing to see.
            slots.append(bytes(features.slot_size * _FLOAT_BYTES))
            subtasks.append(bytes(features.subtask_size * _FLOAT_BYTES))
            shown.append(None)
            continue
        shown.append(situation.domains[name])
        _, own, more, own_slots = _observed(situation, name, features)
        # Every subtask needs an S-node, even one with nothing to ask.
        slots.append(own_slots or bytes(features.slot_size * _FLOAT_BYTES))
        subtasks += own, subtask_features.standing(subtask, latest_move, running == place), more
        if features.books:
            subtasks.append(subtask_features.of_dialogue(state, name))
    counts = tuple([len(own) // (features.slot_size * _FLOAT_BYTES) for own in slots])
    has_links = features.books and features.sees_links and len(shown) > 1
    links = booking_features.links_among(shown) if has_links else ()
    return Sight(b"".join(slots), b"".join(subtasks), counts, running, links)


def _observed(
    situation: Situation, name: str, features: Features
) -> tuple[int, bytes, bytes, bytes]:
    """An idle subtask's features are those of the turn before, unless they rest on another's."""
    subtask = situation.state.subtasks[name]
    if subtask.observed and subtask.observed[0] == features.version:
        return subtask.observed
    observed = features.version, *_packed(situation.view(name), features)
    if not (features.books and situation.domains[name].links):
        subtask.observed = observed
    return observed


def _packed(view: View, features: Features) -> tuple[bytes, bytes, bytes]:
    """A subtask's own features from before version 3 and since, and its slots'."""
    own = subtask_features.of_search(view)
    if features.books:
        risks = slot_features.risks(view)
        more = subtask_features.of_doubts(view, risks) + booking_features.of_subtask(view)
        slots = slot_features.of_all(view, risks)
    else:
        more, slots = b"", b"".join(slot_features.of_search_slots(view))
    return own, more, slots


def stacked(sights: Sequence[Sight]) -> Observations:
    slots, subtasks, counts, running, links = zip(*sights, strict=True)
    most = max(map(len, counts))
    slot_counts = np.array([own + (0,) * (most - len(own)) for own in counts], np.int64)
    edges = _NO_LINKS
    if any(links):
        sizes = slot_counts.sum(1)
        firsts = np.repeat(sizes.cumsum() - sizes, list(map(len, links)))
        edges = np.array([link for own in links for link in own], np.int64).T + firsts
    return Observations(
        _joined(slots, sum(map(sum, counts))),
        _joined(subtasks, sum(map(len, counts))),
        slot_counts,
        np.array(running, np.int64),
        edges,
    )


def _joined(packed: Sequence[bytes], rows: int) -> Floats:
    return np.frombuffer(bytearray().join(packed), np.float32).reshape(rows, -1)


def flat_features(view: View, state: DialogueState, features: Features) -> Floats:
    """A subtask's features, and then each of its slots'."""
    name, (own, more, slots) = view.domain.name, _packed(view, features)
    latest_move = max([subtask.moved_at for subtask in state.subtasks.values()])
    parts = [own, subtask_features.standing(view.subtask, latest_move, name == state.running), more]
    if features.books:
        parts.append(subtask_features.of_dialogue(state, name))
    return np.frombuffer(b"".join([*parts, slots]), np.float32)
