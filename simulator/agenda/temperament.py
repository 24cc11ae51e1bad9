"""The chances that make one simulated user differ from the next."""

from random import Random
from typing import NamedTuple


class Temperament(NamedTuple):
    """Of two neighbours such as `thank` and `ack`, one draw picks at most one."""

    volunteer: float
    add_to_yes: float
    greet: float
    relax: float
    announce_change: float
    reject_first_offer: float
    change_at_first_offer: float
    restate_when_asked: float
    shrug_when_asked: float
    correct_by_negate: float
    correct_by_deny: float
    thank: float
    ack: float
    drop_slot_name: float
    ask_one_more: float
    pending_first: float
    no_after_reqmore: float
    yes_after_reqmore: float
    spot_check: float
    name_in_request: float
    informs_to_confirms: float
    yes_before_pending: float
    overlook_conflict: float


# The benchmark's standard user: each chance is uniform between its two bounds.
_STANDARD_RANGES = {
    "volunteer": (0.2, 0.7),
    "add_to_yes": (0.2, 0.7),
    "greet": (0.3, 0.7),
    "relax": (0.5, 0.8),
    "announce_change": (0.4, 0.6),
    "reject_first_offer": (0.01, 0.3),
    "change_at_first_offer": (0.01, 0.3),
    "restate_when_asked": (0.1, 0.4),
    "shrug_when_asked": (0.1, 0.4),
    "correct_by_negate": (0.3, 0.5),
    "correct_by_deny": (0.3, 0.5),
    "thank": (0.01, 0.2),
    "ack": (0.01, 0.2),
    "drop_slot_name": (0.7, 0.9),
    "ask_one_more": (0.2, 0.4),
    "pending_first": (0.4, 0.6),
    "no_after_reqmore": (0.8, 0.9),
    "yes_after_reqmore": (0.2, 0.3),
    "spot_check": (0.01, 0.3),
    "name_in_request": (0.01, 0.2),
    "informs_to_confirms": (0.01, 0.2),
    "yes_before_pending": (0.01, 0.2),
    "overlook_conflict": (0.01, 0.2),
}
_SPANS = [_STANDARD_RANGES[name] for name in Temperament._fields]


def draw_temperament(random: Random) -> Temperament:
    share = random.random
    return Temperament._make([low + (high - low) * share() for low, high in _SPANS])
