"""Proposing each column's role, with the reason."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from nextact.dialogue.domain.importing.columns import Column
from nextact.dialogue.domain.importing.layout import slug
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.errors import NextactError, unknown_name

MAX_PROPOSED = 8
_MOST_NUMBERS_AS_THEY_ARE = 8
_LONGEST_SPOKEN = 30
_LONGEST_NAME = 60
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{2,4}|\w+ \d\d?(st|nd|rd|th)?, \d{4}")


@dataclass
class Role:
    column: Column
    kind: Literal["name", "search", "info", "unused"]
    reason: str
    # For a number: each range's name, and the bound that it lies below.
    ranges: dict[str, float] = field(default_factory=dict)


def propose(
    columns: Sequence[Column], name: str | None, search: Sequence[str] | None
) -> list[Role]:
    """In the order name, search, information, unused. There may be no name."""
    name_role = Role(_find(columns, name), "name", "as you asked") if name else _guess_name(columns)
    others = [column for column in columns if not name_role or column is not name_role.column]
    if search:
        asked = list(dict.fromkeys(_find(columns, each) for each in search))
        for column in asked:
            if column not in others or not column.filled:
                cause = "holds no values" if column in others else "names the rows"
                detail = f"The column {column.header!r} {cause}, so it cannot be a search slot."
                raise NextactError("no_search_slots", detail)
        roles = [Role(column, "search", "as you asked", _ranges(column)) for column in asked]
        roles += [_not_searched(c, "not in --search") for c in others if c not in asked]
    else:
        roles = _guess_search(others)
    order = ("search", "info", "unused")
    roles.sort(key=lambda role: order.index(role.kind))
    if not roles or roles[0].kind != "search":
        reasons = "; ".join(f"{role.column.slot}: {role.reason}" for role in roles[:8])
        raise NextactError(
            "no_search_slots", f"No column suits a search ({reasons}). Choose with --search."
        )
    return [name_role, *roles] if name_role else roles


def _find(columns: Sequence[Column], name: str) -> Column:
    by_slot = {column.slot: column for column in columns}
    if slug(name) not in by_slot:
        raise unknown_name("column", name, by_slot)
    return by_slot[slug(name)]


def _guess_name(columns: Sequence[Column]) -> Role | None:
    def could_name(column: Column, distinct: float) -> bool:
        rows = len(column.values)
        plain = not (column.is_list or column.is_contact or column.is_id or column.numbers)
        full = column.filled >= 0.9 * rows and len(column.counts) >= distinct * rows
        return plain and full and column.mean_length <= _LONGEST_NAME

    for column in columns:
        if column.slot == NAME:
            return Role(column, "name", "its header says so")
    # `name_en` names the row itself more often than `owner_name` does.
    for column in sorted(columns, key=lambda each: not each.slot.startswith((NAME, "title"))):
        if re.search(r"^(name|title)|(name|title)$", column.slot) and could_name(
            column, distinct=0.5
        ):
            return Role(column, "name", "its header says so, and most rows differ in it")
    for column in columns:
        if could_name(column, distinct=0.9) and not _is_dates(column):
            return Role(column, "name", "the first text that nearly every row has its own of")
    return None


def _guess_search(columns: Sequence[Column]) -> list[Role]:
    roles, chosen = [], list[Column]()
    for column in sorted(columns, key=_appeal, reverse=True):
        objection = _objection(column) or next(
            (f"it says the same as {other.slot}" for other in chosen if _same_split(column, other)),
            None,
        )
        if objection is None and len(chosen) == MAX_PROPOSED:
            objection = f"{MAX_PROPOSED} better ones were found"
        if objection:
            roles.append(_not_searched(column, objection))
        else:
            chosen.append(column)
            roles.append(Role(column, "search", _merit(column), _ranges(column)))
    return roles


def _not_searched(column: Column, reason: str) -> Role:
    if column.is_id or not column.filled:
        return Role(column, "unused", "an identifier" if column.filled else "it is empty")
    return Role(column, "info", reason)


def _objection(column: Column) -> str | None:
    rows, distinct = len(column.values), len(column.counts)
    if column.filled * 2 < rows:
        return "most rows leave it empty"
    if column.is_contact or column.is_id:
        return "a contact detail"
    if column.is_list and all(value[-1].isdigit() for value, _ in column.counts.most_common(3)):
        return "lists of numbers"
    if distinct < 2 or (not column.is_list and max(column.counts.values()) > 0.97 * rows):
        return "nearly every row has the same value"
    if _ranges(column):
        return None
    # In a short table few values get the chance to repeat.
    if distinct > column.counts.total() * (0.5 if rows > 30 else 0.8 if rows > 5 else 1):
        return "its values seldom repeat"
    if _is_dates(column):
        return "dates"
    return "its values are too long to say" if column.mean_length > _LONGEST_SPOKEN else None


def _merit(column: Column) -> str:
    if _ranges(column):
        return f"numbers from {column.numbers[0]:g} to {column.numbers[-1]:g}, searched by range"
    lists = ", in lists of which any one matches" if column.is_list else ""
    return f"{len(column.counts)} values that repeat{lists}"


def _appeal(column: Column) -> tuple[float, float]:
    """Well filled, evenly split, and with few, short values to say. Words come before ranges."""
    if not column.filled:
        return 0, 0
    total = column.counts.total()
    entropy = sum(count / total * math.log(total / count) for count in column.counts.values())
    if _ranges(column):
        entropy = 0.25
    fewness = min(1.0, 40 / len(column.counts)) if not column.numbers else 1.0
    brevity = min(1.0, 15 / column.mean_length)
    appeal = column.filled / len(column.values) * min(entropy, 1.5) * fewness * brevity
    # Of two that say the same, the longer is the word and the shorter its code.
    return round(appeal, 6), column.mean_length


def _ranges(column: Column) -> dict[str, float]:
    """Thirds of the rows, as near as equal numbers allow."""
    numbers = column.numbers
    if column.is_list or len(set(numbers)) <= _MOST_NUMBERS_AS_THEY_ARE:
        return {}
    above_lowest = next(number for number in numbers if number > numbers[0])
    bounds = sorted({max(numbers[len(numbers) * third // 3], above_lowest) for third in (1, 2)})
    names = ("low", "medium", "high") if len(bounds) == 2 else ("low", "high")
    return dict(zip(names, (*bounds, math.inf), strict=True))


def _same_split(one: Column, other: Column) -> bool:
    if (
        len(one.counts) != len(other.counts)
        or _ranges(one)
        or len(one.values) < 5 * len(one.counts)
    ):
        return False
    return len(set(zip(one.values, other.values, strict=True))) == len(set(one.values))


def _is_dates(column: Column) -> bool:
    return all(_DATE.match(value) for value, _ in column.counts.most_common(3))
