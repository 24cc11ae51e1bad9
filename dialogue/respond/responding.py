"""From a decision to the turn's acts and the next state, unless it is time to hand off."""

from msgspec import structs

from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.respond.echoes import put_in_passing
from nextact.dialogue.respond.grounding import brought_up_to_date, ground
from nextact.dialogue.respond.transactions import (
    answers,
    ground_in_booking,
    is_booking_move,
    make_the_call,
    outcomes,
    put_question,
    warnings_before,
)
from nextact.dialogue.state.acts import NAMING_TYPES, NO_NAME, OUTCOME_TYPES, Act, Item
from nextact.dialogue.state.memory import MAX_OFFERED, DialogueState, Utterance
from nextact.dialogue.state.record import Decision, Move, Turn, Understood

# The third repeat would be the fourth time running.
_HAND_OFF_AT_REPEAT = 3
_HAND_OFF_WHEN_IDLE_FOR = 5
_TRIES_AT_A_NAME = 4
_CALLING = ("call", "check", "search")


def respond(understood: Understood, decision: Decision) -> Turn:
    seen, said = understood.state, _utterance(understood, decision)
    first = _news(seen)
    if _is_booking(understood):
        first, said = _with_booking_acts(understood, decision, first, said)
    if seen.echo and not first and said.act.type == "request":
        *first, said = _question(understood, decision, said)
    last, kind = seen.last, said.act.type
    stuck = idle = 0
    is_greeting = kind == "hello" and seen.turns == 0
    is_news = understood.changed or (understood.digressed and not {*first} <= {*seen.first, last})
    if is_news and _goes_in_circles(seen, said):
        idle = seen.idle + 1
    elif not is_news and not is_greeting and kind not in ("bye", "call"):
        again = said[1:4] == last[1:4] and said.act.same_as(last.act) and kind != "wait"
        shows_more = understood.asked_for_rows and not again and _has_a_new_row(seen, said)
        stuck, idle = (seen.stuck + 1) * again, seen.idle + (not shows_more)
    reason = (understood.handoff or "asked") if kind == "handoff" else None
    if idle and not reason and decision.may_hand_off and _has_had_enough(understood, stuck, idle):
        reason = "silence" if understood.is_silent else "no_progress"
    if reason or kind == "bye":
        seen.to_cancel = seen.inquiries = ()
    if reason:
        said, stuck, idle = Utterance(Act("handoff"), said.subtask), 0, 0
        first = [each for each in first if each.act.type not in ("echo", "spell")]
    after = structs.replace(
        seen, turns=seen.turns + 1, first=tuple(first), last=said, stuck=stuck, idle=idle
    )
    after.is_aside = (
        bool(seen.question) or said is understood.topic_question or said in understood.notices
    )
    return Turn(understood, decision, after, reason)


def _goes_in_circles(state: DialogueState, said: Utterance) -> bool:
    """Whether all that is new is one more guess at a name, which has again led to no row."""
    subtask = state.subtasks.get(said.subtask or "")
    if subtask is None or subtask.draft or said.act.type not in ("request", "nomatch"):
        return False
    return subtask.shifts.keys() == {NAME} and subtask.history.turns >= _TRIES_AT_A_NAME


def _utterance(understood: Understood, decision: Decision) -> Utterance:
    move, situation = decision.move, decision.situation
    assert move is not None
    if isinstance(move, Move):
        if move.kind in _CALLING:
            if move.kind != "call":
                put_question(understood.state, situation.running)
            return make_the_call(understood, situation)
        view = situation.running
        if view.booking and is_booking_move(view, move):
            return ground_in_booking(view, view.booking, move)
        return ground(view, move)
    if decision.rule == "repeat" and move.subtask is not None:
        return brought_up_to_date(situation.domains[move.subtask], move)
    return move


def _question(understood: Understood, decision: Decision, said: Utterance) -> list[Utterance]:
    """A `request` with what goes before it, in a session that takes echoes."""
    move, before = decision.move, understood.state.first
    if isinstance(move, Move) and move.kind == "request":
        return put_in_passing(decision.situation.running, move.about, understood.is_silent)
    is_repeat = decision.rule == "repeat" and before and before[0].act.type in ("echo", "spell")
    return [before[0], said] if is_repeat and not understood.changed else [said]


def _is_booking(understood: Understood) -> bool:
    for own in understood.state.subtasks.values():
        if own.draft or own.dealt_with or own.pending.facts:
            return True
    return bool(understood.answered or understood.notices or understood.state.ledger.bookings)


def _with_booking_acts(
    understood: Understood, decision: Decision, news: list[Utterance], said: Utterance
) -> tuple[list[Utterance], Utterance]:
    state, situation = understood.state, decision.situation
    if said.act.type == "review":
        state.nonce = state.nonce or understood.given.nonce
    first = news and [each for each in news if each.act != said.act]
    if said.act.type != "call":
        first += answers(understood, situation, said)
    first += [*outcomes(understood), *understood.notices, *decision.first]
    if not decision.first:
        first += warnings_before(understood, situation, said)
    if said.act.type == "reqmore" and first and first[-1].act.type in (*OUTCOME_TYPES, "answer"):
        # It asks what else by itself.
        said = first.pop()
    return first, said


def _has_a_new_row(state: DialogueState, said: Utterance) -> bool:
    if said.subtask is None or said.act.type not in (*NAMING_TYPES, "list"):
        return False
    subtask = state.subtasks[said.subtask]
    shown = {*subtask.history.offered, *subtask.verdicts.refused}
    # Beyond what is remembered, an old row would pass for a new one.
    return len(shown) < MAX_OFFERED and not shown.issuperset(said.keys)


def _has_had_enough(understood: Understood, stuck: int, idle: int) -> bool:
    running = understood.state.running
    if running and (limit := understood.domains[running].rules.handoff_after):
        return idle >= limit
    return stuck >= _HAND_OFF_AT_REPEAT or idle >= _HAND_OFF_WHEN_IDLE_FOR


def _news(state: DialogueState) -> list[Utterance]:
    """A row on offer that has left the catalogue is mentioned once, in whichever subtask."""
    news = []
    for name, subtask in state.subtasks.items():
        if gone := subtask.pending.gone_row:
            news.append(Utterance(Act("nomatch", (NO_NAME, Item(NAME, gone))), name))
            subtask.pending = subtask.pending.replace(gone_row="")
    return news
