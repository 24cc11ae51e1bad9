"""One subtask of a user who books: its search, its transactions, and which comes next."""

from collections.abc import Mapping, Sequence

from nextact.dialogue.domain.rows import Row
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.state.acts import NAMING_TYPES, Act, Item
from nextact.simulator.agenda.bookings.booker import MAKE, Booker
from nextact.simulator.agenda.bookings.goals import BookingGoal
from nextact.simulator.agenda.bookings.habits import YES, Habits, Speech, inform
from nextact.simulator.agenda.bookings.seeker import Seeker
from nextact.simulator.agenda.bookings.values import Values
from nextact.simulator.agenda.cells import cell_reader
from nextact.simulator.contracts import Extras


class Errand:
    def __init__(self, goal: BookingGoal, values: Mapping[str, Values], habits: Habits) -> None:
        self.goal = goal
        self.name = goal.domain.name
        self.patience = goal.patience
        # The user has spoken of it; and has at one time had all that it wanted of it.
        self.is_open = self.is_settled = False
        self._habits = habits
        self._seeker = Seeker(goal, habits)
        self._booker = Booker(goal, values, habits)
        self._noun = Item(goal.domain.noun_slot, goal.domain.noun)

    @property
    def sources(self) -> set[str]:
        """The domains whose outcomes decide some of its details."""
        goal, links = self.goal, set[str | None]()
        for order in (*goal.wanted, *goal.planned):
            for name in order.details:
                detail = goal.domain.details[name]
                links |= {goal.follows.get(name), detail.not_before, detail.not_after}
        return {link.rpartition(".")[0] for link in links if link} - {self.name}

    def value_of(self, slot: str) -> str | None:
        """Its own value, or else its chosen row's."""
        goal, domain = self.goal, self.goal.domain
        if slot in domain.details:
            return goal.wanted[-1].details.get(slot) if goal.wanted else None
        if slot == NAME or not goal.venue or slot not in domain.slots:
            return goal.venue if slot == NAME else None
        if isinstance(wish := goal.constraints.get(slot), str):
            return wish
        row = goal.shown.get(goal.venue)
        values = set(cell_reader(domain, slot)(row[slot]).values) if row else set()
        return values.pop() if len(values) == 1 else None

    def mention(self) -> Act:
        """In a breath that it shares with another subtask, so in one act that names it."""
        self._open()
        return inform([self._noun, *(self._seeker.wishes() or self._booker.some_details())])

    def restate(self) -> Speech:
        """Its next step, in words that say which subtask it is about."""
        is_new, habits, booker = not self.is_open, self._habits, self._booker
        self._open()
        first, *rest = speech = self.next_step() or (inform([self._noun]),)
        if is_new and not self._seeker.has_row and booker.intent and habits.chance(habits.is_eager):
            rest += booker.next_step()
        if first.type == "inform":
            return inform([self._noun, *(i for i in first.items if i != self._noun)]), *rest
        return inform([self._noun]), *speech

    def next_step(self) -> Speech:
        seeker, booker = self._seeker, self._booker
        if not seeker.has_row and booker.intent in (MAKE, None):
            return (inform(seeker.wishes()),)
        return self._aside() or booker.next_step() or booker.question() or seeker.question()

    def has_work(self, at_last: bool) -> bool:
        """It may have second thoughts here. `at_last`, no other subtask is waiting."""
        seeker, booker = self._seeker, self._booker
        if not seeker.has_row or booker.intent or booker.has_questions or seeker.has_questions:
            return True
        if booker.think_again(at_last):
            return True
        self.stand_by()
        return False

    def stand_by(self) -> None:
        self.is_open = self.is_settled = self._seeker.is_committed = True

    def follow_links(self) -> None:
        self._booker.follow_links()

    def take_in(self, heard: Act, rows: Sequence[Row], extras: Extras, is_outcome: bool) -> Speech:
        """What it would say to news or to a row. It may be one of several acts in a reply."""
        kind, seeker, booker = heard.type, self._seeker, self._booker
        if kind in NAMING_TYPES:
            booker.note_facts(heard)
            if self.goal.domain.has_catalogue and heard.items and heard.items[0].slot == NAME:
                own = [row for row in rows if row[NAME] == heard.items[0].value]
                return seeker.weigh_row(heard, own[0] if own else None)
        elif kind == "nomatch":
            return seeker.take_no_match(heard)
        elif kind == "nomore":
            return seeker.take_no_more(heard)
        elif kind == "review" and extras.review:
            booker.note_review(heard, extras.review["kind"], extras.review["transaction"])
            if not seeker.has_row and booker.intent == MAKE:
                return seeker.weigh_row(Act(kind, heard.items[:1]), rows[0] if rows else None)
        elif kind == "notice":
            booker.take_notice({slot: value or "" for slot, value, _ in heard.items})
        elif kind == "refused":
            return booker.take_refusal(extras.alternatives)
        elif kind == "completed" or (kind == "cancelled" and is_outcome):
            booker.take_done(heard)
            seeker.is_committed = self.is_settled or booker.holds_a_booking
        elif kind == "cancelled":
            booker.take_dropped()
        return ()

    def answer(self, heard: Act) -> Speech:
        """To the act that awaits it. Empty if that is no question."""
        kind, seeker, booker = heard.type, self._seeker, self._booker
        slot = heard.items[0].slot if heard.items else ""
        is_detail = slot in self.goal.domain.details
        if kind == "request" and len(heard.items) > 1:
            return booker.say_what_to_change()
        if kind in ("request", "select") and is_detail:
            return self._aside() or booker.answer(slot)
        if kind in ("request", "select") and slot in self.goal.domain.search_slots:
            return seeker.answer(slot)
        if kind == "confirm" and slot:
            return booker.check(heard) if is_detail else seeker.check(heard)
        if kind == "review":
            return self._aside() or booker.review()
        if kind == "failed" and booker.intent and self._habits.chance(0.5):
            return (YES,)
        if kind == "list":
            return seeker.choose_from(heard)
        if kind == "offer" and seeker.has_row and booker.intent == MAKE and booker.has_begun:
            return (YES,)
        return ()

    def decline(self) -> Speech:
        return self._booker.decline()

    def _aside(self) -> Speech:
        """A question about the row in mid-booking."""
        habits = self._habits
        is_due = self._booker.intent == MAKE and self._seeker.has_questions
        return self._seeker.question() if is_due and habits.chance(habits.asks_midway) else ()

    def _open(self) -> None:
        if not self.is_open:
            self.is_open = True
            self._seeker.follow_links()
