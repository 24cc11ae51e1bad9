"""`rules-tuned`: the best hand-written policy that we could make, and the baseline for learning.

Each rule proposes actions, the best first, and the policy takes the first that the masks allow. Its
thresholds were searched on the dialogues that `comnet` is trained on, for the same reward.
"""

from collections.abc import Callable, Sequence

from nextact.dialogue.decide.actions import (
    ALTERNATIVE,
    ANSWER,
    BOOKING_ACTIONS,
    CONFIRM,
    OFFER,
    REQMORE,
    REQUEST,
    SELECT,
    repeating_actions,
)
from nextact.dialogue.decide.policy import Policy, follow_last_move
from nextact.dialogue.decide.thresholds import Thresholds
from nextact.dialogue.decide.tuned_bookings import BOOKING_RULES, Proposals, asking, checking
from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.state.belief import BY_ALTERNATIVES
from nextact.dialogue.state.record import Choice
from nextact.dialogue.state.view import SURE, Situation, View
from nextact.dialogue.state.weighing import FITTED

# The rules that only do what a guarantee or the user asks for.
AS_ASKED = frozenset({"keep_a_guarantee", "answer_question", "offer_another"})

_Rule = Callable[[View, Thresholds], Proposals]


class TunedRulePolicy(Policy):
    version = "rules-tuned-6"
    actions = BOOKING_ACTIONS
    weighing = FITTED

    def __init__(self, limits: Thresholds | None = None) -> None:
        self._limits = limits or Thresholds()
        self._search_rules: Sequence[_Rule] = _RULES

    def choose_subtasks(self, situations: Sequence[Situation]) -> list[Choice]:
        return [_unless_weakly_heard(each, self._limits) for each in situations]

    def choose_actions(self, situations: Sequence[Situation]) -> list[Choice]:
        views = [situation.running for situation in situations]
        return [self.choose_among(view, self.actions.mask(view)) for view in views]

    def choose_among(self, view: View, allowed: Sequence[bool]) -> Choice:
        limits, booking = self._limits, view.booking
        if allowed.count(True) == 1:
            return Choice(allowed.index(True), rule="keep_a_guarantee")
        if booking:
            # The mask lets a booking's question be put again, and most rules would rather not.
            repeats = repeating_actions(view)
            for booking_rule, may_repeat in BOOKING_RULES:
                for action in booking_rule(view, booking, limits):
                    if allowed[action] and (may_repeat or action not in repeats):
                        return Choice(action, rule=booking_rule.__name__[1:])
        else:
            for rule in self._search_rules:
                for action in rule(view, limits):
                    if allowed[action]:
                        return Choice(action, rule=rule.__name__[1:])
        return Choice(allowed.index(True), rule="nothing_new_to_say")


class EagerRulePolicy(TunedRulePolicy):
    """It offers as soon as the masks allow, and so shows how much they do by themselves."""

    version = "rules-eager-2"

    def __init__(self) -> None:
        super().__init__()
        self._search_rules = [rule for rule in _RULES if rule not in _CAREFUL_RULES]


def _unless_weakly_heard(situation: Situation, limits: Thresholds) -> Choice:
    """The subtask that moved last, unless so faintly that the running one should go on."""
    state, latest = situation.state, follow_last_move(situation)
    names = list(state.subtasks)
    subtask = state.subtasks[names[latest.index]]
    needed = limits.return_from if subtask.history.last_name else limits.switch_from
    running = state.running
    if subtask.strength < needed and running in situation.candidates and running:
        return latest if situation.is_at_rest(running) else Choice(names.index(running))
    return latest


def _answer_question(view: View, limits: Thresholds) -> Proposals:
    if view.mode == BY_ALTERNATIVES or not view.requested:
        return
    if view.named:
        # A doubtful name must not take the place of the row on offer.
        if view.history.last_name in ("", view.named):
            yield ANSWER
    elif view.offer_stands or max(view.belief.requested.values()) >= SURE:
        yield ANSWER


def _take_up_a_name(view: View, limits: Thresholds) -> Proposals:
    is_new = view.named not in ("", view.history.last_name)
    if is_new and view.belief.best(NAME)[1] > limits.name_trusted:
        yield ANSWER


