"""Simulated calls to a surgery whose diary changes, and what a session with its rows costs."""

import asyncio
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer
from redis import Redis

from nextact.benchmarks.booking_costs import compare_costs, cost_of, search_for_a_restaurant
from nextact.benchmarks.launching import SERVICE, Worker, redis_server, worker
from nextact.benchmarks.reporting import (
    WRONG_BOOKINGS,
    Columns,
    Report,
    fact_table,
    progress,
    table,
)
from nextact.client.asynchronous import AsyncClient, AsyncSession
from nextact.dialogue.domain.folders import load_domains
from nextact.dialogue.domain.live import MAX_ROWS
from nextact.dialogue.errors import NextactError
from nextact.dialogue.state.ledger import CHANGE, DONE, MAKE, SEARCH
from nextact.options import BEST_POLICIES, USUAL_RATES, Callers, Channel, ErrorRates, Policies, Seed
from nextact.service.sessions.redis_store import KEY_PREFIX
from nextact.simulator.conditions import chosen_conditions
from nextact.simulator.episode import Episode
from nextact.simulator.evaluation import Score, play_task
from nextact.simulator.judge.verdicts import is_doubled
from nextact.simulator.systems import local_system
from nextact.simulator.task import SIMULATOR_VERSION, read_task

_SURGERY = """
format = 2
noun = "appointment"
source = "backend"
search.doctor.values = ["Dr Patel", "Dr Okafor", "Dr Lindqvist"]
search.day = { type = "date", required = true }
search.start.type = "time"
detail.patient.type = "person"
detail.mobile.type = "phone"
detail.reference.type = "text"
detail.prescription.type = "text"
topic.parking.answer = "There is free parking behind the surgery."
topic.opening_hours.answer = "We are open from 8 am to 6 pm."
topic.address.answer = "We are at 12 Elm Road."
topic.emergency = { answer = "Please hang up and ring 999.", handoff = true }
lookup.prescription_status = { needs = ["prescription"], answer = "It is {status}." }

[transaction.book]
needs = ["patient", "mobile"]
allows = ["change", "cancel"]
gives = ["reference"]
find_by = [["patient", "mobile"], ["reference"]]
"""
_SESSIONS = 32
_WITH_ROWS = ['inform(doctor="Dr Okafor")', 'inform(start>="12:00")', "reqalts()", "request(start)"]
_COLUMNS: Columns = {
    "Policy": "{policy}",
    "Error": "{ser:.0%}",
    "Success": "{success:.1%}",
    "Doubled": "{doubled}",
    "Heard or changed without the keys": "{leaks}",
    **WRONG_BOOKINGS,
    "Turns": "{turns:.2f}",
    "Searches a booking, median": "{searches:g}",
}
_COSTS = {
    f"A stored session with {MAX_ROWS} rows": "{session_bytes:,} bytes",
    "Its turn, beside an ordinary one": "{warm[ratio]:.2f} times",
    "Its first turn on another replica": "{cold[ratio]:.2f} times",
}


def run(
    policy: Policies = BEST_POLICIES,
    ser: ErrorRates = USUAL_RATES,
    dialogues: Annotated[int, typer.Option(min=0, help="For a row of the table.")] = 2000,
    seed: Seed = 0,
    callers: Callers = None,
    channel: Channel = "pydial",
    cost_rounds: Annotated[int, typer.Option(min=0, max=1000, help="For the CPU figure.")] = 5,
) -> Report:
    conditions = chosen_conditions("booking", channel=channel, callers=callers)
    figures: dict[str, Any] = {"seed": seed, "simulator_version": SIMULATOR_VERSION, "rows": []}
    with TemporaryDirectory() as folder:
        Path(folder, "surgery.domain.toml").write_text(_SURGERY)
        domains = load_domains([Path(folder)])
        for name, rate in product(policy, ser) if dialogues else ():
            task = read_task("surgery", domains, rate, conditions)
            system, version = local_system(name, domains, task, seed)
            episodes = progress(play_task(system, task, dialogues, seed), dialogues)
            row = {"policy": name, "policy_version": version, "ser": rate}
            figures["rows"].append(row | tally(episodes))
        texts = [table(figures["rows"], _COLUMNS)] if dialogues else []
        if cost_rounds:
            figures["costs"] = _measure_costs(folder, cost_rounds)
            texts.append(fact_table("Backend rows", figures["costs"], _COSTS))
    return Report(figures, "\n\n".join(texts))


