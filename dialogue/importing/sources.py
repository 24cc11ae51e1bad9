"""The records of a CSV, TSV, xlsx or JSON file, as text."""

import datetime
import json
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import charset_normalizer
import openpyxl

from nextact.dialogue.files import read_text
from nextact.dialogue.tables import SEPARATORS, Record, bad_table, check_size, records_of

# Short tables give too little to tell the many other code pages apart.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLED_RECORDS = 200
_PADDED_NUMBER = re.compile(r"00+")


def read_records(path: Path, sheet: str | None, encoding: str | None) -> list[Record]:
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers"):
        raise bad_table(path, "save it as .xlsx or .csv")
    if suffix in (".xlsx", ".xlsm"):
        records = _workbook_records(path, sheet)
    elif suffix == ".json":
        records = _json_records(path)
    else:
        records = _delimited_records(path, encoding)
    return list(records)


def _delimited_records(path: Path, encoding: str | None) -> Iterator[Record]:
    encodings = [encoding] if encoding else _ENCODINGS
    # With no threshold: a table of codes and abbreviations would be taken for gibberish.
    decoded = charset_normalizer.from_path(
        path, cp_isolation=encodings, threshold=float("inf")
    ).best()
    if decoded is None:
        raise bad_table(path, f"it is not text in {' or '.join(encodings)}: give its --encoding")
    text = str(decoded)

    def regularity(separator: str) -> tuple[int, int]:
        sample = islice(records_of(path, text, separator), _SAMPLED_RECORDS)
        widths = Counter(len(cells) for _, cells in sample if len(cells) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    return records_of(path, text, max(SEPARATORS, key=regularity), strict=True)


def _workbook_records(path: Path, sheet: str | None) -> Iterator[Record]:
    try:
        workbook = openpyxl.load_workbook(path, read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError) as error:
        raise bad_table(path, "it is not an xlsx workbook") from error
    with closing(workbook):
        filled = [each for each in workbook.worksheets if any(map(any, islice(each.values, 100)))]
        chosen = [each for each in filled if sheet is None or each.title.lower() == sheet.lower()]
        if len(chosen) != 1:
            titles = ", ".join(repr(each.title) for each in filled)
            raise bad_table(path, f"choose a --sheet among {titles}" if filled else "it is empty")
        # The size that a sheet records may be wrong either way.
        chosen[0].reset_dimensions()
        for line, row in enumerate(chosen[0].iter_rows(), start=1):
            cells = [_cell_text(cell.value, cell.number_format) for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                check_size(path, line - 1, len(cells))
                yield line, cells


def _cell_text(value: object, number_format: str | None) -> str:
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is int and _PADDED_NUMBER.fullmatch(number_format or ""):
        # A postcode whose leading zeros live in its format.
        return str(value).zfill(len(number_format or ""))
    return _scalar_text(value)


def _json_records(path: Path) -> Iterator[Record]:
    """A header of every key, then one record for each object, numbered from 1."""
    try:
        content = json.loads(read_text(path), parse_float=str, parse_int=str)
        if isinstance(content, dict):
            arrays = [part for part in content.values() if isinstance(part, list)]
            content = arrays[0] if len(arrays) == 1 else None
        if not isinstance(content, list) or not all(isinstance(each, dict) for each in content):
            raise bad_table(path, "it must hold an array of objects")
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
    return " ".join(map(_list_entry, part)) if isinstance(part, list) else _scalar_text(part)


def _scalar_text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else str(value).strip()
