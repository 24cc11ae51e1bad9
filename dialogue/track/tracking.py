"""Taking in one input. These are the steps, and where they are done:

1. The last reply has its effects, such as a row counting as offered: `context.py`. What the
   frontend knows of the caller is noted: `desk/keys.py`.
2. The input becomes `Evidence` for each domain: `inputs/from_acts.py` or `inputs/from_beliefs.py`.
3. It is weighed by what was misheard earlier in the dialogue: `belief/weighing.py`.
4. Side questions are handled, and requests to find a booking or to look something up:
   `desk/asides.py` and `desk/inquiring.py`.
5. A yes or a no to a value or a row is remembered, the belief is updated, and what follows from
   it is noted: `verdicts.py`, `update.py` and `consequences.py` in `belief/`.
6. The booking's draft is begun, filled, changed or dropped: `booking/drafts.py`.
7. A domain that the frontend or the user has named becomes the active one: `_activate`.
8. Whatever was waiting its turn begins, such as the next item of an order: `_begin_what_waits`.

A backend's result takes the place of steps 2 to 6: `booking/results.py`, or `desk/results.py` if
the call was a question. Each step fills in `turn`, the `Understood` that deciding is given.
"""

from collections.abc import Iterable

from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.errors import Warnings
from nextact.dialogue.state.acts import Act
from nextact.dialogue.state.belief import FINISHED
from nextact.dialogue.state.calibration import Calibration
from nextact.dialogue.state.inputs import Hypothesis, Tracked, TurnInput
from nextact.dialogue.state.memory import DialogueState
from nextact.dialogue.state.record import Understood
from nextact.dialogue.state.session_rows import domains_for
from nextact.dialogue.state.weighing import FOCUS, Weighing, at_face_value
from nextact.dialogue.track.belief.consequences import adopt_belief
from nextact.dialogue.track.belief.update import next_belief
from nextact.dialogue.track.belief.verdicts import note_verdicts
from nextact.dialogue.track.belief.weighing import weigh_evidence
from nextact.dialogue.track.booking.accepting import begin_on_a_yes
from nextact.dialogue.track.booking.amending import cancel_the_next
from nextact.dialogue.track.booking.beginning import begin_at_once, next_of_order
from nextact.dialogue.track.booking.drafts import update_draft
from nextact.dialogue.track.booking.results import take_result
from nextact.dialogue.track.context import join, state_before
from nextact.dialogue.track.desk.asides import take_answer_about_topic, take_asides
from nextact.dialogue.track.desk.inquiring import look_before_booking, take_inquiry
from nextact.dialogue.track.desk.keys import take_known
from nextact.dialogue.track.desk.results import take_result_of_question
from nextact.dialogue.track.evidence import Evidence
from nextact.dialogue.track.inputs.from_acts import evidence_from_acts
from nextact.dialogue.track.inputs.from_beliefs import evidence_from_beliefs, evidence_from_tracker
from nextact.dialogue.track.inputs.guesses import calibrated, not_on_offer


def track(
    state: DialogueState,
    given: TurnInput,
    domains: Domains,
    calibration: Calibration | None = None,
    weighing: Weighing = FOCUS,
) -> Understood:
    """Apply one input to a copy of the state."""
    warnings, now = Warnings(), given.local_time(state)
    if domains.varying:
        domains = domains_for(state, domains, now)
    state = state_before(given, state, domains, warnings)
    weighing = at_face_value(weighing) if calibration or given.reading else weighing
    turn = Understood(given, state, domains, warnings, [], {}, now, weighing)
    if given.known:
        take_known(turn, given.known)
    if given.result is None:
        for evidence in _evidence_of(turn, calibration):
            _take_in(turn, evidence)
        if state.is_aside:
            take_answer_about_topic(turn)
    elif state.question and state.question.id == given.result.id:
        take_result_of_question(turn, state.question, given.result)
    else:
        take_result(turn, given.result)
    if turn.named_active:
        _activate(turn, turn.named_active)
    if given.active is not None:
        _activate(turn, domains.require(given.active).name)
    _begin_what_waits(turn)
    return turn


def _begin_what_waits(turn: Understood) -> None:
    """Begin what the user need not ask for again: the next booking of "cancel everything", the
    next item of an order, a rowless domain's transaction, and the look for an earlier booking."""
    state = turn.state
    if state.to_cancel:
        cancel_the_next(turn)
    for name, subtask in state.subtasks.items():
        domain = turn.domains[name]
        if subtask.later and (items := next_of_order(turn, domain)):
            ordered = Hypothesis([Act("begin", items)], 1.0, name)
            for evidence in evidence_from_acts(turn, [ordered]):
                _take_in(turn, evidence)
        if not domain.has_catalogue:
            begin_at_once(turn, domain)
        if domain.asks_questions:
            state.nonce = state.nonce or turn.given.nonce
            look_before_booking(turn, domain)


def _evidence_of(turn: Understood, calibration: Calibration | None) -> Iterable[Evidence]:
    given = turn.given
    if given.belief is not None:
        return evidence_from_beliefs(turn, given.belief)
    heard = given.reading.evidence if given.reading else given.user_acts or ()
    for warning in given.reading.warnings if given.reading else ():
        turn.warnings.add(**warning)
    if isinstance(heard, Tracked):
        return evidence_from_tracker(turn, heard)
    return evidence_from_acts(turn, calibrated(heard, calibration) if calibration else heard)


def _take_in(turn: Understood, evidence: Evidence) -> None:
    subtask = turn.state.subtasks[evidence.domain.name]
    weigh_evidence(turn, subtask, evidence)
    if evidence.domain.moment_slots:
        begin_on_a_yes(subtask, evidence)
    if evidence.has_aside:
        take_asides(turn, evidence)
    if evidence.has_aside or (evidence.bears_on_booking and evidence.domain.asks_questions):
        take_inquiry(turn, evidence)
    turn.changed |= note_verdicts(subtask, evidence)
    adopt_belief(turn, subtask, next_belief(subtask.belief, evidence), evidence)
    if evidence.bears_on_booking:
        update_draft(turn, evidence)
    if evidence.unresolved:
        _ask_for(turn, evidence)


def _ask_for(turn: Understood, evidence: Evidence) -> None:
    """The user said "the same area", and there is no such area yet."""
    domain = evidence.domain
    subtask, slot = turn.state.subtasks[domain.name], domain.find_any_slot(evidence.unresolved)
    if slot and slot.name in domain.askable:
        subtask.pending = subtask.pending.replace(question=slot.name)
        if not subtask.started:
            subtask.moved_at, subtask.strength = turn.state.turns, 1.0


def _activate(turn: Understood, name: str) -> None:
    """The frontend says that the user is talking about this domain."""
    if not join(turn.state, name):
        raise not_on_offer(name)
    subtask = turn.state.subtasks[name]
    if name not in turn.just_closed and not subtask.belief.wants(FINISHED):
        subtask.closed = False
        if not subtask.started:
            subtask.moved_at = turn.state.turns
        turn.active = name
