"""However it is said, a private value shows only in its replies. The log still replays."""

import json
import logging
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextact.service.diagnostics import JsonFormatter
from nextact.service.log.contacts import without_contacts
from nextact.service.log.stand_ins import StandIns
from tests.conftest import serving
from tests.support.bookings import NOW, write_domains
from tests.support.logs import command, lines_in, logs_json, say

CLINIC = """
format = 2
noun = "appointment"
[detail.patient]
type = "person"
[detail.mobile]
type = "phone"
[detail.mail]
type = "email"
[detail.day]
type = "date"
private = true
not_before = "trains.date"
[detail.weight]
type = "integer"
min = 1000
max = 9000
default = 4417
private = true
[detail.reason]
values = ["gout", "shingles"]
private = true
[detail.note]
type = "text"
private = false
[transaction.book]
needs = ["patient", ["mobile", "mail"], "day", "weight", "reason"]
gives = ["reference"]
allows = ["change", "cancel"]
"""
CAB = """
format = 2
noun = "cab"
[detail.rider]
type = "text"
private = false
suggest = ["clinic.patient"]
[detail.place]
type = "text"
suggest = ["trains.destination"]
[transaction.book]
needs = ["rider", "place"]
"""
VALUES = {
    "clinic": {
        "patient": ["Zelda Quist", "zelda  quist", "Øystein Brækhus", "山田花子"],
        "mobile": ["07700 900123", "+44 7700 900456", "77009x"],
        "mail": ["zq@hush.example", "zq at hush"],
        "day": ["2031-05-17", "2030-05-23", "1984-03-29"],
        "weight": [6183, 7259, 98761],
        "reason": ["gout", "Shingles", "scurvy"],
        "note": ["by the window"],
    },
    "cab": {"rider": ["@clinic.patient", "Zelda Quist"], "place": ["Wombat Lane"]},
    "trains": {"destination": ["York"], "date": ["2030-06-01", "2030-06-03"], "people": [2]},
}
SECRETS = [
    "zelda", "quist", "ystein", "brækhus", "山田", "900123", "900 123", "900456", "77009x", "hush",
    "2031-05-17", "2030-05-23", "1984-03-29", "6183", "7259", "98761", "gout", "shingles",
    "scurvy", "wombat", "17 may", "seven seven", "nine hundred", "u i s",
    "4111",
]  # fmt: skip
BARE = [
    "affirm()", "negate()", "begin(book)", "cancel()", "change()", "repeat()", "wait()", "human()",
    "choose(option=2)", "request(reference)", "request(patient)", "request(mobile)", "restart()",
    'inform(patiant="Zelda Quist")', "inform(Zelda Quist)", 'inform(="Zelda")',
    'inform(patient="Zel',
    'inform(name="Zelda Quist")', 'confirm(patient="Zelda Quist")', 'deny(mobile="07700 900123")',
    'zelda(patient="Quist")', 'inform(weight>6183)', 'inform(people="07700900123")',
]  # fmt: skip
WORDS = [
    "Hello, this is Zelda Quist, I want an appointment", "Zelda Quist", "yes", "no", "山田花子です",
    "my mobile is 07700 900123", "it is zq@hush.example", "gout", "to York please", "", "no, 7259",
    "the patient is Øystein Brækhus", "an appointment on 17 May 2031", "my weight is 6183",
    "oh seven seven double oh nine hundred one two three", "a cab to Wombat Lane", "Q U I S T",
    "my card is 4111 1111 1111 1111", "z q at hush dot example", "I'm Zelda, and I need a train",
]  # fmt: skip
DIALOGUES = 30


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = write_domains(tmp_path_factory.mktemp("private"))
    (folder / "clinic.domain.toml").write_text(CLINIC)
    (folder / "cab.domain.toml").write_text(CAB)
    return folder


