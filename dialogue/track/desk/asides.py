"""What the user may say at any moment, after which the dialogue goes on where it was.

These are topics, lookups, comparisons, "what is booked?", and the further things in an order.
"""

from collections.abc import Iterator, Sequence

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.state.acts import Act, Item
from nextact.dialogue.state.belief import LIKELY, likely
from nextact.dialogue.state.memory import Utterance, notice, row_of
from nextact.dialogue.state.record import Understood
from nextact.dialogue.track.evidence import Evidence, add_to
from nextact.dialogue.track.inputs.guesses import Guess

MAX_LATER = 8
# The least confidence at which a topic is asked about, and the least at which it is answered.
_THRESHOLDS, _HANDOFF_THRESHOLDS = (0.3, 0.65), (0.1, 0.3)
_TOPICS_AT_ONCE, _SLOTS_COMPARED = 3, 3


def without_asides(evidence: Evidence, guesses: Sequence[Guess]) -> list[Guess]:
    """Add the guesses' asides to the evidence, and return what is left of them."""
    left: list[Guess] = []
    for acts, confidence in guesses:
        separate = _parted(evidence.domain, acts)
        if others := [act for act in separate if not _take_aside(evidence, act, confidence)]:
            left.append((others, confidence))
    return left


def _parted(domain: Domain, acts: Sequence[Act]) -> Iterator[Act]:
    """A lookup is parted from its details, and a second row beside a `begin` waits for later."""
    begins, names = any(act.type == "begin" for act in acts), set[str | None]()
    for act in acts:
        kind, items = act
        named = {value for slot, value, op in items if slot == NAME and op == "="}
        if kind == "begin" and len(items) > 1 and any(i.slot in domain.lookups for i in items):
            yield Act(kind, tuple(item for item in items if item.value is None))
            yield Act("inform", tuple(item for item in items if item.value is not None))
        elif begins and kind in ("inform", "begin") and named and names and not named <= names:
            yield Act("later", tuple(item for item in items if item.value is not None))
        else:
            names |= named if kind in ("inform", "begin") else set()
            yield act


def _take_aside(evidence: Evidence, act: Act, confidence: float) -> bool:
    kind, items = act
    if kind == "topic":
        for item in items:
            add_to(evidence.topics, item.slot, confidence)
    elif kind == "compare":
        for slot in [item.slot for item in items] or [""]:
            add_to(evidence.compared, slot, confidence)
    elif kind == "status":
        evidence.status += confidence
    elif kind == "later":
        evidence.later += (items,) * (confidence > LIKELY and bool(items))
    elif kind == "begin" and (named := [i for i in items if i.slot in evidence.domain.lookups]):
        add_to(evidence.lookups, named[0].slot, confidence)
    else:
        return False
    evidence.has_aside = True
    return True


def take_asides(turn: Understood, evidence: Evidence) -> None:
    """Topics, comparisons and the rest of an order. `inquiring.py` has lookups and `status`."""
    name, topics = evidence.domain.name, evidence.domain.topics
    subtask = turn.state.subtasks[name]
    ranking = sorted(evidence.topics, key=lambda t: (not topics[t].handoff, -evidence.topics[t]))
    for topic in ranking[:_TOPICS_AT_ONCE]:
        ask_from, say_from = _HANDOFF_THRESHOLDS if topics[topic].handoff else _THRESHOLDS
        if evidence.topics[topic] >= say_from:
            _say_topic(turn, name, topic)
        elif evidence.topics[topic] >= ask_from and turn.topic_question is None:
            turn.topic_question = Utterance(Act("confirm", (Item("topic", topic),)), name)
    if slots := likely(evidence.compared):
        _compare(turn, evidence, [slot for slot in slots if slot in evidence.domain.slots])
    if evidence.later and evidence.domain.transactions:
        waiting = (*subtask.later, *evidence.later)
        subtask.later, turn.changed = waiting[:MAX_LATER], True
        turn.notices += (notice(name, "one_at_a_time"),)
        if not (evidence.begins or subtask.draft):
            evidence.begins, evidence.bears_on_booking = {"": 1.0}, True
        if len(waiting) > MAX_LATER:
            turn.notices += (notice(name, "too_many"),)


def take_answer_about_topic(turn: Understood) -> None:
    """After "Are you asking about parking?"."""
    (kind, items), name = turn.state.last.act, turn.state.last.subtask
    if kind != "confirm" or name is None or name not in turn.state.subtasks:
        return
    topic = turn.domains[name].topics.get(items[0].value or "")
    yes, turn.digressed = turn.discourse.get("affirm", 0.0), True
    if topic and yes > (_HANDOFF_THRESHOLDS[1] if topic.handoff else LIKELY):
        _say_topic(turn, name, items[0].value or "")
    elif topic and topic.handoff and not (turn.says("negate") or turn.changed or turn.notices):
        # Whoever may be in an emergency, and does not say that they are not, gets a person.
        _say_topic(turn, name, items[0].value or "")
    # That yes or no was not about the search.
    subtask = turn.state.subtasks[name]
    subtask.belief = subtask.belief.replace(discourse={})
    turn.discourse = {k: p for k, p in turn.discourse.items() if k not in ("affirm", "negate")}


def _say_topic(turn: Understood, name: str, topic: str) -> None:
    said = Utterance(Act("say", (Item("topic", topic),)), name)
    turn.notices += (said,) * (said not in turn.notices)
    turn.digressed = True
    if turn.domains[name].topics[topic].handoff:
        turn.handoff = "topic"


def _compare(turn: Understood, evidence: Evidence, slots: list[str]) -> None:
    """It is about the rows last listed, or else the last two offered."""
    domain, subtask = evidence.domain, turn.state.subtasks[evidence.domain.name]
    history, turn.digressed = subtask.history, True
    at_hand = [(history.last_name, history.last_checksum)] if history.last_name else []
    shown = [key for key in (*subtask.verdicts.refused, *history.offered) if key not in at_hand]
    is_of_the_list = len(history.listed) > 1 and {*at_hand} <= {*history.listed}
    keys = history.listed if is_of_the_list else [*dict.fromkeys(shown), *at_hand][-2:]
    rows = {key: row for key in keys if (row := row_of(domain, key)) is not None}
    if len(rows) < 2:
        turn.notices += (notice(domain.name, "nothing_to_compare"),)
        return
    values = domain.catalogue.spoken_values
    differing = (s for s in domain.slots if len({tuple(values(r, s)) for r in rows.values()}) > 1)
    slots = [slot for slot in slots or differing if slot != NAME][:_SLOTS_COMPARED]
    items = [Item(s, v) for row in rows.values() for s in (NAME, *slots) for v in values(row, s)]
    turn.notices += (Utterance(Act("answer", tuple(items)), domain.name, None, tuple(rows)),)
