"""A call is made only on a numbered turn, and is kept until it is settled."""

import asyncio
from math import inf
from urllib.parse import quote

import pytest
import redis
from redis.asyncio import Connection

from nextact import Reply
from nextact.service.settings import ServiceSettings
from tests.conftest import serving
from tests.released.releases import HERE, read_lines
from tests.support.bookings import NOW, write_domains
from tests.support.logs import lines_in, logs_json
from tests.support.processes import Redis, Service, metric, one_node_cluster, wait_until

BOOK = {"text": "Book Badger Larder for four on Friday at 7:30 pm", "now": NOW}
TABLE = 'inform(name="Badger Larder",people=4,date="2030-06-01",time="19:30")'
YES = {"user_acts": [{"act": "affirm()"}]}


def act(client, session, **body):
    return client.post(f"/sessions/{session}/act", json=body)


@pytest.mark.parametrize(
    "yes",
    [
        YES,
        {"text": "yes"},
        {"heard": {"answer": "yes"}},
        {"user_acts": [{"act": ["affirm()", "begin(book)", TABLE]}]},
    ],
)
def test_a_yes_with_no_turn_makes_no_call_and_changes_nothing(chat, yes):
    assert chat.say(["begin(book)", TABLE], now=NOW)["act"]["type"] == "review"
    refusal = chat.post(turn=None, **yes)
    assert (refusal.status_code, refusal.json()["code"]) == (422, "turn_needed")
    call = chat.send(turn=1, **yes)["call"]
    assert chat.send(turn=None)["call"] == call
    assert chat.send(turn=None, result={"id": call["id"], "status": "done"})["call"] is None
    for amendment in ("change(people=5)", "cancel()"):
        assert chat.say(amendment)["act"]["type"] == "review"
        assert chat.post(turn=None, **YES).json()["code"] == "turn_needed"
        chat.send(result={"id": chat.send(**YES)["call"]["id"], "status": "done"})


def test_a_request_that_is_resent_with_no_turn_books_nothing(client):
    assert [act(client, "twice", **BOOK).json().get("call") for _ in range(3)] == [None] * 3


@pytest.fixture(scope="module")
def redis_urls(tmp_path_factory):
    with (
        Redis(tmp_path_factory.mktemp("one")) as one,
        one_node_cluster(tmp_path_factory.mktemp("cluster")) as node,
    ):
        cluster = node.url.replace("redis:", "redis+cluster:")
        yield {"redis": (one, one.url), "cluster": (node, cluster)}


@pytest.fixture(params=["memory", "redis", "cluster"])
def store(request):
    """The settings for an empty store of each kind."""
    if request.param == "memory":
        return {}
    server, url = request.getfixturevalue("redis_urls")[request.param]
    server.client.flushall()
    return {"redis": url}


def call_out(client, session):
    session = quote(session, safe="")
    act(client, session, turn=0, now=NOW, user_acts=[{"act": ["begin(book)", TABLE]}])
    return act(client, session, turn=1, **YES).json()["call"]["id"]


def listed(client):
    calls = client.get("/calls").json()["calls"]
    assert metric(client, "nextact_calls_unsettled") == len(calls)
    return [(call["id"], call["status"]) for call in calls]


@pytest.mark.parametrize("status", ["done", "refused", "failed"])
def test_a_deleted_sessions_call_is_listed_until_its_result_comes(store, status):
    with serving(reader="none", **store) as client:
        call = call_out(client, "a")
        client.delete("/sessions/a")
        assert listed(client) == [(call, "out")]
        assert "Badger" not in client.get("/calls").text
        timeout = act(client, "a", turn=2, result={"id": call, "status": "unknown"}).json()
        assert (timeout["handoff"]["reason"], listed(client)) == ("backend", [(call, "unknown")])
        result = {"id": call, "status": status, "facts": {"reference": "QX71"}}
        first, resent = (act(client, "a", result=result).json() for _ in range(2))
        assert Reply.model_validate(first).act.type == status.replace("done", "completed")
        assert (resent, "QX71" in first["text"]) == (first, status == "done")
        other = act(client, "a", result={"id": call, "status": "unknown"}).json()
        assert (other["act"]["type"], listed(client)) == (first["act"]["type"], [])
        assert client.get("/sessions/a").status_code == 404
        assert act(client, "b", result=result).json()["code"] == "unknown_call"


def test_a_call_outlives_expiry_but_not_its_own_time(store):
    with serving(reader="none", session_seconds=1, call_seconds=3, **store) as client:
        answered, forgotten = call_out(client, "a"), call_out(client, "b")
        wait_until(lambda: client.get("/sessions/b").status_code == 404, 20)
        assert act(client, "a", turn=2, result={"id": answered, "status": "done"}).is_success
        assert listed(client) == [(forgotten, "out")]
        wait_until(lambda: not client.get("/calls").json()["calls"], 20)
        assert act(client, "b", result={"id": forgotten, "status": "done"}).status_code == 409


