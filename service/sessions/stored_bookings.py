"""Drafts and the ledger as they are stored. Changing a field takes a migration in `stored.py`."""

from typing import Any, Required

from typing_extensions import TypedDict

from nextact.dialogue.state.belief import Distribution
from nextact.dialogue.state.bookings import Call, Draft, Ledger, Result, Terms


class _Terms(TypedDict):
    domain: str
    transaction: str
    kind: str
    previous: str | None
    row: dict[str, str] | None
    details: dict[str, str]


class _Result(TypedDict):
    id: str
    status: str
    facts: dict[str, str]
    reason: str
    alternatives: tuple[dict[str, str], ...]


class _Call(TypedDict):
    id: str
    terms: _Terms
    numbers: tuple[str, ...]
    turn: int
    result: _Result | None
    linked: dict[str, str]


class StoredDraft(TypedDict, total=False):
    transaction: Required[str]
    kind: str
    previous: str | None
    wanted: float
    details: dict[str, Distribution]
    reviewed: _Terms | None
    reviews: int
    doubted: bool
    setback: _Call | None
    withdrawn: bool
    moves: bool


class StoredLedger(TypedDict):
    nonce: str
    pending: _Call | None
    held: tuple[str, ...]
    bookings: list[_Call]
    answered: tuple[str, ...]


def draft_to_store(draft: Draft) -> Any:
    reviewed = draft.reviewed and draft.reviewed._asdict()
    return draft._asdict() | {"reviewed": reviewed, "setback": _call_to_store(draft.setback)}


def draft_from(stored: StoredDraft) -> Draft:
    fields: dict[str, Any] = dict(stored)
    reviewed, setback = stored.get("reviewed"), stored.get("setback")
    fields |= {
        "reviewed": reviewed and Terms(**reviewed),
        "setback": setback and _call_from(setback),
    }
    return Draft(**fields)


def ledger_to_store(ledger: Ledger) -> Any:
    bookings = list(map(_call_to_store, ledger.bookings))
    return ledger._asdict() | {"pending": _call_to_store(ledger.pending), "bookings": bookings}


def ledger_from(stored: StoredLedger) -> Ledger:
    pending = _call_from(stored["pending"]) if stored["pending"] else None
    bookings = tuple(map(_call_from, stored["bookings"]))
    return Ledger(stored["nonce"], pending, stored["held"], bookings, stored["answered"])


def _call_to_store(call: Call | None) -> Any:
    if call is None:
        return None
    return call._asdict() | {
        "terms": call.terms._asdict(),
        "result": call.result and call.result._asdict(),
    }


def _call_from(stored: _Call) -> Call:
    result = Result(**stored["result"]) if stored["result"] else None
    terms = Terms(**stored["terms"])
    return Call(stored["id"], terms, stored["numbers"], stored["turn"], result, stored["linked"])
