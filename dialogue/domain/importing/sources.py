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
from openpyxl.worksheet.worksheet import Worksheet

from nextact.dialogue.domain.tables import SEPARATORS, Record, bad_table, check_size, records_of
from nextact.dialogue.files import read_text

# Short tables give too little to tell the many other code pages apart.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLED_RECORDS = 200
# A larger workbook is streamed, which is quicker but cannot see merged cells.
_LARGE_WORKBOOK_BYTES = 2_000_000
_DECIMALS = re.compile(r"0\.(0+)")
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
    # The library's own ranking is for prose: it takes a column of prices in euros for gibberish.
    readings = charset_normalizer.from_path(path, cp_isolation=encodings, threshold=float("inf"))
    decoded = min(readings, key=lambda reading: reading.encoding == "cp1252", default=None)
    if decoded is None:
        cause = f"it is not text in {' or '.join(encodings)}"
        raise bad_table(path, f"{cause}. Name its encoding, as in --encoding cp1251")
    text = str(decoded)

    def regularity(separator: str) -> tuple[int, int]:
        sample = islice(records_of(path, text, separator), _SAMPLED_RECORDS)
        widths = Counter(len(cells) for _, cells in sample if len(cells) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    return records_of(path, text, max(SEPARATORS, key=regularity), strict=True)


def _workbook_records(path: Path, sheet: str | None) -> Iterator[Record]:
    is_large = path.stat().st_size > _LARGE_WORKBOOK_BYTES
    try:
        workbook = openpyxl.load_workbook(path, read_only=is_large, data_only=True)
    except (zipfile.BadZipFile, KeyError) as error:
        raise bad_table(path, "it is not an xlsx workbook") from error
    with closing(workbook):
        filled = [each for each in workbook.worksheets if any(map(any, islice(each.values, 100)))]
        chosen = [each for each in filled if sheet is None or each.title.lower() == sheet.lower()]
        if len(chosen) != 1:
            titles = ", ".join(repr(each.title) for each in filled)
            raise bad_table(path, f"choose a --sheet among {titles}" if filled else "it is empty")
        if is_large:
            # The size that a sheet records may be wrong either way.
            chosen[0].reset_dimensions()
        merged = {} if is_large else _merged_downwards(chosen[0])
        for line, row in enumerate(chosen[0].iter_rows(), start=1):
            shown = (merged.get((line, place), cell) for place, cell in enumerate(row, start=1))
            cells = [_cell_text(cell.value, cell.number_format or "") for cell in shown]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                check_size(path, line - 1, len(cells))
                yield line, cells


def _merged_downwards(sheet: Worksheet) -> dict[tuple[int, int], Any]:
    """A cell merged over several rows belongs to each of them."""
    return {
        (row, area.min_col): sheet.cell(area.min_row, area.min_col)
        for area in sheet.merged_cells.ranges
        if area.min_col == area.max_col
        for row in range(area.min_row, area.max_row + 1)
    }


def _cell_text(value: object, number_format: str) -> str:
    """As the spreadsheet shows it."""
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    if isinstance(value, datetime.time) and not value.second:
        return value.isoformat("minutes")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return _scalar_text(value)
    if _PADDED_NUMBER.fullmatch(number_format):
        # A postcode whose leading zeros live in its format.
        return f"{value:0{len(number_format)}.0f}"
    percent = "%" if "%" in number_format else ""
    decimals = _DECIMALS.search(number_format)
    form = f".{len(decimals[1])}f" if decimals else ".15g"
    return f"{value * 100 if percent else value:{form}}{percent}"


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
