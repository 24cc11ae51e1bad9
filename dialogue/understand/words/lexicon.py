"""The phrases that stand for a domain, its slots and its values."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

from rapidfuzz import fuzz, process

from nextact.dialogue.domain.domain import Domain, Slot
from nextact.dialogue.domain.wishes import NAME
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
# In a catalogue with more, names must be spelt right.
_MAX_LOOSE_NAMES = 5000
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
        for slot in domain.slots.values():
            self._add_slot(slot)
        self.longest = max(phrase.count(" ") for phrase in self._phrases) + 1
        few_names = len(domain.name_slot.values) <= _MAX_LOOSE_NAMES
        self._by_initial: dict[str, list[str]] = defaultdict(list)
        for phrase, meanings in self._phrases.items():
            if few_names or any(meaning.slot != NAME for meaning in meanings):
                self._by_initial[phrase[0]].append(phrase)

    def exact(self, words: Sequence[str]) -> list[Meaning]:
        phrase = _phrase(words)
        return self._phrases.get(phrase) or self._phrases.get(phrase.removesuffix("s"), [])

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
        near = process.extract(
            phrase, candidates, scorer=fuzz.ratio, limit=_NEAR_MISSES, score_cutoff=_SIMILAR_FROM
        )
        return [
            meaning._replace(likeness=score / 100)
            for each, score, _ in near
            for meaning in self._phrases[each]
        ]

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
        for text, value in _spellings(slot):
            _add(self._phrases, text, Meaning("value", slot.name, value))
        for value in slot.values if slot.searchable else ():
            for word in set(tokens(value)) - COMMON - BREAKS:
                _add(self._parts, word, Meaning("value", slot.name, value, _PART_OF_A_VALUE))


def _spellings(slot: Slot) -> Iterator[tuple[str, str]]:
    if slot.vocabulary is None or slot.vocabulary.yes_no:
        return
    yield from slot.vocabulary.synonyms.items()
    for value in slot.values:
        yield value, value
        yield value.removeprefix("The ").removeprefix("the "), value
    for value, phrase in slot.phrases.items():
        yield phrase.removeprefix("a "), value


def _phrase(words: Sequence[str]) -> str:
    return " ".join(map(as_digits, words))


def _add(index: dict[str, list[Meaning]], text: str, meaning: Meaning) -> None:
    phrase = _phrase([token for token in tokens(text) if token not in BREAKS])
    if phrase:
        known = index.setdefault(phrase, [])
        if len(known) < _MAX_MEANINGS and meaning not in known:
            known.append(meaning)


_lexicons: WeakKeyDictionary[Domain, Lexicon] = WeakKeyDictionary()


def lexicon_of(domain: Domain) -> Lexicon:
    if domain not in _lexicons:
        _lexicons[domain] = Lexicon(domain)
    return _lexicons[domain]