def _offer_another(view: View, limits: Thresholds) -> Proposals:
    if view.mode == BY_ALTERNATIVES:
        yield ALTERNATIVE


def _check_doubtful_wish(view: View, limits: Thresholds) -> Proposals:
    trusted = limits.trusted_with_echoes if view.state.echo else limits.trusted
    for slot, wish in view.accepted.items():
        if wish != DONTCARE and view.belief.slots[slot][wish] < trusted:
            yield from checking(view, slot, limits)


def _narrow_the_search(view: View, limits: Thresholds) -> Proposals:
    """Most failures are a wish that was misheard, and so never searched by."""
    if view.history.turns > limits.ask_until or view.order:
        return
    many = limits.many_if_bookable if view.domain.transactions else limits.many_wishes
    is_broad = view.matches.bit_count() > limits.few_matches and len(view.wishes) < many
    # Whoever is about to book looks hard at an offer, so one costs less than more questions.
    is_broad &= view.subtask.draft is None
    half_heard = _half_heard(view, limits)
    slots = _open_slots(view, half_heard) if is_broad or half_heard else []
    if is_broad:
        slots += [slot for slot in half_heard if slot in view.accepted]
    for slot in slots:
        if view.history.asked.get(slot, 0) < limits.most_asks and (is_broad or slot in half_heard):
            yield asking(view, slot, REQUEST)


def _check_before_offering(view: View, limits: Thresholds) -> Proposals:
    """The row may miss a wish that was only half heard, and the user would not be told."""
    history, unsearched = view.history, _heard_but_not_searched(view)
    row = view.row_to_offer() if unsearched else None
    if row is None or history.turns > limits.check_until:
        return
    risks = {}
    for slot in unsearched:
        if slot in history.confirmed or history.asked.get(slot, 0) > limits.most_asks:
            continue
        risk = view.risk(row, slot)
        if risk > (limits.risk_if_dontcare if slot in view.accepted else limits.risk_if_open):
            risks[slot] = risk
    for slot in sorted(risks, key=lambda slot: -risks[slot]):
        yield asking(view, slot, SELECT)
        yield asking(view, slot, CONFIRM)


def _present_result(view: View, limits: Thresholds) -> Proposals:
    yield OFFER


def _ask_what_else(view: View, limits: Thresholds) -> Proposals:
    """After a reply to an offer that was not understood, an open question gets it said again."""
    yield REQMORE


def _ask_again(view: View, limits: Thresholds) -> Proposals:
    for slot in _open_slots(view, _half_heard(view, limits)):
        yield asking(view, slot, REQUEST)
    for slot in sorted(view.domain.search_slots, key=lambda slot: view.belief.best(slot)[1]):
        yield asking(view, slot, REQUEST)
        yield asking(view, slot, CONFIRM)


_CAREFUL_RULES = (_check_doubtful_wish, _narrow_the_search, _check_before_offering)
_RULES = (
    _answer_question,
    _take_up_a_name,
    _offer_another,
    *_CAREFUL_RULES,
    _present_result,
    _ask_what_else,
    _ask_again,
)


def _heard_but_not_searched(view: View) -> list[str]:
    heard, accepted = view.belief.slots, view.accepted
    slots = view.domain.search_slots
    return [slot for slot in slots if slot in heard and accepted.get(slot, DONTCARE) == DONTCARE]


def _half_heard(view: View, limits: Thresholds) -> list[str]:
    """The slots that show some sign of a wish, but are not searched by."""
    return [
        slot
        for slot in _heard_but_not_searched(view)
        if any(p > limits.half_heard and w != DONTCARE for w, p in view.belief.slots[slot].items())
    ]


def _open_slots(view: View, half_heard: Sequence[str]) -> list[str]:
    """The slots worth asking about: the half heard first, then the least asked and most varied."""
    slots, asked = view.domain.search_slots, view.history.asked
    ranked = sorted([
        (slot not in half_heard, asked.get(slot, 0), -nats, place)
        for place, (slot, nats) in enumerate(zip(slots, view.spread.entropies, strict=True))
        if nats > 0 and slot not in view.accepted
    ])  # fmt: skip
    return [slots[each[-1]] for each in ranked]
