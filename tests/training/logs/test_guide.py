"""The loop of docs/logs.md, as it is written, but with fewer dialogues."""

import json
import shlex

from nextact.simulator.profile import read_profile
from tests.nextact.test_guides import blocks
from tests.support.logs import command, logs_json
from tests.support.processes import Service, run, wait_until

FEWER = {"evaluate": ["--dialogues", 60], "train": ["--config", "short.toml"]}


def test_the_guide_leads_from_a_log_to_a_split(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "short.toml").write_text("dialogues = 20\nmilestone_dialogues = 10\n")
    first, serve, *steps = "".join(blocks("docs/logs.md", "sh")).splitlines()
    run("-c", first, program=["sh"], cwd=tmp_path)
    with Service(*shlex.split(serve)[2:], "--reload-seconds", 0.1, cwd=tmp_path) as service:
        for step in steps:
            program, *words = shlex.split(step.replace("http://localhost:8000", service.url))
            if program == "nextact":
                result = command(*words, *FEWER.get(words[0], ()))
                assert result.exit_code == 0, result.output
            else:
                run("-c", step, program=["sh"], cwd=tmp_path)
        wait_until(lambda: service.http.get("/policies").json()["split"].get("tuned") == 0.1, 30)
        for session in range(60):
            service.act(session, text="thai food")
    manifest = json.loads((tmp_path / "checkpoints/tuned/manifest.json").read_text())
    fitted = read_profile(tmp_path / "profile.json")
    assert (fitted.users, fitted.dialogues) == ("varied", 60)
    assert manifest["calibration"] == fitted.calibration.model_dump(mode="json")
    curve = json.loads((tmp_path / "checkpoints/tuned/curve.json").read_text())
    assert [point["dialogues"] for point in curve] == [0, 20]
    usual, tuned = logs_json("report", "calls.jsonl")["policies"]
    assert (usual["policy"], tuned["policy"]) == ("comnet", "tuned")
    assert 0 < tuned["dialogues"] < 15
