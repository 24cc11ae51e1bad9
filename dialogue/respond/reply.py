"""A finished turn as plain data: the reply, and the explanation of it."""

from typing import Any

from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.respond.wording import slots_to_relax, words_for
from nextact.dialogue.state.acts import CLOSING_TYPES
from nextact.dialogue.state.belief import Belief
from nextact.dialogue.state.inputs import as_user_acts
from nextact.dialogue.state.record import Turn
from nextact.dialogue.state.view import View


def reply_body(session_id: str, turn: Turn, policy_name: str, version: str) -> dict[str, Any]:
    """All of it, in the form of `reply_types.Reply`."""
    reply = {"session_id": session_id, **_reply_of(turn)}
    reply["policy"] = {"name": policy_name, "version": version}
    if turn.understood.given.explain:
        reply["explain"] = _explanation_of(turn)
    return reply


def _reply_of(turn: Turn) -> dict[str, Any]:
    act, subtask, row, _ = turn.said
    domains = turn.understood.domains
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
        "warnings": turn.understood.warnings.found,
    }


def _explanation_of(turn: Turn) -> dict[str, Any]:
    """What the policy saw and how it scored its choices. Unconsulted levels score null."""
    decision, reading = turn.decision, turn.understood.given.reading
    situation, choice = decision.situation, decision.action_choice
    view = None if turn.said.subtask is None else situation.view(turn.said.subtask)
    explanation = {
        "belief": {name: _belief_seen(situation.view(name)) for name in situation.state.subtasks},
        "wishes": view.accepted if view else {},
        "matches": view.matches.bit_count() if view else None,
        "subtasks": [option._asdict() for option in decision.subtasks],
        "actions": [option._asdict() for option in decision.actions],
        "action": decision.actions[choice.index].name if choice else None,
        "rule": decision.rule,
    }
    if reading and isinstance(reading.evidence, list):
        explanation["heard"] = as_user_acts(reading.evidence)
    return explanation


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
