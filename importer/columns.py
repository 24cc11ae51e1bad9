"""What a column holds: text, lists or quantities, cleaned so that equal values are spelt alike."""

import ast
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from nextact.dialogue.domain.quantities import DateOrder, SlotType
from nextact.dialogue.domain.spelling import fold, is_blank
from nextact.dialogue.domain.tables import is_link
from nextact.dialogue.domain.weekdays import days_in
from nextact.dialogue.errors import NextactError
from nextact.importer.numbers import Decimals, read_numbers, usual_decimal_mark
from nextact.importer.raw import RawColumn
from nextact.importer.times import read_dates, read_times
from nextact.importer.words import (
    in_english,
    is_a,
    mentions,
    spoken_words,
)

LIST_SEPARATOR = "|"

_NO_VALUE = frozenset({"n/a", "null", "nan", "-", "--", "\u2013", "—", "?", "[]"})
_SPREADSHEET_ERROR = re.compile(r"#(N/[ADB]|NV|[¡¿]?[^\W_][\w/]*[!?])", re.IGNORECASE)
_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_HASH = re.compile(r"[\da-f-]{24,}", re.IGNORECASE)
_DATE = re.compile(r"\d\d?[/.-]\d\d?[/.-]\d{2,4}")
_UP_TO = re.compile(r"^(?:\d+ ?(?:[-\u2013]|to|or)|up to|max\.?) ?(?=\d+\D*$)", re.IGNORECASE)
_LIST_MARKS = ";|,"
_PATH = re.compile(r"(?<=\S) ?[>»\u203a→] ?(?=[^\W\d])| > ")
_LONGEST_LITERAL = 10_000
_CELLS_SAMPLED = 200


@dataclass(eq=False)
class Column:
    raw: RawColumn
    # Each row's values: none if it is blank, several in a list.
    values: list[tuple[str, ...]]
    # Why it is never searched or spoken.
    hidden: str | None = None
    is_list: bool = False
    type: SlotType = "choice"
    unit: str = ""
    is_price: bool = False

    @property
    def header(self) -> str:
        return self.raw.header

    @property
    def slot(self) -> str:
        return self.raw.slot

    @property
    def title(self) -> str:
        return self.raw.title

    @cached_property
    def originals(self) -> list[tuple[str, ...]]:
        """The values of the rows that the user wrote, without the copies made of them."""
        return [own for row, own in enumerate(self.values) if row not in self.raw.copies]

    @property
    def rows(self) -> int:
        return len(self.originals)

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(value for own in self.originals for value in own)

    @cached_property
    def filled(self) -> int:
        return sum(map(bool, self.originals))

    @property
    def repeats(self) -> bool:
        return len(self.counts) <= 0.8 * self.filled

    @cached_property
    def words(self) -> list[str]:
        return spoken_words(self.title) or [self.slot]

    @cached_property
    def is_contact(self) -> bool:
        links = any("://" in value or "@" in value for value, _ in self.counts.most_common(3))
        # "Street parking" is a yes or a no.
        return links or (_names_a_contact(self.title) and len(self.counts) > 2)

    @property
    def is_capacity(self) -> bool:
        """Whether it says how many people a row holds. A capacity in litres does not."""
        counts_people = not self.unit or mentions("holds", self.unit)
        is_whole = self.type == "number" and all(n.is_integer() for n in self.number_of.values())
        # Beside its bookings, a class's capacity is a mere fact: the places left are what counts.
        is_own = not (self.is_price or self.raw.purpose)
        return is_whole and counts_people and is_own and _names_a_capacity(self.title)

    @cached_property
    def has_weekdays(self) -> bool:
        """Most of its values are days. The others may be such as "by arrangement"."""
        days = sum(n for value, n in self.counts.most_common(20) if days_in(value) is not None)
        return days * 2 > self.counts.total() and any(map(days_in, self.counts))

    @property
    def looks_like_dates(self) -> bool:
        """Dates stay text if nothing shows the order of their day and month."""
        return all(_DATE.match(value) for value, _ in self.counts.most_common(3))

    @cached_property
    def number_of(self) -> dict[str, float]:
        """Empty unless the column is numeric."""
        values = self.counts if self.type == "number" else ()
        return {value: float(value) for value in values if _PLAIN_NUMBER.fullmatch(value)}

    @cached_property
    def numbers(self) -> list[float]:
        """Of all rows, sorted."""
        return sorted(n for value, n in self.number_of.items() for _ in range(self.counts[value]))

    @cached_property
    def mean_length(self) -> float:
        return sum(len(value) * count for value, count in self.counts.items()) / self.counts.total()


