"""Carrying a stored dialogue over a change to its domains' slots or rows."""

from dataclasses import replace

from nextact.dialogue.domain.domain import Domain, Domains
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.state.acts import NULL, Act
from nextact.dialogue.state.memory import NOTHING_SAID, DialogueState, Subtask, Utterance


def refit(state: DialogueState, domains: Domains) -> DialogueState:
    """What speaks of a slot or row that is gone is forgotten. It changes `state` in place."""
    for name, subtask in state.subtasks.items():
        if name in domains:
            _refit_subtask(subtask, domains[name])
    if state.last.subtask is not None:
        domain = domains.find(state.last.subtask)
        state.last = _refit_utterance(state.last, domain) if domain else NOTHING_SAID
    return state


def _refit_subtask(subtask: Subtask, domain: Domain) -> None:
    belief, known = subtask.belief, domain.slots.keys()
    if not (belief.slots.keys() <= known and belief.requested.keys() <= known):
        slots = {slot: values for slot, values in belief.slots.items() if slot in known}
        requested = {slot: p for slot, p in belief.requested.items() if slot in known}
        subtask.belief = replace(belief, slots=slots, requested=requested)
    if not _has_its_slots(subtask.history.last_act, domain):
        subtask.history = replace(subtask.history, last_act=NULL)


def _refit_utterance(said: Utterance, domain: Domain) -> Utterance:
    act, subtask, row, _ = said
    if not _has_its_slots(act, domain):
        # The row that it named is still the one on offer.
        kept = tuple(item for item in act.items if item.slot in domain.slots)
        act = Act(act.type, kept) if kept and kept[0].slot == NAME else NULL
    if row is not None:
        rows = domain.catalogue.named(act.items[0].value or "") if act.items else ()
        if not rows:
            return Utterance(NULL, subtask)
        row = row if row in rows else rows[0]
    return Utterance(act, subtask, row)


def _has_its_slots(act: Act, domain: Domain) -> bool:
    return all(item.slot in domain.slots for item in act.items)
