"""Tables in parts: heading rows between the rows, or several small tables under titles."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from nextact.dialogue.domain.spelling import fold
from nextact.dialogue.domain.tables import MAX_COLUMNS, Record
from nextact.importer.raw import PATH_MARK, lines_named
from nextact.importer.words import in_english, is_a

_LONGEST_HEADING = 50
_ORNAMENTS = " -=*#_~:•—\u2013"
_LETTER = re.compile(r"[^\W\d_]")


class _Lone(NamedTuple):
    """A row with one text in it."""

    text: str
    column: int
    # Whether it opens the table, follows an empty line or stands above a header.
    set_apart: bool

    @property
    def style(self) -> tuple[int, bool]:
        return self.column, self.text.isupper()


def filled(cells: Sequence[str]) -> int:
    return len(cells) - cells.count("")


def lone_text(cells: Sequence[str]) -> str:
    """Some programs save a cell that is merged across the table in each of its columns."""
    is_lone = filled(cells) == 1 or cells.count(cells[0]) == len(cells) > 2
    text = max(cells).strip(_ORNAMENTS) if is_lone else ""
    return text if _LETTER.search(text) else ""


def split_sections(
    title: str, top: Record, body: Sequence[Record], notes: list[str]
) -> tuple[list[str], list[Record], list[str]]:
    """The header, the rows, and the heading that each row stands under. `title` is above `top`."""
    header = list(top[1])
    repeats = {n for n in range(len(body)) if _is_header(body, n, top[1])}
    headings, remarks = _find_headings(top[0], body, repeats)
    # "Starters, Price" and then "Mains, Price": each header begins with its own title.
    titled = {n: body[n][1][0] for n in repeats if fold(body[n][1][0]) != fold(header[0])}
    headings |= {n: _Lone(text, 0, True) for n, text in titled.items() if text}
    names_rows = is_a("name", header[0]) or in_english("nouns", header[0])
    if titled and headings and 0 not in headings and not (title and names_rows):
        title, header[0] = header[0], "name"
    trail = [title] if title and headings and 0 not in headings else []
    two_levels = 0 in headings and 1 in headings
    outer = {headings[n].style for n in headings if n + 1 in headings}
    inner = {headings[n].style for n in headings if n - 1 in headings}
    rows, under = [], []
    places = None
    for n, (line, cells) in enumerate(body):
        if n in headings:
            is_outer = not two_levels or n + 1 in headings or headings[n].style in outer - inner
            trail = [*([] if is_outer else trail[:1]), headings[n].text]
        elif n in repeats:
            places = None if n in titled else _places(header, cells)
        elif n not in remarks:
            rows.append((line, _rearranged(cells, places) if places else cells))
            under.append(PATH_MARK.join(trail))
    if remarks:
        lines = lines_named([body[n][0] for n in sorted(remarks)])
        notes.append(f"What looks like a remark was left out: {lines}.")
    if len(set(under)) == 1 and headings:
        notes.append(f"The heading {under[0]!r} was left out.")
        under = []
    return header, rows, under


def _is_header(body: Sequence[Record], place: int, header: Sequence[str]) -> bool:
    """The header again, perhaps with another title in its first cell, or with other columns."""
    line, cells = body[place]
    if fold(cells[0]) != fold(header[0]):
        others = zip_longest(cells[1:], header[1:], fillvalue="")
        return any(cells[1:]) and all(not own or own.lower() == top.lower() for own, top in others)
    if _trimmed(cells) == _trimmed(header):
        return True
    follows_title = place > 0 and bool(lone_text(body[place - 1][1]))
    has_words = filled(cells) > 1 and all(_LETTER.search(cell) for cell in cells if cell)
    return bool(cells[0]) and has_words and (follows_title or line > body[place - 1][0] + 1)


def _trimmed(cells: Sequence[str]) -> str:
    return "\t".join(map(fold, cells)).rstrip()


def _find_headings(
    header_line: int, body: Sequence[Record], repeats: set[int]
) -> tuple[dict[int, _Lone], set[int]]:
    """A lone cell may also be a remark, or a row that has only its name."""
    lone = dict(_lone_rows(header_line, body, repeats))
    remarks = {
        n
        for n, each in lone.items()
        if len(each.text) > _LONGEST_HEADING or each.text[0] == "(" or each.text[-1] in ".!"
    }
    lone = {n: each for n, each in lone.items() if n not in remarks}
    if len(lone) * 2 > len(body):
        return {}, set()
    ordinary = [cells for _, cells in body[:200] if filled(cells) > 1]

    def stands_out(each: _Lone) -> bool:
        beside = [cells[each.column] for cells in ordinary if each.column < len(cells)]
        in_capitals = each.text.isupper() and not any(map(str.isupper, beside))
        return each.set_apart or in_capitals or not any(beside)

    styles = {each.style for each in lone.values() if stands_out(each)}
    found = {n for n, each in lone.items() if each.style in styles}
    apart = [n for n in found if n and lone[n].set_apart]
    if apart and len(apart) * 2 >= len(found - {0}):
        # Where headings have an empty line above them, a lone cell without one is a row.
        found = {n for n in found if stands_out(lone[n])}
    # Subheadings seldom stand out, but the first of them follows a heading.
    styles = {lone[n + 1].style for n in found if n + 1 in lone}
    found |= {n for n, each in lone.items() if each.style in styles}
    if found <= {len(body) - 1}:
        return {}, set()
    return {n: lone[n] for n in sorted(found)}, remarks | (found & {len(body) - 1})


def _lone_rows(
    header_line: int, body: Sequence[Record], repeats: set[int]
) -> Iterator[tuple[int, _Lone]]:
    # A file with an empty line after every row sets nothing apart by it.
    gaps = [body[n][0] - (body[n - 1][0] if n else header_line) for n in range(len(body))]
    usual_gap = min(gaps, default=1)
    for n, (_, cells) in enumerate(body):
        if text := lone_text(cells):
            set_apart = n == 0 or gaps[n] > usual_gap or n + 1 in repeats
            yield n, _Lone(text, cells.index(max(cells)), set_apart)


def _places(header: list[str], own: Sequence[str]) -> list[int] | None:
    """Where a later table's columns are in the header, which gains those that are new."""
    if _trimmed(own) == _trimmed(header):
        return None
    known = [name.lower() for name in header]
    header += [name for name in own if name.lower() not in known]
    known = [name.lower() for name in header]
    return [known.index(name.lower()) for name in own]


def _rearranged(cells: Sequence[str], places: Sequence[int]) -> list[str]:
    row = [""] * (max(places) + 1)
    for cell, place in zip(cells, places, strict=False):
        row[place] = row[place] or cell
    # Cells beyond its own header stay beyond any header, to be reported.
    extra = list(filter(None, cells[len(places) :]))
    return [*row, *[""] * MAX_COLUMNS, *extra] if extra else row
