"""What one worker costs: beside the floor, under load, and after a long life."""

import shutil
import time
from collections.abc import Sequence
from functools import partial
from itertools import chain, cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer
from redis import Redis

from nextact.benchmarks.launching import SERVICE, Worker, redis_server, wait_until, worker
from nextact.benchmarks.reporting import Report, fact_table, progress, table
from nextact.client.blocking import Client
from nextact.dialogue.domain.folders import BUILTIN_FOLDER, load_domains
from nextact.dialogue.errors import NextactError
from nextact.models.checkpoint import write_checkpoint
from nextact.models.comnet.serving import COMNET
from nextact.models.policies import DEFAULT_POLICY, find_checkpoint, find_policy
from nextact.service.sessions.redis_store import KEY_PREFIX
from nextact.simulator.conditions import FrontendKind
from nextact.simulator.load.recorded import Script, record, replays
from nextact.simulator.load.run import run_load
from nextact.simulator.load.users import Plan
from nextact.simulator.remote import act_input
from nextact.simulator.task import Conditions, read_task

TASK = "restaurants+hotels"
USERS = 64
_FLOOR = ("-m", "nextact.benchmarks.floor")
_INPUTS: dict[str, FrontendKind] = {"user_acts": "nbest", "belief": "one-best"}
_RECORDED_DIALOGUES = 200
_LONG_SESSION_TURNS = 1000
_TURNS_COMPARED = 50
_LOAD_COLUMNS = {
    "Input": "`{input}`",
    "Load": "{load}",
    "Requests a second": "{act[requests_per_second]:,.0f} ({floor[requests_per_second]:,.0f})",
    "CPU a request, µs": "{act[cpu_us]:.0f} ({floor[cpu_us]:.0f})",
    "CPU over the floor's": "{cpu_ratio:.2f}",
    "p50, ms": "{act[p50_ms]:.1f} ({floor[p50_ms]:.1f})",
    "p99, ms": "{act[p99_ms]:.1f} ({floor[p99_ms]:.1f})",
}
_WORKER_LINES = {
    "From launch to ready": "{ready_seconds:.2f} s",
    "Memory with Redis, after the loads above": "{megabytes_with_redis:.0f} MB",
    "Memory without Redis, after {long_life[reloads]} reloads and "
    "{long_life[sessions]:,} sessions": (
        "{long_life[megabytes]:.0f} MB, from {long_life[megabytes_at_start]:.0f}"
    ),
    "A stored session": (
        "median {session_bytes[median]:,.0f} bytes, largest {session_bytes[largest]:,}"
    ),
    "A session of 1,000 turns, at its largest": "{long_session[largest_bytes]:,} bytes",
    "A turn of it, in its first and last 50": (
        "{long_session[first_turns_ms]:.2f} and {long_session[last_turns_ms]:.2f} ms at the client"
    ),
}

Figures = dict[str, float]
Sides = dict[str, Figures]


def run(
    seconds: Annotated[float, typer.Option(min=0.1, max=600, help="Of each round.")] = 5,
    rounds: Annotated[int, typer.Option(min=1, max=100)] = 3,
    sessions: Annotated[int, typer.Option(min=1, help="For the memory figure.")] = 100_000,
    reloads: Annotated[int, typer.Option(min=0, help="For the memory figure.")] = 50,
) -> Report:
    policy, domains = find_policy(DEFAULT_POLICY), load_domains()
    scripts = {
        name: record(
            policy, read_task(TASK, domains, 0.15, Conditions(frontend=kind)), _RECORDED_DIALOGUES
        )
        for name, kind in _INPUTS.items()
    }
    result: dict[str, Any] = {"task": TASK, "users": USERS, "loads": []}
    with (
        redis_server() as url,
        Redis.from_url(url) as redis,
        worker(SERVICE, redis=url) as service,
        worker(_FLOOR, redis=url) as floor,
    ):
        result["ready_seconds"] = service.ready_seconds
        for name, own in scripts.items():
            measured = [_round(service, floor, own, seconds) for _ in progress(range(rounds))]
            for load in ("full", "half"):
                medians = _medians([each[load] for each in measured])
                result["loads"].append({"input": name, "load": load, **medians})
        result["session_bytes"] = _session_sizes(redis)
        result["long_session"] = _long_session(service, redis, scripts["user_acts"])
        result["megabytes_with_redis"] = _megabytes(service)
    result["long_life"] = _long_life(scripts["user_acts"], seconds, sessions, reloads)
    loads = table(result["loads"], _LOAD_COLUMNS)
    costs = fact_table("One worker", result, _WORKER_LINES)
    return Report(result, f"{loads}\n\nThe floor's figures are in brackets.\n\n{costs}")


