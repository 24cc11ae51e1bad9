"""The benchmarks of the belief, and of policies on what was kept out of training."""

from tests.support.processes import run_json


def test_the_rules_do_not_differ_from_themselves_and_beat_pydials(tmp_path):
    options = ["--dialogues", 20, "--workers", 1, "--out", tmp_path]
    policies = ["--policy", "rules-tuned", "--policy", "rules"]
    *cells, whole = run_json("benchmark", "held-out", *policies, *options)["rows"]
    assert len(cells) == 8
    assert whole["turns"]["rules"] == whole["turns"]["by_policy"][0]
    tuned, plain = whole["failures"]["by_policy"]
    assert whole["failures"]["rules"] == tuned < plain


def test_the_weighed_belief_is_the_better_calibrated():
    focus, weighed = run_json("benchmark", "belief", "--dialogues", 200)["rows"]
    assert weighed["error"] < focus["error"]
    assert weighed["brier"] < focus["brier"]
