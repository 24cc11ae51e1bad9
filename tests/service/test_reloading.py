"""New checkpoints, domains and splits in a running service."""

import gc
import json
import shutil
import sys
import threading
import time
import weakref

import onnx
import pytest

from nextact.dialogue.domain.folders import BUILTIN_FOLDER
from nextact.models.checkpoint import write_checkpoint
from nextact.models.policies import find_checkpoint
from nextact.service.registry import loader as loading
from nextact.service.registry import short_tables, stamps
from nextact.service.registry.loader import Loader
from tests.conftest import TEA_FILE, TEA_TABLE, Conversation, serving
from tests.support.processes import metric, wait_until

BUNDLED = find_checkpoint("comnet")
GREEN = {"teas": {"slots": {"colour": "green", "origin": "China"}}}


def publish(folder, mark, **replaced):
    files = {name: BUNDLED.read(name) for name in BUNDLED.manifest.files} | replaced
    return write_checkpoint(folder, BUNDLED.manifest, files | {"mark": mark.encode()}).version


def versions(client):
    return {each["name"]: each["version"] for each in client.get("/policies").json()["policies"]}


def failures(client):
    return metric(client, "nextact_reloads_total", outcome="failed")


@pytest.fixture
def checkpoints(tmp_path):
    (tmp_path / "checkpoints").mkdir()
    return tmp_path / "checkpoints"


@pytest.fixture
def still_after(monkeypatch):
    """Sets how long files must stay the same."""
    return lambda seconds: monkeypatch.setattr(stamps, "_STILL_SECONDS", seconds)


@pytest.fixture
def service(tea_folder, checkpoints):
    with serving(tea_folder, checkpoints=checkpoints, reload_seconds=0.02) as client:
        yield client


def test_a_dialogue_keeps_its_version_while_that_is_on_disk(service, checkpoints):
    first = publish(checkpoints / "v1", "1")
    (checkpoints / "mine").symlink_to("v1")
    wait_until(lambda: versions(service).get("mine") == first)
    old = Conversation(service, "mine")
    old.send(belief=GREEN)
    second = publish(checkpoints / "v2", "2")
    (checkpoints / ".next").symlink_to("v2")
    (checkpoints / ".next").replace(checkpoints / "mine")
    wait_until(lambda: versions(service)["mine"] == second)
    assert Conversation(service, "mine").send()["policy"]["version"] == second
    assert old.send()["policy"] == {"name": "mine", "version": first}
    shutil.rmtree(checkpoints / "v1")
    wait_until(lambda: "v1" not in versions(service))
    assert old.send()["policy"] == {"name": "mine", "version": second}


def test_a_replaced_bundled_policy_still_finishes_its_dialogues(service, checkpoints):
    old = Conversation(service, "comnet")
    old.send(belief=GREEN)
    new = publish(checkpoints / "comnet", "new")
    wait_until(lambda: versions(service)["comnet"] == new)
    assert old.send()["policy"]["version"] == BUNDLED.version


def test_the_default_carries_on_a_withdrawn_policys_dialogue(service, checkpoints):
    publish(checkpoints / "mine", "1")
    wait_until(lambda: "mine" in versions(service))
    chat = Conversation(service, "mine")
    chat.send(belief=GREEN)
    shutil.rmtree(checkpoints / "mine")
    wait_until(lambda: "mine" not in versions(service))
    reply = chat.send()
    assert (reply["policy"]["name"], reply["warnings"][0]["code"]) == (
        "comnet",
        "policy_changed",
    )
    assert chat.send()["warnings"] == []


def with_nan_weights():
    model = onnx.load_from_string(BUNDLED.read("low.onnx"))
    for weights in model.graph.initializer:
        if weights.data_type == onnx.TensorProto.FLOAT:
            weights.raw_data = b"\xff" * len(weights.raw_data)
    return model.SerializeToString()


@pytest.mark.parametrize(
    "graph",
    [
        lambda: b"not a graph",
        lambda: find_checkpoint("embedding").read("policy.onnx"),
        with_nan_weights,
    ],
    ids=["garbage", "another-network", "nan"],
)
def test_a_broken_checkpoint_leaves_the_old_one_and_blocks_no_other(service, checkpoints, graph):
    good = publish(checkpoints / "mine", "1")
    wait_until(lambda: "mine" in versions(service))
    publish(checkpoints / "mine", "2", **{"low.onnx": graph()})
    publish(checkpoints / "other", "3")
    wait_until(lambda: "other" in versions(service))
    assert failures(service)
    assert Conversation(service, "mine").send(belief=GREEN)["policy"]["version"] == good


