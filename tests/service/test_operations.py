"""Keys, CORS, logs, metrics, limits, and input that is barely JSON."""

import asyncio
import json
import logging
import socket
import sys

import httpx
import pytest

from nextact.dialogue.decide.rules import RulePolicy
from nextact.dialogue.errors import NextactError
from nextact.service.diagnostics import JsonFormatter
from nextact.service.http.app import create_app
from nextact.service.settings import ServiceSettings, read_service_settings
from tests.conftest import Conversation, serving
from tests.support.processes import Redis, Service, metric, run, wait_until


@pytest.fixture(scope="module")
def locked():
    with serving(api_keys="first-key, second-key", cors_origins="https://app.example/") as client:
        yield client


@pytest.mark.parametrize("path", ["/healthz", "/readyz", "/", "/docs", "/static/console.js"])
def test_health_and_pages_need_no_key(locked, path):
    assert locked.get(path).status_code == 200


def test_every_other_route_needs_one_of_the_keys(locked):
    paths = locked.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path, methods in paths.items() for method in methods]
    guarded = [each for each in routes if each[1] not in ("/healthz", "/readyz")]
    assert len(guarded) >= 8
    for method, path in [*guarded, ("post", "/simulation"), ("get", "/staticx")]:
        for header in ("", "Bearer", "Bearer first-ke", "Basic first-key", "first-key"):
            response = locked.request(method, path, headers={"Authorization": header})
            assert (response.status_code, response.json()["code"]) == (401, "unauthorized")
    for header in ("Bearer first-key", "bearer second-key"):
        assert locked.get("/domains", headers={"Authorization": header}).status_code == 200


def test_keys_that_list_nothing_are_refused():
    with pytest.raises(NextactError, match="lists nothing"):
        read_service_settings(api_keys=" , ")


def test_cors_is_off_unless_the_origin_is_listed(client, locked):
    def allowed(service, origin):
        headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        headers["Access-Control-Request-Headers"] = "authorization, content-type"
        response = service.options("/sessions/a/act", headers=headers)
        return response.is_success and response.headers["Access-Control-Allow-Origin"] == origin

    assert allowed(locked, "https://app.example")
    assert not allowed(locked, "https://other.example")
    assert not allowed(client, "https://app.example")


def test_logs_are_json_with_request_ids_and_hold_no_secrets(tmp_path):
    log, decisions = tmp_path / "log", tmp_path / "decisions.jsonl"
    with Redis(tmp_path, "--requirepass", "hunter2", password="hunter2") as store:
        options = ["--redis", store.url.replace("//", "//:hunter2@"), "--decision-log", decisions]
        with Service(*options, log=log, NEXTACT_API_KEYS="sesame") as service:
            service.http.headers["Authorization"] = "Bearer opensesame"
            assert service.act("+447700900123").status_code == 401
            service.http.headers.update({"Authorization": "Bearer sesame", "X-Request-ID": "r-7"})
            for _ in range(2):
                reply = service.act("+447700900123", turn=0, text="my pet zebra wants thai food")
            assert service.act("+447700900123", belief={"zebra": "stripes"}).status_code == 422
            store.kill()
            assert service.act("+447700900123", text="zebra").status_code == 503
    assert reply.headers["X-Request-ID"] == "r-7"
    entries = [json.loads(line) for line in log.read_text().splitlines()]
    failed = [(e["code"], e["request_id"] == "r-7") for e in entries if e["message"] == "request"]
    assert failed == [
        ("unauthorized", False),
        ("unknown_domain", True),
        ("store_unavailable", True),
    ]
    assert not [
        word for word in ("hunter2", "sesame", "zebra", "7700900") if word in log.read_text()
    ]
    (decision,) = map(json.loads, decisions.read_text().splitlines())
    assert (decision["act_string"], decision["request_id"]) == (reply.json()["act_string"], "r-7")
    assert decision["belief"]["restaurants"]["slots"]["food"].keys() == {"thai"}


def test_our_own_fault_is_a_500_whose_log_quotes_nobody(client, monkeypatch, caplog):
    monkeypatch.setattr(RulePolicy, "choose_actions", lambda *_: {}["the user's " + "zebra"])
    response = Conversation(client).post(text="thai food")
    assert (response.status_code, response.json()["code"]) == (500, "internal_error")
    (record,) = [each for each in caplog.records if each.levelno == logging.ERROR]
    entry = json.loads(JsonFormatter().format(record))
    assert (entry["error"], "user's zebra" in json.dumps(entry)) == ("KeyError", False)


def test_a_mistaken_redis_url_stops_start_up():
    with pytest.raises(NextactError, match="a URL"):
        read_service_settings(redis="")


def test_the_port_variable_that_kubernetes_sets_is_not_ours(monkeypatch):
    monkeypatch.setenv("NEXTACT_PORT", "tcp://10.96.0.17:80")
    assert (read_service_settings().port, read_service_settings(port=9).port) == (8000, 9)


def test_only_its_owner_can_read_the_decision_log_even_after_rotation(tmp_path):
    log = tmp_path / "decisions.jsonl"
    with serving(decision_log=log) as client:
        log.rename(tmp_path / "rotated")
        client.post("/sessions/a/act")
    assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir()] == [0o600, 0o600]


