"""Timetables: one row for each session, and one time or date in each cell."""

import re

from nextact.importer.raw import RawColumn, add_column, is_off, repeat_rows, slug, unfold
from nextact.importer.shapes.days import day_named
from nextact.importer.times import clock_time
from nextact.importer.words import in_english, mentions

_SPAN = re.compile(r"(\d.{0,9}?) ?(?:[-\u2013—]| to | bis | a | à ) ?(\d.{0,12})", re.IGNORECASE)
# The time is taken as it is written, whatever offset from UTC follows it.
_MOMENT = re.compile(
    r"(\d{1,4}[-./ ]\w{1,9}[-./ ]\d{1,4})(?:T|,? | at )(\d\d?:\d\d)(?::00(?:\.0+)?)?"
    r"( ?[ap]m)?(?:Z| ?[-+]\d\d:?\d\d|\+\d\d| UTC)?",
    re.IGNORECASE,
)
_WEEKDAY_FIRST = re.compile(r"([^\W\d]+)\.?,? (.*\d{4}.*)")
_LIST_MARK = re.compile(r" ?[,;|/&] ?|(?<=\d\d) (?=\d)")
_SAMPLED = 200
_HALF_OF_DAY = re.compile(r"[ap]\.?m\.?$", re.IGNORECASE)


def unfold_week(columns: list[RawColumn], notes: list[str]) -> None:
    """A column for each day becomes a row for each filled cell."""
    days = {column: column.header for column in columns if day_named(column.header)}
    if len(days) < 2 or len(days) == len(columns):
        return
    for column in days:
        column.cells = ["" if _is_empty(cell) else cell for cell in column.cells]
    if all(map(holds_times, days)):
        unfold(columns, days, "day", "time")
    elif holds_times(columns[0]):
        unfold(columns, days, "day", "session")
        columns[0].header = columns[0].header or "time"
        columns[0].slot = slug(columns[0].header)
    else:
        return
    notes.append("Each filled cell under a day of the week became a row.")


def unfold_listed_times(columns: list[RawColumn], notes: list[str]) -> None:
    """A cell such as "14:00, 17:15, 20:30" becomes a row for each time."""
    for column in columns:
        expected = mentions("time", column.title)
        sample = [_LIST_MARK.split(cell) for cell in column.cells[:_SAMPLED] if cell]
        has_lists = any(own[1:] for own in sample) and not mentions("price", column.title)
        if has_lists and all(clock_time(time, expected) for own in sample for time in own):
            lists = [_LIST_MARK.split(cell) for cell in column.cells]
            repeat_rows(columns, [row for row, own in enumerate(lists) for _ in own])
            column.cells, column.copies = [time for own in lists for time in own], frozenset()
            notes.append(f"Each time in {column.header!r} became a row.")
            return


def _is_empty(cell: str) -> bool:
    return is_off(cell) or cell.strip("-\u2013— ").lower() in ("", "off", "n/a")


def holds_times(column: RawColumn) -> bool:
    first = next(filter(None, column.cells), "")
    expected = mentions("time", column.title) or bool(day_named(column.header)) or not column.header
    return bool(clock_time(first, expected) or _span(first))


def split_times(columns: list[RawColumn], notes: list[str]) -> None:
    """Splits "9:00 - 10:00" into a start and an end, and "2031-03-04 09:00" into date and time."""
    for column in [each for each in columns if each.purpose is None]:
        first = next(filter(None, column.cells), "")
        if _without_weekday(first) != first:
            column.cells = list(map(_without_weekday, column.cells))
        if _span(first) and (mentions("time", column.title) or ":" in first):
            spans = {cell: _span(cell) or (cell, "") for cell in set(column.cells)}
            _split(column, columns, "end", spans, notes).purpose = "fact"
        elif _MOMENT.fullmatch(_without_weekday(first)):
            _split_moments(column, columns, notes)
    times = list(filter(holds_times, columns))
    for column in times if len(times) > 1 else ():
        if mentions("until", column.title) or in_english("labels", column.title) == "end time":
            # "After six" is then about the start alone.
            column.purpose = column.purpose or "fact"


def _without_weekday(cell: str) -> str:
    """ "Tue 4 March 2031" is a date like any other."""
    found = _WEEKDAY_FIRST.fullmatch(cell)
    return (
        found[2]
        if found and len(found[1]) > 1 and day_named(found[1]) and found[2].count(" ") != 1
        else cell
    )


def _span(cell: str) -> tuple[str, str] | None:
    found = _SPAN.fullmatch(cell)
    end = found and clock_time(found[2], True)
    if not (found and end):
        return None
    start = clock_time(found[1], True)
    if _HALF_OF_DAY.search(found[2]) and not _HALF_OF_DAY.search(found[1]):
        # In "6:30-7:15 pm" the start is the last such time before the end.
        halves = (clock_time(f"{found[1]} {half}", True) for half in ("pm", "am"))
        start = next((each for each in halves if each and each <= end), start)
    return (start, end) if start else None


def _split_moments(column: RawColumn, columns: list[RawColumn], notes: list[str]) -> None:
    found = {cell: _MOMENT.fullmatch(cell) for cell in set(column.cells) if cell}
    pairs = {cell: (each[1], each[2] + (each[3] or "")) for cell, each in found.items() if each}
    if len(pairs) < len(found):
        return
    if mentions("date", column.title):
        _split(column, columns, f"{column.slot} time".removeprefix("date "), pairs, notes)
        return
    times_first = {cell: (time, date) for cell, (date, time) in pairs.items()}
    date = _split(column, columns, f"{column.slot.removesuffix('_at')} date", times_first, notes)
    if in_english("labels", column.title) == "end time":
        date.purpose = "fact"


def _split(
    column: RawColumn,
    columns: list[RawColumn],
    header: str,
    pairs: dict[str, tuple[str, str]],
    notes: list[str],
) -> RawColumn:
    """Leaves the first of each cell's pair in the column, and gives a new one of the seconds."""
    firsts, seconds = zip(*(pairs.get(cell, ("", "")) for cell in column.cells), strict=True)
    column.cells = list(firsts)
    second = add_column(columns, header, list(seconds), after=column)
    notes.append(f"{column.header!r} was split into {column.slot} and {second.slot}.")
    return second
