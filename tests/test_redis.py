"""Real service processes on a real Redis."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.processes import Redis, Service

THAI = [{"act": "inform(food=thai,area=north,pricerange=cheap)"}]
PHONE = [{"act": "request(phone)"}]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with Redis(tmp_path_factory.mktemp("redis"), "--appendonly", "yes") as server:
        yield server


@pytest.fixture(scope="module")
def replicas(store):
    with (
        Service("--redis", store.url) as one,
        Service("--workers", 2, NEXTACT_REDIS=store.url) as two,
    ):
        yield one, two


def race(replicas, count, session, **body):
    with ThreadPoolExecutor(12) as pool:
        return list(pool.map(lambda n: replicas[n % 2].act(session, **body), range(count)))


def test_a_dialogue_survives_a_restart_of_the_service(store):
    with Service("--redis", store.url) as service:
        offer = service.act("call", turn=0, user_acts=THAI).json()
        service.kill()
        service.start()
        assert service.act("call", turn=0, user_acts=THAI).json() == offer
        assert (
            offer["entity"]["phone"] in service.act("call", turn=1, user_acts=PHONE).json()["text"]
        )


def test_a_session_is_one_key_whose_expiry_each_write_renews(store, replicas):
    replicas[0].act("expiring", user_acts=THAI)
    (key,) = store.client.keys("*expiring*")
    assert json.loads(store.client.get(key))["format"] == 1
    store.client.expire(key, 100)
    replicas[1].act("expiring", user_acts=PHONE)
    assert 1700 < store.client.ttl(key) <= 1800


def test_concurrent_turns_are_all_applied_one_after_another(replicas):
    replies = race(replicas, 60, "busy", user_acts=THAI)
    assert sorted(reply.json()["turn"] for reply in replies) == list(range(60))
    assert replicas[0].http.get("/sessions/busy").json()["turns"] == 60


def test_concurrent_duplicates_are_applied_once(replicas):
    for turn in range(5):
        replies = race(replicas, 12, "twins", turn=turn, user_acts=[{"act": "reqalts(food=thai)"}])
        assert {(reply.status_code, reply.text) for reply in replies} == {(200, replies[0].text)}
    assert replicas[0].http.get("/sessions/twins").json()["turns"] == 5


def test_a_session_of_a_later_format_is_refused_and_left_alone(store, replicas):
    store.client.set("nextact:session:future", b'{"format": 99}')
    response = replicas[0].act("future")
    assert (response.status_code, response.json()["code"]) == (409, "unreadable_session")
    assert store.client.get("nextact:session:future") == b'{"format": 99}'


def assert_unavailable(service, session):
    response = service.act(session, turn=1, user_acts=PHONE)
    assert (response.status_code, response.json()["code"]) == (503, "store_unavailable")
    assert response.headers["Retry-After"]
    assert service.http.get("/readyz").status_code == 503
    assert service.http.get("/healthz").status_code == 200


def assert_resumes(service, session):
    assert service.act(session, turn=1, user_acts=PHONE).json()["act"]["type"] == "answer"
    assert service.http.get(f"/sessions/{session}").json()["turns"] == 2


def test_a_frozen_redis_gives_503_and_the_turn_can_be_resent(store, replicas):
    replicas[0].act("frozen", turn=0, user_acts=THAI)
    store.process.send_signal(signal.SIGSTOP)
    try:
        assert_unavailable(replicas[0], "frozen")
    finally:
        store.process.send_signal(signal.SIGCONT)
    assert_resumes(replicas[0], "frozen")


def test_a_stopped_redis_gives_503_and_the_service_recovers(store, replicas):
    replicas[0].act("stopped", turn=0, user_acts=THAI)
    store.stop()
    try:
        assert_unavailable(replicas[0], "stopped")
    finally:
        store.start()
    assert_resumes(replicas[0], "stopped")
