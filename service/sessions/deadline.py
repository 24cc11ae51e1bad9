"""How long the store is given to answer, not counting time that is this worker's own fault."""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeVar

# The promise is a 503 within 2 seconds.
_DEADLINE_SECONDS = 1.5
_TICKS = 15

T = TypeVar("T")


@dataclass(slots=True)
class _Wait:
    is_paused: Callable[[], bool]
    ticks_left: int = _TICKS


class StoreDeadline:
    """Like `asyncio.wait_for`, but a stall of the event loop cannot use the time up.

    One clock counts for all who wait, in short ticks, each set when the last one ran. However long
    the worker is held up, by loading files or by a busy machine, that costs one tick, and the
    store's answer is read before the next.
    """

    def __init__(self) -> None:
        self._waits: dict[asyncio.Timeout, _Wait] = {}
        self._clock: asyncio.Task[None] | None = None

    async def wait_for(self, work: Awaitable[T], is_paused: Callable[[], bool] = bool) -> T:
        """Raises `TimeoutError`. A tick does not count while `is_paused()`."""
        if self._clock is None or self._clock.done():
            self._clock = asyncio.create_task(self._tick(), context=contextvars.Context())
        async with asyncio.timeout(None) as timeout:
            self._waits[timeout] = _Wait(is_paused)
            try:
                return await work
            finally:
                del self._waits[timeout]

    async def _tick(self) -> None:
        while self._waits:
            await asyncio.sleep(_DEADLINE_SECONDS / _TICKS)
            for timeout, wait in self._waits.items():
                wait.ticks_left -= not wait.is_paused()
                if wait.ticks_left <= 0 and not timeout.expired():
                    timeout.reschedule(0)
