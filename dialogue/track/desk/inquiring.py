"""Whether the user's words open an inquiry, carry one on, or end it.

An inquiry is a find ("cancel my appointment") or a lookup ("is my prescription ready?"). `keys.py`
gathers what to ask the backend by, and `picking.py` goes on with the bookings that it found.
"""

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.spelling import fold
from nextact.dialogue.domain.wishes import Wish
from nextact.dialogue.state.belief import LIKELY, likely
from nextact.dialogue.state.draft import Draft, is_an_introduction
from nextact.dialogue.state.inquiries import MAX_FRUITLESS, STATUS, Inquiry
from nextact.dialogue.state.ledger import CANCEL, CHANGE, DONE, LOOKUP, MAKE
from nextact.dialogue.state.memory import Subtask, notice
from nextact.dialogue.state.record import Understood
from nextact.dialogue.track.desk.keys import (
    digest,
    keys_alone,
    likely_details,
    take_out,
    tidy_answer_to_read_back,
    turns_away,
    with_details,
    with_known_keys,
    with_read_back,
)
from nextact.dialogue.track.desk.picking import (
    close_inquiry,
    drop_inquiry,
    keep_inquiry,
    take_up_booking,
    tell_bookings,
)
from nextact.dialogue.track.evidence import Evidence


def take_inquiry(turn: Understood, evidence: Evidence) -> None:
    """What belongs to a find or a lookup is taken out of the evidence, so no draft sees it."""
    state, domain = turn.state, evidence.domain
    earlier = next((i for i in reversed(state.inquiries) if i.domain == domain.name), None)
    if earlier and evidence.prompt.type == "confirm" and evidence.answers_booking:
        tidy_answer_to_read_back(evidence)
    opened = _lookup(turn, evidence) or _find(turn, evidence, earlier)
    if (inquiry := opened or earlier) is None:
        take_out(evidence, keys_alone(evidence), is_answer=False)
        return
    is_about_a_draft = evidence.wants_to_begin and inquiry.purpose != MAKE
    gives_up = evidence.wants_to_cancel and inquiry.purpose == LOOKUP
    if not opened and (is_about_a_draft or gives_up or (inquiry.options and evidence.no > LIKELY)):
        evidence.cancel = evidence.no = 0.0
        close_inquiry(turn, inquiry)
        return
    if inquiry.purpose == MAKE:
        _take_read_back(turn, inquiry, evidence)
        return
    is_picking = bool(earlier and earlier.options)
    if is_picking and inquiry.purpose != LOOKUP and not evidence.wants_a_change:
        # "The one at half past two" says which booking, and not what to change.
        evidence.described = {s: evidence.stated_details[s] for s in likely_details(evidence)}
        take_out(evidence, {*evidence.stated_details}, is_answer=False)
    has_turned_away = (
        not opened and inquiry.name and turns_away(evidence, inquiry.key_names(domain))
    )
    updated = with_details(turn, inquiry, evidence, is_new=opened is not None)
    is_in_passing = inquiry.purpose == STATUS and _may_mean_own_booking(state.subtasks[domain.name])
    if (has_turned_away or is_in_passing) and updated.keys_to_use(domain) is None:
        # "No, I only want a Tuesday": the user meant no earlier booking.
        close_inquiry(turn, inquiry)
        return
    if is_in_passing and opened and evidence.status > LIKELY and not state.ledger.bookings:
        turn.notices += (notice(domain.name, "nothing_booked_now"),)
    if inquiry.purpose != LOOKUP:
        updated = _with_wishes(updated, evidence, is_picking)
        evidence.change = evidence.cancel = evidence.cancel_all = 0.0
        evidence.asked = {slot: p for slot, p in evidence.asked.items() if slot in domain.slots}
    keep_inquiry(turn, updated)
    turn.changed |= updated != earlier
    if updated.options:
        take_up_booking(turn, updated, evidence if is_picking else None)


def _may_mean_own_booking(subtask: Subtask) -> bool:
    """Whether "did you book it?" may mean a booking that this dialogue has begun."""
    return subtask.dealt_with or subtask.has_live_draft


