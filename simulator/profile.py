"""A profile: how one deployment's users and recogniser behave. `logs fit` writes it, as JSON."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from nextact.dialogue.errors import NextactError
from nextact.dialogue.files import read_text, validating, write_atomically
from nextact.dialogue.state.calibration import Calibration, Share
from nextact.simulator.conditions import UserKind

FORMAT = 1
MAX_GUESSES, MAX_PATIENCE = 10, 12

_Weight = Annotated[float, Field(gt=0, le=1e6)]
Confusions = dict[str, dict[str, dict[str, dict[str, _Weight]]]]
Popularity = dict[str, dict[str, dict[str, _Weight]]]


class _Strict(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )


class _Versioned(BaseModel):
    format: int


class Habits(_Strict):
    """Edit these to try other callers. The defaults are those of the benchmark's users."""

    volunteers: Share = 0.45
    """The chance of adding one more wish to a turn."""
    changes_unasked: Share = 0.0
    """The chance of changing a wish out of the blue. It is not fitted for users who book."""
    changes_at_offer: Share = 0.155
    """The same at a subtask's first offer."""
    patience: float = Field(4.5, ge=1, le=MAX_PATIENCE)
    """A user leaves a subtask at this many repeated or misplaced acts."""
    hangs_up: Share = 0.0
    """The chance, in any turn, of ending the call for no such cause."""


class Profile(_Strict):
    """The JSON file that `logs fit` writes. It holds no values but the catalogue's."""

    format: int = FORMAT
    dialogues: int = 0
    turns: int = 0
    warnings: tuple[str, ...] = ()
    """What to doubt about the fit."""
    error_rate: Share
    """How often the first guess is wrong. It only sums up `calibration` and `lists`."""
    calibration: Calibration
    users: UserKind = "benchmark"
    habits: Habits = Habits()
    tasks: dict[str, _Weight] = Field(min_length=1)
    """Each, such as `A+B`, with its share of the calls. `evaluate` plays the commonest."""
    untagged: bool = False
    """Whether guesses lack a domain."""
    wrong_domain: Share = 0.0
    """The share of wrong guesses that name another domain."""
    popular: Popularity = {}
    """By domain, slot and value: how much more it is wanted than a simulated user would want it."""
    confusions: Confusions = {}
    """By domain, slot and value: how many times it was heard as each other value."""
    lists: tuple[Annotated[tuple[Share, ...], Field(max_length=MAX_GUESSES)], ...] = Field(
        min_length=1
    )
    """The confidences of a sample of the logged n-best lists."""

    @property
    def commonest_task(self) -> str:
        return max(self.tasks, key=self.tasks.__getitem__)


def read_profile(path: Path) -> Profile:
    text = read_text(path)
    with validating(f"{path} is not a profile from `logs fit`", "invalid_profile"):
        found = _Versioned.model_validate_json(text).format
        if found != FORMAT:
            detail = f"{path} has format {found}; this release reads profiles of format {FORMAT}."
            raise NextactError("invalid_profile", detail)
        return Profile.model_validate_json(text)


def write_profile(path: Path, profile: Profile) -> None:
    """A field to a line, so that the short ones can be read and edited."""
    fields = (profile.model_dump_json(include={name})[1:-1] for name in Profile.model_fields)
    write_atomically(path, ("{\n  " + ",\n  ".join(fields) + "\n}\n").encode(), private=True)
