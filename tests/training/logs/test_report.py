"""The report and the replay, on a log whose every call is known."""

import gzip
import json
import shutil
from html.parser import HTMLParser

import pytest

from nextact.dialogue.errors import NextactError
from tests.conftest import serving
from tests.support.logs import command, lines_in, logs_json, say
from tests.support.processes import ROOT

WISHES = 'inform(food="thai",area="north",pricerange="cheap")'
BOOKING = 'inform(date="2099-06-01",time="19:00",people=2)'
MARKUP = "<script>alert(1)</script><img src=x> [bold]\x1b[2J"
RULES = {"domains": ["restaurants"], "policy": "rules"}


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    path = tmp_path_factory.mktemp("logs") / "calls [1].jsonl"
    with serving(decision_log=path) as client:
        say(client, "found", WISHES, "request(phone)", "bye()", **RULES)
        call = say(client, "booked", WISHES, BOOKING, "affirm()", **RULES)["call"]
        client.post("/sessions/booked/act", json={"result": {"id": call["id"], "status": "done"}})
        say(client, "asked", "human()", **RULES)
        for session in ("left", "left-too"):
            say(client, session, "hello()", 'inform(area="north",pricerange="cheap")', **RULES)
            say(
                client, session, "zorblax", 'inform(food="siamese")', 'inform(food="thai")', **RULES
            )
            say(client, session, 'inform(food="siamese")', **RULES)
        # The id of an earlier dialogue, under another policy.
        client.delete("/sessions/found")
        say(client, "found", MARKUP, WISHES, domains=["restaurants"], policy="comnet")
        for outcome in ({"success": True}, {"success": False, "score": 1, "note": MARKUP}):
            client.post("/sessions/found/outcome", json=outcome)
    return path


@pytest.fixture(scope="module")
def report(log):
    return logs_json("report", log)


def test_outcomes_are_posted_or_else_inferred(report):
    assert (report["dialogues"], report["turns"], report["inferred"]) == (6, 22, 5)
    assert report["outcomes"] == {
        "success": 0, "completed": 1, "found": 1, "failure": 1, "handoff": 1, "abandoned": 2,
        "unmet": 0, "unchecked": 0, "unknown": 0,
    }  # fmt: skip
    rules, comnet = report["policies"]
    assert (rules["policy"], rules["success"], rules["mean_turns"]) == ("rules", 0.4, 4)
    assert rules["success_interval"] == pytest.approx([0.1176, 0.7693], abs=1e-4)
    assert (comnet["posted_success"], comnet["difference"]) == (0, -0.4)
    assert comnet["difference_interval"] == pytest.approx([-0.7693, 0.4422], abs=1e-3)
    assert [(each["domain"], each["policy"]) for each in report["domains"]] == [
        ("restaurants", "rules"),
        ("restaurants", "comnet"),
    ]


def test_it_says_what_callers_wanted_(report):
    assert [report["left"][0][key] for key in ("after", "dialogues")] == ["nomatch", 2]
    assert "food=siamese" in report["no_match"][0]["wishes"]
    value, word = report["unknown_values"][0], report["unknown_words"][0]
    assert (value["value"], value["dialogues"], value["advice"]) == ("siamese", 2, None)
    assert (word["word"], word["dialogues"], word["slot"]) == ("zorblax", 2, "food")
    worst = report["worst"][0]
    assert (worst["note"], worst["transcript"][0]["user"]) == (MARKUP, MARKUP)


def test_users_text_stays_text(log, tmp_path):
    shown = command("logs", "report", log, "--html", tmp_path / "page.html").stdout
    assert "[bold]" in shown
    assert "\x1b[2J" not in shown
    tags, texts, parser = set(), [], HTMLParser()
    parser.handle_starttag = lambda tag, named: tags.update([tag, *dict(named)])
    parser.handle_data = texts.append
    parser.feed((tmp_path / "page.html").read_text())
    assert MARKUP in texts
    assert "svg" in tags
    assert not tags & {"script", "img", "link", "src", "href"}


