"""The client for asyncio. It is on aiohttp, which the load tester needs for its speed."""

import asyncio
from collections.abc import Coroutine
from contextlib import nullcontext
from typing import Any, Self, TypeVar, Unpack

import aiohttp

from nextact.client.backends import (
    Answer,
    ask_async,
    in_a_thread,
    unknown,
)
from nextact.client.remote import BaseClient, RemoteSession
from nextact.client.retrying import Request, Response, unreachable
from nextact.client.turns import ActInput, Opening
from nextact.dialogue.respond.reply_types import Call, Reply
from nextact.dialogue.state.ledger import QUESTIONS

T = TypeVar("T")

# The event loop holds its tasks weakly, and these must finish even if their session is dropped.
_background: set[asyncio.Task[Any]] = set()


class AsyncClient(BaseClient["AsyncSession"]):
    """A client for asyncio, with `Client`'s arguments and methods."""

    _is_async = True
    # Made on first use, since that takes a running loop.
    _http: aiohttp.ClientSession | None = None

    domains = BaseClient._domains
    policies = BaseClient._policies
    schema = BaseClient._schema
    calls = BaseClient._calls
    settle = BaseClient._settle

    async def close(self) -> None:
        if self._http:
            await self._http.close()

    async def __aenter__(self) -> Self:
        if self._http and self._http.closed:
            self._http = None
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _open(self, opening: Opening) -> "AsyncSession":
        return AsyncSession(self, opening)

    async def _try(self, url: str, request: Request, seconds: float) -> Response:
        self._http = self._http or _connections()
        try:
            # A late result may come after `close`.
            async with (
                _connections() if self._http.closed else nullcontext(self._http) as http,
                http.request(
                    request.method,
                    url + request.path,
                    data=request.body,
                    headers=self._headers,
                    timeout=aiohttp.ClientTimeout(total=seconds),
                    allow_redirects=False,
                ) as sent,
            ):
                return Response(sent.status, await sent.read(), sent.headers.get("Retry-After"))
        except (aiohttp.ClientError, TimeoutError) as error:
            raise unreachable(url, error) from error

    async def _pause(self, seconds: float) -> None:
        await asyncio.sleep(seconds)


class AsyncSession(RemoteSession):
    """One dialogue of an `AsyncClient`."""

    outcome = RemoteSession._outcome

    def __init__(self, client: AsyncClient, opening: Opening) -> None:
        super().__init__(client, opening)
        # A late result is posted from a task of its own.
        self._lock = asyncio.Lock()
        # The backend's run for an `act` that was cancelled, which the next `act` takes over.
        self._running: dict[str, asyncio.Task[Answer]] = {}

    async def act(self, *, explain: bool = False, **given: Unpack[ActInput]) -> Reply:
        """Take a turn. With a backend, a call is carried out, and the reply follows its result.

        If this is cancelled, the backend runs on, and a booking's result is still posted.
        """
        async with self._lock:
            return await self._act(given, explain)

    async def delete(self) -> None:
        """End the dialogue. A result that is still to be posted goes first."""
        async with self._lock:
            await self._delete()

    async def _ask(self, call: Call) -> Answer:
        running = self._running.pop(call.id, None)
        if running is None or running.cancelled():
            running = _start(ask_async(self._opening.backend, call, in_a_thread))
        try:
            return await asyncio.wait_for(asyncio.shield(running), self._opening.backend_timeout)
        except TimeoutError as error:
            if call.kind not in QUESTIONS:
                _start(self._post_when_done(running))
            return unknown(call, error)
        except asyncio.CancelledError:
            self._running[call.id] = running
            if not (running.cancelled() or call.kind in QUESTIONS):
                _start(self._post_if_abandoned(call, running))
            raise

    async def _post_when_done(self, running: asyncio.Task[Answer]) -> None:
        answer = await running
        async with self._lock:
            await self._post_late(answer)

    async def _post_if_abandoned(self, call: Call, running: asyncio.Task[Answer]) -> None:
        """Post a cancelled turn's result, unless a later `act` has taken the call over."""
        answer = await running
        async with self._lock:
            if self._running.pop(call.id, None):
                await self._post_late(answer)


def _start(work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    task = asyncio.create_task(work)
    _background.add(task)
    task.add_done_callback(_background.discard)
    return task


def _connections() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0), cookie_jar=aiohttp.DummyCookieJar()
    )
