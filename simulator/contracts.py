"""What both simulators offer, and what evaluation needs of a system."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.rows import Row
from nextact.dialogue.state.acts import Act
from nextact.dialogue.state.inputs import TurnInput
from nextact.simulator.seeding import Purpose


class Extras(NamedTuple):
    """What a reply has besides its last act and its rows, in the API's own form."""

    # The acts before the last.
    first: Sequence[Act] = ()
    review: Mapping[str, Any] | None = None
    call: Mapping[str, Any] | None = None
    alternatives: Sequence[Mapping[str, Any]] = ()
    bookings: Sequence[Mapping[str, Any]] = ()
    # Users read it only where the rows are the backend's. Elsewhere they know the catalogue.
    proposal: Mapping[str, str] = {}


NO_EXTRAS = Extras()


class Speaker(Protocol):
    """The user's side. Call `next_input` and `hear` in turn until it is `over`."""

    over: bool

    @property
    def success(self) -> bool: ...

    @property
    def wrong_bookings(self) -> int:
        """Calls that the backend accepted, and that the user did not want."""

    def next_input(self, tell_subtask: bool = False) -> TurnInput: ...

    def hear(
        self, subtask: str | None, act: Act, rows: Sequence[Row] = (), extras: Extras = NO_EXTRAS
    ) -> None:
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
    def handed_off(self) -> bool: ...

    @property
    def hung_up(self) -> bool:
        """The user gave up, or left before it was done."""

    @property
    def last_said(self) -> str:
        """What the user truly said last, before any noise."""

    def grounds(self) -> list[str]:
        """Why it succeeded or failed, in sentences."""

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


class System(ABC):
    """What answers the users: a policy in this process, a service, or a baseline."""

    @abstractmethod
    def played(self, episodes: Iterable[D]) -> Iterator[D]:
        """Each dialogue once it is over, in the given order. Few are begun ahead of their turn."""

    def play(self, episodes: Iterable[D]) -> list[D]:
        return list(self.played(episodes))
