"""The benchmark's agenda user, pursuing one subtask."""

from collections.abc import Sequence
from random import Random

from nextact.dialogue.domain.rows import Row
from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.state.acts import INFORM_TYPES, NULL, Act, Item
from nextact.simulator.agenda.agenda import BYE, Agenda
from nextact.simulator.agenda.goals import Goal
from nextact.simulator.agenda.informs import InformListener
from nextact.simulator.agenda.mind import Mind
from nextact.simulator.agenda.temperament import Temperament

_ABSORBING = ("inform", "hello", "affirm", "negate")
_SETTLING = ("inform", "confirm", "affirm", "negate")


class AgendaUser:
    _mind_type = Mind
    _listener_type = InformListener

    def __init__(self, goal: Goal, temperament: Temperament, random: Random) -> None:
        self.goal = goal
        self._agenda = Agenda(goal)
        self._mind = self._mind_type(goal, temperament, random)
        self._informs = self._listener_type(self._mind, self._agenda)
        self._temperament = temperament
        self._last_heard = NULL
        self._last_said = NULL

    @property
    def has_declined_more(self) -> bool:
        return self._last_heard.type == "reqmore" and self._last_said == Act("negate")

    def reply(self, heard: Act, rows: Sequence[Row] = ()) -> Act:
        """`rows` are those that the act names. This user knows a row by its name alone."""
        repeated = heard.type == "null" or heard.same_as(self._last_heard)
        self._last_heard = heard
        if repeated and self._mind.lose_patience():
            return BYE
        if heard.type in ("null", "repeat"):
            return self._last_said
        self._last_said = self._speak(self._react(heard) or self._agenda.pop(), heard)
        return self._last_said

    def follow(self, finished: Sequence[Goal]) -> None:
        """Called as its subtask begins. This user's subtasks have no bearing on each other."""

    def reply_to_wrong_subtask(self) -> Act:
        """The system talks about something else: say again what this is about."""
        return BYE if self._mind.lose_patience() else self.restate()

    def restate(self) -> Act:
        self._last_heard = NULL
        slot = self._mind.pick(self.goal.specific or list(self.goal.constraints))
        self._last_said = Act("inform", (self._noun(), *self.goal.items(slot)))
        self._agenda.discard_about(self._last_said.items)
        return self._last_said

    def change_mind(self, said: Act) -> Act:
        """Change one constraint unasked, and add the new wish to what was about to be said."""
        change = self._mind.change_goal(NULL)
        self.goal.forget_answers()
        self._agenda.discard_about(change)
        kept = tuple(item for item in said.items if item.slot != change[0].slot)
        self._last_said = Act(said.type, (*kept, *change))
        return self._last_said

    def _react(self, heard: Act) -> Act | None:
        """None means: go on with the agenda."""
        kind = heard.type
        if kind in INFORM_TYPES:
            return self._informs.react(heard)
        if kind == "request":
            return self._answer_request(heard.items[0].slot)
        if kind == "confirm":
            return self._answer_confirm(heard)
        if kind == "select":
            slot = heard.items[0].slot
            self.goal.constraints.setdefault(slot, DONTCARE)
            return self._inform(slot)
        if kind == "reqmore":
            return self._answer_reqmore()
        if kind == "hello":
            return Act("hello") if self._mind.chance(self._temperament.greet) else None
        return BYE

    def _answer_request(self, slot: str) -> Act:
        goal, mind = self.goal, self._mind
        if goal.venue and goal.open_requests:
            return Act("request", (Item(NAME, goal.venue), Item(mind.pick(goal.open_requests))))
        if slot in goal.constraints:
            return self._inform(slot)
        restates, shrugs = mind.either(
            self._temperament.restate_when_asked, self._temperament.shrug_when_asked
        )
        if restates:
            return self._inform(mind.pick(list(goal.constraints)))
        if shrugs:
            return Act("inform", (Item("", DONTCARE),))
        goal.constraints[slot] = DONTCARE
        return self._inform(slot)

    def _answer_confirm(self, heard: Act) -> Act:
        if correction := self._mind.object_to(heard):
            return correction
        slot, value, _ = heard.items[0]
        if slot not in self.goal.constraints and value != DONTCARE:
            return Act("negate", (Item(slot, DONTCARE),))
        if self._agenda.inform_is_next and self._mind.chance(self._temperament.add_to_yes):
            return Act("affirm", self._agenda.pop().items)
        return Act("affirm")

    def _answer_reqmore(self) -> Act | None:
        goal, chance = self.goal, self._mind.chance
        if self._agenda:
            if self._agenda.inform_is_next and chance(self._temperament.yes_before_pending):
                return Act("affirm", self._agenda.pop().items)
            return None
        if not goal.open_requests:
            return Act("negate") if chance(self._temperament.no_after_reqmore) else BYE
        if goal.venue:
            for slot in goal.open_requests:
                self._agenda.push(Act("request", (Item(slot),)))
            return None
        if chance(self._temperament.yes_after_reqmore):
            return Act("affirm")
        wishes = (item for slot in goal.specific for item in goal.items(slot))
        return Act("inform", (self._noun(), *wishes))

    def _speak(self, act: Act, heard: Act) -> Act:
        kind, items = act
        if items and kind in _SETTLING:
            self._agenda.discard_about(items)
        if heard.type == "reqmore":
            return act
        chance, temperament = self._mind.chance, self._temperament
        if kind in _ABSORBING:
            while self._agenda.inform_is_next and chance(temperament.volunteer):
                items += self._agenda.pop().items
        if kind == "inform" and items[0].value == DONTCARE:
            if heard.type in ("request", "select") and chance(temperament.drop_slot_name):
                items = (Item("", DONTCARE), *items[1:])
        elif kind == "request" and len(items) == 1 and self.goal.venue:  # noqa: SIM102
            if chance(temperament.name_in_request):
                items += (Item(NAME, self.goal.venue),)
        return act if items is act.items else Act(kind, items)

    def _noun(self) -> Item:
        return Item(self.goal.domain.noun_slot, self.goal.domain.noun)

    def _inform(self, slot: str) -> Act:
        return Act("inform", self.goal.items(slot))
