"""Routes, errors, limits, and "turns happen once", with both stores."""

import asyncio
import json

import pytest
from fastapi.testclient import TestClient

from nextact import Reply
from nextact.service.http.app import create_app
from nextact.service.sessions.stores import MemoryStore
from nextact.service.settings import ServiceSettings
from tests.conftest import Conversation

THAI = {"restaurants": {"slots": {"food": {"thai": 0.6}, "area": "north"}}}


@pytest.fixture(params=["memory", "redis"])
def stored_chat(request, client):
    if request.param == "memory":
        yield Conversation(client)
        return
    settings = ServiceSettings(redis=request.getfixturevalue("redis_server").url)
    with TestClient(create_app(settings)) as own_client:
        yield Conversation(own_client)


def session(chat):
    return chat.client.get(chat.path)


def test_the_reply_has_the_documented_shape(client):
    reply = client.post("/sessions/a.b_c:d@e+f-1/act", json={"belief": THAI, "policy": "rules"})
    assert reply.json() == {
        "session_id": "a.b_c:d@e+f-1",
        "turn": 0,
        "subtask": "restaurants",
        "act": {"type": "confirm", "items": [{"slot": "food", "op": "=", "value": "thai"}]},
        "act_string": 'confirm(food="thai")',
        "text": "You would like thai food, is that right?",
        "entity": None,
        "acts": [{"type": "confirm", "items": [{"slot": "food", "op": "=", "value": "thai"}]}],
        "entities": [],
        "matches": None,
        "choices": [],
        "relax": [],
        "proposal": {},
        "handoff": None,
        "review": None,
        "call": None,
        "alternatives": [],
        "done": False,
        "warnings": [],
        "policy": {"name": "rules", "version": "rules-1"},
    }


def test_explain_shows_the_scores_behind_the_act(client, domains):
    reply = Conversation(client, "comnet").send(belief=THAI, domains=["restaurants", "hotels"])
    assert Reply.model_validate(reply).model_dump(exclude_unset=True) == reply
    explain = reply["explain"]
    matches = domains["restaurants"].catalogue.matching({"food": "thai", "area": "north"})
    assert explain["matches"] == matches.bit_count()
    assert [(s["name"], s["allowed"]) for s in explain["subtasks"]] == [
        ("restaurants", True),
        ("hotels", False),
    ]
    best = max((a for a in explain["actions"] if a["allowed"]), key=lambda a: a["score"])
    kind, items = reply["act"]["type"], reply["act"]["items"]
    assert best["name"] == (kind if kind == "offer" else f"{kind}_{items[0]['slot']}")


def test_a_retry_gets_the_stored_reply(stored_chat):
    first = stored_chat.send(turn=0, belief={"hotels": {"slots": {"stars": 4, "area": "west"}}})
    again = stored_chat.send(belief={"hotels": {"slots": {"area": "west", "stars": 4.0}}}, turn=0)
    assert again == first
    assert session(stored_chat).json()["turns"] == 1


@pytest.mark.parametrize("turn", [0, 1, 3])
def test_any_other_turn_is_a_conflict(stored_chat, turn):
    stored_chat.send(turn=0)
    last = stored_chat.send(turn=1, belief=THAI)
    response = stored_chat.post(turn=turn)
    assert response.status_code == 409
    expected = {"code": "turn_conflict", "expected_turn": 2, "last_reply": last}
    assert response.json() == response.json() | expected


def test_a_later_turn_of_no_session_is_not_found(stored_chat):
    response = stored_chat.post(turn=4, belief=THAI)
    assert (response.status_code, response.json()["code"]) == (404, "session_not_found")
    assert session(stored_chat).status_code == 404


def test_reading_and_forgetting_a_session(stored_chat):
    reply = stored_chat.send(belief=THAI)
    info = session(stored_chat).json()
    assert (info["turns"], info["subtask"], info["policy"]["name"]) == (1, "restaurants", "rules")
    assert info["recent_acts"][-1]["act_string"] == reply["act_string"]
    assert stored_chat.client.delete(stored_chat.path).status_code == 204
    assert session(stored_chat).status_code == 404


BAD_BODIES = {
    "not JSON": (b"{nope", 422, "invalid_json"),
    "bad UTF-8": (b'{"policy": "\xff"}', 422, "invalid_json"),
    "lone surrogate": (rb'{"policy": "\ud800"}', 422, "invalid_json"),
    "deep nesting": (b'{"belief":' + b'{"a":' * 9000 + b"1" + b"}" * 9001, 422, "invalid_json"),
    "NaN score": (
        b'{"belief":{"hotels":{"slots":{"area":{"a":NaN}}}}}',
        422,
        "invalid_probability",
    ),
    "NaN value": (b'{"belief":{"hotels":{"slots":{"stars":NaN}}}}', 422, "invalid_belief"),
    "NaN confidence": (
        b'{"user_acts":[{"act":"a()","confidence":NaN}]}',
        422,
        "invalid_probability",
    ),
    "no object": (b"[]", 422, "invalid_request"),
    "two inputs": ({"belief": {}, "user_acts": []}, 422, "invalid_request"),
    "negative turn": ({"turn": -1}, 422, "invalid_request"),
    "unknown field": ({"beleif": {}}, 422, "unknown_field"),
    "unknown inner field": ({"user_acts": [{"act": "a()", "conf": 1}]}, 422, "unknown_field"),
    "unknown policy": ({"policy": "rulez"}, 422, "unknown_policy"),
    "another policy": ({"policy": "comnet"}, 422, "policy_fixed"),
    "unknown domain": ({"domains": ["hotel"]}, 422, "unknown_domain"),
    "bad system act": ({"system_act": "what?"}, 422, "invalid_act"),
    "confidence": ({"text": "hello", "confidence": 7}, 422, "invalid_probability"),
    "long text": ({"text": "x" * 2001}, 422, "over_limit"),
    "33 domains": ({"domains": ["hotels"] * 33}, 422, "over_limit"),
    "33 beliefs": ({"belief": {str(n): {} for n in range(33)}}, 422, "over_limit"),
    "101 hypotheses": ({"user_acts": [{"act": "null()"}] * 101}, 422, "over_limit"),
    "long acts": ({"user_acts": [{"act": "a" * 600}] * 100}, 422, "over_limit"),
    "over 1 MiB": (b" " * (2**20 + 1), 413, "body_too_large"),
}


