"""Today's service takes over from a release: its sessions, checkpoints, domains and callers."""

from itertools import pairwise

import pytest

from nextact import Client, NextactError, Reply
from tests.released.releases import RELEASES, cut_to, read_json, read_lines, roughly
from tests.released.surface import http_facts, losses
from tests.support.logs import lines_in

# Their weights and built-in domains may change, so only some things must hold.
BUNDLED = ("comnet", "embedding", "embedding-text")
POLICIES = {
    path.stem: read_lines(path)[0]["request"]["policy"]
    for release in RELEASES
    for path in sorted(release.glob("sessions/*.jsonl"))
}
EXACT = [name for name, policy in POLICIES.items() if policy not in BUNDLED]
TRACKED = [name for name, policy in POLICIES.items() if policy in ("comnet", "embedding")]


@pytest.fixture
def turns(release, name, store):
    path = release / "sessions" / f"{name}.jsonl"
    if not path.exists():
        pytest.skip("this release has no such dialogue")
    store.client.flushall()
    return read_lines(path)


def restore(store, turn):
    store.client.set(turn["key"], turn["stored"].encode("latin-1"), ex=600)


def post(service, path, request):
    response = service.http.post(path, json=request)
    assert response.status_code == 200, response.text
    return response.json()


def essentials(reply):
    """Wording may change, and so may the version of the rules."""
    kept = {key: reply[key] for key in ("turn", "subtask", "act", "entity", "relax", "done")}
    kept["policy"] = reply["policy"]["name"]
    if seen := reply.get("explain"):
        kept["slots"] = {name: belief["slots"] for name, belief in seen["belief"].items()}
        for level in ("subtasks", "actions"):
            kept[level] = {each["name"]: each["score"] for each in seen[level]}
    return kept


def check_dialogue(service, turns):
    for turn in turns:
        released, today = turn["reply"], post(service, turn["path"], turn["request"])
        assert today.keys() >= released.keys()
        expected = essentials(released)
        assert cut_to(expected, essentials(today)) == roughly(expected), turn["request"]


@pytest.mark.parametrize("name", POLICIES)
def test_a_stored_session_is_read_and_a_resend_gets_its_reply(service, store, name, turns):
    for turn in turns:
        restore(store, turn)
        summary = service.http.get(f"/sessions/{name}").json()
        assert cut_to(turn["summary"], summary) == turn["summary"]
        resent = post(service, turn["path"], turn["request"])
        assert cut_to(turn["reply"], resent) == turn["reply"]
        assert store.client.get(turn["key"]).decode("latin-1") == turn["stored"]
        assert Reply.model_validate(turn["reply"]).act_string == resent["act_string"]
        other = service.act(name, turn=turn["reply"]["turn"], text="something else")
        assert (other.status_code, other.json()["code"]) == (409, "turn_conflict")


@pytest.mark.parametrize("name", EXACT)
def test_a_stored_session_goes_on_as_it_did_from_every_turn(service, store, turns):
    for number, turn in enumerate(turns[:-1]):
        restore(store, turn)
        check_dialogue(service, turns[number + 1 :])


@pytest.mark.parametrize("name", EXACT)
def test_a_new_session_on_released_files_gives_the_same_dialogue(service, turns):
    check_dialogue(service, turns)


@pytest.mark.parametrize("name", TRACKED)
def test_a_bundled_policy_keeps_the_belief_and_the_row_on_offer(service, store, name, turns):
    assert any(turn["reply"]["entity"] for turn in turns)
    question = {"user_acts": [{"act": "request(address)", "domain": "restaurants"}]}
    for number, turn in enumerate(turns[:-1]):
        restore(store, turn)
        reply = post(service, f"/sessions/{name}/act?explain=true", question | {"turn": number + 1})
        assert (reply["turn"], reply["policy"]["name"]) == (number + 1, POLICIES[name])
        slots = turn["belief"]["restaurants"]["slots"]
        assert cut_to(slots, reply["explain"]["belief"]["restaurants"]["slots"]) == roughly(slots)
        if row := turn["reply"]["entity"]:
            assert (reply["act"]["type"], reply["entity"]["name"]) == ("answer", row["name"])


@pytest.mark.parametrize("name", ["embedding-text-words"])
def test_the_bundled_text_policy_takes_the_next_turn(service, store, turns):
    for turn, following in pairwise(turns):
        restore(store, turn)
        reply = post(service, following["path"], following["request"])
        assert (reply["turn"], reply["subtask"]) == (following["reply"]["turn"], "rest")
        assert reply["policy"]["name"] == "embedding-text"


def test_the_frozen_sessions_cover_what_they_should(release):
    turns = [turn for path in release.glob("sessions/*.jsonl") for turn in read_lines(path)]
    said = {turn["reply"]["act"]["type"] for turn in turns}
    assert said >= {"request", "confirm", "offer", "answer", "nomatch", "bye"}
    # JSON, and zlib.
    assert {turn["stored"][0] for turn in turns} == {"{", "x"}


def test_released_checkpoints_are_served_under_their_versions(release, service):
    served = {p["name"]: p["version"] for p in service.http.get("/policies").json()["policies"]}
    released = [entry["policy"] for entry in read_lines(release / "decisions.jsonl")]
    assert served.keys() >= {policy["name"] for policy in released}
    for folder in (release / "checkpoints").iterdir():
        assert {"name": folder.name, "version": served[folder.name]} in released


def test_released_domain_files_give_the_same_values_and_rows(release, service):
    for path, released in read_json(release / "domains.json").items():
        assert cut_to(released, service.http.get(path).json()) == released, path


@pytest.mark.parametrize("name", ["tiny-comnet-acts", "tiny-comnet-belief"])
def test_the_decision_log_keeps_its_fields(release, service, decision_log, name, turns):
    before = len(read_lines(decision_log))
    check_dialogue(service, turns)
    lines_in(decision_log, before + len(turns))
    released, today = (
        [entry for entry in read_lines(log) if entry.get("session_id") == name][-len(turns) :]
        for log in (release / "decisions.jsonl", decision_log)
    )
    assert len(released) == len(turns)
    for old, new in zip(released, today, strict=True):
        for varying in ("time", "pid", "request_id"):
            assert type(new[varying]) is type(old.pop(varying))
        assert cut_to(old, new) == roughly(old)


def test_the_http_api_has_lost_nothing(release, service):
    released, today = read_json(release / "openapi.json"), service.http.get("/openapi.json").json()
    assert losses(http_facts(released), http_facts(today)) == []


def test_the_client_keeps_its_attributes(service):
    with Client(service.url) as client:
        session = client.session("attributes", policy="rules", domains=["walks"])
        assert session.act().act.type == "hello"
        assert (session.id, session.turn) == ("attributes", 1)
        with pytest.raises(NextactError) as raised:
            session.act(belief={"walks": {"slots": {"scenary": "lake"}}})
    error = raised.value
    assert (error.status, error.code, error.fields["nearest"]) == (422, "unknown_slot", "scenery")
    assert "scenary" in error.detail
