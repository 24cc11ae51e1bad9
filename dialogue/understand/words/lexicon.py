"""The phrases that stand for a domain, its slots and its values."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

from rapidfuzz import fuzz, process

from nextact.dialogue.domain.domain import Domain, Slot
from nextact.dialogue.domain.quantities import is_unit
from nextact.dialogue.domain.spelling import NOTHING, Vocabulary, fold, spelling_key
from nextact.dialogue.domain.wishes import DONTCARE
from nextact.dialogue.understand.words import english
from nextact.dialogue.understand.words.tokens import Phrase, Words

_SIMILAR_FROM = 80
_SHORTEST_MISSPELT = 4
_NEAR_MISSES = 3
# A slot with more values is looked up in its vocabulary's own index. Names must then be spelt
# right, and one word of a value does not stand for it.
_MAX_LISTED_VALUES = 5000
_MAX_MEANINGS = 32
# For an article, and for what a key spells out.
_SPARE_LETTERS = 8
_LIKE_ITS_PART = 0.9
_LETTERS = re.compile(r"[^\W\d]+")


class Meaning(NamedTuple):
    kind: Literal["noun", "slot", "value", "lookalike"]
    slot: str = ""
    # In the index, a value is left empty where the slot's vocabulary must decide.
    value: str = ""
    # Below 1, it is a guess.
    likeness: float = 1.0


class Lexicon:
    """Its indexes go by `spelling_key`. Which value a text is, only `Vocabulary.find` says."""

    def __init__(self, domain: Domain) -> None:
        self._slots = dict(domain.slots)
        self._phrases: dict[str, list[Meaning]] = {}
        # What a word stands for if nothing else claims it, as "Cabernet" or "hours" do.
        self._parts: dict[str, list[Meaning]] = {}
        # The keys of searched values in the other number, as "tool" is for "Tools".
        self._inflected: set[str] = set()
        self._large: dict[Meaning, Vocabulary] = {}
        # No longer text can be one of its phrases.
        self._longest = _SPARE_LETTERS
        # What each slot is about: the words of its label, and its unit.
        self.topics = {slot.name: _topic(slot) for slot in domain.slots.values()}
        for noun in (domain.noun, domain.plural, domain.name):
            self._add(noun, Meaning("noun"))
        for slot in domain.slots.values():
            self._add_label(slot)
            self._add_values(slot)
        self._part_words = Vocabulary(self._parts)
        self._by_initial: dict[str, list[str]] = defaultdict(list)
        for key in self._phrases:
            self._by_initial[key[0]].append(key)

    def whole(self, text: str) -> list[Meaning]:
        """The values that all of a text is to the letter, whatever its punctuation."""
        folded = fold(text) if len(text) <= self._longest else None
        found = self._spelt(text) if folded else []
        return found if any(fold(each.value) == folded for each in found) else []

    def may_be_known(self, phrases: Iterable[Phrase]) -> list[Phrase]:
        knows = self._knows if self._large else self._phrases.__contains__
        return [
            each
            for each in phrases
            if knows(each.key) or knows(each.reworded_key) or each.key in self._inflected
        ]

    def exact(self, words: Words, phrase: Phrase) -> list[Meaning]:
        start, end, key, reworded, _ = phrase
        candidates = [*self._phrases.get(key, ()), *self._large]
        found = self._resolved(candidates, [*words.with_edges(start, end)]) if candidates else []
        first = words.plain[start]
        has_article = found and first in english.ARTICLES and end - start > 1
        if has_article and key == spelling_key(words.said(start + 1, end)):
            # It belongs to the mention only if the value has it too.
            return [each for each in found if fold(each.value).startswith(f"{first} ")]
        found = found or (self._spelt(reworded) if reworded else [])
        if found or key not in self._inflected or first in english.ARTICLES:
            return found
        others = (self._spelt(form) for form in _in_other_number(words.said(start, end)))
        return [each for own in others for each in own if self._is_searched(each)]

    def country(self, word: str) -> list[Meaning]:
        """The value that an adjective such as "Italian" comes from."""
        stem = spelling_key(english.COUNTRIES.get(word) or english.NATIONALITY_ENDING.sub("", word))
        if stem == spelling_key(word):
            return []
        alike = [key for key in self._by_initial.get(stem[0], ()) if key.startswith(stem)]
        keys = [key for key in alike if len(key) <= len(stem) + 2 and key.isalpha()]
        return [
            m if self.topics[m.slot] & english.ORIGIN else m._replace(likeness=_LIKE_ITS_PART)
            for key in keys
            for m in self._resolved(self._phrases[key], [key])
            if m.kind == "value"
        ]

    def partial(self, word: str) -> list[Meaning]:
        for form in (word, word[:-1]) if english.PLURAL.search(word) else (word,):
            if part := self._part_words.find(form):
                return self._parts.get(part, [])
        stem = english.COMPARED_ENDING.sub("", word)
        found = self._spelt(stem) if stem != word else ()
        return [m._replace(likeness=_LIKE_ITS_PART) for m in found if m.kind == "value"]

    def similar(self, key: str) -> list[Meaning]:
        """Near misses. Only letters may differ: another sign, digit or mark is another value."""
        if key in self._phrases:
            # It has a value's letters, and yet the vocabulary did not take it: cà is not cá.
            return [Meaning("lookalike")]
        signs = _signs(key)
        if len(key) - len(signs) < _SHORTEST_MISSPELT:
            return []
        unlisted = {
            spelling_key(value): meaning._replace(value=value)
            for meaning, vocabulary in self._large.items()
            if self._slots[meaning.slot].searchable and (value := vocabulary.nearest(key))
        }
        candidates = self._by_initial.get(key[0], [])
        near = process.extract(
            key,
            [*candidates, *unlisted] if unlisted else candidates,
            scorer=fuzz.ratio,
            limit=_NEAR_MISSES,
            score_cutoff=_SIMILAR_FROM,
        )
        return [
            meaning._replace(likeness=score / 100)
            for each, score, _ in near
            if each != key and _signs(each) == signs
            for meaning in self._resolved(self._phrases.get(each) or [unlisted[each]], [each])
        ]

    def _is_searched(self, meaning: Meaning) -> bool:
        return meaning.kind == "value" and self._slots[meaning.slot].searchable

    def _knows(self, key: str) -> bool:
        if not 0 < len(key) <= self._longest:
            return False
        return key in self._phrases or any(own.lettered_like(key) for own in self._large.values())

    def _spelt(self, text: str) -> list[Meaning]:
        return self._resolved([*self._phrases.get(_key(text), ()), *self._large], [text])

    def _resolved(self, meanings: Iterable[Meaning], spellings: list[str]) -> list[Meaning]:
        """Of the spellings, one that is a value to the letter counts, and else the last."""
        found = []
        for meaning in meanings:
            if meaning.kind != "value" or meaning.value:
                found.append(meaning)
            elif vocabulary := self._slots[meaning.slot].vocabulary:
                for text in spellings:
                    value = vocabulary.find(text)
                    if value and (len(spellings) == 1 or fold(value) == fold(text)):
                        break
                if value is not None and value not in (NOTHING, DONTCARE):
                    found.append(meaning._replace(value=value))
        return list(dict.fromkeys(found)) if len(found) > 1 else found

    def _add_label(self, slot: Slot) -> None:
        meaning = Meaning("slot", slot.name)
        for label in (slot.name, slot.label):
            self._add(label, meaning)
            self._add(label.removesuffix("s"), meaning)
            for word in Words(label).plain:
                for other in english.ASKED_FOR_AS.get(word, ()):
                    self._add(other, meaning)
                if word not in english.COMMON and word[0].isalpha():
                    _file(self._parts, word, meaning)
                    _file(self._parts, word.removesuffix("s"), meaning)

    def _add_values(self, slot: Slot) -> None:
        if slot.vocabulary is None or slot.vocabulary.yes_no:
            return
        meaning = Meaning("value", slot.name)
        # A number is no word of the lexicon, whether or not a row has it.
        values = () if slot.is_ordered and not slot.ranges else slot.values
        if len(values) > _MAX_LISTED_VALUES:
            self._large[meaning] = slot.vocabulary
            self._longest = max(self._longest, max(map(len, values)) + _SPARE_LETTERS)
            values = ()
        for text in (*values, *slot.vocabulary.synonyms):
            self._add(text, meaning)
        for value, phrase in slot.phrases.items():
            if slot.vocabulary.find(phrase) is None:
                self._add(phrase, meaning._replace(value=value))
        for value in values if slot.searchable else ():
            self._inflected.update(map(_key, _in_other_number(value)))
            for word in _parts_of(value):
                _file(self._parts, word, Meaning("value", slot.name, value, _LIKE_ITS_PART))

    def _add(self, text: str, meaning: Meaning) -> None:
        self._longest = max(self._longest, len(text) + _SPARE_LETTERS)
        _file(self._phrases, _key(text), meaning)


def _in_other_number(text: str) -> list[str]:
    text = fold(text)
    return [
        ending.sub(other, text) for ending, other in english.OTHER_NUMBER if ending.search(text)
    ]


def _parts_of(value: str) -> list[str]:
    """The words that may stand for it. None leaves a sign or a digit out."""
    words = Words(value).plain
    if len(words) == 2 and words[0][0].isdigit() and is_unit(words[1]):
        return words[:1]
    if len(words) < 2 or _signs(spelling_key(value)) or any(map(str.isdigit, words)):
        return []
    return [word for word in words if word not in english.COMMON and word not in english.BREAKS]


def _topic(slot: Slot) -> frozenset[str]:
    return frozenset(Words(f"{slot.name} {slot.label} {slot.unit or ''}").plain)


def _key(text: str) -> str:
    """A value may be all punctuation."""
    return spelling_key(text) or fold(text)


def _signs(key: str) -> str:
    return _LETTERS.sub("", key)


def _file(index: dict[str, list[Meaning]], key: str, meaning: Meaning) -> None:
    if key:
        known = index.setdefault(key, [])
        if len(known) < _MAX_MEANINGS and meaning not in known:
            known.append(meaning)


_lexicons: WeakKeyDictionary[Domain, Lexicon] = WeakKeyDictionary()


def lexicon_of(domain: Domain) -> Lexicon:
    if domain not in _lexicons:
        _lexicons[domain] = Lexicon(domain)
    return _lexicons[domain]
