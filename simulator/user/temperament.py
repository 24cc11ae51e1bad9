"""The settings that make one simulated user differ from the next, and the families of users."""

from collections.abc import Collection, Mapping
from functools import cache
from typing import Any

from msgspec import Struct

from nextact.dialogue.state.acts import INFORM_TYPES, SYSTEM_TYPES
from nextact.simulator.conditions import CallerKind, UserKind
from nextact.simulator.seeding import Dice


class Temperament(Struct, frozen=True):
    """One user's manners. Every number is a chance, and the defaults do nothing by chance."""

    # The system acts that it can answer. It gives a subtask up at any other.
    understands: Collection[str] = frozenset({*SYSTEM_TYPES, "spell"})
    # It says "no" and "thai food" as two acts, not as `negate(food="thai")`.
    several_acts: bool = False
    # It remembers all that it hears of a row, and takes none until it knows that its wishes are
    # met. Otherwise it goes by the last reply alone.
    makes_sure: bool = False
    # It puts every mistake right at once, even in a slot that it has no wish for. Otherwise it
    # objects to the first, less and less patiently.
    corrects_all: bool = False
    # It keeps to the first row that suits it. Otherwise it turns rows down and goes back to them.
    keeps_its_row: bool = False
    # It gives no wish up when told that nothing matches, unless the rows are free times.
    keeps_its_wishes: bool = False
    # It tells apart rows that share a name.
    knows_rows: bool = False
    # It follows the system into any subtask that it has opened, and when it gives one up it ends
    # the call. Otherwise it takes them strictly one at a time.
    multitasks: bool = False
    # Having said that it wants no more, it lets the system turn to another of its subtasks.
    takes_a_hint: bool = False

    # Speaking. `volunteer` adds one more wish or detail to a turn, again and again.
    greet: float = 0.0
    volunteer: float = 0.0
    add_to_yes: float = 0.0
    # It says "the same area as the hotel" in place of the value.
    refer: float = 0.0
    # It says "I don't mind" without naming the slot.
    drop_slot_name: float = 0.0
    # It answers "Thai or Greek?" with "the first".
    select_by_number: float = 0.0

    # When asked about a slot that it has no wish for. One draw picks at most one of the two.
    restate_when_asked: float = 0.0
    shrug_when_asked: float = 0.0
    # When asked for anything, while it waits for facts about a row: it asks for those.
    ask_back: float = 0.0

    # At a mistake. One draw picks at most one of the first two.
    correct_by_negate: float = 0.0
    correct_by_deny: float = 0.0
    say_only_no: float = 0.0
    # It asks whether a wish is met, in place of correcting.
    check_instead: float = 0.0
    overlook_in_review: float = 0.0
    overlook_in_echo: float = 0.0
    # Having objected to an echo, it answers the question that followed as well.
    answer_after_echo: float = 0.0
    # It answers only one of two questions.
    answer_only_one: float = 0.0

    # When it has to say a value again: it says the others again too, or it loses patience.
    restate: float = 0.0
    tire: float = 0.0
    # It hangs up sooner than say a value a third time.
    quit: float = 0.0

    # At an offer that is silent about a wish: it asks, or, if it makes sure, takes it for met.
    spot_check: float = 0.0
    overlook_silence: float = 0.0
    # At the first good offer. One draw picks at most one of the first two.
    reject_first_offer: float = 0.0
    change_at_first_offer: float = 0.0
    announce_change: float = 0.0
    # When it changes a wish: it drops it, or takes the quantity that the system proposes.
    relax: float = 0.0

    # Once it has a row. One draw picks at most one of the first two.
    thank: float = 0.0
    ack: float = 0.0
    # It brings up what it has not said yet before asking for facts, and does so as questions.
    pending_first: float = 0.0
    informs_to_confirms: float = 0.0
    ask_one_more: float = 0.0
    name_in_request: float = 0.0

    # At "anything else?": with nothing left, with no row yet, and with wishes still unsaid.
    no_after_reqmore: float = 0.0
    yes_after_reqmore: float = 0.0
    yes_before_pending: float = 0.0

    # Booking: it asks to book before there is a row, asks about the row in mid-booking, and asks
    # for a fact that it was just given.
    book_early: float = 0.0
    ask_midway: float = 0.0
    ask_again: float = 0.0

    # In each subtask: it opens the next in the same breath, leaves this one half done to come back
    # to it last, or changes a wish unasked.
    open_two: float = 0.0
    switch: float = 0.0
    change_unasked: float = 0.0
    # In any turn, for no reason.
    hang_up: float = 0.0


