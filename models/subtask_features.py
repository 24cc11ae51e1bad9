"""The features of an I-node, in the order in which `features.observe` joins them."""

from collections.abc import Mapping
from struct import Struct

from nextact.dialogue.decide.actions import ALTERNATIVE, ANSWER, OFFER, says_it_again
from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.state.belief import MODES
from nextact.dialogue.state.memory import DialogueState, Subtask
from nextact.dialogue.state.view import View
from nextact.models import booking_features
from nextact.models.scales import count_scale, log_scale

_SEARCH, _STANDING, _DOUBTS, _DIALOGUE = (Struct(f"{size}f") for size in (38, 6, 27, 3))
_PARTS = (_SEARCH, _STANDING, _DOUBTS, booking_features.SUBTASK, _DIALOGUE)
SIZE = sum(part.size for part in _PARTS) // 4

_LAST_ACTS = ("request", "confirm", "select", "offer", "answer", "nomatch", "nomore", "reqmore")
_SEARCH_RESULTS = ("offer", "nomatch", "nomore")


def of_search(view: View) -> bytes:
    subtask, belief, history = view.subtask, view.belief, view.history
    method_total = sum(belief.method.values()) or 1.0
    discourse = belief.discourse
    matches, _ = view.spread
    return _SEARCH.pack(
        # What the user is doing.
        *[view.mode == mode for mode in MODES],
        *[belief.method.get(mode, 0.0) / method_total for mode in MODES],
        discourse.get("thankyou", 0.0) + discourse.get("ack", 0.0),
        discourse.get("affirm", 0.0),
        discourse.get("negate", 0.0),
        max(belief.requested.values(), default=0.0),
        bool(view.requested),
        belief.best(NAME)[1] if view.named else 0.0,
        view.named not in ("", history.last_name),
        subtask.wants_alternative,
        # Its frontend is a plain one, whose certain values may well be wrong.
        subtask.method_inferred,
        # How far the search has come.
        min(len(view.accepted), 6) / 4,
        min(sum([value != DONTCARE for value in view.accepted.values()]), 6) / 4,
        len(view.accepted) / (len(view.domain.search_slots) or 1),
        matches == 0,
        matches == 1,
        2 <= matches <= 4,
        log_scale(matches),
        view.discriminable,
        # What the system has said.
        bool(history.last_name),
        view.offer_stands,
        view.fresh_match() is not None,
        count_scale(len(history.offered)),
        *[history.last_act.type == kind for kind in _LAST_ACTS],
        count_scale(history.repeats),
        count_scale(history.total_repeats),
        min(history.turns, 25) / 25,
    )


def standing(subtask: Subtask, latest_move: int, running: bool) -> bytes:
    """Where a subtask stands among the others."""
    moved_last = subtask.started and subtask.moved_at == latest_move
    return _STANDING.pack(
        subtask.started,
        subtask.closed,
        moved_last,
        subtask.evidence * moved_last,
        count_scale(latest_move - subtask.moved_at) * subtask.started,
        running,
    )


def of_doubts(view: View, risks: Mapping[str, float]) -> bytes:
    """What may have been misheard or missed, and what the user has just heard already."""
    belief, history, accepted = view.belief, view.history, view.accepted
    last_type, matches, discourse = history.last_act.type, view.spread[0], belief.discourse
    wishes = [belief.best(slot)[1] for slot, wish in accepted.items() if wish != DONTCARE]
    # The user brought these up: a wish, or a `dontcare` that nobody had asked for.
    own = sum([wish != DONTCARE or slot not in history.asked for slot, wish in accepted.items()])
    shifts = view.subtask.shifts
    searched = last_type in _SEARCH_RESULTS
    return _DOUBTS.pack(
        searched and says_it_again(view, OFFER),
        searched and view.subtask.wants_alternative and says_it_again(view, ALTERNATIVE),
        last_type == "answer" and says_it_again(view, ANSWER),
        min(2 * sum(risks.values()), 1.5),
        max(view.subtask.suspected.values(), default=0.0),
        min(wishes, default=1.0),
        max(shifts.values(), default=0.0),
        count_scale(len(shifts)),
        len(wishes) > 1,
        len(wishes) > 2,
        len(wishes) > 3,
        own > 2,
        own > 3,
        2 <= matches <= 3,
        matches <= 10,
        (matches + 1) / (len(view.domain.catalogue.rows) + 1),
        min(len(view.domain.search_slots), 15) / 10,
        min(len(history.asked), 10) / 6,
        count_scale(len(history.asked.keys() - accepted.keys())),
        count_scale(len(history.confirmed)),
        count_scale(len(history.told)),
        count_scale(len(view.subtask.verdicts.refused)),
        max(belief.prefer.values(), default=0.0),
        last_type == "list",
        min(sum(belief.requested.values()), 2.0) / 2,
        discourse.get("hello", 0.0),
        discourse.get("bye", 0.0) + discourse.get("repeat", 0.0),
    )


def of_dialogue(state: DialogueState, name: str) -> bytes:
    """These change while the subtask is idle."""
    return _DIALOGUE.pack(
        state.subtasks[name].moved_at == state.turns,
        count_scale(state.idle),
        len(state.subtasks) > 1,
    )