class Caller:
    def __init__(self, random):
        self.random = random
        self.task = random.choice([["clinic"], ["clinic", "cab"], ["trains", "clinic", "cab"]])
        self.slots = {name: {} for name in self.task} if random.random() < 0.25 else None

    def body(self, last):
        random = self.random
        if last.get("call") and random.random() < 0.8:
            return {"result": self._result(last["call"])}
        agrees = last.get("act", {}).get("type") in ("review", "confirm") and random.random() < 0.7
        domain = (random.random() < 0.7 and last.get("subtask")) or random.choice(self.task)
        stated = {} if agrees else self._stated(domain)
        if self.slots is not None:
            self.slots[domain] |= stated
            belief = {name: {"slots": own} for name, own in self.slots.items()}
            belief[domain]["discourse"] = "affirm" if agrees else None
            return {"belief": belief}
        if not agrees and random.random() < 0.25:
            return {"text": random.choice(WORDS)}
        guesses = [self._acts(stated, agrees), self._acts(self._stated(domain), False)]
        sure, tag = random.choice([1, 1, 0.8, 0.5]), random.choice([domain, None])
        pairs = zip(guesses, (sure, 1 - sure), strict=True)
        heard = {"system_act": last["act_string"]} if last and random.random() < 0.1 else {}
        return {
            "user_acts": [{"act": a, "confidence": p, "domain": tag} for a, p in pairs],
            **heard,
        }

    def _stated(self, domain):
        share, own = self.random.choice([0, 0.4, 0.95]), VALUES[domain].items()
        weights = [8, 3, 1, 1]
        return {
            slot: self.random.choices(values, weights[: len(values)])[0]
            for slot, values in own
            if self.random.random() < share
        }

    def _acts(self, stated, agrees):
        acts = [f'inform({slot}="{value}")' for slot, value in stated.items()]
        return ["affirm()"] if agrees else acts or [self.random.choice(BARE)]

    def _result(self, call):
        details, status = (
            call["details"],
            self.random.choice(["done", "done", "refused", "unknown"]),
        )
        echo = " / ".join(str(value) for value in details.values())
        result = {"facts": {"reference": f"R7 {echo.upper()}", **details}, "reason": f"Not {echo}"}
        others = [{"day": "2031-05-17"}, {"weight": 7259}]
        return {"id": call["id"], "status": status, "alternatives": others, **result}


def texts_in(content):
    """All but what is random, where any short run of digits turns up in time."""
    if isinstance(content, dict):
        chance = ("time", "clock", "pid", "request_id", "dialogue", "nonce", "id", "previous")
        return " ".join(f"{k} {texts_in(v)}" for k, v in content.items() if k not in chance)
    if isinstance(content, list):
        return " ".join(map(texts_in, content))
    return "" if isinstance(content, float) or str(content).startswith("call(") else str(content)


@pytest.mark.parametrize("policy", ["comnet", "rules-tuned"])
def test_anything_said_leaves_no_private_value_and_replays(folder, tmp_path, policy):
    log, kinds, shown = tmp_path / "log", set(), []
    with serving(folder, decision_log=log) as client:
        for seed in range(DIALOGUES):
            caller, last = Caller(Random(f"{policy}{seed}")), {}
            for _ in range(14):
                body = caller.body(last) | {"policy": policy, "domains": caller.task, "now": NOW}
                body["turn"] = last.get("turn", -1) + 1
                if (reply := client.post(f"/sessions/s{seed}/act", json=body)).is_success:
                    last = reply.json()
                    kinds |= {act["type"] for act in last["acts"]}
                    shown.append(client.get(f"/sessions/s{seed}").json()["recent_acts"][-1])
    assert kinds >= {"review", "call", "completed", "refused", "handoff", "notice", "confirm"}
    for line in [*lines_in(log), *shown]:
        text = texts_in(line).lower()
        assert not [secret for secret in SECRETS if secret in text], json.dumps(line)
    replayed = logs_json("replay", log, "--domains", folder, "--policy", policy)
    assert not replayed["differences"], json.dumps(replayed["differences"])
    assert replayed["without_past"] == 0


def planted(secret):
    """Requests, good and bad, with this value in each field that a caller's words could reach."""
    act = f'inform(patient="{secret}")'
    in_slots = [
        {"patient": secret}, {"patient": {secret: 0.5}}, {"patient": {secret: 7}},
        {"patient": {"x": secret}}, {"patient": [secret]}, {"patiant": secret}, secret, [secret],
        {secret: 1}, {"note": {secret: 0}},
    ]  # fmt: skip
    in_trains = [
        {"slots": {"destination": secret, "people": secret}},
        {"slots": {"destination": [secret, "York"], "date": f"!={secret}"}},
        {"slots": {"destination": f"York | {secret}"}},
        {"where": [{"slot": "destination", "value": secret}]},
        {"where": [{"slot": "date", "op": "<", "value": secret}]},
        {"beliefs": {"name": {secret: 1}}, "features": {"lastInformedVenue": secret, "x": secret}},
        {"beliefs": {"method": {secret: 0}}, "userActs": [[act, 1]]},
        *({part: secret} for part in ("method", "discourse", "transaction", "choice", "active")),
        {"requested": [secret]},
        {"prefer": {"date": secret}},
    ]
    acts = [
        act, act[:-2], f'inform(destination="{secret}")', f'inform(people="2 for {secret}")',
        f"inform({secret})", f'inform(type="{secret}")', f'choose(option="{secret}")',
        f"begin({secret})", f'prefer(date="{secret}")', f'inform(rider="@clinic.{secret}")',
        f'notice(about="{secret}")', f'call(id="{secret}")', f'review(patient="{secret}")',
        f'inform(name="T1",destination="{secret}")', f'confirm(patient="{secret}")',
    ]  # fmt: skip
    wishes = [{"slot": slot, "value": secret} for slot in ("patient", "nonsense")]
    return [
        *({"belief": {"clinic": {"slots": slots}}} for slots in in_slots),
        *({"belief": {"trains": belief}} for belief in in_trains),
        *({"user_acts": [{"act": each}]} for each in acts),
        *({"system_act": each} for each in acts),
        *({name: secret} for name in ("text", "active", "policy", "locale", "now", "confidence")),
        {"belief": {secret: {"slots": {"x": secret}}}},
        {"user_acts": [{"act": "hello()", "domain": secret}]},
        {"text": [{"text": "hello", "confidence": 0.6}, {"text": f"it is {secret}"}]},
        {"heard": {"domains": {"clinic": {"wishes": wishes, "asks": [secret]}}}},
        {"result": {"id": secret, "status": "done", "facts": {secret: secret}}},
        {"domains": ["clinic", secret]},
    ]


