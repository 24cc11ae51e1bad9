"""Mishearing one act: its type, its slots or one of its values becomes a near neighbour."""

import re
from bisect import bisect
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from functools import lru_cache
from itertools import accumulate
from operator import itemgetter
from typing import Self
from zlib import crc32

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.quantities import SlotType, canonical
from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.state.acts import USER_TYPES, Act, Item
from nextact.dialogue.state.conditions import DIRECTIONS
from nextact.simulator.channel.sounds import ending_like, sound_of
from nextact.simulator.details import DetailValues
from nextact.simulator.seeding import Dice

# The chances that the type is misheard, and that the slots are. Otherwise a value is.
_TYPE_CHANCE, _SLOTS_CHANCE = 0.2, 0.3
# Of a condition: that its operator is misheard, or one of its alternatives lost.
_FORM_CHANCE = 0.5
# Of a wrong type, where there are bookings: a yes for a no or the reverse, one of `_DEEDS` for
# another, and one of them where none was said.
_OPPOSITE_CHANCE, _OTHER_DEED_CHANCE, _STRAY_DEED_CHANCE = 0.4, 0.4, 0.1
# Of a topic: that it is taken for another, which is as likely as that its type is misheard.
_OTHER_TOPIC_CHANCE = _TYPE_CHANCE
_OPPOSITE = {"affirm": "negate", "negate": "affirm"}
_DEEDS = ("begin", "change", "cancel")
_VALUED_TYPES = ("inform", "confirm", "affirm", "negate", "reqalts")
_BARE_ACTS = {kind: Act(kind) for kind in USER_TYPES}
_OPERATORS = ("<", "<=", ">", ">=", "=")
_TEENS_AND_TENS = {f"1{n}": f"{n}0" for n in range(3, 10)}
_SOUNDS_LIKE = _TEENS_AND_TENS | {tens: teen for teen, tens in _TEENS_AND_TENS.items()}
_NEIGHBOURS = 6
# Only the names of a very large catalogue are more than this.
_CANDIDATES = 5000
_EVEN_SHARE = 0.15
# The distance between two words that sound the same.
_SAME_SOUND = 0.3
# An act with no items can be misheard in few ways, so a list may come out shorter.
_MAX_DRAWS = 60


class Neighbours:
    """Draws one of a word's closest others by edit distance, the closer the likelier.

    `seen` counts what each word was heard as in real calls. A few such soon outweigh the spelling.
    `written` gives the form in which words are compared, if not as they are.
    """

    def __init__(
        self,
        words: Sequence[str],
        seen: Mapping[str, Mapping[str, float]] | None = None,
        written: Callable[[str], str] | None = None,
    ) -> None:
        self.words = words
        self._seen = seen or {}
        self._written = written
        self._tables: dict[str, tuple[list[str], list[float]]] = {}

    def draw(self, word: str, dice: Dice) -> str:
        others, cumulative = self._tables.get(word) or self._add_table(word)
        return others[bisect(cumulative, dice.random() * cumulative[-1])] if others else word

    def _add_table(self, word: str) -> tuple[list[str], list[float]]:
        found = process.extract(
            word,
            self.words,
            scorer=Levenshtein.distance,
            processor=self._written,
            limit=_CANDIDATES,
        )
        others = [each for each in found[: _NEIGHBOURS + 1] if each[0] != word]
        # Only those as near as the last that is needed have ties to break. The checksum breaks
        # them the same way in every run, without favouring the alphabet.
        near = found[: bisect(found, others[-1][1], key=itemgetter(1))] if others else []
        closest = sorted(
            (distance or _SAME_SOUND, crc32(f"{word} {other}".encode()), other)
            for other, distance, _ in near
            if other != word
        )[:_NEIGHBOURS]
        total = sum(1 / distance for distance, _, _ in closest)
        weights = {other: 1 / distance / total + _EVEN_SHARE for distance, _, other in closest}
        for other, times in self._seen.get(word, {}).items():
            if other != word and other in self.words:
                weights[other] = weights.get(other, 0.0) + times
        self._tables[word] = list(weights), list(accumulate(weights.values()))
        return self._tables[word]


_NEAR_TYPES = Neighbours(USER_TYPES)


