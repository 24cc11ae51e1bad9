"""How the cost of loading a catalogue, and of a turn, grows with its rows."""

import csv
import gc
import time
import tracemalloc
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from nextact.benchmarks.speed import turn_microseconds
from nextact.dialogue.decide.policy import Policy
from nextact.dialogue.domain.folders import load_domains
from nextact.simulator.task import Conditions, read_task

SIZES = (100, 10_000, 100_000)
_SLOT_SIZES = (2, 3, 5, 8, 20, 60, 200)


def measure_scale(policy: Policy, rows: int, dialogues: int) -> dict[str, float]:
    with TemporaryDirectory() as name:
        folder = _write_domain(Path(name), rows)
        tracemalloc.start()
        domains = load_domains([folder])
        megabytes = tracemalloc.get_traced_memory()[0] / 1e6
        tracemalloc.stop()
        del domains
        gc.collect()
        started = time.process_time()
        domains = load_domains([folder])
        load_seconds = time.process_time() - started
    task = read_task(None, domains, 0.15, Conditions("varied"))
    return {
        "rows": rows,
        "load_seconds": load_seconds,
        "megabytes": megabytes,
        "turn_microseconds": turn_microseconds(policy, domains, task, dialogues),
    }


def _write_domain(folder: Path, rows: int) -> Path:
    random = Random(0)
    slots = [f"slot{size}" for size in _SLOT_SIZES]
    tables = "".join(f"[search.{slot}]\n" for slot in slots)
    (folder / "sized.domain.toml").write_text(
        f'format = 1\ncatalogue = "sized.csv"\n{tables}[info.code]'
    )
    with (folder / "sized.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["name", "code", *slots])
        for number in range(rows):
            values = (f"v{random.randrange(size)}" for size in _SLOT_SIZES)
            writer.writerow([f"item {number}", f"code {number}", *values])
    return folder
