"""A domain's rows, and search over them.

A set of rows is an integer with one bit a row, so a search is one AND for each constraint.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from nextact.dialogue.domain.spelling import NOT_AVAILABLE, is_blank
from nextact.dialogue.domain.wishes import DONTCARE, NAME

Row = dict[str, str]
RowSet = int
# The values that find a row under one search slot: none for a blank, several for a list.
Facet = tuple[str, ...]
Wishes = tuple[tuple[str, str], ...]
# How many rows match, and each search slot's entropy among them, in nats.
Spread = tuple[int, list[float]]

_BLANK = ""
_SPREADS_KEPT = 4096
# Entropy is estimated from this many rows at most, so that it costs the same in any catalogue.
_ENTROPY_SAMPLE = 512


def first_row(rows: RowSet) -> int:
    # A large set nearly always has an early row, and this spares a pass over all of its bits.
    rows = rows & 0xFFFF_FFFF_FFFF_FFFF or rows
    return (rows & -rows).bit_length() - 1


def each_row(rows: RowSet) -> Iterator[int]:
    while rows:
        yield first_row(rows)
        rows &= rows - 1


class Catalogue:
    def __init__(self, rows: Sequence[Row], facets: Mapping[str, Sequence[Facet]]) -> None:
        self.rows = rows
        self.facets = facets
        self.all_rows: RowSet = (1 << len(rows)) - 1
        self._index = {slot: self._index_column(column) for slot, column in facets.items()}
        self._list_slots = {s for s, column in facets.items() if any(len(f) > 1 for f in column)}
        self._by_name: dict[str, list[int]] = {}
        for number, row in enumerate(rows):
            self._by_name.setdefault(row[NAME], []).append(number)
        self._codes, self._code_starts = self._coded()
        self._spreads: dict[Wishes, Spread] = {}

    def named(self, name: str) -> Sequence[int]:
        """Names may repeat, as a chain's branches do."""
        return self._by_name.get(name, ())

    def having(self, slot: str, value: str) -> RowSet:
        return self.all_rows if value == DONTCARE else self._index[slot].get(value, 0)

    def row_has(self, row: int, slot: str, value: str) -> bool:
        return value == DONTCARE or value in self.facets[slot][row]

    def matching(self, constraints: Mapping[str, str]) -> RowSet:
        rows = self.all_rows
        for slot, value in constraints.items():
            if value != DONTCARE:
                rows &= self._index[slot].get(value, 0)
        return rows

    def closest(self, constraints: Mapping[str, str]) -> RowSet:
        """The rows that meet the most constraints."""
        meeting_at_least = [self.all_rows]
        for slot, value in constraints.items():
            having = self.having(slot, value)
            one_more = [0, *(rows & having for rows in meeting_at_least)]
            meeting_at_least = [
                a | b for a, b in zip([*meeting_at_least, 0], one_more, strict=True)
            ]
        return next(rows for rows in reversed(meeting_at_least) if rows)

    def to_relax(self, constraints: Mapping[str, str]) -> list[str]:
        """As few slots as possible whose constraints must go for some row to match."""
        row = first_row(self.closest(constraints))
        return [slot for slot, value in constraints.items() if not self.row_has(row, slot, value)]

    def differ_on_any(self, rows: RowSet, slots: Sequence[str]) -> bool:
        if not rows or not slots:
            return False
        first = first_row(rows)
        for slot in slots:
            index = self._index[slot]
            values = index if slot in self._list_slots else self.facets[slot][first] or (_BLANK,)
            if any(rows & index[value] not in (0, rows) for value in values):
                return True
        return False

    def spoken_values(self, row: int, slot: str) -> Sequence[str]:
        """What an answer says of a cell: for a search slot, the values that find it."""
        if slot in self.facets:
            return self.facets[slot][row] or (NOT_AVAILABLE,)
        cell = self.rows[row][slot]
        return (NOT_AVAILABLE if is_blank(cell) else cell,)

    def spread(self, constraints: Wishes) -> Spread:
        # Not `lru_cache`, whose cycle would keep a replaced catalogue in memory.
        if (found := self._spreads.get(constraints)) is None:
            if len(self._spreads) >= _SPREADS_KEPT:
                self._spreads.clear()
            found = self._spreads[constraints] = self._spread(constraints)
        return found

    def _spread(self, constraints: Wishes) -> Spread:
        rows = self.matching(dict(constraints))
        if not rows:
            return 0, [0.0] * len(self.facets)
        codes = self._codes[self._sample(rows)]
        shares = np.bincount(codes.ravel(), minlength=self._code_starts[-1] + 1) / len(codes)
        terms = -shares * np.log(np.where(shares > 0, shares, 1))
        return rows.bit_count(), np.add.reduceat(terms, self._code_starts).tolist()

    def _sample(self, rows: RowSet) -> NDArray[np.intp]:
        """All the rows of a small set, or else rows from evenly spaced places in it."""
        octets = np.frombuffer(rows.to_bytes(len(self.rows) // 8 + 1, "little"), np.uint8)
        places = _thinned(np.flatnonzero(octets != 0))
        bits = np.flatnonzero(np.unpackbits(octets[places], bitorder="little").view(np.bool_))
        return _thinned(places[bits >> 3] * 8 + (bits & 7))

    def _index_column(self, column: Sequence[Facet]) -> dict[str, RowSet]:
        bitmaps: dict[str, bytearray] = defaultdict(lambda: bytearray(len(self.rows) // 8 + 1))
        for number, facet in enumerate(column):
            for value in facet or (_BLANK,):
                bitmaps[value][number >> 3] |= 1 << (number & 7)
        return {value: int.from_bytes(bits, "little") for value, bits in bitmaps.items()}

    def _coded(self) -> tuple[NDArray[np.int32], list[int]]:
        """A number for each cell, by its first value, and where each slot's numbers start."""
        codes = np.empty((len(self.rows), len(self.facets)), np.int32)
        starts, start = [], 0
        for place, (slot, column) in enumerate(self.facets.items()):
            numbers = {value: start + n for n, value in enumerate(self._index[slot])}
            codes[:, place] = [numbers[facet[0] if facet else _BLANK] for facet in column]
            starts.append(start)
            start += len(numbers)
        return codes, starts


def _thinned(numbers: NDArray[np.intp]) -> NDArray[np.intp]:
    return numbers[:: -(-len(numbers) // _ENTROPY_SAMPLE)]
