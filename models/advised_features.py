"""What the network that corrects `rules-tuned` sees. These are version 4 of the features.

It sees the running subtask alone, with the slots that could be asked about now: the search slots,
or once a row is being booked, its details and the wishes that were heard. Beside the belief, it
sees how each value has fared, how well this caller is being heard, and what the rules advise.
Nothing here depends on a domain's names or size, and nothing comes from the simulator.
"""

from collections.abc import Sequence
from struct import Struct

from nextact.dialogue.decide.actions import (
    BOOKING_ACTIONS,
    GENERAL_ACTIONS,
    LATER_ACTIONS,
    SLOT_KINDS,
    proposes,
    split_slot_action,
)
from nextact.dialogue.domain.wishes import DONTCARE, NAME, Wish
from nextact.dialogue.respond.echoes import keeps_failing
from nextact.dialogue.state.belief import BY_ALTERNATIVES, BY_NAME
from nextact.dialogue.state.booking_view import BookingView
from nextact.dialogue.state.conditions import wish_text
from nextact.dialogue.state.mishearings import NOTHING_HEARD
from nextact.dialogue.state.view import View
from nextact.models.features import Features, Shape, Sight
from nextact.models.scales import count_scale, log_scale, sureness, tabulated, zeros

ADVISED_FEATURES = Features(4, 35, 63, BOOKING_ACTIONS)

_SLOT, _SUBTASK = Struct("13f"), Struct("17f")
_KINDS = (*GENERAL_ACTIONS, *SLOT_KINDS, *LATER_ACTIONS)
_LAST_ACTS = (*SLOT_KINDS, "offer", "answer", "nomatch", "nomore", "reqmore", "review", "list")
_NOT_ADVISED = -1


def shown_slots(view: View) -> tuple[str, ...]:
    """The slots that are nodes of the graph, in its order."""
    if view.booking is None:
        return view.domain.search_slots
    wishes = filter(view.belief.slots.__contains__, view.domain.search_slots)
    return (*wishes, *view.booking.details)


def observe(view: View, slots: Sequence[str], advised: int) -> Sight:
    """`advised` is the action that the rules would take."""
    domain, booking, history = view.domain, view.booking, view.history
    place, kind = split_slot_action(advised)
    about = domain.askable[place] if 0 <= place < len(domain.askable) else None
    if place >= 0:
        advised = len(GENERAL_ACTIONS) + kind + len(SLOT_KINDS) * (about is None)
    just_said = [item.slot for item in history.last_act.items]
    parts: list[bytes] = []
    if booking:
        row, entropies = booking.row, [0.0] * len(slots)
    else:
        row, entropies = view.row_to_offer(), view.spread.entropies
    for name, entropy in zip(slots, entropies, strict=True):
        if booking and name in domain.details:
            best, chances = _of_detail(view, booking, name)
        else:
            best, chances = _of_wish(view, name, row, entropy)
        own_advice = kind if name == about else _NOT_ADVISED
        parts += chances, _of_record(view, name, best, name in just_said, own_advice)
    rows = b"".join(parts) or zeros(ADVISED_FEATURES.slot_size)
    return Sight(rows, _of_subtask(view, advised), Shape((len(slots) or 1,), 0))


def _of_wish(view: View, name: str, row: int | None, entropy: float) -> tuple[Wish, bytes]:
    """A search slot's best wish, and what is believed of it."""
    subtask, heard, catalogue = view.subtask, view.belief.slots.get(name), view.domain.catalogue
    hint = view.belief.requested.get(name, 0.0) + subtask.suspected.get(name, 0.0)
    if not heard:
        return "", _SLOT.pack(0, 0, 0, 0, 0, 0, 0, entropy / 2, hint, 0, 0, 0, 0)
    best, (first, second, *_) = next(iter(heard)), (*heard.values(), 0.0)
    is_accepted = name in view.accepted
    return best, _SLOT.pack(
        first, second, sum(heard.values()), sureness(first), best == DONTCARE, is_accepted,
        subtask.shifts.get(name, 0.0), entropy / 2, hint,
        0.0 if row is None else catalogue.chance_unmet(row, name, heard) ** 0.5,
        # Whether it alone keeps every row from matching.
        is_accepted and not view.matches and bool(view.matches_without(name)),
        0, 0,
    )  # fmt: skip


def _of_detail(view: View, booking: BookingView, name: str) -> tuple[Wish, bytes]:
    """The same for a detail. Where it has the same idea, that is in the same place."""
    heard, reviewed = booking.draft.details.get(name), booking.draft.reviewed
    if not heard:
        is_missing = any(name in need for need in booking.missing)
        return "", _SLOT.pack(0, 0, 0, 0, 0, name in booking.values, 0, 0, 0, 0, 0, is_missing, 0)
    best, (first, second, *_) = next(iter(heard)), (*heard.values(), 0.0)
    # A review would read this value back.
    value, total = booking.values.get(name, ""), sum(heard.values())
    return best, _SLOT.pack(
        first, second, total, sureness(first), best == DONTCARE, value == best, 0, 0, 0,
        max(total - heard.get(value, 0.0), 0.0) ** 0.5, 0, 0,
        reviewed is not None and reviewed.details.get(name) == value,
    )  # fmt: skip


