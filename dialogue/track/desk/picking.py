"""Once a find has brought bookings: which of them the user means, and what is done with it."""

from collections.abc import Mapping

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.wishes import DONTCARE, NAME, Wish
from nextact.dialogue.state.acts import Act, Item
from nextact.dialogue.state.belief import BY_CONSTRAINTS
from nextact.dialogue.state.conditions import ANYTHING
from nextact.dialogue.state.draft import change_of
from nextact.dialogue.state.inquiries import STATUS, Inquiry
from nextact.dialogue.state.ledger import CANCEL, CHANGE, LOOKUP, MAKE, Call
from nextact.dialogue.state.memory import Subtask, Utterance, key_of, notice
from nextact.dialogue.state.record import Understood
from nextact.dialogue.state.searches import implies
from nextact.dialogue.track.belief.verdicts import refuse_rows
from nextact.dialogue.track.booking.amending import may
from nextact.dialogue.track.evidence import Evidence


def drop_inquiry(turn: Understood, inquiry: Inquiry) -> None:
    """A dialogue has at most one find and one lookup, so this drops whichever is of its kind."""
    is_lookup = inquiry.purpose == LOOKUP
    kept = (each for each in turn.state.inquiries if (each.purpose == LOOKUP) != is_lookup)
    turn.state.inquiries = tuple(kept)


def keep_inquiry(turn: Understood, inquiry: Inquiry) -> None:
    """It becomes the one in hand, in place of any other of its kind."""
    drop_inquiry(turn, inquiry)
    turn.state.inquiries += (inquiry,)


def close_inquiry(turn: Understood, inquiry: Inquiry) -> None:
    """It is over, and the dialogue goes back to what it was about."""
    drop_inquiry(turn, inquiry)
    turn.changed = turn.digressed = True


def tell_bookings(turn: Understood, name: str) -> None:
    """Say each booking of this domain, or if it has none, those of the others."""
    ledger, turn.digressed = turn.state.ledger, True
    everywhere = [call for call in ledger.bookings if call.terms.domain in turn.state.subtasks]
    bookings = [call for call in everywhere if call.terms.domain == name] or everywhere
    if turn.bookings:
        return
    turn.bookings = tuple(bookings)
    for number, call in enumerate(bookings, start=1):
        turn.notices += (_told(call, number),)
    if not (bookings or ledger.pending):
        turn.notices += (notice(name, "nothing_booked"),)


def _told(booking: Call, number: int) -> Utterance:
    """The act that reads a booking out. `number` is its place in `turn.bookings`, from 1."""
    items = (*booking.terms.items, *[Item(*fact) for fact in booking.facts.items()])
    said = (Item("booking", str(number)), *[item for item in items if item.value])
    return Utterance(Act("say", said), booking.terms.domain)


def take_up_booking(turn: Understood, inquiry: Inquiry, answer: Evidence | None = None) -> None:
    """Go on with the booking meant. While several may be, the inquiry stays, and the user picks."""
    state, domain = turn.state, turn.domains[inquiry.domain]
    subtask = state.subtasks[domain.name]
    bookings = [call for call in map(state.ledger.booking, inquiry.options) if call]
    subtask.closed, subtask.moved_at, turn.active = False, state.turns, domain.name
    if inquiry.purpose in (CHANGE, CANCEL) and not inquiry.is_for_all:
        bookings = _meant(domain, inquiry, bookings, answer)
        if len(bookings) > 1:
            keep_inquiry(turn, inquiry.replace(options=tuple(call.id for call in bookings)))
            return
    close_inquiry(turn, inquiry)
    if not bookings or inquiry.purpose in (STATUS, MAKE):
        tell_bookings(turn, domain.name)
        if inquiry.purpose == STATUS:
            subtask.dealt_with = True
        elif subtask.draft and (open_to := [b for b in bookings if may(domain, b, CHANGE)]):
            subtask.draft = subtask.draft.replace(may_change=open_to[-1].id)
    elif inquiry.is_for_all:
        state.to_cancel = tuple(call.id for call in bookings)
    elif not may(domain, bookings[0], inquiry.purpose):
        turn.notices += (notice(domain.name, "not_allowed", kind=inquiry.purpose),)
        subtask.dealt_with = True
    elif inquiry.purpose == CANCEL:
        subtask.draft = change_of(bookings[0], 1.0, CANCEL)
    else:
        _begin_change(turn, inquiry, bookings[0])


