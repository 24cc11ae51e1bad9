"""Finds where a text names a domain, or one of its slots or values."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from nextact.dialogue.domain.domain import MAX_VALUE_LENGTH
from nextact.dialogue.domain.quantities import is_unit
from nextact.dialogue.domain.spelling import fold, spelling_key
from nextact.dialogue.domain.wishes import NAME
from nextact.models.reader.tokens import tokens_in
from nextact.reading.words.language import Language
from nextact.reading.words.lexicon import NOUN, Lexicon, Meaning, key_of

BREAKS = frozenset(",;.?!")
# These bound the cost of a turn: the words of a value, and the look-ups in a large catalogue.
_LONGEST_PHRASE, _LONGEST_UNLISTED, _MAX_UNLISTED_SEARCHES = 14, 6, 300
_COUNTED = frozenset({"person", "people", "child", "nights", "rooms", "am", "pm", "oclock"})
_EDGE = re.compile(r"""[,;.?!:"'()\[\]_]{0,3}""")


class Words:
    """A text cut into words. Each keeps its place, so that values are looked up as typed."""

    def __init__(self, text: str, language: Language, at_most: int) -> None:
        tokens = tokens_in(text)
        if tokens[1:] and tokens[-1].text == ".":
            # Some recognisers end everything with a stop, and it must change nothing.
            tokens.pop()
        self.text, self.language, self.is_cut = text, language, len(tokens) > at_most
        self._tokens = tokens[:at_most]
        self.typed = [token.text for token in self._tokens]
        self.plain = [language.plain(word) for word in self.typed]
        self.keys = [spelling_key(word) for word in self.typed]
        # The locale's own phrases, which may overlap.
        self.phrases = [
            (start, *found)
            for start in range(len(self))
            for found in language.phrases.at(self.plain, start)
        ]

    def __len__(self) -> int:
        return len(self._tokens)

    def said(self, start: int, end: int) -> str:
        return self.text[self._tokens[start].start : self._tokens[end - 1].end]

    def tagged(self, table: str, start: int, end: int) -> list[str]:
        """The keys in one of the locale's tables of the longest phrase that touches these words."""
        touching = [p for p in self.phrases if p[0] < end and start < p[1]]
        found = (
            [tag.removeprefix(f"{table} ") for tag in tags if tag.startswith(f"{table} ")]
            for _, _, tags in sorted(touching, key=lambda phrase: phrase[0] - phrase[1])
        )
        return next(filter(None, found), [])

    def has_any(self, phrases: Iterable[str]) -> bool:
        text = f" {' '.join(self.plain)} "
        return any(f" {phrase} " in text for phrase in phrases)

    def before(self, end: int, phrases: Iterable[str]) -> int:
        """The length in words of the longest of the phrases that ends here, or else 0."""
        each, said = map(str.split, phrases), self.plain[:end]
        return max((len(own) for own in each if said[-len(own) :] == own), default=0)

    def after(self, start: int, phrases: Iterable[str]) -> int:
        """Likewise, of one that starts here."""
        each, said = map(str.split, phrases), self.plain[start:]
        return max((len(own) for own in each if said[: len(own)] == own), default=0)

    def counts_what_follows(self, place: int) -> bool:
        """Whether it is the number of "two people", "two nights", "2 pm" or "2 May"."""
        values, after = self.language.values, place + 1
        if after >= len(self) or not self.language.in_digits(self.typed[place]):
            return False
        following = values.plain(self.typed[after])
        plain = {*values.counts.rewritten(following), *values.when.rewritten(following)}
        is_counted = {*self.tagged("kind", after, after + 1), *plain} & _COUNTED
        return bool(is_counted or plain & values.months.keys()) or is_unit(self.plain[after])

    def are_ordinary(self, start: int, end: int) -> bool:
        return all(w in self.language.ordinary or w in BREAKS for w in self.plain[start:end])

    def with_edges(self, start: int, end: int) -> list[str]:
        """With the punctuation around them, which may be a value's own. The longest is first."""
        first, last = self._tokens[start].start, self._tokens[end - 1].end
        sides = self.text[max(first - 3, 0) : first][::-1], self.text[last : last + 3]
        left, right = (len(edge[0]) if (edge := _EDGE.match(side)) else 0 for side in sides)
        edges = product(range(right, -1, -1), range(left, -1, -1))
        return [self.text[first - before : last + after] for after, before in edges]


