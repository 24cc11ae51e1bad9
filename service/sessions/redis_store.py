"""Sessions and calls in Redis: one key each, and a sorted set that finds the unsettled calls.

A call's key is in its session's cluster slot, so one script writes both. The set cannot be, so it
only says where to look: a call is added before it is written and removed after it is settled, and
a listing checks each entry against the call itself. A kill at any point thus leaves no call out.

Redis may evict a key that has an expiry. So an unsettled call has none, and is deleted from here
when its time is up.
"""

import asyncio
import hashlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from redis.crc import key_slot
from redis.exceptions import MovedError, RedisClusterException, RedisError

from nextact.service.sessions.eviction import EvictionGuard
from nextact.service.sessions.kept_call import KeptCall, ago
from nextact.service.sessions.redis_links import link_to
from nextact.service.sessions.stores import SETTLED_SECONDS, StoreUnavailableError

KEY_PREFIX = "nextact:session:"
# ARGV has the first key's expected hash, and then a value and its seconds (or 0) for each key.
COMPARE_AND_SET = """
local current = redis.call('GET', KEYS[1])
if (current and redis.sha1hex(current) or '') ~= ARGV[1] then return 0 end
for n, key in ipairs(KEYS) do
  if ARGV[2 * n + 1] == '0' then redis.call('SET', key, ARGV[2 * n])
  else redis.call('SET', key, ARGV[2 * n], 'EX', ARGV[2 * n + 1]) end
end
return 1
"""
_PROBE_KEY = "nextact:ready"
_INDEX_KEY = "nextact:calls"
# An entry with no call is removed only when it is this old, since the call may be on its way.
_LONGEST_WRITE_SECONDS = 3600
# How many entries are checked at a time. A count takes those beyond the first lot on trust.
_LOT = 500

# A key, its value, and the seconds that it is to live. 0 is no expiry.
_Entry = tuple[str, bytes, int]


@cache
def _tags_by_slot() -> dict[int, int]:
    """For each slot of a cluster, a number that hashes to it. These numbers reach every slot."""
    return {key_slot(b"%d" % number): number for number in range(110_000)}


class RedisStore:
    def __init__(
        self, url: str, session_seconds: int, call_seconds: int, allow_eviction: bool = False
    ) -> None:
        self._session_seconds = session_seconds
        self._call_seconds = call_seconds
        self._link = link_to(url)
        self._eviction = EvictionGuard(self._link.memory_settings, allow_eviction)
        self._tags = _tags_by_slot()

    async def get(self, session_id: str) -> bytes | None:
        found: bytes | None = await self._command("GET", KEY_PREFIX + session_id)
        return found

    async def replace(
        self, session_id: str, old: bytes | None, new: bytes, calls: Sequence[KeptCall] = ()
    ) -> bool:
        if any(call.status == "out" for call in calls):
            await self._eviction.check()
        return await self._write(
            old, [(KEY_PREFIX + session_id, new, self._session_seconds)], calls
        )

    async def delete(self, session_id: str) -> bool:
        return bool(await self._command("DEL", KEY_PREFIX + session_id))

    async def get_call(self, session_id: str, call_id: str) -> KeptCall | None:
        key = self._call_key(session_id, call_id)
        call = KeptCall.load(found) if (found := await self._command("GET", key)) else None
        if call and not call.is_settled and call.since < ago(self._call_seconds):
            await self._command("DEL", key)
            return None
        return call

    async def replace_call(self, old: KeptCall | None, new: KeptCall) -> bool:
        return await self._write(old.dump() if old else None, [], [new])

    async def unsettled_calls(self, after: str, limit: int) -> list[KeptCall]:
        calls: list[KeptCall] = []
        while len(calls) < limit and (positions := await self._positions(after, limit)):
            calls += await self._unsettled_at(positions)
            after = positions[-1]
        return calls[:limit]

    async def count_unsettled_calls(self) -> int:
        positions = await self._positions("", _LOT)
        count = len(await self._unsettled_at(positions))
        if len(positions) == _LOT:
            count += await self._command("ZLEXCOUNT", _INDEX_KEY, f"({positions[-1]}", "+")
        return count

    async def ping(self) -> None:
        # Unlike PING, a write fails if Redis is full or read-only, or its cluster is down.
        await self._command("SET", _PROBE_KEY, "", "PX", 1)
        await self._eviction.check()

    async def close(self) -> None:
        await self._link.close()

    def _call_key(self, session_id: str, call_id: str) -> str:
        # Not the session's id as the tag, since an id may have braces of its own.
        tag = self._tags[key_slot((KEY_PREFIX + session_id).encode())]
        return f"nextact:call:{{{tag}}}:{session_id} {call_id}"

    async def _write(
        self, old: bytes | None, entries: list[_Entry], calls: Sequence[KeptCall]
    ) -> bool:
        """Write the entries and the calls, if the first of them all is still `old`."""
        for call in calls:
            seconds = SETTLED_SECONDS if call.is_settled else 0
            entries.append((self._call_key(call.session_id, call.id), call.dump(), seconds))
            if not call.is_settled:
                await self._command("ZADD", _INDEX_KEY, 0, call.position)
        expected = "" if old is None else hashlib.sha1(old, usedforsecurity=False).hexdigest()
        keys = [key for key, _, _ in entries]
        values = [part for _, value, seconds in entries for part in (value, seconds)]
        # The script goes with every call, so a restarted or promoted Redis needs no loading.
        if not await self._command("EVAL", COMPARE_AND_SET, len(keys), *keys, expected, *values):
            return False
        await self._unlist([call.position for call in calls if call.is_settled])
        return True

    async def _positions(self, after: str, limit: int) -> list[str]:
        found = await self._command("ZRANGEBYLEX", _INDEX_KEY, f"({after}", "+", "LIMIT", 0, limit)
        return [position.decode() for position in found]

    async def _unsettled_at(self, positions: list[str]) -> list[KeptCall]:
        """The calls that these entries of the index stand for. Stale entries are removed."""
        parts = [position.split(" ") for position in positions]
        calls = await asyncio.gather(*(self.get_call(session, id_) for _, id_, session in parts))
        long_ago = ago(_LONGEST_WRITE_SECONDS)
        unsettled, stale = [], []
        for position, call in zip(positions, calls, strict=True):
            if call and call.position == position and not call.is_settled:
                unsettled.append(call)
            elif call or position < long_ago:
                stale.append(position)
        await self._unlist(stale)
        return unsettled

    async def _unlist(self, positions: list[str]) -> None:
        if positions:
            # If it fails, the next listing tries again.
            with suppress(StoreUnavailableError):
                await self._command("ZREM", _INDEX_KEY, *positions)

    async def _command(self, *command: str | bytes | int) -> Any:
        try:
            return await self._link.send(command)
        except MovedError as error:
            raise StoreUnavailableError("it is a cluster: use a redis+cluster:// URL") from error
        except (RedisError, RedisClusterException, OSError) as error:
            raise StoreUnavailableError(f"{type(error).__name__}: {error}") from error
