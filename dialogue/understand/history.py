"""The effects of a system act on what its subtask remembers."""

from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.state.acts import EMPTY_HANDED_TYPES, NAMING_TYPES, NO_NAME, Act, Item
from nextact.dialogue.state.memory import MAX_OFFERED, History, Subtask, Utterance
from nextact.dialogue.understand.beliefs import OfferHistory

_CONFIRMATIONS_KEPT = 8


def remember(subtask: Subtask, said: Utterance) -> None:
    act = said.act
    history = subtask.history = subtask.history.copy()
    history.turns += 1
    if act.type == "repeat":
        # What the user says next still answers the act before this one.
        return
    repeated = act.same_as(history.last_act)
    history.repeats = history.repeats + 1 if repeated else 0
    history.total_repeats += repeated
    history.last_act = act
    if act.type in NAMING_TYPES:
        _remember_name(subtask, said)
    elif act.type in EMPTY_HANDED_TYPES:
        _remember_empty_handed(subtask, act)
    elif act.type in ("request", "select"):
        slots = {item.slot for item in act.items}
        history.asked = history.asked | {s: history.asked.get(s, 0) + 1 for s in sorted(slots)}
    elif act.type == "confirm":
        for slot, value, _ in act.items:
            values = (*history.confirmed.get(slot, ()), value or "")[-_CONFIRMATIONS_KEPT:]
            history.confirmed = history.confirmed | {slot: values}


def _remember_name(subtask: Subtask, said: Utterance) -> None:
    history = subtask.history
    name = said.act.items[0].value or ""
    if name != history.last_name:
        subtask.wants_alternative = False
    history.last_name, history.last_row = name, said.row
    if name not in history.offered:
        history.offered = (*history.offered, name)[-MAX_OFFERED:]
    named_by_user = subtask.belief.leading(NAME)
    if named_by_user:
        subtask.name_aside = named_by_user if named_by_user != name else ""


def _remember_empty_handed(subtask: Subtask, act: Act) -> None:
    subtask.history.offered = ()
    subtask.wants_alternative = False
    named_by_user = subtask.belief.leading(NAME)
    if Item(NAME, named_by_user) in act.items[1:]:
        # Further questions are not about the row from before this name.
        subtask.name_aside = named_by_user
        subtask.history.last_name, subtask.history.last_row = "", None


def override_offers(history: History, offers: OfferHistory) -> History:
    history = history.copy()
    if offers.last_name != history.last_name:
        history.last_name, history.last_row = offers.last_name, None
    history.offered = tuple(dict.fromkeys(offers.since_none))[-MAX_OFFERED:]
    last_type = history.last_act.type
    if offers.just_offered and last_type not in NAMING_TYPES:
        history.last_act = Act("offer", (Item(NAME, offers.last_name),))
    elif offers.just_empty_handed and last_type not in EMPTY_HANDED_TYPES:
        history.last_act = Act("nomatch", (NO_NAME,))
    elif not offers.just_offered and last_type in NAMING_TYPES:
        history.last_act = Act("null")
    return history
