"""Reads party sizes ("two adults and a child") and other amounts ("twenty five pounds")."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from nextact.dialogue.domain.digits import unambiguous
from nextact.dialogue.domain.parsers.words import words_of_locale
from nextact.dialogue.domain.quantities import canonical

_RANGE = re.compile(r"([\d.,]+)-([\d.,]+)")
_BOUNDS = ("<", "<=", ">", ">=")
_SHIFTS = {"more": 1, "fewer": -1}


class Party(NamedTuple):
    size: int
    # How many of them were said to be children.
    children: int = 0
    # "Two more people" is a size of 2 to add to the one that was given before.
    is_shift: bool = False


class Amount(NamedTuple):
    # Canonical numbers, each with its operator. "10-20" has two.
    bounds: tuple[tuple[str, str], ...]
    # The other words, such as "£" or "nights".
    unit: str = ""
    # "One more night" is 1 to add, and "one night less" is -1.
    is_shift: bool = False

    @property
    def is_bare(self) -> bool:
        return not (self.unit or self.is_shift) and self.bounds[0][0] == "="


def read_party(text: str, locale: str) -> Party | None:
    """None unless everyone is counted: "me and the kids" has no size."""
    language = words_of_locale(locale)
    words = language.counts.rewritten(language.plain(text))
    if "including" in words:
        words = words[: words.index("including")]
    groups = [[*own] for is_joint, own in groupby(words, ("and", ",").__contains__) if not is_joint]
    shifts = [_SHIFTS[word] for word in words if word in _SHIFTS]
    sizes = [_size([w for w in own if w not in _SHIFTS], "me" in words) for own in groups]
    if not sizes or not all(sizes):
        return None
    totals = [size for size, own in zip(sizes, groups, strict=True) if "total" in own]
    # "Four, two adults and two children" gives the sum first.
    is_summed = len(sizes) > 2 and 2 * sizes[0] == sum(sizes) and groups[0][0].isdecimal()
    is_summed = is_summed and "person" not in groups[0]
    size = totals[-1] if totals else sizes[0] if is_summed and "," in words else sum(sizes)
    if shifts and len(groups) == 1:
        return Party(size * shifts[0], is_shift=True)
    children = sum(size for size, own in zip(sizes, groups, strict=True) if "child" in own)
    return None if -1 in shifts else Party(size, children)


def _size(words: Sequence[str], is_with_me: bool) -> int:
    """Of one group, such as "2 couples" or "my wife". 0 if it is not counted."""
    words = [word for word in words if word != "total"]
    if len(words) > 1 and words[0].isdecimal() and words[1].isdecimal() and words[0] == "1":
        # "A party of five"
        words = words[1:]
    count = int(words[0]) if words and words[0].isdecimal() and len(words[0]) < 6 else None
    match words[count is not None :]:
        case ["couple"]:
            return 2 * (count or 1)
        case ["me" | "person"] | ["person", "person"]:
            return count or 1
        case ["child"] if count is None:
            return 0
        case [] | ["people" | "child"] | ["people" | "person", "people" | "person"]:
            return count or 0
        case [name] if is_with_me and name.isalpha() and name != "some":
            # "Priya and I", "me and two cousins"
            return count or int(not name.endswith("s"))
        case [*groups] if count and (at := next(_numbers_in(groups), 0)):
            # "Two adults two children"
            first, rest = _size(words[: at + 1], is_with_me), _size(groups[at:], is_with_me)
            return first and rest and first + rest
    return 0


def _numbers_in(words: Sequence[str]) -> Iterator[int]:
    return (place for place, word in enumerate(words) if word.isdecimal())


def read_amount(text: str, locale: str) -> Amount | None:
    """One number or one range, with its unit. None if the text has other numbers too."""
    language = words_of_locale(locale)
    words = language.amounts.rewritten(language.plain(text))
    if words[:1] == ["a"]:
        # It is 1 in "a week", and nothing in "a hundred".
        words = ["1"] * (not any(word[0].isdigit() for word in words)) + words[1:]
    words = [part for word in words for part in _RANGE.sub(r"\1 to \2", word).split()]
    numbers = [word.rstrip(".") for word in words if word[0].isdigit()]
    if language.thousands_mark == ".":
        numbers = [unambiguous(number, ",") for number in numbers]
    scale = "k" * ("k" in words)
    sign = "-" * (words[:1] == ["-"] or "fewer" in words)
    values = [canonical("number", sign + number + scale) for number in numbers]
    is_range = len(values) == 2 and "to" in words
    if None in values or not (len(values) == 1 or is_range) or "half" in words:
        return None
    said = [word for word in words if word in _BOUNDS]
    ops = [">=", "<="] if is_range else said[:1] or ["="]
    known = {*_BOUNDS, *_SHIFTS, "k", "to", "-", ",", "a"}
    unit = [word for word in words if not word[0].isdigit() and word not in known]
    bounds = tuple(zip(ops, filter(None, values), strict=True))
    return Amount(bounds, " ".join(dict.fromkeys(unit)), any(word in _SHIFTS for word in words))
