"""Writes what the checked-out commit stores and answers, in a folder named for it.

Run it from the repository's root: python -m tests.released.freeze
"""

import json
import shutil
import subprocess
from contextlib import suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.released import checkpoints, dialogues, surface
from tests.released.releases import HERE, read_lines, service_for
from tests.support.processes import NEXTACT, ROOT, Redis

INPUTS = HERE / "inputs"
DOMAIN_ROUTES = [
    *(f"/domains/{name}" for name in ("cabins", "walks", "teas")),
    *(f"/domains/{name}/rows?limit=100" for name in ("cabins", "walks", "teas")),
    "/domains/cabins/rows?where=features=jetty&where=pets=yes",
    "/domains/cabins/rows?where=price_per_night=medium",
    "/domains/walks/rows?where=scenery=lake&where=length_km=low&limit=3",
]


def git(*arguments):
    return subprocess.check_output(["git", *arguments], cwd=ROOT, text=True).strip()


def write_json(path, content):
    path.write_text(json.dumps(content, indent=1) + "\n")


def import_domains(folder):
    init = [*NEXTACT, "domain", "init", "--out", folder]
    subprocess.run([*init, ROOT / "examples" / "walks.csv"], check=True)
    subprocess.run([*init, INPUTS / "cabins.csv", "--name-column", "Cabin"], check=True)
    for path in INPUTS.glob("teas.*"):
        shutil.copy(path, folder)


def hold_dialogue(service, redis, log, name, plan):
    """Each turn, with the bytes that Redis held after it."""
    path = f"/sessions/{name}/act{'?explain=true' * plan.explain}"
    reply = None
    with suppress(StopIteration):
        for turn in count():
            first = {} if turn else {"policy": plan.policy, "domains": plan.domains}
            request = {"turn": turn, **first, **plan.user.send(reply)}
            reply = service.http.post(path, json=request).raise_for_status().json()
            (key,) = redis.client.keys(f"*:{name}")
            yield {
                "path": path,
                "request": request,
                "reply": reply,
                "belief": read_lines(log)[-1]["belief"],
                "summary": service.http.get(f"/sessions/{name}").json(),
                "key": key.decode(),
                # Latin-1 maps each byte to one character, and leaves plain JSON readable.
                "stored": redis.client.get(key).decode("latin-1"),
            }


def record_service(release):
    log = release / "decisions.jsonl"
    (release / "sessions").mkdir()
    with (
        TemporaryDirectory() as scratch,
        Redis(Path(scratch)) as redis,
        service_for(release, redis, log) as service,
    ):
        for name, plan in dialogues.plans().items():
            turns = hold_dialogue(service, redis, log, name, plan)
            lines = "".join(json.dumps(turn) + "\n" for turn in turns)
            (release / "sessions" / f"{name}.jsonl").write_text(lines)
        answers = {path: service.http.get(path).raise_for_status().json() for path in DOMAIN_ROUTES}
        write_json(release / "domains.json", answers)
        write_json(release / "openapi.json", service.http.get("/openapi.json").json())


def record_surface(release):
    write_json(release / "commands.json", sorted(set(surface.command_facts())))
    write_json(release / "python.json", sorted(set(surface.python_facts())))
    write_json(release / "environments.json", surface.environments(release))


def main():
    if git("diff", "HEAD", "--name-only", "--", ".", ":!tests/released"):
        raise SystemExit("The code differs from the commit. Commit or undo the changes first.")
    release = HERE / git("rev-parse", "--short=7", "HEAD")
    release.mkdir()
    import_domains(release / "domains")
    for name in checkpoints.RECIPES:
        checkpoints.train(release, name)
    record_service(release)
    record_surface(release)


if __name__ == "__main__":
    main()
