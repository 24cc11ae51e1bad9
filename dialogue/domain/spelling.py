"""When two spellings are the same value."""

import re
import unicodedata
from bisect import bisect
from collections.abc import Iterable, Mapping, Sequence

from nextact.dialogue.domain.quantities import SlotType, canonical
from nextact.dialogue.domain.quantities import number_in as number_in
from nextact.dialogue.domain.wishes import DONTCARE
from nextact.dialogue.errors import nearest

NOTHING = ""
NOT_AVAILABLE = "not available"
YES_NO_PAIRS = (("yes", "no"), ("true", "false"), ("y", "n"), ("1", "0"))

_NOTHING_SAID = frozenset({"", "not mentioned", "**none**", "none"})
_DONTCARE = frozenset({"dontcare", "donotcare"})
_WHOLE_NUMBER = re.compile(r"(-?\d++)\.0++")
_DECIMAL = re.compile(r"-?\d++\.\d++")
# Normalising would run these into the digit before, and make 102 of 10².
_RAISED = re.compile(r"(?<=\d)(?=[²³¹⁰⁴-⁹¼-¾⅐-⅞])")
_ARTICLE = re.compile(r"the |an? (?=[^\W\d]{3})")
_LATIN_ACCENTS = re.compile("(?<=[a-z])[\u0300-\u036f]+")
_LATIN_LETTER = re.compile("[a-z]([\u0300-\u036f]*)")
_PLAINER = str.maketrans(
    dict(zip("øłđħ\u0131", "oldhi", strict=True))
    | {"æ": "ae", "œ": "oe"}
    | dict.fromkeys("\u2010\u2012\u2013\u2014\u2212", "-")
    | dict.fromkeys("\u2018\u2019\u02bc", "'")
    | dict.fromkeys("\u201c\u201d\u201e«»", '"')
    | dict.fromkeys("¡¿\u00ad\u200b\u200e\u200f\ufeff", "")
)
_PUNCTUATION = r"""[ _.,:;!?'"()\[\]]"""
_HARMLESS = re.compile(
    rf"""
    ( (?<=\d) (?:{_PUNCTUATION}|[-/])++ (?=\d)  # What counts: whatever parts two digits,
    | (?<!\w) [.,] (?=\d)                       # the point of .5,
    | (?<=\d) ['"]++ (?![a-z])                  # feet and inches,
    | ^! (?=[=\w]) )                            # and a negation.
    | (?<=[^\W_]) (?:[-/]|\ [-/]\ ) (?=[^\W_])  # A hyphen that joins words is no sign.
    | {_PUNCTUATION}
    """,
    re.VERBOSE,
)
_SPACE_BETWEEN_DIGITS = re.compile(r"\d \d")
_CLOSE_ENOUGH_TO_SUGGEST = 60
# In a vocabulary with more values, only those that start or end like a text are compared with it.
_ALL_COMPARED = 256
_NEIGHBOURS = 12


def fold(text: str) -> str:
    """The form under which case, spacing, a final stop and `4.0` against `4` do not matter.

    Spellings that fold alike are one value.
    """
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _RAISED.sub(" ", text))
    folded = " ".join(text.casefold().split()).removesuffix(".")
    whole = ".0" in folded and _WHOLE_NUMBER.fullmatch(folded)
    return whole[1] if whole else folded


def spelling_key(text: str) -> str:
    """The form without Latin accents, spaces, harmless punctuation or an opening article.

    Signs, symbols, what parts two digits, and the marks of other scripts stay. Two values may
    have one key, which then stands for neither.
    """
    return _key(fold(text))


def _key(folded: str) -> str:
    if not folded.isascii():
        folded = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFD", folded).translate(_PLAINER))
    if folded.startswith(("the ", "a ", "an ")) and (article := _ARTICLE.match(folded)):
        folded = folded[article.end() :]
    joined = folded.replace(" ", "")
    if joined.isalnum() and not _SPACE_BETWEEN_DIGITS.search(folded):
        return joined
    if _DECIMAL.fullmatch(folded):
        return folded.rstrip("0")
    return "".join(filter(None, _HARMLESS.split(folded))).replace("&", "and")


