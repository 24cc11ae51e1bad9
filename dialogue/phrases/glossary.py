"""A domain's words in one locale: its translation's, then its own, then the locale's usual ones."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

from nextact.dialogue.domain.capacity import is_capacity
from nextact.dialogue.domain.domain import Domain, Domains, Slot
from nextact.dialogue.domain.spelling import fold
from nextact.dialogue.domain.translations import SlotWords, Translation
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.locales import DEFAULT_LOCALE
from nextact.dialogue.locales.sentences import Noun, Sentence, forms_of, wording_of
from nextact.dialogue.state.memory import DialogueState

_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|_")


@dataclass(frozen=True, slots=True)
class Term:
    """How one slot, detail or fact is spoken of."""

    slot: Slot
    label: Noun
    question: str | None
    says_choices: bool
    phrase: str | Mapping[str, str] | None
    phrases: Mapping[str, str]
    answer: str | None
    # In place of a phrase, it follows a row's name or the noun: "from {value}".
    runs_on: str | None
    # The same, for each value that is a place: "in the north".
    places: Mapping[str, str]
    # A sentence that says it better than "has" or "is" would, for a value or for any (*).
    statements: Mapping[str, str]
    # What each value is called.
    values: Mapping[str, str]
    # The value that each of the translation's names and synonyms stands for.
    synonyms: Mapping[str, str]


class Glossary:
    def __init__(self, domain: Domain | None, locale: str) -> None:
        """With no domain, it has the locale's sentences alone."""
        self.locale = locale
        self._wording = wording_of(locale)
        self.sentences: dict[str, Sentence] = dict(self._wording["sentences"])
        self.terms: dict[str, Term] = {}
        self.details = frozenset(domain.details if domain else ())
        # The label of each transaction that has one.
        self.actions: dict[str, str] = {}
        self.noun, self.plural = Noun(), ""
        self.greeting: str | None = None
        self._is_plain = domain is not None and domain.is_text
        if domain is not None:
            self._take_in(domain)

    def _take_in(self, domain: Domain) -> None:
        own = domain.wording
        translation = own.translations.get(self.locale)
        # A file that names no locale and has no translation may be in any language.
        is_own = self.locale == (own.locale or (DEFAULT_LOCALE if translation else self.locale))
        given = translation or Translation()
        usual = self._wording["nouns"].get(own.noun, {})
        noun = given.noun or usual.get("noun") or own.noun
        gender = given.gender or (None if given.noun else usual.get("gender"))
        self.noun = self._noun(noun, gender or (own.gender if noun == own.noun else None))
        self.plural = given.plural or given.noun or usual.get("plural") or own.plural
        self.greeting = given.greeting or (own.greeting if is_own else None)
        self.sentences |= {**(own.sentences if is_own else {}), **given.wording}
        for name, transaction in domain.transactions.items():
            if label := given.transactions.get(name) or (transaction.label if is_own else None):
                self.actions[name] = label
        for name, slot in domain.all_slots.items():
            kind = detail.taken_as if (detail := domain.details.get(name)) else None
            self.terms[name] = self._term(slot, kind, given.slots.get(name), is_own)

    def term(self, name: str) -> Term:
        """A backend may give facts that the domain does not list."""
        return self.terms.get(name) or self._term(Slot(name, name.replace("_", " ")))

    def verb(self, transaction: str) -> str | None:
        """If its name says that it makes a booking."""
        verb: str | None = self._wording["verbs"].get(transaction.lower())
        return verb

    def _term(
        self,
        slot: Slot,
        detail_type: str | None = None,
        translated: SlotWords | None = None,
        is_own: bool = True,
    ) -> Term:
        given = translated or SlotWords()
        own = slot if is_own else Slot(slot.name, slot.label)
        # A neural tracker has learnt a text domain's replies as they are.
        usual = {} if self._is_plain else _usual_words(self.locale, slot, detail_type)
        keeps_label = self.locale == DEFAULT_LOCALE and slot.label != slot.name.replace("_", " ")
        label = given.label or (None if keeps_label else usual.get("label")) or slot.label
        gender = usual.get("gender") if label == usual.get("label") else None
        gender = given.gender or gender or (own.gender if label == slot.label else None)
        question, phrase = given.question or own.question, given.phrase or own.phrase
        values = _by_value(slot, given.values)
        synonyms = _by_value(slot, given.synonyms)
        phrases = {**own.phrases, **_by_value(slot, given.phrases)}
        places = _by_value(slot, {} if phrase else usual.get("places", {}), exactly=True)
        stated = usual.get("statements", {})
        statements = {"*": stated["*"]} if "*" in stated else _by_value(slot, stated)
        is_reworded = phrase or phrases or given.answer or own.answer
        return Term(
            slot,
            self._noun(label, gender),
            question or usual.get("question", "").replace("{noun}", self.noun),
            not self._is_plain and (not question if slot.say_choices is None else slot.say_choices),
            phrase or usual.get("phrase"),
            _by_value(slot, {} if phrase else usual.get("phrases", {}), exactly=True) | phrases,
            given.answer or own.answer or usual.get("answer"),
            None if phrase or phrases else usual.get("runs_on"),
            {value: place for value, place in places.items() if value not in phrases},
            {} if is_reworded else statements,
            _by_value(slot, self._wording["values"], exactly=True) | values,
            {fold(name): value for value, name in values.items()}
            | {fold(name): value for value, names in synonyms.items() for name in names},
        )

    def _noun(self, text: str, gender: str | None) -> Noun:
        genders = self._wording["genders"]
        if gender not in genders:
            gender = next(each for each, pattern in genders.items() if re.search(pattern, text))
        noun = Noun(text)
        noun.forms = forms_of(self.locale, gender)
        return noun


