"""What version 4 adds to the features: how well this call is being heard, and the rules' advice.

Each slot gains 10 numbers, and the subtask 22.
"""

from collections.abc import Sequence
from struct import Struct

from nextact.dialogue.decide.actions import (
    GENERAL_ACTIONS,
    LATER_ACTIONS,
    SLOT_KINDS,
    split_slot_action,
)
from nextact.dialogue.respond.echoes import keeps_failing
from nextact.dialogue.state.conditions import wish_text
from nextact.dialogue.state.memory import DialogueState
from nextact.dialogue.state.view import View
from nextact.models.scales import count_scale, tabulated, zeros

SLOT_SIZE, SUBTASK_SIZE = 10, 22

_LINE, _UNHEARD = Struct("8f"), zeros(7)
_KINDS = (*GENERAL_ACTIONS, *SLOT_KINDS, *LATER_ACTIONS)


def of_slots(view: View, advised: int) -> list[bytes]:
    """For each askable slot. `advised` is the action that the rules would take."""
    hearings, asked = view.subtask.hearings, view.history.asked
    place, kind = split_slot_action(advised)
    return [
        _one_hot(kind if index == place else -1, len(SLOT_KINDS))
        + (_of_slot(view, slot) if slot in hearings or slot in asked else _UNHEARD)
        for index, slot in enumerate(view.domain.askable)
    ]


def _of_slot(view: View, slot: str) -> bytes:
    is_spelt = bool(view.state.echo) and keeps_failing(view, slot)
    if (hearing := view.subtask.hearings.get(slot)) is None:
        return _hearing(0, 0, 0, False, False, False, is_spelt)
    best = wish_text(next(iter(view.subtask.heard(slot)), ""))
    return _hearing(
        hearing.times,
        hearing.failures,
        hearing.agreeing * (hearing.answer == best),
        hearing.latest == best,
        hearing.is_said_back,
        bool(hearing.denied.get(best)),
        is_spelt,
    )


@tabulated
def _hearing(times: int, failures: int, agreeing: int, *flags: bool) -> Sequence[float]:
    return *(2 * count_scale(count) for count in (times, failures, agreeing)), *flags


def of_subtask(view: View, state: DialogueState, advised: int) -> bytes:
    line, place, kind = state.line, *split_slot_action(advised)
    if place >= 0:
        is_later = place == len(view.domain.askable)
        advised = len(GENERAL_ACTIONS) + len(SLOT_KINDS) * is_later + kind
    return (
        _one_hot(advised, len(_KINDS))
        + _progress(bool(view.state.echo), bool(view.history.echoed), state.stuck, state.idle)
        + _LINE.pack(
            min(line.checks, 8) / 4,
            2 * count_scale(line.failures),
            2 * count_scale(line.repeats),
            min(max(line.surprise, -2.0), 2.0),
            line.failed_confidence / (line.failures or 1),
            4 * line.modesty,
            min(line.heard, 12) / 8,
            4 * line.missed / (state.turns + 2),
        )
    )


@tabulated
def _progress(takes_echoes: bool, has_echoed: bool, stuck: int, idle: int) -> Sequence[float]:
    """The last three say how near the dialogue is to being handed off."""
    return takes_echoes, has_echoed, stuck > 0, stuck > 1, idle > 2


@tabulated
def _one_hot(place: int, size: int) -> Sequence[float]:
    return [place == each for each in range(size)]
