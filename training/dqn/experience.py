"""Playing training dialogues, and cutting them into each level's steps."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from nextact.dialogue.decide.policy import Policy
from nextact.dialogue.decide.tuned import TunedRulePolicy
from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.state.record import Choice
from nextact.dialogue.state.view import Situation
from nextact.models.comnet.graphs import Level
from nextact.models.comnet.policy import QFunction, QPolicy, Question, best_allowed, pose
from nextact.simulator.agenda.episode import Episode
from nextact.simulator.agenda.judge import TURN_REWARD, extrinsic_bonus, intrinsic_bonus
from nextact.simulator.evaluation import play_in_lockstep

_RULES = TunedRulePolicy()


@dataclass(slots=True)
class Decision(Choice):
    """A choice, with the row of the question that it answered."""

    question: Question = field(kw_only=True)
    row: int = field(kw_only=True)

    @property
    def was_allowed(self) -> bool:
        return bool(self.question.allowed[self.row, self.index])


class Trajectory(NamedTuple):
    """One level's decisions up to a true ending, each with the turn on which it was made."""

    decisions: list[Decision]
    turns: list[int]
    last_turn: int
    bonus: float


class Explorer(QPolicy):
    """Epsilon-greedy on a Q-function."""

    learns = True

    def __init__(self, q_function: QFunction, epsilon: float, random: np.random.Generator) -> None:
        super().__init__(q_function, "explorer")
        self._epsilon = epsilon
        self._random = random

    def _choose(self, question: Question) -> list[Choice]:
        # The top level often has one subtask to choose among, and then only records the step.
        has_a_choice = question.allowed.sum() > len(question.allowed)
        scores = question.allowed.astype(np.float32)
        if has_a_choice:
            scores = self._q_function(question.level, question.seen)
        explores = self._random.random((len(scores), 1)) < self._epsilon
        scores = np.where(explores, self._random.random(scores.shape, np.float32), scores)
        picks = best_allowed(scores, question.allowed).tolist()
        return [Decision(pick, question=question, row=row) for row, pick in enumerate(picks)]


class Demonstrator(Policy):
    """`rules-tuned`, with its choices recorded as the networks would see them."""

    version = "demonstrator"
    learns = True

    def choose_subtasks(self, situations: Sequence[Situation]) -> list[Decision]:
        return _recorded(_RULES.choose_subtasks(situations), pose("top", situations))

    def choose_actions(self, situations: Sequence[Situation]) -> list[Decision]:
        return _recorded(_RULES.choose_actions(situations), pose("low", situations))


def _recorded(choices: Sequence[Choice], question: Question) -> list[Decision]:
    return [
        Decision(choice.index, move=choice.move, question=question, row=row)
        for row, choice in enumerate(choices)
    ]


def collect(
    policy: Policy, domains: Domains, episodes: Sequence[Episode], success_weight: float = 1
) -> dict[Level, list[Trajectory]]:
    """The top level has one trajectory a dialogue, and the low level one a subtask."""
    top: dict[Episode, dict[int, Decision]] = {episode: {} for episode in episodes}
    low: dict[Episode, dict[int, Decision]] = {episode: {} for episode in episodes}
    for episode, turn in play_in_lockstep(policy, domains, episodes):
        for made, choice in ((top, turn.subtask_choice), (low, turn.action_choice)):
            if isinstance(choice, Decision) and choice.was_allowed:
                made[episode][episode.turns - 1] = choice
    return {
        "top": [_trajectory(top[e], e.turns - 1, extrinsic_bonus(e.goals)) for e in episodes],
        "low": [
            each for e in episodes for each in _subtask_trajectories(e, low[e], success_weight)
        ],
    }


def _subtask_trajectories(
    episode: Episode, made: dict[int, Decision], success_weight: float
) -> list[Trajectory]:
    """An act on a subtask that the user is not pursuing is the top level's fault, and left out."""
    trajectories = []
    for goal in episode.goals:
        name = goal.domain.name
        turns = [t for t, exchange in enumerate(episode.exchanges) if exchange.subtask == name]
        # Counted in the subtask's own turns: what the user spends elsewhere is not its cost.
        own = {
            count: made[turn]
            for count, turn in enumerate(turns)
            if turn in made and episode.exchanges[turn].reply_subtask == name
        }
        if own:
            bonus = success_weight * intrinsic_bonus(goal)
            trajectories.append(_trajectory(own, len(turns) - 1, bonus))
    return trajectories


def _trajectory(made: dict[int, Decision], last_turn: int, bonus: float) -> Trajectory:
    return Trajectory(list(made.values()), list(made), last_turn, bonus)


class Return(NamedTuple):
    """Q(decision) is trained towards `reward + discount * Q(decision number `following`)`."""

    reward: float
    discount: float
    following: int


def returns_of(trajectory: Trajectory, discount: float, steps: int) -> list[Return]:
    """Every turn that passes is charged and discounted, whoever decided it."""
    returns = []
    for number, start in enumerate(trajectory.turns):
        ends = number + steps >= len(trajectory.turns)
        elapsed = (trajectory.last_turn + 1 if ends else trajectory.turns[number + steps]) - start
        reward = TURN_REWARD * sum(discount**turn for turn in range(elapsed))
        if ends:
            returns.append(
                Return(reward + discount ** (elapsed - 1) * trajectory.bonus, 0.0, number)
            )
        else:
            returns.append(Return(reward, discount**elapsed, number + steps))
    return returns
