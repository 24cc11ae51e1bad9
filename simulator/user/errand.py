"""One subtask of a user: which part of it reacts to each act, and what it does next by itself."""

from collections.abc import Mapping, Sequence

from nextact.dialogue.domain.rows import Row
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.state.acts import NAMING_TYPES, NULL, QUESTION_TYPES, Act, Item
from nextact.dialogue.state.draft import CHANGE_OR_ANOTHER
from nextact.dialogue.state.ledger import CHANGE, MAKE
from nextact.simulator.contracts import Extras
from nextact.simulator.details import DetailValues
from nextact.simulator.diary import has_free_times
from nextact.simulator.user.answers import Answers
from nextact.simulator.user.booking import Booker
from nextact.simulator.user.goals import Goal
from nextact.simulator.user.inquirer import Inquirer
from nextact.simulator.user.offers import Offers
from nextact.simulator.user.person import ANOTHER, NO, YES, Items, Person, Speech, inform
from nextact.simulator.user.wishes import Wishes

# A whim comes at a turn of the subtask from the second to this one.
_LAST_TURN_FOR_WHIMS = 4
_RETRY_CHANCE = 0.5


class Errand:
    def __init__(self, goal: Goal, person: Person, values: Mapping[str, DetailValues]) -> None:
        self.goal = goal
        self.name = goal.domain.name
        # The user has spoken of it; and has left it for good.
        self.is_open = self.is_closed = False
        self.wishes = Wishes(goal, person)
        self._answers = Answers(goal, person, self.wishes)
        self.offers = Offers(goal, person, self.wishes, self._answers)
        self.booker = Booker(goal, person, values)
        self.inquirer = Inquirer(goal, person, self.booker) if _uses_the_desk(goal) else None
        self.offers.is_committed = bool(goal.ring_back and not goal.moves)
        self._person = person
        self._temperament = temperament = person.temperament
        self._dice = dice = person.dice
        # The user's turns in this subtask, and those at which it has its whims, or 0 for never.
        self.turns = 0
        self.switches_at, self.changes_at = [
            dice.randint(2, _LAST_TURN_FOR_WHIMS) if chance and dice.chance(chance) else 0
            for chance in (temperament.switch, temperament.change_unasked)
        ]

    @property
    def has_row(self) -> bool:
        """Or needs none."""
        goal = self.goal
        return (
            bool(goal.requests[NAME]) or self.offers.is_committed or not goal.domain.has_catalogue
        )

    def take_in(self, heard: Act, rows: Sequence[Row], extras: Extras, is_outcome: bool) -> Speech:
        """Its reaction to a row or to news, which may be any of the acts in a reply."""
        kind, offers, booker = heard.type, self.offers, self.booker
        speech: Speech = ()
        if self.inquirer:
            self.inquirer.take_in(heard, extras.bookings)
        if kind in NAMING_TYPES:
            booker.note_facts(heard)
            if heard.items and heard.items[0].slot == NAME and self.goal.domain.has_catalogue:
                is_own = rows and rows[0][NAME] == heard.items[0].value
                speech = offers.weigh_row(heard, rows[0] if is_own else None)
        elif kind == "nomatch":
            speech = offers.take_no_match(heard, extras.proposal)
        elif kind == "nomore":
            speech = offers.take_no_more(heard)
        elif kind == "list":
            speech = offers.choose_from(heard)
        elif kind == "review" and extras.review:
            booker.note_review(heard, extras.review["kind"], extras.review["transaction"])
            is_its_deed = extras.review["kind"] == booker.intent
            if not self.has_row and is_its_deed and (booker.intent == MAKE or self._is_moving):
                speech = offers.weigh_row(Act(kind, heard.items[:1]), rows[0] if rows else None)
        elif kind == "notice":
            notice = {slot: value or "" for slot, value, _ in heard.items}
            if notice["about"] == "closed":
                booker.take_closing(notice)
            else:
                booker.take_notice(notice)
        elif kind == "refused" and has_free_times(self.goal.domain):
            is_wanted = booker.in_progress is not None
            speech = offers.take_lost_row(extras.alternatives) if is_wanted else (NO,)
        elif kind == "refused":
            speech = booker.take_refusal(extras.alternatives)
        elif kind == "completed" or (kind == "cancelled" and is_outcome):
            booker.take_done(heard)
            offers.is_committed = self.goal.is_settled or booker.holds_a_booking
        elif kind == "cancelled":
            booker.take_dropped()
        if speech is ANOTHER:
            self.goal.refused += rows
        return speech

    def answer(self, heard: Act) -> Speech:
        """Its answer to the last act of a reply. Empty if that is no question."""
        kind, domain, booker = heard.type, self.goal.domain, self.booker
        if self.inquirer and (speech := self._answer_at_the_desk(self.inquirer, heard)):
            return speech
        if kind in ("request", "select", "confirm") and heard.items:
            slot = heard.items[0].slot
            if kind == "request" and len(heard.items) > 1:
                return self._answer_several([item.slot for item in heard.items])
            if heard == CHANGE_OR_ANOTHER:
                return booker.next_step()
            if slot in domain.details:
                return (
                    booker.check(heard)
                    if kind == "confirm"
                    else self._aside() or booker.answer(slot)
                )
            if kind == "confirm":
                return self._answers.answer_confirm(heard)
            return self._answers.answer_question(heard) if slot in domain.search_slots else ()
        if kind == "spell" and heard.items:
            slot = heard.items[0].slot
            if slot in domain.details:
                return booker.answer(slot, volunteers=False)
            is_its_row = slot == NAME and self.goal.venue
            return inform((Item(NAME, self.goal.venue),) if is_its_row else self.wishes.say(slot))
        if kind == "offer":
            is_asked_for = self._is_moving or (booker.has_begun and booker.intent == MAKE)
            return (YES,) if is_asked_for and self.has_row else ()
        if kind == "reqmore" and not self._temperament.multitasks:
            return self._answers.answer_anything_else()
        if kind == "review":
            if self.inquirer and self.inquirer.heard_of_another and booker.intent == CHANGE:
                self.inquirer.heard_of_another = False
                return (NO,)
            return self._aside() or booker.review()
        if kind == "failed" and booker.intent and self._dice.chance(_RETRY_CHANCE):
            return (YES,)
        return ()

    def answer_or_digress(self, heard: Act) -> Speech:
        """An aside that is due comes in place of the answer, or after it."""
        if inquirer := self.inquirer:
            if speech := self._answer_at_the_desk(inquirer, heard):
                return speech
            if aside := inquirer.digression(self.turns):
                return self.answer(heard) + aside if inquirer.answers_as_well() else aside
        return self.answer(heard)

    def _answer_at_the_desk(self, inquirer: Inquirer, heard: Act) -> Speech:
        """Its answer to a question about a topic, a key or which booking. Empty for any other."""
        if not (heard.items and heard.type in (*QUESTION_TYPES, "spell")):
            return ()
        order, slot = self.booker.in_progress, heard.items[0].slot
        is_booking = order is not None and slot in order.details
        if self.offers.is_committed and slot in self.goal.domain.slots:
            # It is after no row, so it says again what it rang for.
            return self.next_step()
        if heard.type == "request" and len(heard.items) > 1 and (is_booking or self.booker.intent):
            return ()
        if inquirer.was_misunderstood(heard, is_booking):
            return (NO, *self.next_step())
        return inquirer.answer(heard)

    def object_to_echoes(self, heard: Sequence[Act]) -> Speech:
        """Empty if any echoes among these acts are right, or if the user does not notice."""
        echo = Act("echo", tuple([i for each in heard if each.type == "echo" for i in each.items]))
        if not echo.items or self._dice.chance(self._temperament.overlook_in_echo):
            return ()
        wishes = self._answers.misheard_in(echo)
        if not (right := wishes + self.booker.misheard_in(echo)):
            return ()
        wrong = next((item for item in echo.items if item.slot == right[0].slot), None)
        return self._person.correction(right, wrong if wishes else None, may_be_bare=True)

    def has_yet_to_say(self, slot: str) -> bool:
        return slot in self.wishes.agenda or slot in self.booker.unsaid

    def said_so_far(self, like: str) -> Items:
        """All the details that it has given, or all the wishes, whichever the slot `like` is."""
        if like in self.goal.domain.details:
            return self.booker.said_so_far()
        return self.wishes.say_all([s for s in self.goal.specific if not self.has_yet_to_say(s)])

    def next_step(self) -> Speech:
        """What it says unprompted. Empty if it has all that it wants for now."""
        speech, inquirer = self._next_step_of_the_task(), self.inquirer
        if inquirer is None:
            return speech
        return inquirer.with_some_keys(speech) if speech else inquirer.next_step()

    def _next_step_of_the_task(self) -> Speech:
        wishes, booker = self.wishes, self.booker
        if self._is_moving:
            return (Act(CHANGE, wishes.say_some()),)
        if not self.has_row and booker.intent in (MAKE, None):
            return wishes.bring_up_next() if wishes.agenda else inform(wishes.say_some())
        if wishes.agenda and self.goal.venue:
            has_questions = None in self.goal.requests.values()
            if not has_questions or self._dice.chance(self._temperament.pending_first):
                return wishes.bring_up_next()
        if booker.is_idle:
            return self.offers.question()
        return self._aside() or booker.next_step() or booker.question() or self.offers.question()

    def has_work(self, at_last: bool) -> bool:
        """It may have second thoughts here. `at_last` says that no other subtask is waiting."""
        goal, booker = self.goal, self.booker
        if self.is_closed:
            return False
        if goal.venue and (self.wishes.agenda or None in goal.requests.values()):
            return True
        if not self.has_row or booker.intent or booker.has_questions or booker.think_again(at_last):
            return True
        if self.inquirer and self.inquirer.has_work:
            return True
        self.settle()
        return False

    def settle(self) -> None:
        self.is_open = self.goal.is_settled = self.offers.is_committed = True

    def introduce(self) -> Speech:
        """Open the subtask or come back to it, in words that say which one it is."""
        is_new, wishes, dice = self._open(), self.wishes, self._dice
        if self._temperament.several_acts:
            speech = (self.inquirer and self.inquirer.digression(self.turns)) or self.next_step()
            if not speech or speech[0].type != "inform":
                return inform(wishes.say_noun()) + speech
            is_early = is_new and not self.has_row and dice.chance(self._temperament.book_early)
            early = self.booker.next_step() if is_early else ()
            return inform(wishes.say_noun() + speech[0].items) + speech[1:] + early
        if not is_new:
            slot = dice.pick(self.goal.specific or [*self.goal.constraints])
            return inform(wishes.say_noun() + wishes.say(slot))
        if dice.chance(self._temperament.greet):
            return (Act("hello", wishes.volunteer()),)
        return wishes.bring_up_next()

    def mention(self) -> Act:
        """Open the subtask in one act, which leaves room in the turn for another."""
        self._open()
        items = self.wishes.say_some() or self.booker.some_details()
        return Act("inform", self.wishes.say_noun() + items)

    def change_mind(self, said: Act) -> Act:
        """Change one wish unasked, and add the new one to what was about to be said."""
        change = self.wishes.change(NULL)
        self.goal.forget_answers()
        return Act(said.type, (*(i for i in said.items if i.slot != change[0].slot), *change))

    def _answer_several(self, slots: list[str]) -> Speech:
        """Two questions at once, or else "what shall I change?", which names all that could be."""
        domain, booker = self.goal.domain, self.booker
        are_wishes = all(slot in domain.search_slots for slot in slots)
        are_details = all(slot in domain.details for slot in slots) and booker.is_giving_details
        if len(slots) > 2 or not (are_wishes or are_details):
            return self.next_step() if self._is_moving else booker.say_what_to_change()
        if self._dice.chance(self._temperament.answer_only_one):
            return self.answer(Act("request", (Item(self._dice.pick(slots)),)))
        if are_details:
            return booker.answer(*slots)
        return inform(self.wishes.say_all(slots) + self.wishes.volunteer())

    @property
    def _is_moving(self) -> bool:
        return self.goal.moves and self.booker.intent == CHANGE

    def _aside(self) -> Speech:
        """By chance, a question about the row in mid-booking."""
        is_due = self._dice.chance(self._temperament.ask_midway) and self.booker.intent == MAKE
        return self.offers.question() if is_due else ()

    def _open(self) -> bool:
        """Whether this is the first time that the user speaks of it."""
        is_new, self.is_open = not self.is_open, True
        if is_new and self.goal.follows:
            self.wishes.follow_link()
        return is_new


def _uses_the_desk(goal: Goal) -> bool:
    domain = goal.domain
    return bool(domain.findable or domain.lookups or domain.topics)
