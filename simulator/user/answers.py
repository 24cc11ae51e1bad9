"""How a user answers questions about its wishes, and corrects what the system has wrong."""

from collections.abc import Mapping, Sequence

from nextact.dialogue.domain.wishes import DONTCARE, NAME, Wish
from nextact.dialogue.state.acts import EMPTY_HANDED_TYPES, Act, Item
from nextact.dialogue.state.conditions import order_in, wishes_in
from nextact.simulator.user.goals import Goal
from nextact.simulator.user.person import (
    ANOTHER,
    LEAVE,
    NO,
    YES,
    Items,
    Person,
    Speech,
    choose,
    inform,
)
from nextact.simulator.user.wishes import Wishes

# The slots that the system has wrong, with what it takes the wish to be, if it said.
Mistakes = Mapping[str, Wish | None]

_SHRUG = Item("", DONTCARE)


class Answers:
    def __init__(self, goal: Goal, person: Person, wishes: Wishes) -> None:
        self._goal = goal
        self._person = person
        self._temperament = person.temperament
        self._dice = person.dice
        self._wishes = wishes

    def answer_question(self, heard: Act) -> Speech:
        """To a `request` or a `select` about a search slot."""
        goal, temperament, dice = self._goal, self._temperament, self._dice
        slot, wishes = heard.items[0].slot, goal.constraints
        if heard.type == "select":
            options = [item.value for item in heard.items]
            if wishes.get(slot) in options and dice.chance(temperament.select_by_number):
                return choose(options.index(str(wishes[slot])))
        elif goal.preference and goal.preference.slot == slot and slot not in wishes:
            return self._wishes.prefer()
        elif goal.venue and goal.open_requests and dice.chance(temperament.ask_back):
            return (Act("request", (Item(NAME, goal.venue), Item(dice.pick(goal.open_requests)))),)
        elif slot not in wishes:
            draw = dice.random() - temperament.restate_when_asked
            if draw < 0:
                slot = dice.pick(list(wishes))
            elif draw < temperament.shrug_when_asked:
                return inform((_SHRUG, *self._wishes.volunteer()))
        if NAME in wishes and goal.venue is None:
            return inform(self._wishes.say(NAME))
        is_open = wishes.setdefault(slot, DONTCARE) == DONTCARE
        items = self._wishes.say(slot)
        if is_open and dice.chance(temperament.drop_slot_name):
            items = (_SHRUG,)
        return inform(items + self._wishes.volunteer())

    def answer_confirm(self, heard: Act) -> Speech:
        goal, wishes, (slot, value, _) = self._goal, self._wishes, heard.items[0]
        if order := order_in(heard.items[0], goal.domain):
            if order == goal.preference:
                return (YES,)
            return wishes.prefer() if goal.preference else (NO,)
        if objection := self.check_wishes_in(heard):
            return objection
        if self._temperament.corrects_all:
            return (YES,)
        if slot not in goal.constraints and value != DONTCARE:
            return self._person.adding(NO, wishes.say(slot) + wishes.volunteer())
        adds = wishes.wish_is_next and self._dice.chance(self._temperament.add_to_yes)
        return self._person.adding(YES, (wishes.say_next() if adds else ()) + wishes.volunteer())

    def misheard_in(self, echo: Act) -> Items:
        """What it would say to put right the wishes that an echo has wrong."""
        domain, venue = self._goal.domain, self._goal.venue
        stated = [i for i in echo.items if i.slot in domain.slots and not order_in(i, domain)]
        mistakes = self._mistakes_in(stated)
        if NAME not in self._goal.constraints and venue in (None, mistakes.get(NAME)):
            mistakes.pop(NAME, None)
        return self._put_right(mistakes)

    def answer_anything_else(self) -> Speech:
        goal, wishes, temperament = self._goal, self._wishes, self._temperament
        if not wishes.agenda:
            if not goal.open_requests:
                return (NO,) if self._dice.chance(temperament.no_after_reqmore) else LEAVE
            if goal.venue is None:
                if self._dice.chance(temperament.yes_after_reqmore):
                    return (YES,)
                return inform(wishes.say_noun() + wishes.say_all(goal.specific))
            for slot in reversed(goal.open_requests):
                wishes.agenda[f"({slot}?)"] = Act("request", (Item(slot),))
        if wishes.wish_is_next and self._dice.chance(temperament.yes_before_pending):
            return self._person.adding(YES, wishes.say_next())
        return wishes.bring_up_next(volunteers=False)

    def check_wishes_in(self, heard: Act) -> Speech:
        """Its objection to a `confirm`, `nomatch` or `nomore` that has a wish wrong, if any."""
        goal, corrects_all = self._goal, self._temperament.corrects_all
        stated = heard.items if heard.type == "confirm" else heard.items[1:]
        if heard.type == "nomore" or not corrects_all:
            stated = tuple([item for item in stated if item.slot != NAME])
        mistakes = self._mistakes_in(stated)
        # Any row will do in a slot that it does not care about, but a narrower search may hide
        # the best row.
        if mistakes and not (corrects_all or goal.preference):
            mistakes = {slot: own for slot, own in mistakes.items() if slot in goal.specific}
        return self.object_to(heard, mistakes) if mistakes else ()

    def object_to(self, heard: Act, mistakes: Mistakes) -> Speech:
        if not self._temperament.corrects_all:
            return self._object_to_one(heard, *next(iter(mistakes.items())))
        if not (right := self._put_right(mistakes)):
            return ()
        if heard.type in EMPTY_HANDED_TYPES:
            return inform(right)
        return self._person.correction(right, may_be_bare=heard.type == "confirm")

    def _mistakes_in(self, stated: Sequence[Item]) -> dict[str, Wish]:
        wishes, believed = self._goal.constraints, wishes_in(stated)
        return {slot: own for slot, own in believed.items() if own != wishes.get(slot, DONTCARE)}

    def _put_right(self, mistakes: Mistakes) -> Items:
        goal, right = self._goal, list[Item]()
        for slot, believed in mistakes.items():
            if slot == NAME and NAME not in goal.specific:
                right += [Item(NAME, goal.venue)] if goal.venue else self._wishes.say_some()
            else:
                right += self._wishes.say_in_place_of(slot, believed)
        return tuple(right)

    def _object_to_one(self, heard: Act, slot: str, believed: Wish | None) -> Speech:
        goal, wishes, dice = self._goal, self._wishes, self._dice
        goal.forget_answers()
        if goal.patience_lost and dice.chance((goal.patience_lost / goal.patience) ** 2):
            goal.gave_up = True
            return LEAVE
        if heard.type not in EMPTY_HANDED_TYPES and dice.chance(self._temperament.check_instead):
            stated = {item.slot for item in heard.items} - {slot}
            if unsure := [each for each in goal.specific if each not in stated]:
                return (Act("confirm", wishes.say(dice.pick(unsure))),)
        if slot == NAME and goal.rejected:
            return ANOTHER
        wrong = next((item for item in heard.items if item.slot == slot), None)
        unsaid = dict(wishes.agenda)
        right = (
            (Item(NAME, goal.venue),) if slot == NAME else wishes.say_in_place_of(slot, believed)
        )
        *first, last = self._person.correction(right, wrong)
        if last.type == "deny":
            # As in the benchmark, a wish that came up only in a denial is said again later.
            wishes.agenda = unsaid
            return (last,)
        return *first, Act(last.type, last.items + wishes.volunteer())
