"""Finding the table among a file's records: its header, its rows, and what surrounds them."""

import re
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from pathlib import Path
from statistics import median_high

from nextact.dialogue.domain.tables import HEADER_WITHIN_ROWS, Record, bad_table
from nextact.importer.raw import RawColumn, add_column, lines_named, some
from nextact.importer.sections import filled, lone_text, split_sections
from nextact.importer.shapes.days import day_named
from nextact.importer.tidying import tidied
from nextact.importer.words import in_english, is_a, mentions

# A title or a note fills fewer of the table's cells than this.
_HEADER_FILL = 0.75
_YEAR = re.compile(r"(19|20)\d\d")
_ONLY_A_NUMBER = re.compile(r"[-+]?[\d.,][\d.,/-]*")
_AMOUNT = re.compile(r"\D{0,4}\d[\d.,' ]*\D{0,4}|\W{1,3}")
_MONEY = "R$€£¥₹ "
# A line of these alone is drawn across the table, and is no row.
_RULES = "-\u2013—=_ "
_GROUPS = ("category", "section", "type", "day", "date", "country", "region")


def find_columns(path: Path, records: Sequence[Record], notes: list[str]) -> list[RawColumn]:
    records = _with_one_header_line(records)
    place = _header_place(path, records)
    header_line, header = records[place]
    rows = [row for row in records[place + 1 :] if "".join(row[1]).strip(_RULES)]
    if len(rows) > 1 and _is_units(rows[0][1], rows[1][1]):
        notes.append(f"Line {rows.pop(0)[0]} looks like a row of units, and was left out.")
    rows = _without_totals(_without_filler(rows, header), filled(header), notes)
    above = (lone_text(cells) for _, cells in reversed(records[:place]))
    title = next((text for text in above if ": " not in text), "")
    header, rows, headings = split_sections(title, records[place], rows, notes)
    if place > (title in headings):
        notes.append(f"The header is on line {header_line}. What is above it was left out.")
    if not rows:
        raise bad_table(path, "there are no rows under the header")
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise bad_table(
                path, f"line {line} has more cells than the {len(header)} of the header"
            )
    columns: list[RawColumn] = []
    empty = []
    for index, name in enumerate(header):
        cells = [row[index] if index < len(row) else "" for _, row in rows]
        if any(cells):
            add_column(columns, name, tidied(cells))
        elif name:
            empty.append(name)
    if any(headings):
        name = _heading_header(headings, empty, columns)
        empty = [each for each in empty if each != name]
        add_column(columns, name, tidied(headings), "choice")
        notes.append(f"The headings {some(filter(None, headings))} are now {columns[-1].slot}.")
    if empty:
        notes.append(f"Columns that hold no values were left out: {some(empty)}.")
    for column in columns[:2]:
        _fill_groups(column, notes)
    return columns


def _with_one_header_line(records: Sequence[Record]) -> Sequence[Record]:
    """Joins a header of two lines, in which "Price" spans "Small" and "Large" below it."""
    for place, ((line, upper), (_, lower)) in enumerate(pairwise(records[:HEADER_WITHIN_ROWS])):
        pairs = list(zip_longest(upper, lower, fillvalue=""))
        spanned = [top for top, below in pairs if below]
        is_words = not any(_ONLY_A_NUMBER.fullmatch(cell) for cell in (*upper, *lower))
        if upper[0] and not lower[0] and is_words and spanned[:1] != [""] and "" in spanned:
            header, span = [], ""
            for top, below in pairs:
                span = top or span
                header.append(f"{span} {below}" if below else top)
            return [*records[:place], (line, header), *records[place + 2 :]]
        if filled(upper) > 2:
            break
    return records


def _header_place(path: Path, records: Sequence[Record]) -> int:
    first = [cells for _, cells in records[:HEADER_WITHIN_ROWS]]
    widest = max(map(filled, first), default=0)
    if widest < 2:
        raise bad_table(path, "it holds no table of two or more columns")
    # An exported index has a column but no heading. "Updated:" begins a note.
    enough = max(_HEADER_FILL * widest, 2)
    full = [n for n, cells in enumerate(first) if filled(cells) + (not cells[0]) >= enough]
    place = next((n for n in full if not first[n][0].endswith(":")), full[0])
    numbers = [cell for cell in first[place] if _ONLY_A_NUMBER.fullmatch(cell.strip(_MONEY))]
    one_column_a_year = len(numbers) > 1 and all(map(_YEAR.fullmatch, numbers))
    if len(numbers) * 4 >= filled(first[place]) and not one_column_a_year:
        line = records[place][0]
        raise bad_table(
            path, f"line {line} looks like data, not a header. Add a row of column names"
        )
    return place


