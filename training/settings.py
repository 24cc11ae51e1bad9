"""The settings of a training run. A `--config` file gives any of them; flags win over it."""

from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, NonNegativeFloat

from nextact.dialogue.errors import unknown_name
from nextact.dialogue.files import read_toml, validating

_one_or_many = BeforeValidator(lambda given: given if isinstance(given, list | tuple) else [given])
_ErrorRates = Annotated[tuple[float, ...], _one_or_many, Field(min_length=1)]
_Share = Annotated[float, Field(ge=0, le=1)]


class Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    seed: int = Field(0, ge=0)
    """The same seed gives the same weights. Default: 0."""


S = TypeVar("S", bound=Settings)


class ComNetSettings(Settings):
    """What is learnt, by either method."""

    task: Annotated[tuple[str, ...], _one_or_many] = ()
    """Tasks such as `A+B`, which dialogues take in turn. Default: all catalogue domains as one."""
    ser: _ErrorRates = (0.15,)
    """Error rates. Every task is trained at each, and with each kind of user and frontend."""
    users: Annotated[
        tuple[Literal["benchmark", "varied", "booking"], ...], _one_or_many, Field(min_length=1)
    ] = ("benchmark",)
    frontend: Annotated[
        tuple[Literal["nbest", "one-best"], ...], _one_or_many, Field(min_length=1)
    ] = ("nbest",)
    channel: Annotated[
        tuple[Literal["pydial", "speech"], ...], _one_or_many, Field(min_length=1)
    ] = ("pydial",)
    """How the users are misheard."""
    echo: bool = False
    """Whether the sessions take echoes."""
    generated: int = Field(0, ge=0, le=500)
    """Train on this many made-up domains, and on groups that book. It ignores the six above."""
    dialogues: int = Field(6000, ge=1)
    """Training dialogues, the warm-up included."""
    init: str | None = None
    """A checkpoint to start from. It sets the network's size and its features."""


class ImprovingSettings(ComNetSettings):
    """For learning a correction to `rules-tuned`."""

    width: int = Field(48, ge=1)
    critic_width: int = Field(48, ge=1)
    layers: int = Field(2, ge=1)
    margin: float = Field(0.3, ge=0)
    """The gain, in turns, that it takes to overrule the rules."""

    round_dialogues: int = Field(500, ge=1)
    """Dialogues played between two bouts of updates."""
    retries: int = Field(1, ge=0)
    """How many more times a dialogue that gets into trouble is played on from there."""
    exploration: tuple[_Share, _Share] = (0.25, 0.15)
    """The chance of trying another action than the best, at the start and at the end."""
    temperature: float = Field(1.5, gt=0)
    """In turns. The other action is drawn by a softmax of the gains at this temperature."""

    warmup_dialogues: int = Field(1000, ge=0)
    """Until this many are played, only the critic learns."""
    rounds_kept: int = Field(60, ge=1)
    rounds_replayed: int = Field(3, ge=0)
    """After each round, the networks learn from it and from this many of those kept."""
    batch_size: int = Field(256, ge=1)
    smoothing: _Share = 0.5
    """The λ of the critic's returns."""
    learning_rate: tuple[_Share, _Share] = (2e-3, 1e-4)
    """At the start and at the end of the run."""
    weight_decay: float = Field(0.05, ge=0)

    milestone_every: int = Field(3000, ge=1)
    milestone_dialogues: int = Field(1000, ge=1)
    """At each milestone, on separate seeds, shared among the families of tasks."""


class HierarchySettings(ComNetSettings):
    """For the paper's hierarchical DQN. The defaults are ComNet's. `init` skips the warm-up."""

    width: int = Field(64, ge=1)
    layers: int = Field(2, ge=1)

    warmup_dialogues: int = Field(400, ge=0)
    """The first dialogues, which `rules-tuned` holds."""
    warmup_updates: int = Field(500, ge=0)
    """Updates on those dialogues alone, before the network takes over."""
    imitation_margin: float = Field(0.1, ge=0)
    """During those updates, how far the rules' choice is pushed above every other."""
    round_dialogues: int = Field(100, ge=1)
    """Dialogues played in lock-step between two bouts of updates."""
    low_updates: tuple[NonNegativeFloat, NonNegativeFloat] = (0.5, 0.1)
    """Updates of the low level for each dialogue, at the start and at the end of the run."""
    top_updates: tuple[NonNegativeFloat, NonNegativeFloat] = (0.05, 0.02)
    batch_size: int = Field(32, ge=1)
    replay_size: int = Field(60_000, ge=5000)
    """Decisions kept, for each level."""
    success_weight: float = Field(2, gt=0)
    """What the low level earns for a subtask. At the paper's 1, it gives up success for turns."""
    discount: _Share = 0.99
    return_steps: int = Field(5, ge=1)
    """Rewards of this many low-level decisions are summed before bootstrapping."""
    top_gap_increase: float = Field(0.8, ge=0, lt=1)
    """A wrong subtask costs one turn, far less than the noise in a return. This widens the gap."""
    learning_rate: tuple[_Share, _Share] = (6e-4, 5e-5)
    """At the start and at the end of the run."""
    exploration: tuple[_Share, _Share] = (0.05, 0.01)
    """The chance of a random allowed choice, at the start and at the end."""
    temperature: tuple[NonNegativeFloat, NonNegativeFloat] = (0, 0)
    """Otherwise, choices are drawn by a softmax of their Q-values at this temperature."""
    target_rate: _Share = 0.02
    """How far the target network moves at each update. It is also the one that acts."""

    milestone_every: int = Field(1000, ge=1)
    milestone_dialogues: int = Field(300, ge=1)
    """At each milestone, on separate seeds. The best reward, with `success_weight`, is kept."""


