"""`rules-tuned`: the best hand-written policy that we could make, and the baseline for learning.

Each rule proposes actions, the best first. The policy takes the first proposal that the masks allow
and that would not say the last act again: an act that failed once seldom works straight after, and
users hang up on it.
"""

from collections.abc import Iterator, Sequence

from nextact.dialogue.decide.actions import (
    ALTERNATIVE,
    ANSWER,
    CONFIRM,
    OFFER,
    REQMORE,
    REQUEST,
    SLOT_KINDS,
    slot_action,
    split_slot_action,
)
from nextact.dialogue.decide.policy import Policy
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.state.belief import BY_ALTERNATIVES
from nextact.dialogue.state.record import Choice
from nextact.dialogue.state.view import Situation, View

_TRUSTED = 0.6
_MAX_ASKS = 2

Proposals = Iterator[int]


class TunedRulePolicy(Policy):
    version = "rules-tuned-1"

    def choose_actions(self, situations: Sequence[Situation]) -> list[Choice]:
        views = [situation.running for situation in situations]
        return [_choose(view, self.actions.mask(view)) for view in views]


def _choose(view: View, allowed: Sequence[bool]) -> Choice:
    if sum(allowed) == 1:
        return Choice(allowed.index(True), rule="keep_promise")
    for rule in _RULES:
        for action in rule(view):
            if allowed[action] and not _says_it_again(view, action):
                return Choice(action, rule=rule.__name__.lstrip("_"))
    return Choice(allowed.index(True), rule="nothing_new_to_say")


def _says_it_again(view: View, action: int) -> bool:
    kind, items = view.history.last_act
    if action == OFFER:
        if not view.matches:
            return kind == "nomatch"
        return kind == "offer" and view.offer_stands
    if action == ALTERNATIVE:
        return kind == ("nomore" if view.matches else "nomatch") and view.fresh_match() is None
    if action == ANSWER:
        told = {item.slot for item in items} - {NAME}
        same_row = view.named in ("", view.history.last_name)
        return kind == "answer" and same_row and told == set(view.requested) - {NAME}
    if action == REQMORE:
        return kind == "reqmore"
    index, asking = split_slot_action(action)
    slot = view.domain.search_slots[index]
    return kind == SLOT_KINDS[asking] and any(item.slot == slot for item in items)


def _answer_question(view: View) -> Proposals:
    if view.mode != BY_ALTERNATIVES and view.requested:
        yield ANSWER


def _offer_another(view: View) -> Proposals:
    if view.mode == BY_ALTERNATIVES:
        yield ALTERNATIVE


def _check_doubtful_wish(view: View) -> Proposals:
    for index, slot in enumerate(view.domain.search_slots):
        if slot in view.accepted and view.belief.best(slot)[1] < _TRUSTED:
            yield slot_action(index, CONFIRM)


def _ask_what_narrows_most(view: View) -> Proposals:
    slots, asked = view.domain.search_slots, view.history.asked
    entropy = view.spread[1]
    unknown = [i for i, slot in enumerate(slots) if slot not in view.accepted and entropy[i] > 0]
    for index in sorted(unknown, key=lambda i: (asked.get(slots[i], 0), -entropy[i])):
        if asked.get(slots[index], 0) < _MAX_ASKS:
            yield slot_action(index, REQUEST)


def _present_result(view: View) -> Proposals:
    yield OFFER


def _ask_again(view: View) -> Proposals:
    slots = view.domain.search_slots
    for index in sorted(range(len(slots)), key=lambda i: view.belief.best(slots[i])[1]):
        yield slot_action(index, REQUEST)
        yield slot_action(index, CONFIRM)
    yield REQMORE


_RULES = (
    _answer_question,
    _offer_another,
    _check_doubtful_wish,
    _ask_what_narrows_most,
    _present_result,
    _ask_again,
)
