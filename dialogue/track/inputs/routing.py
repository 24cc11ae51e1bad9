"""Which domain an act is about, when its guess does not say: by its slots, its values, the last
question, and how far each subtask has come."""

from collections.abc import Iterable, Sequence

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.wishes import DONTCARE
from nextact.dialogue.state.acts import NAMING_TYPES, Act
from nextact.dialogue.state.draft import is_about_booking
from nextact.dialogue.state.memory import DialogueState, Subtask, focus

_QUESTIONS = ("request", "select", "confirm")
_VERDICTS = ("affirm", "negate", "choose")
_OPENING = ("inform", "hello")


class Router:
    def __init__(
        self, state: DialogueState, on_offer: Sequence[Domain], active: str | None
    ) -> None:
        self._state = state
        self._on_offer = on_offer
        self._active = active
        self._focus = next((each for each in on_offer if each.name == focus(state)), None)

    def route(self, acts: Sequence[Act], heard_already: Iterable[str | None]) -> list[list[Domain]]:
        """For each act of one guess, its domain, or else all those that it fits alike."""
        likeliest = [self._likeliest(act) for act in acts]
        settled = [tied[0].name for tied in likeliest if len(tied) == 1]
        at_hand = self._focus.name if self._focus else None
        routes = []
        for act, tied in zip(acts, likeliest, strict=True):
            if len(tied) > 1:
                preferred = [
                    at_hand if self._answers_booking(act) else None,
                    *settled,
                    self._active,
                    self._new_topic(acts, tied),
                    self._booked(act, tied),
                    at_hand if self._is_open_to(act) else _desk_for(act, tied) or at_hand,
                    self._only_begun(act, tied),
                    *heard_already,
                    _desk_for(act, tied),
                ]
                tied = [found] if (found := break_tie(tied, preferred)) else tied
            routes.append(tied)
        return routes

    def _likeliest(self, act: Act) -> list[Domain]:
        kind, asked = self._state.last.act
        at_hand = self._focus
        if (
            at_hand
            and kind in _QUESTIONS
            and act.items
            and at_hand.name == self._state.last.subtask
        ):
            slots = [at_hand.find_any_slot(item.slot) for item in act.items]
            # An answer to the question is about the question, even with a value that only
            # another domain has.
            answers = all(slot and any(slot.name == item.slot for item in asked) for slot in slots)
            if answers and not self._introduces_a_domain(act):
                return [at_hand]
        return likeliest_domains(act, self._on_offer)

    def _is_open_to(self, act: Act) -> bool:
        """After an order was looked up, "cancel my appointment" is not about orders."""
        if act.type not in ("change", "cancel", "status") or self._focus is None:
            return True
        return bool(self._focus.transactions or self._state.inquiries or act.items)

    def _introduces_a_domain(self, act: Act) -> bool:
        items = [(slot, value) for slot, value, _ in act.items if slot == "type" and value]
        return any(domain.is_introduced_by(*item) for item in items for domain in self._on_offer)

    def _answers_booking(self, act: Act) -> bool:
        """In "yes, and a hotel too", the yes is to the review."""
        if act.type not in _VERDICTS or self._focus is None:
            return False
        return is_about_booking(self._state.last.act, self._focus)

    def _booked(self, act: Act, tied: Sequence[Domain]) -> str | None:
        """What is changed, cancelled or asked about was booked, whatever is at hand now."""
        asks = act.type == "request" and act.items and act.items[0].slot in tied[0].booking_slots
        if not (asks or act.type in ("change", "cancel", "status")):
            return None
        state = self._state
        booked = [call.terms.domain for call in reversed(state.ledger.bookings)]
        drafts = [name for name, own in state.subtasks.items() if own.has_live_draft]
        own = booked if asks else [*drafts, *booked]
        at_hand = [name for name in own if self._focus and name == self._focus.name]
        found = break_tie(tied, [*at_hand, *own])
        return found.name if found else None

    def _only_begun(self, act: Act, tied: Sequence[Domain]) -> str | None:
        subtasks = self._state.subtasks
        begun = [d.name for d in tied if d.name in subtasks and subtasks[d.name].history.turns]
        is_detail = any(item.slot in tied[0].details for item in act.items)
        return begun[0] if len(begun) == 1 and is_detail else None

    def _new_topic(self, acts: Sequence[Act], tied: Sequence[Domain]) -> str | None:
        """Where two domains share a noun, whoever says it anew does not mean the one at hand:
        that one has been served, or its replies are being ignored."""
        at_hand, subtasks = self._focus, self._state.subtasks
        if at_hand is None or at_hand not in tied or at_hand.name not in subtasks:
            return None
        items = [item for act in acts if act.type in _OPENING for item in act.items]
        if not any(v and at_hand.is_introduced_by(s, v) for s, v, _ in items):
            return None
        subtask = subtasks[at_hand.name]
        wishes = [(s, v) for s, v, _ in items if s in at_hand.accept_above and v != DONTCARE]
        known = [subtask.belief.leading(slot) == value for slot, value in wishes]
        last = subtask.history.last_act
        if _is_served(subtask):
            turns_away = not any(known) or last.type in NAMING_TYPES
        else:
            answers = last.type in _QUESTIONS and any(last.items[0].slot == s for s, _ in wishes)
            turns_away = bool(known) and all(known) and not answers and last.type != "reqmore"
        others = [d.name for d in tied if d is not at_hand and not _is_served(subtasks.get(d.name))]
        return others[0] if turns_away and len(others) == 1 else None


