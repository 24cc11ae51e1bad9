"""Each booking is made once, whatever befalls the replicas."""

from nextact.benchmarks.exactly_once import tally
from tests.support.processes import require_program, run_json


def test_bookings_outlast_a_freeze_and_a_kill_and_stay_small(tmp_path):
    require_program("redis-server")
    result = run_json(
        "benchmark", "bookings", "--bookings", 80, "--cost-rounds", 1, "--out", tmp_path
    )
    assert (result["once"], result["bookings"], result["misinformed"]) == (80, 80, 0)
    assert result["failed_tries"] > 0
    assert result["session_bytes"] <= result["session_bytes_uncompressed"] < 16_000
    assert len(list(tmp_path.glob("runs/round-*.json"))) == 1


def test_the_tally_finds_each_way_of_going_wrong():
    calls = [(0, "a"), (0, "a"), (1, "b"), (1, "c"), (3, "d"), (9, "e")]
    told = [(0, "a"), (1, "c"), (2, "x"), (3, None), (9, "e")]
    found = tally([{"intended": [0, 4], "calls": calls, "told": told, "failed_tries": 0}])
    kinds = ("once", "more_than_once", "never", "misinformed")
    assert [found[kind] for kind in kinds] == [2, 2, 1, 2]
