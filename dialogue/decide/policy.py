"""The interface of a policy, which chooses the subtask to run and then an action in it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from nextact.dialogue.decide.actions import SUMMARY_ACTIONS, ActionSpace
from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.errors import NextactError
from nextact.dialogue.state.calibration import Calibration
from nextact.dialogue.state.inputs import Reader
from nextact.dialogue.state.record import Choice
from nextact.dialogue.state.view import Situation
from nextact.dialogue.state.weighing import FOCUS, Weighing


class PolicyTraits:
    """All that a turn needs to know of a policy, apart from its choices.

    A Gymnasium environment has only these, since its agent makes the choices.
    """

    actions: ActionSpace = SUMMARY_ACTIONS
    # A policy that observes a tracker of its own takes `text` and nothing else.
    tracker: Reader | None = None
    # Whether a dialogue that is stuck is handed to a person, and a question that was answered
    # twice is overruled. It is off only where figures are compared with the papers' and PyDial's.
    hands_off = True
    # It corrects the confidences of the recogniser that the policy was fine-tuned for.
    calibration: Calibration | None = None
    # How guesses are weighed against what the call has shown. A policy keeps the one that it was
    # trained or tuned with.
    weighing: Weighing = FOCUS

    def check_domain(self, domain: Domain) -> None:
        """Refuse a domain that this policy cannot handle. Most handle any."""

    def require_domain(self, domain: Domain) -> None:
        # With no rows, fixed rules do all the deciding. A tracker must still know its words.
        if domain.has_catalogue or self.tracker:
            self.check_domain(domain)

    def takes(self, domain: Domain) -> bool:
        try:
            self.require_domain(domain)
        except NextactError:
            return False
        return True


class Policy(PolicyTraits, ABC):
    """Holds no state of its own. It decides for many dialogues at once, to share network calls."""

    version: str

    def choose_subtasks(self, situations: Sequence[Situation]) -> Sequence[Choice]:
        return [follow_last_move(situation) for situation in situations]

    @abstractmethod
    def choose_actions(self, situations: Sequence[Situation]) -> Sequence[Choice]: ...

    def score_actions(self, situation: Situation) -> Sequence[float | None] | None:
        """Every action's score, for explaining a turn whose choice came without them."""
        return None


def follow_last_move(situation: Situation) -> Choice:
    """The unfinished subtask that moved last. Ties go to stronger evidence, then to the running.

    One whose booking is over gives way to one that is waiting.
    """
    state = situation.state

    def recency(name: str) -> tuple[int, float, bool]:
        subtask = state.subtasks[name]
        return subtask.moved_at, subtask.strength, name == state.running

    latest = max(situation.candidates, key=recency)
    if situation.is_at_rest(latest):
        waiting = [name for name in situation.candidates if situation.view(name).is_waiting]
        latest = max(waiting, key=recency, default=latest)
    return Choice(list(state.subtasks).index(latest))