def _is_units(cells: Sequence[str], below: Sequence[str]) -> bool:
    """Words that stand only above numbers."""
    pairs = [(cell, under) for cell, under in zip(cells, below, strict=False) if cell.strip("-")]
    return (
        not cells[0]
        and any(under for _, under in pairs)
        and all(
            _ONLY_A_NUMBER.fullmatch(under or "0") and not _ONLY_A_NUMBER.fullmatch(cell)
            for cell, under in pairs
        )
    )


def _without_filler(rows: list[Record], header: Sequence[str]) -> list[Record]:
    """A cell that was dragged down the whole sheet also stands beside headings and headers."""
    filler = [
        index
        for index, cell in enumerate(rows[0][1] if rows else ())
        if cell and all(cells[index : index + 1] == [cell] for _, cells in rows)
    ]
    if not filler:
        return rows
    bare = [(line, ["" if n in filler else c for n, c in enumerate(cells)]) for line, cells in rows]
    no_rows = [filled(cells) < 2 or cells[:2] == header[:2] for _, cells in bare]
    if sum(no_rows) * 2 >= len(rows):
        return rows
    kept = (
        own if is_no_row else row for own, row, is_no_row in zip(bare, rows, no_rows, strict=True)
    )
    return [row for row in kept if any(row[1])]


def _without_totals(rows: list[Record], width: int, notes: list[str]) -> list[Record]:
    """Leaves out sums, and the notes and lines to sign that follow the last row."""
    usual = median_high([count for _, cells in rows if (count := filled(cells)) > 1] or [0])
    end = len(rows)
    for place in reversed(range(1, len(rows))):
        line, cells = rows[place]
        label, is_full = _total_label(cells), filled(cells) >= max(usual, 3)
        # "Total Body", with every cell filled, is some class.
        if (label and not (is_full and " " in label)) or _is_note(cells, width):
            end = place
        elif filled(cells) >= min(usual, 3):
            break
        elif filled(cells) == 1 and line > rows[place - 1][0] + 1 and place + 1 == end:
            end = place
    # With no amount, "Delivery" may be a heading.
    sums = [
        n for n, cells in rows[:end] if 1 < filled(cells) < max(usual, 3) and _total_label(cells)
    ]
    if lines := [*sums, *(line for line, _ in rows[end:])]:
        notes.append(f"What looks like a total or a note was left out: {lines_named(lines)}.")
    left_out = set(lines)
    return [row for row in rows if row[0] not in left_out]


def _total_label(cells: Sequence[str]) -> str | None:
    """Such as "Total" or "VAT 19%", if besides it there are only amounts."""
    labels = [cell for cell in cells if cell and not _AMOUNT.fullmatch(cell)]
    label = re.sub(r"[\d.,]+ ?%", "", labels[0]).strip() if len(labels) == 1 else ""
    return label if label and is_a("total", label) else None


def _is_note(cells: Sequence[str], width: int) -> bool:
    texts = [cell for cell in cells if cell.strip("_. ")]
    if all(text.rstrip("_. ").endswith(":") for text in texts):
        return True
    is_sentence = ": " in texts[0] or texts[0][0] == "*" or texts[0].count(" ") > 4
    is_sentence |= " " in texts[0] and (mentions("price", texts[0]) or mentions("total", texts[0]))
    return len(texts) == 1 and (is_sentence or (len(cells) == 1 and width > 2))


def _heading_header(
    headings: Sequence[str], empty: Sequence[str], columns: Sequence[RawColumn]
) -> str:
    """The headings may stand in a column of their own, whose other cells are empty."""
    if all(day_named(heading) for heading in set(headings)):
        return "day"
    own = [header for header in empty if in_english("labels", header) in _GROUPS]
    has_category = any(in_english("labels", column.header) == "category" for column in columns)
    return own[0] if own else "section" if has_category else "category"


def _fill_groups(column: RawColumn, notes: list[str]) -> None:
    """A category or a day that is written once, on the first of its rows."""
    is_group = in_english("labels", column.header) in _GROUPS or day_named(column.cells[0])
    if not (is_group and column.cells[0]):
        return
    given = list(filter(None, column.cells))
    if len(set(given)) == len(given) <= 0.6 * len(column.cells):
        for row, cell in enumerate(column.cells):
            column.cells[row] = cell or column.cells[row - 1]
        notes.append(f"An empty cell of {column.header!r} was taken to repeat the one above.")
