"""The front desk's fixed rules: questions to the backend, and going on after an aside.

A question is a call that changes nothing: a find, a lookup, a check or a search.
"""

from collections.abc import Sequence

from nextact.dialogue.decide.courtesies import said_again
from nextact.dialogue.decide.house_rules import Ruling, missing_value, requested_move
from nextact.dialogue.state.acts import Act, Item
from nextact.dialogue.state.belief import LIKELY
from nextact.dialogue.state.inquiries import MAX_FRUITLESS, Inquiry
from nextact.dialogue.state.ledger import FIND, LOOKUP, MAKE, Terms
from nextact.dialogue.state.memory import Utterance, notice
from nextact.dialogue.state.record import Move, Understood
from nextact.dialogue.state.searches import search_needed
from nextact.dialogue.state.view import Situation, View

# A wish that is less likely than this is confirmed before the backend is searched by it.
# Under a preference it must be surer: no listener would notice that a row is the best of too few.
_WORTH_A_SEARCH, _WORTH_A_RANKING = 0.6, 0.9
_WORTH_READING_BACK = 0.3
# A slot that was asked for this often is not asked for again just to narrow a search.
_ASKED_TO_NARROW = 2
# The acts that still await the user's answer after an aside.
_PROMPTS = ("request", "confirm", "select", "offer", "list", "review")
# So do these, while there is a booking to try again.
_SETBACKS = ("refused", "failed")

Reply = tuple[str, Move | Utterance]


def urgent_reply(understood: Understood) -> Reply | None:
    """A call that is out comes first, and then a hand-off that tracking has found to be due."""
    state = understood.state
    if state.question:
        return "repeat_the_call", Move("call")
    if "topic" in understood.held:
        understood.handoff = "topic"
    if state.ledger.pending:
        return None
    if understood.handoff:
        return f"hand_off_for_{understood.handoff}", Utterance(Act("handoff"), state.running)
    if understood.held and not understood.answered:
        # It was said while a question was out.
        understood.discourse.update(dict.fromkeys(understood.held, 1.0))
    return None


def desk_reply(understood: Understood, situation: Situation) -> Reply | None:
    """The greeting, a question about an unsure topic, an inquiry's next step, or resuming."""
    state = understood.state
    if not (state.inquiries or understood.digressed or understood.topic_question):
        is_opening = state.turns == 0 and _has_asked_for_nothing(understood)
        return ("greet", Utterance(Act("hello"))) if is_opening else None
    if any(map(understood.says, ("human", "bye", "wait"))):
        return None
    if understood.topic_question:
        return "confirm_the_topic", understood.topic_question
    if state.inquiries:
        return _inquire(understood, state.inquiries[-1])
    return _resume(understood, situation)


def _has_asked_for_nothing(understood: Understood) -> bool:
    """Whoever only greets a front desk may want any of its services, and not a new booking."""
    domains = [understood.domains[name] for name in understood.state.subtasks]
    if understood.changed or understood.notices or understood.discourse.keys() - {"hello"}:
        return False
    if not (domains and all(each.findable or each.lookups or each.topics for each in domains)):
        return False
    given = understood.given
    guesses = given.reading.evidence if given.reading else given.user_acts
    acts = guesses[0].acts if isinstance(guesses, list) and guesses else ()
    has_nothing_to_ask = not any(each.has_catalogue or each.transactions for each in domains)
    return has_nothing_to_ask or [str(act) for act in acts] == ["hello()"]


def _inquire(understood: Understood, inquiry: Inquiry) -> Reply:
    """Its next step: ask which booking is meant, give up, ask for a key, or ask the backend."""
    state, domain = understood.state, understood.domains[inquiry.domain]
    state.running = domain.name
    if inquiry.options:
        # The question names them all, and their numbers must be its own.
        understood.notices = tuple(n for n in understood.notices if not _tells_a_booking(n.act))
        understood.bookings = tuple(filter(None, map(state.ledger.booking, inquiry.options)))
        items = (Item("booking", str(n + 1)) for n in range(len(understood.bookings)))
        return "ask_which_booking", Utterance(Act("select", tuple(items)), domain.name)
    keys = inquiry.keys_to_use(domain)
    if keys is None or (state.fruitless >= MAX_FRUITLESS and inquiry.purpose != MAKE):
        understood.handoff = "not_found"
        understood.notices += (notice(domain.name, "no_keys"),) * (keys is None)
        return "hand_off_for_not_found", Utterance(Act("handoff"), domain.name)
    if act := _question_about_keys(inquiry, keys, state.last.act):
        return "ask_for_a_key", Utterance(act, domain.name)
    kind = LOOKUP if inquiry.purpose == LOOKUP else FIND
    terms = Terms(
        domain.name, inquiry.name, kind, None, None, {k: inquiry.best(k)[0] for k in keys}
    )
    state.ask(terms, domain.numbers_among(keys))
    return "ask_the_backend", Move("call")


