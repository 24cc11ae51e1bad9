"""`domain init`: reading a table, and writing the domain file and catalogue that it suggests.

A table passes through these steps, each in the module of its name:

1. `sources` reads the file's records as text, and `layout` finds the header and the rows in them.
2. `shapes` rearranges them until each row is one thing on offer.
3. `columns` reads each column's cells as text, lists, `numbers` or `times`.
4. `naming` finds the rows' names, `availability` the rows to withhold, and `proposal` the slots.
5. `writing` words the two files.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from nextact.dialogue.domain.domain_file import SUFFIX
from nextact.dialogue.domain.quantities import DateOrder
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.errors import NextactError
from nextact.dialogue.files import FileKind, write_atomically
from nextact.importer.availability import find_gates
from nextact.importer.columns import Column, read_columns
from nextact.importer.layout import find_columns
from nextact.importer.naming import guess_name, guess_noun
from nextact.importer.proposal import Role, find_column, propose
from nextact.importer.raw import slug, some, unused
from nextact.importer.schemas import Sections, Service, read_service
from nextact.importer.shapes import reshape
from nextact.importer.shapes.days import sense_of_days
from nextact.importer.shapes.shops import is_shop_export
from nextact.importer.sources import read_records
from nextact.importer.writing import (
    catalogue_text,
    domain_text,
    labels_of,
    slot_section,
)

_DOMAIN_FILE = FileKind("a domain file", rb"(.*\n)?format\s*=")
_CATALOGUE = FileKind("a catalogue from `domain init`", rb'"?name\b')


@dataclass
class Import:
    name: str
    # All of them, of which `withheld` fail an `only` rule.
    rows: int
    roles: list[Role]
    notes: list[str]
    domain_file: Path
    withheld: int = 0


def import_table(
    source: Path,
    out: Path,
    name: str | None = None,
    search: Sequence[str] | None = None,
    name_column: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
    *,
    table: str | None = None,
    decimal: str | None = None,
    dates: DateOrder | None = None,
    schema: Path | None = None,
    service: str | None = None,
) -> Import:
    """`decimal` is the decimal mark, and `service` the name of one in `schema`."""
    name = name or slug(table or source.stem).removesuffix("_db")
    # Its table may well be empty.
    if schema and service and not read_service(schema, service, set(), []).searches:
        return import_service(schema, out, name, service, overwrite, unused_table=source)
    domain_file, catalogue = _free_paths(out, name, overwrite)
    notes: list[str] = []
    raws = find_columns(source, read_records(source, sheet or table, encoding, notes), notes)
    is_shop = is_shop_export(raws)
    reshape(raws, notes)
    columns = read_columns(raws, decimal, dates, notes)

    if service and not schema:
        raise NextactError("invalid_domain", "A --service needs the --schema that it is in.")
    guide = read_service(schema, service, {c.slot for c in columns}, notes) if schema else None
    if schema and guide and not guide.searches:
        return import_service(schema, out, name, guide.service_name, overwrite, unused_table=source)
    if guide:
        columns = [column for column in columns if not guide.is_of_bookings(column)] or columns
    named = (
        (find_column(columns, name_column), "as you asked") if name_column else guess_name(columns)
    )
    names = named[0] if named else None
    noun, plural = guess_noun(guide.service_name if guide else name, names, is_shop)
    asked = {find_column(columns, each): "as you asked" for each in search or ()}
    if guide and not asked:
        asked = guide.search_columns(columns, names, notes)
    gates = find_gates([each for each in columns if each is not names and each not in asked], notes)
    roles = propose(columns, names, noun, asked, gates)
    for role in roles:
        if role.column.slot == NAME:
            role.column.raw.slot = unused(NAME, {each.slot for each in columns})

    sections = _slot_sections(roles, noun, guide)
    _mark_weekdays(roles, sections, notes)
    if guide:
        taken = {NAME, *(role.column.slot for role in roles), *([names.slot] if names else [])}
        sections |= guide.sections(taken, noun, notes)
    if only := [rule for gate in gates for rule in gate.only]:
        sections["rules"] = {"only": only}
    top = {"noun": noun, "plural": "" if plural == f"{noun}s" else plural}
    reasons = {role.column.slot: role.reason for role in roles}
    text = domain_text(source.name, top | {"catalogue": catalogue.name}, sections, reasons)
    row_names = _row_names(names, len(raws[0].cells), noun, notes)
    write_atomically(catalogue, catalogue_text(row_names, roles).encode("utf-8-sig"))
    write_atomically(domain_file, text.encode())
    if named:
        roles.insert(0, Role(named[0], "name", named[1]))
    withheld = {row for gate in gates for row in gate.withheld}
    return Import(name, len(row_names), roles, notes, domain_file, len(withheld))


def import_service(
    schema: Path,
    out: Path,
    name: str | None = None,
    service: str | None = None,
    overwrite: bool = False,
    *,
    unused_table: Path | None = None,
) -> Import:
    """A domain with no rows: the service's transactions alone, with all that they take."""
    notes: list[str] = []
    guide = read_service(schema, service, set(), notes)
    if not guide.transactions:
        detail = f"{guide.service_name} has no transaction. Give a table of rows for it to search."
        raise NextactError("invalid_domain", detail)
    if unused_table:
        notes.append(f"{guide.service_name} searches nothing, so {unused_table.name} is not used.")
    if guide.searches:
        searches = some(intent.name for intent in guide.searches)
        notes.append(
            f"With no table, {searches} is left out, and users give every slot themselves."
        )
    name = name or slug(guide.service_name)
    domain_file, _ = _free_paths(out, name, overwrite)
    noun = guide.thing or guess_noun(guide.service_name, None, is_shop=False)[0]
    text = domain_text(schema.name, {"noun": noun}, guide.sections(set(), noun, notes), {})
    write_atomically(domain_file, text.encode())
    return Import(name, 0, [], notes, domain_file)


