"""The records of a CSV, TSV, xlsx, JSON or SQLite file, as text."""

import json
import math
import re
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer

from nextact.dialogue.domain.digits import unambiguous
from nextact.dialogue.domain.tables import SEPARATORS, Record, bad_table, check_size, records_of
from nextact.dialogue.errors import NextactError
from nextact.dialogue.files import read_text
from nextact.importer.workbooks import workbook_records

_SQLITE_SUFFIXES = (".db", ".db3", ".sqlite", ".sqlite3")

# Short tables give too little to tell the many other code pages apart.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLED_RECORDS = 200
_TABLES = (
    "SELECT name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
)


class _Decimal(str):
    """A JSON number, with its digits as they were written."""


def read_records(
    path: Path, part: str | None, encoding: str | None, notes: list[str]
) -> list[Record]:
    """`part` is a sheet of a workbook, or a table of a database."""
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers"):
        raise bad_table(path, "save it as .xlsx or .csv")
    if suffix in (".xlsx", ".xlsm"):
        return list(workbook_records(path, part))
    if suffix in _SQLITE_SUFFIXES:
        return list(_database_records(path, part))
    if suffix == ".json":
        return list(_json_records(path))
    return _delimited_records(path, _decoded(path, encoding, notes), notes)


def _decoded(path: Path, encoding: str | None, notes: list[str]) -> str:
    encodings = [encoding] if encoding else _ENCODINGS
    # The library scores prose, and would take "£4" in UTF-8 for "Â£4". With next to nothing to
    # score, it takes the first encoding in which the whole file is valid.
    decoded = charset_normalizer.from_path(
        path, steps=1, chunk_size=1, threshold=math.inf, cp_isolation=encodings
    ).best()
    if decoded is None:
        cause = f"it is not text in {' or '.join(encodings)}"
        raise bad_table(path, f"{cause}. Name its encoding, as in --encoding cp1251")
    if not encoding and decoded.encoding == "cp1252":
        notes.append(
            "The file was read as Windows-1252. If its letters look wrong, name its encoding, as "
            "in --encoding cp1251."
        )
    return str(decoded)


def _delimited_records(path: Path, text: str, notes: list[str]) -> list[Record]:
    def regularity(separator: str) -> tuple[int, int]:
        sample = islice(records_of(path, text, separator), _SAMPLED_RECORDS)
        widths = Counter(len(cells) for _, cells in sample if len(cells) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    # Commas come last, as they also stand in numbers and in prose.
    separator = max(reversed(SEPARATORS), key=regularity)
    if separator != "\t":
        return list(records_of(path, text, separator, strict=True))
    with suppress(NextactError):
        records = list(records_of(path, text, separator, strict=True))
        if not any("\t" in cell and "\n" in cell for _, cells in records for cell in cells):
            return records
    # Many programs write tabs between cells and quote nothing.
    notes.append("Its quotation marks do not pair up, so they were read as part of the cells.")
    quoted = re.sub(r"[^\t\r\n]+", lambda cell: '"' + cell[0].replace('"', '""') + '"', text)
    return list(records_of(path, quoted, separator, strict=True))


def _database_records(path: Path, table: str | None) -> Iterator[Record]:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            names = [name for (name,) in database.execute(_TABLES)]
            chosen = [name for name in names if table is None or name.lower() == table.lower()]
            if len(chosen) != 1:
                cause = f"choose a --table among {', '.join(map(repr, names))}"
                raise bad_table(path, cause if names else "it is empty")
            rows = database.execute('SELECT * FROM "{}"'.format(chosen[0].replace('"', '""')))
            yield 0, [column[0] for column in rows.description]
            for number, row in enumerate(rows, start=1):
                check_size(path, number, len(row))
                cells = ["" if isinstance(cell, bytes) else _scalar_text(cell) for cell in row]
                if any(cells):
                    yield number, cells
    except sqlite3.Error as error:
        raise bad_table(path, f"it cannot be read as an SQLite file ({error})") from error


def _json_records(path: Path) -> Iterator[Record]:
    """A header of every key, then one record for each object, numbered from 1."""
    try:
        content = json.loads(read_text(path), parse_float=_Decimal, parse_int=str)
        if isinstance(content, dict):
            arrays = [part for part in content.values() if isinstance(part, list)]
            content = arrays[0] if len(arrays) == 1 else None
        if not isinstance(content, list) or not all(isinstance(each, dict) for each in content):
            raise bad_table(path, "it must hold an array of objects")
        if content and {"service_name", "intents"} <= content[0].keys():
            raise bad_table(path, "it is a schema. Import a table of rows, with this as --schema")
        check_size(path, len(content), 0)
        rows = [dict(_flattened(each, "")) for each in content]
    except (ValueError, RecursionError) as error:
        raise bad_table(path, f"it is not valid JSON ({error})") from error
    header = list(dict.fromkeys(key for row in rows for key in row))
    check_size(path, 0, len(header))
    yield 0, header
    for number, row in enumerate(rows, start=1):
        if any(row.values()):
            yield number, [row.get(key, "") for key in header]


def _flattened(content: dict[str, Any], prefix: str) -> Iterator[tuple[str, str]]:
    for key, part in content.items():
        if isinstance(part, dict):
            yield from _flattened(part, f"{prefix}{key} ")
        elif isinstance(part, list):
            yield prefix + key, json.dumps(list(map(_list_entry, part))) if part else ""
        else:
            yield prefix + key, _scalar_text(part)


def _list_entry(part: object) -> str:
    if isinstance(part, dict):
        part = [text for _, text in _flattened(part, "")]
    if isinstance(part, list):
        return " ".join(map(_list_entry, part))
    return part.strip() if isinstance(part, str) else _scalar_text(part)


def _scalar_text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float | _Decimal):
        return unambiguous(str(value))
    return "" if value is None else str(value).strip()
