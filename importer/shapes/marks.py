"""Short marks that stand for a yes, a no or a count: a tick, a database's `t`, "FULL"."""

from nextact.importer.raw import RawColumn, is_off, is_on
from nextact.importer.words import is_a

_TICKS = frozenset("xX✓✔✅")


def spell_out_marks(columns: list[RawColumn], notes: list[str]) -> None:
    for column in columns:
        cells = set(column.cells) - {"", "-"}
        words = {cell for cell in cells if not cell.isdecimal()}
        if cells == {"t", "f"}:
            column.cells = [{"t": "yes", "f": "no"}.get(cell, "") for cell in column.cells]
        elif cells & _TICKS and all(map(is_off, cells - _TICKS)):
            column.cells = ["yes" if is_on(cell) else "no" for cell in column.cells]
            notes.append(f"Under {column.header!r}, a tick is a yes, and anything else a no.")
        elif is_a("quantity", column.title) and cells > words and all(map(is_off, words)):
            column.cells = ["0" if cell in words else cell for cell in column.cells]
