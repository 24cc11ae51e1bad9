"""The phrases that stand for a domain, its slots and its values."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

from rapidfuzz import fuzz, process

from nextact.dialogue.domain.domain import Domain, Slot
from nextact.dialogue.understand.words.english import (
    ASKED_FOR_AS,
    BREAKS,
    COMMON,
    COUNTRIES,
    NATIONALITY_ENDING,
    as_digits,
    tokens,
)

_SIMILAR_FROM = 80
_SHORTEST_MISSPELT = 4
_NEAR_MISSES = 3
# A slot with more values is looked up in its vocabulary's own index. Names must then be spelt
# right, and one word of a value does not stand for it.
_MAX_LISTED_VALUES = 5000
_PART_OF_A_VALUE = 0.9
_MAX_MEANINGS = 32


class Meaning(NamedTuple):
    kind: Literal["noun", "slot", "value"]
    slot: str = ""
    value: str = ""
    # 1 for an exact match.
    likeness: float = 1.0


class Lexicon:
    def __init__(self, domain: Domain) -> None:
        self._phrases: dict[str, list[Meaning]] = {}
        # What a word stands for if nothing else claims it, as "Cabernet" or "hours" do.
        self._parts: dict[str, list[Meaning]] = {}
        for noun in (domain.noun, domain.plural, domain.name):
            _add(self._phrases, noun, Meaning("noun"))
        self._large = [s for s in domain.slots.values() if len(s.values) > _MAX_LISTED_VALUES]
        for slot in domain.slots.values():
            self._add_slot(slot)
        self._most_letters = max((max(map(len, slot.values)) for slot in self._large), default=0)
        self.longest = max(self._most_letters, *(p.count(" ") + 1 for p in self._phrases))
        self._by_initial: dict[str, list[str]] = defaultdict(list)
        for phrase in self._phrases:
            self._by_initial[phrase[0]].append(phrase)

    def exact(self, words: Sequence[str]) -> list[Meaning]:
        phrase = _phrase(words)
        if not self._large:
            return self._phrases.get(phrase) or self._phrases.get(phrase.removesuffix("s"), [])
        found = self._among_all(phrase, " ".join(words))
        if found or not phrase.endswith("s"):
            return found
        return self._among_all(phrase[:-1], " ".join(words)[:-1])

    def country(self, word: str) -> list[Meaning]:
        """The value that an adjective such as "Italian" comes from."""
        stem = COUNTRIES.get(word) or NATIONALITY_ENDING.sub("", word)
        alike = self._by_initial.get(stem[0], []) if stem != word else []
        found = (each for each in alike if each.startswith(stem) and len(each) <= len(stem) + 2)
        return [m for each in found for m in self._phrases[each] if m.kind == "value"]

    def partial(self, word: str) -> list[Meaning]:
        return self._parts.get(word) or self._parts.get(word.removesuffix("s"), [])

    def similar(self, words: Sequence[str]) -> list[Meaning]:
        phrase = _phrase(words)
        candidates = self._by_initial.get(phrase[0], [])
        if len(phrase) < _SHORTEST_MISSPELT:
            return []
        unlisted: dict[str, list[Meaning]] = {}
        for slot in self._large:
            if slot.vocabulary and slot.searchable:
                for value in slot.vocabulary.neighbours(phrase):
                    _add(unlisted, value, Meaning("value", slot.name, value))
        if unlisted:
            candidates = [*candidates, *(each for each in unlisted if each not in candidates)]
        near = process.extract(
            phrase, candidates, scorer=fuzz.ratio, limit=_NEAR_MISSES, score_cutoff=_SIMILAR_FROM
        )
        return [
            meaning._replace(likeness=score / 100)
            for each, score, _ in near
            for meaning in (*self._phrases.get(each, ()), *unlisted.get(each, ()))
        ]

    def _among_all(self, phrase: str, said: str) -> list[Meaning]:
        """`said` is the phrase with its numbers still in words, as "Four Seasons" has them."""
        listed = self._phrases.get(phrase, [])
        if phrase.isascii() and len(phrase) - phrase.count(" ") > self._most_letters:
            return listed
        unlisted = (
            Meaning("value", slot.name, value)
            for slot in self._large
            for text in dict.fromkeys((phrase, said))
            for value in (slot.vocabulary.lettered_like(text) if slot.vocabulary else ())
            if phrase in map(_phrase_in, _forms(value))
        )
        return [*listed, *islice(unlisted, _MAX_MEANINGS)]

    def _add_slot(self, slot: Slot) -> None:
        meaning = Meaning("slot", slot.name)
        for label in (slot.name, slot.label):
            _add(self._phrases, label, meaning)
            _add(self._phrases, label.removesuffix("s"), meaning)
            for word in tokens(label):
                for other in ASKED_FOR_AS.get(word, ()):
                    _add(self._phrases, other, meaning)
                if word not in COMMON:
                    _add(self._parts, word, meaning)
                    _add(self._parts, word.removesuffix("s"), meaning)
        listed = slot.values if len(slot.values) <= _MAX_LISTED_VALUES else ()
        for text, value in _spellings(slot, listed):
            _add(self._phrases, text, Meaning("value", slot.name, value))
        for value in listed if slot.searchable else ():
            for word in set(tokens(value)) - COMMON - BREAKS:
                _add(self._parts, word, Meaning("value", slot.name, value, _PART_OF_A_VALUE))


def _spellings(slot: Slot, values: Sequence[str]) -> Iterator[tuple[str, str]]:
    if slot.vocabulary is None or slot.vocabulary.yes_no:
        return
    yield from slot.vocabulary.synonyms.items()
    yield from ((form, value) for value in values for form in _forms(value))
    for value, phrase in slot.phrases.items():
        yield phrase.removeprefix("a "), value


def _forms(value: str) -> tuple[str, str]:
    return value, value.removeprefix("The ").removeprefix("the ")


def _phrase_in(text: str) -> str:
    return _phrase([token for token in tokens(text) if token not in BREAKS])


def _phrase(words: Sequence[str]) -> str:
    return " ".join(map(as_digits, words))


def _add(index: dict[str, list[Meaning]], text: str, meaning: Meaning) -> None:
    if phrase := _phrase_in(text):
        known = index.setdefault(phrase, [])
        if len(known) < _MAX_MEANINGS and meaning not in known:
            known.append(meaning)


_lexicons: WeakKeyDictionary[Domain, Lexicon] = WeakKeyDictionary()


def lexicon_of(domain: Domain) -> Lexicon:
    if domain not in _lexicons:
        _lexicons[domain] = Lexicon(domain)
    return _lexicons[domain]
