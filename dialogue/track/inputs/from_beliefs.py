"""Evidence from whole beliefs, which a frontend posts when it tracks the dialogue itself.

It posts all that it knows on every turn, so only what has changed since the last is news.
"""

from collections.abc import Iterator, Mapping
from datetime import date
from typing import Any

from nextact.dialogue.state.acts import NAMING_TYPES, Item
from nextact.dialogue.state.belief import (
    BY_ALTERNATIVES,
    LIKELY,
    NO_BELIEF,
    RESTART,
    Belief,
    Distribution,
    Wishes,
    likely,
    ranked,
)
from nextact.dialogue.state.conditions import wishes_in
from nextact.dialogue.state.inputs import Tracked
from nextact.dialogue.state.ledger import CANCEL, CHANGE
from nextact.dialogue.state.memory import NO_HISTORY, Subtask, prompt_of
from nextact.dialogue.state.record import Understood
from nextact.dialogue.track.belief.changes import infer_method, new_content, new_manner
from nextact.dialogue.track.belief.verdicts import without_denied
from nextact.dialogue.track.context import join, override_offers, start_over
from nextact.dialogue.track.desk.asides import without_asides
from nextact.dialogue.track.evidence import MIN_EVIDENCE, Evidence, add_to
from nextact.dialogue.track.inputs.from_booking_acts import BookingActs
from nextact.dialogue.track.inputs.guesses import not_on_offer
from nextact.dialogue.track.inputs.posted import NOTHING_POSTED, PostedBelief, read_beliefs


def evidence_from_tracker(turn: Understood, tracked: Tracked) -> Iterator[Evidence]:
    """From a neural tracker, which is a reader that gives one domain's whole belief."""
    name, state = tracked.subtask, turn.state
    join(state, name)
    subtask = state.subtasks[name]
    subtask.memory = tracked.memory
    if tracked.starts_afresh:
        subtask.history = NO_HISTORY
    evidence = Evidence.answering(prompt_of(state, name), turn.domains[name])
    evidence.posted, evidence.strength = tracked.belief, 1.0
    yield evidence


def evidence_from_beliefs(turn: Understood, sent: Mapping[str, Any]) -> Iterator[Evidence]:
    """For every subtask. Of one that is left out, nothing is known."""
    state = turn.state
    posted = read_beliefs(
        sent, state, turn.domains, turn.given.skip_unknown, turn.warnings, turn.today
    )
    for name in sorted(posted.keys() - state.subtasks.keys()):
        if posted[name].belief != NO_BELIEF:
            turn.warnings.skip(not_on_offer(name), domain=name)
    posted = {name: posted.get(name, NOTHING_POSTED) for name in state.subtasks}
    restarting = [name for name, own in posted.items() if own.belief.wants(RESTART)]
    if any(not state.subtasks[name].belief.wants(RESTART) for name in restarting):
        start_over(state, keep_beliefs=True)
    for name, own in posted.items():
        if own.offers is not None:
            state.subtasks[name].history = override_offers(state.subtasks[name].history, own.offers)
    found = {name: _news(turn, name, own.belief) for name, own in posted.items()}
    is_bare = all(evidence.strength < MIN_EVIDENCE for evidence in found.values())
    moved = _weigh_manner(turn, found, is_bare)
    for name, evidence in found.items():
        subtask, own = state.subtasks[name], posted[name]
        if own.asides:
            without_asides(evidence, own.asides)
        _add_verdicts(evidence, subtask, is_bare)
        is_unmoved = is_bare and moved <= {name} and not evidence.has_aside
        _add_method(evidence, subtask, own, is_unmoved)
        evidence.unresolved = own.unresolved
        yield evidence
    active = [name for name, own in posted.items() if own.active > LIKELY]
    turn.named_active = active[0] if len(active) == 1 else None


def _news(turn: Understood, name: str, new: Belief) -> Evidence:
    """What is new in this belief. The largest new wish, detail or question sets its strength."""
    subtask, domain = turn.state.subtasks[name], turn.domains[name]
    evidence = Evidence.answering(prompt_of(turn.state, name), domain)
    if subtask.verdicts.denied:
        new = without_denied(subtask, new, evidence.prompt)
    asks_of_booking = not new.requested.keys().isdisjoint(domain.booking_slots)
    speaks_of_booking = (
        new.details or new.transaction or CHANGE in new.method or CANCEL in new.method
    )
    is_booking = subtask.draft or subtask.dealt_with or turn.state.inquiries
    if is_booking or speaks_of_booking or asks_of_booking:
        new = _take_booking(evidence, subtask, new, turn.today)
        evidence.strength = evidence.booking_strength
    evidence.posted = new
    evidence.strength = max(evidence.strength, new_content(subtask.belief, new))
    return evidence


def _weigh_manner(turn: Understood, found: Mapping[str, Evidence], is_bare: bool) -> set[str]:
    """Note where the manner, which is `method` and `discourse`, is new. Returns those it moved.

    Some trackers copy one method or discourse onto every domain. So those move a subtask only when
    no slot or question did, and then only if they single it out or it is running.
    """
    subtasks = turn.state.subtasks
    manner = {n: new_manner(subtasks[n].belief, e.posted or NO_BELIEF) for n, e in found.items()}
    changed = [name for name, size in manner.items() if size >= MIN_EVIDENCE]
    moved = {name for name in changed if len(changed) == 1 or name == turn.state.running}
    for name, evidence in found.items():
        evidence.has_new_manner = name in changed
        if is_bare:
            evidence.strength = manner[name] if name in moved else 0.0
    return moved


