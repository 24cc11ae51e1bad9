"""The wheel, the Compose file, and the image's commands as local processes."""

import json
import shlex
import shutil
import subprocess
from urllib.parse import urlsplit
from zipfile import ZipFile

import pytest
from typer.main import get_command

from nextact.cli import app
from tests.support.installing import new_environment, pip
from tests.support.processes import (
    ROOT,
    Redis,
    Service,
    free_port,
    missing_program,
    require_program,
    run,
    run_json,
)


@pytest.fixture(scope="module")
def services():
    for program in (["docker", "compose"], ["docker-compose"]):
        if shutil.which(program[0]) and run("version", program=program).returncode == 0:
            result = run("--profile", "*", "config", "--format", "json", program=program, cwd=ROOT)
            assert result.returncode == 0, result.stderr
            return json.loads(result.stdout)["services"]
    return missing_program("needs Docker Compose: Docker's plugin, or conda-forge's docker-compose")


def stage(name):
    """A Dockerfile stage's instructions: the first of each kind."""
    text = (ROOT / "Dockerfile").read_text().split(f" AS {name}\n")[1].split("\nFROM ")[0]
    return dict(line.split(" ", 1) for line in reversed(text.splitlines()) if line[:1].isupper())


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
    program, *arguments = shlex.split(stage("serve")["RUN"])
    assert program == "pip"
    pip(new_environment(folder / "venv"), *arguments, cwd=source)
    shutil.rmtree(source)
    return folder / "venv"