def _round(
    service: Worker, floor: Worker, scripts: Sequence[Script], seconds: float
) -> dict[str, Sides]:
    """Load both servers fully, then at half that rate. They run back to back, as speed drifts."""
    full = {"floor": _load(floor, scripts, seconds), "act": _load(service, scripts, seconds)}
    rate = full["act"]["requests_per_second"] / 2
    half = {
        "act": _load(service, scripts, seconds, rate),
        "floor": _load(floor, scripts, seconds, rate),
    }
    return {"full": full, "half": half}


def _medians(rounds: Sequence[Sides]) -> dict[str, Any]:
    sides = {
        side: {name: median(each[side][name] for each in rounds) for name in figures}
        for side, figures in rounds[0].items()
    }
    ratios = [each["act"]["cpu_us"] / each["floor"]["cpu_us"] for each in rounds]
    return sides | {"cpu_ratio": median(ratios)}


def _load(
    server: Worker, scripts: Sequence[Script], seconds: float, rate: float | None = None
) -> Figures:
    plan = Plan(
        [server.url], partial(replays, scripts), seconds, USERS, rate, delete_sessions=False
    )
    before = server.metric("process_cpu_seconds_total")
    summary = run_load(plan).summary()
    cpu_seconds = server.metric("process_cpu_seconds_total") - before
    if summary["interrupted"]:
        raise KeyboardInterrupt
    if summary["errors"]:
        raise NextactError("benchmark_failed", f"Requests failed: {summary['errors_by_kind']}.")
    return {
        "requests": summary["requests"],
        "requests_per_second": summary["requests_per_second"],
        "cpu_us": 1e6 * cpu_seconds / summary["requests"],
        "p50_ms": summary["latency_ms"]["p50"],
        "p99_ms": summary["latency_ms"]["p99"],
    }


def _session_sizes(redis: Any) -> dict[str, float]:
    sizes = [redis.strlen(key) for key in redis.scan_iter(f"{KEY_PREFIX}*", count=1000)]
    return {"median": median(sizes), "largest": max(sizes)}


def _long_session(service: Worker, redis: Any, scripts: Sequence[Script]) -> dict[str, float]:
    """Send many users' turns to one session, so that its state grows as far as it can."""
    milliseconds, sizes = [], []
    with Client(service.url) as client:
        session = client.session()
        for heard in islice(cycle(chain.from_iterable(scripts)), _LONG_SESSION_TURNS):
            started = time.perf_counter()
            session.act(**act_input(heard))
            milliseconds.append(1000 * (time.perf_counter() - started))
            sizes.append(redis.strlen(KEY_PREFIX + session.id))
    return {
        "first_turns_ms": median(milliseconds[:_TURNS_COMPARED]),
        "last_turns_ms": median(milliseconds[-_TURNS_COMPARED:]),
        "largest_bytes": max(sizes),
    }


def _long_life(
    scripts: Sequence[Script], seconds: float, sessions: int, reloads: int
) -> dict[str, float]:
    """Measure memory after many reloads and two-turn sessions, with the in-memory store."""
    bundled = find_checkpoint(COMNET)
    files = {name: bundled.read(name) for name in bundled.manifest.files}
    with TemporaryDirectory() as name:
        domains = shutil.copytree(BUILTIN_FOLDER, Path(name, "domains"))
        checkpoints = Path(name, "checkpoints")
        checkpoints.mkdir()
        folders = {"domains": str(domains), "checkpoints": str(checkpoints)}
        with worker(SERVICE, reload_seconds="0.02", **folders) as service:
            at_start = _megabytes(service)
            for number in range(reloads):
                next(domains.glob("*.csv")).touch()
                renumbered = files | {"number": str(number).encode()}
                new = write_checkpoint(checkpoints / COMNET, bundled.manifest, renumbered)
                wait_until(partial(_serves, service, new.version), "a reload")
            begun = 0.0
            while begun < sessions:
                begun += _load(service, [script[:2] for script in scripts], seconds)["requests"] / 2
            megabytes = {"megabytes_at_start": at_start, "megabytes": _megabytes(service)}
    return {"reloads": reloads, "sessions": int(begun), **megabytes}


def _serves(service: Worker, version: str) -> bool:
    return version in service.http.get("/policies").text


def _megabytes(service: Worker) -> float:
    return service.metric("process_resident_memory_bytes") / 1e6
