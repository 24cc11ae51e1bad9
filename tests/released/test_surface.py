"""Additions are allowed. Removals, other defaults and new required arguments are not."""

import numpy as np
import typer

from tests.released import surface
from tests.released.releases import read_json


def test_the_command_line_has_lost_nothing(release):
    assert surface.losses(read_json(release / "commands.json"), surface.command_facts()) == []


def test_the_python_api_has_lost_nothing(release):
    assert surface.losses(read_json(release / "python.json"), surface.python_facts()) == []


def test_environments_keep_their_spaces_and_their_seeded_start(release):
    today = surface.environments(release)
    for name, released in read_json(release / "environments.json").items():
        old, new = released.pop("first", None), today[name].pop("first", None)
        assert today[name] == released, name
        if old:
            assert new["mask"] == old["mask"], name
            np.testing.assert_allclose(new["observation"], old["observation"], atol=1e-4)


def test_a_break_is_noticed_and_an_addition_is_not():
    def facts(function):
        app = typer.Typer(add_completion=False)
        app.command()(function)
        return list(surface.command_facts("go", typer.main.get_command(app)))

    def released(seed: int = 0): ...
    def added(seed: int = 0, fast: bool = False): ...
    def other_default(seed: int = 1): ...
    def demanding(file: str, seed: int = 0): ...

    before = facts(released)
    assert surface.losses(before, facts(added)) == []
    assert surface.losses(before, facts(other_default)) == ["go --seed defaults to 0"]
    assert surface.losses(before, facts(demanding)) == ["go requires argument 0"]
