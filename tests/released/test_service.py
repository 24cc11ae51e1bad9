"""Today's service takes over from a release: its sessions, checkpoints and domains."""

import json
from itertools import pairwise

import pytest

from nextact import Reply
from nextact.service.sessions.stored import SessionRecord
from tests.released.releases import HERE, cut_to, in_every_release, read_json, read_lines, roughly

# Their weights and built-in domains may change, so only some things must hold.
BUNDLED = ("comnet", "embedding", "embedding-text")
_SINCE_BOOKINGS = ("entities", "proposal", "review", "call", "alternatives")


def for_sessions(chosen=lambda name, policy: True):
    """Runs a test on each frozen session that is chosen by its name and its policy."""
    cases = [
        pytest.param(path.parents[1], path.stem, id=f"{path.parents[1].name}-{path.stem}")
        for path in sorted(HERE.glob("*/sessions/*.jsonl"))
        if chosen(path.stem, read_lines(path)[0]["request"]["policy"])
    ]
    return pytest.mark.parametrize(("release", "name"), cases)


@pytest.fixture
def turns(release, name, store):
    store.client.flushall()
    return read_lines(release / "sessions" / f"{name}.jsonl")


def restore(store, turn):
    store.client.flushall()
    store.client.set(turn["key"], turn["stored"].encode("latin-1"), ex=600)


def post(service, path, request):
    response = service.http.post(path, json=request)
    assert response.status_code == 200, response.text
    return response.json()


def essentials(reply):
    """Wording may change, and so may the version of the rules."""
    kept = {key: reply[key] for key in ("turn", "subtask", "act", "entity", "relax", "done")}
    kept |= {key: reply.get(key) for key in _SINCE_BOOKINGS if key in reply}
    kept["policy"] = reply["policy"]["name"]
    if seen := reply.get("explain"):
        kept["slots"] = {name: belief["slots"] for name, belief in seen["belief"].items()}
        for level in ("subtasks", "actions"):
            kept[level] = {each["name"]: each["score"] for each in seen[level]}
    return kept


def outline(summary):
    """The acts without their items, since a release may have shown private values in them."""
    acts = [act | {"act_string": act["act_string"].split("(")[0]} for act in summary["recent_acts"]]
    return summary | {"recent_acts": acts}


def renamed(content, ids):
    text = json.dumps(content)
    for released, today in ids.items():
        text = text.replace(released, today)
    return json.loads(text)


def check_dialogue(service, turns, start=0):
    """A call that was made before `start` keeps its id. A later one may have any."""
    calls = [turn["reply"]["call"] for turn in turns[:start] if turn["reply"].get("call")]
    ids = {call["id"]: call["id"] for call in calls}
    for turn in turns[start:]:
        today = post(service, turn["path"], renamed(turn["request"], ids))
        if turn["reply"].get("call") and today["call"]:
            ids.setdefault(turn["reply"]["call"]["id"], today["call"]["id"])
        released = renamed(turn["reply"], ids)
        assert today.keys() >= released.keys()
        expected = essentials(released)
        assert cut_to(expected, essentials(today)) == roughly(expected), turn["request"]


@for_sessions()
def test_a_stored_session_is_read_and_a_resend_gets_its_reply(service, store, name, turns):
    for turn in turns:
        restore(store, turn)
        summary = service.http.get(f"/sessions/{name}").json()
        assert cut_to(outline(turn["summary"]), outline(summary)) == outline(turn["summary"])
        resent = post(service, turn["path"], turn["request"])
        assert cut_to(turn["reply"], resent) == turn["reply"]
        assert Reply.model_validate(turn["reply"]).act_string == resent["act_string"]
        other = service.act(name, turn=turn["reply"]["turn"], text="something else")
        assert (other.status_code, other.json()["code"]) == (409, "turn_conflict")


