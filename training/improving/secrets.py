"""What only the simulator knows of a dialogue, as further features for the critic.

No policy sees them. They serve to judge a choice, as the reward does.
"""

from struct import Struct

from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.respond.grounding import probed_slots
from nextact.dialogue.state.ledger import CANCEL, CHANGE, MAKE
from nextact.dialogue.state.view import View
from nextact.models.advised_features import shown_slots
from nextact.models.scales import count_scale
from nextact.simulator.details import same_value
from nextact.simulator.episode import Episode
from nextact.simulator.judge.verdicts import verdict_on
from nextact.simulator.user.truth import Truth, truth_of

_SAID = ("inform", "negate", "deny", "affirm", "request", "confirm", "reqalts", "bye")
_SLOT, _SEARCH, _BOOKING = Struct("10f"), Struct(f"{25 + len(_SAID)}f"), Struct("12f")
_CALL, _NO_SLOT = Struct("14f"), bytes(_SLOT.size)
SLOT_SECRETS, SUBTASK_SECRETS = _SLOT.size // 4, (_CALL.size + _SEARCH.size + _BOOKING.size) // 4


def secrets_of(episode: Episode, view: View) -> tuple[bytes, bytes]:
    """For each slot that the policy is shown, and for the subtask. Most are zero unless it is the
    one that the user is pursuing."""
    truth, slots, own = truth_of(episode), dict[str, bytes](), b""
    if truth.subtask == view.domain.name:
        (wishes, search), (details, booking) = _of_search(truth, view), _of_booking(truth, view)
        slots, own = wishes | details, search + booking
    shown = b"".join([slots.get(slot, _NO_SLOT) for slot in shown_slots(view)]) or _NO_SLOT
    return shown, (_of_call(episode, truth) + own).ljust(4 * SUBTASK_SECRETS, b"\0")


def _of_call(episode: Episode, truth: Truth) -> bytes:
    """What the rest of the call will cost, whatever is chosen now, and who is calling."""
    goal, manner = episode.caller.current.goal, episode.caller.person.temperament
    others = [each for each in episode.goals if each is not goal]
    waiting = [each for each in others if not each.is_settled]
    has_failed = any(each.is_settled and verdict_on(each).faults for each in others)
    return _CALL.pack(
        len(waiting),
        sum([len(each.wanted) + len(each.planned) for each in waiting]),
        has_failed or goal.gave_up,
        min(sum([each.wrong_calls for each in episode.goals]), 2),
        episode.said[0][0].type == "bye" if episode.said else False,
        min(truth.turns_left, 40) / 20,
        count_scale(max(goal.patience - goal.patience_lost, 0)),
        3 * episode.error_rate,
        manner.volunteer,
        2 * manner.overlook_in_review,
        manner.overlook_in_echo,
        manner.tire,
        2 * manner.quit,
        manner.makes_sure,
    )


