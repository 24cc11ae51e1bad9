"""Bookings through the clients, while two replicas on one Redis are frozen and killed."""

import asyncio
import os
import signal
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from nextact.benchmarks.booking_costs import measure_costs
from nextact.benchmarks.launching import SERVICE, Worker, redis_server, worker
from nextact.benchmarks.reporting import Report, fact_table
from nextact.benchmarks.sweep import Job, Sweep, source_digest
from nextact.client.asynchronous import AsyncClient
from nextact.client.backends import Result
from nextact.client.blocking import Client
from nextact.client.retrying import ServiceError
from nextact.dialogue.respond.reply_types import Call, Reply
from nextact.options import CostRounds, Out

_CALLERS = 16
_TRY_SECONDS, _FROZEN_SECONDS, _RETRY_SECONDS = 1.0, 1.5, 120.0
# Shares of a round's bookings.
_FREEZE_AT, _KILL_AT = 0.2, 0.6
# Of so many callers, one uses the blocking client, and one's yes reaches two frontends at once.
_BLOCKING_EVERY, _TWICE_EVERY = 10, 7
_FIRST_DAY = date(2100, 1, 1)
_MAX_TURNS = 8
_YES = [{"act": "affirm()"}]

_LINES = {
    "Made exactly once": "{once:,} of {bookings:,}",
    "Never made; made more than once": "{never}; {more_than_once}",
    "Callers who were not told their own reference": "{misinformed}",
    "Calls that the backend got, with repeats of an id": "{calls:,}",
    "Freezes; kills; tries that failed": "{rounds}; {rounds}; {failed_tries:,}",
    "CPU of a booking's turn; of a search's": "{booking_turn_us:.0f}; {search_turn_us:.0f} µs",
    "Their ratio": "{ratio:.2f}, from {ratio_range[0]:.2f} to {ratio_range[1]:.2f} by round",
    "A stored session with four booked subtasks": (
        "{session_bytes:,} bytes, or {session_bytes_uncompressed:,} uncompressed"
    ),
}

Act = Callable[..., Awaitable[Reply]]


def run(
    bookings: Annotated[int, typer.Option(min=0, max=1_000_000)] = 10_000,
    round_size: Annotated[
        int, typer.Option(min=50, help="Bookings in a round, which has one freeze and one kill.")
    ] = 500,
    cost_rounds: CostRounds = 15,
    out: Out = Path("benchmarks/bookings"),
) -> Report:
    versions = source_digest("service", "client")
    played = Sweep(out, workers=1).run(rounds(bookings, round_size), versions)
    result = tally(played.values()) | measure_costs(cost_rounds)
    is_broken = result["never"] or result["more_than_once"] or result["misinformed"]
    failure = "Not every booking was made, and told, just once." if is_broken else None
    return Report(result, fact_table("Bookings", result, _LINES), failure)


def rounds(bookings: int, size: int) -> Iterator[Job]:
    for number, first in enumerate(range(0, bookings, size)):
        count = min(size, bookings - first)
        arguments = {"first": first, "count": count, "kills_the_frozen": number % 2 == 0}
        yield Job(f"round-{number}", play_round, arguments)


def play_round(first: int, count: int, kills_the_frozen: bool) -> dict[str, Any]:
    """The backend's records, and what each caller was told. Each round has servers of its own."""
    with ExitStack() as stack:
        url = stack.enter_context(redis_server())
        replicas = [stack.enter_context(worker(SERVICE, redis=url)) for _ in range(2)]
        own = _Round(range(first, first + count), [replica.url for replica in replicas])
        asyncio.run(own.play(frozen=replicas[0], killed=replicas[not kills_the_frozen]))
    figures = {"intended": [first, count], "failed_tries": own.failed_tries}
    return figures | {"calls": own.calls, "told": own.told}


