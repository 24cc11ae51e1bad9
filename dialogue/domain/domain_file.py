"""The project's own domain format: `NAME.domain.toml` and the catalogue that it points to."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from nextact.dialogue.domain.catalogue import Row
from nextact.dialogue.domain.domain import Domain, Slot, Wording, name_slot, split_cell
from nextact.dialogue.domain.spelling import Vocabulary, fold, is_blank
from nextact.dialogue.domain.tables import read_table
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.errors import NextactError, unknown_name
from nextact.dialogue.files import read_toml, validating

SUFFIX = ".domain.toml"
FORMAT = 1

# Slot names stand unquoted in act strings.
_SlotName = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$")]


def _has_a_value(template: str) -> str:
    if "{value}" not in template:
        raise ValueError("it must contain {value}")
    return template


_Template = Annotated[str, AfterValidator(_has_a_value)]
_Purpose = Literal[
    "want", "hello", "yes", "no", "dontcare", "more", "satisfied", "bye", "new_search", "sorry"
]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)


class _AnySlot(_Section):
    column: str | None = None
    label: str | None = None


class _InfoSlot(_AnySlot):
    answer: _Template | None = None
    asked_as: list[str] = []
    checked_as: list[_Template] = []


class _SearchSlot(_AnySlot):
    said_as: list[_Template] = []
    separator: Annotated[str, Field(min_length=1)] | None = None
    ranges: dict[str, float] = {}
    values: list[str] = []
    synonyms: dict[str, list[str]] = {}
    question: str | None = None
    phrase: _Template | None = None
    phrases: dict[str, str] = {}


class _DomainFile(_Section):
    format: int
    catalogue: str
    noun: str = "item"
    plural: str | None = None
    greeting: str | None = None
    recommendation: str | None = None
    users: dict[_Purpose, Annotated[list[str], Field(min_length=1)]] | None = None
    name_column: str = NAME
    search: dict[_SlotName, _SearchSlot] = Field(min_length=1)
    info: dict[_SlotName, _InfoSlot] = {}


def load_domain_file(path: Path) -> Domain:
    content = read_toml(path)
    if content.get("format") != FORMAT:
        raise _bad_domain(path, f"this release reads domain files with `format = {FORMAT}`")
    with validating(path):
        spec = _DomainFile.model_validate(content)
    slot_names = [fold(slot) for slot in (NAME, *spec.search, *spec.info)]
    for slot in slot_names:
        if slot_names.count(slot) > 1:
            raise _bad_domain(path, f"the slot {slot!r} is defined twice (`name` is built in)")
    rows = _read_rows(path.parent / spec.catalogue, spec)
    slots = [
        *(_search_slot(path, slot, section, rows) for slot, section in spec.search.items()),
        name_slot(row[NAME] for row in rows),
        *(_info_slot(slot, section) for slot, section in spec.info.items()),
    ]
    users = None if spec.users is None else {str(key): own for key, own in spec.users.items()}
    plural = spec.plural or f"{spec.noun}s"
    wording = Wording(spec.noun, plural, spec.greeting, spec.recommendation, users)
    return Domain(path.name[: -len(SUFFIX)], wording, slots, rows, path.parent / spec.catalogue)


def _read_rows(path: Path, spec: _DomainFile) -> list[Row]:
    """Rows keyed by slot. Columns that are no slot stay, for the reply's `entity`."""
    sections = {**spec.search, **spec.info}
    columns = {NAME: spec.name_column} | {s: part.column or s for s, part in sections.items()}
    spelling = {fold(column): column for column in columns.values()}
    columns = {slot: spelling[fold(column)] for slot, column in columns.items()}
    rows = []
    for number, cells in enumerate(read_table(path, spelling.values()), start=1):
        if is_blank(cells[columns[NAME]]):
            raise _bad_domain(path, f"row {number} under the header has no {spec.name_column!r}")
        others = {key: cell for key, cell in cells.items() if fold(key) not in spelling}
        rows.append(others | {slot: cells[column] for slot, column in columns.items()})
    return rows


def _search_slot(path: Path, name: str, section: _SearchSlot, rows: Sequence[Row]) -> Slot:
    bounds = list(section.ranges.values())
    if not all(lower < upper for lower, upper in pairwise(bounds)):
        raise _bad_domain(path, f"the bounds of search.{name}.ranges must rise")
    cells = dict.fromkeys(row[name] for row in rows)
    found = section.ranges or [v for cell in cells for v in split_cell(cell, section.separator)]
    values = [value for value in (*section.values, *found) if not is_blank(value)]
    if not values:
        raise _bad_domain(path, f"the search slot {name!r} has no values in the catalogue")
    known = {fold(value) for value in values}
    for value in (*section.synonyms, *section.phrases):
        if fold(value) not in known:
            raise unknown_name("value", value, values, f"{path}, search.{name}")
    vocabulary = Vocabulary(values, section.synonyms, section.ranges)
    return Slot(
        name,
        _label(name, section),
        vocabulary,
        searchable=True,
        question=section.question,
        phrase=section.phrase,
        separator=section.separator,
        said_as=section.said_as,
        phrases={vocabulary.find(value) or value: text for value, text in section.phrases.items()},
    )


def _info_slot(name: str, section: _InfoSlot) -> Slot:
    return Slot(
        name,
        _label(name, section),
        answer=section.answer,
        asked_as=section.asked_as,
        checked_as=section.checked_as,
    )


def _label(slot: str, section: _AnySlot) -> str:
    return section.label or slot.replace("_", " ")


def _bad_domain(path: Path, cause: str) -> NextactError:
    return NextactError("invalid_domain", f"{path}: {cause}.")
