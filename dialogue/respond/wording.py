"""Plain English for every system act. A domain's file may give better words for its slots."""

import re
from collections.abc import Sequence
from itertools import groupby

from nextact.dialogue.domain.domain import Domain, Domains, Slot
from nextact.dialogue.domain.spelling import NOT_AVAILABLE
from nextact.dialogue.domain.wishes import DONTCARE, NAME, Condition, Wish
from nextact.dialogue.respond.booking_words import booking_words
from nextact.dialogue.state.acts import BOOKING_TYPES, Item
from nextact.dialogue.state.bookings import is_about_booking
from nextact.dialogue.state.conditions import order_in, wishes_in
from nextact.dialogue.state.memory import DialogueState, Utterance, row_of
from nextact.dialogue.state.phrasing import (
    extreme,
    fact,
    has_phrase,
    listed,
    phrase,
    phrases,
    quantity,
    wish_phrases,
    with_wishes,
)
from nextact.dialogue.state.record import Turn
from nextact.dialogue.state.relaxing import relaxation_of
from nextact.dialogue.state.view import View

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_GENERAL = {
    "wait": "Of course. Take your time.",
    "bye": "Thank you, and goodbye.",
    "handoff": "I am sorry that I could not help. Let me pass you to someone who can.",
}


def words_for(turn: Turn) -> str:
    """All that the turn says."""
    news = [_earlier_words(turn, each) for each in turn.first]
    # Values come from callers and from tables, and the text goes to terminals and to speech.
    return _CONTROL.sub(" ", " ".join([*news, _last_words(turn)]))


def _earlier_words(turn: Turn, said: Utterance) -> str:
    if said.act.type == "nomatch":
        return f"Sorry, {said.act.items[1].value} is no longer available."
    if said.act.type == "answer" and said.row is not None:
        return words_in(turn.understood.domains[said.subtask or ""], said)
    return booking_words(turn, said)


def _last_words(turn: Turn) -> str:
    state, domains, said = turn.state, turn.understood.domains, turn.said
    kind = said.act.type
    if turn.handoff_reason == "asked":
        return "Of course. Let me pass you to someone who can help."
    if turn.handoff_reason == "backend":
        return "I cannot tell whether that went through. Let me pass you to someone who can check."
    if kind in BOOKING_TYPES or (
        said.subtask and is_about_booking(said.act, domains[said.subtask])
    ):
        return booking_words(turn, said)
    if kind in _GENERAL:
        return _GENERAL[kind]
    if kind == "hello" and len(state.subtasks) == 1:
        return greeting(domains[next(iter(state.subtasks))])
    if said.subtask is None or kind == "hello":
        return _invitation(kind, state, domains)
    if kind == "reqmore" and len(state.subtasks) > 1:
        return _anything_else(f" about {domains[said.subtask].plural}")
    if kind == "list":
        return _list(turn.decision.situation.view(said.subtask), said)
    words = words_in(domains[said.subtask], said)
    if kind == "offer" and (order := (view := turn.decision.situation.view(said.subtask)).order):
        # So that a preference that was misheard can be noticed.
        is_best = said.row == next(view.domain.catalogue.ordered(view.matches, order), None)
        if is_best and view.domain.catalogue.cell_value(said.row or 0, order.slot):
            words += f" That is {extreme(view.domain.slots[order.slot], order.descending)}."
    return words


def greeting(domain: Domain) -> str:
    return domain.wording.greeting or _hello(domain.plural)


def words_in(domain: Domain, said: Utterance) -> str:
    """The text of an act about one domain."""
    kind, items = said.act
    if said.text:
        return said.text
    if kind == "reqmore":
        return _anything_else()
    if not items or kind not in _WORDERS:
        return "Could you tell me more?"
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
    order = order_in(items[0], domain)
    wanted = [extreme(domain.slots[order.slot], order.descending)] if order else []
    return f"You would like {listed(wanted or wish_phrases(domain, items))}, is that right?"


def _select(domain: Domain, items: Sequence[Item]) -> str:
    return f"Would you like {listed(phrases(domain, items), 'or')}?"