@pytest.mark.parametrize("secret", ["Zelda Quist", "07700 900123", "zq@hush.example"])
def test_a_value_planted_in_any_field_shows_only_in_replies(folder, tmp_path, caplog, secret):
    log, page, seen = tmp_path / "log", tmp_path / "page.html", []
    caplog.set_level(logging.DEBUG, "nextact")
    stated = 'inform(patient="Zelda Quist",mobile="07700 900123",day="2031-05-17",reason="gout")'
    usual = {"policy": "rules", "domains": ["clinic", "trains", "cab"], "now": NOW}
    with serving(folder, decision_log=log) as client:

        def look_at(session):
            conflict = client.post(f"/sessions/{session}/act", json={"turn": 99})
            seen.extend([conflict.json(), client.get(f"/sessions/{session}").json()])

        for number, body in enumerate(planted(secret)):
            for unknown in ("warn", "error") if "belief" in body else ("error",):
                path = f"/sessions/{number}{unknown}/act?explain=true"
                answer = client.post(path, json=usual | body | {"unknown": unknown})
                assert answer.status_code < 500
                look_at(f"{number}{unknown}") if answer.is_success else seen.append(answer.json())
        for status in ("done", "refused", "failed", "unknown"):
            assert "Zelda Quist" in say(client, status, stated, **usual)["text"]
            look_at(status)
            call = say(client, status, "affirm()", turn=1)["call"]
            look_at(status)
            echo = {"reference": secret.upper(), secret: secret, "note": secret}
            result = {"facts": echo, "alternatives": [echo], "reason": f"No room for {secret}"}
            body = {"turn": 2, "result": {"id": call["id"], "status": status, **result}}
            assert client.post(f"/sessions/{status}/act", json=body).is_success
            look_at(status)
            outcome = {"success": False, "note": f"Ring {secret}"}
            assert client.post(f"/sessions/{status}/outcome", json=outcome).is_success
        say(client, "+447700900123", "hello()")
        client.post("/sessions/+447700900123/act", headers={"X-Request-ID": "07700900123"})
        seen.append(client.get("/sessions/+447700900456").json())
        metrics = client.get("/metrics").text
        assert "nextact_decision_log_lost_total 0" in metrics
        seen += [line.rpartition(" ")[0] for line in metrics.splitlines()]
    ours = (record for record in caplog.records if record.name.startswith("nextact"))
    seen += [json.loads(JsonFormatter().format(record)) for record in ours]
    seen += [*lines_in(log), logs_json("replay", log, "--domains", folder)]
    seen += [command("logs", "report", log, "--html", page).stdout, page.read_text()]
    assert [each for each in seen if any(s in texts_in(each).lower() for s in SECRETS)] == []
    assert "07700900123" not in log.read_text()


@pytest.mark.parametrize("contact", ["07700-900123", "tel+447700900123", "zq@hush.example"])
def test_an_error_shows_no_contact_that_was_sent_as_a_name(client, contact):
    bodies = [
        {contact: 1}, {"heard": {"domains": {contact: {"x": 1}}}}, {"policy": contact},
        {"heard": {"domains": {contact: 7}}}, {"belief": {"restaurants": {contact: 1}}},
    ]  # fmt: skip
    errors = [client.post("/sessions/named/act", json=body) for body in bodies]
    errors.append(client.post("/sessions/named/outcome", json={"success": True, contact: 1}))
    errors += [client.get(f"/{path}{contact}") for path in ("", "sessions/", "domains/")]
    assert {error.status_code for error in errors} == {404, 422}
    assert [error.text for error in errors if "900123" in error.text or "hush" in error.text] == []


