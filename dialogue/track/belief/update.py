"""The belief update, for search slots and details alike.

New evidence takes its share, and the old belief shrinks to make room:

    b'(v) = (1 - E) b(v) + e(v)

where e(v) is the confidence of this turn's guesses that state the value v, and E is their sum over
all values. A belief of 0.6 in Thai that hears Greek at 0.5 becomes Thai 0.3 and Greek 0.5. With
the recogniser's own confidences this is the focus tracker. `weighing.py` may have weighed them.

A condition narrows what is held: after "under 20", "over 10" states "from 10 to 20". A no of
confidence c multiplies the value by 1 - c, and what it loses goes back to "nothing was said". An
echo that the user lets pass multiplies its odds.
"""

from collections.abc import Callable, Container, Mapping
from typing import Any

from nextact.dialogue.domain.wishes import Wish
from nextact.dialogue.state.acts import INFORM_TYPES, NAMING_TYPES
from nextact.dialogue.state.belief import (
    BY_ALTERNATIVES,
    FINISHED,
    LIST,
    NEGLIGIBLE,
    RESTART,
    Belief,
    Distribution,
    Wishes,
    likely,
    ranked,
)
from nextact.dialogue.state.conditions import followed_by
from nextact.dialogue.track.evidence import Evidence, K, add_to

# These methods last one turn. So does asking for another row, once it is given.
_EVENTS = frozenset({FINISHED, RESTART, LIST})
_EVENTS_AFTER_ROWS = _EVENTS | {BY_ALTERNATIVES}
_GIVING_ROWS = frozenset({*INFORM_TYPES, "list"})


def updated_slots(
    held: dict[str, Wishes], evidence: Evidence, among: Container[str]
) -> dict[str, Wishes]:
    """What is believed of the slots `among`, once the evidence is taken in."""
    if not (evidence.denied or evidence.told or evidence.upheld):
        return held
    slots = dict(held)
    for slot, (wish, odds) in evidence.upheld.items():
        if slot in among and (own := slots.get(slot)) and wish in own:
            total = 1 + (odds - 1) * own[wish]
            slots[slot] = ranked(
                {w: p * (odds if w == wish else 1) / total for w, p in own.items()}
            )
    for slot, denied in evidence.denied.items():
        if slot in among and slot in slots:
            slots[slot] = ranked({w: p * (1 - denied.get(w, 0)) for w, p in slots[slot].items()})
            if not slots[slot]:
                del slots[slot]
    for slot, told in evidence.told.items():
        if slot in among:
            slots[slot] = ranked(
                with_told(slots.get(slot, {}), told, evidence.afresh.get(slot, ()))
            )
    return slots


def with_told(
    held: Wishes,
    told: Wishes,
    afresh: Container[Wish] = (),
    join: Callable[[Wish | None, Wish], Wish] = followed_by,
) -> Wishes:
    """One slot's new belief. `join` says how a condition narrows a wish."""
    joined: Wishes = {}
    for new, confidence in told.items():
        if isinstance(new, str) or new in afresh:
            joined[new] = joined.get(new, 0.0) + confidence
        else:
            for wish, probability in (*held.items(), (None, 1 - sum(held.values()))):
                add_to(joined, join(wish, new), confidence * probability)
    return _focused(held, joined) if held else joined


def _focused(held: Mapping[K, float], new: Mapping[K, float]) -> dict[K, float]:
    """The formula above."""
    mixed, room = dict(new), 1.0 - sum(new.values())
    for key, probability in held.items():
        if probability * room > NEGLIGIBLE:
            mixed[key] = probability * room + mixed.get(key, 0.0)
    return mixed


def scaled(scores: Mapping[K, float], factor: float) -> dict[K, float]:
    return {key: p * factor for key, p in scores.items() if p * factor > NEGLIGIBLE}


def next_belief(held: Belief, evidence: Evidence) -> Belief:
    """The search's belief. A draft's details are updated in `booking/details.py`."""
    prior = evidence.posted or held
    slots = updated_slots(prior.slots, evidence, evidence.domain.slots)
    prefer = _preferences(prior, evidence) if evidence.prefer or prior.prefer else prior.prefer
    if evidence.posted:
        return prior.replace(slots=slots, prefer=prefer)
    choice = next(iter(likely(evidence.choice)), None) if evidence.choice else None
    requested, method = _requests(held, evidence), _methods(held, evidence)
    return Belief(slots, requested, method, evidence.discourse, prefer, choice)


def _preferences(held: Belief, evidence: Evidence) -> dict[Any, float]:
    prefer: dict[Any, float] = dict(held.prefer)
    for slot, denied in evidence.denied.items():
        for wish, no in denied.items():
            # A preference is confirmed as `price="lowest"`, which is no wish that is held.
            if wish not in held.slots.get(slot, ()):
                prefer = {order: p * (1 - no * (order.slot == slot)) for order, p in prefer.items()}
    if evidence.prefer:
        prefer = _focused(prefer, evidence.prefer)
        prefer.pop(None, None)
    return prefer


def _requests(held: Belief, evidence: Evidence) -> Distribution:
    """A question stays until it is answered."""
    if not (held.requested or evidence.asked):
        return held.requested
    requested, (kind, items) = dict(held.requested), evidence.search_prompt
    for item in items if kind in NAMING_TYPES else ():
        requested.pop(item.slot, None)
    for slot, confidence in evidence.asked.items():
        if slot in evidence.domain.slots:
            requested[slot] = min(requested.get(slot, 0.0) + confidence, 1.0)
    return requested


def _methods(held: Belief, evidence: Evidence) -> Distribution:
    ended = _EVENTS_AFTER_ROWS if evidence.search_prompt.type in _GIVING_ROWS else _EVENTS
    lasting = held.method
    if not ended.isdisjoint(lasting):
        lasting = {name: p for name, p in lasting.items() if name not in ended}
    return _focused(lasting, evidence.method) if evidence.method else lasting
