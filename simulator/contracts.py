"""What both simulators offer, and what evaluation needs of a system."""

from collections.abc import Sequence
from typing import Any, Protocol, TypeVar

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.rows import Row
from nextact.dialogue.state.acts import Act
from nextact.dialogue.state.inputs import TurnInput
from nextact.simulator.seeding import Purpose


class Speaker(Protocol):
    """The user's side. Call `next_input` and `hear` in turn until it is `over`."""

    over: bool

    @property
    def success(self) -> bool: ...

    def next_input(self, tell_subtask: bool = False) -> TurnInput: ...

    def hear(self, subtask: str | None, act: Act, rows: Sequence[Row] = ()) -> None:
        """`rows` are those that the act names: the reply's `entity`, or its `entities`."""


class Dialogue(Speaker, Protocol):
    """A speaker with a goal, whose dialogue is scored."""

    @property
    def strict_success(self) -> bool:
        """A success whose row really meets every final wish."""

    @property
    def turns(self) -> int: ...

    @property
    def reward(self) -> float: ...

    @property
    def out_of_turns(self) -> bool:
        """The turn limit ended it, short of success."""

    @property
    def last_said(self) -> str:
        """What the user truly said last, before any noise."""

    def transcript(self) -> dict[str, Any]: ...


D = TypeVar("D", bound=Dialogue)
D_co = TypeVar("D_co", bound=Dialogue, covariant=True)


class AnyTask(Protocol[D_co]):
    name: str

    @property
    def domains(self) -> Sequence[Domain]: ...

    @property
    def error_rate(self) -> float | None: ...

    @property
    def relaxed_domains(self) -> Sequence[str]:
        """Those that cannot give benchmark goals, so that their scores are not comparable."""

    def episode(self, purpose: Purpose, seed: int, number: int) -> D_co: ...


class System(Protocol):
    def play(self, episodes: Sequence[Any]) -> None:
        """Hold each dialogue until it is over."""