def test_running_a_network_leaves_no_telemetry_under_the_home_folder(tmp_path):
    code = "import nextact; print(nextact.Manager().session().act().act_string)"
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(tmp_path))
    # This process has the switch from its own import, and a user's would not.
    program = ["env", "-u", "ORT_DISABLE_TELEMETRY", "-u", "CI", sys.executable]
    assert run("-c", code, program=program, **homes).stdout == "hello()\n"
    assert list(tmp_path.iterdir()) == []


def test_a_bad_file_stops_several_workers_with_one_message(tmp_path):
    result = run(
        "serve",
        "--workers",
        2,
        "--port",
        0,
        "--redis",
        "redis://127.0.0.1:1",
        "--domains",
        tmp_path,
    )
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert "holds no domain file" in result.stderr


def test_a_full_disk_under_the_decision_log_costs_no_turn(caplog):
    with serving(decision_log="/dev/full") as client:
        assert client.post("/sessions/a/act").status_code == 200
    assert "The decision log failed" in caplog.text


def test_a_busy_port_gets_one_message(live):
    result = run("serve", "--port", httpx.URL(live.url).port)
    assert "Address already in use. Choose another" in result.stderr.splitlines()[-1]


def test_metrics_count_by_policy():
    with serving() as client:
        chat = Conversation(client)
        kinds = [chat.believe(slots={"food": "thai"})["act"]["type"] for _ in range(4)]
        chat.post(turn=9)
        assert kinds == ["request"] * 3 + ["handoff"]
        counted = {
            ("nextact_acts_total", ("type", "request")): 3,
            ("nextact_handoffs_total",): 1,
            ("nextact_conflicts_total", ("kind", "order")): 1,
            ("nextact_request_seconds_count", ("route", "/sessions/{session_id}/act")): 5,
            ("nextact_request_seconds_count", ("status", "409")): 1,
        }
        assert {k: metric(client, k[0], **dict(k[1:]), policy="rules") for k in counted} == counted


def test_a_full_memory_store_drops_the_longest_idle_session():
    with serving(max_sessions=2) as client:
        for name in "abac":
            client.post(f"/sessions/{name}/act")
        assert [client.get(f"/sessions/{name}").status_code for name in "abc"] == [200, 404, 200]
        assert metric(client, "nextact_evictions_total") == 1


def test_requests_that_share_a_batch_get_the_replies_they_would_alone(client):
    foods = ["thai", "greek", "indian", "italian"]
    bodies = [{"belief": {"restaurants": {"slots": {"food": {food: 0.6}}}}} for food in foods]
    bodies += [{"belief": {"nowhere": "x"}}, {"policy": "rules", "text": "a laptop"}, {}]

    async def together():
        transport = httpx.ASGITransport(create_app(ServiceSettings()))
        async with httpx.AsyncClient(transport=transport, base_url="http://test") as http:
            posts = (http.post(f"/sessions/batch{n}/act", json=b) for n, b in enumerate(bodies))
            return await asyncio.gather(*posts)

    alone = [client.post(f"/sessions/batch{n}/act", json=b).json() for n, b in enumerate(bodies)]
    assert [reply.json() for reply in asyncio.run(together())] == alone


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (b'{"belief": {"hotels": {"slots": {"area": {"north": NaN}}}}}', "invalid_probability"),
        (b'{"belief": {"hotels": {"slots": {"area": Infinity}}}}', "invalid_belief"),
        (b'{"user_acts": [{"act": "hello()", "confidence": NaN}]}', "invalid_probability"),
        (b'{"text": "hello", "confidence": 1e999}', "invalid_probability"),
        (b'{"belief": {"hotels": ' + b"[" * 200_000 + b"]" * 200_000 + b"}}", "invalid_json"),
        (b'{"belief": {"x": ' + b'{"a":' * 190 + b'"b"' + b"}" * 192, "unknown_domain"),
        (b'{"text": "\\ud800"}', "invalid_json"),
        (b'{"belief": {"\\udc00": {}}}', "invalid_json"),
        (b'{"text": "\xff\xfe"}', "invalid_json"),
        (b'{"turn": ' + b"9" * 5000 + b"}", "invalid_json"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_malformed_body_gets_a_clear_4xx(live, body, code):
    response = live.http.post("/sessions/malformed/act", content=body)
    assert (response.status_code, response.json()["code"]) == (422, code)
    assert live.http.get("/sessions/malformed").status_code == 404


def test_an_endless_chunked_body_is_refused_at_the_limit(live):
    with socket.create_connection(("127.0.0.1", httpx.URL(live.url).port), timeout=30) as sender:
        sender.sendall(
            b"POST /sessions/a/act HTTP/1.1\r\n"
            b"Host: localhost\r\nTransfer-Encoding: chunked\r\n\r\n"
        )
        sender.sendall((b"10000\r\n" + b" " * 0x10000 + b"\r\n") * 17)
        answer = bytearray()
        wait_until(lambda: answer.extend(sender.recv(4096)) or b"body_too_large" in answer)
    assert answer.startswith(b"HTTP/1.1 413")


def test_schemathesis_finds_no_500_and_no_reply_outside_the_schema(live, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance"
    options = f"--checks {checks},response_schema_conformance --mode all --max-examples 25"
    options += " --generation-deterministic --suppress-health-check all --no-color"
    program = [sys.executable, "-m", "schemathesis.cli", "run"]
    before = metric(live.http, "nextact_acts_total")
    result = run(f"{live.url}/openapi.json", *options.split(), program=program, cwd=tmp_path)
    assert result.returncode == 0, result.stdout
    assert metric(live.http, "nextact_acts_total") > before + 10
