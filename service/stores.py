"""Where sessions live: opaque bytes under an id, replaced only by compare-and-set."""

import hashlib
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from typing import Any, Protocol

import redis.asyncio as redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff


class StoreUnavailableError(Exception):
    """The store did not answer. A write may or may not have happened."""


class Store(Protocol):
    async def get(self, session_id: str) -> bytes | None: ...

    async def replace(self, session_id: str, old: bytes | None, new: bytes) -> bool:
        """Write `new` and renew the expiry, if and only if the session is still `old`."""

    async def delete(self, session_id: str) -> bool: ...

    async def ping(self) -> None: ...

    async def close(self) -> None: ...


class MemoryStore:
    def __init__(self, session_seconds: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._session_seconds = session_seconds
        self._clock = clock
        # In order of expiry, since every session lives equally long after its last write.
        self._sessions: OrderedDict[str, tuple[float, bytes]] = OrderedDict()

    async def get(self, session_id: str) -> bytes | None:
        return self._current(session_id)

    async def replace(self, session_id: str, old: bytes | None, new: bytes) -> bool:
        if self._current(session_id) != old:
            return False
        self._sessions[session_id] = (self._clock() + self._session_seconds, new)
        self._sessions.move_to_end(session_id)
        return True

    async def delete(self, session_id: str) -> bool:
        return self._current(session_id) is not None and bool(self._sessions.pop(session_id))

    async def ping(self) -> None:
        """Memory is always there."""

    async def close(self) -> None:
        self._sessions.clear()

    def _current(self, session_id: str) -> bytes | None:
        now = self._clock()
        while self._sessions and next(iter(self._sessions.values()))[0] <= now:
            self._sessions.popitem(last=False)
        found = self._sessions.get(session_id)
        return found[1] if found else None


KEY_PREFIX = "nextact:session:"

_COMPARE_AND_SET = """
local current = redis.call('GET', KEYS[1])
if (current and redis.sha1hex(current) or '') ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[2], 'EX', ARGV[3])
return 1
"""


class RedisStore:
    def __init__(self, url: str, session_seconds: int) -> None:
        self._session_seconds = session_seconds
        # No retries: a write that is resent after it took effect would look like a lost race,
        # and its turn would be applied again.
        pool = redis.BlockingConnectionPool.from_url(url, retry=Retry(NoBackoff(), 0))
        self._client = redis.Redis.from_pool(pool)
        self._compare_and_set = self._client.register_script(_COMPARE_AND_SET)

    async def get(self, session_id: str) -> bytes | None:
        found: bytes | None = await _reach(self._client.get(KEY_PREFIX + session_id))
        return found

    async def replace(self, session_id: str, old: bytes | None, new: bytes) -> bool:
        expected = "" if old is None else hashlib.sha1(old, usedforsecurity=False).hexdigest()
        arguments: list[str | bytes | int] = [expected, new, self._session_seconds]
        return bool(await _reach(self._compare_and_set([KEY_PREFIX + session_id], arguments)))

    async def delete(self, session_id: str) -> bool:
        return bool(await _reach(self._client.delete(KEY_PREFIX + session_id)))

    async def ping(self) -> None:
        await _reach(self._client.ping())

    async def close(self) -> None:
        await self._client.aclose()


async def _reach(command: Awaitable[Any]) -> Any:
    try:
        return await command
    except (redis.RedisError, OSError) as error:
        raise StoreUnavailableError(f"{type(error).__name__}: {error}") from error