def test_a_broken_domain_leaves_the_old_one_until_it_is_mended(service, tea_folder):
    (tea_folder / "teas.domain.toml").write_text("format = ")
    wait_until(lambda: failures(service))
    assert service.get("/domains/teas").json()["rows"] == 4
    (tea_folder / "teas.csv").write_text(f"{TEA_TABLE}Snow Bud,white,China,044\n")
    (tea_folder / "teas.domain.toml").write_text(TEA_FILE)
    wait_until(lambda: service.get("/domains/teas").json()["rows"] == 5)


@pytest.mark.parametrize("policy", ["rules", "comnet"])
def test_dialogues_outlive_their_rows_and_slots(service, tea_folder, policy):
    moved, removed, asked = (Conversation(service, policy) for _ in range(3))
    assert moved.say("inform(colour=green,origin=Taiwan)")["entity"]["code"] == "031"
    assert removed.say("inform(colour=oolong,origin=China)")["entity"]["name"] == "Red Robe"
    asked.say("inform(colour=green)")
    (tea_folder / "teas.csv").write_text("name,colour,code\nDragon Well,green,031\nAsh,black,1\n")
    (tea_folder / "teas.domain.toml").write_text(TEA_FILE.replace("[search.origin]", ""))
    wait_until(lambda: service.get("/domains/teas").json()["rows"] == 2)
    assert moved.say("repeat()")["entity"] == {
        "name": "Dragon Well",
        "colour": "green",
        "code": "031",
    }
    assert "031" in moved.say("request(code)")["text"]
    assert removed.say("repeat()")["entity"] is None
    assert asked.say("affirm()", system_act="request(colour)")["subtask"] == "teas"


def test_a_worker_catches_up_with_one_that_has_reloaded(
    redis_server, tea_folder, checkpoints, still_after
):
    still_after(0)
    settings = {"redis": redis_server.url, "checkpoints": checkpoints, "reload_seconds": 1000}
    with serving(tea_folder, **settings) as behind:
        new = publish(checkpoints / "comnet", "new")
        (tea_folder / "leaves.domain.toml").write_text(TEA_FILE)
        with serving(tea_folder, **settings) as ahead:
            ahead.post(
                "/sessions/a/act", json={"policy": "comnet", "belief": {"leaves": GREEN["teas"]}}
            )
        reply = behind.post("/sessions/a/act", json={"text": "what is the code"}).json()
    assert (reply["policy"]["version"], reply["subtask"], reply["warnings"]) == (new, "leaves", [])


def test_weights_split_new_sessions_by_their_ids(service, checkpoints):
    def policies():
        names = [service.post(f"/sessions/s{n}/act").json()["policy"]["name"] for n in range(300)]
        for n in range(300):
            service.delete(f"/sessions/s{n}")
        return names

    (checkpoints / "split.toml").write_text("comnet = 3\nrules = 1\n")
    split = {"comnet": 0.75, "rules": 0.25}
    wait_until(lambda: service.get("/policies").json()["split"] == split)
    assigned = policies()
    assert 55 < assigned.count("rules") < 95
    assert policies() == assigned
    (checkpoints / "split.toml").write_text("comnet = 3\nrulez = 1\n")
    wait_until(lambda: failures(service))
    assert service.get("/policies").json()["split"] == split


def test_removing_one_arm_of_a_split_leaves_the_others(service, checkpoints):
    for name in ("old", "new"):
        publish(checkpoints / name, name)
    (checkpoints / "split.toml").write_text("old = 9\nnew = 1\n")
    wait_until(lambda: service.get("/policies").json()["default"] == "old")
    shutil.rmtree(checkpoints / "new")
    wait_until(lambda: "new" not in versions(service))
    assert service.get("/policies").json()["split"] == {"old": 1}


