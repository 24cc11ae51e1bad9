"""A user's search for the row to book. It knows of a row only what the system has said."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from nextact.dialogue.domain.rows import Row, each_row
from nextact.dialogue.domain.wishes import DONTCARE, NAME, Wish
from nextact.dialogue.state.acts import Act, Item
from nextact.dialogue.state.conditions import followed_by, wishes_in
from nextact.simulator.agenda.bookings.goals import BookingGoal, wishes_met_by
from nextact.simulator.agenda.bookings.habits import (
    OVERLOOK_SILENCE,
    YES,
    Habits,
    Speech,
    inform,
)
from nextact.simulator.agenda.cells import cell_of, wish_test


@dataclass(slots=True)
class _Impression:
    """What the user has gathered of the row last spoken of."""

    name: str | None
    cells: dict[str, list[str]] = field(default_factory=dict)
    # Of the wishes that the system was silent about: those taken for met, and those said again.
    assumed: set[str] = field(default_factory=set)
    said_again: set[str] = field(default_factory=set)


class Seeker:
    def __init__(self, goal: BookingGoal, habits: Habits) -> None:
        self._goal = goal
        self._habits = habits
        self._unsaid = list(goal.constraints)
        self._at_hand = _Impression(None)
        # Once a row is booked, no other is of interest.
        self.is_committed = False

    @property
    def has_row(self) -> bool:
        """Or needs none."""
        goal = self._goal
        return self.is_committed or not goal.domain.has_catalogue or goal.venue is not None

    @property
    def has_questions(self) -> bool:
        return self._goal.venue is not None and None in self._goal.requests.values()

    def follow_links(self) -> None:
        """It may want the hotel's area, and then wants what some row there has."""
        goal, random = self._goal, self._habits.random
        domain = goal.domain
        for slot in [slot for slot in goal.follows if slot in goal.constraints][:1]:
            value = self._habits.lookup(goal.follows[slot])
            if value and domain.slots[slot].means == "=" and value in domain.slots[slot].values:
                rows = list(each_row(domain.catalogue.having(slot, value)))
                if rows:
                    wishes = wishes_met_by(domain, random.choice(rows), self._unsaid, random)
                    goal.constraints = wishes | {slot: value}
                    self._unsaid = list(goal.constraints)

    def wishes(self) -> list[Item]:
        """Some that it has not said yet, or else some again."""
        slots = list(self._goal.constraints)
        waiting = self._unsaid or self._habits.random.sample(slots, len(slots))
        return self._say(self._habits.some_of(waiting))

    def question(self) -> Speech:
        goal = self._goal
        if not (asked := goal.venue and self._habits.some_of(goal.open_requests)):
            return ()
        named = [Item(NAME, goal.venue)] if self._at_hand.name != goal.venue else []
        return (Act("request", (*named, *map(Item, asked))),)

    def answer(self, slot: str) -> Speech:
        goal = self._goal
        if NAME in goal.constraints and not self.has_row:
            return (inform(self._say([NAME])),)
        more = self._habits.some_of([each for each in self._unsaid if each != slot], at_least=0)
        return (inform(self._say([slot, *more])),)

    def check(self, confirmation: Act) -> Speech:
        right = self._corrections(confirmation.items)
        return self._habits.correction(right, may_be_bare=True) if right else (YES,)

    def weigh_row(self, heard: Act, row: Row | None) -> Speech:
        """An offer, an answer, or the name in a review. It says nothing if the row will do."""
        goal, name = self._goal, heard.items[0].value or ""
        is_twin = row is not None and goal.shown.get(name, row) != row
        if is_twin or name != self._at_hand.name:
            self._at_hand = _Impression(name)
        if self.is_committed:
            if name == goal.venue and not is_twin:
                self._note_answers(heard)
            return ()
        if is_twin or name != goal.venue:
            goal.forget_answers()
        if row is not None:
            goal.shown[name] = row
        if faults := self._faults_in(heard):
            goal.forget_answers()
            return self._habits.correction(self._say(faults))
        if goal.venue is None:
            cells, assumed = self._at_hand.cells, self._at_hand.assumed
            unknown = [slot for slot in goal.constraints if slot not in cells]
            assumed.update([slot for slot in unknown if self._overlooks(slot)])
            if unknown := [slot for slot in unknown if slot not in assumed]:
                return self._make_sure(unknown, heard.type == "review")
            if goal.second_choice is not None:
                return self._fall_back()
            self._unsaid = []
        self._note_answers(heard)
        return ()

    def take_no_match(self, heard: Act) -> Speech:
        goal, stated = self._goal, heard.items[1:]
        if right := self._corrections(stated):
            return (inform(right),)
        return self._fall_back() if goal.second_choice is not None else ()

    def take_no_more(self, heard: Act) -> Speech:
        """It never asks for another row, so it was misheard, and names one that it was given."""
        goal = self._goal
        stated = [item for item in heard.items if item.slot != NAME]
        if right := self._corrections(stated):
            return (inform(right),)
        names = [item.value for item in heard.items[1:] if item.slot == NAME]
        if NAME in goal.constraints or self.is_committed or not names:
            return ()
        if self._at_hand.name not in names:
            self._at_hand = _Impression(names[0])
        self._at_hand.assumed.update(item.slot for item in stated if item.value != DONTCARE)
        return (inform([Item(NAME, self._at_hand.name)]),)

    def choose_from(self, heard: Act) -> Speech:
        if self._unsaid or NAME in self._goal.constraints:
            return (inform(self.wishes()),)
        names = [item.value for item in heard.items]
        if self._goal.venue in names:
            option = names.index(self._goal.venue)
        else:
            option = self._habits.random.randrange(len(names))
        return (Act("choose", (Item("option", str(option + 1)),)),)

    def _make_sure(self, slots: list[str], is_late: bool) -> Speech:
        """The system was silent about these wishes. It says them again, and then it asks."""
        if self._at_hand.said_again.issuperset(slots) or (is_late and not self._unsaid):
            return (Act("request", tuple(map(Item, slots))),)
        said = self._habits.some_of(
            [slot for slot in slots if slot not in self._at_hand.said_again]
        )
        self._at_hand.said_again.update(slot for slot in said if slot not in self._unsaid)
        return (inform(self._say(said)),)

    def _overlooks(self, slot: str) -> bool:
        return slot not in self._unsaid and self._habits.chance(OVERLOOK_SILENCE)

    def _faults_in(self, heard: Act) -> list[str]:
        """In all that it has heard of the row."""
        cells, slots = self._at_hand.cells, self._goal.domain.slots
        for slot, items in groupby(heard.items, lambda item: item.slot):
            cells[slot] = [item.value for item in items if item.value]
        return [
            slot
            for slot, wish in self._goal.constraints.items()
            if slot in cells and not wish_test(slots[slot], wish)(cell_of(slots[slot], cells[slot]))
        ]

    def _note_answers(self, heard: Act) -> None:
        requests = self._goal.requests
        for slot, value, _ in heard.items:
            if slot in requests and value != DONTCARE:
                requests[slot] = value

    def _fall_back(self) -> Speech:
        goal = self._goal
        assert goal.second_choice is not None
        first, goal.constraints, goal.second_choice = goal.constraints, goal.second_choice, None
        changed = [s for s in first | goal.constraints if first.get(s) != goal.constraints.get(s)]
        self._at_hand.assumed.clear()
        items = [item for slot in changed for item in self._in_place_of(slot, first.get(slot))]
        return (inform(items),) if items else ()

    def _corrections(self, stated: Sequence[Item]) -> list[Item]:
        wanted, right = self._goal.constraints, []
        for slot, believed in wishes_in(stated).items():
            if slot == NAME and NAME not in wanted:
                right += [Item(NAME, self._goal.venue)] if self._goal.venue else self.wishes()
            elif believed != wanted.get(slot, DONTCARE):
                right += self._in_place_of(slot, believed)
        return right

    def _in_place_of(self, slot: str, believed: Wish | None) -> list[Item]:
        """Where a part of the old wish would stay: "any price, so long as it is under 20"."""
        wanted, items = self._goal.constraints.get(slot, DONTCARE), self._say([slot])
        return items if followed_by(believed, wanted) == wanted else [Item(slot, DONTCARE), *items]

    def _say(self, slots: Iterable[str]) -> list[Item]:
        goal, items = self._goal, list[Item]()
        for slot in slots:
            own = goal.items(slot) if slot in goal.constraints else (Item(slot, DONTCARE),)
            if slot in self._unsaid:
                self._unsaid.remove(slot)
                if len(own) == 1:
                    own = (self._habits.as_said(own[0], goal.domain.slots[slot].suggest),)
            items += own
        return items
