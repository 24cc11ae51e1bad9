"""A domain: its slots and its catalogue. Everything else about it derives from these."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from nextact.dialogue.domain.catalogue import Catalogue, Facet, Row
from nextact.dialogue.domain.spelling import Vocabulary, fold, is_blank
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.errors import NextactError, Warnings, nearest, quoted, unknown_name

MAX_VALUE_LENGTH = 200
_CLOSE_ENOUGH_TO_SUGGEST = 60


@dataclass(frozen=True)
class Slot:
    """A column that users may ask about. With a vocabulary, they may also state its value."""

    name: str
    label: str
    vocabulary: Vocabulary | None = None
    searchable: bool = False
    question: str | None = None
    phrase: str | None = None
    phrases: Mapping[str, str] = field(default_factory=dict)
    answer: str | None = None
    # What parts a cell that holds a list. The row then matches any of its values.
    separator: str | None = None
    # How users state its value, ask for it, and ask whether it has a given value.
    said_as: Sequence[str] = ()
    asked_as: Sequence[str] = ()
    checked_as: Sequence[str] = ()

    @cached_property
    def values(self) -> tuple[str, ...]:
        return self.vocabulary.values if self.vocabulary else ()

    def facet(self, cell: str) -> Facet:
        parts = split_cell(cell, self.separator)
        found = map(self.vocabulary.find, parts) if self.vocabulary else ()
        return tuple(dict.fromkeys(filter(None, found)))


def split_cell(cell: str, separator: str | None) -> list[str]:
    parts = map(str.strip, cell.split(separator)) if separator else [cell]
    return [part for part in parts if not is_blank(part)]


@dataclass(frozen=True)
class Wording:
    """The words that belong to no one slot."""

    noun: str
    plural: str
    greeting: str | None = None
    recommendation: str | None = None
    # Users' phrases by purpose. A domain that has this, even empty, is a text domain.
    users: Mapping[str, Sequence[str]] | None = None


class Domain:
    def __init__(
        self,
        name: str,
        wording: Wording,
        slots: Sequence[Slot],
        rows: Iterable[Row],
        source: Path | None = None,
    ) -> None:
        self.name = name
        # The file that the rows came from.
        self.source = source
        self.wording = wording
        self.noun = wording.noun
        self.plural = wording.plural
        self.is_text = wording.users is not None
        self.slots = {slot.name: slot for slot in slots}
        self.name_slot = self.slots[NAME]
        self.search_slots = tuple(slot.name for slot in slots if slot.searchable)
        self.info_slots = tuple(slot.name for slot in slots if not slot.searchable)
        # Users open with inform(type="restaurant"), unless the catalogue has a `type` of its own.
        self.noun_slot = "type" if "type" not in map(fold, self.slots) else "_type"
        rows = [self._respelled(row) for row in rows]
        facets = {slot: _facets(self.slots[slot], rows) for slot in self.search_slots}
        self.catalogue = Catalogue(rows, facets)
        self.accept_above = {
            slot: 1 / (max(len(self.slots[slot].values), 2) - 0.1) for slot in self.search_slots
        }
        self._folded_slots = {fold(slot.name): slot for slot in slots}

    def summary(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "noun": self.noun,
            "text": self.is_text,
            "rows": len(self.catalogue.rows),
            "search_slots": {slot: len(self.slots[slot].values) for slot in self.search_slots},
            "info_slots": list(self.info_slots),
        }

    def contents(self) -> object:
        """All that a simulated dialogue in it depends on, wording aside, as JSON data."""
        slots = [(slot.name, slot.searchable, slot.values) for slot in self.slots.values()]
        return self.name, slots, self.catalogue.facets, self.catalogue.rows

    def find_slot(self, name: str) -> Slot | None:
        return self.slots.get(name) or self._folded_slots.get(fold(name))

    def unknown_slot(self, name: str) -> NextactError:
        return unknown_name("slot", name, self.slots, f"domain {self.name!r}")

    def read_value(self, slot: Slot, text: str, warnings: Warnings) -> str:
        """The catalogue's spelling of a stated value. One that it lacks stays, with a warning."""
        value = slot.vocabulary.find(text) if slot.vocabulary else None
        if value is not None:
            return value
        if len(text) > MAX_VALUE_LENGTH:
            raise NextactError(
                "value_too_long",
                f"A value of {slot.name!r} is longer than {MAX_VALUE_LENGTH} characters.",
            )
        value = fold(text)
        if not warnings.full:
            warnings.add(
                "unknown_value",
                f"No {self.noun} has {slot.name} {quoted(value)}.",
                domain=self.name,
                slot=slot.name,
                value=value,
                nearest=nearest(value, slot.values, _CLOSE_ENOUGH_TO_SUGGEST),
            )
        return value

    def _respelled(self, row: Row) -> Row:
        """One spelling for each value, so that everything downstream compares exactly."""
        respelled = dict(row)
        for slot in self.slots.values():
            cell = row[slot.name]
            if slot.vocabulary and not (is_blank(cell) or slot.separator or slot.vocabulary.ranges):
                respelled[slot.name] = slot.vocabulary.find(cell) or cell
        return respelled


def _facets(slot: Slot, rows: Sequence[Row]) -> list[Facet]:
    """Equal cells share one tuple."""
    facet = cache(slot.facet)
    return [facet(row[slot.name]) for row in rows]


def name_slot(names: Iterable[str]) -> Slot:
    return Slot(NAME, "name", Vocabulary(names))


class Domains(Mapping[str, Domain]):
    """The loaded domains, by name."""

    def __init__(self, domains: Iterable[Domain]) -> None:
        self._by_name = {domain.name: domain for domain in domains}
        self._by_folded_name = {fold(name): domain for name, domain in self._by_name.items()}

    def __getitem__(self, name: str) -> Domain:
        return self._by_name[name]

    def __contains__(self, name: object) -> bool:
        return name in self._by_name

    def __iter__(self) -> Iterator[str]:
        return iter(self._by_name)

    def __len__(self) -> int:
        return len(self._by_name)

    def find(self, name: str) -> Domain | None:
        return self._by_name.get(name) or self._by_folded_name.get(fold(name))

    def require(self, name: str) -> Domain:
        domain = self.find(name)
        if domain is None:
            raise unknown_name("domain", name, self)
        return domain
