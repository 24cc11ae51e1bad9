"""A session as it is stored: versioned JSON."""

from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from nextact.dialogue.errors import NextactError
from nextact.dialogue.state import DialogueState

RECENT_ACTS = 5


class RecentAct(BaseModel):
    turn: int
    subtask: str | None
    act_string: str


class SessionRecord(BaseModel):
    format: Literal[1]
    policy: str
    policy_version: str
    state: DialogueState
    recent: list[RecentAct]
    # Together they answer a retry of the last turn.
    last_request: str
    last_reply: dict[str, Any]

    def dump(self) -> bytes:
        """Fields at their defaults are left out, so a default is part of the format."""
        return self.model_dump_json(exclude_defaults=True).encode()

    @classmethod
    def load(cls, stored: bytes) -> "SessionRecord":
        try:
            return cls.model_validate_json(stored)
        except ValidationError as error:
            raise NextactError(
                "unreadable_session",
                "The stored session is damaged, or a newer release wrote it. It was left as it is.",
            ) from error
