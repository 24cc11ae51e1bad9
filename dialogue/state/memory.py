"""All that a dialogue remembers between turns. It is small and bounded, and is stored as it is."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Any, NamedTuple
from zlib import crc32

from msgspec import field, structs

from nextact.dialogue.domain.domain import Domain, Domains
from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.state.acts import NULL, Act, Item
from nextact.dialogue.state.belief import NO_BELIEF, Belief, Distribution, Wishes
from nextact.dialogue.state.draft import Draft
from nextact.dialogue.state.inquiries import HeldRows, Inquiry
from nextact.dialogue.state.ledger import NO_LEDGER, Call, Ledger, Result, Search, Terms
from nextact.dialogue.state.mishearings import NEW_LINE, Line, SlotRecord
from nextact.dialogue.state.plain import Changeable, Value

MAX_OFFERED = 50
NEVER = -1


# A row's name, and a checksum of its cells if the name is repeated. Unlike its number, it outlasts
# a reload. Such a row counts as another once any cell but its stock changes.
RowKey = tuple[str, int]


def key_of(domain: Domain, row: int) -> RowKey:
    rows = domain.catalogue.rows
    name = rows.columns[NAME][row]
    return name, _checksum(domain, rows[row]) if name in domain.repeated_names else 0


def row_of(domain: Domain, key: RowKey) -> int | None:
    (name, checksum), rows = key, domain.catalogue.rows
    named = domain.catalogue.named(name)
    return next((n for n in named if not checksum or _checksum(domain, rows[n]) == checksum), None)


def rows_of(domain: Domain, keys: Iterable[RowKey]) -> list[int]:
    """Those that the catalogue still has."""
    return [row for key in keys if (row := row_of(domain, key)) is not None]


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
    # From an action space that words its own acts.
    text: str = ""


NOTHING_SAID = Utterance(NULL)


def notice(subtask: str, about: str, **more: str) -> Utterance:
    """Something to know about a booking, said before the act that awaits the user."""
    items = (Item("about", about), *[Item(*pair) for pair in more.items()])
    return Utterance(Act("notice", items), subtask)


class History(Changeable):
    """What the system has said in one subtask."""

    last_act: Act = NULL
    # The values of the echo that came before it.
    echoed: tuple[Item, ...] = ()
    turns: int = 0
    # How often the system said the same thing twice running: lately, and in all.
    repeats: int = 0
    total_repeats: int = 0
    # The row on offer: its name, its number, and the checksum of its `RowKey`.
    last_name: str = ""
    last_row: int | None = None
    last_checksum: int = 0
    # The rows given since the last `nomatch` or `nomore`, and those of the last `list`.
    offered: tuple[RowKey, ...] = ()
    listed: tuple[RowKey, ...] = ()
    # The slots of the row on offer that the system has told the user.
    answered: tuple[str, ...] = ()
    # How often each slot was asked for, and the values of it that were confirmed.
    asked: dict[str, int] = {}
    confirmed: dict[str, tuple[str, ...]] = {}


NO_HISTORY = History()


class Verdicts(Value, frozen=True):
    """What the user has said yes or no to. Wishes stand here as their text."""

    refused: tuple[RowKey, ...] = ()
    # The values that the user said no to. Each has the probability that the belief gave it then,
    # so that a frontend which goes on posting it is not taken to be asking for it again.
    denied: Mapping[str, Distribution] = {}
    affirmed: Mapping[str, str] = {}


class PendingRequests(Value, frozen=True):
    """Things that the user asked for and has not been given yet, such as a list.

    Each takes the place of the policy's choice, and is cleared once it is given.
    """

    # "list" from the top, or "more" of it.
    listing: str = ""
    # The row that the user picked from the last list.
    picked: RowKey | None = None
    # A slot that must be asked for, since the value that the user gave could not be taken.
    question: str = ""
    # The wishes have changed under a preference, or a proposal was accepted.
    best_row: bool = False
    # The name of the row on offer, which has left the catalogue.
    gone_row: str = ""
    # Details and facts of its booking that the user asked for.
    facts: tuple[str, ...] = ()


NO_VERDICTS, NO_REQUESTS = Verdicts(), PendingRequests()


class Subtask(Changeable):
    """The part of a dialogue that is about one domain."""

    belief: Belief = NO_BELIEF
    history: History = field(default_factory=lambda: NO_HISTORY)
    # The last turn with new evidence, how strong it was, and how far it moved each best value.
    moved_at: int = NEVER
    strength: float = 0.0
    shifts: dict[str, float] = {}
    # The user has finished with it.
    closed: bool = False
    # The user asked for another row, and has not been given one.
    wants_alternative: bool = False
    # The frontend sends no `method`, so it has no way to ask for an alternative.
    method_inferred: bool = False
    # A name that the belief still holds but that the dialogue has moved on from.
    former_name: str = ""
    # A neural tracker's recurrent state, in its own encoding.
    memory: str = ""
    verdicts: Verdicts = NO_VERDICTS
    pending: PendingRequests = NO_REQUESTS
    draft: Draft | None = None
    # A booking was made or dropped, and the search has not moved since.
    dealt_with: bool = False
    # Slots where the user has asked "is it X?" of a row that is not, with the chance of that.
    suspected: Mapping[str, float] = {}
    # In a domain whose source is the backend.
    rows: HeldRows | None = None
    # The further things in an order, each as the act's items that the user gave for it.
    later: tuple[tuple[Item, ...], ...] = ()
    hearings: dict[str, SlotRecord] = {}

    def heard(self, slot: str) -> Wishes:
        """What is believed of a search slot or a detail, the likeliest value first."""
        details: Mapping[str, Any] = self.draft.details if self.draft else {}
        return self.belief.slots.get(slot) or details.get(slot) or {}

    @property
    def started(self) -> bool:
        return self.moved_at != NEVER

    @property
    def has_live_draft(self) -> bool:
        return self.draft is not None and self.draft.is_live

    @property
    def name_at_hand(self) -> str:
        """Of the row that the user has named, or else of the one on offer."""
        named = self.belief.name
        return self.history.last_name if named in ("", DONTCARE, self.former_name) else named


class CallerTime(Value, frozen=True):
    """The caller's local time as the frontend gave it. It runs on with the service's clock."""

    # In ISO form, with its offset.
    given: str
    # The service's clock at that moment, in seconds since the epoch.
    at: float | None = None

    def when(self, clock: datetime | None) -> datetime:
        passed = 0.0 if clock is None or self.at is None else clock.timestamp() - self.at
        return datetime.fromisoformat(self.given) + timedelta(seconds=passed)


class DialogueState(Changeable):
    turns: int = 0
    # The subtasks on offer. Unless the frontend fixed them, each domain named joins them.
    subtasks: dict[str, Subtask] = {}
    subtasks_fixed: bool = False
    running: str | None = None
    # The last reply: what it said first, such as an echo, and the act that awaits the user. Their
    # effects wait for the next turn, which may say that the user heard something else.
    first: tuple[Utterance, ...] = ()
    last: Utterance = NOTHING_SAID
    # How often running it has repeated the reply before it, to a belief that had not changed.
    stuck: int = 0
    # Turns in a row that brought the dialogue no further.
    idle: int = 0
    # Guesses that fit several domains alike, as acts and a confidence, until the user says which.
    unplaced: tuple[tuple[tuple[str, ...], float], ...] = ()
    ledger: Ledger = NO_LEDGER
    # Kept from the first review or question. It makes this session's call ids unlike any other's.
    nonce: str = ""
    # What the user said while a call was out, besides wishes: bye, human, topic or more.
    held: tuple[str, ...] = ()
    # For each booking, the values of its details' links as the user last knew them.
    linked: Mapping[str, Mapping[str, str]] = {}
    # After "cancel everything", the ids of the bookings that are still to be reviewed.
    to_cancel: tuple[str, ...] = ()
    caller_time: CallerTime | None = None
    # The language of the session, if the frontend has named one.
    locale: str | None = None
    # The last reply was an aside, so the act before it still awaits the user.
    is_aside: bool = False
    # The call that is out if it is a question, and the ids of the latest that were answered.
    question: Call | None = None
    answered: tuple[str, ...] = ()
    # At most a find and a lookup. The last is the one in hand.
    inquiries: tuple[Inquiry, ...] = ()
    # The details that the frontend has given, or that have found a booking.
    known: Mapping[str, str] | None = None
    # Digests of the keys that were tried, and how many finds and lookups came to nothing.
    looked_for: tuple[str, ...] = ()
    fruitless: int = 0
    # Whether it takes echoes. None until the frontend says so, or sends words.
    echo: bool | None = None
    line: Line = NEW_LINE

    @property
    def call(self) -> Call | None:
        """The call that is out, of whatever kind. There is never more than one."""
        return self.question or self.ledger.pending

    def has_had(self, result: Result) -> bool:
        return result.id in self.answered or self.ledger.has_had(result)

    def new_call_id(self, terms: Terms) -> str:
        """Only from what is stored, so that every replica and every retry agrees."""
        seed = f"{self.nonce}/{self.turns}/{terms.domain}/{terms.kind}"
        return f"c_{sha256(seed.encode()).hexdigest()[:24]}"

    def ask(
        self,
        terms: Terms,
        numbers: tuple[str, ...] = (),
        search: Search | None = None,
        is_retry: bool = False,
    ) -> None:
        """Put a question to the backend. The reply to this turn hands it out."""
        call_id = self.new_call_id(terms)
        self.question = Call(call_id, terms, numbers, self.turns, search=search, is_retry=is_retry)

    @property
    def has_live_draft(self) -> bool:
        return any(own.has_live_draft for own in self.subtasks.values())

    def copy(self) -> "DialogueState":
        """One whose fields, and whose subtasks' fields, a turn may assign to."""
        return structs.replace(self, subtasks={n: own.copy() for n, own in self.subtasks.items()})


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
    if state.is_aside:
        return NULL
    if state.last.subtask is None:
        return state.last.act
    return state.subtasks[name].history.last_act if state.last.subtask == name else NULL
