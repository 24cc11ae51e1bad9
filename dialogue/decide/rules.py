"""The hand-written policy of the PyDial benchmark. It ignores the masks."""

from collections.abc import Callable, Sequence

from nextact.dialogue.decide import actions
from nextact.dialogue.decide.policy import Policy
from nextact.dialogue.state.acts import NAMING_TYPES
from nextact.dialogue.state.belief import BY_ALTERNATIVES, BY_CONSTRAINTS, BY_NAME
from nextact.dialogue.state.record import Choice, Move
from nextact.dialogue.state.view import ENOUGH_ACCEPTED, SURE, Situation, View

_WORTH_CHECKING = 0.3
_SELECT_UP_TO = 0.6
_SELECT_WITHIN = 0.2

Rule = Callable[[View], Choice | None]


class RulePolicy(Policy):
    version = "rules-1"

    def __init__(self, hands_off: bool = True) -> None:
        self.hands_off = hands_off

    def choose_actions(self, situations: Sequence[Situation]) -> list[Choice]:
        return [first_that_applies(_RULES, situation.running) for situation in situations]


def first_that_applies(rules: Sequence[Rule], view: View) -> Choice:
    for rule in rules:
        if choice := rule(view):
            choice.rule = rule.__name__.lstrip("_")
            return choice
    return Choice(actions.REQMORE, rule="ask_what_else")


def _follow_mode(view: View) -> Choice | None:
    if actions.owes_answer(view):
        return _answer(view)
    if view.mode == BY_CONSTRAINTS and len(view.accepted) >= ENOUGH_ACCEPTED:
        return Choice(actions.OFFER)
    if view.mode == BY_ALTERNATIVES:
        return Choice(actions.ALTERNATIVE)
    if view.mode == BY_NAME and (view.surely_named or view.history.last_name):
        if view.belief.is_content and not view.requested and view.history.last_name:
            return Choice(actions.REQMORE)
        return _answer(view)
    return None


def _after_thanks(view: View) -> Choice | None:
    accepts = (
        view.belief.says("affirm") and view.history.last_act.type == "offer" and view.offer_stands
    )
    is_content = accepts or (view.belief.is_thanks and view.history.last_name)
    return Choice(actions.REQMORE) if is_content else None


def _check_doubtful_slot(view: View) -> Choice | None:
    for index, slot in enumerate(view.domain.search_slots):
        if _WORTH_CHECKING < view.belief.best(slot)[1] < SURE:
            best, *others = view.belief.slots[slot].values()
            close_call = others and best <= _SELECT_UP_TO and best - others[0] < _SELECT_WITHIN
            kind = actions.SELECT if close_call else actions.CONFIRM
            return Choice(actions.slot_action(index, kind))
    return None


def _present_result(view: View) -> Choice | None:
    if view.discriminable:
        return None
    if view.history.last_act.type in NAMING_TYPES and view.requested and view.offer_stands:
        return _answer(view)
    return Choice(actions.OFFER)


def _ask_for_slot(view: View) -> Choice | None:
    for index, slot in enumerate(view.domain.search_slots):
        if view.belief.best(slot)[1] < SURE:
            return Choice(actions.slot_action(index, actions.REQUEST))
    return None


def _answer(view: View) -> Choice:
    name = view.surely_named or view.history.last_name
    return Choice(actions.ANSWER, move=Move("answer", name))


_RULES = (_follow_mode, _after_thanks, _check_doubtful_slot, _present_result, _ask_for_slot)
