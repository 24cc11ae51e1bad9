"""A domain's rows, and search over them.

A set of rows is an integer with one bit a row, so a search is one AND for each constraint.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from nextact.dialogue.acts import DONTCARE, NAME
from nextact.dialogue.spelling import NOT_AVAILABLE, is_blank

Row = dict[str, str]
RowSet = int


def first_row(rows: RowSet) -> int:
    return (rows & -rows).bit_length() - 1


def each_row(rows: RowSet) -> Iterator[int]:
    while rows:
        yield first_row(rows)
        rows &= rows - 1


class Catalogue:
    def __init__(self, rows: Sequence[Row], search_slots: Sequence[str]) -> None:
        self.rows = rows
        self.all_rows: RowSet = (1 << len(rows)) - 1
        self._index = {slot: self._index_column(slot) for slot in search_slots}
        self._by_name: dict[str, list[int]] = {}
        for number, row in enumerate(rows):
            self._by_name.setdefault(row[NAME], []).append(number)
        self.entropies = lru_cache(maxsize=2048)(self._entropies)

    def named(self, name: str) -> Sequence[int]:
        """Names may repeat, as a chain's branches do."""
        return self._by_name.get(name, ())

    def having(self, slot: str, value: str) -> RowSet:
        return self.all_rows if value == DONTCARE else self._index[slot].get(value, 0)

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

    def differ_on(self, rows: RowSet, slot: str) -> bool:
        if not rows:
            return False
        return rows & self._index[slot][self.rows[first_row(rows)][slot]] != rows

    def spoken_value(self, row: int, slot: str) -> str:
        cell = self.rows[row][slot]
        return NOT_AVAILABLE if is_blank(cell) else cell

    def _entropies(self, rows: RowSet) -> tuple[float, ...]:
        """For each search slot, the entropy in nats of its values among these rows."""
        total = rows.bit_count()
        entropies = []
        for column in self._index.values():
            counts = ((rows & having).bit_count() for having in column.values())
            entropies.append(sum(n / total * math.log(total / n) for n in counts if n))
        return tuple(entropies)

    def _index_column(self, slot: str) -> dict[str, RowSet]:
        bitmaps: dict[str, bytearray] = defaultdict(lambda: bytearray(len(self.rows) // 8 + 1))
        for number, row in enumerate(self.rows):
            bitmaps[row[slot]][number >> 3] |= 1 << (number & 7)
        return {value: int.from_bytes(bits, "little") for value, bits in bitmaps.items()}
