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
from nextact.models.comnet.policy import (
    QPolicy,
    Query,
    ask_low,
    ask_top,
    best_allowed,
    output_actions,
    pose,
)
from nextact.models.comnet.weights import Hierarchy, TorchQFunction
from nextact.models.features import NEWEST_FEATURES, Features
from nextact.simulator.agenda.episode import Episode
from nextact.simulator.agenda.judge import (
    SUBTASK_REWARD,
    TURN_REWARD,
    extrinsic_bonus,
    intrinsic_bonus,
)
from nextact.simulator.agenda.truth import Truth, truth_of
from nextact.simulator.evaluation import play_in_lockstep
from nextact.training.dqn.secrets import secrets_of

_RULES = TunedRulePolicy()


@dataclass(slots=True)
class Decision(Choice):
    """A choice, with the query that it answered."""

    query: Query = field(kw_only=True)
    # Which of the network's outputs it is.
    output: int = field(kw_only=True)
    # It was drawn at random, and not merely among near ties.
    explores: bool = field(default=False, kw_only=True)
    # The output that `rules-tuned` would have chosen, or -1 if it was not asked.
    advised: int = field(default=-1, kw_only=True)
    # What only the simulator knew at that moment, if a critic is to see it.
    secrets: tuple[bytes, bytes] = field(default=(b"", b""), kw_only=True)


class Trajectory(NamedTuple):
    """One level's decisions up to a true ending, each with the turn on which it was made."""

    decisions: list[Decision]
    turns: list[int]
    last_turn: int
    bonus: float
    # What the bonus would be if all had gone well.
    best_bonus: float = 0.0


class Explorer(QPolicy):
    """Epsilon-greedy on a Q-function. With a temperature, near ties are drawn by softmax."""

    def __init__(
        self,
        network: Hierarchy,
        epsilon: float,
        temperature: float,
        random: np.random.Generator,
    ) -> None:
        super().__init__(TorchQFunction(network), "explorer", network.features)
        self._epsilon = epsilon
        self._temperature = temperature
        self._random = random

    def _choose(self, level: Level, queries: Sequence[Query]) -> list[Choice]:
        seen, allowed = pose(level, queries, self.features)
        scores, random = self._q_function(level, seen)[:, : allowed.shape[1]], self._random
        best = best_allowed(scores, allowed).tolist()
        at_random = random.random(len(scores)) < self._epsilon
        scales = np.where(at_random[:, None], 1e3, self._temperature)
        noise = (scales * random.gumbel(size=scores.shape)).astype(np.float32)
        picks = best_allowed(scores + noise, allowed).tolist()
        return [
            Decision(pick, query=query, output=pick, explores=bool(is_random) and pick != greedy)
            for query, pick, greedy, is_random in zip(queries, picks, best, at_random, strict=True)
        ]


class AdvisedExplorer(Explorer):
    """It also notes what `rules-tuned` would do in its place."""

    def choose_subtasks(self, situations: Sequence[Situation]) -> list[Choice]:
        choices = super().choose_subtasks(situations)
        for choice, advice in zip(choices, _RULES.choose_subtasks(situations), strict=True):
            assert isinstance(choice, Decision)
            choice.advised = advice.index
        return choices

    def choose_actions(self, situations: Sequence[Situation]) -> list[Choice]:
        choices = super().choose_actions(situations)
        for situation, choice in zip(situations, choices, strict=True):
            if isinstance(choice, Decision):
                (advice,) = _RULES.choose_actions([situation])
                choice.advised = _output_of(advice.index, choice.query, self.features)
        return choices


def _output_of(action: int, query: Query, features: Features) -> int:
    actions = output_actions(features, len(query.allowed))
    return actions.index(action) if action in actions else -1


class Demonstrator(Policy):
    """`rules-tuned`, with its choices recorded as the networks would see them."""

    version = "demonstrator"
    actions = NEWEST_FEATURES.actions

    def choose_subtasks(self, situations: Sequence[Situation]) -> list[Decision]:
        places = [choice.index for choice in _RULES.choose_subtasks(situations)]
        return [
            Decision(place, query=ask_top(each, NEWEST_FEATURES), output=place, advised=place)
            for each, place in zip(situations, places, strict=True)
        ]

    def choose_actions(self, situations: Sequence[Situation]) -> list[Choice]:
        return list(map(self._recorded, situations, _RULES.choose_actions(situations)))

    def _recorded(self, situation: Situation, choice: Choice) -> Choice:
        mask = self.actions.mask(situation.running)
        if sum(mask) == 1 or not mask[choice.index]:
            return choice
        query = ask_low(situation, mask, NEWEST_FEATURES)
        output = _output_of(choice.index, query, NEWEST_FEATURES)
        return Decision(choice.index, query=query, output=output, advised=output)


def collect(
    policy: Policy,
    domains: Domains,
    episodes: Sequence[Episode],
    success_weight: float = 1,
    with_secrets: bool = False,
) -> dict[Level, list[Trajectory]]:
    """The top level has one trajectory a dialogue, and the low level one a subtask."""
    top: dict[Episode, dict[int, Decision]] = {episode: {} for episode in episodes}
    low: dict[Episode, dict[int, Decision]] = {episode: {} for episode in episodes}
    # As they were before the user heard the reply.
    truths: dict[Episode, Truth] = {}
    for episode, turn in play_in_lockstep(policy, domains, episodes):
        for made, choice in ((top, turn.subtask_choice), (low, turn.action_choice)):
            if isinstance(choice, Decision):
                made[episode][episode.turns - 1] = choice
                if with_secrets:
                    situation, sight = turn.decision.situation, choice.query.sight
                    choice.secrets = secrets_of(truths[episode], situation, sight)
        if with_secrets:
            truths[episode] = truth_of(episode)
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
