"""The settings of a training run. A `--config` file gives any of them; flags win over it."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from nextact.dialogue.errors import unknown_name
from nextact.dialogue.files import read_toml, validating

_one_or_many = BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given])
_Share = Annotated[float, Field(ge=0, le=1)]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)

    task: Annotated[tuple[str, ...], _one_or_many] = ()
    """Tasks such as `A+B`, which dialogues take in turn. Default: all loaded domains as one."""
    ser: Annotated[tuple[float, ...], _one_or_many, Field(min_length=1)] = (0.15,)
    """Error rates. Every task is trained at each."""
    dialogues: int = Field(6000, ge=1)
    """Training dialogues, the warm-up included."""
    seed: int = Field(0, ge=0)
    init: str | None = None
    """A checkpoint to start from. It sets `width` and `layers`, and there is no warm-up."""

    width: int = Field(64, ge=1)
    layers: int = Field(2, ge=1)

    warmup_dialogues: int = Field(100, ge=0)
    """The first dialogues, which the rule policy holds."""
    warmup_updates: int = Field(300, ge=0)
    """Updates on those dialogues alone, before the network takes over."""
    imitation_margin: float = Field(0.05, ge=0)
    """During those updates, how far the rules' choice is pushed above every other."""
    round_dialogues: int = Field(25, ge=1)
    """Dialogues played in lock-step between two bouts of updates."""
    low_updates: float = Field(1.0, ge=0)
    """Updates of the low level for each dialogue."""
    top_updates: float = Field(0.25, ge=0)
    batch_size: int = Field(64, ge=1)
    replay_size: int = Field(60_000, ge=5000)
    """Decisions kept, for each level."""
    discount: _Share = 0.99
    return_steps: int = Field(3, ge=1)
    """Rewards of this many low-level decisions are summed before bootstrapping."""
    top_gap_increase: float = Field(0.8, ge=0, lt=1)
    """A wrong subtask costs one turn, far less than the noise in a return. This widens the gap."""
    learning_rate: tuple[_Share, _Share] = (1e-3, 1e-4)
    """At the start and at the end of the run."""
    exploration: tuple[_Share, _Share] = (0.1, 0.01)
    """The chance of a random allowed choice, at the start and at the end."""
    target_rate: _Share = 0.01
    """How far the target network moves at each update. It is also the one that acts."""

    milestone_every: int = Field(200, ge=1)
    milestone_dialogues: int = Field(200, ge=1)
    """Dialogues on separate seeds at each milestone. The best mean reward is kept."""


def read_settings(config: Path | None, flags: dict[str, Any]) -> Settings:
    given = read_toml(config) if config else {}
    for name in given:
        if name not in Settings.model_fields:
            raise unknown_name("setting", name, Settings.model_fields, str(config))
    with validating(config or "Settings"):
        return Settings.model_validate(given | {k: v for k, v in flags.items() if v is not None})
