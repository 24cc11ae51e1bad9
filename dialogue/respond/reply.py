"""A finished turn as plain data: the reply, and the explanation of it."""

from collections.abc import Sequence
from typing import Any

from nextact.dialogue.decide.policy import Choice, Policy
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.respond.wording import slots_to_relax, words_for
from nextact.dialogue.state.acts import CLOSING_TYPES
from nextact.dialogue.state.belief import Belief
from nextact.dialogue.state.view import View
from nextact.dialogue.turn import Turn
from nextact.dialogue.understand.nbest import as_user_acts


def reply_body(
    session_id: str, turn: Turn, policy_name: str, policy: Policy, explain: bool
) -> dict[str, Any]:
    """All of it, in the form of `reply_types.Reply`."""
    reply = {"session_id": session_id, **reply_of(turn)}
    reply["policy"] = {"name": policy_name, "version": policy.version}
    if explain:
        reply["explain"] = explanation_of(turn, policy)
    return reply


def reply_of(turn: Turn) -> dict[str, Any]:
    act, subtask, row = turn.said
    domains = turn.situation.domains
    items = [{"slot": slot, "op": op, "value": value} for slot, value, op in act.items]
    return {
        "turn": turn.state.turns - 1,
        "subtask": subtask,
        "act": {"type": act.type, "items": items},
        "act_string": str(act),
        "text": words_for(turn.state, domains),
        "entity": None if subtask is None or row is None else domains[subtask].catalogue.rows[row],
        "relax": slots_to_relax(domains[subtask], act.items)
        if subtask and act.type == "nomatch"
        else [],
        "done": act.type in CLOSING_TYPES,
        "warnings": turn.warnings,
    }


def explanation_of(turn: Turn, policy: Policy) -> dict[str, Any]:
    """What the policy saw and how it scored its choices. Unconsulted levels score null."""
    situation = turn.situation
    names = list(situation.state.subtasks)
    subtask_choice = turn.subtask_choice
    if subtask_choice is None and turn.action_choice is not None:
        # The top level had nothing to decide. Its scores are still worth seeing.
        subtask_choice = policy.choose_subtasks([situation])[0]
    view = None if turn.said.subtask is None else situation.view(turn.said.subtask)
    actions = _scored(*policy.action_space(view), turn.action_choice) if view else []
    explanation = {
        "belief": {name: _belief_seen(situation.view(name)) for name in names},
        "wishes": view.accepted if view else {},
        "matches": view.matches.bit_count() if view else None,
        "subtasks": _scored(names, situation.subtask_mask(), subtask_choice),
        "actions": actions,
        "action": actions[turn.action_choice.index]["name"] if turn.action_choice else None,
    }
    return explanation | ({} if turn.matched is None else {"heard": as_user_acts(turn.matched)})


def _belief_seen(view: View) -> dict[str, Any]:
    unsaid: dict[str, dict[str, float]] = {slot: {} for slot in (*view.domain.search_slots, NAME)}
    return belief_of(view.belief) | {"slots": unsaid | view.belief.slots}


def belief_of(belief: Belief) -> dict[str, Any]:
    """In the form that a request takes."""
    return {
        "slots": belief.slots,
        "requested": belief.requested,
        "method": belief.method,
        "discourse": belief.discourse,
    }


def _scored(
    names: Sequence[str], mask: Sequence[bool], choice: Choice | None
) -> list[dict[str, Any]]:
    return [
        {"name": name, "score": _score(choice, index), "allowed": mask[index]}
        for index, name in enumerate(names)
    ]


def _score(choice: Choice | None, index: int) -> float | None:
    if choice is None:
        return None
    return float(index == choice.index if choice.scores is None else choice.scores[index])
