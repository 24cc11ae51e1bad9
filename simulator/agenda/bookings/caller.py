"""A person who books, over several subtasks: which one they are on, and their patience."""

from collections.abc import Mapping, Sequence
from random import Random

from nextact.dialogue.domain.rows import Row
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.state.acts import NULL, OUTCOME_TYPES, Act
from nextact.simulator.agenda.agenda import BYE
from nextact.simulator.agenda.bookings.errand import Errand
from nextact.simulator.agenda.bookings.goals import BookingGoal
from nextact.simulator.agenda.bookings.habits import Habits, Speech
from nextact.simulator.agenda.bookings.values import Values
from nextact.simulator.contracts import Extras

# That a subtask is opened together with the one after it.
_ONE_BREATH_CHANCE = 0.25

# All that is said in one turn: each act with the subtask that it is about.
Said = list[tuple[Act, str]]


class BookingCaller:
    """Pursues its goals in their order, but follows the system into any that it has mentioned.

    It wants nothing of `bystanders`, and speaks of them only to undo what was done there.
    """

    def __init__(
        self,
        goals: Sequence[BookingGoal],
        bystanders: Sequence[BookingGoal],
        values: Mapping[str, Mapping[str, Values]],
        random: Random,
    ) -> None:
        self.goals, self.bystanders = goals, bystanders
        self._habits = Habits(random, self._lookup)
        self._errands = {
            goal.domain.name: Errand(goal, values[goal.domain.name], self._habits)
            for goal in (*goals, *bystanders)
        }
        self._sources = {name: own.sources for name, own in self._errands.items()}
        for goal in bystanders:
            self._errands[goal.domain.name].stand_by()
        self._current = self._errands[goals[0].domain.name]
        self._last_heard: tuple[str | None, Act] = (None, NULL)

    @property
    def subtask(self) -> str:
        """The present one. Rewards may use it; policies may not."""
        return self._current.name

    def is_settled(self, subtask: str) -> bool:
        return self._errands[subtask].is_settled

    def reply(
        self, subtask: str | None, act: Act, rows: Sequence[Row], extras: Extras, called: str | None
    ) -> Said:
        """`called` is the subtask whose call this reply gives the outcome of."""
        addressed, reactions = self._errands.get(subtask or ""), dict[Errand, Speech]()
        for heard in (*extras.first, act):
            errand, is_outcome = addressed, called is not None and heard.type in OUTCOME_TYPES
            if called and is_outcome:
                errand = self._errands[called]
            elif heard is not act and _answers_the_user(heard):
                errand = self._current
            if errand and errand.is_open:
                speech = errand.take_in(heard, rows if heard is act else (), extras, is_outcome)
                reactions[errand] = reactions.get(errand) or speech
        last, self._last_heard = self._last_heard, (subtask, act)
        is_off_track = addressed is not None and not self._follows_into(addressed, called)
        is_repeat = not called and not extras.first and last[0] == subtask and last[1].same_as(act)
        current = self._current
        is_news = any(
            each.type == "notice" and each.items[0].value == "outdated" for each in extras.first
        )
        if (is_off_track and not is_news) or is_repeat:
            current.patience -= 1
            if current.patience <= 0:
                return [(BYE, current.name)]
        if addressed and is_off_track and act.type == "review":
            return _about(addressed, addressed.decline())
        self._follow_links(current)
        speech = reactions.get(current) or (current.answer(act) if addressed is current else ())
        if speech:
            return _about(current, speech)
        return self._move_on(is_on_topic=addressed is current)

    def _follows_into(self, errand: Errand, called: str | None) -> bool:
        if errand is not self._current and errand.is_open and self._is_ready(errand):  # noqa: SIM102
            if errand.has_work(at_last=False):
                self._current = errand
        return errand is self._current or errand.name == called

    def _move_on(self, is_on_topic: bool) -> Said:
        errand = self._next_errand()
        if errand is None:
            return [(BYE, self.subtask)]
        is_on_topic &= errand is self._current
        self._current = errand
        self._follow_links(errand)
        if is_on_topic and errand.is_open:
            return _about(errand, errand.next_step())
        if not errand.is_open and self._habits.chance(_ONE_BREATH_CHANCE):
            others = (each for each in self._errands.values() if each is not errand)
            if second := next((each for each in others if not each.is_open), None):
                self._follow_links(second)
                return [(errand.mention(), errand.name), (second.mention(), second.name)]
        return _about(errand, errand.restate())

    def _next_errand(self) -> Errand | None:
        for at_last in (False, True):
            for errand in (self._current, *self._errands.values()):
                if errand.has_work(at_last):
                    return errand
        return None

    def _is_ready(self, errand: Errand) -> bool:
        """No earlier subtask that it waits for is unfinished."""
        for name, other in self._errands.items():
            if other is errand:
                break
            if name in self._sources[errand.name] and not other.is_settled:
                return False
        return True

    def _follow_links(self, errand: Errand) -> None:
        if errand.goal.domain.links and self._is_ready(errand):
            errand.follow_links()

    def _lookup(self, link: str) -> str | None:
        name, _, slot = link.rpartition(".")
        errand = self._errands.get(name)
        is_known = errand and (errand.is_settled or errand is self._current)
        return errand.value_of(slot) if errand and is_known else None


def _answers_the_user(act: Act) -> bool:
    """A booking's facts, or the news that it was dropped. The reply may then change subtask."""
    return act.type == "cancelled" or (act.type == "answer" and act.items[0].slot != NAME)


def _about(errand: Errand, speech: Speech) -> Said:
    return [(act, errand.name) for act in speech]