class TuningSettings(ImprovingSettings):
    """For a run on a profile, which starts from a trained network and has little to change."""

    profile: str
    """A file from `logs fit`. It gives the users and the noise, and by default the tasks."""
    init: str | None = "comnet"
    warmup_dialogues: int = Field(3000, ge=0)
    learning_rate: tuple[_Share, _Share] = (1e-3, 1e-4)


class FlatSettings(HierarchySettings):
    """The MLP hierarchy's, where tuning gave it others than ComNet's."""

    width: int = Field(256, ge=1)
    batch_size: int = Field(64, ge=1)


class TrackerSettings(Settings):
    task: str | None = None
    """Text domains to generate dialogues in, as `A+B`. Default: all that are loaded."""
    dialogues: int = Field(2000, ge=2)
    """Generated for each domain. One in five is held out to select the best epoch."""
    size: Literal["narrow", "paper"] = "narrow"
    epochs: int = Field(8, ge=1)
    batch_size: int = Field(16, ge=1)
    learning_rate: _Share = 8e-3
    """It holds for half of the run, then falls to 0."""


class EmbeddingSettings(Settings):
    task: str | None = None
    """The domains to learn together, as `A+B`. Each dialogue has one. Default: all that fit."""
    observe: Literal["belief", "text"] | None = None
    """Default: that of `init`, or else `belief`."""
    tracker: str | None = None
    """For `text`: a tracker's checkpoint. Default: the one in `embedding-text`."""
    text_masks: bool = True
    """For `text`: ask before informing, and give the item asked for. The paper has no masks."""
    ser: _ErrorRates = (0.15,)
    """For `belief`: error rates, which dialogues take in turn."""
    dialogues: int = Field(10_000, ge=1)
    """In each domain."""
    init: str | None = None
    """A checkpoint whose action embedding is kept. The heads start anew."""
    width: int = Field(100, ge=1)
    """Of the action embedding."""

    round_dialogues: int = Field(50, ge=1)
    """In each domain, for one TRPO step."""
    max_kl: float = Field(0.05, gt=0)
    damping: float = Field(0.1, gt=0)
    """Added to the Fisher matrix's diagonal."""
    discount: _Share = 0.99
    smoothing: _Share = 0.5
    """The λ of generalised advantage estimation."""

    milestone_every: int = Field(1000, ge=1)
    milestone_dialogues: int = Field(200, ge=1)
    """In each domain, on separate seeds. The best mean reward is kept."""


def comnet_settings(
    config: Path | None, method: str | None, flags: dict[str, Any]
) -> ComNetSettings:
    """Unless a method is named, it is that of `init`, or `dqn` for a file of its settings."""
    # Imported late, since every command loads this module for its flags.
    from nextact.models.advised_features import ADVISED_FEATURES
    from nextact.models.policies import find_checkpoint

    given = _settings_in(config)
    is_dqn = not given.keys().isdisjoint(
        HierarchySettings.model_fields.keys() - ImprovingSettings.model_fields.keys()
    )
    if init := flags.get("init") or given.get("init"):
        is_dqn = find_checkpoint(str(init)).manifest.feature_version < ADVISED_FEATURES.version
    method = method or ("dqn" if is_dqn else "improve")
    if method not in _METHODS:
        raise unknown_name("method", method, _METHODS)
    kind: type[ComNetSettings] = TuningSettings if flags.get("profile") else _METHODS[method]
    return read_settings(kind, config, flags)


_METHODS: dict[str, type[ComNetSettings]] = {"improve": ImprovingSettings, "dqn": HierarchySettings}
# The DQN had a critic once. Files that name its settings still load.
_RETIRED = {"critic", "advice_bonus", "failure_priority"}


def _settings_in(config: Path | None) -> dict[str, Any]:
    given = read_toml(config) if config else {}
    return {name: value for name, value in given.items() if name not in _RETIRED}


def read_settings(kind: type[S], config: Path | None, flags: dict[str, Any]) -> S:
    given = _settings_in(config)
    for name in given:
        if name not in kind.model_fields:
            raise unknown_name("setting", name, kind.model_fields, str(config))
    with validating(config or "Settings"):
        return kind.model_validate(given | {k: v for k, v in flags.items() if v is not None})


class SweepSettings(Settings):
    seeds: int = Field(3, ge=1)
    """How many, counting up from `seed`."""

    @property
    def seed_range(self) -> range:
        return range(self.seed, self.seed + self.seeds)
