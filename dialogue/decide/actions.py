"""What a policy may do: the actions, which of them are allowed (the mask), and their moves.

An action is an index. `GENERAL_ACTIONS` come first, then `SLOT_KINDS` for each slot in turn, and
in a space that books, `LATER_ACTIONS`. With the slots food and area, action 4 is `request_food`
and action 8 is `confirm_area`. Greeting and saying goodbye are fixed replies, and not actions.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.state.acts import NAMING_TYPES
from nextact.dialogue.state.belief import BY_ALTERNATIVES, BY_CONSTRAINTS, BY_NAME, CERTAIN
from nextact.dialogue.state.booking_view import BookingView
from nextact.dialogue.state.conditions import items_for, wish_text
from nextact.dialogue.state.memory import Utterance
from nextact.dialogue.state.mishearings import ENOUGH_ANSWERS
from nextact.dialogue.state.record import PROBING, Move
from nextact.dialogue.state.view import ENOUGH_ACCEPTED, SURE, View

GENERAL_ACTIONS = ("offer", "answer", "alternative", "reqmore")
SLOT_KINDS = ("request", "confirm", "select")
OFFER, ANSWER, ALTERNATIVE, REQMORE = range(len(GENERAL_ACTIONS))
REQUEST, CONFIRM, SELECT = range(len(SLOT_KINDS))
LATER_ACTIONS = ("review", "list")
REVIEW, LIST = range(len(LATER_ACTIONS))

# Below this, another subtask's value is a better guess than the one that was heard.
_WORTH_CONFIRMING = 0.3
# An early offer waits while a wish is between these: too likely to pass over, too weak to rest on.
_HEARD, _FIRM = 0.4, 0.6


def action_count(slot_count: int) -> int:
    return len(GENERAL_ACTIONS) + len(SLOT_KINDS) * slot_count


def slot_action(slot_index: int, kind: int) -> int:
    return action_count(slot_index) + kind


def split_slot_action(action: int) -> tuple[int, int]:
    """The slot's index and the kind."""
    return divmod(action - len(GENERAL_ACTIONS), len(SLOT_KINDS))


class ActionSpace(ABC):
    """A family of policies' actions: their names, when each is allowed, and what each does."""

    # The name that a checkpoint records.
    name: str
    # Whether it has actions for a booking's details. If not, fixed rules ask for them.
    books = False

    @abstractmethod
    def names(self, domain: Domain) -> list[str]: ...

    @abstractmethod
    def mask(self, view: View) -> list[bool]: ...

    @abstractmethod
    def move(self, view: View, action: int) -> Move | Utterance: ...


class SummaryActions(ActionSpace):
    """The actions of a search, under the masks of learned policies."""

    name = "summary"
    # The actions that come after those of the slots.
    later: Sequence[str] = ()

    @property
    def slotless_count(self) -> int:
        """How many of its actions are about no particular slot."""
        return len(GENERAL_ACTIONS) + len(self.later)

    def names(self, domain: Domain) -> list[str]:
        per_slot = (f"{kind}_{slot}" for slot in domain.search_slots for kind in SLOT_KINDS)
        return [*GENERAL_ACTIONS, *per_slot]

    def mask(self, view: View) -> list[bool]:
        return _without_answered(view, _learned_mask(view))

    def move(self, view: View, action: int) -> Move:
        if action == ANSWER:
            return Move("answer", view.named or view.history.last_name)
        if action < len(GENERAL_ACTIONS):
            return Move(GENERAL_ACTIONS[action])
        index, kind = split_slot_action(action)
        return Move(SLOT_KINDS[kind], view.domain.search_slots[index])


class BenchmarkActions(SummaryActions):
    """The same actions, under the masks of the PyDial benchmark."""

    name = "benchmark"

    def mask(self, view: View) -> list[bool]:
        return _benchmark_mask(view, view.mode == BY_CONSTRAINTS and _ready_to_offer(view))


