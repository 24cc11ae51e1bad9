"""The project's own domain format: `NAME.domain.toml` and the catalogue that it points to."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, PlainValidator

from nextact.dialogue.domain.digits import AMBIGUOUS, marks_shown, unambiguous
from nextact.dialogue.domain.domain import Domain, FrontDesk, Wording
from nextact.dialogue.domain.house_rules import HouseRules, Requirement
from nextact.dialogue.domain.parsers.contacts import is_region
from nextact.dialogue.domain.quantities import SlotType, canonical, measure
from nextact.dialogue.domain.rows import Table
from nextact.dialogue.domain.slots import Slot, name_slot, split_cell
from nextact.dialogue.domain.spelling import Vocabulary, fold, is_blank
from nextact.dialogue.domain.tables import read_table
from nextact.dialogue.domain.topics import Lookup, Topic, read_topics
from nextact.dialogue.domain.transactions import (
    PLACEHOLDER,
    Detail,
    Link,
    Section,
    SlotName,
    Transaction,
)
from nextact.dialogue.domain.translations import (
    Sentences,
    Translation,
    gender_faults,
    sentence_faults,
)
from nextact.dialogue.domain.wishes import NAME, Order
from nextact.dialogue.errors import NextactError, unknown_name
from nextact.dialogue.files import read_toml, validating
from nextact.dialogue.locales import DEFAULT_LOCALE, find_locale

SUFFIX = ".domain.toml"
_EXAMPLES = {"number": "12.50", "time": "18:30", "date": "2026-03-01"}
FORMAT = 2
_BIRTH = re.compile(r"birth|geburt|(?<![a-z])(?:dob|born)(?![a-z])", re.IGNORECASE)


def _a_region(code: str) -> str:
    if not is_region(code.upper()):
        raise ValueError('it must be the two letters of a country, such as "GB" or "US"')
    return code.upper()


def _has_a_value(template: str) -> str:
    if "{value}" not in template:
        raise ValueError("it must contain {value}")
    return template


_Template = Annotated[str, AfterValidator(_has_a_value)]
_Purpose = Literal[
    "want", "hello", "yes", "no", "dontcare", "more", "satisfied", "bye", "new_search", "sorry"
]


class _AnySlot(Section):
    column: str | None = None
    """Its column, if that has another name."""
    label: str | None = None
    """What it is called in speech, as in "the phone number of X is". By default it is its name."""
    gender: str | None = None
    """The gender of its label, in a language that has genders."""
    type: SlotType = "choice"
    """A slot of numbers, times or dates takes bounds and preferences."""
    unit: str | None = None
    """What its numbers count, such as `£` or `kg`."""
    weekdays: Literal["open", "closed"] | None = None
    """Its cells list the days of the week on which a row can be booked, or those on which it
    cannot."""


class _InfoSlot(_AnySlot):
    answer: _Template | None = None
    """The sentence that gives it, with `{value}` and perhaps `{name}`."""
    asked_as: list[str] = []
    """In a text domain, how users ask for it."""
    checked_as: list[_Template] = []
    """In a text domain, how users ask whether it is `{value}`."""


class _SearchSlot(_AnySlot):
    said_as: list[_Template] = []
    """In a text domain, how users state a `{value}`."""
    separator: Annotated[str, Field(min_length=1)] | None = None
    """What parts a cell that holds a list. The row matches any of its values."""
    ranges: dict[str, float] = {}
    """Rising upper bounds by name, as in `{ low = 10, high = inf }`. The slot's values are then
    those names, while bounds and answers use the row's own number."""
    numbers: str | None = None
    """If the cells hold the names of `ranges`, the information slot that has each row's number. A
    bound on either is one wish."""
    values: list[str] = []
    """Values that users may want, though no row has them."""
    synonyms: dict[str, list[str]] = {}
    """Other words for each value."""
    question: str | None = None
    """How to ask for it."""
    say_choices: bool | None = None
    """Whether the question names the choices when two to four are left. By default it does, unless
    there is a `question`."""
    phrase: _Template | None = None
    """Words that can follow "has" or "would like", with `{value}` in them."""
    phrases: dict[str, str] = {}
    """Such words for single values."""
    means: Literal["=", "<", "<=", ">", ">="] = "="
    """What a bare quantity asks for. With `<=`, "20 pounds" means at most 20. With `>=`, a slot
    that counts people is a row's capacity, and no larger party is booked into it."""
    required: bool = False
    """If true, nothing is offered without a value, and "I don't mind" will not do."""
    suggest: tuple[Link, ...] = ()
    """Other domains' slots or details, as `"hotels.area"`, whose values may be proposed for it."""


