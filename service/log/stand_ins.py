"""What stands in a log for a private value.

A stand-in, such as `[private mg]`, is a label that one session gave to one value. It is not
computed from the value, so no guess can be checked against it. It keeps what a replay needs:
which values are equal, which of two sorts first, and why a detail refused one.
"""

import re
from collections.abc import Mapping
from string import ascii_lowercase

STAND_IN = re.compile(r"\[private(?: [a-z]+)?(?: (type|range|past|incomplete))?\]")

# This bounds the size of a session. The values that were met longest ago go first.
_MAX_CHARACTERS = 2000
_MAX_LOGGED = 12


class StandIns:
    """One session's. They are stored with it, and never logged."""

    def __init__(self, stored: Mapping[str, str]) -> None:
        self.labels = {value: label for value, label in stored.items() if label}
        # Public values that the log has already. To hide one later would part it in two.
        self.logged = [value[1:] for value, label in stored.items() if not label]
        # Those that this turn adds.
        self.cleared: list[str] = []

    def to_store(self) -> dict[str, str]:
        """Each of the latest public values is stored as `=value`."""
        latest = list(dict.fromkeys([*self.cleared, *self.logged]))[:_MAX_LOGGED]
        return {f"={value}": "" for value in latest} | self.labels

    def of(self, value: str, fault: str = "") -> str:
        label = self.labels.pop(value, None)
        if label is None:
            before = max((own for v, own in self.labels.items() if v < value), default="")
            after = min((own for v, own in self.labels.items() if v > value), default="")
            label = _between(before, after)
            while self.labels and len(value) + _size(self.labels) > _MAX_CHARACTERS:
                del self.labels[next(iter(self.labels))]
        self.labels[value] = label
        return f"[private {label} {fault}]" if fault else f"[private {label}]"


def _size(labels: Mapping[str, str]) -> int:
    return sum([len(value) + len(label) + 6 for value, label in labels.items()])


def _between(before: str, after: str) -> str:
    """A label that sorts between two others. An empty one is no bound. None ends in "a"."""
    label = ""
    while True:
        low = ascii_lowercase.index(before[0]) if before else 0
        high = ascii_lowercase.index(after[0]) if after else len(ascii_lowercase)
        if high - low > 1:
            return label + ascii_lowercase[(low + high) // 2]
        label += ascii_lowercase[low]
        before, after = before[1:], after[1:] if low == high else ""
