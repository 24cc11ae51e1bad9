"""Mishearing one act: its type, its slots or one value becomes a near neighbour."""

from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate
from random import Random
from zlib import crc32

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.wishes import DONTCARE
from nextact.dialogue.state.acts import USER_TYPES, Act, Item

_CHANGE_TYPE = 0.2
_CHANGE_SLOTS = 0.3
_NEIGHBOURS = 6
# Only the names of a very large catalogue are more than this.
_CANDIDATES = 5000
_EVEN_SHARE = 0.15
_VALUED_TYPES = ("inform", "confirm", "affirm", "negate", "reqalts")


class Neighbours:
    """Draws one of a word's closest others by edit distance, the closer the likelier."""

    def __init__(self, words: Sequence[str]) -> None:
        self._words = words
        self._tables: dict[str, tuple[list[str], list[float]]] = {}

    def draw(self, word: str, random: Random) -> str:
        if word not in self._tables:
            self._tables[word] = self._table(word)
        others, cumulative = self._tables[word]
        return others[draw_index(cumulative, random)] if others else word

    def _table(self, word: str) -> tuple[list[str], list[float]]:
        # The checksum breaks ties the same way in every run, without favouring the alphabet.
        near = process.extract(word, self._words, scorer=Levenshtein.distance, limit=_CANDIDATES)
        closest = sorted(
            (distance, crc32(f"{word} {other}".encode()), other)
            for other, distance, _ in near
            if other != word
        )[:_NEIGHBOURS]
        total = sum(1 / distance for distance, _, _ in closest)
        weights = (1 / distance / total + _EVEN_SHARE for distance, _, _ in closest)
        return [other for _, _, other in closest], list(accumulate(weights))


class Corrupter:
    def __init__(self, domain: Domain) -> None:
        self._search_slots = domain.search_slots
        self._slot_names = tuple(domain.slots)
        self._values = {
            slot.name: (*slot.values, DONTCARE) for slot in domain.slots.values() if slot.vocabulary
        }
        self._near_types = Neighbours(USER_TYPES)
        self._near_slots = Neighbours(self._slot_names)
        self._near_values = {slot: Neighbours(values) for slot, values in self._values.items()}

    def corrupt(self, act: Act, random: Random) -> Act:
        """Something other than `act`, and never `bye`: noise does not end a dialogue."""
        while True:
            draw = random.random() if act.items and act.items[0].slot else 0.0
            if draw < _CHANGE_TYPE:
                wrong = self._change_type(act, random)
            elif draw < _CHANGE_TYPE + _CHANGE_SLOTS:
                wrong = self._change_slots(act, random)
            else:
                wrong = self._change_value(act, random)
            if wrong.type != "bye" and not wrong.same_as(act):
                return wrong

    def any_wish(self, random: Random) -> Act:
        return Act("inform", (self._with_any_value(random.choice(self._search_slots), random),))

    def _change_type(self, act: Act, random: Random) -> Act:
        kind = self._near_types.draw(act.type, random)
        if kind == "request":
            return Act(kind, (Item(random.choice(self._slot_names)),))
        if kind in _VALUED_TYPES:
            return Act(kind, (self._with_any_value(random.choice(self._slot_names), random),))
        return Act(kind)

    def _change_slots(self, act: Act, random: Random) -> Act:
        items = list(act.items)
        for index, (slot, value, _) in enumerate(items):
            if slot not in self._slot_names:
                break
            other = self._near_slots.draw(slot, random)
            items[index] = Item(other) if value is None else self._with_any_value(other, random)
        return Act(act.type, tuple(items))

    def _change_value(self, act: Act, random: Random) -> Act:
        items = list(act.items)
        index = random.randrange(len(items))
        slot, value, _ = items[index]
        if value is not None and slot in self._near_values:
            items[index] = Item(slot, self._near_values[slot].draw(value, random))
        return Act(act.type, tuple(items))

    def _with_any_value(self, slot: str, random: Random) -> Item:
        return Item(slot, random.choice(self._values[slot]) if slot in self._values else None)


def draw_index(cumulative_weights: Sequence[float], random: Random) -> int:
    return bisect(cumulative_weights, random.random() * cumulative_weights[-1])