def _offer(domain: Domain, items: Sequence[Item]) -> str:
    has, its = [], []
    for name, value, _ in items[1:]:
        slot, value = domain.slots[name], value or DONTCARE
        if value == DONTCARE or has_phrase(slot, value):
            has.append(phrase(slot, value))
        elif value != NOT_AVAILABLE:
            its.append(f"its {slot.label} is {quantity(slot, value)}")
    sentences = [f"It has {listed(has)}." if has else "", f"I{listed(its)[1:]}." if its else ""]
    return " ".join(filter(None, [f"How about {items[0].value}?", *sentences]))


def _answer(domain: Domain, items: Sequence[Item]) -> str:
    name = items[0].value or ""
    sentences = []
    for slot_name, own in groupby(items[1:], lambda item: item.slot):
        slot, value = domain.slots[slot_name], listed([item.value or "" for item in own])
        sentences.append(fact(name, slot, value))
    return " ".join(sentences) or f"It is called {name}."


def _nomatch(domain: Domain, items: Sequence[Item]) -> str:
    for slot, value, _ in items[1:]:
        if slot == NAME:
            is_withheld = domain.name_slot.vocabulary and domain.name_slot.vocabulary.find(
                value or ""
            )
            if is_withheld:
                return f"Sorry, {value} is not available."
            return f"Sorry, I know of no {domain.noun} called {value}."
    slots, nearest = relaxation_of(domain, items)
    sentences = [f"Sorry, there is no {domain.noun}{with_wishes(domain, items)}."]
    if labels := [domain.slots[slot].label for slot in slots if slot not in nearest]:
        also = phrases(domain, [Item(*pair) for pair in nearest.items()])
        sentences.append(f"There would be with {listed([f'a different {listed(labels)}', *also])}.")
    elif nearest:
        wishes = wishes_in(items)
        found = [_nearest(domain.slots[s], wishes[s], value) for s, value in nearest.items()]
        sentences.append(f"T{listed(found)[1:]}. Would that do?")
    return " ".join(sentences)


def _nearest(slot: Slot, wish: Wish, value: str) -> str:
    one_sided = isinstance(wish, Condition) and not (wish.lower and wish.upper)
    highest = isinstance(wish, Condition) and wish.lower is not None
    which = extreme(slot, highest) if one_sided else f"the nearest {slot.label}"
    return f"{which} is {quantity(slot, value)}"


def _list(view: View, said: Utterance) -> str:
    """Each name comes with what the rows are ordered by, and with what tells them apart."""
    domain, rows = view.domain, view.domain.catalogue.rows
    shown = [row for key in said.keys if (row := row_of(domain, key)) is not None]
    order = view.order or domain.rules.order
    slots = [order.slot] if order and order.slot in domain.slots else []
    for slot in domain.search_slots:
        told_apart = len({tuple(rows[row][s] for s in (NAME, *slots)) for row in shown})
        if not (slots and told_apart == len(shown)) and len({rows[r][slot] for r in shown}) > 1:
            slots = list(dict.fromkeys([*slots, slot]))
    options = []
    for row in shown:
        facts = [Item(slot, domain.catalogue.spoken_values(row, slot)[0]) for slot in slots]
        known = [each for each in facts if each.value != NOT_AVAILABLE]
        options.append(rows[row][NAME] + with_wishes(domain, known))
    count = view.matches.bit_count()
    if count == len(shown) == 1:
        return f"There is one {domain.noun}: {options[0]}. Would you like it?"
    among = ":" if count == len(shown) else ", among them"
    return f"There are {count:,} {domain.plural}{among} {listed(options)}. Which would you like?"


def _nomore(domain: Domain, items: Sequence[Item]) -> str:
    names = listed([value or "" for slot, value, op in items if slot == NAME and op == "!="])
    return f"Apart from {names}, there is no other {domain.noun}{with_wishes(domain, items)}."


_WORDERS = {
    "request": _request,
    "confirm": _confirm,
    "select": _select,
    "offer": _offer,
    "answer": _answer,
    "nomatch": _nomatch,
    "nomore": _nomore,
}
