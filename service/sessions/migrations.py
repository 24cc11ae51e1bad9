"""Bringing a session that an earlier release stored up to today's format, as plain data.

Formats 1 and 2 were JSON. Each step takes one format to the next, in place.
"""

import json
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Any

from nextact.dialogue.state.acts import Item
from nextact.dialogue.state.belief import ranked
from nextact.dialogue.state.conditions import wishes_in

Plain = dict[str, Any]


def _from_1(session: Plain) -> None:
    """Format 1 held acts, items and the last reply as lists, and rows by name alone."""

    def named(kind: str, items: list[Any]) -> Plain:
        return {"type": kind, "items": [Item(*item)._asdict() for item in items]}

    state = session["state"]
    if "last" in state:
        act, subtask, row = state["last"]
        state["last"] = {"act": named(*act), "subtask": subtask, "row": row}
    for subtask in state.get("subtasks", {}).values():
        if "last_act" in (history := subtask.get("history", {})):
            history["last_act"] = named(*history["last_act"])
        history["offered"] = [{"name": name} for name in history.get("offered", ())]


def _from_2(session: Plain) -> None:
    """Format 2 had a schema of its own, one act of the last reply, and bookings held in place."""
    session["reply_json"] = json.dumps(session.pop("last_reply"), separators=(",", ":")).encode()
    state = session["state"]
    if last := state.pop("last", None):
        act = _act(last.get("act", {"type": "null"}))
        state["last"] = act, last.get("subtask"), last.get("row"), _rows(last.get("rows", ()))
    if now := state.pop("now", None):
        state["caller_time"] = {"given": now}
    # The acts of one guess had one confidence.
    guesses = groupby(state.get("unplaced", ()), lambda each: each["confidence"])
    state["unplaced"] = [([each["act"] for each in acts], p) for p, acts in guesses]
    for subtask in state.get("subtasks", {}).values():
        _subtask_from_2(subtask)
    if ledger := state.get("ledger"):
        state |= _ledger_from_2(ledger)


def _subtask_from_2(subtask: Plain) -> None:
    belief, history = subtask.get("belief", {}), subtask.get("history", {})
    slots = belief.setdefault("slots", {})
    for each in belief.pop("conditions", ()):
        for slot, wish in wishes_in(Item(**item) for item in each["items"]).items():
            slots[slot] = ranked(slots.get(slot, {}) | {wish: each["probability"]})
    preferences = belief.get("prefer", ())
    belief["prefer"] = {(p["slot"], p["descending"]): p["probability"] for p in preferences}
    subtask["strength"], history["answered"] = subtask.pop("evidence", 0), history.pop("told", ())
    subtask["former_name"] = subtask.pop("name_aside", "")
    if "last_act" in history:
        history["last_act"] = _act(history["last_act"])
    verdicts, pending = subtask.get("verdicts", {}), subtask.pop("owed", {})
    for part, field in ((history, "offered"), (history, "listed"), (verdicts, "refused")):
        part[field] = _rows(part.get(field, ()))
    subtask["pending"] = pending | {"picked": next(iter(_rows(pending.get("picked", ()))), None)}


def _ledger_from_2(ledger: Plain) -> Plain:
    """Of a call that left no booking, only the id was kept. It stays known as settled."""
    calls = [*ledger["bookings"], *filter(None, [ledger["pending"]])]
    booked = {call["id"] for call in calls}
    others = (each for each in ledger["answered"] if each not in booked)
    entries = [{"type": "result", "id": each, "status": "done"} for each in others]
    for call in calls:
        entries.append(call | {"type": "call", "result": None})
        if call["result"]:
            entries.append(call["result"] | {"type": "result"})
    return {
        "ledger": {"entries": entries},
        "nonce": ledger["nonce"],
        "held": ledger["held"],
        "linked": {call["id"]: call["linked"] for call in calls if call["linked"]},
    }


def _act(act: Plain) -> tuple[str, list[Item]]:
    return act["type"], [Item(**item) for item in act.get("items", ())]


def _rows(rows: Iterable[Plain]) -> list[tuple[str, int]]:
    return [(row["name"], row.get("checksum", 0)) for row in rows]


# By the format that each starts from.
STEPS: dict[int, Callable[[Plain], None]] = {1: _from_1, 2: _from_2}