def read_columns(
    raws: Sequence[RawColumn], decimal: str | None, dates: DateOrder | None, notes: list[str]
) -> list[Column]:
    sample = (cell for raw in raws for cell in set(raw.cells[:_CELLS_SAMPLED]))
    decimals = Decimals(decimal, usual_decimal_mark(sample))
    return [_read_column(raw, decimals, dates, notes) for raw in raws]


def _read_column(
    raw: RawColumn, decimals: Decimals, order: DateOrder | None, notes: list[str]
) -> Column:
    """Each distinct cell is looked at once."""
    cells = Counter(raw.cells)
    tidy = {cell: cell for cell in cells if _has_a_value(cell)}
    if is_a("stock", raw.title) or is_a("published", raw.title):
        # Anywhere else, these words stand for an empty cell.
        tidy |= {cell: "unavailable" for cell in cells if cell and is_blank(cell)}
    if _names_a_capacity(raw.title):
        # Read as no number, "4-5" would let a party of any size in.
        tidy = {cell: _UP_TO.sub("", text) for cell, text in tidy.items()}
    texts = Counter[str]()
    for cell, text in tidy.items():
        texts[text] += cells[cell]
    column = Column(raw, [], _why_hidden(raw, texts))
    plain = _quantities(column, texts, decimals, order, notes)
    if plain is not None:
        parts = {text: [each] if each else [] for text, each in plain.items() if text in texts}
    else:
        split = None if column.hidden else _list_splitter(raw, texts)
        column.is_list = bool(split)
        parts = {text: split(text) if split else [text] for text in texts}
    if not column.hidden and column.type == "choice":
        spelling = _commonest_spellings(parts, texts)
        parts = {text: [spelling[part] for part in own] for text, own in parts.items()}
    values = {cell: tuple(dict.fromkeys(parts[text])) for cell, text in tidy.items()}
    column.values = [values.get(cell, ()) for cell in raw.cells]
    return column


def _has_a_value(cell: str) -> bool:
    return not (is_blank(cell) or cell.lower() in _NO_VALUE or _SPREADSHEET_ERROR.fullmatch(cell))


def _why_hidden(raw: RawColumn, texts: Counter[str]) -> str | None:
    common = [text for text, _ in texts.most_common(3)]
    if not texts:
        return "it is empty"
    if raw.purpose == "internal" or is_a("promotion", raw.title):
        return "bookkeeping"
    if raw.purpose == "choice" or is_a("website", raw.title):
        return None
    words = spoken_words(raw.title) or ["column"]
    unnumbered = [word for word in words if not word.isdigit()] or words
    is_picture = is_a("picture", " ".join(unnumbered)) or is_a("picture", unnumbered[-1])
    if is_picture or is_a("link", unnumbered[-1]) or all(map(is_link, common)):
        return "pictures or links"
    is_named_so = (
        is_a("identifier", words[-1]) or is_a("serial", raw.title) or "#" in raw.header[-1:]
    )
    counts_rows = is_a("serial", raw.title) and all(map(str.isdecimal, common))
    if (
        is_named_so
        and (counts_rows or len(texts) * 3 > texts.total())
        and not _names_a_contact(raw.title)
    ):
        return "an identifier"
    return "an identifier" if all(map(_HASH.fullmatch, common)) else None


