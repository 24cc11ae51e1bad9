"""The turn: one pure function from (state, input) to (new state, reply).

Training, evaluation and the service all call it, so what is trained is what is served.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from nextact.dialogue.decide.options import fixed_reply, open_subtasks, option_has_ended
from nextact.dialogue.decide.policy import Choice, Policy, PolicyTraits, Situation
from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.errors import NextactError
from nextact.dialogue.respond.grounding import ground
from nextact.dialogue.state.acts import Act
from nextact.dialogue.state.memory import DialogueState, Utterance
from nextact.dialogue.understand.nbest import Hypothesis
from nextact.dialogue.understand.readers import Exchange, begin_exchange
from nextact.dialogue.understand.understanding import Listening, TurnInput

# The third repeat would be the fourth time running.
_HAND_OFF_AT_REPEAT = 3


@dataclass(slots=True)
class Turn:
    """A turn, with the decisions behind it. A level that was not consulted has None."""

    situation: Situation
    warnings: list[dict[str, str]]
    state: DialogueState
    belief_changed: bool
    # What the word matcher made of the input, if it was text.
    matched: list[Hypothesis] | None = None
    subtask_choice: Choice | None = None
    action_choice: Choice | None = None

    @property
    def said(self) -> Utterance:
        return self.state.last

    @property
    def finished(self) -> bool:
        return self.state is not self.situation.state


def take_turn(policy: Policy, domains: Domains, state: DialogueState, heard: TurnInput) -> Turn:
    return take_turns(policy, domains, [(state, heard)])[0]


def take_turns(
    policy: Policy, domains: Domains, dialogues: Sequence[tuple[DialogueState, TurnInput]]
) -> list[Turn]:
    """One turn of each dialogue, with one call to each level of the policy."""
    turns = open_turns(policy, domains, dialogues)
    undecided = [turn for turn in turns if not turn.finished]
    _choose_subtasks(policy, undecided)
    _choose_actions(policy, undecided)
    return turns


def open_turns(
    policy: PolicyTraits, domains: Domains, dialogues: Sequence[tuple[DialogueState, TurnInput]]
) -> list[Turn]:
    """Each turn up to its decision. Those with a fixed reply are finished already."""
    turns = []
    for listening in _listen(policy, domains, dialogues):
        candidates = open_subtasks(listening)
        situation = Situation(listening.state, domains, candidates)
        warnings = listening.warnings.found
        turn = Turn(situation, warnings, situation.state, listening.changed, listening.matched)
        turns.append(turn)
        if reply := fixed_reply(listening, candidates):
            finish_turn(policy, turn, reply)
    return turns


def _listen(
    policy: PolicyTraits, domains: Domains, dialogues: Sequence[tuple[DialogueState, TurnInput]]
) -> list[Listening]:
    listenings = []
    unread: dict[Listening, Exchange] = {}
    for state, heard in dialogues:
        _check_input(policy, heard)
        listening = Listening(state, heard, domains, policy.reader is not None)
        for name in listening.state.subtasks:
            policy.check_domain(domains[name])
        if policy.reader and heard.text is not None:
            unread[listening] = begin_exchange(
                listening.state, domains, heard.text, listening.active
            )
        listenings.append(listening)
    if unread and policy.reader:
        readings = policy.reader.read(list(unread.values()))
        for (listening, exchange), reading in zip(unread.items(), readings, strict=True):
            listening.adopt_reading(exchange, reading)
    return listenings


def _check_input(policy: PolicyTraits, heard: TurnInput) -> None:
    if policy.reader and (heard.belief is not None or heard.user_acts):
        raise NextactError(
            "unreadable_input",
            "This policy reads only `text`. For `belief` or `user_acts`, "
            "use a policy such as `comnet` or `embedding`.",
        )


def _choose_subtasks(policy: Policy, turns: Sequence[Turn]) -> None:
    asking = []
    for turn in turns:
        candidates = turn.situation.candidates
        if len(candidates) == 1 and not policy.learns:
            turn.state.running = candidates[0]
        elif option_has_ended(turn.state, candidates):
            asking.append(turn)
    if asking:
        choices = policy.choose_subtasks([turn.situation for turn in asking])
        for turn, choice in zip(asking, choices, strict=True):
            turn.subtask_choice = choice
            turn.state.running = list(turn.state.subtasks)[choice.index]


def _choose_actions(policy: Policy, turns: Sequence[Turn]) -> None:
    if turns:
        choices = policy.choose_actions([turn.situation for turn in turns])
        for turn, choice in zip(turns, choices, strict=True):
            turn.action_choice = choice
            said = choice.utterance or ground(turn.situation.running, choice.index)
            finish_turn(policy, turn, said)


def finish_turn(policy: PolicyTraits, turn: Turn, said: Utterance) -> None:
    """The situation keeps the state that the policy saw; the turn gets the one after its reply."""
    seen = turn.state
    again = said.subtask == seen.last.subtask and said.act.same_as(seen.last.act)
    stuck = seen.stuck + 1 if again and not turn.belief_changed else 0
    if stuck >= _HAND_OFF_AT_REPEAT and policy.hands_off and said.act.type != "bye":
        said, stuck = Utterance(Act("handoff"), said.subtask), 0
    turn.state = DialogueState(
        seen.turns + 1, seen.subtasks, seen.subtasks_fixed, seen.running, said, stuck
    )
