"""What the report makes of calls with no posted outcome, and the advice that it gives."""

import json
from datetime import datetime, timedelta

import pytest
from playwright.sync_api import expect, sync_playwright

from nextact.benchmarks.hidden_users import log_calls
from nextact.dialogue.errors import NextactError
from nextact.simulator.task import Conditions, read_task
from tests.conftest import serving
from tests.support.browsing import photograph, serious_violations, tab_to
from tests.support.logs import command, lines_in, logs_json, say
from tests.support.processes import Service, require_program

RULES = {"domains": ["restaurants"], "policy": "rules"}
WISHES = 'inform(food="thai",area="north",pricerange="cheap")'
BOOKING = 'inform(date="2099-06-01",time="19:00",people=2)'
CALLS = {
    "hung-up-content": ("found", [WISHES, "request(phone)"]),
    "thanked": ("found", [WISHES, "thankyou()"]),
    "thanked-after-a-handoff": ("handoff", ["human()", "thankyou()", "bye()"]),
    "left-with-nothing": ("abandoned", ['inform(food="thai")']),
    "left-at-the-review": ("abandoned", [WISHES, BOOKING, "bye()"]),
    "left-in-mid-booking": ("abandoned", [WISHES, "begin(book)", 'inform(date="2099-06-01")']),
    "offered-it-again": ("unknown", [WISHES, "repeat()", "bye()"]),
    "left-at-one-question": ("unknown", [WISHES, "begin(book)"]),
    "only-greeted": ("unknown", ["hello()"]),
    "call-out": ("unknown", [WISHES, BOOKING, "affirm()"]),
    "done-after-hanging-up": ("completed", [WISHES, BOOKING, "affirm()"]),
}


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    """Each of `CALLS` has its name as its policy's version, so the report shows it by itself."""
    path = tmp_path_factory.mktemp("outcomes") / "log"
    with serving(decision_log=path, reader="none") as client:
        client.post("/sessions/only-greeted/act", json=RULES)
        for session, (_, acts) in CALLS.items():
            if session != "only-greeted":
                reply = say(client, session, *acts, **RULES)
        client.delete(f"/sessions/{session}")
        result = {"id": reply["call"]["id"], "status": "done"}
        client.post(f"/sessions/{session}/act", json={"result": result})
        say(client, "console-1f", "human()", **RULES)
        for number in range(30):
            say(client, f"asked-{number}", "human()", **RULES)
    lines = lines_in(path)
    for line in (line for line in lines if line["session_id"] in CALLS):
        line["policy"]["version"] = line["session_id"]
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def test_each_way_of_ending_has_its_outcome_and_what_is_not_known_is_no_failure(log):
    report = logs_json("report", log)
    rows = {row["version"]: row for row in report["policies"]}
    found = {name: max(rows[name]["outcomes"], key=rows[name]["outcomes"].get) for name in CALLS}
    assert found == {name: outcome for name, (outcome, _) in CALLS.items()}
    assert (rows["call-out"]["success"], report["success"]) == (None, 3 / 37)
    assert (report["console_dialogues"], report["unreadable_lines"]) == (1, 0)


def test_every_hand_off_is_listed(log):
    listed = {row["session_id"]: row["reason"] for row in logs_json("report", log)["handed_off"]}
    assert set(listed) == {"thanked-after-a-handoff", *(f"asked-{n}" for n in range(30))}
    assert len(set(listed.values()) - {None}) == 1
    assert "--html list them all" in command("logs", "report", log).stdout


def test_a_call_that_the_end_of_the_log_cuts_off_is_not_known(log, tmp_path):
    by_session = {line["session_id"]: line for line in lines_in(log)}
    old, latest = by_session["asked-0"], by_session["left-with-nothing"]
    old["time"] = (datetime.fromisoformat(old["time"]) - timedelta(hours=1)).isoformat()
    (tmp_path / "log").write_text(f"{json.dumps(old)}\n{json.dumps(latest)}\n")
    assert logs_json("report", tmp_path / "log")["outcomes"]["unknown"] == 1


def test_a_log_of_the_console_alone_says_so(log, tmp_path):
    (visit,) = (line for line in lines_in(log) if line["session_id"] == "console-1f")
    (tmp_path / "log").write_text(json.dumps(visit))
    with pytest.raises(NextactError, match="only the console's"):
        command("logs", "report", tmp_path / "log")