def _names_a_capacity(title: str) -> bool:
    return mentions("holds", title) and not mentions("no_party", title)


def _names_a_contact(title: str) -> bool:
    return mentions("contact", title) or is_a("contact", "".join(spoken_words(title)))


def _quantities(
    column: Column,
    texts: Mapping[str, int],
    decimals: Decimals,
    order: DateOrder | None,
    notes: list[str],
) -> dict[str, str] | None:
    """Each text in its clean form. It also sets the column's type."""
    title = column.title
    is_contact = _names_a_contact(title) and len(texts) > 2
    has_digits = sum(n for text, n in texts.items() if re.search(r"\d", text)) * 2
    if column.hidden or is_contact or has_digits < sum(texts.values()):
        return None
    if texts.keys() <= {"0", "1"} and not mentions("price", title):
        return None
    if mentions("price", title) and all(text.startswith("=") for text in texts):
        detail = f"The column {title!r} holds formulas, and not their values. Save the values."
        raise NextactError("invalid_catalogue", detail)
    if dates := read_dates(title, texts, order, notes):
        column.type = "date"
        return dates
    if times := read_times(title, texts, notes):
        column.type = "time"
        return times
    if numbers := read_numbers(column.header, texts, decimals, notes):
        column.type, column.unit, column.is_price = "number", numbers.unit, numbers.is_price
        return numbers.plain
    return None


def _list_splitter(raw: RawColumn, texts: Mapping[str, int]) -> Callable[[str], list[str]] | None:
    if sum(text[0] + text[-1] == "[]" for text in texts) * 2 > len(texts):
        return _literal_entries
    label = in_english("labels", raw.title)
    paths = sum(bool(_PATH.search(text)) for text in texts)
    if paths * 2 > len(texts) or (paths and mentions("grouping", raw.title)):
        # "Garden > Tools" is found by "Garden" and by "Tools". A heading's commas are its own.
        marks = "[|]" if raw.purpose == "choice" else r"[|;]|(?<!\\),"
        return lambda text: _parts(re.sub(marks, "|", _PATH.sub("|", text)).replace("\\", ""), "|")
    if (raw.has_lists or label in ("tag", "size")) and any(
        re.search(r",\D", text) for text in texts
    ):
        return lambda text: _parts(text, ",")
    for mark in _LIST_MARKS:
        if not any(mark in text for text in texts):
            continue
        lists = [_parts(text, mark) for text in texts]
        firsts = {fold(own[0]) for own in lists if own}
        later = {fold(part) for own in lists for part in own[1:]}
        # In a list the same values turn up in any place. In an address or a date they do not.
        if len(firsts & later) >= max(0.2 * len(firsts | later), 1 + (mark == ",")):
            return lambda text: _parts(text, mark)
    return None


def _literal_entries(text: str) -> list[str]:
    """`['Beef', 'Lamb']`, as Python and JSON write lists, or `[Beef, Lamb]`."""
    try:
        entries = ast.literal_eval(text[:_LONGEST_LITERAL])
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        entries = None
    if not isinstance(entries, list):
        return _parts(text.strip("[]"), ",")
    return [
        part
        for entry in entries
        if entry is not None
        for part in _parts(str(entry), LIST_SEPARATOR)
    ]


def _parts(text: str, mark: str) -> list[str]:
    return [part for part in map(str.strip, text.split(mark)) if part]


def _commonest_spellings(
    parts: Mapping[str, list[str]], texts: Mapping[str, int]
) -> dict[str, str]:
    counts = Counter[str]()
    for text, own in parts.items():
        for part in own:
            counts[part] += texts[text]
    commonest: dict[str, str] = {}
    return {
        part: commonest.setdefault(re.sub(r"(?<=\d) (?=\D)", "", fold(part)), part)
        for part, _ in counts.most_common()
    }
