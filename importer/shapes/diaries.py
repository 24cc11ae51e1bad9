"""Diaries and database exports: which slots are taken, and which columns are only bookkeeping."""

import re
from collections.abc import Sequence

from nextact.importer.raw import RawColumn, add_column, column_of, is_off, is_on
from nextact.importer.shapes.schedules import holds_times
from nextact.importer.words import in_english, is_a, mentions, spoken_words

_MOST_STATES = 20
_COUNT = re.compile(r"\d{0,9}")
_TIMESTAMP = re.compile(r"\d+[-./]\d+[-./]\d+[ T](?!00:00)\d\d?:\d\d(?::(\d\d))?")


def mark_bookkeeping(columns: Sequence[RawColumn]) -> None:
    """Marks when and by whom a row was entered, and keys such as "Stylist ID", as internal."""
    titles = [spoken_words(column.title) for column in columns]
    has_times = any(map(holds_times, columns))
    for column, words in zip(columns, titles, strict=True):
        is_key = _is_key(words, titles) or _is_key(words[1:] + words[:1], titles)
        if is_key or _is_timestamp(column, has_times) or is_a("bookkeeping", column.title):
            column.purpose = "internal"


def _is_key(words: list[str], titles: Sequence[list[str]]) -> bool:
    """Such as "Stylist ID", "Booking No", or "Stylist code" beside "Stylist"."""
    *thing, last = words or [""]
    is_numbered = thing in titles or is_a("record", " ".join(thing))
    return bool(thing) and (is_a("key", last) or (is_a("code", last) and is_numbered))


def _is_timestamp(column: RawColumn, has_times: bool) -> bool:
    """Nothing that a caller chooses begins at twelve seconds past, or has its time elsewhere."""
    seconds = {found[1] or "00" for found in map(_TIMESTAMP.match, column.cells[:20]) if found}
    is_spare = has_times and seconds and not in_english("labels", column.title)
    return not mentions("time", column.title) and bool(seconds - {"00", "59"} or is_spare)


def mark_taken_slots(columns: list[RawColumn], notes: list[str]) -> None:
    """However a diary shows that a slot is taken, it gains a column that a rule can test."""
    if _count_places_left(columns, notes):
        return
    has_times = any(
        holds_times(each) or in_english("labels", each.title) in ("day", "date") for each in columns
    )
    is_diary = has_times and any(mentions("diary", column.title) for column in columns)
    signs = {c: taken for c in columns if (taken := _taken_by(c, has_times, is_diary))}
    if not signs:
        return
    taken = [any(row) for row in zip(*signs.values(), strict=True)]
    # A client's name, number and notes stand only in taken rows, and have no place in a catalogue.
    free = [row for row, is_taken in enumerate(taken) if not is_taken]
    private = [c for c in columns if free and all(c.cells[row] in ("", "-", "no") for row in free)]
    columns[:] = [column for column in columns if column not in (*signs, *private)]
    add_column(columns, "booked", ["yes" if is_taken else "no" for is_taken in taken])
    headers = ", ".join(repr(column.header) for column in signs)
    notes.append(f"{sum(taken):,} of the {len(taken):,} rows are taken, going by {headers}.")
    if dropped := [repr(column.header) for column in private if column not in signs]:
        notes.append(f"Only taken rows fill {', '.join(dropped)}, which was left out.")


def _taken_by(column: RawColumn, has_times: bool, is_diary: bool) -> list[bool] | None:
    """Which rows this column shows to be taken. None if it is about something else."""
    title, values = column.title, {cell for cell in column.cells if cell.strip("-")}
    is_attendee = is_diary and is_a("attendee", title)
    if len(values) > _MOST_STATES and not (
        is_attendee or is_a("taken", title) or is_a("client", title)
    ):
        return None
    vacant = {value for value in values if is_a("vacant", value)}
    is_flag = all(is_on(value) or is_off(value) for value in values)
    are_words = not any(re.search(r"\d", value) for value in values)
    are_names = has_times and are_words
    is_state = is_a("published", title) or is_a("stock", title)
    says_taken = are_words and any(is_a("taken", value) for value in values)
    if is_a("taken", title) and (has_times or mentions("booked", title)) and (is_flag or are_names):
        taken = {value for value in values - vacant if not (is_a("no", value) or value == "0")}
    elif has_times and (is_a("client", title) or (is_attendee and are_words and not is_flag)):
        taken = values - vacant
        if all(cell in taken for cell in column.cells):
            return None
    elif is_diary and is_a("vacant", title) and is_flag:
        return [not is_on(cell) for cell in column.cells]
    elif vacant and ((is_state and is_diary) or (says_taken and (is_state or is_diary))):
        # Beside "free", any state that is not known to be on offer is taken, such as "lunch".
        taken = {v for v in values - vacant if not (is_on(v) or mentions("nearly_full", v))}
    elif is_state and says_taken:
        taken = {value for value in values if is_a("taken", value) or is_off(value)}
    else:
        return None
    return [cell in taken for cell in column.cells]


def _count_places_left(columns: list[RawColumn], notes: list[str]) -> bool:
    """A session is full once its bookings reach its capacity."""
    capacity, booked = column_of("capacity", columns), column_of("booked", columns)
    if not (capacity and booked) or column_of("stock", columns):
        return False
    # A table that seats four is taken by one booking.
    is_flag = is_a("taken", booked.title) and {*booked.cells} <= {"", "0", "1"}
    if is_flag or not all(map(_COUNT.fullmatch, (*capacity.cells, *booked.cells))):
        return False
    left = [
        str(max(int(places) - int(taken or 0), 0)) if places else ""
        for places, taken in zip(capacity.cells, booked.cells, strict=True)
    ]
    capacity.purpose = booked.purpose = "fact"
    made = add_column(columns, "places left", left)
    notes.append(f"{made.slot} is {capacity.header!r} less {booked.header!r}.")
    return True