def test_a_call_outlives_eviction():
    with serving(reader="none", max_sessions=1) as client:
        calls = [call_out(client, session) for session in "ab"]
        assert listed(client) == [(call, "out") for call in calls]
        assert act(client, "a", result={"id": calls[0], "status": "done"}).is_success


def test_a_call_outlives_a_killed_service_that_has_no_redis():
    with Service("--reader", "none") as service:
        settled, timed_out, out = (call_out(service.http, session) for session in "abc")
        service.act("a", result={"id": settled, "status": "done"})
        service.act("b", result={"id": timed_out, "status": "unknown"})
        service.kill()
        service.start()
        assert listed(service.http) == [(timed_out, "unknown"), (out, "out")]
        reply = service.act("c", result={"id": out, "status": "done"}).json()
        assert reply["act"]["type"] == "completed"
        service.kill()
        service.start()
        assert listed(service.http) == [(timed_out, "unknown")]


def test_a_call_outlives_a_redis_that_keeps_nothing_on_disk(redis_server, monkeypatch):
    monkeypatch.setattr("nextact.service.sessions.calls._SWEEP_SECONDS", 0.05)
    with serving(reader="none", redis=redis_server.url) as client:
        call = call_out(client, "a")
        redis_server.kill()
        redis_server.start()
        wait_until(lambda: client.get("/calls").json().get("calls"), 20)
        assert listed(client) == [(call, "out")]


def test_a_forgotten_calls_result_is_taken_at_once(redis_server):
    with serving(reader="none", redis=redis_server.url) as client:
        result = {"id": call_out(client, "a"), "status": "done"}
        redis_server.client.flushall()
        assert act(client, "a", turn=2, result=result).json()["act"]["type"] == "completed"


def test_a_copy_is_private_and_goes_once_another_machine_has_the_result(redis_server, tmp_path):
    folder, settings = tmp_path / "calls", {"reader": "none", "redis": redis_server.url}
    with serving(call_folder=folder, **settings) as one, serving(**settings) as other:
        call = call_out(one, "a")
        (copy,) = folder.iterdir()
        assert (copy.stat().st_mode & 0o777, "Badger" in copy.read_text()) == (0o600, False)
        assert act(other, "a", result={"id": call, "status": "done"}).is_success
    with serving(call_folder=folder, **settings) as one:
        wait_until(lambda: not copy.exists(), 20)
        assert listed(one) == []


def test_a_damaged_copy_or_an_unusable_folder_is_reported_and_stops_nothing(tmp_path, caplog):
    (damaged := tmp_path / "call-1.json").write_text("{")
    for folder, complaint in ((tmp_path, "cannot be read"), (damaged, "could not be copied")):
        with serving(reader="none", call_folder=folder) as client:
            call = call_out(client, "a")
            assert listed(client) == [(call, "out")]
            assert act(client, "a", result={"id": call, "status": "done"}).is_success
        assert complaint in caplog.text
    assert damaged.read_text() == "{"


def test_a_reused_id_starts_afresh_and_the_old_call_is_still_settled(store):
    with serving(reader="none", **store) as client:
        old = call_out(client, "a")
        client.delete("/sessions/a")
        new = call_out(client, "a")
        assert act(client, "a", turn=2, result={"id": old, "status": "failed"}).json()["done"]
        assert listed(client) == [(new, "out")]
        reply = act(client, "a", turn=2, result={"id": new, "status": "done"}).json()
        assert (reply["act"]["type"], reply["done"], listed(client)) == ("completed", False, [])


def test_calls_are_paged_oldest_first_whatever_their_sessions_are_called(store):
    with serving(reader="none", **store) as client:
        calls = [call_out(client, name) for name in ("z", "a}b", "{tag}1", "{}", "a/b{")]
        pages, after = [], ""
        while after is not None:
            page = client.get("/calls", params={"after": after, "limit": 2}).json()
            pages.append([call["id"] for call in page["calls"]])
            after = page["next"]
        assert pages == [calls[:2], calls[2:4], calls[4:]]
        assert client.get("/calls?after=ff").status_code == 422


