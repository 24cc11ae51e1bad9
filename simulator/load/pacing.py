"""When a load test's users may speak. Times are seconds from its start."""

import asyncio
import math
import time

# A turn that was planned before the end may still be sent this long after it.
_LATE_SECONDS = 0.5


class Pace:
    """As fast as the replies come."""

    unsent = 0

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._started = time.perf_counter()

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self._started

    async def next_send_time(self) -> float | None:
        """It returns when the user should send, or with None when the test is over."""
        return self.elapsed if self.elapsed < self._seconds else None

    async def keep(self) -> None:
        """It runs beside the users."""


class FixedRate(Pace):
    """A send time may be long past when a user is free for it. Latency counts from it even so."""

    def __init__(self, seconds: float, rate: float, share: int, shares: int) -> None:
        super().__init__(seconds)
        self._rate = rate
        self._planned = range(share, math.ceil(seconds * rate), shares)
        self.unsent = len(self._planned)
        # The last user to fall idle goes first, so that dialogues reach their ends.
        self._idle: asyncio.LifoQueue[asyncio.Future[float | None]] = asyncio.LifoQueue()
        self._over = False

    async def next_send_time(self) -> float | None:
        if self._over:
            return None
        go: asyncio.Future[float | None] = asyncio.get_running_loop().create_future()
        self._idle.put_nowait(go)
        return await go

    async def keep(self) -> None:
        for number in self._planned:
            due = number / self._rate
            while (wait := due - self.elapsed) > 0:
                await asyncio.sleep(wait)
            go = await self._idle.get()
            if self.elapsed > self._seconds + _LATE_SECONDS:
                go.set_result(None)
                break
            go.set_result(due)
            self.unsent -= 1
        self._over = True
        while not self._idle.empty():
            self._idle.get_nowait().set_result(None)
