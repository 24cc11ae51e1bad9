"""Letting concurrent requests share one call, to Redis or to a network."""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.state.inputs import Request

Item = TypeVar("Item")
Result = TypeVar("Result")
Model = TypeVar("Model")
_Step = Callable[[Model, Domains, Sequence[Request]], Sequence[Result]]


class Batcher(Generic[Item, Result]):
    """Gathers items from concurrent callers, and runs one function on them all.

    `await batcher(item)` gives that item's result. Nothing waits for a batch to fill: a batch is
    whatever arrived while the last one ran.
    """

    def __init__(
        self,
        run: Callable[[list[Item]], Awaitable[Sequence[Result | Exception]]],
        passes_between: int = 0,
    ) -> None:
        """`run` gives each item's result, or the exception for that item alone.

        The event loop makes `passes_between` passes between two batches, so that callers who
        come straight back with another item are in the next one.
        """
        self._run = run
        self._passes_between = passes_between
        self._waiting: list[tuple[Item, asyncio.Future[Result]]] = []
        self._runner: asyncio.Task[None] | None = None

    def __call__(self, item: Item) -> asyncio.Future[Result]:
        loop = asyncio.get_running_loop()
        future: asyncio.Future[Result] = loop.create_future()
        self._waiting.append((item, future))
        if self._runner is None or self._runner.done():
            # It works for many requests, so it must not log under the first one's id.
            self._runner = loop.create_task(self._run_all(), context=contextvars.Context())
        return future

    async def _run_all(self) -> None:
        while batch := [each for each in self._waiting if not each[1].cancelled()]:
            self._waiting = []
            try:
                results = await self._run([item for item, _ in batch])
            except Exception as error:
                results = [error] * len(batch)
            for (_, future), result in zip(batch, results, strict=True):
                if future.cancelled():
                    continue
                if isinstance(result, Exception):
                    future.set_exception(result)
                else:
                    future.set_result(result)
            for _ in range(self._passes_between if self._waiting else 0):
                await asyncio.sleep(0)
        self._waiting = []


class Job(NamedTuple, Generic[Model]):
    """A request, and the reader or the policy that is to work on it."""

    model: Model
    domains: Domains
    request: Request


def in_groups(step: _Step[Model, Result], jobs: Sequence[Job[Model]]) -> list[Result | Exception]:
    """Run the step once for each group of jobs that have the same model and domains."""
    groups: dict[tuple[int, int], list[Job[Model]]] = {}
    for job in jobs:
        groups.setdefault((id(job.model), id(job.domains)), []).append(job)
    results = {key: iter(_together(step, alike)) for key, alike in groups.items()}
    return [next(results[id(job.model), id(job.domains)]) for job in jobs]


def _together(step: _Step[Model, Result], alike: list[Job[Model]]) -> Sequence[Result | Exception]:
    try:
        return step(alike[0].model, alike[0].domains, [job.request for job in alike])
    except Exception as error:
        # One request's mistake must not fail the others. A step is pure, so it can be retaken.
        return [error] if len(alike) == 1 else [_together(step, [job])[0] for job in alike]
