"""A session's numbered turns, whatever carries them."""

import uuid
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, Required, TypedDict, Unpack
from urllib.parse import quote, urlencode

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from nextact.client.backends import Backend, RoundTrip, ask, check_backend
from nextact.client.retrying import Request, ServiceError
from nextact.dialogue.errors import NextactError
from nextact.dialogue.respond.reply_types import Reply


class UserAct(TypedDict, total=False):
    act: Required[str | Sequence[str]]
    confidence: float
    domain: str | None


class TextGuess(TypedDict, total=False):
    text: Required[str]
    confidence: float


class ActInput(TypedDict, total=False):
    """The fields of `POST /sessions/{id}/act` that change from turn to turn."""

    belief: Mapping[str, Any] | None
    user_acts: Sequence[UserAct] | None
    text: str | Sequence[TextGuess] | None
    heard: Mapping[str, Any] | None
    result: Mapping[str, Any] | None
    now: datetime | str | None
    locale: str | None
    confidence: float
    domains: Sequence[str] | None
    active: str | None
    system_act: str | Mapping[str, str] | None
    unknown: Literal["error", "warn"]


class NumberedSession:
    """It numbers its turns, so that a resent one is applied only once. Use it from one thread."""

    def __init__(
        self,
        session_id: str | None,
        policy: str | None,
        domains: Sequence[str] | None,
        turn: int,
        locale: str | None = None,
    ) -> None:
        self.id = uuid.uuid4().hex if session_id is None else session_id
        # The number of the next turn.
        self.turn = turn
        self._policy = policy
        self._domains = domains
        # The service remembers it, so it goes with the first turn that is taken here.
        self._locales = dict.fromkeys((0, turn), locale) if locale is not None else {}
        self._trip: RoundTrip | None = None

    def _body(self, given: ActInput) -> bytes:
        first = {"domains": self._domains, "policy": self._policy} if self.turn == 0 else {}
        if self.turn in self._locales:
            first["locale"] = self._locales[self.turn]
        fields = first | {name: value for name, value in given.items() if value is not None}
        return _as_json(fields | {"turn": self.turn})

    def _resumed(self, given: ActInput) -> RoundTrip | None:
        """The round trip that this same input began, and that an error cut short."""
        return self._trip if self._trip and self._trip.given == _as_json(given) else None

    def _begun(self, given: ActInput, reply: Reply) -> RoundTrip | None:
        """A call that is repeated keeps the answer that it has."""
        if reply.call is None:
            self._trip = None
        elif self._trip and self._trip.call.id == reply.call.id:
            self._trip.replies.append(reply)
            self._trip.given = _as_json(given)
        else:
            self._trip = RoundTrip(reply.call, [reply], _as_json(given))
        return self._trip


def _as_json(fields: Mapping[str, Any]) -> bytes:
    try:
        # A tracker's probabilities are often NumPy's.
        return to_json(fields, fallback=float)
    except (ValueError, TypeError) as error:
        raise NextactError("invalid_json", f"The input is not JSON data: {error}") from error


def schema_request(domains: Sequence[str] | None) -> Request:
    return Request("GET", f"/schema?{urlencode({'domains': domains or ()}, doseq=True)}")


def schema_in(body: bytes) -> dict[str, Any]:
    try:
        return TypeAdapter(dict[str, Any]).validate_json(body)
    except ValidationError as error:
        raise ServiceError(200, "invalid_reply", "That service is not nextact.") from error


class BlockingSession(NumberedSession):
    def __init__(self, backend: Backend | None, timeout: float | None, *arguments: Any) -> None:
        check_backend(backend, timeout)
        super().__init__(*arguments)
        self._backend = backend
        self._backend_timeout = timeout

    def act(self, *, explain: bool = False, **given: Unpack[ActInput]) -> Reply:
        """With a backend, a `call` is made and answered here, and the reply is the one after."""
        if self._backend is None:
            return self._take_turn(given, explain)
        if not (trip := self._resumed(given)):
            reply = self._take_turn(given, explain)
            if not (trip := self._begun(given, reply)):
                return reply
        trip.outcome = trip.outcome or ask(self._backend, trip.call, self._backend_timeout)
        with trip.posting():
            try:
                reply = self._take_turn({"result": trip.outcome.result}, explain)
            except NextactError as refusal:
                trip.outcome = trip.outcome.bare(refusal)
                reply = self._take_turn({"result": trip.outcome.result}, explain)
        self._trip = None
        return trip.ending_in(reply)

    def _take_turn(self, given: ActInput, explain: bool) -> Reply:
        raise NotImplementedError


class RemoteSession(NumberedSession):
    @property
    def _path(self) -> str:
        return f"/sessions/{quote(self.id, safe='')}"

    def _act_request(self, given: ActInput, explain: bool) -> Request:
        return Request("POST", f"{self._path}/act{'?explain=true' * explain}", self._body(given))

    def _outcome_request(self, success: bool, score: float | None, note: str | None) -> Request:
        outcome = {"success": success, "score": score, "note": note}
        return Request("POST", f"{self._path}/outcome", to_json(outcome, fallback=float))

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
