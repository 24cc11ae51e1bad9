"""Reading a catalogue from delimited text."""

import csv
import io
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

from nextact.dialogue.catalogue import Row
from nextact.dialogue.errors import NextactError
from nextact.dialogue.files import read_text
from nextact.dialogue.spelling import fold

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_ROWS = 30


def read_table(path: Path, columns: Collection[str]) -> list[Row]:
    """The rows under the header that has all of `columns`, which keep the spelling given here."""
    text = read_text(path)
    wanted = {fold(column): column for column in columns}
    separator, header_line, header = _find_header(path, text, wanted)
    keys = [wanted.get(fold(title), title) for title in header]
    for key in keys:
        if key and keys.count(key) > 1:
            raise _bad_table(path, f"the header on line {header_line} has {key!r} twice")
    needed = max(keys.index(column) for column in wanted.values()) + 1
    rows = []
    for line, cells in _records(path, text, separator, strict=True):
        if line <= header_line or cells == header:
            continue
        if len(cells) < needed or any(cells[len(keys) :]):
            raise _bad_table(
                path, f"line {line} has {len(cells)} cells, but the header has {len(keys)}"
            )
        cells += [""] * (len(keys) - len(cells))
        rows.append({key: cell for key, cell in zip(keys, cells, strict=False) if key})
    if not rows:
        raise _bad_table(path, "there are no rows under the header")
    return rows


def _find_header(path: Path, text: str, wanted: dict[str, str]) -> tuple[str, int, list[str]]:
    """Knowing the columns settles both the separator and where the table starts."""
    fewest_missing = list(wanted.values())
    for separator in _SEPARATORS:
        for line, cells in islice(_records(path, text, separator), _HEADER_WITHIN_ROWS):
            titles = {fold(cell) for cell in cells}
            missing = [column for folded, column in wanted.items() if folded not in titles]
            if not missing:
                return separator, line, cells
            fewest_missing = min(fewest_missing, missing, key=len)
    raise _bad_table(path, f"the header has no column {', '.join(map(repr, fewest_missing))}")


def _records(
    path: Path, text: str, separator: str, strict: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Each non-empty record with the line that it starts on."""
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict
    )
    line = 1
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise _bad_table(path, f"check the quotation marks from line {line} ({error})") from error


def _bad_table(path: Path, cause: str) -> NextactError:
    return NextactError("invalid_catalogue", f"{path}: {cause}.")
