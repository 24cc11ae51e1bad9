"""How the cost of loading a catalogue, and of a turn, grows with its rows."""

import csv
import gc
import re
import time
import tracemalloc
from collections.abc import Sequence
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from nextact.benchmarks.launching import SERVICE, worker
from nextact.benchmarks.reporting import Report, markdown
from nextact.benchmarks.speed import turn_microseconds
from nextact.dialogue.decide.policy import Policy
from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.domain.folders import load_domains
from nextact.dialogue.respond.reply import reply_body
from nextact.dialogue.state.inputs import Hypothesis, TurnInput
from nextact.dialogue.state.memory import DialogueState
from nextact.dialogue.turn import take_turn
from nextact.models.comnet.serving import COMNET
from nextact.models.policies import find_policy
from nextact.options import Dialogues
from nextact.simulator.task import Conditions, read_task

SIZES = (100, 10_000, 100_000, 500_000)
# With a name, a code and a price, these make ten columns.
_SLOT_SIZES = (2, 3, 8, 20, 200, 5000, 50_000)
_PRICES = 20_000
_GUESSES = 100
# The heading and the format of each of `measure_scale`'s figures.
_COLUMNS = {
    "Rows": ",",
    "Load, s": ".2f",
    "Memory, MB": ".1f",
    "Start, s": ".1f",
    "Peak, MB": ".0f",
    "A turn, µs": ".0f",
    "A query, µs": ".0f",
    "Unknown names, µs": ",.0f",
}


def run(dialogues: Dialogues = 300) -> Report:
    policy = find_policy(COMNET)
    sizes = [measure_scale(policy, rows, dialogues) for rows in SIZES]
    rows = (zip(size.values(), _COLUMNS.values(), strict=True) for size in sizes)
    lines = (["" if n is None else format(n, form) for n, form in row] for row in rows)
    return Report({"sizes": sizes}, markdown([list(_COLUMNS), *lines]))


def measure_scale(policy: Policy, rows: int, dialogues: int) -> dict[str, float | None]:
    with TemporaryDirectory() as name:
        folder = write_domain(Path(name), rows)
        start_seconds, peak_megabytes = _start_service(folder)
        tracemalloc.start()
        domains = load_domains([folder])
        megabytes = tracemalloc.get_traced_memory()[0] / 1e6
        tracemalloc.stop()
        del domains
        gc.collect()
        started = time.process_time()
        domains = load_domains([folder])
        load_seconds = time.process_time() - started
    task, random = read_task(None, domains, 0.15, Conditions("varied")), Random(0)
    queries = [_query(random) for _ in range(dialogues)]
    unknown_names = [_unknown_names(rows, random) for _ in range(dialogues // 10 + 1)]
    return {
        "rows": rows,
        "load_seconds": load_seconds,
        "megabytes": megabytes,
        "start_seconds": start_seconds,
        "peak_megabytes": peak_megabytes,
        "turn_microseconds": turn_microseconds(policy, domains, task, dialogues),
        "query_microseconds": _first_turn_microseconds(policy, domains, queries),
        "unknown_names_microseconds": _first_turn_microseconds(policy, domains, unknown_names),
    }


def _start_service(folder: Path) -> tuple[float, float] | tuple[None, None]:
    """A real service's CPU time and highest resident memory until it is ready, on Linux."""
    if not Path("/proc/self/status").exists():
        return None, None
    with worker([*SERVICE, "--domains", str(folder)]) as service:
        (peak,) = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{service.pid}/status").read_text())
        return service.cpu_seconds(), int(peak) * 1024 / 1e6


def _query(random: Random) -> list[Hypothesis]:
    """Three conditions and an order. The bound is new each time, so its rows are not cached."""
    either = ",".join(f"slot8=v{value}" for value in random.sample(range(8), 2))
    bound = f"price{random.choice('<>')}{random.randrange(_PRICES // 4, _PRICES * 3 // 4) / 100}"
    acts = (
        f"inform({either},slot20!=v{random.randrange(20)},{bound})",
        f"prefer(price={random.choice(('lowest', 'highest'))})",
    )
    return [Hypothesis(acts)]


def _unknown_names(rows: int, random: Random) -> list[Hypothesis]:
    acts = (f'inform(name="itme {random.randrange(rows)}")' for _ in range(_GUESSES))
    return [Hypothesis([act], 1 / _GUESSES) for act in acts]


def _first_turn_microseconds(
    policy: Policy, domains: Domains, turns: Sequence[list[Hypothesis]]
) -> float:
    """The mean CPU time of these turns. Each opens a dialogue, and its reply is worded too."""
    started = time.process_time()
    for guesses in turns:
        turn = take_turn(policy, domains, DialogueState(), TurnInput(user_acts=guesses))
        reply_body("scale", turn, "scale", policy.version)
    return 1e6 * (time.process_time() - started) / len(turns)


def write_domain(folder: Path, rows: int, sizes: Sequence[int] = _SLOT_SIZES) -> Path:
    """A search slot for each of `sizes`, whose cells are drawn from so many values."""
    random = Random(0)
    slots = [f"slot{size}" for size in sizes]
    tables = "".join(f"[search.{slot}]\n" for slot in slots)
    tables += '[search.price]\ntype = "number"\n'
    (folder / "sized.domain.toml").write_text(
        f'format = 2\ncatalogue = "sized.csv"\n{tables}[info.code]'
    )
    with (folder / "sized.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["name", "code", *slots, "price"])
        for number in range(rows):
            values = [f"v{random.randrange(size)}" for size in sizes]
            price = f"{random.randrange(_PRICES) / 100:.2f}"
            writer.writerow([f"item {number}", f"code {number}", *values, price])
    return folder
