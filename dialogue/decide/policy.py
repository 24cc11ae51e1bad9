"""What a policy is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from nextact.dialogue.decide.actions import action_mask, action_names
from nextact.dialogue.domain.domain import Domain, Domains
from nextact.dialogue.errors import NextactError
from nextact.dialogue.state.memory import DialogueState, Utterance
from nextact.dialogue.state.view import View
from nextact.dialogue.understand.readers import TextReader


class Situation:
    """A dialogue at the moment of decision."""

    __slots__ = ("_views", "candidates", "domains", "state")

    def __init__(self, state: DialogueState, domains: Domains, candidates: list[str]) -> None:
        self.state = state
        self.domains = domains
        self.candidates = candidates
        self._views: dict[str, View] = {}

    def view(self, subtask: str) -> View:
        if subtask not in self._views:
            self._views[subtask] = View(self.domains[subtask], self.state.subtasks[subtask])
        return self._views[subtask]

    @property
    def running(self) -> View:
        if self.state.running is None:
            raise LookupError("no subtask is running")
        return self.view(self.state.running)

    def subtask_mask(self) -> list[bool]:
        return [name in self.candidates for name in self.state.subtasks]


@dataclass(slots=True)
class Choice:
    """An index among the state's subtasks, or among the running subtask's summary actions."""

    index: int
    scores: Sequence[float] | None = None
    # A policy that words its own act gives it here, in place of the action's usual grounding.
    utterance: Utterance | None = None


class PolicyTraits:
    """What a turn needs of a policy before and after it decides."""

    # With a reader, the policy takes `text` and nothing else.
    reader: TextReader | None = None
    # Off in text domains, and wherever figures are compared with PyDial's, which never gives up.
    hands_off = True

    def check_domain(self, domain: Domain) -> None:
        """Refuse a domain that this policy cannot handle. Most handle any."""

    def takes(self, domain: Domain) -> bool:
        try:
            self.check_domain(domain)
        except NextactError:
            return False
        return True


class Policy(PolicyTraits, ABC):
    """Holds no state of its own. It decides for many dialogues at once, to share network calls."""

    version: str
    # A learner is asked for a subtask even when only one is open, to learn what that is worth.
    learns = False

    def action_space(self, view: View) -> tuple[list[str], list[bool]]:
        """The names of the actions that a `Choice` indexes, and which are allowed."""
        return action_names(view.domain), action_mask(view)

    def choose_subtasks(self, situations: Sequence[Situation]) -> Sequence[Choice]:
        return [_follow_last_move(situation) for situation in situations]

    @abstractmethod
    def choose_actions(self, situations: Sequence[Situation]) -> Sequence[Choice]: ...


def _follow_last_move(situation: Situation) -> Choice:
    """The unfinished subtask that moved last. Ties go to stronger evidence, then to the running."""
    state = situation.state

    def recency(name: str) -> tuple[int, float, bool]:
        subtask = state.subtasks[name]
        return subtask.moved_at, subtask.evidence, name == state.running

    return Choice(list(state.subtasks).index(max(situation.candidates, key=recency)))
