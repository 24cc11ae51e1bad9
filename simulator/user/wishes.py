"""A user's wishes in one subtask: which are unsaid, how it says them, and how they change."""

from nextact.dialogue.domain.rows import each_row
from nextact.dialogue.domain.wishes import DONTCARE, Wish
from nextact.dialogue.state.acts import Act, Item
from nextact.dialogue.state.conditions import followed_by, items_for, order_item
from nextact.dialogue.state.relaxing import relaxation_of
from nextact.simulator.user.drawing_wishes import wish_like, wish_of_row, wishes_met_by
from nextact.simulator.user.goals import Goal
from nextact.simulator.user.person import Items, Person, Speech, inform

# Topics on the agenda that are no slot.
PREFERENCE, LIST = "(preference)", "(list)"


class Wishes:
    """`agenda` holds what the user has yet to bring up, the next topic first.

    A slot stands for the wish about it, and maps to None. Other topics map to the act to say:
    `{"food": None, PREFERENCE: prefer(price="lowest"), "area": None}`.
    """

    def __init__(self, goal: Goal, person: Person) -> None:
        self._goal = goal
        self._person = person
        self._dice = person.dice
        self._abandoned: list[tuple[str, Wish]] = []
        self.agenda: dict[str, Act | None] = dict.fromkeys(goal.constraints)
        self._noun_slot = goal.domain.noun_slot
        if goal.preference:
            self._slip_in(PREFERENCE, Act("prefer", (order_item(goal.preference),)))
        if goal.wants_list:
            self.agenda[LIST] = Act("reqlist")
        if not person.temperament.several_acts:
            # It may open with a bare hello, and has then yet to say what it is looking for.
            self.agenda = {self._noun_slot: None} | self.agenda

    @property
    def wish_is_next(self) -> bool:
        for act in self.agenda.values():
            return act is None
        return False

    def say(self, slot: str) -> Items:
        """The items that state the wish, which then leaves the agenda."""
        if slot == self._noun_slot:
            return self.say_noun()
        goal, items = self._goal, self._items(slot)
        if slot in self.agenda:
            del self.agenda[slot]
            if self._person.temperament.refer and len(items) == 1:
                link = goal.follows.get(slot)
                links = (link,) if link else goal.domain.slots[slot].suggest
                return (self._person.as_reference(items[0], links),)
        return items

    def say_noun(self) -> Items:
        """It names the subtask, as in `inform(type="restaurant")`."""
        self.agenda.pop(self._noun_slot, None)
        return (Item(self._noun_slot, self._goal.domain.noun),)

    def say_all(self, slots: list[str]) -> Items:
        return sum(map(self.say, slots), ())

    def say_in_place_of(self, slot: str, old: Wish | None) -> Items:
        """Where a part of the old wish would stay: "any price, so long as it is under 20"."""
        wanted, items = self._goal.constraints.get(slot, DONTCARE), self.say(slot)
        return items if followed_by(old, wanted) == wanted else (Item(slot, DONTCARE), *items)

    def say_next(self) -> Items:
        """The wish that is next on the agenda."""
        return self.say(next(iter(self.agenda)))

    def volunteer(self) -> Items:
        """By chance, the next few wishes on the agenda."""
        items: Items = ()
        chance = self._person.temperament.volunteer
        while self.agenda and self.wish_is_next and self._dice.random() < chance:
            items += self.say_next()
        return items

    def say_some(self) -> Items:
        """Some that it has not said yet, or else some again."""
        if self.wish_is_next:
            return self.say_next() + self.volunteer()
        slots = self._goal.specific
        self._dice.shuffle(slots)
        return self.say_all(self._person.some_of(slots))

    def bring_up_next(self, volunteers: bool = True) -> Speech:
        """The first topic on the agenda, which must have one."""
        topic = next(iter(self.agenda))
        if topic == PREFERENCE:
            return self.prefer()
        if act := self.agenda[topic]:
            del self.agenda[topic]
            return (act,)
        return inform(self.say(topic) + self.volunteer() if volunteers else self.say(topic))

    def prefer(self) -> Speech:
        """Stating the preference puts any row that it has accepted in doubt."""
        assert self._goal.preference
        self.agenda.pop(PREFERENCE, None)
        self._goal.forget_answers()
        return (Act("prefer", (order_item(self._goal.preference),)),)

    def turn_into_questions(self) -> None:
        """From now on it asks "is it thai?" about the wishes that it has not said."""
        for slot in self._goal.specific:
            if slot in self.agenda:
                self.agenda[slot] = Act("confirm", self._items(slot))
        if self._noun_slot in self.agenda:
            noun = Item(self._noun_slot, self._goal.domain.noun)
            self.agenda[self._noun_slot] = Act("confirm", (noun,))

    def follow_link(self) -> None:
        """As the subtask opens, it may take one value over from an earlier subtask."""
        goal, domain = self._goal, self._goal.domain
        for slot, link in goal.follows.items():
            own = domain.slots.get(slot)
            value = self._person.lookup(link) if own and own.means == "=" else None
            if own is None or value is None or value not in own.values:
                continue
            if self._person.temperament.keeps_its_wishes:
                # It gives no wish up, so some row must meet them all.
                if not (rows := list(each_row(domain.catalogue.having(slot, value)))):
                    continue
                row = self._dice.pick(rows)
                goal.constraints = wishes_met_by(domain, row, [*goal.constraints], self._dice)
                self.agenda = dict.fromkeys(goal.constraints)
            goal.constraints[slot] = value
            goal.first_constraints = dict(goal.constraints)
            if slot not in self.agenda:
                self._slip_in(slot, None)
            return

    def fall_back(self) -> Items:
        """Turn to the second choice, and say how it differs from the first."""
        goal = self._goal
        assert goal.second_choice is not None
        first, second = goal.constraints, goal.second_choice
        goal.constraints, goal.second_choice = second, None
        items: Items = ()
        for slot in first | second:
            if first.get(slot, DONTCARE) != second.get(slot, DONTCARE):
                items += self.say_in_place_of(slot, first.get(slot))
        return items

    def change(self, heard: Act) -> Items:
        """Change one wish, if possible one that the act states, and say the new one."""
        goal, domain = self._goal, self._goal.domain
        stated = {
            s: None for s, value, _ in heard.items if s in domain.search_slots and value != DONTCARE
        }
        slot = self._dice.pick([*(stated or goal.constraints)])
        if heard.type == "nomatch" and domain.slots[slot].required:
            # What is required is given up only if the system says that it must be.
            slot = self._dice.pick(relaxation_of(domain, heard.items).slots or [slot])
        return self.adopt(slot, self._another_wish(slot))

    def adopt(self, slot: str, wish: Wish) -> Items:
        goal = self._goal
        old = goal.constraints.get(slot, DONTCARE)
        self._abandoned.append((slot, old))
        goal.constraints[slot] = wish
        goal.rejected.clear()
        goal.settled_on = None
        if goal.preference:
            goal.forget_answers()
        return self.say_in_place_of(slot, old)

    def _another_wish(self, slot: str) -> Wish:
        """It pays no regard to what the catalogue has, unless the slot is required."""
        domain, wishes, dice = self._goal.domain, self._goal.constraints, self._dice
        if domain.slots[slot].required:
            # A caller who tried stations at random would never travel.
            others = {s: w for s, w in wishes.items() if s != slot and domain.slots[s].required}
            rows = domain.catalogue.closest(others)
            rows = rows & ~domain.catalogue.having(slot, wishes.get(slot, DONTCARE)) or rows
            return wish_of_row(domain, slot, dice.pick(list(each_row(rows))), dice)
        if slot not in wishes or dice.chance(self._person.temperament.relax):
            return DONTCARE
        tried = {wishes[slot], *(wish for own, wish in self._abandoned if own == slot)}
        if not (untried := [value for value in domain.slots[slot].values if value not in tried]):
            return DONTCARE
        value = dice.pick(untried)
        return wish_like(domain, slot, value, dice) if self._goal.has_conditions else value

    def _items(self, slot: str) -> Items:
        wish = self._goal.constraints.get(slot, DONTCARE)
        if isinstance(wish, str):
            return (Item(slot, wish),)
        first, *others = items_for(slot, wish)
        # A bound that the slot `means` anyway goes without saying.
        is_bare = not others and first.op == self._goal.domain.slots[slot].means
        return (Item(slot, first.value),) if is_bare else (first, *others)

    def _slip_in(self, topic: str, act: Act | None) -> None:
        topics = list(self.agenda.items())
        topics.insert(self._dice.randint(0, len(topics)), (topic, act))
        self.agenda = dict(topics)