class Family:
    """A kind of user. Each setting is a value, or a range from which each user draws its own.

    For example, `FAMILIES["booking"].but(refer=(0.0, 0.2))` seldom refer to another subtask.
    """

    def __init__(self, **settings: Any) -> None:
        self._settings = settings
        self._ranges = {name: own for name, own in settings.items() if isinstance(own, tuple)}

    def but(self, **settings: Any) -> "Family":
        return Family(**self._settings | settings)

    def draw(self, dice: Dice) -> Temperament:
        drawn: dict[str, Any] = {name: dice.uniform(*own) for name, own in self._ranges.items()}
        return Temperament(**self._settings | drawn)


_SEARCH_ACTS = frozenset(
    {"hello", "request", "confirm", "select", "spell", "reqmore", *INFORM_TYPES}
)
# The benchmark has neither echoes nor double questions, so these never bear on it.
_AT_ECHOES = {"overlook_in_echo": 0.3, "answer_after_echo": 0.4, "answer_only_one": 0.3}
CHANGE_OF_MIND_CHANCE = 0.25

# The standard user of the PyDial benchmark (Casanueva et al., 2017).
_BENCHMARK = Family(
    understands=_SEARCH_ACTS,
    greet=(0.3, 0.7),
    volunteer=(0.2, 0.7),
    add_to_yes=(0.2, 0.7),
    drop_slot_name=(0.7, 0.9),
    restate_when_asked=(0.1, 0.4),
    shrug_when_asked=(0.1, 0.4),
    ask_back=1.0,
    correct_by_negate=(0.3, 0.5),
    correct_by_deny=(0.3, 0.5),
    check_instead=(0.01, 0.2),
    spot_check=(0.01, 0.3),
    reject_first_offer=(0.01, 0.3),
    change_at_first_offer=(0.01, 0.3),
    announce_change=(0.4, 0.6),
    relax=(0.5, 0.8),
    thank=(0.01, 0.2),
    ack=(0.01, 0.2),
    pending_first=(0.4, 0.6),
    informs_to_confirms=(0.01, 0.2),
    ask_one_more=(0.2, 0.4),
    name_in_request=(0.01, 0.2),
    no_after_reqmore=(0.8, 0.9),
    yes_after_reqmore=(0.2, 0.3),
    yes_before_pending=(0.01, 0.2),
    **_AT_ECHOES,
)

FAMILIES: Mapping[UserKind, Family] = {
    "benchmark": _BENCHMARK,
    "varied": _BENCHMARK.but(
        understands=_SEARCH_ACTS | {"list"},
        knows_rows=True,
        takes_a_hint=True,
        refer=1.0,
        select_by_number=0.3,
        switch=0.3,
        change_unasked=CHANGE_OF_MIND_CHANCE,
    ),
    "booking": Family(
        several_acts=True,
        makes_sure=True,
        corrects_all=True,
        keeps_its_row=True,
        keeps_its_wishes=True,
        knows_rows=True,
        multitasks=True,
        volunteer=(0.4, 1.0),
        refer=(0.0, 0.8),
        correct_by_negate=(0.5, 1.0),
        say_only_no=(0.0, 0.2),
        overlook_in_review=0.15,
        overlook_silence=0.05,
        ask_one_more=(0.4, 1.0),
        book_early=(0.0, 0.4),
        ask_midway=(0.0, 0.4),
        ask_again=(0.0, 0.3),
        open_two=0.25,
        **_AT_ECHOES,
    ),
}

_ANY_AT_ECHOES = {
    "overlook_in_echo": (0.15, 0.45),
    "answer_after_echo": (0.1, 0.7),
    "answer_only_one": (0.1, 0.5),
}
# How each named family of callers differs from the kind of user that it is laid over.
_MANNERS: Mapping[CallerKind, Mapping[str, Any]] = {
    "terse": {
        "volunteer": (0.0, 0.2),
        "add_to_yes": (0.0, 0.1),
        "ask_one_more": (0.0, 0.3),
        "say_only_no": (0.3, 0.8),
        "answer_after_echo": (0.0, 0.2),
        "answer_only_one": (0.4, 0.9),
        "open_two": 0.0,
    },
    "talkative": {
        "volunteer": (0.75, 1.0),
        "add_to_yes": (0.6, 1.0),
        "answer_after_echo": (0.6, 1.0),
        "answer_only_one": (0.0, 0.15),
        "ask_midway": (0.2, 0.6),
        "open_two": 0.5,
    },
    "impatient": {"tire": (0.3, 0.9)},
    "careless": {"overlook_in_review": (0.25, 0.5), "overlook_in_echo": (0.4, 0.7)},
    "restating": {
        "restate": (0.5, 1.0),
        "correct_by_negate": (0.0, 0.2),
        "correct_by_deny": 0.0,
        "say_only_no": 0.0,
    },
    "quitting": {"quit": (0.1, 0.5), "hang_up": (0.0, 0.001)},
}


@cache
def family_of(users: UserKind, callers: CallerKind | None = None) -> Family:
    return (
        FAMILIES[users].but(**_ANY_AT_ECHOES | {**_MANNERS[callers]})
        if callers
        else FAMILIES[users]
    )
