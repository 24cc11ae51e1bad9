"""Finding the table among a file's records: its header, its rows, and what surrounds them."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from nextact.dialogue.domain.spelling import fold
from nextact.dialogue.domain.tables import HEADER_WITHIN_ROWS, Record, bad_table, is_total

# A title or a note fills fewer of the table's cells than this.
_HEADER_FILL = 0.75
_YEAR = re.compile(r"(19|20)\d\d")
_ONLY_A_NUMBER = re.compile(r"[-+]?[\d.,][\d.,/-]*")


class RawColumn(NamedTuple):
    header: str
    slot: str
    cells: list[str]


def slug(text: str) -> str:
    """`Country.of.Origin` and `country of origin` are both `country_of_origin`."""
    return "_".join(header_words(fold(text)))


def header_words(text: str) -> list[str]:
    """Combining marks count as letters, as many scripts need."""
    kept = (each if unicodedata.category(each)[0] in "LNM" else " " for each in text)
    return "".join(kept).split()


def find_columns(path: Path, records: Sequence[Record], notes: list[str]) -> list[RawColumn]:
    place = _header_place(path, records)
    header_line, header = records[place]
    if place:
        notes.append(f"The header is on line {header_line}. What is above it was left out.")
    rows = [(line, cells) for line, cells in records[place + 1 :] if cells != header]
    if len(rows) > 1 and _is_units(rows[0][1], rows[1][1]):
        notes.append(f"Line {rows.pop(0)[0]} looks like a row of units, and was left out.")
    while rows and _is_footer(rows[-1][1], _filled(header)):
        notes.append(f"Line {rows.pop()[0]} looks like a total or a note, and was left out.")
    if not rows:
        raise bad_table(path, "there are no rows under the header")
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise bad_table(
                path, f"line {line} has more cells than the {len(header)} of the header"
            )
    columns: list[RawColumn] = []
    for index, title in enumerate(header):
        cells = [row[index] if index < len(row) else "" for _, row in rows]
        if any(cells):
            taken = {column.slot for column in columns}
            columns.append(RawColumn(title, unused(slug(title) or "column", taken), cells))
        elif title:
            notes.append(f"The column {title!r} holds no values, and was left out.")
    return columns


def unused(name: str, taken: set[str]) -> str:
    return next(each for n in count(1) if (each := name if n == 1 else f"{name}_{n}") not in taken)


def _header_place(path: Path, records: Sequence[Record]) -> int:
    first = [cells for _, cells in records[:HEADER_WITHIN_ROWS]]
    widest = max(map(_filled, first), default=0)
    if widest < 2:
        raise bad_table(path, "it holds no table of two or more columns")
    # An exported index has a column but no heading. "Updated:" begins a note.
    enough = max(_HEADER_FILL * widest, 2)
    full = [n for n, cells in enumerate(first) if _filled(cells) + (not cells[0]) >= enough]
    place = next((n for n in full if not first[n][0].endswith(":")), full[0])
    numbers = [cell for cell in first[place] if _ONLY_A_NUMBER.fullmatch(cell)]
    one_column_a_year = len(numbers) > 1 and all(map(_YEAR.fullmatch, numbers))
    if len(numbers) * 4 >= _filled(first[place]) and not one_column_a_year:
        line = records[place][0]
        raise bad_table(
            path, f"line {line} looks like data, not a header. Add a row of column names"
        )
    return place


def _is_units(cells: Sequence[str], below: Sequence[str]) -> bool:
    """Words that stand only above numbers."""
    pairs = [(cell, under) for cell, under in zip(cells, below, strict=False) if cell]
    return (
        not cells[0]
        and bool(pairs)
        and all(
            _ONLY_A_NUMBER.fullmatch(under) and not _ONLY_A_NUMBER.fullmatch(cell)
            for cell, under in pairs
        )
    )


def _is_footer(cells: Sequence[str], width: int) -> bool:
    is_note = _filled(cells) == 1 and (": " in cells[0] or (len(cells) == 1 and width > 2))
    return is_note or is_total(cells)


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))
