"""A user's search for the row to book. It knows of a row only what the system has said."""

from collections.abc import Iterable, Sequence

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


class Seeker:
    def __init__(self, goal: BookingGoal, habits: Habits) -> None:
        self._goal = goal
        self._habits = habits
        self._unsaid = list(goal.constraints)
        # The row last spoken of, and the wishes that it is known or assumed to meet.
        self._at_hand: str | None = None
        self._met: set[str] = set()
        self._said_again: set[str] = set()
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
        named = [Item(NAME, goal.venue)] if self._at_hand != goal.venue else []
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
        is_new, self._at_hand = is_twin or name != self._at_hand, name
        if self.is_committed:
            if name == goal.venue and not is_twin:
                self._note_answers(heard)
            return ()
        if is_new:
            self._met, self._said_again = set(), set()
        if is_twin or name != goal.venue:
            goal.forget_answers()
        if row is not None:
            goal.shown[name] = row
        if faults := self._faults_in(heard):
            return self._habits.correction(self._say(faults))
        if goal.venue is None:
            unknown = [slot for slot in goal.constraints if slot not in self._met]
            self._met.update(slot for slot in unknown if self._overlooks(slot))
            if unknown := [slot for slot in unknown if slot not in self._met]:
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
        name = self._at_hand if self._at_hand in names else names[0]
        if name != self._at_hand:
            self._at_hand, self._met = name, set()
        self._met.update(item.slot for item in stated if item.value != DONTCARE)
        return (inform([Item(NAME, name)]),)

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
        if self._said_again.issuperset(slots) or (is_late and not self._unsaid):
            return (Act("request", tuple(map(Item, slots))),)
        said = self._habits.some_of([slot for slot in slots if slot not in self._said_again])
        self._said_again.update(slot for slot in said if slot not in self._unsaid)
        return (inform(self._say(said)),)

    def _overlooks(self, slot: str) -> bool:
        return slot not in self._unsaid and self._habits.chance(OVERLOOK_SILENCE)

    def _faults_in(self, heard: Act) -> list[str]:
        faults = []
        for slot, wish in self._goal.constraints.items():
            if values := [value for name, value, _ in heard.items if name == slot and value]:
                own = self._goal.domain.slots[slot]
                if wish_test(own, wish)(cell_of(own, values)):
                    self._met.add(slot)
                else:
                    faults.append(slot)
        return faults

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
        self._met = set()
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
