"""All that a dialogue remembers between turns. It is small, bounded and plain data.

A turn works on a `copy()` and replaces containers rather than changing them, so the state that
it was given stays as it was.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple
from zlib import crc32

from nextact.dialogue.domain.domain import Domain, Domains
from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.state.acts import NULL, Act, Item
from nextact.dialogue.state.belief import NO_BELIEF, Belief, Distribution
from nextact.dialogue.state.bookings import NO_LEDGER, Draft, Ledger

MAX_OFFERED = 50
NEVER = -1


# A row's name, and a checksum of its cells if the name is repeated. Unlike its number, it outlasts
# a reload. Such a row counts as another once any cell but its stock changes.
RowKey = tuple[str, int]


def key_of(domain: Domain, row: int) -> RowKey:
    cells = domain.catalogue.rows[row]
    return cells[NAME], _checksum(domain, cells) if cells[NAME] in domain.repeated_names else 0


def row_of(domain: Domain, key: RowKey) -> int | None:
    (name, checksum), rows = key, domain.catalogue.rows
    named = domain.catalogue.named(name)
    return next((n for n in named if not checksum or _checksum(domain, rows[n]) == checksum), None)


def _checksum(domain: Domain, cells: Mapping[str, str]) -> int:
    ruled = [rule.column for rule in domain.rules.only]
    return crc32(repr([cell for column, cell in cells.items() if column not in ruled]).encode())


class Utterance(NamedTuple):
    """A system act, the subtask that it is about, and the catalogue row that it names."""

    act: Act
    subtask: str | None = None
    row: int | None = None
    # The rows of a `list`, or the one that it names.
    keys: tuple[RowKey, ...] = ()
    # From an action space that words its own acts. It is not stored.
    text: str = ""


NOTHING_SAID = Utterance(NULL)


def notice(subtask: str, about: str, **more: str) -> Utterance:
    """Something to know about a booking, said before the act that awaits the user."""
    items = (Item("about", about), *[Item(*pair) for pair in more.items()])
    return Utterance(Act("notice", items), subtask)


@dataclass(slots=True)
class History:
    """What the system has said in one subtask."""

    last_act: Act = NULL
    turns: int = 0
    # How often the system said the same thing twice running: lately, and in all.
    repeats: int = 0
    total_repeats: int = 0
    last_name: str = ""
    last_row: int | None = None
    last_checksum: int = 0
    # The rows given since the last `nomatch` or `nomore`, and those of the last `list`.
    offered: tuple[RowKey, ...] = ()
    listed: tuple[RowKey, ...] = ()
    # The slots that were given of the row on offer.
    told: tuple[str, ...] = ()
    asked: dict[str, int] = field(default_factory=dict)
    confirmed: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def copy(self) -> "History":
        return History(
            self.last_act, self.turns, self.repeats, self.total_repeats,
            self.last_name, self.last_row, self.last_checksum, self.offered, self.listed,
            self.told, self.asked, self.confirmed,
        )  # fmt: skip


NO_HISTORY = History()


class Verdicts(NamedTuple):
    """What the user has said yes or no to. Wishes stand here as their text."""

    refused: tuple[RowKey, ...] = ()
    # With the probability that each had then, for a frontend that goes on sending it.
    denied: Mapping[str, Distribution] = {}
    affirmed: Mapping[str, str] = {}


class Owed(NamedTuple):
    """What the user is waiting for, whatever the policy. Each is cleared once it is given."""

    # "list" from the top, or "more" of it.
    listing: str = ""
    picked: RowKey | None = None
    # A slot whose value referred to something that is not known yet.
    question: str = ""
    # The wishes have changed under a preference, or a proposal was accepted.
    best_row: bool = False
    # The name of the row on offer, which has left the catalogue.
    news_of: str = ""
    # Details and facts of its booking that the user asked for.
    facts: tuple[str, ...] = ()


NO_VERDICTS, NOTHING_OWED = Verdicts(), Owed()


@dataclass(slots=True)
class Subtask:
    belief: Belief = field(default_factory=lambda: NO_BELIEF)
    history: History = field(default_factory=lambda: NO_HISTORY)
    # The last turn with new evidence, how strong it was, and how far it moved each best value.
    moved_at: int = NEVER
    evidence: float = 0.0
    shifts: dict[str, float] = field(default_factory=dict)
    closed: bool = False
    wants_alternative: bool = False
    # The frontend sends no `method`, so it has no way to ask for an alternative.
    method_inferred: bool = False
    # A name that the belief still holds but that the dialogue has moved on from.
    name_aside: str = ""
    # A neural tracker's recurrent state, in its own encoding.
    memory: str = ""
    verdicts: Verdicts = NO_VERDICTS
    owed: Owed = NOTHING_OWED
    draft: Draft | None = None
    # A booking was made or dropped, and the search has not moved since.
    dealt_with: bool = False
    # Slots where the user has asked "is it X?" of a row that is not, with the chance of that.
    suspected: Mapping[str, float] = field(default_factory=dict)
    # The networks' features of it. Whatever changes the rest clears this. It is not stored.
    observed: tuple[int, bytes, bytes, bytes] | None = field(default=None, compare=False)

    @property
    def started(self) -> bool:
        return self.moved_at != NEVER

    @property
    def name_at_hand(self) -> str:
        """Of the row that the user has named, or else of the one on offer."""
        named = self.belief.name
        return self.history.last_name if named in ("", DONTCARE, self.name_aside) else named

    def copy(self) -> "Subtask":
        return Subtask(
            self.belief, self.history, self.moved_at, self.evidence, self.shifts,
            self.closed, self.wants_alternative, self.method_inferred, self.name_aside, self.memory,
            self.verdicts, self.owed, self.draft, self.dealt_with, self.suspected, self.observed,
        )  # fmt: skip


@dataclass(slots=True)
class DialogueState:
    turns: int = 0
    # The subtasks on offer. Unless the frontend fixed them, each domain named joins them.
    subtasks: dict[str, Subtask] = field(default_factory=dict)
    subtasks_fixed: bool = False
    running: str | None = None
    # Its effects wait for the next turn, which may say that the user heard something else.
    last: Utterance = NOTHING_SAID
    # How often running it has repeated the reply before it, to a belief that had not changed.
    stuck: int = 0
    # Turns in a row that brought the dialogue no further.
    idle: int = 0
    # Acts that fit several domains alike, with their confidences, until the user says which.
    unplaced: tuple[tuple[str, float], ...] = ()
    ledger: Ledger = NO_LEDGER
    # The caller's local time, as the frontend last gave it.
    now: datetime | None = None
    # The language of the session, if the frontend has named one.
    locale: str | None = None

    def copy(self) -> "DialogueState":
        subtasks = self.subtasks.copy()
        for name, subtask in subtasks.items():
            subtasks[name] = subtask.copy()
        return DialogueState(
            self.turns, subtasks, self.subtasks_fixed, self.running,
            self.last, self.stuck, self.idle, self.unplaced, self.ledger, self.now, self.locale,
        )  # fmt: skip


def on_offer(state: DialogueState, domains: Domains) -> list[Domain]:
    return [domains[name] for name in (state.subtasks if state.subtasks_fixed else domains)]


def focus(state: DialogueState) -> str | None:
    """The subtask that a bare "yes" or "no" is about."""
    if len(state.subtasks) == 1:
        return next(iter(state.subtasks))
    if state.last.subtask is None and state.last.act.type == "reqmore":
        left = [name for name, subtask in state.subtasks.items() if not subtask.started]
        return left[0] if len(left) == 1 else None
    return state.running


def prompt_of(state: DialogueState, name: str) -> Act:
    """The system act that the user's words in this subtask answer."""
    if state.last.subtask is None:
        return state.last.act
    return state.subtasks[name].history.last_act if state.last.subtask == name else NULL