class _Rules(Section):
    only: tuple[
        Annotated[Requirement, PlainValidator(lambda v: Requirement.parse(str(v).strip()))], ...
    ] = ()
    """Conditions on any columns that a row must meet to be offered or counted, as in `["stock>0",
    "published=true", "status!=draft"]`. An empty cell meets only `!=` a value and `=""`."""
    order: Annotated[str, Field(pattern=r"^-?[^-]")] | None = None
    """The column that says which rows come first, unless the user prefers otherwise. `"-rating"`
    puts the highest first. Empty cells come last."""
    confirm: tuple[str, ...] = ()
    """The slots and details that are always confirmed, however sure they are."""
    max_options: Annotated[int, Field(ge=1, strict=True)] | None = None
    """How many rows a list gives. By default it is three."""
    handoff_after: Annotated[int, Field(ge=1, strict=True)] | None = None
    """How many turns in a row may pass without progress before a hand-off."""


class _DomainFile(Section):
    catalogue: str | None = None
    """The table, relative to this file. A domain that only books has none."""
    source: Literal["backend"] | None = None
    """In place of a catalogue, the rows come from `search` calls."""
    sample: str | None = None
    """With `source`, a table of rows like the backend's, for simulated callers. It is never
    offered. By default, rows are made up from the slots."""
    noun: str = "item"
    """What a row is called."""
    plural: str | None = None
    """By default it is the noun with an s."""
    gender: str | None = None
    """The noun's gender in German: `m`, `f`, `n`, or `p` for a plural. By default it is guessed."""
    locale: str | None = None
    """The language of this file and of its dialogues: `en` or `de`."""
    region: Annotated[str, AfterValidator(_a_region)] | None = None
    """The country whose phone numbers and date order apply, such as `GB`. By default the locale
    says."""
    wording: Sentences = {}
    """Sentences that replace the locale's. They apply in the file's own language, or in all if it
    has no `locale` and no translation."""
    locales: dict[str, Translation] = {}
    """The domain's words in other languages."""
    greeting: str | None = None
    """The opening words, when this is the only domain on offer."""
    recommendation: str | None = None
    """In a text domain, the sentence that recommends `{name}`."""
    users: dict[_Purpose, Annotated[list[str], Field(min_length=1)]] | None = None
    """This table makes it a text domain. It lists how users say `want`, `hello`, `yes`, `no`,
    `dontcare`, `more`, `satisfied`, `bye`, `new_search` and `sorry`."""
    name_column: str = NAME
    """The column with the rows' names. They may repeat, but may not be empty."""
    search: dict[SlotName, _SearchSlot] = {}
    """The slots that users search by, and may ask about. A slot's name has letters, digits and
    `_.-`."""
    info: dict[SlotName, _InfoSlot] = {}
    """The slots that users are never asked for. They may ask about them, and give a bound for one
    that has a `type`."""
    detail: dict[SlotName, Detail] = {}
    """What users give for a transaction or a lookup."""
    transaction: dict[SlotName, Transaction] = {}
    """What users can get done."""
    lookup: dict[SlotName, Lookup] = {}
    """Questions that the backend answers."""
    topic: dict[SlotName, Topic] = {}
    """Questions that have a fixed answer."""
    topics: str | None = None
    """A table of up to 1,000 more topics, relative to this file. Its columns are `question` and
    `answer`, and optionally `topic` and `handoff`. Rows with the same topic or the same answer are
    examples of one topic, and so are questions parted by `|`."""
    rules: _Rules = _Rules()
    """House rules, which bind every policy."""

    @property
    def columns(self) -> dict[str, str]:
        """Each slot's column."""
        sections = {**self.search, **self.info}
        return {NAME: self.name_column} | {s: part.column or s for s, part in sections.items()}


