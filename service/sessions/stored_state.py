"""A dialogue's state as it is stored: its own schema, so that the one in memory may change.

A field that is empty, false or zero is left out. To change a field's meaning, raise the format in
`stored.py`, and add a migration there.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Required

from typing_extensions import TypedDict

from nextact.dialogue.domain.wishes import Order
from nextact.dialogue.locales import LOCALES
from nextact.dialogue.state.acts import NULL, Act, Item
from nextact.dialogue.state.belief import NO_BELIEF, Belief, Distribution, ranked
from nextact.dialogue.state.bookings import NO_LEDGER
from nextact.dialogue.state.conditions import items_for, wishes_in
from nextact.dialogue.state.memory import (
    NEVER,
    NO_HISTORY,
    NO_VERDICTS,
    NOTHING_OWED,
    DialogueState,
    History,
    Owed,
    RowKey,
    Subtask,
    Utterance,
    Verdicts,
)
from nextact.service.sessions.stored_bookings import (
    StoredDraft,
    StoredLedger,
    draft_from,
    draft_to_store,
    ledger_from,
    ledger_to_store,
)


class _Item(TypedDict, total=False):
    slot: Required[str]
    value: str
    op: str


class _Act(TypedDict, total=False):
    type: Required[str]
    items: list[_Item]


class _Row(TypedDict, total=False):
    name: Required[str]
    # Of its cells, if other rows have its name.
    checksum: int


class _Condition(TypedDict):
    items: list[_Item]
    probability: float


class _Preference(TypedDict):
    slot: str
    descending: bool
    probability: float


class _Belief(TypedDict, total=False):
    slots: dict[str, Distribution]
    conditions: list[_Condition]
    prefer: list[_Preference]
    choice: int
    requested: Distribution
    method: Distribution
    discourse: Distribution
    details: dict[str, Distribution]
    transaction: Distribution


class _History(TypedDict, total=False):
    last_act: _Act
    turns: int
    repeats: int
    total_repeats: int
    last_name: str
    last_row: int
    last_checksum: int
    offered: list[_Row]
    listed: list[_Row]
    told: tuple[str, ...]
    asked: dict[str, int]
    confirmed: dict[str, tuple[str, ...]]


class _Verdicts(TypedDict, total=False):
    refused: list[_Row]
    denied: dict[str, Distribution]
    affirmed: dict[str, str]


class _Owed(TypedDict, total=False):
    listing: str
    picked: list[_Row]
    question: str
    best_row: bool
    facts: tuple[str, ...]


class _Subtask(TypedDict, total=False):
    belief: _Belief
    history: _History
    moved_at: int
    evidence: float
    shifts: Distribution
    suspected: Distribution
    closed: bool
    wants_alternative: bool
    method_inferred: bool
    name_aside: str
    memory: str
    verdicts: _Verdicts
    owed: _Owed
    draft: StoredDraft
    dealt_with: bool


class _Utterance(TypedDict, total=False):
    act: _Act
    subtask: str
    row: int
    rows: list[_Row]


class _Guess(TypedDict):
    act: str
    confidence: float


class StoredState(TypedDict, total=False):
    turns: int
    subtasks: dict[str, _Subtask]
    subtasks_fixed: bool
    running: str
    last: _Utterance
    stuck: int
    idle: int
    unplaced: list[_Guess]
    ledger: StoredLedger
    now: datetime
    locale: str


def state_to_store(state: DialogueState) -> Any:
    act, subtask, row, listed, _ = state.last
    return _filled(
        turns=state.turns,
        subtasks={name: _subtask_to_store(each) for name, each in state.subtasks.items()},
        subtasks_fixed=state.subtasks_fixed,
        running=state.running,
        last=_filled(act=_act_to_store(act), subtask=subtask, rows=_rows_to_store(listed))
        | _number("row", row),
        stuck=state.stuck,
        idle=state.idle,
        unplaced=[{"act": act, "confidence": p} for act, p in state.unplaced],
        ledger=state.ledger is not NO_LEDGER and ledger_to_store(state.ledger),
        now=state.now,
        locale=state.locale,
    )


def state_from_store(stored: StoredState) -> DialogueState:
    last = stored.get("last", {})
    return DialogueState(
        turns=stored.get("turns", 0),
        subtasks={name: _subtask_from(each) for name, each in stored.get("subtasks", {}).items()},
        subtasks_fixed=stored.get("subtasks_fixed", False),
        running=stored.get("running"),
        last=Utterance(
            _act_from(last.get("act")),
            last.get("subtask"),
            last.get("row"),
            _rows_from(last.get("rows")),
        ),
        stuck=stored.get("stuck", 0),
        idle=stored.get("idle", 0),
        unplaced=tuple([(each["act"], each["confidence"]) for each in stored.get("unplaced", ())]),
        ledger=ledger_from(stored["ledger"]) if "ledger" in stored else NO_LEDGER,
        now=stored.get("now"),
        # A replica may lack the file of a locale that another has.
        locale=locale if (locale := stored.get("locale")) in LOCALES else None,
    )


def _subtask_to_store(subtask: Subtask) -> Any:
    stored = _filled(
        belief=subtask.belief is not NO_BELIEF and _belief_to_store(subtask.belief),
        history=subtask.history is not NO_HISTORY and _history_to_store(subtask.history),
        evidence=subtask.evidence,
        shifts=subtask.shifts,
        suspected=subtask.suspected,
        closed=subtask.closed,
        wants_alternative=subtask.wants_alternative,
        method_inferred=subtask.method_inferred,
        name_aside=subtask.name_aside,
        memory=subtask.memory,
        draft=subtask.draft and draft_to_store(subtask.draft),
        dealt_with=subtask.dealt_with,
    )
    if subtask.started:
        stored["moved_at"] = subtask.moved_at
    if (verdicts := subtask.verdicts) != NO_VERDICTS:
        refused = _rows_to_store(verdicts.refused)
        stored["verdicts"] = _filled(
            refused=refused, denied=verdicts.denied, affirmed=verdicts.affirmed
        )
    if (owed := subtask.owed) != NOTHING_OWED:
        picked = owed.picked and _rows_to_store([owed.picked])
        stored["owed"] = _filled(
            listing=owed.listing,
            picked=picked,
            question=owed.question,
            best_row=owed.best_row,
            facts=owed.facts,
        )
    return stored


def _subtask_from(stored: _Subtask) -> Subtask:
    subtask = Subtask(
        belief=_belief_from(stored["belief"]) if "belief" in stored else NO_BELIEF,
        history=_history_from(stored["history"]) if "history" in stored else NO_HISTORY,
        moved_at=stored.get("moved_at", NEVER),
        evidence=stored.get("evidence", 0.0),
        shifts=stored.get("shifts", {}),
        suspected=stored.get("suspected", {}),
        closed=stored.get("closed", False),
        wants_alternative=stored.get("wants_alternative", False),
        method_inferred=stored.get("method_inferred", False),
        name_aside=stored.get("name_aside", ""),
        memory=stored.get("memory", ""),
        draft=draft_from(stored["draft"]) if "draft" in stored else None,
        dealt_with=stored.get("dealt_with", False),
    )
    if verdicts := stored.get("verdicts"):
        subtask.verdicts = Verdicts(
            refused=_rows_from(verdicts.get("refused")),
            denied=verdicts.get("denied", {}),
            affirmed=verdicts.get("affirmed", {}),
        )
    if owed := stored.get("owed"):
        subtask.owed = Owed(
            listing=owed.get("listing", ""),
            picked=next(iter(_rows_from(owed.get("picked"))), None),
            question=owed.get("question", ""),
            best_row=owed.get("best_row", False),
            facts=owed.get("facts", ()),
        )
    return subtask


def _belief_to_store(belief: Belief) -> Any:
    slots: Any = belief.slots
    conditions = [
        {"items": [item_to_store(*item) for item in items_for(slot, wish)], "probability": p}
        for slot, wishes in belief.slots.items()
        for wish, p in wishes.items()
        if not isinstance(wish, str)
    ]
    if conditions:
        slots = {
            s: {w: p for w, p in own.items() if isinstance(w, str)} for s, own in slots.items()
        }
    return _filled(
        slots=slots,
        conditions=conditions,
        requested=belief.requested,
        method=belief.method,
        discourse=belief.discourse,
        details=belief.details,
        transaction=belief.transaction,
        prefer=belief.prefer
        and [order._asdict() | {"probability": p} for order, p in belief.prefer.items()],
    ) | _number("choice", belief.choice)


def _belief_from(stored: _Belief) -> Belief:
    slots: dict[str, Any] = stored.get("slots", {})
    for each in stored.get("conditions", ()):
        for slot, wish in wishes_in(_items_from(each["items"])).items():
            slots[slot] = ranked(slots.get(slot, {}) | {wish: each["probability"]})
    return Belief(
        slots=slots,
        requested=stored.get("requested", {}),
        method=stored.get("method", {}),
        discourse=stored.get("discourse", {}),
        prefer={
            Order(p["slot"], p["descending"]): p["probability"] for p in stored.get("prefer", ())
        },
        choice=stored.get("choice"),
        details=stored.get("details"),
        transaction=stored.get("transaction"),
    )


def _history_to_store(history: History) -> Any:
    return _filled(
        last_act=_act_to_store(history.last_act),
        turns=history.turns,
        repeats=history.repeats,
        total_repeats=history.total_repeats,
        last_name=history.last_name,
        last_checksum=history.last_checksum,
        offered=_rows_to_store(history.offered),
        listed=_rows_to_store(history.listed),
        told=history.told,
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
        last_checksum=stored.get("last_checksum", 0),
        offered=_rows_from(stored.get("offered")),
        listed=_rows_from(stored.get("listed")),
        told=stored.get("told", ()),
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
    return Act(stored["type"], _items_from(stored.get("items", ())))


def _items_from(stored: Sequence[_Item]) -> tuple[Item, ...]:
    return tuple([Item(each["slot"], each.get("value"), each.get("op", "=")) for each in stored])


def _rows_to_store(keys: Sequence[RowKey]) -> Any:
    return keys and [{"name": name, "checksum": n} if n else {"name": name} for name, n in keys]


def _rows_from(stored: Sequence[_Row] | None) -> tuple[RowKey, ...]:
    return tuple([(each["name"], each.get("checksum", 0)) for each in stored]) if stored else ()


def _filled(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _number(name: str, number: int | None) -> dict[str, int]:
    """For a row or a turn, of which 0 is one like any other."""
    return {} if number is None else {name: number}
