"""Finds the ages in a party: "two children under 12", "aged 5 and 7", "two 6 year olds"."""

from collections.abc import Iterator
from typing import NamedTuple

from nextact.reading.words.mentions import BREAKS, Words
from nextact.reading.words.sentence import Sentence
from nextact.reading.words.spans import Span

_ADULT_FROM = 18
_NOUNS = frozenset({"person", "people", "child"})
# So many everyday words may part an age from its people, as in "two kids, who are both 7".
_REACH = 3


class Age(NamedTuple):
    start: int
    end: int
    # The parser's word for those whom the age alone names, as in "two under 12s".
    noun: str = ""


def ages_in(sentence: Sentence, first: int) -> Iterator[Age]:
    """From left to right, among the words that follow the party's first."""
    place = first + 1
    while place < len(sentence.words):
        age = _age_at(sentence, place, first)
        if age:
            yield age
        place = age.end if age else place + 1


def _age_at(sentence: Sentence, place: int, first: int) -> Age | None:
    words, language = sentence.words, sentence.words.language
    if not _is_an_age(sentence, place):
        return None
    start, end = place - words.before(place, language.aged), place + 1
    while _is_a_joint(words, end) and _is_an_age(sentence, end + 1):
        end += 2
    end += (tail := words.after(end, language.years_old))
    if start <= first or not (tail or start < place):
        return None
    span, is_young = _span_at(sentence, place), int(_number(words, place)) <= _ADULT_FROM
    is_plain = bool(tail) or words.plain[place].endswith("s")
    # "For two under 20" is likelier about a price, but nobody asks for a price over 60.
    may_be_a_price = bool(span and span.kind == "number" and span.op[0] != ">" and not is_plain)
    if _number(words, start - 1) and not may_be_a_price:
        is_a_part = start - 1 > first and words.plain[start - 2] == ","
        if is_a_part and not words.before(start - 2, language.adults):
            # In "six, two under 12", the two are among the six.
            return Age(start - 2, end)
        return Age(start, end, "child" if is_young else "people")
    for led in range(start, max(start - _REACH - 1, first), -1):
        nouns = _NOUNS & {*language.values.counts.rewritten([words.plain[led - 1]])}
        if nouns or any(own.end == led and own.kind == "people" for own in sentence.spans):
            return None if may_be_a_price and not (is_young and "child" in nouns) else Age(led, end)
        if not words.are_ordinary(led - 1, led) or words.plain[led - 1] in language.joints:
            break
    return None


def _is_an_age(sentence: Sentence, place: int) -> bool:
    """Whether it is a number that counts nothing else."""
    words = sentence.words
    if not _number(words, place):
        return False
    if words.after(place + 1, words.language.years_old):
        return True
    if span := _span_at(sentence, place):
        has_unit = span.kind == "number" and not _number(words, span.end - 1)
        if has_unit or span.meanings or span.kind in ("time", "date", "phone"):
            return False
    is_labelled = any(own.start == place + 1 and own.slots("label") for own in sentence.spans)
    return not (is_labelled or words.counts_what_follows(place))


def _is_a_joint(words: Words, place: int) -> bool:
    return place < len(words) and words.plain[place] in BREAKS | words.language.joints


def _number(words: Words, place: int) -> str:
    """That of "12", "twelve" or "12s"."""
    word = words.plain[place].removesuffix("s") if place < len(words) else ""
    digits = "".join(words.language.values.plain(word))
    return digits if digits.isdecimal() and len(digits) < 3 else ""


def _span_at(sentence: Sentence, place: int) -> Span | None:
    return next((span for span in sentence.spans if span.start <= place < span.end), None)