def test_only_the_proxy_is_published_and_only_on_loopback(services):
    published = {name: own["ports"] for name, own in services.items() if own.get("ports")}
    assert [port["host_ip"] for port in published.pop("proxy")] == ["127.0.0.1"]
    assert published == {}
    assert [name for name, own in services.items() if not own.get("profiles")] == [
        "proxy",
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


def test_running_a_job_touches_no_other_service(services):
    """`run` brings each dependency back to the file's scale, which is one."""
    jobs = [own for own in services.values() if own.get("profiles")]
    assert [job.get("depends_on") for job in jobs] == [None, None]


def test_the_training_command_parses(services):
    group, kind, *options = services["train"]["command"]
    command = get_command(app).commands[group].commands[kind]
    assert command.make_context(kind, options).params["task"]


@pytest.mark.parametrize("name", ["serve", "train"])
def test_no_image_runs_as_root(name):
    assert stage(name)["USER"] == "nextact"


@pytest.fixture(scope="module")
def wheel(image, tmp_path_factory):
    """Built from a git URL, as pip does to install from one. What is not committed yet counts."""
    repository, folder = tmp_path_factory.mktemp("repository"), tmp_path_factory.mktemp("wheel")
    git = [require_program("git"), "-c", "user.name=test", "-c", "user.email=test@example.com"]
    git += ["-c", "core.compression=0"]
    for command in (
        ["init", "-q"],
        ["--work-tree", ROOT, "add", "--all"],
        ["commit", "-qm", "All"],
    ):
        subprocess.run([*git, *command], cwd=repository, check=True)
    pip(image, "wheel", "--no-deps", "--wheel-dir", folder, f"git+{repository.as_uri()}")
    return next(folder.iterdir())


def test_the_wheel_is_small_and_holds_every_file_under_one_name(wheel):
    assert wheel.stat().st_size < 10_000_000
    held = {name for name in ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert held == {
        f"nextact/{path.relative_to(ROOT).as_posix().removeprefix('nextact/')}"
        for package in (
            "nextact",
            "benchmarks",
            "client",
            "dialogue",
            "importer",
            "models",
            "reading",
            "service",
            "simulator",
            "training",
        )
        for path in (ROOT / package).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


def test_installed_elsewhere_it_serves_and_books_with_no_network(wheel, tmp_path):
    pip(new_environment(tmp_path / "venv"), "install", "--no-compile", wheel)
    nextact, refused = tmp_path / "venv/bin/nextact", tmp_path / "refused"
    offline = {"REFUSED_CONNECTIONS": str(refused), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    with Service(program=[nextact, "serve"], cwd=tmp_path, **offline) as service:
        policies = service.http.get("/policies").json()["policies"]
        assert len(policies) == 5
        for each in policies:
            body = {"policy": each["name"], "domains": each["domains"][:1], "text": "I need one."}
            assert service.act(each["name"], **body).json()["act"]["type"] == "request"
        assert service.http.get("/static/console.js").is_success
        said = ("Book Badger Larder for four people on Friday at half past seven", "yes")
        for turn, words in enumerate(said):
            reply = service.act("diner", turn=turn, text=words, domains=["restaurants"]).json()
        call = reply["call"]
        assert (call["row"]["name"], call["details"]["time"]) == ("Badger Larder", "19:30")
        done = service.act("diner", result={"id": call["id"], "status": "done"}).json()
        assert done["act"]["type"] == "completed"
        assert not refused.exists(), refused.read_text()
        # A try would have been seen.
        fetch = f"from urllib.request import urlopen; urlopen('{service.url}/healthz')"
        run("-c", fetch, program=[tmp_path / "venv/bin/python"], no_proxy="*", **offline)
        assert "socket.connect" in refused.read_text()


def test_without_the_extra_training_says_how_to_install_it(image):
    assert not list(image.glob("lib/*/site-packages/torch"))
    for command in (["train", "comnet"], ["benchmark", "comnet"]):
        result = run(*command, program=[image / "bin/nextact"], cwd=image)
        assert "pip install '.[train]'" in result.stderr.splitlines()[-1]


def test_an_install_without_torch_serves_a_checkpoint_that_was_trained_elsewhere(image, tmp_path):
    (tmp_path / "short.toml").write_text("warmup_updates = 5\nmilestone_dialogues = 5")
    options = ["--task", "hotels", "--dialogues", 10, "--config", "short.toml", "--out", "own/mine"]
    made = run_json("train", "hdqn", *options, cwd=tmp_path)
    serve = [image / "bin/nextact", "serve"]
    with Service("--checkpoints", tmp_path / "own", program=serve) as service:
        reply = service.act("a", policy="mine", text="a cheap hotel").json()
    assert (reply["subtask"], reply["policy"]["version"]) == ("hotels", made["version"])


def test_the_stack_runs_as_local_processes(services, image, tmp_path):
    """Only addresses and folders differ from what the containers would run."""
    entrypoint = [str(image / "bin" / json.loads(stage("serve")["ENTRYPOINT"])[0])]
    (tmp_path / "checkpoints").mkdir()
    redis = Redis(tmp_path, *services["redis"]["command"][1:-2])
    assert urlsplit(services["service"]["environment"]["NEXTACT_REDIS"]).hostname == "redis"
    local = {"NEXTACT_REDIS": redis.url, "NEXTACT_CHECKPOINTS": str(tmp_path / "checkpoints")}
    local = services["service"]["environment"] | local | {"NEXTACT_HOST": "0.0.0.0"}
    service = Service(*services["service"]["command"], program=entrypoint, cwd=tmp_path, **local)

    def healthy(name):
        _, program, *arguments = services[name]["healthcheck"]["test"]
        if name == "redis":
            return run("-p", redis.port, *arguments, program=[program]).returncode == 0
        arguments = [each.replace("http://127.0.0.1:8000", service.url) for each in arguments]
        proxies = {"http_proxy": f"http://127.0.0.1:{free_port()}", "no_proxy": "", "NO_PROXY": ""}
        return run(*arguments, program=[image / "bin" / program], **proxies).returncode == 0

    with redis, service:
        assert (healthy("redis"), healthy("service")) == (True, True)
        for host in ("proxy:8000", "localhost:8000"):
            assert service.http.get("/domains", headers={"Host": host}).is_success
        command = [
            a.replace("http://proxy:8000", service.url) for a in services["simulator"]["command"]
        ]
        result = run_json(*command, "--dialogues", 20, program=entrypoint, cwd=tmp_path)
        assert result["success"] > 0.7
        reply = service.act("kept", turn=0).json()
        redis.kill()
        assert (healthy("redis"), healthy("service")) == (False, False)
        redis.start()
        assert service.http.get("/sessions/kept").json()["recent_acts"][0]["turn"] == reply["turn"]
