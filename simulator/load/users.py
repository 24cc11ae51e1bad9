"""One process's share of a load test."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, takewhile

from nextact.simulator.async_client import AsyncClient, AsyncSession
from nextact.simulator.calls import ServiceError
from nextact.simulator.contracts import Speaker
from nextact.simulator.load.tally import Tally
from nextact.simulator.remote import act_input, act_of

# How long after the end a turn that is under way may still be answered.
GRACE_SECONDS = 5.0
_PAUSE_AFTER_ERROR_SECONDS = 0.1

# Each numbered dialogue.
Dialogues = Callable[[int], Speaker]


@dataclass(frozen=True)
class Plan:
    urls: Sequence[str]
    # Called in each process, so it must pickle.
    make_dialogues: Callable[[], Dialogues]
    seconds: float
    concurrency: int
    # Turns a second over all users. Without it, each user sends as soon as it has its reply.
    rate: float | None = None
    policy: str | None = None
    processes: int = 1
    delete_sessions: bool = True

    @property
    def step_seconds(self) -> float:
        """The length of a point on the plots."""
        return max(min(self.seconds / 20, 1.0), self.seconds / 600)


class Users:
    def __init__(self, plan: Plan, share: int) -> None:
        """`share` is this process's number."""
        self._plan = plan
        self._share = share
        self._dialogues = plan.make_dialogues()
        self._numbers = count(share, plan.processes)
        self._tally = Tally()
        self._started = 0.0
        self._planned: Iterator[float] = iter(())

    async def run(self, report: Callable[[int, Tally], None]) -> None:
        """`report` gets the tally of each step of time."""
        plan, self._started = self._plan, time.perf_counter()
        if rate := plan.rate:
            offsets = (number / rate for number in count(self._share, plan.processes))
            self._planned = takewhile(lambda offset: offset < plan.seconds, offsets)
        async with AsyncClient(plan.urls, on_failed_try=self._note_failed_try) as client:
            own = range(self._share, plan.concurrency, plan.processes)
            users = asyncio.gather(*(self._be_a_user(client) for _ in own))
            for step in count():
                until = min((step + 1) * plan.step_seconds, plan.seconds + GRACE_SECONDS)
                await asyncio.wait([users], timeout=until - self._elapsed)
                if users.done() or until == plan.seconds + GRACE_SECONDS:
                    break
                tally, self._tally = self._tally, Tally()
                report(step, tally)
            users.cancel()
            with suppress(asyncio.CancelledError):
                await users
        if unsent := sum(1 for _ in self._planned):
            self._tally.errors["unsent"] += unsent
        report(step, self._tally)

    @property
    def _elapsed(self) -> float:
        return time.perf_counter() - self._started

    def _note_failed_try(self, error: ServiceError) -> None:
        self._tally.failed_tries[error.code] += 1

    async def _be_a_user(self, client: AsyncClient) -> None:
        going = True
        while going:
            session = client.session(policy=self._plan.policy)
            going = await self._hold(session, self._dialogues(next(self._numbers)))
            if self._plan.delete_sessions and session.turn:
                with suppress(ServiceError):
                    await session.delete()

    async def _hold(self, session: AsyncSession, dialogue: Speaker) -> bool:
        """False if the test ended first. Such a dialogue is not judged."""
        while not dialogue.over:
            given = act_input(dialogue.next_input())
            if (due := await self._next_send_time()) is None:
                return False
            try:
                reply = await session.act(**given)
            except ServiceError as error:
                self._tally.errors[error.code] += 1
                self._tally.dialogues += 1
                await asyncio.sleep(_PAUSE_AFTER_ERROR_SECONDS)
                return True
            except asyncio.CancelledError:
                self._tally.errors["unanswered"] += 1
                raise
            self._tally.add_reply(self._elapsed - due)
            dialogue.hear(reply.subtask, act_of(reply))
        self._tally.dialogues += 1
        self._tally.successes += dialogue.success
        return True

    async def _next_send_time(self) -> float | None:
        """At a fixed rate it may be long past, and latency counts from it all the same."""
        if self._plan.rate is None:
            return self._elapsed if self._elapsed < self._plan.seconds else None
        due = next(self._planned, None)
        while due is not None and (wait := due - self._elapsed) > 0:
            await asyncio.sleep(wait)
        return due
