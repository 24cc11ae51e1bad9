"""From what was understood to a move: by a fixed rule, or by the policy's two levels."""

from collections.abc import Sequence

from nextact.dialogue.decide.actions import SLOT_KINDS, is_answered, proposes
from nextact.dialogue.decide.courtesies import fixed_reply
from nextact.dialogue.decide.desk import desk_reply, search_first, urgent_reply
from nextact.dialogue.decide.house_rules import half_heard_name, question_first, requested_move
from nextact.dialogue.decide.options import open_subtasks, option_has_ended
from nextact.dialogue.decide.policy import Policy, PolicyTraits, follow_last_move
from nextact.dialogue.decide.transactions import (
    bound_reply,
    forced_booking_move,
    form_filling,
    offer_to_follow_links,
)
from nextact.dialogue.domain.domain import usual_among
from nextact.dialogue.state.memory import Utterance
from nextact.dialogue.state.record import Choice, Decision, Move, Option, Understood
from nextact.dialogue.state.view import Situation, View


def decide(policy: Policy, understood: Sequence[Understood]) -> list[Decision]:
    """For many dialogues, with one call to each level of the policy."""
    decisions = [open_decision(policy, each) for each in understood]
    if undecided := [each for each in decisions if each.move is None]:
        _choose_subtasks(policy, undecided)
        asking = [each for each in undecided if not settle_by_rule(policy, each)]
        choices = policy.choose_actions([each.situation for each in asking]) if asking else ()
        for decision, choice in zip(asking, choices, strict=True):
            settle(policy, decision, choice)
    for decision, each in zip(decisions, understood, strict=True):
        conclude(policy, decision)
        if each.given.explain:
            _list_options(policy, decision)
    return decisions


def conclude(policy: PolicyTraits, decision: Decision) -> None:
    """Once it has its move, a booking that has become outdated may come first."""
    state = decision.situation.state
    if state.ledger.bookings and not state.question:
        offer_to_follow_links(decision)
        _keep_house_rules(policy, decision)


def open_decision(policy: PolicyTraits, understood: Understood) -> Decision:
    """It has its move already if every policy gives the same reply here."""
    for name in understood.state.subtasks:
        policy.require_domain(understood.domains[name])
    candidates = open_subtasks(understood)
    situation = Situation(understood.state, understood.domains, candidates, understood.now)
    ruling = (
        urgent_reply(understood)
        or bound_reply(understood, situation)
        or desk_reply(understood, situation)
        or fixed_reply(understood, situation)
    )
    rule, reply = ruling or (None, None)
    decision = Decision(situation, policy.hands_off, reply, rule)
    if not understood.state.subtasks:
        taken = [*filter(policy.takes, understood.domains.values())]
        decision.invited_to = [domain.name for domain in usual_among(taken)]
    return decision


def settle_by_rule(policy: PolicyTraits, decision: Decision) -> bool:
    """Whether a booking leaves the policy nothing to choose in the running subtask."""
    view = decision.situation.running
    if view.domain.is_live and (ruling := search_first(view)):
        decision.rule, decision.move = ruling
        return True
    ruling = forced_booking_move(view)
    if ruling is None and view.booking and not policy.actions.books:
        ruling = form_filling(view, view.booking)
    if ruling:
        decision.rule, decision.move = requested_move(view) or ruling
        _keep_house_rules(policy, decision)
    return ruling is not None


def settle(policy: PolicyTraits, decision: Decision, choice: Choice) -> None:
    """Every choice passes here, so no policy can break a house rule."""
    view = decision.situation.running
    if pending := requested_move(view):
        decision.rule, decision.move = pending
    else:
        decision.action_choice, decision.rule = choice, choice.rule
        decision.move = choice.move or policy.actions.move(view, choice.index)
        if view.booking and not policy.actions.mask(view)[choice.index]:
            # Some policies ignore masks.
            decision.rule, decision.move = form_filling(view, view.booking)
        elif policy.hands_off and _asks_a_third_time(view, decision.move):
            decision.rule = "take_two_clear_answers"
            decision.move = form_filling(view, view.booking)[1] if view.booking else Move("offer")
    _keep_house_rules(policy, decision)


def _asks_a_third_time(view: View, move: Move | Utterance) -> bool:
    if isinstance(move, Move):
        return move.kind in (*SLOT_KINDS, "suggest") and is_answered(view, *move)
    return False


def _keep_house_rules(policy: PolicyTraits, decision: Decision) -> None:
    move = decision.move
    if move is None or (isinstance(move, Utterance) and decision.action_choice is None):
        return
    if isinstance(move, Move) and move.kind == "call":
        return
    view = decision.situation.running
    # Sessions that take echoes are spoken ones, in which a name is often half heard.
    question = half_heard_name(view, move) if decision.situation.state.echo else None
    if question := question or question_first(view, move):
        decision.rule, decision.move = question
        move = question[1]
    if isinstance(move, Move) and move.kind == "request" and view.suggested:
        is_first_ask = proposes(view, move.about) and move.about not in view.history.asked
        if (
            is_first_ask
            and (question or not policy.actions.books or decision.situation.state.known)
            and not view.subtask.pending.question
        ):
            decision.move = Move("suggest", move.about)


def _choose_subtasks(policy: Policy, decisions: Sequence[Decision]) -> None:
    asking = []
    for decision in decisions:
        state, candidates = decision.situation.state, decision.situation.candidates
        if len(candidates) == 1:
            state.running = candidates[0]
        elif option_has_ended(decision.situation):
            if policy.actions.books or not _involves_booking(decision.situation):
                asking.append(decision)
            else:
                state.running = list(state.subtasks)[follow_last_move(decision.situation).index]
    choices = policy.choose_subtasks([each.situation for each in asking]) if asking else ()
    for decision, choice in zip(asking, choices, strict=True):
        decision.subtask_choice, state = choice, decision.situation.state
        state.running = list(state.subtasks)[choice.index]


def _involves_booking(situation: Situation) -> bool:
    subtasks, domains = situation.state.subtasks, situation.domains
    return any(
        subtasks[name].draft or subtasks[name].dealt_with or not domains[name].has_catalogue
        for name in situation.candidates
    )


def _list_options(policy: Policy, decision: Decision) -> None:
    situation, move = decision.situation, decision.move
    subtask_choice = decision.subtask_choice
    if subtask_choice is None and decision.action_choice is not None:
        # The top level had nothing to decide. Its scores are still worth seeing.
        subtask_choice = policy.choose_subtasks([situation])[0]
    names = list(situation.state.subtasks)
    decision.subtasks = _scored(names, situation.subtask_mask(), subtask_choice)
    subtask = move.subtask if isinstance(move, Utterance) else situation.state.running
    if subtask in situation.state.subtasks and subtask is not None:
        view, actions = situation.view(subtask), policy.actions
        names, mask = actions.names(view.domain), actions.mask(view)
        if (choice := decision.action_choice) and choice.rule and decision.rule == choice.rule:
            # No mask binds a hand-written rule.
            mask = [True] * len(mask)
        if decision.action_choice and decision.action_choice.scores is None:
            decision.action_choice.scores = policy.score_actions(situation)
        decision.actions = _scored(names, mask, decision.action_choice)


def _scored(names: Sequence[str], mask: Sequence[bool], choice: Choice | None) -> list[Option]:
    return [Option(name, _score(choice, index), mask[index]) for index, name in enumerate(names)]


def _score(choice: Choice | None, index: int) -> float | None:
    if choice is None:
        return None
    return float(index == choice.index) if choice.scores is None else choice.scores[index]
