"""The whole user: which subtask it is on, when it moves to another, and when it hangs up."""

from collections import Counter
from collections.abc import Mapping, Sequence

from nextact.dialogue.domain.rows import Row
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.state.acts import NULL, OUTCOME_TYPES, Act, Item
from nextact.simulator.contracts import NO_EXTRAS, Extras
from nextact.simulator.details import DetailValues
from nextact.simulator.user.errand import Errand
from nextact.simulator.user.person import BYE, LEAVE, NO, Person, Speech, inform

# All that is said in one turn: each act with the subtask that it is about.
Said = list[tuple[Act, str]]

# The acts in which it gives values.
_TELLING = ("inform", "negate", "deny", "affirm", "reqalts", "hello")


class Caller:
    """It pursues the person's goals in their order.

    It wants nothing of a goal that is `excused` from the start, and speaks of that subtask only
    to undo what was done there. `values` are those of each domain's details.
    """

    def __init__(self, person: Person, values: Mapping[str, Mapping[str, DetailValues]]) -> None:
        self.person = person
        self._temperament = own = person.temperament
        self._errands: dict[str, Errand] = {}
        for name, goal in person.goals.items():
            errand = self._errands[name] = Errand(goal, person, values[name])
            if goal.excused:
                errand.settle()
        self.current = self._errands[person.subtask]
        self._last_subtask: str | None = None
        self._last_heard = NULL
        self._last_said: Said = []
        # How often it has given each value in each subtask. Kept only if it minds repeating.
        self._told = Counter[tuple[str, Item]]()
        self._minds_repeating = any((own.restate, own.tire, own.quit))

    def reply(
        self,
        subtask: str | None,
        act: Act,
        rows: Sequence[Row] = (),
        extras: Extras = NO_EXTRAS,
        called: str | None = None,
    ) -> Said:
        """`called` is the subtask whose call to the backend this reply gives the outcome of."""
        said = self._react(subtask, act, rows, extras, called)
        if self._minds_repeating:
            said = self._mind_repeating(said)
        hang_up = self._temperament.hang_up
        # Whoever leaves at the greeting was lost by no policy.
        if hang_up and act.type != "hello" and self.person.dice.chance(hang_up):
            said = [(BYE, self.current.name)]
        self._last_subtask, self._last_heard, self._last_said = subtask, act, said
        return said

    def _react(
        self, subtask: str | None, act: Act, rows: Sequence[Row], extras: Extras, called: str | None
    ) -> Said:
        current, kind = self.current, act.type
        addressed = self._errands.get(subtask) if subtask and kind != "hello" else None
        if addressed is not current and kind != "hello" and not self._temperament.multitasks:
            if addressed:
                return self._steer_back(addressed)
            # An open question about all subtasks: a user who has what it came for moves on.
            if not current.goal.open_requests:
                return self._leave()
            addressed = current
        # An echo makes a repeated question no less tiresome.
        is_repeat = kind == "null" or (
            subtask == self._last_subtask
            and act.same_as(self._last_heard)
            and not called
            and all(each.type in ("echo", "spell") for each in extras.first)
        )
        is_fussy = kind == "spell" and current.has_yet_to_say(act.items[0].slot)
        if (is_repeat or is_fussy) and self._runs_out_of_patience():
            return self._leave()
        if kind == "null" and self._last_said:
            return self._last_said
        if kind not in self._temperament.understands:
            current.goal.gave_up = True
            return self._leave()
        # What it would say in each subtask: its first reaction there.
        reactions: dict[Errand, Speech] = {}
        for heard in (*extras.first, act):
            errand, is_outcome = addressed, called is not None and heard.type in OUTCOME_TYPES
            if called and is_outcome:
                errand = self._errands[called]
            elif heard is not act and _answers_the_user(heard):
                errand = current
            if errand and errand.is_open:
                speech = errand.take_in(heard, rows if heard is act else (), extras, is_outcome)
                if speech:
                    reactions.setdefault(errand, speech)
        if addressed and addressed is not current:
            if addressed.is_open and self._is_ready(addressed) and addressed.has_work(False):
                current = self._turn_to(addressed)
            elif addressed.name != called:
                is_news = any(map(_says_outdated, extras.first))
                if not (is_repeat or is_news) and self._runs_out_of_patience():
                    return self._leave()
                if kind == "review":
                    return [(each, addressed.name) for each in addressed.booker.decline()]
        if current.booker.has_links:
            self._follow_links(current)
        speech = reactions.get(current, ())
        if addressed is current:
            speech = self._answer(act, extras.first, speech)
        if speech is LEAVE:
            return self._leave()
        return self._say(speech) if speech else self._move_on(is_on_topic=addressed is current)

    def _answer(self, act: Act, first: Sequence[Act], reaction: Speech) -> Speech:
        """A wrong echo comes before whatever else it has to say."""
        current = self.current
        objection = current.object_to_echoes(first) if first else ()
        if not objection or reaction is LEAVE:
            return reaction or current.answer_or_digress(act)
        corrected = {item for each in objection for item in each.items}
        is_asked = act.type == "request" and bool(corrected) and not reaction
        if is_asked and self.person.dice.chance(self._temperament.answer_after_echo):
            reaction = current.answer(act)
        # Of the rest, it keeps the values that the objection does not have already.
        more = [
            item
            for each in reaction
            if each.type in _TELLING
            for item in each.items[each.type == "deny" :]
            if item not in corrected
        ]
        return objection + inform(tuple(more)) if more else objection

    def _mind_repeating(self, said: Said) -> Said:
        own, chance, current = self._temperament, self.person.dice.chance, self.current
        noun = current.goal.domain.noun_slot
        told = [
            (name, item)
            for act, name in said
            if act.type in _TELLING
            for item in act.items
            if item.slot and item.slot != noun
        ]
        again = next((item for name, item in told if (name, item) in self._told), None)
        self._told.update(told)
        if again is None:
            return said
        if any(self._told[each] > 2 for each in told) and chance(own.quit):
            return [(BYE, current.name)]
        if chance(own.tire) and self._runs_out_of_patience():
            return self._leave()
        if chance(own.restate):
            slots = {item.slot for _, item in told}
            if rest := tuple([i for i in current.said_so_far(again.slot) if i.slot not in slots]):
                return [*said, (Act("inform", rest), current.name)]
        return said

    def _steer_back(self, addressed: Errand) -> Said:
        """The system talks about another subtask, and this user takes one at a time."""
        wants_no_more = self._last_heard.type == "reqmore" and self._last_said[0][0] == NO
        is_waiting = not addressed.goal.is_settled
        if self._temperament.takes_a_hint and wants_no_more and is_waiting:
            return self._leave()
        return (
            self._leave() if self._runs_out_of_patience() else self._say(self.current.introduce())
        )

    def _runs_out_of_patience(self) -> bool:
        goal = self.current.goal
        goal.patience_lost += 1
        goal.gave_up = goal.patience_lost >= goal.patience
        return goal.gave_up

    def _say(self, speech: Speech) -> Said:
        """What it was about to say in the present subtask, unless it has a whim."""
        current = self.current
        current.turns += 1
        if current.turns == current.switches_at:
            waiting = (e for e in self._errands.values() if not e.goal.is_settled)
            if other := next((e for e in waiting if e is not current and self._is_ready(e)), None):
                # It comes back to this one last, unless another needs its values first.
                if not any(current.name in e.booker.sources for e in self._errands.values()):
                    self._errands[current.name] = self._errands.pop(current.name)
                self._follow_links(self._turn_to(other))
                return self._say(other.introduce())
        if 0 < current.changes_at <= current.turns and speech[-1].type in ("inform", "affirm"):
            current.changes_at = 0
            speech = (*speech[:-1], current.change_mind(speech[-1]))
        if len(speech) == 1:
            return [(speech[0], current.name)]
        return [(act, current.name) for act in speech]

    def _leave(self) -> Said:
        """It is done with the present subtask, whether or not it has what it wanted."""
        self.current.is_closed = self.current.goal.is_settled = True
        if self._temperament.multitasks:
            return [(BYE, self.current.name)]
        return self._move_on(is_on_topic=False)

    def _move_on(self, is_on_topic: bool) -> Said:
        """Nothing that it heard needs an answer, so it takes its next step, or says goodbye."""
        errand = self.current if self.current.has_work(False) else self._next_errand()
        if errand is None:
            return [(BYE, self.current.name)]
        if is_on_topic and errand is self.current and errand.is_open:
            return self._say(errand.next_step())
        self._follow_links(self._turn_to(errand))
        if not errand.is_open and self.person.dice.chance(self._temperament.open_two):
            others = (each for each in self._errands.values() if each is not errand)
            if second := next((each for each in others if not each.is_open), None):
                self._follow_links(second)
                return [(errand.mention(), errand.name), (second.mention(), second.name)]
        return self._say(errand.introduce())

    def _next_errand(self) -> Errand | None:
        for at_last in (False, True):
            for errand in (self.current, *self._errands.values()):
                if errand.has_work(at_last):
                    return errand
        return None

    def _turn_to(self, errand: Errand) -> Errand:
        self.current, self.person.subtask = errand, errand.name
        return errand

    def _is_ready(self, errand: Errand) -> bool:
        """Whether every earlier subtask that decides one of its details is settled."""
        for other in self._errands.values():
            if other is errand:
                break
            if other.name in errand.booker.sources and not other.goal.is_settled:
                return False
        return True

    def _follow_links(self, errand: Errand) -> None:
        if errand.booker.has_links and self._is_ready(errand):
            errand.booker.follow_links()


def _answers_the_user(act: Act) -> bool:
    """Such as a booking's facts or a topic's answer. The reply may then change subtask."""
    return act.type in ("cancelled", "say") or (act.type == "answer" and act.items[0].slot != NAME)


def _says_outdated(act: Act) -> bool:
    return act.type == "notice" and act.items[0].value == "outdated"
