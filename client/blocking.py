"""The blocking client."""

import time
from collections.abc import Sequence
from typing import Any, Self

import httpx
from pydantic_core import from_json

from nextact.client.backends import Backend, check_backend
from nextact.client.retrying import (
    DEFAULT_URL,
    Answer,
    Replicas,
    Request,
    ServiceError,
    unreachable,
)
from nextact.client.turns import ActInput, BlockingSession, RemoteSession, schema_in, schema_request
from nextact.dialogue.respond.reply_types import Reply


class Client:
    """Threads may share it. With several URLs, calls take them in turn and fail over.

    `api_key` defaults to the variable NEXTACT_API_KEY. `timeout` bounds one try, and no new try
    begins after `retry_seconds`. `backend` answers each call, within `backend_timeout` if set.
    """

    def __init__(
        self,
        url: str | Sequence[str] = DEFAULT_URL,
        *,
        api_key: str | None = None,
        timeout: float = 5.0,
        retry_seconds: float = 10.0,
        backend: Backend | None = None,
        backend_timeout: float | None = None,
    ) -> None:
        check_backend(backend, backend_timeout)
        self._backend = backend
        self._backend_timeout = backend_timeout
        self._replicas = Replicas(url, api_key, retry_seconds)
        self._http = httpx.Client(headers=self._replicas.headers, timeout=timeout)

    def session(
        self,
        session_id: str | None = None,
        *,
        policy: str | None = None,
        domains: Sequence[str] | None = None,
        turn: int = 0,
        locale: str | None = None,
        backend: Backend | None = None,
    ) -> "Session":
        """A new dialogue, or with `turn` one that is under way. The default id is random."""
        backend = self._backend if backend is None else backend
        return Session(
            self, backend, self._backend_timeout, session_id, policy, domains, turn, locale
        )

    def domains(self) -> list[dict[str, Any]]:
        return self._listed("domains")

    def policies(self) -> list[dict[str, Any]]:
        return self._listed("policies")

    def schema(self, domains: Sequence[str] | None = None) -> dict[str, Any]:
        """The JSON Schema of `heard`, for a language model's structured output."""
        return schema_in(self._send(schema_request(domains)))

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _listed(self, what: str) -> list[dict[str, Any]]:
        body = self._send(Request("GET", f"/{what}"))
        try:
            return list(from_json(body)[what])
        except (ValueError, KeyError, TypeError) as error:
            raise ServiceError(200, "invalid_reply", "That service is not nextact.") from error

    def _send(self, request: Request) -> bytes:
        attempts = self._replicas.attempts()
        for pause, url in attempts:
            time.sleep(pause)
            try:
                sent = self._http.request(request.method, url + request.path, content=request.body)
            except httpx.TransportError as error:
                attempts.failed(unreachable(url, error))
                continue
            answer = Answer(sent.status_code, sent.content, sent.headers.get("Retry-After"))
            if (failure := answer.failure(url)) is None:
                break
            attempts.failed(failure, answer.retry_after)
        return answer.body


class Session(BlockingSession, RemoteSession):
    def __init__(self, client: Client, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._client = client

    def _take_turn(self, given: ActInput, explain: bool) -> Reply:
        try:
            return self._accept(self._client._send(self._act_request(given, explain)))
        except ServiceError as error:
            self._follow(error)
            raise

    def outcome(self, success: bool, score: float | None = None, note: str | None = None) -> None:
        """How the dialogue ended, for the decision log. Post it before `delete`."""
        self._client._send(self._outcome_request(success, score, note))

    def delete(self) -> None:
        self._client._send(Request("DELETE", self._path))
        self.turn, self._trip = 0, None