class Mishearer:
    """It makes up wrong guesses about one domain.

    By default it errs as the PyDial benchmark does. With `digits`, a quantity gets a wrong digit
    and not a neighbouring value. With `bookings`, it also hears details and transactions.
    With `by_sound`, a value's neighbours are those that sound like it.
    """

    def __init__(
        self,
        domain: Domain,
        details: Mapping[str, DetailValues],
        digits: bool = False,
        bookings: bool = False,
        by_sound: bool = False,
    ) -> None:
        written = sound_of if by_sound else None
        self.domain = domain
        self.details = details
        self._digits = digits
        self._bookings = bookings
        self._near_values = {
            name: Neighbours((*slot.values, DONTCARE), written=written)
            for name, slot in domain.slots.items()
            if slot.vocabulary
        }
        self._near_details = {
            name: Neighbours(own.words, written=written) for name, own in details.items()
        }
        slots = list(domain.slots if domain.has_catalogue else ())
        self._wished = list(domain.search_slots)
        if bookings:
            slots += [*details, *(f for own in domain.transactions.values() for f in own.gives)]
            self._wished += details
        self._bare_items = {slot: Item(slot) for slot in slots or [NAME]}
        self._requests = [Act("request", (item,)) for item in self._bare_items.values()]
        self._near_slots = Neighbours(list(self._bare_items))

    def confusing(self, seen: Mapping[str, Mapping[str, Mapping[str, float]]]) -> Self:
        """One that mishears each slot's values as they were seen to be misheard."""
        other = copy(self)
        other._near_values = {
            slot: Neighbours(usual.words, seen[slot]) if slot in seen else usual
            for slot, usual in self._near_values.items()
        }
        return other

    def wrong_guesses(self, act: Act, count: int, dice: Dice) -> list[Act]:
        """They differ from the act and each other, and none is `bye`: noise ends no dialogue."""
        found: list[Act] = []
        # What `begin` names is no slot, so only its type is misheard.
        names_a_slot = act.items and act.items[0].slot and act.type != "begin"
        for _ in range(_MAX_DRAWS if count else 0):
            draw = dice.random() if names_a_slot else 0.0
            if act.type == "topic" and draw >= 1 - _OTHER_TOPIC_CHANCE:
                wrong = Act(act.type, (Item(dice.pick([*self.domain.topics])),))
            elif draw < _TYPE_CHANCE:
                wrong = self._wrong_type(act.type, act.items, dice)
            elif draw < _TYPE_CHANCE + _SLOTS_CHANCE:
                wrong = Act(act.type, self.wrong_slots(act.items, dice))
            else:
                wrong = Act(act.type, self.wrong_value(act.type, act.items, dice))
            is_new = wrong != act and wrong.type != "bye" and wrong not in found
            if is_new and not (len(wrong.items) > 1 and wrong.same_as(act)):
                found.append(wrong)
                if len(found) == count:
                    break
        return found

    def any_wish(self, dice: Dice) -> Act:
        """What words about another domain may be taken for in this one."""
        if not self._wished:
            return self._deed("begin", dice)
        return Act("inform", (self.with_any_value(dice.pick(self._wished), dice),))

    def clipped(self, item: Item) -> tuple[Item, ...]:
        """The item without its start: "thai" for "not thai". Empty if the rest means nothing."""
        slot, value, op = item
        if op != "=":
            return (Item(slot, value),)
        near = self._near_values.get(slot) or self._near_details.get(slot)
        if not value or value == DONTCARE or near is None:
            return ()
        if slot in self.details and self.details[slot].scale:
            rest = value[1:].lstrip("0") if value.isdecimal() else None
        else:
            rest = ending_like(value, near.words)
        return (Item(slot, rest),) if rest else ()

    def _wrong_type(self, kind: str, items: tuple[Item, ...], dice: Dice) -> Act:
        if self._bookings:
            draw = dice.random()
            if kind in _OPPOSITE and draw < _OPPOSITE_CHANCE:
                return Act(_OPPOSITE[kind], items)
            chance = _OTHER_DEED_CHANCE if kind in _DEEDS else _STRAY_DEED_CHANCE
            if draw >= 1 - chance and self.domain.transactions:
                return self._deed(dice.pick([deed for deed in _DEEDS if deed != kind]), dice)
        kind = _NEAR_TYPES.draw(kind, dice)
        if kind == "request":
            return dice.pick(self._requests)
        if kind in _VALUED_TYPES:
            return Act(kind, (self.with_any_value(dice.pick(self._near_slots.words), dice),))
        return _BARE_ACTS[kind]

    def _deed(self, kind: str, dice: Dice) -> Act:
        return Act(kind, (Item(dice.pick([*self.domain.transactions])),) if kind == "begin" else ())

    def wrong_slots(self, items: tuple[Item, ...], dice: Dice) -> tuple[Item, ...]:
        wrong: tuple[Item, ...] = ()
        for slot, value, _ in items:
            if slot not in self._bare_items:
                return wrong + items[len(wrong) :]
            other = self._near_slots.draw(slot, dice)
            wrong += (
                self._bare_items[other] if value is None else self.with_any_value(other, dice),
            )
        return wrong

    def wrong_value(self, kind: str, items: tuple[Item, ...], dice: Dice) -> tuple[Item, ...]:
        """It may come out the same, as when the item that is drawn has no value."""
        place = int(dice.random() * len(items))
        name, value, op = item = items[place]
        before, after = items[:place], items[place + 1 :]
        if kind in ("choose", "prefer"):
            item = Item(name, dice.pick("123" if kind == "choose" else DIRECTIONS))
        elif value is None or not (name in self._near_values or name in self.details):
            return items
        elif value.startswith("@") or (name in self.details and value == DONTCARE):
            item = self.with_any_value(name, dice)
        elif name in self.details:
            item = Item(name, self._wrong_detail(name, value, dice))
        elif op != "=" and dice.chance(_FORM_CHANCE):
            item = Item(name, value, "=" if op == "!=" else dice.pick(_OPERATORS))
        elif kind != "deny" and _is_alternative(item, items) and dice.chance(_FORM_CHANCE):
            return before + after
        elif self._digits and self._is_quantity(name, value):
            item = Item(name, _wrong_digit(self.domain.slots[name].scale, value, dice), op)
        else:
            item = Item(name, self._near_values[name].draw(value, dice), op)
        return (*before, item, *after)

    def _is_quantity(self, name: str, value: str) -> bool:
        slot = self.domain.slots[name]
        return slot.is_ordered and slot.canonical(value) == value

    def _wrong_detail(self, name: str, value: str, dice: Dice) -> str:
        own = self.details[name]
        if own.detail.type == "phone":
            return _with_any_digit(value, dice.randrange(1, len(value)), dice)
        if own.scale is None:
            return self._near_details[name].draw(value, dice)
        # People seldom say the year.
        heard = _wrong_digit(own.scale, value, dice, len("2026-") if own.scale == "date" else 0)
        return value if own.scale == "time" and heard >= "24" else heard

    def with_any_value(self, slot: str, dice: Dice) -> Item:
        if near := self._near_values.get(slot):
            return Item(slot, dice.pick(near.words))
        if slot in self.details:
            return Item(slot, self.details[slot].draw(dice))
        return self._bare_items[slot]