def _of_record(view: View, name: str, best: Wish, was_just_said: bool, advised: int) -> bytes:
    """What kind of slot it is, what was asked about it, and how its values have fared."""
    domain, history = view.domain, view.history
    slot, asks = domain.all_slots[name], history.asked.get(name, 0)
    hearing = view.subtask.hearings.get(name, NOTHING_HEARD)
    text = best if isinstance(best, str) else wish_text(best)
    suggestion = view.suggested.get(name) if slot.suggest or view.state.known else None
    return _record(
        len(slot.values), advised, asks, hearing.times, hearing.failures,
        history.confirmed[name].count(text) if name in history.confirmed else 0,
        hearing.agreeing if hearing.answer == text else 0,
        name in domain.details, slot.is_ordered, slot.required, was_just_said,
        hearing.latest == text, hearing.is_said_back, text in hearing.denied,
        bool(view.state.echo and (asks or hearing.failures) and keeps_failing(view, name)),
        bool(suggestion and proposes(view, name)), suggestion == text, name in history.answered,
    )  # fmt: skip


@tabulated
def _record(values: int, advised: int, *counts_and_flags: int) -> Sequence[float]:
    counts, flags = counts_and_flags[:5], counts_and_flags[5:]
    return (
        log_scale(values), 2 / max(values, 2), counts[0] > 0,
        *[advised == kind for kind in range(len(SLOT_KINDS))],
        *[2 * count_scale(count) for count in counts], *flags,
    )  # fmt: skip


def _of_subtask(view: View, advised: int) -> bytes:
    state, subtask, belief, history = view.state, view.subtask, view.belief, view.history
    line, said, booking, draft = state.line, belief.discourse, view.booking, subtask.draft
    chances = _SUBTASK.pack(
        said.get("thankyou", 0.0) + said.get("ack", 0.0),
        said.get("affirm", 0.0),
        said.get("negate", 0.0),
        said.get("bye", 0.0),
        belief.method.get(BY_ALTERNATIVES, 0.0),
        max(belief.requested.values()) if belief.requested else 0.0,
        max(belief.prefer.values()) if belief.prefer else 0.0,
        belief.best(NAME)[1] if NAME in belief.slots else 0.0,
        subtask.strength if subtask.moved_at == state.turns else 0.0,
        draft.wanted if draft else 0.0,
        log_scale(view.matches.bit_count()),
        count_scale(line.failures),
        count_scale(line.repeats),
        line.failures / (line.checks + 2),
        line.surprise / (1 + abs(line.surprise)),
        4 * line.modesty,
        4 * line.missed / (state.turns + 2),
    )
    situation = _situation(
        advised, history.last_act.type, bool(state.echo), state.stuck, state.idle
    ) + _effort(history.turns, history.total_repeats, len(history.offered), len(subtask.shifts))
    search = _search(
        len(view.wishes), len(view.accepted), len(view.domain.search_slots),
        not view.matches, view.mode == BY_NAME, view.mode == BY_ALTERNATIVES,
        bool(history.last_name), view.offer_stands, subtask.method_inferred,
        bool(view.domain.transactions), len(state.subtasks) > 1,
    )  # fmt: skip
    if booking is None:
        return chances + situation + search + _NO_BOOKING
    draft = booking.draft
    needs = len(booking.missing), len(booking.values), draft.reviews
    return chances + situation + search + _booking(*needs, bool(draft.previous or draft.setback))


@tabulated
def _situation(advised: int, last: str, echoes: bool, stuck: int, idle: int) -> Sequence[float]:
    """The last three say how near the dialogue is to being handed off."""
    return (
        *[advised == place for place in range(len(_KINDS))],
        *[last == kind for kind in _LAST_ACTS],
        echoes, stuck / 2, idle > 0, count_scale(idle),
    )  # fmt: skip


@tabulated
def _effort(turns: int, repeats: int, offered: int, shifts: int) -> Sequence[float]:
    return min(turns, 25) / 12, turns < 2, *map(count_scale, (repeats, offered, shifts))


@tabulated
def _search(wishes: int, accepted: int, slots: int, *flags: bool) -> Sequence[float]:
    counts = min(wishes, 6) / 3, wishes > 2, min(accepted, 8) / 4, min(slots, 15) / 10
    return *counts, min(slots - accepted, 10) / 5, *flags


@tabulated
def _booking(missing: int, values: int, reviews: int, is_a_retry: bool) -> Sequence[float]:
    return True, *map(count_scale, (missing, values, reviews)), is_a_retry


_NO_BOOKING = zeros(5)
