"""The client for asyncio. It is on aiohttp, which the load tester needs for its speed."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Any, Self, Unpack

import aiohttp

from nextact.client.retrying import (
    DEFAULT_URL,
    Answer,
    Call,
    Replicas,
    ServiceError,
    unreachable,
)
from nextact.client.turns import ActInput, RemoteSession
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
    ) -> None:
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
    ) -> "AsyncSession":
        return AsyncSession(self, session_id, policy, domains, turn)

    async def close(self) -> None:
        if self._http:
            await self._http.close()
            self._http = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _send(self, call: Call) -> bytes:
        attempts = self._replicas.attempts()
        for pause, url in attempts:
            if pause:
                await asyncio.sleep(pause)
            failure: ServiceError | None
            try:
                answer = await self._try(url, call)
                failure, retry_after = answer.failure(url), answer.retry_after
            except (aiohttp.ClientError, TimeoutError) as error:
                failure, retry_after = unreachable(url, error), None
            if failure is None:
                break
            self._on_failed_try(failure)
            attempts.failed(failure, retry_after)
        return answer.body

    async def _try(self, url: str, call: Call) -> Answer:
        self._http = self._http or aiohttp.ClientSession(
            headers=self._replicas.headers,
            timeout=self._timeout,
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        request = self._http.request(
            call.method, url + call.path, data=call.body, allow_redirects=False
        )
        async with request as sent:
            return Answer(sent.status, await sent.read(), sent.headers.get("Retry-After"))


class AsyncSession(RemoteSession):
    def __init__(self, client: AsyncClient, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._client = client

    async def act(self, *, explain: bool = False, **given: Unpack[ActInput]) -> Reply:
        try:
            return self._accept(await self._client._send(self._act_call(given, explain)))
        except ServiceError as error:
            self._follow(error)
            raise

    async def delete(self) -> None:
        await self._client._send(Call("DELETE", self._path))
        self.turn = 0
