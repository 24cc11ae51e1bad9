"""A subtask as policies see it: its state, and what follows from it in the catalogue."""

from nextact.dialogue.acts import DONTCARE, NAME
from nextact.dialogue.belief import BY_CONSTRAINTS, BY_NAME
from nextact.dialogue.catalogue import RowSet, each_row
from nextact.dialogue.domain import Domain
from nextact.dialogue.state import Subtask

# The benchmark allows an offer at this many accepted slots, however many rows still match.
ENOUGH_ACCEPTED = 4
SURE = 0.8


class View:
    __slots__ = ("accepted", "belief", "domain", "history", "matches", "mode", "named", "subtask")

    def __init__(self, domain: Domain, subtask: Subtask) -> None:
        self.domain = domain
        self.subtask = subtask
        self.belief = belief = subtask.belief
        self.history = subtask.history
        # The values to search by, `dontcare` included.
        self.accepted: dict[str, str] = {}
        for slot, threshold in domain.accept_above.items():
            if slot in belief.slots:
                value, probability = belief.best(slot)
                if probability > threshold and belief.leading(slot):
                    self.accepted[slot] = value
        self.matches: RowSet = domain.catalogue.matching(self.accepted)
        # The name that the user is asking about, if any.
        name = belief.leading(NAME)
        self.named = "" if name in (DONTCARE, subtask.name_aside) else name
        self.mode = belief.mode
        if self.mode == BY_NAME and not (self.named or self.history.last_name):
            self.mode = BY_CONSTRAINTS

    @property
    def discriminable(self) -> bool:
        """Whether another question could narrow the matches down."""
        unknown = [slot for slot in self.domain.search_slots if slot not in self.accepted]
        return self.domain.catalogue.differ_on_any(self.matches, unknown)

    @property
    def spread(self) -> tuple[int, list[float]]:
        """The number of matches, and each search slot's entropy among them."""
        wishes = [wish for wish in self.accepted.items() if wish[1] != DONTCARE]
        return self.domain.catalogue.spread(tuple(wishes))

    @property
    def surely_named(self) -> str:
        return self.named if self.belief.best(NAME)[1] >= SURE else ""

    @property
    def requested(self) -> list[str]:
        asked = self.belief.requested
        return [slot for slot in self.domain.slots if asked.get(slot, 0.0) > 0.5] if asked else []

    @property
    def last_row(self) -> int | None:
        return self.row_named(self.history.last_name)

    def row_named(self, name: str) -> int | None:
        """Of the rows with this name: the one given before, else one that matches, else any."""
        rows = self.domain.catalogue.named(name)
        if self.history.last_row in rows:
            return self.history.last_row
        return next((row for row in rows if self.fits(row)), rows[0] if rows else None)

    def fits(self, row: int | None) -> bool:
        row_has = self.domain.catalogue.row_has
        return row is not None and all(row_has(row, *wish) for wish in self.accepted.items())

    def fresh_match(self) -> int | None:
        """The first match whose name has not been offered."""
        rows, offered = self.domain.catalogue.rows, self.history.offered
        return next((row for row in each_row(self.matches) if rows[row][NAME] not in offered), None)
