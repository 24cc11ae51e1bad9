"""The records of an xlsx sheet, as text."""

import datetime
import re
import zipfile
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell.read_only import EmptyCell
from openpyxl.utils.datetime import to_excel
from openpyxl.utils.escape import unescape
from openpyxl.worksheet.worksheet import Worksheet

from nextact.dialogue.domain.digits import unambiguous
from nextact.dialogue.domain.tables import Record, bad_table, check_size
from nextact.importer.words import is_a

# A larger workbook is streamed, which is quicker but cannot see merged cells.
_LARGE_WORKBOOK_BYTES = 2_000_000
# In a number format: text in quotes, a colour or a locale, an escaped character or padding.
_LITERAL = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].')
_SIGN = re.compile(r"(?:R|US|[ACS])?[$€£¥₹₩₽₺₪]|%")
_FIXED_DECIMALS = re.compile(r"0\.(0++)(?![#?Ee])")
_PADDED_NUMBER = re.compile(r"00+")


def workbook_records(path: Path, sheet: str | None) -> Iterator[Record]:
    is_large = path.stat().st_size > _LARGE_WORKBOOK_BYTES
    try:
        workbook = openpyxl.load_workbook(path, read_only=is_large, data_only=True)
    except (zipfile.BadZipFile, KeyError) as error:
        raise bad_table(path, "it is not an xlsx workbook") from error
    with closing(workbook):
        filled = [each for each in workbook.worksheets if any(map(any, islice(each.values, 100)))]
        named = [each for each in filled if sheet is None or each.title.lower() == sheet.lower()]
        chosen = list(filter(_has_a_table, named)) or named
        if len(chosen) != 1:
            titles = ", ".join(repr(each.title) for each in filled)
            raise bad_table(path, f"choose a --sheet among {titles}" if filled else "it is empty")
        if is_large:
            # The size that a sheet records may be wrong either way.
            chosen[0].reset_dimensions()
        merged = {} if is_large else _merged_downwards(chosen[0])
        formulas = cache(lambda: _formula_cells(path, chosen[0].title))
        for line, row in enumerate(chosen[0].iter_rows(), start=1):
            shown = (merged.get((line, place), cell) for place, cell in enumerate(row, start=1))
            cells = [_cell_text(cell, workbook.epoch) for cell in shown]
            # A formula that gave an empty text has the type of a text.
            unsaved = [
                cell.coordinate
                for cell in row
                if cell.value is None and cell.data_type == "n" and not isinstance(cell, EmptyCell)
                if cell.coordinate in formulas()
            ]
            if unsaved and not any(is_a("total", cell) for cell in cells):
                cause = f"cell {unsaved[0]} has a formula with no saved value"
                raise bad_table(path, f"{cause}. Open the workbook in a spreadsheet, and save it")
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                check_size(path, line - 1, len(cells))
                yield line, cells


def _has_a_table(sheet: Worksheet) -> bool:
    """A cover or a page of notes has hardly a line with two cells."""
    return sum(sum(map(bool, row)) > 1 for row in islice(sheet.values, 100)) > 1


def _formula_cells(path: Path, sheet: str) -> set[str]:
    """openpyxl gives either formulas or their values, so this reads the workbook again."""
    with closing(openpyxl.load_workbook(path, read_only=True)) as workbook:
        workbook[sheet].reset_dimensions()
        return {
            c.coordinate for row in workbook[sheet].iter_rows() for c in row if c.data_type == "f"
        }


def _merged_downwards(sheet: Worksheet) -> dict[tuple[int, int], Any]:
    """A cell merged over several rows belongs to each of them."""
    return {
        (row, area.min_col): sheet.cell(area.min_row, area.min_col)
        for area in sheet.merged_cells.ranges
        if area.min_col == area.max_col
        for row in range(area.min_row, area.max_row + 1)
    }


def _cell_text(cell: Any, epoch: datetime.datetime) -> str:
    value = cell.value
    if value is None or cell.data_type == "e":
        return ""
    if isinstance(value, str):
        return unescape(value).strip()
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return _number_text(value, cell.number_format)
    if isinstance(value, datetime.date) and re.search("[dy]|mmm", _codes(cell.number_format)):
        return str(value).removesuffix(" 00:00:00")
    days = to_excel(value, epoch)  # type: ignore[no-untyped-call]
    # A time of day that was saved with a date shows none, but 24:00 and 24:08 stay as they are.
    minutes, seconds = divmod(round((days % 1 if days > 366 else days) * 86_400), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}" + (f":{seconds:02}" if seconds else "")


def _number_text(number: float, number_format: str) -> str:
    codes = _codes(number_format)
    if _PADDED_NUMBER.fullmatch(codes):
        # A postcode whose leading zeros live in its format.
        return f"{number:0{len(codes)}.0f}"
    number *= 100 if "%" in codes else 1
    decimals = _FIXED_DECIMALS.search(codes)
    rounded = decimals and round(number, len(decimals[1]))
    digits = f"{number:.{len(decimals[1])}f}" if decimals and rounded else f"{number:.15g}"
    sign = _SIGN.search(number_format.replace("[$", "["))
    return unambiguous(digits) + (sign[0] if sign else "")


@cache
def _codes(number_format: str) -> str:
    """The part of a format that says how a positive number is shown."""
    return _LITERAL.sub("", number_format).split(";")[0].lower()
