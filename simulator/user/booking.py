"""A user's side of a transaction: details, the review, the outcome, and second thoughts."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.state.acts import Act, Item
from nextact.dialogue.state.ledger import CANCEL, CHANGE, MAKE
from nextact.simulator.backend import Booking
from nextact.simulator.details import DetailValues, Span, same_value
from nextact.simulator.user.goals import Goal, WantedBooking
from nextact.simulator.user.person import NO, YES, Items, Person, Speech, choose, inform

_CANCEL = Act("cancel")
# The chances that a booking follows a change in what it rests on, and that the user takes an
# alternative by its number or with a yes, in place of saying its value.
_FOLLOWS_A_CHANGE, _PICKS_AN_ALTERNATIVE = 0.7, 2 / 3
_DAYS_LOOKED_AHEAD = 15


class Held(NamedTuple):
    """A booking as the user takes it to be. What it overlooked stands here as it was meant."""

    transaction: str
    row: str | None
    details: Mapping[str, str]


class Booker:
    """It compares the bookings that it believes it holds with those that the goal wants."""

    def __init__(self, goal: Goal, person: Person, values: Mapping[str, DetailValues]) -> None:
        self._goal = goal
        self._values = values
        self._person = person
        self._dice = person.dice
        # Only the latest can be changed or cancelled.
        self._held: list[Held] = []
        # The kind and the contents of the last review, as it understood them.
        self._reviewed: tuple[str, Held] | None = None
        # The details that it has yet to give.
        self.unsaid: list[str] = []
        # What it last put right, or meant to.
        self._objection: Items = ()
        self.has_begun = False
        # A mistake stands that the domain gives no way to mend.
        self.is_resigned = False
        # The details that another value bounds, and the other subtasks that decide any detail.
        self._bounded: list[str] = []
        self.sources: set[str] = set()
        self.has_links = False
        if goal.ring_back:
            self._recall(goal.ring_back.booking)
        elif goal.wanted:
            self._find_links()
            self._start_on(goal.wanted[-1])

    @property
    def is_idle(self) -> bool:
        """Whether it neither holds a booking nor wants one."""
        return not (self._held or self._goal.wanted)

    @property
    def is_giving_details(self) -> bool:
        """For a new booking, which has not been read back yet."""
        return self._reviewed is None and self.intent == MAKE

    @property
    def holds_a_booking(self) -> bool:
        return bool(self._held) and self._held[0].row == self._goal.venue

    @property
    def latest(self) -> Held | None:
        """The booking that it would hear about, change or cancel."""
        back = self._goal.ring_back
        if self._held and self._held[-1].row == "" and back and back.booking.row:
            return self._held[-1]._replace(row=back.booking.row[NAME])
        return self._held[-1] if self._held else None

    @property
    def intent(self) -> str | None:
        """The kind of call that would bring what it holds nearer to what it wants."""
        held, wanted = self._held, self._goal.wanted
        if self.is_resigned:
            return None
        if not held:
            return MAKE if wanted else None
        if len(held) > len(wanted) or not self._is(held[-1], wanted[len(held) - 1]):
            allows = self._goal.domain.transactions[held[-1].transaction].allows
            is_same = len(held) <= len(wanted) and self._is_for(held[-1], self._last)
            if (is_same or self._goal.moves) and CHANGE in allows:
                return CHANGE
            self.is_resigned = CANCEL not in allows
            return None if self.is_resigned else CANCEL
        return MAKE if len(held) < len(wanted) else None

    def follow_links(self) -> None:
        """It takes values over from what it has settled, and keeps within their bounds."""
        goal = self._goal
        for order in goal.wanted[len(self._held) :]:
            for name in [name for name in goal.follows if name in order.details]:
                value = self._person.lookup(goal.follows.pop(name))
                if value and self._values[name].allows(value):
                    self._want(order, name, value, all_along=True)
            for name in self._bounded:
                own = self._values[name]
                if name in order.details and not own.allows(order.details[name], self._span(own)):
                    is_unsaid = name in self.unsaid
                    self._want(order, name, own.draw(self._dice, self._span(own)), is_unsaid)
        self.has_links = bool(self._bounded) or not goal.follows.keys().isdisjoint(self._values)

    def next_step(self) -> Speech:
        intent = self.intent
        if intent == MAKE:
            order = self._next
            told = self._say(order, self._person.some_of(self.unsaid, at_least=0))
            self.has_begun = True
            return (Act("begin", (Item(order.transaction),)), *(inform(told) if told else ()))
        if intent == CHANGE:
            differing = self._differences(self._held[-1].details, self._last)
            return (Act(CHANGE, self._say(self._last, differing)),)
        return (_CANCEL,) if intent == CANCEL else ()

    def some_details(self) -> Items:
        """Of those that wait for no other subtask."""
        free = [n for n in self.unsaid if n not in self._goal.follows and n not in self._bounded]
        return self._say(self._next, self._person.some_of(free)) if self.intent == MAKE else ()

    @property
    def has_questions(self) -> bool:
        """About the facts of its latest booking."""
        is_content = self._held and not self.intent and not self.is_resigned
        return bool(is_content) and None in self._last.facts.values()

    def question(self) -> Speech:
        if not self.has_questions:
            return ()
        missing = [Item(fact) for fact, told in self._last.facts.items() if told is None]
        return (Act("request", tuple(self._person.some_of(missing))),)

    def think_again(self, at_last: bool) -> bool:
        """Whether it wants something more, now that all it wanted is done."""
        goal = self._goal
        if self.is_resigned or not goal.wanted:
            return False
        order = goal.wanted[-1]
        if goal.planned:
            goal.wanted.append(goal.planned.pop(0))
            self._start_on(goal.wanted[-1])
            self.follow_links()
        elif (order.later and not at_last) or not (order.change or order.cancels):
            return False
        elif order.change:
            (name, value), order.change = order.change, None
            self._want(order, name, value)
        else:
            goal.wanted.pop()
        # The booking may have come to that already, by following another subtask.
        return self.intent is not None or self.think_again(at_last)

    def answer(self, *names: str, volunteers: bool = True) -> Speech:
        if (order := self.in_progress) is None:
            return self._disown()
        chosen = (
            name if name in order.details else self._in_place_of(order, name) for name in names
        )
        if not (own := list(filter(None, chosen))):
            return self.next_step()
        others = [each for each in self.unsaid if each not in own and volunteers]
        return inform(self._say(order, [*own, *self._person.some_of(others, at_least=0)]))

    def misheard_in(self, echo: Act) -> Items:
        """What it would say to put right the details that an echo has wrong."""
        if (order := self.in_progress) is None:
            return ()
        stated = {name: value or "" for name, value, _ in echo.items if name in self._values}
        return self._say(order, [n for n in self._differences(stated, order) if n in stated])

    def said_so_far(self) -> Items:
        order = self.in_progress
        return self._say(order, [n for n in order.details if n not in self.unsaid]) if order else ()

    def check(self, confirmation: Act) -> Speech:
        if (order := self.in_progress) is None:
            return (NO, *self._disown())
        stated = {name: value or "" for name, value, _ in confirmation.items}
        wrong = [name for name in self._differences(stated, order) if name in stated]
        self.unsaid = [name for name in self.unsaid if name not in stated or name in wrong]
        if wrong:
            return self._person.correction(self._say(order, wrong), may_be_bare=True)
        more = self._person.some_of(self.unsaid, at_least=0)
        return self._person.adding(YES, self._say(order, more))

    def note_review(self, heard: Act, kind: str, transaction: str) -> None:
        stated = {name: value or "" for name, value, _ in heard.items}
        row = stated.pop(NAME, None) if self._goal.domain.has_catalogue else None
        details = {name: value for name, value in stated.items() if name in self._values}
        if self._goal.domain.findable and self._held and kind != MAKE:
            # No private detail of a booking that was found is read out.
            is_private = self._goal.domain.is_private
            details = {n: v for n, v in self._held[-1].details.items() if is_private(n)} | details
        self._reviewed = kind, Held(transaction, row, details)

    def review(self) -> Speech:
        """It always notices a deed that it did not ask for, and a detail that it has not given."""
        assert self._reviewed
        (kind, read), order, chance = self._reviewed, self.in_progress, self._dice.chance
        overlook = self._person.temperament.overlook_in_review
        if kind != self.intent or (order and read.transaction != order.transaction):
            return self.decline() if kind == MAKE != self.intent else (NO, *self.next_step())
        if order is None:
            is_another = self._goal.others and read != self.latest and not chance(overlook)
            return (NO, *self.next_step()) if is_another else (YES,)
        wrong = [
            name
            for name in self._differences(read.details, order)
            if name in self.unsaid or not chance(overlook)
        ]
        wrong_row = read.row != self._goal.venue and not chance(overlook)
        noticed = {name: read.details[name] for name in wrong if name in read.details}
        details = {n: v for n, v in order.details.items() if n not in wrong} | noticed
        self._reviewed = kind, Held(read[0], read.row if wrong_row else self._goal.venue, details)
        self.unsaid = wrong.copy()
        self._objection = (Item(NAME, self._goal.venue),) * wrong_row + self._say(order, wrong)
        return (
            self._person.correction(self._objection, may_be_bare=True)
            if self._objection
            else (YES,)
        )

    def decline(self) -> Speech:
        """To a review that it did not ask for. A new booking is to be forgotten too."""
        is_unwanted = self._reviewed and self._reviewed[0] == MAKE != self.intent
        return (NO, _CANCEL) if is_unwanted else (NO,)

    def say_what_to_change(self) -> Speech:
        if self.intent == MAKE and self._objection:
            return inform(self._objection)
        return self.next_step() or (_CANCEL,)

    def take_notice(self, notice: Mapping[str, str]) -> None:
        """A booking rested on something that has changed since. It may have it follow."""
        name, link, order = notice.get("detail", ""), notice.get("link", ""), self._goal.wanted[-1:]
        if self.intent or not order or name not in order[0].details or not link:
            return
        own, value = self._values[name], self._person.lookup(link)
        allows = self._goal.domain.transactions[order[0].transaction].allows
        if CHANGE not in allows or link not in own.detail.links or value != notice.get("linked"):
            return
        span = self._span(own)
        if not own.allows(order[0].details[name], span):
            self._want(order[0], name, own.draw(self._dice, span))
        elif value and own.allows(value, span) and self._dice.chance(_FOLLOWS_A_CHANGE):
            order[0].details[name] = value

    def take_closing(self, notice: Mapping[str, str]) -> None:
        """It is told on which days a row is open, and takes the next of them if need be."""
        name, order = notice["detail"], self.in_progress
        if not (order and name in order.details) or notice[NAME] != self._goal.venue:
            return
        week = next(each for each in self._goal.domain.weeks if each.slot.name == notice["slot"])
        wanted = date.fromisoformat(order.details[name])
        booked = self._held[-1].details.get(name) if self.intent == CHANGE else None
        for later in range(_DAYS_LOOKED_AHEAD):
            day = (wanted + timedelta(later)).isoformat()
            if week.allows(notice["days"], day) and not (later and day == booked):
                self._want(order, name, day)
                return

    def take_done(self, heard: Act) -> None:
        """What was last reviewed has been carried out, whether or not it said yes."""
        if self._reviewed is None:
            return
        (kind, read), self._reviewed = self._reviewed, None
        if kind != MAKE and self._held:
            self._held.pop()
        if kind != CANCEL:
            self._held.append(read)
        self.has_begun = False
        if self.intent == MAKE:
            self._start_on(self._next)
        if kind != CANCEL and not self._dice.chance(self._person.temperament.ask_again):
            self.note_facts(heard)

    def take_dropped(self) -> None:
        """The system has forgotten the details."""
        if self.intent == MAKE:
            self._start_on(self._next)

    def take_refusal(self, alternatives: Sequence[Mapping[str, object]]) -> Speech:
        if (order := self.in_progress) is None:
            return (NO,)
        refusal = self._goal.refusal
        if refusal is None or refusal.detail not in order.details:
            return ()
        name = refusal.detail
        if order.fallback:
            (_, order.details[name]), order.fallback = order.fallback, None
        detail = self._values[name].detail
        fits = [same_value(detail, each.get(name), order.details[name]) for each in alternatives]
        if any(fits) and self._dice.chance(_PICKS_AN_ALTERNATIVE):
            return (YES,) if len(fits) == 1 else choose(fits.index(True))
        right = self._objection = self._say(order, [name])
        return self._person.correction(right) if fits and not any(fits) else inform(right)

    def note_facts(self, heard: Act) -> None:
        if self._held and len(self._held) <= len(self._goal.wanted):
            facts = self._last.facts
            facts.update({name: value for name, value, _ in heard.items if name in facts})

    @property
    def _last(self) -> WantedBooking:
        return self._goal.wanted[len(self._held) - 1]

    @property
    def _next(self) -> WantedBooking:
        return self._goal.wanted[len(self._held)]

    @property
    def in_progress(self) -> WantedBooking | None:
        intent = self.intent
        return self._next if intent == MAKE else self._last if intent == CHANGE else None

    def _is_for(self, held: Held, order: WantedBooking) -> bool:
        """Whether it has the right transaction and row, whatever its details."""
        return held.transaction == order.transaction and held.row == self._goal.venue

    def _is(self, held: Held, order: WantedBooking) -> bool:
        return self._is_for(held, order) and not self._differences(held.details, order)

    def _recall(self, booking: Booking) -> None:
        """It holds a booking from an earlier call. A row that is to be left counts as none."""
        goal, details = self._goal, {name: str(own) for name, own in booking.details.items()}
        row = "" if goal.moves else booking.row[NAME] if booking.row else None
        self._held.append(Held(booking.transaction, row, details))
        self.unsaid = self._differences(details, goal.wanted[0]) if goal.wanted else []

    def _disown(self) -> Speech:
        """It is asked about a booking that it does not want."""
        return self.next_step() or (_CANCEL,)

    def _start_on(self, order: WantedBooking) -> None:
        """Get ready to give its details, in any order. A default goes without saying."""
        details = self._goal.domain.details
        self.unsaid = [n for n, value in order.details.items() if value != details[n].default]
        self._dice.shuffle(self.unsaid)
        order.facts, self._objection = dict.fromkeys(order.facts), ()
        self.has_begun = False

    def _find_links(self) -> None:
        goal, links = self._goal, list[str | None]()
        for name in {name: None for order in goal.first_bookings for name in order.details}:
            detail = goal.domain.details[name]
            links += goal.follows.get(name), detail.not_before, detail.not_after
            if detail.not_before or detail.not_after:
                self._bounded.append(name)
        self.sources = {link.rpartition(".")[0] for link in links if link} - {goal.domain.name}
        self.has_links = any(links)

    def _want(self, order: WantedBooking, name: str, value: str, all_along: bool = False) -> None:
        """`all_along` says that the old value only stood in for this one, and was never wanted."""
        if order.details[name] != value and name not in self.unsaid:
            self.unsaid.append(name)
        order.details[name] = value
        if all_along:
            order.first_details[name] = value

    def _span(self, own: DetailValues) -> Span:
        links = own.detail.not_before, own.detail.not_after
        return own.between(*(self._person.lookup(link) if link else None for link in links))

    def _differences(self, stated: Mapping[str, str], order: WantedBooking) -> list[str]:
        if stated == order.details:
            return []
        differing = []
        for name in order.details | dict(stated):
            detail = self._values[name].detail
            one, other = stated.get(name, detail.default), order.details.get(name, detail.default)
            if one != other and not same_value(detail, one, other):
                differing.append(name)
        return differing

    def _in_place_of(self, order: WantedBooking, name: str) -> str | None:
        """Its own choice, of details of which any one will do."""
        needs = self._goal.domain.transactions[order.transaction].needs
        others = (other for need in needs if name in need for other in need)
        return next((other for other in others if other in order.details), None)

    def _say(self, order: WantedBooking, names: Iterable[str]) -> Items:
        items: dict[str, Item] = {}
        for name in names:
            detail = self._values[name].detail
            if name not in order.details:
                items[name] = Item(name, detail.default or DONTCARE)
                name = self._in_place_of(order, name) or name
            if name in order.details:
                item = Item(name, order.details[name])
                is_first = detail.suggest and name in self.unsaid
                items[name] = self._person.as_reference(item, detail.suggest) if is_first else item
        self.unsaid = [name for name in self.unsaid if name not in items]
        return tuple(items.values())
