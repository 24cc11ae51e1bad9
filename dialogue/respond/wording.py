"""Plain English for every system act. A domain's file may give better words for its slots."""

from collections.abc import Sequence
from itertools import groupby

from nextact.dialogue.domain.domain import Domain, Domains, Slot
from nextact.dialogue.domain.spelling import NOT_AVAILABLE
from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.state.acts import Item
from nextact.dialogue.state.memory import DialogueState, Utterance
from nextact.dialogue.state.phrasing import fact, listed, phrase, phrases, with_wishes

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
    if said.text:
        return said.text
    if kind == "reqmore":
        return _anything_else()
    if not items or kind not in (*_WORDERS, "answer"):
        return "Could you tell me more?"
    if kind == "answer":
        return _answer(domain, items, said.row)
    return _WORDERS[kind](domain, items)


def _hello(topics: str) -> str:
    return f"Hello! I can help with {topics}. What are you looking for?"


def _anything_else(topic: str = "") -> str:
    return f"Is there anything else{topic} that I can help you with?"


def _invitation(kind: str, state: DialogueState, domains: Domains) -> str:
    names = [name for name, subtask in state.subtasks.items() if not subtask.closed]
    topics = listed([_topic(domains[name], domains) for name in names or state.subtasks or domains])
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
        return f"Would you like {phrase(slot, slot.vocabulary.yes_no[0])}?"
    return f"Which {slot.label} would you like?"


def _confirm(domain: Domain, items: Sequence[Item]) -> str:
    if len(items) == 1 and items[0].value == DONTCARE and items[0].slot:
        return (
            f"You have no preference about the {domain.slots[items[0].slot].label}, is that right?"
        )
    return f"You would like {listed(phrases(domain, items))}, is that right?"


def _select(domain: Domain, items: Sequence[Item]) -> str:
    return f"Would you like {listed(phrases(domain, items), 'or')}?"


def _offer(domain: Domain, items: Sequence[Item]) -> str:
    name, *facts = items
    return f"How about {name.value}?" + (
        f" It has {listed(phrases(domain, facts))}." if facts else ""
    )


def _answer(domain: Domain, items: Sequence[Item], row: int | None) -> str:
    name = items[0].value or ""
    sentences = []
    for slot_name, own in groupby(items[1:], lambda item: item.slot):
        slot, value = domain.slots[slot_name], listed([item.value or "" for item in own])
        if (
            slot.vocabulary
            and slot.vocabulary.ranges
            and row is not None
            and value != NOT_AVAILABLE
        ):
            # The number tells more than the name of its range.
            slot, value = Slot(slot.name, slot.label), domain.catalogue.rows[row][slot_name]
        sentences.append(fact(name, slot, value))
    return " ".join(sentences) or f"It is called {name}."


def _nomatch(domain: Domain, items: Sequence[Item]) -> str:
    for slot, value, _ in items[1:]:
        if slot == NAME:
            return f"Sorry, I know of no {domain.noun} called {value}."
    labels = [domain.slots[slot].label for slot in slots_to_relax(domain, items)]
    advice = f" There would be with a different {listed(labels)}." if labels else ""
    return f"Sorry, there is no {domain.noun}{with_wishes(domain, items)}.{advice}"


def slots_to_relax(domain: Domain, items: Sequence[Item]) -> list[str]:
    """Of the wishes in a `nomatch`, those that stand in the way."""
    wishes = {slot: value for slot, value, _ in items if value and slot in domain.search_slots}
    return domain.catalogue.to_relax(wishes)


def _nomore(domain: Domain, items: Sequence[Item]) -> str:
    names = listed([value or "" for slot, value, op in items if slot == NAME and op == "!="])
    return f"Apart from {names}, there is no other {domain.noun}{with_wishes(domain, items)}."


_WORDERS = {
    "request": _request,
    "confirm": _confirm,
    "select": _select,
    "offer": _offer,
    "nomatch": _nomatch,
    "nomore": _nomore,
}
