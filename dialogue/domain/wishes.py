"""What a user may want of a slot: one value, no preference, or a condition."""

from typing import NamedTuple

NAME = "name"
DONTCARE = "dontcare"


class Bound(NamedTuple):
    # One of < <= > >=
    op: str
    # In the slot's own spelling, such as 20, 9.5, 10:00 or 2026-03-01.
    value: str


class Condition(NamedTuple):
    """A row meets it if its cell meets every part. An empty cell meets `none_of` alone."""

    any_of: tuple[str, ...] = ()
    none_of: tuple[str, ...] = ()
    lower: Bound | None = None
    upper: Bound | None = None


Wish = str | Condition


class Order(NamedTuple):
    slot: str
    descending: bool = False
