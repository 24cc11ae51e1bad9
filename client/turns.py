"""A session's numbered turns, whatever carries them."""

import uuid
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, Required, TypedDict
from urllib.parse import quote

from pydantic import ValidationError
from pydantic_core import to_json

from nextact.client.retrying import Call, ServiceError
from nextact.dialogue.errors import NextactError
from nextact.dialogue.respond.reply_types import Reply


class UserAct(TypedDict, total=False):
    act: Required[str | Sequence[str]]
    confidence: float
    domain: str | None


class ActInput(TypedDict, total=False):
    """The fields of `POST /sessions/{id}/act` that change from turn to turn."""

    belief: Mapping[str, Any] | None
    user_acts: Sequence[UserAct] | None
    text: str | None
    result: Mapping[str, Any] | None
    now: datetime | str | None
    confidence: float
    domains: Sequence[str] | None
    active: str | None
    system_act: str | Mapping[str, str] | None
    unknown: Literal["error", "warn"]


class NumberedSession:
    """It numbers its turns, so that a resent one is applied only once. Use it from one thread."""

    def __init__(
        self, session_id: str | None, policy: str | None, domains: Sequence[str] | None, turn: int
    ) -> None:
        self.id = uuid.uuid4().hex if session_id is None else session_id
        # The number of the next turn.
        self.turn = turn
        self._policy = policy
        self._domains = domains

    def _body(self, given: ActInput) -> bytes:
        first = {"domains": self._domains, "policy": self._policy} if self.turn == 0 else {}
        fields = first | {name: value for name, value in given.items() if value is not None}
        try:
            # A tracker's probabilities are often NumPy's.
            return to_json(fields | {"turn": self.turn}, fallback=float)
        except (ValueError, TypeError) as error:
            raise NextactError("invalid_json", f"The input is not JSON data: {error}") from error


class RemoteSession(NumberedSession):
    @property
    def _path(self) -> str:
        return f"/sessions/{quote(self.id, safe='')}"

    def _act_call(self, given: ActInput, explain: bool) -> Call:
        return Call("POST", f"{self._path}/act{'?explain=true' * explain}", self._body(given))

    def _accept(self, body: bytes) -> Reply:
        try:
            reply = Reply.model_validate_json(body)
        except ValidationError as error:
            raise ServiceError(200, "invalid_reply", "That is no reply of nextact's.") from error
        self.turn = reply.turn + 1
        return reply

    def _follow(self, error: ServiceError) -> None:
        """After these two, the next call can go through."""
        if error.code == "turn_conflict":
            self.turn = error.fields["expected_turn"]
        elif error.code == "session_not_found":
            self.turn = 0
