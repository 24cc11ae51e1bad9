"""Plain English for every system act. A domain's file may give better words for its slots."""

import re
from collections.abc import Sequence
from itertools import groupby

from nextact.dialogue.domain.domain import Domain, Domains, Slot
from nextact.dialogue.domain.spelling import NOT_AVAILABLE
from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.state.acts import Item
from nextact.dialogue.state.memory import DialogueState, Utterance

_PLACEHOLDER = re.compile(r"\{(name|value)\}")
_GENERAL = {
    "bye": "Thank you, and goodbye.",
    "handoff": "I am sorry that I could not help. Let me pass you to someone who can.",
}


def words_for(state: DialogueState, domains: Domains) -> str:
    """The text of the state's last reply."""
    said = state.last
    kind = said.act.type
    if kind in _GENERAL:
        return _GENERAL[kind]
    if kind == "hello" and len(state.subtasks) == 1:
        return greeting(domains[next(iter(state.subtasks))])
    if said.subtask is None or kind == "hello":
        return _invitation(kind, state, domains)
    if kind == "reqmore" and len(state.subtasks) > 1:
        return _anything_else(f" about {domains[said.subtask].plural}")
    return words_in(domains[said.subtask], said)


def greeting(domain: Domain) -> str:
    return domain.wording.greeting or _hello(domain.plural)


def words_in(domain: Domain, said: Utterance) -> str:
    """The text of an act about one domain."""
    kind, items = said.act
    if kind == "reqmore":
        return _anything_else()
    if not items or kind not in (*_WORDERS, "answer"):
        return "Could you tell me more?"
    if kind == "answer":
        closest = domain.is_text and _carries_every_wish(domain, items)
        return (_closest_answer if closest else _answer)(domain, items, said.row)
    return _WORDERS[kind](domain, items)


def fill(template: str, value: str, name: str = "") -> str:
    """In one pass, so that braces in a name or value stay text."""
    filled = _PLACEHOLDER.sub(lambda found: name if found[1] == "name" else value, template)
    return filled[:1].upper() + filled[1:] if template.startswith("{name}") else filled


def _hello(topics: str) -> str:
    return f"Hello! I can help with {topics}. What are you looking for?"


def _anything_else(topic: str = "") -> str:
    return f"Is there anything else{topic} that I can help you with?"


def _invitation(kind: str, state: DialogueState, domains: Domains) -> str:
    names = [name for name, subtask in state.subtasks.items() if not subtask.closed]
    topics = _listed(
        [_topic(domains[name], domains) for name in names or state.subtasks or domains]
    )
    if kind == "hello":
        return _hello(topics)
    return f"I can help with {topics}. What would you like?"


def _topic(domain: Domain, domains: Domains) -> str:
    """The plural, unless that would not tell the domain from another."""
    shared = sum(other.plural == domain.plural for other in domains.values()) > 1
    return domain.name if shared else domain.plural


def _request(domain: Domain, items: Sequence[Item]) -> str:
    slot = domain.slots.get(items[0].slot, domain.name_slot)
    if slot.question:
        return slot.question
    if slot.vocabulary and slot.vocabulary.yes_no:
        return f"Would you like {_phrase(slot, slot.vocabulary.yes_no[0])}?"
    return f"Which {slot.label} would you like?"


def _confirm(domain: Domain, items: Sequence[Item]) -> str:
    if len(items) == 1 and items[0].value == DONTCARE and items[0].slot:
        return (
            f"You have no preference about the {domain.slots[items[0].slot].label}, is that right?"
        )
    return f"You would like {_listed(_phrases(domain, items))}, is that right?"


def _select(domain: Domain, items: Sequence[Item]) -> str:
    return f"Would you like {_listed(_phrases(domain, items), 'or')}?"


def _offer(domain: Domain, items: Sequence[Item]) -> str:
    name, *facts = items
    return f"How about {name.value}?" + (
        f" It has {_listed(_phrases(domain, facts))}." if facts else ""
    )


