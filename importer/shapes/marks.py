"""Short marks that stand for a yes, a no, a count or every value: a tick, "FULL", "Any"."""

import re

from nextact.importer.raw import RawColumn, is_off
from nextact.importer.words import is_a, plain

_TICKS, _CROSSES = frozenset("xX✓✔✅"), frozenset("✗✘❌")
# A column with more distinct cells than this holds no marks.
_FEW = 20


def spell_out_marks(columns: list[RawColumn], notes: list[str]) -> None:
    """However a column spells its yes and its no, it gets one word for each."""
    for column in columns:
        cells = set(column.cells) - {"", "-"}
        words = {cell for cell in cells if not cell.isdecimal()}
        if len(words) > _FEW:
            continue
        yeses = {cell for cell in words if cell in _TICKS or cell == "t" or is_a("yes", cell)}
        noes = {cell for cell in words if cell in _CROSSES or cell == "f" or is_a("no", cell)}
        if yeses and yeses <= _TICKS and cells == yeses | noes:
            column.cells = ["yes" if cell in yeses else "no" for cell in column.cells]
            notes.append(f"Under {column.header!r}, a tick is a yes, and anything else a no.")
        elif yeses and noes:
            spelt = dict.fromkeys(yeses, "yes") | dict.fromkeys(noes, "no")
            # Among mostly other words, "N" may be the north.
            if len(spelt) * 3 >= len(cells) * 2:
                column.cells = [spelt.get(cell, cell) for cell in column.cells]
        elif is_a("quantity", column.title) and cells > words and all(map(is_off, words)):
            column.cells = ["0" if cell in words else cell for cell in column.cells]


def spell_out_any(columns: list[RawColumn], notes: list[str]) -> None:
    """A row whose level is "Any" or "All levels" is found by each level that the others have."""
    for column in columns:
        cells = dict.fromkeys(filter(None, column.cells))
        if column.purpose in ("fact", "internal") or len(cells) > _FEW:
            continue
        header = re.compile(rf" {re.escape(plain(column.title).removesuffix('s'))}s?$")
        every = {cell for cell in cells if is_a("any", header.sub("", plain(cell)))}
        others = [cell for cell in cells if cell not in every]
        if every and len(others) > 1 and not any(map(str.isdecimal, others)):
            column.cells = [", ".join(others) if cell in every else cell for cell in column.cells]
            column.has_lists = True
            notes.append(f"Under {column.header!r}, {min(every)!r} now stands for every value.")