def load_domain_file(path: Path) -> Domain:
    content = read_toml(path)
    # Format 2 only added keys, so a file of format 1 needs no conversion.
    if content.pop("format", None) not in (1, FORMAT):
        raise _bad_domain(path, f"this release reads domain files with `format = 1` or {FORMAT}")
    with validating(path):
        spec = _DomainFile.model_validate(content)
    for fault in _faults(spec):
        raise _bad_domain(path, fault)
    source = None if spec.catalogue is None else path.parent / spec.catalogue
    table = _read_rows(source, spec) if source else _no_rows(spec)
    cells = table.columns if source else {}
    slots = [
        *(_search_slot(path, s, section, cells.get(s)) for s, section in spec.search.items()),
        name_slot(table.columns[NAME]),
        *(_info_slot(slot, section) for slot, section in spec.info.items()),
    ]
    wording = _wording(path, spec)
    name, rules = path.name[: -len(SUFFIX)], _house_rules(path, spec, table)
    faq = None if spec.topics is None else path.parent / spec.topics
    sample = None if spec.sample is None else path.parent / spec.sample
    desk = FrontDesk(spec.source == "backend", spec.lookup, _topics(path, spec, faq), faq, sample)
    try:
        domain = Domain(
            name, wording, slots, table, source, rules, _details(spec), spec.transaction, desk
        )
    except ValueError as error:
        raise _bad_domain(path, str(error)) from error
    for place, fault in _wording_faults(domain):
        raise _bad_domain(path, f"{place}: {fault}")
    return domain


def _no_rows(spec: _DomainFile) -> Table:
    """A backend's rows may have any column that a house rule names."""
    rules, known = spec.rules, {*map(fold, (*spec.columns, *spec.columns.values()))}
    ruled = [rule.column for rule in rules.only] + [(rules.order or NAME).removeprefix("-")]
    others = [column for column in ruled if spec.source and fold(column) not in known]
    return Table({column: [] for column in (*spec.columns, *others)})


def _topics(path: Path, spec: _DomainFile, faq: Path | None) -> dict[str, Topic]:
    listed = read_topics(faq) if faq else {}
    for name in listed.keys() & spec.topic.keys():
        raise _bad_domain(path, f"the topic {name!r} is defined here and in {spec.topics}")
    return spec.topic | listed


def _details(spec: _DomainFile) -> dict[str, Detail]:
    """With the defaults that depend on a date's use. A date of birth is past, and private."""
    transactions = spec.transaction.values()
    keys = {name for own in transactions for name in own.keys}
    keys |= {name for own in spec.lookup.values() for need in own.needs for name in need}
    local = {"locale": find_locale(spec.locale or DEFAULT_LOCALE), "region": spec.region}
    details = {name: detail.model_copy(update=local) for name, detail in spec.detail.items()}
    for name, detail in details.items():
        if detail.type == "date" and "past" not in detail.model_fields_set:
            is_only_a_key = name in keys and not any(name in own.needed for own in transactions)
            is_birth = bool(_BIRTH.search(f"{name} {detail.label}"))
            private = detail.private if "private" in detail.model_fields_set else is_birth
            update = {"past": is_only_a_key or is_birth, "private": private}
            details[name] = detail.model_copy(update=update)
    return details


def _wording(path: Path, spec: _DomainFile) -> Wording:
    try:
        locale = None if spec.locale is None else find_locale(spec.locale)
        translations = {find_locale(name): own for name, own in spec.locales.items()}
    except NextactError as error:
        raise NextactError(error.code, f"{path}: {error.detail}", **error.fields) from error
    users = None if spec.users is None else {str(key): own for key, own in spec.users.items()}
    return Wording(
        spec.noun, spec.plural or f"{spec.noun}s", spec.greeting, spec.recommendation, users,
        locale, spec.gender, spec.wording, translations, spec.region,
    )  # fmt: skip


