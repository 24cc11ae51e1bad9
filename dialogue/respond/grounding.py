"""From a move to a full act, filled in from the belief and the catalogue."""

from collections.abc import Iterable
from itertools import islice

from nextact.dialogue.domain.catalogue import each_row, first_row
from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.state.acts import NO_NAME, Act, Item
from nextact.dialogue.state.memory import DialogueState, Utterance
from nextact.dialogue.state.record import Decision, Move, Turn, Understood
from nextact.dialogue.state.view import View

# More than this is a lot to read out in one sentence.
_MAX_STATED = 5
_MAX_LISTED = 20
# The third repeat would be the fourth time running.
_HAND_OFF_AT_REPEAT = 3


def respond(understood: Understood, decision: Decision) -> Turn:
    seen, move = understood.state, decision.move
    assert move is not None
    said = ground(decision.situation.running, move) if isinstance(move, Move) else move
    again = said.subtask == seen.last.subtask and said.act.same_as(seen.last.act)
    stuck = seen.stuck + 1 if again and not understood.changed else 0
    if stuck >= _HAND_OFF_AT_REPEAT and decision.may_hand_off and said.act.type != "bye":
        said, stuck = Utterance(Act("handoff"), said.subtask), 0
    after = DialogueState(
        seen.turns + 1, seen.subtasks, seen.subtasks_fixed, seen.running, said, stuck
    )
    return Turn(understood, decision, after)


def ground(view: View, move: Move) -> Utterance:
    kind, about = move
    if kind == "offer":
        if view.fits(view.last_row):
            return _offer(view, view.last_row)
        return _offer(view, first_row(view.matches) if view.matches else None)
    if kind == "answer":
        return _answer(view, about)
    if kind == "alternative":
        return _alternative(view)
    if kind == "reqmore":
        return _say(view, kind, ())
    if kind == "request":
        return _say(view, kind, [Item(about)])
    values = islice(view.belief.slots[about], 1 if kind == "confirm" else 2)
    return _say(view, kind, [Item(about, value) for value in values])


def _answer(view: View, name: str) -> Utterance:
    row = view.row_named(name)
    if row is None:
        return _say(view, "nomatch", [NO_NAME, Item(NAME, name)])
    slots = view.requested
    if name != view.history.last_name:
        # The user should hear where this row differs from what they asked for.
        slots += [slot for slot, value in view.accepted.items() if value != DONTCARE]
    if not slots:
        # The benchmark picks one at random. Here variety depends on the state alone.
        others = [slot for slot in view.domain.slots if slot != NAME]
        slots = [others[view.history.turns % len(others)]]
    spoken = view.domain.catalogue.spoken_values
    items = [
        Item(s, v) for s in dict.fromkeys((NAME, *slots)) for v in spoken(row, s)[:_MAX_LISTED]
    ]
    return _say(view, "answer", items, row)


def _offer(view: View, row: int | None) -> Utterance:
    if row is None:
        wishes = [Item(slot, value) for slot, value in view.accepted.items() if value != DONTCARE]
        return _say(view, "nomatch", [NO_NAME, *wishes])
    catalogue = view.domain.catalogue
    items = [Item(NAME, catalogue.rows[row][NAME])]
    for slot in _stated_slots(view):
        wish = view.accepted[slot]
        values = catalogue.facets[slot][row][:1] if wish == DONTCARE else (wish,)
        items += [Item(slot, value) for value in values]
    return _say(view, "offer", items, row)


def _alternative(view: View) -> Utterance:
    row = view.fresh_match()
    if row is not None or not view.matches:
        return _offer(view, row)
    rows = view.domain.catalogue.rows
    names = dict.fromkeys(rows[match][NAME] for match in each_row(view.matches))
    wishes = [Item(slot, view.accepted[slot]) for slot in _stated_slots(view)]
    return _say(view, "nomore", [NO_NAME, *(Item(NAME, name, "!=") for name in names), *wishes])


def _stated_slots(view: View) -> list[str]:
    """Every wish, and as many of the slots that the user left open as there is room for."""
    left_open = [slot for slot, value in view.accepted.items() if value == DONTCARE]
    too_many = max(len(view.accepted) - _MAX_STATED, 0)
    return [slot for slot in view.accepted if slot not in left_open[:too_many]]


def _say(view: View, kind: str, items: Iterable[Item], row: int | None = None) -> Utterance:
    return Utterance(Act(kind, tuple(items)), view.domain.name, row)