def tally(episodes: Iterable[Episode]) -> dict[str, Any]:
    """`searches` is the median over the calls in which a booking was made or moved."""
    score, doubled, leaks, searches = Score(), 0, 0, []
    for episode in episodes:
        score.add(episode)
        doubled += any(map(is_doubled, episode.goals))
        leaks += any(goal.leaks for goal in episode.goals)
        calls = [(call["kind"], own.status) for e in episode.exchanges for call, own in e.calls]
        if {(MAKE, DONE), (CHANGE, DONE)} & {*calls}:
            searches.append(sum(kind == SEARCH for kind, _ in calls))
    return score.report() | {
        "doubled": doubled,
        "leaks": leaks,
        "searches": median(searches or [0]),
    }


def _measure_costs(folder: str, rounds: int) -> dict[str, Any]:
    """One replica takes in the rows and another goes on, so that its first turn has no cache."""
    command = [*SERVICE, "--domains", folder, "--builtin"]
    with (
        redis_server() as url,
        Redis.from_url(url) as redis,
        worker(command, redis=url) as first,
        worker(command, redis=url) as second,
    ):
        # The first round warms the workers up.
        _, *measured = [asyncio.run(_round(first, second, n)) for n in range(rounds + 1)]
        sizes = [redis.strlen(KEY_PREFIX + each) for _, _, _, each in measured]
    return {
        "session_bytes": max(sizes),
        "warm": compare_costs("rows", "ordinary", [(w, plain) for plain, _, w, _ in measured]),
        "cold": compare_costs("rows", "ordinary", [(c, plain) for plain, c, _, _ in measured]),
    }


async def _round(first: Worker, second: Worker, number: int) -> tuple[float, float, float, str]:
    """The costs of an ordinary turn, a cold one and a warm one, and the id of a session."""
    async with (
        AsyncClient(first.url, timeout=30) as one,
        AsyncClient(second.url, timeout=30) as two,
    ):
        plain = [two.session(domains=["restaurants"]) for _ in range(_SESSIONS)]
        await asyncio.gather(*(session.act() for session in plain))
        begun = [await _holding_rows(one, f"{number}-{n}") for n in range(_SESSIONS)]
        moved = [two.session(each.id, turn=each.turn) for each in begun]
        return (
            await cost_of(second, plain, search_for_a_restaurant),
            await cost_of(second, moved, lambda session: _say(session, ["reqlist()"])),
            await cost_of(second, moved, lambda session: _say(session, _WITH_ROWS)),
            moved[0].id,
        )


async def _holding_rows(client: AsyncClient, label: str) -> AsyncSession:
    """No two sessions have the same rows, so they share nothing that is cached."""
    session = client.session(domains=["surgery"])
    reply = await session.act(user_acts=[{"act": ['inform(day>="2100-01-01")']}])
    if reply.call is None:
        raise NextactError("benchmark_failed", f"No search was made: {reply.act_string}.")
    times = product(range(1, 29), range(9, 17), ("Dr Patel", "Dr Okafor"))
    rows = [
        {"id": f"{label}-{n}", "doctor": doctor, "day": f"2100-01-{day:02}", "start": f"{hour}:00"}
        for n, (day, hour, doctor) in zip(range(MAX_ROWS), times, strict=False)
    ]
    await session.act(result={"id": reply.call.id, "status": "done", "rows": rows})
    return session


async def _say(session: AsyncSession, acts: Sequence[str]) -> None:
    for act in acts:
        if (await session.act(user_acts=[{"act": [act]}])).call:
            raise NextactError("benchmark_failed", f"The rows held did not do for {act}.")