def _has_just_cancelled(turn: Understood, domain: Domain) -> bool:
    calls = [call for call in turn.state.ledger.calls.values() if call.terms.domain == domain.name]
    return bool(calls) and (calls[-1].terms.kind, calls[-1].status) == (CANCEL, DONE)


def _take_read_back(turn: Understood, inquiry: Inquiry, evidence: Evidence) -> None:
    """The keys of a find before a new booking are the draft's, which sees the answer too."""
    objections = (evidence.objection(key, inquiry.best(key)[0]) for key in inquiry.keys)
    if evidence.wants_to_cancel or max(objections, default=0.0) > LIKELY:
        drop_inquiry(turn, inquiry)
        return
    updated = with_read_back(inquiry, evidence)
    keep_inquiry(turn, updated)
    turn.changed |= updated != inquiry


def look_before_booking(turn: Understood, domain: Domain) -> None:
    """A caller whose keys are known may have a booking already, and mean to move that one."""
    state, draft = turn.state, turn.state.subtasks[domain.name].draft
    if not (
        draft and draft.is_live and draft.kind == MAKE and draft.transaction in domain.findable
    ):
        return
    if state.inquiries or state.call or turn.agreed or state.ledger.latest_in(domain.name):
        return
    inquiry = with_known_keys(turn, Inquiry(domain.name, MAKE, draft.transaction, reads_back=False))
    keys = {key: inquiry.best(key)[0] for key in inquiry.keys_to_use(domain) or ()}
    # The limit keeps this from being a way to try one key after another.
    is_untried = digest(keys) not in state.looked_for and len(state.looked_for) < 2 * MAX_FRUITLESS
    if all(keys.values()) and is_untried:
        state.inquiries = (inquiry,)


def _lookup(turn: Understood, evidence: Evidence) -> Inquiry | None:
    """The lookup that the user asks for: by its name, or by giving a key that only it needs."""
    domain, names = evidence.domain, likely(evidence.lookups)
    if not (names or turn.state.inquiries) and (unused := keys_alone(evidence)):
        keys = {key for name in domain.findable for key in domain.transactions[name].keys}
        needing = [n for n, own in domain.lookups.items() if any(unused & {*k} for k in own.needs)]
        names = needing if len(needing) == 1 and not unused & keys else []
    return with_known_keys(turn, Inquiry(domain.name, LOOKUP, names[0])) if names else None


def _find(turn: Understood, evidence: Evidence, earlier: Inquiry | None) -> Inquiry | None:
    """The find for a wish to change, cancel or hear of a booking that is not the draft in hand."""
    state, domain = turn.state, evidence.domain
    subtask = state.subtasks[domain.name]
    draft = subtask.draft if subtask.has_live_draft else None
    if draft and draft.kind == CANCEL and evidence.wants_to_cancel and turns_away(evidence, set()):
        # "No, cancel the other one."
        draft = None if len(_booking_ids(turn, domain)) > 1 and domain.findable else draft
    is_introduced = _has_only_said_who(subtask.draft, evidence)
    draft = None if is_introduced else draft
    # A domain with no rows begins its draft unasked.
    is_busy = bool(draft and (draft.details or draft.reviews or domain.has_catalogue))
    is_free = not (is_busy or state.ledger.pending)
    booked = (
        ()
        if is_free and not earlier and _has_a_new_key(turn, evidence)
        else _booking_ids(turn, domain)
    )
    may_find = bool(is_free and domain.findable and not booked)
    is_bare_status = evidence.status > LIKELY and not (earlier or likely_details(evidence))
    if is_bare_status and may_find and _has_just_cancelled(turn, domain):
        turn.notices, turn.digressed = (*turn.notices, notice(domain.name, "cancelled")), True
        return None
    if evidence.status > LIKELY and not may_find:
        # Until its review, a draft has not yet led to a look for earlier bookings.
        is_unsought = draft and not (draft.reviews or booked or earlier or state.ledger.pending)
        if is_unsought and domain.findable:
            return with_known_keys(turn, Inquiry(domain.name, STATUS, domain.findable[0]))
        tell_bookings(turn, domain.name)
    # In mid-search, "make it Tuesday instead" corrects the search.
    stated = _stated_wishes(domain, evidence).items()
    is_news = any(subtask.belief.leading(slot) != wish for slot, wish in stated)
    corrects = (
        evidence.changed_wishes and is_news and subtask.belief.slots and not (booked or earlier)
    )
    purpose = _purpose(evidence, may_find, is_opening=not (earlier or subtask.belief.slots))
    if (
        not purpose
        or (purpose == CHANGE and corrects)
        or not (domain.findable or (domain.is_live and booked))
    ):
        return None
    is_for_all = evidence.cancel_all > LIKELY
    if earlier and earlier.purpose not in (LOOKUP, MAKE):
        return earlier.replace(purpose=purpose, is_for_all=is_for_all)
    inquiry = Inquiry(domain.name, purpose, "", options=booked, is_for_all=is_for_all)
    if draft and draft.may_change and booked and not is_for_all:
        subtask.draft = None
        wishes = {s: w for s in domain.search_slots if (w := subtask.belief.leading(s))}
        return inquiry.replace(changes=draft.details, wishes=wishes if purpose == CHANGE else {})
    if not is_free or (is_for_all and booked):
        return None
    if not is_introduced:
        subtask.draft = None
    if not booked:
        inquiry = with_known_keys(turn, inquiry.replace(name=domain.findable[0]))
    subtask.draft = None
    return inquiry


