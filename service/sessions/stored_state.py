"""A dialogue's state as it is stored: its own schema, so that the one in memory may change.

A field that is empty, false or zero is left out. To change a field's meaning, raise the format in
`stored.py`, and add a migration there.
"""

from typing import Any, Required

from typing_extensions import TypedDict

from nextact.dialogue.state.acts import NULL, Act, Item
from nextact.dialogue.state.belief import Belief, Distribution
from nextact.dialogue.state.memory import NEVER, DialogueState, History, Subtask, Utterance


class _Item(TypedDict, total=False):
    slot: Required[str]
    value: str
    op: str


class _Act(TypedDict, total=False):
    type: Required[str]
    items: list[_Item]


class _Belief(TypedDict, total=False):
    slots: dict[str, Distribution]
    requested: Distribution
    method: Distribution
    discourse: Distribution


class _History(TypedDict, total=False):
    last_act: _Act
    turns: int
    repeats: int
    total_repeats: int
    last_name: str
    last_row: int
    offered: tuple[str, ...]
    asked: dict[str, int]
    confirmed: dict[str, tuple[str, ...]]


class _Subtask(TypedDict, total=False):
    belief: _Belief
    history: _History
    moved_at: int
    evidence: float
    shifts: Distribution
    closed: bool
    wants_alternative: bool
    method_inferred: bool
    name_aside: str
    memory: str


class _Utterance(TypedDict, total=False):
    act: _Act
    subtask: str
    row: int


class StoredState(TypedDict, total=False):
    turns: int
    subtasks: dict[str, _Subtask]
    subtasks_fixed: bool
    running: str
    last: _Utterance
    stuck: int


def state_to_store(state: DialogueState) -> Any:
    act, subtask, row, _ = state.last
    return _filled(
        turns=state.turns,
        subtasks={name: _subtask_to_store(each) for name, each in state.subtasks.items()},
        subtasks_fixed=state.subtasks_fixed,
        running=state.running,
        last=_filled(act=_act_to_store(act), subtask=subtask) | _number("row", row),
        stuck=state.stuck,
    )


def state_from_store(stored: StoredState) -> DialogueState:
    last = stored.get("last", {})
    return DialogueState(
        turns=stored.get("turns", 0),
        subtasks={name: _subtask_from(each) for name, each in stored.get("subtasks", {}).items()},
        subtasks_fixed=stored.get("subtasks_fixed", False),
        running=stored.get("running"),
        last=Utterance(_act_from(last.get("act")), last.get("subtask"), last.get("row")),
        stuck=stored.get("stuck", 0),
    )


def _subtask_to_store(subtask: Subtask) -> Any:
    return _filled(
        belief=_belief_to_store(subtask.belief),
        history=_history_to_store(subtask.history),
        evidence=subtask.evidence,
        shifts=subtask.shifts,
        closed=subtask.closed,
        wants_alternative=subtask.wants_alternative,
        method_inferred=subtask.method_inferred,
        name_aside=subtask.name_aside,
        memory=subtask.memory,
    ) | _number("moved_at", subtask.moved_at if subtask.started else None)


def _subtask_from(stored: _Subtask) -> Subtask:
    return Subtask(
        belief=_belief_from(stored.get("belief", {})),
        history=_history_from(stored.get("history", {})),
        moved_at=stored.get("moved_at", NEVER),
        evidence=stored.get("evidence", 0.0),
        shifts=stored.get("shifts", {}),
        closed=stored.get("closed", False),
        wants_alternative=stored.get("wants_alternative", False),
        method_inferred=stored.get("method_inferred", False),
        name_aside=stored.get("name_aside", ""),
        memory=stored.get("memory", ""),
    )


def _belief_to_store(belief: Belief) -> Any:
    return _filled(
        slots=belief.slots,
        requested=belief.requested,
        method=belief.method,
        discourse=belief.discourse,
    )


def _belief_from(stored: _Belief) -> Belief:
    return Belief(
        slots=stored.get("slots", {}),
        requested=stored.get("requested", {}),
        method=stored.get("method", {}),
        discourse=stored.get("discourse", {}),
    )


def _history_to_store(history: History) -> Any:
    return _filled(
        last_act=_act_to_store(history.last_act),
        turns=history.turns,
        repeats=history.repeats,
        total_repeats=history.total_repeats,
        last_name=history.last_name,
        offered=history.offered,
        asked=history.asked,
        confirmed=history.confirmed,
    ) | _number("last_row", history.last_row)


def _history_from(stored: _History) -> History:
    return History(
        last_act=_act_from(stored.get("last_act")),
        turns=stored.get("turns", 0),
        repeats=stored.get("repeats", 0),
        total_repeats=stored.get("total_repeats", 0),
        last_name=stored.get("last_name", ""),
        last_row=stored.get("last_row"),
        offered=stored.get("offered", ()),
        asked=stored.get("asked", {}),
        confirmed=stored.get("confirmed", {}),
    )


def _act_to_store(act: Act) -> Any:
    if act == NULL:
        return None
    return {"type": act.type, "items": [item_to_store(*item) for item in act.items]}


def item_to_store(slot: str, value: str | None, op: str) -> dict[str, str]:
    item = {"slot": slot} if value is None else {"slot": slot, "value": value}
    return item if op == "=" else item | {"op": op}


def _act_from(stored: _Act | None) -> Act:
    if stored is None:
        return NULL
    items = [Item(i["slot"], i.get("value"), i.get("op", "=")) for i in stored.get("items", ())]
    return Act(stored["type"], tuple(items))


def _filled(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _number(name: str, number: int | None) -> dict[str, int]:
    """For a row or a turn, of which 0 is one like any other."""
    return {} if number is None else {name: number}
