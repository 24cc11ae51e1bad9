"""Shop exports: from products, variants and pictures to one row for each thing on sale."""

import re
from collections.abc import Collection, Iterator, Sequence

from nextact.dialogue.domain.tables import is_link
from nextact.importer.raw import (
    RawColumn,
    add_column,
    column_of,
    counted,
    is_off,
    keep_rows,
    rename,
    slug,
    some,
)
from nextact.importer.words import in_english, is_a, mentions, plain

_VARIANT = "variant_"
_SHOP_KINDS = ("handle", "parent", "regular_price", "promotion", "tracker", "low_stock")
_SHOP_CHOICES = ("category", "type", "tag", "brand", "colour", "size", "price")


def is_shop_export(columns: Sequence[RawColumn]) -> bool:
    """It has a price, and some of the columns that only a shop's software writes."""
    signs = sum(
        any(is_a(kind, column.header) for kind in _SHOP_KINDS)
        or column.slot.startswith(_VARIANT)
        or _option_number(column) is not None
        or _is_product_type(column)
        for column in columns
    )
    return signs > 1 and any(mentions("price", column.header) for column in columns)


def complete_products(columns: list[RawColumn], notes: list[str]) -> None:
    """Other tables than a shop's export may have variants too."""
    is_shop = is_shop_export(columns)
    for column in columns if is_shop else ():
        if column.slot.startswith(_VARIANT):
            rename(column, column.slot.removeprefix(_VARIANT), columns)
        elif column.slot == "body_html":
            rename(column, "description", columns)
    _complete_variants(columns, is_shop, notes)
    for column in [each for each in columns if each.slot == "product_online"]:
        # Magento writes 2 for a product that is disabled.
        column.cells = [cell.replace("2", "0") for cell in column.cells]
    if is_shop:
        _spread_options(columns, notes)
        _complete_variations(columns, notes)
        _forget_untracked_stock(columns)
        _mark_purposes(columns)


def _mark_purposes(columns: Sequence[RawColumn]) -> None:
    prices = [column for column in columns if mentions("price", column.title)]
    # A shop's only price may be called "Price with tax".
    price = prices[0] if all(map(_is_internal, prices)) and prices else None
    for column in columns:
        if column.purpose is None and column is not price:
            if _is_internal(column):
                column.purpose = "internal"
            elif _is_measure(column) or mentions("description", column.title):
                column.purpose = "fact"


def _complete_variants(columns: Sequence[RawColumn], is_shop: bool, notes: list[str]) -> None:
    """A product's fields stand on its first row alone. Its other rows are variants or pictures."""
    nouns = (each for each in columns if in_english("nouns", each.title) and "" in each.cells)
    names = column_of("name", columns) or next(nouns, None)
    handles = column_of("handle", columns) if is_shop else None
    names = names or handles
    if names is None or (not handles and column_of("parent", columns)):
        return
    first_of = dict(_later_rows(names.cells, handles.cells if handles else None))
    shared = [each for each in columns if not any(each.cells[row] for row in first_of)]
    if not first_of or not (is_shop or _has_variants(columns, shared, first_of)):
        return
    own = [column for column in columns if _differs_by_variant(column)]
    pictures = {row for row in first_of if not any(column.cells[row] for column in own)}
    if not is_shop:
        pictures = {row for row in pictures if any(is_link(each.cells[row]) for each in columns)}
    for column in columns:
        is_price = is_a("price", column.title) or is_a("regular_price", column.title)
        if is_price or (column not in own and (is_shop or column in shared)):
            for row, first in first_of.items():
                column.cells[row] = column.cells[row] or column.cells[first]
    names.purpose = "fact"
    keep_rows(columns, [row for row in range(len(names.cells)) if row not in pictures])
    variants = counted(len(first_of) - len(pictures), "variant")
    notes.append(f"{variants} took the fields on the product's first row.")
    if pictures:
        notes.append(f"Left out: {counted(len(pictures), 'row')} with no price, option or stock.")


def _later_rows(names: Sequence[str], handles: Sequence[str] | None) -> Iterator[tuple[int, int]]:
    """Each row that continues a product, with the product's first row."""
    firsts: dict[str, int] = {}
    first = 0
    for row, name in enumerate(names):
        if handles and handles[row]:
            first = firsts.setdefault(handles[row], row)
        elif name:
            first = row
        if first != row:
            yield row, first


