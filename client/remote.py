"""The service's routes, and retrying, for both clients. Each client adds only its HTTP library."""

import time
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar
from urllib.parse import quote, urlencode

from pydantic import TypeAdapter, ValidationError

from nextact.client.backends import AsyncBackend, Result
from nextact.client.retrying import (
    DEFAULT_URL,
    Replicas,
    Request,
    Response,
    ServiceError,
    headers_for,
)
from nextact.client.turns import ActInput, BaseSession, Opening, SessionSource, as_json
from nextact.dialogue.respond.reply_types import Reply

T = TypeVar("T")
# The service may wait 20 seconds for a language model to read a turn's text.
_TEXT_SECONDS = 30.0
_OBJECT = TypeAdapter(dict[str, Any])


class BaseClient(SessionSource[T]):
    """A connection to a service's replicas. Each client publishes the routes, blocking or not."""

    def __init__(
        self,
        url: str | Sequence[str] = DEFAULT_URL,
        *,
        api_key: str | None = None,
        timeout: float | None = None,
        retry_seconds: float = 10.0,
        on_failed_try: Callable[[ServiceError], None] = lambda error: None,
        backend: AsyncBackend | None = None,
        backend_timeout: float | None = None,
    ) -> None:
        super().__init__(backend, backend_timeout)
        self._replicas = Replicas(url)
        self._headers = headers_for(api_key)
        self._timeout = timeout
        self._retry_seconds = retry_seconds
        self._on_failed_try = on_failed_try

    async def _domains(self) -> list[dict[str, Any]]:
        """List the service's domains."""
        return await self._list("domains")

    async def _policies(self) -> list[dict[str, Any]]:
        """List the policies that a new session can have."""
        return await self._list("policies")

    async def _schema(self, domains: Sequence[str] | None = None) -> dict[str, Any]:
        """Return the JSON Schema of `heard`, for a language model's structured output."""
        return await self._get("/schema", domains=domains or ())

    async def _calls(self) -> list[dict[str, Any]]:
        """List the calls that are still out or `unknown`, oldest first."""
        return await self._list("calls")

    async def _settle(self, session_id: str, result: Result) -> Reply:
        """Post the result of one of `calls()`, with its `id`. Its session may have gone."""
        return await self._post_turn(session_id, {"result": result})

    @abstractmethod
    async def _try(self, url: str, request: Request, seconds: float) -> Response:
        """Send a request once. Raise `unreachable` if no response comes in time."""

    @abstractmethod
    async def _pause(self, seconds: float) -> None:
        """Wait between tries."""

    async def _send(self, request: Request) -> bytes:
        """Return a response's body. Temporary failures are retried for `retry_seconds`."""
        seconds = request.seconds if self._timeout is None else self._timeout
        tries, deadline = self._replicas.tries(), None
        _, url = next(tries)
        while True:
            retry_after = ""
            try:
                response = await self._try(url, request, seconds)
                if (failure := response.failure(url)) is None:
                    return response.body
                retry_after = response.retry_after or ""
            except ServiceError as error:
                failure = error
            self._on_failed_try(failure)
            deadline = deadline or time.monotonic() + self._retry_seconds
            pause, url = next(tries)
            # Retry-After is one replica's word, so the others are still tried at once.
            if pause and retry_after.isdecimal():
                pause = max(pause, float(retry_after))
            if not failure.is_temporary or time.monotonic() + pause >= deadline:
                raise failure
            if pause:
                await self._pause(pause)

    async def _get(self, path: str, **query: Any) -> dict[str, Any]:
        body = await self._send(Request("GET", f"{path}?{urlencode(query, doseq=True)}"))
        return _parsed(body, _OBJECT.validate_json)

    async def _list(self, what: str) -> list[dict[str, Any]]:
        """Return all of `GET /domains`, `/policies` or `/calls`, however many pages it has."""
        found, page = [], await self._get(f"/{what}")
        while isinstance(page.get(what), list):
            found += page[what]
            if not page.get("next"):
                return found
            page = await self._get(f"/{what}", after=page["next"])
        raise _not_nextact()

    async def _post_turn(
        self, session_id: str, fields: Mapping[str, Any], explain: bool = False
    ) -> Reply:
        path = f"{_path(session_id)}/act{'?explain=true' * explain}"
        request = Request("POST", path, as_json(fields))
        if fields.get("text"):
            request = request._replace(seconds=_TEXT_SECONDS)
        return _parsed(await self._send(request), Reply.model_validate_json)


class RemoteSession(BaseSession):
    """A session that the service holds."""

    def __init__(self, client: BaseClient[Any], opening: Opening) -> None:
        super().__init__(opening)
        self._client = client

    async def _take_turn(self, given: ActInput, explain: bool) -> Reply:
        result = given.get("result")
        try:
            if result and self.turn == 0:
                # With no turn number. The call's id makes it safe to resend.
                return await self._client._post_turn(self.id, {"result": result}, explain)
            reply = await self._client._post_turn(self.id, self._fields(given), explain)
        except ServiceError as error:
            if error.code not in ("turn_conflict", "session_not_found"):
                raise
            # The session finds its place, so that the next turn goes through.
            tried, self.turn = self.turn, error.fields.get("expected_turn", 0)
            if not result or self.turn == tried:
                raise
            # A result is due whatever has become of its session.
            return await self._take_turn(given, explain)
        self.turn = max(self.turn, reply.turn + 1)
        return reply

    async def _outcome(
        self, success: bool, score: float | None = None, note: str | None = None
    ) -> None:
        """Say how the dialogue ended, for the decision log. Call this before `delete`."""
        body = as_json({"success": success, "score": score, "note": note})
        await self._client._send(Request("POST", f"{_path(self.id)}/outcome", body))

    async def _delete(self) -> None:
        await self._leave_trip()
        await self._client._send(Request("DELETE", _path(self.id)))
        self._start_again()


def _path(session_id: str) -> str:
    return f"/sessions/{quote(session_id, safe='')}"


def _parsed(body: bytes, parse: Callable[[bytes], T]) -> T:
    try:
        return parse(body)
    except ValidationError as error:
        raise _not_nextact() from error


def _not_nextact() -> ServiceError:
    return ServiceError(200, "invalid_reply", "That service is not nextact.")
