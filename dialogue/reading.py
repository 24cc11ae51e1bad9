"""The contract between the turn and a tracker that reads the user's words."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from nextact.dialogue.belief import Belief
from nextact.dialogue.domain import Domain


class Exchange(NamedTuple):
    domain: Domain
    system_text: str
    user_text: str
    # The tracker's state after the exchanges before this one; empty at the start.
    memory: str


class Reading(NamedTuple):
    belief: Belief
    memory: str


class TextReader(Protocol):
    def read(self, exchanges: Sequence[Exchange]) -> list[Reading]: ...
