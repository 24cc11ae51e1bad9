"""Proposing each column's role, with the reason."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import StatisticsError, correlation, fmean
from typing import Literal

from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.errors import NextactError, unknown_name
from nextact.importer.availability import Gate
from nextact.importer.columns import Column
from nextact.importer.raw import slug, unused
from nextact.importer.shapes.days import sense_of_days
from nextact.importer.words import in_english, is_a, mentions

MAX_PROPOSED = 8
_MOST_NUMBERS_AS_THEY_ARE = 8
_LONGEST_SPOKEN = 30
# Two columns that agree in this share of the rows say the same.
_NEARLY_ALL = 0.95
_ROWS_COMPARED = 5000
# As a menu numbers its allergens.
_NUMBER_LIST = re.compile(r"\d\d?(?:, ?\d\d?){2,}")


@dataclass
class Role:
    column: Column
    kind: Literal["name", "search", "info", "rule", "unused"]
    reason: str
    # For a number: each range's name, and the bound that it lies below.
    ranges: dict[str, float] = field(default_factory=dict)


def find_column(columns: Sequence[Column], name: str) -> Column:
    known = {slug(column.header): column for column in columns}
    known |= {column.slot: column for column in columns}
    if slug(name) not in known:
        raise unknown_name("column", name, known)
    return known[slug(name)]


def propose(
    columns: Sequence[Column],
    names: Column | None,
    noun: str,
    asked: Mapping[Column, str],
    gates: Sequence[Gate],
) -> list[Role]:
    """For all but the name, search slots first. `asked` has those, with the reason, or is empty."""
    gated = {gate.column: gate for gate in gates if gate.is_dedicated}
    roles = [_rule_role(gate) for gate in gated.values()]
    others = [column for column in columns if column is not names and column not in gated]
    # A timetable's classes and a menu's sizes repeat a name, so users search by it as well.
    # A shop has too many products for that.
    by_variant = names and names.raw.purpose == "fact"
    repeats = names and (names.repeats or names.raw.copies) and (asked or not by_variant)
    twin = _twin(names, noun, columns) if names and repeats else None
    if asked:
        for column, reason in asked.items():
            if not column.filled or (column is names and not twin):
                cause = "names the rows" if column.filled else "holds no values"
                detail = f"The column {column.header!r} {cause}, so it cannot be a search slot."
                raise NextactError("no_search_slots", detail)
            searched = twin if twin and column is names else column
            roles.append(Role(searched, "search", reason, _ranges(column)))
        roles += [
            _not_searched(c, "not among those to search by") for c in others if c not in asked
        ]
    else:
        roles += _guess_search([twin, *others] if twin else others)
    _keep_ranges_apart(roles)
    order = ("search", "info", "rule", "unused")
    roles.sort(key=lambda role: order.index(role.kind))
    if not roles or roles[0].kind != "search":
        reasons = "; ".join(f"{role.column.slot}: {role.reason}" for role in roles[:8])
        raise NextactError(
            "no_search_slots", f"No column suits a search ({reasons}). Choose with --search."
        )
    return roles


def _keep_ranges_apart(roles: Sequence[Role]) -> None:
    """Where "medium" is a size, it must not be a price as well."""
    values = {
        value.lower() for role in roles if role.kind == "search" for value in role.column.counts
    }
    for role in roles if "medium" in values else ():
        role.ranges = {n.replace("medium", "moderate"): bound for n, bound in role.ranges.items()}


def _twin(names: Column, noun: str, columns: Sequence[Column]) -> Column:
    taken = {column.slot for column in columns}
    own = slug(noun) if in_english("nouns", noun) else "title"
    slot = unused(own, taken) if names.slot == NAME else names.slot
    return replace(names, raw=replace(names.raw, slot=slot, purpose="choice"))


def _rule_role(gate: Gate) -> Role:
    reason = (
        f"only rows with {' and '.join(gate.only)} are offered" if gate.only else "withholds none"
    )
    # "How many are left?" is a fair question.
    is_count = gate.column.type == "number" and not is_a("published", gate.column.title)
    return Role(gate.column, "info" if is_count else "rule", reason)


def _guess_search(columns: Sequence[Column]) -> list[Role]:
    dates = [each for each in columns if each.type == "date" and not each.raw.purpose]
    has_times = any(column.type == "time" for column in columns)
    day = dates[0] if has_times and len(dates) == 1 else None
    objections = {column: _objection(column, day) for column in columns}
    prices = [column for column in columns if column.is_price and not objections[column]]
    price = max(prices, key=lambda each: mentions("price", each.title), default=None)
    # With two, "the cheapest" and "under 20" would each need a question.
    objections |= {c: f"{price.slot} is the price" for c in prices if price and c is not price}
    fit = [column for column in columns if not objections[column]]
    by_appeal = sorted(fit, key=_appeal, reverse=True)
    chosen: list[Column] = []
    for column in sorted(by_appeal, key=lambda each: each is not price and not _is_wanted(each)):
        twin = next((other for other in chosen if _says_the_same(column, other)), None)
        if twin:
            objections[column] = f"it says the same as {twin.slot}"
        elif len(chosen) == MAX_PROPOSED:
            objections[column] = f"{MAX_PROPOSED} better ones were found"
        else:
            chosen.append(column)
    # The rules ask in this order: what kind of thing, then the rest, and measures last.
    by_appeal.sort(key=lambda each: (bool(each.unit) or each.is_price, not _is_kind(each)))
    roles = [Role(c, "search", _merit(c), _ranges(c)) for c in by_appeal if c in chosen]
    return roles + [_not_searched(c, why) for c, why in objections.items() if why]


def _is_kind(column: Column) -> bool:
    is_category = in_english("labels", column.title) in ("category", "section")
    return is_category or bool(column.raw.purpose and in_english("nouns", column.slot))


def _is_wanted(column: Column) -> bool:
    is_choice = column.raw.purpose == "choice" and column.filled * 10 >= column.rows
    return is_choice or column.is_capacity


def _not_searched(column: Column, reason: str) -> Role:
    return Role(column, "unused", column.hidden) if column.hidden else Role(column, "info", reason)


def _objection(column: Column, day: Column | None) -> str | None:
    """`day` has the dates that go with a timetable's times."""
    rows, distinct = column.rows, len(column.counts)
    if column.hidden:
        return column.hidden
    if column.has_weekdays and sense_of_days(column.title) == "closed":
        return "nobody chooses by it"
    if column.is_capacity or (column.raw.purpose == "choice" and distinct > 1):
        return None
    if column.raw.purpose == "fact" or is_a("setting", column.title):
        return "nobody chooses by it"
    if column.filled * (5 if column.is_price else 2) < rows:
        return "most rows leave it empty"
    if column.is_contact:
        return "a contact detail"
    is_list = column.is_list or any(map(_NUMBER_LIST.fullmatch, column.counts))
    is_list = is_list and in_english("labels", column.title) != "size"
    if is_list and all(value[-1].isdigit() for value, _ in column.counts.most_common(3)):
        return "lists of numbers"
    if distinct < 2 or max(Counter(map(frozenset, column.originals)).values()) > 0.97 * rows:
        return "nearly every row has the same value"
    if column.type == "date" or column.looks_like_dates:
        is_when = in_english("labels", column.title) or mentions("time", column.title)
        return None if is_when or column is day else "dates"
    if column.type != "choice":
        return None
    if is_a("description", column.title) and column.mean_length > _LONGEST_SPOKEN / 2:
        return "a description"
    # In a short table few values get the chance to repeat.
    if distinct > column.counts.total() * (0.5 if rows > 30 else 0.8 if rows > 5 else 1):
        return "its values seldom repeat"
    return "its values are too long to say" if column.mean_length > _LONGEST_SPOKEN else None


