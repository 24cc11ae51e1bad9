"""Which slots say how many people a row holds, and which details count a party."""

import re
from functools import cache

from nextact.dialogue.domain.parsers.words import listed
from nextact.dialogue.domain.slots import Slot
from nextact.dialogue.locales import LOCALES, load_locale

_WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+")


@cache
def _names(kind: str) -> frozenset[str]:
    kinds = (load_locale(each)["reader"]["kinds"].get(kind, {}) for each in LOCALES)
    return frozenset(name for own in kinds for name in listed(own.get("names", "")))


def counts(kind: str, name: str) -> bool:
    """Whether a slot of this name counts "people" or "children", by the reader's own words."""
    return not _names(kind).isdisjoint(map(str.lower, _WORD.findall(name)))


def is_capacity(slot: Slot) -> bool:
    """A party of six is a wish for six or more there."""
    is_least = slot.means == ">=" and slot.scale == "number"
    return is_least and counts("people", f"{slot.name} {slot.label}")
