"""The `[reader]` table of a locale: what people call common slots, things and values."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

from nextact.dialogue.domain.parsers.words import Phrases, listed, words_of_locale
from nextact.dialogue.locales import DEFAULT_LOCALE, load_locale
from nextact.models.reader.tokens import plain

# A table and a key in it, such as "kind price" or "value cheap".
Tags = tuple[str, ...]

_KIND_TAGS = {"said": "kind", "asked": "asks", "open": "open"}
_TABLE_TAGS = {
    "values": "value", "extremes": "extreme", "relative": "relative", "options": "option",
}  # fmt: skip
_WORD = re.compile(r"[^\W\d_]+|[£$€¥₹]")
_ROMAN_UNITS = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
_ROMAN = re.compile(rf"(X{{0,3}})({'|'.join(_ROMAN_UNITS)})")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WITHOUT_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


class Language:
    def __init__(self, locale: str) -> None:
        table = load_locale(locale)["reader"]
        self.locale = locale
        self.values = words_of_locale(locale)
        self._respelt: Mapping[str, str] = table["respelt"]
        self.plain = lru_cache(8192)(self._plain)
        self.articles, self.joints, self.titles, self.ordinary = (
            frozenset(map(self.plain, listed(table[key])))
            for key in ("articles", "joints", "titles", "ordinary")
        )
        pointers = {key: frozenset(listed(words)) for key, words in table["pointers"].items()}
        self.there, self.both, self.definite, self.another, self.leads, self.same = (
            pointers[key] for key in ("there", "both", "definite", "another", "leads", "same")
        )
        self.mine, self.roughly = pointers["mine"], pointers["roughly"]
        self.open, self.against, self.adding = (pointers[k] for k in ("open", "against", "adding"))
        self.asking, self.listing = pointers["asking"], pointers["listing"]
        self.yonder, self.not_yonder = pointers["yonder"], pointers["not_yonder"]
        self.book, self.not_now = pointers["book"], pointers["not_now"]
        self.recurring = pointers["recurring"]
        self.unbooked, self.new = pointers["unbooked"], pointers["new"]
        self.someone_else, self.wanting = pointers["someone_else"], pointers["wanting"]
        self.introducing, self.based = pointers["introducing"], pointers["based"]
        self.denying, self.calling_off = pointers["denying"], pointers["calling_off"]
        self.aged, self.years_old = pointers["aged"], pointers["years_old"]
        self.adults = pointers["adults"]
        self.directions = {word: way for way in ("from", "to") for word in pointers[way]}
        self._inflections = [(re.compile(a), b) for a, b in table["forms"]["inflections"]]
        self.usual: Sequence[str] = table["forms"]["usual"]
        self.nationality = re.compile(table["forms"]["nationality"])
        self.compared = re.compile(table["forms"]["compared"])
        self.money_units = frozenset(listed(table["kinds"]["price"]["units"]))
        self._kinds, self._things = _names(locale, "kinds"), _names(locale, "things")
        self.unlisted = {kind: listed(values) for kind, values in table["unlisted"].items()}
        others = {v: v for own in self.unlisted.values() for v in own if v not in table["values"]}
        table = {**table, "values": table["values"] | others}
        self.common_values = list(table["values"])
        patterns = ((tag, text.format_map(table["parts"])) for tag, text in _tagged(table))
        self.phrases = Phrases(patterns, lambda phrase: [*map(self.plain, phrase.split())])

    def _plain(self, typed: str) -> str:
        word = plain(typed)
        return self._respelt.get(word, word).translate(_WITHOUT_UMLAUTS)

    def in_digits(self, typed: str) -> str:
        """The number that one word is, as "two" and "II" are. Empty if it is none."""
        if typed and (numeral := _ROMAN.fullmatch(typed.upper())):
            return str(10 * len(numeral[1]) + _ROMAN_UNITS.index(numeral[2]))
        digits = "".join(self.values.plain(self.plain(typed)))
        return digits if digits.isdecimal() else ""

    def kinds_named(self, words: set[str]) -> frozenset[str]:
        """What a slot with these words in its name is about, such as "price"."""
        return frozenset(kind for kind, names in self._kinds.items() if names & words)

    def things_named(self, words: set[str]) -> frozenset[str]:
        """What a domain with these words in its noun is about, such as "hotel"."""
        return frozenset(thing for thing, names in self._things.items() if names & words)

    def longest_phrases(self, words: Sequence[str]) -> Iterator[tuple[int, int, Tags]]:
        """From left to right, each with its start and its end."""
        start = 0
        while start < len(words):
            end, tags = max(self.phrases.at(words, start), default=(start + 1, ()))
            if tags:
                yield start, end, tags
            start = end

    def inflected(self, text: str) -> list[str]:
        """Its other forms, such as its plural or its singular."""
        return [end.sub(other, text) for end, other in self._inflections if end.search(text)]


language_of = cache(Language)


def words_of(*names: str) -> set[str]:
    """Of `check_in` or `checkIn`: check, in and checkin."""
    each = [_WORD.findall(_HUMP.sub(" ", name).casefold()) for name in names]
    pairs = (pair for own in each for pair in zip(own, [*own[1:], ""], strict=False))
    return {word for first, second in pairs for word in (first, first + second)}


def _tagged(table: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for kind, own in table["kinds"].items():
        yield from ((f"{tag} {kind}", own[key]) for key, tag in _KIND_TAGS.items() if key in own)
    yield from ((f"thing {thing}", own["said"]) for thing, own in table["things"].items())
    for name, tag in _TABLE_TAGS.items():
        yield from ((f"{tag} {key}", phrases) for key, phrases in table[name].items())


def _names(locale: str, table: str) -> dict[str, set[str]]:
    """Slots and domains often have English names, whatever language their users speak."""
    names: dict[str, set[str]] = {}
    for each in (DEFAULT_LOCALE, locale):
        for key, own in load_locale(each)["reader"][table].items():
            names.setdefault(key, set()).update(listed(own.get("names", "")))
    return names
