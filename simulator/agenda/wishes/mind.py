"""A varied user's judgement of what the system says about conditions, and its changes of goal."""

from collections.abc import Sequence

from nextact.dialogue.domain.rows import each_row
from nextact.dialogue.domain.wishes import DONTCARE, Wish
from nextact.dialogue.state.acts import NAMING_TYPES, Act, Item
from nextact.dialogue.state.conditions import followed_by, order_item, wishes_in
from nextact.dialogue.state.relaxing import relaxation_of
from nextact.simulator.agenda.cells import Cell, cell_of, wish_test
from nextact.simulator.agenda.mind import Mind, Saying
from nextact.simulator.agenda.wishes.drawing import wish_like, wish_of_row


class WishfulMind(Mind):
    """It knows of a row only what the system has said."""

    def stated_cell(self, slot: str, heard: Act) -> Cell:
        values = [item.value for item in heard.items if item.slot == slot and item.value]
        return cell_of(self.goal.domain.slots[slot], values)

    def unstated_constraints(self, heard: Act) -> list[Saying]:
        stated = {item.slot for item in heard.items}
        return [self.goal.items(slot) for slot in self.goal.specific if slot not in stated]

    def unstated_preference(self, heard: Act) -> list[Saying]:
        order = self.goal.preference
        if order is None or any(item.slot == order.slot for item in heard.items):
            return []
        return [(order_item(order),)]

    def finds_fault_with(self, heard: Act) -> bool:
        return self._first_conflict(heard) is not None

    def _put_right(self, slot: str, heard: Act) -> Saying:
        goal = self.goal
        wanted = goal.constraints.get(slot, DONTCARE)
        if heard.type in NAMING_TYPES:
            meets = wish_test(goal.domain.slots[slot], wanted)
            return () if meets(self.stated_cell(slot, heard)) else goal.items(slot)
        believed = wishes_in(heard.items).get(slot, DONTCARE)
        if believed == wanted:
            return ()
        if wanted == DONTCARE:
            # A narrower search may hide the best row. Otherwise any row will do.
            return (Item(slot, DONTCARE),) if goal.preference else ()
        return self._in_place_of(slot, believed)

    def _in_place_of(self, slot: str, believed: Wish | None) -> Saying:
        """Where a part of the old wish would stay: "any price, so long as it is under 20"."""
        wanted, items = self.goal.constraints[slot], self.goal.items(slot)
        return items if followed_by(believed, wanted) == wanted else (Item(slot, DONTCARE), *items)

    def _correction(self, wrong: Item, right: Saying) -> Act:
        act = super()._correction(wrong, right)
        # `deny` says "not this value but that", and has no room for more.
        if act.type == "deny" and (len(right) > 1 or wrong.value == right[0].value):
            return Act("negate", right)
        return act

    def adopt(self, slot: str, wish: Wish) -> Saying:
        old = self.goal.constraints.get(slot)
        super().adopt(slot, wish)
        if self.goal.preference:
            self.goal.forget_answers()
        return self._in_place_of(slot, old)

    def _slot_to_change(self, slots: Sequence[str], heard: Act) -> str:
        """What is required is given up only if the system says that it must be."""
        domain, slot = self.goal.domain, self.pick(list(dict.fromkeys(slots)))
        if heard.type == "nomatch" and domain.slots[slot].required:
            return self.pick(relaxation_of(domain, heard.items).slots or [slot])
        return slot

    def _another_wish(self, slot: str) -> Wish:
        domain = self.goal.domain
        if domain.slots[slot].required:
            return self._another_that_exists(slot)
        wish = super()._another_wish(slot)
        if wish == DONTCARE or not isinstance(wish, str):
            return wish
        return wish_like(domain, slot, wish, self._random)

    def _another_that_exists(self, slot: str) -> Wish:
        """It cannot be dropped, and a caller who tried stations at random would never travel."""
        domain, wishes = self.goal.domain, self.goal.constraints
        catalogue = domain.catalogue
        others = {s: w for s, w in wishes.items() if s != slot and domain.slots[s].required}
        rows = catalogue.closest(others)
        rows = rows & ~catalogue.having(slot, wishes.get(slot, DONTCARE)) or rows
        return wish_of_row(domain, slot, self.pick(list(each_row(rows))), self._random)
