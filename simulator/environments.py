"""Either simulator as a Gymnasium environment, in which the agent is the policy."""

from abc import ABC, abstractmethod
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from nextact.dialogue.decide.actions import action_count, action_mask, action_names
from nextact.dialogue.decide.policy import PolicyTraits, Situation
from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.domain.folders import Folders, load_domains
from nextact.dialogue.errors import NextactError, check_choice
from nextact.dialogue.respond.grounding import ground
from nextact.dialogue.state.acts import NULL
from nextact.dialogue.state.memory import DialogueState, Utterance
from nextact.dialogue.state.view import View
from nextact.dialogue.turn import Turn, finish_turn, open_turns
from nextact.models.embedding.observers import TextObserver
from nextact.models.features import SLOT_FEATURES, SUBTASK_FEATURES, Flags, Floats, observe
from nextact.models.policies import find_tracker
from nextact.simulator.agenda.frontends import FrontendKind
from nextact.simulator.contracts import AnyTask, Dialogue
from nextact.simulator.seeding import Purpose
from nextact.simulator.simdial.episode import TextTask
from nextact.simulator.task import Conditions, UserKind, read_task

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


# No feature is scaled to more than this.
_FEATURE_BOUND = 2.0


class AgendaEnv(DialogueEnv):
    """ComNet's features, flat, and the summary actions of every subtask in turn.

    A masked action says nothing: it costs a turn and some of the user's patience.
    """

    def __init__(
        self,
        task: str = "restaurants",
        ser: float = 0.15,
        *,
        domains: Folders = (),
        users: UserKind = "benchmark",
        frontend: FrontendKind = "nbest",
        purpose: Purpose = "training",
        render_mode: None = None,
    ) -> None:
        check_choice("users", users, UserKind)
        check_choice("frontend", frontend, FrontendKind)
        loaded = load_domains(domains)
        chosen = read_task(task, loaded, ser, Conditions(users, frontend))
        self._choices = [
            (domain.name, action)
            for domain in chosen.domains
            for action in range(action_count(len(domain.search_slots)))
        ]
        self.action_names = [f"{d.name}/{name}" for d in chosen.domains for name in action_names(d)]
        size = sum(SUBTASK_FEATURES + SLOT_FEATURES * len(d.search_slots) for d in chosen.domains)
        space = Box(-_FEATURE_BOUND, _FEATURE_BOUND, (size,))
        super().__init__(chosen, PolicyTraits(), purpose, space, len(self._choices))

    def _observe(self, situation: Situation) -> Floats:
        seen = observe([situation])
        parts = zip(seen.subtasks[0], seen.slots[0], seen.slot_counts[0], strict=True)
        return np.concatenate([x for own, slots, n in parts for x in (own, slots[:n].ravel())])

    def _allowed(self, situation: Situation) -> Flags:
        return np.concatenate(
            [
                np.array(action_mask(situation.view(name))) & (name in situation.candidates)
                for name in situation.state.subtasks
            ]
        )

    def _ground(self, situation: Situation, action: int) -> Utterance:
        subtask, own = self._choices[action]
        if not self._allowed(situation)[action]:
            return Utterance(NULL, subtask)
        return ground(situation.view(subtask), own)


class TextEnv(DialogueEnv):
    """The state of a neural tracker that has read the dialogue, and the text domain's actions.

    Every action works. The mask is the advice that `embedding-text` follows, and the paper's
    policy ignores.
    """

    def __init__(
        self,
        task: str = "rest",
        *,
        domains: Folders = (),
        tracker: str | None = None,
        purpose: Purpose = "training",
        render_mode: None = None,
    ) -> None:
        domain = load_domains(domains).require(task)
        if not domain.is_text:
            raise NextactError("invalid_task", f"{domain.name!r} is no text domain. Use AgendaEnv.")
        self._observer = observer = TextObserver(find_tracker(tracker), masked=True)
        observer.check_domain(domain)
        traits = PolicyTraits()
        traits.reader, traits.hands_off = observer.tracker, False
        self.action_names = observer.action_names(domain)
        space = Box(-1, 1, (observer.size,))
        super().__init__(TextTask(domain), traits, purpose, space, len(self.action_names))

    def _observe(self, situation: Situation) -> Floats:
        seen: Floats = self._observer.observe([_only_view(situation)])[0]
        return seen

    def _allowed(self, situation: Situation) -> Flags:
        return np.array(self._observer.mask(_only_view(situation)))

    def _ground(self, situation: Situation, action: int) -> Utterance:
        return self._observer.ground(_only_view(situation), action)


def _only_view(situation: Situation) -> View:
    return situation.view(situation.candidates[0])