def _accents_clash(one: str, other: str) -> bool:
    """An accent may be left off, but another accent makes another word: cá is not cà."""
    if one.isascii() or other.isascii():
        return False
    # From the end, since only one of them may have an article.
    marks = (
        _LATIN_LETTER.findall(unicodedata.normalize("NFD", text.casefold()))[::-1]
        for text in (one, other)
    )
    return any(a and b and a != b for a, b in zip(*marks, strict=False))


def means_nothing(text: str) -> bool:
    return fold(text) in _NOTHING_SAID


def is_blank(cell: str) -> bool:
    return not cell or cell.lower() == NOT_AVAILABLE


class Vocabulary:
    """A slot's values, or any set of names, found again under the spellings that people send."""

    def __init__(
        self,
        values: Iterable[str],
        synonyms: Mapping[str, Sequence[str]] | None = None,
        ranges: Mapping[str, float] | None = None,
        kind: SlotType = "choice",
        unit: str | None = None,
    ) -> None:
        """With `ranges`, a number stands for the first value whose bound it is below.

        Otherwise the values of a `kind` other than "choice" are canonical quantities.
        """
        self.ranges = ranges or {}
        self._kind: SlotType = "number" if ranges else kind
        self._unit = unit
        self._is_of_quantities = kind != "choice" and not ranges
        self._folded: dict[str, str] = {}
        for value in values:
            folded = value if self._is_of_quantities else fold(value)
            # Where they are equal, one string serves as both.
            self._folded.setdefault(value if folded == value else folded, value)
        self.values = tuple(self._folded.values())
        self.yes_no = None if self._is_of_quantities else self._find_yes_no()
        self.synonyms = {
            fold(synonym): self._folded[fold(value)]
            for value, others in (synonyms or {}).items()
            for synonym in others
        }
        if self.yes_no:
            for pair in YES_NO_PAIRS:
                self.synonyms = dict(zip(pair, self.yes_no, strict=True)) | self.synonyms
        self._by_key = self._index_by_key()
        is_searched = len(self.values) > _ALL_COMPARED and not self._is_of_quantities
        self._by_start = sorted(self._folded) if is_searched else []
        self._by_end = sorted(self._by_start, key=_backwards)

    def find(self, text: str) -> str | None:
        """The slot's own spelling, `DONTCARE`, `NOTHING`, or None for a value that it lacks."""
        folded = fold(text)
        if folded in self._folded:
            return text if text == DONTCARE else self._folded[folded]
        if folded in _NOTHING_SAID:
            return NOTHING
        if folded in self.synonyms:
            return self.synonyms[folded]
        if (quantity := canonical(self._kind, folded, self._unit)) is not None:
            if not self.ranges:
                return self._folded.get(quantity)
            number = float(quantity)
            return next((name for name, bound in self.ranges.items() if number < bound), None)
        key = _key(folded)
        if key in _DONTCARE:
            return DONTCARE
        value = self._by_key.get(key)
        return None if value is None or _accents_clash(folded, value) else value

    def nearest(self, text: str) -> str | None:
        """A value to suggest for a text that is none. One slip spares its start or its end."""
        if len(self.values) <= _ALL_COMPARED:
            return nearest(text, self.values, _CLOSE_ENOUGH_TO_SUGGEST)
        folded = fold(text)
        places = (
            (self._by_start, bisect(self._by_start, folded)),
            (self._by_end, bisect(self._by_end, _backwards(folded), key=_backwards)),
        )
        alike = [
            self._folded[each]
            for ordered, place in places
            for each in ordered[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS]
        ]
        return nearest(text, alike, _CLOSE_ENOUGH_TO_SUGGEST)

    def _find_yes_no(self) -> tuple[str, str] | None:
        for yes, no in YES_NO_PAIRS:
            # 1 and 0, or Y and N, are a yes and a no only where there is nothing else.
            if len(yes) == 1 and len(self.values) != 2:
                continue
            if yes in self._folded and no in self._folded:
                return self._folded[yes], self._folded[no]
        return None

    def _index_by_key(self) -> dict[str, str | None]:
        index: dict[str, str | None] = {"": None}
        spelt = self.synonyms if self._is_of_quantities else self.synonyms | self._folded
        for folded, value in spelt.items():
            key = _key(folded)
            # "resume" is the key of both "résumé" and "resumé", and then stands for neither.
            if index.setdefault(key, value) != value:
                index[key] = None
        return index


def _backwards(text: str) -> str:
    return text[::-1]