def _by_value(slot: Slot, table: Mapping[str, Any], exactly: bool = False) -> dict[str, Any]:
    """Under the slot's own spelling of each value. With `exactly`, not of a mere synonym."""
    if slot.vocabulary is None or slot.name == NAME:
        return {} if exactly else {slot.canonical(key) or key: own for key, own in table.items()}
    found = ((slot.vocabulary.find(key), key, own) for key, own in table.items())
    return {v: own for v, key, own in found if v and (not exactly or fold(v) == key)}


def _usual_words(locale: str, slot: Slot, detail_type: str | None) -> Mapping[str, Any]:
    kind = detail_type or slot.type
    entries = _by_label(locale, "slots" if detail_type is None else "details")
    for entry in entries.get(in_words(slot.label), ()):
        if kind in entry.get("types", [kind]):
            return entry
    if detail_type is None and is_capacity(slot):
        capacity: Mapping[str, Any] = wording_of(locale)["capacity"]
        return capacity
    return _by_shape(locale, slot) if detail_type is None and kind == "choice" else {}


def _by_shape(locale: str, slot: Slot) -> Mapping[str, Any]:
    """A table's header, such as "Moored at" or "Dogs OK", is often no noun."""
    yes_no = slot.vocabulary and (slot.vocabulary.yes_no or slot.vocabulary.find("yes"))
    for shape in wording_of(locale).get("shapes", ()):
        suits = not slot.vocabulary or bool(yes_no) == ("phrases" in shape)
        if suits and (found := re.fullmatch(shape["pattern"], in_words(slot.label))):
            return {key: _expanded(found, own) for key, own in shape.items() if key != "pattern"}
    return {}


def _expanded(found: re.Match[str], words: str | Mapping[str, str]) -> str | dict[str, str]:
    if isinstance(words, str):
        return found.expand(words)
    return {key: found.expand(own) for key, own in words.items()}


@cache
def _by_label(locale: str, table: str) -> dict[str, list[Mapping[str, Any]]]:
    found: dict[str, list[Mapping[str, Any]]] = {}
    for labels, entry in wording_of(locale)[table].items():
        for label in labels.split(", "):
            found.setdefault(label, []).append(entry)
    return found


def in_words(name: str) -> str:
    """`checkIn`, `check_in` and `Check-in` are all `check in`."""
    return " ".join(_HUMP.sub(" ", name).replace("-", " ").lower().split())


_glossaries: WeakKeyDictionary[Domain, dict[str, Glossary]] = WeakKeyDictionary()


def glossary_of(domain: Domain | None, locale: str) -> Glossary:
    if domain is None:
        return _bare_glossary(locale)
    if (own := _glossaries.get(domain)) is None:
        own = _glossaries[domain] = {}
    if locale not in own:
        own[locale] = Glossary(domain, locale)
    return own[locale]


@cache
def _bare_glossary(locale: str) -> Glossary:
    return Glossary(None, locale)


def locale_of(state: DialogueState, domains: Domains, subtask: str | None = None) -> str:
    """The session's, or else that of the domain in hand, or else one that all on offer share."""
    if state.locale:
        return state.locale
    if (name := subtask or state.running) in domains:
        return domains[name or ""].locale
    return _shared(domains[name].locale for name in state.subtasks or domains)


def _shared(locales: Iterable[str]) -> str:
    found = set(locales)
    return found.pop() if len(found) == 1 else DEFAULT_LOCALE