def _answer(domain: Domain, items: Sequence[Item], row: int | None) -> str:
    name = items[0].value or ""
    sentences = []
    for slot_name, own in groupby(items[1:], lambda item: item.slot):
        slot, value = domain.slots[slot_name], _listed([item.value or "" for item in own])
        if (
            slot.vocabulary
            and slot.vocabulary.ranges
            and row is not None
            and value != NOT_AVAILABLE
        ):
            # The number tells more than the name of its range.
            slot, value = Slot(slot.name, slot.label), domain.catalogue.rows[row][slot_name]
        sentences.append(_fact(name, slot, value))
    return " ".join(sentences) or f"It is called {name}."


def _carries_every_wish(domain: Domain, items: Sequence[Item]) -> bool:
    return {item.slot for item in items}.issuperset(domain.search_slots)


def _closest_answer(domain: Domain, items: Sequence[Item], row: int | None) -> str:
    """The wishes are spoken only to say that this row falls short of them."""
    name = items[0].value or ""
    wishes = [item for item in items[1:] if item.slot in domain.search_slots]
    facts = [item for item in items[1:] if item.slot in domain.info_slots]
    sentences = [_fact(name, domain.slots[slot], value or "") for slot, value, _ in facts]
    text = " ".join(sentences) or fill(domain.wording.recommendation or "Try {name}.", "", name)
    row_has = domain.catalogue.row_has
    if not all(
        value == DONTCARE or (row is not None and row_has(row, slot, value or ""))
        for slot, value, _ in wishes
    ):
        text = f"I have no {domain.noun}{_with(domain, wishes)}. This is the closest. {text}"
    return f"{text} Anything else?"


def _fact(name: str, slot: Slot, value: str) -> str:
    if value == NOT_AVAILABLE:
        return f"I do not have the {slot.label} of {name}."
    if slot.answer:
        return fill(slot.answer, value, name)
    yes_no = slot.vocabulary and slot.vocabulary.yes_no
    if slot.phrase or value in slot.phrases or slot.separator or yes_no:
        return f"{name} has {_phrase(slot, value)}."
    return f"The {slot.label} of {name} is {value.removesuffix('.')}."


def _nomatch(domain: Domain, items: Sequence[Item]) -> str:
    for slot, value, _ in items[1:]:
        if slot == NAME:
            return f"Sorry, I know of no {domain.noun} called {value}."
    labels = [domain.slots[slot].label for slot in slots_to_relax(domain, items)]
    advice = f" There would be with a different {_listed(labels)}." if labels else ""
    return f"Sorry, there is no {domain.noun}{_with(domain, items)}.{advice}"


def slots_to_relax(domain: Domain, items: Sequence[Item]) -> list[str]:
    """Of the wishes in a `nomatch`, those that stand in the way."""
    wishes = {slot: value for slot, value, _ in items if value and slot in domain.search_slots}
    return domain.catalogue.to_relax(wishes)


def _nomore(domain: Domain, items: Sequence[Item]) -> str:
    names = _listed([value or "" for slot, value, op in items if slot == NAME and op == "!="])
    return f"Apart from {names}, there is no other {domain.noun}{_with(domain, items)}."


def _with(domain: Domain, items: Sequence[Item]) -> str:
    wishes = [item for item in items if item.slot != NAME and item.value != DONTCARE]
    return f" with {_listed(_phrases(domain, wishes))}" if wishes else ""


def _phrases(domain: Domain, items: Sequence[Item]) -> list[str]:
    return [_phrase(domain.slots[slot], value or DONTCARE) for slot, value, _ in items if slot]


def _phrase(slot: Slot, value: str) -> str:
    """A noun phrase that can follow "with", "has" and "would like"."""
    if value == DONTCARE:
        return f"any {slot.label}"
    if value in slot.phrases:
        return slot.phrases[value]
    if slot.phrase:
        return fill(slot.phrase, value)
    if slot.vocabulary and slot.vocabulary.yes_no and value in slot.vocabulary.yes_no:
        return slot.label if value == slot.vocabulary.yes_no[0] else f"no {slot.label}"
    return f"{value} as the {slot.label}"


def _listed(parts: Sequence[str], conjunction: str = "and") -> str:
    return (
        f"{', '.join(parts[:-1])} {conjunction} {parts[-1]}" if len(parts) > 1 else "".join(parts)
    )


_WORDERS = {
    "request": _request,
    "confirm": _confirm,
    "select": _select,
    "offer": _offer,
    "nomatch": _nomatch,
    "nomore": _nomore,
}
