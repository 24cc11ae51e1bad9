"""A session as it is stored: versioned JSON, compressed with zlib if it is large."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from random import getrandbits
from typing import Any, Literal, NotRequired, cast

from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json, to_json
from typing_extensions import TypedDict

from nextact.dialogue.errors import NextactError
from nextact.dialogue.state.memory import DialogueState
from nextact.dialogue.state.record import Reasons
from nextact.service.sessions.stored_state import (
    StoredState,
    item_to_store,
    state_from_store,
    state_to_store,
)

FORMAT = 2
_RECENT_ACTS = 5
_RECENT_STAMPS = 16
_NO_REASONS = Reasons()
_COMPRESS_FROM_BYTES = 4000
# The JSON has no other line break, so a turn can leave the last reply unparsed.
_BEFORE_THE_REPLY = b',\n"last_reply":'


class RecentAct(TypedDict):
    turn: int
    subtask: str | None
    act_string: str


class _Reasons(TypedDict, total=False):
    rule: str | None
    action: int | None
    is_overruled: bool
    chose_subtask: bool


class _Stored(TypedDict):
    format: Literal[2]
    policy: str
    policy_version: str
    first_policy: NotRequired[str]
    domains_version: str
    state: StoredState
    recent: list[RecentAct]
    last_request: str
    dialogue: NotRequired[str]
    stamps: NotRequired[list[str]]
    stand_ins: NotRequired[dict[str, str]]
    last_reasons: NotRequired[_Reasons]
    # Always last, and on a line of its own.
    last_reply: NotRequired[dict[str, Any]]


_STORED = TypeAdapter(_Stored)
_REPLY = TypeAdapter(dict[str, Any])


@dataclass(slots=True)
class SessionRecord:
    policy: str
    policy_version: str
    # The policy that the session began with, if it has since been withdrawn.
    first_policy: str
    domains_version: str
    state: DialogueState
    recent: list[RecentAct]
    # Together they answer a retry of the last turn.
    last_request: str
    reply_json: bytes
    # Unlike the session's id, it is never used again.
    dialogue: str = ""
    # One for each recent write, so that a worker can tell whether its own took effect.
    stamps: list[str] = field(default_factory=list)
    # Each private value's label in the decision log.
    stand_ins: dict[str, str] = field(default_factory=dict)
    last_reasons: Reasons = _NO_REASONS

    @classmethod
    def after(
        cls,
        old: "SessionRecord | None",
        state: DialogueState,
        domains_version: str,
        request: str,
        reply: dict[str, Any],
        reasons: Reasons = _NO_REASONS,
    ) -> "SessionRecord":
        name = reply["policy"]["name"]
        first = (old.first_policy or old.policy) if old else name
        latest = RecentAct(
            turn=reply["turn"], subtask=reply["subtask"], act_string=reply["act_string"]
        )
        return cls(
            policy=name,
            policy_version=reply["policy"]["version"],
            first_policy="" if first == name else first,
            domains_version=domains_version,
            state=state,
            recent=[*(old.recent if old else ()), latest][-_RECENT_ACTS:],
            last_request=request,
            reply_json=to_json(reply),
            dialogue=(old and old.dialogue) or f"{getrandbits(64):016x}",
            stamps=[*(old.stamps if old else ()), f"{getrandbits(24):06x}"][-_RECENT_STAMPS:],
            stand_ins=old.stand_ins if old else {},
            last_reasons=reasons,
        )

    @property
    def last_reply(self) -> dict[str, Any]:
        try:
            return _REPLY.validate_json(self.reply_json)
        except ValidationError as error:
            raise _unreadable("is damaged") from error

    def repeats_last(self, turn: int | None, request: str) -> bool:
        return turn == self.state.turns - 1 and request == self.last_request

    def dump(self) -> bytes:
        stored = _Stored(
            format=2,
            policy=self.policy,
            policy_version=self.policy_version,
            first_policy=self.first_policy,
            domains_version=self.domains_version,
            state=state_to_store(self.state),
            recent=self.recent,
            last_request=self.last_request,
            dialogue=self.dialogue,
            stamps=self.stamps,
            stand_ins=self.stand_ins,
            last_reasons=cast(_Reasons, self.last_reasons._asdict()),
        )
        plain = b"".join((to_json(stored)[:-1], _BEFORE_THE_REPLY, self.reply_json, b"}"))
        return plain if len(plain) < _COMPRESS_FROM_BYTES else zlib.compress(plain, level=1)

    @classmethod
    def load(cls, content: bytes) -> "SessionRecord":
        try:
            stored, reply_json = _read(content if content[:1] == b"{" else zlib.decompress(content))
        except (ValueError, LookupError, TypeError, AttributeError, zlib.error) as error:
            raise _unreadable("is damaged") from error
        return cls(
            policy=stored["policy"],
            policy_version=stored["policy_version"],
            first_policy=stored.get("first_policy", ""),
            domains_version=stored["domains_version"],
            state=state_from_store(stored["state"]),
            recent=stored["recent"],
            last_request=stored["last_request"],
            reply_json=reply_json,
            dialogue=stored.get("dialogue", ""),
            stamps=stored.get("stamps", []),
            stand_ins=stored.get("stand_ins", {}),
            last_reasons=Reasons(**stored.get("last_reasons", {})),
        )


def _read(plain: bytes) -> tuple[_Stored, bytes]:
    head, found_reply, reply = plain.partition(_BEFORE_THE_REPLY)
    if found_reply and reply.endswith(b"}}"):
        with suppress(ValidationError):
            return _STORED.validate_json(head + b"}"), reply[:-1]
    session = from_json(plain)
    if (found := session["format"]) > FORMAT:
        raise _unreadable(
            f"has format {found}, from a newer release. This one reads up to {FORMAT}"
        )
    for old in range(found, FORMAT):
        _MIGRATIONS[old](session)
    return _STORED.validate_python(session | {"format": FORMAT}), to_json(session["last_reply"])


def _unreadable(cause: str) -> NextactError:
    return NextactError("unreadable_session", f"The stored session {cause}. It was left as it is.")


def _name_the_fields(session: dict[str, Any]) -> None:
    """Format 1 held acts, items and the last reply as lists, and rows by name alone."""

    def named(kind: str, items: list[Any]) -> dict[str, Any]:
        return {"type": kind, "items": [item_to_store(*item) for item in items]}

    state = session["state"]
    if "last" in state:
        act, subtask, row = state["last"]
        last = {"act": named(*act), "subtask": subtask, "row": row}
        state["last"] = {name: value for name, value in last.items() if value is not None}
    for subtask in state.get("subtasks", {}).values():
        if "last_act" in (history := subtask.get("history", {})):
            history["last_act"] = named(*history["last_act"])
        history["offered"] = [{"name": name} for name in history.get("offered", ())]


# From each format to the next, in place.
_MIGRATIONS: dict[int, Callable[[dict[str, Any]], None]] = {1: _name_the_fields}