class BookingActions(SummaryActions):
    """The summary actions, then `SLOT_KINDS` for each detail, then `LATER_ACTIONS`.

    A `call` is no action: it follows the yes to a review. An offer is allowed from the first firm
    wish, where the benchmark's mask waits for a fourth slot. In place of those questions, it says
    what the row has where a wish may have been missed.
    """

    name = "booking"
    books = True
    later = LATER_ACTIONS

    def names(self, domain: Domain) -> list[str]:
        per_detail = (f"{kind}_{slot}" for slot in domain.details for kind in SLOT_KINDS)
        return [*super().names(domain), *per_detail, *LATER_ACTIONS]

    def mask(self, view: View) -> list[bool]:
        if view.booking:
            return _without_answered(view, _booking_mask(view, view.booking))
        mask = _learned_mask(view, offers_early=True)
        is_free = mask.count(True) > 1
        if is_free:
            mask = _without_idle_acts(view, mask)
            for slot in view.domain.suggestible_wishes:
                mask[slot_action(view.domain.askable.index(slot), CONFIRM)] |= proposes(view, slot)
        # A list is volunteered only in a domain that says how long one may be.
        may_list = (
            view.domain.rules.max_options and is_free and view.history.last_act.type != "list"
        )
        lists = bool(may_list and view.accepted and view.matches.bit_count() > 1)
        details = [False] * (len(SLOT_KINDS) * len(view.domain.details))
        return _without_answered(view, [*mask, *details, False, lists])

    def move(self, view: View, action: int) -> Move:
        if action in (OFFER, ALTERNATIVE):
            return Move(GENERAL_ACTIONS[action], PROBING)
        if action < len(GENERAL_ACTIONS):
            return super().move(view, action)
        index, kind = split_slot_action(action)
        if index == len(view.domain.askable):
            return Move("review") if kind == REVIEW else Move("list", "list")
        slot = view.domain.askable[index]
        return Move(
            "suggest" if kind == CONFIRM and proposes(view, slot) else SLOT_KINDS[kind], slot
        )


SUMMARY_ACTIONS = SummaryActions()
BOOKING_ACTIONS = BookingActions()


def later_action(domain: Domain, kind: int) -> int:
    return slot_action(len(domain.askable), kind)


def proposes(view: View, slot: str) -> bool:
    """Whether to confirm this slot is to propose another subtask's value for it."""
    if slot not in view.suggested:
        return False
    if slot in view.domain.details:
        return view.booking is not None and view.booking.draft.best(slot)[1] < _WORTH_CONFIRMING
    return slot not in view.accepted and view.belief.best(slot)[1] < _WORTH_CONFIRMING


def is_answered(view: View, kind: str, slot: str) -> bool:
    """Whether this question has had two clear answers that agree, and nothing else since."""
    hearing = view.subtask.hearings.get(slot)
    if hearing is None or not hearing.is_settled:
        return False
    value = wish_text(next(iter(view.subtask.heard(slot)), ""))
    if not hearing.is_no:
        return value == hearing.answer
    is_proposal = kind == "suggest" or (kind == "confirm" and proposes(view, slot))
    return kind != "request" and (view.suggested[slot] if is_proposal else value) == hearing.answer


def _without_answered(view: View, mask: list[bool]) -> list[bool]:
    """`deciding.py` would overrule such a question. The mask lets a policy choose another."""
    for slot, hearing in view.subtask.hearings.items():
        if hearing.agreeing >= ENOUGH_ANSWERS and slot in view.domain.askable:
            first = slot_action(view.domain.askable.index(slot), REQUEST)
            for action, kind in enumerate(SLOT_KINDS, first):
                if action < len(mask) and mask[action] and mask.count(True) > 1:
                    mask[action] = not is_answered(view, kind, slot)
    return mask


