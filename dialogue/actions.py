"""Summary actions: the few choices that a policy has, and when each is allowed.

An action is an index: the general ones first, then `SLOT_KINDS` for each search slot in turn.
Greeting and saying goodbye are not among them; the option rule decides those.
"""

from nextact.dialogue.belief import BY_ALTERNATIVES, BY_CONSTRAINTS, BY_NAME
from nextact.dialogue.domain import Domain
from nextact.dialogue.view import ENOUGH_ACCEPTED, View

GENERAL_ACTIONS = ("offer", "answer", "alternative", "reqmore")
SLOT_KINDS = ("request", "confirm", "select")
OFFER, ANSWER, ALTERNATIVE, REQMORE = range(len(GENERAL_ACTIONS))
REQUEST, CONFIRM, SELECT = range(len(SLOT_KINDS))

_CERTAIN = 1 - 1e-6


def action_count(slot_count: int) -> int:
    return len(GENERAL_ACTIONS) + len(SLOT_KINDS) * slot_count


def slot_action(slot_index: int, kind: int) -> int:
    return action_count(slot_index) + kind


def split_slot_action(action: int) -> tuple[int, int]:
    """The slot's index and the kind."""
    return divmod(action - len(GENERAL_ACTIONS), len(SLOT_KINDS))


def action_names(domain: Domain) -> list[str]:
    per_slot = (f"{kind}_{slot}" for slot in domain.search_slots for kind in SLOT_KINDS)
    return [*GENERAL_ACTIONS, *per_slot]


def owes_answer(view: View) -> bool:
    """Whether the user has clearly named a row that the system has not yet spoken of."""
    return bool(view.named) and view.surely_named not in ("", view.history.last_name)


def benchmark_mask(view: View) -> list[bool]:
    """The masks of the PyDial benchmark."""
    has_offer = bool(view.history.last_name)
    mask = [
        view.mode == BY_CONSTRAINTS and _ready_to_offer(view),
        view.mode == BY_NAME,
        has_offer and view.subtask.wants_alternative,
        has_offer,
    ]
    for slot in view.domain.search_slots:
        values = len(view.belief.slots.get(slot, ()))
        mask += (True, values > 0, values > 1)
    return mask


def action_mask(view: View) -> list[bool]:
    """The masks of learned policies: the benchmark's, amended to keep the API's promises."""
    mask = benchmark_mask(view)
    if owes_answer(view):
        return [action == ANSWER for action in range(len(mask))]
    if view.history.last_name:
        mask[ANSWER] |= bool(view.requested)
        mask[ALTERNATIVE] |= view.subtask.method_inferred
    elif view.mode == BY_ALTERNATIVES:
        # "How about Thai, then?" after a no-match asks for a first offer.
        mask[OFFER] = _ready_to_offer(view)
    for index, slot in enumerate(view.domain.search_slots):
        if slot in view.history.confirmed:
            value, probability = view.belief.best(slot)
            if probability >= _CERTAIN and value in view.history.confirmed[slot]:
                mask[slot_action(index, CONFIRM)] = False
    return mask


def _ready_to_offer(view: View) -> bool:
    return len(view.accepted) >= ENOUGH_ACCEPTED or not view.discriminable
