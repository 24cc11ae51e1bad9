import pytest

from tests.released.releases import RELEASES, service_for
from tests.support.processes import Redis


@pytest.fixture(scope="session", params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with Redis(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(scope="module")
def decision_log(release, tmp_path_factory):
    return tmp_path_factory.mktemp("log") / "decisions.jsonl"


@pytest.fixture(scope="module")
def service(release, store, decision_log):
    """Today's service, on the release's domain files and checkpoints."""
    with service_for(release, store, decision_log) as running:
        yield running