def _merit(column: Column) -> str:
    if column.type == "number":
        unit = f" {column.unit}" if column.unit else ""
        holds = ", the most people that a row holds" if column.is_capacity else ""
        return f"numbers from {column.numbers[0]:g} to {column.numbers[-1]:g}{unit}{holds}"
    if column.type != "choice":
        given = sorted(value for value in column.counts if value[0].isdigit())
        return f"{column.type}s from {given[0]} to {given[-1]}"
    lists = ", in lists of which any one matches" if column.is_list else ""
    return f"{len(column.counts)} values that repeat{lists}"


def _appeal(column: Column) -> tuple[float, float]:
    """Well filled, evenly split, and with few, short values to say. Words come before amounts."""
    total = column.counts.total()
    entropy = sum(count / total * math.log(total / count) for count in column.counts.values())
    if _ranges(column) or (column.type == "number" and len(column.counts) * 2 > total):
        entropy = 0.25
    elif column.type in ("time", "date"):
        entropy = min(entropy, 1.0)
    fewness = min(1.0, 40 / len(column.counts)) if column.type == "choice" else 1.0
    brevity = min(1.0, 15 / column.mean_length)
    appeal = column.filled / column.rows * min(entropy, 1.5) * fewness * brevity
    # Of two that say the same, the longer is the word and the shorter its code.
    return round(appeal, 6), column.mean_length if column.type == "choice" else 0


def _ranges(column: Column) -> dict[str, float]:
    """Thirds of the rows, as near as equal numbers allow."""
    numbers = column.numbers
    if column.is_capacity or len(set(column.number_of.values())) <= _MOST_NUMBERS_AS_THEY_ARE:
        return {}
    above_lowest = next(number for number in numbers if number > numbers[0])
    bounds = sorted({max(numbers[len(numbers) * third // 3], above_lowest) for third in (1, 2)})
    names = ("low", "medium", "high") if len(bounds) == 2 else ("low", "high")
    return dict(zip(names, (*bounds, math.inf), strict=True))


def _says_the_same(one: Column, other: Column) -> bool:
    step = len(one.values) // _ROWS_COMPARED + 1
    both = zip(one.values[::step], other.values[::step], strict=True)
    pairs = Counter((mine, theirs) for mine, theirs in both if mine and theirs)
    rows = pairs.total()
    if rows * step * 2 < one.filled or one.raw.purpose == "choice":
        return False
    if sum(count for (mine, theirs), count in pairs.items() if mine == theirs) >= 0.85 * rows:
        return True
    if "choice" not in (one.type, other.type):
        return _move_together(one, other, [(mine[0], theirs[0]) for mine, theirs in pairs])
    if one.type != other.type or rows < 5 * len(one.counts):
        return False
    # A word and its code: each value of either has its usual partner in the other.
    usual = ({pair[side]: n for pair, n in reversed(pairs.most_common())} for side in (0, 1))
    by_chance = max(one.counts.values()) / one.filled
    enough = max(_NEARLY_ALL, (4 + by_chance) / 5)
    return all(sum(partners.values()) >= enough * rows for partners in usual)


def _move_together(one: Column, other: Column, pairs: Sequence[tuple[str, str]]) -> bool:
    """As a price does with and without tax. A glass and a bottle are different things to buy."""
    known = [(a, b) for a, b in pairs if a in one.number_of and b in other.number_of]
    mine, theirs = [one.number_of[a] for a, _ in known], [other.number_of[b] for _, b in known]
    if len(known) < 5 or one.words[0] != other.words[0]:
        return False
    low, high = sorted((fmean(mine), fmean(theirs)))
    try:
        return correlation(mine, theirs) > 0.99 and (not one.is_price or high <= 1.3 * low)
    except StatisticsError:
        return False
