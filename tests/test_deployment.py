"""The Compose file, and the image's commands as local processes. No Docker engine is needed."""

import json
import shlex
import shutil
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from typer.main import get_command

from nextact.cli import app
from tests.processes import ROOT, Redis, Service, missing_program, run, run_json


@pytest.fixture(scope="module")
def services():
    for program in (["docker", "compose"], ["docker-compose"]):
        if shutil.which(program[0]) and run("version", program=program).returncode == 0:
            result = run("--profile", "*", "config", "--format", "json", program=program, cwd=ROOT)
            assert result.returncode == 0, result.stderr
            return json.loads(result.stdout)["services"]
    return missing_program("needs Docker Compose: Docker's plugin, or conda-forge's docker-compose")


def stage(name):
    """A Dockerfile stage's instructions."""
    text = (ROOT / "Dockerfile").read_text().split(f" AS {name}\n")[1].split("\nFROM ")[0]
    return dict(line.split(" ", 1) for line in text.splitlines() if line[:1].isupper())


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """What `.dockerignore` lets through, installed by the image's own command in a new venv."""
    folder = tmp_path_factory.mktemp("image")
    source = folder / "src"
    source.mkdir()
    for line in (ROOT / ".dockerignore").read_text().splitlines():
        if line.startswith("!"):
            path = ROOT / line[1:]
            (shutil.copytree if path.is_dir() else shutil.copy)(path, source / path.name)
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    program, *arguments = shlex.split(stage("serve")["RUN"])
    subprocess.run([folder / "venv/bin" / program, *arguments], cwd=source, check=True)
    shutil.rmtree(source)
    return folder / "venv"


def test_only_the_service_is_published_and_only_on_loopback(services):
    published = {name: own["ports"] for name, own in services.items() if own.get("ports")}
    assert [port["host_ip"] for port in published.pop("service")] == ["127.0.0.1"]
    assert published == {}
    assert [name for name, own in services.items() if not own.get("profiles")] == [
        "redis",
        "service",
    ]


def test_the_volumes_hold_what_must_last(services):
    def mounts(name):
        return {volume["target"]: volume["source"] for volume in services[name]["volumes"]}

    redis, train = services["redis"]["command"], services["train"]["command"]
    assert redis[redis.index("--dir") + 1] in mounts("redis")
    served = services["service"]["environment"]["NEXTACT_CHECKPOINTS"]
    assert train[train.index("--out") + 1].startswith(f"{served}/")
    assert mounts("train")[served] == mounts("service")[served]


def test_the_training_command_parses(services):
    group, kind, *options = services["train"]["command"]
    command = get_command(app).commands[group].commands[kind]
    assert command.make_context(kind, options).params["task"]


@pytest.mark.parametrize("name", ["serve", "train"])
def test_no_image_runs_as_root(name):
    assert stage(name)["USER"] == "nextact"


def test_the_install_holds_every_file_under_one_name_and_no_torch(image):
    (site,) = image.glob("lib/*/site-packages")
    for package in ("nextact", "dialogue", "models", "service", "simulator", "training"):
        installed = site / "nextact" / ("" if package == "nextact" else package)
        for path in (ROOT / package).rglob("*"):
            if path.is_file() and "__pycache__" not in path.parts:
                assert (installed / path.relative_to(ROOT / package)).is_file()
    assert next(site.glob("nextact-*/top_level.txt")).read_text().split() == ["nextact"]
    result = run("train", "comnet", program=[image / "bin/nextact"], cwd=image)
    assert "pip install '.[train]'" in result.stderr
    assert not (site / "torch").exists()


def test_the_stack_runs_as_local_processes(services, image, tmp_path):
    """Only addresses and folders differ from what the containers would run."""
    entrypoint = [str(image / "bin" / json.loads(stage("serve")["ENTRYPOINT"])[0])]
    (tmp_path / "checkpoints").mkdir()
    redis = Redis(tmp_path, *services["redis"]["command"][1:-2])
    assert urlsplit(services["service"]["environment"]["NEXTACT_REDIS"]).hostname == "redis"
    local = {"NEXTACT_REDIS": redis.url, "NEXTACT_CHECKPOINTS": str(tmp_path / "checkpoints")}
    assert local.keys() == services["service"]["environment"].keys()
    service = Service(*services["service"]["command"], program=entrypoint, cwd=tmp_path, **local)

    def healthy(name):
        _, program, *arguments = services[name]["healthcheck"]["test"]
        if name == "redis":
            return run("-p", redis.port, *arguments, program=[program]).returncode == 0
        arguments = [each.replace("http://127.0.0.1:8000", service.url) for each in arguments]
        return run(*arguments, program=[image / "bin" / program]).returncode == 0

    with redis, service:
        assert (healthy("redis"), healthy("service")) == (True, True)
        command = [
            a.replace("http://service:8000", service.url) for a in services["simulator"]["command"]
        ]
        result = run_json(*command, "--dialogues", 20, program=entrypoint, cwd=tmp_path)
        assert result["success"] > 0.7
        reply = service.act("kept", turn=0).json()
        redis.kill()
        assert (healthy("redis"), healthy("service")) == (False, False)
        redis.start()
        assert service.http.get("/sessions/kept").json()["recent_acts"][0]["turn"] == reply["turn"]