@pytest.mark.parametrize("case", BAD_BODIES)
def test_bad_input_gets_its_error_and_changes_nothing(chat, case):
    body, status, code = BAD_BODIES[case]
    chat.send(belief=THAI)
    before = session(chat).json()
    content = body if isinstance(body, bytes) else json.dumps(body)
    response = chat.client.post(f"{chat.path}/act", content=content)
    assert (response.status_code, response.json()["code"]) == (status, code)
    assert response.json()["detail"]
    assert session(chat).json() == before


def test_a_chunked_body_is_cut_off_at_the_limit(client):
    response = client.post("/sessions/x/act", content=(b" " * 2**16 for _ in range(17)))
    assert response.status_code == 413


def test_unknown_names_get_the_nearest(chat):
    assert chat.post(beleif={}).json()["nearest"] == "belief"
    assert chat.post(policy="comnt").json()["nearest"] == "comnet"
    assert chat.client.get("/domains/hotel").json()["nearest"] == "hotels"


@pytest.mark.parametrize(
    ("method", "path", "status", "code"),
    [
        ("POST", f"/sessions/{'x' * 129}/act", 422, "invalid_session_id"),
        ("POST", "/sessions/a%20b/act", 422, "invalid_session_id"),
        ("GET", "/sessions/a%0A", 422, "invalid_session_id"),
        ("POST", "/sessions/a/act?explain=maybe", 422, "invalid_request"),
        ("GET", "/sessions/a/act", 405, "method_not_allowed"),
        ("GET", "/nowhere", 404, "not_found"),
        ("GET", "/domains/trains", 404, "domain_not_found"),
    ],
)
def test_every_error_is_json_with_a_code(client, method, path, status, code):
    response = client.request(method, path)
    assert (response.status_code, response.json()["code"]) == (status, code)


def test_what_is_loaded(client):
    listed = {domain["name"] for domain in client.get("/domains").json()["domains"]}
    assert listed >= {"restaurants", "hotels", "laptops"}
    assert "thai" in client.get("/domains/restaurants").json()["values"]["food"]
    policies = client.get("/policies").json()
    assert {policy["name"] for policy in policies["policies"]} >= {"rules", policies["default"]}
    assert client.post("/sessions/default/act").json()["policy"]["name"] == "comnet"
    assert client.get("/healthz").is_success
    assert client.get("/readyz").is_success


def test_the_openapi_document_is_whole_and_its_example_works(client):
    response = client.get("/openapi.json")
    document = response.json()
    for reference in response.text.split('"#/components/schemas/')[1:]:
        assert reference.split('"')[0] in document["components"]["schemas"]
    body = document["paths"]["/sessions/{session_id}/act"]["post"]["requestBody"]
    example = body["content"]["application/json"]["example"]
    assert client.post("/sessions/example/act", json=example).status_code == 200


def test_memory_sessions_expire_after_their_last_write():
    now = [0]
    store = MemoryStore(10, 10, 100, clock=lambda: now[0])

    async def scenario():
        await store.replace("kept", None, b"1")
        await store.replace("idle", None, b"1")
        now[0] = 6
        assert not await store.replace("kept", b"stale", b"2")
        assert await store.replace("kept", b"1", b"2")
        now[0] = 12
        return await store.get("kept"), await store.get("idle")

    assert asyncio.run(scenario()) == (b"2", None)


@pytest.mark.parametrize("query", ["", "?explain=0", "?explain=true", "?other=1&explain=1"])
def test_act_has_one_path_whatever_the_query(client, monkeypatch, query):
    monkeypatch.setattr(client.app.router, "middleware_stack", None)
    reply = client.post(f"/sessions/one-path/act{query}").json()
    assert ("explain" in reply, reply["session_id"]) == (query.endswith(("true", "1")), "one-path")


def test_act_is_in_the_schema_with_explain(client):
    operation = client.get("/openapi.json").json()["paths"]["/sessions/{session_id}/act"]["post"]
    assert [each["name"] for each in operation["parameters"]] == ["session_id", "explain"]


def test_a_slash_that_was_not_encoded_gets_advice(client):
    assert "%2F" in client.post("/sessions/ab/cd==/act").json()["detail"]


@pytest.mark.parametrize("path", ["/healthz", "/readyz"])
def test_health_checks_may_use_head(client, path):
    assert client.head(path).status_code == 200


def test_a_resent_turn_is_explained_though_it_was_not_at_first(any_chat):
    body = {"turn": 0, "policy": any_chat.policy, "text": "thai food in the north"}
    plain = any_chat.client.post(f"{any_chat.path}/act", json=body).json()
    again = any_chat.send(**body)
    fresh = Conversation(any_chat.client, any_chat.policy).send(**body)["explain"]
    explained = again.pop("explain")
    assert again == plain
    for part in ("belief", "wishes", "matches", "action", "rule", "chose_subtask"):
        assert explained[part] == fresh[part]
