"""Finding a domain's phrases in a sentence: exact ones first, the longest first."""

from collections.abc import Callable, Iterable, Set
from typing import NamedTuple

from nextact.dialogue.understand.words.english import COMMON
from nextact.dialogue.understand.words.lexicon import Lexicon, Meaning
from nextact.dialogue.understand.words.tokens import Phrase, Words

_LONGEST_MISSPELT = 3
_MAX_LOOSE_SEARCHES = 24


class Mention(NamedTuple):
    start: int
    end: int
    meanings: list[Meaning]

    def of_kind(self, kind: str) -> list[Meaning]:
        return [meaning for meaning in self.meanings if meaning.kind == kind]


def find_mentions(
    words: Words, lexicon: Lexicon, comparing: Set[int] = frozenset()
) -> list[Mention]:
    """The words at `comparing` state a bound or a preference, and are no misspelt value."""
    if len(words) and (meanings := lexicon.whole(words.text.strip())):
        return [Mention(0, len(words), meanings)]
    mentions: list[Mention] = []
    taken: set[int] = set()
    searches = 0

    def claim(phrases: Iterable[Phrase], meanings_of: Callable[[Phrase], list[Meaning]]) -> None:
        for phrase in phrases:
            span = range(phrase.start, phrase.end)
            if taken.isdisjoint(span) and (meanings := meanings_of(phrase)):
                mentions.append(Mention(phrase.start, phrase.end, meanings))
                taken.update(span)

    def loosely(phrase: Phrase) -> list[Meaning]:
        nonlocal searches
        if searches == _MAX_LOOSE_SEARCHES:
            return []
        span, first = range(phrase.start, phrase.end), words.plain[phrase.start]
        if first in COMMON or words.plain[span[-1]] in COMMON:
            return []
        if not words.set_phrases.keys().isdisjoint(span):
            return []
        if len(span) == 1 and (parts := lexicon.country(first) or lexicon.partial(first)):
            return parts
        searches += 1
        return lexicon.similar(phrase.key) if comparing.isdisjoint(span) else []

    claim(lexicon.may_be_known(words.phrases), lambda phrase: lexicon.exact(words, phrase))
    claim((each for each in words.phrases if each.end - each.start <= _LONGEST_MISSPELT), loosely)
    return sorted(mentions)
