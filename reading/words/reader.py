"""From the user's words, or a recogniser's guesses at them, to an n-best list of acts."""

import re
from collections.abc import Sequence
from itertools import chain

from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.domain.parsers.contacts import is_possible_phone
from nextact.dialogue.domain.parsers.values import regions_of
from nextact.dialogue.errors import Warnings, quoted
from nextact.dialogue.locales import LOCALES
from nextact.dialogue.state.acts import ALL_USER_TYPES, Act, Item
from nextact.dialogue.state.belief import LIKELY
from nextact.dialogue.state.inputs import Hypothesis, Passage, Reader, Reading
from nextact.dialogue.state.memory import focus, on_offer
from nextact.models.reader.tagger import Tagger
from nextact.reading.words.acts import Composer, Readings
from nextact.reading.words.amounts import read_amounts
from nextact.reading.words.answers import take_as_answer
from nextact.reading.words.contacts import read_contacts
from nextact.reading.words.guesses import jointly
from nextact.reading.words.labels import read_labels
from nextact.reading.words.language import language_of
from nextact.reading.words.lexicon import lexicon_of
from nextact.reading.words.likeness import look_loosely
from nextact.reading.words.mentions import BREAKS, Words
from nextact.reading.words.orders import set_aside_further_lines
from nextact.reading.words.overlooked import (
    add_overlooked,
    add_wish_for_another,
    add_wish_to_book,
    keep_bases,
    keep_doubted_values,
    keep_names_of_rows,
    keep_what_is_asked_about,
    keep_wishes_from_keys,
    mend_kinds,
    pass_over_questions,
    settle_cancellation,
)
from nextact.reading.words.parties import read_parties
from nextact.reading.words.pointers import read_pointers
from nextact.reading.words.routing import Part, Router
from nextact.reading.words.sentence import Sentence
from nextact.reading.words.setting import Setting
from nextact.reading.words.spans import Tagged
from nextact.reading.words.timing import read_timing
from nextact.reading.words.topics import read_topics, subjects_of, vectors_of
from nextact.reading.words.weighing import weighed
from nextact.reading.words.wishes import read_wishes

# These bound the cost of a turn: the words of one guess, and of all together.
MAX_WORDS, _MAX_WORDS_IN_ALL = 80, 120
_WORDS_A_GUESS_COSTS = 4
_ACT_STRING = re.compile(rf"\s*(?:{'|'.join(ALL_USER_TYPES)})\(.*\)\s*", re.DOTALL)
_EXAMPLE_VALUES = 5
_COURTESIES = frozenset({"ack", "thankyou", "hello", "bye"})
# To these, a yes or a no means something even if the user goes on to another subtask.
_QUESTIONS = ("review", "confirm", "request", "refused", "failed")
# Each marks the spans that it reads, and the next takes only what is left.
_STAGES = (
    take_as_answer, add_overlooked, keep_doubted_values, keep_wishes_from_keys, mend_kinds,
    keep_names_of_rows, keep_what_is_asked_about, keep_bases, settle_cancellation,
    add_wish_to_book, add_wish_for_another, pass_over_questions, read_topics,
    set_aside_further_lines, read_contacts, read_pointers, read_timing, read_parties, read_amounts,
    look_loosely, read_wishes, read_labels,
)  # fmt: skip


class WordReader(Reader):
    def __init__(self, tagger: Tagger) -> None:
        self.tagger = tagger

    def read(self, passages: Sequence[Passage]) -> list[Reading]:
        return [_Listener(passage, self.tagger).reading() for passage in passages]

    def prepare(self, domains: Domains) -> None:
        for locale in LOCALES:
            language = language_of(locale)
            self.tagger.tag(["7"], [""], "start", locale)
            is_possible_phone("0", *regions_of(None, locale))
            for domain in domains.values():
                lexicon_of(domain, language)
                if locale == domain.locale and (subjects := subjects_of(domain)):
                    vectors_of(subjects, self.tagger, language)


