"""One column as arrays of small numbers, which NumPy compares in a few microseconds."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from nextact.dialogue.domain import quantities
from nextact.dialogue.domain.rows import Mask
from nextact.dialogue.domain.slots import Facet, Slot
from nextact.dialogue.domain.wishes import Bound

Codes = NDArray[np.integer]

# Up to this many values, a comparison for each is faster than a look-up for each row.
_FEW = 16
_FIRST_STRETCH = 1024


class Index:
    """The values of each row's cell. A value's code is its place in `values`."""

    def __init__(
        self, cells: Sequence[str], facet_of: Mapping[str, Facet], values: Sequence[str]
    ) -> None:
        self.facets = list(map(facet_of.__getitem__, cells))
        self.values = values
        self.blank = len(values)
        self._code = {value: code for code, value in enumerate(values)}
        # Of each row's first value. A list's further values are apart, each with its row.
        self.codes = self._coded(self._code[own[0]] if own else self.blank for own in self.facets)
        self.has_lists = any(len(own) > 1 for own in facet_of.values())
        lengths = np.fromiter(map(len, self.facets) if self.has_lists else (), np.intp)
        self._further_rows = np.repeat(np.arange(len(lengths)), np.maximum(lengths - 1, 0))
        further = chain.from_iterable(own[1:] for own in self.facets) if self.has_lists else ()
        self._further_codes = self._coded(map(self._code.__getitem__, further))
        # Rows with the same values, in whatever order, are of one kind.
        self.kinds: Codes = self.codes
        if self.has_lists:
            kinds: dict[Facet, int] = {}
            numbers = (kinds.setdefault(tuple(sorted(own)), len(kinds)) for own in self.facets)
            self.kinds = np.fromiter(numbers, np.int32)

    def holding(self, values: Iterable[str]) -> Mask:
        """The rows that have any of the values."""
        wanted = [self._code[value] for value in values if value in self._code]
        if len(wanted) > _FEW:
            is_wanted = np.zeros(self.blank + 1, np.bool_)
            is_wanted[wanted] = True
            return self._where(is_wanted.take)
        mask = np.zeros(len(self.codes), np.bool_)
        for code in wanted:
            mask |= self._where(lambda codes, code=code: codes == code)  # type: ignore[misc]
        return mask

    def values_in(self, rows: Mask, at_most: int) -> list[str] | None:
        """In the order of `values`."""
        found: list[int] = []
        left, further_left = rows & (self.codes != self.blank), rows[self._further_rows]
        while left.any() or further_left.any():
            if len(found) >= at_most:
                return None
            code = self.codes[left.argmax()] if left.any() else self._further_codes[further_left][0]
            found.append(int(code))
            left &= self.codes != code
            further_left &= self._further_codes != code
        return [self.values[code] for code in sorted(found)]

    def _where(self, test: Callable[[Codes], Mask]) -> Mask:
        mask = test(self.codes)
        if self.has_lists:
            mask[self._further_rows[test(self._further_codes)]] = True
        return mask

    def _coded(self, codes: Iterable[int]) -> Codes:
        return np.fromiter(codes, np.min_scalar_type(self.blank))


class Scale(Index):
    """A column of quantities. Its codes rise with them, so a bound is a comparison of codes."""

    def __init__(self, slot: Slot, cells: Sequence[str], facet_of: Mapping[str, Facet]) -> None:
        self._slot = slot
        super().__init__(cells, facet_of, sorted(set(chain(*facet_of.values())), key=self._measure))
        # A list counts as its lowest value going up, and as its highest going down.
        lowest, highest = self.codes.astype(np.intp), self.codes.astype(np.intp)
        np.minimum.at(lowest, self._further_rows, self._further_codes)
        np.maximum.at(highest, self._further_rows, self._further_codes)
        self._rising = np.argsort(lowest.astype(self.codes.dtype), kind="stable")
        falling = np.where(highest == self.blank, self.blank, self.blank - 1 - highest)
        self._falling = np.argsort(falling.astype(self.codes.dtype), kind="stable")

    def between(self, lower: Bound | None, upper: Bound | None) -> Mask:
        """The rows with a quantity inside both bounds. None meets a bound that is no quantity."""
        start, stop = 0, self.blank
        for bound in filter(None, (lower, upper)):
            if (limit := self._slot.measure(bound.value)) is None:
                stop = 0
                continue
            bisect = bisect_left if bound.op in ("<", ">=") else bisect_right
            place = bisect(self.values, limit, key=self._measure)
            start, stop = (
                (max(start, place), stop) if ">" in bound.op else (start, min(stop, place))
            )
        return self._where(lambda codes: (codes >= start) & (codes < stop))

    def in_order(self, rows: Mask, descending: bool) -> Iterator[int]:
        """Blanks last, and ties in row order. It looks no further ahead than it has come."""
        order = self._falling if descending else self._rising
        start = 0
        while start < len(order):
            stretch = order[start : 2 * start + _FIRST_STRETCH]
            yield from map(int, stretch[rows.take(stretch)])
            start += len(stretch)

    def _measure(self, value: str) -> float:
        return quantities.measure(self._slot.scale, value)
