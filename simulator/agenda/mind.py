"""A simulated user's judgement: patience, corrections and changes of goal."""

from collections.abc import Sequence
from random import Random
from typing import TypeVar

from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.state.acts import EMPTY_HANDED_TYPES, NAMING_TYPES, Act, Item
from nextact.simulator.agenda.agenda import BYE
from nextact.simulator.agenda.goals import Goal
from nextact.simulator.agenda.temperament import Temperament

T = TypeVar("T")

REQALTS = Act("reqalts")


class Mind:
    def __init__(self, goal: Goal, temperament: Temperament, random: Random) -> None:
        self.goal = goal
        self.temperament = temperament
        self._random = random
        self._patience = goal.patience
        self._values_tried = {(slot, value) for slot, value in goal.constraints.items()}

    def chance(self, probability: float) -> bool:
        return self._random.random() < probability

    def either(self, first: float, second: float) -> tuple[bool, bool]:
        """Two outcomes of one draw, which exclude each other."""
        draw = self._random.random()
        return draw < first, first <= draw < first + second

    def pick(self, choices: Sequence[T]) -> T:
        return self._random.choice(choices)

    def lose_patience(self) -> bool:
        """Whether that was the last of it."""
        self._patience -= 1
        return self._patience <= 0

    def unstated_constraints(self, heard: Act) -> list[Item]:
        return [
            Item(slot, value)
            for slot, value in self.goal.constraints.items()
            if value != DONTCARE and (slot, value, "=") not in heard.items
        ]

    def gives_details(self, heard: Act) -> bool:
        """Whether the act carries a slot, such as a phone number, that users never search by."""
        slots = self.goal.domain.slots
        return any(slots[item.slot].vocabulary is None for item in heard.items)

    def object_to(self, heard: Act) -> Act | None:
        """The reply to the act's first conflict with the goal, if it has one."""
        conflict = self._first_conflict(heard)
        if conflict is None:
            return None
        wrong, right = conflict
        self.goal.forget_answers()
        if self.chance((1 - self._patience / self.goal.patience) ** 2):
            return BYE
        unstated = [] if heard.type in EMPTY_HANDED_TYPES else self.unstated_constraints(heard)
        if unstated and self.chance(self.temperament.overlook_conflict):
            return Act("confirm", (self.pick(unstated),))
        if wrong.slot == NAME and self.goal.rejected:
            return REQALTS
        negates, denies = self.either(
            self.temperament.correct_by_negate, self.temperament.correct_by_deny
        )
        if denies:
            return Act("deny", (wrong, right))
        return Act("negate" if negates else "inform", (right,))

    def _first_conflict(self, heard: Act) -> tuple[Item, Item] | None:
        goal = self.goal
        for item in heard.items:
            if item.slot != NAME:
                wanted = goal.constraints.get(item.slot, DONTCARE)
                # A list cell is stated as several items, and one right value is enough.
                if wanted != DONTCARE and (item.slot, wanted, "=") not in heard.items:
                    return item, Item(item.slot, wanted)
            elif heard.type in NAMING_TYPES:
                about_another = goal.venue not in (None, item.value) and self.gives_details(heard)
                if item.value in goal.rejected or about_another:
                    return item, Item(NAME, goal.venue)
        return None

    def change_goal(self, heard: Act) -> Item:
        """Change one constraint, with no regard to what the catalogue has, and return it."""
        goal = self.goal
        stated = [
            slot
            for slot, value, _ in heard.items
            if slot in goal.domain.search_slots and value != DONTCARE
        ]
        slot = self.pick(stated or list(goal.constraints))
        goal.rejected.clear()
        goal.settled_on = None
        value = DONTCARE
        if slot in goal.constraints and not self.chance(self.temperament.relax):
            values = goal.domain.slots[slot].values
            value = self.pick([v for v in values if (slot, v) not in self._values_tried] or [value])
        goal.constraints[slot] = value
        self._values_tried.add((slot, value))
        return Item(slot, value)
