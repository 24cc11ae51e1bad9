"""Playing training dialogues, and cutting them into each level's steps."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nextact.dialogue.decide.policy import Policy
from nextact.dialogue.decide.thresholds import CAUTIOUS
from nextact.dialogue.decide.tuned import TunedRulePolicy
from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.state.record import Choice
from nextact.dialogue.state.view import Situation
from nextact.models.comnet.graphs import Level
from nextact.models.comnet.policy import QPolicy, Query, batched, best_allowed
from nextact.models.comnet.weights import Hierarchy, TorchQFunction
from nextact.simulator.episode import Episode
from nextact.simulator.evaluation import play_in_lockstep
from nextact.simulator.judge.verdicts import (
    SUBTASK_REWARD,
    TURN_REWARD,
    extrinsic_bonus,
    intrinsic_bonus,
)

_RULES = TunedRulePolicy(CAUTIOUS)
# Beside noise of this scale, the Q-values count for nothing.
_DROWNING_NOISE = 1e3


class Decision(Choice, kw_only=True):
    """A choice made in training, with all that the learner will need to know of it."""

    query: Query
    # Which of the network's outputs was chosen.
    output: int
    # Whether it was drawn at random, and not merely among near ties.
    explores: bool = False


class Trajectory(NamedTuple):
    """One level's decisions up to a true ending, each with the turn on which it was made."""

    decisions: list[Decision]
    turns: list[int]
    last_turn: int
    # The reward at the ending, and what it would have been if all had gone well.
    bonus: float
    best_bonus: float = 0.0


class Exploration(NamedTuple):
    # The chance of a choice at random.
    epsilon: float
    # Otherwise, choices are drawn by a softmax of their Q-values at this temperature.
    temperature: float
    random: np.random.Generator


class Actor(QPolicy):
    """The policy that plays training dialogues. Its choices are `Decision`s.

    With an `exploration`, the network chooses. Without one, as in the warm-up, `rules-tuned` does.
    """

    def __init__(self, network: Hierarchy, exploration: Exploration | None) -> None:
        super().__init__(TorchQFunction(network), "in training", network.features)
        self._exploration = exploration

    def _choose(
        self, level: Level, situations: Sequence[Situation], queries: Sequence[Query]
    ) -> list[Choice]:
        if self._exploration:
            picks, explores = self._explored(level, queries, self._exploration)
        else:
            picks, explores = self._advice(level, situations), [False] * len(queries)
        return [
            Decision(pick, query=query, output=pick, explores=is_random)
            for query, pick, is_random in zip(queries, picks, explores, strict=True)
        ]

    def _explored(
        self, level: Level, queries: Sequence[Query], exploration: Exploration
    ) -> tuple[list[int], list[bool]]:
        epsilon, temperature, random = exploration
        seen, allowed = batched(queries)
        scores = self._q_function(level, seen)[:, : allowed.shape[1]]
        at_random = random.random(len(scores)) < epsilon
        # The best score under Gumbel noise is a draw from the softmax at the noise's scale.
        scales = np.where(at_random[:, None], _DROWNING_NOISE, temperature)
        noise = (scales * random.gumbel(size=scores.shape)).astype(np.float32)
        picks = best_allowed(scores + noise, allowed)
        return picks.tolist(), (at_random & (picks != best_allowed(scores, allowed))).tolist()

    def _advice(self, level: Level, situations: Sequence[Situation]) -> list[int]:
        """The outputs that `rules-tuned` chooses, or -1 where the network lacks that action."""
        if level == "top":
            return [choice.index for choice in _RULES.choose_subtasks(situations)]
        outputs = []
        for choice, situation in zip(_RULES.choose_actions(situations), situations, strict=True):
            actions = self._output_order(situation.running.domain).actions
            outputs.append(actions.index(choice.index) if choice.index in actions else -1)
        return outputs


def collect(
    policy: Policy,
    domains: Domains,
    episodes: Sequence[Episode],
    success_weight: float = 1,
) -> dict[Level, list[Trajectory]]:
    """Plays the episodes. Each gives the top level one trajectory, and the low one per subtask."""
    top: dict[Episode, dict[int, Decision]] = {episode: {} for episode in episodes}
    low: dict[Episode, dict[int, Decision]] = {episode: {} for episode in episodes}
    for episode, turn in play_in_lockstep(policy, domains, episodes):
        for made, choice in ((top, turn.subtask_choice), (low, turn.action_choice)):
            if isinstance(choice, Decision):
                made[episode][episode.turns - 1] = choice
    return {
        "top": [
            _trajectory(top[e], e.turns - 1, extrinsic_bonus(e.goals), len(e.goals))
            for e in episodes
        ],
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
            trajectories.append(_trajectory(own, len(turns) - 1, bonus, success_weight))
    return trajectories


def _trajectory(
    made: dict[int, Decision], last_turn: int, bonus: float, worth: float
) -> Trajectory:
    return Trajectory(list(made.values()), list(made), last_turn, bonus, worth * SUBTASK_REWARD)


class Return(NamedTuple):
    """Q(decision) is trained towards `reward + discount * Q(decision number `following`)`."""

    reward: float
    discount: float
    following: int


def returns_of(trajectory: Trajectory, discount: float, steps: int) -> list[Return]:
    """Every turn that passes is charged and discounted, whoever decided it. A return stops short
    at an exploring decision, since what follows that says nothing of the policy."""
    decisions, turns, last_turn, bonus, best_bonus = trajectory
    if discount == 1:
        # A constant then changes no choice, and values near 0 are learnt sooner.
        bonus -= best_bonus
    returns = []
    for number, start in enumerate(turns):
        furthest = min(number + steps, len(turns))
        until = next((n for n in range(number + 1, furthest) if decisions[n].explores), furthest)
        ends = until == len(turns)
        elapsed = (last_turn + 1 if ends else turns[until]) - start
        reward = TURN_REWARD * sum(discount**turn for turn in range(elapsed))
        if ends:
            returns.append(Return(reward + discount ** (elapsed - 1) * bonus, 0.0, number))
        else:
            returns.append(Return(reward, discount**elapsed, until))
    return returns
