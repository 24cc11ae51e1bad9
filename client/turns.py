"""What every kind of session does: it numbers its turns, and takes each call to the backend.

This is written once, as coroutines. The asynchronous client awaits them. In the blocking client
and the manager nothing ever suspends, so `run_blocking` runs them without an event loop.
"""

import logging
import threading
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import datetime
from functools import wraps
from typing import (
    Any,
    Generic,
    Literal,
    NamedTuple,
    ParamSpec,
    Required,
    TypedDict,
    TypeVar,
    Unpack,
    cast,
)

from pydantic_core import to_json

from nextact.client.backends import Answer, AsyncBackend, ask, check_backend, in_a_thread, unknown
from nextact.client.retrying import ServiceError
from nextact.dialogue.errors import NextactError
from nextact.dialogue.respond.reply_types import Call, InputWarning, Reply
from nextact.dialogue.state.ledger import QUESTIONS

logger = logging.getLogger(__name__)

T = TypeVar("T")
P = ParamSpec("P")
# No dialogue needs as many in one turn, so only a fault could reach this.
MAX_CALLS_IN_A_TURN = 20


class UserAct(TypedDict, total=False):
    """One guess at what the user meant, such as `{"act": "affirm()", "confidence": 0.8}`."""

    act: Required[str | Sequence[str]]
    confidence: float
    domain: str | None


class TextGuess(TypedDict, total=False):
    """One of a recogniser's guesses at the user's words."""

    text: Required[str]
    confidence: float


class ActInput(TypedDict, total=False):
    """The fields of `POST /sessions/{id}/act` that change from turn to turn."""

    belief: Mapping[str, Any] | None
    user_acts: Sequence[UserAct] | None
    text: str | Sequence[TextGuess] | None
    heard: Mapping[str, Any] | None
    result: Mapping[str, Any] | None
    known: Mapping[str, str | int | None] | None
    interrupted: bool
    echo: bool | None
    now: datetime | str | None
    locale: str | None
    confidence: float
    domains: Sequence[str] | None
    active: str | None
    system_act: str | Mapping[str, str] | None
    unknown: Literal["error", "warn"]


@dataclass
class RoundTrip:
    """A call whose result the service has not acknowledged. It survives an `act` that raises."""

    call: Call
    # The replies that held the call. The frontend has not seen them.
    replies: list[Reply]
    # The input that led to the last of them. If the same comes again it is a resend, not a turn.
    given: bytes | None
    answer: Answer | None = None


class Opening(NamedTuple):
    """The arguments that a session was started with."""

    session_id: str
    policy: str | None
    domains: Sequence[str] | None
    turn: int
    locale: str | None
    backend: AsyncBackend | None
    backend_timeout: float | None


class SessionSource(ABC, Generic[T]):
    """A client or a manager: it starts sessions, and gives them its backend."""

    _is_async = False

    def __init__(self, backend: AsyncBackend | None, backend_timeout: float | None) -> None:
        check_backend(backend, backend_timeout, self._is_async)
        self._backend = backend
        self._backend_timeout = backend_timeout

    def session(
        self,
        session_id: str | None = None,
        *,
        policy: str | None = None,
        domains: Sequence[str] | None = None,
        turn: int = 0,
        locale: str | None = None,
        backend: AsyncBackend | None = None,
    ) -> T:
        """Start a dialogue, under a random id by default. With `turn`, pick one up."""
        check_backend(backend, None, self._is_async)
        session_id = uuid.uuid4().hex if session_id is None else session_id
        backend = self._backend if backend is None else backend
        return self._open(
            Opening(session_id, policy, domains, turn, locale, backend, self._backend_timeout)
        )

    @abstractmethod
    def _open(self, opening: Opening) -> T: ...