@in_every_release
def test_a_name_that_a_stored_session_had_moved_on_from_stays_behind(release):
    first = read_lines(min(release.glob("sessions/*.jsonl")))[0]
    stored = json.loads(first["stored"])
    name, subtask = next(iter(stored["state"]["subtasks"].items()))
    subtask["name_aside"] = "Lotus Leaf"
    record = SessionRecord.load(json.dumps(stored).encode())
    assert record.state.subtasks[name].former_name == "Lotus Leaf"


@for_sessions(lambda _, policy: policy not in BUNDLED)
def test_a_stored_session_goes_on_as_it_did_from_every_turn(service, store, turns):
    for number, turn in enumerate(turns[:-1]):
        restore(store, turn)
        check_dialogue(service, turns, number + 1)


@for_sessions(lambda _, policy: policy not in BUNDLED)
def test_a_new_session_on_released_files_gives_the_same_dialogue(service, turns):
    check_dialogue(service, turns)


@for_sessions(lambda _, policy: policy in ("comnet", "embedding"))
def test_a_bundled_policy_keeps_the_belief_and_the_row_on_offer(service, store, name, turns):
    assert any(turn["reply"]["entity"] for turn in turns)
    question = {"user_acts": [{"act": "request(address)", "domain": "restaurants"}]}
    for number, turn in enumerate(turns[:-1]):
        restore(store, turn)
        reply = post(service, f"/sessions/{name}/act?explain=true", question | {"turn": number + 1})
        assert (reply["turn"], reply["policy"]["name"]) == (
            number + 1,
            turn["reply"]["policy"]["name"],
        )
        slots = turn["belief"]["restaurants"]["slots"]
        assert cut_to(slots, reply["explain"]["belief"]["restaurants"]["slots"]) == roughly(slots)
        if row := turn["reply"]["entity"]:
            assert (reply["act"]["type"], reply["entity"]["name"]) == ("answer", row["name"])


@for_sessions(lambda _, policy: policy == "embedding-text")
def test_the_bundled_text_policy_takes_the_next_turn(service, store, turns):
    for turn, following in pairwise(turns):
        restore(store, turn)
        reply = post(service, following["path"], following["request"])
        assert (reply["turn"], reply["subtask"]) == (following["reply"]["turn"], "rest")
        assert reply["policy"]["name"] == "embedding-text"


@for_sessions(lambda name, _: name in ("rules-several", "rules-words-meanwhile"))
def test_a_result_that_is_sent_again_books_nothing_more(service, store, name, turns):
    for number, turn in enumerate(turns):
        if turn["reply"]["call"]:
            continue
        restore(store, turn)
        for earlier in turns[: number + 1]:
            if result := earlier["request"].get("result"):
                again = post(service, turn["path"], {"result": result})
                assert (again["turn"], again["call"]) == (number, None)


def test_the_frozen_sessions_cover_what_they_should():
    turns = [turn for path in HERE.glob("*/sessions/*.jsonl") for turn in read_lines(path)]
    said = {turn["reply"]["act"]["type"] for turn in turns}
    assert said >= {"request", "confirm", "offer", "answer", "nomatch", "list", "bye"}
    assert said >= {"review", "call", "completed", "cancelled", "refused", "failed", "handoff"}
    # JSON, and zlib.
    assert {turn["stored"][0] for turn in turns} == {"{", "x"}


@in_every_release
def test_released_checkpoints_are_served_under_their_versions(release, service):
    served = {p["name"]: p["version"] for p in service.http.get("/policies").json()["policies"]}
    released = [
        turn["reply"]["policy"] for path in release.glob("sessions/*") for turn in read_lines(path)
    ]
    assert served.keys() >= {policy["name"] for policy in released}
    for folder in (release / "checkpoints").iterdir():
        assert {"name": folder.name, "version": served[folder.name]} in released


@in_every_release
def test_released_domain_files_give_the_same_values_and_rows(release, service):
    for path, released in read_json(release / "domains.json").items():
        assert cut_to(released, service.http.get(path).json()) == released, path
