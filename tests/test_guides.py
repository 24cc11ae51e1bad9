"""The commands in the README and the guide, run as they are written."""

import json
import re
import shlex
import shutil

import pytest

from tests.processes import ROOT, Service, run


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def curl(command, service):
    if not shutil.which("curl"):
        pytest.skip("needs curl")
    result = run("-c", command.replace("localhost:8000", service.url), program=["sh"])
    return json.loads(result.stdout)


def test_the_readmes_reply_is_the_real_one():
    command = next(block for block in blocks("README.md", "sh") if block.startswith("curl"))
    with Service() as service:
        assert curl(command, service) == json.loads(blocks("README.md", "json")[0])


def test_the_guide_leads_from_a_table_to_a_dialogue(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    *before, serve, offer, question = re.split(
        r"\n(?=nextact|curl)", "".join(blocks("docs/your-table.md", "sh"))
    )
    for command in before:
        result = run(*shlex.split(command)[1:], cwd=tmp_path)
        assert result.returncode == 0, result.stderr
    with Service(*shlex.split(serve)[2:], cwd=tmp_path) as service:
        walk = curl(offer, service)["entity"]
        assert (walk["difficulty"], "lake" in walk["scenery"]) == ("easy", True)
        assert walk["ranger_phone"] in curl(question, service)["text"]
