"""Running a benchmark's many jobs on several cores. A finished job is never run again."""

import hashlib
import json
import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from nextact.dialogue.files import write_atomically


class Job(NamedTuple):
    """A module-level function of JSON data to JSON data, whose result depends on nothing else."""

    name: str
    function: Callable[..., Any]
    arguments: dict[str, Any]

    def result_path(self, folder: Path, versions: object) -> Path:
        identity = json.dumps([self.arguments, versions], sort_keys=True).encode()
        return folder / f"{self.name}-{hashlib.sha256(identity).hexdigest()[:8]}.json"


def run_jobs(
    jobs: Sequence[Job], folder: Path, versions: object, workers: int | None = None
) -> Iterator[tuple[str, Any]]:
    """Each job's name and result, as they finish. Results are reused only if `versions` and
    the installed code and domains are the same."""
    versions = [versions, _source_digest()]
    waiting = []
    for job in jobs:
        path = job.result_path(folder, versions)
        if path.exists():
            yield job.name, json.loads(path.read_text())
        else:
            waiting.append((job, path))
    # A forked worker would inherit torch's threads in an unknown state.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))
    try:
        names = {pool.submit(_run, job, path): job.name for job, path in waiting}
        for future in as_completed(names):
            yield names[future], json.loads(future.result())
    finally:
        pool.shutdown(cancel_futures=True)


def _source_digest() -> str:
    digest = hashlib.sha256()
    for package in ("dialogue", "models", "simulator", "training"):
        for path in sorted(Path(str(files(f"nextact.{package}"))).rglob("*")):
            if path.suffix in (".py", ".toml", ".csv"):
                digest.update(path.read_bytes())
    return digest.hexdigest()


def _run(job: Job, path: Path) -> str:
    result = json.dumps(job.function(**job.arguments))
    write_atomically(path, result.encode())
    return result
