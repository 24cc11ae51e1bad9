"""The phrases that stand for a domain, its slots and its values, in one language."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary, proxy

from jellyfish import metaphone
from rapidfuzz import fuzz, process

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.spelling import NOTHING, Vocabulary, accents_clash, fold, spelling_key
from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.phrases.glossary import glossary_of
from nextact.reading.words.fields import Field
from nextact.reading.words.language import Language, Tags, words_of
from nextact.reading.words.sounds import NamesBySound

# How alike a misspelling must be, in percent. One that also sounds the same needs less.
_SIMILAR_FROM, _SIMILAR_LABEL_FROM, _SAME_SOUND_FROM = 80, 88, 60
_SHORTEST_MISSPELT = 4
# A slot with more values is looked up in its vocabulary's own index. Names must then be spelt
# right, and one word of a value does not stand for it.
MAX_LISTED_VALUES = 5000
_MAX_MEANINGS = 32
_LETTERS = re.compile(r"[^\W\d]+")


class Meaning(NamedTuple):
    # With "asks", the words only ask for the slot. With "open", they leave it open.
    kind: Literal["noun", "label", "asks", "open", "value", "begin"]
    # Of "begin", the transaction.
    slot: str = ""
    # In the index, a value is left empty where the slot's vocabulary must decide.
    value: str = ""


NOUN = Meaning("noun")
_Index = dict[str, list[Meaning]]


class Lexicon:
    """Its indexes go by `spelling_key`. Which value a text is, only `Vocabulary.find` says."""

    def __init__(self, domain: Domain, language: Language) -> None:
        self.language = language
        self._glossary = glossary = glossary_of(domain, language.locale)
        # The cache of lexicons must not keep a domain alive.
        self.fields = {
            name: Field(proxy(domain), slot, language, glossary.terms[name].label)
            for name, slot in domain.all_slots.items()
        }
        named = words_of(domain.noun, domain.name, glossary.noun)
        self.things = language.things_named(named)
        self.large: dict[Meaning, Vocabulary] = {}
        self._phrases: _Index = {}
        # Singulars and plurals, with their spelling. They count if the text is no value itself.
        self._inflected: dict[str, list[tuple[str, Meaning]]] = {}
        # The longer values and labels that each word is a part of.
        self._parts: _Index = {}
        self._by_tag: _Index = {f"thing {each}": [NOUN] for each in self.things}
        for noun in (domain.noun, domain.plural, domain.name, glossary.noun, glossary.plural):
            _file(self._phrases, key_of(noun), NOUN)
        for field in self.fields.values():
            self._add_label(field)
            self._add_values(field)
            self._add_kinds(field)
        for name in domain.transactions if len(domain.transactions) > 1 else ():
            words = words_of(name, glossary.actions.get(name, "")) - named - language.ordinary
            for word in words - {NAME}:
                _file(self._phrases, key_of(word), Meaning("begin", name))
        self._keys = sorted({*self._phrases, *self._inflected})
        self._by_sound: dict[str, list[str]] = {}
        for key in filter(str.isalpha, self._phrases):
            self._by_sound.setdefault(metaphone(key), []).append(key)

    @cached_property
    def names_by_sound(self) -> NamesBySound:
        names = self.fields[NAME].slot.values
        return NamesBySound(names if len(names) <= MAX_LISTED_VALUES else ())

    def of_tags(self, tags: Tags) -> list[Meaning]:
        """What a phrase of the locale means in this domain."""
        return [meaning for tag in tags for meaning in self._by_tag.get(tag, ())]

    def next_key(self, key: str) -> str:
        """The first of its keys that starts with this one, if there is any."""
        place = bisect_left(self._keys, key)
        found = self._keys[place] if place < len(self._keys) else ""
        return found if found.startswith(key) else ""

    def exact(self, key: str, spellings: Sequence[str]) -> list[Meaning]:
        """Of the spellings, one that is a value to the letter counts, and else the last."""
        found = self._resolved([*self._phrases.get(key, ()), *self.large], spellings)
        if any(meaning.kind == "value" for meaning in found):
            return found
        others = self._inflected.get(key, ())
        return found + [each for form, each in others if not accents_clash(spellings[-1], form)]

    def containing(self, words: Sequence[str]) -> list[Meaning]:
        """What has all of these words in it: "the Larder" is a part of Badger Larder."""
        found: list[Meaning] | None = None
        for word in words:
            if self._is_telling(word):
                forms = (word, *self.language.inflected(word))
                own = next(filter(None, (self._parts.get(spelling_key(f)) for f in forms)), [])
                own = [each for each in own if not _clashes(word, each.value)]
                found = own if found is None else [each for each in found if each in own]
        return found or []

    def derived(self, word: str) -> list[Meaning]:
        """The value that a word is made from: Italy for "Italian", light for "lighter"."""
        keys = (
            [spelling_key(stem)] if (stem := self.language.compared.sub("", word)) != word else []
        )
        if (stem := self.language.nationality.sub("", word)) != word:
            near = self._keys[bisect_left(self._keys, stem) :][:_MAX_MEANINGS]
            keys += [key for key in near if key.startswith(stem) and len(key) <= len(stem) + 2]
        found = (self._resolved(self._phrases.get(key, ()), [key]) for key in keys)
        return [m for own in found for m in own if m.kind == "value" and m.slot != NAME]

    def similar(self, text: str) -> list[Meaning]:
        """The nearest miss. Only letters may differ: another sign or digit is another value."""
        key = spelling_key(text)
        signs = _LETTERS.sub("", key)
        # With a value's very letters, the vocabulary has refused it: cà is not cá.
        if key in self._phrases or len(key) - len(signs) < _SHORTEST_MISSPELT:
            return []
        unlisted = {
            spelling_key(value): [meaning._replace(value=value)]
            for meaning, vocabulary in self.large.items()
            if self.fields[meaning.slot].is_searched and (value := vocabulary.nearest(key))
        }
        first, last = (bisect_left(self._keys, chr(ord(key[0]) + n)) for n in (0, 1))
        sounds = self._by_sound.get(metaphone(key), []) if key.isascii() else []
        candidates = [*self._keys[first:last], *unlisted, *sounds]
        for near, score, _ in process.extract(key, candidates, scorer=fuzz.ratio, limit=5):
            needed = _SAME_SOUND_FROM if near in sounds else _SIMILAR_FROM
            found = self._resolved(self._phrases.get(near) or unlisted.get(near, ()), [near])
            found = [each for each in found if each.kind == "value" or score >= _SIMILAR_LABEL_FROM]
            if found and score >= needed and near != key and _LETTERS.sub("", near) == signs:
                return found
        return []

    def _resolved(self, meanings: Iterable[Meaning], spellings: Sequence[str]) -> list[Meaning]:
        found = []
        for meaning in meanings:
            if meaning.kind != "value" or meaning.value:
                found.append(meaning)
            elif vocabulary := self.fields[meaning.slot].slot.vocabulary:
                for text in spellings:
                    value = vocabulary.find(text)
                    if value and (len(spellings) == 1 or fold(value) == fold(text)):
                        break
                if value is not None and value not in (NOTHING, DONTCARE):
                    found.append(meaning._replace(value=value))
        return list(dict.fromkeys(found))

    def _is_telling(self, word: str) -> bool:
        language = self.language
        return word not in language.ordinary and word not in language.titles and len(word) > 1

    def _add_label(self, field: Field) -> None:
        meaning = Meaning("label", field.name)
        for label in dict.fromkeys((field.name.replace("_", " "), field.slot.label, field.label)):
            for form in (label, *self.language.inflected(fold(label))):
                _file(self._phrases, key_of(form), meaning)
            for word in filter(self._is_telling, _LETTERS.findall(fold(label))):
                _file(self._parts, spelling_key(word), meaning)

    def _add_kinds(self, field: Field) -> None:
        for kind in field.kinds:
            _file(self._by_tag, f"kind {kind}", Meaning("label", field.name))
            _file(self._by_tag, f"asks {kind}", Meaning("asks", field.name))
            if field.is_searched:
                _file(self._by_tag, f"open {kind}", Meaning("open", field.name))
            for value in self.language.unlisted.get(kind, ()) if field.is_searched else ():
                # "American" may well mean the catalogue's "North American".
                is_part = any(m.slot == field.name for m in self._parts.get(value, ()))
                if f"value {value}" not in self._by_tag and not is_part:
                    _file(self._by_tag, f"value {value}", Meaning("value", field.name, value))

    def _add_values(self, field: Field) -> None:
        slot, meaning = field.slot, Meaning("value", field.name)
        if slot.vocabulary is None or slot.vocabulary.yes_no or field.weekdays:
            return
        # Numbers and dates are the parsers' to read, whether or not a row has them. A3 is a word.
        values = () if slot.is_ordered and not slot.ranges else slot.values
        values = tuple(v for v in values if v[0].isalpha()) if field.numbers else values
        if len(values) > MAX_LISTED_VALUES:
            self.large[meaning], values = slot.vocabulary, ()
        synonyms = {
            text: value
            for text, value in slot.vocabulary.synonyms.items()
            if field.type != "number" or self.language.values.plain(text) != (value,)
        }
        for text in (*values, *synonyms):
            _file(self._phrases, key_of(text), meaning)
        term = self._glossary.terms[field.name]
        translated = {fold(name): value for value, name in term.values.items()} | {**term.synonyms}
        phrases = {p: v for v, p in term.phrases.items() if slot.vocabulary.find(p) is None}
        for name, value in (translated | ({} if field.numbers else phrases)).items():
            _file(self._phrases, key_of(name), meaning._replace(value=value))
        for value in values:
            # No part leaves a sign or a digit out.
            if " " in value and _LETTERS.fullmatch(spelling_key(value)):
                for word in filter(self._is_telling, re.split(r"[ -]", fold(value))):
                    _file(self._parts, spelling_key(word), meaning._replace(value=value))
        if field.name == NAME:
            # "Two margheritas"
            self._add_forms({value: value for value in values if " " not in value}, meaning)
            self._add_numbered(values, meaning)
        if not field.takes_wishes:
            return
        for word in self.language.common_values:
            if (known := slot.vocabulary.find(word)) and fold(word) not in synonyms:
                _file(self._by_tag, f"value {word}", meaning._replace(value=known))
        self._add_forms({value: value for value in values} | synonyms | translated, meaning)

    def _add_numbered(self, names: Iterable[str], meaning: Meaning) -> None:
        """Heron II and Heron Two are filed as "Heron 2" too, unless that is another row."""
        for name in names:
            first, *rest = name.split()
            key = key_of(" ".join([first, *(self.language.in_digits(w) or w for w in rest)]))
            if key not in self._phrases:
                _file(self._phrases, key, meaning._replace(value=name))

    def _add_forms(self, values: dict[str, str], meaning: Meaning) -> None:
        for text, value in values.items():
            for form in self.language.inflected(fold(text)):
                own = self._inflected.setdefault(key_of(form), [])
                own.append((form, meaning._replace(value=value)))


def _clashes(word: str, value: str) -> bool:
    parts = (part for part in value.split() if spelling_key(part) == spelling_key(word))
    return any(accents_clash(word, part) for part in parts)


def key_of(text: str) -> str:
    """A value may be all punctuation."""
    return spelling_key(text) or fold(text)


def _file(index: _Index, key: str, meaning: Meaning) -> None:
    if key:
        known = index.setdefault(key, [])
        if len(known) < _MAX_MEANINGS and meaning not in known:
            known.append(meaning)


_lexicons: WeakKeyDictionary[Domain, dict[Language, Lexicon]] = WeakKeyDictionary()


def lexicon_of(domain: Domain, language: Language) -> Lexicon:
    own = _lexicons.setdefault(domain, {})
    if language not in own:
        own[language] = Lexicon(domain, language)
    return own[language]