def _desk_for(act: Act, tied: Sequence[Domain]) -> str | None:
    """An aside needs no subtask to be under way, and nor does a wish about an earlier booking."""
    findable = [domain.name for domain in tied if domain.findable]
    if act.type in ("change", "cancel", "status") and len(findable) == 1:
        return findable[0]
    return tied[0].name if act.type in ("topic", "status") else None


def _is_served(subtask: Subtask | None) -> bool:
    if subtask is None or not subtask.history.last_name:
        return False
    return subtask.history.last_act.type in (*NAMING_TYPES, "reqmore") or subtask.dealt_with


def likeliest_domains(act: Act, candidates: Sequence[Domain]) -> list[Domain]:
    """The candidates that best explain the act's slots and values: all, if nothing tells."""
    scores = [_fit(act, domain) for domain in candidates]
    best = max(scores, default=0)
    return [domain for domain, score in zip(candidates, scores, strict=True) if score == best]


def _fit(act: Act, domain: Domain) -> int:
    score = 0
    for name, value, _ in act.items:
        slot = domain.find_any_slot(name)
        if act.type == "begin" and value is None:
            score += domain.find_transaction(name) is not None
        elif act.type == "topic" and domain.find_topic(value or name):
            score += 1
        elif value and domain.is_introduced_by(name, value):
            score += 3
        elif slot is not None:
            score += 2 if value and _takes(domain, slot.name, value) else 1
    return score


def _takes(domain: Domain, name: str, value: str) -> bool:
    slot = domain.all_slots[name]
    if name in domain.details:
        # A value that is out of range is still meant for it, and is asked for again.
        return not slot.vocabulary or bool(slot.vocabulary.find(value))
    if slot is domain.name_slot and domain.names_containing(value) and not slot.facet(value):
        return True
    is_quantity = slot.searchable and slot.is_ordered and slot.canonical(value)
    return bool(is_quantity or value[0] == "@" or (slot.vocabulary and slot.vocabulary.find(value)))


def break_tie(tied: Sequence[Domain], preferred: Sequence[str | None]) -> Domain | None:
    """The only domain, or else the first of `preferred` that is among them."""
    if len(tied) == 1:
        return tied[0]
    return next((domain for name in preferred for domain in tied if domain.name == name), None)