def _of_search(truth: Truth, view: View) -> tuple[dict[str, bytes], bytes]:
    """The user's goal beside what is believed of it."""
    catalogue, row, last_row = view.domain.catalogue, view.row_to_offer(), view.last_row
    slots, missing, wrong = {}, 0, 0
    for slot in view.domain.search_slots:
        wanted, heard = truth.wishes.get(slot), view.belief.slots.get(slot)
        if wanted is None and not heard:
            continue
        wish, taken = wanted or DONTCARE, view.accepted.get(slot, DONTCARE)
        is_missing, is_wrong = wish not in (DONTCARE, taken), taken not in (DONTCARE, wish)
        missing, wrong = missing + is_missing, wrong + is_wrong
        slots[slot] = _SLOT.pack(
            wanted is not None,
            wish != DONTCARE,
            is_missing,
            is_wrong,
            is_wrong and not is_missing,
            view.belief.best(slot)[0] == wish,
            heard.get(wish, 0.0) if heard else 0.0,
            row is not None and not catalogue.row_has(row, slot, wish),
            slot in truth.pending,
            slot in truth.open_requests,
        )  # fmt: skip
    good, requested = _rows_wanted(truth, view), view.requested
    has_venue = truth.venue is not None and truth.venue not in truth.rejected
    last_is_good = last_row is not None and bool(good >> last_row & 1)
    fresh = view.fresh_match() if view.subtask.wants_alternative else None
    flaws, unsaid_flaws = _flaws(truth, view, row if fresh is None else fresh)
    return slots, _SEARCH.pack(
        True,
        count_scale(missing),
        missing > 0,
        count_scale(wrong),
        wrong > 0,
        not good,
        row is not None and bool(good >> row & 1),
        fresh is not None and bool(good >> fresh & 1),
        unsaid_flaws > 0,
        count_scale(unsaid_flaws),
        flaws > unsaid_flaws,
        last_is_good,
        has_venue,
        has_venue and last_is_good and truth.venue == view.history.last_name,
        view.history.last_name in truth.rejected,
        count_scale(len(truth.open_requests)),
        any(slot in truth.open_requests for slot in requested),
        count_scale(len(truth.pending)),
        truth.preference != view.order,
        count_scale(truth.patience_lost),
        truth.is_decided,
        max(1 - truth.turns_left / 15, 0),
        NAME in truth.wishes,
        truth.is_varied,
        count_scale(sum([wish != DONTCARE for wish in truth.wishes.values()])),
        *[truth.said == kind for kind in _SAID],
    )


def _flaws(truth: Truth, view: View, row: int | None) -> tuple[int, int]:
    """The wishes that the row misses, and those of them that its offer would be silent about."""
    if row is None:
        return 0, 0
    has, wishes = view.domain.catalogue.row_has, truth.wishes
    missed = {s for s in view.domain.search_slots if not has(row, s, wishes.get(s, DONTCARE))}
    return len(missed), len(missed.difference(probed_slots(view, row))) if missed else 0


def _rows_wanted(truth: Truth, view: View) -> int:
    catalogue = view.domain.catalogue
    if NAME in truth.wishes:
        return sum([1 << row for row in catalogue.named(str(truth.wishes[NAME]))])
    return catalogue.matching(truth.wishes)


def _of_booking(truth: Truth, view: View) -> tuple[dict[str, bytes], bytes]:
    if truth.booking is None:
        return {}, b""
    intent, details, wrong_calls, is_resigned, plans = truth.booking
    booking, draft = view.booking, view.subtask.draft
    slots, missing, wrong = {}, 0, 0
    values, heard = (booking.values, booking.draft.details) if booking else ({}, {})
    for slot, detail in view.domain.details.items() if booking else ():
        wanted, held = details.get(slot, detail.default), values.get(slot, detail.default)
        differs = not same_value(detail, wanted, held)
        is_missing, is_wrong = differs and wanted is not None, differs and held is not None
        missing, wrong = missing + is_missing, wrong + is_wrong
        slots[slot] = _SLOT.pack(
            slot in details,
            wanted != detail.default,
            is_missing,
            is_wrong,
            is_wrong and not is_missing,
            wanted is not None and next(iter(heard.get(slot, ())), None) == wanted,
            heard.get(slot, {}).get(wanted or "", 0.0),
            differs,
            slot in truth.pending,
            wanted is not None and view.suggested.get(slot) == wanted,
        )  # fmt: skip
    row = booking.row if booking else None
    return slots, _BOOKING.pack(
        True,
        *[intent == kind for kind in (MAKE, CHANGE, CANCEL)],
        draft is not None and draft.is_live and draft.kind != intent,
        count_scale(missing),
        count_scale(wrong),
        missing + wrong > 0,
        row is not None and view.domain.catalogue.rows[row][NAME] != truth.venue,
        min(wrong_calls, 2),
        is_resigned,
        count_scale(plans),
    )