def _booking_mask(view: View, booking: BookingView) -> list[bool]:
    """Once the row is chosen. A wish may still be checked, as the wrong row is a wrong booking."""
    mask = [False] * len(GENERAL_ACTIONS)
    for slot in view.domain.search_slots:
        heard = view.belief.slots.get(slot, ()) if booking.row is not None else ()
        is_doubtful = bool(heard) and view.belief.best(slot)[1] < CERTAIN
        mask += (is_doubtful, is_doubtful, is_doubtful and len(heard) > 1)
    missing, details = sum(booking.missing, ()), booking.draft.details
    for slot in view.domain.details:
        value, probability = booking.draft.best(slot) if slot in booking.details else ("", 0.0)
        is_doubtful = bool(value) and probability < CERTAIN
        is_lacking = slot in missing
        rivals = len(details[slot]) - (DONTCARE in details[slot]) if is_doubtful else 0
        mask += (
            is_lacking or is_doubtful,
            is_doubtful or (is_lacking and proposes(view, slot)),
            rivals > 1,
        )
    return [*mask, booking.may_review, False]


def owes_answer(view: View) -> bool:
    """Whether the user has clearly named a new row, or clearly asked about the one at hand."""
    if view.named and view.surely_named not in ("", view.history.last_name):
        return True
    if view.named and view.subtask.verdicts.refused and _asks_for_the_refused_row(view):
        return True
    # PyDial never drops a request for the name.
    asked = view.belief.requested
    for slot, probability in asked.items() if view.mode != BY_ALTERNATIVES else ():
        if probability >= SURE and slot != NAME:
            return bool(view.surely_named) if view.named else view.offer_stands
    return False


def _asks_for_the_refused_row(view: View) -> bool:
    """The user names a row that they refused. Their no may have been misheard, or regretted."""
    is_asking = view.surely_named and view.mode == BY_NAME and not view.subtask.dealt_with
    return bool(is_asking) and view.last_row is not None and view.is_refused(view.last_row)


def _benchmark_mask(view: View, may_offer: bool) -> list[bool]:
    has_offer, heard = bool(view.history.last_name), view.belief.slots
    mask = [
        may_offer,
        view.mode == BY_NAME,
        has_offer and view.subtask.wants_alternative,
        has_offer,
    ]
    for slot in view.domain.search_slots:
        values = len(heard[slot]) if slot in heard else 0
        mask += (True, values > 0, values > 1)
    return mask


def _learned_mask(view: View, offers_early: bool = False) -> list[bool]:
    """The masks of learned policies: the benchmark's, amended to keep the API's promises."""
    if (pending := _owed_action(view)) is not None:
        mask = [False] * action_count(len(view.domain.search_slots))
        mask[pending] = True
        return mask
    history, may_offer = view.history, False
    # "How about Thai, then?" after a no-match asks for a first offer too.
    if view.mode == BY_CONSTRAINTS or (view.mode == BY_ALTERNATIVES and not history.last_name):
        may_offer = (offers_early and _has_firm_wishes(view)) or _ready_to_offer(view)
    mask = _benchmark_mask(view, may_offer)
    if view.requested:
        mask[ANSWER] |= bool(view.named) or view.offer_stands
    elif view.named in ("", history.last_name):
        # It would recite a fact that nobody asked for.
        mask[ANSWER] = False
    if view.subtask.method_inferred and history.last_act.type in NAMING_TYPES:
        mask[ALTERNATIVE] |= not (view.belief.is_content or view.belief.says("silence"))
    for index, slot in enumerate(view.domain.search_slots if history.confirmed else ()):
        if slot in history.confirmed:
            value, probability = view.belief.best(slot)
            if probability >= CERTAIN and wish_text(value) in history.confirmed[slot]:
                mask[slot_action(index, CONFIRM)] = False
    return mask


