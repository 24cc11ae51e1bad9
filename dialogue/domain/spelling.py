"""When two spellings are the same value."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from nextact.dialogue.domain.wishes import DONTCARE

NOTHING = ""
NOT_AVAILABLE = "not available"

_NOTHING_SAID = frozenset({"", "not mentioned", "**none**", "none"})
_DONTCARE = frozenset({"dontcare", "donotcare"})
_YES_NO_PAIRS = (("yes", "no"), ("true", "false"), ("y", "n"), ("1", "0"))
_WHOLE_NUMBER = re.compile(r"(-?\d++)\.0++")
_DECIMAL = re.compile(r"-?\d++\.\d++")
_ONE_NUMBER = re.compile(r"[^\d.-]{0,4}+(-?(?:\d++(?:,\d{3})*+(?:\.\d++)?|\.\d++))([kK]\b)?\D*+")
_ARTICLE = re.compile(r"^(?:the|an?) ")
# A point between digits stays, or 1.5 would be 15.
_PUNCTUATION = re.compile(r"(?!(?<=\d)\.\d)[\W_]")


def fold(text: str) -> str:
    """The form under which case, spacing, a final stop and `4.0` against `4` do not matter."""
    folded = " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")
    whole = _WHOLE_NUMBER.fullmatch(folded)
    return whole[1] if whole else folded


def _loosen(folded: str) -> str:
    if _DECIMAL.fullmatch(folded):
        return folded.rstrip("0")
    if folded[:1] == "-" and folded[1:].isdigit():
        return folded
    return _PUNCTUATION.sub("", _ARTICLE.sub("", folded))


def number_in(text: str) -> float | None:
    """The one number in a text such as `13.5`, `$1,500`, `6k` or `£40 a night`."""
    found = _ONE_NUMBER.fullmatch(text)
    return float(found[1].replace(",", "")) * (1000 if found[2] else 1) if found else None


def means_nothing(text: str) -> bool:
    return fold(text) in _NOTHING_SAID


def is_blank(cell: str) -> bool:
    return not cell or cell.lower() == NOT_AVAILABLE


class Vocabulary:
    """A slot's values, found again under the spellings that real trackers send."""

    def __init__(
        self,
        values: Iterable[str],
        synonyms: Mapping[str, Sequence[str]] | None = None,
        ranges: Mapping[str, float] | None = None,
    ) -> None:
        """With `ranges`, a number stands for the first value whose bound it is below."""
        self.ranges = ranges or {}
        self._folded: dict[str, str] = {}
        for value in values:
            self._folded.setdefault(fold(value), value)
        self.values = tuple(self._folded.values())
        self._exact = frozenset((*self.values, DONTCARE))
        self.yes_no = self._find_yes_no()
        self.synonyms = {
            fold(synonym): self._folded[fold(value)]
            for value, others in (synonyms or {}).items()
            for synonym in others
        }
        if self.yes_no:
            for pair in _YES_NO_PAIRS:
                self.synonyms = dict(zip(pair, self.yes_no, strict=True)) | self.synonyms
        self._loose = self._index_loosely()

    def find(self, text: str) -> str | None:
        """The slot's own spelling, `DONTCARE`, `NOTHING`, or None for a value that it lacks."""
        if text in self._exact:
            return text
        folded = fold(text)
        if folded in self._folded:
            return self._folded[folded]
        if folded in _NOTHING_SAID:
            return NOTHING
        if folded in self.synonyms:
            return self.synonyms[folded]
        if self.ranges and (number := number_in(folded)) is not None:
            return next((name for name, bound in self.ranges.items() if number < bound), None)
        loose = _loosen(folded)
        return DONTCARE if loose in _DONTCARE else self._loose.get(loose)

    def _find_yes_no(self) -> tuple[str, str] | None:
        for yes, no in _YES_NO_PAIRS:
            # 1 and 0, or Y and N, are a yes and a no only where there is nothing else.
            if len(yes) == 1 and len(self.values) != 2:
                continue
            if yes in self._folded and no in self._folded:
                return self._folded[yes], self._folded[no]
        return None

    def _index_loosely(self) -> dict[str, str | None]:
        index: dict[str, str | None] = {"": None}
        for folded, value in (self.synonyms | self._folded).items():
            loose = _loosen(folded)
            # "c++" and "c#" both loosen to "c", which then stands for neither.
            index[loose] = value if index.get(loose, value) == value else None
        return index
