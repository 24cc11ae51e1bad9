"""Tables with several amounts in a row, of which one is the price that a caller pays.

A catalogue is served long after it was imported, so its `price` is one that does not run out.
"""

import datetime
import re

from nextact.importer.raw import RawColumn, add_column, column_of, counted, is_off, rename
from nextact.importer.words import in_english, is_a, mentions

_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_TIME_OF_DAY = re.compile(r"[ T]\d\d?:\d\d\S*")


def apply_sale_prices(columns: list[RawColumn], notes: list[str]) -> None:
    """A sale with no end becomes the price. One with dates becomes a fact that states them."""
    sale, regular = column_of("sale_price", columns), column_of("regular_price", columns)
    if regular:
        rename(regular, "price", columns)
    prices = (column for column in columns if in_english("labels", column.title) == "price")
    regular = regular or next(prices, None)
    if not (sale and regular):
        return
    flag = column_of("on_sale", columns)
    starts, ends = (_dates(kind, columns) for kind in ("since", "until"))
    today = datetime.date.today().isoformat()
    dated = [""] * len(sale.cells)
    for row, (price, start, end) in enumerate(zip(sale.cells, starts, ends, strict=True)):
        is_over = _ISO_DAY.fullmatch(end) and end < today
        if not re.search("[1-9]", price) or is_over or (flag and is_off(flag.cells[row])):
            continue
        has_begun = not start or (_ISO_DAY.fullmatch(start) and start <= today)
        if has_begun and not end and not mentions("until", price):
            regular.cells[row] = price
        else:
            dated[row] = price + f" from {start}" * bool(start) + f" until {end}" * bool(end)
    sale.purpose, regular.purpose = "internal", None
    notes.append(f"{regular.slot} is {sale.header!r} where a sale is on and has no end date.")
    if count := sum(map(bool, dated)):
        fact = add_column(columns, "special offer", dated, "fact")
        notes.append(
            f"The regular price was kept for {counted(count, 'sale')} with dates, since the "
            f"catalogue would outlast them. {fact.slot} gives the sale price with its dates."
        )


def set_other_amounts_aside(columns: list[RawColumn]) -> None:
    """Beside a price, what the business paid is never told, and a deposit is never searched."""
    costs = [column for column in columns if is_a("own_cost", column.title)]
    sides = [column for column in columns if is_a("side_amount", column.title)]
    others = (column for column in columns if not (column.purpose or column in costs + sides))
    if any(mentions("price", column.title) for column in others):
        for column in costs:
            column.purpose = "internal"
        for column in sides:
            column.purpose = column.purpose or "fact"


def _dates(kind: str, columns: list[RawColumn]) -> list[str]:
    """Each row's first or last day of sale, from a column such as "Offer ends"."""
    if period := column_of("sale_period", columns):
        period.purpose, side = "internal", -(kind == "until")
        return [(_ISO_DAY.findall(cell) or [cell])[side] for cell in period.cells]
    for column in columns:
        if mentions(kind, column.title) and mentions("sale", column.title):
            column.purpose = "internal"
            return [_TIME_OF_DAY.sub("", cell).strip("-") for cell in column.cells]
    alone = column_of(kind, columns)
    if alone:
        alone.purpose = "internal"
    return alone.cells if alone else [""] * len(columns[0].cells)
