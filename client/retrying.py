"""Which replica a call goes to, and when it is tried again."""

import os
import time
from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from pydantic_core import from_json

from nextact.dialogue.errors import NextactError

DEFAULT_URL = "http://127.0.0.1:8000"
KEY_VARIABLE = "NEXTACT_API_KEY"
_PAUSES_SECONDS = (0.0, 0.05, 0.1, 0.25, 0.5)
_PASSING_STATUSES = (408, 502, 503, 504)


class ServiceError(NextactError):
    """The service refused a request, or `status` is None and it could not be reached."""

    def __init__(self, status: int | None, code: str, detail: str, /, **fields: Any) -> None:
        super().__init__(code, detail, **fields)
        self.status = status

    @property
    def may_pass(self) -> bool:
        """Then the turn may or may not have been applied, and it is safe to resend."""
        return self.status is None or self.status in _PASSING_STATUSES


class Request(NamedTuple):
    method: str
    path: str
    body: bytes | None = None


class Answer(NamedTuple):
    status: int
    body: bytes
    retry_after: str | None

    def failure(self, url: str) -> ServiceError | None:
        if 200 <= self.status < 300:
            return None
        try:
            fields = from_json(self.body)
            return ServiceError(self.status, fields.pop("code"), fields.pop("detail"), **fields)
        except (ValueError, KeyError, AttributeError, TypeError):
            # A proxy's page, or another program's.
            detail = f"{_address(url)} answered {self.status}: {self.body[:200]!r}"
            return ServiceError(self.status, f"http_{self.status}", detail)


def unreachable(url: str, error: Exception) -> ServiceError:
    cause = str(error) or type(error).__name__
    return ServiceError(None, "unreachable", f"{_address(url)} cannot be reached ({cause}).")


def _address(url: str) -> str:
    return f"The service at {urlsplit(url).netloc}"


class Replicas:
    """The addresses that calls take in turn."""

    def __init__(self, url: str | Sequence[str], api_key: str | None, retry_seconds: float) -> None:
        self._urls = [
            _checked(each.strip()) for each in ([url] if isinstance(url, str) else url or [""])
        ]
        self._retry_seconds = retry_seconds
        self._calls = 0
        self.headers = {"Content-Type": "application/json"}
        if key := (api_key or os.environ.get(KEY_VARIABLE, "")).strip():
            if not (key.isascii() and key.isprintable()):
                raise NextactError("invalid_key", "An API key is one line of ASCII.")
            self.headers["Authorization"] = f"Bearer {key}"

    def attempts(self) -> "Attempts":
        self._calls += 1
        first = self._calls % len(self._urls)
        return Attempts(self._urls[first:] + self._urls[:first], self._retry_seconds)


class Attempts:
    """One call's tries: each replica at once, then again with growing pauses, until time is up."""

    def __init__(self, urls: Sequence[str], retry_seconds: float) -> None:
        self._urls = urls
        self._deadline = time.monotonic() + retry_seconds
        self._failure: ServiceError | None = None
        self._asked_pause = 0.0

    def __iter__(self) -> Iterator[tuple[float, str]]:
        """The pause before each try, and its address. It ends by raising the last failure."""
        for pause in chain(_PAUSES_SECONDS, repeat(1.0)):
            pause, self._asked_pause = max(pause, self._asked_pause), 0.0
            for url in self._urls:
                if self._failure and time.monotonic() + pause >= self._deadline:
                    raise self._failure
                yield pause, url
                pause = 0.0

    def failed(self, failure: ServiceError, retry_after: str | None = None) -> None:
        if not failure.may_pass:
            raise failure
        self._failure = failure
        if retry_after and retry_after.isdecimal():
            self._asked_pause = float(retry_after)


def is_plain_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        is_plain = url.isprintable() and " " not in url and "@" not in parts.netloc
        return (
            is_plain
            and parts.scheme in ("http", "https")
            and bool(parts.hostname)
            and parts.port != 0
        )
    except ValueError:
        return False


def _checked(url: str) -> str:
    if is_plain_url(url):
        return url.rstrip("/")
    raise NextactError("invalid_url", f"Give the service's URL as in {DEFAULT_URL}, with no login.")
