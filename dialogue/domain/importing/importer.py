"""`domain init`: reading a table, and writing the domain file and catalogue that it suggests."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from nextact.dialogue.domain.domain_file import FORMAT, SUFFIX
from nextact.dialogue.domain.importing.columns import LIST_SEPARATOR, Column, read_column
from nextact.dialogue.domain.importing.layout import find_columns, slug, unused
from nextact.dialogue.domain.importing.proposal import Role, propose
from nextact.dialogue.domain.importing.sources import read_records
from nextact.dialogue.domain.tables import as_spreadsheet_text
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.errors import NextactError
from nextact.dialogue.files import write_atomically

_PLURAL_ENDINGS = (("(?<=[nrtd])ies", "y"), ("(?<=sh|ch|ss)es", ""), ("(?<![su])s", ""))
_HINTS = """\
# Edit freely, then run `nextact domain check` on this file. To ask by a column rather than only
# answer about it, change its [info.x] to [search.x]. A search slot also takes:
#   label = "kind of food"            question = "What would you like to eat?"
#   phrase = "{value} food"           synonyms = { centre = ["downtown"] }"""


@dataclass
class Import:
    name: str
    rows: int
    roles: list[Role]
    notes: list[str]
    domain_file: Path


def import_table(
    source: Path,
    out: Path,
    name: str | None = None,
    search: Sequence[str] | None = None,
    name_column: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
) -> Import:
    name = name or slug(source.stem).removesuffix("_db")
    if not name or slug(name) != name.lower().replace("-", "_"):
        raise NextactError(
            "invalid_domain", "Give the domain a --name of letters, digits, _ and -."
        )
    domain_file, catalogue = out / f"{name}{SUFFIX}", out / f"{name}.catalogue.csv"
    for path in (domain_file, catalogue):
        if path.exists() and not overwrite:
            raise NextactError(
                "out_taken", f"{path} exists. Choose another --name, or add --overwrite."
            )
    notes: list[str] = []
    raw = find_columns(source, read_records(source, sheet, encoding), notes)
    roles = propose([read_column(source, column) for column in raw], name_column, search)
    noun = _singular(name.replace("_", " ").replace("-", " "))
    names = _names(
        roles[0].column if roles[0].kind == "name" else None, len(raw[0].cells), noun, notes
    )
    slots = [role for role in roles if role.kind != "name"]
    for role in slots:
        if role.column.slot == NAME:
            role.column.slot = unused(NAME, {each.column.slot for each in roles})
    write_atomically(catalogue, _catalogue_text(names, slots).encode("utf-8-sig"))
    lines = _domain_lines(source.name, noun, name.replace("_", " "), catalogue.name, slots)
    write_atomically(domain_file, "".join(f"{line}\n" for line in lines).encode())
    return Import(name, len(names), roles, notes, domain_file)


def _singular(plural: str) -> str:
    """A guess that the file lets a person mend."""
    for ending, singular in _PLURAL_ENDINGS:
        if re.search(f"{ending}$", plural):
            return re.sub(f"{ending}$", singular, plural)
    return plural


def _names(column: Column | None, rows: int, noun: str, notes: list[str]) -> list[str]:
    given = column.values if column else [()] * rows
    if missing := sum(not own for own in given):
        cause = f"{missing} rows have no name" if column else "No column names the rows"
        notes.append(f"{cause}, so they are numbered, as in '{noun} 1'. See --name-column.")
    return [", ".join(own) or f"{noun} {number}" for number, own in enumerate(given, start=1)]


def _catalogue_text(names: Sequence[str], roles: Sequence[Role]) -> str:
    def cells(role: Role) -> Iterator[str]:
        separator = f" {LIST_SEPARATOR} " if role.kind == "search" else ", "
        return (separator.join(own) for own in role.column.values)

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([NAME, *(role.column.slot for role in roles)])
    writer.writerows(
        map(as_spreadsheet_text, row) for row in zip(names, *map(cells, roles), strict=True)
    )
    return text.getvalue()


def _domain_lines(
    source: str, noun: str, name: str, catalogue: str, roles: Sequence[Role]
) -> Iterator[str]:
    yield f"# Proposed from {source!r}."
    yield _HINTS
    yield f"format = {FORMAT}"
    yield f"noun = {_quoted(noun)}"
    if name not in (noun, f"{noun}s"):
        yield f"plural = {_quoted(name)}"
    yield f"catalogue = {_quoted(catalogue)}"
    previous = ""
    for role in roles:
        if role.kind != "unused":
            if "search" in (role.kind, previous):
                yield ""
            yield from _slot_lines(role)
            previous = role.kind


def _slot_lines(role: Role) -> Iterator[str]:
    column = role.column
    label = " ".join(column.words)
    key = column.slot if column.slot.isascii() else _quoted(column.slot)
    yield f"[{role.kind}.{key}]  # {role.reason}"
    if label != column.slot.replace("_", " "):
        yield f"label = {_quoted(label)}"
    if role.kind == "search" and column.is_list:
        yield f"separator = {_quoted(LIST_SEPARATOR)}"
    if role.ranges:
        bounds = ", ".join(f"{name} = {bound!r}" for name, bound in role.ranges.items())
        *lower, highest = role.ranges
        yield f"ranges = {{ {bounds} }}  # each lies below its bound"
        question = f"Should the {label} be {', '.join(lower)} or {highest}?"
        yield f"question = {_quoted(question)}"
        yield f"phrase = {_quoted(f'a {{value}} {label}')}"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
