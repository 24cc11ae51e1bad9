"""A table's columns while their cells are still as they were typed."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Literal

from nextact.dialogue.domain.spelling import fold
from nextact.importer.words import header_words, is_a

# Between the levels of a category, as in "Garden > Tools".
PATH_MARK = " > "

Purpose = Literal["choice", "fact", "internal"] | None


@dataclass(eq=False)
class RawColumn:
    header: str
    slot: str
    cells: list[str]
    # What the table's shape shows it to be: a way to choose a row, something to tell on request,
    # or the business's own bookkeeping.
    purpose: Purpose = None
    # Whether commas in it are known to part a list.
    has_lists: bool = False
    # The rows whose cell is a copy made by `unfold`. They say nothing of how often values repeat.
    copies: frozenset[int] = frozenset()

    @property
    def title(self) -> str:
        """Its header, unless the column has been given a plainer name."""
        return self.header if self.slot.startswith(slug(self.header) or "?") else self.slot


def add_column(
    columns: list[RawColumn],
    header: str,
    cells: list[str],
    purpose: Purpose = None,
    after: RawColumn | None = None,
) -> RawColumn:
    slot = unused(slug(header) or "column", {column.slot for column in columns})
    column = RawColumn(header, slot, cells, purpose)
    columns.insert(columns.index(after) + 1 if after else len(columns), column)
    return column


def rename(column: RawColumn, slot: str, columns: Iterable[RawColumn]) -> None:
    column.slot = unused(slot, {other.slot for other in columns if other is not column})


def unfold(
    columns: list[RawColumn],
    group: Mapping[RawColumn, str],
    label_header: str,
    cell_header: str,
    keep_empty: bool = False,
) -> tuple[RawColumn, RawColumn]:
    """Makes a row of each filled cell in a group of columns, each of which has a label.

    The group gives way to two new columns, of the labels and of the cells. With `keep_empty`, a row
    that fills none of the group stays, with both empty.
    """
    made: list[tuple[int, str, str]] = []
    for row in range(len(columns[0].cells)):
        own = [(row, label, each.cells[row]) for each, label in group.items() if each.cells[row]]
        made += own or [(row, "", "")] * keep_empty
    columns[:] = [column for column in columns if column not in group]
    repeat_rows(columns, [row for row, _, _ in made])
    return (
        add_column(columns, label_header, [label for _, label, _ in made], "choice"),
        add_column(columns, cell_header, [cell for _, _, cell in made]),
    )


def column_of(kind: str, columns: Iterable[RawColumn]) -> RawColumn | None:
    return next((column for column in columns if is_a(kind, column.title)), None)


def keep_rows(columns: Iterable[RawColumn], rows: Sequence[int]) -> None:
    for column in columns:
        column.cells = [column.cells[row] for row in rows]


def repeat_rows(columns: Sequence[RawColumn], rows: Sequence[int]) -> None:
    """Like `keep_rows`, and a row that is named again counts as a copy."""
    keep_rows(columns, rows)
    copies = frozenset(n for n in range(1, len(rows)) if rows[n] == rows[n - 1])
    for column in columns:
        column.copies = copies


def is_on(cell: str) -> bool:
    return cell in ("1", "✓", "✔", "✅") or is_a("yes", cell) or is_a("on", cell)


def is_off(cell: str) -> bool:
    """WooCommerce writes -1 for a draft."""
    words = any(is_a(kind, cell) for kind in ("no", "off", "sold_out"))
    return words or cell.startswith(("0/", "0 / ", "0 of ")) or cell in ("0", "-1", "✗", "✘", "❌")


def slug(text: str) -> str:
    """`Country.of.Origin` and `country of origin` are both `country_of_origin`."""
    return "_".join(header_words(fold(text)))


def unused(name: str, taken: set[str]) -> str:
    return next(each for n in count(1) if (each := name if n == 1 else f"{name}_{n}") not in taken)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def lines_named(lines: Sequence[int]) -> str:
    return f"line{'s' * (len(lines) > 1)} {some(lines, 20)}"


def some(things: Iterable[object], most: int = 5) -> str:
    """The first few, for a note."""
    distinct = list(dict.fromkeys(things))
    return ", ".join(map(repr, distinct[:most])) + ", ..." * (len(distinct) > most)