def test_advice_needs_evidence_and_tells_a_missing_word_from_a_missing_row(tmp_path):
    went_on_to = {
        "siamese": ["thai", "thai", "thai", None],
        "thaii": [None] * 3,
        "swedish": ["thai", "greek", "french", None],
        "finnish": ["dontcare"] * 4,
        "lao": ["thai"],
    }
    with serving(decision_log=tmp_path / "log") as client:
        for said, others in went_on_to.items():
            for number, other in enumerate(others):
                acts = [WISHES.replace("thai", food) for food in (said, said, other) if food]
                say(client, f"{said}{number}", *acts, **RULES)
        for number in range(3):
            say(client, f"word{number}", 'inform(area="north",pricerange="cheap")', **RULES)
            say(client, f"word{number}", "zorblax", "greek", **RULES)
            for food in ("hellenic", "greek"):
                belief = {"restaurants": {"slots": {"food": {food: 0.9}}}}
                client.post(f"/sessions/belief{number}/act", json={"belief": belief, **RULES})
    report = logs_json("report", tmp_path / "log")
    assert {row["value"]: (row["missing"], row["means"]) for row in report["unknown_values"]} == {
        "siamese": ("word", "thai"),
        "thaii": ("word", "thai"),
        "hellenic": ("word", "greek"),
        "swedish": ("row", None),
        "finnish": ("row", None),
        "lao": (None, None),
    }
    (word,) = report["unknown_words"]
    assert word["synonym"] == '[search.food] synonyms = { "greek" = ["zorblax"] }'


@pytest.mark.parametrize(
    ("act", "confidence", "outcome"),
    [
        ('prefer(price="lowest")', 1, "found"),
        ('prefer(price="lowest")', 0.95, "unchecked"),
        ("prefer(hours)", 0.95, "unmet"),
    ],
)
def test_the_cheapest_is_a_success_only_if_it_was_surely_heard(tmp_path, act, confidence, outcome):
    with serving(decision_log=tmp_path / "log", reader="none") as client:
        say(client, "a", WISHES, **RULES)
        client.post("/sessions/a/act", json={"user_acts": [{"act": act, "confidence": confidence}]})
        say(client, "a", "bye()")
    report = logs_json("report", tmp_path / "log")
    assert report["outcomes"][outcome] == 1
    assert report["success"] == {"found": 1, "unchecked": None, "unmet": 0}[outcome]


def test_the_reports_success_is_near_the_judges_for_callers_with_preferences(tmp_path, domains):
    """In 400 calls, chance alone would move the gap by a point."""
    task = read_task("restaurants", domains, 0.15, Conditions("varied"))
    judged = log_calls(tmp_path / "log", task, domains, "comnet", 1000, seed=0, purpose="test")
    report = logs_json("report", tmp_path / "log")
    assert report["success"] == pytest.approx(judged.success, abs=0.03)
    assert report["outcomes"]["unknown"] < 30
    assert report["outcomes"]["unchecked"] < 350


def test_the_reports_success_is_near_the_judges_for_callers_who_book(tmp_path):
    """They do so through a backend that refuses, fails and times out."""
    flags = ["--task", "restaurants", "--users", "booking", "--dialogues", 150, "--json"]
    with Service("--reader", "none", "--decision-log", tmp_path / "log") as service:
        judged = json.loads(command("evaluate", "--url", service.url, *flags).stdout)
    report = logs_json("report", tmp_path / "log")
    assert report["success"] == pytest.approx(judged["success"], abs=0.03)
    assert report["outcomes"]["unknown"] + report["outcomes"]["unchecked"] < 10
    assert report["outcomes"]["completed"] > 75


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_page_can_be_read_on_a_small_phone_and_by_keyboard(log, tmp_path, scheme):
    command("logs", "report", log, "--html", tmp_path / "page.html")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=require_program("chromium"))
        page = browser.new_page(viewport={"width": 360, "height": 640}, color_scheme=scheme)
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "page.html").as_uri())
        photograph(page, f"report-{scheme}")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.locator("svg text").first.bounding_box()["height"] >= 10
        handoffs = page.get_by_role("group", name="Hand-offs")
        expect(handoffs.get_by_role("row")).to_have_count(1 + 31)
        tab_to(page, handoffs)
        page.keyboard.press("ArrowRight")
        expect(handoffs).not_to_have_js_property("scrollLeft", 0)
        assert serious_violations(page) == []
        assert len(requests) == 1
