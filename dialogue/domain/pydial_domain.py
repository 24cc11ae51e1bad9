"""PyDial's domain format: an ontology `X-rules.json` and an SQLite catalogue `X-dbase.db`."""

import sqlite3
from contextlib import closing
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from nextact.dialogue.domain.catalogue import Row
from nextact.dialogue.domain.domain import Domain, Slot, Wording, name_slot
from nextact.dialogue.domain.spelling import Vocabulary, is_blank
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.errors import NextactError
from nextact.dialogue.files import read_text, validating

SUFFIX = "-rules.json"
_DATABASE_SUFFIX = "-dbase.db"


class _Ontology(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    type: str = "item"
    informable: dict[str, list[str]]
    requestable: list[str]
    system_requestable: list[str] = Field(min_length=1)


def load_pydial_domain(path: Path) -> Domain:
    name = path.name[: -len(SUFFIX)]
    with validating(path):
        ontology = _Ontology.model_validate_json(read_text(path))
    database = path.with_name(name + _DATABASE_SUFFIX)
    rows = _read_rows(database, name)
    slot_names = sorted({NAME, *ontology.requestable, *ontology.system_requestable})
    for slot in slot_names:
        if slot not in rows[0]:
            raise _bad_database(database, f"it has no column {slot!r}, which {path.name} names")
    slots = [_slot(slot, ontology, rows) for slot in slot_names]
    return Domain(name, Wording(ontology.type, f"{ontology.type}s"), slots, rows, database)


def _slot(name: str, ontology: _Ontology, rows: list[Row]) -> Slot:
    searchable = name in ontology.system_requestable
    if not (searchable or name == NAME or name in ontology.informable):
        return Slot(name, name)
    cells = (row[name] for row in rows if not is_blank(row[name]))
    values = [*ontology.informable.get(name, ()), *cells]
    return name_slot(values) if name == NAME else Slot(name, name, Vocabulary(values), searchable)


def _read_rows(path: Path, table: str) -> list[Row]:
    if not path.is_file():
        raise _bad_database(path, f"not found, and {table}{SUFFIX} needs it")
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
            names = [name for (name,) in tables]
            # A renamed pair of files keeps its old table name.
            escaped = (names[0] if len(names) == 1 else table).replace('"', '""')
            cursor = database.execute(f'SELECT * FROM "{escaped}"')
            columns = [description[0] for description in cursor.description]
            rows = [dict(zip(columns, map(_text, cells), strict=True)) for cells in cursor]
    except sqlite3.Error as error:
        raise _bad_database(path, str(error)) from error
    if not rows:
        raise _bad_database(path, "it has no rows")
    return rows


def _text(cell: object) -> str:
    return "" if cell is None else str(cell).strip()


def _bad_database(path: Path, cause: str) -> NextactError:
    return NextactError("invalid_catalogue", f"{path}: {cause}.")