def test_a_callers_number_as_a_session_id_is_not_listed_but_its_call_can_be_settled(store):
    live, gone = "+447700900123", "zq@hush.example"
    with serving(reader="none", **store) as client:
        calls = [call_out(client, session) for session in (live, gone)]
        client.delete(f"/sessions/{gone}")
        cursor = client.get("/calls?limit=1").json()["next"]
        seen = [client.get("/calls").text, bytes.fromhex(cursor).decode()]
        for call in client.get("/calls").json()["calls"]:
            alias = call["session_id"]
            assert act(client, alias, result={"id": "c_0", "status": "done"}).status_code == 409
            for status, kind in [("unknown", "handoff"), *[("done", "completed")] * 2]:
                reply = act(client, alias, result={"id": call["id"], "status": status})
                assert reply.json()["act"]["type"] == kind
                seen.append(reply.text)
            calls.remove(call["id"])
        assert (calls, listed(client)) == ([], [])
        assert client.get(f"/sessions/{live}").json()["turns"] == 4
    assert not [text for text in seen if "7700900" in text or "hush" in text]


def test_interruptions_and_late_results_are_logged_and_replayed(tmp_path):
    log = tmp_path / "log"
    with serving(reader="none", decision_log=log) as client:
        act(client, "a", turn=0, now=NOW, user_acts=[{"act": ["begin(book)", TABLE]}])
        act(client, "a", turn=1, interrupted=True, **YES)
        calls = {"a": act(client, "a", turn=2, **YES).json()["call"]["id"]}
        calls["b"] = call_out(client, "b")
        client.delete("/sessions/b")
        for session, call in calls.items():
            for status in ("unknown", "done", "done"):
                result = {"id": call, "status": status, "facts": {"guest": "Zelda"}}
                assert act(client, session, result=result).is_success
    lines = lines_in(log)
    turns = [line for line in lines if line["session_id"] == "a"]
    kinds = [line["reply"]["type"] for line in turns]
    assert (kinds[:4], len(kinds)) == (["review", "review", "call", "handoff"], 5)
    assert turns[1]["input"]["interrupted"]
    assert turns[4]["input"]["result"]["status"] == "done"
    alone = [(line["call"]["id"], line["status"]) for line in lines if line["message"] == "result"]
    assert alone == [(calls["b"], "unknown"), (calls["b"], "done")]
    assert "Zelda" not in log.read_text()
    replayed = logs_json("replay", log)
    assert (replayed["turns"], replayed["same"], replayed["unreadable_lines"]) == (7, 1, 0)


def test_a_call_of_the_last_release_is_kept_when_its_session_is_touched(redis_urls, tmp_path):
    server, url = redis_urls["redis"]
    turns = read_lines(HERE / "1401884/sessions/rules-call-out.jsonl")
    turn = next(turn for turn in turns if turn["reply"]["call"])
    call, path = turn["reply"]["call"]["id"], turn["path"].removesuffix("/act")
    with serving(write_domains(tmp_path), reader="none", redis=url) as client:
        for touch in (client.get, client.delete):
            server.client.flushall()
            server.client.set(turn["key"], turn["stored"].encode("latin-1"))
            touch(path)
            assert listed(client) == [(call, "out")]
        assert client.post(turn["path"], json={"result": {"id": call, "status": "done"}}).is_success


@pytest.mark.parametrize("reaches_redis", [False, True])
def test_the_list_is_true_wherever_a_worker_is_cut_off(redis_urls, monkeypatch, reaches_redis):
    """Redis is lost at each command in turn, of the yes and then of the result."""
    server, url = redis_urls["redis"]
    send, left = Connection.send_packed_command, [inf]

    async def failing(connection, *arguments, **options):
        left[0] -= 1
        if left[0] >= 0 or (left[0] == -1 and reaches_redis):
            await send(connection, *arguments, **options)
        if left[0] < 0:
            await asyncio.sleep(0.02)
            raise redis.ConnectionError

    def cut_off(client, commands, **body):
        left[0] = commands
        response = act(client, "a", **body)
        left[0] = inf
        turns = client.get("/sessions/a").json()["turns"]
        assert len(listed(client)) == (turns == 2)
        return response.status_code

    monkeypatch.setattr(Connection, "send_packed_command", failing)
    statuses = set()
    with serving(reader="none", redis=url) as client:
        for commands in range(5):
            server.client.flushall()
            act(client, "a", turn=0, now=NOW, user_acts=[{"act": ["begin(book)", TABLE]}])
            statuses.add(cut_off(client, commands, turn=1, **YES))
            call = act(client, "a", turn=1, **YES).json()["call"]["id"]
            assert listed(client) == [(call, "out")]
            statuses.add(cut_off(client, commands, turn=2, result={"id": call, "status": "done"}))
    assert statuses == {200, 503}


def test_the_folder_of_copies_goes_by_the_address_and_not_by_a_password():
    def folder(**settings):
        return ServiceSettings(**settings).folder_of_calls()

    assert folder(host="127.0.0.1") != folder(host="127.0.0.2")
    assert folder(redis="redis://:old@127.0.0.1/0") == folder(redis="redis://u:new@127.0.0.1:6379")
    assert folder(redis="redis://127.0.0.1/0") != folder(redis="redis://127.0.0.1/1")
