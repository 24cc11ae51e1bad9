"""The client for asyncio. It is on aiohttp, which the load tester needs for its speed."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any, Self, Unpack

import aiohttp

from nextact.client.backends import AsyncBackend, ask_async, check_backend
from nextact.client.retrying import (
    DEFAULT_URL,
    Answer,
    Replicas,
    Request,
    ServiceError,
    unreachable,
)
from nextact.client.turns import ActInput, RemoteSession, schema_in, schema_request
from nextact.dialogue.errors import NextactError
from nextact.dialogue.respond.reply_types import Reply


class AsyncClient:
    """`Client`'s sessions, awaited. `on_failed_try` hears even of failures that a retry mends."""

    def __init__(
        self,
        url: str | Sequence[str] = DEFAULT_URL,
        *,
        api_key: str | None = None,
        timeout: float = 5.0,
        retry_seconds: float = 10.0,
        on_failed_try: Callable[[ServiceError], None] = lambda error: None,
        backend: AsyncBackend | None = None,
        backend_timeout: float | None = None,
    ) -> None:
        check_backend(backend, backend_timeout, may_be_async=True)
        self._backend = backend
        self._backend_timeout = backend_timeout
        self._replicas = Replicas(url, api_key, retry_seconds)
        self._timeout = aiohttp.ClientTimeout(total=timeout)
        self._on_failed_try = on_failed_try
        # Made on first use, since that takes a running loop.
        self._http: aiohttp.ClientSession | None = None

    def session(
        self,
        session_id: str | None = None,
        *,
        policy: str | None = None,
        domains: Sequence[str] | None = None,
        turn: int = 0,
        locale: str | None = None,
        backend: AsyncBackend | None = None,
    ) -> "AsyncSession":
        check_backend(backend, None, may_be_async=True)
        backend = self._backend if backend is None else backend
        return AsyncSession(self, backend, session_id, policy, domains, turn, locale)

    async def schema(self, domains: Sequence[str] | None = None) -> dict[str, Any]:
        """The JSON Schema of `heard`, for a language model's structured output."""
        return schema_in(await self._send(schema_request(domains)))

    async def close(self) -> None:
        if self._http:
            await self._http.close()
            self._http = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _send(self, request: Request) -> bytes:
        attempts = self._replicas.attempts()
        for pause, url in attempts:
            if pause:
                await asyncio.sleep(pause)
            failure: ServiceError | None
            try:
                answer = await self._try(url, request)
                failure, retry_after = answer.failure(url), answer.retry_after
            except (aiohttp.ClientError, TimeoutError) as error:
                failure, retry_after = unreachable(url, error), None
            if failure is None:
                break
            self._on_failed_try(failure)
            attempts.failed(failure, retry_after)
        return answer.body

    async def _try(self, url: str, request: Request) -> Answer:
        self._http = self._http or aiohttp.ClientSession(
            headers=self._replicas.headers,
            timeout=self._timeout,
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        sending = self._http.request(
            request.method, url + request.path, data=request.body, allow_redirects=False
        )
        async with sending as sent:
            return Answer(sent.status, await sent.read(), sent.headers.get("Retry-After"))


class AsyncSession(RemoteSession):
    def __init__(self, client: AsyncClient, backend: AsyncBackend | None, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._client = client
        self._backend = backend

    async def act(self, *, explain: bool = False, **given: Unpack[ActInput]) -> Reply:
        """If this is cancelled, the backend runs on, and the next `act` posts its result."""
        if self._backend is None:
            return await self._take_turn(given, explain)
        if not (trip := self._resumed(given)):
            reply = await self._take_turn(given, explain)
            if not (trip := self._begun(given, reply)):
                return reply
        if trip.outcome is None:
            if trip.running is None or trip.running.cancelled():
                asking = ask_async(self._backend, trip.call, self._client._backend_timeout)
                trip.running = asyncio.create_task(asking)
            trip.outcome = await asyncio.shield(trip.running)
        with trip.posting():
            try:
                reply = await self._take_turn({"result": trip.outcome.result}, explain)
            except NextactError as refusal:
                trip.outcome = trip.outcome.bare(refusal)
                reply = await self._take_turn({"result": trip.outcome.result}, explain)
        self._trip = None
        return trip.ending_in(reply)

    async def _take_turn(self, given: ActInput, explain: bool) -> Reply:
        try:
            return self._accept(await self._client._send(self._act_request(given, explain)))
        except ServiceError as error:
            self._follow(error)
            raise

    async def outcome(
        self, success: bool, score: float | None = None, note: str | None = None
    ) -> None:
        """How the dialogue ended, for the decision log. Post it before `delete`."""
        await self._client._send(self._outcome_request(success, score, note))

    async def delete(self) -> None:
        await self._client._send(Request("DELETE", self._path))
        self.turn, self._trip = 0, None
