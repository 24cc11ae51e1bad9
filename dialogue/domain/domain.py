"""A domain: its slots and its catalogue. Everything else about it derives from these."""

import hashlib
import re
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from nextact.dialogue.domain.capacity import counts, is_capacity
from nextact.dialogue.domain.catalogue import Catalogue
from nextact.dialogue.domain.house_rules import HouseRules
from nextact.dialogue.domain.rows import Row, Table
from nextact.dialogue.domain.slots import Slot as Slot
from nextact.dialogue.domain.slots import name_slot as name_slot
from nextact.dialogue.domain.slots import split_cell as split_cell
from nextact.dialogue.domain.spelling import Vocabulary, fold, is_blank, spelling_key
from nextact.dialogue.domain.topics import Lookup, Topic
from nextact.dialogue.domain.transactions import Detail, Transaction
from nextact.dialogue.domain.translations import Translation
from nextact.dialogue.domain.weekdays import Week, week_of
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.errors import NextactError, Warnings, quoted, unknown_name
from nextact.dialogue.locales import DEFAULT_LOCALE
from nextact.dialogue.locales.sentences import Sentence

MAX_VALUE_LENGTH = 200
_NAMES_SEARCHED = 5000
_TELLING_WORD = re.compile(r"\b(?!(?:the|and) )[^\W\d]{3}")


@dataclass(frozen=True)
class Wording:
    """The words that belong to no one slot."""

    noun: str
    plural: str
    greeting: str | None = None
    recommendation: str | None = None
    # Users' phrases by purpose. A domain that has this, even empty, is a text domain.
    users: Mapping[str, Sequence[str]] | None = None
    # The language of these words, if the file names it.
    locale: str | None = None
    gender: str | None = None
    # In place of the locale's own.
    sentences: Mapping[str, Sentence] = field(default_factory=dict)
    translations: Mapping[str, Translation] = field(default_factory=dict)
    # The country whose phone numbers and date order apply, if the file names one.
    region: str | None = None


@dataclass(frozen=True)
class FrontDesk:
    """What a domain has besides a fixed table and its transactions."""

    # Whether the rows come from the backend, by `search` calls.
    is_live: bool = False
    lookups: Mapping[str, Lookup] = field(default_factory=dict)
    topics: Mapping[str, Topic] = field(default_factory=dict)
    # The table that more topics came from.
    topics_source: Path | None = None
    # A table of rows like the backend's. Only the simulator reads it.
    sample: Path | None = None