def _meant(
    domain: Domain, inquiry: Inquiry, bookings: list[Call], answer: Evidence | None
) -> list[Call]:
    """Those that fit what the user has said of the booking. All of them, if none does."""
    if answer and 0 < answer.option <= len(bookings):
        return [bookings[answer.option - 1]]
    said: dict[str, Wish] = dict(answer.described or {}) if answer else {}
    if inquiry.purpose == CANCEL:
        details = {slot: next(iter(own)) for slot, own in inquiry.changes.items()}
        said = {**inquiry.wishes, **details, **said}
    elif NAME in inquiry.wishes:
        said.setdefault(NAME, inquiry.wishes[NAME])
    return [call for call in bookings if _fits(domain, call, said)] or bookings


def _fits(domain: Domain, booking: Call, said: Mapping[str, Wish]) -> bool:
    cells = {**(booking.terms.row or {}), **booking.terms.details}
    for name, wish in said.items():
        slot = domain.all_slots[name]
        if wish and wish != DONTCARE and name in cells:
            values = (cells[name], *slot.facet(cells[name]))
            if not any(implies(slot, value, wish) for value in values):
                return False
    return True


def _begin_change(turn: Understood, inquiry: Inquiry, booking: Call) -> None:
    """Draft a change of the booking, with the new details and wishes that were given so far."""
    domain, row = turn.domains[inquiry.domain], booking.terms.row or {}
    subtask, draft = turn.state.subtasks[domain.name], change_of(booking, 1.0)
    given, changeable = booking.keys or {}, domain.details_of(draft.transaction)
    changes = {
        slot: own
        for slot, own in inquiry.changes.items()
        if slot in changeable and next(iter(own)) not in (given.get(slot), draft.best(slot)[0])
    }
    wishes = {s: w for s, w in inquiry.wishes.items() if (s, w) != (NAME, booking.terms.name)}
    moves = bool(domain.has_catalogue and (wishes or (domain.moment_slots and not changes)))
    subtask.draft = draft.replace(details={**draft.details, **changes}, moves=moves)
    is_news = booking.keys is not None and bool(turn.question or not (changes or wishes))
    if (is_news or (moves and len(inquiry.options) > 1)) and not turn.bookings:
        # The user hears what was found before being asked what to change, and which of several
        # is to move, since its review will say only where to.
        turn.notices += (_told(booking, 1),)
        turn.bookings = (booking,)
    if moves and domain.moment_slots:
        _search_from(subtask, domain, row, wishes)


def _search_from(
    subtask: Subtask, domain: Domain, row: Mapping[str, str], stated: Mapping[str, Wish]
) -> None:
    """A booking that moves keeps its doctor, and its day if only something else is to change."""
    day, *time = (slot.name for slot in domain.moment_slots)
    if stated and subtask.history.last_name and not subtask.dealt_with:
        # The user had picked the new row before they heard of the booking.
        return
    belief, is_open = (
        subtask.belief,
        not stated or bool({DONTCARE, ANYTHING, ""} & {*stated.values()}),
    )
    dropped = {day, *time, NAME} - stated.keys()
    slots = {slot: own for slot, own in belief.slots.items() if slot not in dropped}
    for name in domain.search_slots:
        is_kept = name not in time and not (name == day and is_open)
        if (
            is_kept
            and name not in stated
            and (values := domain.slots[name].facet(row.get(name, "")))
        ):
            slots[name] = {values[0]: 1.0}
    prefer = belief.prefer if stated else {}
    subtask.belief = belief.replace(slots=slots, prefer=prefer, method={BY_CONSTRAINTS: 1.0})
    subtask.dealt_with = False
    if not stated:
        subtask.pending = subtask.pending.replace(question=day)
    catalogue = domain.catalogue
    own = (n for n in catalogue.named(row.get(NAME, "")) if catalogue.rows[n] == row)
    refuse_rows(subtask, [key_of(domain, n) for n in own])
