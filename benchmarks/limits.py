"""What the dearest requests cost a worker, in ordinary turns, on a large catalogue."""

import csv
import json
import socket
from collections.abc import Iterator
from contextlib import suppress
from http.client import HTTPResponse
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer

from nextact.benchmarks.launching import SERVICE, Worker, worker
from nextact.benchmarks.probes import Probe, Probes, http
from nextact.benchmarks.reporting import Report, markdown
from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.domain.folders import load_domains
from nextact.dialogue.errors import NextactError
from nextact.models.policies import DEFAULT_POLICY, find_policy
from nextact.simulator.load.recorded import record
from nextact.simulator.remote import act_input
from nextact.simulator.task import Conditions, read_task

MAX_TURNS = 50
_REFUSALS = ("over_limit", "body_too_large", "headers_too_large", "url_too_long")
_DIALOGUES = 30
_ROUNDS = 5
_DOMAIN_FILE = """
format = 2
catalogue = "shops.csv"
[search.kind]
[search.town]
[search.price]
type = "number"
[info.code]
"""


def run(
    rows: Annotated[int, typer.Option(min=20_000, max=1_000_000)] = 50_000,
    repeats: Annotated[int, typer.Option(min=1, max=100, help="Of each request.")] = 5,
) -> Report:
    result = measure_limits(rows, repeats)
    lines = [["Part", "Request", "Just inside", "Beyond", "Far beyond"]]
    for names, sizes in groupby(result["requests"], itemgetter("part", "request")):
        lines.append([*names, *map("{turns:.1f} ({most_turns:.1f})".format_map, sizes)])
    text = (
        f"{markdown(lines)}\n\nThe median of {repeats} tries, with the dearest in brackets. "
        f"An ordinary turn took {result['turn_microseconds']:.0f} µs, "
        f"and one on the large catalogue {result['catalogue_turn_microseconds']:.0f} µs."
    )
    over = sum(each["turns"] > MAX_TURNS for each in result["requests"])
    return Report(result, text, f"{over} requests cost over {MAX_TURNS} turns." if over else None)


def measure_limits(rows: int, repeats: int) -> dict[str, Any]:
    """Time every probe. The built-in domains are loaded too: an untagged act is tried on each."""
    with TemporaryDirectory() as name:
        domains = load_domains([write_domain(Path(name), rows)])
        with worker(SERVICE, domains=name, builtin="1") as service:
            (domain,) = domains.values()
            own = _ordinary_turn_seconds(service, domains, domain.name)
            # The cheaper is the unit, so that a slow catalogue does not flatter the limits.
            turn_seconds = min(own, _ordinary_turn_seconds(service, load_domains(), "restaurants"))
            requests = [
                each
                for probe in Probes(domain).all()
                for each in _try(service, probe, repeats, turn_seconds)
            ]
    turns = {"turn_microseconds": 1e6 * turn_seconds, "catalogue_turn_microseconds": 1e6 * own}
    return {"rows": rows, **turns, "requests": requests}


def write_domain(folder: Path, rows: int) -> Path:
    """Write a domain of shops, with names of three made-up words and prices that mostly differ."""
    random = Random(0)
    syllables = [first + second for first in "bdfklmnprstv" for second in "aeiou"]
    words = sorted({"".join(random.choices(syllables, k=3)) for _ in range(2000)})
    (folder / "shops.domain.toml").write_text(_DOMAIN_FILE)
    with (folder / "shops.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["name", "kind", "town", "price", "code"])
        for number in range(rows):
            name, price = " ".join(random.sample(words, 3)), random.randrange(100_000) / 100
            writer.writerow([name, *map(random.choice, (words[:8], words[-200:])), price, number])
    return folder


def _ordinary_turn_seconds(service: Worker, domains: Domains, name: str) -> float:
    """The CPU time of a simulated user's turn, on one connection and with all caches warm."""
    task = read_task(name, domains, 0.15, Conditions())
    scripts = record(find_policy(DEFAULT_POLICY), task, _DIALOGUES)
    bodies = [[json.dumps(act_input(heard)).encode() for heard in script] for script in scripts]
    rounds = []
    with socket.create_connection(service.address) as link:
        for number in range(_ROUNDS):
            before = service.cpu_seconds()
            outcomes = [
                _send(link, http(f"/sessions/{name}-{number}-{place}/act", body))
                for place, dialogue in enumerate(bodies)
                for body in dialogue
            ]
            rounds.append((service.cpu_seconds() - before) / len(outcomes))
            if failures := set(outcomes) - {"ok"}:
                raise NextactError("benchmark_failed", f"Ordinary turns failed: {failures}.")
    return min(rounds)


def _try(
    service: Worker, probe: Probe, repeats: int, turn_seconds: float
) -> Iterator[dict[str, Any]]:
    for size in (probe.inside, probe.beyond, probe.far_beyond):
        turns = []
        for _ in range(repeats):
            request = probe.request(size)
            with socket.create_connection(service.address) as link:
                before = service.cpu_seconds()
                outcome = _send(link, request)
                turns.append((service.cpu_seconds() - before) / turn_seconds)
        inside = size == probe.inside
        if inside == (outcome in _REFUSALS) or outcome == "internal_error":
            detail = f"{probe.part}, {probe.name}: at size {size} the answer was {outcome}."
            raise NextactError("benchmark_failed", detail)
        yield {
            "part": probe.part,
            "request": probe.name,
            "size": size,
            "inside": inside,
            "outcome": outcome,
            "turns": median(turns),
            "most_turns": max(turns),
        }


def _send(link: socket.socket, request: bytes) -> str:
    """Send a request, and return its error's code, or `ok`."""
    # A refusal may close the connection while the request is still being sent.
    with suppress(ConnectionError):
        link.sendall(request)
    with HTTPResponse(link) as response:
        response.begin()
        return str(json.loads(response.read()).get("code", "ok"))