def _add_verdicts(evidence: Evidence, subtask: Subtask, is_bare: bool) -> None:
    """A yes or a no to the last reply. `is_bare` means that no wish or question came with it."""
    belief, (kind, items) = evidence.posted or NO_BELIEF, evidence.search_prompt
    if kind == "confirm" and belief.says("affirm"):
        evidence.affirmed = tuple(item.slot for item in items)
    if not is_bare:
        return
    evidence.bare_no = no = belief.discourse.get("negate", 0.0)
    other = belief.method.get(BY_ALTERNATIVES, 0.0)
    # Some trackers keep their method from turn to turn, and then it refuses nothing.
    if other and (kind == "offer" or not subtask.belief.wants(BY_ALTERNATIVES)):
        evidence.bare_other = 0.0 if belief.is_content else other
    if kind == "confirm" and no > LIKELY:
        evidence.denied |= {slot: {wish: no} for slot, wish in wishes_in(items).items()}


def _add_method(evidence: Evidence, subtask: Subtask, own: PostedBelief, is_unmoved: bool) -> None:
    """A frontend need not send a `method`. It is then inferred from what has changed."""
    belief = evidence.posted or NO_BELIEF
    subtask.method_inferred = not own.has_method and belief != NO_BELIEF
    if subtask.method_inferred:
        ignores_rows = is_unmoved and evidence.search_prompt.type in ("offer", "list")
        method = infer_method(subtask.belief, belief, bool(subtask.history.last_name), ignores_rows)
        evidence.posted = belief.replace(method={method: 1.0})
    says_so = own.has_method and belief.wants(BY_ALTERNATIVES)
    evidence.asks_for_rows = evidence.has_new_manner or says_so or belief.says("negate")


def _take_booking(evidence: Evidence, subtask: Subtask, new: Belief, today: date | None) -> Belief:
    """Add what is new about the booking. Returns what is left of the belief for the search."""
    old, domain = subtask.belief, evidence.domain
    booking = BookingActs(evidence, subtask.draft, today)
    _restate_details(evidence, booking, subtask, new)
    evidence.begins = _risen(old.transaction or {}, new.transaction or {})
    methods = _risen(old.method, new.method)
    if new.says("affirm"):
        methods.pop(booking.reviewed.kind if booking.reviewed else "", None)
        if evidence.prompt.type in NAMING_TYPES and not (subtask.dealt_with or subtask.draft):
            # A `transaction` that was never taken back has no other way to begin again.
            evidence.begins = {
                t: p for t, p in (new.transaction or {}).items() if t in domain.transactions
            }
    for name in [name for name in evidence.begins if name in domain.lookups]:
        evidence.lookups[name], evidence.has_aside = evidence.begins.pop(name), True
    evidence.change, evidence.cancel = methods.get(CHANGE, 0.0), methods.get(CANCEL, 0.0)
    if evidence.wants_a_change:
        changed = (slot for slot in new.slots if new.leading(slot) not in ("", old.leading(slot)))
        evidence.changed_wishes = tuple(changed)
    evidence.asked = {slot: p for slot, p in new.requested.items() if slot not in domain.slots}
    left = new.replace(requested={s: p for s, p in new.requested.items() if s in domain.slots})
    if not evidence.answers_booking:
        return left
    yes, no = new.discourse.get("affirm", 0.0), new.discourse.get("negate", 0.0)
    if not (evidence.invalid or evidence.wants_a_change or evidence.wants_to_cancel):
        evidence.yes = yes
    if no and not evidence.states_a_detail and new.slots == old.slots:
        booking.add_no(no)
    implied, sure = (
        (booking.chosen(new.choice, 1.0), 1.0) if new.choice else (booking.proposed(), yes)
    )
    if sure:
        evidence.told = {s: {v: sure} for s, v in implied.items() if s not in evidence.restated}
    return left.replace(choice=None)


def _restate_details(
    evidence: Evidence, booking: BookingActs, subtask: Subtask, new: Belief
) -> None:
    """Pass on the details that have changed since the last belief, or that answer a question."""
    before, now, draft = subtask.belief.details or {}, new.details or {}, subtask.draft
    asking = evidence.prompt.items if evidence.prompt.type == "request" else ()
    for slot in [slot for slot in evidence.domain.details if slot in before or slot in now]:
        was, values = before.get(slot, {}), now.get(slot, {})
        moves = [values.get(v, 0.0) - was.get(v, 0.0) for v in was.keys() | values.keys()]
        is_the_answer = Item(slot) in asking and not (draft and draft.best(slot)[0])
        # A tracker may come round to another value in steps that are each too small to count.
        is_new = is_the_answer or likely(values) not in ([], likely(was))
        if is_new or max(map(abs, moves)) >= MIN_EVIDENCE:
            own: Wishes = {}
            for text, probability in values.items():
                if value := booking.value_of(slot, text, probability):
                    add_to(own, value, probability)
            evidence.restated[slot] = ranked(own)
        if is_new or max(moves) >= MIN_EVIDENCE:
            evidence.states_a_detail = max(evidence.states_a_detail, sum(values.values()))


def _risen(old: Distribution, new: Distribution) -> Distribution:
    return {key: p for key, p in new.items() if p - old.get(key, 0.0) >= MIN_EVIDENCE}
