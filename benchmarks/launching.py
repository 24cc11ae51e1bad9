"""Servers that a benchmark starts for itself, on free loopback ports."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
from prometheus_client.parser import text_string_to_metric_families

from nextact.dialogue.errors import NextactError

SERVICE = ("-m", "nextact", "serve")
_PATIENCE_SECONDS = 60


class Worker:
    def __init__(self, port: int) -> None:
        self.url = f"http://127.0.0.1:{port}"
        self.address = ("127.0.0.1", port)
        self.pid = 0
        self.ready_seconds = 0.0
        self.http = httpx.Client(base_url=self.url, trust_env=False)

    def cpu_seconds(self) -> float:
        """Wait until the worker is idle, and return the CPU time that it has used so far.

        Unlike its Prometheus metric, this is fine enough to time a single request.
        """
        threads = list(Path(f"/proc/{self.pid}/task").glob("*"))
        if not threads:
            raise NextactError("unsupported_system", "This can be measured on Linux only.")
        # The kernel brings a thread's total up to date as it stops running.
        while any("(running)" in (thread / "status").read_text() for thread in threads):
            time.sleep(0.0001)
        return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9

    def is_ready(self) -> bool:
        # Its port is open for a moment before that, while it checks that it can have it.
        with suppress(httpx.TransportError):
            return self.http.get("/readyz").status_code < 500
        return False

    def metric(self, name: str) -> float:
        for family in text_string_to_metric_families(self.http.get("/metrics").text):
            if values := [sample.value for sample in family.samples if sample.name == name]:
                return sum(values)
        raise NextactError("unsupported_system", f"{name} can be read on Linux only.")


@contextmanager
def redis_server() -> Iterator[str]:
    if not shutil.which("redis-server"):
        raise NextactError("missing_program", "This needs redis-server on the PATH.")
    port = _free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with _listening(command, port, {}):
        yield f"redis://127.0.0.1:{port}/0"


@contextmanager
def worker(arguments: Sequence[str], **settings: str) -> Iterator[Worker]:
    """Run `python ARGUMENTS` as a server with these settings, and no other `NEXTACT_*` variable."""
    port = _free_port()
    running = Worker(port)
    variables = {f"NEXTACT_{k.upper()}": v for k, v in (settings | {"port": str(port)}).items()}
    started = time.perf_counter()
    with (
        # The calls that a benchmark leaves unsettled are of no use afterwards.
        TemporaryDirectory() as state,
        _listening(
            [sys.executable, *arguments], port, variables | {"XDG_STATE_HOME": state}
        ) as pid,
        running.http,
    ):
        running.pid = pid
        wait_until(running.is_ready, "the service to be ready")
        running.ready_seconds = time.perf_counter() - started
        yield running


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise NextactError("benchmark_failed", f"Waited in vain for {what}.")
        time.sleep(0.01)


@contextmanager
def _listening(command: Sequence[str], port: int, variables: dict[str, str]) -> Iterator[int]:
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("NEXTACT_")}
    environment = inherited | {"NEXTACT_LOG_LEVEL": "warning"} | variables
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: _is_open(port), f"{command[0]} to listen")
            yield process.pid
        finally:
            process.kill()


def _is_open(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])
