"""The blocking client, on HTTPX."""

import time
from contextlib import nullcontext
from functools import cached_property
from typing import Self

import httpx

from nextact.client.remote import BaseClient, RemoteSession
from nextact.client.retrying import Request, Response, unreachable
from nextact.client.turns import BlockingSession, Opening, blocking, run_blocking


class Client(BaseClient["Session"]):
    """A blocking client of the service. Threads may share it.

    With several URLs, requests take them in turn and fail over. `api_key` defaults to the variable
    NEXTACT_API_KEY. `timeout` bounds one try: by default 5 seconds, or 30 for a turn with text.
    After a failure, tries go on for `retry_seconds`. `backend` carries out each call, and counts as
    `unknown` until it answers if it takes longer than `backend_timeout`. `on_failed_try` is called
    with every failure, even one that a retry then mends.
    """

    domains = blocking(BaseClient._domains)
    policies = blocking(BaseClient._policies)
    schema = blocking(BaseClient._schema)
    calls = blocking(BaseClient._calls)
    settle = blocking(BaseClient._settle)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def _http(self) -> httpx.Client:
        return httpx.Client()

    def _open(self, opening: Opening) -> "Session":
        return Session(self, opening)

    async def _try(self, url: str, request: Request, seconds: float) -> Response:
        # A late result may come after `close`.
        with httpx.Client() if self._http.is_closed else nullcontext(self._http) as http:
            try:
                sent = http.request(
                    request.method,
                    url + request.path,
                    content=request.body,
                    headers=self._headers,
                    timeout=seconds,
                )
            except httpx.TransportError as error:
                raise unreachable(url, error) from error
        return Response(sent.status_code, sent.content, sent.headers.get("Retry-After"))

    async def _pause(self, seconds: float) -> None:
        time.sleep(seconds)


class Session(RemoteSession, BlockingSession):
    """One dialogue of a `Client`."""

    outcome = blocking(RemoteSession._outcome)

    def delete(self) -> None:
        """End the dialogue. A result that is still to be posted goes first."""
        with self._lock:
            run_blocking(self._delete())
