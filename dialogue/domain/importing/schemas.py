"""A service of the Schema-Guided Dialogue format, as roles for its table and as transactions."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter

from nextact.dialogue.domain.importing.columns import Column
from nextact.dialogue.domain.importing.raw import slug, some
from nextact.dialogue.domain.importing.words import header_words, is_a, mentions, spoken_words
from nextact.dialogue.domain.wishes import DONTCARE
from nextact.dialogue.errors import NextactError, unknown_name
from nextact.dialogue.files import read_text, validating

# Each section of a domain file by its dotted name, with its keys.
Sections = dict[str, dict[str, Any]]


class _Slot(BaseModel):
    name: str
    possible_values: list[str] = []
    is_categorical: bool = False

    @property
    def counts(self) -> list[int]:
        """Its values, if they are 1, 2, 3 and so on."""
        values = self.possible_values if self.is_categorical else []
        return list(map(int, values)) if all(map(str.isdecimal, values)) else []


class _Intent(BaseModel):
    name: str
    is_transactional: bool = False
    required_slots: list[str] = []
    optional_slots: dict[str, str] | list[str] = {}
    result_slots: list[str] = []

    @property
    def slots(self) -> list[str]:
        return [*self.required_slots, *self.optional_slots]


class Service(BaseModel):
    service_name: str
    slots: list[_Slot]
    intents: list[_Intent]

    @property
    def searches(self) -> list[_Intent]:
        return [intent for intent in self.intents if not intent.is_transactional]

    @property
    def transactions(self) -> list[_Intent]:
        return [intent for intent in self.intents if intent.is_transactional]

    def is_detail(self, name: str) -> bool:
        """Given by the user for a transaction, even if a table of results echoes it."""
        if not any(name in intent.slots for intent in self.transactions):
            return False
        in_results = any(name in (*each.slots, *each.result_slots) for each in self.searches)
        is_count = any(slot.name == name and slot.counts[:1] == [1] for slot in self.slots)
        return is_count or not in_results

    def search_columns(self, columns: Sequence[Column], notes: list[str]) -> dict[Column, str]:
        by_slot = {column.slot: column for column in columns}
        found, missing = {}, []
        for intent in self.searches:
            for name in (each for each in intent.slots if not self.is_detail(each)):
                if slug(name) in by_slot and by_slot[slug(name)].filled:
                    found[by_slot[slug(name)]] = f"{intent.name} searches by it"
                else:
                    missing.append(name)
        if missing:
            notes.append(f"{self.service_name} searches by {some(missing)}, which the table lacks.")
        return found

    def requires(self, slot: str) -> bool:
        required = (map(slug, intent.required_slots) for intent in self.searches)
        return bool(self.searches) and all(slot in own for own in required)

    def values_of(self, slot: str) -> list[str]:
        own = (each for each in self.slots if slug(each.name) == slot and each.is_categorical)
        return [value for each in own for value in each.possible_values]

    def sections(self, taken: set[str]) -> Sections:
        """Its details and transactions. `taken` has the slots that a row itself gives."""
        slots = {slot.name: slot for slot in self.slots}
        details: Sections = {}
        transactions: Sections = {}
        for intent in self.transactions:
            needs = [name for name in intent.slots if slug(name) not in taken and name in slots]
            defaults = intent.optional_slots if isinstance(intent.optional_slots, dict) else {}
            needs = [name for name in needs if defaults.get(name) != DONTCARE]
            for name in needs:
                details[f"detail.{slug(name)}"] = dict(_detail(slots[name], defaults.get(name)))
            gives = [each for each in map(slug, intent.result_slots) if each not in taken]
            transactions[f"transaction.{'_'.join(spoken_words(intent.name))}"] = {
                "needs": list(map(slug, needs)),
                "gives": [each for each in gives if each not in map(slug, intent.slots)],
            }
        return details | transactions


def _detail(slot: _Slot, default: str | None) -> Iterator[tuple[str, Any]]:
    last = header_words(slot.name)[-1]
    if slot.counts:
        yield from {"type": "integer", "min": min(slot.counts), "max": max(slot.counts)}.items()
    elif slot.is_categorical and slot.possible_values:
        yield from {"type": "choice", "values": slot.possible_values}.items()
    elif last in ("date", "time"):
        yield "type", last
        # A schema's default date is the day on which its corpus was made.
        default = None if last == "date" else default
    else:
        is_count = mentions("count", slot.name) or is_a("duration", last)
        yield "type", "integer" if is_count else "number" if mentions("amount", last) else "text"
    if default:
        yield "default", default


def read_service(path: Path, name: str | None, slots: set[str], notes: list[str]) -> Service:
    """With no name, the one whose slots the table's columns fit best."""
    with validating(path):
        content = TypeAdapter[list[Service] | Service](list[Service] | Service).validate_json(
            read_text(path)
        )
    services = {s.service_name: s for s in (content if isinstance(content, list) else [content])}
    fits = {key: len(slots & {slug(s.name) for s in own.slots}) for key, own in services.items()}
    if name:
        best = [key for key in services if key.lower() == name.lower()]
        if not best:
            raise unknown_name("service", name, services, str(path))
    else:
        best = [key for key in services if fits[key] == max(fits.values())]
    if len(best) != 1:
        raise NextactError("invalid_domain", f"{path}: choose a --service among {some(best, 20)}.")
    if not fits[best[0]]:
        detail = f"{path}: no column of the table is a slot of {best[0]}."
        raise NextactError("invalid_domain", detail)
    if not name and len(services) > 1:
        notes.append(f"The service {best[0]} fits the columns best. For another, give --service.")
    return services[best[0]]
