"""Keeping the record of what was heard and how it fared, and weighing new guesses by it.

For example, "fifty" is heard and confirmed, and the user says no. That counts as a mishearing, both
for the slot and for the telephone line as a whole. If "fifty" is then heard again, it counts for
little, and the line is known to repeat its errors. `state/weighing.py` says by how much.
"""

from collections.abc import Collection, Mapping, Sequence

from nextact.dialogue.domain.wishes import NAME, Wish
from nextact.dialogue.state.acts import NAMING_TYPES, QUESTION_TYPES
from nextact.dialogue.state.belief import LIKELY, Wishes
from nextact.dialogue.state.conditions import wish_text, wishes_in
from nextact.dialogue.state.memory import Subtask
from nextact.dialogue.state.mishearings import NOTHING_HEARD, Line, SlotRecord
from nextact.dialogue.state.record import Understood
from nextact.dialogue.state.view import SURE
from nextact.dialogue.state.weighing import FOCUS, Weighed
from nextact.dialogue.track.belief.echoes import take_answer_to_echo
from nextact.dialogue.track.evidence import MIN_EVIDENCE, Evidence, add_value

_DENIALS_KEPT = 4
# A denial may have been misheard itself, so each hearing of the value takes this share off it.
_FORGIVEN = 0.5
# The chance that the value in "no, fifty" was misheard, and not the no.
_MISHEARD_TWICE = 0.5
# The first four `Clues`.
_Place = tuple[float, float, float, float]
_YES, _ANSWER, _ASIDE, _VOLUNTEERED = (1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1)


def weigh_evidence(turn: Understood, subtask: Subtask, evidence: Evidence) -> None:
    """Brings the records up to date, and replaces the confidences in `evidence.told`."""
    kind, items = evidence.prompt
    if not (items or evidence.told or evidence.posted):
        return
    asked = [item.slot for item in items] if kind in QUESTION_TYPES else []
    if evidence.posted:
        _note_what_changed(subtask, evidence, asked)
    hearings = subtask.hearings = dict(subtask.hearings)
    said_back = wishes_in(items) if kind in ("confirm", "review") else {}
    if is_echoed := kind == "request" and bool(subtask.history.echoed):
        said_back = wishes_in(subtask.history.echoed)
    if "negate" in evidence.discourse and evidence.told:
        _doubt_a_correction(turn, subtask, evidence, said_back or wishes_in(items))
    if is_echoed:
        take_answer_to_echo(turn, subtask, evidence)
    for slot, wish in said_back.items():
        if slot in hearings:
            _note_check(turn, subtask, evidence, slot, wish)
    for slot, _, _ in items if kind in NAMING_TYPES else ():
        if slot in hearings and not hearings[slot].is_said_back:
            hearings[slot] = hearings[slot].replace(is_said_back=True)
    for slot, denied in evidence.denied.items():
        hearings[slot] = _after_denials(hearings.get(slot, NOTHING_HEARD), denied, slot in asked)
    line, best, prompted = turn.state.line, turn.best_confidence, [*asked, *said_back]
    for slot, told in evidence.stated.items():
        if slot != NAME and told:
            before = hearings.get(slot, NOTHING_HEARD)
            yes = said_back.get(slot) if kind == "confirm" else None
            after = hearings[slot] = _after_hearing(turn, before, told, slot in asked, yes)
            # Whoever has clearly given one answer twice is believed, as they are not asked again.
            is_believed = after.is_settled and after.agreeing > before.agreeing
            if not (turn.weighing is FOCUS or evidence.posted or is_believed):
                place = _ANSWER if slot in prompted else _ASIDE if prompted else _VOLUNTEERED
                clues = _clues(told, subtask.heard(slot), before, line, place, yes, best)
                turn.weighed += (Weighed(evidence.domain.name, slot, told, clues),)
                chances = turn.weighing.chances(told, clues)
                if slot in evidence.domain.key_details:
                    # A wrong key may open a stranger's booking, so none is ever talked up.
                    chances = {wish: min(chance, told[wish]) for wish, chance in chances.items()}
                evidence.told[slot] = chances


def _doubt_a_correction(
    turn: Understood, subtask: Subtask, evidence: Evidence, said_back: Mapping[str, Wish]
) -> None:
    """Nobody answers "Fifty?" with "No, fifty". Most likely it was misheard twice the same way."""
    best = {slot: max(own, key=own.__getitem__) for slot, own in evidence.told.items() if own}
    if turn.weighing is FOCUS or len(best) != 1 or not best.items() <= said_back.items():
        return
    ((slot, wish),) = best.items()
    sure = min(evidence.discourse["negate"], evidence.told[slot][wish])
    if slot in subtask.hearings and sure > evidence.discourse.get("affirm", 0.0):
        del evidence.told[slot][wish]
        add_value(evidence.denied, slot, wish, sure * _MISHEARD_TWICE)
        hearing, line = subtask.hearings[slot], turn.state.line
        subtask.hearings[slot] = hearing.replace(failures=hearing.failures + 2, agreeing=0)
        turn.state.line = line.replace(repeats=line.repeats + 1)
        subtask.pending = subtask.pending.replace(question=slot)


