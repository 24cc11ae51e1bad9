"""Finds a row's name in words that only sound like it.

A recogniser spells a name that it does not know with words that it does: Lucciola Trattoria
becomes "lucy ola try to real". So sounds are compared, with no regard to where words end.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from rapidfuzz import fuzz, process

from nextact.dialogue.domain.spelling import spelling_key

# Spellings in a word, and then the letters that are easily taken for each other.
_SPELLINGS = [
    (re.compile(spelling), sound)
    for spelling, sound in (
        ("(?<=[aeiou][^aeiou])e$|(?<=[aeiou])(?:gh|w)|l(?=[km])|^[kw](?=[nr])", ""),
        ("ph", "f"), ("x", "ks"), ("t?[cs]h|j", "x"), ("c(?=[eiy])", "s"), ("h", ""),
    )
]  # fmt: skip
_ALIKE = str.maketrans("bdgcqvzmyw", "ptkkkfsniu")
_VOWELS = re.compile("[aeiou]+")
_REPEATED = re.compile(r"(.)\1+")
# A short name is like many things by chance.
_FEWEST_SOUNDS = 6


@lru_cache(maxsize=4096)
def _sounds_of_word(word: str) -> str:
    sounds = spelling_key(word)
    for spelling, sound in _SPELLINGS:
        sounds = spelling.sub(sound, sounds)
    return sounds.translate(_ALIKE)


def _sounds_of(words: Iterable[str]) -> str:
    return _REPEATED.sub(r"\1", "".join(map(_sounds_of_word, words)))


class NamesBySound:
    def __init__(self, names: Iterable[str]) -> None:
        sounds = {name: _sounds_of(name.split()) for name in names}
        self._sounds = {name: own for name, own in sounds.items() if len(own) >= _FEWEST_SOUNDS}
        self._outlines = {name: _VOWELS.sub("a", own) for name, own in self._sounds.items()}

    def nearest(self, words: Sequence[str], needed: int) -> tuple[float, str] | None:
        """The likeness in percent, if it is as `needed`, and the name. Vowels count for less."""
        sounds = _sounds_of(words)
        outline = _VOWELS.sub("a", sounds)
        near = process.extract(outline, self._outlines, scorer=fuzz.ratio, score_cutoff=needed)
        scores = [
            ((2 * score + fuzz.ratio(sounds, self._sounds[name])) / 3, name)
            for _, score, name in near
            # Another digit is another name, however it sounds.
            if [*filter(str.isdigit, name)] == [*filter(str.isdigit, "".join(words))]
        ]
        return max((each for each in scores if each[0] >= needed), default=None)
