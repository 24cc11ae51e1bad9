"""Categories with several parts, such as "Starters - Vegetarian" or "Garden > Tools"."""

import re
from collections.abc import Mapping
from itertools import pairwise

from nextact.dialogue.domain.spelling import fold
from nextact.importer.raw import PATH_MARK, RawColumn, add_column, rename, slug
from nextact.importer.words import in_english, is_a, mentions

# These show levels wherever they stand in a category.
_LEVEL_MARK = re.compile(r" ?(?:[>»\u203a→\u2013—]|::|->) ?| -+ | / |: ")
_BRACKETED_END = re.compile(r" \(([^()]+)\)$")
# These may also stand in a name ("Soups/Salads") or in a list.
_WEAK_MARKS = (
    re.compile(r" ?\| ?"),
    re.compile("/"),
    re.compile(", ?"),
    re.compile(r"(?<=\w{4})-(?=[A-Z])"),
)
# Some shops write a category as an address: "/kitchen, /gifts".
_OPENING_SLASH = re.compile(r"(?<!\S)/(?=\w)")
_MOST_PARTS = 4
_MANY = 60

Parts = Mapping[str, list[str]]


def split_categories(columns: list[RawColumn], notes: list[str]) -> None:
    """Parts that vary freely become columns, so that "a vegetarian main" can ask for both.

    Where each later part has one parent, the cell stays one path, which any of its parts finds.
    """
    for column in list(columns):
        is_category = column.purpose == "choice" or mentions("grouping", column.title)
        if is_category:
            column.cells = [_OPENING_SLASH.sub("", cell) for cell in column.cells]
        cells = set(column.cells) - {""}
        if column.has_lists or column.purpose not in (None, "choice"):
            continue
        if not (is_category or _looks_like_a_category(column, cells)):
            continue
        for mark in (_LEVEL_MARK, *_WEAK_MARKS[: None if is_category else 2]):
            parts = _parts(cells, mark)
            if parts and _vary_freely(parts):
                _make_columns(column, parts, mark.split(column.header), columns, notes)
                break
            if parts and is_category and (mark is _LEVEL_MARK or _branch(parts)):
                paths = {cell: own[is_a("root", own[0]) :] for cell, own in parts.items()}
                column.cells = [PATH_MARK.join(paths.get(cell, ())) for cell in column.cells]
                break


def _looks_like_a_category(column: RawColumn, cells: set[str]) -> bool:
    """A few values that repeat, most of them in parts, under a header that names nothing."""
    title = column.title
    if is_a("name", title) or is_a("description", title) or in_english("nouns", title):
        return False
    in_parts = (_LEVEL_MARK.search(c) or _BRACKETED_END.search(c) or "|" in c for c in cells)
    return len(cells) < min(len(column.cells), _MANY) and sum(map(bool, in_parts)) * 2 > len(cells)


def _parts(cells: set[str], mark: re.Pattern[str]) -> Parts | None:
    """None unless each word keeps to its place. In a list or a route it turns up in any."""
    parts = {cell: mark.split(_BRACKETED_END.sub(r" > \1", cell)) for cell in cells}
    split = [own for own in parts.values() if len(own) > 1]
    firsts = {fold(own[0]) for own in split}
    later = {fold(part) for own in split for part in own[1:]}
    are_words = all(re.match(r"[^\W\d]", part) for part in firsts | later)
    # "A > B, C > D" lists two paths.
    lists_paths = any(re.search("[,;|]", part) for own in split for part in own[1:-1])
    if not split or firsts & later or not are_words or lists_paths:
        return None
    if max(map(len, split)) > _MOST_PARTS:
        return None
    # "Vegetarian" alone is a second part with no first.
    return {c: ["", c] if len(own) == 1 and fold(c) in later else own for c, own in parts.items()}


def _vary_freely(parts: Parts) -> bool:
    """Whether some part stands under two different parents."""
    links = {
        (fold(parent), fold(child))
        for own in parts.values()
        for parent, child in pairwise(own)
        if parent
    }
    return len({child for _, child in links}) < len(links)


def _branch(parts: Parts) -> bool:
    """Whether all have parts, and some begin alike, as "Kitchen/Pans" and "Kitchen/Knives" do."""
    return min(map(len, parts.values())) > 1 and len({own[0] for own in parts.values()}) < len(
        parts
    )


def _make_columns(
    column: RawColumn, parts: Parts, headers: list[str], columns: list[RawColumn], notes: list[str]
) -> None:
    count = max(map(len, parts.values()))
    rows = [[*parts.get(cell, ()), *[""] * count][:count] for cell in column.cells]
    column.cells, *others = map(list, zip(*rows, strict=True))
    column.purpose = "choice"
    if len(headers) == count and slug(headers[0]):
        rename(column, slug(headers[0]), columns)
        column.header = headers[0]
    else:
        headers = [column.header, *["subcategory"] * len(others)]
    made = [
        add_column(columns, header, cells, "choice", after=column).slot
        for header, cells in zip(headers[1:], others, strict=True)
    ]
    notes.append(f"The parts of {column.header!r} are now {', '.join([column.slot, *made])}.")