def tally(played: Iterable[Mapping[str, Any]]) -> dict[str, int]:
    """Count the bookings that had exactly one call id, none or several. Each id books once."""
    figures = dict.fromkeys(["bookings", "once", "never", "more_than_once", "misinformed"], 0)
    figures |= dict.fromkeys(["calls", "failed_tries", "rounds"], 0)
    for each in played:
        first, count = each["intended"]
        ids, told = defaultdict(set), dict(each["told"])
        for number, call_id in each["calls"]:
            ids[number].add(call_id)
        for number in {*range(first, first + count), *ids}:
            # A booking that nobody intended is one too many.
            made = len(ids[number]) + (not first <= number < first + count)
            figures[("never", "once", "more_than_once")[min(made, 2)]] += 1
            figures["misinformed"] += told.get(number) not in (ids[number] or {None})
        figures["bookings"] += count
        figures["calls"] += len(each["calls"])
        figures["failed_tries"] += each["failed_tries"]
        figures["rounds"] += 1
    return figures


class _Round:
    def __init__(self, numbers: range, urls: list[str]) -> None:
        self._numbers = numbers
        self._urls = urls
        # Every call that reached the backend: its booking's number, and its id.
        self.calls: list[tuple[int, str]] = []
        # The reference that each caller heard.
        self.told: list[tuple[int, str | None]] = []
        self.failed_tries = 0
        self._finished = 0

    def _backend(self, call: Call) -> Result:
        """Accept a call and record it. Its date tells which booking it is for."""
        number = (date.fromisoformat(str(call.details["date"])) - _FIRST_DAY).days
        self.calls.append((number, call.id))
        return {"status": "done", "facts": {"reference": call.id}}

    def _note_failure(self, _: ServiceError) -> None:
        self.failed_tries += 1

    async def play(self, frozen: Worker, killed: Worker) -> None:
        options: dict[str, Any] = {"timeout": _TRY_SECONDS, "retry_seconds": _RETRY_SECONDS}
        options["backend"], waiting = self._backend, iter(self._numbers)
        client = AsyncClient(self._urls, on_failed_try=self._note_failure, **options)

        async def keep_calling(blocking: Client) -> None:
            for number in waiting:
                await self._book(number, client, blocking)
                self._finished += 1

        with Client(self._urls, **options) as blocking:
            async with client:
                callers = [keep_calling(blocking) for _ in range(_CALLERS)]
                await asyncio.gather(self._break(frozen, killed), *callers)

    async def _break(self, frozen: Worker, killed: Worker) -> None:
        """Freeze one replica, so that it wakes with outdated requests in hand. Later, kill one."""
        await self._reach(_FREEZE_AT)
        os.kill(frozen.pid, signal.SIGSTOP)
        await asyncio.sleep(_FROZEN_SECONDS)
        os.kill(frozen.pid, signal.SIGCONT)
        await self._reach(_KILL_AT)
        os.kill(killed.pid, signal.SIGKILL)

    async def _reach(self, share: float) -> None:
        while self._finished < share * len(self._numbers):
            await asyncio.sleep(0.01)

    async def _book(self, number: int, client: AsyncClient, blocking: Client) -> None:
        name, day = f"booking-{number}", _FIRST_DAY + timedelta(number)
        act: Act = client.session(name, domains=["restaurants"]).act
        if number % _BLOCKING_EVERY == 0:
            act = partial(asyncio.to_thread, blocking.session(name, domains=["restaurants"]).act)
        wish = f'inform(name="Badger Larder",date="{day}",time="19:00",people=2)'
        reply = await act(user_acts=[{"act": wish}])
        while reply.act.type != "completed" and reply.turn < _MAX_TURNS:
            acts = [act]
            if number % _TWICE_EVERY == 0 and reply.review:
                acts.append(client.session(name, turn=reply.turn + 1).act)
            reply, *_ = await asyncio.gather(*map(_say_yes, acts))
        if not reply.text:
            # A 409's reply is redacted if its reference looks like a phone number.
            reply = await act(user_acts=[{"act": "repeat()"}])
        facts = {item.slot: item.value for item in reply.act.items}
        self.told.append((number, facts.get("reference")))
        # One yes too many must book nothing more.
        await _say_yes(act)


async def _say_yes(act: Act) -> Reply:
    try:
        return await act(user_acts=_YES)
    except ServiceError as error:
        if error.code != "turn_conflict":
            raise
        # The other frontend has been quicker.
        return Reply.model_validate(error.fields["last_reply"])
