"""What each stage of a turn hands to the next, and the record that holds it all.

The reply, its explanation, the decision log and the trainers all read this one record.
"""

from collections.abc import Sequence
from datetime import date, datetime
from typing import NamedTuple

from msgspec import Struct

from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.errors import Warnings
from nextact.dialogue.state.belief import LIKELY, Distribution
from nextact.dialogue.state.inputs import TurnInput
from nextact.dialogue.state.ledger import Call, Terms
from nextact.dialogue.state.memory import DialogueState, Utterance
from nextact.dialogue.state.plain import Value
from nextact.dialogue.state.view import Situation
from nextact.dialogue.state.weighing import FOCUS, Weighed, Weighing


class Understood(Struct):
    """What tracking hands to deciding: the state with the input taken in, and what it said."""

    given: TurnInput
    state: DialogueState
    domains: Domains
    warnings: Warnings
    # The subtasks that the user has just finished with.
    just_closed: list[str]
    # Yes, thanks, goodbye and the like, in whichever subtask they were said.
    discourse: Distribution
    # The caller's local time, if it is known.
    now: datetime | None = None
    weighing: Weighing = FOCUS
    # The subtask that a posted belief marks as `active`, and the one that the reply must be about.
    named_active: str | None = None
    active: str | None = None
    # Whether any subtask's wishes or questions are new.
    changed: bool = False
    # Whether the user asked in so many words for another row, or for a list.
    asked_for_rows: bool = False
    # Whether the user said a sure and plain yes to the review that they had just heard.
    agreed: bool = False
    # The call whose result this input is, and what the user had said while it was out.
    answered: Call | None = None
    held: tuple[str, ...] = ()
    # The question to the backend whose result this input is.
    question: Call | None = None
    # That result came late, in the middle of another transaction.
    is_late_result: bool = False
    # The subtask whose draft the user has just dropped.
    dropped: str | None = None
    notices: tuple[Utterance, ...] = ()
    # An aside was dealt with, so the reply must go back to what the dialogue was about.
    digressed: bool = False
    # The question about a topic that is unsure.
    topic_question: Utterance | None = None
    # The reason for a hand-off that is due: a `topic` needs a person, what was looked for was
    # `not_found`, the `backend` left a booking in doubt, or it left a question `unanswered`.
    handoff: str | None = None
    # The bookings that the reply tells, or has the user pick from.
    bookings: tuple[Call, ...] = ()
    # The confidence of the best guess, and how the guesses at each slot were weighed.
    best_confidence: float = 0.0
    weighed: tuple[Weighed, ...] = ()

    @property
    def today(self) -> date | None:
        return self.now.date() if self.now else None

    @property
    def is_silent(self) -> bool:
        text = self.given.text
        return (
            self.given.is_silence or self.says("silence") or (text is not None and not text.strip())
        )

    def says(self, discourse: str) -> bool:
        return self.discourse.get(discourse, 0.0) > LIKELY


class Move(NamedTuple):
    """What to do in the running subtask, before the belief and the catalogue fill it in."""

    kind: str
    # The slot of a question, the name of the row to answer about, or which kind of list or offer.
    about: str = ""


# Of an offer: it also says what the row has where a wish may have been missed.
PROBING = "probing"


class Choice(Struct):
    """An index among the state's subtasks, or among the running subtask's actions."""

    index: int
    scores: Sequence[float | None] | None = None
    # In place of the action's usual move.
    move: Move | None = None
    # Which of a hand-written policy's rules chose it.
    rule: str | None = None


class Option(NamedTuple):
    name: str
    score: float | None
    allowed: bool


class Decision(Struct):
    """A level that was not consulted has no choice."""

    situation: Situation
    may_hand_off: bool
    move: Move | Utterance | None = None
    # The rule behind the move, if no network chose it.
    rule: str | None = None
    subtask_choice: Choice | None = None
    action_choice: Choice | None = None
    # What is said before the move.
    first: tuple[Utterance, ...] = ()
    # The domains to name to a user who has turned to none yet.
    invited_to: Sequence[str] = ()
    # Filled in only for a turn that is to be explained.
    subtasks: Sequence[Option] = ()
    actions: Sequence[Option] = ()


class Reasons(Value, frozen=True):
    """Who gave a reply. It is small enough to store, for explaining a turn that is resent."""

    rule: str | None = None
    # The policy's choice, if it was asked, and whether a rule then took its place.
    action: int | None = None
    is_overruled: bool = False
    chose_subtask: bool = False


class Turn(Struct):
    understood: Understood
    decision: Decision
    # After the reply. The one that the policy saw is the decision's.
    state: DialogueState
    handoff_reason: str | None = None

    @property
    def first(self) -> Sequence[Utterance]:
        """What is said before the act that awaits the user."""
        return self.state.first

    @property
    def said(self) -> Utterance:
        return self.state.last

    @property
    def call(self) -> Call | None:
        """What the frontend is to call."""
        return self.state.call

    @property
    def review(self) -> Terms | None:
        if self.said.act.type != "review" or self.said.subtask is None:
            return None
        draft = self.state.subtasks[self.said.subtask].draft
        return draft.reviewed if draft else None

    @property
    def reasons(self) -> Reasons:
        rule, choice = self.decision.rule, self.action_choice
        if self.handoff_reason in ("silence", "no_progress"):
            rule = f"hand_off_after_{self.handoff_reason}"
        chose_subtask = self.subtask_choice is not None
        if choice is None:
            return Reasons(rule, None, False, chose_subtask)
        return Reasons(rule, choice.index, rule != choice.rule, chose_subtask)

    @property
    def subtask_choice(self) -> Choice | None:
        return self.decision.subtask_choice

    @property
    def action_choice(self) -> Choice | None:
        return self.decision.action_choice
