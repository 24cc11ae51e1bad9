"""Redis as operators set it up: access lists, eviction, URL options, and clusters that move."""

import re
import shlex
from contextlib import contextmanager

import pytest

from nextact.dialogue.errors import NextactError
from nextact.service.http.app import create_app
from nextact.service.settings import read_service_settings
from tests.conftest import serving
from tests.support.processes import ROOT, Redis, free_port, wait_until


@contextmanager
def one_node_cluster(folder, *options):
    with Redis(
        folder, "--cluster-enabled", "yes", "--cluster-port", str(free_port()), *options
    ) as node:
        node.client.execute_command("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
        wait_until(lambda: node.client.cluster("INFO")["cluster_state"] == "ok")
        yield node


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with one_node_cluster(tmp_path_factory.mktemp("cluster")) as node:
        yield node


@pytest.fixture(params=["one server", "cluster"])
def setup(request):
    """A Redis, and its URL."""
    if request.param == "cluster":
        node = request.getfixturevalue("cluster")
        return node, node.url.replace("redis:", "redis+cluster:")
    server = request.getfixturevalue("redis_server")
    return server, server.url.replace("/0", "/3")


def use_every_route(client):
    statuses = [client.post("/sessions/a/act", json={"turn": n}).status_code for n in range(2)]
    statuses += [client.get(path).status_code for path in ("/readyz", "/sessions/a")]
    assert [*statuses, client.delete("/sessions/a").status_code] == [200, 200, 200, 200, 204]


def test_the_documented_acl_is_enough_and_an_evicting_redis_is_warned_of(setup, caplog):
    server, url = setup
    rule = re.search(r"^ACL SETUSER .+", (ROOT / "docs/operations.md").read_text(), re.MULTILINE)
    server.client.execute_command(*shlex.split(rule[0]))
    server.client.config_set("maxmemory-policy", "allkeys-lru")
    try:
        with serving(redis=url.replace("//", "//nextact:PASSWORD@")) as client:
            use_every_route(client)
            wait_until(lambda: "maxmemory-policy" in caplog.text)
    finally:
        server.client.config_set("maxmemory-policy", "noeviction")
    assert "maxmemory-policy is allkeys-lru" in caplog.text
    assert server.client.acl_log() == []


def test_an_option_for_programs_that_want_text_changes_nothing(setup, caplog):
    with serving(redis=f"{setup[1]}?decode_responses=True") as client:
        use_every_route(client)
    assert "maxmemory-policy" not in caplog.text


@pytest.mark.parametrize("mark", ["", "+cluster"])
@pytest.mark.parametrize(
    ("scheme", "option", "message"),
    [
        ("redis", "ssl_ca_certs=ca.pem", "rediss://"),
        ("redis", "ssl=true", "rediss://"),
        ("redis", "retry=3", "the option 'retry'"),
        ("redis", "socket_timeout=soon", "socket_timeout"),
        ("rediss", "ssl_cert_reqs=CERT_NONE", "one of required, optional and none"),
        ("rediss", "ssl_ca_certs=/no/such.pem", "ssl_ca_certs.*No such file"),
        ("rediss", "ssl_cert=1", "ssl_cert"),
    ],
)
def test_a_mistaken_option_stops_start_up_and_is_named(scheme, mark, option, message):
    with pytest.raises(NextactError, match=message) as raised:
        create_app(read_service_settings(redis=f"{scheme}{mark}://:hunter2@127.0.0.1:1/0?{option}"))
    assert "hunter2" not in raised.value.detail


def test_a_cluster_is_found_again_by_the_url_after_its_nodes_move(tmp_path):
    """The URL's address stays, as a DNS name would. The one that the node announces changes."""

    def move_to(address):
        node.client.config_set("bind", f"127.0.0.1 {address}")
        node.client.config_set("cluster-announce-ip", address)
        node.client.client_kill_filter(_type="normal", skipme=True)

    with one_node_cluster(tmp_path) as node:
        move_to("127.0.0.2")
        with serving(redis=node.url.replace("redis:", "redis+cluster:")) as client:
            assert client.post("/sessions/a/act").status_code == 200
            move_to("127.0.0.3")
            wait_until(lambda: client.get("/sessions/a").status_code == 200, seconds=20)
