"""Every example in the manual works as it is written, and does what its page says."""

import json
import re
import runpy
import sys
from datetime import date
from functools import partial

import pytest

from nextact import Client, Manager
from nextact.simulator.profile import read_profile
from tests.conftest import Conversation, believed
from tests.docs.pages import PAGES, Reading, blocks, blocks_of, commands_in
from tests.support.clinic import ANN, diary_in
from tests.support.clinic import FOLDER as CLINIC
from tests.support.logs import logs_json
from tests.support.processes import ROOT, wait_until

NOW = "2030-05-01T12:00:00+01:00"
# These pages have tests below, which check more than that their examples run.
CHECKED_FURTHER = ["language", "logs", "tutorial"]
# No test runs these commands whole, for these reasons. The parts that they are made of have tests.
BENCHMARKS_TESTED_IN_PARTS = {
    "errors": "It reads DSTC2.",
    "limits": "It fails on a timing.",
    "logs": "It takes a minute at its smallest.",
}


@pytest.fixture
def follow(tmp_path, live):
    readings = []

    def follow(page):
        readings.append(Reading(page, tmp_path, live))
        return readings[-1].follow()

    yield follow
    for reading in readings:
        reading.close()


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p) and p[len("docs/") : -len(".md")] not in CHECKED_FURTHER]
)
def test_a_pages_examples_run(follow, page):
    follow(page)


def test_each_benchmark_in_the_manual_has_a_test():
    tests = "".join(path.read_text() for path in ROOT.glob("tests/**/test_*.py"))
    lines = [line for p in PAGES for block in blocks_of(p, "sh") for line in commands_in(block)]
    shown = {line.split()[2] for line in lines if line.startswith("nextact benchmark")}
    tested = set(re.findall(r'"benchmark",\s+"([\w-]+)"', tests))
    assert shown - tested <= set(BENCHMARKS_TESTED_IN_PARTS)


def test_the_readmes_dialogue_is_the_real_one():
    lines = blocks_of("README.md", "text")[0].splitlines()
    manager = Manager(backend=lambda call: {"status": "done", "facts": {"reference": "T-204"}})
    act = partial(manager.session().act, now=NOW)
    assert [act(text=line.removeprefix("> ")).text for line in lines[::2]] == lines[1::2]


def test_the_tutorial_books_and_finds_the_booking_again(follow, tmp_path, monkeypatch):
    reading = follow("docs/tutorial.md")
    monkeypatch.chdir(tmp_path)
    backend = runpy.run_path("examples/bookings.py")["backend"]
    lines = blocks_of("docs/tutorial.md", "text")[0].splitlines()

    def ring(*words):
        session = client.session()
        return [session.act(text=each.removeprefix("> "), now=NOW).text for each in words]

    with Client(reading.service.url, backend=backend) as client:
        *shown, outcome = ring(*lines[::2], "Yes")
        assert (shown, "That is booked" in outcome) == (lines[1::2], True)
        assert "is changed" in ring("I'd like to move my booking", *ANN, "Sunday", "Yes")[-1]
        (program,) = blocks_of("docs/tutorial.md", "python")
        assert "Larch Circuit on Sunday" in reading.run_program(sys.executable, program)
        *_, review, outcome = ring("please cancel my booking", *ANN, "Yes")
        assert ("Sunday 5 May" in review, "is cancelled" in outcome) == (True, True)
        assert "Larch" not in ring("please cancel my booking", *ANN)[-1]


def test_the_example_backend_books_once_for_a_call_that_comes_twice(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    backend = runpy.run_path(str(ROOT / "examples/bookings.py"))["backend"]
    session = Manager().session()
    session.act(text="Book Badger Larder for four tomorrow at 7 pm")
    call = session.act(text="Yes").call
    assert backend(call) == backend(call)
    assert len(backend(call.model_copy(update={"kind": "find"}))["bookings"]) == 1


def test_the_clinics_file_and_dialogue_are_the_real_ones(tmp_path):
    whole = (CLINIC / "clinic.domain.toml").read_text()
    quoted = blocks_of("docs/bookings.md", "toml")[0].split("\n\n")
    assert [part for part in quoted if part.strip() not in whole] == []
    lines = blocks_of("docs/bookings.md", "text")[0].splitlines()
    manager = Manager([CLINIC], backend=diary_in(tmp_path, today=lambda: date(2030, 5, 1)))
    act = partial(manager.session().act, now=NOW)
    assert [act(text=line.removeprefix("> ")).text for line in lines[::2]] == lines[1::2]


def test_a_language_model_reads_with_its_key(follow):
    reading = follow("docs/language.md")
    words = reading.model.hears("x", "restaurants", wishes={"area": "north"})
    assert believed(Conversation(reading.service.http).send(text=words))
    assert reading.model.headers[-1]["Authorization"] == "Bearer my-key"


def test_a_log_leads_to_a_split(follow, tmp_path):
    service = follow("docs/logs.md").service
    wait_until(lambda: service.http.get("/policies").json()["split"].get("tuned") == 0.1, 30)
    for session in range(60):
        service.act(session, text="thai food")
    manifest = json.loads((tmp_path / "checkpoints/tuned/manifest.json").read_text())
    fitted = read_profile(tmp_path / "profile.json")
    assert (fitted.users, fitted.dialogues) == ("varied", 60)
    assert manifest["calibration"] == fitted.calibration.model_dump(mode="json")
    policies = logs_json("report", tmp_path / "calls.jsonl")["policies"]
    dialogues = {each["policy"]: each["dialogues"] for each in policies}
    assert 0 < dialogues["tuned"] < 15 < dialogues["comnet"]
