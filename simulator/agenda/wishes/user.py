"""A varied user, pursuing one subtask."""

from collections.abc import Sequence
from random import Random

from nextact.dialogue.domain.rows import Row
from nextact.dialogue.domain.wishes import NAME, Order
from nextact.dialogue.state.acts import Act, Item
from nextact.dialogue.state.conditions import order_in, order_item
from nextact.simulator.agenda.cells import cell_reader
from nextact.simulator.agenda.goals import Goal
from nextact.simulator.agenda.mind import REQALTS
from nextact.simulator.agenda.temperament import Temperament
from nextact.simulator.agenda.user import AgendaUser
from nextact.simulator.agenda.wishes.informs import WishfulListener
from nextact.simulator.agenda.wishes.mind import WishfulMind

# That "Thai or Greek?" is answered with "the first".
_BY_NUMBER_CHANCE = 0.3


class WishfulUser(AgendaUser):
    _mind_type = WishfulMind
    _listener_type = WishfulListener
    _informs: WishfulListener

    def __init__(self, goal: Goal, temperament: Temperament, random: Random) -> None:
        super().__init__(goal, temperament, random)
        self._random = random
        # A value that the user will first say as a reference, and that reference.
        self._references: dict[Item, Item] = {}
        if goal.preference:
            self._agenda.slip_in(_prefer(goal.preference), random.random())
        if goal.wants_list:
            self._agenda.slip_in(Act("reqlist"), 0)

    def reply(self, heard: Act, rows: Sequence[Row] = ()) -> Act:
        goal = self.goal
        for row in rows if heard.type != "list" else ():
            if row[NAME] == goal.venue and goal.shown.get(row[NAME], row) != row:
                # Another row of the same name.
                goal.forget_answers()
            goal.shown[row[NAME]] = row
        said = super().reply(heard)
        if said == REQALTS:
            goal.refused += rows
        return said

    def follow(self, finished: Sequence[Goal]) -> None:
        """It may want "the same area as the hotel"."""
        shared = [found for other in finished for found in self._values_shared_with(other)]
        if self.goal.refers and shared:
            slot, value, other = self._mind.pick(shared)
            said = self._mind.adopt(slot, value)
            self._references[Item(slot, value)] = Item(slot, f"@{other}.{slot}")
            self._agenda.discard_about(said)
            self._agenda.slip_in(Act("inform", said), self._random.uniform(0.5, 0.99))

    def _values_shared_with(self, other: Goal) -> list[tuple[str, str, str]]:
        row, shared = other.shown.get(other.venue or ""), []
        for name in self.goal.domain.search_slots if row else ():
            slot = self.goal.domain.slots[name]
            if row and name in other.domain.search_slots and not slot.is_ordered:
                values = cell_reader(other.domain, name)(row[name]).values
                if len(values) == 1 and values[0] in slot.values:
                    shared.append((name, values[0], other.domain.name))
        return shared

    def _react(self, heard: Act) -> Act | None:
        goal, kind = self.goal, heard.type
        if kind == "list":
            return self._informs.choose_from(heard)
        if kind == "confirm" and (order := order_in(heard.items[0], goal.domain)):
            if order == goal.preference:
                return Act("affirm")
            return _prefer(goal.preference) if goal.preference else Act("negate")
        if kind == "select":
            slot = heard.items[0].slot
            options = [item.value for item in heard.items]
            if goal.constraints.get(slot) in options and self._mind.chance(_BY_NUMBER_CHANCE):
                option = options.index(str(goal.constraints[slot])) + 1
                return Act("choose", (Item("option", str(option)),))
        return super()._react(heard)

    def _answer_request(self, slot: str) -> Act:
        goal = self.goal
        if goal.preference and goal.preference.slot == slot and slot not in goal.constraints:
            return _prefer(goal.preference)
        return super()._answer_request(slot)

    def _speak(self, act: Act, heard: Act) -> Act:
        if act.type == "prefer":
            self._agenda.drop("prefer")
            self.goal.forget_answers()
        elif act.type == "reqalts":
            self._agenda.discard_about(act.items)
        act = super()._speak(act, heard)
        if self._references and act.type != "deny":
            return Act(act.type, tuple(self._references.pop(item, item) for item in act.items))
        return act


def _prefer(order: Order) -> Act:
    return Act("prefer", (order_item(order),))
