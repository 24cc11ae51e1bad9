"""Where sessions and their calls live. Both are replaced only by compare-and-set."""

import time
from collections import OrderedDict
from collections.abc import Callable, Sequence
from heapq import nsmallest
from typing import Generic, Protocol, TypeVar

from nextact.service.sessions.kept_call import KeptCall

# How long a settled call is remembered, so that a resend of its result still gets a 200.
SETTLED_SECONDS = 3600

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


class StoreUnavailableError(Exception):
    """The store did not answer. A write may or may not have happened."""


class Store(Protocol):
    """A session is opaque bytes. Its calls are kept apart, so that they outlive it."""

    async def get(self, session_id: str) -> bytes | None: ...

    async def replace(
        self, session_id: str, old: bytes | None, new: bytes, calls: Sequence[KeptCall] = ()
    ) -> bool:
        """If and only if the session is still `old`, write `new` and its `calls` in one step."""

    async def delete(self, session_id: str) -> bool: ...

    async def get_call(self, session_id: str, call_id: str) -> KeptCall | None: ...

    async def replace_call(self, old: KeptCall | None, new: KeptCall) -> bool:
        """Write one call without its session, if and only if it is still `old`."""

    async def unsettled_calls(self, after: str, limit: int) -> list[KeptCall]:
        """The first of those whose `position` comes after this one."""

    async def count_unsettled_calls(self) -> int: ...

    async def ping(self) -> None: ...

    async def close(self) -> None: ...


class _Expiring(Generic[_Key, _Value]):
    """A mapping whose entries all live equally long after their last write."""

    def __init__(self, seconds: float, clock: Callable[[], float]) -> None:
        self._seconds = seconds
        self._clock = clock
        self._entries: OrderedDict[_Key, tuple[float, _Value]] = OrderedDict()

    @property
    def live(self) -> OrderedDict[_Key, tuple[float, _Value]]:
        """Each value with the time of its expiry. The next to expire is first."""
        now = self._clock()
        while self._entries and next(iter(self._entries.values()))[0] <= now:
            self._entries.popitem(last=False)
        return self._entries

    def get(self, key: _Key) -> _Value | None:
        found = self.live.get(key)
        return found[1] if found else None

    def put(self, key: _Key, value: _Value) -> None:
        self._entries[key] = (self._clock() + self._seconds, value)
        self._entries.move_to_end(key)


class MemoryStore:
    """When it is full, the session that has been idle longest expires early. No call does."""

    def __init__(
        self,
        session_seconds: float,
        call_seconds: float,
        max_sessions: int,
        on_eviction: Callable[[], None] = lambda: None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._max_sessions = max_sessions
        self._on_eviction = on_eviction
        self._sessions = _Expiring[str, bytes](session_seconds, clock)
        # By the ids of the session and the call.
        self._unsettled = _Expiring[tuple[str, str], KeptCall](call_seconds, clock)
        self._settled = _Expiring[tuple[str, str], KeptCall](SETTLED_SECONDS, clock)

    async def get(self, session_id: str) -> bytes | None:
        return self._sessions.get(session_id)

    async def replace(
        self, session_id: str, old: bytes | None, new: bytes, calls: Sequence[KeptCall] = ()
    ) -> bool:
        if self._sessions.get(session_id) != old:
            return False
        self._sessions.put(session_id, new)
        for call in calls:
            self._put_call(call)
        if old is None and len(self._sessions.live) > self._max_sessions:
            self._sessions.live.popitem(last=False)
            self._on_eviction()
        return True

    async def delete(self, session_id: str) -> bool:
        return self._sessions.live.pop(session_id, None) is not None

    async def get_call(self, session_id: str, call_id: str) -> KeptCall | None:
        key = session_id, call_id
        return self._unsettled.get(key) or self._settled.get(key)

    async def replace_call(self, old: KeptCall | None, new: KeptCall) -> bool:
        if is_current := await self.get_call(new.session_id, new.id) == old:
            self._put_call(new)
        return is_current

    async def unsettled_calls(self, after: str, limit: int) -> list[KeptCall]:
        later = (call for _, call in self._unsettled.live.values() if call.position > after)
        return nsmallest(limit, later, key=lambda call: call.position)

    async def count_unsettled_calls(self) -> int:
        return len(self._unsettled.live)

    async def ping(self) -> None:
        """Memory is always there."""

    async def close(self) -> None:
        """There is nothing to close. Its unsettled calls have their copies on disk."""

    def _put_call(self, call: KeptCall) -> None:
        key = call.session_id, call.id
        self._unsettled.live.pop(key, None)
        (self._settled if call.is_settled else self._unsettled).put(key, call)