def _wording_faults(domain: Domain) -> Iterator[tuple[str, str]]:
    wording, slots = domain.wording, domain.all_slots
    yield from sentence_faults(wording.sentences, domain.locale)
    genders = {f"the gender of {name}": slot.gender for name, slot in slots.items()}
    yield from gender_faults({"gender": wording.gender, **genders}, domain.locale)
    for locale, translation in wording.translations.items():
        for place, fault in translation.faults(locale, slots, domain.transactions):
            yield f"locales.{locale}.{place}", fault
        for name in translation.answers.keys() - {*domain.topics, *domain.lookups}:
            yield f"locales.{locale}.answers", f"there is no topic or lookup {name!r}"
    for name, transaction in domain.transactions.items():
        known = [*domain.slots, *domain.details_of(name)]
        translated = (own.transactions.get(name) for own in wording.translations.values())
        for label in filter(None, (transaction.label, *translated)):
            unknown = [each for each in PLACEHOLDER.findall(label) if each not in known]
            if unknown or {"{", "}"} & {*PLACEHOLDER.sub("", label)}:
                cause = f"{{{unknown[0]}}} is no slot or detail" if unknown else "a brace is stray"
                yield f"the label of transaction.{name}", f"{cause}. It has {', '.join(known)}"


def _faults(spec: _DomainFile) -> Iterator[str]:
    """What is wrong between the parts of a file, each of which is valid alone."""
    names = [fold(name) for name in (NAME, *spec.search, *spec.info, *spec.detail)]
    for name in names:
        if names.count(name) > 1:
            yield f"the slot {name!r} is defined twice (`name` is built in)"
    has_rows = spec.catalogue is not None or spec.source is not None
    has_a_use = spec.transaction or spec.lookup or spec.topic or spec.topics
    if spec.catalogue is not None and spec.source:
        yield "`source` takes the place of `catalogue`, so give only one of them"
    if spec.sample is not None and not spec.source:
        yield '`sample` stands for a backend\'s rows, so it needs `source = "backend"`'
    if has_rows and not spec.search:
        yield f"a domain with a {spec.source or 'catalogue'} needs at least one [search.SLOT]"
    if not has_rows and (spec.search or spec.info or not has_a_use):
        yield (
            '`catalogue` is missing. Only a domain with `source = "backend"`, '
            "or one of details and transactions, has none"
        )
    for name, section in spec.search.items():
        if not all(lower < upper for lower, upper in pairwise(section.ranges.values())):
            yield f"the bounds of search.{name}.ranges must rise"
        if section.ranges and section.type in ("time", "date"):
            yield f"search.{name} is a {section.type}, and only numbers have `ranges`"
        numbers = spec.info.get(section.numbers or "")
        if section.numbers and not (section.ranges and numbers and numbers.type == "number"):
            yield f"search.{name}.numbers needs `ranges`, and names an [info.SLOT] of type number"
        if section.means != "=" and section.type == "choice" and not section.ranges:
            yield f"search.{name}.means needs a `type` of number, time or date"
    yield from _unknown_names(spec)


def _unknown_names(spec: _DomainFile) -> Iterator[str]:
    uses = {f"transaction.{name} needs": own.needs for name, own in spec.transaction.items()}
    uses |= {f"transaction.{n} is found by": own.find_by for n, own in spec.transaction.items()}
    uses |= {f"lookup.{name} needs": own.needs for name, own in spec.lookup.items()}
    for use, needs in uses.items():
        for name in (name for need in needs for name in need if name not in spec.detail):
            yield f"{use} {name!r}, but there is no [detail.{name}]"
    for name, own in spec.transaction.items():
        for slot in {*(own.check or ())} - {*spec.detail, *spec.columns}:
            yield f"transaction.{name}.check has {slot!r}, which is no slot or detail"
        for slot in {*(own.read_back or ())} - {*spec.detail, *spec.columns}:
            yield f"transaction.{name}.read_back has {slot!r}, which is no slot or detail"
    for name in spec.lookup.keys() & spec.transaction.keys():
        yield f"{name!r} is both a lookup and a transaction"


def _read_rows(path: Path, spec: _DomainFile) -> Table:
    """Columns keyed by slot. Those that are no slot stay, for the reply's `entity`."""
    spelling = {fold(column): column for column in spec.columns.values()}
    cells = read_table(path, spelling.values()).columns
    others = {key: own for key, own in cells.items() if fold(key) not in spelling}
    slots = {slot: cells[spelling[fold(column)]] for slot, column in spec.columns.items()}
    for number, name in enumerate(slots[NAME], start=1):
        if is_blank(name):
            raise _bad_domain(path, f"row {number} under the header has no {spec.name_column!r}")
    for name, section in {**spec.search, **spec.info}.items():
        search = spec.search.get(name, _SearchSlot())
        if (section.type == "number" or search.ranges) and search.separator != ",":
            slots[name] = _with_decimal_commas_settled(slots[name])
    return Table(others | slots)


