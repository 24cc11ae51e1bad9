"""A simulated user's judgement: patience, corrections and changes of goal."""

from collections.abc import Sequence
from random import Random
from typing import TypeVar

from nextact.dialogue.domain.wishes import DONTCARE, NAME, Wish
from nextact.dialogue.state.acts import EMPTY_HANDED_TYPES, NAMING_TYPES, Act, Item
from nextact.simulator.agenda.agenda import BYE
from nextact.simulator.agenda.goals import Goal
from nextact.simulator.agenda.temperament import Temperament

T = TypeVar("T")

# One wish, as the items that say it.
Saying = tuple[Item, ...]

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

    def unstated_constraints(self, heard: Act) -> list[Saying]:
        return [
            self.goal.items(slot)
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
            return Act("confirm", self.pick(unstated))
        if wrong.slot == NAME and self.goal.rejected:
            return REQALTS
        return self._correction(wrong, right)

    def _correction(self, wrong: Item, right: Saying) -> Act:
        negates, denies = self.either(
            self.temperament.correct_by_negate, self.temperament.correct_by_deny
        )
        if denies:
            return Act("deny", (wrong, *right))
        return Act("negate" if negates else "inform", right)

    def _first_conflict(self, heard: Act) -> tuple[Item, Saying] | None:
        goal = self.goal
        for item in heard.items:
            if item.slot != NAME:
                if right := self._put_right(item.slot, heard):
                    return item, right
            elif heard.type in NAMING_TYPES:
                about_another = goal.venue not in (None, item.value) and self.gives_details(heard)
                if item.value in goal.rejected or about_another:
                    return item, (Item(NAME, goal.venue),)
        return None

    def _put_right(self, slot: str, heard: Act) -> Saying:
        """Nothing, if what the act says of this slot will do."""
        wanted = self.goal.constraints.get(slot, DONTCARE)
        # A list cell is stated as several items, and one right value is enough.
        if wanted == DONTCARE or (slot, wanted, "=") in heard.items:
            return ()
        return self.goal.items(slot)

    def change_goal(self, heard: Act) -> Saying:
        """Change one constraint, with no regard to what the catalogue has, and return it."""
        goal = self.goal
        stated = [
            slot
            for slot, value, _ in heard.items
            if slot in goal.domain.search_slots and value != DONTCARE
        ]
        slot = self._slot_to_change(stated or list(goal.constraints), heard)
        return self.adopt(slot, self._another_wish(slot))

    def adopt(self, slot: str, wish: Wish) -> Saying:
        goal = self.goal
        goal.rejected.clear()
        goal.settled_on = None
        goal.constraints[slot] = wish
        self._values_tried.add((slot, wish))
        return goal.items(slot)

    def _slot_to_change(self, slots: Sequence[str], heard: Act) -> str:
        return self.pick(slots)

    def _another_wish(self, slot: str) -> Wish:
        if slot not in self.goal.constraints or self.chance(self.temperament.relax):
            return DONTCARE
        values = self.goal.domain.slots[slot].values
        return self.pick([v for v in values if (slot, v) not in self._values_tried] or [DONTCARE])