def _is_alternative(item: Item, items: tuple[Item, ...]) -> bool:
    """As `food="thai"` is in "thai or greek"."""
    return len(items) > 1 and [each[::2] for each in items].count((item.slot, "=")) > 1


def _wrong_digit(scale: SlotType, value: str, dice: Dice, start: int = 0) -> str:
    """Fifteen for fifty, or else one digit for another. Now and then it comes out the same."""
    alike, places = _weak_spots(value, start)
    if alike and dice.chance(0.5):
        heard = dice.pick(alike)
    else:
        heard = _with_any_digit(value, dice.pick(places), dice)
    return canonical(scale, heard) or value


@lru_cache(maxsize=4096)
def _weak_spots(value: str, start: int) -> tuple[list[str], list[int]]:
    """The quantities that sound like this one, and the places of its digits, from `start` on."""
    alike = [
        value[: found.start()] + _SOUNDS_LIKE[found[0]] + value[found.end() :]
        for found in re.compile(r"\d+").finditer(value, start)
        if found[0] in _SOUNDS_LIKE
    ]
    return alike, [place for place in range(start, len(value)) if value[place].isdigit()]


def _with_any_digit(text: str, place: int, dice: Dice) -> str:
    return text[:place] + dice.pick("0123456789") + text[place + 1 :]