def _with_decimal_commas_settled(cells: Sequence[str]) -> Sequence[str]:
    """Beside 4,50, the cell 1.050 is 1050, and 1,250 is 1.25."""
    text = "\n".join(cells)
    if AMBIGUOUS.search(text) and marks_shown([text]).keys() == {","}:
        return [unambiguous(cell, ",") for cell in cells]
    return cells


def _house_rules(path: Path, spec: _DomainFile, table: Table) -> HouseRules:
    """A rule names a slot, or a column by its header."""
    rules = spec.rules
    keys = {column: slot for slot, column in spec.columns.items()} | {k: k for k in table.columns}

    def find(kind: str, name: str, known: Iterable[str], rule: str) -> str:
        known = list(known)
        found = name if name in known else Vocabulary(known[::-1]).find(name)
        if found is None or found not in known:
            raise unknown_name(kind, name, known, f"{path}, rules.{rule}")
        return found

    only = [r._replace(column=keys[find("column", r.column, keys, "only")]) for r in rules.only]
    order = None
    if rules.order:
        column = find("column", rules.order.removeprefix("-"), keys, "order")
        order = Order(keys[column], descending=rules.order.startswith("-"))
    confirm = [find("slot", s, (*spec.search, *spec.detail), "confirm") for s in rules.confirm]
    return HouseRules(tuple(only), order, tuple(confirm), rules.max_options, rules.handoff_after)


def _search_slot(path: Path, name: str, section: _SearchSlot, cells: Sequence[str] | None) -> Slot:
    """It has no `cells` if its rows come from the backend."""
    kind: SlotType = "choice" if section.ranges else section.type

    def spelt(text: str) -> str:
        return text if kind == "choice" else canonical(kind, text, section.unit) or ""

    for value in section.values:
        if kind != "choice" and not spelt(value):
            raise _bad_domain(path, f"{value!r} in search.{name}.values is no {kind}")
    found: Iterable[str] = section.ranges or dict.fromkeys(cells or ())
    if section.separator and not section.ranges:
        found = [value for cell in found for value in split_cell(cell, section.separator)]
    values = [value for value in map(spelt, (*section.values, *found)) if not is_blank(value)]
    if kind != "choice":
        # A synonym may stand for a quantity that no cell spells out, as "free" does for 0.
        given = {*values, *filter(None, map(spelt, section.synonyms))}
        values = sorted(given, key=lambda value: measure(kind, value))
    if not values and cells is not None:
        what = "values" if kind == "choice" else f"{kind}s"
        cause = f"the search slot {name!r} has no {what} in the catalogue"
        if cell := kind != "choice" and next((each for each in cells if not is_blank(each)), None):
            cause += f": {cell!r} is not written like {_EXAMPLES[kind]}"
            cause += f", in {section.unit}" if section.unit else ""
        raise _bad_domain(path, cause)
    known = set(map(fold, values)) if section.synonyms or section.phrases else ()
    for value in (*section.synonyms, *section.phrases):
        if fold(spelt(value)) not in known:
            raise unknown_name("value", value, values, f"{path}, search.{name}")
    synonyms = {spelt(value): others for value, others in section.synonyms.items()}
    vocabulary = Vocabulary(values, synonyms, section.ranges, kind, section.unit)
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
        type=section.type,
        means=section.means,
        numbers=section.numbers,
        unit=section.unit,
        required=section.required,
        suggest=section.suggest,
        gender=section.gender,
        say_choices=section.say_choices,
        weekdays=section.weekdays,
    )


def _info_slot(name: str, section: _InfoSlot) -> Slot:
    return Slot(
        name,
        _label(name, section),
        answer=section.answer,
        asked_as=section.asked_as,
        checked_as=section.checked_as,
        gender=section.gender,
        type=section.type,
        unit=section.unit,
        weekdays=section.weekdays,
    )


def _label(slot: str, section: _AnySlot) -> str:
    return section.label or slot.replace("_", " ")


def _bad_domain(path: Path, cause: str) -> NextactError:
    return NextactError("invalid_domain", f"{path}: {cause}{'.' * (cause[-1] != '?')}")