class _Listener:
    """For one turn of a dialogue."""

    def __init__(self, passage: Passage, tagger: Tagger) -> None:
        self._passage, self._tagger = passage, tagger
        self._language = language = language_of(passage.locale)
        among = on_offer(passage.state, passage.domains)
        self._settings = {domain.name: Setting(passage, domain, language) for domain in among}
        self._lexicons = {name: setting.lexicon for name, setting in self._settings.items()}
        active = passage.active
        self._topics = {active: self._settings[active]} if active else self._settings
        only = next(iter(self._topics)) if len(self._topics) == 1 else None
        self._focus = only or focus(passage.state)
        self._words_left = _MAX_WORDS_IN_ALL
        self._sources: list[tuple[str, tuple[Item, ...]]] = []

    def reading(self) -> Reading:
        passage, warnings = self._passage, Warnings()
        guesses = [(passage.text, passage.confidence), *passage.other_guesses]
        readings: list[Hypothesis] = []
        for number, (text, confidence) in enumerate(guesses):
            if self._words_left <= 0:
                break
            # Only the likeliest guess is worth a warning.
            own = self._read(text, Warnings() if number else warnings)
            readings += (Hypothesis(acts, p * confidence, domain) for acts, p, domain in own)
        found = weighed(readings, [p for _, p in guesses], self._settings)
        is_heard = len(guesses) > 1 and sum(each.confidence for each in found) > LIKELY
        doubts = [w for w in warnings.found if not (is_heard and w["code"] == "not_understood")]
        return Reading(found, doubts, sources=self._sources)

    def _read(self, text: str, warnings: Warnings) -> list[Hypothesis]:
        """Rival readings, whose confidences add up to at most 1."""
        if _ACT_STRING.fullmatch(text):
            return [Hypothesis([text])]
        words = Words(text, self._language, min(MAX_WORDS, self._words_left))
        self._words_left -= len(words) + _WORDS_A_GUESS_COSTS
        if words.is_cut:
            warnings.add("text_cut", f"The reader takes the first {MAX_WORDS} words.")
        if not (words and self._topics) or BREAKS.issuperset(text.split()):
            return []
        tagged = self._tagged(words, self._focus)
        parts = Router(tagged, self._topics, self._focus).parts()
        read: list[tuple[Part, Readings]] = []
        for part in parts:
            own = self._tagged(self._words_of(part, words), part.domain) if parts[1:] else tagged
            sentence = Sentence(own, self._settings[part.domain], [p.domain for p, _ in read])
            read.append((part, _readings_of(sentence, warnings)))
            self._sources += sentence.sources
        said = [(part, own) for part, own in read if self._has_substance(part, own)]
        if len(said) > 1:
            return self._together(said)
        part, readings = said[0] if said else max(reversed(read), key=lambda each: bool(each[1]))
        if not readings and (elsewhere := self._topic_elsewhere(tagged, part.domain)):
            return elsewhere
        if not readings:
            warnings.add("not_understood", _advice(self._settings[part.domain]))
        # "I don't need a taxi" opens no subtask.
        is_meant = part.is_clear and (said or part.domain == self._focus)
        return [Hypothesis(acts, p, part.domain if is_meant else None) for acts, p in readings]

    def _topic_elsewhere(self, tagged: Tagged, tried: str) -> list[Hypothesis]:
        """Words that mean nothing to the domain in hand may be a topic of another."""
        found = []
        for name, setting in self._topics.items():
            if name != tried and subjects_of(setting.domain):
                read_topics(sentence := Sentence(tagged, setting))
                for own in sentence.statements:
                    found.append(Hypothesis([Act(own.act, own.items)], own.rivals[0][1], name))
        return sorted(found, key=lambda each: -each.confidence)[:1]

    def _tagged(self, words: Words, domain: str | None) -> Tagged:
        is_in_hand = domain == self._focus and domain in self._settings
        context = self._settings[domain].context if domain and is_in_hand else "start"
        return Tagged(words, self._lexicons, self._tagger, context)

    def _words_of(self, part: Part, words: Words) -> Words:
        """What follows "both" belongs to each part: "a hotel and a restaurant, both cheap"."""
        both = [n for n, word in enumerate(words.plain) if word in self._language.both]
        shared = words.said(both[-1], len(words)) if both and both[-1] >= part.end else ""
        return Words(f"{words.said(part.start, part.end)} {shared}", self._language, MAX_WORDS)

    def _has_substance(self, part: Part, readings: Readings) -> bool:
        """ "No thanks" and "thanks for the hotel" say nothing beside a wish for a taxi."""
        is_asked = self._settings[part.domain].prompt.type in _QUESTIONS
        idle = _COURTESIES | (set() if is_asked else {"affirm", "negate"})
        return any(act.type not in idle for acts, _ in readings for act in acts)

    def _together(self, parts: Sequence[tuple[Part, Readings]]) -> list[Hypothesis]:
        """For "a cheap hotel and a Thai restaurant". Each act names its domain."""
        named = []
        for part, readings in parts:
            topic = Item(self._passage.domains[part.domain].noun_slot, part.domain)
            named.append([(_naming(acts, topic), p) for acts, p in readings])
        return [Hypothesis([*chain(*acts)], p) for acts, p in jointly(named) if any(acts)]


def _readings_of(sentence: Sentence, warnings: Warnings) -> Readings:
    for stage in _STAGES:
        stage(sentence)
    composer, domain = Composer(sentence), sentence.setting.domain.name
    for said, (slot, value, _) in sentence.guessed:
        detail = f"{quoted(said)} is only a guess at {slot} {quoted(value)}."
        warnings.add("unknown_value", detail, domain=domain, slot=slot, value=said, nearest=value)
    for said in composer.unread:
        detail = "These words might matter, and were not read."
        warnings.add("partly_understood", detail, domain=domain, value=said)
    return composer.readings()


def _naming(acts: Sequence[Act], topic: Item) -> tuple[Act, ...]:
    kept = (act for act in acts if act.type not in _COURTESIES)
    return tuple(Act(t, (*(i for i in items if i.slot != topic.slot), topic)) for t, items in kept)


def _advice(setting: Setting) -> str:
    values = setting.prompted.slot.values[:_EXAMPLE_VALUES] if setting.prompted else ()
    hint = f" Try {', '.join(values)}." if values else ""
    return f"The reader found nothing that it knows.{hint}"
