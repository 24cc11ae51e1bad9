"""A finished turn as plain data: the reply, and the explanation of it."""

from collections.abc import Sequence
from typing import Any

from nextact.dialogue.acts import CLOSING_TYPES, NAME
from nextact.dialogue.policy import Choice, Policy
from nextact.dialogue.turn import Turn
from nextact.dialogue.view import View
from nextact.dialogue.wording import slots_to_relax, words_for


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
        # The running option went on unasked. Its scores are still worth seeing.
        subtask_choice = policy.choose_subtasks([situation])[0]
    view = None if turn.said.subtask is None else situation.view(turn.said.subtask)
    return {
        "belief": {name: _belief_of(situation.view(name)) for name in names},
        "matches": view.matches.bit_count() if view else None,
        "subtasks": _scored(names, situation.subtask_mask(), subtask_choice),
        "actions": (_scored(*policy.action_space(view), turn.action_choice) if view else []),
    }


def _belief_of(view: View) -> dict[str, Any]:
    belief = view.belief
    unsaid: dict[str, dict[str, float]] = {slot: {} for slot in (*view.domain.search_slots, NAME)}
    return {
        "slots": unsaid | belief.slots,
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
