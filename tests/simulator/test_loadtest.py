import re
import signal
import threading
import time
from functools import partial
from random import Random

import numpy as np
import pytest

from nextact.dialogue.state.inputs import TurnInput
from nextact.simulator.load.recorded import replays
from nextact.simulator.load.report import html_report
from nextact.simulator.load.run import run_load
from nextact.simulator.load.tally import Tally
from nextact.simulator.load.users import Plan
from tests.support.processes import Service, free_port, metric, require_program, run, run_json

SILENCES = partial(replays, [[TurnInput(domains=["hotels"])] * 3])


def test_percentiles_are_within_one_percent_and_tallies_add_up():
    random, parts, whole = Random(0), [Tally(), Tally()], Tally()
    seconds = [random.lognormvariate(-6, 1) for _ in range(2000)]
    for number, each in enumerate(seconds):
        parts[number % 2].add_reply(each)
    for part in parts:
        whole.add(part)
    for percent in (50, 99, 100):
        exact = 1000 * np.percentile(seconds, percent, method="inverted_cdf")
        assert exact - 0.001 <= whole.percentile_ms(percent) <= 1.011 * exact
    assert Tally().percentile_ms(50) is None


def test_users_hold_real_dialogues_across_processes_and_replicas(redis_server, tmp_path):
    with Service("--redis", redis_server.url) as one, Service("--redis", redis_server.url) as two:
        options = ["--url", one.url, "--url", two.url, "--task", "restaurants", "--processes", 2]
        options += [
            "--rate",
            150,
            "--seconds",
            2,
            "--html",
            tmp_path / "r.html",
        ]
        result = run_json("loadtest", *options)
        applied = [metric(replica.http, "nextact_acts_total") for replica in (one, two)]
    # Each replica also had one turn as a check.
    assert (result["requests"], result["errors"], sum(applied)) == (300, 0, 302)
    assert min(applied) > 100
    assert result["dialogues"] > 20
    assert result["success"] > 0.85
    assert (
        0
        < result["latency_ms"]["p50"]
        <= result["latency_ms"]["p95"]
        <= result["latency_ms"]["p99"]
    )
    assert (tmp_path / "r.html").read_text().count("<svg") == 4
    assert redis_server.client.keys() == []


def test_a_stall_counts_against_every_turn_that_was_due_during_it(live):
    stalled = threading.Event()

    def stall(_):
        if not stalled.is_set():
            stalled.set()
            live.process.send_signal(signal.SIGSTOP)
            time.sleep(1)
            live.process.send_signal(signal.SIGCONT)

    outcome = run_load(Plan([live.url], SILENCES, seconds=2, concurrency=1, rate=50), stall)
    # Timed from its real sending, just one turn of the hundred would be slow.
    assert outcome.total.percentile_ms(85) > 400
    page = html_report(outcome, "<b>a domain's name</b>")
    assert "<b>" not in page
    assert not re.search("https?:", page)


def test_a_rate_beyond_reach_ends_on_time_and_counts_what_was_not_sent(live):
    outcome = run_load(Plan([live.url], SILENCES, seconds=0.2, concurrency=1, rate=10**6))
    summary = outcome.summary()
    assert summary["requests"] == 200_000
    assert summary["errors_by_kind"].keys() == {"unsent"}
    # The chart's axis reaches up to them.
    assert ">200,000</text>" in html_report(outcome, "").partition("Failures")[2]


def test_failures_are_counted_by_kind_and_the_test_still_ends(live):
    plan = Plan([f"http://127.0.0.1:{free_port()}", live.url], SILENCES, 0.5, 2, policy="nobody")
    summary = run_load(plan).summary()
    assert summary["errors_by_kind"] == {"unknown_policy": summary["requests"]}
    assert summary["failed_tries_by_kind"].keys() == {"unknown_policy", "unreachable"}
    assert (summary["success"], summary["latency_ms"]["p99"]) == (0, None)


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--policy", "rule"], "Did you mean 'rules'?"), (["--seconds", "inf"], "--seconds")],
)
def test_a_mistake_is_caught_before_the_load(live, options, message):
    result = run("loadtest", "--url", live.url, *options)
    assert (result.returncode != 0, message in result.stderr) == (True, True)


def test_the_serving_benchmark_measures_both_sides():
    require_program("redis-server")
    options = ["--seconds", 0.3, "--rounds", 1, "--sessions", 10, "--reloads", 2]
    result = run_json("benchmark", "serving", *options)
    assert [load["load"] for load in result["loads"]] == ["full", "half"] * 2
    assert all(load[side]["requests"] for load in result["loads"] for side in ("act", "floor"))
    assert result["long_session"]["largest_bytes"] < 4096
