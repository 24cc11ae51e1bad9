"""What a yes or a no means for a draft. Only here is a yes to a review taken as consent."""

from nextact.dialogue.state.belief import LIKELY
from nextact.dialogue.state.draft import CHANGE_OR_ANOTHER, Draft
from nextact.dialogue.state.ledger import CHANGE, MAKE
from nextact.dialogue.track.belief.verdicts import affirm, refuse_offer
from nextact.dialogue.track.booking.drafting import Drafting, is_as_called
from nextact.dialogue.track.desk.rows import give_up_row


def take_answer(context: Drafting, draft: Draft, was_live: bool) -> None:
    evidence, turn, subtask, prompt = (
        context.evidence,
        context.turn,
        context.subtask,
        context.evidence.prompt,
    )
    says_what = evidence.states_a_detail or (evidence.changed_wishes and draft.needs_row)
    is_vague_change = evidence.wants_a_change and not says_what and prompt != CHANGE_OR_ANOTHER
    if draft.kind == CHANGE and evidence.states_a_detail and _changes_nothing(context, draft):
        # The user says again what is booked, or corrects a change back to it.
        subtask.draft = None
        if was_live or evidence.wants_a_change:
            context.say("kept")
    elif evidence.wants_a_change and evidence.to_change not in ("", *evidence.told):
        # "The number of people": it is asked for, and the next value goes there.
        kept = {slot: own for slot, own in draft.details.items() if slot != evidence.to_change}
        subtask.draft, turn.changed = draft.replace(details=kept, doubted=False), True
        subtask.pending = subtask.pending.replace(question=evidence.to_change)
    elif evidence.no > LIKELY:
        _take_a_no(context, draft)
    elif is_vague_change and draft.details:
        subtask.draft = draft.replace(doubted=True)
    elif prompt.type == "review" and draft.transaction:
        # Not after a `wait`, nor if the user heard something else, or only a part of it.
        was_heard = turn.state.last.act == prompt and not turn.given.interrupted
        turn.agreed = (
            was_heard and evidence.yes > context.domain.transactions[draft.transaction].yes_above
        )
    elif prompt.type == "confirm" and evidence.yes > LIKELY:
        turn.changed |= affirm(subtask, prompt, context.domain.rules.confirm)


def _take_a_no(context: Drafting, draft: Draft) -> None:
    (kind, items), subtask, setback = context.evidence.prompt, context.subtask, draft.setback
    if kind == "failed" or draft.may_change or (draft.kind != MAKE and kind != "confirm"):
        context.drop(draft)
    elif kind == "review" and draft.reviewed and draft.reviewed.details:
        subtask.draft = draft.replace(doubted=True)
        context.turn.changed |= draft.reviews == 1
    elif kind == "review":
        # With no details, a no can only be to the row.
        refuse_offer(subtask, context.domain)
        context.drop(draft)
    elif kind == "refused" and setback and setback.result:
        give_up_row(subtask, context.domain)
        result = setback.result.replace(alternatives=(), rows=())
        subtask.draft = draft.replace(setback=setback.replace(result=result))
    elif kind == "request" and setback and len(items) > 1:
        # "What should I change?" after a refusal: nothing else will do.
        context.drop(draft)
    elif kind == "request" and context.booked and not draft.details:
        # No second booking was meant.
        context.drop(draft)


def _changes_nothing(context: Drafting, draft: Draft) -> bool:
    booking = context.turn.state.ledger.booking(draft.previous)
    is_plain = not (context.evidence.invalid or draft.moves)
    return bool(booking and is_plain and is_as_called(draft, booking))