def _has_only_said_who(draft: Draft | None, evidence: Evidence) -> bool:
    """Whether a find may take the draft's details as its keys. "Change the name" corrects them."""
    if not (draft and (evidence.change or evidence.cancel or evidence.status)):
        return False
    stated = evidence.stated_details
    corrects = evidence.wants_a_change and any(
        name == evidence.to_change or (name in stated and stated[name] != draft.best(name)[0])
        for name in draft.details
    )
    return not corrects and is_an_introduction(draft, evidence.domain, evidence.prompt)


def _purpose(evidence: Evidence, may_find: bool, is_opening: bool) -> str | None:
    if evidence.wants_to_cancel:
        return CANCEL
    if evidence.wants_a_change and not evidence.wants_to_begin:
        return CHANGE
    hints = is_opening and (likely(evidence.asked_of_booking) or keys_alone(evidence))
    return STATUS if may_find and (evidence.status > LIKELY or hints) else None


def _booking_ids(turn: Understood, domain: Domain) -> tuple[str, ...]:
    return tuple(call.id for call in turn.state.ledger.bookings if call.terms.domain == domain.name)


def _has_a_new_key(turn: Understood, evidence: Evidence) -> bool:
    """Such as a reference that is not that of any booking which the session knows."""
    keys = {key: evidence.stated_details[key] for key in keys_alone(evidence)}
    facts = {fold(fact) for call in turn.state.ledger.bookings for fact in call.facts.values()}
    is_new = digest(keys) not in turn.state.looked_for and facts.isdisjoint(
        map(fold, keys.values())
    )
    return bool(keys and evidence.domain.findable) and is_new


def _with_wishes(inquiry: Inquiry, evidence: Evidence, is_picking: bool) -> Inquiry:
    """Only the wishes that say where to move a booking go on to the search."""
    stated = _stated_wishes(evidence.domain, evidence)
    if is_picking or inquiry.purpose != CHANGE:
        evidence.described = {**(evidence.described or {}), **stated}
        evidence.told = {slot: own for slot, own in evidence.told.items() if slot not in stated}
    if is_picking:
        return inquiry
    moved = dict.fromkeys((*evidence.changed_wishes, *[o.slot for o in evidence.prefer if o]), "")
    return inquiry.replace(wishes={**moved, **inquiry.wishes, **stated})


def _stated_wishes(domain: Domain, evidence: Evidence) -> dict[str, Wish]:
    told = ((slot, likely(own)) for slot, own in evidence.told.items() if slot in domain.slots)
    return {slot: wishes[0] for slot, wishes in told if wishes}
