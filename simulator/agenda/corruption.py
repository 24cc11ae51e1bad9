"""Mishearing one act: its type, its slots or one value becomes a near neighbour."""

from bisect import bisect
from collections.abc import Mapping, Sequence
from copy import copy
from itertools import accumulate
from random import Random
from typing import Self
from zlib import crc32

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.state.acts import USER_TYPES, Act, Item

_CHANGE_TYPE = 0.2
_CHANGE_SLOTS = 0.3
_NEIGHBOURS = 6
# Only the names of a very large catalogue are more than this.
_CANDIDATES = 5000
_EVEN_SHARE = 0.15
_VALUED_TYPES = ("inform", "confirm", "affirm", "negate", "reqalts")
_BARE_ACTS = {kind: Act(kind) for kind in USER_TYPES}
# An act with no items has few distinct corruptions; a list may then come out shorter.
_MAX_DRAWS = 40


class Neighbours:
    """Draws one of a word's closest others by edit distance, the closer the likelier.

    `seen` counts what each word was heard as in real calls. A few such soon outweigh the spelling.
    """

    def __init__(
        self, words: Sequence[str], seen: Mapping[str, Mapping[str, float]] | None = None
    ) -> None:
        self._words = words
        self._seen = seen or {}
        self._tables: dict[str, tuple[list[str], list[float]]] = {}

    def draw(self, word: str, random: Random) -> str:
        others, cumulative = self._tables.get(word) or self._add_table(word)
        return others[bisect(cumulative, random.random() * cumulative[-1])] if others else word

    def _add_table(self, word: str) -> tuple[list[str], list[float]]:
        # The checksum breaks ties the same way in every run, without favouring the alphabet.
        near = process.extract(word, self._words, scorer=Levenshtein.distance, limit=_CANDIDATES)
        closest = sorted(
            (distance, crc32(f"{word} {other}".encode()), other)
            for other, distance, _ in near
            if other != word
        )[:_NEIGHBOURS]
        total = sum(1 / distance for distance, _, _ in closest)
        weights = {other: 1 / distance / total + _EVEN_SHARE for distance, _, other in closest}
        for other, times in self._seen.get(word, {}).items():
            if other != word and other in self._words:
                weights[other] = weights.get(other, 0.0) + times
        self._tables[word] = list(weights), list(accumulate(weights.values()))
        return self._tables[word]


_NEAR_TYPES = Neighbours(USER_TYPES)


class Corrupter:
    def __init__(self, domain: Domain) -> None:
        self._search_slots = domain.search_slots
        self._values = {
            slot.name: (*slot.values, DONTCARE) for slot in domain.slots.values() if slot.vocabulary
        }
        self._near_values = {slot: Neighbours(values) for slot, values in self._values.items()}
        self._know_slots(list(domain.slots))

    def confusing(self, seen: Mapping[str, Mapping[str, Mapping[str, float]]]) -> Self:
        """One that mishears each slot's values as they were seen to be misheard."""
        other = copy(self)
        other._near_values = {
            slot: Neighbours(self._values[slot], seen[slot]) if slot in seen else usual
            for slot, usual in self._near_values.items()
        }
        return other

    def _know_slots(self, names: Sequence[str]) -> None:
        self._slot_names = tuple(dict.fromkeys(names)) or (NAME,)
        self._bare_items = {slot: Item(slot) for slot in self._slot_names}
        self._requests = [Act("request", (item,)) for item in self._bare_items.values()]
        self._near_slots = Neighbours(self._slot_names)

    def corruptions(self, act: Act, count: int, random: Random) -> list[Act]:
        """They differ from each other, and none is `bye`: noise does not end a dialogue."""
        found: list[Act] = []
        draws, names_a_slot = 0, act.items and act.items[0].slot
        while len(found) < count and draws < _MAX_DRAWS:
            draw = random.random() if names_a_slot else 0.0
            if draw < _CHANGE_TYPE:
                wrong = self._change_type(act, random)
            elif draw < _CHANGE_TYPE + _CHANGE_SLOTS:
                wrong = self._change_slots(act, random)
            else:
                wrong = self._change_value(act, random)
            if wrong is act or wrong.type == "bye":
                continue
            if wrong.type != act.type or not wrong.same_as(act):
                draws += 1
                if wrong not in found:
                    found.append(wrong)
        return found

    def any_wish(self, random: Random) -> Act:
        return Act("inform", (self._with_any_value(random.choice(self._search_slots), random),))

    def _change_type(self, act: Act, random: Random) -> Act:
        kind = _NEAR_TYPES.draw(act.type, random)
        if kind == "request":
            return random.choice(self._requests)
        if kind in _VALUED_TYPES:
            return Act(kind, (self._with_any_value(random.choice(self._slot_names), random),))
        return _BARE_ACTS[kind]

    def _change_slots(self, act: Act, random: Random) -> Act:
        items = list(act.items)
        for index, (slot, value, _) in enumerate(items):
            if slot not in self._bare_items:
                break
            other = self._near_slots.draw(slot, random)
            items[index] = (
                self._bare_items[other] if value is None else self._with_any_value(other, random)
            )
        return Act(act.type, tuple(items))

    def _change_value(self, act: Act, random: Random) -> Act:
        index = random.choice(range(len(act.items)))
        slot, value, _ = act.items[index]
        if value is None or slot not in self._near_values:
            return act
        items = list(act.items)
        items[index] = Item(slot, self._near_values[slot].draw(value, random))
        return Act(act.type, tuple(items))

    def _with_any_value(self, slot: str, random: Random) -> Item:
        values = self._values.get(slot)
        return Item(slot, random.choice(values)) if values else self._bare_items[slot]
