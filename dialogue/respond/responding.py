"""From a decision to the turn's acts and the next state, unless it is time to hand off."""

from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.respond.grounding import brought_up_to_date, ground
from nextact.dialogue.state.acts import NAMING_TYPES, NO_NAME, Act, Item
from nextact.dialogue.state.memory import DialogueState, Utterance
from nextact.dialogue.state.record import Decision, Move, Turn, Understood

# The third repeat would be the fourth time running.
_HAND_OFF_AT_REPEAT = 3
_HAND_OFF_WHEN_IDLE_FOR = 5


def respond(understood: Understood, decision: Decision) -> Turn:
    seen, said = understood.state, _utterance(decision)
    last, kind = seen.last, said.act.type
    stuck = idle = 0
    if not understood.changed and kind not in ("hello", "bye"):
        again = said[1:4] == last[1:4] and said.act.same_as(last.act) and kind != "wait"
        shows_more = understood.asked_for_rows and kind in (*NAMING_TYPES, "list") and not again
        stuck, idle = (seen.stuck + 1) * again, 0 if shows_more else seen.idle + 1
    reason = "asked" if kind == "handoff" else None
    if idle and not reason and decision.may_hand_off and _has_had_enough(understood, stuck, idle):
        reason = "silence" if understood.is_silent else "no_progress"
    if reason:
        said, stuck, idle = Utterance(Act("handoff"), said.subtask), 0, 0
    after = DialogueState(
        seen.turns + 1, seen.subtasks, seen.subtasks_fixed, seen.running,
        said, stuck, idle, seen.unplaced,
    )  # fmt: skip
    return Turn(understood, decision, after, _news(after), reason)


def _utterance(decision: Decision) -> Utterance:
    move, situation = decision.move, decision.situation
    assert move is not None
    if isinstance(move, Move):
        return ground(situation.running, move)
    if decision.rule == "repeat" and move.subtask is not None:
        return brought_up_to_date(situation.domains[move.subtask], move)
    return move


def _has_had_enough(understood: Understood, stuck: int, idle: int) -> bool:
    running = understood.state.running
    if running and (limit := understood.domains[running].rules.handoff_after):
        return idle >= limit
    return stuck >= _HAND_OFF_AT_REPEAT or idle >= _HAND_OFF_WHEN_IDLE_FOR


def _news(state: DialogueState) -> list[Utterance]:
    """A row on offer that has left the catalogue is mentioned once, in whichever subtask."""
    news = []
    for name, subtask in state.subtasks.items():
        if gone := subtask.owed.news_of:
            news.append(Utterance(Act("nomatch", (NO_NAME, Item(NAME, gone))), name))
            subtask.owed = subtask.owed._replace(news_of="")
    return news