def test_rotated_gzipped_interleaved_and_cut_files_read_as_one(log, report, tmp_path):
    lines = log.read_bytes().splitlines(keepends=True)
    packed = gzip.compress(b"".join(lines[::3]) + b"x" * 9)
    files = {
        "a.1": packed[:-9],
        "b.jsonl": b"\xef\xbb\xbf" + b"".join(reversed(lines[1::3])).replace(b"\n", b"\r\n"),
        "c.gz": lines[0][:200]
        + b"\n\xff\xfe\n"
        + b"".join(lines[2::3] + lines[:5])
        + lines[1][:99],
        "empty": b"",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    again = logs_json("report", *tmp_path.iterdir())
    assert again.pop("unreadable_lines") >= 3
    assert again == {key: part for key, part in report.items() if key != "unreadable_lines"}
    replayed = logs_json("replay", *tmp_path.iterdir(), "--policy", "rules")
    assert (replayed["turns"], replayed["without_past"]) == (22, 0)


def test_a_released_log_opens():
    released = ROOT / "tests/released/22028d1/decisions.jsonl"
    report, lines = logs_json("report", released), lines_in(released)
    assert report["turns"] == len(lines)
    assert report["dialogues"] == sum(line["turn"] == 0 for line in lines)
    replayed = logs_json("replay", released)
    assert (replayed["turns"], replayed["without_input"]) == (0, len(lines))


@pytest.mark.parametrize("name", ["report", "replay"])
def test_what_is_no_log_is_refused(log, tmp_path, name):
    path, newer = tmp_path / "file", json.dumps(lines_in(log)[0] | {"format": 3})
    with pytest.raises(NextactError, match="No such file"):
        command("logs", name, path)
    for content, cause in (("", "no turn"), ("a,b\n1,2\n", "no turn"), (newer, "newer release")):
        path.write_text(content)
        with pytest.raises(NextactError, match=cause):
            command("logs", name, path)


def test_a_page_replaces_a_page_and_is_as_private_as_the_log(log, tmp_path):
    page = tmp_path / "page.html"
    for _ in range(2):
        command("logs", "report", log, "--html", page)
        assert page.stat().st_mode & 0o777 == log.stat().st_mode & 0o777 == 0o600
        page.chmod(0o644)


def test_another_policy_is_replayed_from_the_logged_past(tmp_path):
    """So each of its acts is the one that it gives when it is told what the user had heard."""
    log, acts = tmp_path / "log", ['inform(food="thai")', "affirm()", "negate()", "wait()"]
    inputs = [{"user_acts": [{"act": act, "confidence": 0.7}]} for act in acts * 2]
    differing, heard = [], None
    with serving(decision_log=log) as client, serving() as other:
        for given in inputs:
            logged = client.post("/sessions/a/act", json=given | RULES).json()["act_string"]
            body = given | RULES | {"policy": "comnet", "system_act": heard}
            if (act := other.post("/sessions/a/act", json=body).json()["act_string"]) != logged:
                differing.append(act)
            heard = logged
    assert logs_json("replay", log, "--policy", "rules")["same"] == 1
    replayed = logs_json("replay", log, "--policy", "comnet")
    assert 0 < replayed["same"] == 1 - len(differing) / len(inputs) < 1
    assert {e["replayed"] for kind in replayed["differences"] for e in kind["examples"]} <= {
        *differing
    }
    assert "differences, not outcomes" in command("logs", "replay", log).stdout


def test_a_replay_shows_what_a_new_synonym_would_change(log, tmp_path):
    folder = shutil.copytree(ROOT / "dialogue/domain/builtin", tmp_path / "domains")
    file = folder / "restaurants.domain.toml"
    file.write_text(file.read_text().replace('["fish"]', '["fish"], thai = ["siamese", "zorblax"]'))
    replayed = logs_json("replay", log, "--policy", "rules", "--domains", folder)
    changed = {e["user"] for kind in replayed["differences"] for e in kind["examples"]}
    assert "zorblax" in changed
    assert "nomatch" in [kind["logged"] for kind in replayed["differences"]]
    assert replayed["turns"] == 22
