"""A text cut into words. Each keeps its place, so that values are looked up as they were typed."""

import re
from bisect import bisect
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, islice
from typing import NamedTuple

from nextact.dialogue.domain.domain import MAX_VALUE_LENGTH
from nextact.dialogue.domain.spelling import fold, spelling_key
from nextact.dialogue.understand.words import english

_PARTING = r"""\s,;.?!:"()\[\]_/\-\u2010-\u2014\u201c-\u201e«»"""
_DASH = r"[\-\u2010-\u2014]"
_TOKEN = re.compile(
    rf"""
      (?P<number>(?-x:{english.NUMBER_IN_WORDS})) (?![^{_PARTING}])
    | (?P<meridiem>{english.MERIDIEM})
    | (?: [^{_PARTING}]                     # Signs and marks belong to their word,
        | (?<=\d) [,.:/] (?=\d)             # as does what parts two digits,
        | (?<![\w.]) \. (?=\d)              # the point of .5,
        | (?<=\d) ["\u201d]                 # inches,
        | (?<!\S) ! (?=[=\w])               # a negation,
        | (?<!\w) {_DASH} | {_DASH} (?![^\W\d])  # and a hyphen that leads to no word.
      )+
    | [,;.?!/]
    """,
    re.VERBOSE | re.IGNORECASE,
)
_APOSTROPHES = str.maketrans("\u2013\u2212", "--", "'\u2018\u2019")
_EDGE = re.compile(r"""[,;.?!:"'()\[\]_]{0,3}""")
_DETERMINER_REACH = 3
# They bound the cost: the longer a text, the fewer words a phrase in it may have.
_LONGEST_TIMES_LETTERS, _LETTERS_PER_WORD, _ALWAYS_TRIED = 1200, 5, 4
_LONGEST_REWORDED = 3


class Phrase(NamedTuple):
    start: int
    end: int
    key: str
    # In the singular, or with its number in digits. Empty if there is no such form.
    reworded: str
    reworded_key: str


class Words:
    def __init__(self, text: str, at_most: int | None = None) -> None:
        found = _TOKEN.finditer(text)
        tokens = list(islice(found, at_most))
        self.is_cut = next(found, None) is not None
        self.text = text
        self._places = [token.span() for token in tokens]
        # For the English around the values: in lower case, and with numbers as digits.
        self.plain = list(map(_plain, tokens))
        self._in_words = {n for n, token in enumerate(tokens) if token["number"]}
        for place in [n for n in self._in_words if tokens[n][0].lower() == "one"]:
            if self._is_a_thing(place):
                self.plain[place] = "one"
                self._in_words.remove(place)
        self.joined = " ".join(self.plain)
        self._starts = [0, *accumulate(len(word) + 1 for word in self.plain)]

    def __len__(self) -> int:
        return len(self.plain)

    def said(self, start: int, end: int) -> str:
        return self.text[self._places[start][0] : self._places[end - 1][1]]

    def part(self, start: int, end: int) -> "Words":
        return Words(self.said(start, end) if start < end else "")

    @cached_property
    def phrases(self) -> list[Phrase]:
        """The runs of words that may be a value, the longest first."""
        plain, found = self.plain, []
        letters = max(self._starts[-1], _LETTERS_PER_WORD * len(plain), 1)
        longest = max(_LONGEST_TIMES_LETTERS // letters, _ALWAYS_TRIED)
        for length in range(min(longest, len(plain)), 0, -1):
            for start in range(len(plain) - length + 1):
                end = start + length
                if plain[start] in english.BREAKS or plain[end - 1] in english.BREAKS:
                    continue
                around = self.set_phrases.get(start, ())
                # The "one" of "one moment" is no value.
                is_inside = end - 1 in around and length < len(around)
                if not is_inside and self._starts[end] - self._starts[start] <= MAX_VALUE_LENGTH:
                    key, other = spelling_key(self.said(start, end)), self._reworded(start, end)
                    found.append(Phrase(start, end, key, other, other and spelling_key(other)))
        return found

    def _reworded(self, start: int, end: int) -> str:
        if end - start > _LONGEST_REWORDED or self.plain[start] in english.ARTICLES:
            return ""
        if start in self._in_words or end - 1 in self._in_words:
            return " ".join(self.plain[start:end])
        return self.said(start, end)[:-1] if english.PLURAL.search(self.plain[end - 1]) else ""

    def with_edges(self, start: int, end: int) -> Iterator[str]:
        """With the punctuation around it, which may be a value's own. The longest first."""
        first, last = self._places[start][0], self._places[end - 1][1]
        sides = self.text[max(first - 3, 0) : first][::-1], self.text[last : last + 3]
        left, right = (len(edge[0]) if (edge := _EDGE.match(side)) else 0 for side in sides)
        for after in range(right, -1, -1):
            for before in range(left, -1, -1):
                yield self.text[first - before : last + after]

    def under(self, span: tuple[int, int]) -> range:
        """The words that a match in `joined` covers."""
        return range(bisect(self._starts, span[0]) - 1, bisect(self._starts, span[1] - 1))

    @cached_property
    def set_phrases(self) -> dict[int, range]:
        """For each word of a phrase such as "hang on", all of that phrase."""
        found = (each for phrase in english.SET_PHRASES for each in phrase.finditer(self.joined))
        return {
            place: span for each in found for span in [self.under(each.span())] for place in span
        }

    def _is_a_thing(self, place: int) -> bool:
        before = self.plain[max(place - _DETERMINER_REACH, 0) : place]
        after = self.plain[place + 1] if place + 1 < len(self.plain) else "."
        ends = after in english.BREAKS or after in english.COMMON
        is_bounded = bool(before) and before[-1] in english.BOUNDS
        return ends and not is_bounded and not english.DETERMINERS.isdisjoint(before)


def _plain(token: re.Match[str]) -> str:
    word = token[0]
    if token["number"]:
        return english.as_digits(word.lower())
    if token["meridiem"]:
        return word.lower().replace(".", "")
    return "or" if word == "/" else fold(word).translate(_APOSTROPHES) or word
