"""A dialogue as policies see it: its state, and what follows from it in the catalogue."""

from nextact.dialogue.domain.catalogue import RowSet, Spread, each_row
from nextact.dialogue.domain.domain import Domain, Domains
from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.state.belief import BY_CONSTRAINTS, BY_NAME
from nextact.dialogue.state.memory import DialogueState, Subtask

# The benchmark allows an offer at this many accepted slots, however many rows still match.
ENOUGH_ACCEPTED = 4
SURE = 0.8


class View:
    def __init__(self, domain: Domain, subtask: Subtask) -> None:
        self.domain = domain
        self.subtask = subtask
        self.belief = belief = subtask.belief
        self.history = subtask.history
        # The values to search by, `dontcare` included.
        self.accepted: dict[str, str] = {}
        for slot, threshold in domain.accept_above.items():
            values = belief.slots.get(slot)
            if values and (value := belief.leading(slot)) and values[value] > threshold:
                self.accepted[slot] = value
        self.matches: RowSet = domain.catalogue.matching(self.accepted)
        # The name that the user is asking about, if any.
        name = belief.leading(NAME)
        self.named = "" if name in (DONTCARE, subtask.name_aside) else name
        self.mode = belief.mode
        if self.mode == BY_NAME and not (self.named or self.history.last_name):
            self.mode = BY_CONSTRAINTS
        self.last_row = self.row_named(self.history.last_name) if self.history.last_name else None
        self._discriminable: bool | None = None
        self._spread: Spread | None = None

    @property
    def discriminable(self) -> bool:
        """Whether another question could narrow the matches down."""
        if self._discriminable is None:
            unknown = [slot for slot in self.domain.search_slots if slot not in self.accepted]
            self._discriminable = self.domain.catalogue.differ_on_any(self.matches, unknown)
        return self._discriminable

    @property
    def spread(self) -> Spread:
        if self._spread is None:
            wishes = [wish for wish in self.accepted.items() if wish[1] != DONTCARE]
            self._spread = self.domain.catalogue.spread(tuple(wishes))
        return self._spread

    @property
    def surely_named(self) -> str:
        return self.named if self.belief.best(NAME)[1] >= SURE else ""

    @property
    def requested(self) -> list[str]:
        asked = self.belief.requested
        return [slot for slot in self.domain.slots if asked.get(slot, 0.0) > 0.5] if asked else []

    def row_named(self, name: str) -> int | None:
        """Of the rows with this name: the one given before, else one that matches, else any."""
        rows = self.domain.catalogue.named(name)
        if self.history.last_row in rows:
            return self.history.last_row
        return next((row for row in rows if self.fits(row)), rows[0] if rows else None)

    def fits(self, row: int | None) -> bool:
        if row is None:
            return False
        facets = self.domain.catalogue.facets
        for slot, value in self.accepted.items():
            if value != DONTCARE and value not in facets[slot][row]:
                return False
        return True

    def fresh_match(self) -> int | None:
        """The first match whose name has not been offered."""
        rows, offered = self.domain.catalogue.rows, self.history.offered
        return next((row for row in each_row(self.matches) if rows[row][NAME] not in offered), None)


class Situation:
    """A dialogue at the moment of decision."""

    __slots__ = ("_views", "candidates", "domains", "state")

    def __init__(self, state: DialogueState, domains: Domains, candidates: list[str]) -> None:
        self.state = state
        self.domains = domains
        self.candidates = candidates
        self._views: dict[str, View] = {}

    def view(self, subtask: str) -> View:
        if subtask not in self._views:
            self._views[subtask] = View(self.domains[subtask], self.state.subtasks[subtask])
        return self._views[subtask]

    @property
    def running(self) -> View:
        if self.state.running is None:
            raise LookupError("no subtask is running")
        return self.view(self.state.running)

    def subtask_mask(self) -> list[bool]:
        return [name in self.candidates for name in self.state.subtasks]
