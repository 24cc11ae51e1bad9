"""Real servers on free loopback ports, and the command line as a user runs it."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory

import httpx
import pytest
import redis
from prometheus_client.parser import text_string_to_metric_families
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.support.forked import ForkedCommand

ROOT = Path(__file__).parents[2]
NEXTACT = [str(Path(sys.executable).with_name("nextact"))]
_STATE = TemporaryDirectory(prefix="nextact-tests-")


def new_folder():
    """So that no service finds the unsettled calls of another. It is not made yet."""
    return f"{_STATE.name}/{uuid.uuid4().hex}"


def missing_program(hint):
    if os.environ.get("NEXTACT_TESTS_REQUIRE_PROGRAMS"):
        pytest.fail(hint)
    pytest.skip(hint)


def require_program(name):
    return shutil.which(name) or missing_program(f"needs {name}: apt-get install {name}")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


def environment(**extra):
    """This process's variables without the service's settings.

    Bytecode may always be cached, or every new interpreter would compile the whole package.
    """
    left_out = ("NEXTACT_", "PYTHONDONTWRITEBYTECODE")
    kept = {k: v for k, v in os.environ.items() if not k.startswith(left_out)}
    return kept | {"XDG_STATE_HOME": new_folder()} | extra


def start(command, env, cwd=None, stdout=None, stderr=None):
    """Start a program, with its output appended to these files.

    `nextact` is forked, unless it is given a hash seed or serves with several workers.
    Only a new interpreter can do either.
    """
    command = list(map(str, command))
    is_seeded = env.get("PYTHONHASHSEED") != os.environ.get("PYTHONHASHSEED")
    if command[:1] == NEXTACT and not (is_seeded or {"serve", "--workers"} <= {*command}):
        return ForkedCommand(command[1:], env, cwd, stdout, stderr)
    with _appending(stdout) as out, _appending(stderr) as errors:
        return subprocess.Popen(command, env=env, cwd=cwd, stdout=out, stderr=errors)


def _appending(path):
    return Path(path).open("a") if path else nullcontext()


def run(*arguments, program=NEXTACT, cwd=None, **env):
    command = [*program, *arguments]
    with NamedTemporaryFile("r") as out, NamedTemporaryFile("r") as errors:
        process = start(command, environment(**env), cwd, out.name, errors.name)
        try:
            status = process.wait(400)
        finally:
            process.kill()
        return subprocess.CompletedProcess(command, status, out.read(), errors.read())


def run_json(*arguments, **options):
    result = run(*arguments, "--json", **options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


class Server:
    def __init__(self, command, env=None, cwd=None, log=None):
        self._command, self._env, self._cwd, self._log = command, env, cwd, log

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        env = self._env or environment()
        self.process = start(self._command, env, self._cwd, self._log, self._log)
        deadline = time.monotonic() + 60
        while not self._answers():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                pytest.fail(f"{self._command} did not start")
            time.sleep(0.02)

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(20)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()


class Redis(Server):
    def __init__(self, folder, *options, password=None):
        require_program("redis-server")
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url, password=password, retry=Retry(NoBackoff(), 0))
        place = ["--bind", "127.0.0.1", "--port", str(self.port), "--dir", str(folder)]
        super().__init__(["redis-server", "--save", "", *options, *place])

    def _answers(self):
        try:
            return self.client.ping()
        except redis.RedisError:
            return False


class Sentinel(Redis):
    """It watches the primary under the name `main`, and fails over by itself."""

    def __init__(self, folder, primary):
        super().__init__(folder)
        (folder / "sentinel.conf").write_text(
            f"bind 127.0.0.1\nport {self.port}\nsentinel monitor main 127.0.0.1 {primary.port} 1\n"
            "sentinel down-after-milliseconds main 1000\n"
        )
        self._command = ["redis-server", str(folder / "sentinel.conf"), "--sentinel"]


@contextmanager
def one_node_cluster(folder, *options):
    with Redis(
        folder, "--cluster-enabled", "yes", "--cluster-port", str(free_port()), *options
    ) as node:
        node.client.execute_command("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
        wait_until(lambda: node.client.cluster("INFO")["cluster_state"] == "ok")
        yield node


class Service(Server):
    def __init__(self, *arguments, program=(*NEXTACT, "serve"), cwd=None, log=None, **env):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        command = [*program, *map(str, arguments)]
        super().__init__(command, environment(**env, NEXTACT_PORT=str(port)), cwd, log)
        self.http = httpx.Client(base_url=self.url, timeout=30)

    def _answers(self):
        try:
            return self.http.get("/healthz").is_success
        except httpx.TransportError:
            return False

    def act(self, session, **body):
        return self.http.post(f"/sessions/{session}/act", json=body)


def metric(http, name, **labels):
    families = text_string_to_metric_families(http.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())
