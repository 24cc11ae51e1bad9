"""How many requests a worker holds at once, and how long each may wait for the store."""

from collections.abc import Callable, Coroutine
from typing import Any, Literal, TypeVar

from nextact.dialogue.errors import NextactError
from nextact.service.diagnostics import trace_of_request
from nextact.service.metrics import Metrics
from nextact.service.sessions.deadline import StoreDeadline
from nextact.service.sessions.stores import StoreUnavailableError

T = TypeVar("T")
# Each has room of its own. So a slow reader holds up no other input, and a busy worker still
# answers its health check: taking it out of service would swamp the others.
Lane = Literal["usual", "slow reader", "health"]


class Admission:
    def __init__(self, max_pending: int, metrics: Metrics) -> None:
        self._room = {"usual": max_pending, "slow reader": max_pending, "health": float("inf")}
        self._metrics = metrics
        self._deadline = StoreDeadline()

    async def run(
        self,
        work: Coroutine[Any, Any, T],
        lane: Lane = "usual",
        is_paused: Callable[[], bool] = bool,
    ) -> T:
        """Do the work if there is room for it, and give up when the store's time is up."""
        if self._room[lane] <= 0:
            work.close()
            raise NextactError("overloaded", "Too many requests are waiting. Nothing was applied.")
        self._room[lane] -= 1
        try:
            return await self._deadline.wait_for(work, is_paused)
        except (TimeoutError, StoreUnavailableError) as error:
            self._metrics.store_errors(trace_of_request().policy).inc()
            raise StoreUnavailableError(str(error) or "no answer in time") from error
        finally:
            self._room[lane] += 1
