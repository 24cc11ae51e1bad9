"""What the loaded domains make public: their own names and words, and which slots are private."""

import re
from collections.abc import Iterable
from functools import cache, cached_property
from importlib.resources import files

from nextact.dialogue.domain.domain import Domain, Domains, Slot
from nextact.dialogue.domain.spelling import fold, spelling_key
from nextact.dialogue.state.acts import ALL_USER_TYPES, OPERATORS, SYSTEM_TYPES
from nextact.dialogue.state.belief import DISCOURSE, METHODS
from nextact.dialogue.state.conditions import DIRECTIONS
from nextact.service.sessions.belief_schema import BELIEF_SCHEMA

ACT_TYPES = frozenset({*ALL_USER_TYPES, *SYSTEM_TYPES})
_BELIEF_PARTS: Iterable[str] = BELIEF_SCHEMA["properties"]
_INTERFACE = (
    *ACT_TYPES, *DISCOURSE, *METHODS, *DIRECTIONS, *OPERATORS, *_BELIEF_PARTS,
    "", "none", "dontcare", "type", "option", "id", "booking", "another", "all", "lookup",
    "slot", "op", "probability", "discourseAct", "lastInformedVenue", "informedVenueSinceNone",
    "offerHappened", "lastActionInformNone",
)  # fmt: skip
_WORD = re.compile(r"[^\W\d_]+|\d+")
_REFERENCE = re.compile(r"@([^\s.]+)\.(\S+)")


class PublicTerms:
    def __init__(self, domains: Domains) -> None:
        self.domains = domains
        slots = {
            f"{d.name}.{s.name}": (d, s) for d in domains.values() for s in d.all_slots.values()
        }
        # As "domain.slot". A slot to which a private value may be proposed is private too.
        self._private = {link for link, (d, slot) in slots.items() if d.is_private(slot.name)}
        while (
            more := {k for k, (_, s) in slots.items() if self._private & {*s.suggest}}
            - self._private
        ):
            self._private |= more
        # Those in which nothing is private. Nothing is known of one that is no longer loaded.
        self.open_domains = domains.names - {slots[link][0].name for link in self._private}
        self._public_slots = [s for link, (_, s) in slots.items() if link not in self._private]
        self._terms = [
            *_INTERFACE,
            *(text for _, s in slots.values() for text in (s.name, s.label)),
        ]
        for d in domains.values():
            self._terms += [d.name, d.noun, d.plural, *d.transactions, *d.lookups, *d.topics]
        self._spellings = {*self._terms, *map(spelling_key, self._terms)}

    def is_private(self, domain: Domain, slot: Slot) -> bool:
        return f"{domain.name}.{slot.name}" in self._private

    def is_term(self, text: str) -> bool:
        """Whether it is a word of the interface, or a name that a domain file gives."""
        return text in self._spellings or spelling_key(text) in self._spellings

    def is_reference(self, text: str) -> bool:
        """Such as `@hotels.area`."""
        return bool(
            (found := _REFERENCE.fullmatch(text)) and all(map(self.is_term, found.groups()))
        )

    def may_quote(self, text: str, message: str) -> bool:
        """A town is public in the catalogue, but not as the place where a caller is picked up."""
        if words_in([text]) <= self.harmless_words:
            return True
        named = words_in([message])
        if any(words_in([link.rpartition(".")[2]]) <= named for link in self._private):
            return False
        return any(slot.vocabulary and slot.vocabulary.find(text) for slot in self._public_slots)

    @cached_property
    def harmless_words(self) -> set[str]:
        return words_in([*common_words(), *self._terms])


_latest: list[PublicTerms] = []


def public_terms(domains: Domains) -> PublicTerms:
    """They are worked out again only after a reload."""
    if not _latest or _latest[0].domains is not domains.loaded:
        _latest[:] = [PublicTerms(domains.loaded)]
    return _latest[0]


@cache
def common_words() -> list[str]:
    listed = files(__package__).joinpath("common_words.txt").read_text(encoding="utf-8")
    return [word for line in listed.splitlines() if line[:1] != "#" for word in line.split()]


def words_in(texts: Iterable[str]) -> set[str]:
    return {word for text in texts for word in _WORD.findall(fold(text))}
