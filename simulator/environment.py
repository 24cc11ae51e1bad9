"""Either simulator as a Gymnasium environment, in which the agent is the policy."""

from abc import ABC, abstractmethod
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from nextact.dialogue.domain import Domains
from nextact.dialogue.errors import check_choice
from nextact.dialogue.policy import PolicyTraits, Situation
from nextact.dialogue.state import DialogueState, Utterance
from nextact.dialogue.turn import Turn, finish_turn, open_turns
from nextact.simulator.contracts import AnyTask, Dialogue
from nextact.simulator.seeding import Purpose

Observation = NDArray[np.float32]


class DialogueEnv(gymnasium.Env[Observation, np.int64], ABC):
    """One step is one decision. Turns with a fixed reply, such as the greeting, pass by themselves.

    An episode's rewards add up to the one that `nextact evaluate` reports. With `purpose="test"`,
    `reset(seed=S)` and each plain `reset()` after it give the goals of `evaluate --seed S`.
    """

    def __init__(
        self,
        task: AnyTask[Dialogue],
        traits: PolicyTraits,
        purpose: Purpose,
        observations: gymnasium.Space[Any],
        actions: int,
    ) -> None:
        check_choice("purpose", purpose, Purpose)
        self.observation_space = observations
        self.action_space = gymnasium.spaces.Discrete(actions)
        self._task = task
        self._domains = Domains(task.domains)
        self._traits = traits
        self._purpose: Purpose = purpose
        self._seed: int | None = None
        self._dialogues = 0
        self._episode: Dialogue | None = None

    @abstractmethod
    def _observe(self, situation: Situation) -> Observation: ...

    @abstractmethod
    def _allowed(self, situation: Situation) -> NDArray[np.bool_]: ...

    @abstractmethod
    def _ground(self, situation: Situation, action: int) -> Utterance: ...

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None or self._seed is None:
            self._seed = int(self.np_random.integers(2**63)) if seed is None else seed
            self._dialogues = 0
        while True:
            episode = self._episode = self._task.episode(self._purpose, self._seed, self._dialogues)
            self._dialogues += 1
            self._paid = 0.0
            self._play_to_a_decision(episode, DialogueState())
            if not episode.over:
                return self._observe(self._turn.situation), self._info()

    def step(self, action: np.int64) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        episode = self._episode
        if episode is None or episode.over:
            raise gymnasium.error.ResetNeeded("No dialogue is under way. Call reset().")
        if not self.action_space.contains(int(action)):
            raise gymnasium.error.InvalidAction(f"{action} is not in {self.action_space}.")
        turn, turns_before = self._turn, episode.turns
        said = self._ground(turn.situation, int(action))
        turn.state.running = said.subtask
        finish_turn(self._traits, turn, said)
        episode.hear(turn.said.subtask, turn.said.act)
        self._play_to_a_decision(episode, turn.state)
        reward = episode.reward - self._paid if episode.over else turns_before - episode.turns
        self._paid += reward
        info = self._info() | {"act": str(turn.said.act)}
        if episode.over:
            info["is_success"] = episode.success
        truncated = episode.out_of_turns
        observation = self._observe(self._turn.situation)
        return observation, float(reward), episode.over and not truncated, truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        if self._episode is None:
            raise gymnasium.error.ResetNeeded("No dialogue is under way. Call reset().")
        return self._allowed(self._turn.situation)

    def _info(self) -> dict[str, Any]:
        # int8 is what `action_space.sample(mask)` takes.
        return {"action_mask": self.action_masks().astype(np.int8)}

    def _play_to_a_decision(self, episode: Dialogue, state: DialogueState) -> None:
        while not episode.over:
            (turn,) = open_turns(self._traits, self._domains, [(state, episode.next_input())])
            if not turn.finished:
                self._turn: Turn = turn
                return
            episode.hear(turn.said.subtask, turn.said.act)
            state = turn.state