def _has_variants(
    columns: Sequence[RawColumn], shared: Sequence[RawColumn], later: Collection[int]
) -> bool:
    """As a person would type them. A few rows may also just lack a name."""
    has_price = any(mentions("price", column.title) for column in columns)
    always_given = [each for each in shared if each.cells.count("") == len(later)]
    is_common = len(later) * 4 >= len(columns[0].cells)
    return has_price and len(later) > 1 and len(always_given) > (not is_common)


def _differs_by_variant(column: RawColumn) -> bool:
    if _option_number(column) is not None:
        return mentions("option_value", column.header)
    is_amount = mentions("price", column.title) or is_a("stock", column.title)
    return is_amount or is_a("tracker", column.title) or column.slot in ("sku", "barcode")


def _option_number(column: RawColumn) -> str | None:
    number = re.search(r"\d+", column.header)
    return number[0] if number and mentions("option", column.header) else None


def _spread_options(columns: list[RawColumn], notes: list[str]) -> None:
    """ "Option1 Name" says what "Option1 Value" holds. Each such name becomes a column."""
    options = [column for column in columns if _option_number(column) is not None]
    made: dict[str, RawColumn] = {}
    for values in (each for each in options if mentions("option_value", each.header)):
        own = [each for each in options if _option_number(each) == _option_number(values)]
        names = next((each for each in own if mentions("name", each.header)), None)
        if names is None:
            continue
        columns[:] = [column for column in columns if column not in own]
        for row, (name, value) in enumerate(zip(names.cells, values.cells, strict=True)):
            if name and value and not is_a("no_option", name):
                key = plain(name).replace("color", "colour")
                if key not in made:
                    made[key] = add_column(columns, name, [""] * len(values.cells), "choice")
                    made[key].has_lists = values.header.endswith(")")
                made[key].cells[row] = value
    if made:
        notes.append(f"The options {some(each.header for each in made.values())} are now columns.")


def _complete_variations(columns: Sequence[RawColumn], notes: list[str]) -> None:
    """A variation names its parent, and has the parent's fields wherever it has none."""
    parents = column_of("parent", columns)
    if parents is None:
        return
    keys = [each for each in columns if is_a("identifier", each.title) or is_a("name", each.title)]
    rows = {
        slug(cell): row
        for column in sorted(keys, key=lambda each: each.slot == "sku")
        for row, cell in enumerate(column.cells)
        if cell and not parents.cells[row]
    }
    wanted = {row: slug(cell).removeprefix("id_") for row, cell in enumerate(parents.cells) if cell}
    parent_of = {row: rows[key] for row, key in wanted.items() if key in rows}
    for column in columns:
        publishes = is_a("published", column.title)
        if column not in keys or is_a("name", column.title):
            for row, parent in parent_of.items():
                cell = column.cells[parent]
                if column.cells[row].lower() in ("", "parent") or (publishes and is_off(cell)):
                    column.cells[row] = cell
    left_out = set(parent_of.values())
    keep_rows(columns, [row for row in range(len(parents.cells)) if row not in left_out])
    notes.append(
        f"{counted(len(parent_of), 'variation')} replaced {counted(len(left_out), 'parent')}."
    )
    if orphans := [key for row, key in wanted.items() if row not in parent_of]:
        notes.append(f"Some variations name a parent that is not in the file: {some(orphans)}.")


def _forget_untracked_stock(columns: Sequence[RawColumn]) -> None:
    """Where the shop does not count an article, its quantity means nothing."""
    tracker, stock = column_of("tracker", columns), column_of("stock", columns)
    if tracker and stock:
        pairs = zip(stock.cells, tracker.cells, strict=True)
        stock.cells = [cell if by and not is_off(by) else "" for cell, by in pairs]


def _is_product_type(column: RawColumn) -> bool:
    return in_english("labels", column.header) == "type" and all(
        is_a("product_type", cell.split(",")[0]) for cell in set(column.cells) if cell
    )


def _is_internal(column: RawColumn) -> bool:
    return (
        mentions("back_office", column.title)
        or is_a("parent", column.title)
        # Shopify's own classification, which repeats the options for the whole product.
        or ".metafields.shopify." in column.header.lower()
        or _is_product_type(column)
        # A price for another market, as in "Price / International".
        or (" / " in column.header and mentions("price", column.header))
    )


def _is_measure(column: RawColumn) -> bool:
    """Weights and sizes are there for the parcel, and nobody shops by them."""
    if in_english("labels", column.title) in _SHOP_CHOICES or mentions("price", column.title):
        return False
    return all(re.fullmatch(r"[\d.,]*", cell) for cell in set(column.cells))