class Domain:
    def __init__(
        self,
        name: str,
        wording: Wording,
        slots: Sequence[Slot],
        rows: Iterable[Row],
        source: Path | None = None,
        rules: HouseRules | None = None,
        details: Mapping[str, Detail] | None = None,
        transactions: Mapping[str, Transaction] | None = None,
        desk: FrontDesk | None = None,
    ) -> None:
        self.name = name
        self.desk = desk = desk or FrontDesk()
        self.is_live, self.lookups, self.topics = desk.is_live, desk.lookups, desk.topics
        # The file that the rows came from.
        self.source = source
        self.wording = wording
        self.noun = wording.noun
        self.plural = wording.plural
        self.locale = wording.locale or DEFAULT_LOCALE
        self.is_text = wording.users is not None
        self.slots = {slot.name: slot for slot in slots}
        self.name_slot = self.slots[NAME]
        self.search_slots = tuple(slot.name for slot in slots if slot.searchable)
        self.required_slots = tuple(slot.name for slot in slots if slot.required)
        self.info_slots = tuple(slot.name for slot in slots if not slot.searchable)
        # The facts, such as a rating, that take a bound though nobody is asked for one.
        ordered = (slot for slot in slots if slot.is_ordered and not self.is_live)
        self.bounded_facts = tuple(s.name for s in ordered if not self.searched_as(s).searchable)
        self.rules = rules or HouseRules()
        self.details = details or {}
        self.transactions = transactions or {}
        # The transactions whose earlier bookings can be found.
        self.findable = tuple(name for name, own in self.transactions.items() if own.find_by)
        checks = any(own.check is not None for own in self.transactions.values())
        # Whether it makes calls that change nothing, and whether it makes any at all.
        self.asks_questions = bool(self.findable or self.lookups or self.is_live or checks)
        self.has_calls = self.asks_questions or bool(self.transactions)
        facts = [fact for own in self.transactions.values() for fact in own.gives]
        # The details, and the facts that a backend gives. None is a column.
        self.booking_slots = {
            **{
                fact: Slot(fact, fact.replace("_", " ")) for fact in facts if fact not in self.slots
            },
            **{name: detail.as_slot(name) for name, detail in self.details.items()},
        }
        self.all_slots = self.slots | self.booking_slots
        # Those that a policy may ask for.
        self.askable = (*self.search_slots, *self.details)
        self.suggestible = tuple(slot for slot in self.askable if self.all_slots[slot].suggest)
        self.suggestible_wishes = tuple(slot for slot in self.suggestible if slot in self.slots)
        # Users open with inform(type="restaurant"), unless the domain has a `type` of its own.
        self.noun_slot = "type" if "type" not in map(fold, self.all_slots) else "_type"
        # A taxi has details, and nothing to search.
        self.has_catalogue = bool(self.search_slots)
        given = Table.of(rows).columns or dict.fromkeys(self.slots, ())
        table = Table({**given, **{s.name: _respelled(s, given[s.name]) for s in slots}})
        # Where each row of the catalogue stood in its table, counting from 0.
        self.source_rows = self.rules.rows_on_offer(table, self.slots)
        # How many rows fail `rules.only`. They are not in the catalogue, so no policy offers them.
        self.withheld = len(table) - len(self.source_rows)
        names = Counter(table.columns[NAME] if len(self.name_slot.values) < len(table) else ())
        # Withheld rows count too, as they may be back.
        self.repeated_names = frozenset(name for name, count in names.items() if count > 1)
        if self.withheld or self.rules.order:
            table = table.taking(self.source_rows)
        self.catalogue = Catalogue(table, slots, [slot.name for slot in self.moment_slots])
        self.accept_above = {
            slot: 1 / (max(len(self.slots[slot].values), 2) - 0.1) for slot in self.search_slots
        }
        # The items of users' acts that the tracker has found to need no respelling.
        self.plain_items: set[tuple[str, str | None, str]] = set()
        self._slot_names = Vocabulary(self.all_slots)
        self._transaction_names = Vocabulary([*self.transactions, *self.lookups])
        self._topic_names = Vocabulary(self.topics)

    @cached_property
    def moment_slots(self) -> list[Slot]:
        """The search slots that say when a row takes place: its date, and then its time of day."""
        searched = [self.slots[name] for name in self.search_slots]
        dates, times = ([slot for slot in searched if slot.type == t] for t in ("date", "time"))
        is_event = bool(dates) and (bool(times) or dates[0].required)
        return dates[:1] + times[:1] if is_event else []

    @cached_property
    def booked_dates(self) -> dict[str, list[str]]:
        """The dates to come of each transaction that has any. Those that it needs are first."""
        coming = {name for name, own in self.details.items() if own.type == "date" and not own.past}
        dates = {}
        for name, own in self.transactions.items():
            details = dict.fromkeys((*chain(*own.needs), *self.details_of(name)))
            dates[name] = [detail for detail in details if detail in coming]
        return {name: own for name, own in dates.items() if own}

    @cached_property
    def weeks(self) -> list[Week]:
        """Which days of the week each row can be booked for, if its table says."""
        slots = [slot for slot in self.slots.values() if slot.weekdays and self.booked_dates]
        return [week_of(slot, self.booked_dates) for slot in slots]

    @cached_property
    def week(self) -> Week | None:
        """Of those, the one that says most about which row a user wants."""
        return max(self.weeks, key=lambda week: week.finds_rows, default=None)

    @cached_property
    def capacities(self) -> list[Slot]:
        """The search slots that say how many people a row holds."""
        return list(filter(is_capacity, self.slots.values()))

    @cached_property
    def party_details(self) -> list[str]:
        """The details that add up to the size of a party: its people, and any children."""
        names = {n: f"{n} {self.all_slots[n].label}" for n in self.numbers_among(self.details)}
        children = [name for name, words in names.items() if counts("children", words)]
        people = [n for n, words in names.items() if counts("people", words) and n not in children]
        return people[:1] + children[:1]

    @cached_property
    def links(self) -> list[tuple[str, str]]:
        """Each slot or detail that refers to another domain, with the "domain.slot" there."""
        links = [(name, link) for name, slot in self.slots.items() for link in slot.suggest]
        return links + [(name, link) for name, own in self.details.items() for link in own.links]

    def summary(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "noun": self.noun,
            "text": self.is_text,
            "rows": len(self.catalogue.rows),
            "search_slots": {slot: len(self.slots[slot].values) for slot in self.search_slots},
            "info_slots": list(self.info_slots),
            "details": {name: detail.type for name, detail in self.details.items()},
            "transactions": list(self.transactions),
            "gives": {name: list(own.gives) for name, own in self.transactions.items()},
            "lookups": {name: own.answer for name, own in self.lookups.items()},
            "live_slots": {
                name: {"type": slot.scale, "values": list(slot.values)}
                for name, slot in self.slots.items()
                if self.is_live and name != NAME
            },
        }

    def contents(self) -> object:
        """All that a simulated dialogue in it depends on, wording aside, as JSON data."""
        slots = [(slot.name, slot.searchable, slot.values) for slot in self.slots.values()]
        facets = {slot: list(own) for slot, own in self.catalogue.facets.items()}
        contents = self.name, slots, facets, list(self.catalogue.rows)
        terms = [
            (slot.name, slot.type, slot.means, slot.required)
            for slot in self.slots.values()
            if slot.type != "choice" or slot.means != "=" or slot.required
        ]
        return (*contents, terms, repr((self.rules, self.details, self.transactions)))

    def find_slot(self, name: str) -> Slot | None:
        """Among the catalogue's."""
        slot = self.slots.get(name) or self.find_any_slot(name)
        return slot if slot and slot.name in self.slots else None

    def searched_as(self, slot: Slot) -> Slot:
        """The slot that takes wishes for this one. A bound on a price is one on its price range."""
        if slot.searchable:
            return slot
        return next((each for each in self.slots.values() if each.numbers == slot.name), slot)

    def takes_conditions(self, slot: Slot) -> bool:
        return slot.searchable or slot.name in self.bounded_facts

    def find_any_slot(self, name: str) -> Slot | None:
        if name == self.noun_slot:
            # `_type` is no misspelling of the catalogue's own `type`.
            return None
        return self.all_slots.get(name) or self.all_slots.get(self._slot_names.find(name) or "")

    def is_called(self, text: str) -> bool:
        """Whether this is its noun, its plural or its name."""
        return text == self.noun or fold(text) in map(fold, (self.noun, self.plural, self.name))

    def is_introduced_by(self, name: str, value: str) -> bool:
        """Whether the item only says what the user is looking for, as `type="attraction"` does.

        Where `type` is a slot too, that is so unless a row has such a type.
        """
        if name != self.noun_slot and fold(name) != "type":
            return False
        own = self.find_slot(name)
        return self.is_called(value) and not (own and own.facet(value))

    def find_transaction(self, name: str) -> str | None:
        """A transaction or a lookup, since `begin` names either."""
        found = self._transaction_names.find(name)
        return found if found in self.transactions or found in self.lookups else None

    def find_topic(self, name: str) -> str | None:
        found = self._topic_names.find(name)
        return found if found in self.topics else None

    def details_of(self, transaction: str) -> list[str]:
        """Those that it needs, and those that nothing names, which are optional in all."""
        return self._details_of[transaction]

    @cached_property
    def _details_of(self) -> dict[str, list[str]]:
        named = self.key_details | {n for own in self.transactions.values() for n in own.needed}
        return {
            transaction: [name for name in self.details if name in own.needed or name not in named]
            for transaction, own in self.transactions.items()
        }

    @cached_property
    def key_details(self) -> set[str]:
        """Those by which a booking is found, or a lookup is made."""
        named = {name for own in self.transactions.values() for name in own.keys}
        return named | {n for own in self.lookups.values() for need in own.needs for n in need}

    def numbers_among(self, details: Iterable[str]) -> tuple[str, ...]:
        """The details that a backend gets as numbers."""
        return tuple(name for name in details if self.details[name].type in ("integer", "number"))

    def is_private(self, name: str) -> bool:
        return name in self.details and self.details[name].private

    def unknown_slot(self, name: str) -> NextactError:
        return unknown_name("slot", name, self.all_slots, f"domain {self.name!r}")

    def names_containing(self, text: str) -> list[str]:
        """The names that have these words in a row: "the Larder" is a part of Badger Larder."""
        if not self._names_in_words:
            return []
        part = _words_of(text[:MAX_VALUE_LENGTH]).removeprefix(" the")
        # One scan of all the names rules out nearly every text.
        if part not in self._words_of_all_names:
            return []
        if not _TELLING_WORD.search(part) or part.strip() in (fold(self.noun), fold(self.plural)):
            return []
        return [name for words, name in self._names_in_words if part in words]

    @cached_property
    def _words_of_all_names(self) -> str:
        return "".join(words for words, _ in self._names_in_words)

    @cached_property
    def _names_in_words(self) -> list[tuple[str, str]]:
        """None if the backend may have other names, or if there are too many to go through."""
        names = self.name_slot.values
        is_searched = not self.is_live and len(names) <= _NAMES_SEARCHED
        return [(_words_of(name), name) for name in names] if is_searched else []

    def read_value(self, slot: Slot, text: str, warnings: Warnings) -> str:
        """The catalogue's spelling of a stated value. One that it lacks stays, with a warning.

        A typed slot takes any quantity, whether or not a row has it.
        """
        value = slot.vocabulary.find(text) if slot.vocabulary else None
        if value is None and not slot.ranges:
            value = slot.canonical(text)
        if value is not None:
            return value
        if slot is self.name_slot and (names := self.names_containing(text)):
            # Of several, the user is asked which.
            return names[0] if len(names) == 1 else fold(text)
        if len(text) > MAX_VALUE_LENGTH:
            raise NextactError(
                "value_too_long",
                f"A value of {slot.name!r} is longer than {MAX_VALUE_LENGTH} characters.",
            )
        if self.is_live and not slot.is_ordered and (slot.name == NAME or not slot.values):
            # The backend may have it, though no row that is held does.
            return " ".join(text.split())
        value = fold(text)
        if not warnings.full:
            warnings.add(
                "unknown_value",
                f"No {self.noun} has {slot.name} {quoted(value)}.",
                domain=self.name,
                slot=slot.name,
                value=value,
                nearest=slot.vocabulary.nearest(value) if slot.vocabulary else None,
            )
        return value


