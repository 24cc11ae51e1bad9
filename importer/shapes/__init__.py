"""Rearranges a table until each row is one thing on offer, and each cell one fact about it.

Each module knows one way in which businesses keep tables, and leaves other tables as they are.
"""

from nextact.importer.raw import RawColumn
from nextact.importer.shapes import (
    categories,
    days,
    diaries,
    marks,
    prices,
    schedules,
    shops,
    sizes,
)


def reshape(columns: list[RawColumn], notes: list[str]) -> None:
    """Changes `columns` in place, and adds a note for each change."""
    diaries.mark_bookkeeping(columns)
    marks.spell_out_marks(columns, notes)
    shops.complete_products(columns, notes)
    prices.apply_sale_prices(columns, notes)
    prices.set_other_amounts_aside(columns)
    days.gather_ticked_days(columns, notes)
    schedules.unfold_week(columns, notes)
    schedules.unfold_listed_times(columns, notes)
    schedules.split_times(columns, notes)
    days.spell_out_days(columns, notes)
    diaries.mark_taken_slots(columns, notes)
    categories.split_categories(columns, notes)
    marks.spell_out_any(columns, notes)
    sizes.unfold_sizes(columns, notes)
