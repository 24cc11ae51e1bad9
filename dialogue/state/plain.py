"""The base classes of a dialogue's state, which is stored just as it is held in memory.

A field may be added if it has a default. To rename one, or to change what it means, add a step to
`service/sessions/migrations.py`. Named tuples, such as `Act`, are stored by position.
"""

from typing import TYPE_CHECKING, Any, Self

from msgspec import Struct, structs


class Value(Struct, frozen=True, omit_defaults=True):
    """Plain data that never changes once it is built."""

    if TYPE_CHECKING:

        def replace(self, **changes: Any) -> Self: ...

    else:
        # A turn does this often, and msgspec's own method spares it a Python call.
        replace = Struct.__replace__

    def as_dict(self) -> dict[str, Any]:
        return structs.asdict(self)


class Changeable(Struct, omit_defaults=True):
    """Plain data of which a turn changes its own copy.

    A turn assigns to the copy's fields. It never changes a container that they hold, since the
    original shares it.
    """

    if TYPE_CHECKING:

        def copy(self) -> Self: ...

    else:
        copy = Struct.__copy__