def test_a_lagging_worker_keeps_a_new_slot_and_finds_a_new_policy(
    redis_server, tea_folder, checkpoints, still_after
):
    still_after(0)
    settings = {"redis": redis_server.url, "checkpoints": checkpoints, "reload_seconds": 1000}
    with serving(tea_folder, **settings) as behind:
        (tea_folder / "teas.domain.toml").write_text(TEA_FILE.replace("[info.", "[search."))
        with serving(tea_folder, **settings) as ahead:
            chat = Conversation(ahead)
            chat.say("inform(code=012)")
        chat.client = behind
        assert chat.send()["explain"]["wishes"] == {"code": "012"}
        publish(checkpoints / "fresh", "1")
        assert Conversation(behind, "fresh").send()["policy"]["name"] == "fresh"


def test_the_default_carries_on_when_a_domain_outgrows_a_policy(tmp_path, caplog):
    folder = shutil.copytree(BUILTIN_FOLDER, tmp_path / "domains")
    with serving(folder, reload_seconds=0.02) as service:
        chat = Conversation(service, "embedding")
        chat.say("inform(food=thai)")
        file = folder / "restaurants.domain.toml"
        file.write_text(file.read_text().replace("[info.postcode]", "[search.postcode]"))
        wait_until(lambda: metric(service, "nextact_reloads_total", outcome="done"))
        reply = chat.say("inform(area=north)")
    assert (reply["policy"]["name"], reply["warnings"][0]["code"]) == (
        "comnet",
        "policy_changed",
    )
    assert reply["explain"]["wishes"] == {"food": "thai", "area": "north"}
    assert "'embedding' needs retraining" in caplog.text


def test_a_replaced_catalogue_is_freed_without_the_collector(tea_folder):
    loader = Loader([tea_folder])
    first = weakref.ref(loader.loaded.domains["teas"].catalogue)
    (tea_folder / "teas.csv").write_text(f"{TEA_TABLE}Snow Bud,white,China,044\n")
    gc.disable()
    try:
        loader.reload(loader.domain_stamps(), None, print)
        assert first() is None
    finally:
        gc.enable()


def test_a_replacement_worker_passes_over_a_damaged_checkpoint(checkpoints):
    publish(checkpoints / "broken", "1", **{"low.onnx": b"not a graph"})
    failed = []
    loader = Loader([], checkpoints=checkpoints, on_failure=lambda what, _: failed.append(what))
    assert (failed, "broken" in loader.loaded.policies) == (["the policy 'broken'"], False)


TYPOS = [{"policy": "rulez"}, {"domains": ["tees"]}, {"belief": {"teas": {"slots": {"colr": "x"}}}}]
HALF_A_TABLE = "".join(TEA_TABLE.splitlines(keepends=True)[:2])


def test_a_typo_does_not_load_a_catalogue_that_is_being_written(tea_folder, still_after):
    still_after(1000)
    with serving(tea_folder, reload_seconds=1000) as service:
        chat = Conversation(service)
        assert chat.say("inform(colour=green,origin=Taiwan)")["entity"]["code"] == "031"
        (tea_folder / "teas.csv").write_text(HALF_A_TABLE)
        assert [Conversation(service).post(**typo).status_code for typo in TYPOS] == [422] * 3
        assert service.get("/domains/teas").json()["rows"] == 4
        assert "031" in chat.say("request(code)")["text"]


def test_a_new_name_is_asked_to_wait_until_its_files_are_still(
    tea_folder, checkpoints, still_after
):
    still_after(0.5)
    with serving(tea_folder, checkpoints=checkpoints, reload_seconds=1000) as service:
        publish(checkpoints / "fresh", "1")
        (tea_folder / "leaves.domain.toml").write_text(TEA_FILE)
        written, chat = time.time(), Conversation(service, "fresh")
        while (response := chat.post(domains=["leaves"])).status_code != 200:
            assert (response.status_code, response.json()["code"]) == (503, "reloading")
            time.sleep(0.02)
        assert time.time() - written > 0.4


def test_a_worker_that_is_behind_never_takes_a_turn_on_older_files(
    redis_server, tea_folder, still_after
):
    still_after(1000)
    settings = {"redis": redis_server.url, "reload_seconds": 1000}
    with serving(tea_folder, **settings) as behind:
        (tea_folder / "teas.csv").write_text(f"{TEA_TABLE}Snow Bud,white,China,044\n")
        with serving(tea_folder, **settings) as ahead:
            chat = Conversation(ahead)
            assert chat.say("inform(colour=white,origin=China)")["entity"]["code"] == "044"
        (tea_folder / "teas.csv").write_text(HALF_A_TABLE)
        chat.client = behind
        assert chat.post().json()["code"] == "reloading"


