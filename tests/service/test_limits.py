"""What one request may hold, and how long it may take to arrive."""

import json
import socket
import threading
from contextlib import suppress
from http.client import HTTPResponse

import pytest
import uvicorn

from nextact.benchmarks.limits import write_domain
from nextact.benchmarks.probes import Probes, http
from nextact.dialogue.domain.folders import load_domains
from nextact.service.http import protocol
from nextact.service.http.app import create_app
from nextact.service.sessions.request import parse_request
from nextact.service.settings import ServiceSettings
from tests.support.processes import wait_until

REFUSALS = {413: "body_too_large", 414: "url_too_long", 422: "over_limit", 431: "headers_too_large"}
POST = b"POST /sessions/slow/act HTTP/1.1\r\nHost: localhost\r\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_domain(tmp_path_factory.mktemp("domains"), 2100)


@pytest.fixture(scope="module")
def connect(folder):
    """A server in this process, so that a test can shorten its patience."""
    app = create_app(ServiceSettings(domains=[folder], builtin=True))
    config = uvicorn.Config(app, http=protocol.LimitedProtocol, log_config=None, ws="none")
    config.timeout_keep_alive = 1
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        wait_until(lambda: server.started)
        yield lambda: socket.create_connection(listener.getsockname(), timeout=30)
        server.should_exit = True
        thread.join()


def exchange(link, request):
    with suppress(ConnectionError):
        link.sendall(request)
    with HTTPResponse(link) as response:
        response.begin()
        return response.status, json.loads(response.read()).get("code")


def test_each_limit_lets_through_what_is_just_inside_and_no_more(connect, folder):
    for probe in Probes(*load_domains([folder]).values()).all():
        with connect() as link:
            inside = exchange(link, probe.request(probe.inside))
        with connect() as link:
            beyond = exchange(link, probe.request(probe.beyond))
        assert inside[0] in (200, 422), probe
        assert (inside in REFUSALS.items(), beyond in REFUSALS.items()) == (False, True), probe


@pytest.mark.parametrize(
    "body",
    [
        {"belief": {"hotels": {"slots": {"area": "\ufdfa" * 150_000}}}},
        {"belief": {"hotels": {"slots": {"area": dict.fromkeys(range(60_000), 0.1)}}}},
        {"belief": {"hotels": {"slots": dict.fromkeys(range(5000), 0)}}},
        {"belief": {"hotels": {"requested": [None] * 5000}}},
        {"user_acts": [{"act": "hello()", "domain": "\ufdfa" * 3000}]},
        {"text": "a" + "\u0f73" * 100},
        dict.fromkeys(range(90_000), 0),
    ],
    ids=range(7),
)
def test_bodies_that_stalled_a_worker_are_refused(client, body):
    response = client.post("/sessions/huge/act", content=json.dumps(body, separators=(",", ":")))
    assert (response.status_code, response.json()["code"]) == (422, "over_limit")


def test_dense_beliefs_long_lists_and_every_script_pass():
    scores = {f"the value numbered {n}": 1 / 550 for n in range(550)}
    zeros = {f"the name numbered {n}": 0.0 for n in range(10_000)}
    slots = {"a": scores, "b": scores, "name": zeros}
    acts = [{"act": ['inform(food="modern european",area="north")', "request(phone)"]}] * 100
    texts = [{"text": word * (2000 // len(word))} for word in ("한국어 ", "दिल ", "Việt ", "ที่ ")]
    for body in ({"belief": {"x": {"slots": slots}}}, {"user_acts": acts}, *texts):
        assert parse_request(json.dumps(body).encode()).model_fields_set == body.keys()


def test_a_softmax_over_thousands_of_values_passes_with_its_likeliest():
    names = {f"the name numbered {n}": 1e-6 for n in range(5000)}
    slots = {"name": names | {"Anchor": 0.9, "Bell": 0.001}, "area": {"north": 1e-6}}
    request = parse_request(json.dumps({"belief": {"x": {"slots": slots}}}).encode())
    assert request.belief["x"]["slots"] == slots | {"name": {"Anchor": 0.9, "Bell": 0.001}}


def test_the_real_server_has_the_limits(live):
    response = live.http.get("/healthz", headers={"Cookie": "a" * 60_000})
    assert (response.status_code, response.json()["code"]) == (431, "headers_too_large")


def test_endless_trailers_are_refused(connect):
    with connect() as link:
        request = POST + b"Transfer-Encoding: chunked\r\n\r\n0\r\n" + b"a:b\r\n" * 20_000
        assert exchange(link, request) == (431, "headers_too_large")


def test_the_limit_on_headers_is_for_each_request_of_a_connection(connect):
    with connect() as link:
        for _ in range(4):
            assert exchange(link, http("/healthz", headers=f"a: {'b' * 30_000}\r\n"))[0] == 200


@pytest.mark.parametrize("begun", [b"\r\n", b"PO", POST, POST + b"Content-Length: 9\r\n\r\n{}"])
def test_a_request_that_never_ends_gets_408(connect, monkeypatch, begun):
    monkeypatch.setattr(protocol, "REQUEST_SECONDS", 0.05)
    with connect() as link, connect() as other:
        assert exchange(link, http("/healthz"))[0] == 200
        assert exchange(link, begun) == (408, "request_timeout")
        assert link.recv(1) == b""
        assert exchange(other, http("/sessions/slow")) == (404, "session_not_found")


def test_a_connection_that_is_idle_is_closed_however_it_came_to_be(connect, monkeypatch):
    monkeypatch.setattr(protocol, "REQUEST_SECONDS", 0.5)
    with connect() as silent, connect() as answered_early, connect() as in_two_pieces:
        request = http("/nowhere", b"{}")
        assert exchange(answered_early, request[:-1])[0] == 404
        answered_early.sendall(request[-1:])
        in_two_pieces.sendall(POST + b"Content-Length: 2\r\nExpect: 100-continue\r\n\r\n")
        assert b"100 Continue" in in_two_pieces.recv(4096)
        assert exchange(in_two_pieces, b"[]")[0] == 422
        assert [link.recv(4096) for link in (silent, answered_early, in_two_pieces)] == [b""] * 3
