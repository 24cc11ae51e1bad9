"""How a user weighs rows, lists and the news that there are none, and asks about its row.

It knows of a row only what the system's acts have said.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.rows import Row
from nextact.dialogue.domain.slots import split_cell
from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.state.acts import Act, Item
from nextact.dialogue.state.conditions import wishes_in
from nextact.dialogue.state.relaxing import exactly, relaxation_of
from nextact.simulator.cells import cell_of, meets, rank
from nextact.simulator.diary import moment_of, rows_meeting
from nextact.simulator.user.answers import Answers
from nextact.simulator.user.goals import Goal
from nextact.simulator.user.person import ANOTHER, NO, YES, Person, Speech, choose, inform
from nextact.simulator.user.wishes import LIST, PREFERENCE, Wishes

_UNHEARD = float("inf")
_TAKES_THE_NEAREST = 0.6
_THANKS, _ACK = (Act("thankyou"),), (Act("ack"),)


class Offers:
    """Each reaction is empty if the user has nothing to say to the act, and goes on by itself."""

    def __init__(self, goal: Goal, person: Person, wishes: Wishes, answers: Answers) -> None:
        self._goal = goal
        self._person = person
        self._temperament = person.temperament
        self._dice = person.dice
        self._wishes = wishes
        self._answers = answers
        # Once a row is booked, no other is of interest.
        self.is_committed = False
        # Only the first good offer may be turned down on a whim.
        self.has_weighed_an_offer = False
        # The row last spoken of, and the values that the user remembers of it.
        self._name: str | None = None
        self._cells: dict[str, tuple[str, ...]] = {}
        # Of the wishes that the system was silent about: those taken for met, and those said again.
        self._assumed: tuple[str, ...] = ()
        self._said_again: tuple[str, ...] = ()
        # The place and the name of the option that it took from a list, until it gets that row.
        self._choice: tuple[int, str] | None = None
        # How good each row that was said to fit is under the preference. Lower is better.
        self._ranks: dict[str, float] = {}
        # The wishes for which those two hold.
        self._wishes_then = goal.first_constraints
        # The names of the rows that went to other callers while it talked.
        self._lost: tuple[str | None, ...] = ()

    def weigh_row(self, heard: Act, row: Row | None) -> Speech:
        """An offer, an answer, or the name in a review."""
        goal, temperament, name = self._goal, self._temperament, heard.items[0].value or ""
        is_namesake = row is not None and goal.shown.get(name, row) != row
        if row is not None and goal.domain.is_live and heard.type != "answer":
            heard = _described(goal.domain, heard, row)
        is_same_row = name == self._name and not is_namesake
        self._remember(heard, afresh=not (is_same_row and temperament.makes_sure))
        if self.is_committed:
            if name == goal.venue and not is_namesake:
                self._note_answers(name, heard.items)
            return ()
        if row is not None and temperament.knows_rows:
            goal.shown[name] = row
        faults = self._faults()
        if is_namesake and name == goal.venue:
            goal.forget_answers()
        if not temperament.keeps_its_row and (other := self._insist_on_another(heard, faults)):
            return other
        if faults or name != goal.venue:
            goal.forget_answers()
        if faults:
            return self._answers.object_to(heard, dict.fromkeys(faults))
        wants_the_earliest = goal.preference and temperament.keeps_its_row
        if wants_the_earliest and row and (earlier := self._earlier_than(row)):
            return NO, *inform((Item(NAME, earlier[NAME]),))
        doubt = self._make_sure(heard) if temperament.makes_sure else self._spot_check(name, heard)
        return doubt or self._reconsider(heard, name) or self._accept(name, heard.items)

    def take_lost_row(self, alternatives: Sequence[Mapping[str, Any]]) -> Speech:
        """Its time has gone to another caller. It takes a proposed one that meets its wishes."""
        goal, rows = self._goal, [each["row"] for each in alternatives]
        self._lose_row()
        fitting = [] if goal.preference else rows_meeting(goal.domain, rows, goal.constraints)
        if fitting:
            return (YES,) if len(rows) == 1 else choose(rows.index(fitting[0]))
        return (NO,) if rows else ()

    def take_no_match(self, heard: Act, proposal: Mapping[str, str]) -> Speech:
        """`proposal` has the nearest quantities that the reply names."""
        goal, wishes, temperament = self._goal, self._wishes, self._temperament
        if goal.domain.is_live and temperament.keeps_its_wishes:
            return self._take_none_free(heard, proposal)
        if objection := self._answers.check_wishes_in(heard):
            return objection
        if goal.second_choice is not None:
            return self._reconsider(heard, None)
        if temperament.keeps_its_wishes:
            return ()
        if goal.has_conditions:
            slots, nearest = relaxation_of(goal.domain, heard.items)
            if len(nearest) == len(slots) and self._takes_nearest(nearest, temperament.relax):
                return self._person.adding(YES, wishes.volunteer())
        return (Act("reqalts", wishes.change(heard)),)

    def take_no_more(self, heard: Act) -> Speech:
        """Every match has been offered, so it goes back to one of those that the act names."""
        goal = self._goal
        names = [value for slot, value, _ in heard.items[1:] if slot == NAME and value]
        stated = wishes_in([item for item in heard.items if item.slot != NAME])
        if goal.preference and (unstated := [s for s in goal.specific if s not in stated]):
            # The best of a wider search is no use.
            return inform(self._wishes.say(self._dice.pick(unstated)) + self._wishes.volunteer())
        if objection := self._answers.check_wishes_in(heard):
            return objection
        if NAME in goal.constraints or self.is_committed or not names:
            return ()
        if self._temperament.keeps_its_row and goal.domain.is_live:
            left = [name for name in names if name not in self._lost]
            if not left:
                return self._take_none_free(heard, {})
            return inform((Item(NAME, self._name if self._name in left else left[0]),))
        if self._temperament.keeps_its_row:
            # It never asks for another row, so it was misheard.
            if self._name not in names:
                self._remember(Act("offer", (Item(NAME, names[0]),)), afresh=True)
            self._assumed += tuple(slot for slot, wish in stated.items() if wish != DONTCARE)
            return inform((Item(NAME, self._name),))
        if refusal := self._reconsider(heard, None):
            return refusal
        if goal.rejected.issuperset(names):
            goal.rejected.clear()
        name = self._favourite([each for each in names if each not in goal.rejected])
        goal.constraints = {s: w if s in stated else DONTCARE for s, w in goal.constraints.items()}
        if name != goal.venue:
            goal.forget_answers()
        # Its next question must say which row it means. Only a plain wish tells a fact of the row.
        self._name = None
        return self._accept(name, [Item(s, w) for s, w in stated.items() if isinstance(w, str)])

    def choose_from(self, heard: Act) -> Speech:
        """From a list. Under a preference, the first option is the best."""
        goal, wishes, names = self._goal, self._wishes, [item.value or "" for item in heard.items]
        wishes.agenda.pop(LIST, None)
        if PREFERENCE in wishes.agenda or None in wishes.agenda.values():
            return wishes.bring_up_next()
        if NAME in goal.constraints:
            return inform(wishes.say_some())
        if self._temperament.keeps_its_row and goal.venue in names:
            return choose(names.index(goal.venue))
        places = [place for place, name in enumerate(names) if name not in goal.rejected]
        is_first, self.has_weighed_an_offer = not self.has_weighed_an_offer, True
        if not self._temperament.keeps_its_row:
            goal.forget_answers()
        if not places or (is_first and self._dice.chance(self._temperament.reject_first_offer)):
            goal.rejected.update(names)
            return ANOTHER
        place = places[0] if goal.preference else self._dice.pick(places)
        self._forget_if_wishes_changed()
        self._choice = place, names[place]
        return choose(place)

    def question(self) -> Speech:
        """About the row that it has accepted, if it still wants to know something."""
        goal, temperament = self._goal, self._temperament
        venue = goal.venue
        if venue is None or None not in goal.requests.values():
            return ()
        asked = self._person.some_of(goal.open_requests, more=temperament.ask_one_more)
        items = tuple(map(Item, asked))
        if self._name != venue:
            items = (Item(NAME, venue), *items)
        elif len(items) == 1 and self._dice.random() < temperament.name_in_request:
            items += (Item(NAME, venue),)
        return (Act("request", items),)

    def _lose_row(self) -> None:
        goal = self._goal
        self._lost += (goal.venue or self._name,)
        goal.forget_answers()
        goal.settled_on, self._name, self.is_committed = None, None, False

    def _take_none_free(self, heard: Act, proposal: Mapping[str, str]) -> Speech:
        """The row that it had in mind may have gone, so here every user gives way."""
        goal, wishes = self._goal, self._wishes
        if self.is_committed:
            return ()
        if Item(NAME, goal.venue or self._name) in heard.items:
            self._lose_row()
            return ()
        if objection := self._answers.check_wishes_in(heard):
            return objection
        if goal.second_choice is not None:
            return self._reconsider(heard, None)
        goal.forget_answers()
        if self._takes_nearest(proposal, _TAKES_THE_NEAREST):
            return (YES,)
        stated = [item.slot for item in heard.items if item.slot in goal.specific]
        if optional := [slot for slot in stated if not goal.domain.slots[slot].required]:
            return inform(wishes.adopt(self._dice.pick(optional), DONTCARE))
        return inform(wishes.change(heard))

    def _takes_nearest(self, nearest: Mapping[str, str], chance: float) -> bool:
        """By chance, it wants the quantities that the system proposes in place of its own."""
        if not (nearest and {*nearest} <= {*self._goal.specific} and self._dice.chance(chance)):
            return False
        for slot, quantity in nearest.items():
            self._wishes.adopt(slot, exactly(quantity))
        return True

    def _remember(self, heard: Act, afresh: bool) -> None:
        cells: dict[str, tuple[str, ...]] = {}
        for slot, value, _ in heard.items:
            if value:
                cells[slot] = (*cells[slot], value) if slot in cells else (value,)
        if afresh:
            self._name, self._cells = heard.items[0].value, cells
            self._assumed = self._said_again = ()
        else:
            self._cells |= cells

    def _faults(self) -> list[str]:
        """The slots in which what it remembers of the row misses its wish."""
        domain, wishes, faults = self._goal.domain, self._goal.constraints, []
        for slot, values in self._cells.items():
            wish = wishes.get(slot, DONTCARE)
            is_plainly_met = wish == DONTCARE or wish in values
            if not (is_plainly_met or meets(domain, slot, wish, cell_of(domain, slot, values))):
                faults.append(slot)
        return faults

    def _unstated(self) -> list[str]:
        """The wishes that the system has been silent about, for this row."""
        cells = self._cells
        return [
            s for s, wish in self._goal.constraints.items() if s not in cells and wish != DONTCARE
        ]

    def _insist_on_another(self, heard: Act, faults: Sequence[str]) -> Speech:
        """If it wants the option that it chose, a better row, or the one that it asked about."""
        goal, name = self._goal, heard.items[0].value or ""
        if self._choice or goal.preference:
            self._forget_if_wishes_changed()
        if self._choice and self._choice[1] != name:
            return choose(self._choice[0])
        self._choice = None
        is_wrong = name in goal.rejected or (goal.venue not in (None, name) and self._has_facts())
        if goal.preference and (is_wrong or faults):
            self._ranks.pop(name, None)
        elif goal.preference and (better := self._better_than(name)):
            goal.forget_answers()
            return inform((Item(NAME, better), *self._wishes.volunteer()))
        return self._answers.object_to(heard, {NAME: None}) if is_wrong else ()

    def _has_facts(self) -> bool:
        """Whether it was told something, such as a phone number, that nobody searches by."""
        slots = self._goal.domain.slots
        return any(slots[slot].vocabulary is None for slot in self._cells)

    def _better_than(self, name: str) -> str | None:
        """A row that the user heard of before, liked better, and has not turned down."""
        goal, order = self._goal, self._goal.preference
        assert order
        own = rank(cell_of(goal.domain, order.slot, self._cells.get(order.slot, ())), order)
        if own == _UNHEARD:
            return None
        if not self._unstated():
            self._ranks[name] = own
        better = [
            other
            for other, its in self._ranks.items()
            if its < own
            and other not in goal.rejected
            and goal.shown.get(other) not in goal.refused
        ]
        return self._favourite(better) if better else None

    def _earlier_than(self, row: Row) -> Row | None:
        """A time that it was offered before, that meets its wishes and has not gone."""
        goal = self._goal
        left = [row, *(own for name, own in goal.shown.items() if name not in self._lost)]
        fitting = rows_meeting(goal.domain, left, goal.constraints)
        earliest = min(fitting, key=lambda own: moment_of(goal.domain, own), default=row)
        return None if earliest is row else earliest

    def _favourite(self, names: list[str]) -> str:
        if self._goal.preference is None:
            return self._dice.pick(names)
        self._forget_if_wishes_changed()
        return min(names, key=lambda name: self._ranks.get(name, _UNHEARD))

    def _forget_if_wishes_changed(self) -> None:
        if self._wishes_then != self._goal.constraints:
            self._ranks, self._choice, self._wishes_then = {}, None, dict(self._goal.constraints)

    def _spot_check(self, name: str, heard: Act) -> Speech:
        """It takes the row, and by chance asks about one wish that was not stated."""
        goal, unstated = self._goal, self._unstated()
        if goal.preference and goal.preference.slot not in self._cells:
            unstated.append(PREFERENCE)
        if not unstated:
            return ()
        occasions = sum([item.slot in goal.domain.search_slots for item in heard.items])
        occasions += goal.venue is not None and self._has_facts()
        if self._dice.random() < (1 - self._temperament.spot_check) ** occasions:
            return ()
        self._note_answers(name, heard.items)
        topic = self._dice.pick(unstated)
        if topic == PREFERENCE:
            return self._wishes.prefer()
        return (Act("confirm", self._wishes.say(topic)),)

    def _make_sure(self, heard: Act) -> Speech:
        """It says again the wishes that were not stated, and then asks about them."""
        if self._goal.venue is not None:
            return ()
        agenda, unknown = self._wishes.agenda, []
        if PREFERENCE in agenda:
            return self._wishes.prefer()
        for slot in self._unstated():
            if slot not in agenda and self._dice.chance(self._temperament.overlook_silence):
                self._assumed += (slot,)
            if slot not in self._assumed:
                unknown.append(slot)
        if not unknown:
            return ()
        to_say = [slot for slot in unknown if slot not in self._said_again]
        if not to_say or (heard.type == "review" and not agenda):
            return (Act("request", tuple(map(Item, unknown))),)
        to_say = self._person.some_of(to_say)
        self._said_again += tuple([slot for slot in to_say if slot not in agenda])
        return inform(self._wishes.say_all(to_say))

    def _reconsider(self, heard: Act, name: str | None) -> Speech:
        """It may turn to its second choice, or turn the first good offer down on a whim."""
        goal, temperament = self._goal, self._temperament
        if goal.second_choice is not None:
            self._assumed, change = (), self._wishes.fall_back()
            return inform(change) if change else ()
        if self.has_weighed_an_offer:
            return ()
        self.has_weighed_an_offer = True
        draw = self._dice.random() - temperament.reject_first_offer
        if draw >= temperament.change_at_first_offer:
            return ()
        if draw >= 0:
            unsaid = dict(self._wishes.agenda)
            change = self._wishes.change(heard)
            if goal.preference:
                # It wants the best row for its new wishes, which may well be this one again.
                return inform(change + self._wishes.volunteer())
            # If it had not brought that wish up yet, it still will.
            self._wishes.agenda = unsaid
            if self._dice.chance(temperament.announce_change):
                return (Act("reqalts", change),)
            if change[-1].value != DONTCARE:
                goal.requests.setdefault(change[-1].slot)
                return ANOTHER
        if name is not None:
            goal.rejected.add(name)
        return ANOTHER

    def _accept(self, name: str, facts: Sequence[Item]) -> Speech:
        temperament, agenda = self._temperament, self._wishes.agenda
        self._goal.settled_on = name
        self._note_answers(name, facts)
        if temperament.makes_sure:
            # It knows that the row meets them all.
            agenda.clear()
        elif PREFERENCE in agenda or LIST in agenda:
            # There is no point in asking about a row that may yet be bettered.
            return self._wishes.bring_up_next()
        if agenda and self._dice.chance(temperament.informs_to_confirms):
            self._wishes.turn_into_questions()
        draw = self._dice.random() - temperament.thank
        return _THANKS if draw < 0 else _ACK if draw < temperament.ack else ()

    def _note_answers(self, name: str, facts: Sequence[Item]) -> None:
        requests = self._goal.requests
        for slot, value, _ in facts:
            if slot in requests and value != DONTCARE:
                requests[slot] = value
        requests[NAME] = name


def _described(domain: Domain, heard: Act, row: Row) -> Act:
    """A backend's row is spoken of by all its search slots, since its name may be only an id."""
    stated = {item.slot for item in heard.items}
    unstated = [slot for slot in domain.search_slots if slot not in stated]
    cells = [(slot, split_cell(row[slot], domain.slots[slot].separator)) for slot in unstated]
    return Act(heard.type, (*heard.items, *[Item(s, v) for s, own in cells for v in own]))
