"""Follows a page of the manual from top to bottom, in an empty folder that has `examples/`.

The words after a block's opening fence say what is done with it:

    sh           Each command is run. `nextact serve` and `nextact console` stay up.
    python       It is run.
    toml         Its keys must be a domain file's. If it opens with `# PATH`, it is appended there.
    json         Each request in it is posted to a new session, and must get no warning.
    json reply   Its fields must be those of the last command's JSON.
    text output  It must be in what the last block printed.
"""

import json
import re
import shlex
import shutil
import sys
import tomllib
import uuid
from contextlib import ExitStack, chdir
from pathlib import Path

from typer import Context
from typer.main import get_command
from typer.testing import CliRunner

from nextact.cli import app
from nextact.dialogue.domain.domain_file import _DomainFile
from tests.support.language_model import MockModel
from tests.support.processes import NEXTACT, ROOT, Redis, Service, require_program, run

PAGES = [
    str(path.relative_to(ROOT)) for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
]
# The commands that are not run here, by their first words. Their options must still exist.
NOT_RUN = {
    "nextact evaluate --policy comnet --domains PYDIAL": "it needs PyDial's domains",
    "docker": "There is no engine. tests/service/test_deployment.py runs what the containers do.",
    "make": "These install from the network, and run the tests themselves.",
    "pip install": "It installs from the network.",
    "python examples/voice.py": "It needs the speech models, so `make test-speech` runs it.",
    "nextact benchmark": "They have tests of their own, as test_pages.py checks.",
}
# What makes a long command short. A later option wins over the page's.
_FEW_SCORES = "milestone_dialogues = 5\n"
_SMALL = {
    # Enough for `logs fit`.
    "nextact evaluate --url": ("--dialogues 60", ""),
    "nextact evaluate": ("--dialogues 5", ""),
    "nextact loadtest": ("--seconds 0.3 --concurrency 4", ""),
    "nextact corpus": ("--dialogues 4", ""),
    "nextact train tracker --corpus": ("", "epochs = 1\n"),
    "nextact train tracker": ("--dialogues 5", "epochs = 1\n"),
    "nextact train embedding": ("--dialogues 5", _FEW_SCORES),
    "nextact train comnet": ("--dialogues 10", _FEW_SCORES),
    "nextact train rules": ("--rounds 1 --goals 4", ""),
    "nextact train hdqn": ("--dialogues 10", _FEW_SCORES + "warmup_updates = 2\n"),
}


def blocks(page):
    """Each fenced block, as its label and its text."""
    return re.findall(r"^```(.*)\n((?s:.*?))^```", (ROOT / page).read_text(), re.MULTILINE)


def blocks_of(page, label):
    return [text for own, text in blocks(page) if own == label]


def commands_in(block):
    """A command goes on over lines that are indented."""
    return re.split(r"\n(?=\S)", block.replace("\\\n", " ").strip())


def check_options(line):
    command, words = get_command(app), shlex.split(line, comments=True)[1:]
    while hasattr(command, "commands"):
        _, command, words = command.resolve_command(Context(command), words)
    known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
    assert {word for word in words if word.startswith("--")} <= known, line


class Reading(ExitStack):
    """One reader's way through a page. Until the page starts a service, it uses `default`."""

    def __init__(self, page, folder, default):
        super().__init__()
        self.page, self.folder, self.service = page, folder, default
        self.variables, self.printed, self.model = {}, [], None
        self._last_block = 0
        self._serving = self.enter_context(ExitStack())
        shutil.copytree(ROOT / "examples", folder / "examples")

    def follow(self):
        for label, text in blocks(self.page):
            if label == "text output":
                assert text.strip() in "".join(self.printed[self._last_block :])
                continue
            self._last_block = len(self.printed)
            with chdir(self.folder):
                self._take(label, text)
        return self

    def _take(self, label, text):
        match label:
            case "sh":
                for line in commands_in(text):
                    self.printed.append(self.run(line))
            case "python":
                self.printed.append(self.run_program(sys.executable, text))
            case "toml":
                self._take_domain(text)
            case "json":
                for request in re.split(r"\n(?=\{)", text):
                    body = json.loads(request) | {"turn": 0}
                    reply = self.service.act(uuid.uuid4().hex, **body)
                    assert reply.json().get("warnings") == [], reply.text
            case "json reply":
                shown, reply = json.loads(text), json.loads(self.printed[-1])
                assert {field: reply[field] for field in shown} == shown
            case "py":
                # A part of a program, which has a test of its own.
                compile(text, self.page, "exec")
            case _:
                assert label in ("text", ""), f"nothing checks a block of {label}"

    def run(self, line):
        """Returns what the command printed."""
        program, *words = shlex.split(line, comments=True)
        if program == "nextact":
            check_options(line)
        if line.startswith(tuple(NOT_RUN)):
            return ""
        if program == "export":
            self.variables |= dict([words[0].split("=")])
        elif program != "nextact":
            require_program(program)
            printed = self.run_program("sh", line)
            assert not printed.startswith('{"code"'), printed
            return printed
        elif words[0] in ("serve", "console"):
            self._serve(words)
        else:
            return self._run_nextact(line)
        return ""

    def _run_nextact(self, line):
        options, settings = next((v for k, v in _SMALL.items() if line.startswith(k)), ("", ""))
        words = shlex.split(self._addressed(line), comments=True)[1:] + options.split()
        if settings:
            Path("small.toml").write_text(settings)
            words += ["--config", "small.toml"]
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        assert result.exit_code == 0, f"{line}\n{result.output}"
        return result.stdout

    def run_program(self, program, code):
        result = run("-c", self._addressed(code), program=[program], cwd=self.folder)
        assert (result.returncode, result.stderr) == (0, ""), code
        return result.stdout

    def _addressed(self, text):
        return re.sub(r"(http://)?(localhost|127\.0\.0\.1):8000", self.service.url, text)

    def _serve(self, words):
        self._serving.close()
        if "--redis" in words:
            words[words.index("--redis") + 1] = self._serving.enter_context(Redis(self.folder)).url
        if "--workers" in words:
            words += ["--workers", "1"]
        if "--llm-url" in words:
            self.model = self._serving.enter_context(MockModel())
            words[words.index("--llm-url") + 1] = self.model.url
        variables = self.variables | {"NEXTACT_RELOAD_SECONDS": "0.1"}
        service = Service(*words, program=NEXTACT, cwd=self.folder, **variables)
        self.service = self._serving.enter_context(service)

    def _take_domain(self, text):
        _DomainFile.model_validate({k: v for k, v in tomllib.loads(text).items() if k != "format"})
        if named := re.match(r"# (\S+)\n", text):
            Path(named[1]).parent.mkdir(exist_ok=True)
            with Path(named[1]).open("a") as file:
                file.write(text)