def _tells_a_booking(act: Act) -> bool:
    return act.type == "say" and act.items[0].slot == "booking"


def _question_about_keys(inquiry: Inquiry, keys: Sequence[str], last: Act) -> Act | None:
    """The keys are asked for and then read back, since a misheard one may be somebody else's."""
    for key in keys:
        if inquiry.best(key)[1] <= _WORTH_READING_BACK:
            return Act("request", (Item(key),))
    unsure = [
        Item(key, inquiry.best(key)[0])
        for key in keys
        if inquiry.best(key)[1] <= LIKELY
        or (inquiry.reads_back and not inquiry.is_vouched_for(key))
    ]
    if not unsure:
        return None
    unsure.sort(key=lambda item: inquiry.best(item.slot)[1])
    if last == Act("confirm", (unsure[0],)):
        # Reading it back has settled nothing. Hearing it again tells more than another yes.
        return Act("request", (Item(unsure[0].slot),))
    # Two are read back together, and then one by one if that has not done.
    return Act("confirm", tuple(unsure[: 1 if last.type == "confirm" and last.items[1:] else 2]))


def _resume(understood: Understood, situation: Situation) -> Reply | None:
    """After an aside, ask again what was being asked. None if the policy is to go on instead."""
    state = understood.state
    name = state.running or next((each.subtask for each in understood.notices), None)
    has_more = understood.changed or understood.asked_for_rows
    has_comparison = any(len(each.keys) > 1 for each in understood.notices)
    if has_comparison and not (has_more or (name and _is_filling_in(situation.view(name)))):
        # The user is choosing, so the comparison takes the place of a question.
        return "compare", Utterance(Act("reqmore"), name)
    if not has_more:
        again = said_again(understood, situation)
        prompts = (*_PROMPTS, *_SETBACKS) if state.has_live_draft else _PROMPTS
        if isinstance(again, Move) or (again and again.act.type in prompts):
            return "repeat", again
    views = map(situation.view, situation.candidates)
    if any(_is_under_way(view) for view in views):
        return None
    return "ask_what_else", Utterance(Act("reqmore"), name)


def _is_filling_in(view: View) -> bool:
    return bool(view.booking) and view.history.last_act.type not in ("offer", "list")


def _is_under_way(view: View) -> bool:
    subtask = view.subtask
    if subtask.has_live_draft:
        return True
    is_asking = view.belief.slots or view.belief.prefer or view.requested or subtask.pending.listing
    return bool(is_asking) and not view.is_at_rest


def search_first(view: View) -> Ruling | None:
    """In a domain whose rows are the backend's, what must happen before a policy can choose."""
    # Under a preference, wider wishes may have a better row than the one being booked.
    has_its_row = view.booking and not view.subtask.pending.best_row
    if has_its_row or view.is_at_rest or (view.requested and view.offer_stands):
        return None
    if view.subtask.pending.question:
        return requested_move(view)
    if search_needed(view) is None:
        return _narrowing_question(view) or (_unsure_wish(view) if view.order else None)
    if not view.surely_named and (question := missing_value(view)):
        return question
    if question := _unsure_wish(view):
        return question
    first = view.domain.search_slots[0]
    has_wishes = view.accepted or view.order or view.named or view.subtask.pending.listing
    if not (has_wishes or first in view.history.asked):
        return "ask_before_searching", Move("request", first)
    return "search", Move("search")


def _unsure_wish(view: View) -> Ruling | None:
    least = _WORTH_A_RANKING if view.order else _WORTH_A_SEARCH
    for slot in view.wishes:
        if 0 < view.belief.best(slot)[1] < least and slot not in view.history.confirmed:
            return "confirm_before_searching", Move("confirm", slot)
    return None


def _narrowing_question(view: View) -> Ruling | None:
    """The user wants none of the rows held, and the backend has others. A new wish brings them."""
    subtask = view.subtask
    if not (subtask.rows and subtask.rows.more and view.matches) or subtask.pending.picked:
        return None
    wants_a_new_one = subtask.wants_alternative or subtask.pending.listing == "more"
    if view.best_match() is not None and (view.has_fresh_match or not wants_a_new_one):
        return None
    # The rows come earliest first, so a day or a time says most about which others to bring.
    for slot in (*[each.name for each in view.domain.moment_slots], *view.domain.search_slots):
        asked = view.history.asked.get(slot, 0)
        is_settled = isinstance((view.accepted if asked else view.wishes).get(slot), str)
        if not is_settled and asked < _ASKED_TO_NARROW:
            return "ask_to_narrow_the_search", Move("request", slot)
    return None