def _note_what_changed(subtask: Subtask, evidence: Evidence, asked: Collection[str]) -> None:
    """A posted belief states what is new in it, and its value for a slot that was asked about."""
    assert evidence.posted
    held = subtask.belief.slots
    evidence.posted_news = {
        **{s: subtask.heard(s) for s in asked if s in evidence.domain.details},
        **{s: own for s, own in evidence.posted.slots.items() if s in asked or own != held.get(s)},
        **evidence.restated,
        **evidence.told,
    }
    for slot in evidence.denied:
        evidence.posted_news.pop(slot, None)


def _note_check(
    turn: Understood, subtask: Subtask, evidence: Evidence, slot: str, wish: Wish
) -> None:
    """The user has heard this value in a confirmation, an echo or a review, and has answered."""
    hearing, probability = subtask.hearings[slot], subtask.heard(slot).get(wish, 0.0)
    if probability < MIN_EVIDENCE:
        # It was proposed, and not heard.
        return
    objection = evidence.objection(slot, wish)
    if evidence.prompt.type == "confirm":
        has_passed = evidence.stated.get(slot, {}).get(wish, 0.0) > LIKELY
    else:
        has_passed = evidence.strength - evidence.no - objection > LIKELY
    if objection > LIKELY:
        turn.state.line = turn.state.line.after_check(probability, has_failed=True)
        hearing = hearing.replace(failures=hearing.failures + 1)
        # Another value with no "no" beside it may be the very same one, misheard.
        if (no := min(objection, evidence.discourse.get("negate", 0.0))) > LIKELY:
            hearing = hearing.replace(denied=_with_denial(hearing.denied, wish, no))
    elif has_passed and not hearing.is_said_back:
        turn.state.line = turn.state.line.after_check(probability, has_failed=False)
    subtask.hearings[slot] = hearing.replace(is_said_back=True)


def _with_denial(denied: Mapping[str, float], wish: Wish, sure: float) -> dict[str, float]:
    text = wish_text(wish)
    others = [pair for pair in denied.items() if pair[0] != text][1 - _DENIALS_KEPT :]
    return dict([*others, (text, max(sure, denied.get(text, 0.0)))])


def _after_denials(hearing: SlotRecord, denied: Wishes, was_asked: bool) -> SlotRecord:
    for wish, no in denied.items():
        if no > LIKELY:
            hearing = hearing.replace(denied=_with_denial(hearing.denied, wish, min(no, 1.0)))
            hearing = _after_answer(hearing, wish_text(wish), True, was_asked and no >= SURE)
    return hearing


def _after_hearing(
    turn: Understood, hearing: SlotRecord, told: Wishes, was_asked: bool, yes: Wish | None
) -> SlotRecord:
    """`yes` is the value that was being confirmed, if any."""
    wish = max(told, key=told.__getitem__)
    text, confidence, line = wish_text(wish), told[wish], turn.state.line
    if confidence <= LIKELY and hearing.latest:
        return hearing
    is_same, is_repeated_error = text == hearing.latest, False
    denied = hearing.denied
    if text in denied:
        is_repeated_error = wish != yes and denied[text] > LIKELY
        denied = {**denied, text: 0.0 if wish == yes else denied[text] * (1 - _FORGIVEN)}
    turn.state.line = line.replace(
        repeats=line.repeats + is_repeated_error,
        heard=line.heard + 1,
        confidence=line.confidence + confidence,
    )
    hearing = hearing.replace(
        latest=text,
        times=hearing.times + 1 if is_same else 1,
        is_said_back=wish == yes or (is_same and hearing.is_said_back and not is_repeated_error),
        denied=denied,
        failures=hearing.failures + is_repeated_error,
    )
    return _after_answer(hearing, text, False, was_asked and confidence >= SURE)


def _after_answer(hearing: SlotRecord, text: str, is_no: bool, is_clear: bool) -> SlotRecord:
    """Anything else that the user says of the slot, clearly or not, opens the question again."""
    agrees = text == hearing.answer and is_no == hearing.is_no
    if is_clear:
        return hearing.replace(answer=text, is_no=is_no, agreeing=hearing.agreeing * agrees + 1)
    # "Not Greek" does not gainsay "Thai", and nor does "Thai" gainsay "not Greek".
    is_compatible = agrees or (is_no != hearing.is_no and text != hearing.answer)
    return hearing if is_compatible or not hearing.agreeing else hearing.replace(agreeing=0)


def _clues(
    told: Wishes,
    held: Wishes,
    hearing: SlotRecord,
    line: Line,
    place: _Place,
    yes: Wish | None,
    best: float,
) -> dict[Wish, Sequence[float]]:
    total, surprise, modesty = sum(held.values()), line.surprise, line.modesty
    clues: dict[Wish, Sequence[float]] = {}
    for wish, confidence in told.items():
        own, is_yes = held.get(wish, 0.0), wish == yes
        where: _Place = _YES if is_yes else place
        clues[wish] = (
            *where,
            own,
            own if line.repeats and not is_yes else 0.0,
            # A condition narrows what is held, and does not contradict it.
            total - own if place is not _ANSWER and isinstance(wish, str) else 0.0,
            hearing.denied.get(wish_text(wish), 0.0) if hearing.denied and not is_yes else 0.0,
            surprise,
            modesty,
            confidence < best,
        )
    return clues
