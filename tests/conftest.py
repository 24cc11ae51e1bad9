import gc
import os
import uuid

import pytest
from fastapi.testclient import TestClient
from hypothesis import settings

from nextact import Manager
from nextact.dialogue.domain.folders import load_domains
from nextact.models.reader.encoder import default_folder
from nextact.service.http.app import create_app
from nextact.service.settings import ServiceSettings
from tests.support.processes import ROOT, Redis, Service, new_folder

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    # Tests read with the bundled reader, whether or not `make run` has fetched the encoder.
    os.environ.setdefault("FETCHED_ENCODER", str(default_folder()))
    os.environ["XDG_CACHE_HOME"] = str(ROOT / "build" / "cache")
    os.environ["XDG_STATE_HOME"] = new_folder()
    # Otherwise the files with the fewest tests go last, and those are the slowest.
    config.option.loadscopereorder = False
    # Two test workers on two cores leave none for torch's own threads.
    os.environ.setdefault("OMP_NUM_THREADS", "1")


def pytest_collection_modifyitems(items):
    """Run the folders of quick tests last, so that parallel workers finish together."""
    quick = [ROOT / "tests" / name for name in ("dialogue", "importer", "reading")]
    items.sort(key=lambda item: any(map(item.path.is_relative_to, quick)))
    # What was imported lasts to the end, so the garbage collector need not walk it again.
    gc.freeze()


class Conversation:
    """One session of a service, as a frontend holds it."""

    def __init__(self, client, policy="rules"):
        self.client = client
        self.policy = policy
        self.path = f"/sessions/{uuid.uuid4().hex}"
        self.numbering = {}

    def post(self, **body):
        """From the first review on, it numbers its turns, since a call needs that."""
        body = {"policy": self.policy} | self.numbering | body
        response = self.client.post(f"{self.path}/act?explain=true", json=body)
        if response.is_success and (self.numbering or response.json()["review"]):
            self.numbering = {"turn": response.json()["turn"] + 1}
        return response

    def send(self, **body):
        response = self.post(**body)
        assert response.status_code == 200, response.text
        return response.json()

    def say(self, act, confidence=1.0, domain=None, **body):
        return self.send(
            user_acts=[{"act": act, "confidence": confidence, "domain": domain}], **body
        )

    def believe(self, **restaurants):
        return self.send(belief={"restaurants": restaurants})


def believed(reply, domain="restaurants"):
    return {slot: v for slot, v in reply["explain"]["belief"][domain]["slots"].items() if v}


def serving(*folders, **settings):
    settings.setdefault("call_folder", new_folder())
    return TestClient(create_app(ServiceSettings(domains=list(folders), **settings)))


@pytest.fixture(scope="session")
def domains():
    return load_domains()


@pytest.fixture(scope="session")
def manager():
    return Manager()


@pytest.fixture(scope="session")
def client():
    with serving() as client:
        yield client


@pytest.fixture(scope="session")
def live():
    """A real process, with the defaults."""
    with Service(PYTHONHASHSEED="2") as service:
        yield service


@pytest.fixture
def chat(client):
    return Conversation(client)


@pytest.fixture(params=["rules", "rules-tuned", "comnet"])
def any_chat(client, request):
    return Conversation(client, request.param)


@pytest.fixture
def redis_server(tmp_path):
    with Redis(tmp_path) as server:
        yield server


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not (folder / "pydial").is_dir():
        pytest.skip("needs the PyDial and DSTC2 reference data in ../shared")
    return folder


TEA_FILE = """
format = 1
noun = "tea"
catalogue = "teas.csv"
[search.colour]
synonyms = { green = ["verde"] }
[search.origin]
[info.code]
"""
TEA_TABLE = """name,colour,origin,code
Morning Fog,green,Japan,007
Red Robe,oolong,China,012
Dragon Well,green,China,
Dragon Well,green,Taiwan,031
"""


@pytest.fixture
def tea_folder(tmp_path):
    folder = tmp_path / "domains"
    folder.mkdir()
    (folder / "teas.domain.toml").write_text(TEA_FILE)
    (folder / "teas.csv").write_text(TEA_TABLE)
    return folder