class Mention(NamedTuple):
    start: int
    end: int
    meanings: Sequence[Meaning]

    @property
    def hint(self) -> str:
        """What the tagger is told of it."""
        slots = [meaning.slot for meaning in self.meanings if meaning.kind == "value"]
        if NOUN in self.meanings:
            return "thing"
        return "name" if NAME in slots else "value" if slots else "slot"


def mentions_in(words: Words, lexicon: Lexicon) -> list[Mention]:
    """From left to right. Of two that overlap, the longer counts."""
    text = words.text.strip()[:MAX_VALUE_LENGTH]
    # A text that is a value to the letter is that value, whatever its punctuation.
    whole = lexicon.exact(key_of(text), [text]) if text else ()
    if own := [meaning for meaning in whole if fold(meaning.value) == fold(text)]:
        return [Mention(0, len(words), [*own, *[NOUN] * (NOUN in whole)])]
    found: dict[tuple[int, int], list[Meaning]] = {}
    for start, end in _candidates(words, lexicon):
        found |= _exact(words, lexicon, start, end)
    found |= {
        ends: own for ends, own in _with_digits(words, lexicon).items() if not found.get(ends)
    }
    for start, end in [*found]:
        if found.get((start, end - 1)) and words.counts_what_follows(end - 1):
            # "Heron two people" is about Heron, though there is a Heron II.
            found[start, end] = [own for own in found[start, end] if own.slot != NAME]
    for start, end, tags in words.phrases:
        own = found.setdefault((start, end), [])
        # A domain's own values come before those that the locale knows.
        has_value = any(meaning.kind == "value" for meaning in own)
        own += [m for m in lexicon.of_tags(tags) if not (has_value and m.kind == "value")]
    kept: list[Mention] = []
    for (start, end), meanings in sorted(found.items(), key=lambda each: each[0][0] - each[0][1]):
        if meanings and not any(start < other.end and other.start < end for other in kept):
            kept.append(Mention(start, end, [*dict.fromkeys(meanings)]))
    return sorted(kept)


def _with_digits(words: Words, lexicon: Lexicon) -> dict[tuple[int, int], list[Meaning]]:
    """A value whose number was said in a word, as "bay seven" and "bay VII" are Bay 7."""
    found = {}
    for place, word in enumerate(words.plain):
        # An "I" or an "x" that stands alone is seldom a numeral.
        if word.isalpha() and word[1:] and (digits := words.language.in_digits(word)):
            for start, end in ((place - 1, place + 1), (place - 2, place + 1), (place, place + 2)):
                text = " ".join([*words.typed[start:place], digits, *words.typed[place + 1 : end]])
                is_within = start >= 0 and end <= len(words) and all(words.keys[start:end])
                if is_within and (own := lexicon.exact(key_of(text), [text])):
                    found[start, end] = own
    return found


def _candidates(words: Words, lexicon: Lexicon) -> Iterator[tuple[int, int]]:
    searches = _MAX_UNLISTED_SEARCHES if lexicon.large else 0
    for start in range(len(words)):
        key = ""
        for end in range(start + 1, min(start + _LONGEST_PHRASE, len(words)) + 1):
            key += words.keys[end - 1]
            known = words.keys[start] and lexicon.next_key(key)
            if not (known or (searches and end - start <= _LONGEST_UNLISTED)):
                break
            if known == key and words.keys[end - 1]:
                yield start, end
            elif searches and words.keys[end - 1] and not words.are_ordinary(start, end):
                searches, text = searches - 1, words.said(start, end)
                is_article = words.plain[start] in words.language.articles or not words.keys[start]
                if not is_article and any(
                    own.lettered_like(text) for own in lexicon.large.values()
                ):
                    yield start, end


def _exact(
    words: Words, lexicon: Lexicon, start: int, end: int
) -> dict[tuple[int, int], list[Meaning]]:
    key = "".join(words.keys[start:end])
    if start and words.plain[start - 1] in words.language.articles:
        # The article belongs to the mention only if the value has it too.
        longer = fold(words.said(start - 1, end))
        if own := [m for m in lexicon.exact(key, [longer]) if fold(m.value) == longer]:
            return {(start - 1, end): own}
    meanings = lexicon.exact(key, words.with_edges(start, end))
    if not BREAKS.isdisjoint(words.plain[start:end]):
        meanings = [meaning for meaning in meanings if not BREAKS.isdisjoint(meaning.value)]
    return {(start, end): meanings}
