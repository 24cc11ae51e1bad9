"""When two spellings are the same value."""

import re
import unicodedata
from array import array
from bisect import bisect, bisect_left
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from zlib import crc32

import numpy as np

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
_ARTICLES = ("the ", "a ", "an ")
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
_ASCII_SYMBOLS = bytes(code for code in range(128) if not chr(code).isalnum())
_NO_LETTER_OR_DIGIT = re.compile(r"[\W_]+")
# So many values, as they are spelt, are found without folding.
_KEPT_AS_SPELT = 4096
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


# An unknown value is looked for in each domain, and twice in each.
@lru_cache(maxsize=256)
def _key(folded: str) -> str:
    if not folded.isascii():
        folded = _LATIN_ACCENTS.sub("", unicodedata.normalize("NFD", folded).translate(_PLAINER))
    if folded.startswith(_ARTICLES) and (article := _ARTICLE.match(folded)):
        folded = folded[article.end() :]
    joined = folded.replace(" ", "")
    if joined.isalnum() and not _SPACE_BETWEEN_DIGITS.search(folded):
        return joined
    if _DECIMAL.fullmatch(folded):
        return folded.rstrip("0")
    return "".join(filter(None, _HARMLESS.split(folded))).replace("&", "and")


def _checksum(folded: str) -> int:
    """Of the letters and digits in its key. Unlike `hash`, it is the same in every process."""
    # Most texts have the same ones as their keys, which are then not worth making.
    if not folded.isascii() or folded.startswith(_ARTICLES) or "." in folded:
        folded = _NO_LETTER_OR_DIGIT.sub("", _key(folded))
    return crc32(folded.encode().translate(None, _ASCII_SYMBOLS).replace(b"and", b""))


def accents_clash(one: str, other: str) -> bool:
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
    """A slot's values, or any set of names, found again under the spellings that people send.

    Its index is of checksums: 8 bytes a value, where dictionaries of spellings would take 200.
    """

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
        by_fold: dict[str, str] = {}
        for value in values:
            by_fold.setdefault(fold(value), value)
        self.values = tuple(by_fold.values())
        self.yes_no = None if self._is_of_quantities else _yes_and_no(by_fold)
        self.synonyms = {
            fold(synonym): by_fold[fold(value)]
            for value, others in (synonyms or {}).items()
            for synonym in others
        }
        if self.yes_no:
            for pair in YES_NO_PAIRS:
                self.synonyms = dict(zip(pair, self.yes_no, strict=True)) | self.synonyms
        self._synonyms_by_key: dict[str, set[str]] = {}
        for synonym, value in self.synonyms.items():
            self._synonyms_by_key.setdefault(_key(synonym), set()).add(value)
        self._spelt = {value: n for n, value in enumerate(islice(self.values, _KEPT_AS_SPELT))}
        checksums = np.fromiter(map(_checksum, by_fold), np.uintc, len(by_fold))
        places = np.argsort(checksums).astype(np.uintc)
        # Not NumPy's arrays, which are slow to give one item.
        self._checksums = array("I", checksums[places].tobytes())
        self._places = array("I", places.tobytes())
        del by_fold
        is_searched = len(self.values) > _ALL_COMPARED and not self._is_of_quantities
        self._by_start = sorted(self.values, key=str.casefold) if is_searched else []
        self._by_end = sorted(self.values, key=_backwards) if is_searched else []

    def find(self, text: str) -> str | None:
        """The slot's own spelling, `DONTCARE`, `NOTHING`, or None for a value that it lacks."""
        if text in self._spelt or text == DONTCARE:
            return text
        folded = fold(text)
        alike = {fold(self.values[place]): self.values[place] for place in self._places_of(folded)}
        if folded in alike:
            return alike[folded]
        if folded in _NOTHING_SAID:
            return NOTHING
        if folded in self.synonyms:
            return self.synonyms[folded]
        if (quantity := canonical(self._kind, folded, self._unit)) is not None:
            if not self.ranges:
                return None if self.place(quantity) is None else quantity
            number = float(quantity)
            return next((name for name, bound in self.ranges.items() if number < bound), None)
        key = _key(folded)
        if key in _DONTCARE:
            return DONTCARE
        fitting = set(self._synonyms_by_key.get(key, ()))
        if key and not self._is_of_quantities:
            fitting.update(value for own, value in alike.items() if _key(own) == key)
        # "pate" fits both "pâté" and "pâte", and then stands for neither.
        value = fitting.pop() if len(fitting) == 1 else None
        return None if value is None or accents_clash(folded, value) else value

    def place(self, value: str) -> int | None:
        """Where exactly this spelling stands in `values`."""
        if value in self._spelt:
            return self._spelt[value]
        return next((n for n in self._places_of(fold(value)) if self.values[n] == value), None)

    def lettered_like(self, text: str) -> list[str]:
        """Candidates for a looser match: the values with this text's letters and digits."""
        return [self.values[place] for place in sorted(self._places_of(fold(text)))]

    def neighbours(self, text: str) -> Sequence[str]:
        """A few values to compare a misspelling with. One slip spares its start or its end."""
        if len(self.values) <= _ALL_COMPARED:
            return self.values
        found = []
        for ordered, key in ((self._by_start, str.casefold), (self._by_end, _backwards)):
            place = bisect(ordered, key(text), key=key)
            found += ordered[max(place - _NEIGHBOURS, 0) : place + _NEIGHBOURS]
        return found

    def nearest(self, text: str) -> str | None:
        """A value to suggest for a text that is none."""
        return nearest(text, self.neighbours(text), _CLOSE_ENOUGH_TO_SUGGEST)

    def _places_of(self, folded: str) -> Sequence[int]:
        if not self.values:
            return ()
        checksum = _checksum(folded)
        start = bisect_left(self._checksums, checksum)
        return self._places[start : bisect(self._checksums, checksum, start)]


def _yes_and_no(by_fold: Mapping[str, str]) -> tuple[str, str] | None:
    for yes, no in YES_NO_PAIRS:
        # 1 and 0, or Y and N, are a yes and a no only where there is nothing else.
        if yes in by_fold and no in by_fold and (len(yes) > 1 or len(by_fold) == 2):
            return by_fold[yes], by_fold[no]
    return None


def _backwards(text: str) -> str:
    return text.casefold()[::-1]
