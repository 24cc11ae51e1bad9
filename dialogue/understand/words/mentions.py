"""Finding a domain's phrases in a sentence: exact ones first, the longest first."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from nextact.dialogue.understand.words.english import BREAKS, COMMON
from nextact.dialogue.understand.words.lexicon import Lexicon, Meaning

_LONGEST_PHRASE = 12
_LONGEST_MISSPELT = 3
_MAX_LOOSE_SEARCHES = 24


class Mention(NamedTuple):
    start: int
    end: int
    meanings: list[Meaning]

    def of_kind(self, kind: str) -> list[Meaning]:
        return [meaning for meaning in self.meanings if meaning.kind == kind]


def find_mentions(words: Sequence[str], lexicon: Lexicon) -> list[Mention]:
    mentions: list[Mention] = []
    taken: set[int] = set()
    searches = 0

    def claim(longest: int, meanings_of: Callable[[Sequence[str]], list[Meaning]]) -> None:
        for length in range(min(longest, len(words)), 0, -1):
            for start in range(len(words) - length + 1):
                span, own = range(start, start + length), words[start : start + length]
                if own[0] in BREAKS or own[-1] in BREAKS or not taken.isdisjoint(span):
                    continue
                if meanings := meanings_of([word for word in own if word not in BREAKS]):
                    mentions.append(Mention(start, start + length, meanings))
                    taken.update(span)

    def loosely(own: Sequence[str]) -> list[Meaning]:
        nonlocal searches
        if own[0] in COMMON or own[-1] in COMMON or searches == _MAX_LOOSE_SEARCHES:
            return []
        if len(own) == 1 and (parts := lexicon.country(own[0]) or lexicon.partial(own[0])):
            return parts
        searches += 1
        return lexicon.similar(own)

    claim(min(lexicon.longest, _LONGEST_PHRASE), lexicon.exact)
    claim(_LONGEST_MISSPELT, loosely)
    return sorted(mentions)
