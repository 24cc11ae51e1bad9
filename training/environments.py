"""The two Gymnasium environments: each simulator, seen as our own policies see it. No torch."""

import numpy as np
from gymnasium.spaces import Box

from nextact.dialogue.actions import action_count, action_mask, action_names
from nextact.dialogue.acts import NULL
from nextact.dialogue.errors import NextactError, check_choice
from nextact.dialogue.grounding import ground
from nextact.dialogue.loading import Folders, load_domains
from nextact.dialogue.policy import PolicyTraits, Situation
from nextact.dialogue.state import Utterance
from nextact.dialogue.view import View
from nextact.models.features import SLOT_FEATURES, SUBTASK_FEATURES, Flags, Floats, observe
from nextact.models.observers import TextObserver
from nextact.models.policies import find_tracker
from nextact.simulator.environment import DialogueEnv
from nextact.simulator.frontends import FrontendKind
from nextact.simulator.seeding import Purpose
from nextact.simulator.task import Conditions, UserKind, read_task
from nextact.simulator.text.episode import TextTask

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
