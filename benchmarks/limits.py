"""What the dearest requests cost a worker, in ordinary turns, on a large catalogue."""

import json
import socket
from collections.abc import Iterator
from contextlib import suppress
from http.client import HTTPResponse
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from nextact.benchmarks.launching import SERVICE, Worker, worker
from nextact.benchmarks.probes import Probe, Probes, http
from nextact.benchmarks.scale import write_domain
from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.domain.folders import load_domains
from nextact.dialogue.errors import NextactError
from nextact.models.policies import DEFAULT_POLICY, find_checkpoint, load_policy
from nextact.simulator.load.recorded import record
from nextact.simulator.remote import act_input
from nextact.simulator.task import Conditions, read_task

MAX_TURNS = 50
_REFUSALS = ("over_limit", "body_too_large", "headers_too_large", "url_too_long")
_DIALOGUES = 40


class Answer(NamedTuple):
    # The error's code, or `ok`.
    outcome: str
    cpu_seconds: float


def measure_limits(rows: int, repeats: int) -> dict[str, Any]:
    """The built-in domains are loaded too, since an act with no domain is tried on each."""
    with TemporaryDirectory() as name:
        domains = load_domains([write_domain(Path(name), rows)])
        with worker(SERVICE, domains=name, builtin="1") as service:
            turn_seconds = _ordinary_turn_seconds(service, domains)
            (domain,) = domains.values()
            requests = [
                each
                for probe in Probes(domain).all()
                for each in _try(service, probe, repeats, turn_seconds)
            ]
    return {"rows": rows, "turn_microseconds": 1e6 * turn_seconds, "requests": requests}


def _ordinary_turn_seconds(service: Worker, domains: Domains) -> float:
    """Simulated users' n-best lists, one request at a time on a connection that stays open."""
    task = read_task(None, domains, 0.15, Conditions())
    scripts = record(load_policy(find_checkpoint(DEFAULT_POLICY)), task, _DIALOGUES)
    with socket.create_connection(service.address) as link:
        answers = [
            _send(service, link, http(f"/sessions/{n}/act", json.dumps(act_input(heard)).encode()))
            for n, script in enumerate(scripts)
            for heard in script
        ]
    if failures := {answer.outcome for answer in answers} - {"ok"}:
        raise NextactError("benchmark_failed", f"Ordinary turns failed: {failures}.")
    return fmean(answer.cpu_seconds for answer in answers[len(answers) // 4 :])


def _try(
    service: Worker, probe: Probe, repeats: int, turn_seconds: float
) -> Iterator[dict[str, Any]]:
    for size in (probe.inside, probe.beyond, probe.far_beyond):
        answers = []
        for _ in range(repeats):
            with socket.create_connection(service.address) as link:
                answers.append(_send(service, link, probe.request(size)))
        inside, outcome = size == probe.inside, answers[0].outcome
        if inside == (outcome in _REFUSALS) or outcome == "internal_error":
            detail = f"{probe.part}, {probe.name}: at size {size} the answer was {outcome}."
            raise NextactError("benchmark_failed", detail)
        turns = [answer.cpu_seconds / turn_seconds for answer in answers]
        yield {
            "part": probe.part,
            "request": probe.name,
            "size": size,
            "inside": inside,
            "outcome": outcome,
            "turns": median(turns),
            "most_turns": max(turns),
        }


def _send(service: Worker, link: socket.socket, request: bytes) -> Answer:
    before = service.cpu_seconds()
    # A refusal may close the connection while the request is still being sent.
    with suppress(ConnectionError):
        link.sendall(request)
    with HTTPResponse(link) as response:
        response.begin()
        outcome = json.loads(response.read()).get("code", "ok")
    return Answer(outcome, service.cpu_seconds() - before)
