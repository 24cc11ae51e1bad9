"""Finding quantities, bounds and superlatives in a sentence, before any domain is asked."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from nextact.dialogue.understand.words import english
from nextact.dialogue.understand.words.tokens import Words


def _one_of(phrases: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(phrases, key=len, reverse=True)))


_CURRENCY = "[£$€¥₹]"
_NUMBER = rf"-?(?:{_CURRENCY} ?)?(?:\d[\d,.]*+|\.\d++)[^\s\d+\-/:]*+"
_DATE = rf"\d{{4}}[-/]\d\d?[-/]\d\d?|{english.DATE_IN_WORDS}"
_QUANTITY = rf"{_DATE}|{english.TIME}|{_NUMBER}"
_AMOUNT = re.compile(
    rf"(?<!\S)(?:(?:(?P<opens>{english.RANGE_OPENS}) )?(?P<low>(?>{_QUANTITY}))"
    rf"(?: ?- ?|(?(opens)(?: [a-z]+)? (?:{english.RANGE_GOES_ON})| to) )(?P<high>{_QUANTITY})"
    rf"|(?:(?P<before>{_one_of(english.BOUNDS)}|{english.RANGE_OPENS}) ?)?"
    rf"(?P<roughly>(?:{english.ROUGHLY}) )?(?P<only>{_QUANTITY})"
    rf"(?:(?P<plus>\+)|(?(before)|(?: [a-z]+)?? (?P<after>{_one_of(english.BOUNDS_AFTER)})"
    rf"(?! than| {_CURRENCY}| \d)))?)(?!\S)"
)
_EXTREME = re.compile(rf"(?<!\S)(?:{_one_of(english.EXTREMES)})(?!\S)")
_CLOCK_OR_CALENDAR = re.compile(rf"{_DATE}|{english.TIME}")


class Amount(NamedTuple):
    words: range
    # The words of its numbers, from the first to the last.
    numbers: range
    # One operator and quantity, or two for a range.
    parts: tuple[tuple[str, str], ...]
    topic: frozenset[str] = frozenset()
    is_rough: bool = False

    @property
    def is_bound(self) -> bool:
        return self.parts[0][0] != "="

    @property
    def is_moment(self) -> bool:
        return any(_CLOCK_OR_CALENDAR.fullmatch(text) for _, text in self.parts)


class Extreme(NamedTuple):
    words: range
    phrase: str


class Comparisons:
    def __init__(self, words: Words) -> None:
        found = (_amount(each, words) for each in _AMOUNT.finditer(words.joined))
        self.amounts = [each for each in found if each.numbers[0] not in words.set_phrases]
        self.places = {place for amount in self.amounts for place in amount.words}
        self.extremes = [
            Extreme(span, each[0])
            for each in _EXTREME.finditer(words.joined)
            if self.places.isdisjoint(span := words.under(each.span()))
        ]
        self.places.update(place for extreme in self.extremes for place in extreme.words)


def _amount(found: re.Match[str], words: Words) -> Amount:
    span = words.under(found.span())
    if found["high"]:
        numbers = words.under((found.start("low"), found.end("high")))
        return Amount(span, numbers, ((">=", found["low"]), ("<=", found["high"])))
    op, topic = english.BOUNDS.get(found["before"], ("=", frozenset()))
    if found["plus"] or found["after"]:
        op = english.BOUNDS_AFTER.get(found["after"], ">=")
    elif op == "=" and found["before"] and _CLOCK_OR_CALENDAR.fullmatch(found["only"]):
        # "From 10:00" is a bound, but a wine "from 2019" is of that year.
        op = ">="
    is_rough = op == "=" and bool(found["roughly"])
    return Amount(span, words.under(found.span("only")), ((op, found["only"]),), topic, is_rough)
