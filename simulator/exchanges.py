"""The record of one turn of a simulated dialogue, for the judge, transcripts and training."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec import Struct

from nextact.dialogue.domain.rows import Row
from nextact.dialogue.state.acts import Act
from nextact.dialogue.state.inputs import Hypothesis
from nextact.dialogue.state.ledger import Result
from nextact.simulator.backend import Call, result_body
from nextact.simulator.user.caller import Said


class Exchange(Struct):
    """The user speaks once, and hears the reply that follows any calls to the backend."""

    # The one that the user was pursuing.
    subtask: str
    said: Said
    guesses: list[Hypothesis]
    # The reply's subtask, its last act, the rows that this names, and the acts before it.
    reply_subtask: str | None
    reply: Act
    rows: Sequence[Row]
    reply_first: Sequence[Act]
    calls: Sequence[tuple[Call, Result]] = ()
    # The bookings that its replies read out, and the id of the one that its review would amend.
    bookings: Sequence[Mapping[str, Any]] = ()
    previous: str | None = None

    @property
    def user_act(self) -> Act:
        """The first, if the user said several."""
        return self.said[0][0]

    def transcript(self) -> dict[str, Any]:
        return {
            "subtask": self.subtask,
            "user_act": text_of(self.said),
            "nbest": [[" ".join(map(str, g.acts)), g.confidence, g.domain] for g in self.guesses],
            "reply_subtask": self.reply_subtask,
            "reply": str(self.reply),
            "reply_first": list(map(str, self.reply_first)),
            "calls": [{"call": call, "result": result_body(result)} for call, result in self.calls],
        }


def text_of(said: Said) -> str:
    return " ".join(str(act) for act, _ in said)
