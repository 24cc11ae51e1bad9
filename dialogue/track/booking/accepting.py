"""A yes to the offer of a free time, which is only ever offered in order to be booked."""

from nextact.dialogue.state.memory import Subtask
from nextact.dialogue.track.evidence import Evidence

_AGREEMENTS = ("affirm", "ack")
_RESERVATIONS = ("negate", "bye", "wait", "human", "repeat")


def begin_on_a_yes(subtask: Subtask, evidence: Evidence) -> None:
    """After "How about Friday at 2?", a caller who says yes and hears "anything else?" would
    believe that it was booked. So the yes counts as `begin()`, and the review follows as ever.
    """
    domain, said = evidence.domain, evidence.discourse
    if not (domain.asks_questions and evidence.prompt.type == "offer"):
        return
    wants_more = evidence.asked or evidence.method or not said.keys().isdisjoint(_RESERVATIONS)
    is_booking = evidence.begins or evidence.change or evidence.cancel or subtask.has_live_draft
    agrees = max(said.get(act, 0.0) for act in _AGREEMENTS)
    if agrees and len(domain.transactions) == 1 and not (wants_more or is_booking):
        evidence.begins[""] = agrees
        evidence.bears_on_booking = evidence.takes_the_offer = True
