"""Days of the week as timetables write them: "Mon-Fri", "Weekends", "Daily except Sunday"."""

import re
from functools import partial
from typing import NamedTuple

from nextact.dialogue.domain.weekdays import days_in
from nextact.importer.raw import RawColumn, add_column, is_off, is_on, some
from nextact.importer.words import in_english, is_a, mentions, plain

WEEK = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_GROUPS = {"daily": range(7), "weekdays": range(5), "weekends": range(5, 7)}
_NEVER = "Never"
_TOKEN = re.compile(r"[^\W\d_]+|\d+|[-\u2013—]|[,;(\n]")
# As in "MWF" and "TuTh".
_INITIAL = re.compile(r"m|th|tu?|w|f|sa|su", re.IGNORECASE)
_INITIALS = re.compile(rf"\b(?:{_INITIAL.pattern}){{2,7}}\b", re.IGNORECASE)
# Elsewhere, "Mar" is a Spanish Tuesday.
_MARCH = re.compile(r"(?<=\d )mar\b(?!\W*[-\u2013])", re.IGNORECASE)
_LONGEST_PHRASE = 4
_ENOUGH = 0.8


class _Days(NamedTuple):
    # Monday is 0.
    numbers: set[int]
    # Whether the cell says nothing else, such as hours or "in term time".
    is_whole: bool


def day_named(text: str) -> str | None:
    name = in_english("days", text)
    return name if name in WEEK else None


def sense_of_days(title: str) -> str | None:
    """Whether the weekdays under this header are those on which a row is "open" or "closed"."""
    if mentions("special_days", title):
        return None
    return "closed" if mentions("closed", title) or is_a("days_off", title) else "open"


def gather_ticked_days(columns: list[RawColumn], notes: list[str]) -> None:
    """A column for each day, with a tick on the days when the row runs, becomes one list."""
    days = {column: day for column in columns if (day := day_named(column.header))}
    cells = {cell for column in days for cell in column.cells if cell.strip("-")}
    if len(days) < 3 or not all(is_on(cell) or is_off(cell) for cell in cells):
        return
    rows = zip(*(column.cells for column in days), strict=True)
    lists = [
        ", ".join(day for day, cell in zip(days.values(), row, strict=True) if is_on(cell))
        for row in rows
    ]
    columns[:] = [column for column in columns if column not in days]
    made = add_column(columns, "day", lists, "choice")
    made.has_lists = True
    notes.append(f"The ticks under the days of the week are now {made.slot}.")


def spell_out_days(columns: list[RawColumn], notes: list[str]) -> None:
    """Lists every day that a cell stands for, so that "Monday to Friday" is found on Wednesday."""
    for column in list(columns):
        if column.has_lists or column.purpose == "internal":
            continue
        sense = sense_of_days(column.title)
        read = partial(_read, are_off=sense == "closed")
        expected = mentions("days", column.title)
        sample = list(filter(None, column.cells[:200]))
        if sum(bool(read(cell, expected)) for cell in sample) <= _ENOUGH * len(sample) - expected:
            continue
        found = {cell: days for cell in set(column.cells) if (days := read(cell, True))}
        is_plain = all(
            len(own) == 1 and days_in(cell) == frozenset(own) for cell, (own, _) in found.items()
        )
        if is_plain or not any(days.numbers for days in found.values()):
            continue
        lists = {cell: ", ".join(WEEK[n] for n in sorted(own)) for cell, (own, _) in found.items()}
        # A blank would allow every day.
        lists = {cell: own or ("" if sense == "closed" else _NEVER) for cell, own in lists.items()}
        cells = [lists.get(cell, "") for cell in column.cells]
        unread = [c for c in column.cells if c and not (c in found and found[c].is_whole)]
        if unread:
            # The cells say more than the days, so they stay as they are, and are told on request.
            column.purpose = "fact"
            header = {"open": "day", "closed": "closed on"}.get(sense or "", f"{column.title} days")
            listed = add_column(columns, header, cells, after=column)
            notes.append(f"{listed.slot} has only the days of {some(unread, 3)}.")
        else:
            listed, column.cells = column, cells
            notes.append(f"The ranges in {column.header!r} were spelt out as days.")
        listed.purpose, listed.has_lists = "choice", True


def _read(cell: str, expected: bool, are_off: bool) -> _Days | None:
    """Initials, and other words beside the days, count only where days are `expected`."""
    terms = _terms(cell[:200], expected)
    if terms == ["never"]:
        return _Days(set(), True)
    if are_off:
        # Under "Closed", the cell "closed Mondays" lists Monday, and not the other six.
        terms = [term for term in terms if term != "closed"]
    given, excepted, clause = set[int](), set[int](), set[int]()
    is_exception = False
    for place, term in enumerate([*terms, ","]):
        if term in WEEK:
            last = WEEK.index(term)
            is_range = place > 1 and terms[place - 1] == "to" and terms[place - 2] in WEEK
            first = WEEK.index(terms[place - 2]) if is_range else last
            clause |= {(first + step) % 7 for step in range((last - first) % 7 + 1)}
        elif term in _GROUPS:
            clause |= {*_GROUPS[term]}
        elif term == "closed" and clause and "?" not in terms[place - 1 : place]:
            # "Sunday closed" is about the days before it, and "closed Sunday" about those after.
            if len(clause) < len(_GROUPS["weekdays"]):
                excepted, clause = excepted | clause, set()
            else:
                given, clause, is_exception = given | clause, set(), True
        elif term in (",", "except", "closed"):
            (excepted if is_exception else given).update(clause)
            clause, is_exception = set(), is_exception or term != ","
    days = _Days((given or set(range(7))) - excepted, "?" not in terms)
    return days if (given or excepted) and (days.is_whole or expected) else None


def _terms(cell: str, expected: bool) -> list[str]:
    """Each phrase as its key in the [days] of words.toml, or as "?" if it has none."""
    if expected:
        cell = _INITIALS.sub(_parted, cell)
    words, terms = _TOKEN.findall(_MARCH.sub("March", cell)), []
    while words:
        if not words[0].isalnum():
            terms.append("," if words.pop(0) in ",;(\n" else "to")
            continue
        length, term = 1, None
        for size in range(1, min(len(words), _LONGEST_PHRASE) + 1):
            if all(map(str.isalnum, words[:size])) and (own := _term(words[:size], expected)):
                length, term = size, own
        del words[:length]
        terms += [] if term == "filler" else [term or "?"]
    return terms


def _parted(initials: re.Match[str]) -> str:
    """ "Sat" is one day, and not a Saturday and a Tuesday."""
    return initials[0] if day_named(initials[0]) else " ".join(_INITIAL.findall(initials[0]))


def _term(words: list[str], expected: bool) -> str | None:
    text = " ".join(words)
    term = in_english("days", text)
    return None if term in WEEK and len(plain(text)) < 2 and not expected else term
