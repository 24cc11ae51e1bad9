"""A slot: one column of a catalogue, as users speak of it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from nextact.dialogue.domain import quantities
from nextact.dialogue.domain.quantities import SlotType
from nextact.dialogue.domain.spelling import Vocabulary, fold, is_blank
from nextact.dialogue.domain.wishes import NAME

# The values that find a row under one search slot: none for a blank, several for a list.
Facet = tuple[str, ...]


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
    type: SlotType = "choice"
    # What a bare value asks for: = < <= > or >=
    means: str = "="
    unit: str | None = None
    # Where its cells name ranges, such as "cheap": the information slot with each row's number.
    numbers: str | None = None
    # Nothing is offered without a value, and `dontcare` will not do.
    required: bool = False
    # Slots of other domains, as "domain.slot", whose values may be proposed for this one.
    suggest: tuple[str, ...] = ()
    # Of its label, in a language that has genders.
    gender: str | None = None
    # Whether its question names the choices when they are few. By default, unless it is its own.
    say_choices: bool | None = None
    # Whether a cell lists the days on which its row is "open", or those on which it is "closed".
    weekdays: str | None = None

    @cached_property
    def values(self) -> tuple[str, ...]:
        return self.vocabulary.values if self.vocabulary else ()

    @cached_property
    def ranges(self) -> Mapping[str, float]:
        return self.vocabulary.ranges if self.vocabulary else {}

    @cached_property
    def is_ordered(self) -> bool:
        """Whether it takes bounds and preferences."""
        return self.scale != "choice"

    @cached_property
    def scale(self) -> SlotType:
        """What its cells hold: its type, or numbers if it has ranges."""
        return "number" if self.ranges else self.type

    def canonical(self, text: str) -> str | None:
        """A number, time or date in the slot's one spelling. None if the text is none."""
        return quantities.canonical(self.scale, text, self.unit)

    def measure(self, text: str) -> float | None:
        """A number that orders quantities: the number itself, or a count of minutes or days."""
        value = self.canonical(text)
        return None if value is None else quantities.measure(self.scale, value)

    def facet(self, cell: str) -> Facet:
        if self.vocabulary is None or (self.is_ordered and not self.ranges):
            return self.quantities_in(cell)
        found = map(self.vocabulary.find, split_cell(cell, self.separator))
        return tuple(dict.fromkeys(filter(None, found)))

    def quantities_in(self, cell: str) -> Facet:
        """A cell's canonical quantities. They are its facet, unless the slot has ranges."""
        synonyms = self.vocabulary.synonyms if self.vocabulary and not self.ranges else {}
        parts = split_cell(cell, self.separator) if self.is_ordered else ()
        found = [self.canonical(part) or synonyms.get(fold(part)) for part in parts]
        return tuple(dict.fromkeys(filter(None, found)))


def split_cell(cell: str, separator: str | None) -> list[str]:
    if not separator:
        return [] if is_blank(cell) else [cell]
    return [part for part in map(str.strip, cell.split(separator)) if not is_blank(part)]


def name_slot(names: Iterable[str]) -> Slot:
    return Slot(NAME, "name", Vocabulary(names))
