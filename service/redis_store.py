"""Sessions in Redis or Redis Cluster: one key each."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable
from typing import Any

from redis.asyncio import Redis, RedisCluster
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import MovedError, ReadOnlyError, RedisClusterException, RedisError

from nextact.dialogue.errors import NextactError
from nextact.service.batching import Batcher
from nextact.service.stores import DEADLINE_SECONDS, StoreUnavailableError

KEY_PREFIX = "nextact:session:"
COMPARE_AND_SET = """
local current = redis.call('GET', KEYS[1])
if (current and redis.sha1hex(current) or '') ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[2], 'EX', ARGV[3])
return 1
"""
_PROBE_KEY = "nextact:ready"
_CLUSTER_MARK = "+cluster"
# No limit of its own: `--max-pending` is the limit.
_CLUSTER_CONNECTIONS = 2**31

Command = tuple[str | bytes | int, ...]


def split_cluster_mark(url: str) -> tuple[str, bool]:
    """`redis+cluster://...` as the URL that the client takes, and whether it is a cluster's."""
    scheme, separator, rest = url.partition("://")
    return scheme.removesuffix(_CLUSTER_MARK) + separator + rest, scheme.endswith(_CLUSTER_MARK)


def _client_for(url: str, is_cluster: bool) -> Any:
    # No retries: a write that is resent after it took effect would look like a lost race,
    # and its turn would be applied again.
    once = Retry(NoBackoff(), 0)
    try:
        if is_cluster:
            # Its own timeout, unlike a cancellation, makes the client look for a promoted replica.
            limits = {"socket_timeout": 1, "max_connections": _CLUSTER_CONNECTIONS}
            return RedisCluster.from_url(url, retry=once, **limits)
        client: Any = Redis.from_url(url, retry=once)
        # This opens nothing, but it checks the URL's options.
        client.connection_pool.make_connection()
    except TypeError as error:
        option = str(error).rpartition(" ")[2]
        detail = f"The Redis URL does not take the option {option}. For TLS, begin it rediss://"
        raise NextactError("invalid_settings", detail) from None
    return client


class RedisStore:
    def __init__(self, url: str, session_seconds: int) -> None:
        self._session_seconds = session_seconds
        url, is_cluster = split_cluster_mark(url)
        self._client = _client_for(url, is_cluster)
        # In a cluster each command goes alone, so that a sick node holds up only its own sessions.
        self._send: Callable[[Command], Awaitable[Any]] = (
            self._send_alone if is_cluster else Batcher(self._send_together)
        )

    async def get(self, session_id: str) -> bytes | None:
        found: bytes | None = await self._command("GET", KEY_PREFIX + session_id)
        return found

    async def replace(self, session_id: str, old: bytes | None, new: bytes) -> bool:
        expected = "" if old is None else hashlib.sha1(old, usedforsecurity=False).hexdigest()
        # The script goes with every call, so a restarted or promoted Redis needs no loading.
        call = (COMPARE_AND_SET, 1, KEY_PREFIX + session_id, expected, new, self._session_seconds)
        return bool(await self._command("EVAL", *call))

    async def delete(self, session_id: str) -> bool:
        return bool(await self._command("DEL", KEY_PREFIX + session_id))

    async def ping(self) -> None:
        # Unlike PING, a write fails if Redis is full or read-only, or its cluster is down.
        await self._command("SET", _PROBE_KEY, "", "PX", 1)

    async def close(self) -> None:
        await self._client.aclose()

    async def _command(self, *command: str | bytes | int) -> Any:
        try:
            return await self._send(command)
        except MovedError as error:
            raise StoreUnavailableError("it is a cluster: use a redis+cluster:// URL") from error
        except (RedisError, RedisClusterException, OSError) as error:
            raise StoreUnavailableError(f"{type(error).__name__}: {error}") from error

    async def _send_alone(self, command: Command) -> Any:
        return await self._client.execute_command(*command)

    async def _send_together(self, commands: list[Command]) -> list[Any]:
        pipeline = self._client.pipeline(transaction=False)
        for command in commands:
            pipeline.execute_command(*command)
        async with asyncio.timeout(DEADLINE_SECONDS):
            results: list[Any] = await pipeline.execute(raise_on_error=False)
        if any(isinstance(result, ReadOnlyError) for result in results):
            # After a failover, the same name may lead to the new primary.
            await self._client.connection_pool.disconnect()
        return results