def test_an_error_quotes_a_catalogues_value_unless_it_was_given_for_a_private_slot(folder):
    with serving(folder, reader="none") as client:
        for domain, slot, shown in [("trains", "destination", True), ("cab", "place", False)]:
            belief = {domain: {"slots": {slot: {"York": 55}}}}
            detail = client.post("/sessions/a/act", json={"belief": belief}).json()["detail"]
            assert (slot in detail, "York" in detail) == (True, shown)


def test_what_is_not_private_stays_readable(folder, tmp_path):
    log, note = tmp_path / "log", "Wanted the sleeper. Ring 07700 900123"
    with serving(folder, decision_log=log) as client:
        say(client, "a", "I'm Zelda Quist and I want an inn in York", domains=["inns"])
        say(client, "a", 'inform(name="Walls Inn")', "request(phone)")
        say(client, "b", "a train to Timbuktu, card 4111 1111 1111 1111", domains=["trains"])
        say(client, "b", 'inform(destination="Hull")', "my name is Zelda")
        client.post("/sessions/b/outcome", json={"success": False, "note": note})
        say(client, "c", 'inform(note="by the window")', domains=["clinic"])
        say(client, "c", 'inform(patient="山田花子")', 'inform(note="山田花子です")')
    named, _, answer, train, unknown, introduced, outcome, public, *_ = lines_in(log)
    assert "山田" not in log.read_text()
    assert named["input"]["text"] == "I'm [private] and I want an inn in York"
    assert "01632 960002" in answer["act_string"]
    assert train["input"]["text"] == "a train to Timbuktu, card [private]"
    assert unknown["reply"]["warnings"][0]["value"] == "hull"
    assert introduced["input"]["text"] == "my name is [private]"
    assert outcome["note"] == "Wanted the sleeper. Ring [private]"
    assert public["input"]["user_acts"][0]["act"] == ['inform(note="by the window")']


@pytest.mark.parametrize("unread", ["ring 07700 900123", "my email is zq@hush.example"])
def test_unread_words_that_a_reply_says_back_are_not_logged(tmp_path, unread):
    with serving(decision_log=tmp_path / "log") as client:
        reply = say(client, "a", f"thai food, {unread}")
        conflict = client.post("/sessions/a/act", json={"turn": 9})
    assert unread.split()[-1] in reply["text"]
    assert unread.split()[-1] not in (tmp_path / "log").read_text() + conflict.text


def test_a_detail_that_is_not_private_is_logged_unless_it_is_a_contact(tmp_path):
    (tmp_path / "domains").mkdir()
    public = CLINIC.replace('"person"', '"person"\nprivate = false')
    public = public.replace('"phone"', '"phone"\nprivate = false')
    (tmp_path / "domains/clinic.domain.toml").write_text(public)
    with serving(tmp_path / "domains", decision_log=tmp_path / "log") as client:
        say(client, "a", 'inform(patient="Zelda Quist",mobile="07700 900123")')
    logged = (tmp_path / "log").read_text()
    assert ("Zelda Quist" in logged, "900123" in logged) == (True, False)


def test_what_the_tracker_reads_as_public_is_logged_so_and_replays(folder, tmp_path):
    with serving(folder, decision_log=tmp_path / "log") as client:
        for act in ('inform(date="tomorrow",destination="York")', 'inform(name="Minster")'):
            say(client, act[7:11], act, now=NOW)
    assert "[private" not in (tmp_path / "log").read_text()
    assert logs_json("replay", tmp_path / "log", "--domains", folder)["same"] == 1


@pytest.mark.parametrize(
    "contact",
    [
        "07700900123", "+44 (0)7700 900-123", "0 7 7 0 0 9 0 0 1 2 3", "4111-1111-1111-1111",
        "oh seven seven double oh, nine hundred, one two three", "555.867.5309",
        "four one one one 1111 eleven eleven", "null eins sieben eins zwo drei vierundvierzig",
        "zq@hush.example", "z.q @ hush . example", "zelda dot quist at hush dot co dot uk",
        "z q at h u s h dot c o m", "zelda quist at gmail", "zq(at)hush(dot)example",
    ],
)  # fmt: skip
def test_contacts_are_found_however_they_are_said(contact):
    assert without_contacts(f"it is this: {contact} thanks").replace("this: ", "") == (
        "it is [private] thanks"
    )


@pytest.mark.parametrize(
    "text",
    ["on 2030-06-01 at 19:30 for 12", "at 7.30 on 01.06.2030", "meet at York. Then two for ten"],
)
def test_dates_and_times_are_no_contacts(text):
    assert without_contacts(text) == text


@given(st.lists(st.text(min_size=1, max_size=6), max_size=40))
def test_stand_ins_are_equal_and_ordered_as_their_values_are(values):
    stand_ins = StandIns({})
    labelled = {value: stand_ins.of(value) for value in values}
    assert [stand_ins.of(value) for value in sorted(labelled)] == sorted(set(labelled.values()))
