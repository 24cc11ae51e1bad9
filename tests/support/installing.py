"""A new virtual environment in seconds, with nothing in it but what nextact says that it needs."""

import os
import subprocess
import sysconfig
import tomllib
import venv
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement

from tests.support.processes import ROOT

# With nowhere to get a package from, pip cannot replace a linked one. It builds with what is there.
_OFFLINE = {"PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}
_NO_NETWORK = """
import os, sys

def refuse(event, arguments):
    is_lookup = event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1"
    if event == "socket.connect" or is_lookup:
        with open(os.environ["REFUSED_CONNECTIONS"], "a") as file:
            print(event, arguments, file=file)
        raise OSError("There is no network.")

if "REFUSED_CONNECTIONS" in os.environ:
    sys.addaudithook(refuse)
"""


def new_environment(folder):
    """Its dependencies are links to this environment's.

    With the variable REFUSED_CONNECTIONS, its Python opens no connection, and lists each try in the
    file of that name.
    """
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    for package in _with_all_they_need([*declared, "pip", "setuptools"]):
        for name in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            if not (packages / name).exists():
                (packages / name).symlink_to(package.locate_file(name))
    (packages / "no_network.py").write_text(_NO_NETWORK)
    (packages / "no_network.pth").write_text("import no_network\n")
    return folder


def pip(environment, *arguments, cwd=None):
    command = [environment / "bin/python", "-m", "pip", "--quiet", *arguments]
    inherited = {name: own for name, own in os.environ.items() if not name.startswith("PIP_")}
    subprocess.run(command, cwd=cwd, env=inherited | _OFFLINE, check=True)


def _with_all_they_need(requirements):
    found, waiting = {}, list(map(Requirement, requirements))
    while waiting:
        wanted = waiting.pop()
        for extra in ("", *wanted.extras):
            if (wanted.name, extra) not in found:
                found[wanted.name, extra] = package = distribution(wanted.name)
                needs = map(Requirement, package.requires or ())
                waiting += [n for n in needs if not n.marker or n.marker.evaluate({"extra": extra})]
    return found.values()
