"""What the served masks of a text domain achieve with no network behind them."""

from collections.abc import Sequence

from nextact.dialogue.decide.policy import Policy
from nextact.dialogue.decide.text_actions import MaskedTextActions, text_actions
from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.state.record import Choice
from nextact.dialogue.state.view import Situation, View
from nextact.models.tracker.reader import TextTracker

CONSTANT = "constant"


class ConstantPolicy(Policy):
    """Takes the first allowed request or inform. It passes over confirmations, which the masks
    allow for ever."""

    version = "text-constant-1"
    actions = MaskedTextActions()
    tracker: TextTracker

    def __init__(self, tracker: TextTracker) -> None:
        self.tracker = tracker

    def check_domain(self, domain: Domain) -> None:
        self.tracker.check_domain(domain)

    def choose_actions(self, situations: Sequence[Situation]) -> list[Choice]:
        return [self._first_allowed(situation.running) for situation in situations]

    def _first_allowed(self, view: View) -> Choice:
        pairs = zip(text_actions(view.domain), self.actions.mask(view), strict=True)
        return Choice([allowed and kind != "confirm" for (kind, _), allowed in pairs].index(True))
