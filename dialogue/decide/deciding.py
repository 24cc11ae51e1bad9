"""From what was understood to a move: by a fixed rule, or by the policy's two levels."""

from collections.abc import Sequence

from nextact.dialogue.decide.house_rules import owed_move, question_first
from nextact.dialogue.decide.options import fixed_reply, open_subtasks, option_has_ended
from nextact.dialogue.decide.policy import Policy, PolicyTraits
from nextact.dialogue.state.memory import NOTHING_OWED, Utterance
from nextact.dialogue.state.record import Choice, Decision, Option, Understood
from nextact.dialogue.state.view import Situation


def decide(policy: Policy, understood: Sequence[Understood]) -> list[Decision]:
    """For many dialogues, with one call to each level of the policy."""
    decisions = [open_decision(policy, each) for each in understood]
    if undecided := [each for each in decisions if each.move is None]:
        _choose_subtasks(policy, undecided)
        choices = policy.choose_actions([each.situation for each in undecided])
        for decision, choice in zip(undecided, choices, strict=True):
            settle(policy, decision, choice)
    for decision, each in zip(decisions, understood, strict=True):
        if each.given.explain:
            _list_options(policy, decision)
    return decisions


def open_decision(policy: PolicyTraits, understood: Understood) -> Decision:
    """It has its move already if every policy gives the same reply here."""
    for name in understood.state.subtasks:
        policy.check_domain(understood.domains[name])
    candidates = open_subtasks(understood)
    situation = Situation(understood.state, understood.domains, candidates)
    rule, reply = fixed_reply(understood, situation) or (None, None)
    return Decision(situation, policy.hands_off, reply, rule)


def settle(policy: PolicyTraits, decision: Decision, choice: Choice) -> None:
    """Every choice passes here, so no policy can break a house rule."""
    view = decision.situation.running
    if view.subtask.owed != NOTHING_OWED and (owed := owed_move(view)):
        decision.rule, decision.move = owed
    else:
        decision.action_choice, decision.rule = choice, choice.rule
        decision.move = choice.move or policy.actions.move(view, choice.index)
    if question := question_first(view, decision.move):
        decision.rule, decision.move = question


def _choose_subtasks(policy: Policy, decisions: Sequence[Decision]) -> None:
    asking = []
    for decision in decisions:
        state, candidates = decision.situation.state, decision.situation.candidates
        if len(candidates) == 1 and not policy.learns:
            state.running = candidates[0]
        elif option_has_ended(state, candidates):
            asking.append(decision)
    choices = policy.choose_subtasks([each.situation for each in asking]) if asking else ()
    for decision, choice in zip(asking, choices, strict=True):
        decision.subtask_choice, state = choice, decision.situation.state
        state.running = list(state.subtasks)[choice.index]


def _list_options(policy: Policy, decision: Decision) -> None:
    situation, move = decision.situation, decision.move
    subtask_choice = decision.subtask_choice
    if subtask_choice is None and decision.action_choice is not None:
        # The top level had nothing to decide. Its scores are still worth seeing.
        subtask_choice = policy.choose_subtasks([situation])[0]
    names = list(situation.state.subtasks)
    decision.subtasks = _scored(names, situation.subtask_mask(), subtask_choice)
    subtask = move.subtask if isinstance(move, Utterance) else situation.state.running
    if subtask is not None:
        view, actions = situation.view(subtask), policy.actions
        names, mask = actions.names(view.domain), actions.mask(view)
        decision.actions = _scored(names, mask, decision.action_choice)


def _scored(names: Sequence[str], mask: Sequence[bool], choice: Choice | None) -> list[Option]:
    return [Option(name, _score(choice, index), mask[index]) for index, name in enumerate(names)]


def _score(choice: Choice | None, index: int) -> float | None:
    if choice is None:
        return None
    return float(index == choice.index if choice.scores is None else choice.scores[index])