@lru_cache(maxsize=64)
def _words_of(text: str) -> str:
    """Its words in their plainest spelling, with a space on either side of each."""
    return f" {' '.join(map(spelling_key, text.replace('-', ' ').split()))} "


def _respelled(slot: Slot, cells: Sequence[str]) -> Sequence[str]:
    """One spelling for each value, so that everything downstream compares exactly."""
    if slot.vocabulary is None or slot.separator or slot.is_ordered:
        return cells
    find = slot.vocabulary.find
    others = set(cells).difference(slot.values)
    spelling = {cell: find(cell) or cell for cell in others if not is_blank(cell)}
    return [spelling.get(cell, cell) for cell in cells] if spelling else cells


class Domains(dict[str, Domain]):
    """The loaded domains, by name. It is never changed once it is built."""

    def __init__(self, domains: Iterable[Domain]) -> None:
        super().__init__({domain.name: domain for domain in domains})
        self.names = frozenset(self)
        self._names = Vocabulary(self)
        # Those whose rows depend on the session, or on the time of day.
        self.varying = [each for each in self.values() if each.is_live or each.moment_slots]
        self._loaded: Domains | None = None

    @cached_property
    def version(self) -> str:
        """It changes with what a stored dialogue may refer to: domains, slots and rows."""
        digest = hashlib.sha256()
        for domain in self.values():
            digest.update(to_json([domain.summary(), [s.scale for s in domain.slots.values()]]))
            digest.update(to_json([domain.details, domain.transactions, domain.lookups]))
            digest.update(to_json([domain.is_live, list(domain.topics)]))
            # Rows of one name are known only by their other cells.
            columns = domain.catalogue.rows.columns
            for column in columns if domain.repeated_names else [NAME]:
                digest.update(to_json(columns[column]))
        return digest.hexdigest()[:8]

    @property
    def loaded(self) -> "Domains":
        """As they were loaded, before any `replacing`."""
        return self._loaded or self

    def replacing(self, domains: Iterable[Domain]) -> "Domains":
        """The same names, with these domains in the place of their namesakes."""
        other = copy(self)
        other._loaded = self.loaded
        other.update({domain.name: domain for domain in domains})
        return other

    def find(self, name: str) -> Domain | None:
        return self.get(name) or self.get(self._names.find(name) or "")

    def require(self, name: str) -> Domain:
        domain = self.find(name)
        if domain is None:
            raise unknown_name("domain", name, self)
        return domain


def usual_among(domains: Sequence[Domain], named: Container[str] = ()) -> Sequence[Domain]:
    """Text domains belong to the neural tracker, unless they are asked for."""
    return [each for each in domains if not each.is_text or each.name in named] or domains
