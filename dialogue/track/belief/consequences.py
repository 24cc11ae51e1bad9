"""What follows from a subtask's new belief: that it has moved or closed, and what is asked."""

from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.state.belief import (
    BY_ALTERNATIVES,
    BY_CONSTRAINTS,
    BY_NAME,
    FINISHED,
    LIKELY,
    LIST,
    Belief,
    likely,
)
from nextact.dialogue.state.memory import Subtask
from nextact.dialogue.state.record import Understood
from nextact.dialogue.state.view import SURE
from nextact.dialogue.track.belief.changes import is_progress, new_content, shifts
from nextact.dialogue.track.belief.verdicts import withdraw_refusal
from nextact.dialogue.track.evidence import MIN_EVIDENCE, Evidence


def adopt_belief(turn: Understood, subtask: Subtask, belief: Belief, evidence: Evidence) -> None:
    old, name = subtask.belief, evidence.domain.name
    if subtask.pending.gone_row:
        # Those questions were about a row that has left the catalogue.
        belief = belief.replace(requested={})
    if evidence.answers_booking and is_booking_by_name(subtask) and not _has_new_wish(old, belief):
        belief = _still_by_name(belief)
    subtask.belief, subtask.shifts = belief, shifts(old, belief)
    if subtask.dealt_with and (belief.order != old.order or _has_new_wish(old, belief)):
        subtask.dealt_with = False
    if subtask.dealt_with and evidence.prompt.type in ("cancelled", "reqmore"):
        # Whoever says their wishes again after a draft was dropped is still looking.
        is_booked = turn.state.ledger.latest_in(name) is not None
        says_wishes = any(likely(evidence.told.get(s, {})) for s in evidence.domain.search_slots)
        subtask.dealt_with &= is_booked or not says_wishes
    turn.changed = turn.changed or is_progress(
        old, belief, subtask.shifts, subtask.history.answered
    )
    turn.asked_for_rows |= evidence.asks_for_rows
    if evidence.strength >= MIN_EVIDENCE:
        subtask.moved_at, subtask.closed = turn.state.turns, False
        subtask.strength = evidence.strength
    elif not evidence.has_new_manner and name != turn.state.running:
        # This subtask got no new input, so a yes, a no or a goodbye in its belief is left over.
        return
    for kind, probability in belief.discourse.items():
        turn.discourse[kind] = max(probability, turn.discourse.get(kind, 0.0))
    prompt = evidence.search_prompt.type
    if BY_ALTERNATIVES in belief.method or subtask.former_name:
        _follow_name_and_alternatives(subtask)
    if belief.prefer:
        _note_new_ranking(subtask, old)
    if belief.choice is not None or LIST in belief.method or prompt == "list":
        _note_list_or_choice(turn, subtask, old, evidence)
    if belief.wants(FINISHED) or (prompt == "reqmore" and _declines(turn, old, belief)):
        subtask.closed = True
        turn.just_closed.append(name)


def is_booking_by_name(subtask: Subtask) -> bool:
    """Whether the row being booked is one that the user named, whatever their other wishes."""
    belief, draft = subtask.belief, subtask.draft
    return bool(draft and draft.is_live and belief.mode == BY_NAME and belief.best(NAME)[1] >= SURE)


def _has_new_wish(old: Belief, new: Belief) -> bool:
    moved = (slot for slot in new.slots if slot != NAME)
    return any(new.leading(slot) not in ("", DONTCARE, old.leading(slot)) for slot in moved)


def _still_by_name(belief: Belief) -> Belief:
    """Whoever answers a booking's questions still means the row that they named."""
    if not belief.wants(BY_CONSTRAINTS):
        return belief
    others = {method: p for method, p in belief.method.items() if method != BY_CONSTRAINTS}
    return belief.replace(method=others | {BY_NAME: 1.0})


def _declines(turn: Understood, old: Belief, new: Belief) -> bool:
    """Whether it is a no to "anything else?". "No, Thai food" is a correction."""
    # A session that was started again is sent all that was known, and none of that is new.
    return new.says("negate") and (turn.state.turns == 0 or new_content(old, new) <= LIKELY)


def _follow_name_and_alternatives(subtask: Subtask) -> None:
    """Asking for another row leaves the name that the user gave behind, until they give another."""
    belief = subtask.belief
    if belief.mode == BY_ALTERNATIVES:
        subtask.former_name = belief.name
        subtask.wants_alternative = subtask.wants_alternative or not belief.is_thanks
    elif belief.name != subtask.former_name:
        subtask.former_name = ""


def _note_new_ranking(subtask: Subtask, old: Belief) -> None:
    """Under a preference, new wishes may make another row the best."""
    belief = subtask.belief
    if order := belief.order:
        moved = any(belief.leading(slot) != old.leading(slot) for slot in subtask.shifts)
        if moved or order != old.order or belief.slots.keys() != old.slots.keys():
            subtask.pending = subtask.pending.replace(best_row=True)


def _note_list_or_choice(
    turn: Understood, subtask: Subtask, old: Belief, evidence: Evidence
) -> None:
    belief, listed, pending = subtask.belief, subtask.history.listed, subtask.pending
    answers_list = evidence.search_prompt.type == "list"
    # A frontend may go on sending the choice that it sent before.
    if belief.choice is not None and (answers_list or belief.choice != old.choice):
        if 0 < belief.choice <= len(listed):
            subtask.pending = pending.replace(picked=listed[belief.choice - 1], listing="")
            withdraw_refusal(subtask, listed[belief.choice - 1])
            return
        cause = f"The last list had {len(listed)} options." if listed else "Nothing was listed."
        detail = f"{cause} The choice was skipped."
        turn.warnings.add("invalid_choice", detail, domain=evidence.domain.name)
        subtask.pending = pending.replace(listing="list" if listed else "")
    elif belief.wants(LIST):
        subtask.pending = pending.replace(listing="list")
    elif answers_list and belief.wants(BY_ALTERNATIVES):
        subtask.pending = pending.replace(listing="more")