def _without_idle_acts(view: View, mask: list[bool]) -> list[bool]:
    """Forbids the same act twice running, and "anything else?" while the user awaits something.

    Each wastes only one turn, which a learner cannot tell from noise, so it would learn to loop.
    """
    fresh = mask.copy()
    for action in repeating_actions(view):
        if action < len(fresh):
            fresh[action] = False
    if fresh[REQMORE]:
        wants_row = (fresh[OFFER] and not view.offer_stands) or (
            fresh[ALTERNATIVE] and view.mode == BY_ALTERNATIVES
        )
        wants_fact = fresh[ANSWER] and view.requested and view.offer_stands and not view.named
        fresh[REQMORE] = not (wants_row or wants_fact)
    return fresh if any(fresh) else mask


def repeating_actions(view: View) -> Sequence[int]:
    """The actions that would only say the system's last act again."""
    kind, items = view.history.last_act
    if kind == "reqmore":
        return (REQMORE,)
    said = {slot for slot, _, _ in items if slot != NAME}
    if kind in SLOT_KINDS and len(said) == 1:
        slots, how = view.domain.askable, SLOT_KINDS.index(kind)
        return [slot_action(slots.index(slot), how) for slot in said if slot in slots]
    if kind == "answer":
        # A name alone may only have taken the row up, and a question about it is then new.
        asked = set(view.requested) - ({NAME} if said else set())
        return (ANSWER,) if said == asked else ()
    if kind == "offer":
        # An offer is new if it must now mention a further wish.
        if view.last_row is None or not view.fits(view.last_row) or not said >= view.wishes.keys():
            return ()
        return (OFFER,) if view.row_to_offer() == view.last_row else ()
    if kind == ("nomore" if view.matches else "nomatch"):
        stated = {item for item in items if item.slot != NAME and item.value != DONTCARE}
        searched = {item for slot, wish in view.wishes.items() for item in items_for(slot, wish)}
        rows = {OFFER: view.row_to_offer(), ALTERNATIVE: view.fresh_match()}
        return [action for action, row in rows.items() if row is None and stated == searched]
    return ()


def _has_firm_wishes(view: View) -> bool:
    """Whether the user has a firm wish, and none that was only half heard."""
    has_one = False
    for slot, heard in view.belief.slots.items():
        for wish, chance in heard.items():
            if slot != NAME and wish != DONTCARE and (chance >= _HEARD or slot in view.accepted):
                if chance < _FIRM:
                    return False
                has_one = True
            break
    return has_one


def _owed_action(view: View) -> int | None:
    """The only action allowed, where the API promises one reply whatever the policy."""
    if owes_answer(view):
        return ANSWER
    if _owes_no_match(view) or _owes_best_row(view):
        return OFFER
    return REQMORE if _is_satisfied(view) else None


def _is_satisfied(view: View) -> bool:
    """Whether the user said thanks or yes to a row, and nothing else.

    A simulated user would put up with the same offer again, so a policy cannot learn this.
    """
    last_type = view.history.last_act.type
    if not view.belief.discourse or view.requested or last_type not in (*NAMING_TYPES, "reqmore"):
        return False
    # A yes to "anything else?" is not contentment.
    kinds = ("thankyou", "ack") if last_type == "reqmore" else ("thankyou", "ack", "affirm")
    content = sum([view.belief.discourse.get(kind, 0.0) for kind in kinds])
    asks_for_more = view.mode == BY_ALTERNATIVES and view.subtask.wants_alternative
    return content >= SURE and view.offer_stands and not asks_for_more


def _owes_no_match(view: View) -> bool:
    """No question can help when nothing matches wishes that are certain."""
    if view.matches or view.mode == BY_NAME or view.history.last_act.type == "nomatch":
        return False
    return all(view.belief.best(slot)[1] >= CERTAIN for slot in view.accepted)


def _owes_best_row(view: View) -> bool:
    """Whoever clearly asks for the cheapest has said what decides, and needs no more questions."""
    if not view.subtask.pending.best_row or view.mode != BY_CONSTRAINTS:
        return False
    return all(view.belief.best(slot)[1] >= SURE for slot in view.belief.slots.keys() - {NAME})


def _ready_to_offer(view: View) -> bool:
    return len(view.accepted) >= ENOUGH_ACCEPTED or not view.discriminable