class BaseSession(ABC):
    """One dialogue. Its turns are numbered, so that one that is resent is applied only once."""

    def __init__(self, opening: Opening) -> None:
        self.id = opening.session_id
        # The number of the next turn.
        self.turn = opening.turn
        self._opening = opening
        self._trip: RoundTrip | None = None
        # Replies to late results. They are said at the start of the next reply.
        self._untold: list[Reply] = []

    @abstractmethod
    async def _take_turn(self, given: ActInput, explain: bool) -> Reply:
        """Take one turn, and move `turn` on."""

    @abstractmethod
    async def _ask(self, call: Call) -> Answer:
        """Run the backend. A timeout is `unknown`, and a booking's late answer is passed on."""

    async def _act(self, given: ActInput, explain: bool) -> Reply:
        if not (self._trip and self._trip.given == as_json(given)):
            reply = await self._send_input(given, explain)
            if self._opening.backend is None or reply.call is None:
                await self._leave_trip()
                return self._with_untold(reply)
            if not (self._trip and self._trip.call.id == reply.call.id):
                await self._leave_trip()
                self._trip = RoundTrip(reply.call, [], None)
            self._trip.replies.append(reply)
            self._trip.given = as_json(given)
        # One result may lead to another call, as when a booking is found and then a new time is.
        for _ in range(MAX_CALLS_IN_A_TURN):
            reply = await self._finish_trip(self._trip, explain)
            if reply.call is None:
                return self._with_untold(reply)
            self._trip = RoundTrip(reply.call, [reply], as_json(given))
        detail = f"One turn led to over {MAX_CALLS_IN_A_TURN} calls. The last was not carried out."
        raise NextactError("too_many_calls", detail)

    async def _send_input(self, given: ActInput, explain: bool) -> Reply:
        if self._untold:
            # To the service, the last reply is one that the user has not heard.
            given = given | {"interrupted": True}
        try:
            return await self._take_turn(given, explain)
        except NextactError as error:
            if error.code == "session_not_found":
                await self._leave_trip()
            raise

    async def _finish_trip(self, trip: RoundTrip, explain: bool) -> Reply:
        """Post the call's result, and return one reply for the whole round trip."""
        answer = await self._answer(trip)
        try:
            reply, warnings = await self._post(answer, explain, trip.call.kind in QUESTIONS)
        except NextactError as error:
            error.fields["result"] = answer.result
            if not _is_temporary(error):
                trip.given = None
            raise
        self._trip = None
        # A reply that says only "one moment" is out of date by now.
        said = [each for each in trip.replies if len(each.acts) > 1]
        warnings = [*(warning for each in trip.replies for warning in each.warnings), *warnings]
        if reply.explain and (earlier := trip.replies[-1].explain):
            reply.explain.heard, reply.explain.words = earlier.heard, earlier.words
        return _joined(said, reply, warnings)

    async def _answer(self, trip: RoundTrip) -> Answer:
        """The backend is asked once, however often posting its answer fails."""
        trip.answer = trip.answer or await self._ask(trip.call)
        return trip.answer

    async def _post(
        self, answer: Answer, explain: bool, is_question: bool = False
    ) -> tuple[Reply, list[InputWarning]]:
        try:
            reply = await self._take_turn({"result": answer.result}, explain)
        except NextactError as refusal:
            answer = answer.status_only(refusal, is_question)
            reply = await self._take_turn({"result": answer.result}, explain)
        return reply, list(answer.warnings)

    async def _leave_trip(self) -> None:
        """Deliver the result of a call that the dialogue has moved past, or that outlives it."""
        if self._trip and self._trip.call.kind in QUESTIONS:
            self._trip = None
        elif self._trip:
            await self._post_late(await self._answer(self._trip))

    async def _post_late(self, answer: Answer) -> None:
        """Post a result that no `act` is waiting for. The user hears of it in the next reply."""
        call_id, turn = answer.result["id"], self.turn
        if self._trip and self._trip.call.id == call_id:
            self._trip.answer = answer
        elif answer.result["status"] == "unknown":
            return
        try:
            reply, _ = await self._post(answer, explain=False)
            if self.turn > turn:
                self._untold.append(reply)
        except NextactError as error:
            logger.error("The result of %s could not be posted: %s", call_id, error.code)
            if _is_temporary(error):
                return
        if self._trip and self._trip.call.id == call_id:
            self._trip = None

    def _with_untold(self, reply: Reply) -> Reply:
        untold, self._untold = self._untold, []
        return _joined(untold, reply, []) if untold else reply

    def _start_again(self) -> None:
        self.turn, self._trip, self._untold = 0, None, []

    def _fields(self, given: ActInput) -> dict[str, Any]:
        own = self._opening
        first = {"domains": own.domains, "policy": own.policy} if self.turn == 0 else {}
        if own.locale is not None and self.turn in (0, own.turn):
            # The service remembers it, so it goes only with the first turn taken here.
            first["locale"] = own.locale
        fields = first | {name: value for name, value in given.items() if value is not None}
        return fields | {"turn": self.turn}


class BlockingSession(BaseSession):
    """A session whose `act` blocks. Use it from one thread at a time."""

    def __init__(self, opening: Opening) -> None:
        super().__init__(opening)
        # A late result is posted from another thread.
        self._lock = threading.Lock()

    def act(self, *, explain: bool = False, **given: Unpack[ActInput]) -> Reply:
        """Take a turn. With a backend, a call is carried out, and the reply follows its result.

        The arguments are the request's fields. After 20 calls it raises `too_many_calls`. If the
        service refuses what the backend returned, a booking's status is posted alone, and a
        question fails, with the warning `invalid_result`. If a result cannot be posted, this
        raises with it in `fields["result"]`, and the next `act` posts it.
        """
        with self._lock:
            return run_blocking(self._act(given, explain))

    async def _ask(self, call: Call) -> Answer:
        backend, timeout = self._opening.backend, self._opening.backend_timeout
        if timeout is None:
            # In this thread, since a database's connection may be tied to it.
            return ask(backend, call)
        running = in_a_thread(lambda: ask(backend, call))
        try:
            return running.result(timeout)
        except TimeoutError as error:
            if call.kind not in QUESTIONS:
                in_a_thread(lambda: self._post_when_done(running))
            return unknown(call, error)

    def _post_when_done(self, running: Future[Answer]) -> None:
        answer = running.result()
        with self._lock:
            run_blocking(self._post_late(answer))


def run_blocking(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine that never suspends, because all that it awaits simply blocks."""
    try:
        coroutine.send(None)
    except StopIteration as finished:
        return cast(T, finished.value)
    raise RuntimeError("A blocking call tried to wait for an event loop.")


def blocking(method: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, T]:
    """The same method, for a caller that does not await it."""

    @wraps(method)
    def run(*arguments: P.args, **named: P.kwargs) -> T:
        return run_blocking(method(*arguments, **named))

    return run


def as_json(fields: Mapping[str, Any]) -> bytes:
    try:
        # A tracker's probabilities are often NumPy's.
        return to_json(fields, fallback=float)
    except (ValueError, TypeError) as error:
        raise NextactError("invalid_json", f"The input is not JSON data: {error}") from error


def _is_temporary(error: NextactError) -> bool:
    return isinstance(error, ServiceError) and error.is_temporary


def _joined(earlier: Sequence[Reply], last: Reply, warnings: Sequence[InputWarning]) -> Reply:
    """Return `last`, with the acts and words of the earlier replies in front of its own."""
    replies = [*earlier, last]
    return last.model_copy(
        update={
            "acts": [act for each in replies for act in each.acts],
            "text": " ".join(each.text for each in replies),
            "warnings": [*warnings, *last.warnings],
        }
    )
