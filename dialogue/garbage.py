"""Setting up Python's garbage collector for a process that takes many turns."""

import gc

_ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000


def collect_rarely() -> None:
    """A turn makes many small objects and no cycles. At its defaults the collector spends a
    quarter of the time walking those, and all that was imported and loaded."""
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    if not gc.get_freeze_count():
        gc.freeze()
