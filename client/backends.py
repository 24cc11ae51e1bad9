"""The round trip: a reply's call goes to the frontend's backend, and its result comes back."""

import asyncio
import inspect
import logging
import threading
import traceback
from collections.abc import Awaitable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol, Required, TypedDict, get_args

from pydantic_core import to_jsonable_python

from nextact.client.retrying import ServiceError
from nextact.dialogue.errors import NextactError, quoted
from nextact.dialogue.respond.reply_types import Call, InputWarning, Reply

logger = logging.getLogger(__name__)

Status = Literal["done", "refused", "failed", "unknown"]
# The service's ways of saying that it cannot take what a result holds.
_BAD_CONTENTS = ("invalid_request", "invalid_json", "unknown_field", "over_limit", "body_too_large")


class Result(TypedDict, total=False):
    """A backend's answer. `failed` means certainly not done. The `id` is filled in."""

    status: Required[Status]
    facts: Mapping[str, Any]
    reason: str
    alternatives: Sequence[Mapping[str, Any]]
    id: str


class Backend(Protocol):
    def __call__(self, call: Call, /) -> Result:
        """It may get a call again after a crash, so `call.id` should be its idempotency key."""


class AsyncBackend(Protocol):
    def __call__(self, call: Call, /) -> Awaitable[Result] | Result:
        """A plain function runs in a thread, so that it does not hold up the loop."""


class Outcome(NamedTuple):
    """A result that is ready to post, and what was wrong with the backend's own."""

    result: dict[str, Any]
    warnings: tuple[InputWarning, ...] = ()

    def bare(self, refusal: NextactError) -> "Outcome":
        """A fact that the service refuses must not keep the user from hearing the status."""
        if refusal.code not in _BAD_CONTENTS:
            raise refusal
        detail = f"Only the status of the backend's result was taken. {refusal.detail}"
        warning = InputWarning(code="invalid_result", detail=detail)
        return Outcome({key: self.result[key] for key in ("id", "status")}, (warning,))


def check_backend(backend: object, timeout: float | None, may_be_async: bool = False) -> None:
    if backend is not None and not callable(backend):
        raise NextactError("invalid_backend", "A backend is a function from a call to its result.")
    if inspect.iscoroutinefunction(backend) and not may_be_async:
        raise NextactError("invalid_backend", "An async backend needs the AsyncClient.")
    if timeout is not None and not 0 < timeout <= threading.TIMEOUT_MAX:
        raise NextactError("invalid_backend", "backend_timeout is a number of seconds, or None.")


def ask(backend: Backend, call: Call, timeout: float | None) -> Outcome:
    """With no timeout it runs in this thread, to which a database's connection may be tied."""
    try:
        given = backend(call) if timeout is None else _in_a_thread(backend, call).result(timeout)
        return _outcome(call, given)
    except Exception as error:
        return _unknown(call, error)


async def ask_async(backend: AsyncBackend, call: Call, timeout: float | None) -> Outcome:
    try:
        async with asyncio.timeout(timeout):
            is_async = inspect.iscoroutinefunction(backend)
            given = backend(call) if is_async else asyncio.wrap_future(_in_a_thread(backend, call))
            while inspect.isawaitable(given):
                given = await given
        return _outcome(call, given)
    except Exception as error:
        return _unknown(call, error)


def _in_a_thread(backend: AsyncBackend, call: Call) -> Future[Any]:
    """Not a pool's, since a backend that hangs would then keep the process from ending."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(backend(call))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=[run], daemon=True).start()
    return future


def _outcome(call: Call, given: object) -> Outcome:
    # Dates, decimals and UUIDs become text.
    result = to_jsonable_python(given, fallback=str, inf_nan_mode="strings")
    if not isinstance(result, dict) or result.get("status") not in get_args(Status):
        raise ValueError(f"{quoted(given)} is no result. It needs a status of {get_args(Status)}.")
    if result.get("id") not in (None, call.id):
        raise ValueError(f"The result is that of another call, {quoted(result['id'])}.")
    return Outcome(result | {"id": call.id})


def _unknown(call: Call, error: Exception) -> Outcome:
    """It may have booked before it raised. Its message may hold details, so that is not logged."""
    kind, frames = type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
    logger.error("The backend gave no result for %s: %s\n%s", call.id, kind, frames.rstrip())
    detail = f"The backend gave no result, so it is unknown. {kind}: {error}".removesuffix(": ")
    warning = InputWarning(code="backend_error", detail=detail, domain=call.domain)
    return Outcome({"id": call.id, "status": "unknown"}, (warning,))


@dataclass
class RoundTrip:
    """A call whose result the service has yet to acknowledge. It outlasts an `act` that raises."""

    call: Call
    # The replies that gave the call, which the caller has not seen.
    replies: list[Reply]
    # The input behind the last of them. The same again is a resend, and no new turn.
    given: bytes | None
    outcome: Outcome | None = None
    running: asyncio.Task[Outcome] | None = None

    @contextmanager
    def posting(self) -> Iterator[None]:
        """The backend has answered, and even a session that is lost must not lose that."""
        try:
            yield
        except NextactError as error:
            error.fields["result"] = self.outcome and self.outcome.result
            if not (isinstance(error, ServiceError) and error.may_pass):
                self.given = None
            raise

    def ending_in(self, last: Reply) -> Reply:
        """One reply for them all. A lone "one moment" is out of date by now."""
        said = [*(each for each in self.replies if len(each.acts) > 1), last]
        warnings = [warning for each in self.replies for warning in each.warnings]
        warnings += [*(self.outcome.warnings if self.outcome else ()), *last.warnings]
        merged: dict[str, Any] = {
            "acts": [act for each in said for act in each.acts],
            "text": " ".join(each.text for each in said),
            "warnings": warnings,
        }
        if last.explain and (earlier := self.replies[-1].explain):
            merged["explain"] = last.explain.model_copy(update={"heard": earlier.heard})
        return last.model_copy(update=merged)
