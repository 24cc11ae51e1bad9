"""What a column holds: text, lists or numbers, cleaned so that equal values are spelt alike."""

import ast
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from pathlib import Path

from nextact.dialogue.domain.importing.layout import RawColumn, header_words
from nextact.dialogue.domain.spelling import fold, is_blank, number_in
from nextact.dialogue.domain.tables import bad_table

LIST_SEPARATOR = "|"

_NO_VALUE = frozenset({"n/a", "null", "nan", "-", "--", "?", "[]"})
_SPREADSHEET_ERROR = re.compile(r"#(N/A|[A-Z/0]+[!?])")
_EXPONENT = re.compile(r"-?\d(\.\d+)?[eE][-+]\d\d?")
_LIST_MARKS = ";|,"
_LONGEST_LITERAL = 10_000
# A column is numeric if this share of its cells is one number, perhaps with a short unit.
_NUMERIC_SHARE = 0.9
_QUANTITY = re.compile(
    r"((?:[$€£¥₹₩₽₺₪]|[A-Z]{3} )? ?)(-?\d++(?:[.,' ]\d++)*+)( ?[^\W\d]{0,8}[%€£$]?)"
)
_DECIMAL_COMMA = re.compile(r"-?\d++(?:[. ']\d{3})*+,(?:\d{1,2}|\d{4,})|-?0,\d++|.*\.\d{3},\d++")
_DECIMAL_POINT = re.compile(r"-?\d++(?:[, ']\d{3})*+\.(?:\d{1,2}|\d{4,})|-?0\.\d++|.*,\d{3}\.\d++")
_THOUSANDS_POINTS = re.compile(r"-?\d{1,3}(?:\.\d{3})++")
# These are names made of digits. Nobody wants a low postcode.
_DIGIT_LABEL = re.compile(r"0\d|[\d ]{9,}$")
_CONTACT_WORDS = frozenset({
    "address", "addr", "street", "phone", "telephone", "tel", "mobile", "fax", "email", "mail",
    "postcode", "zip", "zipcode", "postal", "url", "website", "web", "link", "image", "photo",
    "lat", "lon", "lng", "latitude", "longitude", "contact", "plz", "telefon",
})  # fmt: skip
_ID_WORDS = frozenset({"id", "uuid", "sku", "index", "column", "isbn"})


@dataclass(eq=False)
class Column:
    header: str
    slot: str
    # Each row's values: none if it is blank, several in a list.
    values: list[tuple[str, ...]]
    is_list: bool

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(value for own in self.values for value in own)

    @cached_property
    def filled(self) -> int:
        return sum(map(bool, self.values))

    @cached_property
    def words(self) -> list[str]:
        """Of its header: `WineryName` is "winery" and "name". A unit in brackets is no word."""
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|\(.*?\)", " ", self.header)
        return header_words(spaced.lower()) or [self.slot]

    @property
    def is_contact(self) -> bool:
        links = any("://" in value or "@" in value for value, _ in self.counts.most_common(3))
        named = not _CONTACT_WORDS.isdisjoint([*self.words, "".join(self.words)])
        # "Street parking" is a yes or a no.
        return links or (named and len(self.counts) > 2)

    @property
    def is_id(self) -> bool:
        return self.words[-1] in _ID_WORDS and len(self.counts) * 3 > self.filled

    @cached_property
    def numbers(self) -> list[float]:
        """Sorted, and empty unless the column is numeric."""
        if self.is_contact or not _is_numeric(self.counts):
            return []
        matches = filter(None, map(_QUANTITY.fullmatch, self.counts))
        if len({fold(found[1] + found[3]) for found in matches} - {""}) > 1:
            # 2 kg is more than 3 lbs.
            return []
        found = {value: number_in(value) for value in self.counts}
        return sorted(n for own in self.values for v in own if (n := found[v]) is not None)

    @property
    def mean_length(self) -> float:
        return sum(len(value) * count for value, count in self.counts.items()) / self.counts.total()


def read_column(path: Path, raw: RawColumn) -> Column:
    """Each distinct cell is looked at once."""
    cells = Counter(raw.cells)
    tidy = {cell: text for cell in cells if (text := _tidied(cell))}
    texts = Counter[str]()
    for cell, text in tidy.items():
        texts[text] += cells[cell]
    split: Callable[[str], list[str]] | None = None
    if _is_numeric(texts):
        parts = {
            text: [plain] if plain else []
            for text, plain in _plain_numbers(path, raw, texts).items()
        }
    else:
        split = _list_splitter(texts)
        parts = {text: split(text) if split else [text] for text in texts}
    spelling = _commonest_spellings(parts, texts)
    values = {
        cell: tuple(dict.fromkeys(spelling[p] for p in parts[text])) for cell, text in tidy.items()
    }
    return Column(raw.header, raw.slot, [values.get(cell, ()) for cell in raw.cells], bool(split))


def _tidied(cell: str) -> str:
    """Empty if the cell holds no value."""
    text = " ".join(cell.replace("\0", "").split())
    if is_blank(text) or text.lower() in _NO_VALUE or _SPREADSHEET_ERROR.fullmatch(text):
        return ""
    if _EXPONENT.fullmatch(text):
        return f"{Decimal(text).normalize():f}"
    narrow = unicodedata.normalize("NFKC", text)
    return narrow if narrow.replace(".", "").isdigit() else text


def _is_numeric(counts: Mapping[str, int]) -> bool:
    numeric = 0
    for text, count in counts.items():
        if found := _QUANTITY.fullmatch(text):
            if _DIGIT_LABEL.match(found[2]):
                return False
            numeric += count
    return numeric > 0 and numeric >= _NUMERIC_SHARE * (sum(counts.values()) - counts.get("NA", 0))


def _plain_numbers(path: Path, raw: RawColumn, texts: Mapping[str, int]) -> dict[str, str]:
    """With a decimal point and no thousands marks. The column as a whole says which is which."""
    found = {text: _QUANTITY.fullmatch(text) for text in texts}
    digits = [match[2] for match in found.values() if match]
    comma, point = (
        next(filter(form.fullmatch, digits), None) for form in (_DECIMAL_COMMA, _DECIMAL_POINT)
    )
    if comma and point:
        raise bad_table(
            path, f"column {raw.header!r} has both {comma} and {point}. Use one decimal mark"
        )
    if any(each.count(".") > 1 and not _THOUSANDS_POINTS.fullmatch(each) for each in digits):
        # Dates or version numbers.
        return {text: text for text in texts}
    dotted = [each for each in digits if "." in each]
    if dotted and not (comma or point) and all(map(_THOUSANDS_POINTS.fullmatch, dotted)):
        # Beside 951, 1.106 is over a thousand.
        comma = next(
            (each for each in digits if len(each.lstrip("-")) == 3 or each.count(".") > 1), None
        )
    marks = str.maketrans(",", ".", ". '") if comma else str.maketrans("", "", ", '")
    rewritten = {
        text: match[1] + match[2].translate(marks) + match[3] if match else text
        for text, match in found.items()
    }
    # Among numbers, this can only mean a blank.
    return rewritten | {"NA": ""}


def _list_splitter(texts: Mapping[str, int]) -> Callable[[str], list[str]] | None:
    if texts and sum(text[0] + text[-1] == "[]" for text in texts) * 2 > len(texts):
        return _literal_entries
    for mark in _LIST_MARKS:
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
