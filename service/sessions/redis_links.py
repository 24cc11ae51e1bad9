"""Sending commands to Redis: to one server, to the primary that sentinels name, or to a cluster."""

import re
from typing import Any

from hiredis import pack_command
from redis.asyncio import ConnectionPool, RedisCluster
from redis.asyncio.retry import Retry
from redis.asyncio.sentinel import Sentinel, SentinelConnectionPool
from redis.backoff import NoBackoff
from redis.exceptions import ReadOnlyError, ResponseError

from nextact.dialogue.errors import NextactError
from nextact.service.sessions.batching import Batcher
from nextact.service.sessions.deadline import StoreDeadline
from nextact.service.sessions.redis_url import RedisAddress, read_redis_url

# Short, so that a frozen sentinel leaves time to ask the next.
_SENTINEL_SECONDS = 0.4
# No limit of its own: `--max-pending` is the limit.
_CLUSTER_CONNECTIONS = 2**31
# From a read to its write. A write that just missed a batch would wait out the next decisions.
_PASSES_TO_DECIDE = 5
# No retries: a write that is resent after it took effect would look like a lost race,
# and its turn would be applied again.
_ONCE = Retry(NoBackoff(), 0)
_ONE_SERVER: dict[str, Any] = {"retry": _ONCE, "socket_timeout": None}

Command = tuple[str | bytes | int, ...]


class _OneServer:
    """Concurrent commands share one write on one connection.

    A turn waits for two of these in a row, and the client's own pipeline costs twice as much.
    """

    def __init__(self, pool: Any) -> None:
        self._pool = pool
        self._connection = pool.make_connection()
        self._deadline = StoreDeadline()
        self.send: Batcher[Command, Any] = Batcher(self._send_together, _PASSES_TO_DECIDE)

    async def memory_settings(self) -> list[dict[str, Any]]:
        """What `INFO memory` says, for each server."""
        memory = await self.send(("INFO", "memory"))
        return [dict(re.findall(r"(\w+):(\S+)", memory.decode()))]

    async def close(self) -> None:
        await self._connection.disconnect()

    async def _send_together(self, commands: list[Command]) -> list[Any]:
        try:
            results = await self._deadline.wait_for(self._exchange(commands))
        except BaseException:
            # A reply that came late would be taken for the next command's.
            await self._connection.disconnect(nowait=True)
            raise
        if any(isinstance(result, ReadOnlyError) for result in results):
            # After a failover, the same name may lead to the new primary.
            await self._connection.disconnect(nowait=True)
        return results

    async def _exchange(self, commands: list[Command]) -> list[Any]:
        await self._pool.ensure_connection(self._connection)
        packed = b"".join(map(pack_command, commands))  # type: ignore[arg-type]
        await self._connection.send_packed_command(packed)
        return [await self._next_result() for _ in commands]

    async def _next_result(self) -> Any:
        try:
            return await self._connection.read_response()
        except ResponseError as error:
            return error


class _ThroughSentinels(_OneServer):
    """Each time that it connects, it asks the sentinels which server is the primary."""

    def __init__(self, address: RedisAddress) -> None:
        options = _ONE_SERVER | address.options
        is_secure = options.pop("connection_class", None) is not None
        own = {name: value for name, value in options.items() if name.startswith("ssl_")}
        own |= {name: options.pop(f"sentinel_{name}", None) for name in ("username", "password")}
        own |= {"ssl": is_secure, "socket_timeout": _SENTINEL_SECONDS}
        own |= {"socket_connect_timeout": _SENTINEL_SECONDS}
        self._sentinels = Sentinel(address.sentinels, sentinel_kwargs=own)
        pool: Any = SentinelConnectionPool
        super().__init__(pool(address.primary, self._sentinels, ssl=is_secure, **options))

    async def close(self) -> None:
        await super().close()
        await self._sentinels.aclose()


class _Cluster:
    """Each command goes alone, so that a sick node holds up only its own sessions."""

    def __init__(self, options: dict[str, Any]) -> None:
        ours: dict[str, Any] = {
            "retry": _ONCE,
            # Its own timeout, unlike a cancellation, makes the client look for a promoted replica.
            "socket_timeout": 1,
            "max_connections": _CLUSTER_CONNECTIONS,
            # Keep the URL's host, which still leads to the cluster once all its nodes have moved.
            "dynamic_startup_nodes": False,
            "ssl": options.pop("connection_class", None) is not None,
        }
        self._client: Any = RedisCluster(**ours | options)

    async def send(self, command: Command) -> Any:
        return await self._client.execute_command(*command)

    async def memory_settings(self) -> list[dict[str, Any]]:
        await self._client.initialize()
        nodes = self._client.get_nodes()
        return [await self._client.info("memory", target_nodes=node) for node in nodes]

    async def close(self) -> None:
        await self._client.aclose()


def link_to(url: str) -> _OneServer | _Cluster:
    address = read_redis_url(url)
    try:
        if address.is_cluster:
            return _Cluster(address.options)
        if address.sentinels:
            return _ThroughSentinels(address)
        return _OneServer(ConnectionPool(**_ONE_SERVER | address.options))
    except TypeError as error:
        option = str(error).rpartition(" ")[2]
        detail = f"This kind of Redis URL does not take the option {option}."
        raise NextactError("invalid_settings", detail) from None
