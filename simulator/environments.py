"""Either simulator as a Gymnasium environment, in which the agent is the policy. No torch."""

from abc import ABC, abstractmethod
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from nextact.dialogue.decide.deciding import conclude, open_decision, settle, settle_by_rule
from nextact.dialogue.decide.policy import PolicyTraits
from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.domain.folders import Folders, load_domains
from nextact.dialogue.errors import NextactError, check_choice
from nextact.dialogue.respond.responding import respond
from nextact.dialogue.state.acts import NULL
from nextact.dialogue.state.memory import DialogueState, Utterance
from nextact.dialogue.state.record import Choice, Decision, Turn, Understood
from nextact.dialogue.state.view import Situation
from nextact.dialogue.track.tracking import track
from nextact.models.embedding.observers import TextObserver
from nextact.models.features import FEATURES, Floats, subtask_arrays
from nextact.models.policies import find_tracker
from nextact.reading.readers import read_texts
from nextact.simulator.conditions import FrontendKind
from nextact.simulator.contracts import AnyTask, Dialogue
from nextact.simulator.evaluation import tell
from nextact.simulator.seeding import Purpose
from nextact.simulator.simdial.episode import TextTask
from nextact.simulator.task import Conditions, UserKind, read_task

Observation = NDArray[np.float32]


class DialogueEnv(gymnasium.Env[Observation, np.int64], ABC):
    """One step is one decision. Turns with a fixed reply, such as the greeting, pass by themselves.

    An episode's rewards add up to the one that `nextact evaluate` reports. With `purpose="test"`,
    `reset(seed=S)` and each plain `reset()` after it give the goals of `evaluate --seed S`.
    """

    _masks_bind = True

    def __init__(
        self,
        task: AnyTask[Dialogue],
        traits: PolicyTraits,
        purpose: Purpose,
        observations: gymnasium.Space[Any],
    ) -> None:
        check_choice("purpose", purpose, Purpose)
        self.observation_space = observations
        names = {domain.name: traits.actions.names(domain) for domain in task.domains}
        self._choices = [
            (name, action) for name, own in names.items() for action in range(len(own))
        ]
        self.action_space = gymnasium.spaces.Discrete(len(self._choices))
        self._task = task
        self._domains = Domains(task.domains)
        self._traits = traits
        self._purpose: Purpose = purpose
        self._seed: int | None = None
        self._dialogues = 0
        self._episode: Dialogue | None = None

    @abstractmethod
    def _observe(self, situation: Situation) -> Observation: ...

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
                return self._observe(self._decision.situation), self._info()

    def step(self, action: np.int64) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        episode = self._episode
        if episode is None or episode.over:
            raise gymnasium.error.ResetNeeded("No dialogue is under way. Call reset().")
        if not self.action_space.contains(int(action)):
            raise gymnasium.error.InvalidAction(f"{action} is not in {self.action_space}.")
        turns_before = episode.turns
        turn = self._act(int(action))
        tell(episode, turn)
        self._play_to_a_decision(episode, turn.state)
        reward = episode.reward - self._paid if episode.over else turns_before - episode.turns
        self._paid += reward
        info = self._info() | {"act": str(turn.said.act)}
        if episode.over:
            info["is_success"] = episode.success
        truncated = episode.out_of_turns
        observation = self._observe(self._decision.situation)
        return observation, float(reward), episode.over and not truncated, truncated, info

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions are allowed now. It is also in `info`, as `action_mask`."""
        if self._episode is None:
            raise gymnasium.error.ResetNeeded("No dialogue is under way. Call reset().")
        situation, masks = self._decision.situation, []
        for name in situation.state.subtasks:
            own = np.array(self._traits.actions.mask(situation.view(name)))
            # Where a booking leaves no choice, the first action stands for the fixed reply.
            own[0] |= not own.any()
            masks.append(own & (name in situation.candidates))
        return np.concatenate(masks)

    def _act(self, action: int) -> Turn:
        decision, (subtask, own) = self._decision, self._choices[action]
        decision.situation.state.running = subtask
        if self._masks_bind and not self.action_masks()[action]:
            decision.move = Utterance(NULL, subtask)
        elif not settle_by_rule(self._traits, decision):
            settle(self._traits, decision, Choice(own))
        conclude(self._traits, decision)
        return respond(self._understood, decision)

    def _info(self) -> dict[str, Any]:
        # int8 is what `action_space.sample(mask)` takes.
        return {"action_mask": self.action_masks().astype(np.int8)}

    def _play_to_a_decision(self, episode: Dialogue, state: DialogueState) -> None:
        while not episode.over:
            requests = [(state, episode.next_input())]
            (request,) = read_texts(self._traits.tracker, self._domains, requests)
            understood = track(*request, self._domains)
            decision = open_decision(self._traits, understood)
            if decision.move is None:
                self._understood: Understood = understood
                self._decision: Decision = decision
                return
            conclude(self._traits, decision)
            turn = respond(understood, decision)
            tell(episode, turn)
            state = turn.state


# No feature is scaled to more than this.
_FEATURE_BOUND = 2.0


class AgendaEnv(DialogueEnv):
    """ComNet's features, flat, and the actions of every subtask in turn.

    A masked action says nothing: it costs a turn and some of the user's patience. Give `features`
    to be told if the spaces are no longer those that your agent was trained on.
    """

    def __init__(
        self,
        task: str = "restaurants",
        ser: float = 0.15,
        *,
        domains: Folders = (),
        users: UserKind = "benchmark",
        frontend: FrontendKind = "nbest",
        features: int = FEATURES.version,
        purpose: Purpose = "training",
        render_mode: None = None,
    ) -> None:
        check_choice("users", users, UserKind)
        check_choice("frontend", frontend, FrontendKind)
        if features != FEATURES.version:
            detail = f"This release has the spaces of `features={FEATURES.version}` only."
            raise NextactError("invalid_task", detail)
        loaded = load_domains(domains)
        chosen = read_task(task, loaded, ser, Conditions(users, frontend))
        slots = sum(len(domain.askable) for domain in chosen.domains)
        size = FEATURES.subtask_size * len(chosen.domains) + FEATURES.slot_size * slots
        space = Box(-_FEATURE_BOUND, _FEATURE_BOUND, (size,))
        traits = PolicyTraits()
        traits.actions = FEATURES.actions
        super().__init__(chosen, traits, purpose, space)
        names = self._traits.actions.names
        self.action_names = [f"{d.name}/{name}" for d in chosen.domains for name in names(d)]

    def _observe(self, situation: Situation) -> Floats:
        state = situation.state
        parts = [subtask_arrays(situation.view(name), state) for name in state.subtasks]
        return np.concatenate([array.ravel() for pair in parts for array in pair])


class TextEnv(DialogueEnv):
    """The state of a neural tracker that has read the dialogue, and the text domain's actions.

    Every action works. The mask is the advice that `embedding-text` follows, and the paper's
    policy ignores. As in the paper, no dialogue is handed off.
    """

    _masks_bind = False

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
        traits.actions, traits.tracker, traits.hands_off = observer.actions, observer.tracker, False
        self.action_names = observer.actions.names(domain)
        space = Box(-1, 1, (observer.size,))
        super().__init__(TextTask(domain), traits, purpose, space)

    def _observe(self, situation: Situation) -> Floats:
        seen: Floats = self._observer.observe([situation.view(situation.candidates[0])])[0]
        return seen
