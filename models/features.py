"""What the networks see of a dialogue: one vector for each slot and each subtask, and the links.

Nothing here depends on a domain's names or size, which is what lets weights transfer. Nothing
here comes from the simulator: the service can compute all of it.

Vectors are float32 numbers packed as bytes, which are several times faster to build and to join
than small arrays. `stacked` turns those of a whole batch into arrays at once.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from nextact.dialogue.decide.actions import BOOKING_ACTIONS, SummaryActions
from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.state.booking_view import BookingView
from nextact.dialogue.state.memory import DialogueState, Subtask
from nextact.dialogue.state.view import Situation, View
from nextact.models import slot_features, subtask_features
from nextact.models.scales import zeros

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]

_BLANK_SLOT, _BLANK_SUBTASK = zeros(slot_features.SIZE), zeros(subtask_features.SIZE)


class Shape(NamedTuple):
    """The form of one dialogue's graph."""

    # For each subtask. One with no slots to show has a single blank one.
    slot_counts: tuple[int, ...]
    # The running subtask's position, or -1.
    running: int
    # Pairs of source and target, numbered through all of this dialogue's slots.
    links: tuple[tuple[int, int], ...] = ()


class Sight(NamedTuple):
    """What a network sees of one dialogue."""

    slots: bytes
    subtasks: bytes
    shape: Shape


class Observations(NamedTuple):
    """What a network sees of G dialogues, which have M subtasks and N slots in all."""

    slots: Floats  # [N, features]
    subtasks: Floats  # [M, features]
    shapes: tuple[Shape, ...]  # G of them


def observe(situation: Situation) -> Sight:
    state, running = situation.state, -1
    latest_move = max([subtask.moved_at for subtask in state.subtasks.values()])
    describe = _describe_once if len(state.subtasks) > 1 else _describe
    slots: list[bytes] = []
    subtasks: list[bytes] = []
    outlines: list[_Outline] = []
    for place, (name, subtask) in enumerate(state.subtasks.items()):
        if name == state.running:
            running = place
        if subtask.started or running == place or name in situation.candidates:
            view = situation.view(name)
            own = describe(view)
            slots.append(own.slots or _BLANK_SLOT)
            subtasks += _subtask_vector(own, subtask, state, latest_move, running == place)
            outlines.append(_outline_of(view.domain))
        else:
            # There is nothing to see of a subtask that nobody has spoken of.
            slots.append(_BLANK_SLOT)
            subtasks.append(_BLANK_SUBTASK)
            outlines.append(_UNSEEN)
    return Sight(b"".join(slots), b"".join(subtasks), _shape(running, *outlines))


def subtask_arrays(view: View, state: DialogueState) -> tuple[Floats, Floats]:
    """One subtask's vector, and a matrix with a row for each of its slots."""
    own, is_running = _describe(view), view.domain.name == state.running
    latest_move = max([subtask.moved_at for subtask in state.subtasks.values()])
    vector = b"".join(_subtask_vector(own, view.subtask, state, latest_move, is_running))
    slots = np.frombuffer(own.slots, np.float32).reshape(-1, slot_features.SIZE)
    return np.frombuffer(vector, np.float32), slots


def stacked(sights: Sequence[Sight]) -> Observations:
    slots, subtasks, shapes = zip(*sights, strict=True)
    counts = [count for shape in shapes for count in shape.slot_counts]
    return Observations(as_matrix(slots, sum(counts)), as_matrix(subtasks, len(counts)), shapes)


def as_matrix(packed: Sequence[bytes], rows: int) -> Floats:
    return np.frombuffer(bytearray().join(packed), np.float32).reshape(rows, -1)


class Features(NamedTuple):
    """What a network sees, and the actions that it scores."""

    # As a checkpoint records it.
    version: int
    slot_size: int
    subtask_size: int
    actions: SummaryActions
    observe: Callable[[Situation], Sight] = observe
    # The slots of a domain that it sees.
    slots_of: Callable[[Domain], Sequence[str]] = attrgetter("askable")


# Trained weights depend on every value and its place. So new features go at the end of a vector,
# under a new version. These are what both levels of the paper's ComNet see. `earlier.py` says
# how older networks are fed.
FEATURES = Features(3, slot_features.SIZE, subtask_features.SIZE, BOOKING_ACTIONS)


class _Description(NamedTuple):
    """The features that follow from one subtask's view."""

    search: bytes
    doubts_and_booking: bytes
    slots: bytes


def _describe(view: View) -> _Description:
    risks = view.risks()
    return _Description(
        subtask_features.of_search(view),
        subtask_features.of_doubts(view, risks) + subtask_features.of_booking(view),
        slot_features.of_slots(view, risks),
    )


def _subtask_vector(
    own: _Description, subtask: Subtask, state: DialogueState, latest_move: int, is_running: bool
) -> Sequence[bytes]:
    standing = subtask_features.of_standing(subtask, latest_move, is_running)
    return own.search, standing, own.doubts_and_booking, subtask_features.of_clock(subtask, state)


_DESCRIPTIONS_KEPT = 1024
_descriptions: dict[tuple[int, int], tuple[object, _Description]] = {}
_booking_fields = attrgetter(*BookingView.__slots__)


def _describe_once(view: View) -> _Description:
    """Most subtasks are as they were a turn ago, so their descriptions are kept.

    One is kept with everything that its view was made from, and is reused only if all of that is
    still equal, so it cannot go stale. The check is quick, because a turn replaces the parts of a
    subtask that it changes, and the others are the very same objects.
    """
    booking = view.booking and _booking_fields(view.booking)
    sources = _outline_of(view.domain), structs.astuple(view.subtask), view.suggested, booking
    key = id(view.belief), id(view.history)
    kept = _descriptions.get(key)
    if kept is None or kept[0] != sources:
        if len(_descriptions) >= _DESCRIPTIONS_KEPT:
            _descriptions.clear()
        kept = _descriptions[key] = sources, _describe(view)
    return kept[1]


@dataclass(frozen=True, eq=False)
class _Outline:
    """A domain's slots and links, each slot as "domain.slot".

    Caches hold this in place of the domain, so that a replaced catalogue is not kept in memory.
    """

    slots: Sequence[str]
    links: Sequence[tuple[str, str]]


_UNSEEN = _Outline([""], [])
_outlines: WeakKeyDictionary[Domain, _Outline] = WeakKeyDictionary()


def _outline_of(domain: Domain) -> _Outline:
    try:
        return _outlines[domain]
    except KeyError:
        name = domain.name
        slots = [f"{name}.{slot}" for slot in domain.askable or [""]]
        links = [(f"{name}.{s}", to) for s, to in domain.links if to.rpartition(".")[0] != name]
        return _outlines.setdefault(domain, _Outline(slots, links))


@lru_cache(maxsize=8192)
def _shape(running: int, *outlines: _Outline) -> Shape:
    """Links run both ways. One to a row's name or to a fact has no edge, as those have no vector:
    what it suggests is among the features of the slot."""
    slots = [slot for outline in outlines for slot in outline.slots]
    links = {
        (slots.index(source), slots.index(target))
        for outline in outlines
        for source, target in outline.links
        if source in slots and target in slots
    }
    both_ways = tuple(sorted(links | {(target, source) for source, target in links}))
    return Shape(tuple([len(outline.slots) for outline in outlines]), running, both_ways)
