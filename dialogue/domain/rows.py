"""A catalogue's cells, kept by column, and sets of its rows.

A set of rows is an integer with one bit a row, so a search is one AND for each wish.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import overload

import numpy as np
from numpy.typing import NDArray

Row = dict[str, str]
RowSet = int
Mask = NDArray[np.bool_]

_ROWS_KEPT = 4096
_BITS_AT_ONCE = 2048


class Table(Sequence[Row]):
    """Reads as a list of rows. A dictionary for every row would take several times the memory."""

    def __init__(self, columns: Mapping[str, Sequence[str]]) -> None:
        self.columns = columns
        self._length = len(next(iter(columns.values()), ()))
        self._kept: dict[int, Row] = {}

    @classmethod
    def of(cls, rows: Iterable[Row]) -> "Table":
        if isinstance(rows, Table):
            return rows
        rows = list(rows)
        return cls({key: [row[key] for row in rows] for key in (rows[0] if rows else ())})

    def taking(self, numbers: Sequence[int]) -> "Table":
        return Table({key: [cells[n] for n in numbers] for key, cells in self.columns.items()})

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, number: int) -> Row: ...
    @overload
    def __getitem__(self, number: slice) -> list[Row]: ...
    def __getitem__(self, number: int | slice) -> Row | list[Row]:
        if isinstance(number, slice):
            return [self[each] for each in range(self._length)[number]]
        if (row := self._kept.get(number)) is None:
            if len(self._kept) >= _ROWS_KEPT:
                self._kept.clear()
            row = self._kept[number] = {key: cells[number] for key, cells in self.columns.items()}
        return row

    def __iter__(self) -> Iterator[Row]:
        records = zip(*self.columns.values(), strict=True)
        return (dict(zip(self.columns, cells, strict=True)) for cells in records)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table | list) and list(self) == list(other)


def first_row(rows: RowSet) -> int:
    # A large set nearly always has an early row, and this spares a pass over all of its bits.
    rows = rows & 0xFFFF_FFFF_FFFF_FFFF or rows
    return (rows & -rows).bit_length() - 1


def each_row(rows: RowSet) -> Iterator[int]:
    start = 0
    while rows:
        # A piece at a time, so that a step does not copy the whole of a large set.
        piece = rows & ((1 << _BITS_AT_ONCE) - 1)
        while piece:
            yield start + (piece & -piece).bit_length() - 1
            piece &= piece - 1
        rows >>= _BITS_AT_ONCE
        start += _BITS_AT_ONCE


def as_row_set(mask: Mask) -> RowSet:
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")


def as_octets(rows: RowSet, count: int) -> NDArray[np.uint8]:
    return np.frombuffer(rows.to_bytes(count // 8 + 1, "little"), np.uint8)


def as_mask(rows: RowSet, count: int) -> Mask:
    return np.unpackbits(as_octets(rows, count), count=count, bitorder="little").view(np.bool_)
