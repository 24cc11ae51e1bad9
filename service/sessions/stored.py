"""A session as it is stored: versioned JSON, compressed with zlib if it is large."""

import zlib
from typing import Any, Literal

from pydantic import BaseModel, ValidationError
from typing_extensions import TypedDict

from nextact.dialogue.errors import NextactError
from nextact.dialogue.state.memory import DialogueState

_RECENT_ACTS = 5
_COMPRESS_FROM_BYTES = 4000


class RecentAct(TypedDict):
    turn: int
    subtask: str | None
    act_string: str


class SessionRecord(BaseModel):
    format: Literal[1]
    policy: str
    policy_version: str
    # The policy that the session began with, if it has since been withdrawn.
    first_policy: str = ""
    domains_version: str
    state: DialogueState
    recent: list[RecentAct]
    # Together they answer a retry of the last turn.
    last_request: str
    last_reply: dict[str, Any]

    @classmethod
    def after(
        cls,
        old: "SessionRecord | None",
        state: DialogueState,
        domains_version: str,
        request: str,
        reply: dict[str, Any],
    ) -> "SessionRecord":
        name = reply["policy"]["name"]
        first = (old.first_policy or old.policy) if old else name
        latest = RecentAct(
            turn=reply["turn"], subtask=reply["subtask"], act_string=reply["act_string"]
        )
        return cls(
            format=1,
            policy=name,
            policy_version=reply["policy"]["version"],
            first_policy="" if first == name else first,
            domains_version=domains_version,
            state=state,
            recent=[*(old.recent if old else ()), latest][-_RECENT_ACTS:],
            last_request=request,
            last_reply=reply,
        )

    def repeats_last(self, turn: int | None, request: str) -> bool:
        return turn == self.state.turns - 1 and request == self.last_request

    def dump(self) -> bytes:
        """Fields at their defaults are left out, so a default is part of the format."""
        plain = self.__pydantic_serializer__.to_json(self, exclude_defaults=True)
        return plain if len(plain) < _COMPRESS_FROM_BYTES else zlib.compress(plain)

    @classmethod
    def load(cls, stored: bytes) -> "SessionRecord":
        try:
            return cls.model_validate_json(
                stored if stored[:1] == b"{" else zlib.decompress(stored)
            )
        except (ValidationError, zlib.error) as error:
            raise NextactError(
                "unreadable_session",
                "The stored session is damaged, or a newer release wrote it. It was left as it is.",
            ) from error