def test_what_changed_while_it_was_read_is_not_used(tea_folder, monkeypatch):
    def overtaken(*arguments, load=loading.load_domains):
        (tea_folder / "teas.csv").write_text(HALF_A_TABLE)
        return load(*arguments)

    loader = Loader([tea_folder])
    monkeypatch.setattr(loading, "load_domains", overtaken)
    loader.reload(loader.domain_stamps(), None, print)
    assert len(loader.loaded.domains["teas"].catalogue.rows) == 4


def test_a_removed_file_may_be_on_its_way_back(tea_folder):
    before = stamps.domain_stamps([tea_folder])
    (tea_folder / "teas.csv").unlink()
    assert not stamps.Stillness(2).holds(before, stamps.domain_stamps([tea_folder]))


def test_a_starting_process_waits_for_a_writer(tea_folder):
    (tea_folder / "teas.csv").write_text(HALF_A_TABLE)
    threading.Timer(0.05, (tea_folder / "teas.csv").write_text, [TEA_TABLE]).start()
    stamps.wait_for_writers([tea_folder], None, reload_seconds=0.5)
    assert (tea_folder / "teas.csv").read_text() == TEA_TABLE


def test_a_change_to_a_manifest_alone_is_picked_up_for_that_policy_alone(checkpoints):
    def masked(chat):
        reply = chat.send(domains=["rest"], text="Hello there. Find me somewhere to eat.")
        return not all(action["allowed"] for action in reply["explain"]["actions"])

    folder = shutil.copytree(find_checkpoint("embedding-text").folder, checkpoints / "mine")
    with serving(checkpoints=checkpoints, reload_seconds=0.02) as service:
        mine, bundled = Conversation(service, "mine"), Conversation(service, "embedding-text")
        assert (masked(mine), masked(bundled)) == (True, True)
        manifest = json.loads((folder / "manifest.json").read_text())
        manifest["settings"]["text_masks"] = False
        (folder / "manifest.json").write_text(json.dumps(manifest))
        wait_until(lambda: metric(service, "nextact_reloads_total", outcome="done"))
        assert (masked(mine), masked(bundled)) == (False, True)


LONG_TABLE = TEA_TABLE + "".join(f"Blend {n},black,India,{n}\n" for n in range(96))
FIRST_HALF = "".join(LONG_TABLE.splitlines(keepends=True)[:51])


@pytest.fixture
def long_menu(tea_folder):
    """The file of a catalogue of 100 rows, and how many of them are served."""
    (tea_folder / "teas.csv").write_text(LONG_TABLE)
    with serving(tea_folder, reload_seconds=0.02) as service:
        yield tea_folder / "teas.csv", lambda: service.get("/domains/teas").json()["rows"]


def test_a_copy_that_stalls_is_not_served_short(long_menu, caplog):
    table, rows = long_menu
    table.write_text(FIRST_HALF)
    wait_until(lambda: "50 rows" in caplog.text, 20)
    time.sleep(0.2)
    assert (rows(), caplog.text.count("50 rows")) == (100, 1)
    table.write_text(f"{LONG_TABLE}Snow Bud,white,China,044\n")
    wait_until(lambda: rows() == 101, 20)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux says who has a file open")
def test_a_shorter_table_is_served_once_it_has_stayed_so_and_is_closed(long_menu, monkeypatch):
    table, rows = long_menu
    monkeypatch.setattr(short_tables, "STALL_SECONDS", 0.2)
    with table.open("w") as copy:
        copy.write(FIRST_HALF)
        copy.flush()
        time.sleep(0.8)
        assert rows() == 100
    wait_until(lambda: rows() == 50, 20)


def test_a_shorter_table_that_is_moved_into_place_does_not_wait(long_menu):
    table, rows = long_menu
    table.with_suffix(".part").write_text(FIRST_HALF)
    table.with_suffix(".part").replace(table)
    wait_until(lambda: rows() == 50, 20)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux says who has a file open")
def test_a_starting_process_waits_for_a_copy_that_has_stalled(tea_folder):
    with (tea_folder / "teas.csv").open("a") as copy:
        threading.Timer(0.5, copy.close).start()
        stamps.wait_for_writers([tea_folder], None, reload_seconds=0.02)
        assert copy.closed