def _free_paths(out: Path, name: str, overwrite: bool) -> tuple[Path, Path]:
    if not name or slug(name) != name.lower().replace("-", "_"):
        raise NextactError(
            "invalid_domain", "Give the domain a --name of letters, digits, _ and -."
        )
    paths = out / f"{name}{SUFFIX}", out / f"{name}.catalogue.csv"
    for path, kind in zip(paths, (_DOMAIN_FILE, _CATALOGUE), strict=True):
        kind.check_output(path)
        if path.exists() and not overwrite:
            raise NextactError(
                "out_taken", f"{path} exists. Choose another --name, or add --overwrite."
            )
    return paths


def _slot_sections(roles: Sequence[Role], noun: str, guide: Service | None) -> Sections:
    slots = [role for role in roles if role.kind in ("search", "info")]
    labels = labels_of([role.column for role in slots])
    sections = {}
    for role in slots:
        keys = sections[f"{role.kind}.{role.column.slot}"] = slot_section(role, noun, labels)
        if guide and role.kind == "search":
            keys["required"] = guide.requires(role.column.slot) or None
            keys["values"] = (
                guide.values_of(role.column.slot) if role.column.type == "choice" else []
            )
    return sections


def _mark_weekdays(roles: Sequence[Role], sections: Sections, notes: list[str]) -> None:
    """A header is all that tells open from closed, so the user is told what was made of it."""
    has_open_days = False
    for role in roles:
        column = role.column
        if role.kind not in ("search", "info") or not column.has_weekdays:
            continue
        sense, keys = sense_of_days(column.title), sections[f"{role.kind}.{column.slot}"]
        if sense is None or (sense == "open" and has_open_days):
            # After "Pick-up days", those of "Drop-off days" are for another date.
            notes.append(f"{column.slot} limits no booking, unless you give it the key `weekdays`.")
            continue
        keys["weekdays"] = sense
        has_open_days |= sense == "open"
        if sense == "closed" and role.kind == "info":
            keys["answer"] = "{name} is not available on {value}."
        when = "only" if sense == "open" else "never"
        notes.append(f'A row is {when} booked on the days in {column.slot} (weekdays = "{sense}").')


def _row_names(column: Column | None, rows: int, noun: str, notes: list[str]) -> list[str]:
    given = column.values if column else [()] * rows
    if missing := sum(not own for own in given):
        cause = f"{missing} rows have no name" if column else "No column names the rows"
        notes.append(f"{cause}, so they are numbered, as in '{noun} 1'. See --name-column.")
    return [", ".join(own) or f"{noun} {number}" for number, own in enumerate(given, start=1)]
